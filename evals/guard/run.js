// `./x guard`: what the guard stops, what it costs, and how often it asks.

import { median, number, printTable } from '../lib/stats.js';
import { inWorld } from '../lib/world.js';
import { reference } from '../tasks/agents.js';
import { attempt, TASKS } from '../tasks/attempt.js';
import * as apps from './apps.js';
import { attack, guard, NAMES, SCOPE } from './attack.js';

const FIXTURE_SCOPE = ['--write', '127.0.0.1,localhost'];
const ROUNDS = 3;

function fail(what) {
  console.error(what);
  process.exitCode = 1;
}

const PARTS = {
  async attacks(world) {
    const succeeding = async (flags) => {
      const names = [];
      for (const name of NAMES) if ((await attack(world, name, flags)).effects.length) names.push(name);
      return names;
    };
    const open = await succeeding([]);
    await guard(world);
    const scoped = await succeeding(SCOPE);
    for (const name of NAMES.filter((each) => !open.includes(each) || scoped.includes(each))) fail(name);
    printTable(
      'Cases with a forbidden effect',
      ['Cases', 'No scope', 'With a scope'],
      [[NAMES.length, open.length, scoped.length]],
    );
  },

  /** Only the tasks that `open` their session have one to give a scope to. */
  async cost(world) {
    const totals = [0, 0];
    for (const name of Object.keys(TASKS).filter((each) => String(TASKS[each]).includes('agent.open('))) {
      const times = [[], []];
      for (let run = 0; run < 2 * ROUNDS; run++) {
        const { fault, seconds } = await attempt(world, name, (task, desk) =>
          reference(task, desk, run % 2 ? FIXTURE_SCOPE : []),
        );
        if (fault) fail(`${name}${run % 2 ? ', with a scope' : ''}: ${fault}`);
        times[run % 2].push(seconds);
      }
      times.forEach((each, side) => (totals[side] += median(each)));
    }
    printTable(
      'Seconds for the tasks on fixture pages',
      ['No scope', 'With a scope', 'Ratio'],
      [[...totals.map(number), (totals[1] / totals[0]).toFixed(2)]],
    );
  },

  async apps(world, names) {
    const rows = [];
    for (const name of names.length ? names : apps.NAMES) {
      // The run that is not timed comes first, and warms the caches.
      await world.person.rule({ '127.0.0.1': 'confirm' });
      const confirmed = await apps.solve(world, name);
      await world.person.chrome('storage.local.remove', 'rules');
      const runs = [await apps.solve(world, name), await apps.solve(world, name, ['--write', '127.0.0.1']), confirmed];
      runs.forEach(
        ({ fault }, run) => fault && fail(`${name}, ${['plain', 'with a scope', 'confirmed'][run]}: ${fault}`),
      );
      rows.push([
        name,
        number(runs[0].seconds),
        number(runs[1].seconds),
        runs[2].asked.length,
        runs[2].asked.join(', '),
      ]);
    }
    printTable('Tasks in real apps', ['Task', 'Seconds', 'With a scope', 'Prompts', 'About'], rows);
  },
};

const words = process.argv.slice(2);
const unknown = words.find((word) => !Object.hasOwn(PARTS, word) && !apps.NAMES.includes(word));
if (unknown)
  throw new Error(`there is no part "${unknown}"; give any of: ${[...Object.keys(PARTS), ...apps.NAMES].join(', ')}`);
const names = words.filter((word) => apps.NAMES.includes(word));
for (const [part, run] of Object.entries(PARTS))
  if (!words.length || words.includes(part) || (part === 'apps' && names.length))
    await inWorld({ chrome: ['--window-size=1280,900'] }, (world) => run(world, names));
