// The person works beside the agent, with a real mouse and real keys.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld({ headed: true, bar: true });
const { site, desktop } = world;
const WIDE = { left: 0, top: 0, width: 1400, height: 900 };
const isPaused = async (agent) =>
  (await world.bsk.json('session', 'list')).find(({ session_id: id }) => id === agent.id).paused_by_user;

/** A session on a page with this title, and the person's view of it. */
async function working(title, html) {
  const agent = await world.session();
  const { tab_id: tab } = await agent.json('navigate', site.page(`<title>${title}</title>${html}`));
  await desktop.awaitFocus(title);
  return { agent, tab, view: await world.person.viewOf(tab) };
}

async function ownWindow(...pages) {
  const window = await world.person.openWindow(
    pages.map((html) => site.page(html)),
    WIDE,
  );
  await desktop.awaitFocus(pages[0].match(/<title>(\w+)/)[1]);
  return { ...window, view: await world.person.viewOf(window.tabs[0]) };
}

test('a key of the person stops the typing of the agent, which hears what they wrote but no secret', async () => {
  const { agent, view } = await working(
    'Form',
    '<textarea oninput="if (value.length === 20) log(20)"></textarea><input type=password>',
  );
  const typing = agent.fails('interrupted_by_user', 'type', 'textarea', '--value', 'a'.repeat(9000));
  await site.saw('20');
  desktop.key('z');
  const typed = Number((await typing).message.match(/after (\d+) of 9000/)[1]);
  await view.until('getComputedStyle(document.documentElement, "::after").content.includes("paused")');
  await desktop.click(view, 'input');
  desktop.type('hunter2secret');
  await view.until('document.querySelector("input").value.length === 13');
  assert.equal(await view.evaluate('document.querySelector("textarea").value.replace("z", "").length'), typed);

  await world.person.order(agent.id, 'resume');
  const { notices } = await agent.json('tab', 'list');
  assert.match(notices[0], /by using its tab.*value="•••"/s);
  assert.doesNotMatch(notices[0], /hunter/);
  assert.equal(await view.evaluate('getComputedStyle(document.documentElement, "::after").content'), '""');
});

test('a click in a frame of another site pauses it, and moving, scrolling or Shift does not', async () => {
  const frame = site.elsewhere(site.page('<body style="margin:0;height:200px" onclick="log(\'inner\')"><p>In</p>'));
  const { agent, view } = await working(
    'Outer',
    `<body onwheel="log('wheel')" onkeyup="log('key')"><h1>Top</h1><iframe src="${frame}"></iframe>`,
  );
  await agent.text('batch', 'click p', 'click h1', 'press Shift+Tab', 'click h1 --count 2');
  site.take();
  await desktop.click(view, 'h1', 5);
  await site.saw('wheel');
  site.take();
  desktop.key('shift');
  await site.saw('key');
  assert.ok(!(await isPaused(agent)));
  desktop.xdotool(
    'mousemove_relative',
    '--',
    -Math.round(await view.evaluate('innerWidth / 2 - 100')),
    100,
    'click',
    1,
  );
  await site.saw('inner');
  await until(() => isPaused(agent));
});

test("a key in an editor's written frame pauses it, and so does the address bar, but not the agent's own way back", async () => {
  const write = `const page = document.querySelector('iframe').contentDocument;
    page.open(); page.write('<body contenteditable autofocus>Text'); page.close();`;
  const { agent, view } = await working('Editor', `<iframe></iframe><script>${write}</script>`);
  await agent.text('click', '[contenteditable]');
  desktop.key('x');
  await until(() => isPaused(agent));
  await world.person.order(agent.id, 'resume');

  await world.person.chrome('windows.update', agent.window, { focused: true });
  await desktop.awaitFocus('Editor');
  const bank = site.page('<title>Bank</title>');
  await until(async () => {
    desktop.xdotool('key', 'alt+d', 'sleep', 0.3, 'type', `${bank}\n`);
    return view
      .evaluate(`new Promise((done) => setTimeout(() => done(document.title === 'Bank'), 500))`)
      .catch(() => true);
  });
  await until(() => isPaused(agent));
  await world.person.order(agent.id, 'resume');
  await agent.text('observe');
  await agent.text('batch', 'reload', 'navigate back', 'navigate forward', 'observe');
  assert.ok(!(await isPaused(agent)));
});

