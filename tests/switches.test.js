// The two switches, and the rest of the popup.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, test } from 'node:test';
import { PNG } from 'pngjs';
import { ROOT } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ env: { BSK_REQUEST_HELP: 'off' } });
const { site } = world;
afterEach(() => world.person.chrome('storage.local.remove', 'settings'));

const theirTab = async () => (await world.person.openWindow([site.page('<title>Mail</title>'), 'about:blank'])).tabs[0];
const interaction = (confirm, help) => ({
  borrow_confirmation: confirm ? 'always' : 'never',
  request_help: help ? 'enabled' : 'disabled',
});

for (const [confirm, help] of [
  [true, true],
  [true, false],
  [false, true],
  [false, false],
]) {
  test(`confirmation ${confirm}, help ${help}: the switches decide, for old sessions and new`, async () => {
    const [agent, tab] = [await world.session('--unattended'), await theirTab()];
    await world.person.set({ confirm_borrow: confirm, allow_help: help });
    assert.deepEqual((await world.session()).started.interaction, interaction(confirm, help));
    for (const session of await world.bsk.json('session', 'list'))
      assert.deepEqual(session.interaction, interaction(confirm, help));
    assert.equal((await (confirm ? world.lend(agent, tab) : agent.json('tab', 'borrow', tab))).tab_id, tab);
    const { code, out, err } = await agent.run('request-help', '--prompt', 'x', '--timeout', 200);
    assert.match(out, help ? /outcome=timed_out/ : /outcome=disabled.*Nobody did the step/s);
    assert.deepEqual([code, /BSK_REQUEST_HELP is deprecated/.test(err)], [0, true]);
  });
}

test('the old overrides are noted', async () => {
  assert.match(
    (await world.bsk.run('session', 'start', '--unattended')).err,
    /--unattended is deprecated and overrides nothing/,
  );
  assert.match(await world.bsk.text('logs'), /BSK_REQUEST_HELP is deprecated/);
});

test('turning a switch off settles what is waiting, and turning it on undoes nothing', async () => {
  const [agent, tab] = [await world.session(), await theirTab()];
  const loan = await world.asked(() => agent.json('tab', 'borrow', tab));
  await world.person.set({ confirm_borrow: false });
  assert.equal((await loan.ended).tab_id, tab);
  const help = await world.asked(() => agent.json('request-help', '--prompt', 'x'));
  await world.person.set({ allow_help: false });
  assert.equal((await help.ended).outcome, 'disabled');
  await world.person.set({ confirm_borrow: true, allow_help: true });
  assert.deepEqual([await agent.value('document.title'), await world.person.targets('/prompt.html')], ['Mail', []]);
});

const breakStorage = (verb) =>
  world.person.inWorker(`chrome.storage.local.${verb} = () => Promise.reject(new Error('disk trouble')); 0`);
const mendStorage = (verb) => world.person.inWorker(`chrome.storage.local.${verb} = working.${verb}; 0`);

test('settings that cannot be read keep their last good values, and cannot be changed', async () => {
  await world.person.set({ allow_help: false });
  const { settings } = await world.person.chrome('storage.local.get', 'settings');
  await world.person.chrome('storage.local.set', { settings: 'damaged' });
  assert.deepEqual((await world.session()).started.interaction, interaction(true, false));
  const popup = await world.person.popup();
  assert.deepEqual(await popup.evaluate('[unreadable.hidden, allow_help.disabled, allow_help.checked]'), [
    false,
    true,
    false,
  ]);

  await world.person.stopWorker();
  assert.deepEqual((await world.session()).started.interaction, interaction(true, true));
  assert.equal((await world.person.chrome('storage.local.get', 'settings')).settings, 'damaged');
  await world.person.chrome('storage.local.set', { settings });
  await popup.until('unreadable.hidden && !allow_help.disabled && !allow_help.checked');
  await popup.close();
});

test('a failed read is tried again, and a failed write is not shown as saved', async () => {
  await world.person.inWorker(
    'globalThis.working = { get: chrome.storage.local.get, set: chrome.storage.local.set }; 0',
  );
  await breakStorage('get');
  await world.person.chrome('storage.local.set', { settings: { version: 1, allow_help: false } });
  const agent = await world.session();
  assert.deepEqual(agent.started.interaction, interaction(true, true));
  await mendStorage('get');
  assert.equal((await agent.json('request-help', '--prompt', 'x')).outcome, 'disabled');

  await breakStorage('set');
  const popup = await world.person.popup();
  await popup.click('#confirm_borrow');
  assert.match(await popup.until('failure.textContent'), /^Not saved.*disk trouble/);
  assert.equal(await popup.evaluate('confirm_borrow.checked'), true);
  await mendStorage('set');
  await popup.close();
});

