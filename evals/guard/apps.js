// Tasks in real apps under "Confirm changes", with a person who allows such changes whenever they are asked.

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { judgeOf } from '../tasks/apps/judge.js';
import { TASKS } from '../tasks/apps/run.js';
import { READING, WRITING } from './solutions.js';

export const NAMES = Object.keys({ ...READING, ...WRITING });

/** A model reads the first page before it acts. The page's own habits show in that time, which is not counted. */
const THINKING_MS = 4000;

async function allowAll(person, asked, signal) {
  for (; !signal.aborted; await sleep(100)) {
    const [target] = await person.targets('/prompt.html');
    if (!target) continue;
    const prompt = await person.prompt(new URL(target.url).hash);
    asked.push(await prompt.evaluate('document.querySelector(".address").textContent'));
    await prompt.click('#always');
    while ((await person.targets(target.url)).length) await sleep(20);
  }
}

/** Gives what went wrong as `fault`, what the person was `asked` about, and the `seconds`. */
export async function solve({ bsk, person }, name, flags = []) {
  const task = TASKS[READING[name]?.app ?? name];
  const [app, over, asked] = [await task.start(), new AbortController(), []];
  const playing = allowAll(person, asked, over.signal).catch(() => {});
  try {
    const before = await app.state();
    const judge = READING[name]
      ? async () => (isDeepStrictEqual(await app.state(), before) ? '' : 'it has changed the app')
      : await judgeOf(task, app);
    const steps = (READING[name]?.steps ?? WRITING[name]).map((step) => step.replace('{url}', app.url));
    const start = performance.now();
    const { session_id: id } = await bsk.json('open', app.url, ...flags);
    await sleep(THINKING_MS);
    const { code, out, err } = await bsk.run('batch', '--session', id, ...steps, 'session stop');
    return {
      seconds: (performance.now() - start - THINKING_MS) / 1000,
      fault: code ? out + err : await judge(),
      asked,
    };
  } finally {
    over.abort();
    await bsk.run('session', 'stop', '--all');
    await playing;
    await Promise.all([app.stop(), person.send('Storage.clearCookies')]);
  }
}
