// Servers that make Chrome show a box of its own.

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';

/** Serves a page under a certificate that nobody trusts, until the test ends. Gives its URL. */
export async function untrusted(t, html = '<h1>Router</h1>') {
  const made = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -out - -subj /CN=localhost';
  const pem = execFileSync('openssl', made.split(' '), { stdio: ['ignore', 'pipe', 'ignore'] });
  const server = createServer({ key: pem, cert: pem }, (_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(html),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections()));
  return `https://localhost:${server.address().port}/`;
}

/** A route that wants the user name `ada` and the password `pw`. */
export const behindSignIn = (site, html = '<h1>Staff</h1>') =>
  site.route((request, response) =>
    request.headers.authorization === `Basic ${btoa('ada:pw')}`
      ? response.writeHead(200, { 'content-type': 'text/html' }).end(html)
      : response.writeHead(401, { 'www-authenticate': `Basic realm="${request.url}"` }).end(),
  );
