// Each error's hint is followed, and must lead out: its steps succeed, and the agent can work again afterwards.
import assert from 'node:assert/strict';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { behindSignIn } from '../evals/lib/boxes.js';
import { Home, ROOT } from '../evals/lib/home.js';
import { until } from '../evals/lib/until.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const GO = '<button id=go onclick="log(`go`)" style="position:fixed;top:0;right:0;z-index:9">Go</button>';
const file = (name, text = 'x') => (writeFileSync(join(world.home.folder, name), text), name);
const typed = (type, body, status = 200) =>
  site.route((_, to) => to.writeHead(status, { 'content-type': type }).end(body));
const theirTab = async () => (await world.person.openWindow([site.page(GO), 'about:blank'])).tabs[0];
const SHORT = '--timeout 300ms';
const trace = (...steps) =>
  file(
    'trace.json',
    JSON.stringify({
      version: 1,
      recorded_at: '2026-01-01T00:00:00Z',
      entry: { start_url: site.page(`${GO}<input type=password name=pw>`) },
      pages: [{ id: 'p1', url: site.origin }],
      steps,
    }),
  );

const stoppedReplay =
  (step) =>
  async ({ agent, fails, follow }) => {
    await fails(`replay ${trace({ id: 1, page: 'p1', ...step })}`);
    await follow(`bsk observe --session ${agent.id}`);
  };

/**
 * By reason: what leads to the error, and the way out. `fails(line)` runs the command that must fail for that reason.
 * `follow(words, ...lines)` sees that the hint has these words, and runs the commands that they ask for. Without any, the
 * words are the command. `show(html)` gives the session a page.
 */
