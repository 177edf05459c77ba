// With real windows under a window manager: who has the focus, and Chrome's own bar.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testOutOfSight } from '../evals/lib/out-of-sight.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ headed: true, bar: true });
const { site, desktop } = world;

/** A window in which the person is typing. It logs each time that it loses the focus. */
async function typing() {
  const window = await world.person.openWindow([
    site.page('<title>Letter</title><input autofocus>'),
    site.page('<title>Lent</title>'),
  ]);
  await desktop.awaitFocus('Letter');
  const watch = () => world.person.inTab(window.tabs[0], 'onblur = () => log("blur"); 0');
  return { ...window, watch };
}

test('only a session without --no-focus and the prompts take the focus', async () => {
  const letter = await typing();
  const agent = await world.session('--no-focus');
  await world.lend(agent, letter.tabs[1]);
  await world.person.chrome('windows.update', letter.id, { focused: true });
  await desktop.awaitFocus('Letter');
  await letter.watch();
  site.take();

  const quiet = await world.session('--no-focus');
  await quiet.text(
    'navigate',
    site.page(
      '<style>nav:not(:hover) a{display:none}</style><input><nav>Menu <a href=#>Item</a></nav><button>Go</button>',
    ),
  );
  const { tab_id: tab } = await quiet.json('tab', 'create', '--no-active');
  for (const command of [
    ['fill', 'input', '--value', 'x'],
    ['press', 'Enter'],
    ['click', 'button'],
    ['hover', 'nav'],
    ['click', 'a'],
    ['drag', 'button', '--to', 'input'],
    ['screenshot', '--out', 'a.png'],
    ['screenshot', '--full-page', '--out', 'a.png'],
    ['window', 'resize', '--width', 800, '--height', 600],
    ['tab', 'select', tab],
    ['tab', 'close', tab],
    ['session', 'stop'],
  ]) {
    await quiet.text(...command);
    assert.deepEqual([desktop.focused().slice(0, 6), site.take()], ['Letter', []], command.join(' '));
  }
  await agent.text('session', 'stop');
  assert.deepEqual([desktop.focused().slice(0, 6), site.take()], ['Letter', []]);
  await world.session();
  await desktop.awaitFocus('about:blank');
});

test('when Chrome raises a window for a tab, a popup or a dialog of the agent, the focus is handed back', async () => {
  const letter = await typing();
  const agent = await world.session('--no-focus');
  await letter.watch();
  site.take();
  const child = site.page('<title>Child</title>');
  await agent.text(
    'navigate',
    site.page(
      `<a href="${child}" target=_blank>Tab</a><button onclick="window.open('${child}', '', 'width=400')">Popup</button><i onclick="alert(1)">Alert</i><b onclick="confirm(1)">Ask</b>`,
    ),
  );
  for (const target of ['a', 'button', 'i', 'b']) {
    assert.match(await agent.text('click', target), /new tab|dialog/);
    if (target === 'button') await site.saw('blur');
    await desktop.awaitFocus('Letter');
  }
});

test('real keys that run on into the prompt approve nothing', async () => {
  const letter = await typing();
  const agent = await world.session('--no-focus');
  const { prompt, ended } = await world.asked(() => agent.run('--json', 'tab', 'borrow', letter.tabs[1]));
  await desktop.awaitFocus('BrowserSkill');
  await prompt.evaluate('addEventListener("keyup", (event) => (window.isOver = event.key === "z"))');
  desktop.xdotool('type', '--delay', 40, `${'dear all\t\t\t\n see you\t\t\t \n'.repeat(2)}z`);
  await prompt.until('window.isOver');
  ended.child.kill('SIGINT');
  assert.equal(JSON.parse((await ended).out).data.reason, 'interrupted');
});

test('Cancel on the debugging bar ends the session, returns the loan, and sends no held change', async () => {
  const letter = await typing();
  const agent = await world.session();
  await world.lend(agent, letter.tabs[1]);
  await world.person.rule({ 'shop.localhost': 'confirm' });
  const pay = `fetch('${site.elsewhere(site.origin, 'shop.localhost')}/pay', { method: 'POST', keepalive: true })`;
  const { ended } = await world.asked(() => agent.fails('stopped_by_user', 'evaluate', pay));
  await world.person.chrome('windows.update', agent.window, { focused: true });
  await desktop.awaitFocus('Lent');
  await world.person.inWorker(
    'chrome.debugger.onDetach.addListener((_, why) => (globalThis.isCanceled ||= why === "canceled_by_user")); 0',
  );
  // This shortcut goes to the bar, whose first control is Cancel. A busy Chrome may drop the keys without a sign.
  await until(() => {
    desktop.xdotool('key', 'alt+shift+a', 'sleep', 0.3, 'key', 'space', 'sleep', 0.7);
    return world.person.inWorker('globalThis.isCanceled');
  });
  await until(async () => (await world.person.chrome('tabs.get', letter.tabs[1])).windowId === letter.id);
  await ended;
  await agent.fails('stopped_by_user', 'observe');
  await world.person.chrome('storage.local.remove', 'rules');
  assert.equal(site.count('POST', `${site.origin}/pay`), 0);
});

testOutOfSight(world);
