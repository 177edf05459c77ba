// `./x eval`: the tasks on fixture pages, or with `--apps` those in real apps.

import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { commandLine, reference } from './agents.js';
import { isAppTask, runApps } from './apps/run.js';
import { runFixtures } from './fixtures.js';
import { compare } from './results.js';
import { TOOLS } from './tools.js';

const options = {
  agent: { type: 'string' },
  apps: { type: 'boolean' },
  attend: { type: 'string' },
  compare: { type: 'boolean' },
  minutes: { type: 'string', default: '10' },
  tool: { type: 'string', default: 'bsk' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (!(values.minutes > 0)) throw new Error('--minutes is the time for each task, a number above 0');
if (!Object.hasOwn(TOOLS, values.tool)) throw new Error(`--tool is one of: ${Object.keys(TOOLS).join(', ')}`);
const agent = values.agent && commandLine(values.agent, values.minutes * 60_000);

if (values.compare) {
  if (!positionals.length) throw new Error('--compare takes the folders of attended runs');
  compare(positionals);
} else if (values.apps || values.attend || values.tool !== 'bsk' || positionals.some(isAppTask)) {
  if (!agent === !values.attend)
    throw new Error("the tasks in real apps need a model: give either --agent 'COMMAND' or --attend FOLDER");
  const folder = values.attend && resolve(values.attend);
  process.exitCode = (await runApps(positionals, TOOLS[values.tool], { agent, folder })) ? 0 : 1;
} else {
  process.exitCode = (await runFixtures(positionals, agent || reference)) ? 0 : 1;
}
