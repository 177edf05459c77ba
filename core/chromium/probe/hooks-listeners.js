// Runs in the page's own world, and sees which elements listen for presses. `listening.js` asks for them.

import { hook, hookSetter } from './hooking.js';

const { getRootNode, dispatchEvent: dispatch } = Node.prototype;

/** @type {Set<WeakRef<Element>>} The elements that listen for presses, until the probe has been told. */
const untold = new Set();

export function hookListeners() {
  const [presses, seen] = [['click', 'dblclick', 'mousedown', 'pointerdown'], new WeakSet()];
  /** @type {(target: unknown, listener: unknown) => void} */
  const note = (target, listener) => {
    if (!listener || !(target instanceof Element) || seen.has(target)) return;
    seen.add(target);
    untold.add(new WeakRef(target));
  };
  hook(EventTarget.prototype, 'addEventListener', (real, [type, listener], self) => {
    if (presses.includes(type)) note(self, listener);
    return real();
  });
  for (const owner of [HTMLElement.prototype, SVGElement.prototype])
    for (const type of presses)
      hookSetter(owner, `on${type}`, (real, [listener], self) => (note(self, listener), real()));
}

/**
 * From outside a closed shadow root, an event in it would seem to be at its host.
 * @type {(root: Node) => boolean}
 */
const isOpen = (root) => !(root instanceof ShadowRoot) || (root.mode === 'open' && isOpen(getRootNode.call(root.host)));

export function tellListeners() {
  for (const reference of untold) {
    const element = reference.deref();
    if (element && !element.isConnected) continue;
    untold.delete(reference);
    if (element && isOpen(getRootNode.call(element)))
      dispatch.call(element, new Event('bsk-listening', { composed: true }));
  }
}
