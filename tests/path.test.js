// The main job: from the CLI through the relay and the engine to a page, and back.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { encode, exchange } from '../evals/lib/wire.js';
import { sized, useWorld } from '../evals/lib/world.js';
import { memory } from '../evals/soak/soak.js';

const world = useWorld();
const { site } = world;

test('an agent works with the login of the person', async () => {
  await world.person.openWindow([site.page('signed in', { headers: { 'set-cookie': 'user=ada; HttpOnly' } })]);
  const saved = site.page('<h1>Saved</h1>');
  const url = site.page(`<title>Notes</title><form method=post action=${saved}><label>Note <input name=note></label>
    <button onclick="log(event.isTrusted)">Save</button></form>`);
  const [id, ...lines] = (await world.bsk.text('open', url)).split('\n');
  assert.match(id, /^[a-z]{4}$/);
  assert.match(lines[0], /^page http\S+ "Notes" scroll=0\.\./);
  assert.deepEqual(lines.slice(1), ['@e1 textbox "Note" @e2 button "Save"']);

  const agent = world.home.with({ BSK_SESSION: id });
  await agent.text('fill', '@e1', '--value', 'hell');
  await agent.text('press', 'o');
  assert.match(await agent.text('click', '@e2'), /^click ok tab=\d+ target=@e2 .*\+ h1 "Saved"/s);
  const post = site.requests.find(({ method }) => method === 'POST');
  assert.deepEqual([String(post.body), post.headers.cookie, site.take()], ['note=hello', 'user=ada', ['true']]);
  assert.equal(await agent.text('evaluate', 'document.querySelector("h1").textContent'), 'Saved');
  assert.equal(String(readFileSync(await agent.text('screenshot', '--out', 'a.png')).subarray(1, 4)), 'PNG');
  assert.equal((await agent.fails('ref_not_found', 'click', '@e2')).data.effect_state, 'none');
});

test('a session has its own window, is listed, and leaves nothing behind', async () => {
  const agent = await world.session('--no-focus', '--width', 700, '--height', 600, '--name', 'research');
  const window = await world.person.chrome('windows.get', agent.window);
  assert.deepEqual([window.width, window.height], [700, 600]);
  const status = await world.bsk.json('status');
  assert.deepEqual(status.sessions, await world.bsk.json('session', 'list'));
  assert.equal(status.sessions.find(({ session_id: id }) => id === agent.id).name, 'research');
  assert.deepEqual([status.browsers[0].instance_id, status.version_skew_browsers], [world.browser.instance_id, []]);
  assert.deepEqual((await world.bsk.json('session', 'stop', agent.id)).stopped, [agent.id]);
  await until(async () => !(await world.person.windows()).includes(agent.window));
  assert.equal((await agent.fails('session_not_found', 'observe')).exit_code, 1);
});