test('a loan in place leaves the person their tab, their window and their keys', async () => {
  const child = site.page('<title>Child</title>');
  const lent = `<title>Lent</title><input><button onclick="log('go')">Go</button><a href="${child}" target=_blank>More</a>`;
  const mine = await ownWindow('<title>Letter</title><input autofocus>', lent);
  const agent = await world.session('--no-focus');
  const { prompt, ended } = await world.asked(() => agent.json('tab', 'borrow', mine.tabs[1], '--in-place'));
  assert.doesNotMatch(await prompt.evaluate('document.body.innerText'), /draft/);
  await desktop.click(prompt, '#yes');
  await ended;
  await desktop.awaitFocus('Letter');
  const work = async (inFront) => {
    site.take();
    await agent.text(
      'batch',
      'fill input --value x',
      'click button',
      `tab select ${mine.tabs[1]}`,
      'screenshot --out a.png',
    );
    assert.deepEqual([desktop.focused().split(' ')[0], site.take()], [inFront, ['go']]);
  };
  await mine.view.evaluate('onblur = () => log("blur"); 0');
  await work('Letter');
  await agent.text('click', 'a');
  await desktop.awaitFocus('Letter');

  await world.person.chrome('tabs.update', mine.tabs[1], { active: true });
  await (await ownWindow('<title>Other</title>')).view.evaluate('onblur = () => log("blur"); 0');
  await work('Other');
  const view = await world.person.viewOf(mine.tabs[1]);
  assert.equal(await view.evaluate('getComputedStyle(document.documentElement, "::after").position'), 'fixed');
  await agent.text('session', 'stop');
  const tabs = await world.person.chrome('tabs.query', { windowId: mine.id });
  assert.deepEqual(
    tabs.map(({ id, active }) => [id, active]),
    [
      [mine.tabs[0], false],
      [mine.tabs[1], true],
    ],
  );
});

test('with the setting on, no command takes the keyboard, and the panel brings the window forward', async (t) => {
  await world.person.set({ keep_in_background: true });
  t.after(() => world.person.set({ keep_in_background: false }));
  const mine = await ownWindow('<title>Letter</title><input autofocus>');
  await mine.view.evaluate('onblur = () => log("blur"); 0');
  const { session_id: id } = await world.bsk.json('open', site.page('<title>Work</title><input autofocus>'));
  const help = await world.asked(() => world.bsk.json('request-help', '--prompt', 'Sign in', '--session', id));
  desktop.type('dear all');
  await mine.view.until('document.querySelector("input").value === "dear all"');
  assert.deepEqual(site.take(), []);
  const panel = await world.person.panel();
  await desktop.click(panel, '#requests .yes');
  await help.ended;
  await desktop.click(panel, '.session .name');
  await desktop.awaitFocus('Work');
});

test("the prompt stays in reach beside a maximised window, which gets its size back, and Chrome's bar is named", async () => {
  const { agent, view } = await working('Login', '<input>');
  const window = () => world.person.chrome('windows.get', agent.window);
  await world.person.chrome('windows.update', agent.window, { state: 'maximized' });
  await until(async () => (await window()).width === 1440);
  const { prompt, ended } = await world.asked(() => agent.json('request-help', '--prompt', 'Sign in'));
  await prompt.until('!bar.hidden');
  assert.doesNotMatch(await prompt.evaluate('document.body.innerText'), /Cancel/);
  await desktop.click(view, 'input');
  await desktop.awaitFocus('Login');
  await desktop.click(prompt, '#yes');
  assert.equal((await ended).outcome, 'continued');
  await until(async () => (await window()).state === 'maximized');
  assert.ok(!(await isPaused(agent)));
});

/** Chooses one of our items in the context menu, by the first letters of its entries. */
async function chooseInMenu(view, key, isChosen) {
  await until(async () => {
    await desktop.click(view, 'h1', 3);
    desktop.xdotool('sleep', 0.5, 'key', 'End', 'Up', 'Up', 'Right', 'sleep', 0.3, 'key', key, 'sleep', 0.5);
    return (await isChosen()) || void desktop.key('Escape', 'Escape');
  });
}

test('from the context menu the person lends a tab and points at a button, which is not pressed by that', async () => {
  const mine = await ownWindow(`<title>Mail</title><h1>Mail</h1><p><button onclick="log('first')">Reply</button>
    <p><button id=second onclick="log('second')"><b>Reply</b></button>`);
  const agent = await world.session('--no-focus');
  await chooseInMenu(mine.view, 'l', async () => (await agent.text('tab', 'list')).includes('[offered]'));
  await chooseInMenu(mine.view, 'p', () => mine.view.evaluate('!!document.querySelector("bsk-picker")'));
  await desktop.click(mine.view, '#second b');
  const note = await world.person.view('/note.html');
  await desktop.click(note, '#note');
  desktop.type('This one\t\t\n');
  await mine.view.until('!document.querySelector("bsk-picker")');
  assert.deepEqual(site.take(), []);

  const [borrowed] = (await agent.json('tab', 'borrow', mine.tabs[0])).notices;
  await agent.text('click', borrowed.match(/points at (@e\d+) button "Reply", and says "This one"/)[1]);
  assert.deepEqual(site.take(), ['second']);
});

test("by keyboard the person points in the agent's own tab, and the agent goes on afterwards", async () => {
  const { agent, view } = await working(
    'Shop',
    `<button onclick="log('tea')">Tea</button><button onclick="log('jam')">Jam</button>`,
  );
  await (await world.person.popup()).click('#point');
  await view.until('document.querySelector("bsk-picker")');
  await desktop.awaitFocus('Shop');
  await until(
    async () =>
      (await view.evaluate('document.activeElement.textContent')) === 'Jam' || void desktop.key('Tab', 'sleep', 0.1),
  );
  desktop.key('Return');
  const listing = agent.text('tab', 'list');
  await desktop.click(await world.person.view('/note.html'), '#send');
  assert.match(await listing, /"Shop" \S+\n {2}the person points at @e2 button "Jam"/);
  assert.deepEqual(site.take(), []);
});
