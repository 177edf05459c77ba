// Peers of other protocol versions. A go-between rewrites what the real ones announce.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { dial, pairingOf } from '../evals/lib/wire.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();

/** Commands of a session whose daemon says that it speaks `protocol`. */
async function throughDaemonOf(t, protocol, agent) {
  const BSK_HOME = join(world.home.folder, protocol);
  mkdirSync(BSK_HOME);
  const server = createServer((caller) => {
    const daemon = connect(join(world.home.env.BSK_HOME, 'daemon.sock'));
    caller.on('error', () => {}).pipe(daemon);
    daemon.on('data', (bytes) =>
      caller.write(bytes.toString('latin1').replace('"protocol":"1.4"', `"protocol":"${protocol}"`), 'latin1'),
    );
  });
  t.after(() => server.close());
  await once(server.listen(join(BSK_HOME, 'daemon.sock')), 'listening');
  return world.home.with({ BSK_HOME, BSK_SESSION: agent.id });
}

/** Makes the extension announce `protocol` from its next connection on. */
async function makeExtensionSpeak(protocol) {
  await world.person.inWorker(`globalThis.send ??= WebSocket.prototype.send;
    WebSocket.prototype.send = function (bytes) {
      const text = new TextDecoder().decode(bytes);
      send.call(this, text.startsWith('{"type":"hello"') ? new TextEncoder().encode(text.replace('1.4', '${protocol}')) : bytes);
    }; 0`);
  await world.bsk.text('daemon', 'restart');
}

async function borrowsAfterAsking(agent) {
  const { tabs } = await world.person.openWindow([world.site.page('<h1>Mine</h1>')]);
  await world.lend(agent, tabs[0]);
  assert.match(await agent.text('observe'), /Mine/);
  await agent.text('tab', 'return', tabs[0]);
  return tabs[0];
}

async function isTooOld(agent, part, ...command) {
  const { exit_code: code, message } = await agent.fails('version_too_old', ...command);
  assert.deepEqual([code, message.includes(`the ${part} speaks`)], [5, true]);
}

test('an older daemon fails only what it lacks, and a newer one nothing', async (t) => {
  const session = await world.session();
  for (const protocol of ['1.1', '1.2', '1.9']) {
    const agent = await throughDaemonOf(t, protocol, session);
    const tab = await borrowsAfterAsking(agent);
    const [borrow, help] = [
      ['tab', 'borrow', tab, '--timeout', '300ms'],
      ['request-help', '--prompt', 'Hi', '--timeout', '300ms'],
    ];
    await (protocol < '1.2' ? isTooOld(agent, 'daemon', ...borrow) : agent.fails('borrow_unanswered', ...borrow));
    if (protocol < '1.3') await isTooOld(agent, 'daemon', ...help);
    else assert.equal((await agent.json(...help)).outcome, 'timed_out');
    assert.match(await agent.text('status'), /this bsk is .*protocol 1.4/);
    assert.match((await agent.run('doctor')).out, new RegExp(`WARN versions match.*protocol ${protocol}`));
  }
});

test('an older extension fails only what it lacks, and a newer one nothing', async () => {
  const agent = await world.session();
  for (const protocol of ['1.1', '1.9']) {
    await makeExtensionSpeak(protocol);
    const borrow = ['tab', 'borrow', await borrowsAfterAsking(agent), '--timeout', '300ms'];
    await (protocol < '1.2' ? isTooOld(agent, 'extension', ...borrow) : agent.fails('borrow_unanswered', ...borrow));
    // It would ignore the flag, and might click another element.
    if (protocol < '1.4') await isTooOld(agent, 'extension', 'click', 'p', '--nth', 2);
    const { version_skew_browsers: skewed } = await agent.json('status');
    assert.deepEqual(
      skewed.map((browser) => browser.extension_protocol_version),
      [protocol],
    );
    assert.match(await agent.text('doctor'), new RegExp(`WARN versions match.*extension.*protocol ${protocol}`));
  }
  assert.equal((await dial(await pairingOf(world.bsk), { protocol: '2.0' })).answer.fault, 'bad_frame');
});
