// Reading and saving PDFs. The site serves them only with the login.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const body = (text) => text.slice(text.indexOf('\n') + 1);

const serve = (bytes, name, headers) =>
  site.route(
    (request, response) =>
      request.headers.cookie === 'login=1'
        ? response.writeHead(200, { 'content-type': 'application/pdf', ...headers }).end(bytes)
        : response.writeHead(200, { 'content-type': 'text/html' }).end('Please sign in'),
    { path: `/${name}` },
  );

/** Signs in on both of the site's names, and gives a page as the browser prints it. */
async function printed(html) {
  const url = site.page(html, { headers: { 'set-cookie': 'login=1' } });
  await world.visit(site.elsewhere(url));
  const agent = await world.visit(url);
  return readFileSync((await agent.json('pdf', '--out', 'made.pdf')).path);
}

/** A file with one page, and any further objects from number 5 on. */
function handmade(font, content, { trailer = '', objects = [] } = {}) {
  const all = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Resources<</Font<</F ${font}>>/XObject<</X 5 0 R>>>>>>`,
    `<</Length ${content.length}>>stream\n${content}\nendstream`,
    ...objects,
  ];
  let [file, table] = ['%PDF-1.4\n', `xref\n0 ${all.length + 1}\n0000000000 65535 f \n`];
  for (const [index, object] of all.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${file}${table}trailer<</Size ${all.length + 1}/Root 1 0 R${trailer}>>\nstartxref\n${file.length}\n%%EOF`;
}
const HELVETICA = '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>';

const INVOICE = `<h1>Invoice 42</h1><p>一个发票，人民币</p><p>청구서 금액</p><table><tr><td width=200>Office fees<td>$19<sup>99</sup></table>
  <p style="break-before:page">@e1 Thank you`;
const TEXT =
  /^\(page 1 of 2\)\nInvoice 42\n+一个发票，人民币\n+청구서 금액\n+Office fees \| \$19\^99\n\(page 2 of 2\)\n\\@e1 Thank you$/m;

test('a PDF that is the page is read page by page, and saved', async () => {
  const bytes = await printed(INVOICE);
  assert.deepEqual(await world.person.targets('/pdf.html'), []);
  const agent = await world.visit(serve(bytes, 'invoice.pdf'));
  assert.match(await agent.text('observe'), /this is a PDF; `bsk read`/);
  assert.match(await agent.text('read'), TEXT);
  const start = await agent.json('read', '--max-tokens', 40);
  assert.doesNotMatch(start.text, /Thank you/);
  assert.match(await agent.text('read', '--cursor', start.next_cursor), /Thank you$/);
  const saved = await agent.json('download');
  assert.deepEqual([saved.file_name, readFileSync(saved.path)], ['invoice.pdf', bytes]);
});

