// What the person sees of an agent's work, and what they can do about it in the side panel and the popup.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

/** Runs in the panel. */
function colourOfPicture() {
  const [image, canvas] = [document.querySelector('.picture img'), new OffscreenCanvas(9, 9).getContext('2d')];
  if (image?.naturalWidth) canvas.drawImage(image, 0, 0, 9, 9);
  const [red, , blue] = canvas.getImageData(4, 4, 1, 1).data;
  return red > 200 ? 'red' : blue > 200 && 'blue';
}

test('the panel says who, why, where and what, as text, and its picture is live and costs nothing once it is shut', async () => {
  const agent = await world.session('--name', '<b>Payer</b>', '--reason', '<i>March</i> invoices');
  const button = `<button onclick="document.body.style.background = 'blue'">Pay <u>invoice</u></button>`;
  await agent.text('navigate', site.elsewhere(site.page(`<body style="background:red">${button}`), 'shop.localhost'));
  await world.person.interceptDebugger(`
    if (method === 'Page.captureScreenshot') globalThis.pictures = (globalThis.pictures ?? 0) + 1;
    if (globalThis.isOver) restore();
    return send();`);
  const panel = await world.person.panel();
  await panel.until(`(${colourOfPicture})() === 'red'`);
  await agent.text('click', 'button');
  await panel.until(`(${colourOfPicture})() === 'blue'`);
  const text = await panel.evaluate('sessions.innerText');
  for (const part of ['<b>Payer</b>', '“<i>March</i> invoices”', 'shop.localhost', 'Pressed “Pay invoice”'])
    assert.ok(text.includes(part), text);

  await panel.close();
  await until(async () => !(await world.person.targets('/panel.html')).length);
  await world.person.popup();
  await world.person.inWorker('pictures = 0');
  await agent.text('batch', 'click button', 'hover button --settle 1s');
  assert.equal(await world.person.inWorker('isOver = true, pictures'), 0);
});

test("the pointer and its target show in the page, and in none of the agent's pictures", async () => {
  const agent = await world.visit('<p style="margin:100px;height:60px" onclick="log(1)"></p>');
  const violet = (png) => {
    const { data, width } = PNG.sync.read(png);
    const at = (x, y) => data[4 * (y * width + x)] < 200;
    return [at(128, 130), at(200, 96)];
  };
  const click = () => agent.json('click', 'p', '--at', '20,30', '--no-changes');
  const view = await world.person.viewOf((await click()).tab_id);
  for (const flags of [[], ['--full-page'], ['--peek']]) {
    await until(async () => String(violet(await view.screenshot())) === 'true,true' || void (await click()));
    const { path } = await agent.json('screenshot', ...flags, '--out', 'a.png');
    assert.deepEqual(violet(readFileSync(path)), [false, false], String(flags));
  }
});

test('by keyboard alone, Pause stops a batch before its next input, outlasts the worker, and Resume passes a note', async () => {
  const gate = site.hold();
  const agent =
    await world.visit(`<button id=one onclick="log(1); fetch('${gate.url}').then(() => two.hidden = false)">One</button>
    <button id=two hidden onclick="log(2)">Two</button>`);
  await agent.text('observe');
  const panel = await world.person.panel();
  const tabTo = async (selector) => {
    for (let left = 20; !(await panel.evaluate(`document.activeElement.matches('${selector}')`)); left--)
      assert.ok(left, selector, await panel.press('Tab'));
  };
  const batch = agent.run('batch', 'click #one', 'click #two');
  await gate.asked;
  await tabTo('.pause');
  await panel.press('Enter');
  await panel.until('document.activeElement.matches(".paused input")');
  gate.release();
  await agent.fails('paused_by_user', 'observe', '--timeout', '500ms');
  assert.deepEqual(site.take(), ['1']);
  await panel.press('Enter');
  assert.match((await batch).err, /has resumed it; this has changed:\n.*button "Two"/s);
  assert.deepEqual(site.take(), ['2']);

  await panel.until('document.activeElement.matches(".pause")');
  await panel.press(' ');
  await panel.until('document.activeElement.matches(".paused input")');
  await world.person.stopWorker();
  await world.roundTrip();
  await agent.fails('paused_by_user', 'click', '#two', '--timeout', '500ms');
  await panel.type('Not "Two"');
  await panel.press('Enter');
  const { data } = await agent.fails('interrupted_by_user', 'batch', 'wait --text Two', 'click #two');
  assert.deepEqual([data.notices.at(-1), site.take()], ['the person says: "Not \\"Two\\""', []]);
});

