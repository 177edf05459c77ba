// The recordings of the releases: a folder for each, named by its commit.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../lib/home.js';

export const FOLDER = join(ROOT, 'evals/compat/releases');
export const RELEASES = readdirSync(FOLDER);

/** `part` is `surface`, `program` or `stored`. */
export const recorded = (release, part) => JSON.parse(readFileSync(join(FOLDER, release, `${part}.json`)));
