// The log that the extension keeps.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const stored = async () =>
  JSON.stringify(
    Object.entries(await world.person.chrome('storage.local.get', null)).filter(([key]) => key.startsWith('activity')),
  );

test("it has commands, consents and controls' names, and no values, page text or queries", async () => {
  const [agent, other] = [await world.session(), await world.session()];
  const page =
    site.page(`<title>private</title><input name=private aria-label=Memo oninput="copy.textContent = 'Find ' + value.toUpperCase()">
    <button id=copy></button><button data-pay>Pay invoice</button><label>Story <textarea>private</textarea></label>
    <div contenteditable><p>private</div><select id=kind><option>private</select>`);
  await agent.text(
    'batch',
    `navigate ${page}?private=1`,
    'fill input[name=private] --value private',
    'click "text=Find private"',
    'click [data-pay]',
    'click textarea',
    'click p',
    'select #kind --value private',
    'evaluate "\'private\'"',
  );
  await until(async () => (await stored()).includes('select'));
  await world.person.stopWorker();
  await agent.text('click', '#copy');
  await agent.fails('ref_not_found', 'click', '@e99');
  const [lent] = (await world.person.openWindow([site.elsewhere(page, 'bank.localhost')])).tabs;
  await world.lend(other, lent);
  const line = ({ command, site: host, target, control, outcome }) =>
    [command, host, target, control, outcome].filter(Boolean).join(' ');
  assert.deepEqual((await world.bsk.json('activity', '--session', agent.id)).map(line), [
    'session start ok',
    'navigate 127.0.0.1 ok',
    'fill 127.0.0.1 input[name… Memo ok',
    'click 127.0.0.1 text=… Find … ok',
    'click 127.0.0.1 [data-pay] Pay invoice ok',
    'click 127.0.0.1 textarea Story ok',
    'click 127.0.0.1 p ok',
    'select 127.0.0.1 #kind ok',
    'evaluate 127.0.0.1 ok',
    'click 127.0.0.1 #copy Find … ok',
    'click 127.0.0.1 @e99 ref_not_found',
  ]);
  await until(async () => (await stored()).includes('tab borrow'));
  assert.doesNotMatch(await stored(), /private/i);
  await world.person.stopWorker();
  assert.match(
    await agent.text('activity', '--since', '1h'),
    new RegExp(`${other.id} consent borrow bank.localhost: allowed`),
  );
  await other.text('batch', 'observe', `tab return ${lent}`);
  assert.match(await other.text('activity'), /tab return bank.localhost: ok$/);
  assert.deepEqual(await agent.json('activity', '--since', '0s'), []);
  await world.person.rule({ 'bank.localhost': 'block' });
  assert.doesNotMatch(await agent.text('activity'), /bank/);
  await world.person.chrome('storage.local.remove', 'rules');
});

test('it tells each session as a story, in words, with a filter, and its link scrolls to it', async () => {
  const [payer, reader] = [await world.session('--name', '<b>Payer</b>'), await world.session('--name', 'Reader')];
  const url = site.page('<button>Pay invoice</button><button disabled id=off>Refund</button>');
  await payer.text('batch', `navigate ${url}`, 'click text=Pay');
  await reader.text('batch', `navigate ${site.elsewhere(url, '은행.localhost')}`, ...Array(30).fill('tab list'));
  await payer.fails('element_disabled', 'click', '#off', '--timeout', 100);
  await world.person.order(payer.id, 'pause');
  await world.person.order(payer.id, 'stop');

  await world.person.openWindow([`${world.person.origin}/options.html#activity`]);
  const page = await world.person.view('#activity');
  await page.until('stories.firstChild && Math.abs(activity.getBoundingClientRect().top) < 2');
  const story = `[stories.querySelector('strong'), ...stories.firstChild.querySelectorAll('.step .grow')].map((each) => each.textContent)`;
  assert.deepEqual(await page.evaluate(story), [
    '<b>Payer</b>',
    'Started',
    'Went to a page 127.0.0.1',
    'Pressed “Pay invoice”',
    'Pressed “Refund” Failed: out of reach',
    'You paused it',
    'You stopped it',
  ]);
  await page.click('#filter');
  await page.type('은행 went');
  assert.deepEqual(await page.evaluate(story), ['Reader', 'Went to a page 은행.localhost (xn--zs5b84x.localhost)']);
});

test('every command and event has its words, so none is shown as a code', async () => {
  const source = readFileSync(join(ROOT, 'core/engine/src/session/activity.rs'), 'utf8');
  const events = [...source.matchAll(/"((?:consent|person|offer|session) [\w-]+)"/g)].map((match) => match[1]);
  const commands = (await world.bsk.json('schema')).commands.map(({ name }) => name);
  const logged = [...commands.filter((name) => !['session list', 'activity'].includes(name)), ...events];
  assert.ok(events.length > 15);
  const page = await world.person.options();
  const unworded = await page.evaluate(`import('./steps.js').then(({ wordsOf }) => {
    const [deed, outcome] = [(command) => wordsOf({ command, outcome: 'ok' }).deed, wordsOf({ command: '', outcome: 'new_cause' }).outcome];
    return [outcome, ...${JSON.stringify(logged)}.filter((command) => deed(command) === deed('unknown'))];
  })`);
  assert.deepEqual(unworded, ['Failed']);
});

test('the person reads, exports and clears it', async () => {
  await world.bsk.fails('usage', 'activity', '--clear');
  await (await world.session()).text('navigate', site.elsewhere(site.page(''), 'news.localhost'));
  const page = await world.person.options();
  await page.until('stories.textContent.includes("news.localhost")');
  await world.person.saveDownloadsIn(world.home.folder);
  await Promise.all([world.person.downloaded(), page.click('#export')]);
  const { entries } = JSON.parse(readFileSync(join(world.home.folder, 'browserskill-activity.json')));
  assert.equal(entries.length, await page.evaluate('document.querySelectorAll(".step").length'));
  await page.click('#clear');
  await page.click('#confirm', { clickCount: 2 });
  await page.click('#keep');
  assert.equal((await page.evaluate(`chrome.runtime.sendMessage({ op: 'read_activity' })`)).ok.length, entries.length);
  await page.click('#clear');
  await page.click('#confirm');
  await page.until('!stories.firstChild');
  await page.close();
  assert.deepEqual([await world.bsk.json('activity'), await stored()], [[], '[]']);
});
