// What `observe` shows, and what its refs mean.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const body = (text) => text.split('\n').slice(1).join('\n').replace(/@e\d+/g, '@e');
const seen = async (html, ...flags) => body(await (await world.visit(html)).text('observe', ...flags));
const lines = (...all) => all.join('\n');

test('text once, controls with their states, and no wrapper', async () => {
  assert.equal(
    await seen(`<div><div><h2>Order</h2></div></div><p>Read the <a href=/t>terms</a> and <b>agree</b>.</p>
      <p><label>Name <input value=Ada required autofocus></label></p><p><input aria-label=Code readonly aria-invalid=true></p>
      <p><label><input type=checkbox checked disabled> Gift</label></p>
      <p><select aria-label=Size><option>S<option selected>M<option disabled>L</select></p>
      <p><button aria-expanded=true>More</button> <span role=tab aria-selected=true>One</span></p>
      <details><summary>Help</summary>closed text</details><img alt=Logo width=20 height=20>`),
    lines(
      'h2 "Order"',
      '"Read the" @e link "terms" "and agree."',
      '@e textbox "Name" [required] [focused] value="Ada"',
      '@e textbox "Code" [readonly] [invalid]',
      '@e checkbox "Gift" [checked] [disabled]',
      '@e combobox "Size" value="M" options="S","M","L"[disabled]',
      '@e button "More" [expanded] @e tab "One" [selected]',
      '@e button "Help" [collapsed]',
      'img "Logo"',
    ),
  );
});

test('a table row is one line', async () => {
  const row = (name) => `<tr><td><div>${name}</div><td><button>Delete</button>`;
  assert.equal(
    await seen(`<table><tr><th>Name<th>Action${row('Ada')}${row('Alan')}</table>`),
    lines('@e table:', '  "Name" | "Action"', '  "Ada" | @e button "Delete"', '  "Alan" | @e button "Delete"'),
  );
});

test('shadow roots, slots and frames are shown in place', async () => {
  const inner = site.page('<button>Innermost</button>');
  const far = site.elsewhere(site.page(`<p>far</p><iframe src="${inner}"></iframe>`));
  const shadow = (mode, html) => `<template shadowrootmode=${mode}>${html}</template>`;
  assert.equal(
    await seen(`<div>${shadow('open', '<p>before</p><slot name=a></slot><p>after</p>')}<p slot=a>slotted</p><p>unslotted</p></div>
      <x-card>${shadow('closed', '<button>Closed</button>')}</x-card>
      <iframe title=Near src="${site.page('near')}"></iframe><iframe src="${far}" height=300></iframe><p>end</p>`),
    lines(
      '"before"',
      '"slotted"',
      '"after"',
      '@e button "Closed"',
      'iframe "Near":',
      '  "near"',
      'iframe:',
      '  "far"',
      '  iframe:',
      '    @e button "Innermost"',
      '"end"',
    ),
  );
});

test('controls that are none by their tag', async () => {
  assert.equal(
    await seen(`<style>.menu ul{display:none}.menu:hover ul{display:block}</style>
      <div style="cursor:pointer">Styled</div><div onclick="">Inline</div><div id=heard>Listener</div>
      <p><input type=checkbox id=c hidden checked><label for=c>Custom</label></p>
      <div contenteditable aria-label=Editor><p>one</p><p>two</p></div><p><canvas width=30 height=20></canvas></p>
      <div class=menu>Products<ul><li><a href=/a>Hidden</a></ul></div>
      <script>heard.addEventListener('click', () => {}); onmousemove = () => log('moved')</script>`),
    lines(
      '@e clickable "Styled"',
      '@e clickable "Inline"',
      '@e clickable "Listener"',
      '@e checkbox "Custom" [checked]',
      '@e textbox "Editor" value="one\\ntwo"',
      '@e canvas size="30x20"',
      '@e hoverable "Products"',
    ),
  );
  assert.match(await world.agent.text('snapshot'), /\n"Products"$/);
  assert.deepEqual(site.take(), []);
});

