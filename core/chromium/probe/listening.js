// The elements that listen for presses. `hooks-listeners.js` sees them begin to, and DevTools knows the earlier ones.

import { spoilPart } from './parts.js';

/** @type {WeakSet<Element>} */
export const listening = new WeakSet();

/** @param {EventTarget} target */
export function listens(target) {
  if (!(target instanceof Element) || listening.has(target)) return;
  listening.add(target);
  spoilPart(target);
}

/** Asks the hooks for the new ones. They answer at once, with an event at each. */
export function askForListeners() {
  const hear = (/** @type {Event} */ event) => listens(event.composedPath()[0]);
  addEventListener('bsk-listening', hear, true);
  dispatchEvent(new Event('bsk-listeners'));
  removeEventListener('bsk-listening', hear, true);
}
