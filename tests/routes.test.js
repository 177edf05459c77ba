// Routes, and what `emulate` does to the network and the locale.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, test } from 'node:test';
import { button, guarded, post } from '../evals/lib/guarded.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { on, page, changes } = guarded(world);
const file = (name) => join(world.home.folder, name);
const showing = (call) =>
  button(
    `${call}.then(async (got) => [got.status, got.headers.get('retry-after'), await got.text()].join('|'), () => 'failed').then((text) => (out.textContent = text))`,
  ) + '<p id=out>';
const route = (agent, ...words) => agent.text('route', 'add', ...words);

beforeEach(async () => {
  await world.person.chrome('storage.local.remove', 'rules');
  site.route((_, to) => to.end('real'), { path: '/api' });
});

test('a route answers, blocks or delays, the last one counts, and the server hears only of what is let through', async () => {
  const agent = await world.visit(page('shop', showing(post('/api?x=1'))));
  const gets = (text) => agent.text('click', '#go', '--expect', text);
  await route(agent, '**/api', '--status', 503, '--body', '{"é":1}', '--header', 'Retry-After: 5');
  await gets('503|5|{"é":1}');
  assert.match(
    await agent.text('network', '--limit', 1, '--bodies'),
    /503 POST.*\n {2}\(by route 1\)\n {2}request: sum=5\n {2}response: \{"é":1\}/,
  );
  await route(agent, '/api', '--block');
  await gets('failed');
  writeFileSync(file('body.txt'), '\uFEFFfrom a file');
  await route(agent, '/api', '--body-file', 'body.txt', '--delay', '100ms');
  await route(agent, '/api?', '--method', 'get', '--status', 500);
  await gets('200||from a file');
  assert.deepEqual(changes(), []);
  assert.deepEqual(
    (await agent.json('route', 'list')).routes.map(({ id, hits }) => [id, hits]),
    [
      [1, 1],
      [3, 1],
      [4, 0],
    ],
  );

  await route(agent, '/api', '--delay', '5m');
  await agent.text('click', '#go', '--no-changes');
  await until(async () => (await agent.json('route', 'list')).routes.at(-1).hits);
  assert.deepEqual(changes(), []);
  await agent.text('route', 'clear');
  await agent.text('wait', '--text', '200||real');
  assert.deepEqual(changes(), ['POST shop/api?x=1 sum=5']);
  for (const words of [
    ['/a'],
    [' ', '--block'],
    ['/a', '--status', 99],
    ['/a', '--header', 'Set-Cookie: a=1'],
    ['/a', '--header', 'x'],
  ])
    await agent.fails('bad_argument', 'route', 'add', ...words);
});

test("a route answers a page, another site's frame, a call with a preflight, and in a service worker's place", async () => {
  const call = `fetch('${on('api', site.origin)}/api', { method: 'PUT', credentials: 'include', headers: { 'x-own': '1' } })`;
  const worker = site.route((_, to) =>
    to
      .writeHead(200, { 'content-type': 'text/javascript' })
      .end(
        `onactivate = () => clients.claim(); onfetch = (event) => event.request.method === 'PUT' && event.respondWith(new Response('cached'))`,
      ),
  );
  const register = `<script>navigator.serviceWorker.register('${new URL(worker).pathname}'); navigator.serviceWorker.oncontrollerchange = () => document.body.append('Served')</script>`;
  const agent = await world.visit(page('app', showing(call) + register));
  await agent.text('wait', '--text', 'Served');
  await route(agent, '/api', '--method', 'PUT', '--body', 'faked');
  await agent.text('click', '#go', '--expect', '200||faked');
  await agent.text('navigate', page('shop', `<iframe src="${page('frame', showing(call))}"></iframe>`));
  await agent.text('click', 'text=Go', '--expect', '200||faked');
  await route(agent, '/made-up', '--body', '<h1>Made up</h1>');
  assert.match(await agent.text('navigate', `${on('shop', site.origin)}/made-up`), /h1 "Made up"/);
  assert.deepEqual(
    site.requests.filter(({ url }) => ['/api', '/made-up'].includes(url)),
    [],
  );
});

