// `video`, judged by the colours that ffmpeg finds in it.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { button, guarded } from '../evals/lib/guarded.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { page } = guarded(world);
const COLOURS = ['black', 'red', 'lime', 'yellow', 'blue', 'fuchsia', 'aqua', 'white'];
const coloured = (colour, html = '') => page(colour, `<body bgcolor=${colour}>${html}`);
const stay = (agent) => agent.text('wait-ms', 700);

/** The colours at the middle of the picture, in their order. A page is white until it is drawn. */
async function stop(agent) {
  const saved = await agent.json('video', 'stop', '--out', 'run.mp4');
  const path = join(world.home.folder, 'run.mp4');
  const { format } = JSON.parse(execFileSync('ffprobe', ['-v', 'error', '-show_format', '-of', 'json', path]));
  assert.ok(
    format.format_name.includes('mp4') && Math.abs(format.duration * 1000 - saved.duration_ms) < 200,
    format.duration,
  );
  const decode = ['-v', 'error', '-i', path, '-vf', 'crop=2:2,scale=1:1', '-pix_fmt', 'rgb24', '-f', 'rawvideo', '-'];
  const { stdout: pixels, stderr } = spawnSync('ffmpeg', decode);
  assert.equal(String(stderr), '');
  const colourAt = (at) => COLOURS[[1, 2, 4].reduce((sum, bit, part) => sum + (pixels[3 * at + part] > 128) * bit, 0)];
  const all = Array.from({ length: pixels.length / 3 }, (_, at) => colourAt(at)).filter(
    (own) => !['white', 'black'].includes(own),
  );
  return { ...saved, colours: all.filter((own, at) => own !== all[at - 1]) };
}

test('it follows navigations, another tab and a new worker, shows in the popup, and leaves nothing behind', async () => {
  const agent = await world.visit(coloured('red'));
  await agent.text('video', 'start');
  await agent.fails('bad_argument', 'video', 'start');
  await stay(agent);
  await agent.text('batch', `navigate ${coloured('lime')}`, 'screenshot --out a.png', 'wait-ms 700');
  await agent.text('batch', `tab create --url ${coloured('blue')}`, 'wait-ms 700');
  await world.person.stopWorker();
  await agent.text('batch', `navigate ${coloured('yellow')}`, 'wait-ms 700');
  await (await world.person.popup()).until('document.querySelector(".video")?.innerText.startsWith("Recording")');
  assert.equal(await world.person.chrome('action.getBadgeText', {}), 'REC');
  assert.deepEqual((await stop(agent)).colours, ['red', 'lime', 'blue', 'yellow']);
  await world.roundTrip();
  assert.deepEqual(await world.person.inWorker('caches.keys()'), []);
});

test('it has nothing of the time in which the person helps or has taken over', async () => {
  const agent = await world.visit(coloured('red'));
  const { tab_id: tab } = await agent.json('video', 'start');
  const meanwhile = async (next) => {
    await world.person.inTab(tab, `document.body.bgColor = 'fuchsia'; new Promise((done) => setTimeout(done, 700))`);
    await world.person.inTab(tab, `document.body.bgColor = '${next}'`);
  };
  await stay(agent);
  const { prompt, ended } = await world.asked(() => agent.text('request-help', '--prompt', 'Sign in'));
  await meanwhile('lime');
  await prompt.click('#yes');
  await ended;
  await stay(agent);
  await world.person.order(agent.id, 'take-over');
  await meanwhile('blue');
  await world.person.order(agent.id, 'resume');
  await agent.text('observe');
  await stay(agent);
  const { colours, gaps } = await stop(agent);
  assert.deepEqual(colours, ['red', 'lime', 'blue']);
  assert.match(gaps.join(), /^the time in which the person had the tab[^,]*$/);
});

test("nor a page that shows a secret of the person's", async () => {
  world.site.route(
    ({ body }, to) => to.writeHead(200, { 'content-type': 'text/html' }).end(`<body bgcolor=fuchsia>${body}`),
    { path: '/in' },
  );
  const form = `<form method=post action=/in><input id=pw type=password name=pw>${button('')}</form>`;
  const agent = await world.visit(coloured('red', form));
  await agent.text('batch', 'video start', 'wait-ms 2500', 'observe');
  const { prompt, ended } = await world.asked(() => agent.text('fill', '#pw', '--secret', 'password'));
  await prompt.click('#note');
  await prompt.type('Tr0ub4dor3');
  await prompt.click('#yes');
  await ended;
  await agent.text('batch', 'click #go', 'wait-ms 700', `navigate ${coloured('lime')}`, 'wait-ms 700');
  const { colours, gaps } = await stop(agent);
  assert.deepEqual(colours, ['red', 'lime']);
  assert.match(gaps.join(), /a secret of the person's/);
});
