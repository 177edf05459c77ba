// Names for elements: refs, which last for the document's life, and handles, which last for a command.

import { CONTROLS, holderOf } from './dom.js';

/** @typedef {{ row: Element, length: number, key: string }} Mark  How to tell that a row still shows one record. */

const ROWS = 'tr,li,article,[role=row],[role=listitem],[role=option],[role=treeitem],[role=article]';
const CARDS = '[draggable=true],[data-id],[data-key]';
const RECORD_ATTRIBUTES = ['data-id', 'data-key', 'data-row-id', 'data-row-key', 'row-id'];
const MAX_PIECES = 12;
const MAX_HANDLES = 256;

/** @type {WeakMap<Element, { ref: number, mark: Mark | null }>} */
const bindings = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
const forgetter = new FinalizationRegistry(
  (/** @type {number} */ ref) => elements.get(ref)?.deref() ?? elements.delete(ref),
);
/** @type {Map<number, { element: Element, ref: number | undefined }>} */
const handles = new Map();
let lastHandle = 0;

/** @type {WeakMap<Element, string>} The DevTools id of the frame that an element holds. */
export const frameIds = new WeakMap();

/**
 * A row's first texts, one for each element that has some. What can be typed into is left out.
 * @param {Element} row
 * @param {number} limit
 * @param {string} [skip]
 */
function pieces(row, limit, skip = 'textarea,select,script,style,[contenteditable]') {
  /** @type {string[]} */
  const found = [];
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(), last = null; node; node = texts.nextNode()) {
    const [text, parent] = [node.nodeValue?.slice(0, 200).trim(), node.parentElement];
    if (!text || (parent !== row && row.contains(parent && Element.prototype.closest.call(parent, skip)))) continue;
    if (parent === last) found[found.length - 1] += text;
    else if (found.length === limit) break;
    else found.push(text);
    last = parent;
  }
  return found;
}

/**
 * Whether an element without a row's role is built like its neighbour, as the rows of a virtual list are.
 * @param {Element} element
 */
function hasTwin(element) {
  const twin = element.nextElementSibling ?? element.previousElementSibling;
  if (!twin || twin.localName !== element.localName || twin.childElementCount !== element.childElementCount)
    return false;
  if (element.childElementCount > 30 || !element.parentElement?.children[2]) return false;
  /** @param {Element} each */
  const build = (each) => [each, ...each.children].map((part) => `${part.localName}.${part.classList[0]}`).join();
  return build(twin) === build(element);
}

/**
 * Whether it is dragged as a whole, as a card on a board is.
 * @param {Element} element
 */
const isGrabbed = (element) =>
  element.childElementCount > 0 &&
  getComputedStyle(element).cursor === 'grab' &&
  getComputedStyle(holderOf(element) ?? element).cursor !== 'grab';

/** @param {Element} element */
function rowOf(element) {
  const row = element.closest(ROWS);
  if (row) return row;
  /** @type {Element | null} */
  let at = element;
  for (let level = 0; at && level < 6; at = holderOf(at), level++) {
    if (!at.matches(CONTROLS) && (at.matches(CARDS) || hasTwin(at) || isGrabbed(at)) && pieces(at, 1, CONTROLS).length)
      return at;
  }
  return null;
}

/**
 * How many of a row's texts it takes to tell it from its neighbours. The later ones, such as a status, may change.
 * @param {Element} row
 */
function keyLength(row) {
  const sample = [];
  for (let each = /** @type {Element | null} */ (row); each && sample.length < 10; each = each.nextElementSibling)
    sample.push(each);
  for (let each = row.previousElementSibling; each && sample.length < 10; each = each.previousElementSibling)
    sample.push(each);
  const rows = sample.map((each) => pieces(each, MAX_PIECES));
  const columns = rows[0].map((_, column) => rows.map((each) => each[column]).filter((text) => text !== undefined));
  const unique = columns.flatMap((texts, column) => (new Set(texts).size === texts.length ? [column] : []));
  // A number alone may be the row's position.
  return (unique.find((column) => /\p{L}/u.test(rows[0][column])) ?? unique.at(-1) ?? MAX_PIECES - 1) + 1;
}

/**
 * @param {Element} row
 * @param {number} length
 */
const keyOf = (row, length) =>
  [...RECORD_ATTRIBUTES.map((name) => row.getAttribute(name)), ...pieces(row, length)].join('\n');

/** @param {[Element, number][]} pairs */
export function bindRefs(pairs) {
  /** @type {Map<Element, Mark>} */
  const marks = new Map();
  /** @type {Map<Element | null, number>} */
  const lengths = new Map();
  for (const [element, ref] of pairs) {
    const row = rowOf(element);
    if (row && !marks.has(row)) {
      const length = lengths.get(row.parentElement) ?? keyLength(row);
      lengths.set(row.parentElement, length);
      marks.set(row, { row, length, key: keyOf(row, length) });
    }
    const former = elements.get(ref)?.deref();
    if (former && bindings.get(former)?.ref === ref) bindings.delete(former);
    bindings.set(element, { ref, mark: (row && marks.get(row)) ?? null });
    elements.set(ref, new WeakRef(element));
    forgetter.register(element, ref);
  }
}

/**
 * An element's ref. One whose row may show another record now has lost it, until core/dom knows it for the same.
 * @param {Element} element
 * @param {Map<Mark, boolean>} [checked] Saves reading one row for each of its controls.
 */
export function refOf(element, checked) {
  const binding = bindings.get(element);
  if (!binding?.mark) return binding?.ref;
  const { mark } = binding;
  const isSame = checked?.get(mark) ?? keyOf(mark.row, mark.length) === mark.key;
  checked?.set(mark, isSame);
  if (!isSame) bindings.delete(element);
  return isSame ? binding.ref : undefined;
}

/** @param {number} ref */
export function elementOf(ref) {
  const element = elements.get(ref)?.deref();
  return element?.isConnected && element.ownerDocument === document && refOf(element) === ref ? element : null;
}

/** @param {Element} element */
export function hold(element) {
  handles.set(++lastHandle, { element, ref: refOf(element) });
  handles.delete(lastHandle - MAX_HANDLES);
  return lastHandle;
}

/** @param {number} id */
export function holdPointed(id) {
  const element = globalThis.bskPointed?.get(id)?.deref();
  return element?.isConnected ? hold(element) : null;
}

/** @param {number} handle */
export function held(handle) {
  const element = handles.get(handle)?.element;
  if (!element) throw new Error('the handle has expired');
  return element;
}

/**
 * Whether a held element is still in the page, and shows the same record as when it was found.
 * @param {number} handle
 */
export function isUnchanged(handle) {
  const own = handles.get(handle);
  return own !== undefined && own.element.isConnected && (own.ref === undefined || refOf(own.element) === own.ref);
}
