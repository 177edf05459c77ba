// Watches the page change, so that commands can wait on events and not on the clock.

import { noteChurn } from './churn.js';
import { lifetime } from './dom.js';
import { isInScrolledList } from './long-lists.js';
import { LATE_FRAME_MS, animations, firstEnd, hasSpinner, noteRestyling, scrolledAt } from './motion.js';
import { noteNotices } from './notices.js';
import { spoilAllParts, spoilPart } from './parts.js';
import { inNextFrame, nextFrame, nextTurn, tasksDone } from './scheduling.js';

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
/** @type {Set<ShadowRoot>} Their animations are not among the document's. */
const shadowRoots = new Set();
/** Whether the engine is yet to hear that the page has changed by itself since it looked. */
let isLookedAt = false;

/** @type {(() => boolean) | null} Whether the frame after the action's click has come, and has left nothing to follow. */
let isClickSpent = null;

/** When something last changed that had been still. */
let movedAt = 0;

/**
 * Says whether the change is the action's.
 * @param {Node} node
 * @param {number} now
 */
function noteChange(node, now) {
  const [isOwn, lastOwn] = [now > actionEnd, restless.get(node) ?? -Infinity];
  const isReaction = !isOwn && actionStart - lastOwn >= RESTLESS_MS;
  spoilPart(node);
  if (isOwn) restless.set(node, now);
  if (isReaction) reactions++;
  if (now - lastOwn >= RESTLESS_MS) movedAt = now;
  for (const wake of waiters) wake();
  return isReaction;
}

const observer = new MutationObserver((all) => {
  const [now, records] = [performance.now(), all.slice(0, 500)];
  if (records.length < all.length) spoilAllParts();
  for (const { target, attributeName } of records) {
    if (attributeName === 'style') noteRestyling(target);
    if (noteChange(target, now) && attributeName === 'style') restyled = true;
  }
  // A grid that is being scrolled through changes all its rows at each step, and none of them is news.
  const news = records.filter(({ target }) => !isInScrolledList(target));
  noteChurn(news, now > actionEnd);
  noteNotices(news);
  if (isLookedAt && now > actionEnd) {
    isLookedAt = false;
    globalThis.bskSignal?.('stirred');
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
  if (root instanceof ShadowRoot) shadowRoots.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterDataOldValue: true });
  root.addEventListener('scroll', onScroll, { capture: true, passive: true, signal: lifetime.signal });
}

export function beginAction() {
  [actionStart, actionEnd, reactions, scrolled] = [performance.now(), performance.now() + ACTION_MS, 0, null];
  [restyled, isClickSpent] = [false, null];
}

/** @param {() => boolean} hasScheduled Whether the page has left work for later since the press. */
export function noteRelease(hasScheduled) {
  let atFrame = -1;
  inNextFrame(() => (atFrame = reactions));
  isClickSpent = () => atFrame === reactions && !restyled && !scrolled && !hasScheduled();
}

export const actionStartedAt = () => actionStart;

/** Notes that the engine has looked. */
export function noteLook() {
  for (const root of shadowRoots) if (!root.isConnected) shadowRoots.delete(root);
  isLookedAt = true;
}

/** Whether the page says or shows that it is at work. */
export const isLoading = () =>
  [...document.querySelectorAll('[aria-busy=true]')].some((each) => each.checkVisibility()) || hasSpinner();

/** @type {Probe['stillFor']} */
export const stillFor = () => (isLoading() ? 0 : Math.round(performance.now() - movedAt));

export function endAction() {
  actionEnd = performance.now();
  dispatchEvent(new Event('bsk-end'));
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
export async function watchFrame(ms, isLocal) {
  actionEnd = performance.now() + ms;
  const [before, isSpent] = [reactions, isLocal && isClickSpent];
  isClickSpent = null;
  const frame = nextFrame(restyled ? Math.min(LATE_FRAME_MS, ms) : undefined).then(nextTurn);
  await (isSpent ? Promise.race([frame, tasksDone().then(() => isSpent() || frame)]) : frame);
  const range = scrolled ? scrolled.scrollHeight - scrolled.clientHeight : 0;
  return {
    reactions: [before, reactions],
    isRestyled: restyled,
    animationLeft: firstEnd(animations(SHOWS, [document, ...shadowRoots])),
    scrolls,
    scrolled: scrolled && [Math.round(scrolled.scrollLeft), Math.round(scrolled.scrollTop), range],
  };
}
