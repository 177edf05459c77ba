// After the input: waiting for what it started, and saying what changed. Also dialogs, `wait` and `batch`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const STILL_RUNNING = '(a request is still running)\neffect: unknown until the server answers; do not repeat this';

async function after(script, more = '') {
  const agent = await world.visit(`<button onclick="${script}">Go</button><p id=out>idle</p>${more}`);
  await agent.text('observe');
  return (await agent.text('click', 'text=Go')).split('\n').slice(1).join('\n').replace(/@e\d+/g, '@e');
}

test('a reaction that goes on by frames, tasks or observers is reported to its end', async () => {
  const chain = (next) => `let left = 6; const step = () => (out.textContent = left-- ? (${next}, left) : 'done');`;
  const scripts = [
    `${chain('requestAnimationFrame(step)')} step()`,
    `${chain('scheduler.postTask(() => { for (const end = Date.now() + 5; Date.now() < end; ); step(); })')} step()`,
    `${chain('out.style.width = `${50 + left}px`')} new ResizeObserver(step).observe(out); out.textContent = 7`,
    `out.textContent = 7; requestAnimationFrame(() => requestAnimationFrame(() => (out.textContent = 'done')))`,
  ];
  for (const script of scripts) assert.match(await after(script), /done/, script);
});

test('it waits for the requests and the reaction that it started', async () => {
  const get = (url) => `fetch('${url}').then((answer) => answer.text())`;
  for (const script of [
    "out.textContent = 'done'",
    // The probe's own timer is a later and longer one in the same page, so it cannot come first.
    "setTimeout(() => (out.textContent = 'done'), 150)",
    `${get(world.late('first'))}.then(() => ${get(world.late('done'))}).then((text) => (out.textContent = text))`,
  ])
    assert.equal(await after(script), '- "idle"\n+ "done"');
});

test('it waits out a slide that a script drives, though some frames show no step', async () => {
  // Each step comes in a task of its own, two frames after the last.
  const step = "out.style.height = ++n + 'px'; n < 4 ? next() : (out.textContent = 'done')";
  const slide = `<script>let n = 0; const step = () => { ${step} };
    const next = () => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(step)))</script>`;
  assert.equal(await after('step()', slide), '- "idle"\n+ "done"');
});

test('it does not wait for traffic that was running, and says when its own outlasts the wait', async () => {
  const never = site.route(() => {});
  assert.equal(await after('', `<script>fetch('${never}')</script>`), 'nothing changed');
  assert.equal(await after(`fetch('${never}')`), STILL_RUNNING);
});

test('it reports the URL, errors and controls, within about 400 tokens', async () => {
  assert.equal(
    await after("history.pushState(0, '', '/two'); disabled = true; null.x"),
    `url: ${site.origin}/two\npage error: "TypeError: Cannot read properties of null (reading 'x')"\n~ @e button "Go" [disabled]`,
  );
  const many = await after(
    "out.innerHTML = Array.from({ length: 900 }, (_, n) => '<div><a href=#>Row ' + n + '</a></div>').join('')",
  );
  assert.ok(many.length < 1600 && /^\+ @e link "Row 0".*more; see `bsk observe --changes`/s.test(many), many);
  assert.match(await world.agent.text('observe', '--changes'), /Row 500/);
});

test('--no-changes skips the report, but waits for a navigation', async () => {
  const agent = await world.visit(`<a href="${world.late('arrived')}">Go</a>`);
  assert.match(await agent.text('click', 'a', '--no-changes'), /^click ok [^\n]*$/);
  assert.equal(await agent.value('document.body.innerText'), 'arrived');
});

test('an alert is accepted, and a confirm or a prompt stays open', async () => {
  assert.equal(await after("alert('Hi'); log('on')"), 'dialog: alert "Hi" accepted');
  assert.match(
    await after("log(confirm('Sure?')); out.textContent = prompt('Name?', 'none')"),
    /^dialog: confirm "Sure\?" pending/,
  );
  const agent = world.agent;
  for (const command of [['click', 'button'], ['evaluate', '1'], ['screenshot'], ['reload']])
    await agent.fails('dialog_pending', ...command);
  for (const command of [['observe'], ['dialog', 'status']])
    assert.match(await agent.text(...command), /confirm "Sure\?" pending/);
  assert.match(await agent.text('dialog', 'dismiss'), /prompt "Name\?" pending/);
  assert.match(await agent.text('dialog', 'accept', '--text', 'Ada'), /\+ "Ada"/);
  await agent.fails('no_dialog', 'dialog', 'accept');
  await agent.text('click', 'button', '--dialog', 'accept');
  assert.deepEqual([site.take(), await agent.value('out.textContent')], [['false', 'true'], 'none']);
});

