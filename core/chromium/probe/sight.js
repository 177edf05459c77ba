// What a person can see and reach.

import { closest, elementAt, holds, lineage, ruler } from './dom.js';

/**
 * The boxes that an element is drawn in. A wrapped link has several, and one without a box has its content's.
 * @param {Element} element
 */
export function boxesOf(element) {
  /** @param {DOMRectList} boxes */
  const real = (boxes) => [...boxes].filter((box) => box.width > 0 && box.height > 0);
  // A straight line has no height but that of its stroke.
  if (element instanceof SVGGeometryElement && getComputedStyle(element).stroke !== 'none') {
    const { x, y, width, height } = element.getBoundingClientRect();
    if (width || height) return [new DOMRect(x - 0.5, y - 0.5, width + 1, height + 1)];
  }
  const own = real(element.getClientRects());
  if (own.length || getComputedStyle(element).overflow !== 'visible') return own;
  ruler.selectNodeContents(element);
  return real(ruler.getClientRects());
}

/**
 * A transparent element counts, since many become opaque under the pointer.
 * @param {Element} element
 */
export function isDrawn(element) {
  const isContents = getComputedStyle(element).display === 'contents';
  return (isContents || element.checkVisibility({ visibilityProperty: true })) && boxesOf(element).length > 0;
}

/** @param {Element} element */
export function labelsOf(element) {
  return 'labels' in element && element.labels instanceof NodeList
    ? /** @type {HTMLLabelElement[]} */ ([...element.labels])
    : [];
}

/**
 * An input that is hidden behind its label is there for a person.
 * @param {Element} element
 */
export function isVisible(element) {
  return (
    isDrawn(element) ||
    (element.matches('input:is([type=checkbox],[type=radio],[type=file])') && labelsOf(element).some(isDrawn))
  );
}

/** @param {Element} element */
export function isDisabled(element) {
  const own = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  return closest(own, (each) => each.matches(':disabled:not(fieldset),[aria-disabled=true]')) !== null;
}

/**
 * Whether a person can point at it, as at a list or a toast that lies over a modal.
 * @param {Element} element
 * @param {DOMRect} box
 */
export const isOnTop = (element, box) => holds(element, elementAt(box.x + box.width / 2, box.y + box.height / 2));

/** The element that blocks the rest of the page, by the page's own word or by a dimmed backdrop. */
export function findModal() {
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  const DECLARED = 'dialog:modal,[aria-modal=true]';
  const declared = [...document.querySelectorAll(DECLARED)].filter((each) => {
    const box = each.getBoundingClientRect();
    return (
      each.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
      box.right > 0 &&
      box.left < innerWidth &&
      box.top < innerHeight
    );
  });
  const modal = closest(middle, (each) => each.matches(DECLARED)) ?? declared.at(-1);
  if (modal) return modal;

  /** @param {Element} element */
  const isFixed = (element) => getComputedStyle(element).position === 'fixed';
  const corner = elementAt(2, innerHeight / 2);
  const backdrop = document.elementsFromPoint(2, innerHeight / 2).find((each) => {
    const [box, style] = [each.getBoundingClientRect(), getComputedStyle(each)];
    const dims =
      /^rgba\(.*, 0\.\d+\)$|\/ 0\.\d+\)$/.test(style.backgroundColor) ||
      Number(style.opacity) < 1 ||
      style.backdropFilter !== 'none';
    return dims && box.width >= innerWidth - 20 && box.height >= innerHeight - 20 && closest(each, isFixed);
  });
  if (!backdrop || !closest(corner, isFixed)) return null;
  const layer = [...lineage(middle)].findLast(isFixed) ?? backdrop;
  return holds(layer, document.body) ? null : layer;
}
