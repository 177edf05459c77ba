// `network`: what was sent and answered, without the login and without a second request.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { WebSocketServer } from 'ws';
import { button, guarded } from '../evals/lib/guarded.js';
import { LOOPBACK_ONLY } from '../evals/lib/pages.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const require = createRequire(new URL('../evals/', import.meta.url));
const world = useWorld();
const { site } = world;
const { on, page } = guarded(world);
const saved = (name) => readFileSync(join(world.home.folder, name));
const path = (url) => new URL(url).pathname;
const answering = (status, body, headers = {}) =>
  path(site.route((_, to) => to.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body)));
const listed = async (agent, ...flags) => (await agent.json('network', ...flags)).entries ?? [];
const only = async (agent, url) => {
  const entries = await listed(agent, '--url', `*${url}`);
  assert.equal(entries.length, 1, JSON.stringify(entries));
  return entries[0];
};
const whole = async (agent, url) => (await listed(agent, '--id', (await only(agent, url)).sequence))[0];

test('one call says why a request failed, once, even if the page never read it and has been left', async () => {
  const [refusal, fine] = [
    answering(422, '{"error":"qty is no number"}', { 'cache-control': 'no-store' }),
    answering(200, '{}'),
  ];
  const lost = path(site.route((_, to) => to.destroy()));
  const calls = `fetch('${refusal}', { method: 'PUT', body: '{"qty":"é"}' }); fetch('${fine}'); fetch('${lost}').catch(() => {})`;
  const agent = await world.visit(`${button(calls)}<img src=/none.png>`, { bare: true });
  await agent.text('click', '#go');
  await agent.text('navigate', page('other', 'Elsewhere'));
  const text = await agent.text('network', '--status', '4XX,5xx', '--type', 'xhr', '--bodies');
  assert.match(
    text,
    /^#\d+ 422 PUT \S+ fetch\n {2}request: \{"qty":"é"\}\n {2}response: \{"error":"qty is no number"\}\nnext_since=\d+\n\(1 other request failed/,
  );
  const paths = async (...flags) => (await listed(agent, ...flags)).map(({ url }) => path(url)).sort();
  assert.deepEqual(await paths('--type', 'fetch'), [refusal, fine, lost].sort());
  assert.deepEqual(await paths('--method', 'put,delete'), [refusal]);
  assert.deepEqual(await paths('--status', 'failed', '--type', 'fetch'), [lost]);
  assert.deepEqual(await paths('--url', '*.png'), ['/none.png']);
  assert.equal(site.count('PUT', site.origin + refusal), 1);
  for (const flags of [
    ['--status', '4x'],
    ['--type', 'ajax'],
    ['--method', 'a/b'],
  ])
    await agent.fails('bad_argument', 'network', ...flags);
});

test('an entry whole has its headers, timing, initiator and redirects, and a CORS failure its cause', async () => {
  const held = site.hold('late');
  const moved = answering(303, '', { location: path(held.url), 'x-hop': 'first' });
  const foreign = on('api', site.origin + answering(403, '{}', { 'x-why': 'policy' }));
  const agent = await world.visit(`<script>function submit() {
    fetch('${moved}', { method: 'POST', body: 'a=1', headers: { 'x-mine': 'yes' } }).then((got) => got.text());
    fetch('${foreign}').catch(() => {}) }</script>${button('submit()')}`);
  await agent.text('click', '#go', '--no-changes');
  await held.asked;
  await until(async () => (await agent.text('network')).includes(`pending: GET ${held.url}`));
  held.release();
  await until(async () => (await listed(agent, '--url', held.url)).length);
  const [first, last] = [await whole(agent, moved), await whole(agent, path(held.url))];
  assert.deepEqual(
    [first.method, first.status, first.request_body.text, last.response_body.text],
    ['POST', 303, 'a=1', 'late'],
  );
  assert.deepEqual(last.detail.redirects, [`#${first.sequence} 303 ${first.url}`, `#${last.sequence} 200 ${held.url}`]);
  assert.ok(last.detail.timing.wait > 0);
  assert.match(
    await agent.text('network', '--id', first.sequence),
    /initiator:\n {4}submit http\S+:2\n.*x-mine: yes.*response headers:.*x-hop: first/s,
  );
  assert.match(
    await agent.text('network', '--id', (await only(agent, path(foreign))).sequence),
    /ERR_FAILED GET .*\n {2}\(the server answered 403; CORS: MissingAllowOriginHeader\).*x-why: policy/s,
  );
});