test('an embedded, a linked and a named PDF, also on another site, while the page stays as it is', async () => {
  const bytes = await printed(INVOICE);
  const [own, bare] = [serve(bytes, 'own.pdf'), serve(bytes, 'view')];
  const far = site.elsewhere(serve(bytes, 'far', { 'content-disposition': 'attachment; filename=far.pdf' }));
  const hop = site.route((_, response) => response.writeHead(302, { location: far }).end());
  const agent =
    await world.visit(`<input value=draft><a id=own href="${own}">Invoice</a> <a id=far href="${far}">Invoice (PDF)</a> <a id=hop href="${hop}">PDF</a>
    <embed src="${own}"><object data="${bare}" type=application/pdf></object><iframe id=frame src="${bare}"></iframe><iframe id=made></iframe>
    <script>fetch('${own}').then(async (answer) => { made.src = URL.createObjectURL(await answer.blob()); made.onload = () => (document.title = 'Ready') })</script>`);
  await agent.text('wait', '#made[src]');
  await agent.value('window.mark = 1');
  for (const target of ['#own', '#far', '#hop', 'embed', 'object', '#frame', '#made', own, '/view', far])
    assert.match(await agent.text('read', target), TEXT, target);
  assert.equal((await agent.text('observe')).match(/@e\d+ pdf \(`read @e\d+`/g).length, 4);
  assert.match(await agent.text('read'), /draft.*Invoice 42.*Thank you/s);
  for (const [target, name] of [
    ['embed', 'own.pdf'],
    ['#frame', 'view'],
    ['#made', ''],
    [far, 'far.pdf'],
    [hop, 'far.pdf'],
  ]) {
    const saved = await agent.json('download', target, '--out', 'saved.pdf', '--overwrite');
    assert.deepEqual([saved.file_name, readFileSync(saved.path)], [name, bytes], target);
  }
  assert.equal(await agent.value('mark'), 1);
  assert.doesNotMatch(await agent.text('observe'), /failed to load/);
});

test('a file of another site that comes late or never leaves the page and its draft alone', async () => {
  const late = site.hold('<h1>Late</h1>', 'text/html');
  const agent = await world.visit(
    '<input><script>onbeforeunload = (event) => window.asks && event.preventDefault()</script>',
  );
  await agent.text('fill', 'input', '--value', 'draft');
  await agent.fails('timeout', 'read', site.elsewhere(late.url), '--timeout', '1s');
  late.release();
  await agent.fails('download_failed', 'download', 'http://nowhere.invalid/a.pdf');
  await agent.value('window.asks = true');
  await agent.fails('dialog_pending', 'read', site.elsewhere(late.url));
  await agent.run('dialog', 'dismiss');
  assert.match(await agent.text('observe'), /^page \S+\/p\d+ .*\n@e1 textbox .*value="draft"$/);
  assert.match(await world.bsk.text('activity'), /nowhere\.invalid\/…/);
});

test('Chinese and Korean in fonts that the file does not embed', async () => {
  await printed('');
  const font = (name, encoding, ordering) =>
    `<</Type/Font/Subtype/Type0/BaseFont/${name}/Encoding/${encoding}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/${name}
    /CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 1>>/FontDescriptor<</Type/FontDescriptor/FontName/${name}/Flags 6>>>>]>>`;
  const cases = [
    [font('STSong-Light', 'GBK-EUC-H', 'GB1'), '<d6d0cec4>', '中文'],
    [font('HYSMyeongJo-Medium', 'UniKS-UCS2-H', 'Korea1'), '<d55cae00>', '한글'],
    [HELVETICA, '(Plain words)', 'Plain words'],
  ];
  for (const [own, string, text] of cases) {
    const url = serve(handmade(own, `BT/F 12 Tf 20 200 Td${string}Tj ET`), 'hand.pdf');
    assert.equal(body(body(await world.agent.text('read', url))), `(page 1 of 1)\n${text}`);
  }
});

test('a scan, an encrypted file, a broken one, a huge one and one that never ends each get a clear answer', async () => {
  const scan = await printed(`<canvas id=c></canvas><script>c.getContext('2d').fillText('Scanned', 9, 9)</script>`);
  const { agent } = world;
  const lock = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${'ab'.repeat(32)}>/U<${'cd'.repeat(32)}>>>`;
  for (const [reason, url] of Object.entries({
    pdf_without_text: serve(scan, 'scan.pdf'),
    pdf_encrypted: serve(handmade(HELVETICA, '', { trailer: lock }), 'locked.pdf'),
  })) {
    assert.match((await agent.fails(reason, 'read', url)).hint, /bsk download/);
    await agent.text('download', url);
  }
  await agent.fails('pdf_broken', 'read', serve(scan.subarray(0, 200), 'broken.pdf'));
  await agent.fails('not_pdf', 'read', site.page('A page'));
  await agent.fails('download_failed', 'read', '/missing.pdf');
  await agent.fails('file_too_large', 'read', serve(Buffer.concat([scan, Buffer.alloc(64 << 20)]), 'huge.pdf'));

  // Each form draws the next one ten times.
  const form = (n) =>
    `<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X ${n + 1} 0 R>>>>/Length 60>>stream\n${'/X Do '.repeat(10)}\nendstream`;
  const endless = handmade(HELVETICA, '/X Do', { objects: Array.from({ length: 14 }, (_, n) => form(n + 5)) });
  await agent.fails('timeout', 'read', serve(endless, 'endless.pdf'), '--timeout', '2s');
  assert.match(await agent.text('read', serve(handmade(HELVETICA, 'BT/F 9 Tf(Well)Tj ET'), 'well.pdf')), /Well$/);
});

test('a site that the person has blocked gets no request, and no form is sent again', async () => {
  const bytes = await printed(INVOICE);
  const { agent } = world;
  await world.person.rule({ 'bank.localhost': 'block' });
  const closed = site.elsewhere(serve(bytes, 'statement.pdf'), 'bank.localhost');
  const hop = site.route((_, response) => response.writeHead(302, { location: closed }).end());
  await world.visit(`<form method=post action="${serve(bytes, 'answer')}"><button>Make</button></form>`);
  for (const command of ['read', 'download'])
    for (const url of [closed, hop]) await agent.fails('site_blocked', command, url);
  assert.deepEqual(
    site.requests.filter(({ headers }) => headers.host.includes('bank')),
    [],
  );
  await agent.text('click', 'button');
  for (const command of ['read', 'download']) await agent.fails('form_resubmission', command);
  assert.equal(site.requests.filter(({ url }) => url === '/answer').length, 1);
});
