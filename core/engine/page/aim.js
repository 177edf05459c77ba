// Finding elements, and finding the point at which input will reach one.

import { CONTROLS, closest, elementAt, everything, focusedElement, holderOf, holds, lineage } from './dom.js';
import { field, focus } from './fields.js';
import { arm } from './input.js';
import { constancy, elementOf, frameIds, held, hold } from './refs.js';
import { boxesOf, isDisabled, isDrawn, isVisible, labelsOf } from './sight.js';
import { isAtRest, waitForBar, watchRoot } from './watch.js';

/** @typedef {{ x: number, y: number } | { obstacle: string, by?: number }} Aim */
/**
 * @typedef {object} Wish
 * @property {'pointer' | 'hover' | 'keys' | 'look' | 'drop'} purpose
 * @property {[number, number] | null} at From the element's top left.
 * @property {ScrollLogicalPosition | null} align Scroll first, because an outer frame does not show the element.
 */

const MAX_MATCHES = 10;
/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];
const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95];

/** @param {Element[]} all */
function matches(all) {
  const visible = all.filter(isVisible);
  return {
    total: all.length,
    visible: visible.length,
    handles: (visible.length ? visible : all).slice(0, MAX_MATCHES).map(hold),
  };
}

/** @param {number} ref */
export const findRef = (ref) => matches([elementOf(ref) ?? []].flat());

/**
 * Null for a selector that is not CSS.
 * @param {string} selector
 */
export function findCss(selector) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  everything(document, (root) => roots.push(root));
  try {
    return matches(roots.flatMap((root) => [...root.querySelectorAll(selector)]));
  } catch {
    return null;
  }
}

/** The child frame that has the focus, if one has. */
export const focusedFrame = () => frameIds.get(focusedElement() ?? document.documentElement) ?? null;

/**
 * @param {Element} target
 * @param {Element | null} hit
 */
function reaches(target, hit) {
  if (holds(target, hit)) return true;
  const control = closest(hit, (each) => each.matches(`${CONTROLS},label`));
  if (control instanceof HTMLLabelElement && control.control === target) return true;
  // Clicks pass through such a part to the control that it is in.
  return control !== null && holds(control, target) && getComputedStyle(target).pointerEvents === 'none';
}

/**
 * Whether what lies over a field is the field's own dressing, such as a placeholder or an editor's text.
 * @param {Element} field
 * @param {Element | null} hit
 */
function isDressing(field, hit) {
  const widget = [...lineage(field)].slice(1, 4).find((each) => holds(each, hit));
  if (!widget || !hit || widget === document.body || widget === document.documentElement) return false;
  const layer = closest(
    hit,
    (each) => each === widget || each.matches('dialog,[role=dialog]') || getComputedStyle(each).position === 'fixed',
  );
  const [own, over] = [field.getBoundingClientRect(), hit.getBoundingClientRect()];
  return (
    layer === widget &&
    (hit === widget || own.width < 10 || over.height < 2 * own.height || field.matches('[aria-roledescription]'))
  );
}

/**
 * @param {Element} element
 * @param {Wish} wish
 * @returns {Generator<[number, number]>}
 */
function* spotsOf(element, { at }) {
  if (at) {
    const box = element.getBoundingClientRect();
    return yield [box.left + at[0], box.top + at[1]];
  }
  for (const box of boxesOf(element).slice(0, 5)) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right <= left || bottom <= top) continue;
    for (const down of SPOTS)
      for (const across of SPOTS) yield [left + (right - left) * across, top + (bottom - top) * down];
  }
}

/**
 * A point where the target takes the input itself. One where a control inside it would is the last resort.
 * @param {Element} target
 * @param {Element} shown The target, or the label that stands for it.
 * @param {Wish} wish
 * @returns {{ spot?: [number, number], cover?: Element }}
 */
