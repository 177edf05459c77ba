// Finding elements, and finding the point at which input will reach one.

import { captionFor } from './captions.js';
import {
  CONTROLS,
  closest,
  elementAt,
  everything,
  focusedElement,
  holderOf,
  holds,
  lineage,
  selectAll,
  isPdf,
} from './dom.js';
import { focus, readField } from './fields.js';
import { arm } from './input.js';
import { showPointer } from './mark.js';
import { follow, motionOf } from './motion.js';
import { elementOf, frameIds, held, hold, isUnchanged } from './refs.js';
import { boxesOf, isDisabled, isDrawn, isVisible, labelsOf } from './sight.js';
import { watchRoot } from './watch.js';

/** @import { Field, Probe, Sighting, Wish } from './api.js' */

const MAX_MATCHES = 10;
/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];
const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95];
/** For a shape that the usual spots miss, such as a ring or a wedge. */
const FINE_SPOTS = Array.from({ length: 12 }, (_, index) => (index + 0.5) / 12);

/** @type {Probe['find']} */
export async function find(query, ahead) {
  const all = typeof query === 'number' ? [elementOf(query) ?? []].flat() : selectAll(query);
  if (!all) return null;
  // The elements of a PDF's document are those of the browser's viewer.
  if (window !== top && isPdf()) all.length = 0;
  const visible = all.filter(isVisible);
  const handles = (visible.length ? visible : all).slice(0, MAX_MATCHES).map(hold);
  const found = { total: all.length, visible: visible.length, handles, field: null, sighting: null, focused: null };
  if (!ahead || visible.length !== 1) return found;
  const field = ahead.kinds.length ? readField(handles[0], ahead.kinds) : null;
  const sighting = await inspect(field?.handle ?? handles[0], ahead.wish);
  if (!ahead.focus || !field || !isPlainAndReady(field, sighting, ahead.focus.stillFor))
    return { ...found, field, sighting };
  return { ...found, field, sighting, focused: await focus(field.handle, ahead.focus.selection) };
}

/**
 * @param {Field} field
 * @param {Sighting} sighting
 * @param {number} stillFor
 */
function isPlainAndReady({ kind, sort, readonly }, { motion, ...seen }, stillFor) {
  const isPlain = ['line', 'lines'].includes(kind) && sort !== 'number' && !readonly;
  const isStill = !motion.isAnimated && !motion.isRestyled && (motion.scrolledAgo ?? motion.watchedFor) > stillFor;
  return isPlain && isStill && seen.isSame && seen.isVisible && !seen.isDisabled && seen.point !== null;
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
  if (isOwnWrapper(target, hit)) return true;
  // Clicks pass through such a part to the control that it is in.
  const item =
    control ?? closest(hit, (each) => each.matches('[role=option],[role=treeitem],[role^=menuitem],[role=gridcell]'));
  return item !== null && holds(item, target) && getComputedStyle(target).pointerEvents === 'none';
}

/**
 * Whether what lies over a field belongs to the widget that is drawn for it, and so takes the field's clicks.
 * @param {Element} field
 * @param {Element | null} hit
 */
function isOwnWrapper(field, hit) {
  if (!hit || !field.matches('input,select,[role=combobox]') || !isDecoration(field, hit)) return false;
  const widget = closest(hit, (each) => holds(each, field));
  const inner = closest(hit, (each) => each === widget || each.matches(CONTROLS));
  if (
    !widget ||
    inner !== widget ||
    widget.querySelectorAll('input:not([aria-hidden=true],[type=hidden]),select').length > 1
  )
    return false;
  const isStandIn = field.matches('[role=combobox]') || getComputedStyle(field).opacity === '0';
  return isStandIn && widget.getBoundingClientRect().height <= 3 * Math.max(field.getBoundingClientRect().height, 16);
}

/**
 * Whether what lies over a field is the field's own decoration, such as a placeholder or an editor's text.
 * @param {Element} field
 * @param {Element | null} hit
 */
