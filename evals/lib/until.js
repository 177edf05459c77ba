import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Waits for a state that has no event of its own, and gives the first truthy answer.
 * @template T
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(look, ms = 45_000) {
  // A look costs processor time that the awaited work needs, so a long wait looks less often.
  for (const start = Date.now(); Date.now() < start + ms; await sleep(25 + Math.min((Date.now() - start) / 8, 500))) {
    const answer = await look();
    if (answer) return answer;
  }
  throw new Error(`never came true: ${look}`);
}
