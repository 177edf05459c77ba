// Runs in the page's own world, before its scripts. It stands between the page and the browser's own boxes and
// clipboard: what the agent causes is prevented or reported, and what the person causes goes through.
//
// It is no security boundary. A page that tries can get round it, and then meets Chrome's usual checks.

import { hook, hookSetter, life } from './hooking.js';
import { hookListeners, tellListeners } from './hooks-listeners.js';

const PERSONS_TURN_MS = 30_000;
const MAX_COPIED_CHARS = 8_000_000;
const WEB_SCHEMES = /^(https?|about|blob|data|javascript|file|filesystem|view-source|edge|chrome[a-z-]*):/i;
const MODIFIERS = /^(Alt|Control|Meta|Shift)/;
const listening = { capture: true, signal: life.signal };
const report = Reflect.get(window, 'bskHooks');
const { stringify } = JSON;
let personsUntil = 0;

const isAgents = () => !life.signal.aborted && Date.now() > personsUntil;
/** @type {(kind: string, state: string, detail?: string) => void} */
const tell = (kind, state, detail = '') => report(stringify({ box: { kind, state, detail: detail.slice(0, 300) } }));
/** @param {string} name */
const refusal = (name) => Promise.reject(new DOMException('The request was not allowed.', name));

/** @type {typeof hook} */
const hookForAgent = (owner, name, instead) =>
  hook(owner, name, (real, given, self) => (isAgents() ? instead(real, given, self) : real()));
/** @param {string} name */
const prototypeOf = (name) => Reflect.get(window, name)?.prototype;

/** The probe cancels the question while it is watching the agent's input. */
function noteWhoActs(/** @type {Event & Partial<KeyboardEvent>} */ { isTrusted, code, altKey }) {
  if (!isTrusted) return;
  const isPersons = dispatchEvent(new Event('bsk-who', { cancelable: true }));
  personsUntil = isPersons ? Date.now() + PERSONS_TURN_MS : 0;
  // Keys with Alt are the system's and the browser's shortcuts, such as the one that leads to the debugging bar.
  if (code !== undefined && (altKey || MODIFIERS.test(code))) return;
  // The engine knows what it has sent, and takes any other press for the person's.
  report(stringify({ pressed: { code, is_watched: !isPersons } }));
}

/** @param {unknown} url */
function stopsAppLink(url) {
  const { href = '' } = URL.parse(String(url), location.href) ?? {};
  const isStopped = href !== '' && !WEB_SCHEMES.test(href) && isAgents();
  if (isStopped) tell('app_link', 'prevented', href);
  return isStopped;
}

/** @param {Window} view */
const hookPrint = (view) => hookForAgent(view, 'print', () => tell('print', 'prevented'));

function hookWindows() {
  hookPrint(window);
  hook(window, 'open', (real, [url]) => {
    if (stopsAppLink(url)) return null;
    const opened = real();
    try {
      if (opened && opened !== window) hookPrint(opened);
    } catch {
      // It is another site's.
    }
    return opened;
  });
  /** @param {NavigateEvent} event */
  const stop = (event) => event.cancelable && stopsAppLink(event.destination.url) && event.preventDefault();
  globalThis.navigation?.addEventListener('navigate', stop, listening);
  /** @param {Event} event */
  const stopInNewTab = (event) => {
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement);
    if (link && !event.defaultPrevented && stopsAppLink(link.href)) event.preventDefault();
  };
  addEventListener('click', stopInNewTab, { signal: life.signal });
}

/** A frame's own `navigate` event does not come for the address that its element is given. */
function hookFrames() {
  const frames = HTMLIFrameElement.prototype;
  hook(frames, 'setAttribute', (real, [name, url]) => (name === 'src' && stopsAppLink(url) ? undefined : real()));
  hookSetter(frames, 'src', (real, [url]) => (stopsAppLink(url) ? undefined : real()));
}

/** @param {[string, string][]} entries */
function copy(entries) {
  const content = entries.filter(([type, text]) => text && (type.startsWith('text/') || type.endsWith('json')));
  const message = stringify({ copied: Object.fromEntries(content) });
  if (message.length > MAX_COPIED_CHARS) throw new DOMException('That is too much to copy.', 'NotAllowedError');
  report(message);
}

function hookClipboard() {
  const clipboard = prototypeOf('Clipboard');
  hookForAgent(clipboard, 'writeText', async (_, [text]) => copy([['text/plain', String(text)]]));
  hookForAgent(clipboard, 'write', async (_, /** @type {ClipboardItem[][]} */ [[item]]) => {
    /** @type {(type: string) => Promise<[string, string]>} */
    const read = async (type) => [type, await (await item.getType(type)).text()];
    copy(await Promise.all(item.types.filter((type) => !type.startsWith('image/')).map(read)));
  });
  for (const name of ['read', 'readText'])
    hookForAgent(clipboard, name, () => (tell('clipboard', 'prevented'), refusal('NotAllowedError')));
  hookForAgent(Document.prototype, 'execCommand', (real, [command], /** @type {Document} */ page) => {
    const type = String(command).toLowerCase();
    if (type !== 'copy' && type !== 'cut') return real();
    const [clipboardData, focused] = [new DataTransfer(), page.activeElement ?? page.documentElement];
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    if (focused.dispatchEvent(event)) {
      copy([['text/plain', focused.matches('[type=password i]') ? '' : String(page.getSelection())]]);
      if (type === 'cut') real(['delete']);
    } else copy(clipboardData.types.map((format) => [format, clipboardData.getData(format)]));
    return true;
  });
}

