// An agent in a sandbox that shares only BSK_HOME with the host.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Home } from '../evals/lib/home.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();

/** A seccomp program: `socket(AF_UNIX, …)` fails with EPERM. */
function denyUnixSockets() {
  const [LOAD, EQUALS, RETURN, SOCKET] = [0x20, 0x15, 0x06, { x64: 41, arm64: 198 }[process.arch]];
  const program = [
    [LOAD, 0, 0],
    [EQUALS, 3, SOCKET],
    [LOAD, 0, 16],
    [EQUALS, 1, 1],
    [RETURN, 0, 0x50001],
    [RETURN, 0, 0x7fff0000],
  ];
  return Buffer.from(Uint32Array.from(program.flatMap(([code, skip, value]) => [code | (skip << 24), value])).buffer);
}

/** Runs `bsk` with no HOME, no view of the host's processes or data folder, and proxies that lead nowhere. */
async function sandboxed(home, args, { unix = true, flags = [] } = {}) {
  const filter = join(home.folder, 'filter');
  writeFileSync(filter, denyUnixSockets());
  const env = {
    BSK_HOME: '/tmp/shared',
    BSK_AUTO_START: '0',
    ALL_PROXY: 'http://127.0.0.1:1',
    HTTP_PROXY: 'http://127.0.0.1:1',
  };
  const walls =
    '--unshare-pid --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --chdir /tmp --clearenv'.split(
      ' ',
    );
  const shared = ['--bind', home.env.BSK_HOME, '/tmp/shared', '--ro-bind', home.program, '/tmp/bsk'];
  const variables = Object.entries(env).flatMap((pair) => ['--setenv', ...pair]);
  const descriptor = openSync(filter);
  const child = spawn(
    'bwrap',
    [...walls, ...shared, ...variables, ...flags, ...(unix ? [] : ['--seccomp', '3']), '/tmp/bsk', ...args],
    {
      stdio: ['ignore', 'pipe', 'pipe', descriptor],
    },
  );
  closeSync(descriptor);
  return String(Buffer.concat((await Promise.all([child.stdout.toArray(), child.stderr.toArray()])).flat()));
}

for (const unix of [true, false]) {
  test(`a task runs ${unix ? 'over the socket' : 'over loopback where Unix sockets are denied'}`, async () => {
    const run = (...args) => sandboxed(world.home, args, { unix });
    const [id] = (await run('open', world.site.page('<button onclick="log(1)">Go</button>'))).split('\n');
    assert.match(await run('click', 'button', '--session', id), /^click ok/);
    assert.deepEqual(world.site.take(), ['1']);
    const checks = await run('doctor');
    assert.ok(/extension connected/.test(checks) && !/FAIL/.test(checks), checks);
  });
}

test('with neither way in, the cause is named', async () => {
  assert.match(
    await sandboxed(world.home, ['status'], { unix: false, flags: ['--unshare-net'] }),
    /the daemon runs, but neither its socket/,
  );
});

test('a long and odd home works, and its stale or corrupt files start nothing and stop nothing', async (t) => {
  const home = new Home();
  t.after(() => home.remove());
  home.env.BSK_HOME = join(home.folder, `o'b "é 漢" $x ${'long'.repeat(40)}`);
  mkdirSync(home.env.BSK_HOME);
  const bsk = home.with({});
  const daemon = bsk.run('daemon', 'start', '--foreground', '--port', 0, '--daemon-idle', 0);
  await once(daemon.child.stderr, 'data');
  assert.match(await sandboxed(home, ['status']), new RegExp(`pid ${daemon.child.pid},`));
  daemon.child.kill('SIGKILL');
  await daemon;
  assert.match(await sandboxed(home, ['status']), /no daemon runs.*BSK_AUTO_START/);
  for (const name of ['loopback.json', 'recent.json', 'daemon.lock'])
    writeFileSync(join(home.env.BSK_HOME, name), '\0{');
  await bsk.text('daemon', 'start');
  assert.match(await sandboxed(home, ['status']), /^daemon /);
});
