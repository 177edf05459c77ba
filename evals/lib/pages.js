// Real pages, installed from registries when first needed. Run `npm ci --ignore-scripts` in `evals/` beforehand.

import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const DJANGO = '5.2.20';
const MINIWOB = '1.0';
const MODULES = fileURLToPath(new URL('../node_modules', import.meta.url));
const CACHE = join(MODULES, '.cache');
export const PYTHON = process.platform === 'win32' ? 'python' : 'python3';

/** A browser flag. Real pages link to fonts and scripts on other hosts, which tests must not fetch. */
export const LOOPBACK_ONLY =
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost';

export const run = (program, args, options) =>
  execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe', ...options }).trim();

/** A folder in the cache, which `fill` makes if it is missing. It appears whole or not at all. */
export function cached(name, fill) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    // Another test file may have been quicker.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** An npm package's own files, without its dependencies. */
export const packed = (spec) =>
  cached(spec.replace('/', '-'), (folder) => {
    const archive = run('npm', ['pack', spec, '--ignore-scripts', '--silent'], { cwd: folder });
    run('tar', ['-xzf', archive, '--strip-components=1'], { cwd: folder });
    rmSync(join(folder, archive));
  });

/** The folder of a package that `evals/package.json` lists, such as `quill`. */
export const packageFolder = (name) => join(MODULES, name);

/** Has `index.html`, `pages/forms/general.html`, `pages/tables/data.html` and many more. */
export const adminLte = () => packed('admin-lte@3.2.0');

/** Has `examples/vanillajs/index.html`, `examples/react/index.html` and many more. */
export const todoMvc = () => packed('todomvc@0.1.1');

/** MiniWoB++. Has `miniwob/click-button.html` and the other tasks. */
export function miniWob() {
  const install = (target) =>
    run(PYTHON, ['-m', 'pip', 'install', '--quiet', '--no-deps', '--target', target, `miniwob==${MINIWOB}`]);
  return join(cached(`miniwob-${MINIWOB}`, install), 'miniwob/html');
}

/** The toolchain's docs, such as `std/vec/struct.Vec.html`. */
export function rustDocs() {
  const folder = join(run('rustc', ['--print', 'sysroot']), 'share/doc/rust/html');
  if (!existsSync(join(folder, 'std'))) run('rustup', ['component', 'add', 'rust-docs']);
  return folder;
}

const SERVER = `
import os
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
from django.contrib.auth.models import Group, User

call_command('migrate', verbosity=0)
User.objects.create_superuser('admin', 'admin@example.test', os.environ['ADMIN_PASSWORD'])
first = 'Ada Alan Barbara Dennis Edsger Frances Grace John Ken Margaret'.split()
last = 'Adams Baker Clark Davis Evans Flores Green Hill Ito Jones Khan Lopez Moore Novak Okafor'.split()
User.objects.bulk_create(
    User(username=f'user{n:03}', email=f'user{n:03}@example.test', first_name=first[n % 10], last_name=last[(n - 1) // 10])
    for n in range(1, 151)
)
Group.objects.bulk_create(Group(name=name) for name in ['Editors', 'Support'])
server = ThreadedWSGIServer(('127.0.0.1', 0), WSGIRequestHandler)
server.set_app(StaticFilesHandler(application))
print(server.server_port, flush=True)
server.serve_forever()
`;

const SIGNED_IN = `
def as_admin(respond):
    from django.contrib.auth.models import User
    def middleware(request):
        request.user = User.objects.get(username='admin')
        return respond(request)
    return middleware
MIDDLEWARE.append('project.settings.as_admin')
`;

/**
 * A fresh Django admin at `${url}/admin/`, with the users `user001` to `user150` and the groups Editors and Support.
 * `shell(code)` runs Python against its database, with `User` and `Group` imported, and gives what it printed.
 * With `signedIn`, every request is the admin's.
 */
export async function startDjango({ signedIn = false } = {}) {
  const packages = cached(`django-${DJANGO}`, (target) =>
    run(PYTHON, ['-m', 'pip', 'install', '--quiet', '--target', target, `django==${DJANGO}`]),
  );
  const folder = mkdtempSync(join(tmpdir(), 'bsk-django-'));
  const password = randomBytes(12).toString('hex');
  const options = { cwd: folder, env: { ...process.env, PYTHONPATH: packages } };
  run(PYTHON, ['-m', 'django', 'startproject', 'project', '.'], options);
  const settings = join(folder, 'project/settings.py');
  // The default hasher takes most of a second for each login.
  const hasher = "PASSWORD_HASHERS = ['django.contrib.auth.hashers.MD5PasswordHasher']";
  writeFileSync(settings, `${readFileSync(settings, 'utf8')}\n${hasher}\n${signedIn ? SIGNED_IN : ''}`);
  Object.assign(options.env, { DJANGO_SETTINGS_MODULE: 'project.settings', ADMIN_PASSWORD: password });

  const server = spawn(PYTHON, ['-c', SERVER], { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let errors = '';
  server.stderr.on('data', (data) => (errors = (errors + data).slice(-4000)));
  const ended = once(server, 'close');
  const [port] = await Promise.race([once(createInterface(server.stdout), 'line'), ended.then(() => [])]);
  if (!port) throw new Error(`Django did not start:\n${errors}`);
  const prelude = 'import django; django.setup()\nfrom django.contrib.auth.models import Group, User\n';
  return {
    url: `http://127.0.0.1:${port}`,
    user: 'admin',
    password,
    shell: (code) => run(PYTHON, ['-c', prelude + code], options),
    async stop() {
      server.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
