// How text is set: raised or lowered, with its white space kept, or as code. `tree/notation.rs` in core/dom writes that down.

import { holderOf, ruler } from './dom.js';
import { CODE, PRE } from './flags.js';

/** @import { Shift } from './api.js' */

const MAX_SHIFTED_TEXT = 24;
const MONOSPACE = /mono|courier|consolas|menlo|monaco/i;

/** @param {CSSStyleDeclaration} style */
export function spacingOf(style) {
  const collapse = style.whiteSpaceCollapse;
  if (collapse === 'collapse') return 0;
  return collapse !== 'preserve-breaks' && MONOSPACE.test(style.fontFamily) ? PRE | CODE : PRE;
}

/**
 * How an inline element is set off from the text around it, if it is.
 * @param {Element} element
 * @param {string} tag
 * @param {CSSStyleDeclaration} style
 * @returns {Shift | undefined}
 */
export function shiftOf(element, tag, style) {
  if (tag === 'sup' || tag === 'sub') return tag === 'sup' ? 'raised' : 'lowered';
  const text = element.childElementCount > 3 ? '' : element.textContent.trim();
  const hasDigit = text.length <= MAX_SHIFTED_TEXT && /\d/.test(text);
  if (!hasDigit && !(text && text.length <= 3)) return undefined;
  const align = style.verticalAlign;
  const position = align === 'baseline' && hasDigit ? style.fontVariantPosition : align;
  if (position === 'super' || position === 'sub') return position === 'super' ? 'raised' : 'lowered';
  const before = hasDigit && textBefore(element);
  if (!before || !/\S$/.test(before.data)) return undefined;
  const size = parseFloat(style.fontSize);
  const isSmaller = size < 0.9 * parseFloat(getComputedStyle(holderOf(before) ?? element).fontSize);
  const meetsFigure = /\d$/.test(before.data) && /^\d/.test(element.textContent);
  const isMoved = align !== 'baseline' || style.position === 'relative' || style.transform !== 'none';
  if (isMoved && (isSmaller || meetsFigure)) {
    const rise = baselineOf(before) - baselineOf(element);
    if (Math.abs(rise) > size / 4 && Math.abs(rise) < size * 2.5 && align !== 'middle')
      return rise > 0 ? 'raised' : 'lowered';
  }
  const hasGap = () => parseFloat(style.marginLeft) + parseFloat(style.paddingLeft) > 1.5;
  return meetsFigure && (isSmaller || hasGap()) ? 'apart' : undefined;
}

/**
 * The text that an element follows directly.
 * @param {Element} element
 */
function textBefore(element) {
  let node = element.previousSibling;
  while (node && !node.textContent) node = node.previousSibling;
  while (node instanceof Element) node = node.lastChild;
  return node instanceof Text ? node : null;
}

/**
 * About a fifth of a font's height lies below it.
 * @param {Node} node
 */
function baselineOf(node) {
  ruler.selectNodeContents(node);
  const last = [...ruler.getClientRects()].at(-1);
  return last ? last.bottom - last.height / 5 : NaN;
}
