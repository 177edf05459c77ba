// Navigations of every kind, tabs that pages open, and pages that die.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { sized, useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const answer = (status, headers) =>
  site.route((_, response) => response.writeHead(status, headers).end(status === 204 ? '' : 'body'));

test('redirects, hashes, missing schemes, 204s, downloads and errors', async () => {
  await world.person.saveDownloadsIn(world.home.folder);
  const agent = await world.session();
  const url = site.page('end');
  for (const [to, final, reached] of [
    [answer(302, { location: url }), url, 'load'],
    [`${url}#part`, `${url}#part`, 'load'],
    [site.page(`<script>location.replace('${url}')</script>`), url, 'load'],
    [url.replace('http://', ''), url, 'load'],
    [answer(204), url, 'no_content'],
    [answer(200, { 'content-disposition': 'attachment' }), url, 'download'],
  ]) {
    const result = await agent.json('navigate', to);
    assert.deepEqual([result.final_url, result.reached, await agent.value('location.href')], [final, reached, final]);
  }
  assert.equal((await agent.json('navigate', answer(404, { 'content-type': 'text/html' }))).status, 404);
  const { code, data } = await agent.fails(
    'navigation_failed',
    'navigate',
    site.route((request) => request.socket.destroy()),
  );
  assert.deepEqual([code, data.error_text], ['cdp_failed', 'net::ERR_EMPTY_RESPONSE']);
});

test('each stage can be waited for, and a timeout is a warning', async () => {
  const agent = await world.session();
  const stuck = site.page(`<img src="${site.route(() => {})}">`);
  assert.equal((await agent.json('navigate', stuck, '--wait-until', 'domcontentloaded')).reached, 'domcontentloaded');
  const late = await agent.run('navigate', stuck, '--timeout', 500);
  assert.ok(
    late.code === 0 && /^navigate incomplete.*reached=timeout/.test(late.out) && late.err.startsWith('warning'),
    late.out,
  );
  const data = world.late('late');
  await agent.text(
    'navigate',
    site.page(`<body onload="fetch('${data}').then((r) => r.text()).then((text) => (document.title = text))">`),
    '--wait-until',
    'networkidle',
  );
  assert.equal(await agent.value('document.title'), 'late');
  const next = site.page('next');
  await agent.value(`void fetch('${world.late()}').then(() => (location = '${next}'))`);
  assert.equal((await agent.json('wait-for-navigation')).final_url, next);
});

test('history, within a document and through the back-forward cache', async () => {
  const agent = await world.session();
  await agent.fails('no_history', 'navigate-forward');
  const first = site.page(
    `<button onclick="log('hit')">Go</button><iframe src="${site.elsewhere(site.page('framed'))}"></iframe><script>onpageshow = (e) => (window.cached = e.persisted)</script>`,
  );
  await agent.text('navigate', first);
  await agent.text('observe');
  await agent.text('navigate', site.elsewhere(site.page('second'), 'other.localhost'));
  assert.equal((await agent.json('navigate', 'back')).final_url, first);
  assert.equal(await agent.value('cached'), true);
  assert.match(await agent.text('observe'), /"framed"/);
  await agent.text('click', await agent.ref('button'));
  assert.deepEqual(site.take(), ['hit']);
  await agent.value('history.pushState(0, "", "/pushed")');
  assert.equal((await agent.json('navigate-back')).final_url, first);
  assert.equal((await agent.json('navigate-forward')).final_url, `${site.origin}/pushed`);
});

