// Stands between the agent's input and the page: it sees where an event lands, and stops one that would land elsewhere.

import { elementAt, focusedElement, hashOf, holds, lifetime, shadowOf } from './dom.js';
import { readField } from './fields.js';
import { nextFrame, nextTask, nextTurn, schedulingTest } from './scheduling.js';
import { reportFields } from './secrets.js';
import { beginAction, endAction, noteRelease } from './watch.js';

/** @import { Landing, Probe, Verdict } from './api.js' */

/**
 * @typedef {object} Watch
 * @property {Element | null} target Null where the input is meant for a child frame.
 * @property {(landed: Element | null) => boolean} isHit
 * @property {'pointer' | 'hover' | 'keys' | 'any'} kind
 * @property {Verdict} verdict
 * @property {boolean} clicked
 * @property {boolean} slipped
 * @property {boolean} dropped
 * @property {{ x: number, y: number, looks: string } | null} press
 * @property {PromiseWithResolvers<Verdict>} landing
 * @property {number} expiry
 * @property {number} endings How many releases of a button, or insertions of text, have come.
 * @property {(() => void) | null} onEnding
 * @property {(() => boolean)} [hasScheduled] Whether the page has left work for later since the input began.
 */

/** A worker that has stopped cannot end its watch, and the person must get their page back. */
const WATCH_MS = 5000;
/** Only the first of the keys that the agent types is watched for. The next come sooner than this. */
const TYPING_MS = 250;
const MAX_ENTERED = 1000;
const DECISIVE = {
  pointer: ['pointerdown'],
  hover: ['pointermove'],
  keys: ['keydown', 'beforeinput'],
  any: ['pointerdown', 'keydown', 'wheel'],
};
const EVENTS =
  'pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu pointermove keydown keypress keyup beforeinput paste drop';

/** @type {Watch | null} */
let watch = null;
/** @type {Landing | null} How the latest watch ended. The first answer is lost if the debugger is thrown off. */
let latestLanding = null;
let touchedAt = 0;
/** When the latest press or key came that was the agent's. */
let drivenAt = 0;
let hasSeenTestKey = false;
/** @type {number[]} Digests of the latest values that were entered. */
const entered = [];

/** @param {string} value */
export const wasTyped = (value) => entered.includes(hashOf(value));

/** @param {Event} event */
function onEntered(event) {
  const [field] = event.composedPath();
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  if (entered.push(hashOf(field.value)) > MAX_ENTERED) entered.shift();
}

/** @param {Element | null} element */
const looksOf = (element) => `${element?.localName} ${element?.textContent?.slice(0, 100)}`;

/**
 * The element that an event went to. What is at its place now may be another, if the layout has just changed.
 * @param {Event} event
 */
function landingOf(event) {
  const [first] = event.composedPath();
  const isPlain = first instanceof Element && !shadowOf(first) && !(first instanceof HTMLSlotElement);
  return isPlain ? first : event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : null;
}

