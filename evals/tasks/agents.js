// Who does a task: its reference solution, or any command-line agent. Both work at a `Desk`.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { Reader } from '../lib/reader.js';

/** `flags` are those of its session. */
export async function reference(task, desk, flags = []) {
  let session;
  const bsk = async (...args) =>
    (await promisify(execFile)('bsk', args.map(String), desk.options({ BSK_SESSION: session }))).stdout;
  const agent = Object.assign(new Reader(bsk), {
    async open(url) {
      const out = await bsk('open', url, ...flags);
      session = out.slice(0, out.indexOf('\n'));
      return this.read(out.slice(session.length + 1));
    },
    /** Clicks, and gives the id of the tab that this opens. */
    async newTab(like) {
      return (await this.click(like)).match(/new tab\D*(\d+)/)[1];
    },
  });
  await task.solve(agent);
  await bsk('session', 'stop');
}

/** The command gets the skill and the task on standard input, and the task alone as `$TASK`. */
export const commandLine = (command, limitMs) => async (task, desk) => {
  const options = { ...desk.options({ TASK: task.goal }), shell: true, detached: true, stdio: ['pipe', 2, 2] };
  const child = spawn(command, options);
  child.stdin.on('error', () => {}).end(`${desk.tool.skill()}\n# Your task\n\n${task.goal}\n`);
  const end = () => process.kill(-child.pid, 'SIGKILL');
  const timer = setTimeout(end, limitMs);
  process.once('exit', end);
  const [, signal] = await once(child, 'exit');
  clearTimeout(timer);
  process.off('exit', end);
  if (signal) throw new Error(`the agent was ended by ${signal}`);
};
