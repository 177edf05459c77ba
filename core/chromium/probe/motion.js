// What may be moving an element: animations, a script that restyles it, and scrolling.

import { lineage } from './dom.js';
import { nextFrame } from './scheduling.js';

/** @import { Glimpse, Motion } from './api.js' */

/**
 * A busy machine draws late, and so does a minimised window. Nothing moves until then, which is no sign of rest. A page
 * that has not been drawn for this long may never be, like a child frame that is out of view.
 */
export const LATE_FRAME_MS = window === top ? 5000 : 100;
const MOVES =
  /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|padding|(max|min)?(width|height))/i;

/** @type {WeakMap<Node, number>} */
export const scrolledAt = new WeakMap();
/** @type {Map<Node, number>} What was restyled in the latest frames, and how many more of them it counts for. */
const sliding = new Map();
/** How many frames have been drawn while something was sliding, and when it was last restyled. */
let [drawnFrames, restyledAt] = [0, 0];
const born = performance.now();

function ageSlides() {
  drawnFrames++;
  for (const [node, frames] of sliding)
    if (frames > 1) sliding.set(node, frames - 1);
    else sliding.delete(node);
  if (sliding.size) requestAnimationFrame(ageSlides);
}

/** @param {Node} node */
export function noteRestyling(node) {
  restyledAt = performance.now();
  if (!sliding.size) requestAnimationFrame(ageSlides);
  if (sliding.size < 1000) sliding.set(node, 3);
}

/**
 * The running animations of these properties.
 * @param {RegExp} properties
 * @param {(Document | ShadowRoot | Element)[]} of A root stands for all that is in it.
 */
export function animations(properties, of) {
  const all = of.flatMap((each) =>
    each instanceof Element ? Element.prototype.getAnimations.call(each) : each.getAnimations(),
  );
  return all.filter(({ effect, playState }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect)) return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => properties.test(key)));
  });
}

/** Whether something turns without end near the middle of the window, as it does while an app is loading. */
export const hasSpinner = () =>
  animations(/^(transform|rotate)/, [document]).some(({ effect }) => {
    const target = effect instanceof KeyframeEffect && effect.getTiming().iterations === Infinity && effect.target;
    if (!target || !target.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
    const { x, y, width, height } = target.getBoundingClientRect();
    return Math.hypot((x + width / 2) / innerWidth - 0.5, (y + height / 2) / innerHeight - 0.5) < 0.15;
  });

/** @param {Animation[]} running */
export function firstEnd(running) {
  const ends = running.map(
    ({ effect, currentTime }) => Number(effect?.getComputedTiming().endTime) - Number(currentTime),
  );
  return ends.filter(Number.isFinite).sort((one, other) => one - other)[0] ?? null;
}

/**
 * @param {Element} element
 * @returns {Motion}
 */
export function motionOf(element) {
  const [now, line] = [performance.now(), [...lineage(element)]];
  const [running, scrolls] = [animations(MOVES, line), line.flatMap((each) => scrolledAt.get(each) ?? [])];
  return {
    isAnimated: running.length > 0,
    animationLeft: firstEnd(running),
    isRestyled: now - restyledAt < LATE_FRAME_MS && line.some((each) => sliding.has(each)),
    scrolledAgo: scrolls.length ? now - Math.max(...scrolls) : null,
    watchedFor: now - born,
  };
}

/**
 * @param {Element} element
 * @returns {Promise<[Glimpse, Glimpse]>}
 */
export async function follow(element) {
  const [animation] = animations(MOVES, [...lineage(element)]);
  /** @returns {Promise<Glimpse>} */
  const glimpse = async () => {
    await nextFrame();
    const { x, y, width, height } = element.getBoundingClientRect();
    const clock = animation ? Number(animation.currentTime) : null;
    return { centre: [x + width / 2, y + height / 2], frames: drawnFrames, clock };
  };
  return [await glimpse(), await glimpse()];
}
