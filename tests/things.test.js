// Pages that redraw, and that show state by style: what their refs mean, and what `observe` makes of them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const body = (text) => text.split('\n').slice(1).join('\n').replace(/@e\d+/g, '@e');
const seen = async (html, ...flags) => body(await (await world.visit(html)).text('observe', ...flags)).split('\n');
const refsOf = (text, role) => [...text.matchAll(new RegExp(`(@e\\d+) ${role}`, 'g'))].map(([, ref]) => ref);

/** An app that draws all of itself anew from `rows`, of which each is a sender and a subject. */
const mail = (rows) => `<div id=app></div><script>let rows = ${JSON.stringify(rows)}; const picked = new Set();
  const pick = (index) => { picked.add(rows[index]); log(rows[index]); draw() };
  const draw = () => app.innerHTML = '<button onclick="draw()">Refresh</button>' + rows.map((row, index) =>
    '<div style="display:flex;gap:9px;cursor:pointer"><div><input type=checkbox onchange="pick(' + index + ')"' +
    (picked.has(row) ? ' checked' : '') + '></div><div>' + row.join('</div><div>') + '</div></div>').join('');
  draw()</script>`;

test('a ref outlives a redraw, and the report has only what changed', async () => {
  const agent = await world.visit(
    mail([
      ['Mira', 'Lunch'],
      ['Tom', 'Contract'],
      ['Mira', 'Photos'],
    ]),
  );
  const [lunch, , photos] = refsOf(await agent.text('observe'), 'checkbox');
  assert.equal(body(await agent.text('click', 'text=Refresh')), 'nothing changed');
  assert.equal(body(await agent.text('check', photos)), '~ @e clickable @e checkbox [checked] near="Mira" "Photos"');
  await agent.value('rows.reverse(), draw(), 0');
  await agent.text('check', lunch);
  assert.deepEqual(site.take(), ['Mira,Photos', 'Mira,Lunch']);
});

test('a deleted lookalike stays stale', async () => {
  const agent = await world.visit(
    mail([
      ['Mira', 'Lunch'],
      ['Mira', 'Lunch'],
      ['Tom', 'Contract'],
      ['Ida', 'Hello'],
    ]),
  );
  const [first, , tom, ida] = refsOf(await agent.text('observe'), 'checkbox');
  await agent.value('rows = [rows[1], rows[3], ["Tom", "Invoice"]], draw(), 0');
  for (const ref of [first, tom]) await agent.fails('ref_not_found', 'check', ref);
  await agent.text('check', ida);
  assert.deepEqual(site.take(), ['Ida,Hello']);
});

test("a form that shows the next record, and the next dialog's Yes, get new refs", async () => {
  const agent = await world.visit(`<h1>Customer</h1><div id=form></div><script>
    const show = (name) => (form.innerHTML = '<label>Name <input value=' + name + '></label><button onclick="ask()">Delete</button>');
    const ask = () => {
      document.body.insertAdjacentHTML('beforeend', '<dialog id=sure><p>Sure?</p><button onclick="sure.remove()">Yes</button></dialog>');
      sure.showModal();
    };
    show('Ada')</script>`);
  const remove = await agent.ref('button "Delete"');
  const [yes] = refsOf(await agent.text('click', remove), 'button "Yes"');
  await agent.text('click', yes);
  await agent.value('show("Ken"), 0');
  await agent.fails('ref_not_found', 'click', remove);
  await agent.text('click', 'text=Delete');
  await agent.fails('ref_not_found', 'click', yes);
});

test('a counter does not make its row another record', async () => {
  const row = (name) => `<li><span>1</span> ${name} <button onclick="log('${name}')">Edit</button>`;
  const agent = await world.visit(`<ul>${row('Backlog')}${row('Done')}</ul>`);
  const ref = await agent.ref('button "Edit"');
  await agent.value('document.querySelector("span").textContent++');
  await agent.text('click', ref);
  assert.deepEqual(site.take(), ['Backlog']);
});

test('rows show what is bold, struck, ticked or attached', async () => {
  const icon = (name) => `<svg class=icon-${name} width=9 height=9></svg>`;
  const row = (html, style = '') => `<li style="${style}"><div><input type=checkbox></div>${html}`;
  assert.deepEqual(
    await seen(`<ul>${row('Lunch', 'font-weight:700')}${row(`Photos ${icon('clip')}`)}${row('<s>Hello</s>')}
      ${row('Plan <i title=Urgent style="display:inline-block;width:9px;height:9px"></i>')}</ul>
      <p><a href=/a>${icon('check')} bug</a></p>`),
    [
      '@e checkbox near="Lunch" [bold]',
      '@e checkbox near="Photos" [icon=clip]',
      '@e checkbox near="Hello" [struck]',
      '@e checkbox near="Plan" img "Urgent"',
      '@e link "bug" [icon=check]',
    ],
  );
});