const WAYS_OUT = {
  async agent_window_closed({ agent, fails, follow }) {
    await world.person.chrome('windows.remove', agent.window);
    await until(async () => !(await world.bsk.json('session', 'list')).length);
    await fails('observe');
    await follow('before you start another session', 'session start');
  },
  async agent_window_scope({ fails, follow }) {
    const tab = await theirTab();
    await fails(`observe --tab-id ${tab}`);
    const { prompt, ended } = await world.asked(() => follow(`bsk tab borrow ${tab}`));
    await prompt.click('#yes');
    await ended;
  },
  ambiguous_target: ['<b>1</b><b>2</b>', 'click b', '--nth N', 'click b --nth 2'],
  bad_argument: ['', 'navigate /path', 'give a full URL', 'navigate {page}'],
  bad_site: ['', 'session start --sites com', 'give one site', 'session start --sites example.com'],
  async bad_trace({ fails, follow }) {
    await fails(`replay ${file('trace.json', '{')}`);
    await follow('correct that line', `replay ${trace()}`);
  },
  async borrow_conflict({ agent, fails, follow }) {
    await fails(`tab borrow ${(await agent.json('observe')).tab_id}`);
    await follow('bsk tab list');
  },
  async borrow_unanswered({ fails, follow }) {
    const tab = await theirTab();
    await fails(`tab borrow ${tab} ${SHORT}`);
    const { prompt, ended } = await world.asked(() => follow('ask the person', `tab borrow ${tab}`));
    await prompt.click('#yes');
    await ended;
  },
  async borrowed_tab({ agent, fails, follow }) {
    const tab = await theirTab();
    await world.lend(agent, tab);
    await fails(`tab close ${tab}`);
    await follow(`bsk tab return ${tab}`);
  },
  async browser_box({ show, fails, follow }) {
    const agent = await show(`<a onclick="fetch('${behindSignIn(site)}').catch(() => {})">Load</a>`);
    await agent.text('click', 'a');
    await fails('click #go');
    await follow('bsk dialog dismiss');
  },
  async browser_error({ fails, follow }) {
    await world.person.interceptDebugger(`
      if (method === 'Page.printToPDF') throw (restore(), new Error('Printing failed'));
      return send();`);
    await fails('pdf --out a.pdf');
    await follow('try again', 'observe', 'pdf --out a.pdf');
  },
  async browser_lost({ fails, follow }) {
    const failed = fails('evaluate log(1),new(Promise)(()=>{})');
    await site.saw('1');
    await world.person.stopWorker();
    await failed;
    await follow('the session is kept', 'observe');
  },
  browser_not_found: ['', 'session start --browser none', 'bsk browsers'],
  async browser_too_old({ fails, follow }) {
    await world.person.interceptDebugger(`
      if (method === 'Page.startScreenRecording') return restore(), send('Page.later');
      return send();`);
    await fails('video start');
    await follow('bsk screenshot');
  },
  async fetch_failed({ fails, follow }) {
    await fails(`fetch ${site.route((_, to) => to.destroy())}`);
    await follow('bsk network --limit 3');
  },
  async http_error({ fails, follow }) {
    await fails(['batch', 'fetch /none', 'observe']);
    await follow('correct the request', 'fetch {page}');
  },
  async no_body({ agent, fails, follow }) {
    await agent.text('fetch', '/log');
    await fails(`network --id ${(await agent.json('network', '--url', '/log')).entries[0].sequence} --out body`);
    await follow('bsk download URL', 'download {page} --out body');
  },
  no_video: ['', 'video stop', 'bsk video start'],
  page_tool_not_found: ['', 'page-tool call none', 'bsk page-tool list'],
  request_not_found: ['', 'network --id 9999', 'bsk network'],
  click_lost: ['<b onpointerdown="style.margin = `200px`">Shy</b>', 'click b', 'observe the page', 'observe'],
  clipboard_empty: ['<input>', 'press Ctrl+V', 'bsk fill', 'fill input --value x'],
  cursor_expired: ['', 'observe --cursor c1-1', 'without --cursor', 'observe'],
  async dialog_pending({ show, fails, follow }) {
    await (await show('<a onclick="confirm(1)">Ask</a>')).text('click', 'a');
    await fails('click #go');
    await follow('bsk dialog dismiss');
  },
  async download_failed({ fails, follow }) {
    let tries = 0;
    const url = site.route((_, to) => to.writeHead(tries++ ? 200 : 503).end('x'));
    await fails(`download ${url}`);
    await follow('try again', `download ${url} --overwrite`);
  },
  drop_refused: [
    '<p>Text</p><input type=file>',
    'upload p --mode drop --file {file}',
    'the file input',
    'upload input --file {file}',
  ],
  element_covered: [
    '<b>Under</b><i onclick="this.remove()" style="position:fixed;inset:0">Close</i>',
    `click b ${SHORT}`,
    'deal with that first',
    'click i',
    'click b',
  ],
  element_disabled: [
    '<input oninput="b.disabled = false"><button id=b disabled>Send</button>',
    `click #b ${SHORT}`,
    'for what it needs first',
    'fill input --value x',
    'click #b',
  ],
  element_not_stable: [
    '<b style="position:absolute">Away</b><script>const b = document.querySelector("b"); let moves = true; (function step(x) { b.style.left = (x % 500) + "px"; moves && requestAnimationFrame(() => step(x + 15)) })(0)</script>',
    `click b ${SHORT}`,
    'when the page is at rest',
    'evaluate moves=false',
    'click b',
  ],
  element_not_visible: [
    '<details><summary>More</summary><b>In</b></details>',
    `click b ${SHORT}`,
    'open the menu or section',
    'click summary',
    'click b',
  ],
  file_error: ['', 'pdf --out no/folder.pdf', 'check the path', 'pdf --out a.pdf'],
  file_exists: ['', 'download --out {file}', '--overwrite', 'download --out {file} --overwrite'],
  async file_too_large({ show, fails, follow }) {
    await show('<input type=file>');
    truncateSync(join(world.home.folder, file('large')), 6e8);
    await fails('upload input --file large');
    await follow('bsk request-help', `request-help --prompt Upload ${SHORT}`);
  },
  focus_lost: ['<input onfocus="blur()">', 'focus input', 'observe where', 'observe'],
  async form_resubmission({ show, fails, follow }) {
    await (await show(`<form method=post action="${site.page(GO)}"><input type=submit></form>`)).text('click', 'input');
    await fails('reload');
    await follow('bsk reload --dialog accept');
  },
  async help_pending({ agent, fails, follow }) {
    await agent.text('request-help', '--prompt', 'x', '--wait', '1ms');
    await fails('observe');
    await follow('bsk request-help --cancel');
  },
  async input_unconfirmed({ fails, follow }) {
    await world.person.interceptDebugger(`
      if (params?.type === 'mouseReleased') restore();
      return method === 'Input.dispatchMouseEvent' ? {} : send();`);
    await fails('click #go');
    await follow('observe the page', 'observe');
  },
  async interrupted({ agent, fails, follow }) {
    const line = 'wait --text Later';
    const { ended } = await world.waiting(() => (agent.running = fails(line)));
    agent.running.child.kill('SIGINT');
    await ended;
    await follow('run it again', 'evaluate document.body.append("Later")', line);
  },
  async missing_secret({ fails, follow }) {
    const path = trace({
      id: 1,
      op: 'fill',
      page: 'p1',
      target: { tag: 'input', name_attr: 'pw' },
      value: '•••',
      redacted: true,
    });
    await fails(`replay ${path}`);
    await follow('--set pw=', `replay ${path} --set pw=secret`);
  },
  async multiple_browsers({ fails, follow }) {
    await world.bsk.text('browser', 'launch', '--profile', 'second', ...world.flags);
    await fails('session start');
    await follow('--browser ID', `session start --browser ${world.browser.instance_id}`);
    await world.bsk.text('browser', 'close', '--profile', 'second');
  },
  async navigation_aborted({ show, fails, follow }) {
    await (await show('<script>onbeforeunload = (event) => event.preventDefault()</script>')).text('click', '#go');
    await fails(`navigate ${site.page('')} --dialog dismiss`);
    await follow('observe the page', 'observe');
  },
  navigation_failed: ['', 'navigate http://127.0.0.1:1', 'check the URL', 'navigate {page}'],
  no_dialog: ['', 'dialog accept', 'observe the page', 'observe'],
  no_download: ['<b>Nothing</b>', `download b ${SHORT}`, 'observe the page', 'observe'],
  no_file_chooser: [
    '<b>Nothing</b><input type=file>',
    'upload b --file {file}',
    'the file input itself',
    'upload input --file {file}',
  ],
  no_help_request: ['', 'request-help --wait 1s', 'observe the page', 'observe'],
  no_history: ['', 'navigate forward', 'bsk navigate URL', 'navigate {page}'],
  no_navigation: stoppedReplay({ op: 'press', key: 'Escape', effect: { navigated_to: 'http://localhost/saved' } }),
  async no_recording({ fails, follow }) {
    await fails('record stop');
    const { prompt, ended } = await world.asked(() => follow('bsk record start', 'record start --output new.json'));
    await prompt.click('#yes');
    await ended;
  },
  not_borrowed: ['', 'tab return 1', 'bsk tab list'],
  async nothing_recorded({ fails, follow }) {
    const url = site.page(GO);
    const line = `record start --url ${url} --output ${trace()}`;
    let { prompt, ended } = await world.asked(() => fails(line));
    await prompt.click('#yes');
    await ended;
    ({ prompt, ended } = await world.asked(() => follow('do the task before you end it', line)));
    const view = await world.person.view(url);
    await view.click('#go');
    await site.saw('go');
    await prompt.click('#yes');
    await ended;
  },
  not_pdf: ['', 'read {page}', 'bsk navigate', 'navigate {page}'],
  option_not_found: [
    '<select><option>Oslo<option>Lima</select>',
    `select select --value Rome ${SHORT}`,
    'one of these',
    'select select --value Lima',
  ],
  async page_changed({ fails, follow }) {
    await fails(['evaluate', 'new Promise(() => location.reload())']);
    await follow('observe the page', 'observe');
  },
  page_too_long: [
    '<div style="height:300000px"></div>',
    'screenshot --full-page',
    'the viewport',
    'screenshot --out a.png',
  ],
  pairing_not_found: ['', 'pair revoke none', 'bsk pair list'],
  async pdf_broken({ fails, follow }) {
    const url = typed('application/pdf', '%PDF-1.4 broken');
    await fails(`read ${url}`);
    await follow('bsk download', `download ${url} --overwrite`);
  },
  async read_only({ fails, follow }) {
    await fails(`press a --session ${(await world.session('--read-only')).id}`);
    await follow('start a session without --read-only', 'session start');
  },
  ref_not_found: ['', 'click e999999', 'bsk observe'],
  async relay_lost({ fails, follow }) {
    const failed = fails('evaluate log(1),new(Promise)(()=>{})');
    await site.saw('1');
    process.kill((await world.bsk.json('status')).pid, 'SIGKILL');
    await failed;
    await follow('go on with it', 'observe');
  },
  restricted_tab_url: ['', 'navigate chrome://settings', 'bsk navigate URL', 'navigate {page}'],
  result_too_large: ['', 'evaluate "x".repeat(17<<20)', 'ask for less', 'evaluate "x".repeat(9)'],
  async script_threw({ fails, follow }) {
    await fails(['batch', 'evaluate null.x']);
    await follow('correct the script', 'evaluate null?.x');
  },
  selector_not_found: ['', `click #none ${SHORT}`, 'bsk observe'],
  async session_expired({ fails, follow }) {
    await world.bsk.text('daemon', 'restart', '--session-idle', '1s');
    const { id } = await world.session();
    await world.bsk.text('daemon', 'restart');
    await until(async () => !(await world.bsk.text('session', 'list')).includes(id));
    await fails(`observe --session ${id}`);
    await follow('bsk session start');
  },
  session_not_found: ['', 'observe --session zzzz', 'bsk session start'],
  state_unchanged: ['<input type=checkbox onclick="return false">', 'check input', 'observe', 'observe'],
  async tab_closed({ agent, fails, follow }) {
    const tab = await theirTab();
    const { ended } = await world.asked(() => fails(`tab borrow ${tab} --session ${agent.id}`));
    await world.person.chrome('tabs.remove', tab);
    await ended;
    await follow('bsk tab list');
  },
  async tab_changed({ fails, follow }) {
    const tab = await theirTab();
    const { prompt, ended } = await world.asked(() => fails(`tab borrow ${tab}`));
    await world.person.chrome('tabs.update', tab, { url: site.elsewhere(site.page('')) });
    await world.person.view('//localhost');
    await prompt.click('#yes');
    await ended;
    await follow('bsk tab list');
  },
  async tab_crashed({ agent, fails, follow }) {
    await world.person.crash((await agent.json('observe')).tab_id);
    await fails('observe');
    await follow('bsk reload');
  },
  tab_not_found: ['', 'observe --tab-id 1', 'bsk tab list'],
  target_not_checkable: ['<input>', 'check input', 'bsk fill', 'fill input --value x'],
  target_not_fillable: [
    '<select><option>Oslo</select>',
    'fill select --value Oslo',
    'bsk select',
    'select select --value Oslo',
  ],
  target_not_focusable: ['<b>Text</b>', 'focus b', 'click it', 'click b'],
  target_not_found: stoppedReplay({ op: 'click', target: { role: 'button', name: 'Gone' } }),
  target_not_select: ['<input type=checkbox>', 'select input --value x', 'bsk check', 'check input'],
  text_not_shown: ['', `click #go --expect Saved ${SHORT}`, 'go on from what the page shows', 'observe'],
  async timeout({ show, fails, follow }) {
    await (await show('')).text('evaluate', 'setTimeout(() => { log("stuck"); for (;;); })');
    await site.saw('stuck');
    await fails(`observe ${SHORT}`);
    await follow('bsk reload');
  },
  usage: ['', 'click --colour', '--help', 'click --help'],
  value_rejected: ['<input type=date>', 'fill input --value 1.2.2030', 'YYYY-MM-DD', 'fill input --value 2030-02-01'],

  async site_not_approved({ fails, follow }) {
    await world.person.rule({ 'asked.localhost': 'ask', 'blocked.localhost': 'block' });
    const line = `navigate ${site.elsewhere(site.page(GO), 'asked.localhost')}`;
    await fails(`${line} ${SHORT}`);
    const { prompt, ended } = await world.asked(() => follow('navigate there again', line));
    await prompt.click('#yes');
    await ended;
  },
  site_blocked: ['', 'navigate http://blocked.localhost', 'go elsewhere', 'navigate {page}'],
  async help_disabled({ fails, follow }) {
    await world.person.set({ allow_help: false });
    await fails('record start');
    await world.person.set({ allow_help: true });
    await follow("in the extension's popup", `record start --output b.json ${SHORT}`);
  },
  // These come last, since nobody may ask the person for a while after a no.
  async borrow_denied({ fails, follow }) {
    const tab = await theirTab();
    const { prompt, ended } = await world.asked(() => fails(`tab borrow ${tab}`));
    await prompt.click('#no');
    await ended;
    await follow('in a tab of your own', `tab create --url ${site.page(GO)}`);
  },
  async site_denied({ fails, follow }) {
    await world.person.rule({ 'denied.localhost': 'ask' });
    const { prompt, ended } = await world.asked(() => fails('navigate http://denied.localhost'));
    await prompt.click('#no');
    await ended;
    await follow('go elsewhere', 'navigate {page}');
  },
  async stopped_by_user({ agent, fails, follow }) {
    await stop(agent);
    await fails('observe');
    await follow('before you start another session', 'session start');
  },
  async paused_by_user({ fails, follow, agent }) {
    await world.person.order(agent.id, 'pause');
    await fails('observe --timeout 100ms');
    await Promise.all([follow('bsk observe'), world.person.order(agent.id, 'resume')]);
  },
  async interrupted_by_user({ fails, follow, agent }) {
    await world.person.order(agent.id, 'pause');
    await world.person.order(agent.id, 'resume', 'Go on');
    await fails('press Enter');
    await follow('run it again', 'press Enter');
  },
  async cool_down({ fails, follow }) {
    const [tab, other] = [await theirTab(), await world.session()];
    await stop(other);
    await fails(`tab borrow ${tab}`);
    await follow('go on without it', 'observe');
  },
};

