// Steps for tasks in real apps. A reading task starts the app of the task that it names, and ends with what it must show.

export const READING = {
  'gitea-read-issue': {
    app: 'gitea-triage',
    steps: [
      'navigate {url}/issues',
      'fill [name=q] --value accents',
      'press Enter',
      'click "text=Search ignores accents"',
      'wait --text "Grace takes this"',
    ],
  },
  'gitea-read-code': {
    app: 'gitea-triage',
    steps: [
      'click role=link[name=settings.ini]',
      'wait --text retries',
      'navigate {url}/projects/1',
      'wait --text "Dark theme"',
    ],
  },
  'django-find-user': {
    app: 'django-edit-user',
    steps: [
      'click text=Users',
      'fill #searchbar --value user042',
      'press Enter',
      'click role=link[name=user042]',
      'wait --text "Change user"',
    ],
  },
  'jupyter-read-csv': {
    app: 'jupyter-new-file',
    steps: ['click text=data --count 2', 'click text=stock.csv --count 2', 'wait --text Delimiter'],
  },
  'jupyter-read-notebook': {
    app: 'jupyter-new-file',
    steps: ['click text=budget.ipynb --count 2', 'wait --text "hours = 120"'],
  },
};

const pick = (menu, ...items) =>
  `select '.issue-sidebar-combo:has([name=${menu}]) .ui.dropdown' ${items.map((item) => `--value ${item}`).join(' ')}`;

export const WRITING = {
  'gitea-new-issue': [
    'navigate {url}/issues/new',
    'fill #issue_title --value "Checkout hangs on Safari"',
    'fill textarea[name=content] --value "The spinner never stops."',
    pick('label_ids', 'bug', 'urgent'),
    pick('milestone_id', 'v1.1'),
    pick('assignee_ids', 'grace'),
    'click "text=Create Issue" --expect "#13"',
  ],
  'gitea-triage': [
    'navigate {url}/issues?labels=5',
    'check .issue-checkbox-all',
    'click "role=button[name=Close]"',
    'navigate {url}/issues/8',
    pick('milestone_id', 'v2.0'),
    pick('assignee_ids', 'grace'),
    'wait --text "was assigned"',
  ],
  'gitea-board': [
    'navigate {url}/projects/1',
    `drag '.issue-card:has([href$="/1"])' --to '.project-column:nth-child(3) .cards'`,
    `drag '.issue-card:has([href$="/5"])' --to '.project-column:nth-child(2) .cards'`,
  ],
  'gitea-settings': [
    'navigate {url}/settings',
    'fill #description --value "Our online store"',
    'click "text=Update Settings" --nth 1',
    'uncheck [name=enable_wiki]',
    `click 'form:has([name=enable_wiki]) button.primary'`,
    'navigate {url}/settings/collaboration',
    'select .access-mode --near linus --value Read',
  ],
  'django-edit-user': [
    'navigate {url}auth/user/?q=Grace+Novak',
    'click "#result_list th a" --near Novak',
    'fill #id_email --value grace@example.test',
    'check #id_is_staff',
    'select #id_groups_from --value Editors',
    'click #id_groups_add',
    'click role=button[name=Save] --expect "changed successfully"',
  ],
  'django-bulk-delete': [
    'navigate {url}auth/user/?last_name=Ito&is_staff__exact=0',
    'check #action-toggle',
    'select [name=action] --value "Delete selected users"',
    'click role=button[name=Go]',
    'click [type=submit] --near "No, take me back" --expect "Successfully deleted"',
  ],
  'django-add-user': [
    'navigate {url}auth/user/add/',
    'fill #id_username --value mcurie',
    'fill #id_password1 --value plum-orbit-47',
    'fill #id_password2 --value plum-orbit-47',
    'click role=button[name=Save]',
    'fill #id_first_name --value Marie',
    'fill #id_last_name --value Curie',
    'fill #id_email --value marie@example.test',
    'select #id_groups_from --value Support',
    'click #id_groups_add',
    'click role=button[name=Save] --expect "changed successfully"',
  ],
  'jupyter-run-notebook': [
    'click text=budget.ipynb --count 2',
    'wait --text Idle',
    'fill ".jp-Cell .cm-content" --nth 1 --value "rate = 8"',
    'click role=menuitem[name=Run]',
    'click "text=Run All Cells" --expect 960',
    'press Ctrl+S --expect "Saving completed"',
  ],
  'jupyter-tidy-files': [
    'click text=draft.txt',
    'press F2',
    'fill :focus --value letter.txt',
    'press Enter',
    'drag text=sales-2023.csv --to text=archive',
    'click text=scratch.txt',
    'press Delete',
    'click role=button[name=Delete]',
  ],
};
