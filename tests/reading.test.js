// `read` cuts an article out of its page, and leaves other pages whole.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const prose = (name, count = 3) =>
  `<p>${name} is a sentence that goes on for long enough to be taken for running text, as prose does.</p>`.repeat(
    count,
  );
const links = (name) => `<ul>${[1, 2, 3].map((n) => `<li><a href=/${n}>${name} number ${n}</a>`).join('')}</ul>`;
const ARTICLE = '<meta property=og:type content=article>';
const frame = (content) => `<header><nav>${links('Menu')}</nav></header>${content}<footer>Imprint</footer>`;

async function check(html, kept, dropped) {
  const read = await (await world.visit(frame(html))).text('read');
  assert.deepEqual(
    [...kept, ...dropped, 'Menu', 'Imprint'].filter((word) => read.includes(word)),
    kept,
    read,
  );
  return read;
}

test('an article comes without what is around it and between its paragraphs, and says how to get that', async () => {
  const html = `<div class="page has-sidebar"><article><h1>Headline</h1><div class=story>${prose('Opening', 9)}
    <div class=share-bar>Tweet this</div><h2>Section</h2><ul><li>Point</ul><table><tr><td>Cell<td>7</table><p>Short.</p>
    <div class=related>${links('Elsewhere')}</div>${prose('Closing', 9)}</div></article>
    <div class=sidebar>${links('Popular')}</div><div id=comments>${prose('Opinion', 30)}</div></div>`;
  for (const head of [ARTICLE, '']) {
    const read = await check(
      head + html,
      ['Headline', 'Opening', 'Section', 'Point', 'Cell', 'Short', 'Closing'],
      ['Tweet', 'Elsewhere', 'Popular', 'Opinion'],
    );
    assert.match(read, /\(article only; `read body` gives all\)$/);
  }
  assert.match(await world.agent.text('read', 'body'), /Menu.*Tweet.*Popular.*Opinion.*Imprint$/s);
});

test('a thread, a manual, search results, a product and a ticket lose nothing', async () => {
  const post = (name, text) =>
    `<div class=post><span class=author>${name}</span><div class=post-content>${text}</div></div>`;
  await check(
    `${ARTICLE}<h1>Question</h1>${post('Ada', prose('Asking', 9))}${post('Bo', '<p>Restart it.</p>')}`,
    ['Question', 'Ada', 'Asking', 'Bo', 'Restart'],
    [],
  );
  await check(
    `<main><h1>Bug</h1>${prose('Report', 8)}<div class=comment>Fixed in 2.1</div></main>`,
    ['Report', 'Fixed in 2.1'],
    [],
  );
  await check(
    `${ARTICLE}<main><h1>Manual</h1>${prose('Intro', 9)}<aside>Warning</aside><pre>${'run --all\n'.repeat(6)}</pre><section id=cookies><h2>Cookies</h2>${links('Option')}</section></main>`,
    ['Intro', 'Warning', 'run --all', 'Cookies', 'Option'],
    [],
  );
  const result = (n) =>
    `<div class=result><h3><a href=/${n}>Hit ${n}</a></h3>${n < 9 ? prose('Snippet', 1) : ''}</div>`;
  await check(
    `<main><p>9 results</p>${[1, 2, 3, 4, 5, 6, 7, 8, 9].map(result).join('')}</main>`,
    ['9 results', 'Hit 1', 'Hit 9'],
    [],
  );
  await check(
    `${ARTICLE}<h1>Kettle</h1><p class=price>$19</p><div>In stock</div><div class=text>${prose('Praise', 9)}</div>`,
    ['$19', 'In stock', 'Praise'],
    [],
  );
  await check(
    `<main><div><h1>Ticket</h1>${prose('Problem', 9)}</div><aside><div>Owner</div><div>Grace</div></aside></main><div role=alert>Offline</div>`,
    ['Problem', 'Grace', 'Offline'],
    [],
  );
});

test('labels stay beside their values', async () => {
  const agent =
    await world.visit(`<dl><dt>Status<dd>Paid<dt>Due:<dd>Friday</dl><div style="display:flex"><div>Total</div><div><b>$40</b></div></div>
    <div style="display:grid;grid-template-columns:1fr 1fr"><span>Tax</span><span>$4</span><span>Ship</span><span>$0</span></div>
    <div><label style="display:block" for=n>Name</label><input id=n value=Ada style="display:block"></div><p><label>Town <input value=Oslo></label>`);
  const lines = (await agent.text('read')).split('\n').slice(1).filter(Boolean);
  assert.deepEqual(lines, [
    'Status: Paid',
    'Due: Friday',
    'Total | **$40**',
    'Tax | $4',
    'Ship | $0',
    'Name: Ada',
    'Town Oslo',
  ]);
});
