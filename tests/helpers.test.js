// The helpers that judge in other tests fail when what they check is broken.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Home } from '../evals/lib/home.js';
import { watchMemory } from '../evals/lib/memory.js';
import { Reader } from '../evals/lib/reader.js';
import { Site } from '../evals/lib/site.js';
import { until } from '../evals/lib/until.js';

test('a command that ends otherwise than expected', async (t) => {
  const home = new Home({ BSK_AUTO_START: '0' });
  t.after(() => home.remove());
  const bsk = home.with({});
  await bsk.fails('usage', 'clik');
  for (const wrong of [
    () => bsk.text('clik'),
    () => bsk.json('clik'),
    () => bsk.fails('timeout', 'clik'),
    () => bsk.fails('usage', 'wait-ms', 0),
    () => bsk.fails(undefined, 'wait-ms', 0),
  ])
    await assert.rejects(wrong, assert.AssertionError);
});

test('a state that never comes, and a request that only resembles the awaited one', async (t) => {
  const site = await new Site().start();
  t.after(() => site.stop());
  await fetch(`${site.origin}/up`);
  await site.saw('/up');
  await assert.rejects(site.saw('gave/up', 1), /abort/i);
  await assert.rejects(
    until(() => 0, 1),
    /never came true/,
  );
  assert.deepEqual([site.count('GET', `${site.origin}/up`), site.count('POST', `${site.origin}/up`)], [1, 0]);
});

test('memory that is used, and a control that is not there', async () => {
  const bytes = Buffer.alloc(100e6, 1);
  const [peak] = await watchMemory(Promise.resolve(), [process.pid]);
  assert.ok(peak > bytes.length / 1e6, String(peak));
  assert.throws(() => new Reader().read('page\n"@e1 button \\"Pay\\""').ref('button "Pay"'), /no button/);
});
