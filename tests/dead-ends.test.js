// Tabs and browsers that have stopped answering, and waits that would never end.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { World, useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const GO = '<button id=go onclick="log(`go`)">Go</button>';

async function assertUsable(agent) {
  site.take();
  await agent.text('click', '#go');
  assert.deepEqual(site.take(), ['go']);
}

test('a stuck tab is recovered although its popup shares its process', async () => {
  const agent = await world.visit(`${GO}<a id=pop onclick="window.open(location.href)">Popup</a>
    <a id=loop onclick="setTimeout(() => { log('stuck'); for (;;); }, 50)">Loop</a>`);
  await agent.text('click', '#pop');
  await agent.run('click', '#loop', '--no-changes');
  await site.saw('stuck');
  const [, popup] = /tab (\d+) was stuck with it/.exec(await agent.text('reload'));
  await assertUsable(agent);
  await agent.text('tab', 'select', popup);
  await assertUsable(agent);
});

test('endless alerts and confirms end with a reload', async () => {
  for (const script of ["setInterval(() => alert('again'))", "for (;;) confirm('again')"]) {
    const agent = await world.visit(`${GO}<a onclick="${script}">Start</a>`);
    await agent.run('click', 'a', '--timeout', '2s');
    if (script.includes('confirm')) {
      for (const _ of [1, 2]) await agent.text('dialog', 'dismiss');
      assert.match((await agent.fails('dialog_pending', 'click', '#go')).hint, /bsk reload/);
    }
    await agent.text('reload');
    await assertUsable(agent);
  }
});

test('networkidle passes over streams, and waits for other requests', async () => {
  const stream = (type) =>
    site.route((_, response) => response.writeHead(200, { 'content-type': type }).write('data: 1\n\n'));
  const data = world.late('arrived');
  const url = site.page(`<script>new EventSource('${stream('text/event-stream')}');
    fetch('${stream('application/x-ndjson')}').then((response) => response.text());
    fetch('${data}').then((response) => response.text()).then(log)</script>`);
  const agent = await world.visit('');
  assert.equal((await agent.json('navigate', url, '--wait-until', 'networkidle')).reached, 'networkidle');
  assert.deepEqual(site.take(), ['arrived']);
});

test('thousands of lines go into a field as a few edits', async () => {
  const text = Array.from({ length: 5000 }, (_, line) => (line % 7 ? `  <b>${line}</b> 漢` : '')).join('\n') + '😀';
  const agent =
    await world.visit(`<textarea id=a>old</textarea><div id=b contenteditable>old</div><textarea id=c maxlength=900></textarea>
    <script>let edits = [], last; oninput = (event) => (edits.push(event.isTrusted), last = event.target.value ?? event.target.innerText)</script>`);
  for (const [target, expected] of [
    ['#a', text],
    ['#b', text],
    ['#c', text.slice(0, 900)],
  ]) {
    const { code, err } = await world.home.run(
      ['fill', target, '--value-stdin', '--no-changes', '--session', agent.id],
      { input: text },
    );
    assert.equal(code, 0, err);
    const [edits, last] = await agent.value('[edits.splice(0), last]');
    assert.ok(
      edits.length <= 3 && edits.every(Boolean) && last === expected,
      `${target}: ${edits.length} edits, ${last.length} characters`,
    );
  }
});

test('the mark of a blank tab shows nowhere', async () => {
  const agent = await world.session();
  const said = [await agent.text('evaluate', 'location.href'), await agent.text('tab', 'create')];
  for (const command of [
    ['navigate', site.page('')],
    ['navigate', 'back'],
    ['evaluate', 'location.href'],
    ['tab', 'list'],
    ['network'],
  ])
    said.push(JSON.stringify(await agent.json(...command)));
  assert.doesNotMatch(said.join('\n') + JSON.stringify(await world.person.chrome('tabs.query', {})), /bsk-/);
});

test('a frozen browser is named, and the session goes on when it thaws', async () => {
  const agent = await world.visit(GO);
  const { id: pid } = (await world.person.send('SystemInfo.getProcessInfo')).processInfo.find(
    ({ type }) => type === 'browser',
  );
  // It leads a group with its helpers, one of which runs the extension.
  const signalAll = (signal) => process.kill(-pid, signal);
  signalAll('SIGSTOP');
  await agent.fails('no_reply', 'observe', '--timeout', '100ms').finally(() => signalAll('SIGCONT'));
  await assertUsable(agent);
});

test('an idle session returns its loan and lets go of the debugger, and goes on with its draft', async (t) => {
  const own = await new World().start({ daemon: ['--session-pause', '2s'] });
  t.after(() => own.stop());
  await own.person.set({ confirm_borrow: false });
  const home = await own.person.openWindow([own.site.page('<title>Mail</title>'), 'about:blank']);
  const agent = await own.visit('<textarea></textarea>');
  const [ref, { tab_id: tab }] = [await agent.ref('textbox'), await agent.json('fill', 'textarea', '--value', 'Dear')];
  await agent.text('tab', 'borrow', home.tabs[0]);
  const isFree = async () =>
    (await own.person.chrome('debugger.getTargets')).every((each) => !each.tabId || !each.attached);
  await until(async () => (await own.person.tabs(home.id)).length === 2 && isFree());
  assert.match(await own.bsk.text('session', 'list'), / paused$/);
  const { data } = await agent.fails('not_borrowed', 'press', 'Enter');
  assert.match(data.notices.join(), new RegExp(`went back to the person: ${home.tabs[0]} "Mail"`));
  assert.equal((await agent.json('fill', ref, '--value', ' Ada', '--no-clear')).tab_id, tab);
  assert.equal(await agent.value('document.querySelector("textarea").value'), 'Dear Ada');
  assert.match(await own.bsk.text('activity'), /session pause/);
});

test('a policy that bars the debugger is named', async (t) => {
  const [own, folder] = [new World(), join(world.home.folder, 'etc')];
  t.after(() => own.stop());
  mkdirSync(join(folder, 'policies/managed'), { recursive: true });
  writeFileSync(join(folder, 'policies/managed/test.json'), JSON.stringify({ DeveloperToolsAvailability: 2 }));
  // Only this browser sees the policy.
  const launcher = `#!/bin/sh\nexec bwrap --dev-bind / / --bind '${folder}' /etc/chromium chromium "$@"\n`;
  writeFileSync(join(folder, 'browser'), launcher, { mode: 0o755 });
  await own.start({ env: { BSK_BROWSER_PATH: join(folder, 'browser') } });
  assert.match((await own.bsk.fails('debugger_barred', 'open', site.page(''))).hint, /chrome:\/\/policy/);
});

test('so is the refusal that Chrome documents for its other policies', async (t) => {
  await world.person.inWorker(`globalThis.attach = chrome.debugger.attach;
    chrome.debugger.attach = () => Promise.reject(new Error('Host access is restricted by policy.')); 0`);
  t.after(() => world.person.inWorker('chrome.debugger.attach = attach; 0'));
  await world.bsk.fails('debugger_barred', 'open', site.page(''));
});
