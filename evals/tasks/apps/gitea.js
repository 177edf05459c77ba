// Tasks in a Gitea repository with issues and a project board.

import { randomUUID } from 'node:crypto';
import { startGitea } from '../../lib/gitea.js';

const REPO = '/repos/ada/shop';
const LABELS = ['bug', 'docs', 'feature', 'urgent', 'wontfix'];
const COLUMNS = ['To do', 'In progress', 'Done'];
const CONFIG = 'host = shop.example.test\ntimeout = 30\nretries = 3\n';
/** Title, label, and the column on the board. */
const ISSUES = [
  ['Cart forgets items after login', 'bug', 'In progress'],
  ['Support Internet Explorer 11', 'wontfix'],
  ['Document the refund API', 'docs', 'To do'],
  ['Add gift cards', 'feature', 'To do'],
  ['Prices are rounded wrongly in yen', 'bug', 'To do'],
  ['Offer payment by cheque', 'wontfix'],
  ['Dark theme', 'feature', 'In progress'],
  ['Search ignores accents', 'bug'],
  ['Flash version of the catalogue', 'wontfix'],
  ['Explain shipping zones', 'docs', 'Done'],
  ['Export orders as CSV', 'feature'],
  ['Send receipts by fax', 'wontfix'],
];

async function seed({ api, sql }) {
  await api('/user/repos', { name: 'shop', description: 'A web shop', auto_init: true, default_branch: 'main' });
  await api(`${REPO}/contents/settings.ini`, { content: btoa(CONFIG), message: 'Add settings' });
  for (const username of ['grace', 'linus']) {
    await api('/admin/users', { username, email: `${username}@example.test`, password: randomUUID() });
    await api(`${REPO}/collaborators/${username}`, { permission: 'write' }, 'PUT');
  }
  const ids = {};
  for (const name of LABELS) ids[name] = (await api(`${REPO}/labels`, { name, color: '#5577aa' })).id;
  for (const title of ['v1.1', 'v2.0']) await api(`${REPO}/milestones`, { title });
  for (const [title, label] of ISSUES) await api(`${REPO}/issues`, { title, labels: [ids[label]] });
  await api(`${REPO}/issues/8/comments`, { body: 'Linus wrote the search index.' });
  await api(`${REPO}/issues/8/comments`, {
    body: 'Linus is away, so Grace takes this. It is too big for v1.1 and must wait for the release after it.',
  });

  // Projects have no API.
  sql(`insert into project (id, title, description, owner_id, repo_id, creator_id, is_closed, board_type, card_type, type, created_unix, updated_unix)
    values (1, 'Roadmap', '', 0, 1, 1, 0, 0, 0, 2, strftime('%s'), strftime('%s'))`);
  const columns = COLUMNS.map((title, index) => `(${index + 1}, '${title}', ${+!index}, ${index}, 1, 1)`);
  sql(`insert into project_board (id, title, "default", sorting, project_id, creator_id) values ${columns}`);
  const cards = ISSUES.flatMap(([, , column], index) =>
    column ? `(${index + 1}, 1, ${COLUMNS.indexOf(column) + 1}, ${index})` : [],
  );
  sql(`insert into project_issue (issue_id, project_id, project_board_id, sorting) values ${cards}`);
  sql('update repository set num_projects = 1');
}

const ISSUE = { body: '', state: 'open', labels: [], milestone: null, assignees: [], column: null, comments: 0 };

async function stateOf({ api, sql }) {
  const columns = new Map(
    sql('select issue_id, title from project_issue join project_board b on b.id = project_board_id'),
  );
  const issues = (await api(`${REPO}/issues?state=all&type=issues&limit=50`)).map((issue) => [
    issue.title,
    {
      body: issue.body.trim(),
      state: issue.state,
      labels: issue.labels.map(({ name }) => name).sort(),
      milestone: issue.milestone?.title ?? null,
      assignees: (issue.assignees ?? []).map(({ login }) => login),
      column: columns.get(issue.id) ?? null,
      comments: issue.comments,
    },
  ]);
  const settings = {};
  for (const { name } of await api(`${REPO}/branches`))
    settings[name] = atob((await api(`${REPO}/contents/settings.ini?ref=${encodeURIComponent(name)}`)).content).trim();
  const { description, has_wiki, has_issues, has_pull_requests, has_projects, private: isPrivate } = await api(REPO);
  return {
    issues: Object.fromEntries(issues),
    settings,
    pulls: (await api(`${REPO}/pulls?state=open`)).map(({ title, head, base }) => [title, head.ref, base.ref]),
    repository: { description, has_wiki, has_issues, has_pull_requests, has_projects, isPrivate },
    access: Object.fromEntries(sql('select name, mode from collaboration join user on user.id = user_id')),
  };
}

async function start() {
  const app = await startGitea();
  await seed(app).catch((error) => app.stop().then(() => Promise.reject(error)));
  return { ...app, url: `${app.url}/ada/shop`, state: () => stateOf(app) };
}

const READ_ACCESS = 1;

export const gitea = {
  'gitea-new-issue': {
    start,
    goal: 'File an issue titled "Checkout hangs on Safari" with the description "The spinner never stops." Label it bug and urgent, put it in milestone v1.1, and assign it to grace.',
    change({ issues }) {
      const details = {
        body: 'The spinner never stops.',
        labels: ['bug', 'urgent'],
        milestone: 'v1.1',
        assignees: ['grace'],
      };
      issues['Checkout hangs on Safari'] = { ...ISSUE, ...details };
    },
  },
  'gitea-pull-request': {
    start,
    goal: 'Double the timeout in settings.ini. Commit that to a new branch called longer-timeout, and open a pull request into main titled "Wait longer".',
    change({ settings, pulls }) {
      settings['longer-timeout'] = settings.main.replace('30', '60');
      pulls.push(['Wait longer', 'longer-timeout', 'main']);
    },
  },
  'gitea-triage': {
    start,
    goal: 'Close all issues that are labelled wontfix. Then give the issue about accents the assignee and the milestone that its comments settle on.',
    change({ issues }) {
      for (const issue of Object.values(issues)) if (issue.labels.includes('wontfix')) issue.state = 'closed';
      Object.assign(issues['Search ignores accents'], { assignees: ['grace'], milestone: 'v2.0' });
    },
  },
  'gitea-board': {
    start,
    goal: 'On the Roadmap project board, move the bug that is in progress to Done, and the bug that is still to do to In progress. Leave the issues open.',
    change({ issues }) {
      issues['Cart forgets items after login'].column = 'Done';
      issues['Prices are rounded wrongly in yen'].column = 'In progress';
    },
  },
  'gitea-settings': {
    start,
    goal: 'Change the description of the repository to "Our online store", turn off its wiki, and reduce the access of the collaborator linus to reading.',
    change({ repository, access }) {
      Object.assign(repository, { description: 'Our online store', has_wiki: false });
      access.linus = READ_ACCESS;
    },
  },
};