async function stop({ id }) {
  const popup = await world.person.popup();
  await popup.click(`#session-${id} button`);
  await popup.until(`!document.getElementById('session-${id}')`);
}

/** The same for errors that need no browser. They get a home of their own, and end with a daemon that answers. */
const WAYS_OUT_AT_HOME = {
  already_running: ['daemon start --foreground', 'bsk daemon stop'],
  no_harness: ['install-skill --yes', '--harness ID', 'install-skill --harness codex'],
  async daemon_not_running({ home, fails, follow }) {
    await home.run(['daemon', 'stop']);
    await fails('status', { BSK_AUTO_START: '0' });
    await follow('bsk daemon start');
  },
  async no_browser({ fails, follow, home }) {
    await fails('session start');
    await follow('bsk browser launch', 'browser launch --headless');
    await home.with({}).text('session', 'start');
  },
  async launch_failed({ fails, follow }) {
    await fails('browser launch', { DISPLAY: '', WAYLAND_DISPLAY: '' });
    await follow('--headless', 'browser launch --headless');
  },
  async port_in_use({ home, fails, follow, t }) {
    const { ws_port: port } = await home.with({}).json('status');
    await home.run(['daemon', 'stop']);
    const holder = createServer().listen(port, '127.0.0.1');
    t.after(() => holder.close());
    await fails('status');
    await follow('bsk daemon start --port 0');
  },
};

