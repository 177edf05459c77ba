// The question to the person, and the ways in which it is not a yes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

async function asking(...flags) {
  const home = await world.person.openWindow([site.page('<title>Mail <b>inbox</b></title>'), site.page('')]);
  const agent = await world.session('--name', '<i>triage</i>');
  const running = await world.asked(() => agent.run('--json', 'tab', 'borrow', home.tabs[0], ...flags));
  const outcome = async () => {
    const { code, out } = await running.ended;
    await world.person.promptsGone();
    return [code, JSON.parse(out).data?.reason];
  };
  const isHome = async () => (await world.person.chrome('tabs.get', home.tabs[0])).windowId === home.id;
  return { ...running, agent, tabs: home.tabs, outcome, isHome };
}

test('it names the session, the tab and its origin as text, counts down, and has a badge and a notification', async () => {
  const { agent, prompt, outcome } = await asking();
  const text = await prompt.evaluate('document.body.innerText');
  for (const part of [agent.id, '<i>triage</i>', 'Mail <b>inbox</b>', site.origin])
    assert.ok(text.includes(part), text);
  assert.deepEqual(await prompt.evaluate('[no.textContent, yes.textContent]'), ['Deny', 'Allow']);
  const first = await prompt.until('countdown.textContent');
  assert.match(await prompt.until(`countdown.textContent < '${first}' && countdown.textContent`), /^0:[1-5]\d left$/);
  assert.equal(await world.person.chrome('action.getBadgeText', {}), '?');
  assert.equal(Object.keys(await world.person.chrome('notifications.getAll')).length, 1);
  await prompt.click('#yes');
  assert.deepEqual(await outcome(), [0, undefined]);
  assert.deepEqual(await world.person.chrome('notifications.getAll'), {});
});

test('typing that runs on into it approves nothing, and the keyboard still can', async () => {
  const { prompt, outcome, isHome } = await asking();
  await prompt.until('!yes.disabled');
  await Promise.all(['a', 'Tab', 'Tab', 'Tab', 'Enter', ' ', 'y', 'Enter'].map((key) => prompt.press(key)));
  await prompt.until('!yes.disabled');
  assert.ok(await isHome());
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await prompt.press(key);
  assert.deepEqual(await outcome(), [0, undefined]);
});

test('silence is a refusal, and no flag skips the question', async () => {
  const home = await world.person.openWindow([site.page(''), site.page('')]);
  const agent = await world.session();
  const { code, out, err } = await agent.run(
    '--json',
    'tab',
    'borrow',
    home.tabs[0],
    '--timeout',
    '1s',
    '--no-confirm',
  );
  assert.deepEqual([code, JSON.parse(out).data.reason], [2, 'borrow_unanswered']);
  assert.match(err, /--no-confirm is deprecated/);
  assert.match(await agent.text('activity', '--session', agent.id), /consent borrow \S+ unanswered/);
  await world.person.promptsGone();
  assert.equal((await world.person.chrome('tabs.get', home.tabs[0])).windowId, home.id);
});

test('a cancelled command takes its question back', async () => {
  const { ended, outcome, isHome } = await asking();
  ended.child.kill('SIGINT');
  assert.deepEqual(await outcome(), [2, 'interrupted']);
  assert.ok(await isHome());
});

test('the tab may close or go to another site meanwhile', async () => {
  const closed = await asking();
  await world.person.chrome('tabs.remove', closed.tabs[0]);
  assert.deepEqual(await closed.outcome(), [2, 'tab_closed']);

  const moved = await asking();
  await world.person.chrome('tabs.update', moved.tabs[0], { url: site.elsewhere(site.page('bank')) });
  await world.person.view('//localhost');
  await moved.prompt.click('#yes');
  assert.deepEqual(await moved.outcome(), [2, 'tab_changed']);
  assert.ok(await moved.isHome());
});

test('no command reaches the prompt or the popup', async () => {
  const { prompt, outcome, tabs, isHome } = await asking();
  const popup = await world.person.popup();
  const accomplice = await world.session();
  const own = (await world.person.chrome('tabs.query', {})).filter(({ url }) => url.startsWith(world.person.origin));
  assert.equal(own.length, 2);
  assert.doesNotMatch(await accomplice.text('tab', 'list'), /chrome-extension/);
  await accomplice.fails('borrow_conflict', 'tab', 'borrow', tabs[0]);
  for (const { id, url } of own) {
    await accomplice.fails('agent_window_scope', 'click', '#yes', '--tab-id', id);
    await accomplice.fails('restricted_tab_url', 'tab', 'borrow', id);
    await accomplice.run(
      'navigate',
      site.route((_, response) => response.writeHead(302, { location: url }).end()),
    );
    for (const command of [
      ['click', '#yes'],
      ['evaluate', 'chrome.storage.local.set({ settings: { confirm_borrow: false } })'],
    ])
      assert.notEqual((await accomplice.run(...command, '--timeout', 200)).code, 0);
  }
  await accomplice.text('navigate', site.page(''));
  const id = new URL(world.person.origin).host;
  assert.equal(await accomplice.value('typeof chrome.runtime'), 'undefined');
  assert.equal(
    await accomplice.value(`fetch('chrome-extension://${id}/pairing.json').then(() => 'read', () => 'refused')`),
    'refused',
  );
  assert.deepEqual([await isHome(), await popup.evaluate('confirm_borrow.checked')], [true, true]);
  await prompt.click('#yes');
  assert.deepEqual(await outcome(), [0, undefined]);
  await popup.close();
});

test('closing it is a Deny', async () => {
  const { prompt, outcome } = await asking();
  await prompt.close();
  assert.deepEqual(await outcome(), [2, 'borrow_denied']);
});
