// "Confirm changes". The fixture server says what has left the browser.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { button, guarded, post } from '../evals/lib/guarded.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { on, page, script, changes } = guarded(world);
const FORM = `<form method=post action=/pay><input name=sum value=5><input type=password name=pin value=8421>
  <button id=go>Pay invoice</button></form>`;
const SHOWING = '.then((answer) => answer.text()).then((text) => document.body.append(text))';

async function at(html) {
  if (!site.routes.has('/pay')) await world.person.rule({ 'shop.localhost': 'confirm' });
  site.route(
    (_, to) =>
      to.writeHead(200, { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' }).end('Paid'),
    { path: '/pay' },
  );
  const agent = await world.session();
  await agent.text('navigate', page('shop', html));
  changes();
  return agent;
}

/** Runs a command until the person is asked, and sees that nothing has been sent by then. */
async function held(start) {
  const asked = await world.asked(start);
  await asked.prompt.until('!yes.disabled');
  assert.deepEqual(changes(), []);
  return asked;
}

const sent = async () => (
  await until(() => site.requests.some(({ method }) => !/GET|OPTIONS/.test(method))),
  changes()
);

test('the person sees the site, the control, its picture and the fields, and the command waits for their yes', async () => {
  const agent = await at(`<script>document.cookie = 'login=ada; SameSite=Strict'</script>${FORM}`);
  const { prompt, ended } = await held(() => agent.run('click', '#go'));
  const shown = await prompt.evaluate('document.body.innerText');
  assert.match(shown, /shop.localhost.*Pressed “Pay invoice”.*POST \/pay.*sum\s5\spin\s•••/s);
  assert.ok(await prompt.evaluate('document.querySelector(".deed-picture img").naturalWidth'));
  await prompt.click('#yes');
  const { code, out, err } = await ended;
  assert.match(`${code} ${out}${err}`, /^0 click ok.*Paid.*the person allowed POST/s);
  const [{ headers }] = site.requests;
  assert.deepEqual([headers.cookie, headers.origin], ['login=ada', on('shop', site.origin)]);
  assert.deepEqual(changes(), ['POST shop/pay sum=5&pin=8421']);
});

test('every way to send is held, and arrives whole once it is allowed', async () => {
  const [far, xhr] = [
    `${on('psp', site.origin)}/pay`,
    `const x = new XMLHttpRequest(); x.open('PUT', '/pay', ASYNC); x.send('sum=5')`,
  ];
  const worker = script(`onmessage = () => ${post('/pay')}; oninstall = () => skipWaiting()`);
  const agent = await at('');
  for (const [html, expected] of [
    [button(post('/pay')), 'POST shop/pay sum=5'],
    [button(xhr.replace('ASYNC', true)), 'PUT shop/pay sum=5'],
    [button(xhr.replace('ASYNC', false)), 'PUT shop/pay sum=5'],
    [button(`navigator.sendBeacon('/pay', 'sum=5')`), 'POST shop/pay sum=5'],
    [
      button(`fetch('${far}', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '[5]' })`),
      'POST psp/pay [5]',
    ],
    [button(`new Worker('${worker}').postMessage(0)`), 'POST shop/pay sum=5'],
    [
      button(
        `navigator.serviceWorker.register('${worker}').then((own) => (own.installing ?? own.active).postMessage(0))`,
      ),
      'POST shop/pay sum=5',
    ],
    [`<iframe src="${page('psp', button(post('/pay')))}"></iframe>`, 'POST psp/pay sum=5'],
    [`<iframe src="${page('psp', FORM)}"></iframe>`, 'POST psp/pay sum=5&pin=8421'],
    [FORM.replace('<form', '<form target=_blank'), 'POST shop/pay sum=5&pin=8421'],
    [
      `<meta name=referrer content=no-referrer>${FORM.replace('/pay', `${far} target=_blank`)}`,
      'POST psp/pay sum=5&pin=8421',
    ],
  ]) {
    await agent.text('navigate', page('shop', html));
    const { prompt, ended } = await held(() => agent.text('click', '#go'));
    await prompt.click('#yes');
    await ended;
    assert.deepEqual(await sent(), [expected], html);
  }
});

test('a file and a script are confirmed by what they send', async () => {
  const agent = await at(
    `<form onchange="fetch('/pay', { method: 'POST', body: new FormData(this) })"><input type=file name=bill></form>`,
  );
  writeFileSync(join(world.home.folder, 'bill.txt'), 'Due: 5');
  for (const [command, shown, expected] of [
    [['upload', 'input', '--file', 'bill.txt'], /bill\sbill.txt/, /Due: 5/],
    [['evaluate', `void ${post('/pay')}`], /Ran a script/, /sum=5/],
  ]) {
    const { prompt, ended } = await held(() => agent.text(...command));
    assert.match(await prompt.evaluate('document.body.innerText'), shown);
    await prompt.click('#yes');
    await ended;
    assert.match((await sent()).join(), expected);
  }
});

test('a yes is for one request, and one for such changes covers their like in this session alone', async () => {
  const html =
    button(post('/orders/1/pay') + SHOWING, 'One') +
    button(post('/orders/2/pay'), 'Two') +
    button(post('/orders/2/delete'), 'Drop');
  const agent = await at(html);
  for (const answer of ['#yes', '#always']) {
    const { prompt, ended } = await held(() => agent.text('click', '#one'));
    await prompt.click(answer);
    await ended;
    assert.deepEqual(changes(), ['POST shop/orders/1/pay sum=5']);
  }
  await agent.text('click', '#two');
  assert.deepEqual(changes(), ['POST shop/orders/2/pay sum=5']);
  await agent.fails('change_unanswered', 'click', '#drop', '--timeout', '1s');
  await (await at(html)).fails('change_unanswered', 'click', '#two', '--timeout', '1s');
  assert.deepEqual(changes(), []);
});

test('a yes to such changes covers the rest of its step, unless that deletes or is a script', async () => {
  const then = (next) => `${post('/drafts')}.then(() => ${next})`;
  for (const [command, html, expected] of [
    [['click', '#go'], button(then(post('/pay'))), ['POST shop/drafts sum=5', 'POST shop/pay sum=5']],
    [['click', '#go'], button(then(`fetch('/pay', { method: 'DELETE' })`)), ['POST shop/drafts sum=5']],
    [['evaluate', then(post('/pay'))], '', ['POST shop/drafts sum=5']],
  ]) {
    const agent = await at(html);
    const { prompt, ended } = await held(() => agent.run(...command));
    const allowed = () => prompt.click('#always').then(() => ended);
    await (expected.length === 2 ? allowed() : world.asked(allowed));
    await agent.text('session', 'stop');
    assert.deepEqual(changes(), expected);
  }
});

test("queries, analytics and heartbeats raise no prompt, and the agent hears of the page's own changes", async () => {
  const query = `fetch('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"query":"{me}"}' })`;
  const agent = await at(`<script>let beats = 0; setInterval(() => fetch('/tick', { method: 'POST', body: Date.now() })
    .catch(() => ++beats === 3 && document.body.append('Beating')), 100)</script>
    ${button(`${query}; ${post('/analytics')}; navigator.sendBeacon('${on('stats', site.origin)}/b', 'click')`)}`);
  await agent.text('wait', '--text', 'Beating');
  await agent.text('click', '#go');
  assert.deepEqual(changes(), ['POST shop/graphql {"query":"{me}"}']);
  assert.doesNotMatch(await world.bsk.text('activity', '--session', agent.id), /consent/);

  const { out, err } = await agent.run('navigate', page('shop', `<body><script>${post('/pay')}${SHOWING}</script>`));
  assert.match(out + err, /POST \S+\/pay was not sent.*`bsk reload`/);
  const { prompt, ended } = await held(() => agent.text('reload'));
  await prompt.click('#yes');
  await ended;
  await agent.text('wait', '--text', 'Paid');
});

const ENDINGS = {
  'the worker dies': () => world.person.stopWorker(),
  'the debugger is taken off': async (agent, tabId) => {
    await world.person.chrome('debugger.detach', { tabId });
    await until(async () => (await world.person.chrome('tabs.get', tabId)).status === 'complete');
  },
  'the command is cancelled': (agent, tab, ended) => (ended.child.kill('SIGINT'), ended),
  'the person pauses': (agent) =>
    world.person
      .order(agent.id, 'pause')
      .then(() => world.person.promptsGone())
      .then(() => world.person.order(agent.id, 'resume')),
};
for (const [how, end] of Object.entries(ENDINGS)) {
  test(`a held request does not go out when ${how}`, async () => {
    for (const html of [FORM, button(post('/pay'))]) {
      const agent = await at(html);
      const { tab_id: tab } = await agent.json('observe');
      const { prompt, ended } = await held(() => agent.run('click', '#go'));
      await end(agent, tab, ended);
      await prompt.evaluate('yes.click()').catch(() => {});
      assert.notEqual((await ended).code, 0);
      await agent.text('navigate', page('shop', 'Next'));
      await agent.text('session', 'stop');
      assert.deepEqual(changes(), []);
    }
  });
}

test('nor does one that the worker dies over before it has dealt with it', async () => {
  const beacon = button(`navigator.sendBeacon('/pay', 'sum=5')`);
  for (const html of [FORM, beacon, `<iframe src="${page('psp', beacon)}"></iframe>`]) {
    const [agent, signal] = [await at(html), site.hold()];
    await world.person.interceptDebugger(`if (!params?.url?.startsWith('blob:')) return send();
      fetch('${signal.url}');
      return new Promise(() => {});`);
    const ended = agent.run('click', '#go');
    await signal.asked;
    await world.person.stopWorker();
    await ended;
    await agent.text('navigate', page('shop', 'Next'));
    await agent.text('session', 'stop');
    assert.deepEqual(changes(), [], html);
  }
});

test('a request that the page will not have resumed is reported as not sent', async () => {
  const agent = await at(button(`fetch('/pay', { method: 'POST', redirect: 'error' })`));
  const { prompt, ended } = await held(() => agent.fails('change_lost', 'click', '#go'));
  await prompt.click('#yes');
  await ended;
  assert.deepEqual(changes(), []);
});

test('on a denial the command fails, the form stays, and a batch stops', async () => {
  const agent = await at(FORM);
  const { prompt, ended } = await held(() =>
    agent.run('batch', 'fill [name=sum] --value 900', 'click #go', 'session stop'),
  );
  await prompt.click('#no');
  const { code, out, err } = await ended;
  assert.match(`${code} ${out}${err}`, /^1 .*POST \S+\/pay was not sent: the person denied it/s);
  assert.match(await agent.text('observe'), /900/);
  await agent.fails('cool_down', 'click', '#go');
  assert.deepEqual(changes(), []);
  assert.match(await world.bsk.text('activity', '--session', agent.id), /consent change shop.localhost: denied/);
});
