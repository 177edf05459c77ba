// Tasks in apps that throw their elements away and draw new ones after an action.

import { startTodoMvc } from '../../lib/todomvc.js';

const OPEN = [
  'Buy milk',
  'Call the dentist',
  'Pay rent, $900',
  'Buy stamps',
  'Water the plants',
  'Pay the plumber, $140',
  'Call Grandma',
  'Buy a kettle',
  'Pay the library, $4',
  'Book flihgts',
];
const COMPLETED = ['Renew passport', 'Return the ladder', 'Clean the oven'];
const TODOS = OPEN.flatMap((title, index) => [
  { title, completed: false },
  ...(index % 3 === 1 ? [{ title: COMPLETED[(index - 1) / 3], completed: true }] : []),
]);

const inExample = (example) => () => startTodoMvc(example, TODOS);
const find = (todos, start) => todos.find(({ title }) => title.startsWith(start));
const remove = (todos, isGone) => todos.splice(0, Infinity, ...todos.filter((todo) => !isGone(todo)));
const add = (todos, ...titles) => todos.push(...titles.map((title) => ({ title, completed: false })));

export const redraw = {
  'todo-tick-several': {
    start: inExample('jquery'),
    goal: 'I have bought everything on the list and made all the calls, so tick those off. The oven is not clean after all, so untick that.',
    change(todos) {
      for (const todo of todos) if (/^(Buy|Call) /.test(todo.title)) todo.completed = true;
      find(todos, 'Clean').completed = false;
    },
  },
  'todo-rename-and-delete': {
    start: inExample('jquery'),
    goal: 'One item has a typing mistake; correct it. Change "Buy milk" to "Buy oat milk", and delete the items about the dentist and the plants.',
    change(todos) {
      find(todos, 'Book').title = 'Book flights';
      find(todos, 'Buy milk').title = 'Buy oat milk';
      remove(todos, ({ title }) => /dentist|plants/.test(title));
    },
  },
  'todo-add-and-clear': {
    start: inExample('vanillajs'),
    goal: 'Tick off the payments of less than $200, and clear away all that is completed. Then add "Pack bags", "Print tickets" and "Order a taxi", in that order.',
    change(todos) {
      remove(todos, ({ title, completed }) => completed || /plumber|library/.test(title));
      add(todos, 'Pack bags', 'Print tickets', 'Order a taxi');
    },
  },
  'todo-review-completed': {
    start: inExample('backbone'),
    goal: 'Of the completed items, reopen the one about the passport and rename it to "Collect passport", and delete the others. Then add "Get a visa".',
    change(todos) {
      Object.assign(find(todos, 'Renew'), { title: 'Collect passport', completed: false });
      remove(todos, ({ completed }) => completed);
      add(todos, 'Get a visa');
    },
  },
};
