// One way to measure and move whatever a person can scroll: a page, a pane, a pane that starts at its end, and one that a
// script moves when the wheel turns.

import { nextFrame, nextTurn } from './scheduling.js';

const FRAME_MS = 5000;
/** A range below this is a rounding error or a stray border. */
const MIN_RANGE = 4;
const TRIAL_PX = 40;
const MAX_WHEEL_TURNS = 30;
const MAX_GLIDE_FRAMES = 180;

export const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** Waits until the page's intersection observers have reported on a new frame. They do so in the same task as this one. */
export async function intersectionsReported() {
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

/**
 * Waits until something that glides has come to a stop.
 * @param {() => number} position
 */
export async function stopped(position) {
  for (let [frames, still, last] = [0, 0, position()]; still < 3 && frames < MAX_GLIDE_FRAMES; frames++) {
    await nextFrame();
    still = Math.abs(position() - last) < 0.02 ? still + 1 : 0;
    last = position();
  }
}

export class Scroller {
  /** @param {Element} element */
  constructor(element) {
    this.element = element;
    this.isPage = element === pageScroller();
    this.start = { left: element.scrollLeft, top: element.scrollTop };
    const style = getComputedStyle(this.isPage ? (document.body ?? element) : element);
    this.startsBelow =
      element.scrollTop < 0 ||
      (!this.isPage && style.display.includes('flex') && style.flexDirection === 'column-reverse');
    this.startsRight = element.scrollLeft < 0 || style.direction === 'rtl';
    const holders = this.isPage ? [document.documentElement, document.body ?? element] : [element];
    this.scrollsSideways = holders.every((each) => !/hidden|clip/.test(getComputedStyle(each).overflowX));
  }

  /** @returns {[number, number, number, number]} Where in the window it shows its content. */
  get region() {
    const { element, isPage } = this;
    const box = element.getBoundingClientRect();
    const [left, top] = isPage ? [0, 0] : [box.left + element.clientLeft, box.top + element.clientTop];
    // A box is painted on whole pixels.
    const snap = (/** @type {number} */ edge) => Math.round(edge * devicePixelRatio) / devicePixelRatio;
    return [snap(left), snap(top), element.clientWidth, element.clientHeight];
  }

  get total() {
    return this.element.scrollHeight;
  }

  get offset() {
    return this.element.scrollTop + (this.startsBelow ? this.total - this.element.clientHeight : 0);
  }

  get totalWidth() {
    return this.scrollsSideways ? this.element.scrollWidth : this.element.clientWidth;
  }

  get left() {
    return this.element.scrollLeft + (this.startsRight ? this.element.scrollWidth - this.element.clientWidth : 0);
  }

  /** @param {number} offset */
  async scrollTo(offset) {
    this.element.scrollTo({ top: offset - (this.offset - this.element.scrollTop), behavior: 'instant' });
  }

  /** @param {number} left */
  scrollSideways(left) {
    this.element.scrollTo({ left: left - (this.left - this.element.scrollLeft), behavior: 'instant' });
  }

  async restore() {
    const { element, start } = this;
    if (element.scrollTop !== start.top || element.scrollLeft !== start.left)
      element.scrollTo({ ...start, behavior: 'instant' });
  }
}

/**
 * The tallest thing in a box that cuts off its content.
 * @param {Element} element
 */
export function contentOf(element) {
  const near = [...element.children].slice(0, 20).flatMap((child) => [child, ...[...child.children].slice(0, 5)]);
  const height = (/** @type {Element} */ each) => each.getBoundingClientRect().height;
  const content = near.reduce((tallest, each) => (height(each) > height(tallest) ? each : tallest), near[0]);
  return content && height(content) > element.clientHeight + TRIAL_PX ? content : null;
}

/**
 * @param {Element} element
 * @param {number} deltaY
 */
const turnWheel = (element, deltaY) =>
  element.dispatchEvent(new WheelEvent('wheel', { deltaY, bubbles: true, cancelable: true, composed: true }));

/** A script moves its content, and often lets it glide. */
class WheelScroller extends Scroller {
  /** How far the content goes for a pixel of the wheel. */
  gain = 1;

  /**
   * @param {Element} element
   * @param {Element} content
   * @param {number} top Where the content was, before the wheel was tried.
   */
  constructor(element, content, top) {
    super(element);
    this.content = content;
    this.startOffset = element.getBoundingClientRect().top + element.clientTop - top;
  }

  get total() {
    return this.content.getBoundingClientRect().height;
  }

  get offset() {
    return Math.max(
      0,
      this.element.getBoundingClientRect().top + this.element.clientTop - this.content.getBoundingClientRect().top,
    );
  }

  /** @param {number} offset It may stop a little short of this. */
  async scrollTo(offset) {
    const goal = Math.max(0, Math.min(offset, this.total - this.element.clientHeight));
    for (let turns = 0, slack = 0.5; turns < MAX_WHEEL_TURNS; turns++) {
      const [before, miss] = [this.offset, goal - this.offset];
      if (miss > -0.5 && miss < slack) return;
      // The ends are overshot, since a script stops there by itself.
      const beyond = goal === 0 ? -TRIAL_PX : goal < offset ? TRIAL_PX : 0;
      turnWheel(this.content, (miss + beyond) / this.gain);
      await stopped(() => this.offset);
      const moved = this.offset - before;
      if (moved === 0) return;
      if (!beyond && Math.abs(moved / miss - 1) < 0.5) this.gain *= moved / miss;
      // One that moves by fixed steps cannot come nearer than a step.
      else if (Math.abs(moved) > Math.abs(miss)) slack = Math.abs(moved) + 1;
    }
  }

  restore() {
    return this.scrollTo(this.startOffset);
  }
}

/** @param {Element} element */
export const scrollRange = (element) => element.scrollHeight - element.clientHeight;

/** @param {Element} element */
export const hasScrollbar = (element) =>
  scrollRange(element) > MIN_RANGE && /auto|scroll/.test(getComputedStyle(element).overflowY);

/**
 * Whether it cuts off more than it shows a person. Only a turn of the wheel tells whether that can be brought into view.
 * @param {Element} element
 */
export const cutsOff = (element) =>
  element.clientHeight > 2 * TRIAL_PX &&
  (scrollRange(element) > TRIAL_PX || element.firstElementChild?.matches('[style*=transform],[style*=top]')) &&
  /hidden|clip/.test(getComputedStyle(element).overflowY) &&
  (scrollRange(element) > TRIAL_PX || contentOf(element) !== null);

/**
 * Null if a person could not scroll it.
 * @param {Element} element
 */
export async function scrollerOf(element) {
  if (element === pageScroller() || hasScrollbar(element)) return new Scroller(element);
  if (!cutsOff(element)) return null;
  const [native, content] = [new Scroller(element), contentOf(element) ?? element.firstElementChild ?? element];
  const place = () => content.getBoundingClientRect().top - element.getBoundingClientRect().top;
  const [before, top] = [place(), content.getBoundingClientRect().top];
  for (const deltaY of before < -TRIAL_PX ? [-TRIAL_PX, TRIAL_PX] : [TRIAL_PX]) {
    turnWheel(content, deltaY);
    await stopped(place);
    const isNative = element.scrollTop !== native.start.top;
    if (!isNative && Math.abs(place() - before) < 1) continue;
    const scroller = isNative ? native : new WheelScroller(element, content, top);
    await scroller.restore();
    return scroller;
  }
  return null;
}
