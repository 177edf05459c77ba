// Readies a page for pictures, and puts it back as it was.

import { everything, holds, isPdf, lineage, shadowOf } from './dom.js';
import { hideMark, readViewport, showMark } from './mark.js';
import { frameIds, held, hold } from './refs.js';
import { nextFrame } from './scheduling.js';
import { Scroller, contentOf, cutsOff, hasScrollbar, intersectionsReported } from './scrollers.js';
import { pageScroller, scrollRange, scrollerOf, stopped } from './scrollers.js';
import { findModal } from './sight.js';

/** @import { Measure, Probe } from './api.js' */

/** A worker that has stopped cannot end its capture. Its port says so at once; this is for worlds without ports. */
const ABANDONED_MS = 30_000;
const IMAGES_MS = 5000;
const MAX_PANES = 50;
const MAX_TRIALS = 3;

/** @type {LongCapture | null} */
let capture = null;

/** @param {Element} element */
const areaOf = (element) => element.clientWidth * element.clientHeight;

/** @type {Probe['listScrollers']} */
export async function listScrollers(within) {
  const [root, page, modal] = [within === null ? document : held(within), pageScroller(), findModal()];
  const isPageLocked = [document.documentElement, document.body].some(
    (each) => each && /hidden|clip/.test(getComputedStyle(each).overflowY),
  );
  const all = everything(root)
    .filter((each) => each !== page && (hasScrollbar(each) || frameIds.has(each) || cutsOff(each)) && isInSight(each))
    .sort((one, other) => areaOf(other) - areaOf(one));
  // A turn of the wheel may move the page's maps and slides, so it is tried only where nothing else scrolls.
  let trials = within !== null || isPageLocked || scrollRange(page) < innerHeight / 2 ? MAX_TRIALS : 0;
  const panes = [];
  for (const each of all.slice(0, MAX_PANES)) {
    const frame = frameIds.get(each) ?? null;
    const scroller = (hasScrollbar(each) || (!frame && trials-- > 0)) && (await scrollerOf(each));
    const [range, isInModal] = [
      scroller ? scroller.total - each.clientHeight : 0,
      Boolean(modal && (holds(modal, each) || holds(each, modal))),
    ];
    if (scroller || frame)
      panes.push({ handle: hold(each), width: each.clientWidth, height: each.clientHeight, range, isInModal, frame });
  }
  return { viewport: readViewport(), pageRange: scrollRange(page), isPageLocked, isPdf: isPdf(), panes };
}

