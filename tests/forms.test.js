// Fields and keys. Each value is read back.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;

test('fill takes any text, and clears', async () => {
  const agent = await world.visit(
    `<input id=a value=old oninput="log(event.isTrusted + ' ' + value)"><textarea id=b>old</textarea><div id=c contenteditable><b>old</b></div>`,
  );
  for (const value of ['-1 --json', '漢字 한글 👩‍👩‍👧', '']) await agent.text('fill', '#a', '--value', value);
  assert.deepEqual(site.take(), ['true -1 --json', 'true 漢字 한글 👩‍👩‍👧', 'true ']);
  for (const [field, property] of [
    ['b', 'value'],
    ['c', 'innerText'],
  ]) {
    await world.home.run(['fill', `#${field}`, '--value-stdin', '--session', agent.id], { input: 'one\r\ntwo\n' });
    await agent.text('fill', `#${field}`, '--no-clear', '--value', '!');
    assert.equal(await agent.value(`${field}.${property}`), 'one\ntwo!');
    await agent.text('fill', `#${field}`, '--value', '');
    assert.equal(await agent.value(`${field}.${property}.trim()`), '');
  }
});

test('fill takes dates, times, numbers, ranges and colours, and refuses what they cannot hold', async () => {
  for (const [type, value, bad] of [
    ['date', '2027-02-28', '2027-02-30'],
    ['time', '13:45', '1pm'],
    ['datetime-local', '2027-01-02T03:04', 'now'],
    ['month', '2027-05', 'May'],
    ['week', '2027-W07', '7'],
    ['number', '-2.5', 'two'],
    ['range', '70', 'high'],
    ['color', '#12abef', 'no colour'],
  ]) {
    const agent = await world.visit(`<input type=${type} oninput="log(value)">`);
    assert.equal((await agent.fails('value_rejected', 'fill', 'input', '--value', bad)).data.effect_state, 'none');
    await agent.text('fill', 'input', '--value', value);
    assert.deepEqual(site.take(), [value]);
  }
});

test('read-only and rejected are errors, and cut or reformatted is said', async () => {
  const agent =
    await world.visit(`<input id=ro readonly value=kept><input id=digits oninput="value = value.replace(/\\D/g, '')"><input id=short maxlength=3>
    <input id=upper oninput="value = value.toUpperCase()"><input id=pw type=password maxlength=4><button>Go</button>`);
  await agent.fails('target_not_fillable', 'fill', '#ro', '--value', 'x');
  await agent.fails('target_not_fillable', 'fill', 'button', '--value', 'x');
  assert.equal(await agent.value('ro.value'), 'kept');
  assert.equal(
    (await agent.fails('value_rejected', 'fill', '#digits', '--value', 'abc')).data.effect_state,
    'committed',
  );
  for (const [field, actual] of [
    ['#short', 'abc'],
    ['#upper', 'ABCDEF'],
    ['#pw', '•••'],
  ])
    assert.ok((await agent.text('fill', field, '--value', 'abcdef')).includes(`the page made it "${actual}"`));
});

test('a value that the page corrects a moment later is read back as corrected', async () => {
  const ways = [
    'queueMicrotask(fix)',
    'setTimeout(fix)',
    'requestAnimationFrame(fix)',
    'onmessage = fix; postMessage(0)',
    'const { port1, port2 } = new MessageChannel(); port1.onmessage = fix; port2.postMessage(0)',
    'onmessage = () => setTimeout(fix); postMessage(0)',
  ];
  const field = (way) => `<input oninput="const fix = () => (value = value.toUpperCase()); ${way}">`;
  const agent = await world.visit(ways.map(field).join(''));
  for (const [index, way] of ways.entries()) {
    const filled = await agent.json('fill', `input:nth-of-type(${index + 1})`, '--value', 'abc', '--no-changes');
    assert.equal(filled.actual_value, 'ABC', way);
  }
});

test('text never goes to a field that has stolen the focus', async () => {
  const agent = await world.visit('<input id=a onfocus="b.focus()"><input id=b>');
  assert.notEqual((await agent.run('fill', '#a', '--value', 'secret', '--timeout', 300)).code, 0);
  assert.equal(await agent.value('b.value'), '');
});

test('type sends real keys that follow the focus', async () => {
  const agent = await world.visit(
    `${'<input maxlength=1 oninput="nextElementSibling.focus()">'.repeat(4)}<input id=k onkeydown="log(event.code + ' ' + event.keyCode + ' ' + event.shiftKey)">`,
  );
  await agent.text('type', 'input:first-of-type', '--value', '4711');
  await agent.text('type', '--value', 'a?é');
  assert.deepEqual(await agent.value('[...document.querySelectorAll("input")].map((e) => e.value)'), [
    '4',
    '7',
    '1',
    '1',
    'a?é',
  ]);
  assert.deepEqual(
    site.take().filter((line) => /^(Key|Slash)/.test(line)),
    ['KeyA 65 false', 'Slash 191 true'],
  );
});

