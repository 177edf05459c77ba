// A list or a table of which the page holds only a part says so, and a whole one does not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { libraries } from '../evals/lib/libraries.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { script, style } = libraries(world.site);
const times = (length, make) => Array.from({ length }, (_, n) => make(n)).join('');
const rows = (length, more = () => '') => times(length, (n) => `<div style="height:20px;${more(n)}">Row ${n}</div>`);
const pane = (content) => `<div id=t style="height:200px;overflow:auto">${content}</div>`;

/** Whether `observe`, `read` and `extract` each say that `#t` is partial. */
async function marks(agent) {
  const said = async (command) => (await agent.text(command, '#t')).includes('(partial: ');
  return [await said('observe'), await said('read'), (await agent.json('extract', '#t')).gap !== undefined];
}

/** Shows each case in the same document, which is quicker than a page each. */
async function check(cases, expected) {
  const agent = await world.visit('');
  for (const [name, html] of Object.entries(cases)) {
    await agent.value(`document.body.innerHTML = ${JSON.stringify(html)}, 0`);
    assert.deepEqual(await marks(agent), Array(3).fill(expected), name);
    assert.equal((await agent.text('observe')).match(/\(partial: /g)?.length ?? 0, Number(expected), name);
  }
}

test('each way of drawing only some rows', () =>
  check(
    {
      'placed rows': pane(
        `<div style="height:9000px;position:relative">${rows(12, (n) => `position:absolute;top:${20 * n}px`)}</div>`,
      ),
      padding: pane(`<div style="padding-bottom:9000px">${rows(12)}</div>`),
      'a spacer row': pane(
        `<table><thead><tr><th>Name<tbody>${times(12, (n) => `<tr><td>Row ${n}`)}<tr><td style="height:9000px"></table>`,
      ),
      'a sizer beside the rows': `<style>.sizer{height:9000px}</style>${pane(`<div style="position:absolute">${rows(12)}</div><div class=sizer></div>`)}`,
      'one row short': pane(`<div style="height:260px">${rows(12)}</div>`),
      'the window as the scroller': `<div id=t style="height:90000px">${rows(60)}</div>`,
      'a row count': '<table id=t aria-rowcount=90><tr><td>a<td>b</table>',
      'an unknown row count': '<table id=t aria-rowcount=-1><tr><td>a<td>b</table>',
      'a column count': '<table id=t aria-colcount=9><tr><td>a<td>b</table>',
      'a set size': '<ul id=t><li aria-setsize=90>a<li aria-setsize=90>b</ul>',
    },
    true,
  ));

test('whole lists with room around them', () =>
  check(
    {
      scrolled: pane(rows(40)),
      'padded by a style sheet': `<style>.list{padding:100px 0;margin:80px 0}</style>${pane(`<div class=list>${rows(40)}</div>`)}`,
      'followed by a picture': pane(`<div>${rows(12)}</div><canvas height=900></canvas>`),
      'in a tall box': `<div id=t style="height:9000px">${rows(5)}</div>`,
      'beside a longer column': `<div style="display:flex"><nav id=t>${rows(60)}</nav><main>${rows(200)}</main></div>`,
      counted: '<table id=t aria-rowcount=1 aria-colcount=3><tr><td colspan=2>a<td>b</table>',
    },
    false,
  ));

const LIBRARIES = {
  'react-window': (
    count,
  ) => `${script('react', 'umd/react.production.min.js')}${script('react-dom', 'umd/react-dom.production.min.js')}
    ${script('react-window', 'dist/index-prod.umd.js')}<div id=t></div><script>ReactDOM.createRoot(t).render(React.createElement(
      ReactWindow.FixedSizeList, { height: 300, itemCount: ${count}, itemSize: 30 }, ({ index, style }) => React.createElement('div', { style }, 'Row ' + index)))</script>`,
  Tabulator: (
    length,
  ) => `${style('tabulator-tables', 'dist/css/tabulator.min.css')}${script('tabulator-tables', 'dist/js/tabulator.min.js')}
    <div id=t></div><script>new Tabulator(t, { height: 300, autoColumns: true, data: Array.from({ length: ${length} }, (_, n) => ({ name: 'Row ' + n, n })) })</script>`,
};
for (const [name, html] of Object.entries(LIBRARIES)) {
  test(name, async () => {
    for (const count of [11, 500]) {
      const agent = await world.visit(html(count));
      await agent.text('wait', '--text', 'Row 3');
      assert.deepEqual(await marks(agent), Array(3).fill(count === 500));
    }
    await world.agent.text('wheel', '#t', '--delta-y', 90_000);
    await world.agent.text('wait', '--text', 'Row 499');
    assert.deepEqual(await marks(world.agent), [true, true, true]);
  });
}

test('what just fits our limits is whole', async () => {
  const table = (id, columns) =>
    `<table id=${id} border=1>${times(2, () => `<tr><td>a<td colspan=${columns - 1}>b`)}</table>`;
  const agent = await world.visit(
    `<select>${times(5000, (n) => `<option>${n}`)}</select>${table('fits', 1000)}${table('wider', 1001)}`,
  );
  assert.doesNotMatch(await agent.text('observe'), /5,000/);
  assert.match((await agent.fails('option_not_found', 'select', 'select', '--value', 'x')).message, /does not exist/);
  const said = async (target) => JSON.stringify(await agent.json('extract', target)).includes('cut after 1000 columns');
  assert.deepEqual([await said('#fits'), await said('#wider')], [false, true]);
});

test('what our own limits cut is marked too', async () => {
  const agent =
    await world.visit(`<select>${times(5001, (n) => `<option>${n}`)}</select><input placeholder="${'a'.repeat(1001)}" aria-label=A>
    <ul><li>${times(51, (n) => `<div>cell ${n}</div>`)}</ul>${times(12, () => '<a href=#>Twin</a>')}
    <button onclick="for (const n of [1, 2, 3, 4, 5]) reportError(n)">Go</button>`);
  assert.match(await agent.text('observe'), /over 5,000 options.*a…"/s);
  assert.match((await agent.fails('option_not_found', 'select', 'select', '--value', '5000')).message, /first 5,000/);
  assert.match(await agent.text('extract', 'ul'), /cell 50/);
  assert.match((await agent.fails('ambiguous_target', 'click', 'a')).message, /\(2 more\)$/);
  assert.match(await agent.text('click', 'button'), /\(2 page errors not shown\)/);
});
