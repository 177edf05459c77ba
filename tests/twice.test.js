// Nothing is done twice: no command sends a form again unasked, and no report invites a second try. The server counts.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

/** A form whose answer is a page that nothing may cache. `orders()` counts its POSTs. */
function shop(host = 'shop.localhost', more = '') {
  const plain = site.route(({ method }, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html', 'cache-control': 'no-store' })
      .end(
        `<title>${method}</title><form method=post><button>Order</button></form><i onclick="for (;;);">Spin</i><script>onunload = () => {}</script>${more}`,
      ),
  );
  return { url: site.elsewhere(plain, host), orders: () => site.count('POST', plain) };
}

async function ordered(url, ...flags) {
  const agent = await world.session(...flags);
  await agent.text('navigate', url);
  return { agent, tab: (await agent.json('click', 'button')).tab_id };
}

/** The person has placed the order, and lends the tab. */
async function lentAfterOrder(url, agent, prepare = () => {}) {
  const home = await world.person.openWindow([url, 'about:blank']);
  const view = await world.person.viewOf(home.tabs[0]);
  await prepare(view);
  await view.evaluate('document.forms[0].submit()');
  await view.until('document.title === "POST"');
  await world.lend(agent, home.tabs[0]);
  return { home, view };
}

test('a reload sends a form again only with its own --dialog accept', async () => {
  const { url, orders } = shop();
  const { agent } = await ordered(url, '--dialogs', 'accept');
  for (const flags of [[], ['--hard'], ['--dialog', 'dismiss']])
    assert.equal((await agent.fails('form_resubmission', 'reload', ...flags)).data.effect_state, 'none');
  await agent.value('location.hash = "receipt", window.isSame = true');
  await agent.fails('form_resubmission', 'reload');
  assert.deepEqual([orders(), await agent.value('isSame')], [1, true]);
  await agent.text('reload', '--dialog', 'accept');
  assert.equal(orders(), 2);
  await agent.text('batch', `navigate ${url}`, 'reload', 'click button');
  assert.equal(orders(), 3);
  const { data } = await agent.fails('ref_not_found', 'batch', 'reload --dialog accept', 'click @e999');
  assert.deepEqual([orders(), data.effect_state], [4, 'committed']);
});

test('nor in a borrowed tab, through its service worker, or when the loan is reopened', async () => {
  const worker = site.route((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/javascript' })
      .end('onfetch = (e) => e.respondWith(fetch(e.request))'),
  );
  const { url, orders } = shop('worker.localhost');
  const agent = await world.session('--read-only');
  const { home, view } = await lentAfterOrder(url, agent, (own) =>
    own.evaluate(
      `navigator.serviceWorker.register('${new URL(worker).pathname}').then(() => navigator.serviceWorker.ready).then(() => 0)`,
    ),
  );
  await agent.fails('form_resubmission', 'reload');
  await agent.fails('read_only', 'reload', '--dialog', 'accept');
  assert.deepEqual(await view.evaluate('[document.title, navigator.serviceWorker.controller !== null]'), [
    'POST',
    true,
  ]);
  await world.person.chrome('windows.remove', agent.window);
  await until(
    async () => (await world.person.chrome('tabs.query', { windowId: home.id, status: 'complete' })).length === 2,
  );
  assert.equal(orders(), 1);
});

test('nor behind a leave-page dialog, whose dismissal leaves the form usable', async () => {
  const { url, orders } = shop(
    'shop.localhost',
    '<p>Edit</p><script>onbeforeunload = (e) => window.isDirty && e.preventDefault()</script>',
  );
  const { agent } = await ordered(url);
  // A new worker does not know how the page came.
  await world.person.stopWorker();
  await agent.text('batch', 'click p --no-changes', 'evaluate isDirty=true');
  for (const answer of ['accept', 'dismiss']) {
    assert.equal((await agent.json('reload')).reached, 'dialog');
    assert.equal(/reload was stopped/.test(await agent.text('dialog', answer)), answer === 'accept');
  }
  assert.equal(orders(), 1);
  await agent.text('click', 'button', '--dialog', 'accept');
  assert.equal(orders(), 2);
});

test('nor by going back or forward, also once a site has been allowed', async () => {
  const { url, orders } = shop();
  const { agent } = await ordered(url);
  await agent.text('navigate', site.page(''));
  assert.match((await agent.fails('navigation_failed', 'navigate-back')).message, /sending the form again/);
  await agent.fails('form_resubmission', 'reload');
  await agent.text('navigate-back');
  assert.equal(orders(), 1);
  await agent.text('navigate-forward', '--dialog', 'accept');
  assert.deepEqual([orders(), await agent.value('document.title')], [2, 'POST']);

  await agent.text('navigate-forward');
  await world.person.rule({ 'shop.localhost': 'ask' });
  const { prompt, ended } = await world.asked(() => agent.fails('form_resubmission', 'navigate-back'));
  await prompt.click('#yes');
  await ended;
  await world.person.chrome('storage.local.remove', 'rules');
  assert.equal(orders(), 2);
});

test('nor by recovering a stuck or crashed tab, and the hint gets out', async () => {
  const { url, orders } = shop('stuck.localhost');
  const { agent } = await ordered(url);
  assert.match((await agent.fails('timeout', 'click', 'i', '--timeout', 300)).hint, /bsk navigate URL/);
  await agent.fails('form_resubmission', 'reload');
  await agent.text('navigate', url);
  const { tab_id: tab } = await agent.json('click', 'button');
  assert.equal(orders(), 2);

  await world.person.stopWorker();
  await agent.text('observe');
  await world.person.crash(tab);
  await agent.fails('form_resubmission', 'reload');
  assert.equal(orders(), 2);
  await agent.text('reload', '--dialog', 'accept');
  assert.deepEqual([orders(), await agent.value('document.title')], [3, 'POST']);
});

const slowCheckbox = (url) =>
  `<input id=c type=checkbox onclick="event.preventDefault(); fetch('${url}', { method: 'POST' }).then(() => (c.checked = !c.checked))">`;

test('check waits for a slow server, says that the effect is unknown until then, and does not click again', async () => {
  const saving = site.hold();
  const agent = await world.visit(slowCheckbox(saving.url));
  const { data, hint } = await agent.fails('timeout', 'check', '#c', '--timeout', '2500ms');
  assert.deepEqual([data.effect_state, /again|--timeout/.test(hint)], ['unknown', false]);
  assert.equal((await agent.fails('timeout', 'check', '#c', '--timeout', 100)).data.effect_state, 'none');
  const second = agent.text('check', '#c');
  await world.roundTrip();
  saving.release();
  await second;
  assert.deepEqual([site.count('POST', saving.url), await agent.value('c.checked')], [1, true]);
});

test('Ctrl-C after a click, or later in its batch, does not say to run it again', async () => {
  const [paying, moving] = [site.hold(), site.hold()];
  const agent = await world.visit(
    `<button onclick="log('paid')">Pay</button><form method=post action="${paying.url}"><input type=submit></form>`,
  );
  for (const [command, step, effect] of [
    [
      ['batch', 'click button --no-changes', `evaluate "void fetch('${moving.url}')"`, 'wait --text never'],
      moving,
      /committed|unknown/,
    ],
    [['click', 'input'], paying, /unknown/],
  ]) {
    const running = agent.run('--json', ...command);
    await step.asked;
    await world.roundTrip();
    running.child.kill('SIGINT');
    const { data, hint } = JSON.parse((await running).out);
    assert.equal(data.reason, 'interrupted');
    assert.match(data.effect_state, effect);
    assert.doesNotMatch(hint, /again/);
  }
});