test('tabs and sign-in popups that the agent opens join the session and end with it', async () => {
  const login = site.elsewhere(
    site.page(`<button onclick="opener.postMessage('token', '*'); window.close()">Approve</button>`),
  );
  const linked = site.page('linked');
  const agent = await world.session();
  await agent.text(
    'navigate',
    site.page(
      `<a href="${linked}" target=_blank>Tab</a><button onclick="window.open('${login}', '', 'width=400')">Sign in</button><script>onmessage = (e) => log(e.data)</script>`,
    ),
  );
  const open = async (...flags) => (await agent.json('click', ...flags)).changes.new_tabs[0];
  const tabs = [await open('a'), await open('a', '--modifiers', 'ctrl'), await open('button'), await open('button')];
  assert.deepEqual(
    tabs.map(({ url }) => url),
    [linked, linked, login, login],
  );
  assert.match(await agent.text('observe', '--tab-id', tabs[0].tab_id), /"linked"/);
  await agent.text('tab', 'select', tabs[2].tab_id);
  const approved = await agent.text('click', 'text=Approve');
  assert.match(approved, /the tab has closed; the current one is \d+/);
  assert.doesNotMatch(approved, /url:/);
  await site.saw('token');
  assert.match(await agent.text('observe'), /"Sign in"/);
  await agent.text('session', 'stop');
  assert.deepEqual(
    (await world.person.chrome('tabs.query', {})).filter(({ url }) => [linked, login].includes(url)),
    [],
  );
});

test('a new tab is waited for until its first page has come, and is blank if none does', async () => {
  const late = site.hold('<h1>Late</h1>', 'text/html');
  const none = site.route((_, response) => response.writeHead(204).end());
  const agent = await world.session();
  await agent.text(
    'navigate',
    site.page(`<a id=late href="${late.url}" target=_blank>Late</a> <a id=none href="${none}" target=_blank>None</a>`),
  );
  const open = async (link) => (await agent.json('click', link)).changes.new_tabs[0].tab_id;
  const [blank, slow] = [await open('#none'), await open('#late')];
  assert.match(await agent.text('observe', '--tab-id', blank), /^page about:blank/);
  await agent.fails('timeout', 'observe', '--tab-id', slow, '--timeout', '3s');
  const observed = agent.text('observe', '--tab-id', slow);
  late.release();
  assert.match(await observed, /h1 "Late"/);
  await agent.text('session', 'stop');
});

test('a tab that the person opens from a page of the agent stays theirs', async () => {
  const linked = site.page('theirs');
  const agent = await world.session();
  const { tab_id: tab } = await agent.json('navigate', site.page(`<a href="${linked}" target=_blank>Tab</a><input>`));
  await agent.text('click', 'input');
  await (await world.person.viewOf(tab)).click('a');
  const { id } = await until(async () => (await world.person.chrome('tabs.query', { url: linked }))[0]);
  await world.person.order(agent.id, 'resume');
  await agent.fails('agent_window_scope', 'observe', '--tab-id', id);
  await agent.text('session', 'stop');
  assert.equal((await world.person.chrome('tabs.get', id)).url, linked);
});

test('a crashed tab and an endless script are reported, and reload recovers', async () => {
  const agent = await world.session();
  const { tab_id: tab } = await agent.json(
    'navigate',
    site.elsewhere(site.page('<button onclick="for (;;);">Spin</button>'), 'crash.localhost'),
  );
  await world.person.crash(tab);
  await agent.fails('tab_crashed', 'observe');
  await agent.text('reload');
  await agent.fails('timeout', 'evaluate', 'for (;;);', '--timeout', 300);
  assert.equal(await agent.value('1 + 1'), 2);
  const stuck = await agent.fails('timeout', 'click', 'button', '--timeout', 300);
  assert.deepEqual([stuck.data.effect_state, /bsk reload/.test(stuck.hint)], ['unknown', true]);
  await agent.text('reload');
  assert.match(await agent.text('observe'), /button "Spin"/);
});

test('a link that loads at once is seen to be clicked, also in a busy browser', async () => {
  const url = site.route((request, response) => {
    const next = Number(request.url.split('?')[1] ?? 0) + 1;
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<a href="?${next}">Next</a>`);
  });
  const clicks = sized(3, 8);
  const pageAfterClicks = async () => {
    const agent = await world.session('--no-focus');
    await agent.text('batch', `navigate ${url}`, ...Array(clicks).fill('click a'));
    return agent.value('location.search');
  };
  assert.deepEqual(await Promise.all([1, 2, 3, 4].map(pageAfterClicks)), Array(4).fill(`?${clicks}`));
});
