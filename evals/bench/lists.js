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
    const steps = Array(Math.ceil(ROWS / drawn))
      .fill([`wheel #grid --delta-y ${drawn * height} --no-changes`, 'extract'])
      .flat();
    const [own, loop] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      own.push(await whole(ROWS));
      await show(ROWS);
      loop.push(await timed(() => agent.json('batch', ...steps)));
    }
    const [before, large] = [await memory(), await whole(10 * ROWS)];
    const ratios = [median(own) / median(loop), large / median(own)].map((ratio) => ratio.toFixed(2));
    lines.push([
      name,
      number(median(own)),
      `${number(median(loop))} (${steps.length} steps)`,
      ratios[0],
      number(large),
      ratios[1],
      `${before}, ${await memory()}`,
    ]);
  }
  printTable(
    'Whole lists',
    ['Grid', '5,000 rows, s', 'The batch, s', 'Ratio', '50,000 rows, s', 'Ratio', 'WASM after each, MB'],
    lines,
  );
}
