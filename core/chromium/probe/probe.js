// The probe's entry. `api.d.ts` says what each function must take and give. `cli/build.rs` joins these modules into one
// script, so no two of them share a top-level name.

import { boxThrough, find, focusedFrame, inspect, inspectFrame, reveal } from './aim.js';
import { awaitCall, beginCall } from './calls.js';
import {
  beginCapture,
  endCapture,
  grown,
  listScrollers,
  prepareTile,
  rushTile,
  scrollCapture,
  stayedStill,
} from './capture.js';
import { lifetime } from './dom.js';
import { selectPart } from './editors.js';
import { sealField, seekSecrets } from './exposure.js';
import { blur, choose, clipboardEvent, focus, insertLines, readBack, readField, setValue, tryValue } from './fields.js';
import { addPart, beginDownload, caughtDownload, dropParts, endDownload, giveFiles, readDownload } from './files.js';
import { embeddedAddress, fetchFile } from './files.js';
import {
  armAny,
  disarm,
  expectTestKey,
  finished,
  hurry,
  landed,
  listen,
  sawTestKey,
  standDown,
  touchedSince,
} from './input.js';
import { listens } from './listening.js';
import { beginList, endList, scrollList } from './long-lists.js';
import { hideMark, hidePointer, highlight, readViewport, showMark, unmark } from './mark.js';
import { readMarkup } from './markup.js';
import { readPerformance, watchInteractions } from './performance.js';
import { beginRecording } from './record.js';
import { frameIds, held, hold, holdPointed } from './refs.js';
import { isDrawing, nextFrame, nextTurn } from './scheduling.js';
import { reportFields } from './secrets.js';
import { bind, holdWalked, walk } from './walk.js';
import { beginAction, changed, endAction, stillFor, watchFrame, watchRoot } from './watch.js';

function dispose() {
  for (const end of [endCapture, endList, endDownload, dropParts, unmark]) end();
  lifetime.abort();
  globalThis.bsk = undefined;
}

/**
 * @param {Element} element
 * @param {string} frame
 */
const ownsFrame = (element, frame) => void frameIds.set(element, frame);

/** @param {unknown} reply */
const toJson = (reply) => JSON.stringify(reply ?? null);

/**
 * One text crosses DevTools much faster than the objects in it would.
 * @param {[string, Function]} entry
 */
const answeringInJson = ([name, answer]) => [
  name,
  (/** @type {unknown[]} */ ...given) => {
    const reply = answer(...given);
    return reply instanceof Promise ? reply.then(toJson) : toJson(reply);
  },
];

/** @param {string} owner */
export function install(owner) {
  if (typeof globalThis.bsk?.dispose === 'function') globalThis.bsk.dispose();
  watchRoot(document);
  listen();
  watchInteractions();
  const seeing = {
    walk,
    bind,
    holdWalked,
    holdPointed,
    find,
    readMarkup,
    reportFields,
    sealField,
    seekSecrets,
    readViewport,
    hideMark,
    showMark,
    hidePointer,
    highlight,
  };
  const aiming = { inspect, inspectFrame, armAny, landed, finished, hurry, disarm, standDown, touchedSince, reveal };
  const waiting = { beginAction, endAction, watchFrame, changed, stillFor, isDrawing, nextFrame, nextTurn };
  const fields = { readField, readBack, focus, blur, selectPart, tryValue, setValue, choose, clipboardEvent };
  const files = { addPart, dropParts, giveFiles, beginDownload, caughtDownload, readDownload, endDownload };
  const data = { fetchFile, beginCall, awaitCall, readPerformance, embeddedAddress, beginList, scrollList, endList };
  const pictures = {
    listScrollers,
    beginCapture,
    scrollCapture,
    prepareTile,
    rushTile,
    stayedStill,
    grown,
    endCapture,
  };
  /** @type {import('./api.js').Probe} */
  const probe = {
    ...seeing,
    ...aiming,
    ...waiting,
    ...fields,
    ...files,
    ...data,
    ...pictures,
    focusedFrame,
    boxThrough,
    expectTestKey,
    sawTestKey,
    insertLines,
  };
  const forDriver = { hold, ownsFrame, listens, beginRecording };
  const functions = Object.entries({ ...probe, ...forDriver }).map(answeringInJson);
  globalThis.bsk = { owner, dispose, unmark, held, ...Object.fromEntries(functions) };
}
