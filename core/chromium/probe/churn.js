// Text whose numbers change by themselves, such as a clock or a ticker.

/** It ticks once it has changed this often with no action running, each time within `TICK_MS` of the last. */
const TICKS = 2;
const TICK_MS = 5000;
const MAX_COMPARED = 2000;

/** @type {WeakMap<Node, { ticks: number, at: number }>} */
const churn = new WeakMap();
let latestTick = -Infinity;

/** @param {string | null} text */
const lettersOf = (text) => text?.slice(0, 200).replace(/\P{L}/gu, '');

/** @param {Node[]} nodes */
function textsIn(nodes) {
  /** @type {Node[]} */
  const texts = [];
  for (const node of nodes) {
    if (node instanceof Text) texts.push(node);
    const inner = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    while (texts.length <= MAX_COMPARED && inner.nextNode()) texts.push(inner.currentNode);
  }
  return texts;
}

/**
 * Follows each text to the node that takes its place, so that a part which is drawn anew keeps its history.
 * @param {MutationRecord[]} records
 * @param {boolean} isOwn No action is running.
 */
export function noteChurn(records, isOwn) {
  const now = performance.now();
  if (!isOwn && now - latestTick > TICK_MS) return;
  /** @type {(before: Node, after: Node, was: string | null) => void} */
  const follow = (before, after, was) => {
    const known = churn.get(before);
    // New words in the place of a counter are news, such as an error in the place of a percentage.
    if (lettersOf(was) !== lettersOf(after.nodeValue)) churn.delete(after);
    else if (isOwn && was !== after.nodeValue) {
      const ticks = known && now - known.at < TICK_MS ? known.ticks + Number(known.at < now) : 1;
      churn.set(after, { ticks, at: (latestTick = now) });
    } else if (known) churn.set(after, known);
  };
  for (const [target, own] of Map.groupBy(records, (record) => record.target)) {
    if (own[0].type === 'characterData') follow(target, target, own[0].oldValue);
    const before = textsIn(own.flatMap((record) => [...record.removedNodes]));
    const after = before.length ? textsIn(own.flatMap((record) => [...record.addedNodes])) : [];
    if (before.length === after.length)
      after.forEach((text, index) => follow(before[index], text, before[index].nodeValue));
  }
}

/** Gives a test for the texts that tick now, or null if none does. */
export function tickingTest() {
  const now = performance.now();
  if (now - latestTick > TICK_MS) return null;
  return (/** @type {Node} */ text) => {
    const known = churn.get(text);
    return known !== undefined && known.ticks >= TICKS && now - known.at < TICK_MS;
  };
}
