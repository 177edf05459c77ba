// Tasks in the Django admin.

import { startDjango } from '../../lib/pages.js';

const PASSWORD = 'plum-orbit-47';
const STATE = `import json
def names(related, field): return sorted(getattr(each, field) for each in related.all())
users = {
    user.username: {
        'name': user.get_full_name(), 'email': user.email, 'active': user.is_active, 'staff': user.is_staff,
        'superuser': user.is_superuser, 'groups': names(user.groups, 'name'),
        'permissions': names(user.user_permissions, 'codename'),
        'hasPassword': bool(user.password) and user.check_password('${PASSWORD}'),
    }
    for user in User.objects.prefetch_related('groups', 'user_permissions')
}
print(json.dumps({'users': users, 'groups': {group.name: names(group.permissions, 'codename') for group in Group.objects.all()}}))`;

const SEED = `User.objects.filter(username__in=['user017', 'user088', 'user131']).update(is_staff=True)
Group.objects.get(name='Support').user_set.set(User.objects.filter(username__in=['user017', 'user042', 'user131']))`;

async function start() {
  const app = await startDjango({ signedIn: true });
  app.shell(SEED);
  return { ...app, url: `${app.url}/admin/`, state: () => JSON.parse(app.shell(STATE)) };
}

const named = (users, name) => Object.values(users).find((user) => user.name === name);

export const django = {
  'django-edit-user': {
    start,
    goal: 'Grace Novak has joined the staff. Give her staff status, add her to the Editors group, and change her email to grace@example.test.',
    change: ({ users }) =>
      Object.assign(named(users, 'Grace Novak'), { staff: true, groups: ['Editors'], email: 'grace@example.test' }),
  },
  'django-bulk-delete': {
    start,
    goal: 'Delete all users with the last name Ito, except those who have staff status.',
    change({ users }) {
      for (const [key, { name, staff }] of Object.entries(users))
        if (name.endsWith(' Ito') && !staff) delete users[key];
    },
  },
  'django-new-group': {
    start,
    goal: 'Create a group called Auditors that can view users, groups and log entries, and can do nothing else.',
    change: ({ groups }) => (groups.Auditors = ['view_group', 'view_logentry', 'view_user']),
  },
  'django-add-user': {
    start,
    goal: `Add a user mcurie with the password ${PASSWORD}. She is Marie Curie, her email is marie@example.test, and she belongs in the Support group.`,
    change({ users }) {
      const details = { name: 'Marie Curie', email: 'marie@example.test', groups: ['Support'], hasPassword: true };
      users.mcurie = { ...users.user001, ...details };
    },
  },
  'django-move-members': {
    start,
    goal: 'Move the members of the Support group who have staff status out of it and into Editors.',
    change({ users }) {
      for (const user of Object.values(users))
        if (user.staff && user.groups.includes('Support')) user.groups = ['Editors'];
    },
  },
};