function isDecoration(field, hit) {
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
    if (element instanceof SVGElement || getComputedStyle(element).clipPath !== 'none')
      for (const down of FINE_SPOTS)
        for (const across of FINE_SPOTS) yield [left + (right - left) * across, top + (bottom - top) * down];
  }
  for (const shape of [element, ...element.children].filter((each) => each instanceof SVGGeometryElement))
    for (const share of SPOTS) {
      const point = shape.getPointAtLength(shape.getTotalLength() * share);
      const { x, y } = point.matrixTransform(shape.getScreenCTM() ?? undefined);
      yield [x, y];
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
        : reaches(target, hit) || (wish.purpose === 'keys' && isDecoration(target, hit))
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
 * What a sighting says of its point. The top frame's input counts from the part of the page that a pinch zoom shows.
 * @param {{ spot?: [number, number], cover?: Element | null }} found
 * @returns {Pick<Sighting, 'point' | 'cover' | 'roomBelow' | 'documentAge'>}
 */
function pointOf({ spot, cover }) {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  return {
    point: spot ? [spot[0] - (visualViewport?.offsetLeft ?? 0), spot[1] - (visualViewport?.offsetTop ?? 0)] : null,
    cover: cover && !spot ? hold(cover) : null,
    roomBelow: spot && window === top ? innerHeight - spot[1] : null,
    documentAge: performance.now() - (navigation?.responseStart ?? 0),
  };
}

/**
 * @param {Element} target
 * @param {Wish} wish
 */
function searchWithLabel(target, wish) {
  // What is dropped on a column's heading is meant for the list under it.
  const list = wish.purpose === 'drop' && target.closest('h1,h2,h3,h4,h5,h6,[role=heading]')?.nextElementSibling;
  if (list && list.clientHeight > target.clientHeight)
    return (wish.scroll ? scrollAndSearch : search)(list, list, wish);
  const label = labelsOf(target).find(isDrawn);
  const isReachable = isDrawn(target) && target.getBoundingClientRect().width > 2;
  const standIn =
    label ??
    (wish.purpose === 'keys' ? closest(target, (each) => each.clientWidth > 10 && each.clientHeight > 10) : null);
  const [first, second] = isReachable ? [target, label] : [standIn ?? target, null];
  if (!wish.scroll) return search(target, first, wish);
  const found = scrollAndSearch(target, first, wish);
  return found.spot || !second ? found : { ...scrollAndSearch(target, second, wish), cover: found.cover };
}

/** @type {Probe['inspect']} */
export async function inspect(handle, wish) {
  const [target, { purpose }] = [held(handle), wish];
  // A place to drop may change its text when a drag begins.
  const isSame = purpose === 'drop' ? () => target.isConnected : () => isUnchanged(handle);
  for (const root of new Set([...lineage(target)].map((each) => each.getRootNode())))
    if (root instanceof ShadowRoot) watchRoot(root);
  if (wish.align) target.scrollIntoView({ block: wish.align, inline: 'center', behavior: 'instant' });
  const followed = wish.follow ? await follow(target) : null;
  const [motion, visible, disabled] = [motionOf(target), isVisible(target), isDisabled(target)];
  const found = target.isConnected ? searchWithLabel(target, wish) : {};
  // Only what may get input next is guarded, since a guard stops the person's input too.
  if (found.spot && purpose !== 'drop' && !(disabled && ['pointer', 'keys'].includes(purpose)))
    arm(target, purpose === 'look' ? 'any' : purpose, (landed) => isSame() && reaches(target, landed));
  if (found.spot) showPointer(found.spot, target);
  return {
    caption: captionFor(target),
    isSame: isSame(),
    isVisible: visible,
    isInDrawnHolder: !visible && target.checkVisibility() && isDrawn(holderOf(holderOf(target) ?? target) ?? target),
    isDisabled: disabled,
    motion,
    followed,
    ...pointOf(found),
  };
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

/** @type {Probe['inspectFrame']} */
export async function inspectFrame(frame, [across, down], { purpose, follow: isFollowed }) {
  const element = frameBox(frame)?.element ?? document.documentElement;
  const followed = isFollowed ? await follow(element) : null;
  const box = frameBox(frame);
  /** @type {[number, number]} */
  const spot = box ? [box.left + across * box.scaleX, box.top + down * box.scaleY] : [-1, -1];
  const hit = elementAt(...spot);
  const isReached = hit && (hit === box?.element || purpose === 'drop');
  if (isReached && purpose !== 'drop')
    arm(null, purpose === 'pointer' || purpose === 'keys' ? purpose : 'any', () => false);
  if (isReached) showPointer(spot, null);
  const state = { caption: '', isSame: true, isVisible: box !== null, isInDrawnHolder: false, isDisabled: false };
  return { ...state, motion: motionOf(element), followed, ...pointOf(isReached ? { spot } : { cover: hit }) };
}

/** @type {Probe['reveal']} */
export function reveal(handle, block) {
  const element = [held(handle), ...labelsOf(held(handle))].find(isDrawn);
  if (block) element?.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
  const box = element?.getBoundingClientRect();
  return box ? [box.x, box.y, box.width, box.height] : null;
}

/** @type {Probe['boxThrough']} */
export function boxThrough(frame, [x, y, width, height]) {
  const box = frameBox(frame);
  return box && [box.left + x * box.scaleX, box.top + y * box.scaleY, width * box.scaleX, height * box.scaleY];
}
