// What the tasks in real apps cost: the counts, their files, and the tables.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getEncoding } from 'js-tiktoken';
import { number, printTable } from '../lib/stats.js';

const PIXELS_PER_TOKEN = 750;
const COLUMNS = {
  done: 'Done',
  commands: 'Commands',
  textTokens: 'Text tokens',
  imageTokens: 'Image tokens',
  seconds: 'Seconds',
};
const encoding = getEncoding('o200k_base');

export const tokens = (text) => encoding.encode(text, 'all').length;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const totals = (tasks) => Object.keys(COLUMNS).map((key) => number(sum(tasks, (task) => task[key])));

export const costOf = (calls) => ({
  commands: calls.length,
  textTokens: sum(calls, ({ output }) => tokens(output)),
  imageTokens: sum(
    calls.flatMap(({ images }) => images),
    ([width, height]) => Math.ceil((width * height) / PIXELS_PER_TOKEN),
  ),
});

export function writeTranscript(folder, name, { goal, calls, fault }) {
  const entries = calls.map(({ line, input, output, code, ms, images }) => {
    const end = code === undefined ? 'cut off' : `exit ${code}, ${Math.round(ms)} ms`;
    const notes = [end, `${tokens(output)} tokens`, ...images.map((size) => `image ${size.join('x')}`)];
    return `$ ${line}\n${input && `${input.trimEnd().replace(/^/gm, '< ')}\n`}${output}[${notes.join(', ')}]`;
  });
  mkdirSync(join(folder, 'transcripts'), { recursive: true });
  writeFileSync(join(folder, 'transcripts', `${name}.txt`), `${[goal, ...entries, fault || 'done'].join('\n\n')}\n`);
}

export const writeResults = (folder, results) =>
  writeFileSync(join(folder, 'results.json'), `${JSON.stringify(results, null, 2)}\n`);

export function printResults({ tool, skillTokens, tasks }) {
  printTable(
    `Tasks with ${tool}, whose skill has ${number(skillTokens)} tokens`,
    ['Task', ...Object.values(COLUMNS)],
    [...tasks.map((task) => [task.name, ...totals([task])]), [`All ${tasks.length}`, ...totals(tasks)]],
  );
}

function printRatios(all) {
  const of = (tool) => all.filter((task) => task.tool === tool);
  const pairs = of('bsk')
    .map((ours) => [ours, of('agent-browser').find(({ name }) => name === ours.name)])
    .filter(([, theirs]) => theirs);
  const measures = [(task) => task.textTokens + task.imageTokens, (task) => task.textTokens, (task) => task.commands];
  const ratio = (some, measure) => sum(some, ([ours]) => measure(ours)) / sum(some, ([, theirs]) => measure(theirs));
  const row = (title, some) => [
    title,
    some.length,
    ...measures.map((measure) => (some.length ? ratio(some, measure).toFixed(2) : '–')),
  ];
  const finished = pairs.filter((pair) => pair.every(({ done }) => done));
  printTable(
    'bsk / agent-browser',
    ['Tasks', 'Count', 'Text and image tokens', 'Text tokens', 'Commands'],
    [row('Finished by both', finished), row('Tried by both', pairs)],
  );
}

/** Of two results for one task and tool, that of the later folder counts. */
export function compare(folders) {
  const runs = folders.map((folder) => JSON.parse(readFileSync(join(folder, 'results.json'), 'utf8')));
  const entries = runs.flatMap(({ tool, tasks }) => tasks.map((task) => [`${task.name} ${tool}`, { ...task, tool }]));
  const all = [...new Map(entries.sort(([a], [b]) => a.localeCompare(b))).values()];
  const skills = new Map(runs.map(({ tool, skillTokens }) => [tool, skillTokens]));
  const total = (tool) => {
    const tasks = all.filter((task) => task.tool === tool);
    return [`All ${tasks.length}`, tool, ...totals(tasks)];
  };
  printTable(
    'Tasks',
    ['Task', 'Tool', ...Object.values(COLUMNS)],
    [...all.map((task) => [task.name, task.tool, ...totals([task])]), ...[...skills.keys()].map(total)],
  );
  printRatios(all);
  printTable(
    'Skills, not counted above',
    ['Tool', 'Tokens'],
    [...skills].map(([tool, count]) => [tool, number(count)]),
  );
}