test('select takes values and labels, and lists the options on a miss', async () => {
  const options = '<option value=no>Norway<option value=se>Sweden<option disabled>Mars';
  const agent = await world.visit(
    `<select id=one onchange="log(value)">${options}</select><select id=many multiple>${options}</select><input>`,
  );
  for (const value of ['Sweden', 'no']) await agent.text('select', '#one', '--value', value);
  assert.deepEqual((await agent.json('select', '#many', '--value', 'se', '--value', 'Norway')).selected_values, [
    'no',
    'se',
  ]);
  assert.match(
    (await agent.fails('option_not_found', 'select', '#one', '--value', 'Peru')).message,
    /"Norway" \(no\), "Sweden" \(se\)$/,
  );
  await agent.fails('option_not_found', 'select', '#one', '--value', 'Mars');
  await agent.fails('target_not_select', 'select', 'input', '--value', 'x');
  assert.deepEqual([site.take(), await agent.value('many.selectedOptions.length')], [['se', 'no'], 2]);
});

test('check and uncheck verify the state', async () => {
  const agent =
    await world.visit(`<input id=a type=checkbox onchange="log(checked)"><input id=stuck type=checkbox onclick="return false">
    <div id=s role=switch aria-checked=false onclick="fetch('${world.late()}').then(() => (ariaChecked = true))">Dark</div><input id=r type=radio checked>`);
  for (const verb of ['check', 'check', 'uncheck']) await agent.text(verb, '#a');
  assert.deepEqual(site.take(), ['true', 'false']);
  await agent.text('check', '#s');
  assert.equal(await agent.value('s.ariaChecked'), 'true');
  await agent.fails('state_unchanged', 'check', '#stuck');
  await agent.fails('bad_argument', 'uncheck', '#r');
});

test('focus and blur', async () => {
  const agent = await world.visit('<input onfocus="log(event.type)" onblur="log(event.type)"><p>text</p>');
  for (const verb of ['focus', 'blur']) await agent.text(verb, 'input');
  await agent.fails('target_not_focusable', 'focus', 'p');
  assert.deepEqual(site.take(), ['focus', 'blur']);
});

test('press knows the keyboard and its editing shortcuts', async () => {
  const agent = await world.visit(
    '<input id=a onkeydown="window.last = [event.key, event.code, event.keyCode].join()"><input id=b>',
  );
  for (const [key, seen] of [
    ['F2', 'F2,F2,113'],
    ['esc', 'Escape,Escape,27'],
    ['PageDown', 'PageDown,PageDown,34'],
    ['Shift+1', '!,Digit1,49'],
    ['Numpad5', '5,Numpad5,101'],
    ['+', '+,Equal,187'],
  ]) {
    await agent.text('press', key, '--selector', '#a');
    assert.equal(await agent.value('last'), seen);
  }
  await agent.fails('bad_argument', 'press', 'Hyper+Q');
  await agent.text('fill', '#a', '--value', 'one two');
  for (const [key, value] of [
    ['Ctrl+Backspace', 'one '],
    ['Ctrl+Z', 'one two'],
    ['Cmd+A', 'one two'],
    ['x', 'x'],
  ]) {
    await agent.text('press', key);
    assert.equal(await agent.value('a.value'), value, key);
  }
  await agent.text('press', 'Tab');
  assert.equal(await agent.value('document.activeElement.id'), 'b');
});

test('copy and paste use a clipboard of the session, never that of the person', async () => {
  const theirs = await world.person.viewOf(
    (await world.person.openWindow([site.page('<input id=a value=private>')])).tabs[0],
  );
  const shortcut = (command) => theirs.send('Input.dispatchKeyEvent', { type: 'keyDown', commands: [command] });
  await theirs.evaluate('a.select()');
  await shortcut('cut');
  const agent = await world.session();
  await agent.text('navigate', site.page('<input id=a value=mine><input id=b>'));
  for (const key of ['Ctrl+V', 'Shift+Insert', 'Ctrl+Shift+V'])
    await agent.fails('clipboard_empty', 'press', key, '--selector', '#b');
  await agent.text('click', '#b', '--button', 'middle');
  for (const [key, field] of [
    ['Ctrl+A', '#a'],
    ['Ctrl+X', '#a'],
    ['Ctrl+V', '#b'],
  ])
    await agent.text('press', key, '--selector', field);
  await shortcut('paste');
  assert.deepEqual(
    [await agent.value('[a.value, b.value]'), await theirs.evaluate('a.value')],
    [['', 'mine'], 'private'],
  );
});

test('a field that hands the focus on says that the page was touched', async () => {
  const agent = await world.visit('<input onfocus="log(1); this.blur()">');
  assert.equal((await agent.fails('focus_lost', 'focus', 'input')).data.effect_state, 'committed');
  assert.deepEqual(site.take(), ['1']);
});
