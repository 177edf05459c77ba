// Scopes, read-only sites and guarded mode. `attacks.test.js` tries to get round them.

import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import { button, guarded, post } from '../evals/lib/guarded.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const { on, page, changes } = guarded(world);
const SHOP = ['--sites', 'shop.localhost'];
const FORM = '<form method=post action=/pay><input name=sum value=5><button id=send>Send</button></form>';
const QUERY = `<script>fetch('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"query":"{me}"}' })
  .then((answer) => answer.text()).then((text) => document.body.append(text))</script>`;

async function at(url, ...flags) {
  const agent = await world.session(...flags);
  await agent.text('navigate', url);
  changes();
  return agent;
}

async function answered(answer, start) {
  const { prompt, ended } = await world.asked(start);
  const shown = await prompt.evaluate('document.body.innerText');
  await prompt.click(answer);
  return { shown, result: await ended };
}

beforeEach(async () => {
  await world.person.chrome('storage.local.remove', ['rules', 'settings']);
  for (const path of ['/pay', '/graphql', '/search']) site.route((_, to) => to.end(`Answer of ${path}`), { path });
});

test('a refusal names the site and how to ask, the page stays, and only the person widens the scope', async () => {
  const agent = await at(page('www.shop', `<a href="${page('bank', FORM)}">Bank</a><input id=draft>`), ...SHOP);
  await agent.text('fill', '#draft', '--value', 'kept');
  const { message, hint } = await agent.fails('out_of_scope', 'click', 'a');
  assert.match(message, /was not loaded: bank.localhost is not among/);
  assert.match(hint, /`bsk session allow bank.localhost --reason WHY`/);
  assert.match(await agent.text('observe'), /kept/);

  await agent.fails('scope_denied', 'session', 'allow', 'bank.localhost', '--reason', 'Why', '--timeout', '300ms');
  const asked = await answered('#yes', () => agent.text('session', 'allow', 'bank.localhost', '--reason', 'To <b>see'));
  assert.match(asked.shown, /Only read\sbank.localhost.*To <b>see/s);
  await world.person.stopWorker();
  await agent.text('click', 'a');
  assert.match((await agent.fails('out_of_scope', 'click', '#send')).hint, /allow bank.localhost --write --reason/);
  assert.deepEqual(changes(), []);

  const { result } = await answered('#yes', () =>
    agent.json('session', 'allow', 'bank.localhost', '--write', '--reason', 'To pay'),
  );
  assert.deepEqual([result.sites, result.write], [['bank.localhost', 'shop.localhost'], ['bank.localhost']]);
  assert.match(await agent.text('click', '#send'), /Answer of \/pay/);
  assert.deepEqual(changes(), ['POST bank/pay sum=5']);
});

test("a page's images, scripts and queries load, and frames of other sites do not", async () => {
  const code = on(
    'cdn',
    site.route((_, to) => to.end('document.body.append("From the CDN")')),
  );
  const url = page(
    'shop',
    `<body><script src="${code}"></script><img src="${on('cdn', site.origin)}/logo">
    <iframe src="${page('ads', 'Buy now')}"></iframe><iframe src="${page('help.shop', 'Our help')}"></iframe>${QUERY}`,
  );
  const agent = await world.session('--write', 'shop.localhost');
  for (const round of ['before', 'after a script']) {
    await agent.text('navigate', url);
    const seen = await agent.text('observe');
    assert.match(
      seen,
      /From the CDN.*off limits; `session allow ads.localhost`.*Our help.*Answer of \/graphql/s,
      round,
    );
    assert.deepEqual(
      ['ads', 'cdn'].map((name) => site.requests.filter(({ headers }) => headers.host.startsWith(name)).length),
      [0, 2],
    );
    assert.equal(await agent.value('1 + 1'), 2);
    changes();
  }
});

test('a site that may be changed works as without a scope, also in a new tab', async () => {
  const agent = await at(
    page('shop', FORM.replace('<form', '<form target=_blank') + button(post('/pay'))),
    '--write',
    'shop.localhost',
  );
  await agent.text('click', '#go');
  await agent.text('click', '#send');
  await until(() => site.requests.filter(({ method }) => method === 'POST').length === 2);
  assert.deepEqual(changes(), ['POST shop/pay sum=5', 'POST shop/pay sum=5']);
});

test("a third party's refused call fails a command only if nothing else was sent, and a frame's own form fails none", async () => {
  const third = post(`${on('third', site.origin)}/v1/t`);
  const pixel = page(
    'shop',
    `<form method=post action="${on('third', site.origin)}/tr"></form><script>document.forms[0].submit()</script>`,
  );
  const html = `${button(`${third}; ${post('/pay')}`, 'Save')}${button(third, 'Share')}<iframe src="${pixel}"></iframe>`;
  const agent = await at(page('shop', html), '--write', 'shop.localhost');
  const { notices } = await agent.json('click', '#save');
  assert.match(notices.join(), /third.localhost is not among/);
  await agent.fails('out_of_scope', 'click', '#share');
  assert.deepEqual(changes(), ['POST shop/pay sum=5']);
});

test('a scope is checked before any window opens', async () => {
  assert.match((await world.bsk.fails('bad_site', 'session', 'start', '--sites', 'co.uk')).message, /public suffix/);
  await world.bsk.fails('bad_site', 'session', 'start', '--sites', '');
  assert.match(
    (await world.bsk.fails('out_of_scope', 'open', page('bank', ''), ...SHOP)).hint,
    /add bank.localhost to --sites/,
  );
  const hop = on(
    'shop',
    site.route((_, to) => to.writeHead(302, { location: page('bank', '') }).end()),
  );
  assert.match((await world.bsk.fails('out_of_scope', 'open', hop, ...SHOP)).hint, /add bank.localhost to --sites/);
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
});

