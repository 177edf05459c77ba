// Form fields and editors: what they hold, and the changes that no input event can make.

import { closest, everything, focusedElement, holds, nextTurn } from './dom.js';
import { held, hold } from './refs.js';
import { isDrawn, labelsOf } from './sight.js';

const TYPED = new Set(['text', 'search', 'url', 'tel', 'email', 'password', 'number']);
const PICKED = new Set(['date', 'time', 'datetime-local', 'month', 'week', 'range', 'color']);
const MAX_OPTIONS = 5000;

/** @type {WeakSet<Element>} A "show password" button changes the type, not what the field holds. */
const passwords = new WeakSet();

/**
 * What a field is called, in every way that may show it to hold a secret.
 * @param {Element} element
 */
export function cluesOf(element) {
  if (
    element.matches('[type=password i]') ||
    getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none'
  )
    passwords.add(element);
  const names = ['autocomplete', 'name', 'id', 'aria-label', 'placeholder'].map(
    (name) => element.getAttribute(name)?.slice(0, 80) ?? '',
  );
  return [passwords.has(element) ? 'password' : '', ...names].join(' ');
}

/**
 * @param {HTMLSelectElement} select
 * @returns {[label: string, value: string, selected: boolean, disabled: boolean][]}
 */
export function optionsOf(select) {
  const options = [...select.options].filter((option) => !option.hidden || option.selected).slice(0, MAX_OPTIONS);
  return options.map((option) => [option.label, option.value, option.selected, option.matches(':disabled')]);
}

/**
 * An editor's text, a line for each of its blocks. `innerText` would put an empty line between paragraphs.
 * @param {HTMLElement} editor
 */
export function editorText(editor) {
  const blocks = [...editor.childNodes].map((node) =>
    node instanceof HTMLElement && !getComputedStyle(node).display.startsWith('inline') ? node : null,
  );
  const lines = blocks.every((block) => block !== null) ? blocks.map((block) => block.innerText) : [editor.innerText];
  return lines
    .map((line) => line.replace(/\n$/, ''))
    .join('\n')
    .replaceAll('\u00a0', ' ');
}

/**
 * An editor that draws its own text and takes input through a hidden field. Gives the element that shows the text.
 * @param {Element} element
 */
function surfaceOf(element) {
  const isTiny =
    element instanceof HTMLTextAreaElement &&
    (element.offsetWidth < 10 || (element.parentElement?.offsetHeight ?? 9) < 4);
  const isHidden =
    isTiny || ('editContext' in element && element.editContext) || element.matches('textarea[aria-roledescription]');
  const surface = isHidden
    ? closest(element, (each) => each !== element && each.clientHeight > 10 && each.clientWidth > 30)
    : null;
  return surface instanceof HTMLElement ? surface : null;
}

/** @param {Element} element */
function kindOf(element) {
  if (element instanceof HTMLSelectElement) return 'select';
  if (element instanceof HTMLInputElement) {
    if (TYPED.has(element.type)) return 'line';
    if (PICKED.has(element.type)) return 'picker';
    return element.type === 'file' ? 'file' : ['checkbox', 'radio'].includes(element.type) ? 'toggle' : 'other';
  }
  if (surfaceOf(element)) return 'surface';
  if (element instanceof HTMLTextAreaElement) return 'lines';
  if (element instanceof HTMLElement && element.isContentEditable) return 'editor';
  return element.matches('[aria-checked],[aria-pressed],[role=checkbox],[role=switch],[role=radio]')
    ? 'toggle'
    : 'other';
}

/**
 * The field that a target stands for: itself, a label's control, its editor, or the only such field inside it.
 * @param {Element} element
 * @param {string[]} kinds
 */
function fieldFor(element, kinds) {
  /** @param {Element} each */
  const isWanted = (each) => kinds.includes(kindOf(each));
  /** @param {Element | null} each */
  const isEditable = (each) => each instanceof HTMLElement && each.isContentEditable;
  if (isEditable(element) && kindOf(element) === 'editor')
    return closest(element, (each) => !isEditable(each.parentElement)) ?? element;
  if (kindOf(element) !== 'other') return element;
  const control = element.closest('label')?.control;
  if (control && isWanted(control)) return control;
  const inside = everything(element).filter((each) => !isEditable(each.parentElement) && isWanted(each));
  const usable =
    inside.length > 1
      ? inside.filter((each) => isDrawn(each) && !each.matches('[aria-hidden=true],[tabindex="-1"]'))
      : inside;
  return usable.length === 1 ? usable[0] : element;
}

/**
 * An editor places its lines by coordinates, in any order.
 * @param {Element} surface
 */
function linesOf(surface) {
  const lines = [...surface.querySelectorAll('[class*=line]')].filter(
    (line) => /(^| )(view|CodeMirror|ace|cm)[-_]line( |$)/.test(line.className) && !line.closest('[class*=measure]'),
  );
  return lines.sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top);
}

/**
 * The editors under `root` that draw their own text: the hidden field of each, by the element that shows it.
 * @param {ParentNode} root
 * @returns {[Element, Element][]}
 */
export function surfacesIn(root) {
  return [...root.querySelectorAll('textarea:not([aria-hidden=true]),[role=textbox]')].flatMap((field) => {
    const surface = field.checkVisibility() && surfaceOf(field);
    return surface && linesOf(surface).length ? [[surface, field]] : [];
  });
}

