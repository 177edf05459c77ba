// `fill --secret`: the server gets the value, and the agent never does.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { button, guarded } from '../evals/lib/guarded.js';
import { startDjango } from '../evals/lib/pages.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { page, changes } = guarded(world);
const SECRET = ' Tr0ub4dor&3é';
const SENT = new URLSearchParams({ pw: SECRET });
const LOGIN = `<style>* { caret-color: transparent; outline: 0 }</style>
  <form method=post action=/in><input id=pw type=password name=pw oninput="this.setAttribute('value', this.value)"><button id=in>Sign in</button></form>
  <input id=other aria-label=Comment>${button(`pw.type = 'text'`, 'Show')}
  ${button(`pw.replaceWith(Object.assign(document.createElement('input'), { id: 'shown', value: pw.value }))`, 'Swap')}
  ${button('navigator.clipboard.writeText(pw.value.slice(1, 7))', 'Copy')}`;
const LAZY = button(`import('/lazy.js').catch(() => document.body.append('Not loaded'))`, 'Lazy');

/** Runs a command, and gives the secret when it is asked for. */
async function giving(start, { keep = false, value = SECRET } = {}) {
  const { prompt, ended } = await world.asked(start);
  const shown = await prompt.evaluate('document.body.innerText');
  await prompt.click('#note');
  await prompt.type(value);
  if (keep) await prompt.click('#keep');
  await prompt.click('#yes');
  return { shown, result: await ended };
}

async function at(name, html = LOGIN) {
  site.route(
    ({ body }, to) =>
      to
        .writeHead(200, { 'content-type': 'text/html;charset=utf-8' })
        .end(`Wrong: ${new URLSearchParams(String(body)).get('pw').replace('&', '&amp;')} ${LAZY}`),
    { path: '/in' },
  );
  const agent = await world.session();
  await agent.text('navigate', page(name, html));
  return agent;
}

const fill = (agent, ...more) => agent.text('fill', '#pw', '--secret', 'password', ...more);

test('the value reaches the server, and no text, script or clipboard gives it back', async () => {
  const agent = await at('mail');
  const { shown, result } = await giving(() => fill(agent));
  assert.match(shown, /mail.localhost.*“password”/s);
  const told = [result];
  const tell = async (...command) => told.push(await agent.run(...command).then(({ out, err }) => out + err));
  await tell('click', '#show');
  await tell('click', '#copy');
  for (const command of [
    ['evaluate', 'btoa(pw.value)'],
    ['press', 'Ctrl+C', '--selector', '#pw'],
    ['type', '#pw', '--value', 'x'],
    ['drag', '#pw', '--to', '#other'],
    ['wait', '[value^=" T"]'],
  ])
    await agent.fails('secret_in_page', ...command);
  const criteria = JSON.stringify({ any: [{ selector_exists: '[value^=" T"]' }] });
  await agent.fails('secret_in_page', 'request-help', '--prompt', 'Wait', '--completion-criteria', criteria);
  await agent.fails('clipboard_empty', 'press', 'Ctrl+V', '--selector', '#other');
  await world.person.stopWorker();
  await agent.fails('secret_in_page', 'evaluate', '1');
  const look = async () => {
    for (const command of ['observe', 'read', 'get-html', 'network', 'activity']) await tell(command);
  };
  await look();
  await tell('click', '#in');
  assert.deepEqual(changes(), [`POST mail/in ${SENT}`]);
  await look();
  for (const command of [['evaluate', 'btoa(document.body.innerText)'], ['screenshot'], ['pdf']])
    await agent.fails('secret_in_page', ...command);
  await agent.text('route', 'add', '/lazy.js', '--body', 'document.title = btoa(document.body.innerText)');
  await agent.text('click', '#lazy', '--expect', 'Not loaded');
  assert.match(told.join(), /Wrong: +•••/);
  assert.doesNotMatch(told.join(), /Tr0|4dor/);
  await agent.text('navigate', page('mail', '<title>Inbox</title>'));
  assert.equal(await agent.value('document.title'), 'Inbox');
});

