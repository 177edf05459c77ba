// `./x test upgrade`: the latest release, which BSK_RELEASED_BIN names, against the present build.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUILT, Home } from '../lib/home.js';
import { until } from '../lib/until.js';
import { inWorld } from '../lib/world.js';
import { differences, runProgram } from './program.js';
import { recorded } from './releases.js';
import { checkSession, checkStored, use } from './stored.js';

const BUILDS = { old: process.env.BSK_RELEASED_BIN, new: BUILT };

test('an upgrade in place keeps the running session and all that was stored', () =>
  inWorld({ program: BUILDS.old }, async (world) => {
    const used = await use(world);
    rmSync(world.home.program);
    copyFileSync(BUILDS.new, world.home.program);
    await world.bsk.text('daemon', 'restart');
    // From here the new engine runs, and has read the session that the old one saved.
    await world.person.stopWorker();
    await checkSession(world, used);

    const { version } = JSON.parse(readFileSync(join(await world.bsk.text('extension', 'path'), 'manifest.json')));
    // A worker that ends under the question never answers it.
    const running = () => Promise.race([world.person.chrome('runtime.getManifest').catch(() => null), sleep(2000)]);
    await until(async () => (await running())?.version === version, 90_000);
    await checkStored(world, used);
  }));

for (const extension of Object.keys(BUILDS))
  for (const relay of Object.keys(BUILDS))
    for (const cli of Object.keys(BUILDS)) {
      if (extension === relay && relay === cli) continue;
      test(`the ${cli} CLI, the ${relay} relay and the ${extension} extension`, (t) =>
        inWorld({ program: BUILDS[extension] }, async ({ person, site }) => {
          // A relay would put its own extension into its own home, so the browser is paired with another.
          const home = new Home({}, BUILDS[relay]);
          t.after(() => home.remove());
          await home.with({}).text('daemon', 'start', '--port', 0);
          const { code, address } = await home.with({}).json('pair');
          assert.equal(await person.pair(address, code), '');
          const run = (words, options) => home.run(words, { ...options, program: BUILDS[cli] });
          const found = differences(
            recorded(process.env.BSK_RELEASE, 'program'),
            await runProgram(run, home.folder, site),
          );
          assert.deepEqual(found, []);
        }));
    }
