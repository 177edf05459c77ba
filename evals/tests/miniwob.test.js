// Pages that we did not write: one seed of each scripted MiniWoB++ kind. `./x miniwob` plays five.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../lib/world.js';
import { KINDS, play } from '../miniwob/play.js';

const world = useWorld();

for (const kind of Object.keys(KINDS))
  test(kind, async () => assert.equal(await play(world.site, (world.shared ??= await world.session()), kind, 1), 1));
