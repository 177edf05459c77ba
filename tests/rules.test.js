// Site rules. The fixture server says whether a site got a request.

import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const on = (host, url) => site.elsewhere(url, `${host}.localhost`);
const heard = (host) =>
  site.requests
    .filter(({ headers, url }) => headers.host.includes(host) && url !== '/favicon.ico')
    .map(({ url }) => url);
const redirect = (location) => site.route((_, response) => response.writeHead(302, { location }).end());

async function refused(agent, reason, host, ...command) {
  const { code, message, data } = await agent.fails(reason, ...command);
  assert.deepEqual([code, data.host, message.includes(host)], ['permission_denied', `${host}.localhost`, true]);
}

beforeEach(async () => {
  await world.person.chrome('storage.local.remove', 'rules');
  site.requests.length = 0;
});

test('a blocked site gets no request, however the agent goes about it', async () => {
  const agent = await world.session();
  await world.person.rule({ ' HTTPS://Bank.localhost.:8443/login?x=1 ': 'block' });
  const plain = site.page('<h1>Vault</h1>');
  const [vault, dotted] = [on('my.bank', plain), site.elsewhere(plain, 'bank.localhost.')];
  const start =
    site.page(`<a id=link href="${vault}">a</a> <a id=hop href="${redirect(vault)}">b</a> <a id=tab target=_blank href="${vault}">c</a>
    <form action="${vault}" method=post><button>d</button></form><iframe src="${vault}"></iframe><img src="${dotted}"><script src="${vault}"></script>
    <link rel=prefetch href="${vault}"><link rel=stylesheet href="${vault}"><input id=call type=button onclick="fetch('${vault}')">`);
  await refused(agent, 'site_blocked', 'my.bank', 'navigate', vault);
  await refused(agent, 'site_blocked', 'bank', 'tab', 'create', '--url', dotted);
  await refused(world.bsk, 'site_blocked', 'my.bank', 'open', redirect(vault));
  for (const command of [
    ['navigate', redirect(vault)],
    ['click', '#link'],
    ['click', '#hop'],
    ['click', 'button'],
  ]) {
    await agent.text('navigate', start);
    await refused(agent, 'site_blocked', 'my.bank', ...command);
    await refused(agent, 'site_blocked', 'my.bank', 'observe');
  }
  await agent.text('navigate', 'back');
  assert.doesNotMatch(await agent.text('observe'), /Vault/);
  assert.match(await agent.text('click', '#call'), /my.bank.localhost is refused/);
  assert.match(await agent.text('click', '#tab'), /my.bank.localhost is refused/);

  site.server.once('upgrade', (request, socket) => (site.requests.push(request), socket.destroy()));
  const worker = `fetch('${vault}').catch(() => postMessage(0))`;
  await agent.value(`navigator.sendBeacon('${vault}'), Promise.allSettled([fetch('${dotted}', { mode: 'no-cors', keepalive: true }),
    new Promise((end) => (new WebSocket('${vault.replace('http', 'ws')}').onerror = end)),
    new Promise((end) => (new Worker(URL.createObjectURL(new Blob([${JSON.stringify(worker)}]))).onmessage = end))]).then(() => 0)`);
  for (const script of [
    `open('${vault}')`,
    `open('${vault}', '', 'noopener,popup')`,
    `open().location = '${vault}'`,
    `open('${redirect(vault)}')`,
    `location = '${vault}'`,
  ]) {
    const before = (await world.person.targets('my.bank')).length;
    await agent.run('evaluate', `void (${script})`);
    await until(async () => (await world.person.targets('my.bank')).length > before);
  }
  await until(async () => (await world.person.chrome('tabs.query', { status: 'loading' })).length === 0);
  assert.doesNotMatch(await agent.text('tab', 'list'), /bank/);
  assert.deepEqual(heard('bank'), []);
});

