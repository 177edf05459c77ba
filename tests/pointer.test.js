// Before a click: the target is there, at rest and really under the pointer. Otherwise nothing is touched.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ bar: true });
const { site } = world;
const SPY = `<script>addEventListener('click', (e) => log(e.isTrusted ? e.composedPath()[0].id : 'untrusted'), true)</script>`;
const tall = (height) => `<div style="height:${height}px"></div>`;
const later = (script) => `<script>function go() { ${script} }</script>`;

async function clicks(html, ...flags) {
  await (await world.visit(html + SPY)).text('click', '#t', ...flags);
  assert.deepEqual(site.take(), ['t'], html);
}

test('it waits until the target exists, is visible, is enabled and is uncovered', async () => {
  for (const html of [
    later('document.body.insertAdjacentHTML("beforeend", "<button id=t>Go</button>")'),
    `<button id=t hidden>Go</button>${later('t.hidden = false')}`,
    `<button id=t disabled>Go</button>${later('t.disabled = false')}`,
    `<button id=t>Go</button><div id=veil style="position:fixed;inset:0"></div>${later('veil.remove()')}`,
  ]) {
    const step = site.hold();
    const agent = await world.visit(`<body onload="fetch('${step.url}').then(go)">${html}${SPY}`);
    const { ended } = await world.waiting(() => agent.text('click', '#t'));
    step.release();
    await ended;
    assert.deepEqual(site.take(), ['t'], html);
  }
});

test('it waits for a moving target to rest', async () => {
  const agent = await world.visit(
    `<button id=t style="position:relative;left:0" onclick="log(offsetLeft > 600)">Go</button>`,
  );
  for (const move of [
    't.animate({ left: ["0px", "600px"] }, { duration: 700, fill: "both" }), 0',
    't.getAnimations()[0].cancel(); (function step(x) { t.style.left = x + "px"; if (x < 600) requestAnimationFrame(() => step(x + 15)) })(0)',
  ]) {
    await agent.value(move);
    await agent.text('click', '#t');
    assert.deepEqual(site.take(), ['true']);
  }
});

test('frames that come late are no sign of rest', async () => {
  const agent = await world.visit(`<button id=t style="position:relative" onclick="log('hit')">Go</button>`);
  await agent.text('observe');
  await world.person.chrome('windows.update', agent.window, { state: 'minimized' });
  // From then on a frame comes each second.
  await agent.value(`(async () => { for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame);
    (function step(x) { t.style.left = x + 'px'; requestAnimationFrame(() => step(x + 15)) })(0) })()`);
  await agent.fails('element_not_stable', 'click', '#t', '--timeout', 0);
  assert.deepEqual(site.take(), []);
});

test('it scrolls clear of sticky bars, and through inner and smooth scrollers', async () => {
  const bar = (side) =>
    `<div style="position:fixed;${side}:0;left:0;right:0;height:${side === 'top' ? 55 : 20}vh;background:#ccc"></div>`;
  await clicks(`${bar('top')}${tall(2000)}<button id=t>Go</button>${tall(2000)}`);
  await clicks(`${bar('bottom')}${tall(2000)}<button id=t>Go</button>${tall(2000)}`);
  await clicks(
    `<style>*{scroll-behavior:smooth}</style>${tall(2000)}<div style="height:200px;width:300px;overflow:auto">${tall(900)}<button id=t style="margin-left:900px">Go</button></div>`,
  );
});

test("a target at the viewport's end waits until Chrome's bar has slid in", async () => {
  const age = "performance.now() - performance.getEntriesByType('navigation')[0].responseStart";
  const agent = await world.visit(`<button style="position:fixed;bottom:0" onclick="log(${age} >= 500)">Go</button>`);
  await agent.text('click', 'button');
  assert.deepEqual(site.take(), ['true']);
});

test('a click is lost, and says so, when the viewport shrinks away from under the press', async () => {
  const agent = await world.session();
  await agent.text('navigate', site.page(`${tall(500)}<button onclick="log('hit')">Go</button>${tall(2000)}`));
  await world.person.interceptDebugger(`
    if (params?.type === 'mouseReleased') {
      restore();
      await chrome.windows.update((await chrome.tabs.get(target.tabId)).windowId, { height: 500 });
      const expression = 'new Promise((done) => (onresize = () => innerHeight < 500 && done())())';
      await send('Runtime.evaluate', { expression, awaitPromise: true });
    }
    return send();`);
  await agent.fails('click_lost', 'click', 'button');
  assert.deepEqual(site.take(), []);
});

test('a lost click is found out although the debugger was thrown off before it could say so', async () => {
  const agent = await world.visit('<button onpointerdown="style.margin = `200px`" onclick="log(`hit`)">Go</button>');
  await world.person.interceptDebugger(`
    if (!params?.expression?.startsWith('bsk.finished(')) return send();
    restore();
    await send();
    throw new Error('Detached while handling command.');`);
  await agent.fails('click_lost', 'click', 'button');
  assert.deepEqual(site.take(), []);
});

