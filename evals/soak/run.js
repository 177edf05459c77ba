// `./x soak`.

import { parseArgs } from 'node:util';
import { number, printTable } from '../lib/stats.js';
import { inWorld } from '../lib/world.js';
import { withFaults, withoutFaults } from './soak.js';

const DEFAULTS = { seed: '1', faults: '500', commands: '10000' };
const options = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]),
);
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [seed, faults, commands] = Object.keys(DEFAULTS).map((name) => Number(values[name]));
if (!(faults > 0 && commands > 0)) throw new Error('--faults and --commands are numbers above 0');
const report = (progress) => console.error(`${Math.round(process.uptime())} s`, JSON.stringify(progress));
const PARTS = { faults: withFaults, memory: withoutFaults };

for (const part of positionals.length ? positionals : Object.keys(PARTS)) {
  if (!Object.hasOwn(PARTS, part)) throw new Error(`there is no part "${part}"; give faults or memory`);
  const { breaches, samples, ...counts } = await inWorld({}, (world) =>
    PARTS[part](world, { seed, faults, commands, report }),
  );
  if (samples)
    printTable(
      'Memory, MB',
      ['Commands', 'Daemon', 'WASM', "Worker's heap"],
      samples.map((sample) => Object.values(sample).map(number)),
    );
  console.log(counts, `\n${part}: ${breaches.length} breaches`, ...breaches.map((breach) => `\n${breach}`));
  if (breaches.length) process.exitCode = 1;
}
