// Where the secrets that the person has given are in this document.

import { everything, focusedElement, isShadowed } from './dom.js';
import { held } from './refs.js';

/** @type {WeakSet<Element>} */
const sealedFields = new WeakSet();

/** @type {import('./api.js').Probe['sealField']} */
export function sealField(handle) {
  const field = /** @type {HTMLElement} */ (held(handle));
  sealedFields.add(field);
  field.style.setProperty('-webkit-text-security', 'disc', 'important');
}

/** What a page keeps beside its elements. A sandboxed frame may not look there. */
function keptTexts() {
  const addresses = [location.href, document.referrer].flatMap((url) => [
    ...(URL.parse(url)?.searchParams.values() ?? []),
  ]);
  try {
    return [...addresses, document.cookie, ...Object.values(sessionStorage), ...Object.values(localStorage)];
  } catch {
    return addresses;
  }
}

/** @type {import('./api.js').Probe['seekSecrets']} */
export function seekSecrets(values, distinct) {
  /** @param {string} text */
  const hasSecret = (text) => values.includes(text) || distinct.some((secret) => text.includes(secret));
  const all = everything(document.documentElement);
  const fields = all
    .filter((each) => each instanceof HTMLInputElement || each instanceof HTMLTextAreaElement)
    .filter((field) => field.value && (sealedFields.has(field) || hasSecret(field.value)));
  /** @param {Element} element */
  const isDotted = (element) => getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none';
  /** @param {Node} node */
  const isInText = (node) => node instanceof Text && distinct.some((secret) => node.data.includes(secret));
  const texts = all.filter((each) => !isShadowed(each) && [...each.childNodes].some(isInText));
  /** @param {Element} element */
  const isInAttributes = (element) =>
    !isShadowed(element) &&
    [...element.attributes].some(({ value }) => distinct.some((secret) => value.includes(secret)));
  const focused = fields.find((field) => field === focusedElement());
  return {
    isHeld: fields.length + texts.length > 0 || keptTexts().some(hasSecret) || all.some(isInAttributes),
    isShown: [...fields, ...texts].some((each) => each.checkVisibility() && !isDotted(each)),
    isFocused: focused !== undefined,
    isSelected: focused?.selectionStart === 0 && focused.selectionEnd === focused.value.length,
  };
}