test('it aims at a real part: of a wrapped link, beside an inner control, at a label for a hidden input', async () => {
  await clicks(
    '<p style="width:300px;font:20px monospace;line-height:60px">aaaaaaaaaaaaaaaaaaa <a id=t href=#x>bbb ccc</a> ddddddddddddddddddd</p>',
  );
  await clicks('<div id=t style="width:300px;padding:30px;text-align:center"><button id=inner>Delete</button></div>');
  await clicks('<svg width=100 height=100><circle id=t cx=50 cy=50 r=40 fill=none stroke=red stroke-width=14 /></svg>');
  const agent = await world.visit(
    '<input id=t type=checkbox hidden onchange="log(checked)"><label for=t>Agree</label>',
  );
  await agent.text('click', '#t');
  assert.deepEqual(site.take(), ['true']);
});

test('it reaches into closed shadow roots and nested, scaled frames, at any zoom and pixel ratio', async () => {
  const inner = site.page(
    `${tall(600)}<x-y><template shadowrootmode=closed><button id=t style="width:14px;height:14px;padding:0" onclick="log(event.isTrusted)"></button></template></x-y>`,
  );
  const middle = site.elsewhere(
    site.page(`${tall(500)}<iframe src="${inner}" style="border:9px solid;padding:7px;transform:scale(.8)"></iframe>`),
  );
  const agent = await world.session();
  for (const [zoom, dpr] of [
    [1, 1],
    [1.5, 1],
    [0.67, 2],
  ]) {
    const { tab_id: tab } = await agent.json(
      'navigate',
      site.page(`${tall(1500)}<iframe src="${middle}" width=500 height=300 style="transform:scale(.6)"></iframe>`),
    );
    await world.person.chrome('tabs.setZoom', tab, zoom);
    await agent.text('emulate', '--dpr', dpr);
    await agent.text('click', '#t');
    assert.deepEqual(site.take(), ['true']);
    await world.person.chrome('tabs.setZoom', tab, 1);
  }
});

test('clicks, drags and the wheel count in CSS pixels on a zoomed site, on a phone too', async () => {
  const box = 'style="width:60px;height:60px;margin:60px 200px"';
  const url = site.elsewhere(
    site.page(`<div id=a ${box} draggable=true onclick="log('click')">A</div>
    <div id=b ${box} ondragover="event.preventDefault()" ondrop="log('drop')">B</div>${tall(5000)}`),
    'zoomed.localhost',
  );
  const agent = await world.session();
  for (const device of [['--off'], ['--device', 'iphone-14']]) {
    await agent.text('emulate', ...device);
    await world.person.chrome('tabs.setZoom', (await agent.json('navigate', url)).tab_id, 1.5);
    await agent.text('click', '#a');
    await agent.text('drag', '#a', '--to', '#b');
    assert.deepEqual(site.take(), ['click', 'drop']);
    assert.match(await agent.text('wheel', '--delta-y', 200), /scrolled to y=200 /);
    await agent.value('scrollTo(0, 0)');
  }
});

test('it works on a phone that shows a wide page small', async () => {
  const agent = await world.session();
  await agent.text('emulate', '--device', 'iphone-14');
  await agent.text('navigate', site.page(`<button id=t style="margin:2500px 0 0 900px">Go</button>${SPY}`));
  await agent.text('click', '#t');
  assert.deepEqual(
    [
      site.take(),
      await agent.value(
        '[screen.width, devicePixelRatio, /iPhone/.test(navigator.userAgent), navigator.maxTouchPoints]',
      ),
    ],
    [['t'], [390, 3, true, 5]],
  );
  assert.equal((await agent.json('emulate', '--dpr', 2)).applied.width, 390);
  await agent.text('emulate', '--off');
  assert.equal(await agent.value('/iPhone/.test(navigator.userAgent)'), false);
  await agent.text('window', 'resize', '--width', 777, '--height', 555);
  await agent.text('reload');
  assert.equal(await agent.value('outerWidth'), 777);
});