test('tabs are made, chosen and closed', async () => {
  const agent = await world.session();
  const title = (name) => site.page(`<title>${name}</title>`);
  const one = await agent.json('tab', 'create', '--url', title('one'));
  const two = await agent.json('tab', 'create', '--url', title('two'), '--no-active', '--index', 0);
  assert.deepEqual([one.window_id, await agent.value('document.title')], [agent.window, 'one']);
  assert.equal(await agent.text('evaluate', 'document.title', '--tab-id', two.tab_id), 'two');
  await agent.text('tab', 'select', two.tab_id);
  assert.equal(await agent.value('document.title'), 'two');
  await agent.text('tab', 'close', two.tab_id);
  const { tabs } = await agent.json('tab', 'list', '--scope', 'agent');
  assert.deepEqual(
    tabs.map((tab) => [tab.title, tab.current]),
    [
      ['about:blank', false],
      ['one', true],
    ],
  );
  for (const tab of tabs) await agent.text('tab', 'close', tab.tab_id);
  assert.match(await agent.text('observe'), /^page about:blank "/);
  await agent.fails('tab_not_found', 'tab', 'select', two.tab_id);
});

test('a tab or the window may close just as a command reaches for it', async () => {
  const agent = await world.session();
  const closeBefore = (api, close) =>
    world.person.inWorker(`{ const real = chrome.${api};
      chrome.${api} = async (...all) => { chrome.${api} = real; await ${close}; return real(...all); } }; 0`);
  const { tab_id: tab } = await agent.json('tab', 'create');
  await closeBefore('tabs.update', `chrome.tabs.remove(${tab})`);
  await agent.fails('tab_not_found', 'tab', 'select', tab);
  await agent.fails('tab_not_found', 'tab', 'select', 2 ** 40);
  await closeBefore(
    'tabs.create',
    `new Promise((gone) => { chrome.windows.onRemoved.addListener((id) => id === ${agent.window} && gone());
      chrome.windows.remove(${agent.window}); })`,
  );
  await agent.fails('agent_window_closed', 'tab', 'create');
});

test('evaluate gives values, errors and promises', async () => {
  const agent = await world.visit('');
  for (const [script, text] of [
    ['({ a: [1, "é"] })', '{"a":[1,"é"]}'],
    ['Promise.resolve("a b")', 'a b'],
    ['await Promise.resolve(3)', '3'],
    ['const twice = 1; twice', '1'],
    ['const twice = 2; twice', '2'],
    ['const later = Promise.resolve([4]); later', '[4]'],
    ['undefined', 'undefined'],
    ['null', 'null'],
    ['10n', '10n'],
    ['"\\ud83d"', '\ufffd'],
  ])
    assert.equal(await agent.text('evaluate', script), text);
  const thrown = await agent.run('evaluate', 'null.x', '--json');
  assert.deepEqual([thrown.code, JSON.parse(thrown.out).ok], [0, false]);
  assert.match(thrown.err, /^warning: the script threw "TypeError/);
  assert.equal((await world.home.run(['evaluate', '-', '--session', agent.id], { input: '6 *\n7\n' })).out, '42');
  await agent.fails('result_too_large', 'evaluate', '"x".repeat(17 << 20)');
});

test('sessions run in parallel and do not see the tabs of one another', async () => {
  const [one, other] = await Promise.all([world.session(), world.session()]);
  const waiting = [];
  const meeting = site.route(
    (_, response) => waiting.push(response) === 2 && waiting.forEach((each) => each.end('met')),
  );
  const { tab_id: tab } = await one.json('navigate', site.page(''));
  await other.text('navigate', site.page(''));
  const meet = (agent) => agent.value(`fetch('${meeting}?${agent.id}').then((answer) => answer.text())`);
  assert.deepEqual(await Promise.all([meet(one), meet(other)]), ['met', 'met']);
  assert.ok((await other.json('tab', 'list')).tabs.every((listed) => listed.tab_id !== tab));
  await other.fails('agent_window_scope', 'observe', '--tab-id', tab);
  await other.fails('agent_window_scope', 'tab', 'close', tab);
  await other.fails('borrow_conflict', 'tab', 'borrow', tab);
});

test('finished commands leave nothing in the worker', async () => {
  const agent = await world.visit('Work');
  const heapAfter = async (commands) => {
    await agent.text('batch', ...Array(commands).fill('evaluate 1'));
    return (await memory(world)).heap;
  };
  const [warm, later] = [await heapAfter(100), await heapAfter(200)];
  assert.ok(later - warm < 0.1, `the heap grew from ${warm} to ${later} MB`);
});

test('a busy browser opens every tab that is asked for', async () => {
  const url = site.page('Work');
  const open = async () => {
    const agent = await world.session('--no-focus');
    for (let n = 0; n < 3; n++) assert.equal((await agent.json('tab', 'create', '--url', url)).url, url);
  };
  await Promise.all(Array.from({ length: sized(3, 8) }, open));
});

test('Ctrl-C cancels the work in the browser', async () => {
  const agent = await world.visit('<body onkeydown="log(event.type)" onkeyup="log(event.type)">');
  const held = agent.run('press', 'a', '--hold-ms', 25_000, '--json');
  await site.saw('keydown');
  held.child.kill('SIGINT');
  const { code, out } = await held;
  assert.deepEqual([code, JSON.parse(out).code, site.take()], [2, 'cancelled', ['keydown', 'keyup']]);
});

test('bad URLs and bad requests are named, and the worker goes on', async () => {
  const agent = await world.visit('');
  await agent.fails('bad_argument', 'navigate', 'http://');
  await agent.fails('bad_argument', 'click', 'a[');
  await world.bsk.fails('bad_argument', 'session', 'start', '--width', 5, '--height', 5);
  await world.bsk.fails('browser_not_found', 'session', 'start', '--browser', 'nobody');
  const reasonFor = async (payload) =>
    JSON.parse((await exchange(world.home, encode({ type: 'call', id: 1, to: null, wait_ms: 0 }, payload))).payload)
      .error.data.reason;
  assert.equal(await reasonFor('{"method'), 'bad_request');
  assert.equal(await reasonFor('{"method":"fly","params":{}}'), 'unknown_method');
  assert.equal(
    await reasonFor(`{"method":"click","session":"${agent.id}","params":${'['.repeat(1e5)}${']'.repeat(1e5)}}`),
    'bad_argument',
  );
  assert.equal(await agent.value('1 + 1'), 2);
});
