// A fresh JupyterLab from PyPI.

import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cached, PYTHON, run } from './pages.js';
import { until } from './until.js';

const JUPYTERLAB = '4.6.4';
const FLAGS = [
  '--no-browser',
  '--allow-root',
  '--ip=127.0.0.1',
  '--port=0',
  '--ServerApp.terminals_enabled=False',
  '--FileContentsManager.delete_to_trash=False',
  '--LabApp.extension_manager=readonly',
  '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
];
const NO_NEWS = JSON.stringify({ disabledExtensions: { '@jupyterlab/apputils-extension:announcements': true } });

function write(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Takes contents by path. Gives a `url` that signs in, the `root` of the files, and the folder of user `settings`. */
export async function startJupyter(files = {}) {
  const packages = cached(`jupyterlab-${JUPYTERLAB}`, (target) =>
    run(PYTHON, ['-m', 'pip', 'install', '--quiet', '--target', target, `jupyterlab==${JUPYTERLAB}`]),
  );
  const folder = mkdtempSync(join(tmpdir(), 'bsk-jupyter-'));
  const [root, config] = [join(folder, 'files'), join(folder, '.jupyter')];
  write(root, files);
  write(config, { 'labconfig/page_config.json': NO_NEWS });
  const token = randomBytes(8).toString('hex');
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    PYTHONPATH: packages,
    JUPYTER_TOKEN: token,
    JUPYTER_PATH: join(packages, 'share/jupyter'),
    JUPYTER_CONFIG_PATH: join(packages, 'etc/jupyter'),
    JUPYTERLAB_DIR: join(packages, 'share/jupyter/lab'),
  };
  // A version manager's shim would not find its Python from another home.
  const python = run(PYTHON, ['-c', 'import sys; print(sys.executable)']);
  const server = spawn(python, ['-m', 'jupyterlab', ...FLAGS], { cwd: root, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(server, 'exit');
  let log = '';
  server.stderr.on('data', (data) => (log = (log + data).slice(-8000)));
  async function stop() {
    server.kill();
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  const address = () => log.match(/http:\/\/127\.0\.0\.1:[1-9]\d*\/lab/)?.[0];
  await until(() => address() || server.exitCode !== null, 180_000).catch(() => {});
  if (!address()) {
    await stop();
    throw new Error(`JupyterLab did not start:\n${log}`);
  }
  return { url: `${address()}?token=${token}`, root, settings: join(config, 'lab/user-settings'), stop };
}
