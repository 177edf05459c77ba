// Naming a target without a look first, and widgets that take one call.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

test('text= matches the names that observe prints', async () => {
  const agent = await world.visit(`<h2>Save</h2><button onclick="log('save')">Save</button>
    <span aria-label="March 15" onclick="log('day')">15</span><button onclick="log('icon')"><i class=fa-trash>&nbsp;</i></button>
    <div><div>City</div><input oninput="log(value)"></div><label><input type=radio onclick="log('radio')"> A new branch for this.</label>`);
  const steps = ['click text=Save', 'click "text=March 15"', 'click text=trash', 'fill text=City --value Oslo'];
  await agent.text('batch', ...steps, `check 'role=radio[name="A new branch"]'`);
  assert.deepEqual(site.take(), ['save', 'day', 'icon', 'Oslo', 'radio']);
});

test('--near takes the match in a row or a field and never its neighbour, and --nth counts', async () => {
  const row = (name, button = `<button onclick="log('${name}')">Delete</button>`) => `<tr><td>${name}<td>${button}`;
  const agent = await world.visit(`<table>${row('Ada')}${row('Alan', '')}${row('Grace')}</table>
    <div>From <input oninput="log('from')"> To <input oninput="log('to')"></div>`);
  await agent.text('batch', 'click text=Delete --near Grace', 'click button --nth 1', 'fill input --near To --value 1');
  const miss = await agent.fails('selector_not_found', 'click', 'text=Delete', '--near', 'Alan', '--timeout', 0);
  assert.match(miss.message, /@e\d+ button "Delete" in "Ada Delete"/);
  await agent.fails('selector_not_found', 'click', 'button', '--nth', 3, '--timeout', 0);
  await agent.fails('bad_argument', 'click', '@e1', '--nth', 1);
  await agent.fails('bad_argument', 'click', 'a[[', '--nth', 1);
  assert.deepEqual(site.take(), ['Grace', 'Ada', 'to']);
});

test('a miss lists the nearest names, with refs that work', async () => {
  const agent = await world.visit('<button>Cancel</button><button onclick="log(1)">Save changes</button>');
  const { data } = await agent.fails('selector_not_found', 'click', 'text=Save all changes', '--timeout', 0);
  assert.equal(data.nearest.length, 1);
  await agent.text('click', data.nearest[0].split(' ')[0]);
  assert.deepEqual(site.take(), ['1']);
});

const options = (names, role) => names.map((name) => `<div ${role} style="cursor:pointer">${name}</div>`).join('');

test('select opens a list with roles or without, and says what it has', async () => {
  for (const [widget, role] of [
    ['role=combobox', 'role=option'],
    ['class=dropdown', ''],
  ]) {
    const agent = await world.visit(`<p>Italy</p><div id=box ${widget} onclick="list.hidden = !list.hidden">Choose</div>
      <div id=list hidden onclick="log(box.textContent = event.target.textContent); hidden = true">${options(['Norway', 'Italy'], role)}</div>`);
    assert.deepEqual((await agent.json('select', '#box', '--value', 'italy')).selected_labels, ['Italy']);
    assert.match(
      (await agent.fails('option_not_found', 'select', '#box', '--value', 'Peru')).message,
      /"Norway", "Italy"/,
    );
    assert.deepEqual(site.take(), ['Italy']);
  }
});

test('select searches a list that shows its options only then, and sees when a choice does not take', async () => {
  const agent =
    await world.visit(`<input id=box role=combobox oninput="found.innerHTML = '<div role=option>' + value + ' (city)</div>'">
    <div id=found role=listbox onclick="log(event.target.textContent); box.value = box.value === 'Lima' ? '' : event.target.textContent; innerHTML = ''"></div>`);
  assert.deepEqual((await agent.json('select', '#box', '--value', 'Oslo')).selected_labels, ['Oslo (city)']);
  assert.equal(
    (await agent.fails('state_unchanged', 'select', '#box', '--value', 'Lima')).data.effect_state,
    'committed',
  );
  assert.deepEqual(site.take(), ['Oslo (city)', 'Lima (city)']);
});

