// A run of the tasks in real apps, with one tool.

import { Attendant } from '../attend.js';
import { Desk } from '../desk.js';
import { costOf, printResults, tokens, writeResults, writeTranscript } from '../results.js';
import { debugging } from './debugging.js';
import { django } from './django.js';
import { gitea } from './gitea.js';
import { judgeOf } from './judge.js';
import { jupyter } from './jupyter.js';
import { redraw } from './redraw.js';
import { widgets } from './widgets.js';

const GROUPS = { gitea, jupyter, widgets, redraw, django, debugging };
export const TASKS = Object.assign({}, ...Object.values(GROUPS));

export const isAppTask = (name) => Object.hasOwn(GROUPS, name) || Object.hasOwn(TASKS, name);

function select(names) {
  const unknown = names.find((name) => !isAppTask(name));
  if (unknown)
    throw new Error(`there is no task "${unknown}"; give any of: ${Object.keys({ ...GROUPS, ...TASKS }).join(', ')}`);
  return names.length ? names.flatMap((name) => (GROUPS[name] ? Object.keys(GROUPS[name]) : name)) : Object.keys(TASKS);
}

async function attempt(task, app, tool, agent) {
  const judge = await judgeOf(task, app);
  const desk = new Desk(tool, { refereed: true });
  const goal = `Go to ${app.url} in the browser. ${task.goal}
Work through the app's pages with ${tool.name}, without running scripts in them.`;
  const start = performance.now();
  const ending = await agent({ goal }, desk).catch((error) => error.message);
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  const fault = await judge().catch((error) => `the state cannot be read: ${error.message}`);
  await tool.reset();
  return { goal, fault: fault && ending ? `${ending}; ${fault}` : fault, seconds, calls: desk.calls() };
}

/** Takes an `agent`, or the `folder` of an attended run. Says whether all were done. */
export async function runApps(names, startTool, { agent, folder }) {
  const selected = select(names);
  const tool = await startTool();
  const results = { tool: tool.name, skillTokens: tokens(tool.skill()), tasks: [] };
  const attendant = folder && new Attendant();
  let app;
  const stop = () => Promise.all([app?.stop(), tool.stop()]);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop().finally(() => process.exit(130)));
  try {
    await attendant?.start(folder, tool);
    for (const name of selected) {
      app = await TASKS[name].start();
      const outcome = await attempt(TASKS[name], app, tool, agent ?? attendant.agent);
      await app.stop();
      app = null;
      const { fault, calls, seconds } = outcome;
      console.error(`${name}: ${fault || 'done'}`);
      results.tasks.push({ name, done: !fault, fault, ...costOf(calls), seconds });
      if (!folder) continue;
      writeTranscript(folder, name, outcome);
      writeResults(folder, results);
    }
  } finally {
    await attendant?.stop(
      results.tasks.length === selected.length ? 'There are no more tasks.' : 'The run has failed.',
    );
    await stop();
  }
  printResults(results);
  return results.tasks.every(({ done }) => done);
}
