// One walk over the document for raw facts. `facts.rs` in core/dom describes the format.

import { tickingTest } from './churn.js';
import { isLegible, pageClip, place, takesClicksUnseen } from './clipping.js';
import { Contrast } from './contrast.js';
import { describe, describeLooks, describeEditor, LEAVES, cut } from './describe.js';
import { focusedElement, hashOf, isPdf, isShadowed, relativeOf, selectAll, shadowOf } from './dom.js';
import { surfacesIn } from './editors.js';
import { TEXT, BLOCK, UNSEEN, HIDDEN, ON_SCREEN, BESIDE, POINTER, HANDLER, PRE } from './flags.js';
import { CODE, FOCUSED, EDITABLE, HOVER, SPACED, FADED, IN_POINTER, BOLD, STRUCK, ALIKE } from './flags.js';
import { TICKING, ON_TOP, GRAB, INERT, FOCUSABLE, IN_GRAB, PART } from './flags.js';
import { ligatureOf } from './icons.js';
import { askForListeners, listening } from './listening.js';
import { listView } from './long-lists.js';
import { isMarkedChosen, isOwnPart } from './looks.js';
import { noticesSince, takeNotices } from './notices.js';
import { Numbering } from './numbering.js';
import { LongList, linkParts } from './parts.js';
import { buildOf } from './records.js';
import { bindRefs, held, hold } from './refs.js';
import { reportFields } from './secrets.js';
import { findModal, isOnTop } from './sight.js';
import { pseudoText, readStyles } from './styles.js';
import { terminalField, terminalScreen } from './terminals.js';
import { shiftOf, spacingOf } from './typography.js';
import { undrawnAround } from './undrawn.js';
import { actionStartedAt, isLoading, noteLook, watchRoot } from './watch.js';

/** @import { Extra, Facts, Gap, WalkOptions } from './api.js' */
/** @import { Clip } from './clipping.js' */

const MAX_NODES = 1_000_000;
const MAX_DEPTH = 400;
const MAX_TEXT = 100_000;
const MAX_ALL_TEXT = 6_000_000;

/** Fewer blocks one above another are not looked at as a list. */
const MIN_ROWS = 3;
/** What has more children than this is a list, and no part of the page's frame. */
const LONG_LIST = 60;
const ARTICLE_MARKS = `meta:is([property='og:type'],[name='og:type'])[content*=article i],
  meta[property='article:published_time'], [itemprop=articleBody], [itemtype$=NewsArticle], [itemtype$=BlogPosting],
  .entry-content, .post-content, .article-body, .article-content`;

const SKIPPED = new Set(
  'head script style template noscript link meta defs desc metadata symbol title datalist'.split(' '),
);
const SHAPES = new Set('path circle rect line polyline polygon ellipse use stop'.split(' '));

/** Attributes that change how something looks, and no text. */
const STYLING = ['class', 'style', 'src', 'transform'];
const WHOLLY = { opacityProperty: true, visibilityProperty: true };

/** @type {(Element | null)[]} The latest walk's elements, by index. */
let walked = [];

export class Walk {
  /** @type {number[]} */
  nodes = [];
  strings = [' '];
  /** @type {Partial<Extra>[]} */
  extras = [];
  /** @type {(Element | null)[]} */
  elements = [];
  /** @type {Facts['places']} */
  places = [];
  numbering = new Numbering();
  contrast = new Contrast();
  /** @type {Map<string, number>} */
  tags = new Map();
  /** @type {Set<Gap>} */
  gaps = new Set();
  /** @type {Set<Element>} */
  before = new Set();
  /** @type {Set<Element>} */
  after = new Set();
  /** @type {Set<Element>} */
  triggers = new Set();
  /** @type {Set<Element>} */
  pointed = new Set();
  /** A digest of the classes and styles of what is on the screen. */
  styling = 0;
  /** @type {Map<import('./refs.js').Mark, boolean>} */
  rows = new Map();
  /** @type {[from: number, key: string, to: Element][]} Links between nodes, filled in once all have an index. */
  links = [];
  /** @type {Element[]} */
  inputs = [];
  /** @type {import('./secrets.js').LabelTexts} */
  labels = new Map();
  surfaces = new Map(surfacesIn(document));
  hasTerminal = document.getElementsByClassName('xterm').length > 0;
  textLeft = MAX_ALL_TEXT;
  /** Read once, since each reading checks the layout. */
  window = { width: innerWidth, height: innerHeight, body: document.body, root: document.documentElement };
  focused = focusedElement();
  modal = document.documentElement && findModal();
  ticks = tickingTest();
  canvases = 0;
  isInList = false;
  /** @type {Map<CSSStyleSheet, number>} */
  digests = new Map();
  /** Set while walking a hidden element that names another. */
  forced = false;

