// `./x record-release COMMIT`: notes what the release in BSK_BIN declares, does and stores. Every later build is tested
// against that.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inWorld } from '../lib/world.js';
import { runProgram } from './program.js';
import { FOLDER } from './releases.js';
import { filesOf, use } from './stored.js';
import { surfaceOf } from './surface.js';

const release = process.argv[2];
const dshTools = execFileSync('git', ['show', `${release}:dsh-plugin/src/tools.json`]);
mkdirSync(join(FOLDER, release), { recursive: true });

/** One line for each entry of the first `depth` levels, so that the file can be searched. */
function layOut(value, depth) {
  if (depth === 0 || typeof value !== 'object') return JSON.stringify(value);
  return `{\n${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}: ${layOut(inner, depth - 1)}`)
    .join(',\n')}\n}`;
}
const save = (part, value, depth) => writeFileSync(join(FOLDER, release, `${part}.json`), `${layOut(value, depth)}\n`);

await inWorld({}, async ({ home, site }) => {
  save('surface', await surfaceOf(home, dshTools), 2);
  save('program', await runProgram((...all) => home.run(...all), home.folder, site), 1);
});

await inWorld({}, async (world) => {
  const used = await use(world);
  const [local, session] = await Promise.all(
    ['local', 'session'].map((area) => world.person.chrome(`storage.${area}.get`, null)),
  );
  const files = Object.entries(await filesOf(world)).map(([name, path]) => [name, readFileSync(path, 'utf8')]);
  const [blank] = await world.person.tabs(used.window);
  const places = { origin: world.site.origin, port: (await world.bsk.json('status')).ws_port, blank: blank.id };
  save('stored', { used, places, local, session, files: Object.fromEntries(files) }, 2);
});
