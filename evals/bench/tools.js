// The three tools behind one set of verbs. Each runs as whole processes, with its own copy of the same Chromium.

import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { LOOPBACK_ONLY } from '../lib/pages.js';

const MODULES = fileURLToPath(new URL('node_modules', import.meta.url));
export const CHROMIUM =
  process.env.BSK_BROWSER_PATH ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
const FLAGS = ['--no-sandbox', '--no-proxy-server', LOOPBACK_ONLY];
/** A shell keeps the time, since Node takes longer to start a process than some of the commands take. */
const TIMER = 'start=${EPOCHREALTIME/./}; "$@" >out.txt 2>&1 </dev/null; echo $? $((${EPOCHREALTIME/./} - start))';

/** Gives a function that runs the program, and gives its time in ms and its output. */
function timer(program, folder, env) {
  mkdirSync(folder);
  const direct = Object.fromEntries(Object.entries(env).filter(([name]) => !/_proxy$/i.test(name)));
  return async (...args) => {
    const options = { cwd: folder, env: { ...direct, LC_NUMERIC: 'C' } };
    const { stdout } = await promisify(execFile)('bash', ['-c', TIMER, '-', program, ...args.map(String)], options);
    const [[code, micros], out] = [stdout.split(' ').map(Number), readFileSync(join(folder, 'out.txt'), 'utf8')];
    if (code) throw new Error(`${program} ${args.join(' ')}\n${out}`);
    return { ms: micros / 1000, out };
  };
}

const both = (first, second) => ({ ms: first.ms + second.ms, out: first.out + second.out });
const versionOf = (name) => JSON.parse(readFileSync(join(MODULES, name, 'package.json'))).version;

export function ours(world, agent, folder = 'ours') {
  const run = timer(world.home.program, join(world.home.folder, folder), { ...world.home.env, BSK_SESSION: agent.id });
  const step = ([verb, target, value]) => `${verb} '${target}'${value ? ` --value ${value}` : ''} --no-changes`;
  return {
    name: 'bsk',
    run,
    navigate: (url) => run('navigate', url, '--no-changes'),
    navigateAndReport: (url) => run('navigate', url),
    batch: (steps) => run('batch', ...steps.map(step)),
    observe: () => run('observe'),
    evaluate: (script) => run('evaluate', script),
    click: (target) => run('click', target, '--no-changes'),
    fill: (target, value) => run('fill', target, '--value', value, '--no-changes'),
    clickAndSee: (target) => run('click', target),
    snapshot: () => run('snapshot', '--max-tokens', 1e9),
    screenshot: () => run('screenshot', '--out', 'shot.png'),
  };
}

export function agentBrowser(parent, [width, height]) {
  const program = join(MODULES, `agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
  chmodSync(program, 0o755);
  const folder = join(parent, 'ab');
  const run = timer(program, folder, {
    ...process.env,
    HOME: folder,
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM,
    AGENT_BROWSER_ARGS: FLAGS.join('\n'),
  });
  return {
    name: 'agent-browser',
    version: versionOf('agent-browser'),
    start: () => run('set', 'viewport', width, height),
    navigate: (url) => run('open', url),
    navigateAndReport: (url) => run('open', url),
    batch: (steps) => run('batch', '--bail', ...steps.map((words) => words.join(' '))),
    observe: () => run('snapshot'),
    evaluate: (script) => run('eval', script),
    click: (target) => run('click', target),
    fill: (target, value) => run('fill', target, value),
    clickAndSee: async (target) => both(await run('click', target), await run('snapshot')),
    snapshot: () => run('snapshot'),
    screenshot: () => run('screenshot', join(folder, 'shot.png')),
    stop: () => run('close'),
  };
}

export function playwright(parent, [width, height]) {
  const [folder, config] = [join(parent, 'pw'), join(parent, 'playwright.json')];
  const launchOptions = { executablePath: CHROMIUM, headless: true, args: FLAGS };
  const browser = { browserName: 'chromium', launchOptions, contextOptions: { viewport: { width, height } } };
  writeFileSync(config, JSON.stringify({ browser }));
  const run = timer(join(MODULES, '.bin/playwright-cli'), folder, {
    ...process.env,
    HOME: folder,
    NO_UPDATE_NOTIFIER: '1',
    PLAYWRIGHT_MCP_CONFIG: config,
  });
  return {
    name: 'Playwright CLI',
    maxRuns: 5,
    version: versionOf('@playwright/cli'),
    start: () => run('open'),
    navigate: (url) => run('goto', url),
    navigateAndReport: (url) => run('goto', url),
    observe: () => run('snapshot'),
    evaluate: (script) => run('eval', script),
    click: (target) => run('click', target),
    fill: (target, value) => run('fill', target, value),
    clickAndSee: async (target) => both(await run('click', target), await run('snapshot')),
    snapshot: () => run('snapshot'),
    screenshot: () => run('screenshot', '--filename', 'shot.png'),
    stop: () => run('close'),
  };
}
