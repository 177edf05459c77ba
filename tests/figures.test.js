// Figures and code read as the page shows them, in every view.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { libraries } from '../evals/lib/libraries.js';
import { packed } from '../evals/lib/pages.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { editors, script, style } = libraries(site);
const body = (text) => text.slice(text.indexOf('\n') + 1);
const fenced = (code) => `\`\`\`\n${code}\n\`\`\``;

test('raised, lowered and struck parts stay apart', async () => {
  const cases = [
    ['$19<sup>99</sup>', '$19^99'],
    ['$24<span style="font-size:60%;vertical-align:top">50</span>', '$24^50'],
    ['$5<span style="font-size:11px;position:relative;top:-.5em">49</span>', '$5^49'],
    ['$6<span style="display:inline-block;transform:translateY(-6px)">95</span>', '$6^95'],
    ['7<span style="font-variant-position:super">2</span>', '7^2'],
    ['<span>8</span><span style="vertical-align:super"><span>2</span></span>', '8^2'],
    ['2<sup>n+1</sup>', '2^(n+1)'],
    ['H<sub>2</sub>O', 'H_(2)O'],
    ['1<sup>st</sup> Acme<sup>®</sup>', '1st Acme®'],
    ['Issue 12<span style="margin-left:6px">3</span>', 'Issue 12 3'],
    ['<span>40</span><span style="color:red">96</span>', '4096'],
  ];
  const agent = await world.visit(`<table>${cases.map(([html]) => `<tr><td>Item<td>${html}`).join('')}
    <tr><td>Lamp<td><span style="text-decoration:line-through"><span>$</span>30</span> $20</table>
    <a href=# onclick="log('bought')">Kettle <s>$25</s> $19<sup>99</sup></a>`);
  const [seen, read, rows] = [await agent.text('observe'), await agent.text('read'), await agent.text('extract')];
  for (const [html, text] of cases)
    for (const view of [seen, read, rows]) assert.ok(view.includes(text), `${html}\n${view}`);
  assert.match(seen, /"\$30" \[struck\] "\$20"\n@e\d+ link "Kettle ~~\$25~~ \$19\^99"$/);
  for (const view of [read, rows]) assert.ok(view.includes('~~$30~~ $20'), view);
  // What is printed names the element, and so does its plain text.
  for (const name of ['Kettle ~~$25~~ $19^99', 'Kettle $25 $1999'])
    await agent.text('click', `text=${name}`, '--no-changes');
  for (const text of ['H_(2)O', 'H2O']) await agent.text('wait', '--text', text, '--timeout', '1s');
  assert.deepEqual(site.take(), ['bought', 'bought']);
});

