// Reports what the person does. The page is walked before it can react, and core/dom names the target from that.

import { CONTROLS, closest, elementAt, focusedElement, holds, lifetime } from './dom.js';
import { readField } from './fields.js';
import { hold } from './refs.js';
import { readStyles } from './styles.js';
import { walk } from './walk.js';

/** @import { Recorded } from './api.js' */

/** How soon after the pointer comes to rest a menu must appear to count as opened by that. */
const HOVER_MS = 700;
const COMMAND_KEYS = /^(Enter|Escape|Arrow(Up|Down|Left|Right)|Page(Up|Down)|Home|End|Delete|F\d+| )$/;

let isRecording = false;
/** @type {Element | null} The field that the last report was about. */
let lastField = null;
/** @type {Set<Element>} What opens a part of the page by a `:hover` style. */
const hoverTriggers = new Set();
/** @type {{ element: Element, at: number } | null} */
let pointedAt = null;
/** @type {Map<Element, Element>} What appeared or changed since the last press, by what the pointer was on. */
const hoverOpened = new Map();

/** @param {Recorded} recorded */
const send = (recorded) => globalThis.bskRecord?.(JSON.stringify(recorded));

/**
 * @param {Extract<Recorded, { what: 'step' }>['op']} op
 * @param {Element} element
 * @param {Partial<Extract<Recorded, { what: 'step' }>>} [more]
 */
function report(op, element, more) {
  const facts = walk({
    picked: [hold(element)],
    names: true,
    content: false,
    within: null,
    boxes: false,
    isLook: false,
    parts: [],
    matching: null,
  });
  lastField = op === 'fill' ? element : null;
  send({ what: 'step', op, facts, field: null, key: null, modifiers: [], checked: null, ...more });
}

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) =>
  /** @type {const} */ (['alt', 'ctrl', 'meta', 'shift']).filter((name) => event[`${name}Key`]);

/**
 * What had to be pointed at for this element to show.
 * @param {Element} element
 */
function openerOf(element) {
  /** @param {Element} trigger */
  const revealed = (trigger) => (holds(trigger, element) ? trigger : trigger.nextElementSibling);
  const trigger = [...hoverTriggers].find((each) => holds(revealed(each) ?? each, element));
  const own = trigger?.matches(CONTROLS) ? trigger : (trigger?.firstElementChild ?? trigger);
  const opener = own ?? [...hoverOpened].find(([part, by]) => holds(part, element) && !holds(part, by))?.[1];
  return opener && !holds(opener, element) && opener.isConnected ? opener : null;
}

/** @param {PointerEvent} event */
function onPress(event) {
  const hit = elementAt(event.clientX, event.clientY);
  if (!event.isTrusted || event.button !== 0 || !hit) return;
  const control = closest(hit, (each) => each.matches(`${CONTROLS},label`));
  const element = (control instanceof HTMLLabelElement && control.control) || hit;
  const { kind, checked, sort } = readField(hold(element), []);
  const opener = openerOf(element);
  hoverOpened.clear();
  pointedAt = null;
  if (kind === 'file' || closest(element, (each) => each.matches('select'))) return;
  if (opener) report('hover', opener);
  const state = kind === 'toggle' ? sort.endsWith('radio') || !checked : null;
  report('click', element, { modifiers: modifiersOf(event), checked: state });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const element = focusedElement() ?? document.documentElement;
  const { kind, suggests } = readField(hold(element), []);
  const isShortcut = (event.ctrlKey || event.metaKey) && event.key.length === 1 && !/[acvxyz]/i.test(event.key);
  // In a field, most keys only edit it, and its value tells what they did.
  const counts = {
    line: event.key === 'Enter' || event.key === 'Escape' || (suggests && /^Arrow(Up|Down)$/.test(event.key)),
    other: COMMAND_KEYS.test(event.key),
    toggle: COMMAND_KEYS.test(event.key),
  }[/** @type {'line'} */ (kind)];
  const isSent = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
  if (event.isTrusted && !event.isComposing && (counts || isShortcut || isSent)) {
    report('press', element, { key: event.key === ' ' ? 'Space' : event.key, modifiers: modifiersOf(event) });
  }
}

/** @param {Event} event */
function onEdit(event) {
  const [target] = event.composedPath();
  const element = target instanceof Element && target.matches('input,textarea,select') ? target : focusedElement();
  if (!event.isTrusted || !element) return;
  const field = readField(hold(element), []);
  if (['toggle', 'file', 'other'].includes(field.kind)) return;
  if (element === lastField) send({ what: 'edit', field });
  else report(field.kind === 'select' ? 'select' : 'fill', element, { field });
}

/** @param {PointerEvent} event */
function onOver(event) {
  const element = elementAt(event.clientX, event.clientY);
  if (element && event.buttons === 0) pointedAt = { element, at: performance.now() };
}

export function beginRecording() {
  if (isRecording) return;
  isRecording = true;
  const options = { capture: true, signal: lifetime.signal };
  addEventListener('pointerdown', onPress, options);
  addEventListener('pointerover', onOver, options);
  addEventListener('keydown', onKey, options);
  addEventListener('input', onEdit, options);
  addEventListener('dblclick', (event) => event.isTrusted && send({ what: 'doubleClick' }), options);
  const findTriggers = () =>
    readStyles(document, { before: new Set(), after: new Set(), pointed: new Set(), triggers: hoverTriggers });
  addEventListener('load', findTriggers, { signal: lifetime.signal });
  addEventListener('pointerup', findTriggers, options);
  findTriggers();
  const observer = new MutationObserver((records) => {
    if (!pointedAt || performance.now() - pointedAt.at > HOVER_MS) return;
    for (const record of records.slice(0, 50))
      for (const node of record.type === 'attributes' ? [record.target] : record.addedNodes)
        if (node instanceof Element && !hoverOpened.has(node)) hoverOpened.set(node, pointedAt.element);
  });
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ['style', 'class', 'hidden'] });
  lifetime.signal.addEventListener('abort', () => observer.disconnect());
}
