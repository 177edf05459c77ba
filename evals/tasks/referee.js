// Runs one call of a tool for a `Desk`: refuses scripts, and measures the screenshots that the call took.

import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const SCRIPT_COMMANDS = ['eval', 'evaluate', 'addscript', 'addinitscript'];
const TEXT_COMMANDS = ['fill', 'type', 'find', 'keyboard', 'select'];

const split = (line) =>
  (line.match(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/["']/g, ''));

function runsScript(words) {
  const verb = words.find((word) => SCRIPT_COMMANDS.includes(word) || TEXT_COMMANDS.includes(word));
  if (verb) return SCRIPT_COMMANDS.includes(verb);
  if (words.includes('wait') && words.some((word) => /^(--fn|-f)(=|$)/.test(word))) return true;
  return words.some((word) => /^(javascript:|--init-script)/i.test(word));
}

/** A batch on standard input is lines, or JSON with the words of each step. */
function stepsOf(input) {
  try {
    return JSON.parse(input).map((step) => step.map(String));
  } catch {
    return input.split('\n').map(split);
  }
}

/** The width and height of a PNG or a JPEG. */
function sizeOf(image) {
  if (image.toString('latin1', 1, 4) === 'PNG') return [image.readUInt32BE(16), image.readUInt32BE(20)];
  let at = 2;
  while (![0xc0, 0xc1, 0xc2].includes(image[at + 1])) at += 2 + image.readUInt16BE(at + 2);
  return [image.readUInt16BE(at + 7), image.readUInt16BE(at + 5)];
}

const [call, program, ...rest] = process.argv.slice(2);
const args = readFileSync(join(call, 'args'), 'utf8').split('\0').slice(1, -1);
const lines = args.includes('batch') ? args.slice(args.indexOf('batch') + 1) : null;
const isStep = (line, index) => !line.startsWith('-') && !/^--(session|tab-id|timeout)$/.test(lines[index - 1]);
const input = lines && !lines.some(isStep) ? readFileSync(0, 'utf8') : undefined;
if (input) writeFileSync(join(call, 'in'), input);
const steps = [args, ...(lines ?? []).map(split), ...stepsOf(input ?? '')];
if (steps.some(runsScript)) {
  console.error('refused: these tasks are done without running scripts in the page');
  process.exit(2);
}

// agent-browser takes a relative path from the folder of the call that started its daemon.
const visited = join(call, '../../.folders');
appendFileSync(visited, `${process.cwd()}\n`);
const { status } = spawnSync(program, rest, { input, stdio: [input === undefined ? 0 : 'pipe', 1, 2] });

const start = statSync(join(call, 'args')).mtimeMs;
const printed = readFileSync(join(call, 'out'), 'utf8').match(/[^\s"']+\.(png|jpe?g)\b/gi) ?? [];
const named = steps.filter((words) => words.includes('screenshot')).flat();
const paths = named.length ? [...printed, ...named.map((word) => word.replace(/^--out=/, ''))] : [];
const images = new Map();
for (const folder of new Set(readFileSync(visited, 'utf8').trim().split('\n')))
  for (const path of paths.map((each) => resolve(folder, each))) {
    try {
      if (statSync(path).mtimeMs >= start) images.set(path, sizeOf(readFileSync(path)));
    } catch {
      // Most words name no image.
    }
  }
writeFileSync(join(call, 'images'), JSON.stringify([...images.values()]));
process.exit(status ?? 1);
