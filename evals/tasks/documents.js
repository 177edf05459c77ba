// Tasks with editors and files. `attempt.js` says what a task gives.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFolder } from '../lib/pages.js';
import { field, menu } from './stage.js';

function library({ site }, name, script, style) {
  const folder = site.folder(name, packageFolder(name));
  return `<link rel=stylesheet href="${folder}/${style}"><script src="${folder}/${script}"></script>`;
}

function given(stage, name, content) {
  const path = join(stage.world.home.folder, name);
  writeFileSync(path, content);
  return path;
}

export const documents = {
  'rich text'(stage) {
    const url = stage.page(
      'Announcement',
      `${library(stage, 'quill', 'dist/quill.js', 'dist/quill.snow.css')}<div id=e>Old news</div>
      <button onclick="send({ html: quill.root.innerHTML }).then(() => this.after(' Published'))">Publish</button><script>const quill = new Quill(e, { theme: 'snow' })</script>`,
    );
    return {
      goal: `Replace the announcement at ${url} with "Closed on Friday", all in bold, and publish it.`,
      posts: [{ html: '<p><strong>Closed on Friday</strong></p>' }],
      async solve(agent) {
        await agent.open(url);
        await agent.fill('textbox', 'Closed on Friday');
        await agent.bsk('press', 'Ctrl+A');
        await agent.click('button "bold"');
        await agent.click('button "Publish"');
      },
    };
  },

  'code editor'(stage) {
    const config = 'workers = 2\ntimeout = 30\nregion = "eu"';
    const url = stage.page(
      'Configuration',
      `${library(stage, 'codemirror', 'lib/codemirror.js', 'lib/codemirror.css')}<div id=e></div>
      <button onclick="send({ config: mirror.getValue().trim() }).then(() => this.after(' Deployed'))">Deploy</button><script>const mirror = CodeMirror(e, { value: ${JSON.stringify(config)} })</script>`,
    );
    return {
      goal: `Double the timeout in the configuration at ${url}, keep the rest, and deploy it.`,
      posts: [{ config: config.replace('30', '60') }],
      async solve(agent) {
        const [{ value }] = (await agent.open(url)).all('textbox');
        await agent.fill(
          'textbox',
          value.replace(/(?<=timeout = )\d+/, (old) => old * 2),
        );
        await agent.click('button "Deploy"');
      },
    };
  },

  'edit in place'(stage) {
    const cell = (item, stock) => `<tr><td>${item}<td ondblclick="edit(this, '${item}')">${stock}`;
    const url = stage.page(
      'Stock',
      `<p>Double-click a number to change it, and press Enter.<table><tr><th>Item<th>In stock${cell('Bolts', 40)}${cell('Nuts', 12)}</table>
      <script>function edit(td, item) { td.innerHTML = '<input aria-label=Stock value=' + td.textContent + '>'; td.firstChild.focus();
        td.firstChild.onkeydown = ({ key, target: { value } }) => key === 'Enter' && send({ item, value }).then(() => td.textContent = value) }</script>`,
    );
    return {
      goal: `Five more nuts have arrived. Update the stock at ${url}.`,
      posts: [{ item: 'Nuts', value: '17' }],
      async solve(agent) {
        const [{ name }] = (await agent.open(url)).all('clickable', 'Nuts');
        await agent.click(['clickable', 'Nuts'], '--click-count', 2);
        await agent.fill('textbox', Number(name) + 5);
        await agent.bsk('press', 'Enter');
      },
    };
  },

  'expense claim'(stage) {
    const file = given(stage, 'receipt.txt', 'Taxi 31.50');
    const url = stage.page(
      'New claim',
      stage.form(
        `${menu('Kind', 'kind', ['Meal', 'Travel'])}${field('Amount', 'amount')}
      <input type=file name=receipt id=picker hidden onchange="this.nextElementSibling.after(this.files[0].name)"><button type=button onclick="picker.click()">Attach a receipt</button><p>`,
        'Claim',
      ),
    );
    return {
      goal: `Claim a travel expense of 31.50 at ${url}, with the receipt ${file}.`,
      posts: [{ kind: 'Travel', amount: '31.50', receipt: 'receipt.txt: Taxi 31.50' }],
      async solve(agent) {
        await agent.open(url);
        await agent.fill('textbox', '31.50');
        await agent.select('combobox', 'Travel');
        await agent.act('upload', 'button "Attach', '--file', file);
        await agent.click('button "Claim"');
      },
    };
  },

  'drop zone'(stage) {
    const files = [given(stage, 'a.txt', 'one'), given(stage, 'b.txt', 'two')];
    const url = stage.page(
      'Shared folder',
      `<div style="padding:4rem;border:dashed" ondragover="event.preventDefault()" ondrop="event.preventDefault(); take([...event.dataTransfer.files])">Drop files here</div>
      <script>async function take(files) { for (const file of files) { await send({ [file.name]: await file.text() }); document.body.append(file.name + ' shared. ') } }</script>`,
    );
    return {
      goal: `Share ${files.join(' and then ')} at ${url}.`,
      posts: [{ 'a.txt': 'one' }, { 'b.txt': 'two' }],
      async solve(agent) {
        await agent.open(url);
        await agent.bsk(
          'upload',
          'text=Drop files here',
          '--mode',
          'drop',
          ...files.flatMap((file) => ['--file', file]),
        );
        await agent.bsk('wait', '--text', 'b.txt shared');
      },
    };
  },

  'export and import'(stage) {
    const report = stage.site.route(({ body }, response) => {
      const month = new URLSearchParams(String(body)).get('month');
      response
        .writeHead(200, { 'content-disposition': 'attachment; filename=sales.csv' })
        .end(`month,sum\n${month},812`);
    });
    const from = stage.page(
      'Reports',
      `<form method=post action="${report}">${menu('Month', 'month', ['May', 'June'])}<button>Export</button></form>`,
    );
    const to = stage.site.elsewhere(
      stage.page('Accounting', stage.form(field('Sales file', 'file', 'type=file'), 'Import')),
    );
    return {
      goal: `Export June's sales at ${from}, and import that file, under its own name, at ${to}.`,
      posts: [{ file: 'sales.csv: month,sum\nJune,812' }],
      async solve(agent) {
        await agent.open(from);
        await agent.select('combobox', 'June');
        await agent.act('download', 'button "Export"', '--out', 'sales.csv', '--overwrite');
        await agent.bsk('navigate', to);
        await agent.act('upload', 'button "Sales file"', '--file', 'sales.csv');
        await agent.click('button "Import"');
      },
    };
  },
};
