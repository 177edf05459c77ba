// Chrome's own boxes and the clipboard, in real windows.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { behindSignIn, untrusted } from '../evals/lib/boxes.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ headed: true });
const { site } = world;
const xdotool = (...args) => execFileSync('xdotool', args.map(String), { env: world.home.env });
const FORM =
  '<form onsubmit="log(`sent`); return false"><input id=q></form><button id=go onclick="log(`go`)">Go</button>';
const boxesOf = ({ dialogs = [] }) => dialogs.map(({ type, handled }) => `${type} ${handled}`);
const status = async (agent) => (await agent.json('dialog', 'status')).dialog?.type;

async function assertUsable(agent) {
  site.take();
  await agent.text('click', '#go');
  await agent.text('press', 'Enter', '--selector', '#q');
  assert.deepEqual([site.take(), await status(agent)], [['go', 'sent'], undefined]);
}

/** The browser takes its time over some boxes. */
const blocked = (agent) => until(async () => (await agent.run('press', 'Shift')).code !== 0);

async function assertBlocked(agent, box) {
  await blocked(agent);
  site.take();
  for (const command of [
    ['click', '#go'],
    ['press', 'Enter'],
    ['type', '#q', '--value', 'a'],
    ['dialog', 'accept'],
  ]) {
    const { data } = await agent.fails('browser_box', ...command);
    assert.deepEqual([data.box, data.effect_state], [box, 'none']);
  }
  assert.deepEqual([site.take(), await status(agent)], [[], box]);
  assert.match(await agent.text('observe'), new RegExp(`browser box: ${box} is open`));
}

test('an app link is prevented, however the page follows it', async () => {
  const agent = await world.visit(`${FORM}<iframe id=f hidden></iframe><a id=a href="tel:5550100">Call</a>
    <a id=b target=_blank href="mailto:a@b.example">Write</a><button id=c onclick="location = 'madeup://x'">Open</button>
    <button id=d onclick="window.open('madeup://x')">Open</button><button id=e onclick="f.src = 'madeup://x'">Join</button>
    <button id=g onclick="const e = document.createElement('iframe'); e.setAttribute('src', 'madeup://x'); document.body.append(e)">Join</button>`);
  for (const target of ['#a', '#b', '#c', '#d', '#e', '#g']) {
    assert.deepEqual(boxesOf(await agent.json('click', target)), ['app_link dismissed'], target);
    await assertUsable(agent);
  }
});

