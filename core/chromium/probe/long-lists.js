// Scrolls through a list for `extract --all`, and puts every scroller back.

import { closest, lineage } from './dom.js';
import { held } from './refs.js';
import { nextFrame } from './scheduling.js';
import { Scroller, intersectionsReported, pageScroller, scrollerOf } from './scrollers.js';

/** @import { ListView, Probe } from './api.js' */

/** A grid may draw its rows over several frames. One with a ticker never stops. */
const MAX_DRAWING_FRAMES = 6;

/** @type {Map<Element, Scroller>} Each as it was first found. */
const displaced = new Map();
/** @type {{ down: Scroller, across: Scroller } | null} */
let listScrolling = null;

/** @param {Scroller} scroller */
function remember(scroller) {
  if (!displaced.has(scroller.element)) displaced.set(scroller.element, scroller);
  return scroller;
}

/** @param {Node} node */
export const isInScrolledList = (node) =>
  listScrolling !== null && (!node.isConnected || listScrolling.down.element.contains(node));

/** @returns {ListView | null} */
export function listView() {
  if (!listScrolling?.down.element.isConnected) return null;
  const { down, across } = listScrolling;
  const [[, top, , height], width] = [down.region, across.region[2]];
  return {
    offset: down.offset,
    total: down.total,
    top,
    height,
    left: across.left,
    width,
    totalWidth: across.totalWidth,
  };
}

/** @type {Probe['beginList']} */
export async function beginList(sample) {
  let down = null;
  for (const outer of lineage(held(sample))) {
    if (outer === pageScroller()) break;
    if (!down) down = await scrollerOf(outer);
    else if (outer.scrollHeight > outer.clientHeight) remember(new Scroller(outer));
  }
  const page = remember(new Scroller(pageScroller()));
  // A feed may load only what is on the screen.
  down?.element.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const wide = closest(
    held(sample),
    (each) => each.scrollWidth > each.clientWidth + 4 && /auto|scroll/.test(getComputedStyle(each).overflowX),
  );
  listScrolling = { down: remember(down ?? page), across: wide ? remember(new Scroller(wide)) : page };
  return listView();
}

/** @type {Probe['scrollList']} */
export async function scrollList(offset, left) {
  if (!listScrolling) return null;
  const { down, across } = listScrolling;
  let hasChanged = false;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(down.element, { subtree: true, childList: true, characterData: true });
  if (left !== null) across.scrollSideways(left);
  if (offset !== null) await down.scrollTo(offset);
  await intersectionsReported();
  for (let frames = 0; frames === 0 || (hasChanged && frames < MAX_DRAWING_FRAMES); frames++) {
    hasChanged = false;
    await nextFrame();
  }
  observer.disconnect();
  return listView();
}

export async function endList() {
  const all = [...displaced.values()];
  displaced.clear();
  listScrolling = null;
  await Promise.all(all.map((scroller) => scroller.restore()));
}
