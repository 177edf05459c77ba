// Form fields: what they hold, and the changes that no input event can make.

import { closest, everything, focusedElement, holds } from './dom.js';
import { editorAround, isEditable, surfaceOf, undrawnIn, valueOf } from './editors.js';
import { isUsableSelect, listOpenerFor } from './lists.js';
import { toggleState } from './looks.js';
import { held, hold } from './refs.js';
import { nextTurn } from './scheduling.js';
import { TYPED, cluesOf } from './secrets.js';
import { isDrawn } from './sight.js';
import { ALL_DRAWN } from './undrawn.js';

/** @import { Field, Kind, Probe, SelectOption } from './api.js' */

const PICKED = new Set(['date', 'time', 'datetime-local', 'month', 'week', 'range', 'color']);
const MAX_OPTIONS = 5000;
const SUGGESTS = `[type=search],[role=combobox],[role=searchbox],[aria-autocomplete],[autocomplete=off],
  [aria-label*=filter i],[aria-label*=search i],[placeholder*=filter i],[placeholder*=search i]`;
/**
 * @param {HTMLSelectElement} select
 * @returns {{ options: SelectOption[], hasMoreOptions: boolean }}
 */
export function optionsOf(select) {
  const offered = [...select.options].filter((option) => !option.hidden || option.selected);
  return {
    options: offered
      .slice(0, MAX_OPTIONS)
      .map((option) => [option.label, option.value, option.selected, option.matches(':disabled')]),
    hasMoreOptions: offered.length > MAX_OPTIONS,
  };
}

/**
 * @param {Element} element
 * @returns {Kind}
 */
function kindOf(element) {
  if (element instanceof HTMLSelectElement) return 'select';
  if (element instanceof HTMLInputElement) {
    if (TYPED.has(element.type)) return 'line';
    if (PICKED.has(element.type)) return 'picker';
    return element.type === 'file' ? 'file' : ['checkbox', 'radio'].includes(element.type) ? 'toggle' : 'other';
  }
  if (surfaceOf(element)) return 'surface';
  if (element instanceof HTMLTextAreaElement) return 'lines';
  if (isEditable(element) && !element.matches('img,br,hr,video,audio,canvas,iframe')) return 'editor';
  if (element.matches('[role=slider]')) return 'slider';
  const isToggle = element.matches('[aria-checked],[aria-pressed],[role=checkbox],[role=switch],[role=radio]');
  return isToggle || toggleState(element) !== null ? 'toggle' : 'other';
}

/** @param {Element} element */
function checkedOf(element) {
  if (element instanceof HTMLInputElement) return element.indeterminate ? null : element.checked;
  const state = element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed');
  return state === 'mixed' ? null : state === null ? toggleState(element) === true : state === 'true';
}

/**
 * @param {Element} slider
 * @returns {[number, number, number]}
 */
function rangeOf(slider) {
  /** @type {(name: string, usual: number) => number} */
  const read = (name, usual) => [parseFloat(slider.getAttribute(name) ?? ''), usual].filter(Number.isFinite)[0];
  return [read('aria-valuemin', 0), read('aria-valuenow', 0), read('aria-valuemax', 100)];
}

/**
 * The field that a target stands for: itself, a label's control, its editor, or the only such field inside it.
 * @param {Element} element
 * @param {string[]} kinds
 */
function fieldFor(element, kinds) {
  /** @param {Element} each */
  const isWanted = (each) => kinds.includes(kindOf(each));
  if (kindOf(element) === 'editor') return closest(element, (each) => !isEditable(each.parentElement)) ?? element;
  const control = element.matches('input,select,textarea,[role]') ? null : element.closest('label')?.control;
  if (control && isWanted(control)) return control;
  if (kindOf(element) !== 'other') return element;
  const wanted = everything(element).filter((each) => !isEditable(each.parentElement) && isWanted(each));
  // A drawn switch has a track inside, or beside the real input.
  const real = wanted.filter((each) => each.matches('input,[role]') || kindOf(each) !== 'toggle');
  const inside = real.length ? real : wanted.filter((each) => !wanted.some((outer) => outer === each.parentElement));
  const usable =
    inside.length > 1
      ? inside.filter((each) => isDrawn(each) && !each.matches('[aria-hidden=true],[tabindex="-1"]'))
      : inside;
  return usable.length === 1 ? usable[0] : element;
}

/**
 * @param {number | null} handle The focused element, if null.
 * @param {Kind[]} kinds
 * @returns {Field}
 */