test('the messages of a socket and of both kinds of event stream', async (t) => {
  const sockets = new WebSocketServer({ server: site.server });
  t.after(() => sockets.close());
  sockets.on('connection', (socket) => socket.on('message', (text) => socket.send(`got ${text}\n#9 200 GET`)));
  const [pushed, read] = [0, 1].map(() =>
    path(
      site.route((_, to) =>
        to.writeHead(200, { 'content-type': 'text/event-stream' }).write('event: tick\ndata: 1\n\n'),
      ),
    ),
  );
  const agent = await world.visit(`<script>const socket = new WebSocket('ws://' + location.host + '/live');
    socket.onopen = () => ['hello', new TextEncoder().encode('é{"token":"abcd1234"}')].forEach((each) => socket.send(each));
    new EventSource('${pushed}'); new SharedWorker('${answering(200, '', { 'content-type': 'text/javascript' })}');
    fetch('${read}').then((got) => got.body.getReader().read())</script>`);
  const messages = async (url, count) => {
    await until(async () => (await listed(agent, '--url', `*${url}`)).length);
    await until(async () => (await whole(agent, url)).detail.messages.length === count);
    return agent.text('network', '--id', (await only(agent, url)).sequence);
  };
  assert.match(
    await messages('/live', 4),
    /^#\d+ 101 GET ws:.*ms sent hello\n.*sent \(22 bytes that end in\) \{"token":"•••"\}\n.*ms received got hello\\n#9 200 GET\n/s,
  );
  // The answer for a worker's script goes to the worker.
  await until(async () => !(await agent.text('network')).includes('pending'));
  for (const url of [pushed, read]) assert.match(await messages(url, 1), /received event: tick\\ndata: 1/);
});

test('bodies keep to the budget, are saved whole, and say when they cannot be had', async () => {
  const [bytes, long] = [randomBytes(3000), 'word '.repeat(40_000)];
  const urls = [
    answering(200, long),
    answering(200, 'short'),
    answering(200, bytes, { 'content-type': 'image/png' }),
    answering(200, 'x'.repeat(9 << 20)),
  ];
  const calls = urls.map(
    (url) => `await (await fetch('${url}', { method: 'POST', body: 'ab '.repeat(30000) })).arrayBuffer();`,
  );
  const agent = await world.visit(`<script type=module>${calls.join('')} document.body.append('Done')</script><body>`);
  await agent.text('wait', '--text', 'Done');
  const text = await agent.text('network', '--bodies', '--max-tokens', 200);
  assert.ok(text.length < 1900, text);
  assert.match(
    text,
    /cut; it has 90000 bytes.*cut; it has 200000 bytes.*response: short\n.*3000 bytes that are no UTF-8.*over the limit of 8 MiB.*raise --max-tokens/s,
  );
  for (const [url, expected] of [
    [urls[0], Buffer.from(long)],
    [urls[2], bytes],
  ]) {
    await agent.text('network', '--id', (await only(agent, url)).sequence, '--out', 'body');
    assert.ok(saved('body').equals(expected));
  }
  await world.person.order(agent.id, 'take-over');
  await world.person.order(agent.id, 'resume');
  await agent.run('observe');
  assert.match((await whole(agent, urls[1])).response_body.missing, /no longer has it/);
  assert.equal(site.count('POST', site.origin + urls[1]), 1);
});

