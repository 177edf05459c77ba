// The real `bsk`, in a home of its own.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const BUILT = process.env.BSK_BIN ?? join(ROOT, 'target/debug/bsk');

export class Home {
  /** Also the working folder of its commands. */
  folder = mkdtempSync(join(tmpdir(), 'bsk-test-'));
  program = join(this.folder, 'bsk');

  constructor(env = {}, program = BUILT) {
    // A copy, so that a build in the meantime changes nothing here.
    copyFileSync(program, this.program);
    const inherited = Object.entries(process.env).filter(
      ([name]) =>
        !/^(BSK_|HERMES_HOME|KIMI_CODE_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|XDG_CONFIG_HOME)/.test(name) ||
        name === 'BSK_BROWSER_PATH',
    );
    this.env = {
      ...Object.fromEntries(inherited),
      // Installed skills are synced, so the user's own must be out of reach.
      HOME: this.folder,
      BSK_HOME: join(this.folder, 'home'),
      XDG_DATA_HOME: join(this.folder, 'data'),
      ...env,
    };
  }

  /** Gives a promise of `{ code, out, err }`, which also has the `child`. */
  run(args, { env, input, program = this.program } = {}) {
    const child = spawn(program, args.map(String), { env: { ...this.env, ...env }, cwd: this.folder });
    child.stdin.on('error', () => {}).end(input);
    const text = async (stream) =>
      Buffer.concat(await stream.toArray())
        .toString()
        .replace(/\n$/, '');
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      ended.then(([[code], out, err]) => ({ code, out, err })),
      { child },
    );
  }

  /** Commands with these variables set. */
  with(env) {
    const run = (...args) => this.run(args, { env });
    const text = async (...args) => {
      const { code, out, err } = await run(...args);
      assert.equal(code, 0, `bsk ${args.join(' ').slice(0, 300)}\n${out}\n${err}`);
      return out;
    };
    return {
      run,
      /** The output of a command that must succeed. */
      text,
      json: async (...args) => JSON.parse(await text('--json', ...args)),
      /** The error of a command that must fail for this reason. */
      fails: async (reason, ...args) => {
        const { code, out } = await run('--json', ...args);
        const error = JSON.parse(out);
        assert.equal(error.data?.reason, reason, `bsk ${args.join(' ').slice(0, 300)}\n${out}`);
        assert.ok(code === error.exit_code && code > 0 && error.hint, out);
        return error;
      },
    };
  }

  async remove() {
    await this.run(['browser', 'close']);
    await this.run(['daemon', 'stop']);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
