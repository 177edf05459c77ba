// The extension and its relay: finding each other, trusting each other, and several of each.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { WebSocketServer } from 'ws';
import { framed, proof } from '../evals/lib/wire.js';
import { useWorld, World } from '../evals/lib/world.js';

const world = useWorld();

test('the extension follows the daemon to another port, and keeps its sessions', async () => {
  const agent = await world.visit('<title>kept</title>');
  const before = await world.bsk.json('status');
  const after = await world.bsk.json('daemon', 'restart', '--port', 0);
  assert.notEqual(after.ws_port, before.ws_port);
  assert.equal(await agent.value('document.title'), 'kept');
});

test('a browser that has long been without a daemon follows it to another port', async () => {
  await world.bsk.text('daemon', 'stop');
  await new Promise((resolve) => setTimeout(resolve, 11_000));
  // By then it would have been forgotten, and no call would wait for its return.
  writeFileSync(join(world.home.env.BSK_HOME, 'recent.json'), '{}');
  await world.bsk.text('daemon', 'start', '--port', 0);
  assert.equal(await (await world.visit('<title>found</title>')).value('document.title'), 'found');
});

test('a web page cannot connect', async () => {
  const [agent, { ws_port: port }] = [await world.visit(''), await world.bsk.json('status')];
  const script = `new Promise((end) => { const s = new WebSocket('ws://127.0.0.1:${port}/'); s.onopen = s.onerror = (e) => end(e.type) })`;
  assert.equal(await agent.value(script), 'error');
  assert.match(await world.bsk.text('logs'), /refused a connection.*403/);
});

test('the extension takes no command from a listener without the secret, and tells it nothing', async () => {
  const { ws_port: port } = await world.bsk.json('status');
  const windows = await world.person.windows();
  await world.bsk.text('daemon', 'stop');
  const server = createServer((_, response) => response.end()).listen(port, '127.0.0.1');
  const socket = framed((await once(new WebSocketServer({ server }), 'connection'))[0]);
  const { nonce } = await socket.next();
  socket.say({
    type: 'challenge',
    protocol: '1.3',
    nonce: 'r',
    proof: proof({ secret: 'a guess', port }, 'relay', nonce, 'r'),
  });
  socket.say({ type: 'welcome', relay_version: '0.1.0', session_idle_ms: 1e6 });
  socket.say({ type: 'call', id: 1, to: null, wait_ms: 0 }, '{"method":"session start","params":{}}');
  assert.equal(await socket.next(), null);
  assert.deepEqual(
    (await world.person.windows()).filter((id) => !windows.includes(id)),
    [],
  );
  const popup = await world.person.popup();
  await popup.until(`document.querySelector('#advice').textContent.includes('holds port ${port}')`);
  await popup.close();
  server.close().closeAllConnections();
  await world.bsk.text('daemon', 'start');
});

test('two browsers share a daemon', async () => {
  const second = await world.bsk.json('browser', 'launch', '--profile', 'second', ...world.flags);
  const ids = [world.browser.instance_id, second.instance_id];
  const { code, data } = await world.bsk.fails('multiple_browsers', 'session', 'start');
  assert.deepEqual(
    [code, data.browsers.map((browser) => browser.instance_id).sort()],
    ['multiple_browsers_online', ids.toSorted()],
  );
  const agents = await Promise.all(ids.map((id) => world.session('--browser', id)));
  assert.deepEqual(
    agents.map((agent) => agent.started.browser_instance_id),
    ids,
  );
  for (const agent of agents) assert.equal(await agent.value('1 + 1'), 2);
  const { stopped } = await world.bsk.json('session', 'stop', '--all');
  assert.ok(agents.every(({ id }) => stopped.includes(id)));
  await world.bsk.text('browser', 'close', '--profile', 'second');
  assert.deepEqual(
    (await world.bsk.json('browsers')).map((browser) => browser.instance_id),
    [ids[0]],
  );
});

test('two homes run side by side', async (t) => {
  const other = new World();
  t.after(() => other.stop());
  await other.start();
  const agent = await other.session();
  assert.equal(await agent.value('1 + 1'), 2);
  await world.bsk.fails('session_not_found', 'observe', '--session', agent.id);
  assert.equal((await world.bsk.json('browsers')).length, 1);
});
