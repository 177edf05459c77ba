// A program as somebody might have written it against a release. It notes all that such a program could rely on: exit
// codes, JSON fields with their types, error codes and reasons, and the first line of each command's text.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PAGE = `<title>Shop</title><h1>Shop</h1><input id=name aria-label=Name><input id=fixed readonly><input id=gift type=checkbox>
  <select id=size><option value=s>Small<option value=l>Large</select><input id=file type=file><a id=get href=/file>Get</a>
  <button id=go onclick="out.textContent += '.'">Go</button><button id=ask onclick="confirm('Sure?')">Ask</button><p id=out>Ready</p>
  <p id=card draggable=true>Card</p><p id=pile ondragover="event.preventDefault()" ondrop="event.preventDefault()">Pile</p><b hidden>Hidden</b>
  <table><tr><th>Item<tr><td>Tea</table><div style="height:900px"></div><script>console.log('hello')</script>`;

/** Each group is run with `--json`, and then as text. `URL` is the page, and `TAB` the tab that was made last. */
const GROUPS = [
  [
    'navigate URL',
    'observe',
    'snapshot --interactive',
    'observe --max-tokens 40',
    'read',
    'extract table --format csv',
  ],
  ['get-html h1', 'console', 'network', 'evaluate 1+1', 'evaluate null.x', 'wait --text Ready', 'wait-ms 1'],
  ['screenshot --out a.png', 'screenshot h1 --out a.png', 'pdf --out a.pdf', 'extract table --out a.json'],
  [
    'click #go',
    'click --selector #go --count 2 --no-changes',
    'hover #go --settle 0',
    'fill #name --value Ada',
    'type #name --value x',
  ],
  [
    'select #size --value Large',
    'check #gift',
    'uncheck #gift',
    'focus #name',
    'press Ctrl+A',
    'blur #name',
    'drag #card --to #pile',
  ],
  ['upload #file --file a.png', 'download #get --out a.csv --overwrite', 'wheel --delta-y 50', 'scroll-to h1'],
  ['click #ask', 'click #go', 'dialog status', 'dialog accept', 'click #ask', 'dialog dismiss', 'dialog dismiss'],
  ['navigate URL#two', 'wait-for-navigation', 'navigate-back', 'navigate-forward', 'navigate back', 'reload'],
  [
    'emulate --device iphone-14',
    'emulate --off',
    'window resize --width 900 --height 700',
    'request-help --prompt Hi --timeout 0',
  ],
  ['tab create', 'tab list --scope agent', 'tab select TAB', 'tab return TAB', 'tab close TAB'],
  [
    'session list',
    'status',
    'browsers',
    'activity --session SESSION',
    'replay trace.json',
    'batch reload',
    'record stop',
  ],
  [
    'click @e999',
    'click #none --timeout 0',
    'click b --timeout 0',
    'click button',
    'fill #fixed --value x',
    'select #name --value x',
  ],
  [
    'select #size --value x',
    'wait --text Never --timeout 0',
    'navigate chrome://version',
    'observe --session zzzz',
    'clik',
  ],
  ['tab borrow 1 --no-confirm', 'upload #file --file missing', 'navigate BROKEN'],
];

/** Their text depends on the machine, so they are run with `--json` only. */
const LOCAL = [
  'install-skill --list',
  'install-skill -H cc',
  'extension path',
  'doctor',
  'daemon start',
  'logs -n 1',
  'pair',
  'pair revoke nobody',
  'completions bash',
  'update --check',
];

/** Each field as a line like `.a[].b: string`. */
function fieldsOf(value, path = '') {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((each) => fieldsOf(each, `${path}[]`))];
  if (typeof value !== 'object' || value === null) return [`${path}: ${value === null ? 'null' : typeof value}`];
  return Object.entries(value).flatMap(([name, inner]) => fieldsOf(inner, `${path}.${name}`));
}

/** `run` takes a command's words and gives `{ code, out, err }`. `folder` is where it runs. */
export async function runProgram(run, folder, site) {
  site.route(
    (_, response) => response.writeHead(200, { 'content-disposition': 'attachment; filename=a.csv' }).end('a,b'),
    { path: '/file' },
  );
  const names = {
    URL: site.page(PAGE, { path: '/shop' }),
    BROKEN: site.route((request) => request.socket.destroy(), { path: '/broken' }),
  };
  const trace = { entry: { start_url: names.URL }, steps: [{ op: 'click', target: { role: 'button', name: 'Go' } }] };
  writeFileSync(join(folder, 'trace.json'), JSON.stringify(trace));
  const seen = {};
  const sessions = [];
  const [{ instance_id: browser }] = JSON.parse((await run(['--json', 'browsers'], {})).out);

  async function step(key, line, isJson) {
    const words = line.split(' ').map((word) => word.replace(/URL|BROKEN|TAB|SESSION/, (name) => names[name]));
    const { code, out, err } = await run([...(isJson ? ['--json'] : []), ...words], {
      env: { BSK_SESSION: names.SESSION ?? '' },
    });
    if (/^(session start|open)/.test(line))
      sessions.push((names.SESSION = isJson ? JSON.parse(out).session_id : out.slice(0, 4)));
    if (line === 'tab create') names.TAB = out.match(/\d{3,}/)[0];
    const facts = (seen[key] ??= []);
    if (isJson) {
      const result = JSON.parse(out);
      const error = result.exit_code ? [`code ${result.code}`, `reason ${result.data.reason}`] : [];
      // What an action's report holds depends on the page's timing. Its fields are among the schemas.
      return facts.push(
        `exit ${code}`,
        ...error,
        ...new Set(fieldsOf(result).filter((field) => !/\.changes\./.test(field))),
      );
    }
    const first = (out || err).split('\n')[0].replaceAll(folder, 'FOLDER').replace(browser, 'ID');
    const general = sessions
      .reduce((text, id) => text.replace(new RegExp(`\\b${id}\\b`), 'SESSION'), first)
      .replace(/\d+(\.\d+)*/g, 'N')
      // Every release remarks on a part that has another version.
      .replace(/ \([^(]*this bsk is [^(]*\)$/, '');
    // An error's words may improve.
    return facts.push(`text exit ${code}`, `first line ${code ? general.split(' ')[0] : general}`);
  }

  for (const isJson of [true, false]) {
    await step('open', 'open URL', isJson);
    await step('session stop', 'session stop', isJson);
    await step('session start', 'session start --name program --unattended', isJson);
    for (const [group, lines] of GROUPS.entries())
      for (const [index, line] of lines.entries()) await step(`${group}.${index} ${line}`, line, isJson);
    await step('session stop --all', 'session stop --all', isJson);
  }
  for (const line of LOCAL) await step(line, line, true);
  return seen;
}

/** What the program saw in the release and does not see now. */
export const differences = (released, present) =>
  Object.entries(released).flatMap(([step, facts]) =>
    facts
      .filter((fact) => !present[step]?.includes(fact))
      .map((fact) => `${step}: ${fact}; now ${present[step]?.join(', ')}`),
  );
