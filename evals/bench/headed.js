// The same work in a real window that does not have the focus, against a headless browser.

import { median, printTable, spread } from '../lib/stats.js';
import { inWorld } from '../lib/world.js';
import { SMALL, tall } from './pages.js';
import { ours } from './tools.js';
import { printTrips } from './trips.js';
import { counted, shows, takeTurns } from './work.js';

const SIZE = ['--width', 1280, '--height', 900];

function rowsOn(site) {
  const small = () => ({ url: site.page(SMALL) });
  const byRef = (control, command) => async (tool, run) => {
    if (run === 0) tool.ref = new RegExp(`@(e\\d+) ${control}`).exec((await tool.snapshot()).out)[1];
    return command(tool, run);
  };
  const row = (name, work, check, open = small) => ({ name, open, runs: 40, work, check });
  return [
    row(
      'click by ref',
      byRef('button "Add one"', (tool) => tool.click(tool.ref)),
      counted,
    ),
    row('click by text=', (tool) => tool.click('text=Add one'), counted),
    row('click by text= and see the result', (tool) => tool.clickAndSee('text=Add one'), counted),
    row(
      'fill by ref',
      byRef('textbox "City"', (tool, run) => tool.fill(tool.ref, `Oslo ${run}`)),
    ),
    row(
      'wheel',
      (tool) => tool.run('wheel', '--delta-y', 400),
      (tool, runs) => shows(tool, 'scrollY', String(400 * runs)),
      () => ({ url: site.page(tall(50_000)) }),
    ),
  ];
}

/** With `tracesTrips`, it prints the trips under rules and a scope in place of the times. */
export function compareWindows(headless, bsk, only, tracesTrips) {
  const options = { headed: true, daemon: ['--session-idle', '1h'] };
  const unfocused = async (world, name, ...flags) => {
    const agent = await world.session('--no-focus', ...SIZE, ...flags);
    return { ...ours(world, agent, name), name, agent };
  };
  const measure = async (free, ruled) => {
    await ruled.person.rule({ 'bank.example': 'block' });
    const tools = [
      bsk,
      await unfocused(free, 'Unfocused'),
      await unfocused(ruled, 'With rules and a scope', '--write', '127.0.0.1'),
      await unfocused(free, 'Behind another tab'),
    ];
    await free.person.chrome('tabs.create', { windowId: tools[3].agent.window, url: 'about:blank' });
    for (const { person } of [free, ruled]) await person.openWindow(['about:blank']);
    const [rows, lines] = [rowsOn(headless.site).filter(({ name }) => name.includes(only)), []];
    if (tracesTrips) return printTrips(ruled, tools[2], rows);
    for (const row of rows) {
      const [own, ...others] = await takeTurns(tools, row);
      const cell = (times) => `${spread(times)}, ${(median(times) / median(own)).toFixed(2)}`;
      lines.push([row.name, spread(own), ...others.map(cell)]);
    }
    const head = ['Work', 'Headless', ...tools.slice(1).map(({ name }) => name)];
    printTable('Milliseconds: median (quartiles), and its ratio to the headless one', head, lines);
  };
  return inWorld(options, (free) => inWorld(options, (ruled) => measure(free, ruled)));
}
