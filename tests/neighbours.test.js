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

test('leaving a page that has its frame is followed to the end, and so is coming back', async () => {
  const next = site.page('<button onclick="log(1)">Go</button>');
  const login = site.page(`${LOGIN}<a href="${next}">Next</a>`);
  for (const leave of [
    ['click', 'a'],
    ['navigate', next],
  ]) {
    const agent = await world.visit(login);
    await agent.text('focus', '#user');
    const left = await agent.text(...leave, '--timeout', '20s');
    assert.ok(left.includes('button "Go"') && !/under way|timeout/.test(left), left);
    assert.doesNotMatch(await agent.text('click', 'button'), /under way/);
    assert.equal((await agent.json('navigate', 'back')).reached, 'load');
    site.take();
    await signIn(agent);
  }
});

test('a frame that it adds as the page is left does not hide the navigation', async () => {
  const next = site.page('<button onclick="log(1)">Go</button>');
  const agent = await world.visit(`<a class=watched href="${next}">Next</a>`);
  assert.match(await agent.text('click', 'a'), /button "Go"/);
  assert.doesNotMatch(await agent.text('click', 'button'), /under way/);
});

testOutOfSight(world);
