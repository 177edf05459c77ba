// What fields are called and what they hold. `mask/` in core/dom decides which of them are secrets.

import { focusedElement, holderOf, lineage } from './dom.js';

/** @typedef {Map<Node, Map<Element | null, string>>} LabelTexts  By root, since `labels` searches it for each field. */

export const TYPED = new Set(['text', 'search', 'url', 'tel', 'email', 'password', 'number']);
const MAX_CLUE = 80;
const MAX_REPORTED = 1024;
const MAX_BOXES = 12;

/** @type {WeakSet<Element>} A "show password" button changes the type, not what the field holds. */
const passwords = new WeakSet();
/** @type {WeakMap<Element, string>} */
const reportedValues = new WeakMap();
/** @type {Element[]} The inputs of the latest walk, which has been in the shadow roots. */
let walkedInputs = [];

/** @param {string | null | undefined} text */
const clueFrom = (text) => (text ?? '').slice(0, 1000).trim().replace(/\s+/g, ' ').slice(0, MAX_CLUE);

/**
 * @param {Element | undefined} element
 * @returns {element is HTMLInputElement}
 */
const isTyped = (element) => element instanceof HTMLInputElement && TYPED.has(element.type);

/** @param {Element} element */
function ariaNameOf(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/).slice(0, 5) ?? [];
  return [element.getAttribute('aria-label'), ...ids.map((id) => root.getElementById?.(id)?.textContent)]
    .map(clueFrom)
    .join(' ');
}

/**
 * @param {Element} input
 * @param {LabelTexts} cache
 */
function labelTextOf(input, cache) {
  const root = /** @type {Document} */ (input.getRootNode());
  let texts = cache.get(root);
  if (!texts) {
    cache.set(root, (texts = new Map()));
    for (const { control, textContent } of root.querySelectorAll('label'))
      texts.set(control, `${texts.get(control) ?? ''} ${clueFrom(textContent)}`);
  }
  return texts.get(input) ?? '';
}

/**
 * The words that introduce a field or a row of boxes: the name of its group, and the nearest text before it.
 * @param {Element} element
 */
function captionOf(element) {
  const line = [...lineage(element)].slice(0, 5);
  const group = line.find((each) => each.matches('fieldset,[role=group]'));
  const before = line.flatMap((each) => [each.previousSibling, each.previousElementSibling]);
  const text = before.map((node) => clueFrom(node?.textContent)).find(Boolean);
  return [group && ariaNameOf(group), clueFrom(group?.querySelector('legend')?.textContent), text].join(' ');
}

/**
 * The row of one-character boxes that an input is in, and the element that holds just that row.
 * @param {HTMLInputElement} input
 */
function boxRowOf(input) {
  /** @param {HTMLInputElement} each */
  const isBox = (each) =>
    each.maxLength === 1 || each.size === 1 || each.max === '9' || /\b(digit|character) \d/i.test(each.ariaLabel ?? '');
  let row = null;
  let holder = isBox(input) ? holderOf(input) : null;
  for (let level = 0; holder && level < 4 && holder.childElementCount <= 3 * MAX_BOXES; level++) {
    const top = input.getBoundingClientRect().top;
    const near = [...holder.querySelectorAll('input')].slice(0, 3 * MAX_BOXES).filter(isTyped);
    const boxes = near.filter((each) => isBox(each) && Math.abs(each.getBoundingClientRect().top - top) < 5);
    if (boxes.length > (row?.boxes.length ?? 1)) row = { holder, boxes };
    holder = holderOf(holder);
  }
  return row;
}

/**
 * @param {Element} element
 * @param {LabelTexts} cache
 */
function ownCluesOf(element, cache) {
  if (
    element.matches('[type=password i]') ||
    getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none'
  )
    passwords.add(element);
  const names = ['autocomplete', 'name', 'id', 'placeholder'].map((name) => clueFrom(element.getAttribute(name)));
  // The label of a longer text says what it is about, such as "Describe your password problem".
  const label =
    element instanceof HTMLInputElement
      ? labelTextOf(element, cache) + ariaNameOf(element)
      : clueFrom(element.ariaLabel);
  return { label: label.trim(), all: [passwords.has(element) ? 'password' : '', ...names, label].join(' ') };
}

/**
 * What a field is called, in every way that may show it to hold a secret.
 * @param {Element} element
 * @param {LabelTexts} [cache]
 */
export function cluesOf(element, cache = new Map()) {
  const { label, all } = ownCluesOf(element, cache);
  if (!isTyped(element)) return all;
  /** @param {HTMLInputElement} each */
  const isNumeric = (each) => /numeric|tel|number/.test(each.inputMode + each.type) || /^\d$/.test(each.value);
  const row = boxRowOf(element);
  if (row) {
    const { holder, boxes } = row;
    const isCodeShaped = boxes.length >= 4 && boxes.length <= 8 && boxes.some(isNumeric);
    const others = [ownCluesOf(boxes[0], cache).all, clueFrom(holder.textContent), captionOf(holder)];
    return [all, ...others, isCodeShaped ? 'one-time-code' : ''].join(' ');
  }
  const isShort = element.maxLength >= 4 && element.maxLength <= 8;
  const saysLittle = /^(code\W*)?$/i.test(label) && (isShort || element.inputMode === 'numeric');
  return [all, isShort && isNumeric(element) ? 'digits' : '', saysLittle ? captionOf(element) : ''].join(' ');
}

/**
 * Tells the engine of each input that is new or has changed, whoever filled it, before the page can send it anywhere.
 * @param {Element[]} [walked]
 */
export function reportFields(walked) {
  walkedInputs = walked ?? walkedInputs;
  const nearFocus = /** @type {ParentNode} */ (focusedElement()?.getRootNode() ?? document);
  const inputs = [...new Set([document, nearFocus])].flatMap((root) => [...root.querySelectorAll('input')]);
  const [fields, cache] = [/** @type {string[][]} */ ([]), new Map()];
  for (const input of inputs.concat(walkedInputs.filter(isTyped))) {
    if (!isTyped(input) || reportedValues.get(input) === input.value) continue;
    reportedValues.set(input, input.value);
    const [clues, boxes] = [cluesOf(input, cache), boxRowOf(input)?.boxes];
    fields.push([clues, input.name, input.value]);
    if (boxes?.every((box) => box.value)) fields.push([clues, '', boxes.map((box) => box.value).join('')]);
  }
  const bounded = fields.map((field) => field.map((text) => text.slice(0, MAX_REPORTED).toWellFormed()));
  if (bounded.length) globalThis.bskFields?.(JSON.stringify(bounded));
}
