// A home, its daemon, a real browser with the extension, a fixture site, and the person.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, afterEach, before } from 'node:test';
import { Desktop } from './desktop.js';
import { Home } from './home.js';
import { LOOPBACK_ONLY } from './pages.js';
import { Person } from './person.js';
import { Site } from './site.js';
import { until } from './until.js';

export class World {
  site = new Site();
  desktop = new Desktop(this);
  helpers = [];

  /** `headed` runs under Xvfb with a window manager, or as 'here' on the user's display. `chrome` and `daemon` are further flags. */
  async start({ headed = false, chrome = [], daemon = [], env = {}, program } = {}) {
    this.home = new Home({ ...env, ...(headed === true && { DISPLAY: await this.startDisplay() }) }, program);
    /** Commands without a session: `run`, `text`, `json` and `fails`. */
    this.bsk = this.home.with({});
    this.flags = [
      ...(headed ? [] : ['--headless']),
      '--',
      '--remote-debugging-port=0',
      '--password-store=basic',
      '--no-proxy-server',

      // Each new window would load these pages, which takes seconds of a core.
      '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup',
      LOOPBACK_ONLY,
      ...chrome,
    ];
    await this.site.start();
    await this.bsk.text('daemon', 'start', '--port', '0', ...daemon);
    await this.launch();
    return this;
  }

  async launch() {
    this.browser = await this.bsk.json('browser', 'launch', ...this.flags);
    const link = async () => {
      const { code, out } = await this.home.run(['--json', 'browsers'], {
        env: { BSK_AUTO_START: '0', BSK_BROWSER_WAIT_MS: '0' },
      });
      return (
        code === 0 && JSON.parse(out).find((each) => each.instance_id === this.browser.instance_id)?.connected_at_ms
      );
    };
    this.person = await new Person().connect(this.browser.user_data_dir, link);
  }

  async startDisplay() {
    // A server that resets when its last client leaves would drop the window manager while that is connecting.
    const server = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1440x1000x24', '-nolisten', 'tcp', '-noreset'], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const DISPLAY = `:${String(await once(server.stdout, 'data')).trim()}`;
    const env = { ...process.env, DISPLAY };
    this.helpers.push(spawn('openbox', [], { env, stdio: 'ignore' }), server);
    await until(
      async () => (await once(spawn('xdotool', ['get_num_desktops'], { env, stdio: 'ignore' }), 'close'))[0] === 0,
    );
    return DISPLAY;
  }

  /** Starts a session, and gives its commands (`run`, `text`, `json`, `fails`, `value`, `ref`), `id` and `window`. */
  async session(...flags) {
    const started = await this.bsk.json('session', 'start', ...flags);
    const commands = this.home.with({ BSK_SESSION: started.session_id });
    return {
      ...commands,
      id: started.session_id,
      window: started.agent_window_id,
      started,
      /** The value of a script in the page. */
      value: async (script) => (await commands.json('evaluate', script)).value,
      /** Observes, and gives the ref of the first control that reads like `button "Save"`. */
      ref: async (control) => {
        const text = await commands.text('observe', '--max-tokens', 1e9);
        const found = [...text.matchAll(/(@e\d+) /g)].find((match) =>
          text.startsWith(control, match.index + match[0].length),
        );
        if (!found) throw new Error(`no ${control} in\n${text}`);
        return found[1];
      },
    };
  }

  /** Shows a page (HTML or a URL) in `agent`, the present test's own session, and forgets earlier logs. */
  async visit(page, options) {
    this.agent ??= await this.session();
    const url = /^https?:/.test(page) ? page : this.site.page(page, options);
    await this.agent.text('navigate', url, '--no-changes', '--dialog', 'accept');
    this.site.take();
    return this.agent;
  }

  /** A command from the CLI to the engine and back. What was sent to the engine before it has been taken up by then. */
  roundTrip() {
    return this.bsk.text('session', 'list');
  }

  /** Serves a response that comes only after the engine has had its turns, so that a command that does not wait misses it. */
  late(body, type) {
    const { url, asked, release } = this.site.hold(body, type);
    asked
      .then(() => this.roundTrip())
      .then(() => this.roundTrip())
      .then(release, release);
    return url;
  }

  /** Starts a command, and resolves once it is waiting for the page to change. Gives the command as `ended`. */
  async waiting(start) {
    const signal = this.site.hold();
    signal.release();
    await this.person.interceptDebugger(`
    if (params?.expression?.startsWith('bsk.changed(')) restore(), fetch('${signal.url}');
    return send();`);
    const ended = start();
    const early = ended.then((result) => assert.fail(`it did not wait: ${JSON.stringify(result)}`));
    await Promise.race([signal.asked, early]);
    return { ended };
  }

  /** Runs a command that asks the person, again while a cool-down refuses it. Gives its `prompt` and its `ended`. */
  async asked(start) {
    const known = (await this.person.targets('/prompt.html')).map(({ targetId }) => targetId);
    let ended, result;
    const { url } = await until(async () => {
      if (!ended || result?.out?.includes('cool_down')) {
        [ended, result] = [start(), undefined];
        ended.then(
          (value) => (result = value),
          (error) => (result = { out: error.message }),
        );
      } else if (result) throw new Error(`nobody was asked: ${JSON.stringify(result)}`);
      return (await this.person.targets('/prompt.html')).find(({ targetId }) => !known.includes(targetId));
    });
    return { prompt: await this.person.prompt(new URL(url).hash), ended };
  }

  /** The agent asks for a tab, and the person allows it. */
  async lend(agent, tab) {
    const { prompt, ended } = await this.asked(() => agent.json('tab', 'borrow', tab));
    await prompt.click('#yes');
    return ended;
  }

  /** Makes the engine panic, by taking its randomness away for one call. */
  async panic() {
    await this.person.inWorker('crypto.getRandomValues = () => { delete crypto.getRandomValues; throw 0; }; 0');
    await this.bsk.fails('browser_lost', 'session', 'start');
    await until(() => this.lastFailure());
    await this.person.chrome('storage.session.remove', 'last_failure');
  }

  /** The engine recovers from a panic, so one would go unnoticed without this. */
  async lastFailure() {
    return (await this.person.chrome('storage.session.get', 'last_failure')).last_failure;
  }

  async stop() {
    this.person?.socket.terminate();
    await this.home?.remove();
    this.site.stop();
    for (const helper of this.helpers) helper.kill();
  }
}

/** The load tests run at their full size only in `./x test full`. */
export const sized = (usual, full) => (process.env.BSK_FULL_SIZE ? full : usual);

/** A world for a script, which ends with the work or at Ctrl-C. */
export async function inWorld(options, work) {
  const world = new World();
  process.once('SIGINT', () => world.stop().finally(() => process.exit(130)));
  try {
    return await work(await world.start(options));
  } finally {
    await world.stop();
  }
}

/**
 * A world for the tests of one file. Each test starts without the sessions, pages and logs of the one before. Chrome's
 * debugging bar slides in after each navigation, which takes a seventh of the time, so it is shown only with `bar`.
 */
export function useWorld({ bar = false, chrome = [], ...options } = {}) {
  const world = new World();
  before(() => world.start({ ...options, chrome: bar ? chrome : ['--silent-debugger-extension-api', ...chrome] }));
  afterEach(async () => {
    await world.bsk.text('session', 'stop', '--all');
    await world.person.closePages();
    [world.agent, world.site.logs, world.site.requests] = [undefined, [], []];
  });
  after(() =>
    world
      .lastFailure()
      .then(assert.ifError)
      .finally(() => world.stop()),
  );
  return world;
}
