// Pictures, checked pixel by pixel. Each row of a test page has a colour that tells its place.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { watchMemory } from '../evals/lib/memory.js';
import { ROW, column, page, plain, shoot, stripe } from '../evals/lib/stripes.js';
import { until } from '../evals/lib/until.js';
import { dial, pairingOf } from '../evals/lib/wire.js';
import { sized, useWorld } from '../evals/lib/world.js';

const world = useWorld({ bar: true });
const { site } = world;

test('no seam, repeat or gap at any zoom or pixel ratio', async () => {
  const agent = await world.session();
  const { tab_id: tab } = await agent.json('navigate', site.page(plain(211)));
  for (const [zoom, dpr] of [
    [1, 1],
    [1, 1.25],
    [1, 2],
    [1.25, 1],
    [1.5, 2],
  ]) {
    await world.person.chrome('tabs.setZoom', tab, zoom);
    await agent.text('emulate', '--dpr', dpr);
    const image = await shoot(agent, '--full-page');
    assert.deepEqual(column(image, 0), stripe(0, 211, ROW * zoom * dpr));
    assert.ok(Math.abs(image.result.scale * zoom * dpr - 1) < 1e-6);
  }
  await world.person.chrome('tabs.setZoom', tab, 1);
});

test('an element larger than the window is whole on a zoomed site', async () => {
  const agent = await world.session();
  const html = page('<div style="height:300px"></div><main id=m></main>', 'm.innerHTML = rows(0, 100)');
  const { tab_id: tab } = await agent.json('navigate', site.elsewhere(site.page(html), 'zoomed.localhost'));
  await world.person.chrome('tabs.setZoom', tab, 1.5);
  assert.deepEqual(column(await shoot(agent, '#m'), 0), stripe(0, 100, ROW * 1.5));
  await agent.text('emulate', '--mobile', '--width', 980, '--height', 700, '--dpr', 1);
  assert.deepEqual(column(await shoot(agent, '#m'), 0), stripe(0, 100));
  assert.deepEqual(column(await shoot(agent, '--full-page'), 0), ['#ffffffx300', ...stripe(0, 100)]);
});

test('a window that changes its size during a capture leaves no repeats in the picture', async () => {
  const agent = await world.visit(plain(100));
  const shootWhileResizing = async (height, ...flags) => {
    await world.person.interceptDebugger(`
      if (method !== 'Page.captureScreenshot') return send();
      restore();
      return (await Promise.all([send(), chrome.windows.update(${agent.window}, { height: ${height} })]))[0];`);
    return column(await shoot(agent, ...flags), 0);
  };
  assert.deepEqual(await shootWhileResizing(700, '#m'), stripe(0, 100));
  await agent.text('emulate', '--width', 600, '--height', 1600, '--dpr', 1);
  await agent.value('scrollTo(0, 0)');
  assert.deepEqual(await shootWhileResizing(600), stripe(0, 80));
});

test('headers show once at the top, footers once at the bottom, and the page is put back', async () => {
  const bar = (style) => `<div style="height:40px;width:100px;${style}"></div>`;
  const agent = await world.visit(
    page(
      `${bar('position:sticky;top:0;background:red')}${bar('position:fixed;top:0;left:200px;background:blue;transition:all 1s')}
    ${bar('position:fixed;bottom:0;left:200px;background:lime')}<main id=m></main>`,
      'm.innerHTML = rows(0, 200)',
    ),
  );
  const state = () => agent.value('[scrollY, document.documentElement.outerHTML]');
  await agent.value('scrollTo(0, 1234)');
  const [before, image] = [await state(), await shoot(agent, '--full-page')];
  assert.deepEqual(column(image, 50), ['#ff0000x40', ...stripe(0, 200)]);
  assert.deepEqual(column(image, 250), ['#0000ffx40', ...stripe(0, 198), '#00ff00x40']);
  assert.deepEqual(await state(), before);
});

const slow = (type, body) => world.late(body, type);

