// A server for an app that lives in the page, which keeps the app's state.

import { Site } from './site.js';

// Synchronous, so that the server knows before a command ends.
const SAVE = `function save(state) {
  const request = new XMLHttpRequest();
  request.open('POST', '/state', false);
  request.send(JSON.stringify(state));
}`;

/** Serves `folders` by name, and HTML that finds its state in `saved` and calls `save(state)`. */
export async function startHosted({ folders, html, state, path = '/' }) {
  const site = await new Site().start();
  for (const [name, folder] of Object.entries(folders)) site.folder(name, folder);
  const keep = (request, response) => {
    state = JSON.parse(request.body);
    response.end();
  };
  const show = (_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' })
      .end(
        `<!doctype html><script>const saved = ${JSON.stringify(state).replaceAll('<', '\\u003c')}; ${SAVE}</script>${html}`,
      );
  site.route(keep, { path: '/state' });
  return { url: site.route(show, { path }), state: () => state, stop: () => site.stop() };
}
