// `extract`, and with `--all` the whole of a list. Each result is held against the page's source data.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { grids, orders } from '../evals/lib/grids.js';
import { libraries } from '../evals/lib/libraries.js';
import { sized, useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const [pages, { script }] = [grids(site), libraries(site)];
const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const file = (name) => readFileSync(join(world.home.folder, name), 'utf8');
const firsts = ({ rows }) => rows.map(([text]) => text);
const items = (from, to) => range(from, to).map((n) => `Item ${n}`);
const listed = (texts) => `<ul>${texts.map((text) => `<li>${text}`).join('')}</ul>`;

async function wholeGrid(html, data) {
  const agent = await world.visit(html);
  await agent.text('wait', '--text', 'A-3');
  const result = await agent.json('extract', '--all', '--out', 'rows.json');
  assert.deepEqual([result.complete, result.row_count, result.gap], [true, data.length, undefined]);
  assert.deepEqual(JSON.parse(file('rows.json')), data);
  return result;
}

for (const [name, page] of Object.entries(pages)) {
  test(`${name} is scrolled through from wherever it stands, and put back`, async () => {
    const size = sized(400, 5000);
    const agent = await world.visit(page(size));
    await agent.text('batch', 'wait --text A-3', 'wheel #grid --delta-y 2000');
    const offsets = () => agent.value(`[...grid.querySelectorAll('*')].map((each) => each.scrollTop).filter(Boolean)`);
    const before = await offsets();
    const { code, out, err } = await agent.run('extract', '--all');
    assert.deepEqual([code, err, JSON.parse(out)], [0, `complete: ${size} rows`, orders(size)]);
    assert.ok(before.length > 0);
    assert.deepEqual(await offsets(), before);
  });

  test(`the pages of ${name} are followed`, async () => {
    assert.equal(
      (await wholeGrid(page(130, 'pagination: true, paginationSize: 50, paginationPageSize: 50'), orders(130))).pages,
      3,
    );
  });
}

test('columns that are drawn only when they are scrolled to', () =>
  wholeGrid(pages['AG Grid']('40, 10'), orders(40, 10)));

test('rows that come from a server while it scrolls', () => {
  const { url, release } = site.hold();
  release();
  const source = `{ getRows: (asked) => fetch('${url}').then(() => asked.successCallback(data.slice(asked.startRow, asked.endRow), data.length)) }`;
  return wholeGrid(
    pages['AG Grid'](150, `rowData: undefined, rowModelType: 'infinite', cacheBlockSize: 40, datasource: ${source}`),
    orders(150),
  );
});

test('a virtual list whose rows are all alike', async () => {
  const react = `${script('react', 'umd/react.production.min.js')}${script('react-dom', 'umd/react-dom.production.min.js')}`;
  const agent =
    await world.visit(`${react}${script('react-window', 'dist/index-prod.umd.js')}<div id=t></div><script>ReactDOM.createRoot(t).render(React.createElement(
    ReactWindow.FixedSizeList, { height: 300, itemCount: 77, itemSize: 30 }, ({ style }) => React.createElement('div', { style }, 'Same')))</script>`);
  assert.deepEqual(firsts(await agent.json('extract', '#t', '--all')), Array(77).fill('Same'));
});

test('overlays are joined, and a grid that draws no more says so', async () => {
  const row = (n, cells) =>
    `<tr role=row aria-rowindex=${n}>${cells.map(([column, text, role = 'gridcell']) => `<td role=${role} aria-colindex=${column}>${text}`).join('')}`;
  const agent =
    await world.visit(`<style>td{width:80px;height:24px}table{position:absolute;top:30px}</style><div role=treegrid aria-rowcount=-1 style="position:relative">
    <div style="height:100px;overflow:auto;position:relative"><div style="height:9000px"><table role=presentation>${[
      2, 3,
    ]
      .map((n) =>
        row(n, [
          [1, ''],
          [2, `Item ${n}`],
        ]),
      )
      .join('')}</table></div></div>
    <table role=presentation style="top:0">${row(1, [
      [1, 'id', 'columnheader'],
      [2, 'name', 'columnheader'],
    ])}</table>
    <table role=presentation>${[2, 3].map((n) => row(n, [[1, `#${n}`]])).join('')}</table></div>`);
  for (const flags of [[], ['--all']]) {
    const { columns, rows, gap } = await agent.json('extract', ...flags);
    assert.deepEqual(
      [columns, rows],
      [
        ['id', 'name'],
        [
          ['#2', 'Item 2'],
          ['#3', 'Item 3'],
        ],
      ],
    );
    assert.match(gap, flags.length ? /does not draw them/ : /holds 3 rows of an unknown number/);
  }
  await world.visit(
    '<div><table><tr><th>id<th>name</table><div style="overflow:auto"><table><tr><td>1<td>Ada<tr><td><td><tr><td>2<td>Bo</table></div></div>',
  );
  assert.equal(await agent.text('extract', '--format', 'csv'), 'id,name\n1,Ada\n2,Bo');
});

test('a list of divs has a ref, columns and addresses, and is found from its items', async () => {
  const item = (
    n,
    label,
    state,
  ) => `<div class=item style="display:flex"><div class=main><div><a href=/i/${n}>Task ${n}</a> ${label}</div>
    <div class="is-${state}">#${n} opened by <b>ada</b></div></div><div class=side>${n * 2}</div></div>`;
  const agent = await world.visit(
    `<div id=many>${item(1, '', 'open')}${item(2, '<i class=label>bug</i>', 'shut')}${item(3, '', 'open')}</div><hr><div id=one>${item(9, '', 'open')}</div>`,
  );
  const expected = range(1, 4).map((n) => [
    `Task ${n}`,
    n === 2 ? 'bug' : '',
    `#${n} opened by ada`,
    `${n * 2}`,
    `${site.origin}/i/${n}`,
  ]);
  for (const target of [[await agent.ref('list:')], ['#many'], ['text=Task 2'], ['#many .item:first-child'], []])
    assert.deepEqual((await agent.json('extract', ...target)).rows, expected, String(target));
  assert.deepEqual((await agent.json('extract', '#one')).rows, [
    ['Task 9', '#9 opened by ada', '18', `${site.origin}/i/9`],
  ]);
});

test('the ref of a table or a list stays good when it is drawn anew', async () => {
  const agent = await world.visit(`<div id=app></div><button onclick="draw(1)">Bump</button><script>
    const draw = (n) => (app.innerHTML = '<table><tr><td>Count<td>' + n + '</table><div>' + [1, 2, 3].map((own) => '<div class=card><a href=/' + own + '>Card</a><div>' + own + '</div></div>').join('') + '</div>'); draw(0)</script>`);
  const refs = [await agent.ref('table:'), await agent.ref('list:')];
  assert.doesNotMatch(await agent.text('click', 'button'), /table|list|new refs/);
  assert.deepEqual((await agent.json('extract', refs[0])).rows, [['Count', '1']]);
  assert.equal((await agent.json('extract', refs[1])).row_count, 3);
});

/** Serves pages of a table, each with `pager(number)` under it. */
function paged(lists, pager) {
  const table = (texts) =>
    `<table><tr><th>Name${texts.map((text) => `<tr><td><a href="/${text.replace(' ', '/')}">${text}</a>`).join('')}</table>`;
  return site.route((request, response) => {
    const number = Number(new URL(request.url, site.origin).searchParams.get('page') ?? 1);
    if (!lists[number - 1]) return response.writeHead(500).end('Oops');
    return response
      .writeHead(200, { 'content-type': 'text/html; charset=utf-8' })
      .end(table(lists[number - 1]) + pager(number));
  });
}
const THREE = [items(0, 3), items(2, 5), ['Item 4']];
const nextLink = (last) => (n) =>
  `${n > 1 ? `<a href="?page=${n - 1}">Previous</a> ` : ''}${n < last ? `<a href="?page=${n + 1}">Next ›</a>` : 'Next'}`;

test('pages are followed by links, also in a read-only session, and twins at their joins are kept', async () => {
  const numbers = (n) =>
    `<p class=paginator>${[1, 2, 3].map((own) => (own === n ? `<span>${own}</span>` : `<a href="?page=${own}">${own}</a>`)).join(' ')}`;
  for (const [pager, flags] of [
    [nextLink(3), []],
    [numbers, ['--read-only']],
  ]) {
    const agent = await world.session(...flags);
    await agent.text('navigate', paged(THREE, pager));
    const result = await agent.json('extract', '--all');
    assert.deepEqual([firsts(result), result.complete, result.pages], [THREE.flat(), true, 3]);
    assert.deepEqual([result.columns, result.rows[1][1]], [['Name', 'Name link'], `${site.origin}/Item/1`]);
    assert.match((await agent.json('extract', '--all')).gap, /pages before the one that was open/);
  }
});

test('a failure, a circle and a limit keep the rows so far, and say that they are not all', async () => {
  const agent = await world.visit(paged(THREE.slice(0, 2), nextLink(9)));
  const failed = await agent.run('extract', '--all', '--format', 'csv', '--out', 'rows.csv');
  assert.match(failed.err, /^warning: incomplete, with 6 rows: the next page failed to load: .*500/);
  assert.equal(file('rows.csv').split('\n').length, 8);

  await world.visit(paged(THREE, (n) => `<a rel=next href="?page=${(n % 2) + 1}">On</a>`));
  const circle = await agent.json('extract', '--all');
  assert.deepEqual([circle.row_count, circle.complete, circle.gap], [6, false, '"On" led back to rows that were read']);

  for (const [max, complete] of [
    [3, false],
    [4, false],
    [7, true],
  ]) {
    await world.visit(paged(THREE, nextLink(3)));
    const result = await agent.json('extract', '--all', '--max-rows', max);
    assert.deepEqual([firsts(result), result.complete], [THREE.flat().slice(0, max), complete]);
  }
});

/** `more()` appends what the server has next, and `done()` is called after the last of it. */
const feed = (url, html) => `<ul id=list style="line-height:40px">${items(0, 30)
  .map((text) => `<li>${text}`)
  .join('')}</ul>${html}
  <script>let count = 30; const more = async () => { await fetch('${url}');
    for (const end = count + 30; count < end; ) list.insertAdjacentHTML('beforeend', '<li>Item ' + count++); if (count === 120) done() }</script>`;

test('an endless feed and "Load more" are read to their ends, and a read-only session presses nothing', async () => {
  const sentinel = `<div id=end></div><script>const watcher = new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && more());
    watcher.observe(end); const done = () => watcher.disconnect()</script><div style="height:2000px"></div>`;
  const button = `<button id=b onclick="log('pressed'); more()">Load more</button><script>const done = () => b.remove()</script>`;
  for (const html of [sentinel, button]) {
    const agent = await world.visit(feed(world.late(''), html));
    const result = await agent.json('extract', '--all');
    assert.deepEqual([firsts(result), result.complete, await agent.value('scrollY')], [items(0, 120), true, 0]);
  }
  assert.equal(site.take().length, 3);
  const reader = await world.session('--read-only');
  await reader.text('navigate', site.page(feed('/', button)));
  const { row_count: count, gap } = await reader.json('extract', '--all', '--next', '#b');
  assert.deepEqual(
    [count, gap, site.take()],
    [30, '"Load more" leads on, but a read-only session presses no button', []],
  );
});

test('cards that come in batches are one list, and their own buttons are not pressed', async () => {
  const card = (n) =>
    `<div class=card><h3>Item ${n}</h3>From $${n}<sup>99</sup> <button onclick="log('pressed')">Show more</button></div>`;
  const batch = (from) =>
    `<div class=batch style="display:grid;grid-template-columns:1fr 1fr">${range(from, from + 4)
      .map(card)
      .join('')}</div>`;
  const agent = await world.visit(`<h1>Shop</h1><div>${batch(0)}${batch(4)}</div>`);
  const { rows, complete } = await agent.json('extract', '--all');
  assert.deepEqual(
    [rows, complete, site.take()],
    [range(0, 8).map((n) => [`Item ${n}`, `From $${n}^99 Show more`]), true, []],
  );
});

test('--next names a control that is not known, and a form is not sent unasked', async () => {
  const turn = `onclick="t.innerHTML = '<li>Item ' + ++n + '<li>Item ' + ++n; disabled = n > 4"`;
  const agent = await world.visit(
    `<ul id=t><li>Item 0<li>Item 1</ul><button ${turn}>Onwards</button><script>n = 1</script>`,
  );
  assert.deepEqual(firsts(await agent.json('extract', '#t', '--next', await agent.ref('button'))), items(0, 6));
  await world.visit(`<form method=post>${listed(items(0, 3))}<button>Next</button></form>`);
  assert.match((await agent.json('extract', '--all')).gap, /sends a form/);
  assert.equal(site.requests.filter(({ method }) => method === 'POST').length, 0);
});

test('a "Next" that belongs to something else is not followed, or its rows are not taken', async () => {
  const other = site.page('<table><tr><th>Town<tr><td>Oslo</table>');
  const table = '<table><tr><th>Name<tr><td>Ada</table>';
  const agent = await world.visit(`${table}<p>${'Some words. '.repeat(40)}</p><a href="${other}">Next</a>`);
  const alone = await agent.json('extract', '--all');
  assert.deepEqual([alone.rows, alone.complete], [[['Ada']], true]);
  await world.visit(`${table}<a href="${other}">Next</a>`);
  const { rows, gap } = await agent.json('extract', '--all');
  assert.deepEqual([rows, gap], [[['Ada']], '"Next" led to a table with other columns']);
});

test('Ctrl-C keeps the rows so far, with secrets masked, and a failure before the first leaves the old file', async () => {
  const next = site.hold();
  const agent = await world.visit(
    `<input type=password value=correct-horse-7>${listed(['correct-horse-7', 'b', 'c'])}<button onclick="fetch('${next.url}')">Load more</button>`,
  );
  writeFileSync(join(world.home.folder, 'rows.csv'), 'old');
  const flags = ['--all', '--format', 'csv', '--out', 'rows.csv'];
  await agent.fails('selector_not_found', 'extract', '#none', ...flags, '--timeout', '100ms');
  assert.equal(file('rows.csv'), 'old');
  const running = agent.run('extract', ...flags);
  await next.asked;
  running.child.kill('SIGINT');
  const { code, err } = await running;
  assert.deepEqual([code, file('rows.csv')], [2, '•••\nb\nc\n']);
  assert.match(err, /incomplete: .*rows.csv has the first 3 rows/);
});