  /** @param {WalkOptions} options */
  constructor(options) {
    this.options = options;
    this.list = options.within && listView();
    const above = options.within?.above ?? null;
    /** In the viewport. */
    this.above = this.list && above !== null ? above - this.list.offset : null;
  }

  /**
   * @param {number} parent
   * @param {number} string
   * @param {number} flags
   * @param {Element | null} element
   */
  add(parent, string, flags, element) {
    this.nodes.push(parent, string, flags, -1);
    return this.elements.push(element) - 1;
  }

  /** @param {number} index */
  extra(index) {
    if (this.nodes[4 * index + 3] < 0) this.nodes[4 * index + 3] = this.extras.push({}) - 1;
    return this.extras[this.nodes[4 * index + 3]];
  }

  /** @param {string} text */
  bounded(text) {
    const kept = text.slice(0, Math.min(MAX_TEXT, this.textLeft));
    if (kept.length < text.length) this.gaps.add('text');
    this.textLeft -= kept.length;
    return kept;
  }

  /**
   * @param {number} parent
   * @param {string} text
   * @param {number} flags
   */
  addText(parent, text, flags) {
    if (text) this.add(parent, this.strings.push(this.bounded(text)) - 1, flags | TEXT, null);
  }

  /**
   * Gives the element's box if it is a block, so that the next one can be placed against it.
   * @param {Element} element
   * @param {number} parent
   * @param {number} inherited
   * @param {number} depth
   * @param {Clip} clip
   * @param {DOMRect | null} previous
   * @returns {DOMRect | null}
   */
  visit(element, parent, inherited, depth, clip, previous) {
    const tag = element instanceof HTMLFormElement ? 'form' : element.localName;
    const isIdleShape = SHAPES.has(tag) && !listening.has(element) && !this.pointed.has(element);
    if (SKIPPED.has(tag) || (isIdleShape && !element.matches('[onclick],[role]'))) return previous;
    if (this.options.content && tag === 'div' && element.classList.contains('cm-gutters')) return previous;
    if (this.elements.length >= MAX_NODES) return this.gaps.add('size') && null;
    const style = getComputedStyle(element);
    const { display } = style;
    if (tag === 'form' && isShadowed(element)) {
      const flags = (inherited & (UNSEEN | ON_SCREEN | FADED)) | BLOCK;
      const index = display === 'none' ? -1 : this.add(parent, this.strings.push(tag) - 1, flags, null);
      if (index >= 0 && depth < MAX_DEPTH) this.visitChildren(element, tag, index, flags, depth + 1, clip, style);
      return null;
    }
    let flags = inherited & (UNSEEN | ON_SCREEN | FADED | STRUCK | INERT);
    if (display === 'none' && !this.forced) {
      if (!element.matches('input:is([type=checkbox],[type=radio],[type=file])')) return previous;
      flags |= HIDDEN | UNSEEN;
    } else if (!this.forced && !element.checkVisibility(WHOLLY)) {
      if (style.visibility !== 'visible') flags |= HIDDEN;
      else if (display !== 'contents' && !element.checkVisibility()) return previous;
      if (style.opacity === '0' && !takesClicksUnseen(element)) flags |= FADED;
    }

    let box = null;
    if (display === 'table-cell' && clip.right === Infinity && !(flags & (ON_SCREEN | UNSEEN))) {
      // Far from the screen, a cell is where its row is. Long tables are mostly these.
      flags |= BLOCK | (element.previousElementSibling ? BESIDE : 0);
    } else if (display !== 'inline' && display !== 'contents' && display !== 'none') {
      box = element.getBoundingClientRect();
      // An inline box that fills its line under another such box is a row all the same.
      const isRow = tag === 'li' && previous && box.top >= previous.bottom - 1 && box.width === previous.width;
      flags |= (display.startsWith('inline') && !isRow) || display.startsWith('ruby') ? SPACED : BLOCK;
      if (previous && box.left >= previous.right - 1 && box.top < previous.bottom && box.bottom > previous.top)
        flags |= BESIDE;
      [flags, clip] = place(element, style, box, flags, clip, this.window);
      if (this.modal && flags & ON_SCREEN && /fixed|absolute/.test(style.position) && isOnTop(element, box))
        flags |= ON_TOP;
    }
    const { cursor } = style;
    if (cursor === 'pointer') flags |= inherited & IN_POINTER ? IN_POINTER : POINTER | IN_POINTER;
    else if (cursor === 'grab' || cursor === 'move') flags |= inherited & IN_GRAB ? IN_GRAB : GRAB | IN_GRAB;
    if (inherited & IN_POINTER && !(inherited & PART) && isOwnPart(element, this.pointed)) flags |= HANDLER | PART;
    flags |= inherited & PART;
    if (this.options.isLook && flags & ON_SCREEN)
      this.styling = hashOf(`${this.styling}${STYLING.map((name) => element.getAttribute(name))}`);
    if (element.firstChild && style.textDecorationLine.includes('line-through')) flags |= STRUCK;

    if (this.triggers.has(element)) flags |= HOVER;
    if (element === this.focused) flags |= FOCUSED;

    let name = this.tags.get(tag);
    if (name === undefined) this.tags.set(tag, (name = this.strings.push(tag) - 1));
    const index = this.add(parent, name, 0, element);
    flags |= describe(this, element, tag, index, style, box) | (listening.has(element) ? HANDLER : 0);
    // Such as a list of suggestions while it has none.
    if (box?.height === 0 && !element.firstChild) flags &= ~(HANDLER | POINTER);
    const isControl = flags & (POINTER | HANDLER | GRAB | FOCUSABLE) || tag === 'button';
    // The rows of a list are only read.
    if (isControl && !this.options.within?.root) flags |= describeLooks(this, element, index, style, box);
    else if (tag === 'li' && isMarkedChosen(element)) this.extra(index).marked = 'chosen';
    this.nodes[4 * index + 2] = flags;
    if (box && this.options.content && (tag !== 'td' || element.ariaColIndex))
      this.places.push([index, box.left, box.top, box.height]);
    const marker = display.endsWith('list-item') && this.numbering.markerOf(element, style);
    if (marker) this.extra(index).marker = marker;
    const shift = !(flags & (BLOCK | UNSEEN)) && element.firstChild && shiftOf(element, tag, style);
    if (shift) this.extra(index).shift = shift;
    const ligature = (tag === 'i' || tag === 'span' || tag.endsWith('-icon')) && ligatureOf(element, style);
    if (ligature) (this.extra(index).a ??= {}).icon = ligature;

    const field = this.surfaces.size ? this.surfaces.get(element) : undefined;
    const keyboard = this.hasTerminal && terminalField(element);
    // A code editor reads by its value, and a rich one by its blocks.
    const isOpaque =
      flags & EDITABLE && (!this.options.content || spacingOf(style) & CODE || element.matches('.cm-content'));
    if (keyboard) {
      const screen = terminalScreen(element);
      const terminal = screen === null ? 'painted' : 'drawn';
      Object.assign(this.extra(this.addField(keyboard, index, flags)), { terminal, value: this.bounded(screen ?? '') });
    } else if (field) {
      this.visitEditor(element, field, index, flags, depth + 1, clip);
    } else if (depth >= MAX_DEPTH && element instanceof HTMLElement) {
      this.gaps.add('depth');
      this.addText(index, element.innerText, flags & (UNSEEN | HIDDEN | FADED | ON_SCREEN));
    } else if (!LEAVES.has(tag) && !isOpaque && !ligature && depth < MAX_DEPTH) {
      this.visitChildren(element, tag, index, flags, depth + 1, clip, style);
    }
    return box;
  }

