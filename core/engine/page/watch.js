// Watches the page change, so that commands can wait on events and not on the clock.

import { lifetime, lineage, nextFrame, nextTurn } from './dom.js';

/** How long a node that changed on its own is taken to go on doing so. */
const RESTLESS_MS = 3000;
/** Chrome's debugging bar slides in anew after each navigation. Until then, the viewport's end is not to be trusted. */
const BAR = { px: 64, ms: 500 };
/** A slide that a script drives starts so slowly that a frame or two may show no step. */
const SLIDE_FRAMES = 4;
/**
 * A busy machine draws late, and so does a minimised window. Nothing moves until then, which is no sign of rest. A page
 * that has not been drawn for this long may never be, like a child frame that is out of view.
 */
const LATE_FRAME_MS = window === top ? 5000 : 100;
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
/** @typedef {{ x: number, y: number, drawn: number, clock: number }} Sighting */
/** @type {WeakMap<Element, Sighting>} Where an element was, while it has had no chance to move from there. */
const sightings = new WeakMap();
/** How many frames have been drawn while something was sliding, and when it was last restyled. */
let [drawnFrames, restyledAt] = [0, 0];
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
  drawnFrames++;
  for (const [node, frames] of sliding)
    if (frames > 1) sliding.set(node, frames - 1);
    else sliding.delete(node);
  if (sliding.size) requestAnimationFrame(ageSlides);
}

/** @param {Node} node */
function noteSlide(node) {
  restyledAt = performance.now();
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
  const isSliding = () => performance.now() - restyledAt < LATE_FRAME_MS && line.some((each) => sliding.has(each));
  const isScrolled = line.some((each) => now - (nudged.get(each) ?? -Infinity) < 50);
  if (!moving.length && !isSliding() && !isScrolled && now - born > 50) return true;
  // A button that pulses for ever stays where it is, so the centre counts and not the edges.
  const sight = () => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2, drawn: drawnFrames, clock: Number(moving[0]?.animation.currentTime) };
  };
  await nextFrame();
  const before = sightings.get(element) ?? sight();
  await nextFrame();
  const after = sight();
  const hasMoved = Math.hypot(after.x - before.x, after.y - before.y) >= 0.3;
  // A script's step needs a frame, and a new animation's clock stands still until its first one.
  const isTooSoon = (isSliding() && after.drawn === before.drawn) || Math.abs(after.clock - before.clock) < STEP_MS;
  if (isTooSoon && !hasMoved) sightings.set(element, before);
  else sightings.delete(element);
  return !hasMoved && !isTooSoon;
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