test("the person's own tabs are untouched, unlisted and not lent", async () => {
  const [agent, vault] = [await world.session(), on('bank', site.page('<title>Vault</title>'))];
  const { id, tabs } = await world.person.openWindow([vault]);
  const popup = await world.person.popup();
  await popup.until('site.textContent === "bank.localhost"');
  await popup.click('#block');
  await popup.until('block.disabled');
  await popup.close();
  assert.doesNotMatch(await agent.text('tab', 'list'), /bank|Vault/);
  await refused(agent, 'site_blocked', 'bank', 'tab', 'borrow', tabs[0]);

  // While the agent acts, so that new tabs are watched.
  await agent.text('navigate', site.page(''));
  const acting = agent.run('evaluate', 'log("acting"), new Promise(() => {})');
  await site.saw('acting');
  assert.equal(await world.person.inTab(tabs[0], 'fetch("").then((answer) => answer.status)'), 200);
  await world.person.chrome('tabs.create', { windowId: id, url: vault });
  await until(async () => String((await world.person.tabs(id)).map((tab) => tab.title)) === 'Vault,Vault');
  acting.child.kill();
  await world.person.chrome('windows.remove', id);
});

test('a change applies to a running session and its loan, also after the worker restarts', async () => {
  const [agent, vault] = [await world.session(), on('bank', site.page('<h1>Vault</h1>'))];
  const { id, tabs } = await world.person.openWindow([vault, 'about:blank']);
  await world.lend(agent, tabs[0]);
  const waiting = refused(agent, 'site_blocked', 'bank', 'wait', '--text', 'never');
  await world.person.rule({ 'bank.localhost': 'block' });
  await waiting;
  const status = () => world.person.inTab(tabs[0], 'fetch("").then((answer) => answer.status, () => "stopped")');
  await world.person.stopWorker();
  await refused(agent, 'site_blocked', 'bank', 'screenshot');
  assert.equal(await status(), 'stopped');
  await agent.text('tab', 'return', tabs[0]);
  assert.equal(await status(), 200);
  await world.person.chrome('windows.remove', id);
});

test('the longest match decides, and the default covers the rest', async () => {
  const [agent, page] = [await world.session(), site.page('<h1>Here</h1>')];
  await world.person.rule({
    '*': 'block',
    'shop.localhost': 'allow',
    'pay.shop.localhost': 'block',
    'Bücher.localhost': 'allow',
  });
  for (const host of ['a.shop', 'bücher']) await agent.text('navigate', on(host, page));
  const reach = (host) => `fetch('${on(host, page)}', { mode: 'no-cors' }).then(() => 'yes', () => 'no')`;
  assert.deepEqual(await agent.value(`Promise.all([${['shop', 'a.pay.shop', 'noshop'].map(reach)}])`), [
    'yes',
    'no',
    'no',
  ]);
  await refused(agent, 'site_blocked', 'noshop', 'navigate', on('noshop', page));

  const options = await world.person.options();
  await options.evaluate('site.value = "two words"');
  await options.click('#add');
  await options.until('failure.textContent.includes("not a site") && site.value === "two words"');
  await options.click('[data-host="pay.shop.localhost"] button');
  await options.until('sites.querySelectorAll("[data-host]").length === 2');
  await options.close();
  await agent.text('navigate', on('pay.shop', page));
});

/** What the popup says over a page, before and after a press on "Block this site" if `blocks`. */
async function verdictOn(url, blocks) {
  const { id } = await world.person.openWindow([url]);
  const popup = await world.person.popup();
  const read = () => popup.until('document.getElementById("site-row").innerText.replace(/\\s*\\n\\s*/g, " | ")');
  const verdicts = [await read()];
  if (blocks) {
    await popup.click('#block');
    await popup.until('block.disabled');
    verdicts.push(await read());
  }
  await Promise.all([popup.close(), world.person.chrome('windows.remove', id)]);
  return verdicts;
}

