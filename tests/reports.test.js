// A report is the action's own result, on pages that are never quite still.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const body = (text) => text.split('\n').slice(1).join('\n').replace(/@e\d+/g, '@e');

async function observed(html) {
  const agent = await world.visit(html);
  await agent.text('observe');
  return agent;
}

/** Runs a script as the page itself would, with no command running. */
async function byItself(agent, script) {
  const view = await world.person.viewOf((await agent.json('dialog', 'status')).tab_id);
  await view.evaluate(`${script}; new Promise((done) => setTimeout(done, 2))`);
  await view.detach();
}

test('a ticker stays out, and what came between two commands is marked', async () => {
  const agent =
    await observed(`<div id=prices></div><p id=late></p><button onclick="tick(); out.textContent = 'Saved'">Go</button><p id=out></p>
    <script>let n = 0; const tick = () => (prices.innerHTML = '<p>Gold</p><p>' + ++n + '.50</p>'); tick()</script>`);
  for (const script of ['tick()', 'tick()', 'late.textContent = "Synced"']) await byItself(agent, script);
  assert.equal(
    body(await agent.text('click', 'button')),
    '+ (earlier) "Synced"\n+ "Saved"\n(clocks or tickers moved on in 1 line)',
  );
});

test('words that take the place of a ticker are reported', async () => {
  const agent = await observed(`<p id=out>Uploading 0%</p><button onclick="out.textContent = 'No room'">Go</button>`);
  for (const share of [10, 20, 30]) await byItself(agent, `out.textContent = 'Uploading ${share}%'`);
  assert.match(await agent.text('click', 'button'), /^\+ "No room"$/m);
});

test('a failed request, a toast that has gone and a change of style are named', async () => {
  const refusal = site.route((_, response) => response.writeHead(500).end());
  const agent = await observed(`<button id=order onclick="toast.textContent = 'Try later';
    fetch('${refusal}', { method: 'POST' }).then(() => (toast.textContent = ''))">Order</button>
    <button id=pan onclick="style.marginLeft = '9px'">Pan</button><p id=toast role=status></p>`);
  assert.equal(
    body(await agent.text('click', '#order')),
    `request failed: 500 POST ${refusal}\n(shown, and gone again: "Try later")`,
  );
  assert.equal(body(await agent.text('click', '#pan')), '(only styles changed)');
});

test('a dialog that fades in a shadow root is waited out, and a worker is not waited for', async () => {
  const worker = site.route((_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(''));
  const agent = await observed(`<div id=host></div><script>const root = host.attachShadow({ mode: 'open' });
    root.innerHTML = '<div role=dialog aria-label=Sure><button>Yes</button></div>';
    const dialog = root.firstChild;
    dialog.onclick = () => { new Worker('${worker}'); document.title = 'x'; dialog.animate({ opacity: [1, 0] }, 300).onfinish = () => (dialog.hidden = true) }</script>`);
  assert.equal(body(await agent.text('click', 'text=Yes')), '- dialog "Sure"');
});

test('a new document is shown by its main content, and --changes goes on from there', async () => {
  const menu = Array.from({ length: 90 }, (_, n) => `<div><a href=/m${n}>Section ${n}</a></div>`).join('');
  const agent = await world.session();
  const page = site.page(
    `<nav>${menu}</nav><main><h1>Sign in</h1><p>Wrong password.</p><form><button>Submit</button></form></main>`,
  );
  const main = '+ h1 "Sign in"\n+ "Wrong password."\n+ @e button "Submit"\n';
  const first = body(await agent.text('navigate', page));
  assert.ok(first.startsWith(`${main}+ links: "Section 0" "Section 1"`), first);
  const numbers = `${first}\n${await agent.text('observe', '--changes')}`.match(/(?<=Section )\d+/g);
  assert.deepEqual(numbers.map(Number), [...Array(90).keys()]);
  assert.equal(body(await agent.text('click', 'text=Submit')), `url: ${page}?\n${main}(menus left out)`);
});

test('a long line is cut around what changed', async () => {
  const fields = Array.from({ length: 14 }, (_, n) => `<label>Field ${n} <input id=f${n} value=${n}></label>`).join(
    ' ',
  );
  const agent = await observed(`<div>${fields}</div><button onclick="f13.value = ''">Clear</button>`);
  assert.equal(body(await agent.text('click', 'button')), '~ … @e textbox "Field 13"');
});

test('a batch gives one report, also of the steps before a failure', async () => {
  const agent = await observed('<p><button onclick="out.textContent++">Add</button></p><p id=out>0</p>');
  assert.equal(
    body(await agent.text('batch', ...Array(4).fill('click text=Add'))),
    '[2-3] ok\n[4] click ok\n- "0"\n+ "4"',
  );
  const { out, code } = await agent.run('batch', 'click text=Add', 'click text=Gone --timeout 0');
  assert.deepEqual([code, out.split('\n').slice(2)], [1, ['- "4"', '+ "5"']]);
  const { steps } = await agent.json('batch', 'click text=Add', 'click text=Add');
  assert.deepEqual(
    steps.map(({ result }) => result.changes.lines.at(-1)),
    ['+ "6"', '+ "7"'],
  );
});

test('a step before a read of one part still tells its message', async () => {
  const agent = await observed(
    `<p>Ada</p><button onclick="out.textContent = 'Error: not saved'">Go</button><p id=out>`,
  );
  assert.match(await agent.text('batch', 'click button', 'observe --find Ada'), /^\+ "Error: not saved"$/m);
  assert.doesNotMatch(
    await agent.text('batch', `navigate ${site.page('<p>Terms<p>Ada')}`, 'observe --find Ada'),
    /^\+ /m,
  );
});

test('--expect is not met by a part of a word, nor by an earlier toast, and says when its text was there before', async () => {
  const agent = await observed(`<button id=edit onclick="out.textContent = 'Unsaved'">Edit</button><p id=out></p>
    <button id=save onclick="toast.textContent = 'Saved'; setTimeout(() => (toast.textContent = ''))">Save</button>
    <p id=toast role=status></p>`);
  await agent.text('click', '#save', '--expect', 'Saved');
  await agent.fails('text_not_shown', 'click', '#edit', '--expect', 'Saved', '--timeout', 300);
  assert.match(await agent.text('click', '#edit', '--expect', 'Unsaved'), /was on the page before the action too/);
});

test('--expect waits for its text, and a failure says what came instead', async () => {
  const answer = site.hold('Saved');
  const agent = await observed(
    `<button onclick="out.textContent += '.'; new Image().src = '${answer.url}'">Go</button><p id=out></p>`,
  );
  const saving = agent.text('click', 'button', '--expect', 'saved');
  await answer.asked;
  const view = await world.person.viewOf((await agent.json('dialog', 'status')).tab_id);
  await until(() => view.evaluate('out.textContent = "Saved"'));
  assert.match(await saving, /\+ "Saved"$/);
  const { data, message } = await agent.fails(
    'text_not_shown',
    'click',
    'button',
    '--expect',
    'Sent',
    '--timeout',
    300,
  );
  assert.deepEqual([data.effect_state, message.split('\n').at(-1)], ['committed', '+ "Saved."']);
});

test('a tab that is selected is shown', async () => {
  const agent = await world.visit('<h1>First</h1>');
  const { tab_id: first } = await agent.json('dialog', 'status');
  await agent.text('tab', 'create');
  assert.match(await agent.text('tab', 'select', first), /^tab select ok .*\npage .*\nh1 "First"$/);
});
