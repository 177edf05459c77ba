// Installing the skill, keeping it up to date, and what `doctor` and `setup` say.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { getEncoding } from 'js-tiktoken';
import { Home, ROOT } from '../lib/home.js';
import { dial, pairingOf } from '../lib/wire.js';
import { World } from '../lib/world.js';

const SKILL = readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8');
const read = (path) => readFileSync(path, 'utf8');

/** A home with no harness on its PATH, and Claude Code's skill file in it. */
async function fresh(t) {
  const home = new Home({ PATH: '/nonexistent', BSK_BROWSER_WAIT_MS: '0' });
  t.after(() => home.remove());
  const [bsk, file] = [home.with({}), join(home.folder, '.claude/skills/browser-skill/SKILL.md')];
  await bsk.text('daemon', 'start', '--port', 0);
  const marker = join(dirname(file), '.SKILL.md.bsk');
  const put = (path, text) => (mkdirSync(dirname(path), { recursive: true }), writeFileSync(path, text));
  /** As an earlier release would have left it. */
  const age = () => {
    put(file, 'old');
    put(
      marker,
      JSON.stringify({ version: 1, kind: 'managed', sha256: createHash('sha256').update('old').digest('hex') }),
    );
  };
  const check = async (name) => JSON.parse((await bsk.run('doctor', '--json')).out).find((each) => each.name === name);
  return { home, bsk, file, marker, put, age, check, skill: () => check('agent skill up to date') };
}

test('the skill is in the Agent Skills format, and short', () => {
  assert.match(SKILL, /^---\nname: browser-skill\ndescription: [^\n:]{50,1024}\nlicense: MIT\n---\n/);
  assert.ok(getEncoding('o200k_base').encode(SKILL).length < 2000);
});

