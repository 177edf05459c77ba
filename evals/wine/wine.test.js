// The Windows program under Wine, with the extension in this system's Chromium.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { LOOPBACK_ONLY } from '../lib/pages.js';
import { Site } from '../lib/site.js';
import { WineHome } from './home.js';

const [home, site] = [new WineHome(), new Site()];
const bsk = home.with({});
before(() => site.start());
after(() => (site.stop(), home.remove()));

test('racing commands start one daemon, which holds none of their pipes', async () => {
  await bsk.text('daemon', 'start', '--port', 0);
  await bsk.text('daemon', 'stop');
  const statuses = await Promise.all(Array.from({ length: 5 }, () => bsk.json('status')));
  assert.equal(new Set(statuses.map(({ pid }) => pid)).size, 1);
  assert.match(statuses[0].sock_path, /^\\\\\.\\pipe\\bsk-/);
});

test('a page is seen, filled in, clicked and captured', async () => {
  const extension = home.unixPath(await bsk.text('extension', 'path'));
  const flags = ['--headless', '--no-sandbox', '--no-proxy-server', '--disable-background-networking', LOOPBACK_ONLY];
  const profile = `--user-data-dir=${join(home.folder, 'profile')}`;
  const browser = spawn('chromium', [...flags, profile, `--load-extension=${extension}`, 'about:blank'], {
    env: home.env,
    stdio: 'ignore',
  });
  try {
    const session = await home.with({ BSK_BROWSER_WAIT_MS: '60000' }).json('session', 'start');
    const agent = home.with({ BSK_SESSION: session.session_id });
    await agent.text('navigate', site.page('<input id="who"><button onclick="log(who.value)">Send</button>'));
    assert.match(await agent.text('observe'), /button "Send"/);
    await agent.text('fill', '#who', '--value', 'a "b" \\');
    await agent.text('click', 'button');
    assert.deepEqual(site.logs, ['a "b" \\']);
    await agent.text('screenshot', '--out', 'shot.png');
    assert.equal(readFileSync(join(home.folder, 'shot.png'), 'latin1').slice(1, 4), 'PNG');
    await agent.text('session', 'stop', '--all');
  } finally {
    browser.kill();
    await once(browser, 'close');
  }
});

test('the skill is installed, and the doctor finds it', async () => {
  await bsk.text('install-skill', '--harness', 'codex');
  const { out } = await bsk.run('--json', 'doctor');
  assert.deepEqual(
    JSON.parse(out)
      .filter(({ name }) => name.includes('skill'))
      .map(({ status }) => status),
    ['ok'],
  );
});

test('an update replaces the running program, and restarts the daemon', async () => {
  const current = (await bsk.text('--version')).slice(4);
  const version = current.replace(/^\d/, (digit) => Number(digit) + 1);
  const later = join(home.folder, 'later');
  mkdirSync(later);
  writeFileSync(join(later, 'bsk.exe'), readFileSync(home.exe, 'latin1').replaceAll(current, version), 'latin1');
  execFileSync('x86_64-w64-mingw32-strip', [join(later, 'bsk.exe')]);
  const archive = execFileSync('tar', ['-cz', '-C', later, 'bsk.exe'], { maxBuffer: Infinity });
  const url = site.route((_, response) => response.end(archive));
  const assets = { 'windows-x64': { url, sha256: createHash('sha256').update(archive).digest('hex') } };
  const manifest = site.route((_, response) => response.end(JSON.stringify({ version, assets })));
  await bsk.text('daemon', 'restart');
  const said = await home.with({ BSK_UPDATE_MANIFEST_URL: manifest }).text('update', '--yes');
  assert.match(said, /the daemon was restarted/);
  assert.equal(await bsk.text('--version'), `bsk ${version}`);
  assert.equal((await bsk.json('status')).daemon_version, version);
});