  /**
   * Adds the hidden field through which something takes input, as if it were that thing.
   * @param {Element} field
   * @param {number} parent
   * @param {number} flags
   */
  addField(field, parent, flags) {
    const own = (flags & (UNSEEN | FADED | ON_SCREEN)) | BLOCK | EDITABLE | (field === this.focused ? FOCUSED : 0);
    const index = this.add(parent, this.strings.push('div') - 1, own, field);
    describe(this, field, 'div', index, getComputedStyle(field), null);
    return index;
  }

  /**
   * An editor that draws its own text reads as one field, and then its widgets, such as a list of suggestions.
   * @param {Element} surface
   * @param {Element} field
   * @param {number} parent
   * @param {number} flags
   * @param {number} depth
   * @param {Clip} clip
   */
  visitEditor(surface, field, parent, flags, depth, clip) {
    describeEditor(this, field, this.addField(field, parent, flags));
    for (const widget of surface.querySelectorAll('[role=listbox],[role=dialog]'))
      if (widget.checkVisibility(WHOLLY)) this.visit(widget, parent, flags, depth, clip, null);
  }

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {number} index
   * @param {number} flags
   * @param {number} depth
   * @param {Clip} clip
   * @param {CSSStyleDeclaration} style
   */
  visitChildren(element, tag, index, flags, depth, clip, style) {
    const shadow = shadowOf(element, tag);
    if (shadow) {
      this.hasTerminal ||= shadow.querySelector('.xterm') !== null;
      watchRoot(shadow);
      readStyles(shadow, this);
    }
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const isClosed =
      (element instanceof HTMLDetailsElement && !element.open) ||
      (flags & BLOCK && style.contentVisibility === 'hidden');
    const plain = flags & (UNSEEN | HIDDEN | FADED | ON_SCREEN | STRUCK);
    if (this.before.has(element)) this.addText(index, pseudoText(element, '::before', this.numbering), plain);

    /** @type {DOMRect | null} */
    let previous = null;
    let [textFlags, spacing, position, last, lastBuild] = [-1, -1, 0, 0, ''];
    let skipsAbove = this.above !== null && element.childElementCount > LONG_LIST ? this.above : null;
    /** The children with text that stand one above another, and the stretch that they take. */
    let [rows, top, bottom] = [0, Infinity, -Infinity];
    const list = shadow || assigned.length || isClosed ? null : LongList.of(this, element, index);
    /** @type {Node | null | undefined} */
    let child = assigned[0] ?? relativeOf(shadow ?? element, 'firstChild');
    for (
      ;
      child && this.elements.length <= MAX_NODES;
      child = assigned.length ? assigned[++position] : relativeOf(child, 'nextSibling')
    ) {
      /** @type {import('./parts.js').Part | null} */
      const kept = list && list.keptAt(child);
      if (kept) {
        [child, previous, rows] = [kept.nodes[kept.nodes.length - 1], null, rows + kept.rows.length];
      } else if (child instanceof Text) {
        if (isClosed) continue;
        if (spacing < 0) spacing = spacingOf(style);
        const isByLine = spacing === PRE && style.whiteSpaceCollapse === 'preserve-breaks';
        const text = isByLine ? child.data.replace(/[ \t]+/g, ' ').replace(/ ?\n ?/g, '\n') : child.data;
        // A flex or grid box drops the white space between its items.
        if (!/\S/.test(text) && (!spacing || /flex|grid|table(?!-cell)/.test(style.display))) {
          if (text && !(previous && this.nodes[4 * last + 2] & BLOCK)) this.add(index, 0, plain | TEXT, null);
          continue;
        }
        if (textFlags < 0)
          textFlags =
            (isLegible(style, flags) && !this.contrast.hides(element, style) ? 0 : UNSEEN) |
            (Number(style.fontWeight) >= 600 ? BOLD : 0);
        this.addText(index, text, plain | textFlags | spacing | (this.ticks?.(child) ? TICKING : 0));
        previous = null;
      } else if (child instanceof Element && (!isClosed || child.localName === 'summary')) {
        if (skipsAbove !== null && child.getBoundingClientRect().bottom < skipsAbove) continue;
        skipsAbove = null;
        const [next, textLeft] = [this.elements.length, this.textLeft];
        previous = this.visit(child, index, flags, depth, clip, previous);
        if (this.elements.length > next) {
          const build =
            previous && this.textLeft < textLeft && tag !== 'tr' && !isShadowed(child) ? buildOf(child) : '';
          if (build && build === lastBuild) for (const twin of [last, next]) this.nodes[4 * twin + 2] |= ALIKE;
          [last, lastBuild] = [next, build];
        }
        if (previous && this.textLeft < textLeft) {
          if (!(this.nodes[4 * next + 2] & BESIDE)) rows++;
          [top, bottom] = [Math.min(top, previous.top), Math.max(bottom, previous.bottom)];
        }
      }
    }
    list?.end();
    const undrawn =
      rows >= MIN_ROWS && !isShadowed(element) && undrawnAround(element, { top, bottom }, (bottom - top) / rows);
    if (undrawn) this.extra(index).undrawn = undrawn;
    if (this.after.has(element)) this.addText(index, pseudoText(element, '::after', this.numbering), plain);
  }

