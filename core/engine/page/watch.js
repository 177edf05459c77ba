// Watches the page change, so that commands can wait on events and not on the clock.

import { lifetime, lineage, nextFrame, nextTurn } from './dom.js';

/** How long a node that changed on its own is taken to go on doing so. */
const RESTLESS_MS = 3000;
/** Chrome's debugging bar slides in anew after each navigation. Until then, the viewport's end is not to be trusted. */
const BAR = { px: 64, ms: 500 };
/** A slide that a script drives starts so slowly that a frame or two may show no step. */
const SLIDE_FRAMES = 4;
/**
 * A busy machine draws late, and so does a minimised window. Nothing moves until then, which is no sign of rest. A child
 * frame that is out of view is never drawn, so it is not waited for.
 */
const LATE_FRAME_MS = window === top ? 1200 : 100;
/** How far an animation's clock must have run for its step to show. */
const STEP_MS = 15;
const MOVES =
  /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|padding|(max|min)?(width|height))/i;

/** @type {WeakMap<Node, number>} When a node last changed while no action ran. */
const restless = new WeakMap();
/** @type {WeakMap<Node, number>} When an element was last scrolled. */
const nudged = new WeakMap();
/** @type {Map<Node, number>} What was restyled in the latest frames, and how many more of them it counts for. */
const sliding = new Map();
/** @type {Set<() => void>} */
const waiters = new Set();
const born = performance.now();
let [actionStart, actionEnd] = [0, 0];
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

function ageSlides() {
  for (const [node, frames] of sliding)
    if (frames > 1) sliding.set(node, frames - 1);
    else sliding.delete(node);
  if (sliding.size) requestAnimationFrame(ageSlides);
}

/** @param {Node} node */
function noteSlide(node) {
  if (!sliding.size) requestAnimationFrame(ageSlides);
  if (sliding.size < 1000) sliding.set(node, 3);
}

const observer = new MutationObserver((records) => {
  const now = performance.now();
  for (const { target, attributeName } of records.slice(0, 500)) {
    const before = reactions;
    if (attributeName === 'style') noteSlide(target);
    noteChange(target, now);
    restyled ||= attributeName === 'style' && reactions > before;
  }
});
lifetime.signal.addEventListener('abort', () => observer.disconnect());

/** @param {Event} event */
function onScroll({ target }) {
  const element = target instanceof Element ? target : document.documentElement;
  nudged.set(element, performance.now());
  scrolled = element;
  noteChange(element, performance.now());
}

/** @param {Document | ShadowRoot} root */
export function watchRoot(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  root.addEventListener('scroll', onScroll, { capture: true, passive: true, signal: lifetime.signal });
}

export function beginAction() {
  [actionStart, actionEnd, reactions, scrolled] = [performance.now(), performance.now() + 3000, 0, null];
  restyled = false;
}

/** @param {RegExp} properties */
function animated(properties) {
  return document.getAnimations().flatMap((animation) => {
    const { effect } = animation;
    const isRunning = animation.playState === 'running' && effect instanceof KeyframeEffect && effect.target;
    const counts =
      isRunning && effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => properties.test(key)));
    return counts
      ? [
          {
            animation,
            target: effect.target,
            ends: Number(effect.getComputedTiming().endTime) - Number(animation.currentTime),
          },
        ]
      : [];
  });
}

/**
 * Whether an element is at rest. Watching it costs two frames, so that is done only when something may be moving it.
 * @param {Element} element
 */
export async function isAtRest(element) {
  const [now, line] = [performance.now(), [...lineage(element)]];
  const moving = animated(MOVES).filter(({ target }) => target && line.includes(target));
  if (moving.some(({ ends }) => ends < 2000)) return false;
  const isDriven = moving.length > 0 || line.some((each) => sliding.has(each));
  if (!isDriven && now - born > 50 && !line.some((each) => now - (nudged.get(each) ?? -Infinity) < 50)) return true;
  // A button that pulses for ever stays where it is, so the centre counts and not the edges.
  const centre = () => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const clock = () => Number(moving[0]?.animation.currentTime);
  const patience = isDriven ? LATE_FRAME_MS : undefined;
  await nextFrame(patience);
  const [[x, y], started, end] = [centre(), clock(), performance.now() + LATE_FRAME_MS];
  // An animation that has just been made stands still until its first frame has been drawn.
  do await nextFrame(patience);
  while (Math.abs(clock() - started) < STEP_MS && performance.now() < end);
  const [laterX, laterY] = centre();
  return Math.hypot(laterX - x, laterY - y) < 0.3;
}

/**
 * Waits while Chrome's bar may yet push this height out of the viewport. Says whether it had to.
 * @param {number} y
 */
export async function waitForBar(y) {
  if (window !== top || y < innerHeight - BAR.px) return false;
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  const left = (navigation?.responseStart ?? 0) + BAR.ms - performance.now();
  if (left > 0) await new Promise((resolve) => setTimeout(resolve, Math.ceil(left)));
  return left > 0;
}

/**
 * Resolves at the next change, or after `ms`. With `ownOnly`, what the page does of its own accord does not count.
 * @param {number} ms
 * @param {boolean} ownOnly
 * @returns {Promise<boolean>}
 */
export function changed(ms, ownOnly) {
  const before = reactions;
  if (ownOnly) actionEnd = performance.now() + ms;
  return new Promise((resolve) => {
    /** @param {boolean} happened */
    const end = (happened) => {
      waiters.delete(wake);
      clearTimeout(timer);
      resolve(happened);
    };
    const wake = () => (!ownOnly || reactions !== before) && end(true);
    const timer = setTimeout(end, ms, false);
    waiters.add(wake);
  });
}

/**
 * Resolves after the first frame in which the page no longer reacts (several, if it may be sliding), or after `ms`.
 * @param {number} ms
 */
export async function quiet(ms) {
  const end = (actionEnd = performance.now() + ms);
  const isAppearing = () =>
    animated(/^(opacity|visibility|transform|translate|(max)?height)/i).some(
      ({ ends }) => ends < end - performance.now(),
    );
  for (let still = 0; (still < (restyled ? SLIDE_FRAMES : 1) || isAppearing()) && performance.now() < end;) {
    const before = reactions;
    await nextFrame(restyled ? Math.min(LATE_FRAME_MS, end - performance.now()) : undefined).then(nextTurn);
    still = before === reactions ? still + 1 : 0;
  }
  actionEnd = performance.now();
  const range = scrolled ? scrolled.scrollHeight - scrolled.clientHeight : 0;
  return {
    reacted: reactions > 0,
    scrolled: scrolled && [scrolled.scrollLeft, scrolled.scrollTop, range].map(Math.round),
  };
}

/** Resolves once a scroll that the wheel started has begun and ended. */
export async function scrolling() {
  for (let still = 0, last = -1, frames = 0; still < 3 && frames < 60; frames++) {
    await nextFrame();
    const latest = scrolled ? (nudged.get(scrolled) ?? 0) : 0;
    [still, last] = [latest === last ? still + 1 : 0, latest];
  }
}
