// Recording the person, and replaying the trace.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { libraries } from '../evals/lib/libraries.js';
import { startDjango } from '../evals/lib/pages.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const file = () => join(world.home.folder, 'trace.json');
const save = (trace) => writeFileSync(file(), typeof trace === 'string' ? trace : JSON.stringify(trace));
const brief = ({ op, target, value, key, to, selection }) =>
  [op, target?.role, target?.name, target?.nearby_label, value ?? key ?? to ?? selection?.[0].label]
    .filter(Boolean)
    .join(' ');

/** A person takes a moment to find their way on a new page, and a script does not. */
async function ready(view) {
  const tab = (await world.person.chrome('debugger.getTargets')).find(({ id }) => id === view.targetId).tabId;
  await view.until('document.readyState === "complete"');
  const ask = `chrome.scripting.executeScript({ target: { tabId: ${tab}, allFrames: true }, func: () => typeof bskRecord }).catch(() => [{}])`;
  await until(async () => (await world.person.inWorker(ask)).every(({ result }) => result === 'function'));
  return view;
}

async function record(url) {
  const { prompt, ended } = await world.asked(() =>
    world.bsk.run('record', 'start', '--url', url, '--purpose', 'A task'),
  );
  const view = await ready(await world.person.view(new URL(url).host));
  const result = async () => {
    const { code, err } = await ended;
    assert.equal(code, 0, err);
    return JSON.parse(readFileSync(file()));
  };
  const enter = async (selector, text) => (await view.click(selector), await view.type(text));
  const follow = async (selector, part) => (
    await view.click(selector),
    await view.until(`location.href.includes('${part}')`),
    ready(view)
  );
  return { view, ended, enter, follow, result, finish: async () => (await prompt.click('#yes'), result()) };
}

async function clickAt(view, expression) {
  const at = await view.evaluate(
    `{ const b = (${expression}).getBoundingClientRect(); ({ x: b.x + 15, y: b.y + 15 }) }`,
  );
  for (const type of ['mouseMoved', 'mousePressed', 'mouseReleased'])
    await view.send('Input.dispatchMouseEvent', {
      type,
      ...at,
      button: type === 'mouseMoved' ? 'none' : 'left',
      clickCount: 1,
    });
}

