// Widgets that open a list of options, with ARIA roles or without.

import { closest, everything, lineage } from './dom.js';
import { iconOf } from './icons.js';
import { isDrawn } from './sight.js';

const OPENS_LIST = '[role=combobox],[role=listbox],[aria-haspopup=listbox],[aria-autocomplete=list]';
const OPENS_MENU = '[aria-haspopup=true],[aria-haspopup=menu],[data-bs-toggle=dropdown],[data-toggle=dropdown]';
/** What authors who use no roles call such a widget. `select-none` and its kin are about selecting text. */
const LIST_CLASS =
  /(?:^|[\s_-])(?<!user-)(?:dropdown|combobox|picker|(?:multi)?select(?:ize|2)?)(?![a-z]|-(?:none|text|all|auto))/i;
const ITEM = '[role^=menuitem],[role=option],[class*=item i]:not([class*=dropdown i]),.dropdown-item,.dropdown-menu *';
const CARET = /[▾▼⌄▿]\s*$/;
/** How far from its label a widget may be. */
const LABEL_LEVELS = 4;

/** @param {Element} element */
function isShownHere(element) {
  const { width, right } = element.getBoundingClientRect();
  return isDrawn(element) && width > 2 && right > 0;
}

/**
 * A library keeps the `<select>` that it replaces, out of sight.
 * @param {Element} element
 */
export const isUsableSelect = (element) =>
  element instanceof HTMLSelectElement && (isDrawn(element) || !listOpenerFor(element));

/** @param {Element} element */
function opensList(element) {
  if (element.matches(`${OPENS_LIST},${OPENS_MENU}`)) return true;
  if (element.matches(ITEM) || element.textContent.length > 200) return false;
  const last = element.lastElementChild;
  const hasCaret = CARET.test(element.textContent) || (last && iconOf(last)?.endsWith('down'));
  const isPressed = getComputedStyle(element).cursor === 'pointer';
  return LIST_CLASS.test(element.getAttribute('class') ?? '') || Boolean(hasCaret && isPressed);
}

/**
 * The one widget in an element, by its part that a person clicks.
 * @param {Element} holder
 */
function onlyOpenerIn(holder) {
  const all = everything(holder).filter(
    (each) => each.localName !== 'select' && each.checkVisibility() && opensList(each),
  );
  const outermost = all.filter((each) => !all.some((outer) => outer !== each && outer.contains(each)));
  const declared = all.filter((each) => each.matches('[role=combobox]'));
  const [only, rival] = declared.length ? declared : outermost;
  return only && !rival ? closest(only, isShownHere) : null;
}

/**
 * What to click for the list that a target stands for: the widget that it is a part of, holds, or is the label of.
 * @param {Element} target
 * @returns {Element | null}
 */
export function listOpenerFor(target) {
  const around = [...lineage(target)]
    .slice(0, LABEL_LEVELS)
    .filter((each) => each !== document.body && each !== document.documentElement);
  if (target.matches(ITEM) && !target.matches(OPENS_LIST)) return null;
  if (
    isShownHere(target) &&
    target.localName !== 'label' &&
    around.slice(0, 3).some(opensList) &&
    !onlyOpenerIn(target)?.matches('[role=combobox]')
  )
    return target;
  // Any other control is meant itself, and must not be taken for the widget next to it.
  const isLabel =
    target.localName === 'select' ||
    !closest(target, (each) => each.matches('a[href],button,input,textarea,[role=button]'));
  return (isLabel ? around : [target]).reduce(
    (found, holder) => found ?? onlyOpenerIn(holder),
    /** @type {Element | null} */ (null),
  );
}
