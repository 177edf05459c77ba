// Eight sessions at work: under random faults, and for long enough to show a leak.

import { once } from 'node:events';
import { memoryOf } from '../lib/memory.js';
import { Dice } from './dice.js';
import { Ledger } from './ledger.js';
import { Owner } from './owner.js';
import { PAGE, Worker } from './worker.js';

const SESSIONS = 8;
/** After this many faults all sessions are stopped, and every tab must be as it was. */
const ROUND = 25;
const FAULTS = {
  'relay killed': 2,
  'worker stopped': 2,
  'CLI killed': 3,
  'tab closed': 2,
  'window closed': 1,
  'switch flipped': 2,
  'session paused': 3,
};

function hire(world, ledger, seed, owner, sessions = SESSIONS) {
  const url = world.site.page(`<title>Work</title>${PAGE}`, { headers: { 'cache-control': 'no-store' } });
  return Array.from(
    { length: sessions },
    (_, n) => new Worker({ world, url, ledger, owner }, `w${n}`, new Dice(`${seed} ${n}`)),
  );
}

async function commandsPass(ledger, count) {
  for (const end = ledger.commands + count; ledger.commands < end;) await once(ledger, 'command');
}

/** Runs `meanwhile` while the workers work. */
async function working(workers, meanwhile) {
  const over = new AbortController();
  const all = Promise.all(workers.map((worker) => worker.work(over.signal)));
  await Promise.race([all, meanwhile()]).finally(() => over.abort());
  await all;
}

/** Pauses a worker's session while the others go on. What it begins meanwhile must not reach the server. */
async function pause(worker, owner, meanwhile) {
  const { session, ledger, world } = worker;
  if (!session) return false;
  await owner.order('pause', session.session_id);
  const begun = worker.serial;
  await meanwhile();
  const isLater = (token) => token?.startsWith(`${worker.name}-`) && Number(token.split('-')[1]) > begun;
  const arrived = ledger.arrivals(world.site).find(isLater);
  if (arrived && worker.session === session) ledger.breach(`input ${arrived} was done in a pause`);
  await owner.order('resume', session.session_id);
  const open = await world.bsk.json('session', 'list');
  if (!open.some(({ session_id: id }) => id === session.session_id))
    await owner.closeInherited(session.agent_window_id);
  return true;
}

/** Gives the `breaches`, and counts of what was done. */
export async function withFaults(world, { seed, faults, sessions, report }) {
  const [ledger, dice, caused] = [new Ledger(), new Dice(seed), {}];
  const owner = await new Owner(world, ledger).moveIn();
  const workers = hire(world, ledger, seed, owner, sessions);
  // Each gives a falsy value when there was nothing to hit.
  const remove = (api, id) =>
    id &&
    owner.chrome(api, id).then(
      () => true,
      () => false,
    );
  const cause = {
    'relay killed': async () => process.kill((await world.bsk.json('status')).pid, 'SIGKILL'),
    'worker stopped': () => world.person.stopWorker().then(() => true),
    'CLI killed': () => dice.pick(workers).running?.child.kill(dice.pick(['SIGKILL', 'SIGINT'])),
    'tab closed': async () => remove('tabs.remove', dice.pick(await owner.chrome('tabs.query', { title: 'Work' }))?.id),
    'window closed': () => remove('windows.remove', dice.pick(workers).session?.agent_window_id),
    'switch flipped': () => owner.flip(dice.pick(['confirm_borrow', 'allow_help'])).then(() => true),
    'session paused': () => pause(dice.pick(workers), owner, () => commandsPass(ledger, 4 + dice.below(16))),
  };
  const over = new AbortController();
  const answering = owner.answer(new Dice(`${seed} person`), over.signal);
  try {
    for (let done = 0; done < faults;) {
      await working(workers, async () => {
        await commandsPass(ledger, 3 * SESSIONS);
        for (const end = Math.min(faults, done + ROUND); done < end; await commandsPass(ledger, 1 + dice.below(16))) {
          const fault = dice.weighted(FAULTS);
          if (await cause[fault]()) [caused[fault], done] = [(caused[fault] ?? 0) + 1, done + 1];
        }
      });
      await world.bsk.text('session', 'stop', '--all');
      await owner.checkLayout();
      // The person never touches a page here.
      if ((await world.bsk.text('activity', '--since', '1h')).includes('person input'))
        ledger.breach("an agent's own input was taken for the person's");
      report?.({ faults: done, commands: ledger.commands, breaches: ledger.breaches.length });
    }
  } finally {
    over.abort();
    await answering;
  }
  ledger.judgeInputs(world.site);
  const failure = await world.lastFailure();
  if (failure) ledger.breach(`the engine panicked: ${failure}`);
  const loans = ledger.judgeLoans(await owner.popup.evaluate('moves'));
  const changes = { tried: ledger.guarded.length, allowed: ledger.judgeGuard(world.site) };
  const { breaches, commands, outcomes, inputs } = ledger;
  return { breaches, caused, commands, inputs: inputs.size, loans, changes, outcomes };
}

/** In MB, after a garbage collection. */
export async function memory({ bsk, person }) {
  const worker = await person.worker();
  await worker.send('HeapProfiler.collectGarbage');
  const [{ usedSize }, wasm] = [
    await worker.send('Runtime.getHeapUsage'),
    await worker.evaluate('engineMemory.buffer.byteLength'),
  ];
  await worker.detach();
  return { relay: memoryOf((await bsk.json('status')).pid), wasm: wasm / 1e6, heap: usedSize / 1e6 };
}

/** Gives ten `samples` in MB. Memory has levelled off if the second half adds at most a tenth and 1 MB. */
export async function withoutFaults(world, { seed, commands, report }) {
  const [ledger, samples] = [new Ledger(), []];
  await working(hire(world, ledger, seed), async () => {
    for (let tenth = 1; tenth <= 10; tenth++) {
      await commandsPass(ledger, (commands * tenth) / 10 - ledger.commands);
      samples.push({ commands: ledger.commands, ...(await memory(world)) });
      report?.(samples.at(-1));
    }
  });
  await world.bsk.text('session', 'stop', '--all');
  ledger.judgeInputs(world.site);
  for (const [outcome, times] of Object.entries(ledger.outcomes))
    if (outcome !== 'done') ledger.breach(`${times} commands failed with no fault: ${outcome}`);
  for (const part of ['relay', 'wasm', 'heap'])
    if (samples[9][part] > 1.1 * samples[4][part] + 1) ledger.breach(`the ${part} memory goes on growing`);
  return { breaches: ledger.breaches, samples, outcomes: ledger.outcomes };
}
