// What one task is set up on: its pages, and the inbox by which the server judges it.

const STYLE = `<style>body{font:16px system-ui;max-width:50rem;margin:2rem auto}label{display:block;margin:.6rem 0}
  table{border-collapse:collapse}td,th{padding:.3rem .8rem;text-align:left}[hidden]{display:none!important}</style>`;

export class Stage {
  /** All that pages have submitted. An uploaded file appears as `name: content`. */
  posts = [];

  constructor(world) {
    Object.assign(this, { world, site: world.site, person: world.person });
    this.inbox = this.site.route(async (request, response) => {
      if (request.method === 'POST') {
        const form = await new Response(request.body, { headers: request.headers }).formData();
        const text = async (value) => (typeof value === 'string' ? value : `${value.name}: ${await value.text()}`);
        const post = {};
        for (const [key, value] of form)
          post[key] = key in post ? `${post[key]}, ${await text(value)}` : await text(value);
        this.posts.push(post);
      }
      response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Done</title><h1>Thank you</h1>');
    });
  }

  /** Serves HTML, or a function of the query and the request that gives it. Pages can call `send({...})`. */
  page(title, body) {
    const send = `<script>const send = (fields) => fetch('${new URL(this.inbox).pathname}', { method: 'POST', body: new URLSearchParams(fields) })</script>`;
    return this.site.route((request, response) => {
      const query = Object.fromEntries(new URL(request.url, this.inbox).searchParams);
      const html = typeof body === 'function' ? body(query, request, response) : body;
      response.setHeader('content-type', 'text/html; charset=utf-8');
      response.end(`<!doctype html><title>${title}</title>${STYLE}${send}<h1>${title}</h1>${html}`);
    });
  }

  form(fields, button = 'Submit') {
    const action = new URL(this.inbox).pathname;
    return `<form method=post enctype=multipart/form-data action="${action}">${fields}<button>${button}</button></form>`;
  }

  /** A form for what the agent has found out. */
  answer(label) {
    return this.form(`<label>${label} <input name=answer></label>`);
  }

  /** Opens a page in a window of the person's. Gives the tab's id, and a check that it is in its place. */
  async theirTab(url) {
    const { id, tabs } = await this.person.openWindow([url, 'about:blank']);
    return { tab: tabs[0], isHome: async () => (await this.person.tabs(id))[0]?.id === tabs[0] };
  }
}

export const field = (label, name, more = '') => `<label>${label} <input name=${name} ${more}></label>`;
export const menu = (label, name, options, more = '') =>
  `<label>${label} <select name=${name} ${more}>${options.map((each) => `<option>${each}`).join('')}</select></label>`;
export const table = (head, rows) =>
  `<table><tr><th>${head.join('<th>')}${rows.map((cells) => `<tr><td>${cells.join('<td>')}`).join('')}</table>`;
export const count = (length, make) => Array.from({ length }, (_, index) => make(index + 1));
