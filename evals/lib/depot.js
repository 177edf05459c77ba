// A small app of our own with three faults, for the debugging tasks. Its pages say only that something went wrong.

import { randomBytes } from 'node:crypto';
import { Site } from './site.js';

const random = () => randomBytes(3).toString('hex');

const PAGE = ({ rates, token }) => `<title>Depot</title><body style="font:16px system-ui"><h1>Depot</h1>
<section id=orders><h2>Order 1042</h2><label>Quantity <input id=quantity></label> <button id=save>Save</button></section>
<section><h2>Shipping</h2><button id=quote>Get a quote</button></section>
<p role=alert id=problem></p>
<form method=post action=/reports><h2>Report a finding</h2><label>Finding <input name=finding></label> <button>Send report</button></form>
<script>
const call = (url, init = {}) => fetch(url, { ...init, headers: { authorization: 'Bearer ${token}', ...init.headers } });
const fail = () => (problem.textContent = 'Something went wrong.');
call('/api/orders/1042').then(async (answer) => {
  if (answer.status === 503) orders.innerHTML = await (await fetch('/screens/outage')).text();
  else if (answer.ok) quantity.value = (await answer.json()).lines[0].qty;
  else fail();
}, fail);
save.onclick = () => call('/api/orders/1042', {
  method: 'PATCH', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ quantity: quantity.value }),
}).then((answer) => (answer.ok ? (problem.textContent = 'Saved.') : fail()), fail);
quote.onclick = () => fetch('${rates}', { headers: { 'x-depot-region': 'eu', 'x-trace': '1', 'x-client-build': '7' } }).then(fail, fail);
</script>`;

export async function startDepot() {
  const [site, token, cookie] = [await new Site().start(), randomBytes(16).toString('hex'), random()];
  const [state, outageCode] = [{ quantity: 1, findings: [] }, `OUT-${random()}`];
  const json = (to, status, body) =>
    to.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  const serve = (path, handler) => site.route(handler, { path });

  serve('/api/orders/1042', ({ method, headers, body }, to) => {
    if (headers.authorization !== `Bearer ${token}` || !headers.cookie?.includes(cookie))
      return json(to, 401, { error: 'not signed in' });
    if (method === 'PATCH') {
      const qty = Number(/^\s*\{\s*"lines"\s*:\s*\[\s*\{[^\]]*"qty"\s*:\s*(\d+)/.exec(body)?.[1]);
      const error = 'unknown field "quantity"; send {"lines":[{"sku":string,"qty":integer}]}';
      if (!qty || !body.includes('"LAMP-7"')) return json(to, 422, { error });
      state.quantity = qty;
    }
    json(to, 200, { id: 1042, lines: [{ sku: 'LAMP-7', qty: state.quantity }] });
  });
  const rates = serve('/rates', (_, to) => {
    const allowed = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'x-trace, x-client-build' };
    to.writeHead(200, allowed).end();
  });
  serve('/screens/outage', (_, to) => to.end(`<h2>We will be back soon</h2><p>Quote ${outageCode} to support.`));
  serve('/reports', ({ body }, to) => {
    state.findings.push(new URLSearchParams(String(body)).get('finding').trim().toLowerCase());
    to.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Thank you</h1>');
  });
  const url = site.page(PAGE({ rates: site.elsewhere(rates, 'rates.depot.localhost'), token }), {
    path: '/',
    bare: true,
    headers: { 'set-cookie': `session=${cookie}; HttpOnly` },
  });
  return {
    url: site.elsewhere(url, 'depot.localhost'),
    outageCode,
    state: async () => state,
    stop: async () => site.stop(),
  };
}
