// The real agent hosts take the MCP server from `bsk setup`. They run in an empty home, with a cleared environment, with
// no account, and in a network namespace that has only loopback.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import { Home, ROOT } from '../lib/home.js';

const MODULES = join(ROOT, 'evals/hosts/node_modules');
/** Their install scripts are not run, so these are the programs that those would pick. */
const PROGRAMS = {
  claude: join(MODULES, `@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  codex: join(MODULES, '.bin/codex'),
  opencode: join(MODULES, `opencode-linux-${process.arch}/bin/opencode`),
  node: process.execPath,
};
const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
};

for (const isMoved of [false, true]) {
  test(`Claude Code, Codex and opencode list the server${isMoved ? ', with their configuration moved' : ''}`, (t) => {
    const { folder, program } = ((home) => (t.after(() => home.remove()), home))(new Home());
    const inHome = (name) => (mkdirSync(join(folder, name)), join(folder, name));
    const bin = inHome('bin');
    for (const [name, path] of Object.entries(PROGRAMS)) symlinkSync(path, join(bin, name));
    const moved = isMoved && { CLAUDE_CONFIG_DIR: inHome('a'), CODEX_HOME: inHome('b'), XDG_CONFIG_HOME: inHome('c') };
    const env = { ...QUIET, ...moved, HOME: folder, PATH: `${bin}:/usr/bin:/bin` };
    const walls = [
      '--dev-bind',
      '/',
      '/',
      '--proc',
      '/proc',
      '--unshare-net',
      '--unshare-pid',
      '--die-with-parent',
      '--chdir',
      folder,
    ];
    const run = (...words) => {
      const { stdout, stderr } = spawnSync('bwrap', [...walls, ...words], {
        env,
        encoding: 'utf8',
        input: '',
        timeout: 90_000,
      });
      return stripVTControlCharacters(stdout + stderr);
    };

    const setup = () => run(program, 'setup', '--yes', '--timeout', '1ms');
    assert.match(
      setup(),
      /claude-code: MCP server registered\ncodex: MCP server registered\nopencode: MCP server registered/,
    );
    assert.match(run('claude', 'mcp', 'list'), /browserskill: .*bsk mcp --patience 3s.*Connected/);
    assert.match(run('codex', 'mcp', 'list'), /browserskill .*bsk +mcp --patience 3s.*enabled/);
    assert.match(run('opencode', 'mcp', 'list'), /browserskill connected/);
    assert.equal(setup().match(/has the MCP server already/g).length, 3);
    for (const skills of isMoved ? ['a', 'c/opencode'] : ['.claude', '.config/opencode'])
      assert.ok(existsSync(join(folder, skills, 'skills/browser-skill/SKILL.md')), skills);
  });
}
