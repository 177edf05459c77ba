// A small help desk with a login, for the demo.
import { randomUUID } from 'node:crypto';

const escape = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const STYLE = `<style>body{font:16px system-ui;max-width:44rem;margin:3rem auto}table{width:100%;border-collapse:collapse}
  td,th{padding:.5rem;border-bottom:1px solid #ccc;text-align:left}label{display:block;margin:.8rem 0}</style>`;

/** Serves the desk on a `Site`. Gives its URL, its account, and its tickets as the server has them. */
export function serveDesk(site) {
  const account = { user: 'demo', password: randomUUID() };
  const cookie = `desk=${randomUUID()}`;
  const tickets = ['Printer is offline', 'Refund for order 1042', 'Cannot reset password'].map((subject, index) => ({
    id: index + 1,
    subject,
    status: 'Open',
    reply: '',
  }));
  const page = (response, title, body) =>
    response
      .writeHead(200, { 'content-type': 'text/html; charset=utf-8' })
      .end(`<!doctype html><title>${title}</title>${STYLE}<h1>${title}</h1>${body}`);
  const home = (response, headers) => response.writeHead(303, { location: '/desk', ...headers }).end();

  function signIn(form, response) {
    if (form.get('user') === account.user && form.get('password') === account.password)
      return home(response, { 'set-cookie': `${cookie}; HttpOnly` });
    return page(
      response,
      'Sign in',
      `<form method=post><label>User <input name=user></label>
      <label>Password <input name=password type=password></label><button>Sign in</button></form>`,
    );
  }

  function answer(request, response) {
    const form = new URLSearchParams(String(request.body));
    if (!request.headers.cookie?.includes(cookie)) return signIn(form, response);
    const ticket = tickets.find(({ id }) => request.url.endsWith(`?ticket=${id}`));
    if (ticket && request.method === 'POST') {
      Object.assign(ticket, { status: form.get('status') ?? '', reply: form.get('reply') ?? '' });
      return home(response);
    }
    if (ticket)
      return page(
        response,
        ticket.subject,
        `<form method=post><label>Reply <textarea name=reply></textarea></label>
        <label>Status <select name=status><option>Open<option>Waiting<option>Solved</select></label><button>Send</button></form>`,
      );
    const row = ({ id, subject, status }) =>
      `<tr><td>${id}<td><a href="?ticket=${id}">${subject}</a><td>${escape(status)}`;
    return page(
      response,
      'Tickets',
      `<p>Signed in as ${account.user}</p><table><tr><th>No.<th>Subject<th>Status${tickets.map(row).join('')}</table>`,
    );
  }

  return { url: site.route(answer, { path: '/desk' }), ...account, tickets };
}
