// Any part may die, and neither a session nor a loan is lost.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

async function borrowing() {
  const home = await world.person.openWindow([
    site.page('<button onclick="log(\'clicked\')">Go</button>'),
    site.page(''),
  ]);
  await world.person.chrome('tabs.update', home.tabs[0], { pinned: true });
  const [before, agent] = [await world.person.tabs(home.id), await world.session()];
  await world.lend(agent, home.tabs[0]);
  const isBack = async () => JSON.stringify(await world.person.tabs(home.id)) === JSON.stringify(before);
  return { agent, tab: home.tabs[0], isBack };
}

// This comes first: in a browser that has run for a while, Chromium itself may fail to restore a window's first tab.
test('after a browser restart no old id is trusted', async () => {
  const { agent } = await borrowing();
  const { instance_id: id } = world.browser;
  const pages = async () =>
    (await world.person.chrome('tabs.query', {}))
      .map((tab) => tab.url || tab.pendingUrl)
      .filter((url) => url.startsWith(site.origin))
      .sort();
  const [before, added] = [await pages(), site.page('one')];
  await world.bsk.text('browser', 'close');
  world.flags.push('--restore-last-session', added);
  await world.launch();
  assert.equal(world.browser.instance_id, id);
  await agent.fails('session_not_found', 'observe');
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
  assert.deepEqual(await pages(), [...before, added].sort());
});

const FAULTS = {
  'a killed relay': async () => process.kill((await world.bsk.json('status')).pid, 'SIGKILL'),
  'a stopped worker': () => world.person.stopWorker(),
  'a panic': () => world.panic(),
};

for (const [name, cause] of Object.entries(FAULTS)) {
  test(`after ${name}, the next command works on the same tab with the same refs`, async () => {
    const { agent, tab, isBack } = await borrowing();
    const button = await agent.ref('button');
    const cutOff = agent.run('--json', 'evaluate', 'log("once"), new Promise(() => {})');
    await site.saw('once');
    await cause();
    assert.equal(JSON.parse((await cutOff).out).data.effect_state, 'unknown');
    assert.equal((await agent.json('click', button)).tab_id, tab);
    assert.deepEqual(site.take(), ['once', 'clicked']);
    await agent.text('reload');
    assert.notEqual(await agent.ref('button'), button);
    await agent.text('session', 'stop');
    assert.ok(await isBack());
  });
}

test('a prompt does not outlast its worker', async () => {
  const {
    tabs: [tab],
  } = await world.person.openWindow([site.page('')]);
  const agent = await world.session();
  const asking = agent.fails('browser_lost', 'tab', 'borrow', tab);
  await world.person.prompt();
  await world.person.stopWorker();
  await asking;
  await world.person.promptsGone();
  await agent.fails('agent_window_scope', 'observe', '--tab-id', tab);
});

test('an extension reload returns the loans', async () => {
  const { agent, isBack } = await borrowing();
  await world.person.reloadExtension();
  await until(isBack);
  assert.match((await agent.fails('session_not_found', 'observe')).message, /reloaded/);
});
