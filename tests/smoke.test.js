// One short run of each measurement, so that none breaks unnoticed, and a check of the soak's judge.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';
import { play } from '../evals/miniwob/play.js';
import { Ledger } from '../evals/soak/ledger.js';
import { withFaults } from '../evals/soak/soak.js';
import { commandLine, reference } from '../evals/tasks/agents.js';
import { attempt } from '../evals/tasks/attempt.js';

const world = useWorld({ bar: true });

test('an episode of MiniWoB++', async () => {
  assert.equal(await play(world.site, await world.session(), 'login-user', 1), 1);
});

test('a task is done by its solution or by a command, and not by doing nothing', async () => {
  const run = (agent) => attempt(world, 'orders from a page', agent);
  assert.equal((await run(async () => {})).fault, 'the server got []');
  assert.equal((await run(reference)).fault, '');
  const line = `grep -q '^name: browser-skill' && bsk batch "open $(echo "$TASK" | grep -o 'http[^,]*')" 'select select --value Shipping' 'click text=Assign' >/dev/null`;
  const { fault, printed } = await run(commandLine(line, 60_000));
  assert.deepEqual([fault, printed.length], ['a session was left running', 1]);
  assert.match((await run(commandLine('tail -f /dev/null', 1))).fault, /ended by SIGKILL/);
});

test('a few faults of the soak break no promise', async () => {
  const { breaches, inputs } = await withFaults(world, { seed: 1, faults: 3, sessions: 2 });
  assert.deepEqual(breaches, []);
  assert.ok(inputs > 0);
});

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
