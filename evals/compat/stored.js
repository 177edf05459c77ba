// Everything that a person stores by using the product, and the check that all of it is still there.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../lib/home.js';
import { until } from '../lib/until.js';

const SKILL_FOLDER = '.claude/skills/browser-skill';
const RULES = {
  'bank.localhost': 'block',
  'mail.localhost': 'ask',
  'www.broker.localhost': 'block',
  'www.shop.localhost': 'allow',
};

export const serveForm = (site) =>
  site.page(
    `<label>Name <input id=who></label><label>Password <input id=pw type=password></label><button onclick="log(who.value + ' ' + pw.value)">Save</button>`,
    { path: '/form' },
  );

/** The stored files, by names that hold on any machine. */
export async function filesOf({ home, bsk }) {
  const extension = await bsk.text('extension', 'path');
  return {
    'trace.json': join(home.folder, 'trace.json'),
    'SKILL.md': join(home.folder, SKILL_FOLDER, 'SKILL.md'),
    '.SKILL.md.bsk': join(home.folder, SKILL_FOLDER, '.SKILL.md.bsk'),
    'pairing.json': join(extension, 'pairing.json'),
    'pairings.json': join(dirname(extension), 'pairings.json'),
    'recent.json': join(home.env.BSK_HOME, 'recent.json'),
  };
}

/** A window of the person's whose first two tabs are pinned. Gives its id and its tabs. */
export async function openHomeWindow({ person, site }) {
  const home = await person.openWindow(['a', 'b', 'c'].map((title) => site.page(`<title>${title}</title>`)));
  for (const tab of home.tabs.slice(0, 2)) await person.chrome('tabs.update', tab, { pinned: true });
  return home;
}

/** Stores something in every format, and leaves a session with a loan open. Gives what `checkStored` needs. */
export async function use(world) {
  const { bsk, person, site } = world;
  await bsk.text('install-skill', '-H', 'claude-code');
  const { code, address } = await bsk.json('pair');
  assert.equal(await person.pair(address, code), '');

  const { prompt, ended } = await world.asked(() => bsk.text('record', 'start', '--url', serveForm(site)));
  const view = await person.view('/form');
  for (const [field, text] of [
    ['#who', 'Ada'],
    ['#pw', 'secret'],
  ]) {
    await view.click(field);
    await view.type(text);
  }
  await view.click('button');
  await site.saw('Ada secret');
  await prompt.click('#yes');
  await ended;

  const [home, agent] = [await openHomeWindow(world), await world.session('--name', 'kept')];
  await world.lend(agent, home.tabs[0]);
  await person.rule(RULES);
  await person.set({ allow_help: false });
  const popup = await person.popup();
  await popup.click('#label');
  await popup.type('Desk');
  await popup.press('Enter');
  await until(async () => (await bsk.json('browsers'))[0].label === 'Desk');
  await popup.close();
  await until(async () => JSON.stringify(await person.chrome('storage.local.get', null)).includes('tab borrow'));
  const activity = await bsk.json('activity');
  return {
    browser: world.browser.instance_id,
    session: agent.id,
    window: agent.window,
    home,
    activity,
    pairings: await bsk.json('pair', 'list'),
  };
}

/** The session goes on with its loan, and gives it back. */
export async function checkSession({ home: folder, person }, { session, home }) {
  const agent = folder.with({ BSK_SESSION: session });
  assert.equal((await agent.json('session', 'list'))[0].name, 'kept');
  assert.equal(await agent.text('evaluate', 'document.title'), 'a');
  assert.deepEqual((await agent.json('session', 'stop')).returned_tab_ids, [home.tabs[0]]);
  assert.deepEqual(
    (await person.tabs(home.id)).map(({ title, pinned }) => [title, pinned]),
    [
      ['a', true],
      ['b', true],
      ['c', false],
    ],
  );
}

export async function checkStored(world, used) {
  const { bsk, site } = world;
  const [browser] = await bsk.json('browsers');
  assert.deepEqual([browser.instance_id, browser.label], [used.browser, 'Desk']);
  assert.deepEqual(await bsk.json('pair', 'list'), used.pairings);
  const popup = await world.person.popup();
  assert.match(await popup.evaluate('paired.textContent'), /^Paired with/);
  assert.deepEqual((await bsk.json('activity')).slice(0, used.activity.length), used.activity);

  const [agent, form] = [await world.session(), serveForm(site)];
  assert.deepEqual(agent.started.interaction, { borrow_confirmation: 'always', request_help: 'disabled' });
  for (const [host, reason] of [
    ['bank', 'site_blocked'],
    ['www.broker', 'site_blocked'],
    ['broker', 'site_blocked'],
    ['mail', 'site_not_approved'],
  ])
    await agent.fails(reason, 'navigate', site.elsewhere(form, `${host}.localhost`), '--timeout', 0);
  await agent.text('navigate', site.elsewhere(form, 'www.shop.localhost'));

  site.take();
  await agent.text('replay', 'trace.json', '--set', 'password=other');
  assert.deepEqual(site.take(), ['Ada other']);
  assert.equal(
    readFileSync((await filesOf(world))['SKILL.md'], 'utf8'),
    readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8'),
  );
}