test('a task across pages, frames and shadow roots replays on another layout, without its secret', async () => {
  const framed = site.elsewhere(
    site.page('<body style="margin:0"><button style="padding:20px" onclick="log(\'paid\')">Pay</button>'),
  );
  let isChanged = false;
  const shape = (parts) =>
    (isChanged
      ? parts.toReversed().map((part) => `<section><div>${part.replaceAll('id=', 'id=x')}</div></section>`)
      : parts
    ).join('');
  const serve = (path, html) =>
    site.route(
      (_, response) =>
        response
          .writeHead(200, { 'content-type': 'text/html' })
          .end(
            `<script>function log(t){const x=new XMLHttpRequest;x.open('POST','/log',false);x.send(t)}</script>${html()}`,
          ),
      { path },
    );
  const rows = () =>
    (isChanged ? ['Cy', 'Bob', 'Ada'] : ['Ada', 'Bob'])
      .map(
        (name) =>
          `<tr><td>${name}<td><button id=${name} onclick="confirm('Sure?') && log('delete ${name}')">Delete</button>`,
      )
      .join('');
  serve('/next', () =>
    shape([
      `<table>${rows()}</table>`,
      `<iframe src="${framed}"></iframe>`,
      `<p id=host><template shadowrootmode=closed><button style="padding:20px" onclick="log('shadow')">Inner</button></template></p>`,
      `<style>li ul{display:none}li:hover ul{display:block}</style><li id=menu><a href=#>More</a><ul><li><button id=item onclick="log('item')">Archive</button></ul></li>`,
    ]),
  );
  const fields = [
    '<p>City <input id=city name=c></p>',
    '<label>Password <input id=pw type=password name=pw></label>',
    '<select id=size name=s aria-label=Size><option>S<option>L</select>',
    '<label id=gift><input type=checkbox name=g> Gift</label>',
  ];
  const start = serve('/form', () => `<form action=/next>${shape(fields)}<button hidden></button></form>`);

  const { view, enter, finish } = await record(start);
  await enter('#city', 'Os');
  await view.type('lo');
  await view.evaluate('size.focus()');
  await view.press('L');
  await view.click('#gift');
  await enter('#pw', 'hunter two');
  await view.press('Enter');
  await view.until('location.pathname === "/next"');
  await ready(view);
  const [{ session_id: id }] = await world.bsk.json('session', 'list');
  await world.bsk.fails('help_pending', 'observe', '--session', id);
  await view.send('Page.enable');
  world.person.once('Page.javascriptDialogOpening', () => view.send('Page.handleJavaScriptDialog', { accept: true }));
  await view.click('#Bob');
  await until(async () => (await clickAt(view, 'document.querySelector("iframe")'), site.logs.includes('paid')));
  await clickAt(view, 'host');
  await view.send('Input.dispatchMouseEvent', {
    type: 'mouseMoved',
    ...(await view.evaluate('{ const b = menu.getBoundingClientRect(); ({ x: b.x + 30, y: b.y + 5 }) }')),
  });
  await view.click('#item');
  await site.saw('item');
  const trace = await finish();
  assert.deepEqual(trace.steps.map(brief), [
    'fill textbox City Oslo',
    'select combobox Size L',
    'click checkbox Gift',
    'fill textbox Password •••',
    'press textbox Password Enter',
    'click button Delete Bob',
    'click button Pay',
    'click button Inner',
    'hover link More',
    'click button Archive',
  ]);
  assert.doesNotMatch(JSON.stringify(trace), /hunter/);
  assert.deepEqual(
    [trace.version, trace.purpose, trace.entry.start_url, trace.steps[3].redacted, trace.pages.length],
    [1, 'A task', start, true, 2],
  );
  assert.match(trace.steps[4].effect.navigated_to, /\/next\?c=Oslo&pw=•••/);

  [isChanged, site.requests.length, site.logs.length] = [true, 0, 0];
  assert.deepEqual((await world.bsk.fails('missing_secret', 'replay', 'trace.json')).data.missing, ['pw']);
  await world.bsk.fails('bad_argument', 'replay', 'trace.json', '--set', 'pw=a', '--set', 'town=b');
  assert.deepEqual(site.requests, []);
  assert.match(
    await world.bsk.text('replay', 'trace.json', '--set', 'password=a=b', '--set', 'city=Rome'),
    /^replay ok steps=10/,
  );
  assert.ok(site.requests.some(({ url }) => url === '/next?g=on&s=L&pw=a%3Db&c=Rome'));
  assert.deepEqual(
    [site.take(), await world.bsk.json('session', 'list')],
    [['delete Bob', 'paid', 'shadow', 'item'], []],
  );
});

test('the address bar and a new tab are steps too', async () => {
  const last = site.page('<button ondblclick="log(\'twice\')">Go</button>');
  const second = site.page(`<a target=_blank href="${last}">Open</a>`);
  const { view, finish } = await record(site.page(''));
  await view.send('Page.navigate', { url: second });
  await (await ready(view)).click('a');
  const opened = await ready(await world.person.view(last));
  for (const clickCount of [1, 2]) await opened.click('button', { clickCount });
  assert.deepEqual((await finish()).steps.map(brief), [`navigate ${second}`, 'click link Open', 'click button Go']);
  await opened.close();
  site.take();
  await world.bsk.text('replay', 'trace.json');
  assert.deepEqual(site.take(), ['twice']);
});

test('Ctrl-C, a closed window and `record stop` keep the steps so far', async () => {
  const ENDINGS = [
    ({ ended }) => ended.child.kill('SIGINT'),
    async () => world.person.chrome('windows.remove', (await world.bsk.json('session', 'list'))[0].agent_window_id),
    async () => assert.equal(await world.bsk.text('record', 'stop'), `recorded 1 step in ${file()}`),
  ];
  for (const [index, end] of ENDINGS.entries()) {
    const recording = await record(site.page('<input aria-label=Name>'));
    await recording.enter('input', `Ada ${index}`);
    await end(recording);
    assert.deepEqual((await recording.result()).steps.map(brief), [`fill textbox Name Ada ${index}`]);
  }
  await world.bsk.fails('no_recording', 'record', 'stop');
  await world.person.set({ allow_help: false });
  await world.bsk.fails('help_disabled', 'record', 'start');
  await world.person.set({ allow_help: true });
});