test('lazy images and sections are loaded', async () => {
  const picture = slow(
    'image/svg+xml',
    '<svg xmlns="http://www.w3.org/2000/svg" width="50" height="40"><rect width="50" height="40" fill="red"/></svg>',
  );
  const agent = await world.visit(
    page(
      `<main id=m></main><img loading=lazy width=50 height=40 style="display:block" src="${picture}"><section id=s style="height:200px"></section><main id=n></main>`,
      `m.innerHTML = rows(0, 400); n.innerHTML = rows(410, 500);
    new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && fetch('${slow('text/plain', '')}').then(() => (s.innerHTML = rows(400, 410)))).observe(s)`,
    ),
  );
  assert.deepEqual(column(await shoot(agent, '--full-page'), 10), [
    ...stripe(0, 400),
    '#ff0000x40',
    ...stripe(400, 500),
  ]);
});

test('what is drawn as it comes into view is in the picture, after tiles that were taken without a wait', async () => {
  const answer = site.hold();
  answer.asked.then(() => setTimeout(answer.release, 1500));
  for (const [html, draw] of [
    ['<div id=s></div>', `s.dataset.on = ''`],
    ['<div id=s></div>', `fetch('${answer.url}').then(() => (s.dataset.on = ''))`],
    ['<canvas id=s></canvas>', `const pen = s.getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(0, 0, 300, 150)`],
  ]) {
    const agent = await world.visit(
      page(
        `<style>#s { display: block; width: 50px; height: 40px } [data-on] { background: red }</style><main id=m></main>${html}<main id=n></main>`,
        `m.innerHTML = rows(0, 150); n.innerHTML = rows(150, 300);
        new IntersectionObserver(([{ isIntersecting }]) => { if (isIntersecting) { ${draw} } }).observe(s)`,
      ),
    );
    const expected = [...stripe(0, 150), '#ff0000x40', ...stripe(150, 300)];
    assert.deepEqual(column(await shoot(agent, '--full-page'), 10), expected, html);
  }
});

test('a JPEG is made when it is asked for, by the flag or by the name of the file', async () => {
  const agent = await world.visit(plain(100));
  const probe = ['-v', 'error', '-show_entries', 'stream=codec_name,width,height', '-of', 'csv=p=0'];
  for (const [format, ...flags] of [
    ['jpeg', '--format', 'jpeg'],
    ['jpeg', '--out', 'a.JPG'],
    ['jpeg', '--out', 'a.jpeg', '--full-page', '--fit'],
    ['jpeg', '--out', 'a.jpg', '--annotate'],
    ['png', '--out', 'a.jpg', '--format', 'png'],
  ]) {
    const { path, width, height, ...result } = await agent.json('screenshot', ...flags);
    const seen = execFileSync('ffprobe', [...probe, '-f', 'image2pipe', '-'], { input: readFileSync(path) });
    assert.equal(String(seen).trim(), [format.replace('jpeg', 'mjpeg'), width, height].join(), flags.join(' '));
    assert.deepEqual([result.format, result.byte_size], [format, readFileSync(path).length]);
    rmSync(path);
  }
});

test('a lazy section is loaded also where frames come late, as in a minimised window', async () => {
  const agent = await world.session();
  await world.person.chrome('windows.update', agent.window, { state: 'minimized' });
  const script = `m.innerHTML = rows(10, 100); scrollTo(0, 1000);
    new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && fetch('${slow('text/plain', '')}').then(() => (s.innerHTML = rows(0, 10)))).observe(s)`;
  await agent.text(
    'navigate',
    site.page(page('<section id=s style="height:200px"></section><main id=m></main>', script)),
  );
  // The next frame is then a second away.
  await agent.value('(async () => { for (let n = 0; n < 5; n++) await new Promise(requestAnimationFrame) })()');
  assert.deepEqual(column(await shoot(agent, '--full-page'), 10), stripe(0, 100));
});

test('an inner scroller is captured whole with its frame once, also when it is virtualised', async () => {
  const frame = (
    content,
  ) => `<div style="display:flex;flex-direction:column;height:100vh"><header style="height:50px;background:red"></header>
    <div style="display:flex;flex:1;min-height:0"><nav style="width:100px;background:white"><div style="height:30px;background:blue"></div></nav>
    <main id=m style="flex:1;overflow:auto;position:relative">${content}</main></div><footer style="height:30px;background:lime"></footer></div>`;
  const virtual = `m.onscroll = () => { const first = Math.floor(m.scrollTop / ${ROW}); v.innerHTML = Array.from({ length: Math.min(45, 300 - first) },
    (_, n) => row(first + n, 'position:absolute;width:100%;top:' + (first + n) * ${ROW} + 'px')).join('') }; m.onscroll()`;
  for (const html of [
    page(frame(''), 'm.innerHTML = rows(0, 300)'),
    page(frame(`<div id=v style="height:${300 * ROW}px"></div>`), virtual),
  ]) {
    const agent = await world.visit(html);
    await agent.value('m.scrollTop = 555');
    const image = await shoot(agent, '--full-page');
    assert.deepEqual(column(image, 300), ['#ff0000x50', ...stripe(0, 300), '#00ff00x30']);
    assert.deepEqual(column(image, 50), ['#ff0000x50', '#0000ffx30', '#ffffffx5970', '#00ff00x30']);
    assert.equal(await agent.value('m.scrollTop'), 555);
  }
});

