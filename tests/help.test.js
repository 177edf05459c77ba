// `request-help`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const RINGED = 'getComputedStyle(document.querySelector("input")).outlineColor === "rgb(245, 158, 11)"';

async function helping(html, flags = [], prepare = () => {}) {
  const agent = await world.session('--no-focus');
  const { tab_id: tab } = await agent.json('navigate', site.page(html));
  await prepare(agent);
  const { prompt, ended } = await world.asked(() =>
    agent.run('--json', 'request-help', '--tab-id', tab, '--prompt', 'Solve <b>this</b>', ...flags),
  );
  const result = async () => {
    const { code, out } = await ended;
    assert.equal(code, 0, out);
    return JSON.parse(out);
  };
  return { agent, tab, prompt, ended, result, view: await world.person.viewOf(tab) };
}

test('it brings the tab forward, rings its targets, keeps clear of them, and passes on a note', async () => {
  const { agent, tab, prompt, view, result } = await helping(
    '<input style="position:fixed;top:30px;right:30px;width:300px;height:200px">',
    ['--title', 'Captcha', '--target', 'input', '--target', '#none'],
    (agent) => agent.text('tab', 'create'),
  );
  assert.ok((await world.person.chrome('tabs.get', tab)).active);
  assert.ok(await view.evaluate(RINGED));
  assert.ok(
    (await prompt.evaluate('screenX + outerWidth')) <
      (await view.evaluate('screenX + document.querySelector("input").offsetLeft')),
  );
  assert.match(await prompt.evaluate('document.body.innerText'), /Captcha\s+Solve <b>this<\/b>/);
  assert.deepEqual(await prompt.evaluate('[no.textContent, yes.textContent, scripted.hidden]'), [
    'Decline',
    'Done',
    true,
  ]);
  for (const command of [
    ['observe'],
    ['screenshot'],
    ['evaluate', '1'],
    ['console'],
    ['click', 'input'],
    ['dialog', 'status'],
  ])
    await agent.fails('help_pending', ...command, '--tab-id', tab);
  await view.evaluate('console.log("typed by the person"), fetch("/secret")');
  await prompt.click('#note');
  await prompt.type('took two tries');
  await prompt.click('#yes');
  const { page, ...helped } = await result();
  assert.match(page, /\n@e\d+ textbox/);
  assert.deepEqual(helped, {
    outcome: 'continued',
    note: 'took two tries',
    tab_id: tab,
    resolved_targets: [
      { matched: true, selector: 'input' },
      { matched: false, selector: '#none' },
    ],
  });
  assert.equal(await view.evaluate(RINGED), false);
  for (const log of ['console', 'network'])
    assert.doesNotMatch(await agent.text(log, '--tab-id', tab), /typed by|secret/);
});

test('Decline and silence are told apart', async () => {
  const { agent, prompt, result } = await helping('');
  await prompt.click('#no');
  assert.equal((await result()).outcome, 'cancelled');
  assert.match(await agent.text('request-help', '--prompt', 'x', '--timeout', 300), /outcome=timed_out/);
});

test('it lasts through a login on another site, and ends by its criteria', async () => {
  const welcome = site.page('<h1>Welcome back</h1>', { path: '/welcome' });
  const login = site.elsewhere(site.page(`<a id=back href="${welcome}">Sign in</a>`));
  const criteria = {
    all: [{ url_matches: '/wel.*e$' }, { text_exists: 'Welcome back' }, { selector_missing: 'a' }],
    stable_for_ms: 100,
  };
  const { agent, prompt, view, result } = await helping(`<a id=away href="${login}">Login</a>`, [
    '--completion-criteria',
    JSON.stringify(criteria),
  ]);
  await view.click('#away');
  await view.until('window.back');
  assert.equal(await prompt.evaluate('document.body.hidden'), false);
  await view.click('#back');
  assert.equal((await result()).outcome, 'completed');
  assert.match(await agent.text('observe'), /h1 "Welcome back"/);
});

test('bad criteria are refused before the person is asked', async () => {
  const agent = await world.visit('');
  const refuses = (reason, criteria) =>
    agent.fails(reason, 'request-help', '--prompt', 'x', '--completion-criteria', criteria);
  await refuses('usage', '{"any":[{"url_has":"x"}]}');
  for (const criteria of ['{}', '{"any":[{"url_matches":"("}]}', '{"all":[{"selector_exists":"a["}]}'])
    await refuses('bad_argument', criteria);
});

test('it can be begun and awaited in short calls, and outlasts a caller that is killed', async () => {
  const { agent, prompt, ended } = await helping('<h1>Sign in</h1>');
  ended.child.kill('SIGKILL');
  await ended;
  assert.match((await agent.fails('help_pending', 'observe')).hint, /request-help --wait/);
  for (const again of [[], ['--prompt', 'Solve <b>this</b>']])
    assert.equal((await agent.json('request-help', '--wait', '1ms', ...again)).outcome, 'pending');
  await prompt.click('#yes');
  assert.match(await agent.text('request-help', '--wait', '50s'), /outcome=continued.*h1 "Sign in"/s);
  await agent.fails('no_help_request', 'request-help', '--wait', '50s');
});

test('it warns of scripts that the agent has run, and cleans up when it is withdrawn', async () => {
  const { agent, prompt, view, ended } = await helping('<input>', ['--target', 'input'], (agent) => agent.value('1'));
  assert.equal(await prompt.evaluate('scripted.hidden'), false);
  ended.child.kill('SIGKILL');
  assert.equal((await agent.json('request-help', '--cancel')).outcome, 'withdrawn');
  await world.person.promptsGone();
  await view.until(`!(${RINGED})`);
  await agent.text('reload');
  const again = await world.asked(() => agent.run('request-help', '--prompt', 'x'));
  assert.equal(await again.prompt.evaluate('scripted.hidden'), true);
});