test('downloads work beside routes, and take what a route answers', async () => {
  const real = site.route((_, to) =>
    to.writeHead(200, { 'content-disposition': 'attachment; filename=r.csv' }).end('a,b'),
  );
  const agent = await world.visit(`<a id=real href="${real}">Real</a> <a id=fake href=/export>Fake</a>`);
  await route(agent, '/export', '--body', 'c,d', '--header', 'Content-Disposition: attachment; filename=f.csv');
  for (const target of ['#real', '#fake']) await agent.text('download', target);
  assert.deepEqual(
    ['r.csv', 'f.csv'].map((name) => readFileSync(file(name), 'utf8')),
    ['a,b', 'c,d'],
  );
  assert.match(await agent.text('fetch', '/export'), /\n\(by route 1;.*\nc,d$/);
  assert.equal(site.count('GET', `${site.origin}/export`), 0);
});

test("the person sees routes, which end with the loan and are no other tab's", async () => {
  const { tabs } = await world.person.openWindow([page('shop', ''), page('shop', '')]);
  const [agent, asks] = [
    await world.session(),
    (tab) => world.person.inTab(tab, `fetch('/api').then((got) => got.text())`),
  ];
  await world.lend(agent, tabs[0]);
  await route(agent, '/api', '--body', 'faked');
  assert.deepEqual([await asks(tabs[0]), await asks(tabs[1])], ['faked', 'real']);
  await (await world.person.popup()).until('document.querySelector(".routes")?.innerText.endsWith("Routes on: 1")');
  await agent.text('tab', 'return', tabs[0]);
  assert.equal(await asks(tabs[0]), 'real');
});

test('a route gets round no scope and no rule', async () => {
  const [evil, bank] = [on('evil', site.origin), page('bank', showing(`fetch('/api')`))];
  const agent = await world.session('--write', 'shop.localhost', '--sites', 'bank.localhost');
  await route(
    agent,
    '/trap',
    '--body',
    `<p>Trap<img src="${evil}/leak"><script>fetch('${evil}/leak'); ${post(`${on('bank', site.origin)}/pay`)}.catch(() => document.body.append('Over'))</script>`,
  );
  await route(agent, '/hop', '--status', 307, '--header', `Location: ${evil}/leak`);
  await route(agent, '/api', '--body', 'faked');
  await agent.run('navigate', `${on('shop', site.origin)}/trap`);
  await agent.text('wait', '--text', 'Over');
  await agent.fails('out_of_scope', 'navigate', `${on('shop', site.origin)}/hop`);
  await agent.fails('out_of_scope', 'navigate', `${evil}/trap`);
  await agent.run('navigate', `${on('bank', site.origin)}/trap`);
  await agent.text('navigate', bank);
  const { out, err } = await agent.run('click', '#go', '--expect', 'failed');
  assert.match(
    out + err,
    /route 3 may not answer it: bank.localhost is not among the sites that this session may change/,
  );
  await agent.fails('out_of_scope', 'route', 'add', '/x', '--body', 'x');
  await route(agent, '/api', '--status', 503);
  await agent.text('click', '#go', '--expect', '503||');
  assert.deepEqual(
    site.requests.filter(({ url }) => /leak|pay|api/.test(url)),
    [],
  );

  await world.person.rule({ 'bank.localhost': 'block', 'shop.localhost': 'read' });
  const free = await world.session();
  await route(free, '*', '--body', '<p>Faked');
  await free.fails('site_blocked', 'navigate', bank);
  assert.doesNotMatch((await free.run('navigate', page('shop', ''))).out, /Faked/);
  await (await world.session('--read-only')).fails('read_only', 'route', 'add', '*', '--block');
});

test("emulate takes the network, the colour scheme, the time zone and the locale, into other sites' frames too", async () => {
  const facts = `[matchMedia('(prefers-color-scheme: dark)').matches, new Date(0).getHours(), (1234.5).toLocaleString(), navigator.language, navigator.onLine].join(' ')`;
  const html = (name) =>
    `${button(`document.body.append('${name} ' + ${facts}); fetch('/api').catch(() => document.body.append(' ${name} failed'))`, name)}`;
  const agent = await world.visit(
    page('shop', `${html('Top')}<iframe src="${page('frame', html('Inner'))}"></iframe>`),
  );
  await agent.text(
    'emulate',
    '--color-scheme',
    'dark',
    '--timezone',
    'Asia/Tokyo',
    '--locale',
    'de_DE.UTF-8',
    '--offline',
  );
  for (const flags of [
    ['--timezone', 'Mars/Base'],
    ['--locale', 'German'],
  ])
    await agent.fails('bad_argument', 'emulate', ...flags);
  for (const name of ['Top', 'Inner'])
    assert.match(
      await agent.text('click', `text=${name}`, '--expect', `${name} failed`),
      /true 9 1\.234,5 de-DE false/,
    );
  assert.equal(site.count('GET', `${site.origin}/api`), 0);

  await agent.text('emulate', '--network', 'fast-3g');
  await agent.text('fetch', '/api');
  const { sequence } = (await agent.json('network', '--limit', 1)).entries[0];
  assert.ok((await agent.json('network', '--id', sequence)).entries[0].detail.timing.wait >= 500);
  await agent.text('emulate', '--off');
  assert.match(await agent.value(facts), /^false \d+ 1,234\.5 en\S* true$/);
});
