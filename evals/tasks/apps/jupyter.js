// Tasks in JupyterLab, judged by the files on disk.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startJupyter } from '../../lib/jupyter.js';

const cell = (source, index) => ({
  id: `cell-${index}`,
  cell_type: 'code',
  source,
  metadata: {},
  outputs: [],
  execution_count: null,
});
const notebook = (...sources) =>
  JSON.stringify({
    cells: sources.map(cell),
    metadata: { kernelspec: { name: 'python3', display_name: 'Python 3 (ipykernel)', language: 'python' } },
    nbformat: 4,
    nbformat_minor: 5,
  });

const FILES = {
  'budget.ipynb': notebook('rate = 5', 'hours = 120', 'print(rate * hours)'),
  'config.json': '{\n  "region": "north",\n  "workers": 2,\n  "debug": true\n}\n',
  'draft.txt': 'Dear all,\n',
  'sales-2023.csv': 'month,total\nJanuary,310\n',
  'sales-2024.csv': 'month,total\nJanuary,420\n',
  'scratch.txt': 'nothing\n',
  'archive/sales-2022.csv': 'month,total\nJanuary,200\n',
  'data/stock.csv': 'item,count\nbolts,140\nnuts,95\nrivets,7\nscrews,61\nwashers,33\n',
};

const text = (lines) => [lines ?? ''].flat().join('').trim();

/** A notebook is its cells that are not empty, each with what it printed. */
function contentOf(path) {
  const content = readFileSync(path, 'utf8');
  if (!path.endsWith('.ipynb')) return content.trim();
  return JSON.parse(content)
    .cells.map(({ source, outputs = [] }) => [text(source), text(outputs.map((output) => text(output.text)))])
    .filter(([source]) => source);
}

async function start() {
  const app = await startJupyter(FILES);
  function state() {
    const names = readdirSync(app.root, { recursive: true }).filter(
      (name) => !name.includes('.ipynb_checkpoints') && statSync(join(app.root, name)).isFile(),
    );
    const themes = join(app.settings, '@jupyterlab/apputils-extension/themes.jupyterlab-settings');
    // Settings are JSON with comments.
    const theme = existsSync(themes) && readFileSync(themes, 'utf8').match(/^[\s{]*"theme": *"(.*?)"/m)?.[1];
    return {
      files: Object.fromEntries(names.map((name) => [name, contentOf(join(app.root, name))])),
      theme: theme || 'JupyterLab Light',
    };
  }
  return { ...app, state };
}

function move(files, from, to) {
  files[to] = files[from];
  delete files[from];
}

export const jupyter = {
  'jupyter-tidy-files': {
    start,
    goal: 'Rename draft.txt to letter.txt, move the older of the two sales files in the top folder into the archive folder, and delete scratch.txt.',
    change({ files }) {
      move(files, 'draft.txt', 'letter.txt');
      move(files, 'sales-2023.csv', 'archive/sales-2023.csv');
      delete files['scratch.txt'];
    },
  },
  'jupyter-run-notebook': {
    start,
    goal: 'In the notebook budget.ipynb, change the rate from 5 to 8, run all the cells, and save it with the new result.',
    change({ files }) {
      files['budget.ipynb'][0][0] = 'rate = 8';
      files['budget.ipynb'][2][1] = '960';
    },
  },
  'jupyter-edit-json': {
    start,
    goal: 'In config.json, raise the workers to 6 and set debug to false, keeping the layout of the file, and save it. Then switch JupyterLab to its dark theme.',
    change(state) {
      state.files['config.json'] = state.files['config.json'].replace('2', '6').replace('true', 'false');
      state.theme = 'JupyterLab Dark';
    },
  },
  'jupyter-new-file': {
    start,
    goal: 'Look in data/stock.csv for the item that we have the fewest of. Save a new text file, reorder.txt, in the same folder, with only the name of that item in it.',
    change({ files }) {
      files['data/reorder.txt'] = 'rivets';
    },
  },
};