test('list numbers are those shown', async () => {
  const agent =
    await world.visit(`<style>#own{counter-reset:step 4;list-style:none}#own li::before{counter-increment:step;content:counter(step) ")"}</style>
    <ol start=7><li>a<li value=20><a href=/b>b</a><li hidden>x<li><p>c</ol><ol reversed><li>d<li>e</ol><ol type=I start=4><li>f</ol>
    <ol style="list-style-type:lower-alpha" start=27><li>g</ol><ol style="list-style:none"><li>h</ol><ol id=own><li>i<li>j</ol>`);
  const expected = ['7. a', '20. b', '21. c', '2. d', '1. e', 'IV. f', 'aa. g', 'h', '5) i', '6) j'];
  const lines = async (command, noise) =>
    body(await agent.text(command))
      .replace(noise, '')
      .split('\n')
      .filter(Boolean);
  assert.deepEqual(await lines('observe', /"|@e\d+ link /g), expected);
  assert.deepEqual(await lines('read', /^- |\[|\]\(.*\)/gm), expected);
  assert.deepEqual(
    (await agent.json('extract', 'ol[start="7"]')).rows.map(([text]) => text),
    expected.slice(0, 3),
  );
});

test('cells stay under their columns', async () => {
  const agent = await world.visit(`<table><tr><th>Region<th>Year<th>Sales<th>Returns
    <tr><td rowspan=2>North<td>2024<td rowspan=2><button>40</button><td>2<tr id=second><td>2025<td>7
    <tr><td>South<td colspan=2>${'no data '.repeat(6)}<td>3<tr><td colspan=4>The end</table>`);
  const lines = (await agent.text('observe'))
    .replace(/@e\d+ /g, '')
    .split('\n  ')
    .slice(2);
  assert.deepEqual(lines.slice(1), [
    '"North" | "2025" | "40" | "7"',
    `"South" | "${'no data '.repeat(6).trim()}" | (same) | "3"`,
    '"The end"',
  ]);
  assert.equal(body(await agent.text('observe', '#second')), lines[1]);
});

const CODE = 'def f(a):\n\tif a:\n        return  [\n\n    1]';
const lines = (make) => CODE.split('\n').map(make).join('');
const MONO = 'white-space:pre;font-family:monospace';

test('code keeps its line breaks and indentation, however it is set', async () => {
  const cases = {
    spans: `<pre id=c><code>${CODE.replace(/\s+|\S+/g, '<span>$&</span>')}\n</code></pre>`,
    'a block for each line': `<div id=c style="${MONO}">${lines((line) => `<div>${line || '<br>'}</div>`)}</div>`,
    'line breaks as elements': `<pre id=c>${lines((line) => `<span>${line}</span><br>`)}<button>Copy</button></pre>`,
    'counted lines': `<style>#c span::before{counter-increment:n;content:counter(n)}</style><pre id=c>${lines((line) => `<span>${line}</span>\n`)}</pre>`,
    'a plain editor': `<div id=c contenteditable style="${MONO}">${lines((line) => `<div>${line || '<br>'}</div>`)}</div>`,
    'a table of lines': `<table id=c>${lines((line, n) => `<tr><td>${n + 1}<td><code style="white-space:pre-wrap">${line}\n</code>`)}</table>`,
  };
  const agent = await world.visit('');
  for (const [name, html] of Object.entries(cases)) {
    await agent.value(`document.body.innerHTML = ${JSON.stringify(html)}, 0`);
    assert.equal(body(await agent.text('read')), fenced(CODE), name);
    const seen = await agent.text('observe');
    assert.ok(
      seen.includes(name.includes('table') ? '"3" | "        return  ["' : JSON.stringify(CODE)),
      `${name}\n${seen}`,
    );
  }
  assert.deepEqual((await agent.json('extract')).rows[2], ['3', '        return  [']);
});

test('a diff keeps its signs, a chat its lines, and a table of data its first column', async () => {
  const code = (text) => `<td><code style="white-space:pre-wrap">${text}</code>`;
  const agent =
    await world.visit(`<table><tr><td>4<td>4<td>${code('if a:')}<tr><td>5<td><td>-${code('  b')}<tr><td><td>5<td>+${code('  c')}</table>
    <p style="white-space:pre-wrap">one\n  two</p><table><tr><td>17${code('f00d')}<tr><td>4${code('beef')}<tr><td>99${code('cafe')}</table>`);
  const read = body(await agent.text('read'));
  assert.ok(read.startsWith(`(from line 4)\n${fenced(' if a:\n-  b\n+  c')}\n\none\n  two\n`), read);
  assert.match(read, /\| 17 \| `f00d` \|/);
});

const LONG = Array.from({ length: 400 }, (_, n) => `${' '.repeat(n % 9)}line ${n};`).join('\n');
const DRAWN = { CodeMirror5: '.CodeMirror', CodeMirror6: '.cm-editor', Monaco: '.monaco-editor' };

for (const [name, target] of Object.entries(DRAWN)) {
  test(`read gives the whole document of ${name}`, async () => {
    const agent = await world.visit(editors[name](LONG));
    await agent.text('wait', '--text', 'line 3;');
    assert.match(await agent.text('observe'), /partial: the editor/);
    // A bundle leaves no global variable.
    await agent.value('window.monaco = undefined, 0');
    assert.equal(body(await agent.text('read', target)), fenced(LONG));
  });
}

test('an editor that does not give its text says so', async () => {
  const agent = await world.visit(editors.CodeMirror5(LONG));
  await agent.value(`delete document.querySelector('.CodeMirror').CodeMirror`);
  assert.match(await agent.text('read'), /line 3;.*\(partial: the editor .* does not give the rest/s);
});

test('a rich editor shows its formatting', async () => {
  const html =
    '<h2>Plan</h2><p>Buy <strong>two</strong> <em>red</em> <s>hats</s> <a href="https://a.test/">here</a></p><ul><li>today</li></ul>';
  const agent = await world.visit(
    `${style('quill', 'dist/quill.snow.css')}${script('quill', 'dist/quill.js')}<div id=e>${html}</div><script>new Quill(e)</script>`,
  );
  assert.match(
    body(await agent.text('read', '.ql-editor')),
    /^## Plan\n\nBuy \*\*two\*\* \*red\* ~~hats~~ \[here\]\(https:\/\/a.test\/\)\n\n- .*today$/,
  );
  await world.visit(editors.ProseMirror('one\n  two'));
  assert.equal(body(await agent.text('read', '.ProseMirror')), fenced('one\n  two'));
});

for (const isPainted of [false, true]) {
  test(`a terminal that is ${isPainted ? 'painted' : 'drawn'} is read and waited for`, async () => {
    const [xterm, canvas] = [
      site.folder('xterm', packed('@xterm/xterm@5.5.0')),
      site.folder('canvas', packed('@xterm/addon-canvas@0.7.0')),
    ];
    const build = site.hold('BUILD OK');
    const agent =
      await world.visit(`<link rel=stylesheet href="${xterm}/css/xterm.css"><script src="${xterm}/lib/xterm.js"></script>
      <script src="${canvas}/lib/addon-canvas.js"></script><div id=t></div><script>{
      const terminal = new Terminal({ rows: 5, cols: 30 });
      terminal.open(t);
      if (${isPainted}) terminal.loadAddon(new CanvasAddon.CanvasAddon());
      terminal.write('first\\r\\n' + 'x'.repeat(40) + '\\r\\n' + '  step\\r\\n'.repeat(6));
      fetch('${build.url}').then(async (answer) => terminal.write(await answer.text()))}</script>`);
    assert.equal(await agent.value(`document.querySelector('.xterm-rows') === null`), isPainted);
    const { ended } = await world.waiting(() => agent.text('wait', '--text', 'BUILD OK'));
    build.release();
    await ended;
    assert.equal(body(await agent.text('read')), fenced(`first\n${'x'.repeat(40)}\n${'  step\n'.repeat(6)}BUILD OK`));
    await agent.value('new Promise(requestAnimationFrame)');
    assert.match(await agent.text('observe'), /textbox "Terminal input".*(\n"  step"){4}\n"BUILD OK"$/);
  });
}
