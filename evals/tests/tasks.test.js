// The tasks of `./x eval` can be done, and are not done by doing nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../lib/world.js';
import { commandLine, reference } from '../tasks/agents.js';
import { attempt, TASKS } from '../tasks/attempt.js';

const world = useWorld();

for (const name of Object.keys(TASKS)) {
  test(name, async () => {
    assert.equal((await attempt(world, name, async () => {})).fault, 'the server got []');
    assert.equal((await attempt(world, name, reference)).fault, '');
  });
}

test('a command gets the skill and the task, and its calls are counted', async () => {
  const agent = `grep -q '^name: browser-skill' && bsk batch "open $(echo "$TASK" | grep -o 'http[^,]*')" 'select select --value Shipping' 'click text=Assign' >/dev/null`;
  const run = (command, ms = 60_000) => attempt(world, 'orders from a page', commandLine(command, ms));
  assert.equal((await run(agent)).fault, 'a session was left running');
  const { fault, printed } = await run(`${agent}; bsk session stop --all >/dev/null`);
  assert.deepEqual([fault, printed.length], ['', 2]);
  assert.match((await run('tail -f /dev/null', 1)).fault, /ended by SIGKILL/);
});