/**
 * Reports a request from when the browser will have to ask until it is `over`.
 * @param {string} name
 * @param {Promise<unknown>} over
 */
async function asks(name, over) {
  const status = await navigator.permissions.query({ name: /** @type {PermissionName} */ (name) }).catch(() => null);
  if (status && status.state !== 'prompt') return;
  tell('permission', 'opened', name);
  await over.catch(() => {});
  tell('permission', 'closed', name);
}

function hookPermissions() {
  for (const name of ['getCurrentPosition', 'watchPosition']) {
    hook(prototypeOf('Geolocation'), name, (real, [found, failed, ...rest]) => {
      if (typeof found !== 'function') return real();
      const { promise, resolve } = Promise.withResolvers();
      /** @type {(then: any) => (outcome: unknown) => unknown} */
      const ending = (then) => (outcome) => (resolve(null), then?.(outcome));
      asks('geolocation', promise);
      return real([ending(found), ending(failed), ...rest]);
    });
  }
  /** @type {[object | undefined, string, string][]} */
  const requests = [
    [window.Notification, 'requestPermission', 'notifications'],
    [prototypeOf('PushManager'), 'subscribe', 'notifications'],
    [prototypeOf('MediaDevices'), 'getUserMedia', 'microphone'],
    [prototypeOf('MediaDevices'), 'getDisplayMedia', 'screen sharing'],
    [Navigator.prototype, 'requestMIDIAccess', 'midi'],
    [prototypeOf('USB'), 'requestDevice', 'a USB device'],
    [prototypeOf('HID'), 'requestDevice', 'an input device'],
    [prototypeOf('Bluetooth'), 'requestDevice', 'a Bluetooth device'],
    [prototypeOf('Serial'), 'requestPort', 'a serial port'],
  ];
  for (const [owner, method, name] of requests) {
    hook(owner, method, (real, [wanted]) => {
      const answer = real();
      asks(name === 'microphone' && wanted?.video ? 'camera' : name, answer);
      return answer;
    });
  }
}

function hookPasskeys() {
  for (const name of ['get', 'create']) {
    hook(prototypeOf('CredentialsContainer'), name, (real, [options]) => {
      // A conditional request only offers passkeys in a field's suggestions.
      if (!options?.publicKey || options.mediation === 'conditional') return real();
      const dismissal = new AbortController();
      const dismiss = () => dismissal.abort(new DOMException('The request was dismissed.', 'NotAllowedError'));
      addEventListener('bsk-dismiss', dismiss, { once: true });
      tell('passkey', 'opened');
      const signal = AbortSignal.any([dismissal.signal, options.signal ?? []].flat());
      return real([{ ...options, signal }]).finally(() => tell('passkey', 'closed'));
    });
  }
}

/** The open picker becomes a file input, which `upload` can fill. */
function hookPickers() {
  hookForAgent(window, 'showOpenFilePicker', (_, [options]) => {
    const input = Object.assign(document.createElement('input'), { type: 'file', multiple: !!options?.multiple });
    const granted = async () => 'granted';
    /** @param {File} file */
    const handleOf = (file) => ({
      kind: 'file',
      name: file.name,
      getFile: async () => file,
      queryPermission: granted,
      requestPermission: granted,
      isSameEntry: async () => false,
      createWritable: () => refusal('NotAllowedError'),
    });
    return new Promise((resolve) => {
      input.addEventListener('change', () => resolve([...(input.files ?? [])].map(handleOf)));
      addEventListener('bsk-end', () => input.files?.length || resolve(refusal('AbortError')), { once: true });
      input.click();
    });
  });
  hookForAgent(window, 'showSaveFilePicker', () => (tell('save_picker', 'prevented'), refusal('AbortError')));
  hookForAgent(window, 'showDirectoryPicker', () => (tell('folder_picker', 'prevented'), refusal('AbortError')));
}

/**
 * A file that a script makes cannot have a relative path. So the probe names a folder's files by their paths, which is
 * also what a form sends, and this gives the page's scripts the usual view of them.
 * @param {Event} event
 */
function showPaths(event) {
  for (const file of Reflect.get(event, 'dataTransfer')?.files ?? []) {
    const [path, name] = [file.name, file.name.split('/').pop()];
    Object.defineProperties(file, { webkitRelativePath: { value: path }, name: { value: name } });
  }
}

const [tellUnwritten, end] = [() => tell('save_picker', 'opened'), () => life.abort()];
function listen() {
  addEventListener('bsk-listeners', tellListeners, listening);
  addEventListener('bsk-folder', showPaths, listening);
  addEventListener('bsk-unwritten', tellUnwritten, listening);
  for (const type of ['pointerdown', 'keydown']) addEventListener(type, noteWhoActs, listening);
  addEventListener('bsk-off', end, listening);
}

export function installHooks() {
  Reflect.deleteProperty(window, 'bskHooks');
  if (typeof report !== 'function') return;
  // The hooks of an earlier attachment give way.
  dispatchEvent(new Event('bsk-off'));
  listen();
  // `document.open()`, with which editors fill their frames, takes all listeners away.
  const rewriting = new MutationObserver(listen);
  rewriting.observe(document, { childList: true });
  life.signal.addEventListener('abort', () => rewriting.disconnect());
  for (const install of [hookWindows, hookFrames, hookClipboard, hookPermissions, hookPasskeys, hookPickers]) install();
  hookListeners();
  if (!document.documentElement) report('early');
}
