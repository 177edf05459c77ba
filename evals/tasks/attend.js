// An agent that has only a shell, and asks for its tasks with `FOLDER/bin/task next`.

import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { quote } from './desk.js';

export class Attendant {
  /** The calls of `task next` that await an answer. One that is repeated during a set-up must not skip a task. */
  waiting = [];
  goal = 'No task is running. Run: task next';

  /** Resolves at the first `task next`. */
  async start(folder, tool) {
    const socket = join(tool.folder, 'task.sock');
    this.server = createServer((request, response) => {
      if (request.url !== '/next') return response.end(`${this.goal}\n`);
      this.waiting.push(response);
      this.server.emit('next');
    });
    await once(this.server.listen(socket), 'listening');
    mkdirSync(join(folder, 'bin'), { recursive: true });
    writeFileSync(join(folder, 'SKILL.md'), tool.skill());
    for (const file of tool.references) copyFileSync(file, join(folder, basename(file)));
    this.wrapper = join(folder, 'bin', tool.name);
    this.refuseCalls();
    const script = `#!/bin/sh
case $1 in next | show) ;; *) echo 'usage: task next|show' >&2; exit 2 ;; esac
[ -S ${quote(socket)} ] || { echo 'The run is over.'; exit; }
exec curl -sS --noproxy '*' --unix-socket ${quote(socket)} "http://localhost/$1"
`;
    writeFileSync(join(folder, 'bin/task'), script, { mode: 0o755 });
    console.error(`ready: ${join(folder, 'bin/task')} next`);
    await once(this.server, 'next');
  }

  refuseCalls() {
    writeFileSync(this.wrapper, `#!/bin/sh\necho ${quote(this.goal)} >&2; exit 1\n`, { mode: 0o755 });
  }

  say(text) {
    this.goal = text;
    for (const response of this.waiting.splice(0)) response.end(`${text}\n`);
  }

  agent = async (task, desk) => {
    writeFileSync(this.wrapper, desk.wrapper);
    this.say(task.goal);
    await once(this.server, 'next');
  };

  async stop(text) {
    this.say(text);
    this.refuseCalls();
    await new Promise((done) => this.server.close(done));
  }
}
