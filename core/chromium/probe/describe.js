// What the walk notes of one element: its attributes, its state and its value.

import { addressOf } from './dom.js';
import { undrawnIn, valueOf } from './editors.js';
import { optionsOf } from './fields.js';
import { HANDLER, CHECKED, MIXED, DISABLED, INVALID, EDITABLE, HOVER, HREF, INERT, FOCUSABLE } from './flags.js';
import { classNameOf, iconOf } from './icons.js';
import { wasTyped } from './input.js';
import { WORDS, isMarkedChosen, lookOf, paintOf, swatchColor, toggleState } from './looks.js';
import { isKeyAttribute, keyFrom } from './records.js';
import { frameIds, refOf } from './refs.js';
import { cluesOf } from './secrets.js';

/** @import { Walk } from './walk.js' */

const HANDLERS = new Set(['onclick', 'ondblclick', 'onmousedown', 'onpointerdown']);
const MAX_ATTRIBUTE = 1000;
const MAX_URL = 8000;
const MAX_CANVASES = 8;
export const LEAVES = new Set(
  'input textarea select iframe frame canvas video audio img progress meter object embed br hr'.split(' '),
);

const ATTRIBUTES = new Set([
  ...'role alt title placeholder type required readonly multiple open controls draggable colspan rowspan scope start list size'.split(
    ' ',
  ),
  ...'label hidden checked pressed expanded selected disabled readonly required invalid level haspopup current sort'
    .split(' ')
    .map((name) => `aria-${name}`),
  ...'valuenow valuetext placeholder colindex colcount rowindex rowcount posinset setsize colspan rowspan labelledby multiselectable'
    .split(' ')
    .map((name) => `aria-${name}`),
]);

/**
 * @param {string} text
 * @param {number} length
 */
export const cut = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/**
 * Notes an element's attributes and state, and gives the flags that follow from them.
 * @param {Walk} state
 * @param {Element} element
 * @param {string} tag
 * @param {number} index
 * @param {CSSStyleDeclaration} style
 * @param {DOMRect | null} box
 */
export function describe(state, element, tag, index, style, box) {
  let flags = 0;
  /** @type {Record<string, string> | undefined} */
  let attributes;
  for (const name of element.getAttributeNames()) {
    if (name === 'class' || name === 'id' || name === 'style') continue;
    const key = (name === 'href' || isKeyAttribute(name)) && element.getAttribute(name);
    if (key && key !== '#' && !key.startsWith('javascript:')) state.extra(index).key ??= keyFrom(key);
    if (name === 'href') flags |= HREF;
    else if (name === 'tabindex') flags |= FOCUSABLE;
    else if (name === 'inert') flags |= INERT;
    else if (HANDLERS.has(name)) flags |= HANDLER;
    else if (name === 'onmouseover' || name === 'onmouseenter') flags |= HOVER;
    else if (name === 'contenteditable' && element instanceof HTMLElement && element.isContentEditable)
      flags |= EDITABLE;
    else if (ATTRIBUTES.has(name)) (attributes ??= {})[name] = cut(element.getAttribute(name) ?? '', MAX_ATTRIBUTE);
  }
  for (const id of attributes?.['aria-labelledby']?.split(/\s+/).slice(0, 20) ?? []) {
    const label = /** @type {Document} */ (element.getRootNode()).getElementById(id);
    if (label) state.links.push([index, 'by', label]);
  }
  if (tag === 'i' || tag === 'svg' || tag.endsWith('-icon') || (tag === 'span' && !element.firstChild)) {
    const icon = iconOf(element);
    const title = tag === 'svg' && element.querySelector(':scope > title')?.textContent;
    if (icon) (attributes ??= {}).icon = icon;
    if (title) (attributes ??= {}).alt = cut(title, MAX_ATTRIBUTE);
  }
  if (state.options.content || tag === 'embed' || tag === 'object' || tag === 'iframe')
    attributes = describeContent(element, tag, attributes);
  if (state.options.names && LEAVES.has(tag) && element.hasAttribute('name'))
    (attributes ??= {}).name = element.getAttribute('name')?.slice(0, 200) ?? '';
  if (attributes) state.extra(index).a = attributes;
  const ref = refOf(element, state.rows);
  if (ref) state.extra(index).ref = ref;
  if (state.options.boxes) {
    const { x, y, width, height } = box ?? element.getBoundingClientRect();
    if (y < innerHeight && y + height > 0)
      state.extra(index).box = [x + element.clientLeft, y + element.clientTop, width, height];
  }
  if (
    box &&
    box.height > 40 &&
    (tag === 'div' || element.childElementCount > 1) &&
    /auto|scroll/.test(style.overflowY)
  ) {
    const range = element.scrollHeight - element.clientHeight;
    const isOwn =
      !LEAVES.has(tag) &&
      tag !== 'html' &&
      !(tag === 'body' && getComputedStyle(document.documentElement).overflowY === 'visible');
    if (range > 10 && isOwn) state.extra(index).scroll = [Math.round(Math.abs(element.scrollTop)), range];
  }
  if (flags & EDITABLE) describeEditor(state, element, index);
  return LEAVES.has(tag) || tag === 'button' || tag === 'label' ? flags | describeWidget(state, element, index) : flags;
}