test('a page can neither pause nor resume, whatever it dispatches', async () => {
  const agent = await world.visit(`<button onclick="for (const type of ['pointerdown', 'keydown', 'bsk-who', 'bsk-off'])
    dispatchEvent(new Event(type)); log(typeof bskHooks)">Go</button>`);
  await agent.text('batch', 'click button', 'click button');
  assert.deepEqual(site.take(), ['undefined', 'undefined']);
  const { tab_id: tab } = await agent.json('observe');
  await world.person.order(agent.id, 'pause');
  const intent = JSON.stringify({ op: 'resume', session: agent.id, note: '' });
  const [{ result }] = await world.person.inWorker(
    `chrome.scripting.executeScript({ target: { tabId: ${tab} }, func: () => chrome.runtime.sendMessage(${intent}) })`,
  );
  assert.ok(result.error);
  await agent.fails('paused_by_user', 'observe', '--timeout', '100ms');
});

test('every waiting request has its buttons in the popup and in the panel', async () => {
  const { tabs } = await world.person.openWindow([site.elsewhere(site.page(''), '은행.localhost'), site.page('')]);
  const agent = await world.session();
  const loan = await world.asked(() => agent.json('tab', 'borrow', tabs[0], '--reason', '<b>Why</b>'));
  const text = await loan.prompt.evaluate('document.body.innerText');
  for (const part of ['http://은행.localhost', '(xn--zs5b84x.localhost)', 'own words:\n\n<b>Why</b>', 'unsaved draft'])
    assert.ok(text.includes(part), text);
  const popup = await world.person.popup();
  await popup.click('#requests .yes');
  assert.equal((await loan.ended).tab_id, tabs[0]);

  const help = await world.asked(() => agent.json('request-help', '--prompt', 'Sign in.\n'.repeat(60)));
  await help.prompt.press('End');
  await help.prompt.until('document.querySelector(".words").scrollTop > 300');
  const panel = await world.person.panel();
  await panel.click('#requests textarea');
  await panel.type('No phone');
  await panel.click('#requests .no');
  const { outcome, note } = await help.ended;
  assert.deepEqual([outcome, note], ['cancelled', 'No phone']);
});

test('the popup lends the tab below it, and takes the offer back', async () => {
  const mine = await world.person.openWindow([site.page('<title>Draft</title><button>Send</button>')]);
  const [popup, agent] = [await world.person.popup(), await world.session()];
  await popup.click('#lend');
  await popup.click('.withdraw');
  await popup.until('!lend.disabled');
  assert.doesNotMatch(await agent.text('tab', 'list'), /offer/);
  await popup.click('#lend');
  await popup.until('lend.disabled');
  assert.match(
    (await agent.run('observe', '--quiet')).err,
    new RegExp(`note: the person offers tab ${mine.tabs[0]} "Draft"`),
  );
  assert.match(await agent.text('tab', 'list'), /user \[offered\] "Draft"/);
  assert.match(await agent.text('tab', 'borrow', mine.tabs[0]), /stays in the person's window\n.*button "Send"/s);
  assert.equal((await world.person.chrome('tabs.get', mine.tabs[0])).windowId, mine.id);
});

test("the rule form's error is in sight, however long the list", async () => {
  const sites = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`site${n}.test`, 'allow']));
  await world.person.chrome('storage.local.set', { rules: { version: 1, default: 'allow', sites } });
  const page = await world.person.options();
  await page.evaluate('site.value = "not a site"');
  await page.click('#add');
  await page.until('!failure.hidden');
  const isInSight = (id) =>
    page.evaluate(`(({ top, bottom }) => top >= 0 && bottom <= innerHeight)(${id}.getBoundingClientRect())`);
  assert.deepEqual([await isInSight('failure'), await isInSight('site')], [true, true]);
  await world.person.chrome('storage.local.remove', 'rules');
});