test('harnesses are listed, detected and named in any spelling', async (t) => {
  const { home, bsk, file, put, skill } = await fresh(t);
  assert.equal((await skill()).status, 'na');
  await bsk.fails('no_harness', 'install-skill', '--yes');
  await bsk.fails('bad_argument', 'install-skill');
  await bsk.fails('bad_argument', 'install-skill', '-H', 'cc', '-H', 'nobody');
  const status = async (...flags) =>
    (await bsk.json('install-skill', ...flags)).results.map((each) => `${each.harness} ${each.status}`);
  assert.deepEqual(await status('-H', 'Claude_Code'), ['claude-code installed']);
  assert.equal(read(file), SKILL);
  assert.match(read(join(dirname(file), 'reference.md')), /^## tab borrow/m);

  put(join(home.folder, 'bin/codex'), '');
  home.env.PATH = join(home.folder, 'bin');
  home.env.KIMI_CODE_HOME = join(home.folder, 'bin');
  assert.deepEqual(await status('--yes'), ['claude-code skipped', 'codex installed', 'kimi-code installed']);
  const { harnesses } = await bsk.json('install-skill', '--list');
  const row = (id) =>
    Object.values(harnesses.find((each) => each.id === id))
      .slice(1)
      .join()
      .replace(home.folder, '~');
  assert.deepEqual(['codex', 'kimi-code', 'claude-code-internal'].map(row), [
    '~/.agents/skills,true,true',
    '~/bin/skills,true,true',
    '~/.claude-internal/skills,false,false',
  ]);

  put(join(home.folder, '.cursor'), 'a file');
  const { code, out } = await bsk.run('install-skill', '--json', '--all', '--force');
  const { success, results, errors } = JSON.parse(out);
  assert.deepEqual([code, success, results.length, errors.map((each) => each.harness)], [1, false, 12, ['cursor']]);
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

test('the daemon, a session and doctor each sync an untouched skill', async (t) => {
  const { bsk, file, age } = await fresh(t);
  for (const command of [['daemon', 'restart'], ['session', 'start'], ['doctor']]) {
    age();
    await bsk.run(...command);
    assert.equal(read(file), SKILL, command[0]);
  }
});

test('an edit, an old file and an unknown marker are kept, and doctor gives both ways out', async (t) => {
  const { home, bsk, file, marker, put, age, skill } = await fresh(t);
  const browser = await dial(await pairingOf(bsk), {
    details: { extension_version: (await bsk.json('status')).daemon_version },
  });
  t.after(() => browser.terminate());
  const CAUSES = {
    'local edit': () => {},
    'no baseline': () => rmSync(marker),
    'does not know': () => put(marker, '{"version":2,"kind":"custom"}'),
  };
  for (const [cause, make] of Object.entries(CAUSES)) {
    for (const [way, expected] of ['mine', SKILL].entries()) {
      age();
      put(file, 'mine');
      make();
      const { status, ok, detail, hint } = await skill();
      assert.deepEqual([status, ok, detail.includes(cause), read(file)], ['warn', true, true, 'mine']);
      assert.match(await bsk.text('doctor'), /^WARN agent skill/m);
      const command = [...hint.matchAll(/`bsk (.*?)`/g)][way][1];
      await once(spawn('/bin/sh', ['-c', `${home.program} ${command}`], { env: home.env }), 'close');
      assert.deepEqual([(await skill()).status, read(file)], ['ok', expected]);
    }
  }
});

test('an identical file is adopted as it is, and a --source is custom for good', async (t) => {
  const { bsk, file, marker, put, skill } = await fresh(t);
  put(file, SKILL);
  const { ino, mtimeMs } = statSync(file);
  assert.equal((await skill()).status, 'ok');
  assert.deepEqual(
    [statSync(file).ino, statSync(file).mtimeMs, JSON.parse(read(marker)).kind],
    [ino, mtimeMs, 'managed'],
  );
  await bsk.text('install-skill', '-H', 'cc', '--source', join(ROOT, 'skill/SKILL.md'), '--force');
  assert.match((await skill()).detail, /custom/);
  await bsk.fails('file_error', 'install-skill', '-H', 'cc', '--source', 'absent.md', '--force');
  assert.equal(JSON.parse(read(marker)).kind, 'custom');
});

test('a symlink stays one, and a sync that meets another is put off', async (t) => {
  const { home, bsk, file, put, age, skill } = await fresh(t);
  age();
  const holder = spawn('flock', [join(dirname(file), '.SKILL.md.lock'), '-c', 'echo; cat']);
  await once(holder.stdout, 'data');
  assert.deepEqual([(await skill()).detail.includes('put off'), read(file)], [true, 'old']);
  holder.stdin.end();
  await once(holder, 'close');

  const real = join(home.folder, 'dotfiles/browser.md');
  put(real, 'mine');
  rmSync(file);
  symlinkSync(real, file);
  await bsk.text('install-skill', '-H', 'cc', '--force');
  assert.deepEqual([lstatSync(file).isSymbolicLink(), read(real), (await skill()).status], [true, SKILL, 'ok']);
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

test('doctor finds a damaged extension, and its fix mends it', async (t) => {
  const { bsk, check } = await fresh(t);
  writeFileSync(join(await bsk.text('extension', 'path'), 'worker.js'), '');
  const { status, detail, hint } = await check('extension paired');
  assert.deepEqual([status, /worker\.js/.test(detail), /bsk extension path/.test(hint)], ['fail', true, true]);
  await bsk.text('extension', 'path');
  assert.equal((await check('extension paired')).status, 'ok');
});

test('setup guides the loading, waits for the browser and reads a page', async (t) => {
  const world = await new World().start();
  t.after(() => world.stop());
  mkdirSync(join(world.home.folder, '.claude'));
  await world.bsk.text('browser', 'close');
  await world.bsk.fails('no_browser', 'setup', '--timeout', '100ms');
  const setup = world.bsk.run('setup', '--yes');
  await new Promise((resolve) =>
    setup.child.stdout.on('data', (text) => String(text).includes('Load unpacked') && resolve()),
  );
  await world.launch();
  const { code, out } = await setup;
  assert.equal(code, 0);
  assert.match(out, /claude-code: installed.*h1 "BrowserSkill can read this page".*Ready/s);
  assert.deepEqual(await world.bsk.json('session', 'list'), []);
  assert.deepEqual([...new Set((await world.bsk.json('doctor')).map((check) => check.status))], ['ok']);
});

test('completions know the commands', async (t) => {
  const { bsk } = await fresh(t);
  const script = `${await bsk.text('completions', 'bash')}\nCOMP_WORDS=(bsk tab bo); COMP_CWORD=2; _bsk bsk bo tab; echo $COMPREPLY`;
  const shell = spawn('bash');
  shell.stdin.end(script);
  assert.equal(String(await shell.stdout.toArray()), 'borrow\n');
  for (const name of ['zsh', 'fish', 'powershell']) assert.match(await bsk.text('completions', name), /full-page/);
});