test('a rule for a www name closes its whole site, whether it is typed now or was stored earlier', async () => {
  const [agent, page] = [await world.session(), site.page('<h1>Vault</h1>')];
  const sites = {
    'www.old.localhost': 'block',
    'www.mail.localhost': 'ask',
    'www.shop.localhost': 'allow',
    'shop.localhost': 'block',
  };
  await world.person.chrome('storage.local.set', { rules: { version: 1, default: 'allow', sites } });
  await refused(agent, 'site_blocked', 'login.old', 'navigate', on('login.old', page));
  await refused(agent, 'site_not_approved', 'mail', 'navigate', on('mail', page), '--timeout', 0);
  await world.person.rule({ 'https://WWW.Bank.localhost/login': 'block' });
  for (const host of ['bank', 'login.bank', 'www.bank', 'old', 'shop'])
    await refused(agent, 'site_blocked', host, 'navigate', on(host, page));
  await agent.text('navigate', on('www.shop', page));
  assert.equal(
    await agent.value(`fetch('${on('login.bank', page)}', { mode: 'no-cors' }).then(() => 'sent', () => 'stopped')`),
    'stopped',
  );
  assert.deepEqual([heard('bank'), heard('old'), heard('mail')], [[], [], []]);

  assert.deepEqual(await verdictOn(on('mail', page)), ['Block this site | mail.localhost | Agents must ask you first']);
  assert.deepEqual(await verdictOn(on('www.shop', page), true), [
    'Block this site | shop.localhost | Open to agents',
    'Blocked for agents | shop.localhost',
  ]);
  await refused(agent, 'site_blocked', 'www.shop', 'observe');
});

test('a bare word gets a warning, and a double click removes one rule', async () => {
  await world.person.rule({ broker: 'block', 'a.localhost': 'block' });
  const options = await world.person.options();
  assert.match(
    await options.evaluate('sites.innerText'),
    /^a.localhost\s+Remove.*\nbroker\s+This covers only the name “broker”, not broker.com/s,
  );
  await options.doubleClick('[data-host="a.localhost"] button', 'sites.querySelectorAll("[data-host]").length < 2');
  assert.deepEqual((await world.person.chrome('storage.local.get', 'rules')).rules.sites, { broker: 'block' });
});

test('a site is asked about once in each session', async () => {
  await world.person.rule({ 'mail.localhost': 'ask' });
  const [first, second, third] = [await world.session(), await world.session(), await world.session()];
  const inbox = on('mail', site.page('<h1>Inbox</h1>'));
  const start = site.page(`<a href="${redirect(inbox)}">Mail</a>`);
  await first.text('navigate', start);
  await first.text('observe');
  let { prompt, ended } = await world.asked(() => first.text('click', 'a'));
  assert.deepEqual([await prompt.evaluate('site.textContent'), heard('mail')], ['mail.localhost', []]);
  await prompt.click('#yes');
  assert.match(await ended, /h1 "Inbox"/);
  await world.person.stopWorker();
  await first.text('navigate', on('a.mail', start));

  site.requests.length = 0;
  await refused(second, 'site_not_approved', 'mail', 'navigate', inbox, '--timeout', '500ms');
  ({ prompt, ended } = await world.asked(() => third.json('navigate', redirect(inbox))));
  await prompt.click('#yes');
  assert.deepEqual([(await ended).final_url, heard('mail').length], [inbox, 1]);
  ({ prompt, ended } = await world.asked(() => refused(second, 'site_denied', 'mail', 'navigate', inbox)));
  await prompt.click('#no');
  await ended;
  await refused(second, 'site_denied', 'mail', 'navigate', inbox);
  assert.equal(heard('mail').length, 1);
  const consents = (await world.bsk.json('activity')).filter(
    ({ command, session_id: id }) => command === 'consent site' && [first, second, third].some((own) => own.id === id),
  );
  assert.deepEqual(
    consents.map(({ outcome }) => outcome),
    ['allowed', 'unanswered', 'allowed', 'denied'],
  );
});

test("a page's service worker does not fetch for it", async () => {
  const [agent, vault] = [await world.session(), on('bank', site.page(''))];
  const script = 'onactivate = (e) => e.waitUntil(clients.claim()); onfetch = (e) => e.respondWith(fetch(e.request))';
  const worker = site.route((_, response) =>
    response.writeHead(200, { 'content-type': 'text/javascript' }).end(script),
  );
  await agent.text('navigate', on('app', site.page('')));
  await agent.value(
    `navigator.serviceWorker.register('${on('app', worker)}'), new Promise((end) => (navigator.serviceWorker.oncontrollerchange = () => end(0)))`,
  );
  await world.person.rule({ 'bank.localhost': 'block' });
  assert.equal(
    await agent.value(`fetch('${vault}', { mode: 'no-cors' }).then(() => 'sent', () => 'stopped')`),
    'stopped',
  );
  assert.deepEqual(heard('bank'), []);
});

