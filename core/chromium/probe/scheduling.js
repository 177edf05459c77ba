// Waiting for the page's frames and tasks, and telling whether the page has left work for later.

const HALF_MISSED_MS = 30;

/** How many timers and frame callbacks the probe has asked for. All worlds of a document share their numbering. */
let ownCallbacks = 0;

/** @type {(run: () => void, ms?: number) => number} */
export const later = (run, ms) => (ownCallbacks++, setTimeout(run, ms));

/** @param {() => void} run */
export const inNextFrame = (run) => (ownCallbacks++, requestAnimationFrame(run));

/** The next animation frame. A frame that is out of sight may get none, so a timer stands behind it. */
export const nextFrame = (ms = 100) =>
  new Promise((resolve) => {
    const timer = later(() => resolve(null), ms);
    inNextFrame(() => resolve(clearTimeout(timer)));
  });

/** One timer may come before the frame after a long task, but not two. */
export const isDrawing = () =>
  new Promise((resolve) => {
    inNextFrame(() => resolve(true));
    later(() => later(() => resolve(false), HALF_MISSED_MS), HALF_MISSED_MS);
  });

/** Lets the tasks and zero timers run that the page has queued. */
export const nextTurn = () => new Promise((resolve) => later(() => resolve(null)));

/** Lets the tasks run that the page has queued. Unlike a timer, it does not wait for the frame that follows typing. */
export const nextTask = () => scheduler.postTask(() => {});

/** The same for those that they queue in turn. A busy page may never come to the end. */
export const tasksDone = () => scheduler.postTask(() => {}, { priority: 'background' });

function pagesCallbacks() {
  const [timer, frame] = [later(() => {}), inNextFrame(() => {})];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  return timer + frame - ownCallbacks;
}

/** Gives a test of whether the page has set a timer or asked for a frame since now. */
export function schedulingTest() {
  const before = pagesCallbacks();
  return () => pagesCallbacks() !== before;
}
