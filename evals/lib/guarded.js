// What the tests of the guard share. Their pages are bare, since a page's `log` is itself a change.

/** Helpers for a world whose sites are called `NAME.localhost`. */
export function guarded({ site }) {
  const on = (name, url) => site.elsewhere(url, `${name}.localhost`);
  return {
    on,
    page: (name, html) => on(name, site.page(html, { bare: true })),
    /** The path of a script. */
    script: (source) =>
      new URL(site.route((_, to) => to.writeHead(200, { 'content-type': 'text/javascript' }).end(source))).pathname,
    /** The changes that the server has got since the last call, as `POST shop/pay sum=5`. */
    changes: () =>
      site.requests
        .splice(0)
        .filter(({ method }) => !['GET', 'OPTIONS'].includes(method))
        .map(({ method, headers, url, body }) => `${method} ${headers.host.split('.')[0]}${url} ${body}`.trim()),
  };
}

export const button = (script, name = 'Go') =>
  `<button id=${name.toLowerCase()} onclick="${script.replaceAll('"', '&quot;')}">${name}</button>`;

export const post = (url, body = 'sum=5') => `fetch('${url}', { method: 'POST', body: '${body}' })`;
