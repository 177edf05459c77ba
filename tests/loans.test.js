// Borrowing a tab and giving it back.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const pages = (...titles) => titles.map((title) => site.page(`<title>${title}</title><input>`));
const titles = async (window) => (await world.person.tabs(window)).map(({ title }) => title.replace(/#bsk-.*/, ''));

test('a tab comes with its live state, and goes back between its neighbours', async () => {
  const { person } = world;
  const home = await person.openWindow(pages('a', 'b', 'c'));
  const tab = home.tabs[1];
  await person.inTab(tab, 'window.draft = document.querySelector("input").value = "unsaved"');
  const agent = await world.session();
  const { page, ...loan } = await world.lend(agent, tab);
  assert.match(page, /value="unsaved"/);
  assert.deepEqual(loan, {
    tab_id: tab,
    original_window_id: home.id,
    original_index: 1,
    agent_window_id: agent.window,
  });
  assert.deepEqual(
    [await titles(home.id), await titles(agent.window)],
    [
      ['a', 'c'],
      ['about:blank', 'b'],
    ],
  );
  assert.equal(await agent.value('draft'), 'unsaved');
  await agent.fails('borrowed_tab', 'tab', 'close', tab);
  await (await world.session()).fails('borrow_conflict', 'tab', 'borrow', tab);

  await person.chrome('tabs.create', { windowId: home.id, index: 0, url: 'about:blank' });
  assert.deepEqual(await agent.json('tab', 'return', tab), {
    tab_id: tab,
    returned_to_window_id: home.id,
    returned_to_index: 2,
  });
  assert.deepEqual(await titles(home.id), ['about:blank', 'a', 'b', 'c']);
  assert.equal(await person.inTab(tab, 'draft'), 'unsaved');
  await agent.fails('agent_window_scope', 'observe', '--tab-id', tab);
  await agent.fails('not_borrowed', 'tab', 'return', tab);
});

test('pins and groups come back, whatever the order', async () => {
  const { person } = world;
  const home = await person.openWindow(pages('pin 1', 'pin 2', 'pair 1', 'pair 2', 'alone', 'plain'));
  for (const tab of home.tabs.slice(0, 2)) await person.chrome('tabs.update', tab, { pinned: true });
  for (const [tabIds, title, color] of [
    [home.tabs.slice(2, 4), 'Work', 'green'],
    [[home.tabs[4]], '研究', 'pink'],
  ])
    await person.chrome(
      'tabGroups.update',
      await person.chrome('tabs.group', { tabIds, createProperties: { windowId: home.id } }),
      { title, color },
    );
  const before = await person.tabs(home.id);
  const agent = await world.session();
  const lent = [2, 0, 4, 3].map((index) => home.tabs[index]);
  for (const tab of lent) await world.lend(agent, tab);
  await agent.text('tab', 'return', lent[0]);
  assert.deepEqual((await agent.json('session', 'stop')).returned_tab_ids.sort(), lent.slice(1).sort());
  assert.deepEqual(await person.tabs(home.id), before);
});

test('the last tab of a window gets a window again, also a popup window', async () => {
  const bystander = await world.session();
  for (const type of ['normal', 'popup']) {
    const home = await world.person.openWindow(pages('only'), { type, width: 640, height: 520 });
    const agent = await world.session();
    await world.lend(agent, home.tabs[0]);
    const { returned_to_window_id: id, fallback } = await agent.json('tab', 'return', home.tabs[0]);
    const window = await world.person.chrome('windows.get', id);
    assert.deepEqual([fallback, window.type, window.width, await titles(id)], [true, type, 640, ['only']]);
  }
  assert.deepEqual(await titles(bystander.window), ['about:blank']);
});

test('with its window gone, a tab goes to another of the person, never to an Agent Window', async () => {
  const home = await world.person.openWindow(pages('a', 'b'));
  const agent = await world.session();
  await world.lend(agent, home.tabs[0]);
  await world.person.chrome('windows.remove', home.id);
  const other = await world.session();
  const { returned_to_window_id: window, fallback } = await agent.json('tab', 'return', home.tabs[0]);
  assert.ok(fallback && window !== other.window && window !== agent.window);
});

test('the debugger, the mark, emulation, dialog handling and handles end with the loan', async () => {
  const { person } = world;
  const {
    tabs: [tab],
  } = await person.openWindow([
    site.page(`<button onclick="window.open('${site.page('child')}')">Open</button>`),
    'about:blank',
  ]);
  const state = () =>
    person.inTab(
      tab,
      '[navigator.userAgent === "posing", getComputedStyle(document.documentElement, "::after").position === "fixed"]',
    );
  const agent = await world.session('--dialogs', 'accept');
  await world.lend(agent, tab);
  await agent.text('emulate', '--ua', 'posing');
  const child = (await agent.json('click', 'button')).changes.new_tabs[0].tab_id;
  assert.equal(await agent.text('evaluate', 'opener !== null', '--tab-id', child), 'true');
  assert.deepEqual(await state(), [true, true]);

  await agent.text('tab', 'return', tab);
  assert.deepEqual(await state(), [false, false]);
  await agent.fails('tab_not_found', 'evaluate', 'opener', '--tab-id', child);
  await assert.rejects(person.chrome('debugger.sendCommand', { tabId: tab }, 'Page.enable'), /not attached/);
  const view = await person.viewOf(tab);
  await view.send('Page.enable');
  person.once('Page.javascriptDialogOpening', () => view.send('Page.handleJavaScriptDialog', { accept: false }));
  assert.equal(await view.evaluate('confirm("mine?")'), false);
});

test('closing the Agent Window brings a borrowed tab back, with its history', async () => {
  const { person } = world;
  const home = await person.openWindow(pages('a', 'b', 'c'));
  await person.chrome('tabs.update', home.tabs[0], { pinned: true });
  const agent = await world.session();
  for (const tab of home.tabs.slice(0, 2)) await world.lend(agent, tab);
  await agent.text('navigate', pages('b, later')[0]);
  await person.chrome('windows.remove', agent.window);
  assert.equal((await agent.fails('agent_window_closed', 'observe')).code, 'user_aborted');
  await until(async () => String(await titles(home.id)) === 'a,b, later,c');
  const [pinned, reopened] = await person.tabs(home.id);
  assert.deepEqual([pinned.pinned, await person.inTab(reopened.id, 'history.length')], [true, 2]);
});

test('a worker that ends while it reopens a tab leaves one copy of it', async () => {
  const { person } = world;
  const urls = pages('a', 'b');
  const home = await person.openWindow(urls);
  const agent = await world.session();
  await world.lend(agent, home.tabs[0]);
  await person.inWorker(`{ const plain = chrome.sessions.restore;
    chrome.sessions.restore = (id) => plain(id).then(() => new Promise(() => (self.isReopened = true))); } 0`);
  await person.chrome('windows.remove', agent.window);
  await until(() => person.inWorker('self.isReopened'));
  await person.stopWorker();
  await agent.fails('agent_window_closed', 'observe');
  await until(async () => String(await titles(home.id)) === 'a,b');
  assert.equal((await person.chrome('tabs.query', {})).filter(({ url }) => url === urls[0]).length, 1);
});

test('a tab that is dragged out, or opened by the person, is theirs', async () => {
  const { person } = world;
  const [home, elsewhere] = [await person.openWindow(pages('a', 'b')), await person.openWindow(pages('x'))];
  const agent = await world.session();
  await world.lend(agent, home.tabs[0]);
  await person.chrome('tabs.move', home.tabs[0], { windowId: elsewhere.id, index: 0 });
  await agent.fails('agent_window_scope', 'observe', '--tab-id', home.tabs[0]);
  const theirs = await person.chrome('tabs.create', { windowId: agent.window, url: pages('theirs')[0] });
  await agent.fails('agent_window_scope', 'observe', '--tab-id', theirs.id);
  await agent.text('session', 'stop');
  assert.deepEqual(await titles(elsewhere.id), ['a', 'x']);
  assert.deepEqual(
    (await person.tabs(agent.window)).map(({ id }) => id),
    [theirs.id],
  );
});

test('a borrowed tab that the person closes stays closed, and one that a script closes comes back', async () => {
  const home = await world.person.openWindow(pages('a', 'b', 'c'));
  const agent = await world.session();
  for (const tab of home.tabs.slice(0, 2)) await world.lend(agent, tab);
  await world.person.chrome('tabs.remove', home.tabs[0]);
  await agent.run('evaluate', 'setTimeout(close, 100)');
  await until(async () => (await titles(home.id)).includes('b'));
  await agent.text('session', 'stop');
  assert.deepEqual(await titles(home.id), ['b', 'c']);
});

test('a discarded tab is woken', async () => {
  const home = await world.person.openWindow(pages('a', 'asleep'));
  const { id } = await world.person.chrome('tabs.discard', home.tabs[1]);
  const agent = await world.session();
  await world.lend(agent, id);
  assert.match(await agent.text('observe'), /"asleep"/);
  await agent.text('session', 'stop');
  assert.deepEqual(await titles(home.id), ['a', 'asleep']);
});

test('incognito tabs are not there, and browser pages cannot be borrowed', async () => {
  const { browserContextId } = await world.person.send('Target.createBrowserContext');
  const [secret] = pages('private');
  await world.person.send('Target.createTarget', { url: secret, browserContextId });
  const {
    tabs: [tab],
  } = await world.person.openWindow(['chrome://version/']);
  const agent = await world.session();
  await world.person.view(secret);
  assert.doesNotMatch(await agent.text('tab', 'list'), /private/);
  await agent.fails('restricted_tab_url', 'tab', 'borrow', tab);
  await agent.fails('tab_not_found', 'tab', 'borrow', 1);
  await world.person.send('Target.disposeBrowserContext', { browserContextId });
});

test('idle expiry gives a tab back', async () => {
  await world.bsk.text('daemon', 'restart', '--session-idle', 2);
  const home = await world.person.openWindow(pages('a', 'b'));
  // In one batch, so that the session is never idle before the loan.
  const { prompt, ended } = await world.asked(() =>
    world.bsk.text('batch', 'session start', `tab borrow ${home.tabs[0]}`),
  );
  await prompt.click('#yes');
  await ended;
  await until(async () => String(await titles(home.id)) === 'a,b');
});
