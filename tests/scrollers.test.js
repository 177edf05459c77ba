// Long screenshots of each kind of scroller, checked pixel by pixel.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { packed } from '../evals/lib/pages.js';
import { column, page, plain, shoot, stripe } from '../evals/lib/stripes.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const FILL = 'm.innerHTML = rows(0, 100);';
const rowsAt = (image, x) => column(image, x).filter((run) => !run.startsWith('#'));
const pane = (style, more = '') =>
  `<div id=p style="height:100vh;overflow:auto;${style}"><div id=m style="flex:none"></div></div>${more}`;
const library = (spec, file) => `<script src="${site.folder(spec, packed(spec))}/${file}"></script>`;

const KINDS = {
  'a pane that starts at its end': () => page(pane('display:flex;flex-direction:column-reverse'), FILL),
  'a pane in a page that scrolls a little': () => page(`<div style="height:80px"></div>${pane('')}`, FILL),
  'a pane that is taller than the window': () => page(pane('height:110vh'), FILL),
  'a dialog over a long page': () =>
    page(
      '<div style="height:5000px"></div><dialog id=p style="width:90vw;height:300px;padding:0"><div id=m></div></dialog>',
      `${FILL}p.showModal()`,
    ),
  'a frame of another site': () =>
    page(
      `<div style="height:30px"></div><iframe src="${site.elsewhere(site.page(plain(100)))}" style="width:100%;height:100vh;border:0"></iframe>`,
      '',
    ),
  'a pane in a frame': () =>
    page(`<iframe src="${site.page(page(pane(''), FILL))}" style="width:100%;height:90vh;border:0"></iframe>`, ''),
  'perfect-scrollbar': () =>
    page(
      library('perfect-scrollbar@1.5.6', 'dist/perfect-scrollbar.js') + pane('overflow:hidden;position:relative'),
      `${FILL}new PerfectScrollbar(p)`,
    ),
  'smooth-scrollbar': () =>
    page(
      library('smooth-scrollbar@8.8.4', 'dist/smooth-scrollbar.js') + pane(''),
      `${FILL}Scrollbar.init(p, { damping: 0.5 })`,
    ),
  'content that glides after the page': () =>
    page(
      `<div style="height:2000px"></div>${pane('overflow:hidden;position:fixed;inset:0')}`,
      `${FILL}let at = 0; (function glide() { at = Math.abs(scrollY - at) < 2 ? scrollY : (at + scrollY) / 2; m.style.translate = '0 ' + -at + 'px'; requestAnimationFrame(glide) })()`,
    ),
};

for (const [name, html] of Object.entries(KINDS)) {
  test(name, async () => {
    const agent = await world.visit(html());
    const place = () =>
      agent.value(
        `[scrollY, Math.round(window.m?.getBoundingClientRect().top), document.body.lastElementChild.offsetHeight]`,
      );
    const before = await place();
    const image = await shoot(agent, '--full-page');
    assert.deepEqual([rowsAt(image, 200), image.result.gap], [stripe(0, 100), undefined]);
    assert.deepEqual(await place(), before);
  });
}

test('a picture that still shows a frame before its scroll is taken again', async () => {
  const agent = await world.visit(KINDS['a frame of another site']());
  await world.person.interceptDebugger(`
    if (method !== 'Page.captureScreenshot') return send();
    if (state.first) return restore(), state.first;
    return (state.first = await send());`);
  assert.deepEqual(rowsAt(await shoot(agent, '--full-page'), 200), stripe(0, 100));
});

test('a page and a pane that scroll sideways too', async () => {
  const wide = `m.innerHTML = '<div style="display:flex;width:3000px"><div style="flex:1">' + rows(0, 60) + '</div><div style="flex:1">' + rows(100, 160) + '</div></div>'`;
  for (const body of ['<div id=m></div>', pane('')]) {
    const image = await shoot(await world.visit(page(body, wide)), '--full-page');
    assert.deepEqual(
      [0, 1499, 1500, 2999].map((x) => rowsAt(image, x)),
      [stripe(0, 60), stripe(0, 60), stripe(100, 160), stripe(100, 160)],
    );
  }
});

test('a pane that was not scrolled through is named, and can be the target', async () => {
  const agent = await world.visit(
    page(
      `${pane('height:400px')}<div style="height:3000px"></div><div id=cut style="height:200px;overflow:hidden"><div style="height:900px"></div></div>`,
      FILL,
    ),
  );
  const [, ref] = (await shoot(agent, '--full-page')).result.gap.match(/only what is in view of (@e\d+)/);
  assert.deepEqual(rowsAt(await shoot(agent, '--full-page', ref), 200), stripe(0, 100));
  assert.match((await agent.fails('bad_argument', 'screenshot', '--full-page', '#cut')).message, /does not scroll/);
});
