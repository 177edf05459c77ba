// The TodoMVC examples that keep their list in localStorage and draw it anew from templates.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startHosted } from './hosted.js';
import { packed, todoMvc } from './pages.js';

/** How each example writes a list to its storage, and reads it back. */
const STORAGE = {
  jquery: {
    // It does not find an item whose id reads as a number.
    write: (todos) => ({ 'todos-jquery': JSON.stringify(todos.map((todo) => ({ ...todo, id: `t${todo.id}` }))) }),
    read: (storage) => JSON.parse(storage['todos-jquery']),
  },
  vanillajs: {
    write: (todos) => ({ 'todos-vanillajs': JSON.stringify({ todos }) }),
    read: (storage) => JSON.parse(storage['todos-vanillajs']).todos,
  },
  backbone: {
    write: (todos) => ({
      'todos-backbone': todos.map(({ id }) => id).join(),
      ...Object.fromEntries(
        todos.map((todo) => [`todos-backbone-${todo.id}`, JSON.stringify({ ...todo, order: todo.id })]),
      ),
    }),
    read: (storage) =>
      storage['todos-backbone']
        .split(',')
        .filter(Boolean)
        .map((id) => JSON.parse(storage[`todos-backbone-${id}`])),
  },
};

// A page hears of no change that it makes to its own storage.
const MIRROR = `<script>{
  localStorage.clear();
  Object.assign(localStorage, saved);
  let last = JSON.stringify(localStorage);
  const look = () => last !== (last = JSON.stringify(localStorage)) && save(localStorage);
  new MutationObserver(look).observe(document, { subtree: true, childList: true, attributes: true });
  setInterval(look, 200);
}</script>`;

// The package lacks the libraries of its jQuery example.
const jQueryLibraries = () => ({
  jquery: packed('jquery@2.1.4'),
  handlebars: join(packed('handlebars@2.0.0'), 'dist'),
  director: packed('director@1.2.8'),
});
const relink = (html) =>
  html.replaceAll('bower_components/todomvc-common', '../vanillajs/$&').replaceAll('"bower_components/', '"/');

/** Takes `{ title, completed }` items. Gives `url`, `stop()` and `state()`, which is such items. */
export async function startTodoMvc(example, todos) {
  const { write, read } = STORAGE[example];
  const page = `examples/${example}/index.html`;
  const html = readFileSync(join(todoMvc(), page), 'utf8');
  const app = await startHosted({
    folders: { lib: todoMvc(), ...(example === 'jquery' && jQueryLibraries()) },
    path: `/lib/${page}`,
    html: MIRROR + (example === 'jquery' ? relink(html) : html),
    state: write(todos.map((todo, index) => ({ id: index + 1, ...todo }))),
  });
  return { ...app, state: () => read(app.state()).map(({ title, completed }) => ({ title, completed })) };
}
