// Readies a page for pictures, and puts it back as it was.

import { everything, holds, nextFrame, nextTurn } from './dom.js';
import { held, hold } from './refs.js';
import { labelsOf } from './sight.js';

/** @import { Measure, Probe } from './api.js' */

/** A worker that has stopped cannot end its capture. Its port says so at once; this is for worlds without ports. */
const ABANDONED_MS = 30_000;
const IMAGES_MS = 5000;
const FRAME_MS = 5000;
const MAX_PANES = 50;

/** @type {Animation | null} */
let veil = null;
/** @type {Animation[]} */
let highlights = [];
/** @type {LongCapture | null} */
let capture = null;

export function readViewport() {
  const ratio = devicePixelRatio * (visualViewport?.scale ?? 1);
  return { width: innerWidth, height: innerHeight, ratio, x: scrollX, y: scrollY };
}

/**
 * Hides the controlled tab's mark. An animation does it without a change to the DOM, and ends by itself.
 * @param {number} ms
 */
export function hideMark(ms) {
  showMark();
  veil = document.documentElement?.animate(
    { visibility: ['hidden', 'hidden'] },
    { pseudoElement: '::after', duration: ms },
  );
  return readViewport();
}

export function showMark() {
  veil?.cancel();
}

/** @type {Probe['highlight']} */
export function highlight(handle, ms) {
  /** @param {string} offset */
  const ring = (offset) => ({ outline: '3px solid #f59e0b', outlineOffset: offset });
  const pulse = matchMedia('(prefers-reduced-motion)').matches ? '3px' : '7px';
  for (const element of [held(handle), ...labelsOf(held(handle)).filter(() => held(handle).clientWidth < 3)]) {
    highlights.push(
      element.animate([ring('3px'), ring(pulse)], { duration: 700, direction: 'alternate', iterations: ms / 700 }),
    );
  }
}

export function unmark() {
  for (const animation of highlights) animation.cancel();
  highlights = [];
}

const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** @type {Probe['listScrollers']} */
export function listScrollers() {
  /** @param {Element} element */
  const range = (element) => element.scrollHeight - element.clientHeight;
  const panes = everything(document)
    .filter(
      (each) => each !== pageScroller() && range(each) > 0 && /auto|scroll/.test(getComputedStyle(each).overflowY),
    )
    .sort((one, other) => other.clientWidth * other.clientHeight - one.clientWidth * one.clientHeight)
    .slice(0, MAX_PANES)
    .map((each) => ({ handle: hold(each), width: each.clientWidth, height: each.clientHeight, range: range(each) }));
  return { viewport: readViewport(), pageRange: range(pageScroller()), panes };
}

class LongCapture {
  /** @type {Map<HTMLElement, { attribute: string | null, written: string, values: Map<string, [string, string]> }>} */
  restyled = new Map();
  /** @type {Map<HTMLElement, 'top' | 'bottom'>} */
  pinned = new Map();
  /** @type {Set<HTMLImageElement>} */
  images = new Set();
  /** @type {Set<Node>} What has to be looked at again. Looking at all for each tile would take quadratic time. */
  changed = new Set([document.documentElement]);
  observer = new MutationObserver((records) => this.note(records));
  port = globalThis.chrome?.runtime?.connect?.();
  timer = 0;

  /** @param {Element} scroller */
  constructor(scroller) {
    this.scroller = scroller;
    this.isPage = scroller === pageScroller();
    this.start = { left: scroller.scrollLeft, top: scroller.scrollTop };
    this.port?.onDisconnect.addListener(() => capture === this && endCapture());
    this.observer.observe(document, {
      subtree: true,
      childList: true,
      attributeFilter: ['class', 'style', 'src', 'srcset'],
    });
    for (const property of ['scroll-snap-type', 'overflow-anchor']) this.restyle(this.scroller, property, 'none');
  }

  /** @param {MutationRecord[]} records */
  note(records) {
    for (const record of records)
      for (const node of record.type === 'attributes' ? [record.target] : record.addedNodes) this.changed.add(node);
  }

  /**
   * @param {Element} element
   * @param {string} property
   * @param {string | null} value Null gives it its own value back.
   */
  restyle(element, property, value) {
    if (!(element instanceof HTMLElement)) return;
    const { style } = element;
    const saved = this.restyled.get(element) ?? {
      attribute: element.getAttribute('style'),
      written: style.cssText,
      values: new Map(),
    };
    const isOurs = saved.written === style.cssText;
    if (!saved.values.has(property))
      saved.values.set(property, [style.getPropertyValue(property), style.getPropertyPriority(property)]);
    this.note(this.observer.takeRecords());
    const [text, priority] = value === null ? (saved.values.get(property) ?? []) : [value, 'important'];
    style.setProperty(property, text ?? '', priority);
    this.observer.takeRecords();
    this.restyled.set(element, { ...saved, written: isOurs ? style.cssText : '\0' });
  }

