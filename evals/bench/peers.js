// Time and tokens against the peers.

import assert from 'node:assert/strict';
import { getEncoding } from 'js-tiktoken';
import { serveRealPages } from '../lib/real.js';
import { geometricMean, median, number, printTable, spread } from '../lib/stats.js';
import { takeTurns } from './work.js';

/** Gives each row's name and the tools' medians. A tool that lacks a row's verb sits that one out. */
export async function compareTimes(tools, rows) {
  const [lines, medians] = [[], []];
  for (const row of rows) {
    const able = tools.filter((tool) => tool.batch || !row.name.startsWith('batch'));
    const times = await takeTurns(able, row);
    const [own, ...others] = times.map(median);
    const cells = tools.map((tool) => (able.includes(tool) ? spread(times[able.indexOf(tool)]) : ''));
    lines.push([row.name, ...cells, (own / others[0]).toFixed(2), row.target]);
    medians.push([row.name, own, ...others]);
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
