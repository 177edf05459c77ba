// A home, its daemon, a real browser with the extension, a fixture site, and the person.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, afterEach, before } from 'node:test';
import { Home } from './home.js';
import { Person } from './person.js';
import { Site } from './site.js';
import { until } from './until.js';

export class World {
  site = new Site();
  helpers = [];

  /** `headed` runs under Xvfb with a window manager. `chrome` and `daemon` are further flags. */
  async start({ headed = false, chrome = [], daemon = [], env = {} } = {}) {
    this.home = new Home({ ...env, ...(headed && { DISPLAY: await this.startDisplay() }) });
    /** Commands without a session: `run`, `text`, `json` and `fails`. */
    this.bsk = this.home.with({});
    this.flags = [
      ...(headed ? [] : ['--headless']),
      '--',
      '--remote-debugging-port=0',
      '--password-store=basic',
      '--no-proxy-server',
      ...chrome,
    ];
    await this.site.start();
    await this.bsk.text('daemon', 'start', '--port', '0', ...daemon);
    await this.launch();
    return this;
  }

  async launch() {
    this.browser = await this.bsk.json('browser', 'launch', ...this.flags);
    this.person = await new Person().connect(this.browser.user_data_dir);
  }

  async startDisplay() {
    const server = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1440x1000x24', '-nolisten', 'tcp'], {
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

  /** Shows a page (HTML or a URL) in a session that the tests of a file share, and forgets earlier logs. */
  async visit(page, options) {
    this.shared ??= await this.session();
    await this.shared.text(
      'navigate',
      /^https?:/.test(page) ? page : this.site.page(page, options),
      '--no-changes',
      '--dialog',
      'accept',
    );
    this.site.take();
    return this.shared;
  }

  async stop() {
    this.person?.socket.terminate();
    await this.home?.remove();
    this.site.stop();
    for (const helper of this.helpers) helper.kill();
  }
}

/** A world for the tests of one file. Sessions other than the shared one are stopped after each test. */
export function useWorld(options) {
  const world = new World();
  before(() => world.start(options));
  afterEach(async () => {
    const sessions = await world.bsk.json('session', 'list');
    if (!sessions.some((session) => session.session_id === world.shared?.id)) world.shared = undefined;
    for (const { session_id: id } of sessions) if (id !== world.shared?.id) await world.bsk.run('session', 'stop', id);
    await world.shared?.run('dialog', 'dismiss');
  });
  after(() => world.stop());
  return world;
}
