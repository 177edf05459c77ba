// Editors that others wrote, judged by their own models: an edit changes only its target, and a part is marked.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { libraries } from '../evals/lib/libraries.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { editors } = libraries(world.site);
const numbered = (length) => Array.from({ length }, (_, n) => `line ${n + 1}`);
const SHORT = numbered(4);
const LONG = numbered(400);

async function open(name, lines) {
  const agent = await world.visit(editors[name](lines.join('\n')));
  await agent.text('wait', '--text', 'line 2');
  return agent;
}

/** Edits the second and third of `lines` in every way, through the selector that `nth` gives for a line's number. */
async function editParts(agent, nth, lines) {
  for (const [command, second, third] of [
    [['fill', nth(2), '--value', 'Changed'], 'Changed', lines[2]],
    [['fill', nth(3), '--value', ' more', '--no-clear'], 'Changed', `${lines[2]} more`],
    [['type', nth(2), '--value', '!?'], 'Changed!?', `${lines[2]} more`],
    [['fill', nth(2), '--value', ''], '', `${lines[2]} more`],
    [['fill', nth(2), '--value', ''], '', `${lines[2]} more`],
    [['fill', nth(3), '--value', 'one\ntwo'], '', 'one\ntwo'],
  ]) {
    assert.doesNotMatch(await agent.text(...command), /the page made it/);
    assert.equal(
      await agent.value('model()'),
      [lines[0], second, third, ...lines.slice(3)].join('\n'),
      command.join(' '),
    );
  }
}

test('a paragraph of a plain editor', async () => {
  const agent =
    await world.visit(`<div id=e contenteditable aria-label=Draft>${SHORT.map((line) => `<p>${line}</p>`).join('')}</div>
    <script>model = () => [...e.children].map((p) => p.innerText.replace(/\\n$/, '')).join('\\n').replaceAll('\\xa0', ' ')</script>`);
  await editParts(agent, (n) => `#e > :nth-child(${n})`, SHORT);
});

test('a word in a paragraph is edited, and a picture or a locked part is refused by its editor', async () => {
  const agent = await world.visit(`<div id=e contenteditable aria-label=Draft><p>Pay <b>ten</b> euros</p>
    <p><img width=20 height=20 alt=Logo> <span contenteditable=false>@Ada</span></p></div>`);
  await agent.text('fill', 'b', '--value', 'two');
  for (const target of ['img', 'span']) {
    const { message, data } = await agent.fails('target_not_fillable', 'fill', target, '--value', 'x');
    assert.match(message, /part of the editor @e\d+ textbox "Draft"/);
    assert.equal(data.effect_state, 'none');
  }
  assert.equal(
    await agent.value('e.textContent.replace(/\\s+/g, " ") + e.querySelectorAll("img").length'),
    'Pay two euros @Ada1',
  );
});

for (const [name, line, lines] of [
  ['Quill', '.ql-editor > p', SHORT],
  ['ProseMirror', '.ProseMirror > p', SHORT],
  ['CodeMirror6', '.cm-line', LONG],
]) {
  test(`a line of ${name}`, async () => editParts(await open(name, lines), (n) => `${line}:nth-child(${n})`, lines));
}

for (const [name, line] of [
  ['Quill'],
  ['CodeMirror5', '.CodeMirror-code > :nth-child(3) pre'],
  ['CodeMirror6'],
  ['Monaco', '.view-line:nth-child(3)'],
]) {
  test(`the whole of ${name}`, async () => {
    const agent = await open(name, LONG);
    const isWindowed = name !== 'Quill';
    const marks = async () => {
      const seen = await agent.text('observe');
      return [/textbox.*\[partial\]/.test(seen), seen.includes('(partial: the editor')];
    };
    assert.deepEqual(await marks(), [isWindowed, isWindowed]);
    assert.match(await agent.text('read'), /^line 1\nline 2$/m);
    if (line) {
      const { message } = await agent.fails('target_not_fillable', 'fill', line, '--value', 'x');
      assert.match(message, /part of the editor @e\d+ textbox/);
    }
    assert.doesNotMatch(await agent.text('fill', '#e', '--no-clear', '--value', ' end'), /the page made it/);
    assert.equal(await agent.value('model()'), `${LONG.join('\n')} end`);
    assert.deepEqual(await marks(), [isWindowed, isWindowed]);

    const text = 'if (a) {\n    b("漢");\n}';
    assert.doesNotMatch(await agent.text('fill', await agent.ref('textbox'), '--value', text), /the page made it/);
    assert.equal(await agent.value('model()'), text);
    await agent.text('fill', '#e', '--no-clear', '--value', ' // end');
    assert.equal(await agent.value('model()'), `${text} // end`);
    assert.match(await agent.text('observe'), /\/\/ end/);
    assert.deepEqual(await marks(), [false, false]);
    await agent.text('fill', '#e', '--value', '');
    assert.equal(await agent.value('model()'), '');
  });
}