test("select sets a list for several values, through the widget's own wrapper", async () => {
  const option = (name, is) =>
    `<div role=option aria-selected=${is} onclick="ariaSelected = ariaSelected != 'true'">${name}</div>`;
  const agent =
    await world.visit(`<div style="position:relative;isolation:isolate;height:36px" onmousedown="list.hidden = false">
    <input role=combobox readonly aria-label=Tags style="position:absolute;z-index:-1;inset:0;opacity:0"><div style="height:100%"></div></div>
    <div id=list role=listbox aria-multiselectable=true hidden>${option('a', true)}${option('b', true)}${option('c', false)}</div>
    <script>onkeydown = () => (list.hidden = true)</script>`);
  await agent.text('select', 'text=Tags', '--value', 'b', '--value', 'c');
  assert.deepEqual(await agent.value('[list.hidden, ...[...list.children].map((each) => each.ariaSelected)]'), [
    true,
    'false',
    'true',
    'true',
  ]);
});

test('select leaves the list closed when it knows the widget by its search field', async () => {
  const agent = await world.visit(`<div id=box role=combobox aria-expanded=false><span id=tags role=listbox></span>
    <input aria-label=Tags onclick="show(true)" onkeydown="show(false)"><div id=list role=listbox aria-multiselectable=true hidden
    onmousedown="event.preventDefault()" onclick="tags.append(event.target); event.target.ariaSelected = true">
    ${options(['a', 'b', 'c'], 'role=option')}</div></div>
    <script>const show = (is) => (list.hidden = !(box.ariaExpanded = is))</script>`);
  await agent.text('select', 'text=Tags', '--value', 'b');
  assert.deepEqual(await agent.value('[tags.textContent, list.hidden]'), ['b', true]);
});

test('select clicks nothing that opens no list, and does not take Inactive for Active', async () => {
  const agent = await world.visit(`<div class=select-none><button onclick="log('deleted')">Delete</button></div>
    <div><div id=box role=combobox onclick="list.hidden = false">Inactive</div>
    <div id=list role=listbox hidden onclick="hidden = true">${options(['Active', 'Inactive'], 'role=option')}</div></div>`);
  assert.match((await agent.run('select', 'button', '--value', 'x')).err, /is not a select/);
  await agent.fails('state_unchanged', 'select', '#box', '--value', 'Active');
  assert.deepEqual(site.take(), []);
});

test('fill moves an ARIA slider, and says where it came to rest', async () => {
  const agent = await world.visit(`<div role=slider tabindex=0 aria-valuenow=10 aria-valuemax=500 style="height:20px"
    onkeydown="ariaValueNow = Number(ariaValueNow) + { ArrowRight: 5, ArrowLeft: -5, PageUp: 100, PageDown: -100 }[event.key]"></div>`);
  const fill = async (value) => [
    (await agent.json('fill', 'role=slider', '--value', value)).actual_value,
    await agent.value('document.querySelector("div").ariaValueNow'),
  ];
  assert.deepEqual(
    [await fill(335), await fill(21)],
    [
      [undefined, '335'],
      ['20', '20'],
    ],
  );
  assert.equal((await agent.fails('value_rejected', 'fill', 'role=slider', '--value', 501)).data.effect_state, 'none');
});

test('hover and drag take coordinates, and the report says that a canvas was repainted', async () => {
  const agent = await world.visit(`<canvas id=c style="display:block"></canvas><script>
    c.onmousemove = (event) => c.getContext('2d').fillRect(event.offsetX, event.offsetY, 2, 2);
    c.onmousedown = c.onmouseup = (event) => log([event.offsetX, event.offsetY])</script>`);
  await agent.text('observe');
  assert.match(await agent.text('hover', 'canvas', '--at', '50,60'), /\n\(the canvas @e\d+ was repainted\)$/);
  await agent.text('drag', 'canvas', '--at', '100,40', '--by', '-30,20');
  assert.deepEqual(site.take(), ['100,40', '70,60']);
});

test('a line, an elbow and a ring can be clicked', async () => {
  const agent =
    await world.visit(`<svg width=400 height=220 fill=none stroke=black stroke-width=3 onclick="log(event.target.id)">
    <line id=line x1=10 y1=20 x2=190 y2=20 /><path id=elbow d="M220 20H360V200" /><circle id=ring cx=90 cy=120 r=63 /></svg>`);
  await agent.text('batch', ...['line', 'elbow', 'ring'].map((id) => `click #${id} --no-changes`));
  assert.deepEqual(site.take(), ['line', 'elbow', 'ring']);
});
