// A folder to work in, with a wrapper of the tool that records each call.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const REFEREE = fileURLToPath(new URL('referee.js', import.meta.url));

export const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export class Desk {
  /** With `refereed`, scripts are refused and screenshots are measured, which costs each call a start of Node. */
  constructor(tool, { refereed = false } = {}) {
    this.tool = tool;
    this.folder = mkdtempSync(join(tool.folder, 'desk-'));
    [this.bin, this.records] = ['bin', '.calls'].map((name) => join(this.folder, name));
    for (const folder of [this.bin, this.records]) mkdirSync(folder);
    const referee = refereed ? `${quote(process.execPath)} ${quote(REFEREE)} "$call" ` : '';
    this.wrapper = `#!/bin/sh
call=$(mktemp -d ${quote(this.records)}/XXXXXX)
printf '%s\\0' ${tool.name} "$@" >"$call/args"
${referee}${tool.command.map(quote).join(' ')} "$@" >"$call/out" 2>"$call/err"
code=$?
echo $code >"$call/code"
cat "$call/out"; cat "$call/err" >&2; exit $code
`;
    writeFileSync(join(this.bin, tool.name), this.wrapper, { mode: 0o755 });
  }

  options(env) {
    return { cwd: this.folder, env: { ...process.env, PATH: this.bin + delimiter + process.env.PATH, ...env } };
  }

  /** In order. A call that was cut off has no `code` and no `ms`. `images` are pairs of width and height. */
  calls() {
    const calls = readdirSync(this.records).map((call) => {
      const path = (name) => join(this.records, call, name);
      const read = (name) => (existsSync(path(name)) ? readFileSync(path(name), 'utf8') : '');
      const time = (name) => statSync(path(name), { throwIfNoEntry: false })?.mtimeMs;
      return {
        line: read('args').split('\0').slice(0, -1).map(quote).join(' '),
        input: read('in'),
        output: read('out') + read('err'),
        images: JSON.parse(read('images') || '[]'),
        start: time('args'),
        ...(read('code') && { code: Number(read('code')), ms: time('code') - time('args') }),
      };
    });
    return calls.sort((a, b) => a.start - b.start);
  }
}
