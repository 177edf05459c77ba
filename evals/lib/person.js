// Plays the person, over the browser's debugging port.

import { EventEmitter, on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import WebSocket from 'ws';
import { until } from './until.js';
import { EXTENSION } from './wire.js';

/**
 * Runs in the page, and gives an element's middle. A window that has just opened may drop input, or get its size between
 * the press and the release. So in the extension's pages a click that lands elsewhere is stopped, and can be asked after.
 */
function aim(selector) {
  const element = document.querySelector(selector);
  if (!element || element.disabled || !element.checkVisibility()) return null;
  element.scrollIntoView({ block: 'nearest' });
  const isWatched = location.protocol === 'chrome-extension:';
  if (isWatched) {
    let isHit = false;
    const see = (event) => {
      isHit = element.contains(event.target);
      if (isHit) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    addEventListener('click', see, { capture: true, once: true });
    window.aimed = { hasMissed: () => (removeEventListener('click', see, true), !isHit) };
  }
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2, isWatched };
}

/** One tab, window or worker. */
class View {
  constructor(person, targetId, sessionId) {
    Object.assign(this, { person, targetId, sessionId });
  }

  send(method, params) {
    return this.person.send(method, params, this.sessionId);
  }

  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send('Runtime.evaluate', {
      expression,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result.value;
  }

  /** Waits until an expression is truthy, through navigations. */
  until(expression) {
    return until(Object.assign(() => this.evaluate(expression).catch(() => false), { toString: () => expression }));
  }

  /** Clicks with the mouse, once the element is there and enabled. The click may close the window. */
  async click(selector, more = {}) {
    const at = await this.until(`(${aim})(${JSON.stringify(selector)})`);
    const event = (type) =>
      this.send('Input.dispatchMouseEvent', { type, x: at.x, y: at.y, button: 'left', clickCount: 1, ...more });
    await event('mousePressed');
    await event('mouseReleased').catch(() => {});
    if (at.isWatched && (await this.evaluate('window.aimed?.hasMissed()').catch(() => false)))
      await this.click(selector, more);
  }

  /** Two clicks at one place, with the page's reaction to the first in between. `reaction` is an expression. */
  async doubleClick(selector, reaction) {
    const { x, y } = await this.until(`(${aim})(${JSON.stringify(selector)})`);
    await this.evaluate('window.aimed.hasMissed()');
    await this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', x, y });
    await this.click(selector);
    await this.until(reaction);
    for (const type of ['mousePressed', 'mouseReleased'])
      await this.send('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 2 });
    // The engine takes a page's messages in order, and stores what they change before it answers a later change.
    await this.evaluate(`chrome.runtime.sendMessage({ op: 'set', change: {} })`);
  }

  type(text) {
    return this.send('Input.insertText', { text });
  }

  async press(key) {
    const [windowsVirtualKeyCode, text] = { Tab: [9], Enter: [13, '\r'], Escape: [27], End: [35], ' ': [32, ' '] }[
      key
    ] ?? [key.toUpperCase().charCodeAt(0), key];
    for (const type of ['keyDown', 'keyUp'])
      await this.send('Input.dispatchKeyEvent', { type, key, windowsVirtualKeyCode, text }).catch(() => {});
  }

  async screenshot(params) {
    return Buffer.from((await this.send('Page.captureScreenshot', params)).data, 'base64');
  }

  detach() {
    return this.person.send('Target.detachFromTarget', { sessionId: this.sessionId }).catch(() => {});
  }

  close() {
    return this.person.send('Target.closeTarget', { targetId: this.targetId });
  }
}

/** Emits the browser's DevTools events by their names. */
export class Person extends EventEmitter {
  waiting = new Map();
  lastId = 0;
  origin = EXTENSION;

  /** `link` gives what tells the browser's present connection to the relay from the next. */
  async connect(userDataDir, link) {
    this.link = link;
    const [port, path] = readFileSync(join(userDataDir, 'DevToolsActivePort'), 'utf8').split('\n');
    this.port = Number(port);
    this.socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, { maxPayload: 1 << 30 });
    const abandon = (test) =>
      [...this.waiting.values()].filter(test).forEach(({ reject }) => reject(new Error('the target has gone')));
    this.socket.on('close', () => abandon(() => true));
    this.socket.on('message', (data) => {
      const { id, result, error, method, params, sessionId } = JSON.parse(data);
      if (method === 'Target.detachedFromTarget') abandon((call) => call.sessionId === params.sessionId);
      if (method) return this.emit(method, params, sessionId);
      const call = this.waiting.get(id);
      this.waiting.delete(id);
      return error ? call.reject(new Error(`${call.method}: ${error.message}`)) : call.resolve(result);
    });
    await once(this.socket, 'open');
    await this.workerTarget();
    return this;
  }

  send(method, params = {}, sessionId = undefined) {
    const id = ++this.lastId;
    this.socket.send(JSON.stringify({ id, method, params, sessionId }));
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject, method, sessionId }));
  }

  async targets(part = '') {
    return (await this.send('Target.getTargets')).targetInfos.filter(({ url }) => url.includes(part));
  }

  async attach(targetId) {
    return new View(this, targetId, (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId);
  }

  /** Waits for a page whose URL has this part. */
  async view(part) {
    const { targetId } = await until(async () => (await this.targets(part)).find(({ type }) => type === 'page'));
    const view = await this.attach(targetId);
    await view.until(`location.href.includes(${JSON.stringify(part)}) && document.readyState === 'complete'`);
    return view;
  }

  /** The view of a tab, by Chrome's tab id. */
  async viewOf(tabId) {
    return this.attach((await this.chrome('debugger.getTargets')).find((target) => target.tabId === tabId).id);
  }

  workerTarget() {
    return until(async () =>
      (await this.targets('/worker.js')).find(
        ({ type, url }) => type === 'service_worker' && url.startsWith(this.origin),
      ),
    );
  }

  /** Attaches to a worker that runs. One that has just been stopped stays listed for a moment. */
  worker() {
    return until(async () => {
      const worker = await this.attach((await this.workerTarget()).targetId).catch(() => null);
      if (await worker?.evaluate('typeof chrome?.tabs === "object"').catch(() => false)) return worker;
      await worker?.detach();
    });
  }

  /** Runs a script in the extension's worker. A worker with a debugger on it cannot stop, so this does not stay. */
  async inWorker(expression) {
    const worker = await this.worker();
    return worker.evaluate(expression).finally(() => worker.detach());
  }

  /**
   * Puts a function between the engine and the debugger, until it calls `restore()`. Its source may use `target`, `method`
   * and `params`, and `send()`, which passes the message on, or another one to the same target.
   */
  interceptDebugger(body) {
    return this.inWorker(`{
    const api = chrome.debugger, { sendCommand } = api, restore = () => (api.sendCommand = sendCommand), state = {};
    api.sendCommand = async (target, method, params) => {
      const send = (name = method, given = params) => sendCommand.call(api, target, name, given);
      ${body}
    };
  }; 0`);
  }

  /** Closes all pages but one, which keeps the browser open. */
  async closePages() {
    const pages = (await this.targets()).filter(({ type }) => type === 'page');
    const kept = pages.find(({ url }) => url === 'about:blank') ?? pages[0];
    const close = ({ targetId }) => this.send('Target.closeTarget', { targetId }).catch(() => {});
    await Promise.all(pages.filter((page) => page !== kept).map(close));
  }

  /** Does with tabs and windows what the person would do with the mouse. */
  chrome(api, ...args) {
    return this.inWorker(`chrome.${api}(...${JSON.stringify(args)})`);
  }

  /** Opens a window of the person's with these pages, and gives its id and those of its tabs once they have loaded. */
  async openWindow(urls, more = {}) {
    const { id, tabs } = await this.chrome('windows.create', { url: urls, ...more });
    await until(
      async () => (await this.chrome('tabs.query', { windowId: id, status: 'complete' })).length === urls.length,
    );
    return { id, tabs: tabs.map((tab) => tab.id) };
  }

  async windows() {
    return (await this.chrome('windows.getAll')).map(({ id }) => id);
  }

  /** Runs a script in a tab, as the person's own doing. */
  async inTab(tabId, expression) {
    const view = await this.viewOf(tabId);
    return view.evaluate(expression).finally(() => view.detach());
  }

  /** Kills a tab's process. */
  async crash(tabId) {
    const view = await this.viewOf(tabId);
    await Promise.race([view.send('Page.crash').catch(() => {}), once(this, 'Inspector.targetCrashed')]);
  }

  /** A window's tabs in order, with their pins and the looks of their groups. */
  async tabs(windowId) {
    const [tabs, groups] = await this.inWorker(
      `Promise.all([chrome.tabs.query({ windowId: ${windowId} }), chrome.tabGroups.query({})])`,
    );
    return tabs.map(({ id, title, pinned, groupId }) => {
      const group = groups.find((each) => each.id === groupId);
      return { id, title, pinned, group: group && `${group.title} ${group.color}` };
    });
  }

  saveDownloadsIn(downloadPath) {
    return this.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath, eventsEnabled: true });
  }

  /** Resolves when the next download of the browser's own is complete. */
  async downloaded() {
    for await (const [{ state }] of on(this, 'Browser.downloadProgress')) if (state === 'completed') return;
  }

  /** Presses Reload on the extensions page, or changes a setting there, which also reloads. */
  async reloadExtension(change) {
    const [{ targetId: old }, id] = [await this.workerTarget(), new URL(this.origin).host];
    await this.send('Target.createTarget', { url: 'chrome://extensions/', newWindow: true });
    const page = await this.view('chrome://extensions');
    const action = change
      ? `updateExtensionConfiguration(${JSON.stringify({ extensionId: id, ...change })})`
      : `reload('${id}')`;
    await page.evaluate(`chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })
      .then(() => chrome.developerPrivate.${action})`);
    await until(async () => (await this.workerTarget()).targetId !== old);
    await page.close();
  }

  async stopWorker() {
    let link;
    // One that has just been stopped stays listed for a moment.
    await until(async () => {
      const { targetId } = await this.workerTarget();
      link = await this.link();
      return this.send('Target.closeTarget', { targetId }).catch(() => false);
    });
    // Until the relay has noticed, it would hand a command to the worker that is ending.
    if (link) await until(async () => (await this.link()) !== link);
  }

  /** The options page, in a window of its own. */
  async options() {
    const { targetId } = await this.send('Target.createTarget', {
      url: `${this.origin}/options.html`,
      newWindow: true,
    });
    const view = await this.attach(targetId);
    await view.until('document.querySelector("#rules") && !document.body.hidden');
    return view;
  }

  /** The popup's page, in a window of its own. */
  async popup() {
    const view = await this.attach(
      (await this.send('Target.createTarget', { url: `${this.origin}/popup.html`, newWindow: true })).targetId,
    );
    await view.until('document.querySelector("#versions").textContent');
    return view;
  }

  /** The side panel's page, in a window of its own. */
  async panel() {
    const { targetId } = await this.send('Target.createTarget', { url: `${this.origin}/panel.html`, newWindow: true });
    const view = await this.attach(targetId);
    await view.until('document.querySelector("#state").textContent');
    return view;
  }

  /** Presses `pause`, `take-over`, `resume` or `stop` on a session in the popup, and waits until it has been obeyed. */
  async order(session, button, note = '') {
    const [popup, card] = [await this.popup(), `#session-${session}`];
    await popup.until(`document.querySelector('${card} input').value = ${JSON.stringify(note)}, true`);
    await popup.click(`${card} .${button}`);
    await popup.until(`!document.querySelector('${card} .${button}')?.checkVisibility()`);
    await popup.close();
  }

  /** Waits for a prompt. Its buttons are `#yes` and `#no`. */
  async prompt(hash = '') {
    const view = await this.view(`/prompt.html${hash}`);
    await view.until('!document.body.hidden');
    return view;
  }

  promptsGone() {
    return until(async () => !(await this.targets('/prompt.html')).length);
  }

  /** Enters a relay's address and a code in the popup, and gives its complaint, if any. */
  async pair(address, code) {
    const popup = await this.popup();
    await popup.click('#open-relay');
    await popup.evaluate(`address.value = ${JSON.stringify(address)}; code.value = ${JSON.stringify(code)}`);
    await popup.click('#pair');
    await popup.until('!pair.disabled && (!failure.hidden || code.value === "")');
    return popup.evaluate('failure.textContent').finally(() => popup.close());
  }

  /** Adds site rules on the options page. `*` stands for all other sites. */
  async rule(rules) {
    const page = await this.options();
    for (const [site, access] of Object.entries(rules)) {
      if (site === '*') {
        await page.evaluate(
          `{ const menu = document.getElementById('default'); menu.value = '${access}'; menu.dispatchEvent(new Event('change')) }`,
        );
        await page.until(`chrome.storage.local.get('rules').then(({ rules }) => rules.default === '${access}')`);
      } else {
        await page.evaluate(`site.value = ${JSON.stringify(site)}; access.value = '${access}'`);
        await page.click('#add');
        await page.until('site.value === ""');
      }
    }
    await page.close();
  }

  /** Sets switches in the popup, by the ids of their inputs. */
  async set(switches) {
    const popup = await this.popup();
    for (const [id, on] of Object.entries(switches)) {
      if ((await popup.evaluate(`document.getElementById('${id}').checked`)) !== on) await popup.click(`#${id}`);
      await popup.until(`document.getElementById('${id}').checked === ${on}`);
    }
    await popup.close();
  }
}