function search(target, shown, wish) {
  /** @type {{ spot?: [number, number], cover?: Element }} */
  const found = {};
  for (const spot of spotsOf(shown, wish)) {
    const hit = elementAt(...spot);
    if (!hit) continue;
    if (
      wish.purpose === 'drop'
        ? isScrolledInto(shown, spot)
        : reaches(target, hit) || (wish.purpose === 'keys' && isDressing(target, hit))
    ) {
      const inner = closest(hit, (each) => each === target || each.matches(CONTROLS));
      if (wish.at || inner === target || !inner || !holds(target, inner)) return { spot };
      found.spot ??= spot;
    } else found.cover ??= hit;
  }
  return found;
}

/**
 * What is being dragged lies over the place to drop it, so only scrollers count as hiding that.
 * @param {Element} element
 * @param {[number, number]} spot
 */
const isScrolledInto = (element, spot) =>
  /** @type {Document} */ (element.getRootNode()).elementsFromPoint(...spot).some((each) => holds(element, each));

/**
 * Scrolls until the target can be reached. If it never can, every scroller is put back.
 * @param {Element} target
 * @param {Element} shown
 * @param {Wish} wish
 */
function scrollAndSearch(target, shown, wish) {
  let found = search(target, shown, wish);
  if (found.spot) return found;
  const places = [...lineage(shown)].map((each) => ({ each, left: each.scrollLeft, top: each.scrollTop }));
  for (const block of ALIGNMENTS) {
    shown.scrollIntoView({ block, inline: block === 'center' ? 'nearest' : 'center', behavior: 'instant' });
    const after = search(target, shown, wish);
    if (after.spot) return after;
    found = found.cover ? found : after;
  }
  for (const { each, left, top } of places)
    if (each.scrollLeft !== left || each.scrollTop !== top) each.scrollTo({ left, top, behavior: 'instant' });
  return found;
}

/**
 * The top frame's input counts from the part of the page that a pinch zoom shows.
 * @param {number} x
 * @param {number} y
 */
const toInput = (x, y) => ({ x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) });

/**
 * Checks that an element can take input now, and if so gives the point and starts watching where the input lands.
 * @param {number} handle
 * @param {Wish} wish
 * @returns {Promise<Aim>}
 */
export async function aim(handle, wish) {
  const target = held(handle);
  const isSame = constancy(target);
  const root = target.getRootNode();
  if (root instanceof ShadowRoot) watchRoot(root);
  if (!isSame()) return { obstacle: 'detached' };
  if (
    !isVisible(target) &&
    !(wish.purpose === 'keys' && target.checkVisibility() && isDrawn(holderOf(holderOf(target) ?? target) ?? target))
  ) {
    return { obstacle: 'hidden' };
  }
  if (wish.align) target.scrollIntoView({ block: wish.align, inline: 'center', behavior: 'instant' });
  if (!(await isAtRest(target))) return { obstacle: 'moving' };
  if (!isSame()) return { obstacle: 'detached' };
  if ((wish.purpose === 'pointer' || wish.purpose === 'keys') && isDisabled(target)) return { obstacle: 'disabled' };

  const label = labelsOf(target).find(isDrawn);
  const isReachable = isDrawn(target) && target.getBoundingClientRect().width > 2;
  const standIn =
    label ??
    (wish.purpose === 'keys' ? closest(target, (each) => each.clientWidth > 10 && each.clientHeight > 10) : null);
  const [first, second] = isReachable ? [target, label] : [standIn ?? target, null];
  let found = scrollAndSearch(target, first, wish);
  if (!found.spot && second) found = { ...scrollAndSearch(target, second, wish), cover: found.cover };
  if (!found.spot) return found.cover ? { obstacle: 'covered', by: hold(found.cover) } : { obstacle: 'offscreen' };
  if (wish.purpose !== 'keys' && (await waitForBar(found.spot[1])))
    return isSame() ? aim(handle, wish) : { obstacle: 'detached' };

  /** @type {(landed: Element | null) => boolean} */
  const isHit = (landed) => isSame() && reaches(target, landed);
  if (wish.purpose !== 'drop') arm(target, wish.purpose === 'look' ? 'any' : wish.purpose, isHit);
  return toInput(...found.spot);
}

