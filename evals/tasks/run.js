// `./x eval`: the tasks, done by their reference solutions or by `--agent COMMAND`.

import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { getEncoding } from 'js-tiktoken';
import { number, printTable } from '../lib/stats.js';
import { inWorld } from '../lib/world.js';
import { commandLine, reference } from './agents.js';
import { attempt, TASKS } from './attempt.js';

const options = { agent: { type: 'string' }, minutes: { type: 'string', default: '10' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(TASKS, name));
if (unknown) throw new Error(`there is no task "${unknown}"; give any of: ${Object.keys(TASKS).join(', ')}`);
if (!(values.minutes > 0)) throw new Error('--minutes is the time for each task, a number above 0');

const agent = values.agent ? commandLine(values.agent, values.minutes * 60_000) : reference;
const encoding = getEncoding('o200k_base');
const rows = [];
await inWorld({}, async (world) => {
  for (const name of positionals.length ? positionals : Object.keys(TASKS)) {
    const idle = await attempt(world, name, async () => {});
    assert.equal(idle.fault, 'the server got []', `doing nothing must fail "${name}"`);
    const { fault, printed, seconds } = await attempt(world, name, agent);
    console.error(`${name}: ${fault || 'done'}`);
    rows.push([name, Number(!fault), printed.length, encoding.encode(printed.join(''), 'all').length, seconds]);
  }
});
const total = [`All ${rows.length}`, ...[1, 2, 3, 4].map((column) => rows.reduce((sum, row) => sum + row[column], 0))];
printTable(
  'Tasks',
  ['Task', 'Done', 'Calls', 'Output tokens', 'Seconds'],
  [...rows, total].map(([name, ...figures]) => [name, ...figures.map(number)]),
);
process.exitCode = total[1] === rows.length ? 0 : 1;
