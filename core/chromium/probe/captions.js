// What the activity log calls a target. An action needs no walk, so this cannot wait for the names of core/dom.

import { CONTROLS, closest } from './dom.js';
import { iconOf } from './icons.js';
import { wasTyped } from './input.js';
import { labelsOf } from './sight.js';

/** A longer text is a part of the page, and no name. */
const MAX_CAPTION = 120;
const HOLDS_VALUE =
  'input,select,textarea,[contenteditable],[role=textbox],[role=combobox],[role=searchbox],[role=spinbutton]';

/**
 * An element's words, without those in its fields.
 * @param {Element} element
 */
function wordsOutsideFields(element) {
  if (element.matches(HOLDS_VALUE) || (element instanceof HTMLElement && element.isContentEditable)) return '';
  if (element.textContent.length > 10 * MAX_CAPTION) return '';
  if (!element.querySelector(HOLDS_VALUE))
    return element instanceof HTMLElement ? element.innerText : element.textContent;
  /** @type {(node: Node) => string | null} */
  const read = (node) => (node instanceof Element ? wordsOutsideFields(node) : node instanceof Text ? node.data : '');
  return [...element.childNodes].map(read).join(' ');
}

/**
 * @param {Element} element
 * @returns {Generator<string | null | undefined>}
 */
function* captionsOf(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const labels = element.getAttribute('aria-labelledby')?.split(/\s+/, 5) ?? [];
  yield labels
    .flatMap((id) => root.getElementById?.(id) ?? [])
    .map(wordsOutsideFields)
    .join(' ');
  yield element.getAttribute('aria-label');
  yield labelsOf(element).map(wordsOutsideFields)[0];
  if (element.matches('input:is([type=submit],[type=button],[type=reset])')) yield element.getAttribute('value');
  yield wordsOutsideFields(element);
  for (const name of ['placeholder', 'title', 'alt']) yield element.getAttribute(name);
  if (element.childElementCount > 3) return;
  yield element.querySelector('img[alt]')?.getAttribute('alt');
  yield iconOf(element.querySelector('i,svg') ?? element);
}

/** @param {Element} target */
export function captionFor(target) {
  for (const element of new Set([closest(target, (each) => each.matches(CONTROLS)) ?? target, target])) {
    for (const words of captionsOf(element)) {
      const caption = words?.replace(/\s+/g, ' ').trim();
      if (caption && !wasTyped(caption) && caption.length <= MAX_CAPTION) return caption;
    }
  }
  return '';
}