export function readField(handle, kinds) {
  const target = handle === null ? (focusedElement() ?? document.documentElement) : held(handle);
  const field = fieldFor(target, kinds);
  const widget = kinds.includes('select') && !isUsableSelect(field) ? listOpenerFor(target) : null;
  const element = widget ?? field;
  const kind = kindOf(element);
  const editor = kind === 'other' && kinds.includes('editor') ? editorAround(element) : null;
  const input = element instanceof HTMLInputElement ? element : null;
  return {
    handle: hold(element),
    kind,
    part: kind === 'editor' && element !== target && element.contains(target) ? hold(target) : null,
    editor: editor && hold(editor),
    name: element.getAttribute('name') ?? '',
    sort: input?.type ?? element.getAttribute('role') ?? element.localName,
    connected: target.isConnected,
    focused: holds(element, focusedElement()),
    value: valueOf(element).toWellFormed(),
    content: kind === 'editor' ? element.textContent.toWellFormed() : '',
    undrawn: undrawnIn(element) ?? ALL_DRAWN,
    clues: cluesOf(element).toWellFormed(),
    disabled: element.matches(':disabled'),
    readonly: element.matches(
      ':is(input,textarea)[readonly],[aria-readonly=true],[role=textbox][contenteditable=false]',
    ),
    suggests: element.matches(SUGGESTS),
    opensList: widget !== null,
    checked: kind === 'toggle' && checkedOf(element),
    range: kind === 'slider' ? rangeOf(element) : null,
    multiple: element.hasAttribute('multiple'),
    takesFolder: input?.webkitdirectory ?? false,
    ...(element instanceof HTMLSelectElement ? optionsOf(element) : { options: [], hasMoreOptions: false }),
  };
}

/** @type {Probe['readBack']} */
export async function readBack(handle) {
  await nextTurn();
  return readField(handle, []);
}

/** @type {Probe['focus']} */
export function focus(handle, selection) {
  const target = held(handle);
  const element = target instanceof HTMLLabelElement ? (target.control ?? target) : target;
  const hadFocus = holds(element, focusedElement());
  const [over, seen] = [new AbortController(), new Set()];
  element.addEventListener('focus', (event) => seen.add(event), { capture: true, signal: over.signal });
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  over.abort();
  const kind = kindOf(element);
  if (selection !== 'keep' && !(hadFocus && selection === 'end' && kind === 'surface')) {
    if (kind === 'editor') getSelection()?.selectAllChildren(element);
    if (kind === 'line' || kind === 'lines') /** @type {HTMLInputElement} */ (element).select();
    // This reaches the caret of an email or number field too, which has no selection range.
    if (selection === 'end' && kind !== 'surface') getSelection()?.modify('move', 'forward', 'documentboundary');
  }
  return holds(element, focusedElement()) ? 'has' : seen.size ? 'lost' : 'refused';
}

/** @type {Probe['blur']} */
export function blur(handle) {
  const [element, focused] = [held(handle), focusedElement()];
  if (holds(element, focused) && focused instanceof HTMLElement) focused.blur();
  return element === document.body || !holds(element, focusedElement());
}

/** @param {Element} element */
export function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** @type {Probe['tryValue']} */
export function tryValue(handle, value) {
  const copy = document.createElement('input');
  for (const name of ['type', 'min', 'max', 'step']) copy.setAttribute(name, held(handle).getAttribute(name) ?? '');
  copy.value = value;
  return copy.value;
}

/**
 * For inputs whose picker is no part of the page, where keys depend on the locale.
 * @type {Probe['setValue']}
 */
export function setValue(handle, value) {
  const input = /** @type {HTMLInputElement} */ (held(handle));
  input.value = value;
  announceChange(input);
}

/** @type {Probe['insertLines']} */
export function insertLines(handle, text) {
  const field = held(handle);
  const isLimited = field instanceof HTMLTextAreaElement && field.maxLength >= 0;
  const room = isLimited ? field.maxLength - field.value.length + field.selectionEnd - field.selectionStart : Infinity;
  const characters = Array.from(text.slice(0, Math.max(0, room)));
  const [last = '', rest] = [characters.pop(), characters.join('')];
  if (field instanceof HTMLTextAreaElement) field.setRangeText(rest, field.selectionStart, field.selectionEnd, 'end');
  else {
    const holder = Object.assign(document.createElement('span'), { textContent: rest });
    holder.style.whiteSpace = 'pre-wrap';
    if (!document.execCommand('insertHTML', false, holder.outerHTML)) return text;
  }
  return last.toWellFormed();
}

/** @type {Probe['choose']} */
export function choose(handle, chosen) {
  const select = /** @type {HTMLSelectElement} */ (held(handle));
  const listed = [...select.options].filter((option) => !option.hidden || option.selected);
  const wanted = new Set(chosen.map((index) => listed[index]));
  for (const option of select.options) if (select.multiple || wanted.has(option)) option.selected = wanted.has(option);
  announceChange(select);
}

/** @type {Probe['clipboardEvent']} */
export function clipboardEvent(type, content) {
  const element = focusedElement() ?? document.documentElement;
  const clipboardData = new DataTransfer();
  for (const [format, data] of Object.entries(content)) clipboardData.setData(format, data);
  const selected = element.matches('[type=password i]') ? '' : String(getSelection());
  const handled = !element.dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
  const copied = handled
    ? clipboardData.types.map((format) => [format, clipboardData.getData(format)])
    : [['text/plain', selected]];
  return { handled, content: Object.fromEntries(copied.filter(([, data]) => data)) };
}
