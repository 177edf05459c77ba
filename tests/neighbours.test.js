// Beside another extension, and out of sight.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../evals/lib/home.js';
import { testOutOfSight } from '../evals/lib/out-of-sight.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ chrome: [`--load-extension=${join(ROOT, 'evals/other-extension')}`] });
const { site } = world;
const LOGIN = '<input id=user><input id=pw type=password><button onclick="log(user.value + pw.value)">Sign in</button>';

async function signIn(agent) {
  await agent.text('fill', '#user', '--value', 'ada');
  await agent.text('type', '#pw', '--value', 'a long secret');
  await agent.text('click', 'text=Sign in');
  assert.deepEqual(site.take(), ['adaa long secret']);
  assert.doesNotMatch(await agent.text('observe'), /Fill password/);
}

test('its frames and its new-tab page do not stop the work', async () => {
  const agent = await world.session();
  assert.equal((await agent.json('tab', 'create')).url, 'about:blank');
  await agent.text('navigate', site.page(LOGIN));
  await signIn(agent);
});

test('in a borrowed tab its frame is put back for help and on return', async () => {
  const {
    tabs: [tab],
  } = await world.person.openWindow([site.page(LOGIN), 'about:blank']);
  const view = await world.person.viewOf(tab);
  await view.until('document.querySelector(".vault")');
  const agent = await world.session();
  await world.lend(agent, tab);
  await signIn(agent);
  const { prompt, ended } = await world.asked(() => agent.text('request-help', '--prompt', 'x'));
  await view.until('document.querySelector(".vault")');
  await prompt.click('#yes');
  await ended;
  assert.match(await agent.text('observe'), /value="ada"/);
  await agent.text('tab', 'return', tab);
  await view.until('document.querySelector(".vault")');
});

testOutOfSight(world);
