// The tools that a task can be done with. Each has the `command` that runs it, a `folder` of its own, its `skill()`,
// and `reset()`, which stops what an agent has left open.

import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../lib/home.js';
import { LOOPBACK_ONLY } from '../lib/pages.js';
import { World } from '../lib/world.js';

/** The height that each tool's window keeps from the page. */
const [BSK_BARS, PEER_BARS] = [143, 87];

const windowSize = (bars) => `--window-size=1280,${757 + bars}`;
const assignments = (env) => Object.entries(env).map(([name, value]) => `${name}=${value}`);

export function bsk(world) {
  const { HOME, BSK_HOME, XDG_DATA_HOME } = world.home.env;
  return {
    name: 'bsk',
    folder: world.home.folder,
    command: ['env', ...assignments({ HOME, BSK_HOME, XDG_DATA_HOME }), world.home.program],
    skill: () => readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8'),
    /** Files that the skill expects beside it. */
    references: [join(ROOT, 'skill/reference.md')],
    async reset() {
      await world.bsk.run('session', 'stop', '--all');
      // Cookies are not kept apart by port, so the next app would get the last one's.
      await world.person.send('Storage.clearCookies');
    },
    stop: () => world.stop(),
  };
}

function agentBrowser() {
  const root = join(ROOT, 'evals/bench/node_modules/agent-browser');
  const program = join(root, `bin/agent-browser-${process.platform}-${process.arch}`);
  chmodSync(program, 0o755);
  const folder = mkdtempSync(join(tmpdir(), 'bsk-peer-'));
  const chromium = process.env.BSK_BROWSER_PATH ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_EXECUTABLE_PATH: chromium,
    AGENT_BROWSER_ARGS: ['--no-sandbox', '--no-proxy-server', LOOPBACK_ONLY, windowSize(PEER_BARS)].join('\n'),
  };
  const reset = () => promisify(execFile)(program, ['close', '--all'], { env, cwd: folder });
  return {
    name: 'agent-browser',
    folder,
    command: ['env', '-i', ...assignments(env), program],
    skill: () => readFileSync(join(root, 'skill-data/core/SKILL.md'), 'utf8'),
    references: [],
    reset,
    stop: () => reset().finally(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })),
  };
}

export const TOOLS = {
  async bsk() {
    const world = new World();
    await world
      .start({ chrome: [windowSize(BSK_BARS)] })
      .catch((error) => world.stop().then(() => Promise.reject(error)));
    return bsk(world);
  },
  'agent-browser': agentBrowser,
};
