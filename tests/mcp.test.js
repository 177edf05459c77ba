// `bsk mcp`, through the official SDK's client.

import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { getEncoding } from 'js-tiktoken';
import { PNG } from 'pngjs';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

async function connect(t) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: world.home.program,
      args: ['mcp'],
      env: world.home.env,
      cwd: world.home.folder,
    }),
  );
  t.after(() => client.close());
  const call = (tool, args, options) =>
    client.callTool({ name: `browser_${tool}`, arguments: args }, undefined, options);
  const text = async (tool, args) => {
    const { isError, content } = await call(tool, args);
    assert.ok(!isError, content[0].text);
    return content[0].text;
  };
  const fails = async (reason, tool, args) => {
    const { isError, content, structuredContent: error } = await call(tool, args);
    assert.deepEqual([isError, error?.data.reason], [true, reason], content[0].text);
    assert.ok(content[0].text.includes(error.hint) && content[0].text.includes(error.code));
  };
  return { client, call, text, fails };
}

test('a short tool list reaches every command, and its hints follow the effect class', async (t) => {
  const { client } = await connect(t);
  const { tools } = await client.listTools();
  const tokens = getEncoding('o200k_base').encode(JSON.stringify(tools)).length;
  t.diagnostic(`${tokens} tokens`);
  assert.ok(tokens < 3000);
  for (const { name, effect } of (await world.bsk.json('schema')).commands) {
    const { annotations } = tools.find(({ description }) => description.includes(`\n${name}(`));
    assert.ok(!annotations.readOnlyHint || effect === 'read', name);
    assert.ok(annotations.destructiveHint || effect !== 'input', name);
  }
  assert.equal(tools.find(({ name }) => name === 'browser_observe').annotations.readOnlyHint, true);
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
});

test('a task runs in a session that starts by itself, and pictures come as images', async (t) => {
  const { call, text } = await connect(t);
  const url = site.page(
    '<body bgcolor=red><input id=a><select id=b multiple><option>x<option>y</select><button onclick="log([a.value, b.selectedOptions.length])">Go</button>',
  );
  await Promise.all([text('navigate', { command: 'navigate', url }), text('tabs', { command: 'tab list' })]);
  assert.equal((await world.bsk.json('session', 'list')).length, 1);
  const [ref] = (await text('observe', { command: 'observe', interactive: true, max_tokens: 500 })).match(
    /@e\d+(?= button)/,
  );
  await text('act', { command: 'fill', target: '#a', value: '--json; $(x)', no_clear: false });
  await text('act', { command: 'select', target: '#b', value: ['x', 'y'] });
  assert.match(await text('act', { command: 'click', target: ref }), /^click ok/);
  assert.deepEqual(site.take(), ['--json; $(x),2']);
  assert.equal(await text('evaluate', { expression: '-1', await_promise: false }), '-1');
  const [image] = (await call('screenshot', { command: 'screenshot' })).content;
  assert.deepEqual(
    [image.mimeType, ...PNG.sync.read(Buffer.from(image.data, 'base64')).data.subarray(0, 3)],
    ['image/png', 255, 0, 0],
  );
});

test('a batch gives one report and keeps to its session, and extract saves to a new file only', async (t) => {
  const { text, fails } = await connect(t);
  const url = site.page(
    '<button onclick="log(++out.textContent)">Add</button><table><tr><th>Sum<tr><td id=out>0</table>',
  );
  const click = { command: 'click', target: 'text=Add' };
  assert.match(
    await text('batch', { steps: [{ command: 'navigate', url }, click, click] }),
    /\[2\] ok\n\[3\] click ok\n.*\+ "2"$/s,
  );
  for (const step of [{ ...click, session: 'abcd' }, { command: 'session stop' }, 'click text=Add'])
    await fails('bad_argument', 'batch', { steps: [click, step] });
  assert.deepEqual(site.take(), ['1', '2']);
  const extract = { command: 'extract', format: 'csv', out: 'rows.csv' };
  await text('observe', extract);
  assert.equal(readFileSync(join(world.home.folder, 'rows.csv'), 'utf8'), 'Sum\n2\n');
  await fails('file_exists', 'observe', extract);
  await fails('bad_argument', 'observe', { ...extract, out: '.profile' });
});

test('errors keep their code and hint, and bad arguments are tool errors', async (t) => {
  const { text, fails } = await connect(t);
  await fails('ref_not_found', 'act', { command: 'click', target: '@e99' });
  await fails('usage', 'act', { command: 'click', target: 'a', click_count: 'many' });
  await fails('usage', 'act', { command: 'fill', target: ['a', 'b'] });
  for (const [tool, args] of [
    ['observe', { command: 'click', target: 'a' }],
    ['act', { command: 'evaluate', expression: '1' }],
    ['act', { command: 7 }],
    ['act', { command: 'click', colour: 'red' }],
    ['act', { command: 'fill', target: 'a', value_stdin: true }],
    ['observe', { command: 'observe', changes: 'yes' }],
    ['observe', { command: 'get-html', out: 'bsk' }],
    ['evaluate', { expression: '-' }],
    ['nothing', {}],
  ])
    await fails('bad_argument', tool, args);
  assert.match(await text('evaluate', { expression: 'nope' }), /warning: the script threw/);
});

