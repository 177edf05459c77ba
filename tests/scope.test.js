// Where an agent may be: on web pages, in its own tabs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const restricted = () => ['file:///etc/hostname', 'chrome://version/', `${world.person.origin}/popup.html`];
const LOOKS = [
  ['observe'],
  ['read'],
  ['get-html'],
  ['screenshot'],
  ['pdf'],
  ['console'],
  ['network'],
  ['fetch', '/'],
  ['vitals'],
  ['video', 'start'],
  ['page-tool', 'list'],
  ['evaluate', '1'],
  ['press', 'Enter'],
];

test('no command goes to a restricted URL', async () => {
  const agent = await world.session();
  for (const url of [...restricted(), 'data:text/html,x', 'javascript:alert(1)', `view-source:${site.origin}`]) {
    for (const command of [['navigate'], ['tab', 'create', '--url'], ['open']])
      assert.equal((await agent.fails('restricted_tab_url', ...command, url)).code, 'permission_denied');
  }
  assert.equal((await agent.json('tab', 'list', '--scope', 'agent')).tabs.length, 1);
});

test('nor does a redirect or a script lead to one', async () => {
  const agent = await world.session();
  for (const url of restricted()) {
    const redirect = site.route((_, response) => response.writeHead(302, { location: url }).end());
    assert.match((await agent.run('navigate', redirect)).err, /failed to load|off limits/);
    assert.doesNotMatch((await agent.run('observe')).out, /Confirm before|Revision/);
    await agent.text(
      'navigate',
      site.page(`<button onclick="log('went'); location = '${url}'">Go</button><iframe src="${url}"></iframe>`),
    );
    assert.doesNotMatch(await agent.text('observe'), /Confirm before|Revision/);
    // On the way to an extension's URL, Chrome may take the debugger away before the click has been confirmed.
    const { code, err } = await agent.run('click', 'button');
    assert.ok(code === 0 || (url.startsWith('chrome-extension:') && /effect: unknown/.test(err)), err);
    await site.saw('went');
    assert.deepEqual(site.take(), ['went']);
    assert.doesNotMatch((await agent.run('observe')).out, /Confirm before|Revision/);
    assert.notEqual((await agent.run('evaluate', 'typeof chrome.storage')).out, 'object');
  }
});

test('a tab that gets to one anyway can only be navigated away', async () => {
  const agent = await world.session();
  const { tab_id: tab } = await agent.json('navigate', site.page('start'));
  for (const url of restricted()) {
    await world.person.chrome('tabs.update', tab, { url });
    await until(async () =>
      (await world.person.chrome('tabs.query', { status: 'complete' })).some(
        (each) => each.id === tab && each.url === url,
      ),
    );
    for (const look of [...LOOKS, ['reload']]) await agent.fails('restricted_tab_url', ...look);
    await agent.text('navigate', site.page('away'));
    assert.match(await agent.text('observe'), /"away"/);
    await agent.fails('restricted_tab_url', 'navigate-back');
  }
});

test('blob and srcdoc documents go by their origin, and error pages can be seen', async () => {
  const agent = await world.visit(`<iframe srcdoc="<p>inner"></iframe>
    <button onclick="location = window.URL.createObjectURL(new Blob(['<p>made'], { type: 'text/html' }))">Go</button>`);
  assert.match(await agent.text('observe'), /"inner"/);
  await agent.text('click', 'button');
  assert.match(await agent.text('observe'), /^page blob:http.*"made"/s);
  const refused = site.route((request) => request.socket.destroy());
  assert.equal((await agent.fails('navigation_failed', 'navigate', refused)).exit_code, 3);
  assert.match(await agent.text('observe'), /the page failed to load: net::ERR_/);
});

test('about:blank can be worked in, and never has the origin of the extension', async () => {
  const agent = await world.session();
  for (const url of ['about:blank', site.page(''), 'about:blank']) {
    await agent.text('navigate', url);
    assert.doesNotMatch(await agent.value('origin'), /extension/);
  }
});

test('of the tabs of the person, only titles and URLs are seen', async () => {
  const url = site.page('<title>Bank</title>balance');
  const {
    tabs: [tab],
  } = await world.person.openWindow([url]);
  const agent = await world.session();
  const listed = (await agent.json('tab', 'list', '--scope', 'user')).tabs.find((each) => each.tab_id === tab);
  assert.deepEqual([listed.title, listed.url, listed.scope], ['Bank', url, 'user']);
  for (const command of [...LOOKS, ['navigate', url], ['emulate', '--dpr', 2], ['request-help', '--prompt', 'x']])
    await agent.fails('agent_window_scope', ...command, '--tab-id', tab);
  for (const verb of ['select', 'close']) await agent.fails('agent_window_scope', 'tab', verb, tab);
});