test('rules that cannot be read close every site, until the person resets them', async () => {
  const [agent, page] = [await world.session(), on('shop', site.page(''))];
  for (const rules of [
    'damaged',
    { version: 2, default: 'allow', sites: {} },
    { version: 1, default: 'allow', sites: { 'A b': 'block' } },
  ]) {
    await world.person.chrome('storage.local.set', { rules });
    await refused(agent, 'rules_unreadable', 'shop', 'navigate', page);
  }
  await agent.value(`fetch('${page}', { mode: 'no-cors' }).catch(() => 0)`);
  await agent.fails('rules_unreadable', 'activity');
  assert.deepEqual(heard('shop'), []);
  const options = await world.person.options();
  await options.click('#reset');
  await options.click('#confirm');
  await options.until('!rules.hidden');
  await options.close();
  await agent.text('navigate', page);
});

test('a read-only session looks, and sends no input, script or file', async () => {
  const agent = await world.session('--read-only');
  await agent.text('navigate', site.page('<input oninput="log(1)" onclick="log(1)"><div style="height:3000px"></div>'));
  await agent.text('batch', 'observe', 'wheel --delta-y 100', 'scroll-to input', 'screenshot --out a.png');
  for (const command of [
    'click input',
    'fill input --value a',
    'type input --value a',
    'press a',
    'evaluate log(1)',
    'upload input --file a.png',
    'dialog accept',
  ])
    await agent.fails('read_only', ...command.split(' '));
  assert.deepEqual(site.take(), []);
});

test('nor does a read-only session accept a dialog, in any way', async () => {
  const url = site.page(`<h1 onmouseenter="log(confirm('Delete all drafts?'))">Drafts</h1>`);
  await world.bsk.fails('read_only', 'open', url, '--read-only', '--dialogs', 'accept');
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
  const agent = await world.session('--read-only');
  await agent.text('navigate', url);
  for (const command of [
    'hover h1',
    'scroll-to h1',
    'wheel --delta-y 1',
    'reload',
    `navigate ${url}`,
    'dialog dismiss',
  ])
    await agent.fails('read_only', ...command.split(' '), '--dialog', 'accept');
  await agent.text('hover', 'h1', '--dialog', 'dismiss');
  assert.deepEqual(site.take(), ['false']);
});

for (const occasion of ['help', 'a recording']) {
  test(`during ${occasion} a sign-in passes through an ask site once the person agrees, and a blocked site says why`, async () => {
    await world.person.rule({ 'sso.localhost': 'ask', 'bank.localhost': 'block' });
    const home = site.page(`<title>Home</title><a href="${on('bank', site.page(''))}">Bank</a>`);
    const form = on('sso', redirect(home));
    const start = site.page(
      `<title>Start</title><form method=post action="${form}"><button name=token value=7>Sign in</button></form>`,
    );
    const agent = occasion === 'help' && (await world.visit(start));
    const asking = await world.asked(() =>
      agent ? agent.json('request-help', '--prompt', 'Sign in') : world.bsk.json('record', 'start', '--url', start),
    );
    const view = await world.person.view(start);
    const pass = await world.asked(() => view.click('button'));
    assert.match(await pass.prompt.evaluate('document.body.innerText'), /goes through another site.*sso\.localhost/s);
    await view.until('document.querySelector("h1")?.textContent === "This site needs your consent"');
    assert.deepEqual(heard('sso'), []);
    await pass.prompt.click('#yes');
    await view.until('document.title === "Home"');
    const sent = site.requests.filter(({ headers }) => headers.host.includes('sso'));
    assert.deepEqual(
      sent.map(({ method, body }) => `${method} ${body}`),
      ['POST token=7'],
    );

    await view.click('a');
    await view.until('/closed to agents.*bank.localhost.*your site rules block/s.test(document.body.innerText)');
    await view.click('button');
    await view.until('document.title === "Home"');
    await asking.prompt.click('#yes');
    const { outcome, trace } = await asking.ended;
    if (agent) assert.equal(outcome, 'continued');
    else assert.deepEqual([trace.steps[0].op, trace.steps.some(({ to }) => to === form)], ['click', false]);
    assert.deepEqual(heard('bank'), []);
  });
}