/** @param {Element} element */
export function valueOf(element) {
  const surface = surfaceOf(element);
  if (surface) {
    const lines = linesOf(surface);
    return (lines.length ? lines.map((line) => line.textContent).join('\n') : surface.innerText)
      .replaceAll('\u00a0', ' ')
      .replaceAll('\u200b', '');
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  return element instanceof HTMLElement && element.isContentEditable ? editorText(element) : '';
}

/**
 * @param {number | null} handle The focused element, if null.
 * @param {string[]} kinds
 */
export function field(handle, kinds) {
  const element = fieldFor(handle === null ? (focusedElement() ?? document.documentElement) : held(handle), kinds);
  const input = element instanceof HTMLInputElement ? element : null;
  const state = element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed');
  return {
    handle: hold(element),
    kind: kindOf(element),
    type: input?.type ?? element.getAttribute('role') ?? element.localName,
    connected: element.isConnected,
    focused: holds(element, focusedElement()),
    value: valueOf(element).toWellFormed(),
    clues: `${cluesOf(element)} ${labelsOf(element).map((label) => label.textContent?.slice(0, 80))}`.toWellFormed(),
    disabled: element.matches(':disabled'),
    readonly: element.matches(
      ':is(input,textarea)[readonly],[aria-readonly=true],[role=textbox][contenteditable=false]',
    ),
    suggests: element.matches('[type=search],[role=combobox],[role=searchbox],[aria-autocomplete],[autocomplete=off]'),
    checked: input ? (input.indeterminate ? null : input.checked) : state === 'mixed' ? null : state === 'true',
    multiple: element.hasAttribute('multiple'),
    options: element instanceof HTMLSelectElement ? optionsOf(element) : [],
  };
}

/**
 * Reads a field once the page has had its turn to correct it.
 * @param {number} handle
 */
export async function readBack(handle) {
  await nextTurn();
  return field(handle, []);
}

/**
 * Says whether the element has the focus, or took it and `lost` it to the page's own script, or `refused` it.
 * @param {number} handle
 * @param {'all' | 'end' | null} selection
 */
export function focus(handle, selection) {
  const target = held(handle);
  const element = target instanceof HTMLLabelElement ? (target.control ?? target) : target;
  const hadFocus = holds(element, focusedElement());
  const [over, seen] = [new AbortController(), new Set()];
  element.addEventListener('focus', (event) => seen.add(event), { capture: true, signal: over.signal });
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  over.abort();
  const kind = kindOf(element);
  if (selection && !(hadFocus && selection === 'end' && kind === 'surface')) {
    if (kind === 'editor') getSelection()?.selectAllChildren(element);
    if (kind === 'line' || kind === 'lines') /** @type {HTMLInputElement} */ (element).select();
    // This reaches the caret of an email or number field too, which has no selection range.
    if (selection === 'end' && kind !== 'surface') getSelection()?.modify('move', 'forward', 'documentboundary');
  }
  return holds(element, focusedElement()) ? 'has' : seen.size ? 'lost' : 'refused';
}

/**
 * Says whether the element is without the focus now.
 * @param {number} handle
 */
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

/**
 * What an input would make of a value, tried on a copy.
 * @param {number} handle
 * @param {string} value
 */
export function tryValue(handle, value) {
  const copy = document.createElement('input');
  for (const name of ['type', 'min', 'max', 'step']) copy.setAttribute(name, held(handle).getAttribute(name) ?? '');
  copy.value = value;
  return copy.value;
}

/**
 * For inputs whose picker is no part of the page, where keys depend on the locale.
 * @param {number} handle
 * @param {string} value
 */
export function setValue(handle, value) {
  const input = /** @type {HTMLInputElement} */ (held(handle));
  input.value = value;
  announceChange(input);
}

/**
 * @param {number} handle
 * @param {number[]} chosen Indexes into what `field` listed.
 */
export function choose(handle, chosen) {
  const select = /** @type {HTMLSelectElement} */ (held(handle));
  const listed = [...select.options].filter((option) => !option.hidden || option.selected);
  const wanted = new Set(chosen.map((index) => listed[index]));
  for (const option of select.options) if (select.multiple || wanted.has(option)) option.selected = wanted.has(option);
  announceChange(select);
}

/**
 * Plays a clipboard event on the focused element, with the session's clipboard in place of the system's.
 * Gives what was copied, and whether the page dealt with the event itself.
 * @param {'copy' | 'cut' | 'paste'} type
 * @param {Record<string, string>} content By media type.
 */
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

/**
 * An element's markup with its shadow roots, and the clues and values of the fields whose value the markup shows.
 * @param {number | null} handle
 * @param {number} limit In characters.
 */
export function markup(handle, limit) {
  const element = handle === null ? document.documentElement : held(handle);
  /** @type {ShadowRoot[]} */
  const shadowRoots = [];
  const fields = everything(element, (root) => shadowRoots.push(root)).filter((each) =>
    each.matches('input[value]:not([type=hidden i])'),
  );
  let html = element.outerHTML;
  if (shadowRoots.length) {
    const inner = element.innerHTML;
    const end = html.lastIndexOf('</');
    html = html.slice(0, end - inner.length) + element.getHTML({ shadowRoots }) + html.slice(end);
  }
  if (handle === null && document.doctype) html = `<!DOCTYPE ${document.doctype.name}>\n${html}`;
  const values = fields.map((each) => [cluesOf(each), each.getAttribute('value')]);
  return { html: html.slice(0, limit).toWellFormed(), size: new Blob([html]).size, values };
}
