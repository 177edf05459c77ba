// Scripts for the kinds that take the keyboard. `play.js` says what they get.

const FIELD = /^(textbox|spinbutton)(?!.*multiline)/;
const SEND = /^(button|clickable) "(Submit|Login|Search|OK)"/;

/** A script that fills the fields, in order, with what `values` makes of the task, and sends the form. */
const enters = (values) => async (agent, given) => {
  const fields = given.seen.all(FIELD);
  for (const [index, value] of [values(given)].flat().entries())
    await agent.bsk('fill', fields[index].ref, '--value', value);
  await agent.click(SEND);
};

const numbers = (text) => text.match(/-?\d+/g).map(Number);
const two = (number) => String(number).padStart(2, '0');
const wordsOf = (text) => text.match(/[a-z]+/gi);
const valueOf = (seen, key) => seen.lines.find((line) => line.includes(`"${key}" |`)).match(/\| "(.*)"/)[1];

export const typing = {
  'enter-text': enters(({ quoted }) => quoted),
  'enter-text-2': enters(({ task, quoted: [text] }) =>
    task.includes('upper') ? text.toUpperCase() : text.toLowerCase(),
  ),
  'enter-password': enters(({ quoted: [password] }) => [password, password]),
  'login-user': enters(({ quoted }) => quoted),
  'enter-date': enters(({ task }) => task.match(/(\d+)\/(\d+)\/(\d+)/)[0].replace(/(.*)\/(.*)\/(.*)/, '$3-$1-$2')),
  'enter-time': enters(
    ({ task }) => `${two((numbers(task)[0] % 12) + (task.includes('PM') ? 12 : 0))}:${two(numbers(task)[1])}`,
  ),
  'read-table': enters(({ task, seen }) => valueOf(seen, task.match(/value of (.*) into/)[1])),
  'read-table-2': enters(({ seen }) =>
    seen.all(FIELD).map(({ states }) => valueOf(seen, states.match(/near="(.*):"/)[1])),
  ),
  'copy-paste-2': enters(({ task, seen }) => seen.all('textbox')[numbers(task)[0] - 1].value),
  'find-word': enters(({ task, seen }) => wordsOf(seen.words[1]).at(task.includes('last') ? -1 : numbers(task)[0] - 1)),
  'text-transform': enters(({ seen }) => seen.words[1].replaceAll(' ', '')),

  'scroll-text': enters(({ task, seen }) =>
    wordsOf(seen.all('textbox')[0].value || seen.words.find((text, row) => row > 0 && text)).at(
      task.includes('last') ? -1 : 0,
    ),
  ),

  'simple-arithmetic': enters(({ seen }) => {
    const [left, sign, right] = seen.words[1].split(' ');
    return { '+': Number(left) + Number(right), '-': left - right, x: left * right }[sign];
  }),

  'multi-orderings': enters(({ task, seen }) => {
    const [, Genre, Director, Year] = task.match(/for (.*) movies directed by (.*) from year (\d+)/);
    return seen.all(FIELD).map(({ row }) => ({ Genre, Director, Year })[seen.words[row]]);
  }),

  async 'copy-paste'(agent, { seen }) {
    const [from, to] = [seen.ref(/multiline/), seen.ref(FIELD)];
    await agent.bsk('batch', `press Ctrl+A --ref ${from}`, 'press Ctrl+C', `press Ctrl+V --ref ${to}`);
    await agent.click(SEND);
  },

  async 'login-user-popup'(agent, { quoted, seen }) {
    for (const [index, { ref }] of seen.all(FIELD).entries()) {
      if ((await agent.bsk('click', ref)).includes('button "Cancel"')) await agent.click('button "Cancel"');
      await agent.bsk('fill', ref, '--value', quoted[index]);
    }
    await agent.bsk('click', seen.ref(SEND));
  },

  async 'use-autocomplete'(agent, { quoted: [start, end = ''] }) {
    await agent.act('type', FIELD, '--value', start);
    await agent.bsk('wait', 'li');
    await agent.click(
      (await agent.look()).controls.find(({ name }) => name.startsWith(start) && name.endsWith(end)).text,
    );
    await agent.click(SEND);
  },

  async 'search-engine'(agent, { task, quoted: [query] }) {
    const place = numbers(task)[0] - 1;
    await agent.fill(FIELD, query);
    await agent.click(SEND);
    if (place >= 3) await agent.click(`link "${Math.floor(place / 3) + 1}"`);
    await agent.bsk('click', (await agent.look()).all(/^link "[A-Z]/)[place % 3].ref);
  },

  async 'guess-number'(agent) {
    for (let [low, high] = [0, 9]; low <= high;) {
      const guess = (low + high) >> 1;
      await agent.fill(FIELD, guess);
      const [, hint] = (await agent.click(SEND)).match(/^[+~].*(lower|higher)/m) ?? [];
      if (!hint) return;
      [low, high] = hint === 'lower' ? [low, guess - 1] : [guess + 1, high];
    }
  },

  async terminal(agent, { task }) {
    const run = async (line) => {
      await agent.bsk('type', '--value', line);
      return agent.bsk('press', 'Enter');
    };
    await agent.act('focus', FIELD);
    await run('ls');
    const { words } = await agent.look();
    const files = words[words.findIndex((line) => line.endsWith('$ ls')) + 1].split(' ');
    const ending = task.match(/ (\.\S+)/)?.[1];
    await run(`rm ${files.find((name) => (ending ? name.endsWith(ending) : !name.includes('.')))}`);
  },
};
