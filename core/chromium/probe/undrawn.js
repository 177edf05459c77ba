// A virtual list or an editor draws the rows near the view, and leaves blank room for the rest. This measures that room,
// and `partial.rs` in core/dom judges it.

import { holderOf, ruler } from './dom.js';

/** @typedef {{ top: number, bottom: number }} Span */
/** @import { Undrawn } from './api.js' */

export const ALL_DRAWN = { above: 0, below: 0, row: 0, placeholders: 0 };
const MAX_WRAPPERS = 7;
const MAX_WRAPPED = 8;
const PICTURES = 'img,svg,canvas,video,iframe,input,textarea,select';

/** @param {Element | null | undefined} element */
const hasInlineSize = (element) => /(height|padding[a-z-]*):[^;]*px/.test(element?.getAttribute('style') ?? '');

/** @param {Node} node */
const hasContent = (node) =>
  node instanceof Element
    ? /\S/.test(node.textContent) || node.matches(PICTURES) || node.querySelector(PICTURES) !== null
    : node instanceof Text && /\S/.test(node.data);

/**
 * Whether a script has made room in an element: by its own size, or by an empty spacer at either end.
 * @param {Element} element
 */
const isSizedByScript = (element) =>
  hasInlineSize(element) ||
  [element.firstElementChild, element.lastElementChild].some(
    (end) => end && (hasInlineSize(end) || hasInlineSize(end.firstElementChild)) && !hasContent(end),
  );

/**
 * The holder of the rows, then its wrappers as far as the one that clips them, which is the `view`.
 * @param {Element} holder
 */
function wrappersOf(holder) {
  /** @type {Element[]} */
  const wrappers = [];
  for (let at = /** @type {Element | null} */ (holder); at && wrappers.length < MAX_WRAPPERS; at = holderOf(at)) {
    if (
      at === document.body ||
      at === document.documentElement ||
      (at !== holder && at.childElementCount > MAX_WRAPPED)
    )
      break;
    wrappers.push(at);
    if (at.scrollHeight > at.clientHeight + 1 && getComputedStyle(at).overflowY !== 'visible')
      return { wrappers, view: at };
  }
  return { wrappers, view: null };
}

/**
 * How far an element has room for rows. Null if its size only follows from the layout.
 * @param {Element} element
 * @param {boolean} clips
 * @returns {Span | null}
 */
function roomIn(element, clips) {
  if (!clips) return isSizedByScript(element) ? element.getBoundingClientRect() : null;
  if (!/auto|scroll/.test(getComputedStyle(element).overflowY)) return null;
  const top = element.getBoundingClientRect().top + element.clientTop - element.scrollTop;
  return { top, bottom: top + element.scrollHeight };
}

/**
 * Widens `used` by all else that stands in a wrapper, and by the spacing that a style sheet gives it.
 * @param {Span} used
 * @param {Element} wrapper
 * @param {Element | undefined} inner The wrapper before it.
 */
function widen(used, wrapper, inner) {
  for (const child of wrapper.childNodes) {
    if (child === inner || !hasContent(child)) continue;
    ruler.selectNode(child);
    const { top, bottom, height } = ruler.getBoundingClientRect();
    if (height) [used.top, used.bottom] = [Math.min(used.top, top), Math.max(used.bottom, bottom)];
  }
  const [style, inline] = [getComputedStyle(wrapper), wrapper.getAttribute('style') ?? ''];
  /** @param {'top' | 'bottom'} side */
  const spacing = (side) =>
    ['padding', 'margin']
      .filter((name) => !inline.includes(name))
      .reduce((sum, name) => sum + Math.max(0, parseFloat(style.getPropertyValue(`${name}-${side}`)) || 0), 0);
  [used.top, used.bottom] = [used.top - spacing('top'), used.bottom + spacing('bottom')];
}

/**
 * The blank room before and after some rows. Room that is in view does not count, since rows would be drawn there.
 * @param {Element} holder
 * @param {Span} drawn
 * @param {number} row The height of one.
 * @returns {Undrawn | undefined}
 */
export function undrawnAround(holder, drawn, row) {
  const { wrappers, view } = wrappersOf(holder);
  const rooms = wrappers.map((wrapper) => roomIn(wrapper, wrapper === view));
  if (!rooms.some((room) => room && Math.max(drawn.top - room.top, room.bottom - drawn.bottom) >= row - 1))
    return undefined;
  const { top, bottom } = view?.getBoundingClientRect() ?? { top: 0, bottom: innerHeight };
  const [reachesTop, reachesBottom] = [drawn.top <= (top + bottom) / 2, drawn.bottom >= bottom - Math.max(row, 20)];
  const [used, undrawn] = [{ ...drawn }, { ...ALL_DRAWN, row }];
  wrappers.forEach((wrapper, index) => {
    widen(used, wrapper, wrappers[index - 1]);
    const room = rooms[index];
    if (room && reachesTop && room.top < top) undrawn.above = Math.max(undrawn.above, used.top - room.top);
    if (room && reachesBottom) undrawn.below = Math.max(undrawn.below, room.bottom - used.bottom);
  });
  return undrawn;
}
