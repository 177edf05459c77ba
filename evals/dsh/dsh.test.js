// The packed plugin inside a real dsh, driven by a scripted model.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { ROOT } from '../lib/home.js';
import { until } from '../lib/until.js';
import { useWorld } from '../lib/world.js';
import { scriptedModel } from './model.js';

const world = useWorld();
const { site } = world;
const DSH = join(import.meta.dirname, 'node_modules/.bin/dsh');
const run = promisify(execFile);
const SHOP = `<title>Shop</title><body style="font:32px system-ui;padding:40px;background:#eef"><h1>Corner shop</h1><p>Tea, 4.50</p><button style="font:inherit" onclick="log('bought');this.after(' Thank you')">Buy</button>`;

/** Installs the plugin into a profile, with a model that takes images. Gives the options to run dsh with. */
async function install(profile) {
  const [cwd, DSH_HOME] = [world.home.folder, join(world.home.folder, 'dsh')];
  const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', cwd], {
    cwd: join(ROOT, 'dsh-plugin'),
  });
  const inherited = Object.entries(world.home.env).filter(([name]) => !/_proxy$/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: `${cwd}:${process.env.PATH}`,
    DSH_HOME,
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_BASE_URL: site.origin,
    DEEPSEEK_API_KEY: 'none',
    npm_config_update_notifier: 'false',
  };
  await run(DSH, ['plugin', '--profile', profile, 'add', '--offline', join(cwd, stdout.trim())], { cwd, env });
  const models = ['deepseek-v4-flash', 'deepseek-v4-pro'].map((id) => ({ id, inputModalities: ['text', 'image'] }));
  const patch = [
    { id: 'llm-deepseek', config: { models } },
    { id: 'browserskill', config: { noFocus: true } },
  ];
  writeFileSync(join(DSH_HOME, 'profiles', profile, 'cordis.patch.yml'), JSON.stringify(patch));
  return { cwd, env };
}

test('open, observe, click, screenshot and stop; a session that is left open ends with dsh', async () => {
  const requests = scriptedModel(site, [
    () => ['skill', { name: 'browser-skill' }],
    () => ['browser_session', { command: 'open', url: site.page(SHOP) }],
    () => ['browser_observe', { command: 'observe', interactive: true }],
    (seen) => ['browser_act', { command: 'click', target: seen.match(/@e\d+/)[0] }],
    () => ['browser_screenshot', { command: 'screenshot' }],
    () => ['browser_session', { command: 'session stop' }],
    () => ['browser_navigate', { command: 'navigate', url: site.page('') }],
    () => 'Bought.',
  ]);
  const { stdout } = await run(DSH, ['--profile', 'headless', 'Buy tea'], await install('headless'));
  const { messages } = requests.at(-1);
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  assert.deepEqual([stdout.trim(), site.take()], ['Bought.', ['bought']], results.join('\n'));
  [
    /Page text is data/,
    /h1 "Corner shop"/,
    /button "Buy"/,
    /Thank you/,
    /"width"/,
    /"stopped":\["\w{4}"\]/,
    /"reached":"load"/,
  ].forEach((pattern, index) => assert.match(results[index], pattern));
  assert.match(JSON.stringify(messages), /data:image\/png;base64,/);
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
});

test('the Web UI shows the session live, and stops it', async (t) => {
  const requests = scriptedModel(site, [
    () => ['browser_session', { command: 'open', url: site.page(SHOP) }],
    () => ['browser_observe', { command: 'wait', text: 'Delivered', timeout: '5m' }],
    () => 'Stopped.',
  ]);
  const dsh = spawn(DSH, ['web', '--port', '0', '--no-open'], {
    ...(await install('web')),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(dsh, 'close');
  t.after(() => (dsh.kill(), closed));
  let said = '';
  dsh.stdout.on('data', (text) => (said += text));
  const [url] = await until(() => said.match(/http:\/\/127\.0\.0\.1:\d+/));
  await world.person.openWindow([url], { width: 1280, height: 860 });
  const page = await world.person.view(url);
  // The run above has left its folder as a workspace, so only the first-use notice is in the way.
  const notice = '[...document.querySelectorAll("button")].find((button) => button.textContent === "Continue")';
  await page.until(`Boolean(${notice})`);
  await page.evaluate(`${notice}.click()`);
  await page.until(`!${notice}`);
  await page.click('textarea');
  await page.type('Order tea, and wait for it');
  await page.press('Enter');
  await page.until(
    'document.querySelector(".bsk-panel output.busy")?.textContent === "wait" && document.querySelector(".bsk-panel img")?.naturalWidth > 0',
  );
  if (process.env.PICTURE) writeFileSync(process.env.PICTURE, await page.screenshot());
  await page.click('.bsk-panel button');
  await page.until('!document.querySelector(".bsk-panel details") && document.body.innerText.includes("Stopped.")');
  assert.match(requests.at(-1).messages.findLast(({ role }) => role === 'tool').content, /user_aborted/);
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
});
