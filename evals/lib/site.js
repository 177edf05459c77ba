// The fixture server. It is the judge: pages tell it what happened to them with `log(...)`.

import { EventEmitter, once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join, normalize } from 'node:path';

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
};
// Synchronous, so that the server knows before the page goes on.
const LOG = `<script>function log(text){const x=new XMLHttpRequest;x.open('POST','/log',false);x.send(String(text))}</script>`;

export class Site extends EventEmitter {
  routes = new Map();
  folders = new Map();
  /** Every request but the logs, as `{ method, url, headers, body }`. */
  requests = [];
  logs = [];

  async start() {
    this.server = createServer((request, response) => this.answer(request, response).catch(() => response.destroy()));
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.origin = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  async answer(request, response) {
    const { pathname } = new URL(request.url, this.origin);
    const route = this.routes.get(pathname);
    const body = route?.streams ? null : Buffer.concat(await request.toArray());
    if (pathname === '/log') this.logs.push(String(body));
    else this.requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    this.emit('request');
    if (route) return route.handler(Object.assign(request, { body }), response);
    const [, prefix, ...rest] = normalize(decodeURIComponent(pathname)).split('/');
    const file = this.folders.has(prefix) && join(this.folders.get(prefix), ...rest);
    if (!file || !statSync(file, { throwIfNoEntry: false })?.isFile())
      return response.writeHead(pathname === '/log' ? 204 : 404).end();
    createReadStream(file).pipe(
      response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'application/octet-stream' }),
    );
  }

  /** Serves a handler and gives its URL. With `streams`, the handler reads the request's body itself. */
  route(handler, { path = `/p${this.routes.size}`, streams = false } = {}) {
    this.routes.set(path, { handler, streams });
    return this.origin + path;
  }

  /** Serves HTML, with `log` defined unless `bare`, and gives its URL. */
  page(html, { path, headers, bare } = {}) {
    const head = { 'content-type': 'text/html; charset=utf-8', ...headers };
    return this.route((_, response) => response.writeHead(200, head).end(`<!doctype html>${bare ? '' : LOG}${html}`), {
      path,
    });
  }

  /**
   * Serves a response that waits for the test. Gives its `url`, a promise that it has been `asked` for, and `release()`,
   * which lets the waiting and all later requests through.
   */
  hold(body = '', type = 'text/plain') {
    let [onAsked, release] = [];
    const [asked, released] = [new Promise((done) => (onAsked = done)), new Promise((done) => (release = done))];
    const url = this.route(async (_, response) => {
      onAsked();
      await released;
      response.writeHead(200, { 'content-type': type }).end(body);
    });
    return { url, asked, release };
  }

  /** Serves a folder under `/name/`. */
  folder(name, path) {
    this.folders.set(name, path);
    return `${this.origin}/${name}`;
  }

  /** The same URL on another site, so in another process. */
  elsewhere(url, host = 'localhost') {
    return url.replace('127.0.0.1', host);
  }

  /** Gives what pages have logged since the last call. */
  take() {
    return this.logs.splice(0);
  }

  /** How many requests with this method have come for a URL. */
  count(method, url) {
    return this.requests.filter((each) => each.method === method && each.url === new URL(url).pathname).length;
  }

  /** Resolves once a page has logged this text, or a request has come for this path. */
  async saw(text, ms = 45_000) {
    const signal = AbortSignal.timeout(ms);
    while (!this.logs.includes(text) && !this.requests.some(({ url }) => url === text))
      await once(this, 'request', { signal });
  }

  stop() {
    this.server?.close();
    this.server?.closeAllConnections();
  }
}
