// Packing a release, installing it and updating to it, from a release server on loopback.

import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { promisify } from 'node:util';
import { Home, ROOT } from '../evals/lib/home.js';
import { Site } from '../evals/lib/site.js';
import { until } from '../evals/lib/until.js';
import { World } from '../evals/lib/world.js';

const [site, scratch] = [new Site(), new Home()];
const dist = join(scratch.folder, 'dist');
/** A port that nothing listens on, to show that loopback goes round a proxy. */
const PROXIES = Object.fromEntries(
  ['http_proxy', 'HTTP_PROXY', 'ALL_PROXY', 'all_proxy'].map((name) => [name, 'http://127.0.0.1:1']),
);
const NO_EXCEPTIONS = { no_proxy: '', NO_PROXY: '' };
let current, later, archive, manifest;
/** What the server gives in place of a file. */
let damage = {};

before(async () => {
  await site.start();
  // The later release is this program with another version of the same length in it.
  current = (await scratch.with({}).text('--version')).slice(4);
  later = current.replace(/^\d/, (digit) => Number(digit) + 1);
  const program = join(scratch.folder, 'later');
  const bytes = readFileSync(scratch.program, 'latin1');
  writeFileSync(program, bytes.replaceAll(current, later), { encoding: 'latin1', mode: 0o755 });
  execFileSync('strip', [program]);
  await promisify(execFile)(process.env.BSK_XTASK ?? join(ROOT, 'target/debug/xtask'), [
    'dist',
    '--release-url',
    site.origin,
    '--out',
    dist,
    '--program',
    program,
  ]);
  for (const name of readdirSync(dist))
    for (const folder of ['/latest/download', `/download/v${later}`])
      site.route(
        (_, response) => (damage[name] ? damage[name](response) : response.end(readFileSync(join(dist, name)))),
        { path: `${folder}/${name}` },
      );
  archive = readdirSync(dist).find((name) => name.endsWith('.tar.gz'));
  manifest = JSON.parse(readFileSync(join(dist, 'manifest.json')));
});
after(() => (site.stop(), scratch.remove()));

const updating = (home) =>
  home.with({ ...PROXIES, ...NO_EXCEPTIONS, BSK_UPDATE_MANIFEST_URL: `${site.origin}/latest/download/manifest.json` });

const INSTALLERS = {
  'install.sh': (url) => ['sh', ['-c', `curl -fsSL --noproxy '*' ${url} | sh`]],
  'install.ps1': (url) => ['pwsh', ['-NoProfile', '-Command', `irm -NoProxy ${url} | iex`]],
};

for (const [name, piped] of Object.entries(INSTALLERS)) {
  test(`${name} works when piped, and checks what it downloads`, async () => {
    const folder = join(scratch.folder, `o'dd ${name}`);
    const env = {
      ...scratch.env,
      ...PROXIES,
      ...NO_EXCEPTIONS,
      BSK_INSTALL_DIR: folder,
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    };
    const install = (more) =>
      promisify(execFile)(...piped(`${site.origin}/latest/download/${name}`), { env: { ...env, ...more } });
    damage = {};
    assert.match((await install()).stdout, /not on your PATH.*already running.*Next: bsk setup/s);
    assert.match(
      (await install({ BSK_VERSION: `v${later}`, PATH: `${folder}:${env.PATH}` })).stdout,
      /^Installed.*\nAn agent.*\nNext: bsk daemon restart/,
    );
    await assert.rejects(install({ BSK_VERSION: '9.9.9' }), /annot download/);
    damage = { [archive]: (response) => response.end('other bytes') };
    await assert.rejects(install(), /checksum/);
    assert.deepEqual(
      [readdirSync(folder), String(execFileSync(join(folder, 'bsk'), ['--version']))],
      [['bsk'], `bsk ${later}\n`],
    );
  });
}

