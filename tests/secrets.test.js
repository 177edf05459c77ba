// Passwords, one-time codes and card numbers reach the server, and no output.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const LOOKS = ['observe', 'read', 'get-html', 'console', 'network', 'tab list'];

/** Runs each command, and checks that it shows a mask and none of `secrets`. */
async function hides(agent, secrets, commands) {
  for (const command of commands) {
    const output = await agent.text(...command.split(' '));
    assert.ok(output.includes('•••') && !secrets.test(output), `${command}: ${output}`);
  }
}

test('secrets are masked in everything that is composed', async () => {
  const agent =
    await world.visit(`<form><table><tr><td><input type=password name=password value=hunter2><td><input autocomplete=one-time-code value=918273>
    <td><input aria-label=Number value="4242 4242 4242 4242"><td>Card 5555-5555-5555-4444</table><input id=pin name=pin oninput="console.log(value)"><button>Go</button></form>`);
  await agent.text('observe');
  await hides(agent, /hunter2|918273|4242 4242|5555-|swordfish/, [
    'fill #pin --value swordfish',
    'observe',
    'read',
    'extract table',
    'get-html',
    'console',
    'click button',
    'network',
    'tab list',
  ]);
});

test('in any encoding, wherever the page repeats them, also after the worker restarts', async () => {
  const secret = 'Hunter 2!x&"q';
  const agent =
    await world.visit(`<form><input type=password id=pw name=p><button id=send>Sign in</button></form><p id=echo></p>
    <button id=call onclick="const json = JSON.stringify({ a: pw.value }); echo.textContent = echo.dataset.copy = json; console.log(json);
      for (const part of [pw.value, json, encodeURIComponent(pw.value)]) fetch('/in/' + encodeURIComponent(part) + '?' + new URLSearchParams({ b: part }));
      history.pushState(0, '', '#' + json); throw new Error('no ' + pw.value)">Call</button>`);
  await agent.text('observe');
  await agent.text('fill', '#pw', '--value', secret);
  await hides(agent, /Hunter/, ['click #call', ...LOOKS]);
  await hides(agent, /Hunter/, ['click #send']);
  assert.ok(site.requests.some(({ url }) => url.endsWith(`?${new URLSearchParams({ p: secret })}`)));
  await world.person.stopWorker();
  await hides(agent, /Hunter/, ['tab list', 'observe', 'reload']);
});

test('also those that the person or a password manager entered', async () => {
  const agent = await world.visit(
    '<form><input type=password name=p><input name=q value=visible><button>Go</button></form>',
  );
  const view = await world.person.viewOf((await agent.json('dialog', 'status')).tab_id);
  await view.evaluate('document.forms[0].p.value = "Filled-in-7"');
  for (const verb of ['fill', 'type']) await agent.fails('bad_argument', verb, '[name=p]', '--value', '•••');
  await hides(agent, /Filled/, ['click button', 'network']);

  await agent.text('navigate', site.page('<form><input type=password name=k><button>Go</button></form>'));
  const { prompt, ended } = await world.asked(() => agent.text('request-help', '--prompt', 'Sign in'));
  await view.evaluate('document.forms[0].k.value = "Typed-by-hand", document.forms[0].submit()');
  await view.until('location.search');
  await prompt.click('#yes');
  await ended;
  await hides(agent, /Typed/, ['tab list', 'observe']);
});

test('code fields are known by their label, digit boxes by their group, and hidden fields by their name', async () => {
  const boxes = (count, prefix, more = '') =>
    Array.from(
      { length: count },
      (_, n) => `<input maxlength=1 size=2 name=${prefix}${n} ${more} oninput="nextElementSibling?.focus()">`,
    ).join('');
  const agent = await world.visit(`<form><label>Enter the 6-digit code we sent you <input id=a name=a></label>
    <div><p>Type the code from your authenticator app</p><input id=b name=b maxlength=6></div>
    <fieldset><legend>Verification code</legend>${boxes(2, 'c')}</fieldset><div>${boxes(4, 'd', 'inputmode=numeric')}</div>
    <label>5-digit ZIP code <input id=zip name=zip maxlength=5 inputmode=numeric></label><fieldset><legend>Initials</legend>${boxes(2, 'i')}</fieldset>
    <input type=hidden name=password value=HiddenPw123><input type=hidden name=csrf_token value=HiddenToken><input type=hidden name=step value=two>
    <button onclick="fetch('/check?x=' + [0, 1, 2, 3].map((n) => form['d' + n].value).join('')).then(() => form.submit()); return false">Go</button></form>`);
  const typed = { '#a': 582913, '#b': 640275, '[name=c0]': 77, '#zip': 90210, '[name=i0]': 'AL' };
  await agent.text(
    'batch',
    ...Object.entries(typed).map(([target, value]) => `type ${target} --value ${value}`),
    ...[...'8888'].map((digit, n) => `fill [name=d${n}] --value ${digit}`),
  );
  const values = [...(await agent.text('observe')).matchAll(/value="(.*?)"/g)].map(([, value]) => value);
  assert.deepEqual(values, [...Array(8).fill('•••'), '90210', 'A', 'L']);
  const html = await agent.text('get-html');
  assert.ok(!html.includes('Hidden') && html.includes('value="two"'), html);
  await hides(agent, /582913|640275|[cd]\d=[78]|x=8888|HiddenPw/, ['click button', 'network', 'tab list']);
  assert.match(await agent.text('network'), /check\?x=•••.*zip=90210&i0=A/s);
});