test('the login is in no output, wherever the site repeats it', async () => {
  const secrets = ['cookie', 'bearer', 'csrf', 'fresh', 'query'].map((name) => name + randomBytes(9).toString('hex'));
  const [cookie, bearer, csrf, fresh, query] = secrets.with(0, secrets[0].repeat(60));
  const echo = path(
    site.route(({ headers }, to) =>
      to.end(
        JSON.stringify({
          saw: Object.values(headers),
          you: headers.cookie.split('=').at(-1),
          refresh_token: fresh,
          city: 'Oslo',
        }),
      ),
    ),
  );
  const call = `fetch('${echo}?access_token=${query}', { method: 'POST', body: 'password=hunter+2', headers: { authorization: 'Bearer ${bearer}', 'x-csrf-token': '${csrf}' } })`;
  const agent = await world.visit(
    `<script type=module>console.log(await (await ${call}).text()); document.body.append('Done')</script>
    <button onclick="fetch('/none/${bearer}')">Go</button>`,
    {
      headers: { 'set-cookie': `who=${cookie}; HttpOnly` },
    },
  );
  await agent.text('wait', '--text', 'Done');
  const { sequence } = await only(agent, echo);
  const told = [];
  for (const line of [
    'network --bodies --url /',
    `network --id ${sequence}`,
    `--json network --id ${sequence}`,
    'console',
    `fetch ${echo}`,
  ])
    told.push(await agent.text(...line.split(' ')));
  for (const line of [`network --id ${sequence} --out`, 'network --har', `fetch ${echo} --out`]) {
    await agent.text(...line.split(' '), 'file');
    told.push(String(saved('file')));
  }
  for (const text of told) {
    assert.match(text, /Oslo/);
    assert.doesNotMatch(text, new RegExp(secrets.join('|')));
  }
  assert.match(await agent.text('click', 'button'), /request failed: 404 GET \S+\/none\/•••/);
  assert.match(told[1], /authorization: Bearer •••.*cookie: who=•••.*request: password=•••/s);
  assert.deepEqual(await listed(agent, '--url', query.slice(0, 8)), []);
});

test('nothing is shown of a site that the scope or a rule closes', async () => {
  const code = on(
    'cdn',
    site.route((_, to) => to.end(`fetch('/own')`)),
  );
  const agent = await world.session('--sites', 'shop.localhost,bank.localhost');
  await agent.text('navigate', page('bank', 'Balance'));
  const { sequence } = (await listed(agent))[0];
  await agent.text('navigate', page('shop', `<script src="${code}"></script>`));
  await world.person.rule({ 'bank.localhost': 'block' });
  await agent.text('network', '--har', 'all.har');
  const told = [await agent.text('network', '--bodies', '--url', '/'), JSON.stringify(await whole(agent, '/own'))];
  assert.match(told[0], /requests left out, of sites that the rules or the scope close/);
  assert.doesNotMatch(
    told.join() + JSON.stringify(JSON.parse(saved('all.har')).log.entries.map(({ request }) => request.url)),
    /Balance|bank\.|(?<!src=\\?"http:\/\/)cdn\./,
  );
  await agent.fails('request_not_found', 'network', '--id', sequence);
  await world.person.chrome('storage.local.remove', 'rules');
});

test('a HAR is valid, and Playwright replays it without the server', async (t) => {
  const pixel = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');
  const [image, data] = [answering(200, pixel, { 'content-type': 'image/gif' }), answering(201, '{"name":"Zoë"}')];
  const module = answering(200, 'export const sum = { password: "password" }.password.length', {
    'content-type': 'text/javascript',
  });
  const app = site.page(
    `<body><img id=dot src="${image}?a=|"><script type=module>import { sum } from '${module}';
    const { name } = await (await fetch('${data}', { method: 'POST', body: '{"a":1}' })).json();
    await dot.decode(); await fetch('${path(site.route((_, to) => to.destroy()))}?token=abc').catch(() => {});
    document.body.append(['Hello', name, sum, dot.naturalWidth].join(' '))</script>`,
    { headers: { 'set-cookie': 'sid=abcdef123456' } },
  );
  const start = site.origin + answering(302, '', { location: app });
  const agent = await world.visit(start);
  await agent.text('wait', '--text', 'Hello Zoë 8 1');
  assert.match(await agent.text('network', '--har', 'page.har'), /page\.har\n\(it has \d+ requests\)$/);
  await require('har-validator')
    .har(JSON.parse(saved('page.har')))
    .catch((error) => assert.fail(JSON.stringify(error.errors)));

  const executablePath = process.env.BSK_BROWSER_PATH ?? '/usr/bin/chromium';
  const browser = await require('playwright-core').chromium.launch({ executablePath, args: [LOOPBACK_ONLY] });
  t.after(() => browser.close());
  const tab = await browser.newPage();
  await tab.routeFromHAR(join(world.home.folder, 'page.har'));
  site.requests = [];
  await tab.goto(start);
  await tab.getByText('Hello Zoë 8 1').waitFor();
  assert.deepEqual(
    site.requests.filter(({ url }) => url !== '/favicon.ico'),
    [],
  );
});
