// A relay on another machine, played by a second home.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { createServer as createTlsServer } from 'node:tls';
import { PNG } from 'pngjs';
import { Home } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { dial, pairingOf } from '../evals/lib/wire.js';
import { useWorld } from '../evals/lib/world.js';

const server = new Home({ BSK_BROWSER_WAIT_MS: '10000' });
const far = server.with({});
const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(server.folder, name));
execFileSync(
  'openssl',
  ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=relay.localhost', '-out', cert, '-keyout', key],
  { stdio: 'ignore' },
);
const trusted = createHash('sha256')
  .update(new X509Certificate(readFileSync(cert)).publicKey.export({ type: 'spki', format: 'der' }))
  .digest('base64');
const world = useWorld({ chrome: [`--ignore-certificate-errors-spki-list=${trusted}`] });
const { site } = world;
after(() => server.remove());

const code = async (...flags) => (await far.json('pair', ...flags)).code;

async function forward(t, make, port) {
  const proxy = make((near) => {
    const there = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, there],
      [there, near],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  t.after(() => proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return proxy.address().port;
}

test('over TLS, files and pictures travel as they do at home, until the pairing is revoked', async () => {
  await far.fails('usage', 'daemon', 'start', '--listen', '127.0.0.1:0');
  await far.fails(
    'bad_argument',
    'daemon',
    'start',
    '--port',
    0,
    '--listen',
    '127.0.0.1:0',
    '--tls-cert',
    key,
    '--tls-key',
    cert,
  );
  await far.text(
    'daemon',
    'start',
    '--port',
    0,
    '--listen',
    '127.0.0.1:0',
    '--tls-cert',
    'cert.pem',
    '--tls-key',
    'key.pem',
  );
  const address = `relay.localhost:${(await far.text('logs')).match(/remote browsers on [\d.]+:(\d+)/)[1]}`;
  const [local, first] = [await world.session(), await code()];
  assert.match(await world.person.pair(`ws://${address}`, first), /not encrypted/);
  assert.match(await world.person.pair(address, '00000-00000-00000-00000'), /wrong, used or expired/);
  assert.equal(await local.value('1 + 1'), 2);
  assert.equal(await world.person.pair(address, ` ${first.toLowerCase()} `), '');
  assert.match(await world.person.pair(address, first), /wrong, used or expired/);

  const bytes = randomBytes(3 << 20);
  writeFileSync(join(server.folder, 'up.bin'), bytes);
  const file = site.route((_, response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end(bytes));
  const url = site.page(
    `<body bgcolor=red><input type=file onchange="fetch('/up', { method: 'POST', body: files[0] })"><a href="${file}">Get</a>`,
  );
  const agent = server.with({ BSK_SESSION: (await far.json('open', url)).session_id });
  await agent.text('upload', 'input', '--file', 'up.bin');
  await site.saw('/up');
  await agent.text('download', 'a', '--out', 'down.bin');
  assert.ok(
    site.requests.find((request) => request.url === '/up').body.equals(bytes) &&
      readFileSync(join(server.folder, 'down.bin')).equals(bytes),
  );
  assert.deepEqual(
    [...PNG.sync.read(readFileSync(await agent.text('screenshot', '--out', 'a.png'))).data.subarray(0, 3)],
    [255, 0, 0],
  );

  const paired = await far.json('pair', 'list');
  assert.deepEqual(
    paired.map((each) => each.browser_instance_id),
    [world.browser.instance_id],
  );
  const running = agent.fails('browser_lost', 'evaluate', 'log("running"), new Promise(() => {})');
  await site.saw('running');
  await far.fails('pairing_not_found', 'pair', 'revoke', 'nobody');
  await far.text('pair', 'revoke', paired[0].id);
  await running;
  const popup = await world.person.popup();
  await popup.until('advice.textContent.includes("revoked")');
  assert.deepEqual(await far.json('browsers'), []);
  await popup.click('#open-relay');
  await popup.click('#unpair');
  await popup.until('state.textContent === "Connected"');
  await popup.close();
  assert.equal(await (await world.session()).value('1 + 1'), 2);
});

test('behind a proxy, and through a tunnel, across restarts of both ends', async (t) => {
  const { ws_port: port } = await far.json('daemon', 'restart');
  const tls = (handler) => createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, handler);
  for (const address of [
    `https://relay.localhost:${await forward(t, tls, port)}/bsk`,
    `localhost:${await forward(t, createServer, port)}`,
  ]) {
    assert.equal(await world.person.pair(address, await code()), '');
    await far.text('daemon', 'restart');
    await world.person.stopWorker();
    const popup = await world.person.popup();
    assert.match(await far.text('open', site.page('<h1>Far</h1>')), /h1 "Far"/);
    await popup.close();
  }
  assert.equal((await far.json('pair', 'list')).length, 1);
  await world.person.chrome('storage.local.remove', 'relay');
  await world.person.reloadExtension();
});

test('codes expire, attempts are limited, and other extensions are refused while no code is out', async () => {
  await far.text('daemon', 'restart');
  const [pairing, origin] = [await pairingOf(far), `chrome-extension://${'a'.repeat(32)}`];
  await far.text('pair', 'revoke', '--all');
  const [expired, address] = [await code('--expires', '1ms'), `127.0.0.1:${pairing.port}`];
  await assert.rejects(dial(pairing, { origin }), /403/);
  assert.match(await world.person.pair(address, expired), /expired/);

  const good = await code();
  await assert.rejects(dial(pairing, { origin: site.origin }), /403/);
  assert.equal((await dial(pairing, { origin })).answer.fault, 'unknown_key');
  const guess = () => dial(pairing, { origin, key: { id: 'guess', is_code: true, port: pairing.port, browser: '' } });
  await until(async () => (await guess()).answer.fault === 'too_many_attempts');
  assert.match(await world.person.pair(address, good), /Too many/);
});