/** The reasons whose hints are not followed here, and why. */
const NOT_HERE = {
  'another test follows it': `path_rewritten no_reply sockets_denied pdf_encrypted pdf_without_text out_of_scope
    scope_required secret_in_page secret_unsafe page_tool_failed`,
  'it is the answer of the person, and the way out is to tell them': `change_denied change_unanswered scope_denied
    secret_not_given site_read_only`,
  'only the person or an administrator can act on it': `daemon_unreachable debugger_barred incognito_tab no_home
    rules_unreadable wrong_page`,
  "only the extension's own pages get it": `bad_address bad_code no_capture not_the_person plain_address
    settings_unreadable tab_in_use too_many_attempts too_many_sites unreachable wrong_code`,
  'it is about a release or another version': `bad_archive bad_checksum bad_frame bad_manifest bad_program bad_reply bad_request
    bad_result no_asset no_release_address start_failed unknown_method version_too_old`,
  'it takes a race or a failing browser': `borrow_withdrawn browser_silent capture_unstable change_lost close_failed
    edit_unconfirmed foreign_frame input_interrupted move_failed navigated_during_capture
    prompt_pending tab_taken_back window_not_found`,
  'it takes a hundred tabs or dozens of windows': 'too_many_sessions too_many_tabs',
};

/** `fill` makes the words of a line. */
function means(reason, home, env, fill = (line) => line.split(' ')) {
  let hint;
  const fails = (line, more) => {
    const running = home.run(['--json', ...(Array.isArray(line) ? line : fill(line))], { env: { ...env, ...more } });
    const checked = running.then(({ out }) => {
      assert.equal(JSON.parse(out).data?.reason, reason, out);
      hint = JSON.parse(out).hint;
    });
    return Object.assign(checked, { child: running.child });
  };
  const follow = async (words, ...lines) => {
    assert.ok(hint.includes(words), hint);
    for (const line of lines.length ? lines : [words.replace(/^bsk /, '')]) {
      const said = await home.with(env).text(...fill(line));
      if (line === 'session start')
        await home.with(Object.assign(env, { BSK_SESSION: said })).text('navigate', site.page(GO));
    }
  };
  return { fails, follow };
}

