// How well `read` finds the article, by the method and on the pages of scrapinghub/article-extraction-benchmark.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { printTable } from '../lib/stats.js';

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': "default-src 'self' 'unsafe-inline' data:; script-src 'none'",
};

/** How often each run of four words is in a text. */
function shingles(text) {
  const [words, counts] = [text.match(/[\p{L}\p{N}_]+/gu) ?? [], new Map()];
  for (let at = 0; at < Math.max(1, words.length - 3); at++) {
    const run = words.slice(at, at + 4).join(' ');
    counts.set(run, (counts.get(run) ?? 0) + 1);
  }
  return counts;
}

const sum = (numbers) => [...numbers].reduce((all, each) => all + each, 0);

/** All that `read` printed counts, its first line and its remarks too, but for the addresses of links. */
export function score(markdown, expected) {
  const [got, wanted] = [shingles(markdown.replace(/\]\([^)\s]*\)/g, ']')), shingles(expected)];
  const shared = sum([...got].map(([run, count]) => Math.min(count, wanted.get(run) ?? 0)));
  return { precision: shared / sum(got.values()), recall: shared / sum(wanted.values()) };
}

/** `folder` has `expected.json`, with an `articleBody` for each id, and each page as `ID.html.gz`. */
export async function articles(world, agent, folder, onPage = () => {}) {
  const scores = [];
  for (const [id, expected] of Object.entries(JSON.parse(readFileSync(join(folder, 'expected.json'))))) {
    const html = gunzipSync(readFileSync(join(folder, `${id}.html.gz`)));
    await agent.text(
      'navigate',
      world.site.route((_, response) => response.writeHead(200, HEADERS).end(html)),
      '--no-changes',
    );
    const text = await agent.text('read', '--max-tokens', 1e6);
    scores.push(score(text, expected.articleBody ?? expected));
    await onPage(id, text, scores.at(-1));
  }
  const [precision, recall] = ['precision', 'recall'].map(
    (name) => sum(scores.map((each) => each[name])) / scores.length,
  );
  const figures = [precision, recall, (2 * precision * recall) / (precision + recall)].map((each) => each.toFixed(3));
  printTable('Articles', ['Pages', 'Precision', 'Recall', 'F1'], [[scores.length, ...figures]]);
}
