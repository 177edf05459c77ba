// Prints the tables of docs/benchmarks.md, and draws its chart. See `./x` for the parts.

import { writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { ROOT } from '../lib/home.js';
import { inWorld } from '../lib/world.js';
import { footprint, longScreenshots, scaling, videoMemory } from './alone.js';
import { articles } from './articles.js';
import { chart } from './chart.js';
import { compareWindows } from './headed.js';
import { wholeLists } from './lists.js';
import { compareTimes, compareTokens } from './peers.js';
import { agentBrowser, ours, playwright } from './tools.js';
import { printTrips } from './trips.js';
import { rowsOn } from './work.js';

const PARTS = ['time', 'headed', 'tokens', 'scale', 'long', 'lists', 'video', 'idle', 'articles'];
const options = {
  pages: { type: 'string' },
  only: { type: 'string' },
  'no-playwright': { type: 'boolean' },
  released: { type: 'boolean' },
  trips: { type: 'boolean' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((part) => !PARTS.includes(part));
if (unknown) throw new Error(`there is no part "${unknown}"; give any of ${PARTS.join(', ')}`);
if (positionals.includes('articles') && !values.pages)
  throw new Error('articles needs --pages FOLDER; see docs/benchmarks.md');
const wants = (part) => positionals.length === 0 || positionals.includes(part);

const daemon = ['--session-idle', '1h'];
const session = (world) => world.session('--width', 1280, '--height', 900);

await inWorld({ daemon }, async (world) => {
  const agent = await session(world);
  const bsk = ours(world, agent);
  await bsk.navigate(world.site.page(''));
  // The debugging bar slides in.
  await sleep(1000);
  const viewport = await agent.value('[innerWidth, innerHeight]');
  const { product } = await world.person.send('Browser.getVersion');
  console.log(
    `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${product}, viewport ${viewport.join('×')}`,
  );

  const rows = rowsOn(world.site).filter(({ name }) => new RegExp(values.only ?? '').test(name));
  if (wants('headed') && !values.released) await compareWindows(world, bsk, values.only ?? '', values.trips);
  if (values.trips) return wants('time') && printTrips(world, bsk, rows);
  if (values.released) {
    return inWorld({ daemon, program: process.env.BSK_RELEASED_BIN }, async (earlier) => {
      const tools = [bsk, { ...ours(earlier, await session(earlier)), name: 'the release' }];
      if (wants('time')) await compareTimes(tools, rows);
      if (wants('tokens')) await compareTokens(world, tools);
    });
  }
  if (wants('time') || wants('tokens')) {
    const peers = [agentBrowser, ...(values['no-playwright'] ? [] : [playwright])].map((make) =>
      make(world.home.folder, viewport),
    );
    console.log(peers.map(({ name, version }) => `${name} ${version}`).join(', '));
    try {
      for (const peer of peers) await peer.start();
      const medians = wants('time') && (await compareTimes([bsk, ...peers], rows));
      if (medians && Object.keys(values).length === 0)
        writeFileSync(join(ROOT, 'docs/images/benchmark.svg'), chart(medians));
      if (wants('tokens')) await compareTokens(world, [bsk, ...peers]);
    } finally {
      await Promise.allSettled(peers.map((peer) => peer.stop()));
    }
  }
  if (wants('scale')) await scaling(world, bsk);
  if (wants('long')) await longScreenshots(world, bsk);
  if (wants('lists')) await wholeLists(world, agent);
  if (wants('articles') && values.pages) await articles(world, agent, values.pages);
  if (wants('video')) await videoMemory(world, bsk);
  if (wants('idle')) await footprint(world, bsk);
});