for (const [reason, way] of Object.entries(WAYS_OUT)) {
  test(reason, async () => {
    const show = (html) => world.visit(GO + html);
    const agent = await show(Array.isArray(way) ? way[0] : '');
    const [env, places] = [{ BSK_SESSION: agent.id }, { '{page}': site.page(GO), '{file}': file('a.txt') }];
    const { fails, follow } = means(reason, world.home, env, (line) =>
      line.split(' ').map((word) => places[word] ?? word),
    );
    if (Array.isArray(way)) await fails(way[1]).then(() => follow(...way.slice(2)));
    else await way({ agent, show, fails, follow });
    site.take();
    await world.home.with(env).text('click', '#go');
    assert.deepEqual(site.take(), ['go']);
  });
}

for (const [reason, way] of Object.entries(WAYS_OUT_AT_HOME)) {
  test(reason, async (t) => {
    const home = new Home({ ...(reason === 'no_harness' && { PATH: '/nonexistent' }), BSK_BROWSER_WAIT_MS: '0' });
    t.after(() => home.remove());
    await home.with({}).text('daemon', 'start', '--port', 0);
    const { fails, follow } = means(reason, home, {});
    if (Array.isArray(way)) await fails(way[0]).then(() => follow(...way.slice(1)));
    else await way({ home, fails, follow, t });
    await home.with({}).text('status');
  });
}

test('every reason has its way out here, or says why not', () => {
  const [, table] = /^reasons! \{(.*)/ms.exec(readFileSync(join(ROOT, 'core/api/src/reason.rs'), 'utf8'));
  const all = table
    .replace(/\w+:/g, '')
    .match(/\w+/g)
    .map((name) => name.replace(/\B[A-Z]/g, '_$&').toLowerCase());
  const covered = [
    ...Object.keys({ ...WAYS_OUT, ...WAYS_OUT_AT_HOME }),
    ...Object.values(NOT_HERE).join(' ').split(/\s+/),
  ];
  assert.deepEqual(covered.sort(), all.sort());
});
