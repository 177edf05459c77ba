// A run of the tasks on fixture pages.

import assert from 'node:assert/strict';
import { number, printTable } from '../lib/stats.js';
import { inWorld } from '../lib/world.js';
import { attempt, TASKS } from './attempt.js';
import { tokens } from './results.js';

/** Says whether all were done. */
export async function runFixtures(names, agent) {
  const unknown = names.find((name) => !Object.hasOwn(TASKS, name));
  if (unknown) throw new Error(`there is no task "${unknown}"; give any of: ${Object.keys(TASKS).join(', ')}`);
  const rows = [];
  await inWorld({}, async (world) => {
    for (const name of names.length ? names : Object.keys(TASKS)) {
      const idle = await attempt(world, name, async () => {});
      assert.equal(idle.fault, 'the server got []', `doing nothing must fail "${name}"`);
      const { fault, printed, seconds } = await attempt(world, name, agent);
      console.error(`${name}: ${fault || 'done'}`);
      rows.push([name, Number(!fault), printed.length, tokens(printed.join('')), seconds]);
    }
  });
  const total = [
    `All ${rows.length}`,
    ...[1, 2, 3, 4].map((column) => rows.reduce((sum, row) => sum + row[column], 0)),
  ];
  printTable(
    'Tasks',
    ['Task', 'Done', 'Calls', 'Output tokens', 'Seconds'],
    [...rows, total].map(([name, ...figures]) => [name, ...figures.map(number)]),
  );
  return total[1] === rows.length;
}
