// What the person sees of the agent in a page: the mark around it, the agent's pointer, and rings. All are animations,
// which change nothing in the DOM.

import { held } from './refs.js';
import { later } from './scheduling.js';
import { labelsOf } from './sight.js';

/** @import { Probe } from './api.js' */

const POINTER_MS = 2000;
/** Drawing it repaints the whole viewport, which would hold up the input. The eye does not notice this delay. */
const POINTER_DELAY_MS = 40;
const RING_PX = 2;
const RING_GAP_PX = 4;
const DOT_PX = 22;

/** @type {Animation | null} */
let veil = null;
/** @type {Animation | null} */
let pointer = null;
let [pointerTimer, pointerHiddenUntil] = [0, 0];
/** @type {Animation[]} */
let highlights = [];

export function readViewport() {
  const ratio = devicePixelRatio * (visualViewport?.scale ?? 1);
  return { width: innerWidth, height: innerHeight, ratio, x: scrollX, y: scrollY };
}

/**
 * Hides the controlled tab's mark. An animation does it without a change to the DOM, and ends by itself.
 * @param {number} ms
 */
export function hideMark(ms) {
  showMark();
  veil = document.documentElement?.animate(
    { visibility: ['hidden', 'hidden'] },
    { pseudoElement: '::after', duration: ms },
  );
  return readViewport();
}

export function showMark() {
  veil?.cancel();
}

/** @type {Probe['highlight']} */
export function highlight(handle, ms) {
  /** @param {string} offset */
  const ring = (offset) => ({ outline: '3px solid #f59e0b', outlineOffset: offset });
  const pulse = matchMedia('(prefers-reduced-motion)').matches ? '3px' : '7px';
  for (const element of [held(handle), ...labelsOf(held(handle)).filter(() => held(handle).clientWidth < 3)]) {
    highlights.push(
      element.animate([ring('3px'), ring(pulse)], { duration: 700, direction: 'alternate', iterations: ms / 700 }),
    );
  }
}

export function unmark() {
  for (const animation of highlights) animation.cancel();
  highlights = [];
  dropPointer();
}

/**
 * Draws a dot where the input goes and a ring around its target. They are the mark's background, so they hide with it.
 * @param {[number, number]} spot
 * @param {Element | null} target
 */
export function showPointer([x, y], target) {
  if (window !== top || performance.now() < pointerHiddenUntil) return;
  const dot = 'radial-gradient(closest-side, #6a5cf5 45%, #fff 50% 60%, #6a5cf566 65% 95%, #0000)';
  const layers = [`${dot} ${x - DOT_PX / 2}px ${y - DOT_PX / 2}px / ${DOT_PX}px ${DOT_PX}px`];
  if (target) {
    const box = target.getBoundingClientRect();
    const [left, upper] = [box.left - RING_GAP_PX, box.top - RING_GAP_PX];
    const [width, height] = [box.width + 2 * RING_GAP_PX, box.height + 2 * RING_GAP_PX];
    const sides = [
      [left, upper, width, RING_PX],
      [left, upper + height - RING_PX, width, RING_PX],
      [left, upper, RING_PX, height],
      [left + width - RING_PX, upper, RING_PX, height],
    ];
    for (const [across, down, wide, tall] of sides)
      layers.push(`linear-gradient(#6a5cf5 0 0) ${across}px ${down}px / ${wide}px ${tall}px`);
  }
  const look = { '--bsk-pointer': layers.map((layer) => `${layer} no-repeat border-box`).join() };
  clearTimeout(pointerTimer);
  pointerTimer = later(() => {
    pointer?.cancel();
    pointer = document.documentElement.animate([look, look], { pseudoElement: '::after', fill: 'forwards' });
    pointerTimer = later(dropPointer, POINTER_MS);
  }, POINTER_DELAY_MS);
}

function dropPointer() {
  clearTimeout(pointerTimer);
  pointer?.cancel();
}

/** @type {Probe['hidePointer']} */
export function hidePointer(ms) {
  dropPointer();
  pointerHiddenUntil = performance.now() + ms;
  return readViewport();
}
