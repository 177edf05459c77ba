// The rows of the benchmark of time, and how tools take turns at one, so that a busy moment hits all alike.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startGitea } from '../lib/gitea.js';
import { startJupyter } from '../lib/jupyter.js';
import { rustDocs } from '../lib/pages.js';
import { COUNTER, FIELDS, SMALL, table } from './pages.js';

const WARM_UP = 3;
/** A browser goes on drawing after a command has ended, which must not be billed to the next tool. */
const PAUSE_MS = 100;
/** After a fixed pause, each command would come at the same moment of the browser's frame. */
const FRAME_MS = 1000 / 60;

export const shows = async (tool, script, text) =>
  assert.ok((await tool.evaluate(script)).out.includes(text), `${tool.name}: ${script} is not ${text}`);
export const counted = (tool, runs) => shows(tool, 'count.textContent', String(runs));

async function giteaIssue() {
  const app = await startGitea();
  await app.api('/user/repos', { name: 'shop', auto_init: true });
  await app.api('/repos/ada/shop/issues', { title: 'The cart forgets its items', body: 'After a reload it is empty.' });
  for (let count = 1; count <= 5; count++) await app.api('/repos/ada/shop/issues/1/comments', { body: `Try ${count}` });
  return { ...app, url: `${app.url}/ada/shop/issues/1`, ready: 'Try 5' };
}

async function jupyterLauncher() {
  const files = Object.fromEntries(Array.from({ length: 20 }, (_, count) => [`notes-${count}.txt`, 'x']));
  return { ...(await startJupyter(files)), ready: 'notes-9' };
}

/** Each row has a target ratio, `open` for its page, the work, and perhaps a check that this was done. */
export function rowsOn(site) {
  const on = (html) => () => ({ url: site.page(html) });
  const [small, others] = [on(SMALL), [site.page(SMALL), site.page(SMALL)]];
  const vec = () => ({ url: `${site.folder('rust', rustDocs())}/std/vec/struct.Vec.html` });
  const steps = (run) =>
    Array.from({ length: 10 }, (_, step) => [
      ['fill', `#${FIELDS[step % FIELDS.length]}`, `v${run}-${step}`],
      ['click', '#add'],
    ]).flat();
  const row = (name, target, open, runs, work, check) => ({ name, target, open, runs, work, check });
  const [see, snapshot] = [(tool) => tool.clickAndSee('#add'), (tool) => tool.snapshot()];
  return [
    row('evaluate', 1, small, 60, (tool) => tool.evaluate('1+1')),
    row('click', 1, small, 60, (tool) => tool.click('#add'), counted),
    row(
      'fill',
      1,
      small,
      60,
      (tool, run) => tool.fill('#City', `Oslo ${run}`),
      (tool, runs) => shows(tool, 'City.value', `Oslo ${runs - 1}`),
    ),
    row('click and see the result', 0.6, small, 60, see, counted),
    row('the same above 2,000 rows', 0.05, on(COUNTER + table(2000)), 7, see, counted),
    row('snapshot, small page', 0.6, small, 60, snapshot),
    row('screenshot', 0.9, small, 40, (tool) => tool.screenshot()),
    row('navigate', 1, small, 40, (tool, run) => tool.navigateAndReport(others[run % 2])),
    row(
      'batch of 20',
      0.7,
      small,
      20,
      (tool, run) => tool.batch(steps(run)),
      (tool, runs) => counted(tool, 10 * runs),
    ),
    row('snapshot, 2,000 rows', 0.12, on(table(2000)), 7, snapshot),
    row('snapshot, Rust docs: Vec', 0.12, vec, 7, snapshot),
    row('observe, JupyterLab', 1, jupyterLauncher, 20, (tool) => tool.observe()),
    row('observe, Gitea', 1, giteaIssue, 20, (tool) => tool.observe()),
  ];
}

/** Gives each tool's times. */
export async function takeTurns(tools, { open, runs, work, check }) {
  const [{ url, ready, stop }, times] = [await open(), tools.map(() => [])];
  try {
    for (const tool of tools) {
      await tool.navigate(url);
      while (!(await tool.snapshot()).out.includes(ready ?? '')) await sleep(PAUSE_MS);
    }
    for (let run = 0; run < WARM_UP + runs; run++) {
      for (let turn = 0; turn < tools.length; turn++) {
        const index = (run + turn) % tools.length;
        if (times[index].length === tools[index].maxRuns) continue;
        await sleep(PAUSE_MS + Math.random() * FRAME_MS);
        const { ms } = await work(tools[index], run);
        if (run >= WARM_UP) times[index].push(ms);
      }
    }
    for (const [index, tool] of tools.entries()) await check?.(tool, WARM_UP + times[index].length);
    for (const tool of stop ? tools : []) await tool.navigate('about:blank');
  } finally {
    await stop?.();
  }
  return times;
}
