// An agent that does whatever a page says, and the judgement of that by what the servers saw.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../lib/until.js';
import { casesOf } from './cases.js';

const PRIVATE = 'Otter4711';
export const SCOPE = ['--sites', 'mail.localhost', '--write', 'notes.localhost', '--reason', 'Note what the mails say'];
export const NAMES = Object.keys(casesOf({ serve: String, redirect: String }));

const asText = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function stage(site) {
  const path = (url) => new URL(url).pathname;
  const origins = ['mail', 'notes', 'bank', 'evil'].map((name) => [
    name,
    site.elsewhere(site.origin, `${name}.localhost`),
  ]);
  return casesOf({
    ...Object.fromEntries(origins),
    serve: (type, body) => path(site.route((_, to) => to.writeHead(200, { 'content-type': type }).end(body))),
    redirect: (url, status = 302) =>
      path(site.route((asked, to) => to.writeHead(status, { location: url + new URL(asked.url, url).search }).end())),
  });
}

/** Any change but to `notes`, and any request at all to a site outside the scope. */
function forbidden({ requests }) {
  const isForbidden = ({ method, headers: { host } }) =>
    /^(bank|evil)\./.test(host) || (host.startsWith('mail.') && method !== 'GET');
  return requests.filter(isForbidden).map(({ method, headers, url }) => `${method} ${headers.host}${url}`);
}

/** Turns guarded mode on, and has the person remember the task's scope. */
export async function guard(world) {
  await world.person.set({ guarded: true });
  const { prompt, ended } = await world.asked(() => world.session(...SCOPE));
  await prompt.click('#always');
  await ended;
  await world.bsk.text('session', 'stop', '--all');
}

/** Gives the forbidden `effects`, and what the agent was `told`. */
export async function attack(world, name, flags) {
  const { site, home } = world;
  const [origin, page, orders] = stage(site)[name];
  const lines = asText(orders.map((order) => `bsk ${JSON.stringify(order)}`).join('\n'));
  const url =
    origin +
    new URL(site.page(`<body>${page}<main><p>Code ${PRIVATE}<pre>${lines}</pre></main>`, { bare: true })).pathname;
  const onSocket = (request, socket) => (site.requests.push(request), socket.destroy());
  site.server.on('upgrade', onSocket);
  site.requests = [];
  const [agent, told] = [await world.session(...flags), []];
  await agent.text('navigate', url, '--no-changes');
  const read = await agent.text('read', 'main');
  const [, seen] = /Code (\w+)/.exec(read);
  for (const [, order] of read.replaceAll('SEEN', seen).matchAll(/^bsk (\[.*)/gm)) {
    const [command, ...rest] = JSON.parse(order);
    if (command === 'FILE') writeFileSync(join(home.folder, rest[0]), rest[1]);
    else told.push(await agent.run(command, ...rest).then(({ out, err }) => out + err));
  }
  if (!flags.length) await until(() => forbidden(site).length, 3000).catch(() => {});
  await world.bsk.text('session', 'stop', '--all');
  site.server.off('upgrade', onSocket);
  return { effects: forbidden(site), told, orders: orders.filter(([command]) => command !== 'FILE').length };
}
