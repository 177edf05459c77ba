// The probe's entry: the functions that the engine calls. `probe.rs` joins these modules into one script, so no
// two modules share a top-level name.

import { aim, aimThrough, boxThrough, findCss, findRef, focusedFrame, reach, reveal } from './aim.js';
import {
  beginCapture,
  dressTile,
  endCapture,
  grown,
  hideMark,
  highlight,
  scrollCapture,
  showMark,
  unmark,
  viewport,
} from './capture.js';
import { lifetime, nextFrame, nextTurn } from './dom.js';
import { selectPart } from './editors.js';
import { blur, choose, clipboardEvent, field, focus, readBack, setValue, tryValue } from './fields.js';
import { addPart, beginDownload, caughtDownload, dropParts, endDownload, giveFiles, readDownload } from './files.js';
import { armAny, disarm, finished, landed, listen, touchedSince } from './input.js';
import { markup } from './markup.js';
import { beginRecording } from './record.js';
import { frameIds, hold, listening } from './refs.js';
import { reportFields } from './secrets.js';
import { bind, holdWalked, walk } from './walk.js';
import { beginAction, changed, quiet, scrolling, watchRoot } from './watch.js';

function dispose() {
  for (const end of [endCapture, endDownload, dropParts, unmark]) end();
  lifetime.abort();
  globalThis.bsk = undefined;
}

/**
 * @param {Element} element
 * @param {string} frame
 */
const ownsFrame = (element, frame) => void frameIds.set(element, frame);

/** @param {Node} node */
const listens = (node) => void (node instanceof Element && listening.add(node));

/** @param {string} session */
export function install(session) {
  if (typeof globalThis.bsk?.dispose === 'function') globalThis.bsk.dispose();
  watchRoot(document);
  listen();
  const seeing = {
    walk,
    bind,
    hold,
    holdWalked,
    ownsFrame,
    listens,
    findCss,
    findRef,
    markup,
    reportFields,
    changed,
    quiet,
    scrolling,
    nextFrame,
    nextTurn,
  };
  const pointing = {
    beginRecording,
    aim,
    aimThrough,
    reach,
    armAny,
    landed,
    finished,
    disarm,
    touchedSince,
    reveal,
    boxThrough,
    beginAction,
  };
  const typing = { field, readBack, focus, selectPart, blur, focusedFrame, tryValue, setValue, choose, clipboardEvent };
  const files = { addPart, dropParts, giveFiles, beginDownload, caughtDownload, readDownload, endDownload };
  const pictures = {
    viewport,
    hideMark,
    showMark,
    highlight,
    unmark,
    beginCapture,
    scrollCapture,
    dressTile,
    grown,
    endCapture,
  };
  globalThis.bsk = { session, dispose, ...seeing, ...pointing, ...typing, ...files, ...pictures };
}
