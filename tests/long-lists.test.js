// A report leaves out the unchanged parts of a long list. `observe` walks all, and so judges whether the report was whole.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const ROWS = 600;
const row = (_, n) =>
  `<tr id=r${n}><td><input type=checkbox aria-label="Pick ${n}"><td><a href="#${n}">Customer ${n}</a><td><span>Open</span>${n === 300 ? ' <em>Overdue</em>' : ''}`;
const TABLE = `<table><tbody id=rows>${Array.from({ length: ROWS }, row).join('')}</table>`;
const STYLE = `<style>em { visibility: hidden } .all em, #flags:checked ~ table em, body:has(#go.on) em { visibility: visible }</style>`;
const body = (text) => text.split('\n').slice(1).join('\n');

async function observed(more = '') {
  const agent = await world.visit(
    `${STYLE}<button id=go onclick="act()">Go</button><p id=out></p><input type=checkbox id=flags aria-label=Flags>${more}${TABLE}`,
  );
  await agent.text('observe');
  return agent;
}

/** Gives the report of a click whose handler runs this script. */
async function reportOf(agent, script) {
  await agent.value(`act = () => { ${script} }; 0`);
  const report = body(await agent.text('click', '#go'));
  assert.match(await agent.text('observe', '--changes'), /nothing changed/, script);
  return report;
}

test('a report walks only the rows near a change, and keeps the refs of the others', async () => {
  const agent = await observed();
  const ref = await agent.ref('checkbox "Pick 200"');
  await world.person.interceptDebugger(`
    const answer = await send();
    if (params?.expression?.startsWith('bsk.walk(')) (globalThis.walked ??= []).push(answer.result.value.split('Customer').length - 1);
    if (params?.expression === 'over') restore();
    return answer;`);
  await agent.value(`act = () => (out.textContent += '!'); 0`);
  await agent.text('click', '#go');
  assert.match(await agent.text('check', ref), /Pick 200" \[checked\]/);
  const [above, within] = await world.person.inWorker('walked');
  await agent.run('evaluate', 'over');
  assert.deepEqual([above, within <= 200], [100, true]);
  assert.match(await agent.text('observe', '--changes'), /nothing changed/);
});

test('whatever changes a row far from the screen is reported', async () => {
  const agent = await observed();
  const sheet = 'document.styleSheets[0]';
  for (const [script, expected] of [
    [`r210.querySelector('span').firstChild.data = 'Paid'`, /^~ .*Customer 210.*"Paid"$/],
    [`r220.querySelector('input').checked = true`, /^~ .*Pick 220" \[checked\]/],
    [`r230.hidden = true`, /^- .*Customer 230.*$/],
    [`r240.remove()`, /^- .*Customer 240.*$/],
    [
      `r250.insertAdjacentHTML('afterend', '<tr><td><td><a href=#n>Newcomer</a><td>New')`,
      /^\+ .*@e\d+ link "Newcomer"/,
    ],
    [`r400.after(r260)`, /^~ \(moved.*Pick 260/],
    [`out.textContent = 'Armed'; r270.querySelector('span').onclick = () => {}`, /clickable "Open"/],
    [`document.body.className = 'all'`, /^~ .*Customer 300.*Overdue/],
    [`document.body.className = ''`, /^~ .*Customer 300.*"Open"$/],
    [`flags.checked = true`, /Customer 300.*Overdue/],
    [`flags.checked = false`, /Customer 300.*"Open"$/],
    [`go.className = 'on'`, /Customer 300.*Overdue/],
    [`${sheet}.insertRule('#r310 span { visibility: hidden }')`, /^~ .*Customer 310/],
    [
      `${sheet}.cssRules[0].style.display = 'block'; ${sheet}.cssRules[0].selectorText = '#r320 :is(a, span)'`,
      /Pick 320/,
    ],
  ])
    assert.match(await reportOf(agent, script), expected, script);
});

test('a change that restyles every row unseen is found by the rows that are always walked', async () => {
  const agent = await observed('<style>td span { visibility: var(--shown) }</style>');
  await agent.value(`act = () => rows.animate({ '--shown': 'hidden' }, { fill: 'forwards' }); 0`);
  const report = await agent.text('click', '#go');
  const [told, more] = [report.match(/^~ /gm).length, Number(/(\d+) changed lines more/.exec(report)[1])];
  assert.equal(told + more, ROWS);
});

test('a copy of a row does not take its ref, and a row that is drawn anew keeps it', async () => {
  const agent = await observed('<table><tbody id=chosen></table>');
  const ref = await agent.ref('checkbox "Pick 200"');
  assert.ok(
    !(await reportOf(agent, `chosen.append(r200.cloneNode(true)); chosen.firstChild.id = ''`)).includes(`${ref} `),
  );
  await agent.text('check', ref);
  assert.deepEqual(await agent.value(`[chosen, r200].map((each) => each.querySelector('input').checked)`), [
    false,
    true,
  ]);
  const other = await agent.ref('checkbox "Pick 400"');
  assert.match(
    await reportOf(agent, `out.textContent = 'Drawn'; r400.outerHTML = r400.outerHTML`),
    /^\+ "Drawn"\n\(scrolled.*$/,
  );
  assert.equal(await agent.ref('checkbox "Pick 400"'), other);
});

test('a label outside the list still names its field', async () => {
  const agent = await observed('<label for=far>Far away</label>');
  await agent.value(`r200.querySelector('input').id = 'far'; r200.querySelector('input').ariaLabel = null`);
  await agent.text('observe');
  assert.equal(await reportOf(agent, `out.textContent = 'Done'`), '+ "Done"');
});