test('a dialog in a frame of another site, and one that outlasts the worker', async () => {
  const agent = await world.visit(
    `<iframe src="${site.elsewhere(site.page('<button onclick="log(confirm(1))">Go</button>'))}"></iframe>`,
  );
  assert.equal((await agent.json('click', 'button')).dialogs[0].handled, 'pending');
  await world.person.stopWorker();
  await agent.text('dialog', 'accept');
  await site.saw('true');
});

test('a leave-page dialog waits too, and a session stops in spite of any dialog', async () => {
  const guarded = site.page('<script>onbeforeunload = (e) => e.preventDefault()</script><button>Edit</button>');
  const agent = await world.session();
  await agent.text('navigate', guarded);
  await agent.text('click', 'button');
  const next = site.page('next');
  for (const [answer, url] of [
    ['dismiss', guarded],
    ['accept', next],
  ]) {
    assert.equal((await agent.json('navigate', next)).reached, 'dialog');
    await agent.text('dialog', answer);
    assert.equal(await agent.value('location.href'), url);
  }
  await agent.text('navigate', guarded);
  await agent.text('click', 'button');
  await agent.text('tab', 'create');
  await agent.fails('dialog_pending', 'evaluate', 'confirm(1)');
  assert.deepEqual((await agent.json('session', 'stop')).stopped, [agent.id]);
  assert.deepEqual(await world.person.tabs(agent.window), []);
});

test('a session may answer all dialogs by itself', async () => {
  for (const policy of ['accept', 'dismiss'])
    assert.equal(await (await world.session('--dialogs', policy)).value('confirm(1)'), policy === 'accept');
});

test('wait holds for elements, texts and URLs, or exits with 4', async () => {
  const agent = await world.visit('<p id=spinner></p><p id=result></p>');
  const show = (ready) =>
    `document.body.innerHTML = '${ready ? '<p id=result>Ready' : '<p id=spinner>Loading</p><p id=result hidden>Ready'}'; location.hash = '${ready ? 'done' : ''}'`;
  const view = await world.person.viewOf((await agent.json('observe')).tab_id);
  for (const flags of [
    ['#result'],
    ['#spinner', '--state', 'detached'],
    ['--text', 'Ready'],
    ['--text-gone', 'Loading'],
    ['--url', '/p*#done'],
  ]) {
    await agent.value(show(false));
    const { ended } = await world.waiting(() => agent.text('wait', ...flags));
    await view.evaluate(show(true));
    assert.match(await ended, /^wait ok/);
  }
  assert.equal((await agent.fails('timeout', 'wait', '--text', 'Never', '--timeout', 200)).exit_code, 4);
});

test('a batch stops at its first failure, and says which steps ran', async () => {
  const agent = await world.visit('<input id=a><button id=go onclick="log(a.value)">Go</button>');
  const steps = ['fill #a --value "two words"', 'bsk click #go', 'wait-ms 1'];
  assert.deepEqual(
    (await agent.json('batch', ...steps)).steps.map(({ command, ok }) => [command, ok]),
    [
      ['fill', true],
      ['click', true],
      ['wait-ms', true],
    ],
  );
  assert.deepEqual(site.take(), ['two words']);
  await agent.fails('usage', 'batch', 'click #go', 'clik #go');
  for (const [reason, step] of [
    ['script_threw', 'evaluate null.x'],
    ['selector_not_found', 'click #none --timeout 0'],
    ['timeout', `navigate ${site.route(() => {})} --timeout 200`],
  ]) {
    const { data } = await agent.fails(reason, 'batch', 'evaluate 1', step, 'click #go');
    assert.deepEqual([data.failed_step, data.steps.map(({ ok }) => ok)], [2, [true, false]]);
  }
  assert.deepEqual(site.take(), []);
  const { out } = await world.home.run(['batch'], {
    input: `\ufeff# a comment\r\nopen ${site.page('hello')}\r\n\r\nsession stop\r\n`,
  });
  assert.match(out, /^\[1\] [a-z]{4}\n.*"hello"\n\[2\] stopped/s);
});

test('a card that moves is named with its new column', async () => {
  const agent = await world.visit(
    '<h2>Doing</h2><p><button onclick="done.after(this.parentNode)">Ship</button></p><h2 id=done>Done</h2>',
  );
  await agent.text('observe');
  assert.match(await agent.text('click', 'button'), /\n~ \(moved under h2 "Done"\) @e\d+ button "Ship"[^\n]*$/);
});