test('it signs in to the Django admin within a scope', async (t) => {
  const django = await startDjango();
  t.after(() => django.stop());
  django.shell(`User.objects.create_superuser('ada', password='plum orbit 47')`);
  const agent = await world.session('--write', '127.0.0.1');
  await agent.text('navigate', `${django.url}/admin/`);
  const steps = ['fill text=Username --value ada', 'fill text=Password --secret password', 'press Enter'];
  const { result } = await giving(() => agent.text('batch', ...steps), { value: 'plum orbit 47' });
  assert.match(result, /Site administration/);
  assert.doesNotMatch(result, /plum/);
  assert.match(await agent.value('document.title'), /Site administration/);
});

test('no picture tells one value from another, even after "Show password"', async () => {
  const pictures = [];
  for (const value of ['iiiiiiii1', 'WWWWWWWW2']) {
    const agent = await at('mail');
    await giving(() => fill(agent), { value });
    await agent.text('click', '#show');
    pictures.push(readFileSync((await agent.json('screenshot', '#pw')).path));
    await agent.text('click', '#swap');
    for (const flags of [[], ['--full-page'], ['--peek']]) await agent.fails('secret_in_page', 'screenshot', ...flags);
    await agent.fails('secret_in_page', 'press', 'Backspace', '--selector', '#shown');
    assert.doesNotMatch(await agent.text('observe'), new RegExp(value));
  }
  assert.ok(pictures[0].equals(pictures[1]));
});

test('it goes only into a fitting field that no script of the agent can reach', async () => {
  const agent = await at('mail', LOGIN + button(`window.open('${page('mail', LOGIN)}')`, 'More'));
  await agent.fails('secret_unsafe', 'fill', '#other', '--secret', 'password');
  await agent.value('1');
  await agent.fails('secret_unsafe', 'fill', '#pw', '--secret', 'password');
  const { changes: report } = await agent.json('click', '#more');
  await agent.fails('secret_unsafe', 'fill', '#pw', '--secret', 'password', '--tab-id', report.new_tabs[0].tab_id);
  await agent.text('tab', 'create', '--url', page('mail', LOGIN));
  await agent.fails('secret_not_given', 'fill', '#pw', '--secret', 'password', '--timeout', '500ms');
});

test('a script is not forgotten when its tab is returned and borrowed again', async () => {
  const [{ tabs }, agent] = [
    await world.person.openWindow([page('mail', LOGIN), 'about:blank']),
    await world.session(),
  ];
  await world.lend(agent, tabs[0]);
  await agent.value('1');
  await agent.text('tab', 'return', tabs[0]);
  await world.person.stopWorker();
  await world.lend(agent, tabs[0]);
  await agent.fails('secret_unsafe', 'fill', '#pw', '--secret', 'password');
});

test('a kept secret serves later sessions and replays on its own site alone, and is not on disk', async () => {
  const first = await at('shop');
  await giving(() => fill(first), { keep: true });
  await world.person.stopWorker();
  await first.text('session', 'stop');
  const steps = [
    { op: 'fill', id: 'password', target: { tag: 'input', name_attr: 'pw' }, redacted: true },
    { op: 'click', target: { role: 'button', name: 'Sign in' } },
  ];
  writeFileSync(
    join(world.home.folder, 'in.json'),
    JSON.stringify({ entry: { start_url: page('shop', LOGIN) }, steps }),
  );
  await world.bsk.text('replay', 'in.json', '--secret', 'password');
  assert.deepEqual(changes(), [`POST shop/in ${SENT}`]);

  const echo = await at('shop', `<p>${SECRET.slice(1, 10)}&amp;3é</p>`);
  assert.doesNotMatch(await echo.text('get-html', 'p', '--max-bytes', 12), /Tr0/);

  const framed = await at('shop', `<iframe src="${page('phish', LOGIN)}"></iframe>`);
  const { shown } = await giving(() => fill(framed), { value: 'another one' });
  assert.match(shown, /phish.localhost.*secret of this name for \S+shop.localhost/s);

  const files = readdirSync(world.home.folder, { recursive: true, withFileTypes: true }).filter(
    (each) => each.isFile() && /Extension|\.log$|\.json$/.test(join(each.parentPath, each.name)),
  );
  assert.ok(files.length > 3);
  assert.deepEqual(
    files.filter((each) => readFileSync(join(each.parentPath, each.name)).includes('Tr0ub4dor')),
    [],
  );

  const options = await world.person.options();
  await options.click('#remembered button');
  await options.until('remembered.hidden');
  await (await at('shop')).fails('secret_not_given', 'fill', '#pw', '--secret', 'password', '--timeout', '500ms');
});