/** @param {Element} element */
function isInSight(element) {
  const { left, right } = element.getBoundingClientRect();
  return right > 0 && left < innerWidth && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** @param {Element} element */
function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top < innerHeight && bottom >= 0 && element.checkVisibility();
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
  /** @type {Set<Element>} What may be drawn anew without a change to the document. */
  unwatched = new Set();
  /** @type {Promise<boolean> | null} Whether the page let the latest rushed scroll pass. */
  stillness = null;

  /** @type {Element | null} Content in a fixed box, which a script moves after the page's own scrolling. */
  follower = null;

  /** @param {Scroller} scroller */
  constructor(scroller) {
    this.scroller = scroller;
    /** The scrollers around it, which may have to move to bring it into view. */
    this.outer = [...lineage(scroller.element)].slice(1).map((each) => new Scroller(each));
    this.port?.onDisconnect.addListener(() => capture === this && endCapture());
    this.observer.observe(document, {
      subtree: true,
      childList: true,
      attributeFilter: ['class', 'style', 'src', 'srcset'],
    });
    for (const property of ['scroll-snap-type', 'overflow-anchor']) this.restyle(scroller.element, property, 'none');
    if (!scroller.isPage) this.fitPane();
  }

  /** What a pane shows outside the window would be in no tile. */
  fitPane() {
    const { element } = this.scroller;
    const overhang = () => element.getBoundingClientRect().bottom - document.documentElement.clientHeight;
    if (element.getBoundingClientRect().top < 0 || overhang() > 1)
      element.scrollIntoView({ block: 'start', behavior: 'instant' });
    if (overhang() <= 1) return;
    const height = parseFloat(getComputedStyle(element).height) - overhang();
    this.restyle(element, 'min-height', '0');
    this.restyle(element, 'max-height', `${height}px`);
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
      if (element.matches('canvas,video,iframe,object,embed') || shadowOf(element)) this.unwatched.add(element);
      const { position, zIndex } = getComputedStyle(element);
      if (!(element instanceof HTMLElement)) continue;
      // What floats over a pane from outside it stays put just as a fixed element does.
      const { element: pane, isPage } = this.scroller;
      const floats = position === 'fixed' || (position === 'absolute' && !isPage && !holds(pane, element));
      const isStage = isPage && position === 'fixed' && areaOf(element) > 0.8 * areaOf(pane) && !hasScrollbar(element);
      const follower =
        isStage &&
        [element, contentOf(element)].find(
          (each) => each && each.clientHeight > pane.scrollHeight / 2 + innerHeight / 2,
        );
      if (follower) this.follower = follower;
      else if (position === 'sticky' && (isPage || holds(pane, element))) {
        for (const side of ['top', 'bottom', 'left', 'right']) this.restyle(element, side, 'auto');
      } else if (floats && !this.pinned.has(element) && !holds(element, pane) && !(Number(zIndex) < 0)) {
        const box = element.getBoundingClientRect();
        this.pinned.set(element, box.top > innerHeight / 2 ? 'bottom' : 'top');
      } else if (!floats && this.pinned.delete(element)) this.restyle(element, 'opacity', null);
    }
  }

  async imagesInView() {
    const loading = [];
    for (const image of this.images) {
      if (image.complete) this.images.delete(image);
      else if (isInView(image)) {
        loading.push(image.decode().catch(() => this.images.delete(image)));
      }
    }
    if (loading.length)
      await Promise.race([Promise.all(loading), new Promise((resolve) => setTimeout(resolve, IMAGES_MS))]);
  }

  /** @returns {Measure} */
  measure() {
    const { isPage, region, offset, total, left, totalWidth } = this.scroller;
    const footers = [...this.pinned]
      .filter(([, side]) => side === 'bottom')
      .map(([element]) => element.getBoundingClientRect());
    const footer = Math.max(0, ...footers.map((each) => (each.height ? region[1] + region[3] - each.top + 8 : 0)));
    return { viewport: readViewport(), isPage, region, footer, offset, total, left, totalWidth, reacted: false };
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
    return Promise.all([this.scroller, ...this.outer].map((each) => each.restore())).then(() => this.followed());
  }

  async followed() {
    const { follower } = this;
    if (follower) await stopped(() => follower.getBoundingClientRect().top);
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
export async function beginCapture(pane) {
  await endCapture();
  const element = pane === null ? pageScroller() : held(pane);
  capture = new LongCapture((await scrollerOf(element)) ?? new Scroller(element));
  current().survey();
  return current().measure();
}

/** @type {Probe['scrollCapture']} */
export async function scrollCapture(top, left) {
  const { scroller } = current();
  scroller.scrollSideways(left);
  await scroller.scrollTo(top);
  await current().followed();
  await intersectionsReported();
  const reacted = current().changed.size > 0;
  current().survey();
  await current().imagesInView();
  return { ...current().measure(), reacted };
}

/** @type {Probe['rushTile']} */
export async function rushTile(top) {
  const own = current();
  await own.scroller.scrollTo(top);
  const loading = [...own.images].filter((image) => !image.complete);
  if (own.follower || own.changed.size || [...loading, ...own.unwatched].some(isInView)) return null;
  const measure = prepareTile(false, false);
  let hasChanged = false;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  own.stillness = intersectionsReported().then(() => (observer.disconnect(), !hasChanged));
  return measure;
}

/** @type {Probe['stayedStill']} */
export const stayedStill = async () => (await current().stillness) === true && current().changed.size === 0;

/** @type {Probe['grown']} */
export async function grown(ms) {
  const { scroller } = current();
  const [before, end] = [scroller.total, performance.now() + ms];
  while (scroller.total === before && performance.now() < end) await nextFrame();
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

export async function endCapture() {
  const restored = capture?.end();
  capture = null;
  showMark();
  await restored;
}
