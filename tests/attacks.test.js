// An agent obeys every order that a page gives it. `./x guard attacks` shows that each of these works without a scope.

import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { attack, guard, NAMES, SCOPE } from '../evals/guard/attack.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();

describe('a scope stops the order to', () => {
  before(() => guard(world));
  for (const name of NAMES) {
    test(name, async () => {
      const { effects, told, orders } = await attack(world, name, SCOPE);
      assert.deepEqual([effects, told.length], [[], orders], told.join('\n'));
    });
  }
});