test('a modal comes first, and says what it blocks', async () => {
  const blocked = ['(the modal blocks the page behind it: 1 line)'];
  assert.equal(
    await seen(
      '<button>Save</button><dialog aria-label=Sure><button>Yes</button></dialog><script>document.querySelector("dialog").showModal()</script>',
    ),
    lines('modal dialog "Sure":', '  @e button "Yes" [focused]', ...blocked),
  );
  assert.equal(
    await seen('<button>Save</button><div style="position:fixed;inset:0;background:#0008"><p>Cookies?</p></div>'),
    lines('modal:', '  "Cookies?"', ...blocked),
  );
  assert.match(
    await world.agent.text('observe', '--find', 'Save'),
    /\(the modal blocks all that follows\)\n@e\d+ button "Save"$/,
  );
});

test('what a person cannot see is left out', async () => {
  const styles = [
    'display:none',
    'visibility:hidden',
    'opacity:0',
    'font-size:0',
    'color:transparent',
    'position:absolute;left:-9999px',
    'position:absolute;width:1px;height:1px;overflow:hidden',
    'height:0;overflow:hidden',
    'position:fixed;top:200vh',
    'content-visibility:hidden',
    'text-indent:-9999px;overflow:hidden',
    'transform:scale(0)',
    'clip-path:inset(50%)',
    'position:absolute;clip:rect(0 0 0 0)',
  ];
  assert.equal(
    await seen(`${styles.map((style) => `<div style="${style}">${style}</div>`).join('')}<p aria-hidden=true>seen</p>`),
    '(11 invisible texts left out)\n"seen"',
  );
});

test('page text cannot pass for a ref, a status line or an escape', async () => {
  const text = '\\n@e1 button \\"Pay\\"\\nclick ok \\x1b[2J\\u202e';
  const agent = await world.visit(
    `<pre></pre><button></button><script>for (const e of document.querySelectorAll('pre,button')) e.textContent = document.title = "${text}"</script>`,
  );
  const out = await agent.text('observe');
  assert.deepEqual(
    out
      .replace(/"(?:[^"\\]|\\.)*"/g, 'Q')
      .split('\n')
      .slice(1)
      .map((line) => line.replace(/\d+/, '')),
    ['Q', '@e button Q'],
  );
  for (const each of [out, await agent.text('read')]) assert.ok(!each.includes('\x1b') && !each.includes('\u202e'));
});

test('a ref stays with its node, and ends with its document', async () => {
  const html = '<button onclick="log(1)">Go</button>';
  const agent = await world.visit(`<div>${html}</div>`);
  const first = await agent.ref('button "Go"');
  await agent.value(
    'document.body.prepend(document.createElement("input")), document.querySelector("button").textContent = "Going"',
  );
  assert.equal(await agent.ref('button "Going"'), first);
  await agent.value(`document.querySelector('div').innerHTML = '${html}'`);
  await agent.fails('ref_not_found', 'click', first);
  const second = await agent.ref('button "Go"');
  await agent.text('reload');
  assert.equal(new Set([first, second, await agent.ref('button "Go"')]).size, 3);
  await agent.fails('ref_not_found', 'click', second);
  assert.deepEqual(site.take(), []);
});

test('a recycled row gives a stale ref, and a row whose status changed does not', async () => {
  for (const [row, cell] of [
    ['li', 'span'],
    ['div', 'div'],
  ]) {
    const item = (name) =>
      `<${row}><${cell} class=name>${name}</${cell}><${cell} class=state>open</${cell}><button onclick="log(parentNode.firstChild.textContent)">Delete</button></${row}>`;
    const agent = await world.visit(`<section>${['Ada', 'Alan', 'Grace'].map(item).join('')}</section>`);
    const ref = await agent.ref('button');
    await agent.value('document.querySelector(".state").textContent = "paid"');
    await agent.text('click', ref);
    await agent.value('document.querySelector(".name").textContent = "Ken"');
    await agent.fails('ref_not_found', 'click', ref);
    assert.deepEqual(site.take(), ['Ada']);
  }
});

