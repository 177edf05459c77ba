// The log that the extension keeps.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const stored = async () =>
  JSON.stringify(
    Object.entries(await world.person.chrome('storage.local.get', null)).filter(([key]) => key.startsWith('activity')),
  );

test('it has commands and consents, and no values, page text or queries', async () => {
  const [agent, other] = [await world.session(), await world.session()];
  const page = site.page('<title>private</title><input name=private><button>private</button>');
  await agent.text(
    'batch',
    `navigate ${page}?private=1`,
    'fill input[name=private] --value private',
    'click text=private',
    'evaluate "\'private\'"',
  );
  await agent.fails('ref_not_found', 'click', '@e99');
  await world.lend(other, (await world.person.openWindow([site.elsewhere(page, 'bank.localhost')])).tabs[0]);
  const line = ({ command, site: host, target, outcome }) => [command, host, target, outcome].filter(Boolean).join(' ');
  assert.deepEqual((await world.bsk.json('activity', '--session', agent.id)).map(line), [
    'session start ok',
    'navigate 127.0.0.1 ok',
    'fill 127.0.0.1 input[name… ok',
    'click 127.0.0.1 text=… ok',
    'evaluate 127.0.0.1 ok',
    'click 127.0.0.1 @e99 ref_not_found',
  ]);
  await until(async () => (await stored()).includes('tab borrow'));
  assert.doesNotMatch(await stored(), /private/);
  await world.person.stopWorker();
  assert.match(
    await agent.text('activity', '--since', '1h'),
    new RegExp(`${other.id} consent borrow bank.localhost: allowed`),
  );
  assert.deepEqual(await agent.json('activity', '--since', '0s'), []);
  await world.person.rule({ 'bank.localhost': 'block' });
  assert.doesNotMatch(await agent.text('activity'), /bank/);
  await world.person.chrome('storage.local.remove', 'rules');
});

test('the person reads, exports and clears it', async () => {
  await world.bsk.fails('usage', 'activity', '--clear');
  await (await world.session()).text('navigate', site.elsewhere(site.page(''), 'news.localhost'));
  const page = await world.person.options();
  await page.until('document.querySelector("tbody").innerText.includes("news.localhost")');
  await world.person.saveDownloadsIn(world.home.folder);
  await Promise.all([world.person.downloaded(), page.click('#export')]);
  const { entries } = JSON.parse(readFileSync(join(world.home.folder, 'browserskill-activity.json')));
  assert.equal(entries.length, await page.evaluate('document.querySelectorAll("tbody tr").length'));
  await page.click('#clear');
  await page.click('#confirm', { clickCount: 2 });
  await page.click('#keep');
  assert.equal((await page.evaluate(`chrome.runtime.sendMessage({ op: 'read_activity' })`)).ok.length, entries.length);
  await page.click('#clear');
  await page.click('#confirm');
  await page.until('document.querySelector("table").hidden');
  await page.close();
  assert.deepEqual([await world.bsk.json('activity'), await stored()], [[], '[]']);
});
