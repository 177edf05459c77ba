// A short run of `./x soak`, and a check that its judge finds what it looks for.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inWorld } from '../lib/world.js';
import { Ledger } from '../soak/ledger.js';
import { memory, withFaults } from '../soak/soak.js';

test('25 faults break no promise', async () => {
  const { breaches, inputs } = await inWorld({}, (world) => withFaults(world, { seed: 1, faults: 25 }));
  assert.deepEqual(breaches, []);
  assert.ok(inputs > 0);
});

test('finished commands leave nothing in the worker', () =>
  inWorld({}, async (world) => {
    const agent = await world.session();
    await agent.text('navigate', world.site.page('Work'));
    const heapAfter = async (commands) => {
      for (let n = 0; n < commands; n++) await agent.text('evaluate', '1');
      return (await memory(world)).heap;
    };
    const [warm, later] = [await heapAfter(100), await heapAfter(200)];
    assert.ok(later - warm < 0.1, `the heap grew from ${warm} to ${later} MB`);
  }));

test('a busy browser opens every tab that is asked for', () =>
  inWorld({}, async (world) => {
    const url = world.site.page('Work');
    const open = async () => {
      const agent = await world.session('--no-focus');
      for (let n = 0; n < 3; n++) assert.equal((await agent.json('tab', 'create', '--url', url)).url, url);
    };
    await Promise.all(Array.from({ length: 8 }, open));
  }));

test('the judge finds false success, doubled and denied input, and loans without consent', () => {
  const ledger = new Ledger();
  ledger.inputs = new Map(
    Object.entries({
      good: { result: {} },
      lost: { result: {} },
      twice: { effect: 'unknown' },
      denied: { effect: 'none' },
    }),
  );
  ledger.judgeInputs({ logs: ['good', 'twice', 'twice', 'denied'], requests: [] });
  ledger.requests = [1, 2].map((tab) => ({ tab, window: 9, title: `Own ${tab}`, label: 'w', from: 0, to: 5 }));
  ledger.allowed = [{ text: 'w wants Own 1', at: 3 }];
  ledger.looks = [{ tab: 3, window: 9 }];
  ledger.judgeLoans(ledger.requests);
  assert.match(
    ledger.breaches.join('\n'),
    /^false success: lost.*\n.*twice was done 2 .*\n.*denied was done.*\n.*without consent.*"tab":2.*\n.*never lent.*$/,
  );
});
