// State that a page shows by style alone: toggles, the chosen one of several, colours and what a canvas has painted.

import { hashOf } from './dom.js';

const CHOSEN = /(?:^|[\s_-])(?:active|selected|current|checked|ticked|starred|on)(?=\s|$)/i;
const NOT_CHOSEN = /(?:^|[\s_-])(?:not|non|un|in|has|focus)[_-](?:active|selected|current|checked)/i;
export const WORDS = /[\p{L}\p{N}]/u;
const BOX_CLASS = /check(?:box)?(?![a-z])|(?:^|[\s_-])cb(?![a-z])/i;
const PART_CLASS = /(?:^|[\s_-])(?:checkbox|cb|star|toggle|delete|remove|close|btn|button)(?![a-z])/i;
/** Frameworks and icon sets mark every element with the others. */
const DATA = /^data-(?!v-|icon|prefix|lucide|test|slot|state|astro)/;
const TOGGLE_CLASS = /toggle|switch/i;
const ON = /(?:^|[\s_-])(?:on|active|checked|enabled|selected)(?=\s|$)/i;
/** A canvas is compared at this size at most. */
const MAX_PAINT_SIDE = 512;

/**
 * Whether its class says that it is the chosen one.
 * @param {Element} element
 */
export function isMarkedChosen(element) {
  const classes = element.getAttribute('class') ?? '';
  return CHOSEN.test(classes) && !NOT_CHOSEN.test(classes);
}

/** @param {Element} element */
function isTrack(element) {
  const { width, height } = element.getBoundingClientRect();
  const isPill = height >= 10 && height <= 44 && width >= 1.35 * height && width <= 3 * height;
  return isPill && parseFloat(getComputedStyle(element).borderTopLeftRadius) >= height / 4;
}

/**
 * How far along its track a knob is, from 0 to 1. It may be an element, or drawn by CSS.
 * @param {Element} track
 */
function knobPlace(track) {
  const box = track.getBoundingClientRect();
  /** @param {number} width */
  const isKnob = (width) => width >= box.height / 2 && width <= box.width * 0.75;
  for (const inner of track.querySelectorAll(':scope > :not(svg,img,i,input), :scope > * > :is(span,div)')) {
    const { left, width } = inner.getBoundingClientRect();
    if (isKnob(width)) return (left + width / 2 - box.left) / box.width;
  }
  for (const pseudo of ['::before', '::after']) {
    const style = getComputedStyle(track, pseudo);
    const width = parseFloat(style.width);
    if (style.content === 'none' || style.position !== 'absolute' || !isKnob(width)) continue;
    const shift = new DOMMatrix(style.transform).e + (parseFloat(style.translate) || 0);
    return (parseFloat(style.left) + shift + width / 2) / box.width;
  }
  return null;
}

/**
 * Whether a checkbox that is a plain square is ticked. Null for anything else.
 * @param {Element} element
 */
function boxState(element) {
  const classes = element.getAttribute('class') ?? '';
  if (!BOX_CLASS.test(classes) || WORDS.test(element.textContent) || element.matches('input,:has(input)')) return null;
  const [{ width, height }, { borderTopWidth }] = [element.getBoundingClientRect(), getComputedStyle(element)];
  const isBox = width >= 10 && width <= 30 && Math.abs(width - height) < 3 && parseFloat(borderTopWidth) > 0;
  return isBox ? isMarkedChosen(element) || /[✓✔]/.test(element.textContent) : null;
}

/**
 * Whether a small picture in a row that takes clicks has a use of its own, as the star in a row of an inbox does.
 * @param {Element} element
 * @param {Set<Element>} pointed The elements that a style rule itself gives the hand.
 */
export function isOwnPart(element, pointed) {
  if (element.childElementCount > 1 || WORDS.test(element.textContent)) return false;
  const hasData = element.getAttributeNames().some((name) => DATA.test(name) && element.getAttribute(name));
  if (!hasData && !pointed.has(element) && !PART_CLASS.test(element.getAttribute('class') ?? '')) return false;
  const { width, height } = element.getBoundingClientRect();
  const isInner =
    element.parentElement?.closest('a[href],button,label') ||
    !WORDS.test(element.parentElement?.parentElement?.textContent ?? '');
  return width >= 8 && width <= 48 && height <= 48 && !isInner;
}

/**
 * Whether a switch or a checkbox that is made of plain elements is on. Null for anything else.
 * @param {Element} element
 */
export function toggleState(element) {
  const box = boxState(element);
  if (box !== null) return box;
  if (element.childElementCount > 2 || /\S/.test(element.textContent) || element.querySelector('input,svg,img,i'))
    return null;
  const track = [element, ...element.children].find(isTrack);
  if (!track) return null;
  const place = knobPlace(track);
  if (place !== null && Math.abs(place - 0.5) > 0.08) return place > 0.5 !== track.matches(':dir(rtl)');
  const classes = `${element.getAttribute('class')} ${track.getAttribute('class')}`;
  return TOGGLE_CLASS.test(classes) ? ON.test(classes) : null;
}

/**
 * The colour of a control that shows nothing else.
 * @param {Element} element
 */
export function swatchColor(element) {
  if (WORDS.test(element.textContent) || element.childElementCount > 1) return null;
  const shown = element.firstElementChild ?? element;
  if (shown.firstElementChild || shown.matches('svg,img,i,input')) return null;
  // A colour from a style sheet is a button's usual one, unless its class says otherwise.
  const isOwn = (/** @type {Element} */ each) =>
    /background/.test(each.getAttribute('style') ?? '') || /swatch|colou?r/i.test(each.getAttribute('class') ?? '');
  const colors = [shown, element].filter(isOwn).map((each) => getComputedStyle(each).backgroundColor);
  const parts = colors.map((color) => /^rgb\((\d+), (\d+), (\d+)\)$/.exec(color)).find(Boolean);
  return parts ? parts.slice(1).reduce((hex, part) => hex + Number(part).toString(16).padStart(2, '0'), '#') : null;
}

/**
 * The colours by which one tab of a strip may stand out.
 * @param {CSSStyleDeclaration} style
 */
export const lookOf = (style) => hashOf(style.color + style.backgroundColor + style.borderBottomColor);

/**
 * A digest of what a canvas shows, or 0 if that cannot be read.
 * @param {HTMLCanvasElement} canvas
 */
export function paintOf(canvas) {
  const scale = Math.min(1, MAX_PAINT_SIDE / Math.max(canvas.width, canvas.height));
  const [width, height] = [canvas.width, canvas.height].map((side) => Math.ceil(side * scale));
  try {
    const copy = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    copy?.drawImage(canvas, 0, 0, width, height);
    const pixels = new Int32Array(copy?.getImageData(0, 0, width, height).data.buffer ?? new ArrayBuffer());
    return pixels.reduce((sum, pixel) => (Math.imul(sum, 31) + pixel + (pixel >>> 24)) | 0, 1) >>> 0;
  } catch {
    // It has no size, or shows a picture from another origin.
    return 0;
  }
}