const growing = (limit) =>
  page(
    '<main id=m></main>',
    `let count = 100; m.innerHTML = rows(0, count);
  onscroll = () => { if (scrollY > 2000) log('far');
    if (scrollY + innerHeight > count * ${ROW} - 50 && count < ${limit}) m.insertAdjacentHTML('beforeend', rows(count, (count += 100))) }`,
  );

test('follow keeps up with appended content, and current stops at the starting height', async () => {
  assert.deepEqual(column(await shoot(await world.visit(growing(400)), '--full-page'), 0), stripe(0, 400));
  assert.deepEqual(
    column(await shoot(await world.visit(growing(Infinity)), '--full-page', '--scope', 'current'), 0),
    stripe(0, 100),
  );
});

test('however it ends, the page is put back and an existing file stays as it was', async () => {
  const folder = join(world.home.folder, 'out');
  mkdirSync(folder);
  writeFileSync(join(folder, 'kept.png'), 'old');
  const ENDINGS = {
    timeout: () => {},
    interrupted: ({ child }) => child.kill('SIGINT'),
    relay_lost: async () => process.kill((await world.bsk.json('status')).pid, 'SIGKILL'),
    browser_lost: () => world.person.stopWorker(),
    navigated_during_capture: (_, tab) => world.person.inTab(tab, 'location.reload()'),
  };
  for (const [reason, end] of Object.entries(ENDINGS)) {
    const agent = await world.visit(`${growing(Infinity)}<p id=bar style="position:fixed;top:0">Bar</p>`);
    const { tab_id: tab } = await agent.json('evaluate', 'history.scrollRestoration = "manual", scrollTo(0, 77)');
    const running = agent.run(
      '--json',
      'screenshot',
      '--full-page',
      '--out',
      'out/kept.png',
      '--timeout',
      reason === 'timeout' ? '3s' : '1m',
    );
    if (reason !== 'timeout') await site.saw('far');
    await end(running, tab);
    const error = JSON.parse((await running).out);
    assert.equal(error.data.reason, reason);
    if (reason === 'timeout') assert.match(error.hint, /--scope current/);
    const place = reason.startsWith('navigated') ? 0 : 77;
    await (
      await world.person.viewOf(tab)
    ).until(`scrollY === ${place} && bar.getAttribute('style') === 'position:fixed;top:0'`);
    assert.deepEqual([readdirSync(folder), String(readFileSync(join(folder, 'kept.png')))], [['kept.png'], 'old']);
  }
});

test('an unwritable path and a page over the limit fail before any scrolling', async () => {
  const agent = await world.visit(
    '<div style="height:300000px"></div><script>onscroll = () => log("scrolled")</script>',
  );
  await agent.fails('file_error', 'screenshot', '--full-page', '--out', 'no/such/folder.png');
  await agent.fails('page_too_long', 'screenshot', '--full-page');
  assert.deepEqual(site.take(), []);
});

const LONG = sized(1500, 5000);
test(`${LONG * ROW} px are exact, in bounded memory`, async (t) => {
  const agent = await world.session('--width', 600, '--height', 1000);
  await agent.text('navigate', site.page(plain(LONG)));
  const running = agent.run('screenshot', '--full-page', '--out', 'long.png');
  const peaks = await watchMemory(running, [running.child.pid, (await world.bsk.json('status')).pid]);
  assert.deepEqual(column(PNG.sync.read(readFileSync((await running).out)), 300), stripe(0, LONG));
  const wasm = await world.person.inWorker('engineMemory.buffer.byteLength / 1e6');
  t.diagnostic(`CLI and relay ${peaks} MB, WASM ${wasm} MB`);
  assert.ok(wasm < 150 && peaks.every((peak) => peak > 0 && peak < 30));
});

