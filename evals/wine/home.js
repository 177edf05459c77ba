// A home whose `bsk` is the Windows program, under Wine.

import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../lib/home.js';

/** Rust's standard library needs this function, which Wine 8 lacks. */
const PROCESS_PRNG = `int SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count) & 1; }`;

/** Wine hands its own standard error down to every process, so that must not be the caller's pipe. */
const LAUNCHER = `#!/bin/sh
wine "$0.exe" "$@" 2>"$0.$$"
code=$?
cat "$0.$$" >&2
exit $code`;

export class WineHome extends Home {
  exe = join(this.folder, 'bsk.exe');

  constructor() {
    // Without these two libraries, Wine does not offer to download their engines.
    super({ WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree=;mshtml=', DISPLAY: '' });
    Object.assign(this.env, { WINEPREFIX: join(this.folder, 'wine'), BSK_HOME: "C:\\o'dd home" });
    renameSync(this.program, this.exe);
    writeFileSync(this.program, LAUNCHER, { mode: 0o755 });
    const library = join(this.folder, 'bcryptprimitives.dll');
    execFileSync('x86_64-w64-mingw32-gcc', ['-shared', '-xc', '-', '-o', library], { input: PROCESS_PRNG });
    // Wine's own processes would hold the pipes of the command that started them.
    this.quietly('wineboot', '--init');
    this.quietly('wineserver', '--wait');
    this.quietly('wineserver', '--persistent');
    this.quietly('wineboot');
  }

  quietly(program, ...args) {
    execFileSync(program, args, { env: this.env, stdio: 'ignore' });
  }

  unixPath(path) {
    return execFileSync('winepath', ['--unix', path], { env: this.env, encoding: 'utf8' }).trimEnd();
  }

  async remove() {
    await this.run(['daemon', 'stop']);
    this.quietly('wineserver', '--kill');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