test('empty arguments that mean nothing are ignored, and natural guesses are taken', async (t) => {
  const { text } = await connect(t);
  const blanks = {
    session: '',
    timeout: '',
    near: '',
    expect: '',
    dialog: '',
    tab_id: '',
    key: '',
    file: [],
    no_clear: false,
  };
  await text('session', {
    command: 'open',
    name: '',
    browser: '',
    url: site.page('<input value=x onpointerover="log(`over`)" oninput="log(`[${value}]`)">'),
  });
  await text('act', { ...blanks, command: 'hover', target: 'input', value: '' });
  await text('act', { ...blanks, command: 'fill', target: 'input', value: '' });
  assert.deepEqual(site.take(), ['over', '[]']);
  assert.match(await text('tabs', { command: 'list' }), /127.0.0.1/);
  assert.match(await text('session', { command: 'stop' }), /^stopped \w{4}/);
});

test('pictures are in CSS pixels and at most 1,568 a side, and their scale leads back to the page', async (t) => {
  const { call, text } = await connect(t);
  await text('navigate', {
    command: 'navigate',
    url: site.page('<meta name=viewport content="width=device-width"><div style="height:9000px">'),
  });
  for (const [device, more, size, about] of [
    [{ width: 400, height: 800, dpr: 3 }, {}, [400, 800], /times 1$/],
    [{ width: 3136, height: 1000, dpr: 1 }, {}, [1568, 500], /times 2$/],
    [
      { width: 900, height: 1000, dpr: 1 },
      { full_page: true, out: '' },
      [156, 1568],
      /times 5\.\d+;.* (\S+) has it in full size/,
    ],
  ]) {
    await text('navigate', { command: 'emulate', mobile: true, ...device });
    const [image, said] = (await call('screenshot', { command: 'screenshot', ...more })).content;
    const { width, height } = PNG.sync.read(Buffer.from(image.data, 'base64'));
    assert.ok(
      Math.abs(width - size[0]) <= 1 && height === size[1] && said.text.startsWith(`${width}x${height} px`),
      said.text,
    );
    assert.match(said.text, about);
    about
      .exec(said.text)
      .slice(1)
      .forEach((whole) => rmSync(whole));
  }
});

test('a request for help sends progress, and its prompt outlasts a client that gives up', async (t) => {
  const { call, text } = await connect(t);
  const stop = new AbortController();
  const ask = { command: 'request-help', prompt: 'Sign in' };
  await assert.rejects(call('tabs', ask, { signal: stop.signal, onprogress: () => stop.abort() }), /abort/i);
  assert.match(await text('tabs', { command: 'request-help', wait: '1ms' }), /outcome=pending/);
  await (await world.person.prompt()).click('#yes');
  assert.match(await text('tabs', ask), /outcome=continued/);
});

test('a batch passes on what a step in its middle has heard of a pause', async (t) => {
  const { text } = await connect(t);
  const gate = site.hold();
  const url = site.page(
    `<a onclick="fetch('${gate.url}').then(() => (go.hidden = false))">Ask</a><button id=go hidden>Go</button>`,
  );
  const [id] = (await text('session', { command: 'open', url })).split('\n');
  const batch = text('batch', { steps: ['a', '#go', '#go'].map((target) => ({ command: 'click', target })) });
  await gate.asked;
  await world.person.order(id, 'pause');
  gate.release();
  await world.person.order(id, 'resume');
  assert.match(await batch, /note: the person had paused the session/);
});

test('it uses only its own sessions, and does not go on after the person stops it', async (t) => {
  const [{ text, fails }, other] = [await connect(t), await world.session()];
  await fails('session_not_found', 'observe', { command: 'observe', session: other.id });
  await fails('session_not_found', 'session', { command: 'session stop', session: other.id });
  const [id] = (await text('session', { command: 'open', url: site.page('') })).split('\n');
  assert.match(await text('session', { command: 'session list' }), new RegExp(`^${id} [^\n]* "test"$`));
  const popup = await world.person.popup();
  await popup.click(`#session-${id} button`);
  await popup.until(`!document.getElementById('session-${id}')`);
  await popup.close();
  for (const command of ['observe', 'read']) await fails('stopped_by_user', 'observe', { command });
  await text('session', { command: 'session start' });
  await text('session', { command: 'session stop', all: true });
  assert.deepEqual(
    (await world.bsk.json('session', 'list')).map((each) => each.session_id),
    [other.id],
  );
});

test('progress and cancellation are passed on', async (t) => {
  const { call, text } = await connect(t);
  await text('navigate', { command: 'navigate', url: site.page('<div style="height:200000px"></div>') });
  const stop = new AbortController();
  const onprogress = ({ progress, total }) => progress > 1000 && total > progress && stop.abort();
  await assert.rejects(
    call('screenshot', { command: 'screenshot', full_page: true }, { signal: stop.signal, onprogress }),
    /abort/i,
  );
  assert.equal(await text('evaluate', { expression: 'scrollY' }), '0');
  assert.match(await world.bsk.text('activity'), /screenshot 127.0.0.1: interrupted/);
});

test('the switches bind it, and its loans go back when the client goes in mid-call', async (t) => {
  const { client, call, text } = await connect(t);
  const { id, tabs } = await world.person.openWindow([site.page('a'), site.page('b')]);
  const { prompt, ended } = await world.asked(() => text('tabs', { command: 'tab borrow', tab: tabs[0] }));
  await prompt.click('#yes');
  await ended;
  call('evaluate', { expression: 'log("running"), new Promise(() => {})' }).catch(() => {});
  await site.saw('running');
  await client.close();
  await until(async () => (await world.bsk.json('session', 'list')).length === 0);
  await until(async () => String((await world.person.tabs(id)).map((tab) => tab.id)) === String(tabs));
  assert.equal((await world.bsk.json('activity')).at(-1).command, 'session stop');
});