  /** Sticky elements go back to their place in the flow. Fixed ones are noted, to be shown in one tile only. */
  survey() {
    const roots = [...this.changed].filter((node) => node instanceof Element && node.isConnected);
    this.changed.clear();
    for (const element of new Set(roots.flatMap((root) => everything(/** @type {Element} */ (root))))) {
      if (element instanceof HTMLImageElement) this.images.add(element);
      const { position, zIndex } = getComputedStyle(element);
      if (!(element instanceof HTMLElement)) continue;
      // What floats over a pane from outside it stays put just as a fixed element does.
      const floats =
        position === 'fixed' || (position === 'absolute' && !this.isPage && !holds(this.scroller, element));
      if (position === 'sticky' && (this.isPage || holds(this.scroller, element))) {
        for (const side of ['top', 'bottom']) this.restyle(element, side, 'auto');
      } else if (floats && !this.pinned.has(element) && !holds(element, this.scroller) && !(Number(zIndex) < 0)) {
        const box = element.getBoundingClientRect();
        this.pinned.set(element, box.top > innerHeight / 2 ? 'bottom' : 'top');
      } else if (!floats && this.pinned.delete(element)) this.restyle(element, 'opacity', null);
    }
  }

  async imagesInView() {
    const loading = [];
    for (const image of this.images) {
      if (image.complete) this.images.delete(image);
      else {
        const { top, bottom } = image.getBoundingClientRect();
        if (top < innerHeight && bottom >= 0 && image.checkVisibility())
          loading.push(image.decode().catch(() => this.images.delete(image)));
      }
    }
    if (loading.length)
      await Promise.race([Promise.all(loading), new Promise((resolve) => setTimeout(resolve, IMAGES_MS))]);
  }

  /** @returns {Measure} */
  measure() {
    const { scroller, isPage } = this;
    const box = scroller.getBoundingClientRect();
    const [left, top] = isPage ? [0, 0] : [box.left + scroller.clientLeft, box.top + scroller.clientTop];
    const footers = [...this.pinned]
      .filter(([, side]) => side === 'bottom')
      .map(([element]) => element.getBoundingClientRect());
    const footer = Math.max(
      0,
      ...footers.map((each) => (each.height ? top + scroller.clientHeight - each.top + 8 : 0)),
    );
    const { clientWidth, clientHeight, scrollTop: offset, scrollHeight: total } = scroller;
    const viewport = readViewport();
    return { viewport, isPage, region: [left, top, clientWidth, clientHeight], footer, offset, total, reacted: false };
  }

  end() {
    clearTimeout(this.timer);
    this.observer.disconnect();
    this.port?.disconnect();
    for (const [element, { values }] of this.restyled) {
      // Last, so that nothing fades back in.
      for (const property of [...values.keys()].sort((one) => (one === 'transition-property' ? 1 : -1))) {
        if (property === 'transition-property') element.checkVisibility();
        this.restyle(element, property, null);
      }
      // Unless the page has restyled it meanwhile, its very attribute comes back.
      const { attribute = null, written } = this.restyled.get(element) ?? {};
      if (written !== element.style.cssText || element.getAttribute('style') === attribute) continue;
      if (attribute === null) element.removeAttribute('style');
      else element.setAttribute('style', attribute);
    }
    this.scroller.scrollTo({ ...this.start, behavior: 'instant' });
  }
}

function current() {
  if (!capture) throw new Error('the capture was abandoned');
  clearTimeout(capture.timer);
  capture.timer = setTimeout(endCapture, ABANDONED_MS);
  hideMark(ABANDONED_MS);
  return capture;
}

/** @type {Probe['beginCapture']} */
export function beginCapture(pane) {
  endCapture();
  capture = new LongCapture(pane === null ? pageScroller() : held(pane));
  current().survey();
  return current().measure();
}

/** Waits until the page's intersection observers have reported on a new frame. They do so in the same task as this one. */
async function intersectionsReported() {
  await new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      observer.disconnect();
      resolve(null);
    };
    const [timer, observer] = [setTimeout(end, FRAME_MS), new IntersectionObserver(end)];
    observer.observe(document.documentElement);
  });
  await nextTurn();
}

/** @type {Probe['scrollCapture']} */
export async function scrollCapture(top) {
  current().scroller.scrollTo({ left: 0, top, behavior: 'instant' });
  await intersectionsReported();
  const reacted = current().changed.size > 0;
  current().survey();
  await current().imagesInView();
  return { ...current().measure(), reacted };
}

/** @type {Probe['grown']} */
export async function grown(ms) {
  const { scroller } = current();
  const [before, end] = [scroller.scrollHeight, performance.now() + ms];
  while (scroller.scrollHeight === before && performance.now() < end) await nextFrame();
}

/** @type {Probe['prepareTile']} */
export function prepareTile(isFirst, isLast) {
  const own = current();
  own.survey();
  const [left, top, width, height] = own.measure().region;
  for (const [element, side] of own.pinned) {
    const box = element.getBoundingClientRect();
    const isOverContent = box.right > left && box.left < left + width && box.bottom > top && box.top < top + height;
    own.restyle(element, 'transition-property', 'none');
    own.restyle(element, 'opacity', (side === 'top' ? isFirst : isLast) || !isOverContent ? null : '0');
  }
  return own.measure();
}

export function endCapture() {
  capture?.end();
  capture = null;
  showMark();
}
