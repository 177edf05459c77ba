// Tasks in libraries and apps that others wrote, judged by their own models.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { libraries } from '../evals/lib/libraries.js';
import { startDjango } from '../evals/lib/pages.js';
import { signIn } from '../evals/lib/real.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { script } = libraries(site);

test('React', async () => {
  const agent =
    await world.visit(`${script('react', 'umd/react.production.min.js')}${script('react-dom', 'umd/react-dom.production.min.js')}<div id=root></div><script>
    const h = React.createElement;
    ReactDOM.createRoot(root).render(h(() => {
      const [state, set] = React.useState({ name: 'old', note: 'old', day: '', level: '1', size: 'S', gift: false });
      const bound = (key, as = 'value') => ({ id: key, [as]: state[key], onChange: (e) => set({ ...state, [key]: e.target[as] }) });
      return h('div', 0, h('input', bound('name')), h('textarea', bound('note')), h('input', { type: 'date', ...bound('day') }), h('input', { type: 'range', ...bound('level') }),
        h('select', bound('size'), h('option', 0, 'S'), h('option', 0, 'L')), h('input', { type: 'checkbox', ...bound('gift', 'checked') }),
        h('input', { id: 'fixed', value: 'fixed', onChange() {} }), h('button', { onClick: () => log(Object.values(state)) }, 'Save'));
    }))</script>`);
  await agent.text(
    'batch',
    'fill #name --value Ada',
    'fill #note --value ""',
    'fill #day --value 2027-03-04',
    'fill #level --value 7',
    'select #size --value L',
    'check #gift',
    'click text=Save',
  );
  assert.deepEqual(site.take(), ['Ada,,2027-03-04,7,L,true']);
  await agent.fails('value_rejected', 'fill', '#fixed', '--value', 'other');
});

test('the Django admin', async (t) => {
  const django = await startDjango();
  t.after(() => django.stop());
  const agent = await world.session();
  await signIn(agent, django);
  await agent.text(
    'batch',
    'click text=Users',
    'fill #searchbar --value user042',
    'press Enter',
    'click role=link[name=user042]',
    'fill #id_first_name --value Zoë',
    'check "role=checkbox[name=\'Staff status\']"',
    'select #id_groups_from --value Support',
    'click #id_groups_add',
    'click role=button[name=Save]',
    'wait --text "changed successfully"',
  );
  assert.equal(
    django.shell("u = User.objects.get(username='user042'); print(u.first_name, u.is_staff, u.groups.get())"),
    'Zoë True Support',
  );

  // The form comes back with its complaint, as the answer to a POST.
  await agent.text('navigate', `${django.url}/admin/auth/user/add/`);
  await agent.text(
    'batch',
    'observe',
    'fill #id_username --value new',
    'fill #id_password1 --value "Correct Horse 9!"',
  );
  assert.doesNotMatch(await agent.text('click', 'role=button[name=Save]'), /Correct/);
  assert.match(await agent.text('get-html', '#user_form'), /name="csrfmiddlewaretoken" value="•••"/);
  await agent.fails('form_resubmission', 'reload');
});
