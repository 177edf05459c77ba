// Where a command's time goes: each call that the worker makes into the browser, from the command's arrival to its reply.

import { median, number, printTable } from '../lib/stats.js';
import { takeTurns } from './work.js';

/** Runs in the worker. The engine looks a function up each time that it calls it. */
function watchCalls() {
  globalThis.trips = [];
  const note = (what, start) => globalThis.trips.push({ what, start, end: performance.now() });
  const label = (name, [, method, params]) =>
    name === 'sendCommand' && `${method} ${params?.type ?? /^(bsk\.\w+)?/.exec(params?.expression ?? '')[0]}`;
  const { tabs, windows, scripting, storage, declarativeNetRequest: rules } = chrome;
  const apis = { debugger: chrome.debugger, tabs, windows, scripting, rules, ...storage };
  for (const [group, api] of Object.entries(apis)) {
    for (const [name, call] of Object.entries(api).filter(([, each]) => typeof each === 'function')) {
      api[name] = (...given) => {
        const start = performance.now();
        const end = () => note(label(name, given) || `${group}.${name}`, start);
        const answer = call.apply(api, given);
        Promise.resolve(answer).then(end, end);
        return answer;
      };
    }
  }
  const [{ send }, known] = [WebSocket.prototype, new WeakSet()];
  const kind = (bytes) => /"type":"(\w+)"/.exec(new TextDecoder().decode(bytes.slice(0, 40)))?.[1];
  WebSocket.prototype.send = function (bytes) {
    if (!known.has(this))
      this.addEventListener('message', ({ data, timeStamp }) => note(`(${kind(data)} comes)`, timeStamp));
    known.add(this);
    note(`(${kind(bytes)} goes)`, performance.now());
    send.call(this, bytes);
  };
}

/** Prints the run of each row that took the median time. */
export async function printTrips({ person }, tool, rows) {
  await person.inWorker(`(${watchCalls})()`);
  for (const row of rows) {
    const runs = [];
    const work = async (_, run) => {
      const first = await person.inWorker('trips.length');
      await new Promise((resolve) => setTimeout(resolve, 50));
      const result = await row.work(tool, run);
      runs.push({ ms: result.ms, trips: await person.inWorker(`trips.slice(${first})`) });
      return result;
    };
    const [times] = await takeTurns([tool], { ...row, work, runs: Math.min(row.runs, 15) });
    const { ms, trips } = runs.find((run) => run.ms === median(times));
    const zero = trips.find(({ what }) => what === '(call comes)').start;
    const lines = trips.toSorted((one, other) => one.start - other.start);
    printTable(
      `${row.name}: ${number(ms)} ms as a whole process`,
      ['From, ms', 'To, ms', 'Call'],
      lines.map(({ what, start, end }) => [number(start - zero), number(end - zero), what.trim()]),
    );
  }
}
