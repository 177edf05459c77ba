// Fills lib/ for `npm pack`. Run `npm ci` in the repository's root first.

import { execSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';

process.chdir(import.meta.dirname);
rmSync('lib', { recursive: true, force: true });
execSync('npx tsc', { stdio: 'inherit' });
cpSync('src/tools.json', 'lib/tools.json');
cpSync('../skill', 'lib/skill', { recursive: true });
cpSync('../LICENSE', 'lib/LICENSE');
