// The relay and the CLI, without a browser.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, test } from 'node:test';
import WebSocket from 'ws';
import { Home } from '../lib/home.js';
import { until } from '../lib/until.js';
import { dial, encode, exchange, pairingOf } from '../lib/wire.js';

let home, bsk;
beforeEach(async () => {
  home = new Home({ BSK_BROWSER_WAIT_MS: '0' });
  bsk = home.with({});
  // The home remembers this port, so that later starts stay off the default one.
  await bsk.text('daemon', 'start', '--port', 0);
});
afterEach(() => home.remove());

const socketPath = () => join(home.env.BSK_HOME, 'daemon.sock');

test('ten racing commands start one daemon', async () => {
  await bsk.text('daemon', 'stop');
  const all = await Promise.all(Array.from({ length: 10 }, () => bsk.json('status')));
  assert.equal(new Set(all.map(({ pid }) => pid)).size, 1);
  assert.equal((await bsk.text('logs')).match(/is listening/g).length, 2);
});

test('a daemon that starts by itself holds no pipe of its caller', async () => {
  await bsk.text('daemon', 'stop');
  const out = execFileSync('sh', ['-c', '"$0" status 2>&1 7>&1 | cat', home.program], {
    env: home.env,
    timeout: 30_000,
  });
  assert.match(String(out), /^daemon \d/);
});

test('its home and its socket are private, and the secret is kept elsewhere', async () => {
  assert.deepEqual(
    [home.env.BSK_HOME, socketPath()].map((path) => statSync(path).mode & 0o777),
    [0o700, 0o600],
  );
  assert.ok(!(await bsk.text('extension', 'path')).startsWith(home.env.BSK_HOME));
});

test('it exits when idle, and BSK_AUTO_START=0 starts none', async () => {
  await bsk.text('daemon', 'restart', '--daemon-idle', 1);
  await until(() => readFileSync(join(home.env.BSK_HOME, 'daemon.log'), 'utf8').includes('stopping: idle'));
  await until(() => !existsSync(socketPath()));
  const error = await home.with({ BSK_AUTO_START: '0' }).fails('daemon_not_running', 'status');
  assert.equal(error.exit_code, 2);
});

test('it recovers from a kill, and from damaged files', async () => {
  const { pid } = await bsk.json('status');
  process.kill(pid, 'SIGKILL');
  for (const name of ['recent.json', 'daemon.lock']) writeFileSync(join(home.env.BSK_HOME, name), '\xff{');
  assert.notEqual((await bsk.json('status')).pid, pid);
});

test('a busy port is named', async () => {
  await bsk.text('daemon', 'stop');
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const error = await bsk
    .fails('port_in_use', 'daemon', 'start', '--port', holder.address().port)
    .finally(() => holder.close());
  assert.match(error.message, /cannot listen on port \d+/);
  assert.equal(error.exit_code, 2);
});

test('bad input gives a cause, a hint and the exit code, as text and as JSON', async () => {
  for (const [code, reason, ...args] of [
    ['no_browser_connected', 'no_browser', 'session', 'start'],
    ['no_browser_connected', 'no_browser', 'request-help', '--session', 'abcd', '--prompt', 'x'],
    ['invalid_params', 'bad_argument', 'observe'],
    ['invalid_params', 'usage', 'observe', '--session', 'ABCDE'],
    ['invalid_params', 'usage', 'observe', '--session', 'abcd', '--timeout', 'soon'],
    ['invalid_params', 'usage', 'clik'],
    ['invalid_params', 'bad_argument', 'browser', 'launch', '--', '--user-data-dir=x'],
  ]) {
    const error = await bsk.fails(reason, ...args);
    assert.deepEqual([error.code, error.exit_code], [code, 1]);
    assert.deepEqual(await bsk.run(...args), { code: 1, out: '', err: `error: ${error.message}\nhint: ${error.hint}` });
  }
});

test('malformed and oversized frames are refused, and the daemon goes on', async () => {
  const { pid } = await bsk.json('status');
  assert.match((await exchange(home, Buffer.from('{nonsense\n'))).message, /malformed/);
  assert.match((await exchange(home, Buffer.from('x'), 17 << 20)).message, /limit of 16 MiB/);
  assert.equal(
    (await exchange(home, encode({ type: 'announce', id: 'x', addresses: [], busy: true, details: 0 }))).fault,
    'bad_frame',
  );
  for (const bytes of [Buffer.from('nonsense'), Buffer.alloc(17 << 20)]) {
    const peer = await dial(await pairingOf(bsk));
    peer.send(bytes);
    assert.equal(await peer.next(), null);
  }
  assert.equal((await bsk.json('status')).pid, pid);
});

test('other origins are refused at the handshake, and a wrong secret right after it', async () => {
  const pairing = await pairingOf(bsk);
  for (const origin of [undefined, 'https://example.test', `chrome-extension://${'a'.repeat(32)}`]) {
    const [error] = await once(new WebSocket(`ws://127.0.0.1:${pairing.port}/`, { origin }), 'error');
    assert.match(error.message, /403/);
  }
  assert.equal((await dial({ ...pairing, secret: 'a guess' })).answer, null);
  assert.deepEqual(await bsk.json('browsers'), []);
});

test('calls are routed by address, and a caller that hangs up cancels its call', async () => {
  const peer = await dial(await pairingOf(bsk), { addresses: ['session:abcd'] });
  await until(async () => (await bsk.json('browsers')).length);
  await bsk.fails('session_not_found', 'observe', '--session', 'wxyz');
  const killed = bsk.run('evaluate', '1', '--session', 'abcd');
  const call = await peer.next();
  assert.equal(JSON.parse(call.payload).method, 'evaluate');
  killed.child.kill('SIGKILL');
  assert.deepEqual(await peer.next(), { type: 'cancel', id: call.id, payload: '' });

  const lost = bsk.fails('browser_lost', 'click', '@e1', '--session', 'abcd');
  await peer.next();
  peer.terminate();
  assert.equal((await lost).data.effect_state, 'unknown');
});

test('output that cannot be written is an error, and stops a batch', () => {
  for (const command of ['batch "wait-ms 1" "wait-ms 1"', 'status', 'logs -f', '--help', '--json clik']) {
    const { status, stderr } = spawnSync('sh', ['-c', `exec "$0" ${command} > /dev/full`, home.program], {
      env: home.env,
      timeout: 30_000,
    });
    assert.equal(status, command.includes('clik') ? 1 : 2, command);
    assert.match(
      String(stderr),
      command.startsWith('batch') ? /step 1 .*standard output.*1 after it did not/s : /^error: /,
    );
  }
});

test('the schema has every browser command', async () => {
  const { commands } = await bsk.json('schema');
  const click = commands.find(({ name }) => name === 'click');
  assert.deepEqual(
    [click.effect, click.params.properties.button.enum.slice(0, 3)],
    ['input', ['left', 'middle', 'right']],
  );
  for (const { name } of commands) assert.match(await bsk.text(...name.split(' '), '--help'), /Examples:\n {2}bsk /);
  assert.match(await bsk.text('--version'), /^bsk \d+\.\d+\.\d+$/);
});
