// What a person can see of a box or a text, now or by scrolling.

import { closest, holderOf } from './dom.js';
import { BLOCK, IN_POINTER, ON_SCREEN, SPACED, UNSEEN } from './flags.js';

const CELLS = 'th,td,[role=columnheader],[role=gridcell],[role=cell],[class*=table-cell]';

/**
 * What its ancestors leave of the screen to an element.
 * @typedef {object} Clip
 * @property {number} top
 * @property {number} bottom
 * @property {number} left Whatever lies wholly outside `left` and `right` cannot be scrolled to.
 * @property {number} right
 */

/**
 * Works out whether a box is on the screen or out of reach, and what it leaves of the screen to its content.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {DOMRect} box
 * @param {number} flags
 * @param {Clip} clip
 * @param {{ width: number, height: number, body: Element, root: Element }} view The window.
 * @returns {[number, Clip]}
 */
export function place(element, style, box, flags, clip, view) {
  const isOnScreen = box.bottom >= clip.top && box.top <= clip.bottom;
  // A grid moves its header, and sometimes its rows, along with a scrollbar that is elsewhere.
  if ((box.left < clip.left || box.right > clip.right) && element.matches(CELLS))
    clip = { ...clip, left: -Infinity, right: Infinity };
  const isAside = box.width > 0 && (box.right <= clip.left || box.left >= clip.right);
  const isBeyond = box.width > 0 && (box.left >= view.width || box.right <= 0 || (!isOnScreen && flags & ON_SCREEN));
  flags = isOnScreen ? flags | ON_SCREEN : flags & ~ON_SCREEN;
  if (isAside || isBeyond || flags & UNSEEN) {
    const { position } = style;
    const isFar =
      position !== 'static' &&
      box.bottom + scrollY <= 0 &&
      parseFloat(style.top) + box.height <= 0 &&
      isPlacedOnPage(element);
    const isInWindow = box.right > 0 && box.left < view.width && box.bottom > 0 && box.top < view.height;
    // A fixed box escapes what clips its parent, and no scrolling brings it into the window.
    if (position === 'fixed') flags = isInWindow ? (flags & ~UNSEEN) | ON_SCREEN : flags | UNSEEN;
    else if (isAside || isFar) flags |= UNSEEN;
    if (position === 'fixed') clip = pageClip();
  }
  const isTiny = box.width <= 1.5 || box.height <= 1.5;
  const isShrunk = isTiny && element instanceof HTMLElement && element.offsetWidth > 9 && element.offsetHeight > 9;
  if (isShrunk || style.clip === 'rect(0px, 0px, 0px, 0px)' || /^inset\((50|100)%\)/.test(style.clipPath))
    return [flags | UNSEEN, clip];
  if ((!isTiny && !element.firstElementChild) || element === view.body || element === view.root) return [flags, clip];
  const { overflowX } = style;
  if (overflowX === 'visible') return [isTiny && style.clipPath !== 'none' ? flags | UNSEEN : flags, clip];
  if (isTiny) return [flags | UNSEEN, clip];
  const [top, bottom] = [Math.max(clip.top, box.top), Math.min(clip.bottom, box.bottom)];
  const scrolls = overflowX === 'auto' || overflowX === 'scroll';
  return [flags, { top, bottom, left: scrolls ? -Infinity : box.left, right: scrolls ? Infinity : box.right }];
}

/**
 * A list that scrolls by itself may keep rows above its top. Anything else is out of reach there.
 * @param {Element} element
 */
const isPlacedOnPage = (element) =>
  parseFloat(getComputedStyle(element).top) < -500 ||
  !closest(holderOf(element), (outer) => outer !== document.scrollingElement && outer.scrollTop > 0);

/**
 * A transparent field lies over its own picture, and takes the clicks. One that is hidden from all only carries a value.
 * @param {Element} element
 */
export const takesClicksUnseen = (element) =>
  element.matches('input,select,textarea') &&
  (element.ariaHidden !== 'true' || element.matches('[type=checkbox],[type=radio],[type=file]'));

/** @returns {Clip} */
export function pageClip() {
  const isRightToLeft = getComputedStyle(document.documentElement).direction === 'rtl';
  return {
    top: 0,
    bottom: innerHeight,
    left: isRightToLeft ? -Infinity : -scrollX,
    right: isRightToLeft ? innerWidth - scrollX : Infinity,
  };
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {number} flags
 */
export function isLegible(style, flags) {
  return (
    parseFloat(style.fontSize) > 2 && !(flags & (BLOCK | SPACED | IN_POINTER) && parseFloat(style.textIndent) < -900)
  );
}