test('a failure names the obstacle and touches nothing', async () => {
  for (const [reason, message, html] of [
    ['selector_not_found', /nothing matches #t/, ''],
    ['element_not_visible', /is not visible/, '<button id=t hidden>Go</button>'],
    ['element_disabled', /is disabled/, '<fieldset disabled><button id=t>Go</button></fieldset>'],
    [
      'element_covered',
      /covered by @e\d+ button "Delete account"/,
      `${tall(3000)}<button id=t>Save</button><button style="position:fixed;inset:0;width:100%">Delete account</button>`,
    ],
    [
      'element_not_stable',
      /keeps moving/,
      '<button id=t>Go</button><script>t.animate({ translate: ["0px", "500px"] }, { duration: 3000, iterations: Infinity })</script>',
    ],
  ]) {
    const agent = await world.visit(html + SPY);
    const error = await agent.fails(reason, 'click', '#t', '--timeout', 300);
    assert.match(error.message, message);
    assert.deepEqual([error.data.effect_state, site.take(), await agent.value('scrollY')], ['none', [], 0]);
  }
});

test('several visible matches are listed with refs, and hidden twins do not count', async () => {
  const agent = await world.visit(
    `<ul><li>Ada <button id=a>Delete</button><li>Alan <button id=b>Delete</button></ul><input type=button class=s value=Save hidden><input type=button id=c class=s value=Save>${SPY}`,
  );
  for (const target of ['button', 'text=Delete', 'role=button[name="Delete"]'])
    assert.match(
      (await agent.fails('ambiguous_target', 'click', target)).message,
      /@e\d+ button "Delete" in "Ada Delete"\n.*in "Alan Delete"/,
    );
  const { data } = await agent.fails('ambiguous_target', 'click', 'button');
  for (const target of [data.matches[1].split(' ')[0], '.s', 'text=save', 'role=button[name="Save"]'])
    await agent.text('click', target);
  assert.deepEqual(site.take(), ['b', 'c', 'c', 'c']);
});

test('a click that would land on something else is stopped', async () => {
  const agent = await world.visit(`<button id=t onmousemove="trap.hidden = false">Save</button>
    <button id=trap hidden style="position:fixed;inset:0;width:100%" onmousedown="log('pressed')" onclick="log('clicked')">Delete account</button>`);
  assert.equal((await agent.fails('element_covered', 'click', '#t', '--timeout', 0)).data.effect_state, 'none');
  assert.deepEqual(site.take(), []);
});

test('a target that slips away under the press is no success, and is not pressed again', async () => {
  const agent = await world.visit(
    `<button id=t onmousedown="log('down'); style.marginLeft = '500px'" onclick="log('click')">Go</button>`,
  );
  assert.equal((await agent.fails('click_lost', 'click', '#t')).data.effect_state, 'committed');
  assert.deepEqual(site.take(), ['down']);
});

test('buttons, counts, modifiers, points and hovering', async () => {
  const agent = await world.visit(`<body style="margin:0"><canvas id=t width=200 height=100></canvas><script>
    for (const type of ['dblclick', 'contextmenu', 'auxclick']) t.addEventListener(type, (e) => { e.preventDefault(); log(type) });
    t.onclick = (e) => log([e.offsetX, e.offsetY, e.shiftKey]); t.onmouseenter = () => log('enter')</script>`);
  for (const [command, logs] of [
    [['hover', '#t'], ['enter']],
    [['click', '#t', '--at', '10,20', '--modifiers', 'Shift'], ['10,20,true']],
    [
      ['click', '--at', '30,40', '--count', 2],
      ['30,40,false', '30,40,false', 'dblclick'],
    ],
    [
      ['click', '#t', '--button', 'right'],
      ['contextmenu', 'auxclick'],
    ],
  ]) {
    await agent.text(...command);
    assert.deepEqual(site.take(), logs);
  }
});

test('the wheel and scroll-to say where they got', async () => {
  const agent = await world.visit(
    `<div id=pane style="height:100px;overflow:auto">${tall(1000)}</div>${tall(3000)}<p id=end>End</p>`,
  );
  assert.match(await agent.text('wheel', '#pane', '--delta-y', 200), /scrolled to y=200 of 900/);
  await agent.text('wheel', '--delta-y', 500);
  assert.deepEqual(await agent.value('[pane.scrollTop, scrollY]'), [200, 500]);
  await agent.text('scroll-to', '#end');
  assert.ok(await agent.value('end.getBoundingClientRect().top < innerHeight'));
});

test('drag does native drag-and-drop and pointer drags', async () => {
  const box = 'style="width:80px;height:80px;margin:40px"';
  const agent =
    await world.visit(`<div id=a ${box} draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">A</div><div id=no ${box}>No</div>
    <div id=knob ${box} onpointerdown="setPointerCapture(event.pointerId)" onpointerup="log(document.elementFromPoint(event.x, event.y).id)">K</div>
    ${tall(1500)}<div id=b ${box} ondragover="event.preventDefault()" ondrop="log(event.dataTransfer.getData('text'))">B</div>`);
  await agent.text('drag', '#knob', '--to', '#no');
  await agent.fails('drop_refused', 'drag', '#a', '--to', '#no');
  await agent.text('drag', '#a', '--to', '#b');
  await agent.fails('selector_not_found', 'drag', '#knob', '--to', '#none', '--timeout', 100);
  assert.deepEqual(site.take(), ['no', 'card']);
});

test('a press that goes to the parent, while the target is briefly away, is not taken for a click', async () => {
  const agent = await world.visit(`<script>addEventListener('pointerdown', () => icon.hidden = false, true)</script>
    <div id=row style="height:50px" onclick="log(event.target.id)"><button id=icon onpointermove="this.onpointermove = null; this.hidden = true">Go</button></div>`);
  await agent.text('click', 'button');
  assert.deepEqual(site.take(), ['icon']);
});

test('a target that shrinks away between press and release is an error', async () => {
  const agent =
    await world.visit(`<div style="height:50px"><div id=icon style="width:50px;height:50px" onclick="log('clicked')"
    onpointerdown="this.style.width = 0" onpointerup="log('released')"></div></div><script>addEventListener('click', () => icon.style.width = '50px')</script>`);
  await agent.fails('click_lost', 'click', '#icon');
  assert.deepEqual(site.take(), []);
});