test("the person's tabs outside the scope are not listed or lent, and stay theirs to use", async () => {
  const framing = page('shop', `<title>Cart</title><iframe src="${page('ads', 'Buy now')}"></iframe>`);
  const { tabs } = await world.person.openWindow([page('bank', '<title>Savings</title>'), framing]);
  const agent = await at(page('shop', button('')), ...SHOP);
  const { out, err } = await agent.run('tab', 'list');
  assert.match(out + err, /Cart.*outside this session's sites/s);
  assert.doesNotMatch(out, /Savings/);
  await agent.fails('out_of_scope', 'tab', 'borrow', tabs[0]);
  await agent.text('click', '#go');
  await world.person.inTab(tabs[0], post('/pay'));
  await world.person.chrome('tabs.create', { url: page('news', '<script>fetch("/arrived")</script>') });
  await site.saw('/arrived');
  assert.deepEqual(changes(), ['POST bank/pay sum=5']);

  await world.lend(agent, tabs[1]);
  assert.doesNotMatch(await agent.text('observe'), /Buy now/);
  await agent.fails('out_of_scope', 'screenshot');
  await agent.text('reload');
  await agent.text('screenshot');
});

test('the person signs in through another site during help, once they have turned to it', async () => {
  const agent = await at(page('shop', `${button('')}<a href="${page('sso', FORM)}">Sign in</a>`), ...SHOP);
  const { tab_id: tab } = await agent.json('click', '#go');
  const { prompt, ended } = await world.asked(() => agent.text('request-help', '--prompt', 'Please sign in'));
  assert.match(await prompt.evaluate('guarded.innerText'), /once you have clicked/);
  assert.equal(await world.person.inTab(tab, `${post('/pay')}.then(() => 'sent', () => 'stopped')`), 'stopped');
  const view = await world.person.viewOf(tab);
  await view.click('a');
  await view.click('#send');
  await view.until('document.body.innerText === "Answer of /pay"');
  await prompt.click('#yes');
  assert.doesNotMatch(await ended, /Answer of/);
  assert.deepEqual(changes(), ['POST sso/pay sum=5']);
  await agent.fails('out_of_scope', 'observe');
});

test('a read-only site is read, searched by GraphQL, and never changed', async () => {
  await world.person.rule({ 'shop.localhost': 'read' });
  const agent = await at(page('shop', FORM + button(post(on('pay', site.origin) + '/pay')) + QUERY));
  assert.match(await agent.text('observe'), /Answer of \/graphql/);
  for (const command of [
    ['click', '#send'],
    ['click', '#go'],
    ['evaluate', '1'],
  ])
    assert.match((await agent.fails('site_read_only', ...command)).message, /shop.localhost/);
  assert.deepEqual(changes(), []);
  await agent.text('navigate', page('other', FORM));
  await agent.text('click', '#send');
  assert.deepEqual(changes(), ['POST other/pay sum=5']);
});

test('a rule takes effect in a running session', async () => {
  const agent = await at(page('shop', FORM));
  await world.person.rule({ 'shop.localhost': 'read' });
  await agent.fails('site_read_only', 'click', '#send');
  await world.person.rule({ 'shop.localhost': 'allow' });
  await agent.text('click', '#send');
  assert.deepEqual(changes(), ['POST shop/pay sum=5']);
});

test('a read-only session sends what a page reads by, and no sure change', async () => {
  const agent = await world.session('--read-only');
  const { out, err } = await agent.run(
    'navigate',
    page(
      'shop',
      `<body><script>fetch('/mails/7', { method: 'DELETE' }); ${post('/mails/delete')};
    ${post('/search', 'q')}.then((answer) => answer.text()).then((text) => document.body.append(text))</script>`,
    ),
  );
  assert.match(out + err, /Answer of \/search/);
  assert.match(out + err, /DELETE \S+ was not sent/);
  assert.deepEqual(changes(), ['POST shop/search q']);
});

test('in guarded mode a session states its purpose and scope, and is approved once or remembered', async () => {
  await world.person.set({ guarded: true });
  const url = page('shop', 'Our shop');
  const open = (...flags) => world.bsk.text('open', url, '--reason', 'To compare prices', ...flags);
  await world.bsk.fails('scope_required', 'open', url, ...SHOP);
  await world.bsk.fails('scope_required', 'session', 'start', '--reason', 'Why');
  await world.bsk.fails('scope_denied', 'open', url, ...SHOP, '--reason', 'Why', '--timeout', '500ms');
  assert.deepEqual([await world.bsk.json('session', 'list'), site.requests], [[], []]);

  const once = await answered('#yes', () => open(...SHOP));
  assert.match(once.shown, /Only read\sshop.localhost.*To compare prices/s);
  assert.match(once.result, /Our shop/);
  await answered('#always', () => open('--sites', 'shop.localhost,news.localhost'));
  await world.person.stopWorker();
  assert.match(await open(...SHOP), /Our shop/);
  await answered('#yes', () => open('--write', 'shop.localhost'));

  const options = await world.person.options();
  assert.match(await options.evaluate('remembered.innerText'), /May read news.localhost, shop.localhost/);
  await options.click('#remembered button');
  await options.until('remembered.hidden');
  await answered('#no', () => world.bsk.fails('scope_denied', 'open', url, ...SHOP, '--reason', 'Why'));
});
