// Watches the page change, so that commands can wait on events and not on the clock.

import { lifetime, nextFrame, nextTurn } from './dom.js';
import { LATE_FRAME_MS, animations, firstEnd, noteRestyling, scrolledAt } from './motion.js';

/** @import { Probe } from './api.js' */

/** How long a node that changed on its own is taken to go on doing so. */
const RESTLESS_MS = 3000;
/** How long an action stays open if nobody asks about it. */
const ACTION_MS = 3000;
const SHOWS = /^(opacity|visibility|transform|translate|(max)?height)/i;

/** @type {WeakMap<Node, number>} When a node last changed while no action ran. */
const restless = new WeakMap();
/** @type {Set<() => void>} */
const waiters = new Set();
let [actionStart, actionEnd, scrolls] = [0, 0, 0];
/** Counts the changes that are the action's. */
let reactions = 0;
/** Whether one of them was to an inline style. */
let restyled = false;
/** @type {Element | null} */
let scrolled = null;

/**
 * @param {Node} node
 * @param {number} now
 */
function noteChange(node, now) {
  if (now > actionEnd) restless.set(node, now);
  else if (!(actionStart - (restless.get(node) ?? -Infinity) < RESTLESS_MS)) reactions++;
  for (const wake of waiters) wake();
}

const observer = new MutationObserver((records) => {
  const now = performance.now();
  for (const { target, attributeName } of records.slice(0, 500)) {
    const before = reactions;
    if (attributeName === 'style') noteRestyling(target);
    noteChange(target, now);
    restyled ||= attributeName === 'style' && reactions > before;
  }
});
lifetime.signal.addEventListener('abort', () => observer.disconnect());

/** @param {Event} event */
function onScroll({ target }) {
  const element = target instanceof Element ? target : document.documentElement;
  scrolledAt.set(element, performance.now());
  [scrolled, scrolls] = [element, scrolls + 1];
  noteChange(element, performance.now());
}

/** @param {Document | ShadowRoot} root */
export function watchRoot(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  root.addEventListener('scroll', onScroll, { capture: true, passive: true, signal: lifetime.signal });
}

export function beginAction() {
  [actionStart, actionEnd, reactions, scrolled] = [performance.now(), performance.now() + ACTION_MS, 0, null];
  restyled = false;
}

export function endAction() {
  actionEnd = performance.now();
}

/** @type {Probe['changed']} */
export function changed(ms, onlyReactions) {
  if (onlyReactions) actionEnd = performance.now() + ms;
  return new Promise((resolve) => {
    /** @param {boolean} happened */
    const end = (happened) => {
      waiters.delete(wake);
      clearTimeout(timer);
      resolve(happened);
    };
    const wake = () => (!onlyReactions || reactions > 0) && end(true);
    const timer = setTimeout(end, ms, false);
    waiters.add(wake);
    if (onlyReactions) wake();
  });
}

/** @type {Probe['watchFrame']} */
export async function watchFrame(ms) {
  actionEnd = performance.now() + ms;
  const before = reactions;
  await nextFrame(restyled ? Math.min(LATE_FRAME_MS, ms) : undefined).then(nextTurn);
  const range = scrolled ? scrolled.scrollHeight - scrolled.clientHeight : 0;
  return {
    reactions: [before, reactions],
    isRestyled: restyled,
    animationLeft: firstEnd(animations(SHOWS)),
    scrolls,
    scrolled: scrolled && [Math.round(scrolled.scrollLeft), Math.round(scrolled.scrollTop), range],
  };
}
