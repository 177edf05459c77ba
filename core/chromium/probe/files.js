// Files going into a page and coming out of it, without a path on any disk.

import { addressOf, lifetime } from './dom.js';
import { announceChange } from './fields.js';
import { held } from './refs.js';

/** @import { PageDownload, Probe } from './api.js' */

/** @type {Blob[]} Chrome keeps large blobs on disk, so the bytes do not pile up in the page. */
let parts = [];
/**
 * `caught` has what the page has asked for and the engine has not taken, and `blob` is the file that is being read.
 * @type {{ stop: AbortController, caught: Promise<[PageDownload, Blob?]>[], onCaught?: () => void, blob?: Blob } | null}
 */
let download = null;

export function dropParts() {
  parts = [];
}

/** @param {string} base64 */
export function addPart(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  parts.push(new Blob([bytes]));
}

/** @type {Probe['giveFiles']} */
export function giveFiles(handle, manifest, drop) {
  const [element, all, dataTransfer] = [held(handle), new Blob(parts), new DataTransfer()];
  let start = 0;
  for (const [name, type, size] of manifest)
    dataTransfer.items.add(new File([all.slice(start, (start += size))], name, { type }));
  dropParts();
  if (element instanceof HTMLInputElement && element.type === 'file') {
    if (element.webkitdirectory) dispatchEvent(new DragEvent('bsk-folder', { dataTransfer }));
    element.files = dataTransfer.files;
    const taken = element.files.length === manifest.length;
    announceChange(element);
    return taken;
  }
  const { x, y, width, height } = element.getBoundingClientRect();
  const init = {
    dataTransfer,
    clientX: x + width / 2,
    clientY: y + height / 2,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  /** @param {string} type */
  const accepts = (type) => !element.dispatchEvent(new DragEvent(type, init));
  return drop && ['dragenter', 'dragover', 'drop'].map(accepts).slice(1).includes(true);
}

/**
 * Until `endDownload`, keeps what would open in a new tab in this one, where its response can be caught, and takes
 * downloads that the page made itself.
 * @param {number} ms
 */
export function beginDownload(ms) {
  endDownload();
  download = { stop: new AbortController(), caught: [] };
  const own = download;
  const signal = AbortSignal.any([own.stop.signal, lifetime.signal, AbortSignal.timeout(ms)]);
  /** @param {Event} event */
  const retarget = (event) => {
    const link = event
      .composedPath()
      .find((each) => each instanceof Element && each.matches(event.type === 'submit' ? 'form' : 'a[href]'));
    const target = link instanceof Element && link.getAttribute('target');
    if (!(link instanceof Element) || !target || !/^_(blank|new)$/i.test(target)) return;
    link.setAttribute('target', '_self');
    setTimeout(() => link.setAttribute('target', target));
  };
  for (const type of ['click', 'submit']) addEventListener(type, retarget, { capture: true, signal });
  let links = 0;
  /** @param {NavigateEvent} event */
  const take = (event) => {
    const [name, { url }] = [event.downloadRequest, event.destination];
    if (/^(blob|data):/.test(url)) {
      event.preventDefault();
      /** @type {(blob: Blob) => [PageDownload, Blob]} */
      const made = (blob) => [
        { name: name ?? '', url: '', size: blob.size, mimeType: blob.type, isHeldBack: false },
        blob,
      ];
      own.caught.push(fetch(url).then(async (response) => made(await response.blob())));
    } else if (name !== null) {
      // For a second link, the browser would ask the person whether the site may download several files.
      const isHeldBack = links++ > 0;
      if (isHeldBack) event.preventDefault();
      own.caught.push(Promise.resolve([{ name, url, size: null, mimeType: '', isHeldBack }]));
    }
    if (own.caught.length) own.onCaught?.();
  };
  globalThis.navigation?.addEventListener('navigate', take, { signal });
}

/**
 * Keeps the body for `readDownload`, unless its `size` is over the limit.
 * @param {string} url
 * @param {RequestInit} init
 * @param {(response: Response) => number} limitFor
 */
export async function fetchAndKeep(url, init, limitFor) {
  endDownload();
  const own = (download = { stop: new AbortController(), caught: [], blob: new Blob() });
  const response = await fetch(url, { ...init, signal: own.stop.signal });
  const [limit, isSized] = [limitFor(response), response.body && !response.headers.has('content-encoding')];
  let size = isSized ? Number(response.headers.get('content-length')) : 0;
  if (size <= limit) {
    size = 0;
    const counter = new TransformStream({
      transform: (chunk, next) => ((size += chunk.length) > limit ? next.terminate() : next.enqueue(chunk)),
    });
    own.blob = await new Response(response.body?.pipeThrough(counter)).blob();
  }
  return { response, size };
}

/** @type {Probe['fetchFile']} */
export async function fetchFile(url, limit) {
  try {
    const mode = url.startsWith('data:') ? 'cors' : 'same-origin';
    const { response, size } = await fetchAndKeep(url, { mode }, ({ ok }) => (ok ? limit : -1));
    return {
      status: response.status,
      url: response.url.slice(0, 2000),
      mimeType: response.headers.get('content-type') ?? '',
      disposition: response.headers.get('content-disposition') ?? '',
      size,
    };
  } catch {
    return null;
  }
}

/** @type {Probe['embeddedAddress']} */
export function embeddedAddress(handle) {
  const element = held(handle);
  return (element.matches('embed,object,iframe') && addressOf(element)) || null;
}

/** @type {Probe['caughtDownload']} */
export async function caughtDownload() {
  const own = download;
  if (own && !own.caught.length) await new Promise((resolve) => (own.onCaught = () => resolve(null)));
  const [caught = null, blob] = (await own?.caught.shift()) ?? [];
  if (own) own.blob = blob;
  return caught;
}

/** @type {Probe['readDownload']} */
export function readDownload(start, length) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([download?.blob?.slice(start, start + length) ?? '']));
  return new Promise((resolve, reject) => {
    reader.addEventListener('load', () => resolve(String(reader.result).split(',')[1] ?? ''));
    reader.addEventListener('error', () => reject(reader.error));
  });
}

export function endDownload() {
  download?.stop.abort();
  download?.onCaught?.();
  download = null;
}
