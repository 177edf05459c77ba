// Uploads and downloads.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { watchMemory } from '../evals/lib/memory.js';
import { until } from '../evals/lib/until.js';
import { sized, useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const path = (name) => join(world.home.folder, name);
const sha = (bytes) => createHash('sha256').update(bytes).digest('hex');
const attachment = (bytes, headers) => (_, response) =>
  response.writeHead(200, { 'content-disposition': 'attachment; filename=report.csv', ...headers }).end(bytes);

test('upload works on inputs, styled buttons and drop zones, without file-URL access', async () => {
  await world.person.reloadExtension({ fileAccess: false });
  assert.equal(await world.person.chrome('extension.isAllowedFileSchemeAccess'), false);
  writeFileSync(path('a é.txt'), 'alpha');
  writeFileSync(path('empty.png'), '');
  const agent =
    await world.visit(`<script>const got = async (files) => log(await Promise.all([...files].map(async (f) => [f.name, f.type, await f.text()].join('|'))))</script>
    <input id=plain type=file multiple onchange="got(files)"><input id=veiled type=file hidden onchange="got(files)"><button id=styled onclick="veiled.click()">Attach</button>
    <button id=made onclick="Object.assign(document.createElement('input'), { type: 'file', onchange: (e) => got(e.target.files) }).click()">Pick</button>
    <div id=zone ondragover="event.preventDefault()" ondrop="event.preventDefault(); got(event.dataTransfer.files)">Drop</div><p>Text</p>`);
  for (const target of [['#plain'], ['#veiled'], ['#styled'], ['#made'], ['#zone', '--mode', 'drop']]) {
    assert.deepEqual((await agent.json('upload', ...target, '--file', path('a é.txt'))).file_names, ['a é.txt']);
    await site.saw('a é.txt|text/plain|alpha');
    site.take();
  }
  const both = ['--file', 'empty.png', '--file', 'a é.txt'];
  await agent.text('upload', '#plain', ...both);
  await site.saw('empty.png|image/png|,a é.txt|text/plain|alpha');
  await agent.fails('bad_argument', 'upload', '#veiled', ...both);
  await agent.fails('file_error', 'upload', '#plain', '--file', 'missing');
  await agent.fails('drop_refused', 'upload', 'p', '--mode', 'drop', '--file', 'empty.png');
});

test('download takes links, blobs, POST replies and new tabs, and none lands among the downloads of the person', async () => {
  mkdirSync(path('theirs'));
  await world.person.saveDownloadsIn(path('theirs'));
  const bytes = Buffer.from([0xff, 0xfe, 0, 0x80, 0xe9, 0x0d, 0x0a]);
  const file = site.route(attachment(bytes, { 'content-type': 'text/csv; charset=latin1' }));
  const plain = site.route((_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end(bytes));
  const save = `const a = document.createElement('a'); a.href = window.URL.createObjectURL(new Blob([new Uint8Array([${[...bytes]}])])); a.download = 'report.csv'; a.click(); window.URL.revokeObjectURL(a.href)`;
  for (const html of [
    `<a id=t href="${file}">Get</a>`,
    `<a id=t href="${site.route((_, response) => response.writeHead(302, { location: site.elsewhere(file) }).end())}">Get</a>`,
    `<a id=t href="${plain}" download=report.csv>Get</a>`,
    `<a id=t href="data:text/csv;base64,${bytes.toString('base64')}" download=report.csv>Get</a>`,
    `<a id=t href="${file}" target=_blank>Get</a>`,
    `<button id=t onclick="window.open('${file}')">Get</button>`,
    `<button id=t onclick="${save}">Get</button>`,
    `<form method=post action="${file}"><button id=t>Get</button></form>`,
    `<iframe src="${site.elsewhere(site.page(`<a id=t href="${file}">Get</a>`))}"></iframe>`,
  ]) {
    const agent = await world.visit(html);
    const result = await agent.json('download', '#t', '--overwrite', '--timeout', '15s');
    assert.deepEqual([result.path, readFileSync(result.path)], [path('report.csv'), bytes], html);
    assert.match(await agent.text('observe'), /"Get"/);
  }
  assert.deepEqual(
    [site.requests.filter(({ method }) => method === 'POST').length, readdirSync(path('theirs'))],
    [1, []],
  );
});

const GIVE = `<script>const give = (name, type) =>
  Object.assign(document.createElement('a'), { href: URL.createObjectURL(new Blob([name], { type })), download: name }).click()</script>`;

test('every file of a click is saved, under its name and extension', async () => {
  const long = `${'报告'.repeat(60)}.xlsx`;
  const link = (name) =>
    `Object.assign(document.createElement('a'), { href: '${site.route((_, to) => to.end(name))}', download: '${name}' }).click()`;
  for (const [script, expected] of [
    ["give('1.txt'); give('2.txt')", { '1.txt': '1.txt', '2.txt': '2.txt' }],
    [`${link('3.txt')}; ${link('4.txt')}`, { '3.txt': '3.txt', '4.txt': '4.txt' }],
    ["give('5.txt'); setTimeout(give, 0, '5.txt')", { '5 (2).txt': '5.txt', '5.txt': '5.txt' }],
    [`give('${long}'); give('', 'text/csv')`, { [`${long.slice(0, 65)}.xlsx`]: long, 'download.csv': '' }],
  ]) {
    const [agent, out] = [
      await world.visit(`${GIVE}<button onclick="${script}">Export</button>`),
      mkdtempSync(path('all')),
    ];
    assert.match(await agent.text('download', 'button', '--out', out), /\nalso saved: path=(?!.*Downloads)/s);
    const saved = readdirSync(out).map((name) => [name, String(readFileSync(join(out, name)))]);
    assert.deepEqual(Object.fromEntries(saved), expected);
  }
});

test("a file that goes to the person's downloads is named, also when it comes late or in a new tab", async () => {
  await world.person.saveDownloadsIn(mkdtempSync(path('theirs')));
  const [late, file] = [site.hold(), site.route(attachment('x'))];
  const agent = await world.visit(`${GIVE}<button id=now onclick="give('now.txt')">Now</button>
    <a target=_blank href="${file}">Tab</a><script>fetch('${late.url}').then(() => give('late.txt'))</script>`);
  assert.match(await agent.text('click', '#now'), /download started: "now.txt" .*Downloads folder/);
  const told = async (pattern, before = '') =>
    until(async () => pattern.test((before += JSON.stringify((await agent.json('observe')).notices))));
  late.release();
  await told(/late\.txt/);
  await told(/Downloads folder/, JSON.stringify(await agent.json('click', 'a')));
});

test('a folder is uploaded with its paths, as scripts and as a form see them', async () => {
  mkdirSync(path('site/css'), { recursive: true });
  for (const name of ['site/index.html', 'site/css/a.css']) writeFileSync(path(name), name);
  const sink = site.page('Thanks');
  const agent = await world.visit(`<form method=post enctype=multipart/form-data action="${sink}"><button>Send</button>
    <input id=folder name=f type=file webkitdirectory onchange="log([...files].map((f) => f.name + ' ' + f.webkitRelativePath))">
    </form><input id=plain type=file multiple>`);
  await agent.fails('bad_argument', 'upload', '#folder', '--file', 'site/index.html');
  await agent.fails('bad_argument', 'upload', '#plain', '--file', 'site');
  await agent.text('upload', '#folder', '--file', 'site/');
  assert.deepEqual(site.take(), ['a.css site/css/a.css,index.html site/index.html']);
  await agent.text('click', 'button');
  assert.match(
    String(site.requests.findLast(({ method }) => method === 'POST').body),
    /filename="site\/css\/a.css".*\r\nsite\/css\/a.css\r/s,
  );
});

test('no part of a file stays when the caller is hung up on or killed', async () => {
  for (const signal of ['SIGHUP', 'SIGKILL']) {
    let resolve;
    const isBegun = new Promise((begun) => (resolve = begun));
    const endless = site.route((_, to) =>
      to.writeHead(200, { 'content-disposition': 'attachment' }).write(Buffer.alloc(4e6), resolve),
    );
    const [agent, out] = [await world.visit(`<a href="${endless}">Get</a>`), mkdtempSync(path('cut'))];
    const running = agent.run('download', 'a', '--out', out);
    await isBegun;
    running.child.kill(signal);
    await running;
    assert.deepEqual(readdirSync(out), []);
  }
});

test('a download of the person is never taken for that of the agent', async () => {
  await world.person.saveDownloadsIn(world.home.folder);
  const theirs = await world.person.viewOf(
    (await world.person.openWindow([site.page(`<a href="${site.route(attachment('private'))}">Get</a>`)])).tabs[0],
  );
  let arrived;
  const held = new Promise((resolve) => (arrived = resolve));
  const agent = await world.visit(`<a href="${site.route((...both) => arrived(both))}">Get</a>`);
  const running = agent.json('download', 'a', '--out', 'mine');
  const both = await held;
  await Promise.all([world.person.downloaded(), theirs.click('a')]);
  attachment('for the agent')(...both);
  assert.equal(String(readFileSync((await running).path)), 'for the agent');
});

test('a file appears whole or not at all, and under a harmless name', async () => {
  mkdirSync(path('out'));
  writeFileSync(path('out/kept'), 'old');
  const cut = site.route((_, response) =>
    response
      .writeHead(200, { 'content-disposition': 'attachment', 'content-length': 9e6 })
      .write(Buffer.alloc(2e6), () => response.destroy()),
  );
  const sly = site.route(attachment('x', { 'content-disposition': 'attachment; filename="../../.profile"' }));
  const huge = site.route((_, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment', 'content-length': 6e8 }).write(Buffer.alloc(1e5)),
  );
  const agent = await world.visit(
    `<a id=cut href="${cut}">A</a> <a id=sly href="${sly}">B</a> <a id=huge href="${huge}">C</a>`,
  );
  await agent.fails('file_exists', 'download', '#sly', '--out', 'out/kept');
  await agent.fails('download_failed', 'download', '#cut', '--out', 'out/kept', '--overwrite');
  await agent.fails('file_too_large', 'download', '#huge', '--out', 'out');
  await agent.text('download', '#sly', '--out', 'out');
  assert.deepEqual([readdirSync(path('out')), String(readFileSync(path('out/kept')))], [['kept', 'profile'], 'old']);
  writeFileSync(path('large'), '');
  truncateSync(path('large'), 6e8);
  await agent.fails('file_too_large', 'upload', 'a', '--file', 'large');
});

const [size, limit] = sized([36, 34], [200, 50]);
test(`${size} MB stream each way with under ${limit} MB in the CLI and in the relay`, async (t) => {
  const bytes = Buffer.alloc(size * 1e6, randomBytes(1_000_003));
  writeFileSync(path('large'), bytes);
  const sink = site.route((request, response) => response.end(sha(request.body)));
  const agent = await world.visit(`<input type=file><a href="${site.route(attachment(bytes))}">Get</a>`);
  const { pid } = await world.bsk.json('status');
  for (const command of [
    ['upload', 'input', '--file', 'large'],
    ['download', 'a', '--out', 'back'],
  ]) {
    const running = agent.run(...command);
    const peaks = await watchMemory(running, [running.child.pid, pid]);
    assert.equal((await running).err, '');
    t.diagnostic(`${command[0]}: ${peaks.join(' and ')} MB`);
    assert.ok(
      peaks.every((peak) => peak > 0 && peak < limit),
      String(peaks),
    );
  }
  assert.equal(
    await agent.value(
      `fetch('${sink}', { method: 'POST', body: document.querySelector('input').files[0] }).then((r) => r.text())`,
    ),
    sha(bytes),
  );
  assert.equal(sha(readFileSync(path('back'))), sha(bytes));
});
