// `extract --all` on virtual grids, against a batch that turns the wheel and extracts, and against ten times the rows.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { grids, orders } from '../lib/grids.js';
import { median, number, printTable } from '../lib/stats.js';

const ROWS = 5000;
const RUNS = 3;

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export async function wholeLists(world, agent) {
  const lines = [];
  const memory = async () => number((await world.person.inWorker('engineMemory.buffer.byteLength')) / 1e6);
  for (const [name, page] of Object.entries(grids(world.site))) {
    const show = (size) => agent.text('batch', `navigate ${world.site.page(page(size))}`, 'wait --text A-3');
    const whole = async (size) => {
      await show(size);
      let result;
      const seconds = await timed(
        async () => (result = await agent.json('extract', '--all', '--out', 'rows.json', '--timeout', '20m')),
      );
      assert.deepEqual([result.complete, JSON.parse(readFileSync(result.path))], [true, orders(size)]);
      return seconds;
    };
    await world.person.stopWorker();
    await show(ROWS);
    // Each turn of the wheel goes as far as the rows that the grid draws at its start, which are sure to join.
    const drawn = (await agent.json('extract')).row_count;
    const height = await agent.value(`[...grid.querySelectorAll('[role=row]')].at(-1).offsetHeight`);
    const own = [];
    for (let run = 0; run < RUNS; run++) own.push(await whole(ROWS));
    const [before, large, after] = [await memory(), await whole(10 * ROWS), await memory()];
    const [turns, loops] = [Math.ceil(ROWS / drawn), []];
    for (const flag of ['', '--no-changes']) {
      await show(ROWS);
      const steps = Array.from({ length: turns }, () => [`wheel #grid --delta-y ${drawn * height} ${flag}`, 'extract']);
      loops.push(await timed(() => agent.json('batch', ...steps.flat())));
    }
    const against = (seconds) => `${number(seconds)} (${(median(own) / seconds).toFixed(2)})`;
    lines.push([
      name,
      number(median(own)),
      2 * turns,
      ...loops.map(against),
      `${number(large)} (${number(large / median(own))}×)`,
      `${before}, ${after}`,
    ]);
  }
  const head = [
    'Grid',
    '5,000 rows, s',
    'Steps',
    'The batch, s (ratio)',
    'With --no-changes',
    '50,000 rows, s',
    'WASM, MB',
  ];
  printTable('Whole lists', head, lines);
}
