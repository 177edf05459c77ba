// Who does a task: its reference solution, or any command-line agent. Both get the same counting `bsk`.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../lib/home.js';
import { Reader } from '../lib/reader.js';

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A folder to work in, with a `bsk` that keeps what each call prints. */
export class Desk {
  constructor(home) {
    this.folder = mkdtempSync(join(home.folder, 'desk-'));
    [this.bin, this.calls] = ['bin', '.calls'].map((name) => join(this.folder, name));
    for (const folder of [this.bin, this.calls]) mkdirSync(folder);
    const env = ['HOME', 'BSK_HOME', 'XDG_DATA_HOME'].map((name) => `${name}=${quote(home.env[name])}`).join(' ');
    const script = `#!/bin/sh
call=$(mktemp -d ${quote(this.calls)}/XXXXXX)
${env} ${quote(home.program)} "$@" >"$call/out" 2>"$call/err"
code=$?
cat "$call/out"; cat "$call/err" >&2; exit $code
`;
    writeFileSync(join(this.bin, 'bsk'), script, { mode: 0o755 });
  }

  options(env) {
    return { cwd: this.folder, env: { ...process.env, PATH: this.bin + delimiter + process.env.PATH, ...env } };
  }

  printed() {
    return readdirSync(this.calls).map((call) =>
      ['out', 'err'].map((name) => readFileSync(join(this.calls, call, name), 'utf8')).join(''),
    );
  }
}

export async function reference(task, desk) {
  let session;
  const bsk = async (...args) =>
    (await promisify(execFile)('bsk', args.map(String), desk.options({ BSK_SESSION: session }))).stdout;
  const agent = Object.assign(new Reader(bsk), {
    async open(url) {
      const out = await bsk('open', url);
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
  child.stdin
    .on('error', () => {})
    .end(`${readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8')}\n# Your task\n\n${task.goal}\n`);
  const end = () => process.kill(-child.pid, 'SIGKILL');
  const timer = setTimeout(end, limitMs);
  process.once('exit', end);
  const [, signal] = await once(child, 'exit');
  clearTimeout(timer);
  process.off('exit', end);
  if (signal) throw new Error(`the agent was ended by ${signal}`);
};
