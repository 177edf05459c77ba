import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Waits for a state that has no event of its own, and gives the first truthy answer.
 * @template T
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(look, ms = 45_000) {
  for (const end = Date.now() + ms; Date.now() < end; await sleep(25)) {
    const answer = await look();
    if (answer) return answer;
  }
  throw new Error(`never came true: ${look}`);
}
