// What the native tests of the CLI and the daemon leave open: a real idle time, and both programs in one call.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, test } from 'node:test';
import { Home } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { dial, pairingOf } from '../evals/lib/wire.js';

let home, bsk;
beforeEach(async () => {
  home = new Home({ BSK_BROWSER_WAIT_MS: '0' });
  bsk = home.with({});
  // The home remembers this port, so that later starts stay off the default one.
  await bsk.text('daemon', 'start', '--port', 0);
});
afterEach(() => home.remove());

const socketPath = () => join(home.env.BSK_HOME, 'daemon.sock');

test('it exits when idle, and BSK_AUTO_START=0 starts none', async () => {
  await bsk.text('daemon', 'restart', '--daemon-idle', 1);
  await until(() => readFileSync(join(home.env.BSK_HOME, 'daemon.log'), 'utf8').includes('stopping: idle'));
  await until(() => !existsSync(socketPath()));
  const error = await home.with({ BSK_AUTO_START: '0' }).fails('daemon_not_running', 'status');
  assert.equal(error.exit_code, 2);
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
