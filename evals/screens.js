// Pictures of every screen, in each language, light and dark: a sheet for each language in target/screens, and the
// README's picture.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './lib/home.js';
import { LANGUAGES, speaking, tour } from './lib/tour.js';
import { inWorld } from './lib/world.js';

const OUT = join(ROOT, 'target/screens');
const THEMES = ['light', 'dark'];

/** Gives an `<img>` for each theme. Without a height, the page's own is taken. */
async function shoot(view, width, height, hasBar) {
  const images = [];
  await view.send('Emulation.setScrollbarsHidden', { hidden: true });
  for (const value of THEMES) {
    await view.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
    const size = (tall) =>
      view.send('Emulation.setDeviceMetricsOverride', { width, height: tall, deviceScaleFactor: 2, mobile: false });
    await size(height ?? 100);
    await size(height ?? (await view.evaluate('document.documentElement.scrollHeight')));
    // The emulated size says nothing of Chrome's bar.
    await view.evaluate(
      `for (const warning of document.querySelectorAll('#bar')) warning.style.display = ${hasBar} ? '' : 'none'`,
    );
    images.push(`<img width=${width} src="data:image/png;base64,${(await view.screenshot()).toString('base64')}">`);
  }
  return images;
}

async function sheet(world, images, width, file) {
  const style =
    'html{scrollbar-width:none}body{margin:0;padding:16px;display:flex;flex-wrap:wrap;gap:16px;align-items:start}img{border-radius:10px;outline:1px solid #8886}';
  const url = world.site.page(`<style>${style}</style>${images.join('')}`);
  await world.person.openWindow([url]);
  const view = await world.person.view(url);
  await view.send('Emulation.setDefaultBackgroundColorOverride', { color: { r: 0, g: 0, b: 0, a: 0 } });
  await view.send('Emulation.setDeviceMetricsOverride', { width, height: 100, deviceScaleFactor: 1, mobile: false });
  const height = await view.until(`innerWidth === ${width} && document.body.offsetHeight`);
  writeFileSync(
    file,
    await view.screenshot({ captureBeyondViewport: true, clip: { x: 0, y: 0, width, height, scale: 1 } }),
  );
}

mkdirSync(OUT, { recursive: true });
for (const language of LANGUAGES) {
  await inWorld(speaking(language), async (world) => {
    const shots = {};
    await tour(
      world,
      async (name, view, width, height) => (shots[name] = await shoot(view, width, height, name === 'record')),
    );
    await sheet(world, Object.values(shots).flat(), 1700, join(OUT, `${language}.png`));
    const { panel, borrow, waiting } = shots;
    if (language === 'en')
      await sheet(world, [panel[0], borrow[1], waiting[0]], 1200, join(ROOT, 'docs/images/screens.png'));
  });
}
console.log(`see ${OUT}`);
