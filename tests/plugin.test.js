// The dsh plugin against the real `bsk`, in a stand-in for dsh. `./x test dsh` runs it in the real one.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { ROOT } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

execFileSync('node', [join(ROOT, 'dsh-plugin/build.js')]);
const { apply } = await import('../evals/../dsh-plugin/lib/index.js');
const world = useWorld();
const { site } = world;

function load(t, config = { bskPath: world.home.program }) {
  Object.assign(process.env, world.home.env);
  const [tools, skills, endings] = [new Map(), [], []];
  const services = {
    llm: { resolveModelInfo: async (_, model) => ({ inputModalities: ['text', model] }) },
    attachments: { saveImage: async ({ data }) => ({ red: PNG.sync.read(data).data[0] }) },
  };
  let handler;
  const context = {
    tools: { register: (tool) => tools.set(tool.name, tool) },
    skills: { register: (skill) => skills.push(skill) },
    webServer: { register: (route) => ((handler = route.handler), () => {}) },
    get: (name) => services[name],
    inject: (_, then) => then(context),
    effect: (begin) => endings.push(begin()),
  };
  apply(context, config);
  const unload = () => Promise.all(endings.map((end) => end()));
  t.after(unload);
  const call = async (name, args, { signal = new AbortController().signal, chat = 'a', model = 'text' } = {}) => {
    const [tool, agent] = [
      tools.get(`browser_${name}`),
      { options: { provider: 'p', model }, session: { id: chat, requestHeader() {} } },
    ];
    return tool.output.render(args, await tool.execute(args, { signal, agent }));
  };
  const ask = async (path, { method, ...headers } = {}) => {
    const url = site.route(handler, { path: `/browserskill/${path}` });
    const [response] = await once(
      request(url, { method, headers: { 'x-browserskill': '1', ...headers } }).end(),
      'response',
    );
    return { status: response.statusCode, body: Buffer.concat(await response.toArray()) };
  };
  const live = async () => JSON.parse((await ask('sessions')).body);
  return { call, text: async (...args) => (await call(...args))[0].text, skills, unload, ask, live };
}

test('a task runs, values stay values, and each conversation has its own session until the plugin is unloaded', async (t) => {
  const [{ text, skills, unload, live }, other] = [load(t), await world.session()];
  assert.deepEqual([skills[0].name, skills[0].content.includes('## The loop')], ['browser-skill', true]);
  assert.match(
    await text('session', { command: 'open', url: site.page('<input oninput="log(value)">') }),
    /^session \w{4}\n.*@e1 textbox/s,
  );
  await text('act', { command: 'fill', target: '@e1', value: '--help; $(touch x) "y"' });
  assert.deepEqual(site.take(), ['--help; $(touch x) "y"']);
  await assert.rejects(
    text('act', { command: 'click', target: '@e9' }),
    /stale.*hint: .*code: not_found \(ref_not_found\)/s,
  );
  await assert.rejects(text('act', { command: 'constructor' }), /has no command/);
  assert.match(await text('observe', { command: 'observe' }, { chat: 'b' }), /about:blank/);
  for (const session of [other.id, (await live())[1].id])
    await assert.rejects(text('observe', { command: 'observe', session }), /no session of this/);
  await unload();
  assert.deepEqual(
    (await world.bsk.json('session', 'list')).map((each) => each.session_id),
    [other.id],
  );
});

test('a screenshot is attached where the model takes images', async (t) => {
  const { call, text } = load(t);
  await text('navigate', { command: 'navigate', url: site.page('<body bgcolor=#7f0000>') });
  assert.deepEqual((await call('screenshot', { command: 'screenshot' }, { model: 'image' }))[1], {
    type: 'image',
    attachment: { red: 127 },
  });
  const { path } = JSON.parse((await text('screenshot', { command: 'screenshot' })).split('\n')[0]);
  assert.ok(existsSync(path));
  rmSync(path);
});

test('a cancelled call is cancelled in the browser, and a missing bsk gives advice', async (t) => {
  const [{ text }, stop] = [load(t), new AbortController()];
  await text('navigate', {
    command: 'navigate',
    url: site.page('<body onkeydown="log(\'down\')" onkeyup="log(\'up\')">'),
  });
  const held = text('act', { command: 'press', key: 'a', hold_ms: 25_000 }, { signal: stop.signal });
  await site.saw('down');
  stop.abort();
  await assert.rejects(held, /cancelled/);
  assert.deepEqual(site.take(), ['down', 'up']);
  await assert.rejects(
    load(t, { bskPath: '/no/bsk' }).text('observe', { command: 'observe' }),
    /cannot be started.*bsk setup/s,
  );
});

test('the panel sees a running command and its picture, refuses other origins, and stops the session', async (t) => {
  const { text, ask, live } = load(t);
  await text('navigate', { command: 'navigate', url: site.page('<body bgcolor=#7f0000>') });
  const waiting = assert.rejects(text('observe', { command: 'wait', text: 'never', timeout: '5m' }), /user_aborted/);
  const { id, action } = await until(async () => (await live()).find(({ busy }) => busy));
  const { data, width } = PNG.sync.read(
    (await until(async () => ask(`${id}/picture`).then((answer) => answer.status === 200 && answer))).body,
  );
  assert.deepEqual([action, data[4 * (20 * width + 20)]], ['wait', 127]);
  await world.bsk.text('screenshot', '--peek', '--session', id, '--out', 'a.png');
  assert.equal((await world.bsk.text('activity', '--session', id)).match(/screenshot --peek/g).length, 1);
  for (const headers of [{ origin: 'http://localhost:1' }, { host: 'rebound.example' }, { 'x-browserskill': '' }])
    for (const path of ['sessions', `${id}/picture`, `${id}/stop`])
      assert.equal((await ask(path, { method: 'POST', ...headers })).status, 403);
  assert.equal((await ask(`${id}/stop`, { method: 'POST' })).status, 204);
  await waiting;
  await assert.rejects(text('observe', { command: 'observe' }), /user_aborted/);
  assert.deepEqual([await live(), await world.bsk.json('session', 'list')], [[], []]);
});
