// A fresh Gitea from conda-forge.

import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cached, PYTHON, run } from './pages.js';
import { until } from './until.js';

const GITEA = '1.25.5';
const USER = 'ada';
const NOBODY = 65534;
const SQL = `import json, sqlite3, sys
with sqlite3.connect(sys.argv[1], timeout=30) as db: print(json.dumps(db.execute(sys.argv[2]).fetchall()))`;

function install(folder) {
  if (spawnSync('micromamba', ['--version']).error)
    throw new Error("micromamba is missing, which Gitea is installed with. Get it from your system's package manager.");
  run('micromamba', ['create', '-qy', '-p', join(folder, 'env'), '-c', 'conda-forge', '--no-deps', `gitea=${GITEA}`]);
}

const settings = (url, folder) => `
[server]
PROTOCOL = http+unix
HTTP_ADDR = ${folder}/socket
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[service]
ENABLE_REVERSE_PROXY_AUTHENTICATION = true
ENABLE_REVERSE_PROXY_AUTHENTICATION_API = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`;

/** Serves Gitea's socket on a port, as a proxy that has signed the user in. */
async function signedIn(socketPath) {
  const server = createServer((asked, response) => {
    const headers = { ...asked.headers, 'x-webauth-user': USER };
    const onward = request({ socketPath, method: asked.method, path: asked.url, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    asked.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/**
 * An empty Gitea at `url`, where every request is that of `user`, its admin.
 * `api(path, body, method)` calls its API, and `sql(statement)` gives rows of its database.
 */
export async function startGitea() {
  const installed = join(cached(`gitea-${GITEA}`, install), 'env/bin/gitea');
  const folder = mkdtempSync(join(tmpdir(), 'bsk-gitea-'));
  const [program, config] = [join(folder, 'gitea'), join(folder, 'app.ini')];
  const proxy = await signedIn(join(folder, 'socket'));
  const url = `http://127.0.0.1:${proxy.address().port}`;
  writeFileSync(config, settings(url, folder));
  // Gitea does not run as root, and another user cannot read the cache.
  copyFileSync(installed, program);
  const owner = process.getuid() === 0 && { uid: NOBODY, gid: NOBODY };
  if (owner) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: folder, USER: 'gitea', GITEA_WORK_DIR: folder };
  const options = { cwd: folder, env, ...owner };
  let server, ended;

  async function api(path, body, method = body ? 'POST' : 'GET') {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  async function stop() {
    proxy.close().closeAllConnections();
    server?.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    const admin = [
      '--username',
      USER,
      '--email',
      `${USER}@example.test`,
      '--password',
      randomBytes(12).toString('hex'),
    ];
    run(program, ['-c', config, 'migrate'], options);
    run(program, ['-c', config, 'admin', 'user', 'create', '--admin', ...admin], options);
    server = spawn(program, ['-c', config, 'web'], { ...options, stdio: ['ignore', 'ignore', 2] });
    ended = once(server, 'exit');
    await until(() => api('/user').catch(() => false), 180_000);
  } catch (error) {
    await stop();
    throw error;
  }
  const sql = (statement) => JSON.parse(run(PYTHON, ['-c', SQL, join(folder, 'gitea.db'), statement]));
  return { url, user: USER, api, sql, stop };
}