/**
 * Adds what `read` and `extract` need to know: addresses, and what the page calls its parts.
 * @param {Element} element
 * @param {string} tag
 * @param {Record<string, string> | undefined} attributes
 */
function describeContent(element, tag, attributes) {
  if (tag === 'td' || tag === 'tr') return attributes;
  const url = addressOf(element);
  if (url) (attributes ??= {}).url = cut(url, MAX_URL);
  for (const name of ['class', 'id', 'rel', 'itemprop']) {
    const value = element.getAttribute(name);
    if (value) (attributes ??= {})[name] = value.slice(0, 200);
  }
  const isSubmit =
    (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) && element.type === 'submit';
  if (isSubmit && element.form?.matches('[method=post i]')) (attributes ??= {}).posts = 'true';
  return attributes;
}

/**
 * Notes what a control shows by style, and gives the flags that follow from that.
 * @param {Walk} state
 * @param {Element} element
 * @param {number} index
 * @param {CSSStyleDeclaration} style
 * @param {DOMRect | null} box
 */
export function describeLooks(state, element, index, style, box) {
  const [className, hasWords] = [classNameOf(element), WORDS.test(element.textContent)];
  const isOn = hasWords ? null : toggleState(element);
  const color = hasWords || isOn !== null ? null : swatchColor(element);
  if (className) state.extra(index).class = className;
  if (color) state.extra(index).color = color;
  if (isOn !== null) state.extra(index).marked = isOn ? 'on' : 'off';
  else if (isMarkedChosen(element)) state.extra(index).marked = 'chosen';
  const hasNeighbour = element.nextElementSibling || element.previousElementSibling;
  if (hasWords && box && box.height < 70 && hasNeighbour) state.extra(index).look = lookOf(style);
  // A field says for itself whether it is disabled. One that takes no clicks is worked through its label.
  const isDimmed = !['0', '1'].includes(style.opacity) || element.classList.contains('disabled');
  return isDimmed && style.pointerEvents === 'none' && !element.matches('input,select,textarea') ? DISABLED : 0;
}

/**
 * @param {Walk} state
 * @param {Element} editor
 * @param {number} index
 */
export function describeEditor(state, editor, index) {
  Object.assign(state.extra(index), { value: state.bounded(valueOf(editor)), undrawn: undrawnIn(editor) });
}

/**
 * @param {Walk} state
 * @param {Element} element
 * @param {number} index
 */
function describeWidget(state, element, index) {
  let flags = element.matches(':disabled') ? DISABLED : 0;
  if (element instanceof HTMLLabelElement) {
    if (element.control) state.links.push([index, 'for', element.control]);
  } else if (
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
  ) {
    const extra = state.extra(index);
    if (element instanceof HTMLInputElement)
      flags |= (element.checked ? CHECKED : 0) | (element.indeterminate ? MIXED : 0);
    if (element instanceof HTMLSelectElement) {
      const choices = optionsOf(element);
      extra.options = choices.options;
      if (choices.hasMoreOptions) state.gaps.add('options');
    } else if (element instanceof HTMLInputElement && element.type === 'file')
      extra.value = [...(element.files ?? [])].map((file) => file.name).join(', ');
    else if (element.type !== 'checkbox' && element.type !== 'radio')
      [extra.value, extra.clues] = [state.bounded(element.value), cluesOf(element, state.labels)];
    if (extra.value && wasTyped(extra.value)) extra.isTyped = true;
    state.inputs.push(element);
    if (element.matches(':user-invalid'))
      [flags, extra.problem] = [flags | INVALID, cut(element.validationMessage, 300)];
  } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
    state.extra(index).value = `${element.value} of ${element.max}`;
  } else if (element instanceof HTMLCanvasElement) {
    state.extra(index).value = `${element.clientWidth}x${element.clientHeight}`;
    if (state.options.isLook && state.canvases++ < MAX_CANVASES) state.extra(index).paint = paintOf(element);
  } else if (frameIds.has(element)) {
    state.extra(index).frame = frameIds.get(element);
  }
  return flags;
}