/**
 * The usual case in one message: one visible match that can take the input now. Null leaves it to the separate steps.
 * @param {number | string} target A ref or a selector.
 * @param {Wish} wish
 * @param {{ kinds: string[], types: string[], selection: 'all' | 'end' } | null} filling What a field must be, to be focused too.
 */
export async function reach(target, wish, filling) {
  const found = typeof target === 'number' ? findRef(target) : findCss(target);
  if (found?.visible !== 1) return null;
  const facts = filling && field(found.handles[0], filling.kinds);
  if (facts && (facts.readonly || !filling.kinds.includes(facts.kind) || !filling.types.includes(facts.type)))
    return null;
  const handle = facts?.handle ?? found.handles[0];
  const position = await aim(handle, wish);
  if ('obstacle' in position || (filling && focus(handle, filling.selection) !== 'has')) return null;
  return { handle, position, field: facts };
}

/**
 * How the coordinates inside a child frame map to this frame's.
 * @param {string} frame
 */
function frameBox(frame) {
  const owner = [...document.querySelectorAll('iframe,frame,object,embed')].find(
    (each) => frameIds.get(each) === frame,
  );
  const element = owner ?? everything(document).find((each) => frameIds.get(each) === frame);
  if (!(element instanceof HTMLElement) || !isDrawn(element)) return null;
  const [box, style] = [element.getBoundingClientRect(), getComputedStyle(element)];
  const [scaleX, scaleY] = [box.width / element.offsetWidth, box.height / element.offsetHeight];
  const left = box.left + (element.clientLeft + parseFloat(style.paddingLeft)) * scaleX;
  const top = box.top + (element.clientTop + parseFloat(style.paddingTop)) * scaleY;
  return { element, left, top, scaleX, scaleY };
}

/**
 * Carries a point out of a child frame, checking that nothing here lies over it.
 * @param {string} frame
 * @param {{ x: number, y: number }} point
 * @param {Wish} wish
 * @returns {Promise<Aim>}
 */
export async function aimThrough(frame, point, wish) {
  const { purpose } = wish;
  const before = frameBox(frame);
  if (before && !(await isAtRest(before.element))) return { obstacle: 'moving' };
  const box = frameBox(frame);
  if (!box) return { obstacle: 'hidden' };
  const [x, y] = [box.left + point.x * box.scaleX, box.top + point.y * box.scaleY];
  const hit = elementAt(x, y);
  if (!hit) return { obstacle: 'offscreen' };
  if (purpose !== 'keys' && (await waitForBar(y))) return aimThrough(frame, point, wish);
  if (hit !== box.element && purpose !== 'drop') return { obstacle: 'covered', by: hold(hit) };
  if (purpose !== 'drop') arm(null, purpose === 'pointer' || purpose === 'keys' ? purpose : 'any', () => false);
  return toInput(x, y);
}

/**
 * Scrolls an element into view and gives its box, or nothing if it is not drawn.
 * @param {number} handle
 * @param {ScrollLogicalPosition | null} block
 */
export function reveal(handle, block) {
  const element = [held(handle), ...labelsOf(held(handle))].find(isDrawn);
  if (block) element?.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
  const box = element?.getBoundingClientRect();
  return box ? [box.x, box.y, box.width, box.height] : null;
}

/**
 * Carries a box out of a child frame.
 * @param {string} frame
 * @param {[number, number, number, number]} inner
 */
export function boxThrough(frame, [x, y, width, height]) {
  const box = frameBox(frame);
  return box && [box.left + x * box.scaleX, box.top + y * box.scaleY, width * box.scaleX, height * box.scaleY];
}
