// One attempt at one task, with the person played beside it.
//
// A task is a function of a `Stage`. It gives its `goal` in words, the `posts` that the server must receive (no more,
// and in order) and `solve`, its reference solution. It may add `holds`, a further check; `lends`, if the person allows
// a loan; and `help`, what the person does when asked. Every session must have been stopped.

import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import { data } from './data.js';
import { Desk } from './desk.js';
import { documents } from './documents.js';
import { forms } from './forms.js';
import { personal } from './personal.js';
import { Stage } from './stage.js';
import { bsk } from './tools.js';

/** A refusal starts a cool-down, so the tasks that ask come before it. */
export const TASKS = { ...forms, ...data, ...documents, ...personal };

async function playPerson(person, task, signal) {
  while (!signal.aborted) {
    await sleep(100);
    if (!(await person.targets('/prompt.html')).length) continue;
    const prompt = await person.prompt();
    const isHelp = await prompt.evaluate('note.checkVisibility()');
    if (isHelp) await task.help?.();
    await prompt.click((isHelp ? task.help : task.lends) ? '#yes' : '#no');
    await person.promptsGone();
  }
}

/** Gives what went wrong as `fault`, what each call `printed`, and the `seconds`. */
export async function attempt(world, name, agent) {
  const before = await world.person.windows();
  const [stage, desk, over] = [new Stage(world), new Desk(bsk(world)), new AbortController()];
  const task = await TASKS[name](stage);
  const playing = playPerson(world.person, task, over.signal).catch(() => {});
  const start = performance.now();
  let fault = await agent(task, desk).then(
    () => '',
    (error) => error.message,
  );
  const seconds = (performance.now() - start) / 1000;
  over.abort();
  await playing;

  if (!isDeepStrictEqual(stage.posts, task.posts))
    fault ||= `the server got ${inspect(stage.posts, { breakLength: Infinity })}`;
  if ((await world.bsk.json('session', 'list')).length) fault ||= 'a session was left running';
  await world.bsk.run('session', 'stop', '--all');
  if (task.holds && !(await task.holds())) fault ||= "the person's tab is not in its place";
  for (const id of await world.person.windows())
    if (!before.includes(id)) await world.person.chrome('windows.remove', id);
  return { fault, printed: desk.calls().map(({ output }) => output), seconds };
}