test('an element is captured alone, in a frame too, and larger than the window', async () => {
  const inner = site.elsewhere(
    site.page(
      page('<p style="height:900px"></p><main id=small style="width:60px"></main>', 'small.innerHTML = rows(0, 3)'),
    ),
  );
  const agent = await world.visit(
    page(`<main id=large style="width:70px"></main><iframe src="${inner}"></iframe>`, 'large.innerHTML = rows(0, 100)'),
  );
  for (const [target, width, count] of [
    ['#small', 60, 3],
    ['#large', 70, 100],
  ]) {
    const image = await shoot(agent, target);
    assert.equal(image.width, width);
    assert.deepEqual(column(image, width - 1), stripe(0, count));
  }
});

test('the scale leads from a pixel to a click, and --annotate labels the controls', async () => {
  const agent = await world.session();
  await agent.text('emulate', '--dpr', 2);
  await agent.text(
    'navigate',
    site.page(
      '<button style="position:absolute;left:300px;top:200px;width:90px;height:40px;border:0;background:red" onclick="log(1)" aria-label=Go></button>',
    ),
  );
  const { data, width, result } = await shoot(agent);
  const pixel = data.findIndex((green, index) => index % 4 === 1 && green === 0) >> 2;
  await agent.text(
    'click',
    '--at',
    [pixel % width, Math.floor(pixel / width)].map((length) => (length + 2) * result.scale).join(),
  );
  assert.deepEqual(site.take(), ['1']);
  const annotated = await shoot(agent, '--annotate');
  assert.deepEqual(annotated.result.legend, [`${await agent.ref('button')} button "Go"`]);
  assert.match(column(annotated, 770).join(), /#c8145ax2,#ff0000x76,#c8145ax2/);
});

test('an extension that is too old fails that one call', async () => {
  const old = await dial(await pairingOf(world.bsk), { protocol: '1.0', addresses: ['session:olde'] });
  await until(async () => (await world.bsk.json('browsers')).length === 2);
  const error = await world.bsk.fails('version_too_old', 'screenshot', '--full-page', '--session', 'olde');
  assert.deepEqual([error.exit_code, /reload the extension/.test(error.hint)], [5, true]);
  old.close();
});

test('the popup captures without a relay, can cancel, goes on when it closes, and ends on a preview with Save', async () => {
  const { person } = world;
  await person.saveDownloadsIn(world.home.folder);
  await world.bsk.text('daemon', 'stop');
  async function start(html) {
    const {
      tabs: [tab],
    } = await person.openWindow([site.page(html)]);
    const popup = await person.popup();
    await popup.click('#capture');
    await popup.until('progress.value > 0');
    return { tab, popup };
  }
  const endless = await start(growing(Infinity));
  await endless.popup.click('#cancel');
  await endless.popup.until('progress.hidden');
  await (await person.viewOf(endless.tab)).until('scrollY === 0');
  await endless.popup.close();

  await (await start(plain(600))).popup.close();
  const preview = await person.view('/preview.html');
  await Promise.all([person.downloaded(), preview.click('#save')]);
  assert.deepEqual(column(PNG.sync.read(readFileSync(join(world.home.folder, 'Rows.png'))), 0), stripe(0, 600));

  rmSync(join(world.home.folder, 'Rows.png'));
  await preview.evaluate('document.title = "First"');
  await (await start(plain(300))).popup.close();
  await until(async () => (await person.targets('/preview.html')).length === 2);
  await preview.send('Page.reload');
  await preview.until('document.title !== "First" && !picture.hidden');
  await Promise.all([person.downloaded(), preview.click('#save')]);
  assert.equal(
    column(PNG.sync.read(readFileSync(join(world.home.folder, 'Rows.png'))), 0).length,
    stripe(0, 600).length,
  );
});

test("a capture's failure is told on its own page only", async () => {
  const { person } = world;
  const noteOver = async (url) => {
    await person.openWindow([url]);
    const popup = await person.popup();
    return Object.assign(popup, { note: await popup.evaluate('document.getElementById("capture-note").textContent') });
  };
  const refused = await noteOver('chrome://version/');
  await refused.click('#capture');
  await refused.until('document.getElementById("capture-note").textContent === "This page cannot be captured."');
  await refused.close();
  assert.equal((await noteOver(site.page(''))).note, 'Captures the whole page.');
});
