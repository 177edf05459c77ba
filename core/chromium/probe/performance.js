// What the browser has measured of the page's speed.

import { isShadowed, lifetime } from './dom.js';

/**
 * @import { Probe, Span } from './api.js'
 * @typedef {PerformanceEntry & { element: Element | null, url: string }} LargestPaint
 * @typedef {{ node: Node | null, previousRect: DOMRect }} ShiftSource
 * @typedef {PerformanceEntry & { value: number, hadRecentInput: boolean, sources: ShiftSource[] }} Shift
 * @typedef {PerformanceEntry & { interactionId: number, target: Node | null }} Interaction
 * @typedef {PerformanceEntry & { sourceURL: string, sourceFunctionName: string, invoker: string }} ScriptRun
 * @typedef {PerformanceEntry & { scripts: ScriptRun[] }} SlowFrame
 */

const MAX_INTERACTIONS = 10;

/** @type {Map<number, Span>} The slowest, by their ids. */
const interactions = new Map();
/** @type {PerformanceObserver | undefined} */
let interactionWatcher;

/** @param {Node | null | undefined} node */
function nameNode(node) {
  const element = node instanceof Element ? node : node?.parentElement;
  if (!element || isShadowed(element)) return '';
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  return (element.localName + (element.id ? `#${element.id}` : classes.join(''))).slice(0, 80);
}

/** @type {(entry: PerformanceEntry, more?: Partial<Span>) => Span} */
const spanOf = (entry, more) => ({ start: entry.startTime, amount: entry.duration, name: '', url: '', ...more });

/** @param {string} type */
function buffered(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** @param {PerformanceEntry[]} entries */
function keepInteractions(entries) {
  for (const entry of /** @type {Interaction[]} */ (entries).filter((each) => each.interactionId)) {
    const known = interactions.get(entry.interactionId);
    const name = nameNode(entry.target) || known?.name || '';
    const slowest = known && known.amount >= entry.duration ? known : spanOf(entry);
    interactions.set(entry.interactionId, { ...slowest, name });
  }
  const bySpeed = [...interactions].sort(([, a], [, b]) => b.amount - a.amount);
  for (const [id] of bySpeed.slice(MAX_INTERACTIONS)) interactions.delete(id);
}

/** By itself the browser keeps only those over 104 ms, and forgets a target that has left the page. */
export function watchInteractions() {
  const watcher = (interactionWatcher = new PerformanceObserver((list) => keepInteractions(list.getEntries())));
  const events = { type: 'event', buffered: true, durationThreshold: 16 };
  watcher.observe(events);
  watcher.observe({ type: 'first-input', buffered: true });
  lifetime.signal.addEventListener('abort', () => watcher.disconnect());
}

/** @type {Probe['readPerformance']} */
export function readPerformance() {
  keepInteractions(interactionWatcher?.takeRecords() ?? []);
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  const largest = /** @type {LargestPaint[]} */ (buffered('largest-contentful-paint')).at(-1);
  const shifts = /** @type {Shift[]} */ (buffered('layout-shift')).filter((shift) => !shift.hadRecentInput);
  const scripts = /** @type {SlowFrame[]} */ (buffered('long-animation-frame')).flatMap((frame) => frame.scripts);
  /** @param {ScriptRun} run */
  const nameRun = ({ sourceFunctionName: name, invoker, sourceURL }) =>
    [name, invoker.includes('://') || invoker === sourceURL ? '' : `(${invoker})`].join(' ').trim().slice(0, 120);
  return {
    firstByte: load?.responseStart ?? 0,
    firstPaint: performance.getEntriesByName('first-contentful-paint', 'paint')[0]?.startTime ?? 0,
    contentLoaded: load?.domContentLoadedEventEnd ?? 0,
    loaded: load?.loadEventEnd ?? 0,
    largestPaint: largest ? spanOf(largest, { name: nameNode(largest.element), url: largest.url }) : null,
    shifts: shifts.map((shift) => spanOf(shift, { amount: shift.value, name: nameNode(shift.sources[0]?.node) })),
    interactions: [...interactions.values()],
    interactionCount: Reflect.get(performance, 'interactionCount') ?? 0,
    longTasks: buffered('longtask').map((task) => spanOf(task)),
    scripts: scripts.map((run) => spanOf(run, { name: nameRun(run), url: run.sourceURL })),
  };
}