test('a recording that is abandoned costs no earlier trace', async () => {
  const good = JSON.stringify({ entry: { start_url: site.origin }, steps: [{ op: 'press', key: 'a' }] });
  save(good);
  const empty = await record(site.page(''));
  empty.ended.child.kill('SIGINT');
  const { code, err } = await empty.ended;
  assert.deepEqual([code, /nothing was recorded/.test(err), String(readFileSync(file()))], [2, true, good]);

  const begun = await record(site.page('<input aria-label=Name>'));
  await begun.enter('input', 'Ada');
  begun.ended.child.kill('SIGINT');
  const [, backup] = (await begun.ended).err.match(/earlier trace is kept as (\S+)/);
  assert.deepEqual([(await begun.result()).steps.length, String(readFileSync(backup))], [1, good]);
});

test('the drawn part of an editor is not recorded as its text', async () => {
  const { enter, finish } = await record(site.page(libraries(site).editors.CodeMirror6('line\n'.repeat(400))));
  await enter('.cm-line', 'x');
  const { value, redacted } = (await finish()).steps.at(-1);
  assert.deepEqual([value, redacted], [undefined, true]);
  await world.bsk.fails('missing_secret', 'replay', 'trace.json');
});

test('replay stops at a missing or ambiguous target, and leaves the session open', async () => {
  const entry = {
    start_url: site.page(
      '<button onclick="log(1)">One</button><table><tr><td>Ada<td><button onclick="log(2)">Delete</button></table><p>Bob</p><a href=#>Two</a><a href=#>Two</a>',
    ),
  };
  const click = (id, role, name, more) => ({ op: 'click', id, target: { role, name, ...more } });
  const pages = [{ id: 'p1', url: entry.start_url }];
  for (const [reason, step] of [
    ['target_not_found', click('b', 'button', 'Delete', { nearby_label: 'Bob' })],
    ['ambiguous_target', click('b', 'link', 'Two')],
    [
      'no_navigation',
      { op: 'press', id: 'b', key: 'Escape', page: 'p1', effect: { navigated_to: `${site.origin}/saved` } },
    ],
  ]) {
    save({ entry, pages, steps: [click('a', 'button', 'One'), step, click('c', 'button', 'One')] });
    const { message, data } = await world.bsk.fails(reason, 'replay', 'trace.json');
    assert.deepEqual(
      [message.slice(0, 6), data.step, data.effect_state, site.take()],
      ['step b', 'b', 'committed', ['1']],
    );
    assert.match(await world.bsk.text('observe', '--session', data.session_id), /button "One"/);
  }
  await (await world.session('--read-only')).fails('read_only', 'replay', 'trace.json');
});

test('an edited trace loads, and a broken one names its line', async () => {
  const agent = await world.session();
  const start = site.page('<input aria-label=Age oninput="log(value)">');
  const lines = [
    '{"note": "mine", "steps": [',
    '{"value": 42, "why": [], "target": {"name": " age ", "role": "textbox"}, "op": "fill"}',
    `], "entry": {"start_url": "${start}"}}`,
  ];
  for (const encoding of ['utf8', 'utf16le']) {
    writeFileSync(file(), `\ufeff${lines.join('\r\n')}\r\n`, encoding);
    assert.equal((await agent.json('replay', 'trace.json')).session_id, agent.id);
    assert.deepEqual(site.take(), ['42']);
  }
  site.requests.length = 0;
  for (const broken of [
    '{"op": "fill" "value": 1}',
    '{"op": "fly"}',
    '{"op": "fill", "valeu": "1", "target": {"tag": "input"}}',
  ]) {
    save([lines[0], `${lines[1]},`, broken, lines[2]].join('\n'));
    const { message, data } = await agent.fails('bad_trace', 'replay', 'trace.json');
    assert.deepEqual([data.line, message.includes('line 3')], [3, true], message);
  }
  assert.deepEqual(site.requests, []);
});

test('a flow recorded in the Django admin replays with another value', async (t) => {
  const django = await startDjango();
  t.after(() => django.stop());
  const { view, enter, follow, finish } = await record(`${django.url}/admin/login/?next=/admin/auth/`);
  await enter('#id_username', django.user);
  await enter('#id_password', django.password);
  await follow('[type=submit]', `${django.url}/admin/auth/`);
  await follow('.model-group .addlink', '/add/');
  await enter('#id_name', 'Recorded');
  await view.click('[name=_save]');
  await view.until('document.querySelector(".success")');
  assert.ok(!JSON.stringify(await finish()).includes(django.password));
  await world.person.send('Storage.clearCookies');
  await world.bsk.text('replay', 'trace.json', '--set', `password=${django.password}`, '--set', 'name=Replayed');
  assert.equal(django.shell('print(*Group.objects.order_by("id"))'), 'Editors Support Recorded Replayed');
});
