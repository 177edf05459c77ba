// Records what the probe reports of each page in core/dom/tests/pages, so that the page model is tested without a browser.

import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './lib/home.js';
import { inWorld } from './lib/world.js';

const FOLDER = join(ROOT, 'core/dom/tests/pages');

await inWorld({}, async (world) => {
  await world.person.interceptDebugger(`
    const isWalk = params?.expression?.startsWith('bsk.walk(');
    const answer = await send(method, isWalk ? { ...params, expression: params.expression.replace('"content":false', '"content":true') } : params);
    if (isWalk) globalThis.facts = answer.result.value;
    return answer;`);
  for (const name of readdirSync(FOLDER).filter((each) => each.endsWith('.html'))) {
    const agent = await world.visit(readFileSync(join(FOLDER, name), 'utf8'));
    await agent.text('observe');
    const facts = (await world.person.inWorker('facts')).replaceAll(world.site.origin, 'https://site.test');
    writeFileSync(join(FOLDER, name.replace(/html$/, 'json')), `${facts}\n`);
  }
});
