// An agent in a sandbox that shares only BSK_HOME with the host.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Home } from '../evals/lib/home.js';
import { NO_SOCKETS, NO_UNIX_SOCKETS } from '../evals/lib/seccomp.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();

/** Runs `bsk` with no HOME, no view of the host's processes or data folder, and proxies that lead nowhere. */
async function sandboxed(home, args, { seccomp, flags = [] } = {}) {
  const filter = join(home.folder, 'filter');
  writeFileSync(filter, seccomp ?? '');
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
    [...walls, ...shared, ...variables, ...flags, ...(seccomp ? ['--seccomp', '3'] : []), '/tmp/bsk', ...args],
    {
      stdio: ['ignore', 'pipe', 'pipe', descriptor],
    },
  );
  closeSync(descriptor);
  return String(Buffer.concat((await Promise.all([child.stdout.toArray(), child.stderr.toArray()])).flat()));
}

for (const unix of [true, false]) {
  test(`a task runs ${unix ? 'over the socket' : 'over loopback where Unix sockets are denied'}`, async () => {
    const run = (...args) => sandboxed(world.home, args, { seccomp: unix ? null : NO_UNIX_SOCKETS });
    const [id] = (await run('open', world.site.page('<button onclick="log(1)">Go</button>'))).split('\n');
    assert.match(await run('click', 'button', '--session', id), /^click ok/);
    assert.deepEqual(world.site.take(), ['1']);
    const checks = await run('doctor');
    assert.ok(/extension connected/.test(checks) && !/FAIL/.test(checks), checks);
  });
}

test('with neither way in, the cause is named', async () => {
  assert.match(
    await sandboxed(world.home, ['status'], { seccomp: NO_UNIX_SOCKETS, flags: ['--unshare-net'] }),
    /the daemon runs, but a sandbox lets neither its socket/,
  );
});

test('where all sockets are denied, every command names the sandbox and the ways out', async (t) => {
  const unused = new Home();
  t.after(() => unused.remove());
  mkdirSync(unused.env.BSK_HOME);
  const starts = ['--setenv', 'BSK_AUTO_START', '1'];
  for (const [home, flags, reason] of [
    [world.home, starts, 'daemon_unreachable'],
    [unused, starts, 'sockets_denied'],
    [unused, [...starts, '--setenv', 'BSK_HOME', '/usr/read-only'], 'sockets_denied'],
  ]) {
    for (const command of [
      ['open', 'about:blank'],
      ['daemon', 'start', '--port', '0'],
    ]) {
      const error = JSON.parse(await sandboxed(home, ['--json', ...command], { seccomp: NO_SOCKETS, flags }));
      assert.equal(error.data.reason, reason);
      assert.match(`${error.message}\n${error.hint}`, /sandbox.*\n.*outside the sandbox.*`bsk mcp`/);
    }
    assert.match(await sandboxed(home, ['doctor'], { seccomp: NO_SOCKETS, flags }), /FAIL daemon running: .*sandbox/);
  }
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
