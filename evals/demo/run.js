// `./x demo`: the person signs in, and an agent then does a task with that login.
import assert from 'node:assert/strict';
import { inWorld } from '../lib/world.js';
import { serveDesk } from './site.js';

const hasDisplay = process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
let home, session;

async function bsk(...args) {
  console.log(`\n$ bsk ${args.map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' ')}`);
  const out = await home.with(session && { BSK_SESSION: session }).text(...args);
  console.log(out);
  return out;
}

const refOf = (text, control) => text.match(new RegExp(`(@e\\d+) ${control}`))[1];

await inWorld({ headed: hasDisplay && 'here' }, async (world) => {
  home = world.home;
  const desk = serveDesk(world.site);
  console.log(`# The person signs in at ${desk.url}, in a window of their own.`);
  const own = await world.person.viewOf((await world.person.openWindow([desk.url])).tabs[0]);
  for (const name of ['user', 'password']) {
    await own.click(`[name=${name}]`);
    await own.type(desk[name]);
  }
  await own.click('button');
  await own.until('document.title === "Tickets"');

  console.log('# The agent never sees the password. Its task: answer the refund ticket, and mark it solved.');
  const list = await bsk('open', desk.url);
  session = list.split('\n')[0];
  console.log(`\n$ export BSK_SESSION=${session}`);
  const form = await bsk('click', refOf(list, 'link "Refund'));
  await bsk('fill', refOf(form, 'textbox "Reply"'), '--value', 'Your refund is on its way.');
  await bsk('select', refOf(form, 'combobox "Status"'), '--value', 'Solved');
  await bsk('click', refOf(form, 'button "Send"'));
  await bsk('session', 'stop');

  assert.equal(desk.tickets[1].status, 'Solved');
  console.log(`\n# The server has: ${JSON.stringify(desk.tickets[1])}`);
});
