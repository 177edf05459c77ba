// The real pages that the observer is measured on.
import { adminLte, rustDocs, startDjango, todoMvc } from './pages.js';

/** Serves them. Gives their URLs by name, and the Django admin, whose pages need `signIn` first. */
export async function serveRealPages(site) {
  const [rust, lte, todo] = [
    site.folder('rust', rustDocs()),
    site.folder('lte', adminLte()),
    site.folder('todo', todoMvc()),
  ];
  const django = await startDjango();
  const pages = {
    'Rust docs: Vec': `${rust}/std/vec/struct.Vec.html`,
    'Rust docs: std': `${rust}/std/index.html`,
    'AdminLTE: dashboard': `${lte}/index.html`,
    'AdminLTE: forms': `${lte}/pages/forms/general.html`,
    'AdminLTE: tables': `${lte}/pages/tables/data.html`,
    TodoMVC: `${todo}/examples/vanillajs/index.html`,
    'Django: users': `${django.url}/admin/auth/user/`,
    'Django: a user': `${django.url}/admin/auth/user/2/change/`,
  };
  return { pages, django };
}

export async function signIn(agent, django) {
  await agent.text('navigate', `${django.url}/admin/`);
  await agent.text('fill', '#id_username', '--value', django.user);
  await agent.text('fill', '#id_password', '--value', django.password);
  await agent.text('press', 'Enter');
}
