// Pages whose every row has a colour that tells its place, and reading those from a picture.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';

export const ROW = 20;
const MAKE_ROW = `const row = (n, more = '') => '<div style="height:${ROW}px;background:rgb(' + [n >> 8, n & 255, 77] + ');' + more + '"></div>';
  const rows = (from, to) => Array.from({ length: to - from }, (_, n) => row(from + n)).join('');`;
export const page = (body, script) =>
  `<title>Rows</title><body style="margin:0">${body}<script>${MAKE_ROW}${script}</script>`;
export const plain = (count) => page('<main id=m></main>', `m.innerHTML = rows(0, ${count})`);
export const stripe = (from, to, height = ROW) => Array.from({ length: to - from }, (_, n) => `${from + n}x${height}`);

/** A column from top to bottom as runs like `7x20`: a row's number, or else a colour, and its height. */
export function column({ data, width, height }, x) {
  const runs = [];
  for (let y = 0; y < height; y++) {
    const [red, green, blue] = data.subarray(4 * (y * width + x));
    const name = blue === 77 ? red * 256 + green : `#${Buffer.from([red, green, blue]).toString('hex')}`;
    if (runs.at(-1)?.[0] === name) runs.at(-1)[1]++;
    else runs.push([name, 1]);
  }
  return runs.map((run) => run.join('x'));
}

export async function shoot(agent, ...flags) {
  const result = await agent.json('screenshot', '--out', 'page.png', ...flags);
  const image = PNG.sync.read(readFileSync(result.path));
  assert.deepEqual([image.width, image.height], [result.width, result.height]);
  return Object.assign(image, { result });
}