  /**
   * Fills in the links between nodes, and gives the indexes of `wanted`.
   * @param {(Element | null)[]} wanted
   */
  resolve(wanted) {
    const sought = new Set([...wanted, ...this.links.map(([, , to]) => to)]);
    /** @type {Map<Element | null, number>} */
    const indexes = new Map();
    this.elements.forEach((element, index) => element && sought.has(element) && indexes.set(element, index));
    const found = wanted.map((element) => indexes.get(element) ?? null);
    this.forced = true;
    for (const [from, key, to] of this.links.slice()) {
      linkParts(this.elements[from], to);
      if (key === 'by' && !indexes.has(to)) {
        const index = this.elements.length;
        this.visit(to, -1, UNSEEN, 0, pageClip(), null);
        if (this.elements.length > index) indexes.set(to, index);
      }
      const index = indexes.get(to);
      if (index === undefined) continue;
      if (key === 'for') this.extra(from).for = index;
      if (key === 'by') (this.extra(from).by ??= []).push(index);
      else (this.extra(index).labels ??= []).push(from);
    }
    return found;
  }
}

/**
 * @param {WalkOptions} options
 * @returns {Facts}
 */
export function walk(options) {
  askForListeners();
  const state = new Walk(options);
  const root = options.within?.root ? held(options.within.root) : document.documentElement;
  readStyles(document, state);
  // All that is in a PDF's document is the browser's viewer.
  if (isPdf()) {
    state.add(-1, state.strings.push('html') - 1, BLOCK, root);
    state.gaps.add('pdf');
  } else if (root?.isConnected) state.visit(root, -1, ON_SCREEN, 0, pageClip(), null);
  const matching = (options.matching && selectAll(options.matching)) || [];
  const [modal, ...picked] = state.resolve([state.modal, ...options.picked.map(held), ...matching]);
  if (document.readyState === 'loading') state.gaps.add('loading');
  walked = state.elements;
  reportFields(state.inputs);
  const [{ nodes, strings, extras }, gaps, title] = [state, [...state.gaps], cut(document.title, 300)];
  const { offset, height, total } = state.list ?? {
    offset: scrollY,
    height: innerHeight,
    total: document.scrollingElement?.scrollHeight ?? 0,
  };
  const [notices, isBusy] = [options.isLook ? takeNotices() : noticesSince(actionStartedAt()), isLoading()];
  if (options.isLook) noteLook();
  return {
    nodes,
    strings,
    extras,
    places: state.places,
    modal,
    picked,
    gaps,
    title,
    notices,
    isBusy,
    isArticle: options.content && !options.within && document.querySelector(ARTICLE_MARKS) !== null,
    styling: state.styling,
    scroll: [Math.round(offset), height, Math.round(total)],
  };
}

/** @param {[index: number, ref: number][]} pairs */
export function bind(pairs) {
  bindRefs(pairs.map(([index, ref]) => [/** @type {Element} */ (walked[index]), ref]));
}

/** @param {number} index */
export const holdWalked = (index) => hold(/** @type {Element} */ (walked[index]));