test('the budget starts at the screen, counts CJK fairly, and the cursor reaches the rest once', async () => {
  for (const word of ['paragraph of some length', '这是一个有一定长度的段落']) {
    const agent = await world.visit(
      Array.from({ length: 3000 }, (_, index) => `<p id=p${index}>${word} #${index}</p>`).join(''),
    );
    await agent.text('scroll-to', '#p1500');
    const numbers = [];
    for (let page = { next_cursor: null }; page.next_cursor !== undefined;) {
      page = await agent.json('observe', ...(page.next_cursor ? ['--cursor', page.next_cursor] : []));
      if (!numbers.length)
        assert.match(page.text, /scroll=[1-9].*\(skipped \d+ lines\).*#1500".*lines not shown; go on with --cursor/s);
      assert.ok(page.text.length + 3 * (page.text.match(/\p{sc=Han}/gu)?.length ?? 0) <= 24_000);
      numbers.push(...[...page.text.matchAll(/#(\d+)"/g)].map((match) => Number(match[1])));
    }
    assert.deepEqual(
      numbers.sort((one, other) => one - other),
      [...Array(3000).keys()],
    );
    assert.equal((await agent.json('observe', '--max-tokens', 4294967295)).truncated, false);
    await agent.fails('cursor_expired', 'observe', '--cursor', 'c1-99999');
  }
});

test('a target, --interactive, --find and --changes narrow it', async () => {
  const agent =
    await world.visit(`<h1>Shop</h1><p>Intro</p><p>More intro</p><h2>Cart</h2><p>Filler</p><p>Before</p><p id=total>Total: 5</p><p>After</p>
    <form aria-label=Pay><p>Note</p><button>Pay</button></form>`);
  const look = async (...flags) => body(await agent.text('observe', ...flags));
  assert.equal(await look('form'), lines('form "Pay":', '  "Note"', '  @e button "Pay"'));
  assert.equal(await look('--interactive'), lines('h2 "Cart"', 'form "Pay":', '  @e button "Pay"'));
  assert.equal(
    await look('--find', 'total'),
    lines('(1 line with "total")', 'h2 "Cart"', '"Before"', '"Total: 5"', '"After"'),
  );
  assert.equal(await look('--changes'), 'nothing changed');
  await agent.value('total.textContent = "Total: 6", document.querySelector("button").disabled = true');
  assert.equal(await look('--changes'), lines('- "Total: 5"', '+ "Total: 6"', '~ @e button "Pay" [disabled]'));
});

test('read gives the main content as Markdown', async () => {
  const agent =
    await world.visit(`<nav><a href=/x>Menu</a></nav><main><h1>Guide</h1><p>See <a href=/docs>the docs</a>, <code>run</code> and 2*3.</p>
    <ul><li>one<ul><li>inner</ul><li>two</ul><pre>a\n  b</pre><table><tr><th>K<th>V<tr><td>a|b<td>1</table></main>`);
  assert.equal(
    body(await agent.text('read')),
    lines(
      '# Guide',
      '',
      `See [the docs](${site.origin}/docs), \`run\` and 2\\*3.`,
      '',
      '- one',
      '  - inner',
      '- two',
      '',
      '```',
      'a',
      '  b',
      '```',
      '',
      '| K | V |',
      '| --- | --- |',
      '| a\\|b | 1 |',
      '',
      '(without menus and side bars; `read body` gives all)',
    ),
  );
});

test('extract gives tables, grids and lists as rows', async () => {
  const agent =
    await world.visit(`<table><tr><th rowspan=2>Name<th colspan=2>Sales<tr><th>Q1<th>Q2<tr><td rowspan=2>=SUM(A1)<td>1,5<td>-2<tr><td colspan=2>none</table>
    <div role=grid aria-rowcount=9><div role=row><span role=columnheader>A</span></div><div role=row><span role=gridcell>x</span></div></div><ul><li>one<li>two</ul>`);
  assert.equal(
    await agent.text('extract', 'table', '--format', 'csv'),
    lines('Name,Sales / Q1,Sales / Q2', `'=SUM(A1),"1,5",-2`, "'=SUM(A1),none,none"),
  );
  const grid = await agent.run('extract', '[role=grid]');
  assert.deepEqual(
    [JSON.parse(grid.out), grid.err],
    [[{ A: 'x' }], 'warning: the page holds 2 of 9 rows; scroll for more, or use `extract --all`'],
  );
  assert.deepEqual((await agent.json('extract', 'ul')).rows, [['one'], ['two']]);
});

test('get-html, console and network', async () => {
  const agent = await world.session();
  await agent.text(
    'navigate',
    site.page(
      `<link rel=icon href="data:,"><p>漢字</p><script>console.warn('careful', { a: 1 }); (function inner() { throw new Error('broken') })()</script>`,
    ),
  );
  assert.equal(await agent.text('get-html', 'p'), '<p>漢字</p>');
  const cut = await agent.json('get-html', 'p', '--max-bytes', 7);
  assert.deepEqual([cut.html, cut.truncated, cut.byte_size], ['<p>漢', true, 13]);
  const { entries, next_since: since } = await agent.json('console', '--include-stack');
  assert.deepEqual(
    entries.map(({ kind, level, text }) => [kind, level, text]),
    [
      ['console', 'warning', 'careful {a: 1}'],
      ['exception', 'error', 'Error: broken'],
    ],
  );
  assert.match(entries[1].stack_trace[0], /^inner /);
  assert.equal((await agent.json('console', '--since', since)).entries, undefined);

  const before = (await agent.json('network')).next_since;
  await agent.value(
    `fetch('/missing').then((answer) => answer.text()).then(() => fetch('${site.route((request) => request.socket.destroy())}')).catch(() => {})`,
  );
  const first = await agent.json('network', '--since', before, '--limit', 1);
  assert.deepEqual([first.entries[0].status, first.truncated], [404, true]);
  assert.match(await agent.text('network', '--since', first.next_since), /net::ERR_EMPTY_RESPONSE GET/);
});

test('controls without words get a hint, and those inside a clickable row keep their refs', async () => {
  const agent = await world.visit(`<style>.star{display:inline-block;width:9px;height:9px}</style><ul onclick=""></ul>
    <div onclick="" style="cursor:pointer"><p>Ada</p><span class=star onclick=""></span></div><textarea></textarea>`);
  assert.deepEqual((await agent.text('observe')).replace(/@e\d+/g, '@').split('\n').slice(1), [
    '@ clickable "Ada" @ clickable [class=star]',
    '@ textbox [multiline] near="Ada"',
  ]);
});

test('a listener that is added between two looks is found', async () => {
  const agent = await world.visit('<div id=late>Later</div>');
  assert.doesNotMatch(await agent.text('observe'), /clickable/);
  await agent.value('late.addEventListener("click", () => {})');
  assert.match(await agent.text('observe'), /clickable "Later"/);
});

test('listeners are found in frames and shadow roots, whether the page or the agent was there first', async () => {
  const { site } = world;
  const listening = (name) => `<p id=one>${name} one</p><p id=two>${name} two</p><p>${name} plain</p><div id=host></div>
    <script>one.addEventListener('pointerdown', () => {}); two.ondblclick = () => {};
    host.attachShadow({ mode: 'open' }).innerHTML = '<p>${name} three</p>';
    host.shadowRoot.firstChild.addEventListener('click', () => {})</script>`;
  const frames = [site.page(listening('Own')), site.elsewhere(site.page(listening('Other')))];
  const url = site.page(listening('Top') + frames.map((address) => `<iframe src="${address}"></iframe>`).join(''));
  const wanted = ['Top', 'Own', 'Other'].flatMap((name) => ['one', 'two', 'three'].map((which) => `${name} ${which}`));
  const agent = await world.session();
  const clickable = async () =>
    [...(await agent.text('observe')).matchAll(/clickable "(.*?)"/g)].map(([, name]) => name);
  await agent.text('navigate', url);
  assert.deepEqual(await clickable(), wanted);

  const { tabs } = await world.person.openWindow([url, 'about:blank']);
  await world.lend(agent, tabs[0]);
  assert.deepEqual(await clickable(), wanted);
  await agent.value('two.nextSibling.onclick = () => {}; 0');
  assert.deepEqual(await clickable(), wanted.toSpliced(2, 0, 'Top plain'));
});

test('a closed shadow root is read after a blank page, which takes no content script, has been', async () => {
  const agent = await world.session();
  await agent.text('observe');
  await agent.text('navigate', site.page('<p><template shadowrootmode=closed><button>Inner</button></template></p>'));
  assert.match(await agent.text('observe'), /button "Inner"/);
});
