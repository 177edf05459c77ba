// Scripts for the kinds that take the pointer. `play.js` says what they get.

const named = (role, name) => `${role} ${JSON.stringify(name)}`;
const submit = (agent) => agent.click('button "Submit"');
const listed = (task) =>
  task
    .match(/^Select (.*?) (and click|from the)/)[1]
    .split(', ')
    .filter((name) => name !== 'nothing');
const numberIn = (text) => Number(text.match(/-?\d+/)[0]);
const MONTHS = 'January February March April May June July August September October November December'.split(' ');

const ticks =
  (role) =>
  async (agent, { task }) => {
    for (const name of listed(task)) await agent.act('check', named(role, name));
    await submit(agent);
  };

async function chooses(agent, { task }) {
  await agent.select(/^(combobox|listbox)/, ...listed(task));
  await submit(agent);
}

async function searchesTabs(agent, { quoted: [word], seen }) {
  for (const { ref } of seen.all('tab')) {
    if (agent.seen.all(named('clickable', word)).length) break;
    await agent.bsk('click', ref);
    await agent.look();
  }
  await agent.click(named('clickable', word));
}

async function picksDate(agent, { task }) {
  const [month, day] = task.match(/\d+/g).map(Number);
  await agent.click('textbox');
  while (!(await agent.look()).text.includes(MONTHS[month - 1])) await agent.click('clickable "Prev"');
  await agent.click(named('link', String(day)));
  await submit(agent);
}

export const pointing = {
  'click-test': (agent) => agent.click('button'),
  'click-button': (agent, { quoted }) => agent.click(named('button', quoted[0])),
  'click-link': (agent, { quoted }) => agent.click(named('clickable', quoted[0])),
  'click-checkboxes': ticks('checkbox'),
  'click-checkboxes-large': ticks('checkbox'),
  'click-option': ticks('radio'),
  'click-tab': (agent, { task }) => agent.click(named('link', task.match(/Tab #\d/)[0])),
  'click-tab-2': searchesTabs,
  'click-collapsible-2': searchesTabs,
  'click-dialog': (agent) => agent.click('button "Close"'),
  'click-dialog-2': (agent, { quoted: [label] }) => agent.click(named('button', label === 'x' ? 'Close' : label)),
  'click-scroll-list': chooses,
  'choose-list': chooses,
  'choose-date': picksDate,
  'focus-text-2': (agent, { task, seen }) => agent.bsk('click', seen.all('textbox')[numberIn(task) - 1].ref),

  'click-widget': (agent, { quoted: [kind] }) =>
    agent.click({ text: /^textbox(?!.*multiline)/, textarea: /^textbox.*multiline/ }[kind] ?? kind),

  async 'click-collapsible'(agent) {
    await agent.click('tab "Section');
    await submit(agent);
  },

  async 'click-menu'(agent, { task }) {
    const path = task.replace('Select ', '').split('>');
    for (const name of path.slice(0, -1)) await agent.act('hover', named('menuitem', name), '--settle', '500ms');
    await agent.click(named('menuitem', path.at(-1)));
  },

  async 'use-slider'(agent, { task }) {
    const value = async () => numberIn((await agent.look()).words[agent.seen.all('clickable [id=slider]')[0].row]);
    await agent.click('clickable [id=slider]');
    const gap = numberIn(task) - (await value());
    if (gap)
      await agent.bsk('batch', ...Array(Math.abs(gap)).fill(`press Arrow${gap > 0 ? 'Right' : 'Left'} --no-changes`));
    await submit(agent);
  },

  async 'use-spinner'(agent, { task, seen }) {
    const arrow = seen.ref(`button [icon=triangle-1-${numberIn(task) > 0 ? 'n' : 's'}]`);
    for (let left = Math.abs(numberIn(task)); left > 0; left--) await agent.bsk('click', arrow);
    await submit(agent);
  },

  async 'navigate-tree'(agent, { quoted: [name] }) {
    while (!agent.seen.all(named('clickable', name)).length) {
      await agent.click(/expandable-hitarea/);
      await agent.look();
    }
    await agent.click(named('clickable', name));
  },

  async 'phone-book'(agent, { task }) {
    const [, name, kind] = task.match(/Find (\w+) .* their (\w+)/);
    while (!(await agent.look()).text.includes(named('h2', name))) await agent.click('link ">"');
    await agent.click(['clickable', `${kind.slice(1)}:`]);
  },

  async 'generate-number'(agent, { task }) {
    const [, kind, bound] = task.match(/(odd|even|less|greater)\D*(\d*)/);
    const fits = (n) => ({ odd: n % 2 === 1, even: n % 2 === 0, less: n < bound, greater: n > bound })[kind];
    do await agent.click('button "Generate"');
    while (!fits(Number((await agent.look()).words[1])));
    await submit(agent);
  },

  async 'odd-or-even'(agent, { seen }) {
    for (const { row, ref, name } of seen.all(/^button "(Odd|Even)"/))
      if ((name === 'Even') === (seen.words[row] % 2 === 0)) await agent.bsk('click', ref);
    await submit(agent);
  },

  async 'social-media'(agent, { task, quoted: [action], seen }) {
    const user = new RegExp(`${task.match(/@\w+/)[0]}\\b`);
    const row = seen.words.findIndex((text, index) => index > 0 && user.test(text));
    const icon = (name) => seen.all(`clickable [class=${name}]`).find((each) => each.row > row)?.ref;
    const own = icon(action.toLowerCase());
    // An icon has no width while its hover picture loads.
    await agent.bsk('batch', `hover ${own ?? icon('more')}`, `click ${own ?? icon('more')}`);
    if (!own) await agent.click(`clickable "${action}`);
  },

  'email-inbox-delete': (agent, { task }) => agent.click(['clickable [class=trash]', task.match(/by (\w+)/)[1]]),

  async 'drag-box'(agent, { seen }) {
    await agent.act('drag', 'clickable "s"', '--to', seen.ref('clickable "L"'));
    await submit(agent);
  },

  async 'drag-sort-numbers'(agent) {
    const numbers = async () => (await agent.look()).all('clickable').map(({ name }) => Number(name));
    for (let place = 0; place < 3; place++) {
      const rest = (await numbers()).slice(place);
      const item = (index) => `li:nth-child(${place + index + 1})`;
      const least = rest.indexOf(Math.min(...rest));
      if (least > 0) await agent.bsk('drag', item(least), '--to', item(0));
    }
    await submit(agent);
  },

  async 'form-sequence-3'(agent, { task, quoted: [button] }) {
    await agent.click('clickable "▾"');
    await agent.click(named('clickable', task.match(/Choose (.*) from/)[1]));
    await agent.click(named('button', button));
  },
};
