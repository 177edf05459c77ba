// The skill's format, its checklist, and what `doctor` and `setup` say.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { Home, ROOT } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { EXTENSION } from '../evals/lib/wire.js';
import { World } from '../evals/lib/world.js';

const SKILL = readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8');

/** A home with no harness on its PATH. */
async function fresh(t) {
  const home = new Home({ PATH: '/nonexistent', BSK_BROWSER_WAIT_MS: '0' });
  t.after(() => home.remove());
  const bsk = home.with({});
  await bsk.text('daemon', 'start', '--port', 0);
  const put = (path, text) => (mkdirSync(dirname(path), { recursive: true }), writeFileSync(path, text));
  const check = async (name) => JSON.parse((await bsk.run('doctor', '--json')).out).find((each) => each.name === name);
  return { home, bsk, put, check };
}

test('the skill is in the Agent Skills format, and short', () => {
  assert.match(SKILL, /^---\nname: browser-skill\ndescription: [^\n:]{50,1024}\nlicense: MIT\n---\n/);
  assert.ok(getEncoding('o200k_base').encode(SKILL).length < 2000);
});

test('on a terminal it is a checklist', async (t) => {
  const { home, bsk, put } = await fresh(t);
  put(join(home.folder, '.claude/x'), '');
  const terminal = spawn('/usr/bin/script', ['-qec', `${home.program} install-skill`, '/dev/null'], {
    env: { ...home.env, SHELL: '/bin/sh', TERM: 'xterm' },
  });
  for await (const text of terminal.stdout.iterator({ destroyOnReturn: false }))
    if (String(text).includes('kimi-code')) break;
  terminal.stdout.resume();
  terminal.stdin.write(' jjj \n');
  await once(terminal, 'close');
  const { harnesses } = await bsk.json('install-skill', '--list');
  assert.deepEqual(
    harnesses.filter((each) => each.installed).map((each) => each.id),
    ['cursor'],
  );
});

test('doctor names what is broken, and who holds the port', async (t) => {
  const { home, bsk, check } = await fresh(t);
  for (const name of ['extension paired', 'extension connected']) assert.match((await check(name)).hint, /bsk setup/);
  const { ws_port: port } = await bsk.json('status');
  await bsk.text('daemon', 'stop');
  const holder = createServer().listen(port, '127.0.0.1');
  t.after(() => holder.close());
  assert.match((await check('port available')).detail, new RegExp(`pid ${process.pid}\\) holds it`));
  const { code, out } = await home.run(['doctor'], { env: { BSK_HOME: join(home.program, 'x') } });
  assert.deepEqual([code, /^FAIL bsk home writable.*\n +hint: set BSK_HOME/.test(out)], [1, true]);
});

test('setup guides the loading, waits for the browser and reads a page', async (t) => {
  const world = await new World().start();
  t.after(() => world.stop());
  mkdirSync(join(world.home.folder, '.claude'));
  await world.bsk.text('browser', 'close');
  await world.bsk.fails('no_browser', 'setup', '--timeout', '100ms');
  // A stand-in for a harness, which has no server yet and notes what it is told to add.
  const [bin, told] = ['bin', 'told'].map((name) => join(world.home.folder, name));
  mkdirSync(bin);
  writeFileSync(join(bin, 'claude'), `#!/bin/sh\n[ "$2" = add ] && echo "$@" > '${told}'\n`, { mode: 0o755 });
  const setup = world.home.run(['setup', '--yes'], { env: { PATH: bin } });
  await new Promise((resolve) =>
    setup.child.stdout.on('data', (text) => String(text).includes('Load unpacked') && resolve()),
  );
  await world.launch();
  const { code, out } = await setup;
  assert.equal(code, 0);
  assert.match(
    out,
    /claude-code: installed.*MCP server registered.*Pin its icon.*h1 "BrowserSkill can read this page".*Ready/s,
  );
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
  assert.deepEqual([...new Set((await world.bsk.json('doctor')).map((check) => check.status))], ['ok']);
  assert.equal(
    readFileSync(told, 'utf8'),
    `mcp add --scope user browserskill -- ${world.home.program} mcp --patience 3s\n`,
  );

  await t.test("the extension's card has no warnings and no errors", async () => {
    await world.person.send('Target.createTarget', { url: 'chrome://extensions/', newWindow: true });
    const page = await world.person.view('chrome://extensions');
    const info = await page.evaluate(`chrome.developerPrivate.getExtensionInfo('${new URL(EXTENSION).host}')`);
    assert.deepEqual(
      [info.installWarnings, info.manifestErrors, info.runtimeErrors, info.runtimeWarnings],
      [[], [], [], []],
    );
  });
  await t.test('it says what to do when other sites are blocked', async () => {
    await world.person.rule({ '*': 'block' });
    assert.match(await world.bsk.text('setup', '--no-mcp'), /site rules keep agents off 127.0.0.1.*Ready/s);
  });
  await t.test('when Connection is off, nothing suggests another browser', async () => {
    await world.person.set({ connect: false });
    const quick = world.home.with({ BSK_BROWSER_WAIT_MS: '0' });
    await until(async () => /turned Connection off/.test(await quick.text('status')));
    for (const command of [
      ['open', 'about:blank'],
      ['setup', '--no-mcp', '--timeout', '1ms'],
    ])
      assert.match(
        (await quick.fails('no_browser', ...command)).hint,
        /^(?!.*(launch|unpacked)).*turn (it|Connection) on/,
      );
  });
});

test('a new extension folder is in plain sight, and an old one stays where it is', async (t) => {
  for (const [before, expected] of [
    [null, 'BrowserSkill/default/extension'],
    ['.local/share/browserskill/default', '.local/share/browserskill/default/extension'],
  ]) {
    const home = new Home({ BSK_HOME: '', XDG_DATA_HOME: '' });
    t.after(() => home.remove());
    if (before) mkdirSync(join(home.folder, before), { recursive: true });
    assert.equal(await home.with({}).text('extension', 'path'), join(home.folder, expected));
  }
});

test('a launched browser that restarts itself can still be closed', async (t) => {
  const world = await new World().start({ headed: true });
  t.after(() => world.stop());
  const connectedAt = async () => (await world.bsk.json('browsers'))[0]?.connected_at_ms;
  const first = await connectedAt();
  world.person.send('Target.createTarget', { url: 'chrome://restart' }).catch(() => {});
  await until(async () => (await connectedAt()) > first);
  assert.equal((await world.bsk.json('browser', 'launch', ...world.flags)).launched, false);
  assert.deepEqual((await world.bsk.json('browser', 'close')).closed, ['default']);
  assert.equal(lstatSync(join(world.browser.user_data_dir, 'SingletonLock'), { throwIfNoEntry: false }), undefined);
});

test('completions know the commands', async (t) => {
  const { bsk } = await fresh(t);
  const script = `${await bsk.text('completions', 'bash')}\nCOMP_WORDS=(bsk tab bo); COMP_CWORD=2; _bsk bsk bo tab; echo $COMPREPLY`;
  const shell = spawn('bash');
  shell.stdin.end(script);
  assert.equal(String(await shell.stdout.toArray()), 'borrow\n');
  for (const name of ['zsh', 'fish', 'powershell']) assert.match(await bsk.text('completions', name), /full-page/);
});
