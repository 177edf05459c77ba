// Pictures of every screen, in each language, light and dark: a sheet for each language in target/screens, and the
// README's picture.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './lib/home.js';
import { inWorld } from './lib/world.js';

const OUT = join(ROOT, 'target/screens');
const THEMES = ['light', 'dark'];

/** Gives an `<img>` for each theme. Without a height, the page's own is taken. */
async function shoot(view, width, height) {
  const images = [];
  await view.send('Emulation.setScrollbarsHidden', { hidden: true });
  for (const value of THEMES) {
    await view.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
    const size = (tall) =>
      view.send('Emulation.setDeviceMetricsOverride', { width, height: tall, deviceScaleFactor: 2, mobile: false });
    await size(height ?? 100);
    await size(height ?? (await view.evaluate('document.documentElement.scrollHeight')));
    images.push(`<img width=${width} src="data:image/png;base64,${(await view.screenshot()).toString('base64')}">`);
  }
  return images;
}

async function sheet(world, images, width, file) {
  const style =
    'body{margin:0;padding:16px;display:flex;flex-wrap:wrap;gap:16px;align-items:start}img{border-radius:10px;outline:1px solid #8886}';
  const url = world.site.page(`<style>${style}</style>${images.join('')}`);
  await world.person.openWindow([url]);
  const view = await world.person.view(url);
  await view.send('Emulation.setDefaultBackgroundColorOverride', { color: { r: 0, g: 0, b: 0, a: 0 } });
  await view.send('Emulation.setDeviceMetricsOverride', { width, height: 100, deviceScaleFactor: 1, mobile: false });
  const height = await view.evaluate('document.documentElement.scrollHeight');
  writeFileSync(
    file,
    await view.screenshot({ captureBeyondViewport: true, clip: { x: 0, y: 0, width, height, scale: 1 } }),
  );
}

async function screens(world) {
  const { person, site, bsk } = world;
  const shots = {};
  const answer = async (name, start) => {
    const { prompt, ended } = await world.asked(start);
    await prompt.until('!yes.disabled');
    shots[name] = await shoot(prompt, 400, (await prompt.evaluate('outerHeight')) - 30);
    await prompt.click('#yes');
    await ended;
  };
  const on = (host, html) => site.elsewhere(site.page(html), `${host}.localhost`);
  await person.rule({ 'bank.example': 'block', 'bücher.example': 'allow', 'mail.localhost': 'ask', broker: 'block' });
  const { tabs } = await person.openWindow([
    on('shop', '<title>Checkout: 3 items</title><input>'),
    on('news', '<h1>News</h1><p style="height:900px">Today'),
  ]);
  const agent = await world.session('--name', 'Order supplies');
  await answer('site', () => agent.text('navigate', on('mail', '')));
  await agent.run('navigate', 'bank.example');
  await answer('borrow', () => agent.text('tab', 'borrow', tabs[0]));
  await agent.text('batch', 'click input', 'evaluate 1');
  await answer('help', () =>
    agent.text(
      'request-help',
      '--title',
      'Confirm the payment',
      '--prompt',
      'The shop has sent a code to your phone. Please enter it.',
    ),
  );
  await answer('record', () => bsk.text('record', 'start', '--purpose', 'Add a new supplier'));
  await person.chrome(
    'tabs.update',
    (await person.openWindow([on('news', '<title>News</title><h1>News</h1><p style="height:900px">Today')])).tabs[0],
    { active: true },
  );
  const popup = await person.popup();
  shots.popup = await shoot(popup, 360);
  await popup.click('#capture');
  shots.preview = await shoot(
    await person.view('/preview.html').then(async (view) => (await view.until('!picture.hidden'), view)),
    600,
    260,
  );
  await bsk.text('daemon', 'stop');
  await popup.evaluate('document.querySelector("#open-relay").click(); code.value = "1"; pair.click()');
  await popup.until('!advice.hidden && !failure.hidden');
  shots.relay = await shoot(popup, 360);
  const options = await person.options();
  shots.options = await shoot(options, 760, 700);
  await options.click('#clear');
  shots.question = await shoot(options, 600, 260);
  return shots;
}

mkdirSync(OUT, { recursive: true });
for (const language of ['en', 'zh-CN', 'ko']) {
  await inWorld({ chrome: [`--lang=${language}`], env: { LANGUAGE: language.replace('-', '_') } }, async (world) => {
    const { popup, relay, borrow, help, site, record, options, question, preview } = await screens(world);
    await sheet(
      world,
      [popup, relay, borrow, site, help, record, options, question, preview].flat(),
      1700,
      join(OUT, `${language}.png`),
    );
    if (language === 'en')
      await sheet(world, [popup[0], borrow[1], help[0]], 1240, join(ROOT, 'docs/images/screens.png'));
  });
}
console.log(`see ${OUT}`);
