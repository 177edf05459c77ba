import { createHash } from 'node:crypto';

/** Seeded choices. The browser's timing still differs from run to run. */
export class Dice {
  rolls = 0;

  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    return createHash('md5').update(`${this.seed} ${this.rolls++}`).digest().readUInt32BE() % limit;
  }

  pick(list) {
    return list[this.below(list.length || 1)];
  }

  /** A key of the object, as often as its value says. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
  }
}