/** @param {Event} event */
function onInput(event) {
  if (!event.isTrusted) return;
  if (event instanceof KeyboardEvent && event.key === 'Unidentified' && event.code === 'F24') {
    hasSeenTestKey = true;
    return event.stopPropagation();
  }
  if (!watch || Date.now() > watch.expiry) {
    if (event.type === 'pointerdown' || event.type === 'keydown') touchedAt = Date.now();
    return;
  }
  const { target, kind } = watch;
  if (DECISIVE[kind].includes(event.type)) {
    const [x, y] = event instanceof MouseEvent ? [event.clientX, event.clientY] : [0, 0];
    const isHit =
      kind === 'any' ||
      (target !== null && (kind === 'keys' ? holds(target, focusedElement()) : watch.isHit(landingOf(event))));
    if (watch.verdict === 'none') watch.verdict = isHit ? 'hit' : 'miss';
    // The first click of a double click may have put something else under the pointer.
    else if (kind === 'pointer' && watch.verdict === 'hit' && !isHit && target?.isConnected) watch.verdict = 'partial';
    if (target && kind === 'pointer') watch.press ??= { x, y, looks: looksOf(elementAt(x, y)) };
    if (kind === 'pointer' && watch.verdict === 'hit') globalThis.bskSignal?.('hit');
    watch.landing.resolve(watch.verdict);
  }
  if (event instanceof MouseEvent && /click|contextmenu/.test(event.type))
    watch.clicked ||= watch.isHit(landingOf(event));
  if (event.type === 'pointerup') watch.slipped = hasSlipped(watch);
  if (event.type === 'drop') watch.dropped = true;
  if (event.type === 'pointerdown' || event.type === 'beforeinput') watch.hasScheduled ??= schedulingTest();
  if (event.type === 'pointerup' && watch.hasScheduled) noteRelease(watch.hasScheduled);
  if (event.type === 'pointerup' || event.type === 'beforeinput') {
    watch.endings++;
    watch.onEnding?.();
  }
  // A middle click pastes the person's selection on Linux.
  if (watch.verdict === 'miss' || watch.verdict === 'partial' || event.type === 'paste') {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * Answers `hooks.js`, which asks at each press and key whether it is the agent's.
 * @param {Event} question
 */
function onWho(question) {
  if (!(watch && Date.now() < watch.expiry) && Date.now() > drivenAt + TYPING_MS) return;
  drivenAt = Date.now();
  question.preventDefault();
}

/** @type {Probe['expectTestKey']} */
export function expectTestKey() {
  listen();
  hasSeenTestKey = false;
  const isElsewhere = focusedElement()?.matches('embed,object,iframe,frame,select:open,input:open');
  return !isElsewhere && document.contentType !== 'application/pdf' && !matchMedia('(scripting: none)').matches;
}

export const sawTestKey = () => hasSeenTestKey;

/** Called again before each input, since `document.open()` takes all listeners away. */
export function listen() {
  for (const type of EVENTS.split(' ')) addEventListener(type, onInput, { capture: true, signal: lifetime.signal });
  addEventListener('bsk-who', onWho, { signal: lifetime.signal });
  addEventListener('input', onEntered, { capture: true, signal: lifetime.signal });
}

/**
 * @param {Element | null} target
 * @param {Watch['kind']} kind
 * @param {Watch['isHit']} isHit
 */
export function arm(target, kind, isHit) {
  listen();
  reportFields();
  beginAction();
  watch?.landing.resolve('none');
  const [landing, expiry] = [Promise.withResolvers(), Date.now() + WATCH_MS];
  watch = {
    target,
    kind,
    isHit,
    verdict: 'none',
    clicked: false,
    slipped: false,
    dropped: false,
    press: null,
    landing,
    expiry,
    endings: 0,
    onEnding: null,
  };
}

export const armAny = () => arm(null, 'any', () => true);

/** @type {Landing} */
const NO_LANDING = { verdict: 'none', dropped: false, lost: false, field: null };

export const landed = async () => ({ ...NO_LANDING, verdict: (await watch?.landing.promise) ?? 'none' });

/**
 * Whether a press got no click because its element slipped away, and not because the press itself did the job.
 * @param {Watch} ended
 */
function wasClickLost({ target, press, clicked, slipped }) {
  if (!target || !press || clicked) return false;
  return target.isConnected ? slipped : looksOf(elementAt(press.x, press.y)) === press.looks;
}

/**
 * Whether the target is still shown, but no longer where it was pressed, or the viewport no longer reaches there.
 * @param {Watch} running
 */
function hasSlipped({ target, press }) {
  if (!press || !target?.checkVisibility()) return false;
  const box = target.getBoundingClientRect();
  const [right, bottom] = [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
  return press.x < box.left || press.x > right || press.y < box.top || press.y > bottom;
}

function endWatch() {
  const ended = watch;
  watch = null;
  ended?.landing.resolve('none');
  ended?.onEnding?.();
  if (ended?.kind !== 'pointer') reportFields();
  if (ended) latestLanding = { verdict: ended.verdict, dropped: ended.dropped, lost: wasClickLost(ended), field: null };
  return latestLanding ?? NO_LANDING;
}

export function standDown() {
  endWatch();
  endAction();
}

export async function disarm() {
  const outcome = endWatch();
  await nextTurn();
  return outcome;
}

/** @type {Probe['finished']} */
export async function finished(endings, handle) {
  const own = watch;
  await new Promise((resolve) => {
    const look = () => (watch !== own || !own || own.endings >= endings) && resolve(null);
    if (own) own.onEnding = look;
    look();
  });
  // After the event's own task.
  await new Promise((resolve) => {
    if (own) own.onEnding = () => resolve(null);
    scheduler.postTask(() => resolve(null), { priority: 'user-blocking' });
  });
  if (watch !== own) return { ...NO_LANDING, verdict: own?.verdict ?? 'none' };
  const outcome = endWatch();
  if (handle === null) return outcome;
  // A handler may correct the value a moment later.
  await nextTask();
  if (own?.hasScheduled?.() !== false) await nextFrame().then(nextTurn);
  return { ...outcome, field: readField(handle, []) };
}

export const hurry = () => watch?.onEnding?.();

/** @param {number} date */
export const touchedSince = (date) => touchedAt > date;
