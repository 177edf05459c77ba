// Figures that need no peer: how time and memory grow, and what it costs to be idle.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryOf } from '../lib/memory.js';
import { table, tall } from './pages.js';
import { median, number, printTable, spread } from '../lib/stats.js';

const IDLE_MS = 60_000;

async function repeat(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push((await work()).ms);
  return times;
}

/** WASM memory never shrinks, so this is the peak since the worker started. */
const engineMemory = async ({ person }) => number((await person.inWorker('engineMemory.buffer.byteLength')) / 1e6);

export async function scaling(world, bsk) {
  const lines = [];
  await world.person.stopWorker();
  for (const rows of [2500, 5000, 10_000, 20_000]) {
    await bsk.navigate(world.site.page(table(rows)));
    const [{ ms: first }, times] = [await bsk.snapshot(), await repeat(5, bsk.snapshot)];
    lines.push([
      number(rows),
      number(first),
      spread(times),
      number((1000 * median(times)) / rows),
      await engineMemory(world),
    ]);
  }
  printTable('Uncapped snapshots of a table', ['Rows', 'First, ms', 'Later, ms', 'µs a row', 'WASM, MB'], lines);
}

export async function longScreenshots(world, bsk) {
  const lines = [];
  await world.person.stopWorker();
  for (const height of [12_500, 25_000, 50_000, 100_000]) {
    const url = world.site.page(tall(height));
    await bsk.navigate(url);
    const own = await repeat(3, () => bsk.run('screenshot', '--full-page', '--out', 'long.png'));
    const view = await world.person.view(url);
    const clip = { x: 0, y: 0, width: await view.evaluate('document.body.clientWidth'), height, scale: 1 };
    const raw = await repeat(3, async () => {
      const start = performance.now();
      await view.screenshot({ clip, captureBeyondViewport: true });
      return { ms: performance.now() - start };
    });
    await view.detach();
    const ratio = (median(own) / median(raw)).toFixed(2);
    lines.push([number(height), number(median(own)), number(median(raw)), ratio, await engineMemory(world)]);
  }
  printTable('Long screenshots', ['Height, px', 'bsk, ms', 'One raw capture, ms', 'Ratio', 'WASM, MB'], lines);
}

export async function videoMemory(world, bsk) {
  const moving = `<script>setInterval(() => (document.body.firstChild.textContent = Date.now()), 100)</script>`;
  await world.person.stopWorker();
  await bsk.navigate(world.site.page(tall(1000) + moving));
  await bsk.run('video', 'start');
  const lines = [];
  for (let minute = 1; minute <= 10; minute++) {
    await sleep(60_000);
    await bsk.run('reload', '--no-changes');
    const { processInfo } = await world.person.send('SystemInfo.getProcessInfo');
    const browser = processInfo.reduce((sum, { id }) => sum + memoryOf(id, 'RssAnon'), 0);
    lines.push([minute, number(browser), await engineMemory(world)]);
  }
  const { out } = await bsk.run('video', 'stop', '--out', 'long.mp4');
  printTable(`Memory while recording ${out.trim().split('\n').at(-1)}`, ['Minute', 'Browser, MB', 'WASM, MB'], lines);
}

/** The share of a core that the browser's processes use for a while, in percent. A thread that ends meanwhile is left out. */
async function browserLoad({ person }) {
  const { processInfo } = await person.send('SystemInfo.getProcessInfo');
  const threads = processInfo
    .map(({ id }) => `/proc/${id}/task`)
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((id) => join(folder, id, 'schedstat')) : []));
  const milliseconds = (thread) => parseInt(readFileSync(thread, 'utf8')) / 1e6;
  const before = threads.filter(existsSync).map((thread) => [thread, milliseconds(thread)]);
  await sleep(IDLE_MS);
  const used = before.reduce(
    (sum, [thread, start]) => sum + (existsSync(thread) ? milliseconds(thread) - start : 0),
    0,
  );
  return (100 * used) / IDLE_MS;
}

export async function footprint(world, bsk) {
  await bsk.navigate('about:blank');
  const cold = await repeat(9, async () => {
    await world.bsk.text('daemon', 'stop');
    // The start must fall after the extension's eager search, at any point between two of its looks for a relay.
    await sleep(11_000 + Math.random() * 1750);
    return bsk.evaluate('1+1');
  });
  const relay = memoryOf((await world.bsk.json('status')).pid);
  const folder = await world.bsk.text('extension', 'path');
  const files = readdirSync(folder).filter((name) => name.endsWith('.wasm'));
  const [engine, pdfReader] = ['engine-', 'pdf-reader-']
    .map((start) => files.find((name) => name.startsWith(start)))
    .map((name) => (statSync(join(folder, name)).size / 1e6).toFixed(2));
  await world.bsk.text('session', 'stop', '--all');
  await world.bsk.text('daemon', 'stop');
  await sleep(20_000);
  const searching = await browserLoad(world);
  await world.person.set({ connect: false });
  await sleep(20_000);
  const off = await browserLoad(world);
  printTable(
    'Footprint',
    ['Figure', 'Value'],
    [
      ['First command, with the browser running and no relay, ms', spread(cold)],
      ['Idle relay, MB', relay],
      ['Engine (WASM), MB', engine],
      ['PDF reader (WASM), MB', pdfReader],
      ['`bsk`, MB', number(statSync(world.home.program).size / 1e6)],
      ['Whole idle browser while the extension looks for a relay, % of a core', searching.toFixed(2)],
      ['The same with the connection switched off, % of a core', off.toFixed(2)],
    ],
  );
}
