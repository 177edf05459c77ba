// Time and tokens against the peers. The tools take turns, so that a busy moment hits all alike.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { getEncoding } from 'js-tiktoken';
import { rustDocs } from '../lib/pages.js';
import { serveRealPages } from '../lib/real.js';
import { SMALL, table } from './pages.js';
import { geometricMean, median, number, printTable, spread } from '../lib/stats.js';

const WARM_UP = 3;
/** A browser goes on drawing after a command has ended, which must not be billed to the next tool. */
const PAUSE_MS = 100;

/** Gives each row's name and the tools' medians. */
export async function compareTimes({ site }, tools, only) {
  const [small, other, rows] = [site.page(SMALL), site.page(SMALL), site.page(table(2000))];
  const vec = `${site.folder('rust', rustDocs())}/std/vec/struct.Vec.html`;
  const shows = async (tool, script, text) => assert.ok((await tool.evaluate(script)).out.includes(text), tool.name);
  const counted = (tool, runs) => shows(tool, 'count.textContent', String(runs));
  // Name, target ratio, page, runs, the work, and a check that it was done.
  const WORK = [
    ['evaluate', 1, small, 60, (tool) => tool.evaluate('1+1')],
    ['click', 1, small, 60, (tool) => tool.click('#add'), counted],
    [
      'fill',
      1,
      small,
      60,
      (tool, run) => tool.fill('#City', `Oslo ${run}`),
      (tool, runs) => shows(tool, 'City.value', `Oslo ${runs - 1}`),
    ],
    ['click and see the result', 0.8, small, 60, (tool) => tool.clickAndSee('#add'), counted],
    ['snapshot, small page', 1, small, 60, (tool) => tool.snapshot()],
    ['viewport screenshot', 1, small, 40, (tool) => tool.screenshot()],
    ['navigate', 1, small, 40, (tool, run) => tool.navigate(run % 2 ? small : other)],
    ['snapshot, 2,000-row table', 0.2, rows, 7, (tool) => tool.snapshot()],
    ['snapshot, Rust docs: Vec', 0.2, vec, 7, (tool) => tool.snapshot()],
  ];
  const [lines, medians] = [[], []];
  for (const [name, target, page, runs, work, check] of WORK.filter(([name]) => name.includes(only ?? ''))) {
    const times = tools.map(() => []);
    for (const tool of tools) await tool.navigate(page).then(tool.snapshot);
    for (let run = 0; run < WARM_UP + runs; run++) {
      for (let turn = 0; turn < tools.length; turn++) {
        const index = (run + turn) % tools.length;
        await sleep(PAUSE_MS);
        const { ms } = await work(tools[index], run);
        if (run >= WARM_UP) times[index].push(ms);
      }
    }
    for (const tool of tools) await check?.(tool, WARM_UP + runs);
    const [own, ...others] = times.map(median);
    lines.push([name, ...times.map(spread), (own / others[0]).toFixed(2), target.toFixed(1)]);
    medians.push([name, own, ...others]);
  }
  const head = ['Work', ...tools.map((tool) => tool.name), `bsk / ${tools[1].name}`, 'Target'];
  printTable('Milliseconds: median (quartiles)', head, lines);
  return medians;
}

export async function compareTokens({ site }, tools) {
  const [{ pages, django }, encoding] = [await serveRealPages(site), getEncoding('o200k_base')];
  const [lines, ratios] = [[], []];
  try {
    for (const tool of tools) {
      await tool.navigate(`${django.url}/admin/`);
      await tool.fill('#id_username', django.user);
      await tool.fill('#id_password', django.password);
      await tool.clickAndSee('[type=submit]');
    }
    for (const [name, url] of Object.entries(pages)) {
      const counts = [];
      for (const tool of tools) {
        await tool.navigate(url);
        // These pages fade in and draw their charts after they have loaded.
        await tool.evaluate('new Promise((resolve) => setTimeout(resolve, 1500))');
        const { out } = await tool.snapshot();
        assert.doesNotMatch(out, /Log in \| Django/, tool.name);
        counts.push(encoding.encode(out).length);
      }
      ratios.push(counts[0] / counts[1]);
      lines.push([name, ...counts.map(number), ratios.at(-1).toFixed(2)]);
    }
  } finally {
    await django.stop();
  }
  lines.push(['Geometric mean', ...tools.map(() => ''), geometricMean(ratios).toFixed(2)]);
  printTable(
    'Tokens (o200k) of an uncapped snapshot',
    ['Page', ...tools.map((tool) => tool.name), `bsk / ${tools[1].name}`],
    lines,
  );
}