test('a bad checksum, a cut download and a program that will not start leave the old one', async (t) => {
  const home = new Home();
  t.after(() => home.remove());
  const bsk = updating(home);
  await home.with({}).fails('no_release_address', 'update', '--check');
  damage = {};
  assert.equal((await bsk.json('update', '--check')).status, 'update_available');
  assert.equal((await bsk.json('update')).status, 'cancelled');

  mkdirSync(join(scratch.folder, 'dud'));
  writeFileSync(join(scratch.folder, 'dud/bsk'), 'not a program');
  const dud = execFileSync('tar', ['-cz', '-C', join(scratch.folder, 'dud'), 'bsk']);
  const [platform] = Object.keys(manifest.assets);
  const assets = {
    [platform]: { ...manifest.assets[platform], sha256: createHash('sha256').update(dud).digest('hex') },
  };
  const FAULTS = {
    bad_checksum: { [archive]: (response) => response.end(dud) },
    download_failed: {
      [archive]: (response) => response.writeHead(200, { 'content-length': 1e6 }).write(dud, () => response.destroy()),
    },
    bad_program: {
      [archive]: (response) => response.end(dud),
      'manifest.json': (response) => response.end(JSON.stringify({ ...manifest, assets })),
    },
    bad_manifest: { 'manifest.json': (response) => response.end('<html>') },
  };
  for (const [reason, fault] of Object.entries(FAULTS)) {
    damage = fault;
    await bsk.fails(reason, 'update', '--yes');
    assert.deepEqual(
      [await bsk.text('--version'), readdirSync(home.folder).filter((name) => name.startsWith('.bsk'))],
      [`bsk ${current}`, []],
    );
  }
});

test('an update restarts an idle daemon, unless it is told not to', async (t) => {
  damage = {};
  for (const flags of [[], ['--no-restart-daemon']]) {
    const home = new Home();
    t.after(() => home.remove());
    const bsk = updating(home);
    await bsk.text('daemon', 'start', '--port', 0);
    assert.equal((await bsk.json('update', '--yes', ...flags)).status, 'updated');
    assert.equal((await bsk.json('update', '--yes')).status, 'up_to_date');
    assert.equal((await bsk.json('status')).daemon_version, flags.length ? current : later);
    if (flags.length) assert.match((await bsk.run('doctor')).out, /WARN versions match.*\n.*daemon restart/);
  }
});

test('an update does not cut into a task, and the extension reloads itself afterwards', async (t) => {
  damage = {};
  const world = await new World().start();
  t.after(() => world.stop());
  const agent = await world.visit('<title>kept</title>');
  const waiting = agent.text('wait', '--text', 'over');
  assert.match(await updating(world.home).text('update', '--yes'), /left running for 1 session/);
  await (await world.person.view('/p0')).evaluate('document.body.append("over")');
  await waiting;
  await world.person.stopWorker();
  await world.bsk.text('daemon', 'restart');
  assert.equal(await agent.value('document.title'), 'kept');
  const { version_skew_browsers: skewed } = await world.bsk.json('status');
  assert.deepEqual(
    skewed.map((browser) => browser.extension_version),
    [current],
  );
  const popup = await world.person.popup();
  await popup.until(`advice.textContent.includes('differ') && versions.textContent.includes('bsk ${later}')`);
  await popup.close();
  await agent.text('session', 'stop');
  await until(async () => (await world.bsk.json('browsers'))[0]?.extension_version === later, 90_000);
  assert.equal(await (await world.session()).value('1 + 1'), 2);
});

test('the store build has no key and no secret, and pairs by a code', async (t) => {
  const store = join(scratch.folder, 'store');
  execFileSync('python3', ['-m', 'zipfile', '-e', join(dist, 'browserskill-extension.zip'), store]);
  const { key, version } = JSON.parse(readFileSync(join(store, 'manifest.json')));
  assert.deepEqual([key, version, readdirSync(store).includes('pairing.json')], [undefined, later, false]);

  const world = await new World().start({ chrome: [`--load-extension=${store}`] });
  t.after(() => world.stop());
  await world.person.set({ connect: false });
  const worker = await until(async () =>
    (await world.person.targets('/worker.js')).find(({ url }) => !url.startsWith(world.person.origin)),
  );
  world.person.origin = worker.url.replace('/worker.js', '');
  const { code, address } = await world.bsk.json('pair');
  assert.equal(await world.person.pair(address, code), '');
  assert.equal(await (await world.session()).value('1 + 1'), 2);
  assert.equal((await world.bsk.json('browsers'))[0].extension_version, later);
});
