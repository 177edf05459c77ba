// One episode of MiniWoB++. `evaluate` only seeds it and reads the reward; the script gets no way to run one.

import assert from 'node:assert/strict';
import { miniWob } from '../lib/pages.js';
import { Reader } from '../lib/reader.js';
import { pointing } from './pointing.js';
import { typing } from './typing.js';

/** Each takes a `Reader`, the task's words, the parts of those that are in quotes, and the first observation. */
export const KINDS = { ...pointing, ...typing };

/** Gives the reward, which is 1 for full success. The episode's ten-second limit is lifted, and so is its time penalty. */
export async function play(site, session, kind, seed) {
  await session.text('navigate', `${site.folder('miniwob', miniWob())}/miniwob/${kind}.html`, '--no-changes');
  await session.value(`Math.seedrandom('${seed}'); core.EPISODE_MAX_TIME = 1e6; core.startEpisodeReal()`);
  const agent = new Reader((command, ...args) => {
    assert.notEqual(command, 'evaluate');
    return session.text(command, ...args);
  });
  const seen = await agent.look();
  const [task] = seen.words;
  await KINDS[kind](agent, { task, quoted: [...task.matchAll(/"(.*?)"/g)].map(([, text]) => text), seen });
  return session.value('WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : 0');
}
