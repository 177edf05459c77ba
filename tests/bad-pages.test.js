// Hostile and broken pages get a bounded answer that names its gaps.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

async function seen(page, options) {
  const text = await (await world.visit(page, options)).text('observe');
  assert.ok(text.length <= 24_000);
  return text;
}

test('a strict CSP, Trusted Types and a sandbox', async () => {
  for (const policy of ["default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'", 'sandbox']) {
    const headers = { 'content-security-policy': policy };
    assert.match(
      await seen('<label><input type=checkbox>Agree</label><input id=name>', { bare: true, headers }),
      /checkbox "Agree"/,
    );
    await world.agent.text('check', '[type=checkbox]');
    await world.agent.text('fill', '#name', '--value', 'Ada');
    assert.match(await world.agent.text('observe'), /\[checked\].*value="Ada"/);
  }
});

test('replaced built-ins, and fields that shadow them', async () => {
  const names = [
    'parentNode',
    'firstChild',
    'nextSibling',
    'localName',
    'matches',
    'getAttribute',
    'getAttributeNames',
    'children',
    'getBoundingClientRect',
    'checkVisibility',
    'closest',
    'querySelectorAll',
    'getRootNode',
    'shadowRoot',
    'firstElementChild',
    'isConnected',
    'style',
    'id',
  ];
  const text =
    await seen(`<form>${names.map((name) => `<input type=hidden name=${name}>`).join('')}<button type=button onclick="log('hit')">Go</button></form><p>after</p>
    <img name=documentElement><img name=querySelectorAll><img name=body><div id=bsk></div><div id=chrome></div>
    <script>JSON.stringify = Array.prototype.map = Element.prototype.getBoundingClientRect = getComputedStyle = Map = () => { throw 1 }</script>`);
  assert.match(text, /button "Go"\n"after"/);
  await world.agent.text('click', 'text=Go');
  assert.deepEqual(site.take(), ['hit']);
});

test('lone surrogates', async () => {
  const text = await seen(
    '<button></button><script>document.title = document.querySelector("button").textContent = "a\\ud83d"; console.log("\\udc00")</script>',
  );
  assert.match(text, /button "a\ufffd"/);
  for (const command of [['read'], ['get-html'], ['console'], ['tab', 'list']])
    assert.match(await world.agent.text(...command), /\ufffd/);
});

test('deep nesting', async () => {
  // Boxes this deep crash the renderer itself, so the levels have none.
  const text = await seen(`<body><script>let at = document.body;
    for (let level = 0; level < 5000; level++) (at = at.appendChild(document.createElement('span'))).style.display = 'contents';
    at.append('bottom')</script>`);
  assert.match(text, /nested over 400 levels.*"bottom"/s);
  assert.match(await world.agent.text('read'), /bottom/);
});

test('a 10 MB text node', async () => {
  assert.match(
    await seen('<p></p><script>document.querySelector("p").textContent = "word ".repeat(2e6)</script>'),
    /text is cut after 100,000 characters/,
  );
});

test('a new tab whose process is slow to start still gets to its page', async () => {
  const agent = await world.session();
  // The browser takes a navigation by itself. The rest waits for the tab's process.
  const started = site.hold();
  await world.person.interceptDebugger(`
    state.started ??= fetch('${started.url}').then(restore);
    if (method !== 'Page.navigate') await state.started;
    return send();`);
  // Longer than attaching waits for the process. Any later is as good.
  started.asked.then(() => sleep(1500)).then(started.release);
  await agent.text('tab', 'create', '--url', site.page('<title>Late</title>'));
  assert.equal(await agent.value('document.title'), 'Late');
});

