// `fetch`: the site's API with the person's login, under the guard.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, test } from 'node:test';
import { startDepot } from '../evals/lib/depot.js';
import { guarded } from '../evals/lib/guarded.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { on, page, changes } = guarded(world);

beforeEach(async () => {
  await world.person.chrome('storage.local.remove', 'rules');
  for (const path of ['/api', '/graphql']) site.route(({ method }, to) => to.end(`${method} done`), { path });
});

test("it has the page's cookie and bearer token, and the three faults of the depot can be found without a script", async (t) => {
  const app = await startDepot();
  t.after(app.stop);
  const agent = await world.session('--write', 'depot.localhost');
  await agent.text('batch', `navigate ${app.url}`, 'click #save', 'click #quote');
  assert.match(await agent.text('network', '--status', '4xx', '--bodies'), /request: \{"quantity":"1"\}\n.*send \{/);
  assert.match(await agent.text('network', '--status', 'failed'), /HeaderDisallowedByPreflightResponse x-depot-region/);
  const patch = (body) => agent.run('fetch', 'api/orders/1042', '-X', 'patch', '--body', body);
  const refused = await patch('{}');
  assert.match(refused.out + refused.err, /^fetch status=422 .*unknown field.*the server answered HTTP 422/s);
  assert.match(
    (await patch('{"lines":[{"sku":"LAMP-7","qty":3}]}')).out,
    /^fetch status=200 \S+ type=application\/json bytes=\d+\n\{"id":1042/,
  );
  assert.equal((await app.state()).quantity, 3);
  assert.match(await agent.text('batch', 'route add /api/orders --status 503', 'reload'), new RegExp(app.outageCode));
});

test('it sends the token against forgery, to its own origin only, and saves any bytes', async () => {
  const agent = await world.visit(page('shop', '<meta name=csrf-token content=from-the-page>'));
  await agent.text('fetch', '/api', '--body', 'a=1&b=2', '--header', 'X-Mine: yes');
  const { headers } = site.requests.find(({ method }) => method === 'POST');
  assert.deepEqual(
    [headers['x-csrf-token'], headers['x-mine'], headers['content-type']],
    ['from-the-page', 'yes', 'application/x-www-form-urlencoded'],
  );
  const away = site.route((_, to) => to.writeHead(307, { location: `${on('evil', site.origin)}/api` }).end());
  changes();
  assert.equal(
    (await agent.fails('fetch_failed', 'fetch', new URL(away).pathname, '--body', '1')).data.effect_state,
    'unknown',
  );
  for (const words of [
    [`${on('evil', site.origin)}/api`],
    ['/api', '-H', 'X-HTTP-Method-Override: DELETE'],
    ['/api', '-H', 'Cookie: a=1'],
    ['/api', '--body', 'pw=•••'],
    ['/api', '-X', 'GET', '--body', '1'],
  ])
    await agent.fails('bad_argument', 'fetch', ...words);
  assert.ok(site.requests.every((request) => !request.headers.host.startsWith('evil')));
  const { err } = await agent.run('fetch', '/api', '--max-tokens', 1);
  await agent.text(...err.match(/the body is cut; `bsk (.*) FILE` saves it/)[1].split(' '), 'whole');
  assert.equal(readFileSync(join(world.home.folder, 'whole'), 'utf8'), 'GET done');
  const bytes = Buffer.from([0, 255, 1, 254]);
  await agent.text('fetch', new URL(site.route((_, to) => to.end(bytes))).pathname, '--out', 'bytes');
  assert.deepEqual(readFileSync(join(world.home.folder, 'bytes')), bytes);
});

test('a scope, a rule and a read-only session let it read and not change', async () => {
  const tries = async (reason, ...flags) => {
    const agent = await world.session(...flags);
    await agent.text('navigate', page('shop', ''));
    assert.equal((await agent.json('fetch', '/api')).body.text, 'GET done');
    assert.equal((await agent.fails(reason, 'fetch', '/api', '-X', 'DELETE')).data.effect_state, 'none');
    return agent;
  };
  const scoped = await tries('out_of_scope', '--sites', 'shop.localhost');
  assert.deepEqual(changes(), []);
  await scoped.text('fetch', '/graphql', '--body', '{"query":"{me}"}');
  changes();
  await tries('read_only', '--read-only');
  await world.person.rule({ 'shop.localhost': 'read', 'api.shop.localhost': 'block' });
  await (await tries('site_read_only')).fails('site_blocked', 'fetch', `${on('api.shop', site.origin)}/api`);
  assert.deepEqual(changes(), []);
});

test('under "Confirm changes" it is held for the person', async () => {
  await world.person.rule({ 'shop.localhost': 'confirm' });
  const agent = await world.visit(page('shop', ''));
  const answer = async (choice, start) => {
    const { prompt, ended } = await world.asked(start);
    assert.deepEqual(changes(), []);
    assert.match(await prompt.evaluate('document.body.innerText'), /POST.*\/api.*sum/s);
    await prompt.click(choice);
    return ended;
  };
  assert.match(await answer('#yes', () => agent.text('fetch', '/api', '--body', '{"sum":5}')), /POST done/);
  assert.deepEqual(changes(), ['POST shop/api {"sum":5}']);
  assert.match(await agent.text('network', '--url', '/api'), /^#\d+ 200 POST \S+ fetch\nnext/);
  await answer('#no', () => agent.fails('change_denied', 'fetch', '/api', '--body', '{"sum":6}'));
  assert.deepEqual(changes(), []);
});