test('tabs, sorting, swatches and icon fonts', async () => {
  const tabs = (style) => `<p><button>A</button><button ${style}>B</button><button>C</button></p>`;
  assert.deepEqual(
    await seen(`${tabs('class="tab active"')}${tabs('style="color:red"')}
      <table><tr><th aria-sort=descending>Qty<th>City</table>
      <p><button style="background:#36c;width:20px;height:20px"></button></p>
      <p><button><span class=m style="font-family:'Material Icons'">delete_forever</span> Remove</button></p>`),
    [
      '@e button "A" @e button "B" [selected] @e button "C"',
      '@e button "A" @e button "B" [highlighted] @e button "C"',
      '@e table:',
      '  "Qty" [sort=descending] | "City"',
      '@e button [color=blue #3366cc]',
      '@e button "Remove"',
    ],
  );
});

test('a drawn switch is on or off, and can be checked', async () => {
  const agent = await world.visit(`<style>.t{width:40px;height:20px;border-radius:10px;position:relative;cursor:pointer}
    .t div,.p::after{content:'';position:absolute;left:2px;width:16px;height:16px}.x div,.x.p::after{left:22px}</style>
    <div style="display:flex"><div>Digest</div><div class=t onclick="log(classList.toggle('x'))"><div></div></div></div>
    <div style="display:flex"><div>Sounds</div><div class="t p x" onclick="log(classList.toggle('x'))"></div></div>`);
  assert.deepEqual(body(await agent.text('observe')).split('\n'), [
    '"Digest" @e clickable [off] near="Digest"',
    '"Sounds" @e clickable [on] near="Sounds"',
  ]);
  await agent.text('batch', 'check text=Digest', 'check text=Digest', 'uncheck text=Sounds');
  assert.deepEqual(site.take(), ['true', 'false']);
});

test('a dimmed button that takes no clicks is disabled, and a field that hides behind its label is not', async () => {
  assert.deepEqual(
    await seen(`<div onclick="log()" style="cursor:pointer;opacity:.4;pointer-events:none">Archive</div>
      <label><input type=checkbox style="position:absolute;opacity:0;pointer-events:none">Digest</label>`),
    ['@e clickable "Archive" [disabled]', '@e checkbox "Digest"'],
  );
});

test('submenus, handles, maps, roving rows and listeners in shadow roots have refs, and phantoms have none', async () => {
  assert.deepEqual(
    await seen(`<p tabindex=0 aria-haspopup=true>Open with</p><p><span style="cursor:grab">☰</span> One</p>
      <div style="cursor:grab;height:50px"><img role=button alt=Marker title=Depot width=20 height=20></div>
      <ul><li><span tabindex=-1>notes.txt</span></ul><input aria-hidden=true style="opacity:0">
      <p inert><button>Later</button></p><div id=host></div>
      <script>const root = host.attachShadow({ mode: 'open' }); root.innerHTML = '<p>plain</p><p>Press</p>';
      root.lastChild.addEventListener('click', () => {})</script>`),
    [
      '@e clickable "Open with" [popup]',
      '@e draggable "☰" "One"',
      '@e draggable @e button "Marker" title="Depot"',
      '@e clickable "notes.txt"',
      '@e button "Later" [inert]',
      '"plain"',
      '@e clickable "Press"',
    ],
  );
});

test('the drawn box and the star in a row that takes clicks have refs of their own', async () => {
  const row = (name) => `<div style="display:flex;gap:9px;cursor:pointer" onclick="log('row')">
    <div style="width:14px;height:14px;border:1px solid" onclick="event.stopPropagation(); log('box ${name}')"></div>
    <div onclick="event.stopPropagation(); log('star ${name}')">★</div><div>${name}</div><div>Lunch</div></div>`;
  const agent = await world.visit(['Ada', 'Ken', 'Ida'].map(row).join(''));
  const [, box, star] = refsOf(await agent.text('observe', '--find', 'Ken'), 'clickable');
  await agent.text('batch', `click ${box}`, `click ${star}`);
  assert.deepEqual(site.take(), ['box Ken', 'star Ken']);
});

test('a list that lies over a modal is not behind it', async () => {
  assert.deepEqual(
    await seen(`<p>page</p><div role=dialog aria-modal=true style="position:fixed;inset:0">Size</div>
      <div role=listbox style="position:fixed;top:90px;z-index:2"><div role=option>Large</div></div>`),
    ['modal dialog:', '  "Size"', 'listbox:', '  @e option "Large"', '(the modal blocks the page behind it: 1 line)'],
  );
});

test('--find gives the record that owns a line', async () => {
  const card = (name) =>
    `<article><p>${name}</p><p>a</p><p>b</p><p>Due ${name.length}</p><textarea></textarea></article>`;
  assert.deepEqual((await seen(card('Ada') + card('Grace'), '--find', 'Due 5')).slice(0, 2), [
    '(1 line with "Due 5")',
    '"Grace"',
  ]);
});