test('a frame is searched though its busy parent still describes it as empty', async () => {
  const agent = await world.session();
  const [inner, described] = [site.hold('<button id=t onclick="this.remove()">Pay</button>', 'text/html'), site.hold()];
  // The parent's process lists its frames before the inner one has arrived, and the list comes after the inner one's own.
  await world.person.interceptDebugger(`
    if (method !== 'Page.getFrameTree' || !target.sessionId) return send();
    if (state.onArrival) return send().finally(() => (restore(), setTimeout(state.onArrival)));
    const arrival = new Promise((done) => (state.onArrival = done));
    let early;
    while (!early?.frameTree.childFrames) early = await send();
    fetch('${described.url}');
    return arrival.then(() => early);`);
  described.asked.then(described.release).then(inner.release);
  const middle = site.elsewhere(site.page(`<iframe src="${inner.url}"></iframe>`));
  await agent.text('navigate', site.page(`<iframe src="${middle}" width=500 height=300></iframe>`));
  assert.match(await agent.text('observe'), /button "Pay"/);
  await agent.text('click', '#t', '--timeout', '5s');
  assert.doesNotMatch(await agent.text('observe'), /button "Pay"/);
});

test('a frame that never loads, and one that hangs', async () => {
  const hanging = site.elsewhere(
    site.page('<script>onmessage = () => { log("hanging"); for (;;); }</script>Awake'),
    'hang.localhost',
  );
  const agent = await world.session();
  await agent.text(
    'navigate',
    site.page(`<iframe src="${hanging}"></iframe>
    <iframe src="${site.route(() => {})}"></iframe><button onclick="log('hit')">Go</button>`),
    '--wait-until',
    'domcontentloaded',
  );
  await until(async () => (await agent.text('observe')).includes('Awake'));
  await agent.text('evaluate', 'frames[0].postMessage(0, "*")');
  await site.saw('hanging');
  assert.match(await agent.text('observe'), /this frame does not answer.*this frame is still loading.*button "Go"/s);
  await agent.text('click', 'button');
  assert.equal(site.take().at(-1), 'hit');
});

test('a page that changes without pause', async () => {
  assert.match(
    await seen(
      `<p id=clock></p><button onclick="log('hit')">Go</button><script>setInterval(() => { clock.innerHTML = '<b>' + Math.random() })</script>`,
    ),
    /button "Go"/,
  );
  await world.agent.text('click', 'button');
  assert.deepEqual(site.take(), ['hit']);
});

test('a PDF', async () => {
  const agent = await world.visit('<h1>Invoice</h1>');
  const pdf = readFileSync(await agent.text('pdf', '--out', 'a.pdf'));
  assert.equal(String(pdf.subarray(0, 5)), '%PDF-');
  assert.match(
    await seen(site.route((_, response) => response.writeHead(200, { 'content-type': 'application/pdf' }).end(pdf))),
    /this is a PDF/,
  );
  await agent.text('screenshot', '--out', 'a.png');
  assert.match(await seen('<p>next</p>'), /"next"/);
});

test('an error page, and documents that are no HTML', async () => {
  const serve = (status, type, text) =>
    seen(site.route((_, response) => response.writeHead(status, { 'content-type': type }).end(text)));
  assert.match(await serve(500, 'text/html', '<h1>Oops</h1>'), /failed to load: HTTP 500.*h1 "Oops"/s);
  assert.match(await serve(200, 'application/json', '{"a":1}'), /\{\\"a\\":1\}/);
  assert.match(
    await serve(200, 'image/svg+xml', '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Chart</text></svg>'),
    /"Chart"/,
  );
});

test('looking never changes the DOM', async () => {
  const agent = await world.visit(`<table><tr><td><button>Go</button></table>
    <script>onload = () => new MutationObserver(() => log('changed')).observe(document, { subtree: true, childList: true, attributes: true })</script>`);
  for (const command of [
    ['observe'],
    ['read'],
    ['extract', 'table'],
    ['get-html'],
    ['screenshot', '--annotate', '--out', 'a.png'],
  ])
    await agent.text(...command);
  assert.deepEqual(site.take(), []);
});
