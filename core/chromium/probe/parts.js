// A long list in parts, so that a report need not walk the rows which cannot have changed. `parts.rs` in core/dom keeps
// their lines.
//
// A part is kept while it is off the screen, and its nodes, its fields, its height and all that may restyle it from outside
// are as they were. The first and the last part are always walked, to show what these checks cannot.

import { focusedElement, holderOf, isShadowed, lineage } from './dom.js';
import { BESIDE, BLOCK, FOCUSED, ON_SCREEN } from './flags.js';
import { stylingOf } from './styles.js';

/** @import { Walk } from './walk.js' */

/**
 * @typedef {object} Part
 * @property {number} id
 * @property {ChildNode[]} nodes
 * @property {Element[]} rows
 * @property {Element[]} fields
 * @property {string | null} state How it was when it was walked. Null if it is to be walked again.
 */

const MIN_LONG_LIST = 300;
const PART_ROWS = 50;
/** With these, a row depends on its neighbours, or changes unseen. */
const UNPARTED = '[rowspan],[aria-rowspan],[aria-rowindex],[aria-setsize],iframe,object,embed,canvas';

/** @type {WeakMap<Node, Part>} By each of their nodes. */
let partOf = new WeakMap();
let hasParts = false;
/** The engine holds the parts of all frames together. */
let [lastPart] = crypto.getRandomValues(new Uint32Array(1)).map((number) => number >>> 1);

/** @param {Node | null} node */
function partAround(node) {
  while (node && !partOf.has(node)) node = holderOf(node);
  return node && partOf.get(node);
}

/** @param {Node | null} node It has changed, so its part is to be walked again. */
export function spoilPart(node) {
  const part = hasParts && partAround(node);
  if (part) part.state = null;
}

export function spoilAllParts() {
  [partOf, hasParts] = [new WeakMap(), false];
}

/**
 * A label and what it names must be in one walk.
 * @param {Element | null} one
 * @param {Element} other
 */
export function linkParts(one, other) {
  if (hasParts && partAround(one) !== partAround(other)) [one, other].forEach(spoilPart);
}

/** @param {Element & Partial<HTMLInputElement> & Pick<Partial<HTMLSelectElement>, 'selectedOptions'>} field */
const stateOfField = (field) =>
  `${field.value} ${field.checked} ${field.indeterminate} ${field.selectedOptions?.length} ${field.matches(':user-invalid')}`;

/** @param {Element} element */
const attributesOf = (element) => element.getAttributeNames().map((name) => `${name}=${element.getAttribute(name)}`);

/** @param {Part} part */
const isWhole = ({ nodes }) => nodes.every((node, at) => at === 0 || nodes[at - 1].nextSibling === node);

/** One long list during one walk. */
export class LongList {
  /** @type {Map<Node, Part>} By their first nodes. */
  starts = new Map();
  /** @type {{ part: Part, node: number, field: number } | null} The one that is being walked, and where it began. */
  open = null;

  /**
   * @param {Walk} state
   * @param {Element} element
   * @param {number} index
   */
  static of(state, element, index) {
    const isLong = state.options.isLook && !state.isInList && element.childElementCount >= MIN_LONG_LIST;
    if (!isLong || isShadowed(element) || element.querySelector(UNPARTED)) return null;
    const line = [...lineage(element)];
    return line.some((each) => each === state.modal) ? null : new LongList(state, line, index);
  }

  /**
   * @param {Walk} state
   * @param {Element[]} line The list, and what it is in.
   * @param {number} index
   */
  constructor(state, line, index) {
    this.state = state;
    this.index = index;
    this.surroundings = JSON.stringify([
      line.map(attributesOf),
      line[0].clientWidth,
      stylingOf(line[0], state.digests),
    ]);
    [state.isInList, hasParts] = [true, true];
    spoilPart(focusedElement());
    /** @param {Node} node */
    const earlier = (node) => {
      const part = partOf.get(node);
      return part?.nodes[0] === node && part.state && state.options.parts.includes(part.id) && isWhole(part) && part;
    };
    /** @type {Part | null} */
    let growing = null;
    for (let node = line[0].firstChild; node; node = node.nextSibling) {
      const known = earlier(node);
      if (known) {
        this.starts.set(node, known);
        [node, growing] = [known.nodes[known.nodes.length - 1], null];
        continue;
      }
      if (!growing || (growing.rows.length === PART_ROWS && node instanceof Element))
        this.starts.set(node, (growing = { id: 0, nodes: [], rows: [], fields: [], state: null }));
      growing.nodes.push(node);
      if (node instanceof Element) growing.rows.push(node);
      partOf.set(node, growing);
    }
  }

  /** @param {Part} part Gives null for one that is on the screen. */
  stateOf({ rows, fields }) {
    const drawn = (/** @type {Element} */ row) => !isShadowed(row) && row.checkVisibility();
    const [first, last] = [rows.find(drawn), rows.findLast(drawn)].map((row) => row?.getBoundingClientRect());
    if (!first || !last || (first.top <= this.state.window.height && last.bottom >= 0)) return null;
    return `${this.surroundings} ${Math.round(last.bottom - first.top)} ${fields.map(stateOfField)}`;
  }

  /**
   * Takes each child before it is walked. Gives the part that starts with it, if that need not be walked.
   * @param {Node} child
   */
  keptAt(child) {
    const [{ state }, part] = [this, this.starts.get(child)];
    if (!part) return null;
    this.endPart();
    const isSame = part.state !== null && part.state === this.stateOf(part);
    const isKept = isSame && part.rows[0].previousElementSibling && part.rows.at(-1)?.nextElementSibling;
    if (!isSame) part.id = ++lastPart;
    (state.extra(this.index).parts ??= []).push({ id: part.id, start: state.elements.length, isKept: Boolean(isKept) });
    if (isKept) state.inputs.push(...part.fields);
    else this.open = { part, node: state.elements.length, field: state.inputs.length };
    return isKept ? part : null;
  }

  endPart() {
    if (!this.open) return;
    const [{ nodes, inputs }, { part, node, field }] = [this.state, this.open];
    let isApart = true;
    for (let at = 4 * node; isApart && at < nodes.length; at += 4) {
      const [isRow, flags] = [nodes[at] === this.index, nodes[at + 2]];
      const isSpace = nodes[at + 1] === 0;
      isApart = isSpace || (!(flags & (ON_SCREEN | FOCUSED)) && (!isRow || (flags & (BLOCK | BESIDE)) === BLOCK));
    }
    part.fields = inputs.slice(field);
    [part.state, this.open] = [isApart ? this.stateOf(part) : null, null];
  }

  end() {
    this.endPart();
    this.state.isInList = false;
  }
}