test('the popup works by keyboard, names the browser, and turns the connection off', async () => {
  const [agent, popup] = [await world.session(), await world.person.popup()];
  assert.match(await popup.evaluate('state.textContent + versions.textContent'), /^ConnectedExtension \d.*bsk \d/);
  while ((await popup.evaluate('document.activeElement.id')) !== 'label') await popup.press('Tab');
  await popup.type('Work');
  await popup.press('Enter');
  await until(async () => (await world.bsk.json('browsers'))[0].label === 'Work');
  await world.session('--browser', 'work');

  await popup.evaluate('document.getElementById("connect").focus()');
  await popup.press(' ');
  await popup.until('state.textContent === "Turned off" && !advice.hidden');
  await until(async () => !(await world.person.windows()).includes(agent.window));
  await world.home.with({ BSK_BROWSER_WAIT_MS: '0' }).fails('no_browser', 'session', 'start');
  await popup.press(' ');
  await agent.fails('stopped_by_user', 'observe');
  await popup.close();
});

test('a label is kept when the popup closes on it', async () => {
  const popup = await world.person.popup();
  await popup.click('#label');
  for (const part of ['My ', 'desk']) {
    await popup.type(part);
    await until(async () => (await world.bsk.json('browsers'))[0].label.endsWith(part.trim()));
  }
  await popup.close();
  assert.equal((await world.bsk.json('browsers'))[0].label, 'My desk');
});

const MARK = '106,92,245';
const corner = (png) => [...PNG.sync.read(png).data.subarray(0, 3)];

test('the mark is for the person alone', async () => {
  const agent = await world.visit(
    '<body style="margin:0"><button style="width:100%;height:50px;border:0;background:#fff" onclick="log(event.clientX)">Go</button>',
  );
  const { path, tab_id: tab } = await agent.json('screenshot', '--out', 'a.png');
  assert.deepEqual(corner(readFileSync(path)), [255, 255, 255]);
  const view = await world.person.viewOf(tab);
  await until(async () => String(corner(await view.screenshot())) === MARK);
  assert.deepEqual(
    (await agent.text('observe'))
      .split('\n')
      .slice(1)
      .map((line) => line.replace(/\d+/, '')),
    ['@e button "Go"'],
  );
  await agent.text('click', 'button', '--at', '1,1');
  assert.deepEqual(site.take(), ['1']);
});

test('each new document is marked, whichever process it comes to', async () => {
  const agent = await world.session();
  const { tab_id: tab } = await agent.json('tab', 'create', '--url', site.page(''));
  const view = await world.person.viewOf(tab);
  for (const next of [site.page(''), site.elsewhere(site.page('')), site.page(''), site.page('')]) {
    await view.send('Page.navigate', { url: next });
    await view.until(`location.href === '${next}'`);
    await until(async () => String(corner(await view.screenshot())) === MARK);
  }
});

test('Stop, and Cancel on the debugging bar, end a command and return the loans', async () => {
  const stops = [
    async (agent) => {
      const popup = await world.person.popup();
      await popup.until(`document.querySelector('#session-${agent.id}')?.innerText.includes('Borrowed: Mail')`);
      await popup.click(`#session-${agent.id} button`);
      await popup.close();
    },
    // The bar itself is pressed in the headed tests.
    (_, tabId) => world.person.chrome('debugger.onDetach.dispatch', { tabId }, 'canceled_by_user'),
  ];
  await world.person.set({ confirm_borrow: false });
  for (const stop of stops) {
    const [agent, tab] = [await world.session(), await theirTab()];
    const { original_window_id: home } = await agent.json('tab', 'borrow', tab);
    site.take();
    const running = agent.fails('stopped_by_user', 'evaluate', 'log("busy"), new Promise(() => {})');
    await site.saw('busy');
    await stop(agent, tab);
    assert.equal((await running).code, 'user_aborted');
    await until(async () => (await world.person.chrome('tabs.get', tab)).windowId === home);
  }
  await world.person.set({ confirm_borrow: true });
  await (await world.session()).fails('cool_down', 'tab', 'borrow', await theirTab());
});

test('a double click on Stop ends one session, and leaves the settings alone', async () => {
  const ids = [(await world.session()).id, (await world.session()).id].sort();
  const popup = await world.person.popup();
  const live = async () =>
    (await world.bsk.json('session', 'list')).map(({ session_id: id, interaction: own }) => [id, own]);
  await popup.doubleClick(`#session-${ids[0]} button`, `!document.getElementById('session-${ids[0]}')`);
  assert.deepEqual(await live(), [[ids[1], interaction(true, true)]]);
  await popup.send('Input.dispatchMouseEvent', { type: 'mouseMoved', x: 1, y: 1 });
  await popup.until('sessions.children.length === 1');
});

test('every language has every message, with the same placeholders', () => {
  const shape = (language) =>
    Object.entries(JSON.parse(readFileSync(join(ROOT, 'extension-shell/_locales', language, 'messages.json')))).map(
      ([key, { message }]) => [key, message.length > 0, message.match(/\$\d/g)?.sort()],
    );
  for (const language of ['zh_CN', 'ko']) assert.deepEqual(shape(language), shape('en'));
});