test('an app link behind a redirect opens its box, which is named, and `reload` closes it', async () => {
  const redirect = site.route((_, response) => response.writeHead(302, { location: 'madeup://meeting' }).end());
  const agent = await world.visit(`${FORM}<a href="${redirect}">Join</a>`);
  const clicked = await agent.text('click', 'a');
  assert.match(clicked, /app_link is open|may have handed "madeup:/);
  assert.doesNotMatch(clicked, /still running|under way/);
  await assertBlocked(agent, 'app_link');
  await agent.text('reload');
  await assertUsable(agent);
});

test('a box that nothing announced is found by the input that it drops', async () => {
  const agent = await world.visit(
    `${FORM}<a href="${site.route((_, to) => to.writeHead(302, { location: 'madeup://x' }).end())}">Join</a>`,
  );
  await agent.text('click', 'a');
  await blocked(agent);
  await world.person.stopWorker();
  assert.equal((await agent.fails('browser_box', 'press', 'Enter')).data.box, 'unknown');
  await assertBlocked(agent, 'unknown');
  await agent.text('reload');
  await assertUsable(agent);
});

test('printing is prevented: on a click, in a frame, in a new window and on loading', async () => {
  const printing = site.page(`${FORM}<script>onload = () => print()</script>`);
  const agent =
    await world.visit(`${FORM}<iframe id=f srcdoc="Receipt"></iframe><button id=a onclick="print()">A</button>
    <button id=b onclick="f.contentWindow.print()">B</button>
    <button id=c onclick="const w = window.open(); w.document.write('Receipt'); w.document.close(); w.print()">C</button>`);
  for (const target of ['#a', '#b', '#c']) {
    assert.match(await agent.text('click', target), /browser box: print was prevented.*`bsk pdf`/, target);
    await assertUsable(agent);
  }
  assert.deepEqual(boxesOf(await agent.json('navigate', printing)), ['print dismissed']);
  assert.match(String(readFileSync((await agent.json('pdf', '--out', 'a.pdf')).path)), /^%PDF/);
  await assertUsable(agent);
});

test('a sign-in for a request of the page blocks the tab until it is dismissed', async () => {
  const agent = await world.visit(`${FORM}<a onclick="fetch('${behindSignIn(site)}').catch(() => {})">Load</a>`);
  assert.deepEqual(boxesOf(await agent.json('click', 'a')), ['sign_in pending']);
  await assertBlocked(agent, 'sign_in');
  await agent.text('dialog', 'dismiss');
  await assertUsable(agent);
});

test('a sign-in for a page can be left, or done by the person', async () => {
  const [staff, agent] = [behindSignIn(site), await world.visit(FORM)];
  assert.match((await agent.fails('navigation_failed', 'navigate', staff)).hint, /request-help/);
  assert.equal(await status(agent), 'sign_in');
  await agent.text('dialog', 'dismiss');
  await assertUsable(agent);

  const { data } = await world.bsk.fails('navigation_failed', 'open', staff);
  const { prompt, ended } = await world.asked(() =>
    world.bsk.text('request-help', '--prompt', 'Sign in', '--session', data.session_id),
  );
  const [{ id, windowId }] = await world.person.chrome('tabs.query', { url: staff });
  await world.person.chrome('windows.update', windowId, { focused: true });
  await until(async () => {
    xdotool('sleep', 0.3, 'type', 'ada\tpw\n');
    return site.requests.some(({ headers }) => headers.authorization === `Basic ${btoa('ada:pw')}`);
  });
  await until(async () => (await world.person.chrome('tabs.get', id)).status === 'complete');
  await prompt.click('#yes');
  assert.match(await ended, /outcome=continued.*h1 "Staff"/s);
});

test('a request for a passkey is named, and can be dismissed', async () => {
  const ask = 'navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } }).catch((e) => log(e.name))';
  const agent = await world.visit(site.elsewhere(site.page(`${FORM}<a onclick="${ask}">Passkey</a>`)));
  assert.deepEqual(boxesOf(await agent.json('click', 'a')), ['passkey pending']);
  await assertBlocked(agent, 'passkey');
  await agent.text('dialog', 'dismiss');
  await site.saw('NotAllowedError');
  await assertUsable(agent);
});

test('a request for a permission is named and never granted, and the tab stays usable', async () => {
  for (const [name, ask] of Object.entries({
    geolocation: 'navigator.geolocation.getCurrentPosition(log, log)',
    notifications: 'Notification.requestPermission().then(log)',
  })) {
    const agent = await world.visit(`${FORM}<a onclick="${ask}">Ask</a>`);
    assert.match(await agent.text('click', 'a'), new RegExp(`permission is open.*${name}.*request-help`));
    await agent.fails('browser_box', 'dialog', 'accept');
    await agent.text('click', '#go');
    assert.deepEqual([site.take(), await status(agent)], [['go'], 'permission']);
    assert.equal(await agent.value(`navigator.permissions.query({ name: '${name}' }).then((s) => s.state)`), 'prompt');
  }
});

test('a certificate warning is named, and can be left but not passed', async (t) => {
  const router = await untrusted(t);
  const home = site.page(`${FORM}<a href="${router}">Router</a>`);
  const agent = await world.visit(home);
  assert.deepEqual(boxesOf(await agent.json('click', 'a')), ['warning pending']);
  for (const command of [
    ['observe'],
    ['screenshot'],
    ['reload'],
    ['type', '--value', 'thisisunsafe'],
    ['dialog', 'accept'],
  ])
    assert.match((await agent.fails('browser_box', ...command)).hint, /request-help.*navigate back/);
  assert.equal(await status(agent), 'warning');
  assert.equal((await agent.json('navigate', 'back')).final_url, home);
  await assertUsable(agent);
  assert.equal((await agent.fails('navigation_failed', 'navigate', router)).data.box, 'warning');
  await agent.text('navigate', home);
  await assertUsable(agent);
});

test('the open and save pickers are served by upload and download', async () => {
  writeFileSync(join(world.home.folder, 'a.txt'), 'alpha');
  const agent = await world.visit(`<script>
    const load = async () => log(await (await (await showOpenFilePicker())[0].getFile()).text());
    async function save() {
      const file = await (await showSaveFilePicker({ suggestedName: 'b.txt' })).createWritable();
      await file.write('x123');
      await file.write({ type: 'write', position: 0, data: 'b' });
      await file.close();
    }
    onunhandledrejection = ({ reason }) => log(reason.name);
    </script><a id=a onclick="load()">Open</a> <a id=b onclick="save()">Save</a> <a id=c onclick="showDirectoryPicker()">Folder</a>`);
  for (const [target, next] of Object.entries({ '#a': 'upload', '#b': 'download', '#c': 'request-help' })) {
    assert.match(await agent.text('click', target), new RegExp(`picker was prevented.*bsk ${next}`));
    await site.saw('AbortError');
    site.take();
  }
  await agent.text('upload', '#a', '--file', 'a.txt');
  await site.saw('alpha');
  const { path } = await agent.json('download', '#b');
  assert.deepEqual([path, String(readFileSync(path))], [join(world.home.folder, 'b.txt'), 'b123']);
});

test('a save picker is waited for while the page fetches, and not when it writes nothing', async () => {
  const content = site.hold('late');
  const agent =
    await world.visit(`<a id=a onclick="showSaveFilePicker()">Choose</a> <a id=b onclick="save()">Save</a><script>
    addEventListener('bsk-unwritten', () => log('unwritten'));
    async function save() {
      const handle = await showSaveFilePicker({ suggestedName: 'c.txt' });
      const text = await (await fetch('${content.url}')).text();
      const file = await handle.createWritable();
      await file.write(text);
      await file.close();
    }</script>`);
  const saving = agent.json('download', '#b');
  await site.saw('unwritten');
  await world.roundTrip();
  content.release();
  assert.equal(String(readFileSync((await saving).path)), 'late');
  assert.match((await agent.fails('no_download', 'download', '#a')).message, /wrote nothing/);
});

test("a page's Copy goes to the session's clipboard when the agent presses it, and to the person's when they do", async () => {
  const theirs = await world.person.viewOf(
    (await world.person.openWindow([site.page('<input value=mine autofocus>')])).tabs[0],
  );
  const shortcut = (command) => theirs.send('Input.dispatchKeyEvent', { type: 'keyDown', commands: [command] });
  const pasted = async () => {
    await theirs.evaluate('document.querySelector("input").select()');
    await shortcut('paste');
    return theirs.evaluate('document.querySelector("input").value');
  };
  await theirs.evaluate('document.querySelector("input").select()');
  await shortcut('copy');
  const item = "new ClipboardItem({ 'text/plain': new Blob(['b'], { type: 'text/plain' }) })";
  const agent = await world.visit(`<input id=to><textarea id=from>c</textarea>
    <button id=a onclick="navigator.clipboard.writeText('a')">A</button><button id=b onclick="navigator.clipboard.write([${item}])">B</button>
    <button id=c onclick="from.select(); document.execCommand('copy')">C</button>
    <button id=read onclick="navigator.clipboard.readText().then(log, (error) => log(error.name))">Paste</button>`);
  for (const target of ['#a', '#b', '#c']) {
    assert.match(await agent.text('click', target), /copied 1 character to the session's clipboard/);
    await agent.text('press', 'End', '--selector', '#to');
    await agent.text('press', 'Ctrl+V');
  }
  const tooMuch = "navigator.clipboard.writeText('x'.repeat(8e6)).catch((error) => error.name)";
  assert.equal(await agent.value(tooMuch), 'NotAllowedError');
  assert.match(await agent.text('click', '#read'), /clipboard was prevented/);
  assert.deepEqual([await agent.value('to.value'), site.take(), await pasted()], ['abc', ['NotAllowedError'], 'mine']);

  const view = await world.person.viewOf((await agent.json('observe')).tab_id);
  await until(async () => (await view.click('#a'), (await pasted()) === 'a'));
});

test('a tab that is given back has its own functions again', async () => {
  const page = site.page('<script>const own = print</script>');
  const { tabs } = await world.person.openWindow([page, 'about:blank']);
  const agent = await world.session();
  await world.lend(agent, tabs[0]);
  assert.deepEqual(await agent.value('[own === print, typeof bskHooks]'), [false, 'undefined']);
  await agent.text('tab', 'return', tabs[0]);
  await (await world.person.viewOf(tabs[0])).until('own === print');
});
