// What was written against a release keeps working, and what was stored with one opens whole.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { differences, runProgram } from '../evals/compat/program.js';
import { RELEASES, recorded } from '../evals/compat/releases.js';
import { checkSession, checkStored, filesOf, openHomeWindow } from '../evals/compat/stored.js';
import { breaks, surfaceOf } from '../evals/compat/surface.js';
import { ROOT } from '../evals/lib/home.js';
import { inWorld } from '../evals/lib/world.js';

/** Puts a release's samples in place, with the ids and ports of this browser. Gives them as they are then. */
async function restore(world, sample) {
  const { bsk, person, site } = world;
  const [home, agents] = [await openHomeWindow(world), await person.openWindow(['about:blank'])];
  await person.chrome('tabs.move', home.tabs[0], { windowId: agents.id, index: -1 });
  const { used, places } = sample;
  const numbers = new Map([
    [used.home.id, home.id],
    ...used.home.tabs.map((tab, index) => [tab, home.tabs[index]]),
    [used.window, agents.id],
    [places.blank, agents.tabs[0]],
    [places.port, (await bsk.json('status')).ws_port],
    [Number(new URL(places.origin).port), new URL(site.origin).port],
  ]);
  const moved = JSON.parse(
    JSON.stringify(sample).replace(/\b\d+\b/g, (number) => numbers.get(Number(number)) ?? number),
  );

  const paths = await filesOf(world);
  await bsk.text('daemon', 'stop');
  for (const [name, text] of Object.entries(moved.files)) {
    mkdirSync(dirname(paths[name]), { recursive: true });
    writeFileSync(paths[name], text);
  }
  // The running worker must not write over them before it is stopped.
  await person.inWorker(`Promise.all(Object.entries(${JSON.stringify({ local: moved.local, session: moved.session })}).map(([name, all]) => {
    const area = chrome.storage[name], written = area.set(all);
    area.set = async () => {};
    return written;
  }))`);
  await person.stopWorker();
  await bsk.text('daemon', 'start');
  // This wakes the worker, as its alarm would within half a minute.
  await person.popup();
  return moved.used;
}

for (const release of RELEASES) {
  test(`the commands, flags, fields and tools of ${release} are there, and a program for it sees the same`, () =>
    inWorld({}, async ({ home, site }) => {
      const surface = await surfaceOf(home, readFileSync(join(ROOT, 'dsh-plugin/src/tools.json')));
      assert.deepEqual(breaks(recorded(release, 'surface'), surface), []);
      const seen = await runProgram((...all) => home.run(...all), home.folder, site);
      assert.deepEqual(differences(recorded(release, 'program'), seen), []);
    }));

  test(`what ${release} stored opens whole`, () =>
    inWorld({}, async (world) => {
      const used = await restore(world, recorded(release, 'stored'));
      await checkSession(world, used);
      await checkStored(world, used);
    }));

  test(`a break with ${release} would be found`, () => {
    const [surface, program] = ['surface', 'program'].map((part) => recorded(release, part));
    const without = (value, old, now = '') => JSON.parse(JSON.stringify(value).replace(old, now));
    for (const [old, now] of [
      ['--count='],
      ['--button=middle'],
      ['"bsk tab borrow"', '"bsk tab take"'],
      ['.final_url is required'],
      ['click(click_count)'],
      ['".no_clear"', '".no_clear",".no_clear is required"'],
    ])
      assert.notDeepEqual(breaks(surface, without(surface, old, now)), [], old);
    for (const old of ['exit 4', 'reason ref_not_found', '.value_length: number', 'click ok'])
      assert.equal(differences(program, without(program, old)).length, 1, old);
  });
}
