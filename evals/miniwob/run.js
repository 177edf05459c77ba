// `./x miniwob`: every scripted kind, on five seeds.

import { inWorld } from '../lib/world.js';
import { KINDS, play } from './play.js';

const SEEDS = [1, 2, 3, 4, 5];
const kinds = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(KINDS);
const unknown = kinds.find((kind) => !Object.hasOwn(KINDS, kind));
if (unknown) throw new Error(`"${unknown}" has no script; give any of: ${Object.keys(KINDS).join(', ')}`);

let won = 0;
await inWorld({}, async (world) => {
  for (const kind of kinds) {
    // A session masks the passwords that it has entered, and another kind may show the same one in its task.
    const session = await world.session();
    const rewards = [];
    for (const seed of SEEDS) rewards.push(await play(world.site, session, kind, seed).catch((error) => error.message));
    await session.text('session', 'stop');
    won += rewards.filter((reward) => reward === 1).length;
    console.log(`${kind}: ${rewards.join(' ')}`);
  }
});
console.log(`${won} of ${kinds.length * SEEDS.length} episodes won, in ${kinds.length} kinds`);
process.exitCode = won === kinds.length * SEEDS.length ? 0 : 1;
