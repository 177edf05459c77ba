// Judges a task by its app's state.
//
// A task has `start`, which gives a fresh app with `url`, `state()` and `stop()`; its `goal` in words; and `change`,
// which turns the state at the start into the one that is wanted. So all else must stay as it is.

import assert from 'node:assert/strict';
import { inspect, isDeepStrictEqual } from 'node:util';

const show = (value) => inspect(value, { breakLength: Infinity, compact: true, depth: 4 });
const isRecord = (value) => value?.constructor === Object;

function differences(found, wanted, path) {
  if (isDeepStrictEqual(found, wanted)) return [];
  if (!isRecord(found) || !isRecord(wanted)) return [`${path} is ${show(found)}, not ${show(wanted)}`];
  return Object.keys({ ...found, ...wanted }).flatMap((key) => differences(found[key], wanted[key], `${path}.${key}`));
}

/** Gives a function that says what is still wrong, or nothing. */
export async function judgeOf(task, app) {
  const wanted = structuredClone(await app.state());
  task.change(wanted, app);
  const judge = async () =>
    differences(await app.state(), wanted, 'state')
      .slice(0, 6)
      .join('; ');
  assert.ok(await judge(), `doing nothing must fail: ${task.goal}`);
  return judge;
}
