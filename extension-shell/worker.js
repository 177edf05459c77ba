// Starts the engine, passes the browser's events to it, and starts a fresh one if it panics. Every decision is in Rust.

import makeBindings, { WASM } from './engine.js';
import { scripts } from './scripts.js';
import { spool } from './spool.js';

// The engine calls the browser through this object alone.
Object.assign(chrome, { scripts, spool });

const compiled = WebAssembly.compileStreaming(fetch(WASM));
let life = new AbortController();
let startedAt = 0;
/** A panic ends in a trap, which must not be held against the instance that has taken over by then. */
let reportedTraps = 0;
/** Events wait on this in the order in which they came. */
let engine = start(life);

/** @param {AbortController} own */
async function start(own) {
  // An engine that panics as it starts must not spin.
  if (Date.now() - startedAt < 1000) await new Promise((resolve) => setTimeout(resolve, 1000));
  startedAt = Date.now();
  const bindings = makeBindings();
  const { memory } = await bindings({ module_or_path: await compiled });
  Object.assign(globalThis, { engineMemory: memory });
  return bindings.start(own.signal, (message) => {
    reportedTraps++;
    restart(own, message);
  });
}

/**
 * @param {AbortController} failed
 * @param {unknown} why
 */
function restart(failed, why) {
  if (failed.signal.aborted) return;
  console.error('The engine failed and is started again:', why);
  // The console ends with the worker, and this lasts as long as the browser runs.
  chrome.storage.session.set({ last_failure: String(why) }).catch(() => {});
  failed.abort();
  life = new AbortController();
  engine = start(life);
}

/**
 * A trap that was no panic, such as a full stack, leaves the instance just as unsound.
 * @param {unknown} error
 */
function onUncaught(error) {
  const isTrap = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
  if (isTrap && reportedTraps) reportedTraps--;
  else if (isTrap) restart(life, error);
}
addEventListener('error', (event) => onUncaught(event.error));
addEventListener('unhandledrejection', (event) => onUncaught(event.reason));

const EVENTS = {
  'debugger.onEvent': chrome.debugger.onEvent,
  'debugger.onDetach': chrome.debugger.onDetach,
  'tabs.onRemoved': chrome.tabs.onRemoved,
  'tabs.onReplaced': chrome.tabs.onReplaced,
  'tabs.onUpdated': chrome.tabs.onUpdated,
  'tabs.onAttached': chrome.tabs.onAttached,
  'windows.onRemoved': chrome.windows.onRemoved,
  'webNavigation.onCreatedNavigationTarget': chrome.webNavigation.onCreatedNavigationTarget,
  'webNavigation.onCommitted': chrome.webNavigation.onCommitted,
  'webNavigation.onErrorOccurred': chrome.webNavigation.onErrorOccurred,
  'storage.local.onChanged': chrome.storage.local.onChanged,
  'notifications.onClicked': chrome.notifications.onClicked,
  'contextMenus.onClicked': chrome.contextMenus.onClicked,
  // These only have to wake the worker.
  'alarms.onAlarm': chrome.alarms.onAlarm,
  'runtime.onStartup': chrome.runtime.onStartup,
  'runtime.onInstalled': chrome.runtime.onInstalled,
};
/** @type {(name: string) => (...args: unknown[]) => undefined} */
const passOn =
  (name) =>
  (...args) =>
    void engine.then((ready) => ready.event(name, JSON.stringify(args)));
for (const [name, event] of Object.entries(EVENTS)) event.addListener(passOn(name));
chrome.webRequest.onAuthRequired.addListener(passOn('webRequest.onAuthRequired'), {
  urls: ['http://*/*', 'https://*/*'],
});

// A page that is being captured or pointed in holds a port, and restores itself when the port closes.
chrome.runtime.onConnect.addListener((port) => {
  const close = () => port.disconnect();
  life.signal.addEventListener('abort', close);
  port.onDisconnect.addListener(() => life.signal.removeEventListener('abort', close));
});

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  // It is the one thing that a content script may say, and it can only pause a session.
  if (message === 'touched') return passOn('content.touched')(sender.tab?.id);
  const { signal } = life;
  const fail = () => respond(null);
  signal.addEventListener('abort', fail);
  engine
    .then((ready) => ready.message(JSON.stringify(message), JSON.stringify(sender)))
    .then((answer) => respond(JSON.parse(answer)))
    .finally(() => signal.removeEventListener('abort', fail));
  return true;
});
