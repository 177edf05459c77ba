// What the skill teaches must reach `bsk` unchanged in every shell.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { ROOT } from '../evals/lib/home.js';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const { site } = world;
const SKILL = readFileSync(join(ROOT, 'skill/SKILL.md'), 'utf8');
const EXAMPLES = [...SKILL.matchAll(/```sh\n(.*?)```/gs)].flatMap(([, block]) => block.trim().split('\n'));
const POWERSHELL = ['pwsh', '-NoProfile', '-NonInteractive', '-Command'];
/** Windows PowerShell 5.1 runs only on Windows. These settings give pwsh its way with arguments and pipes. */
const AS_5_1 = "$PSNativeCommandArgumentPassing = 'Legacy'; $OutputEncoding = [Text.Encoding]::ASCII\n";
const SHELLS = {
  bash: [['bash', '-c'], ''],
  zsh: [['zsh', '-f', '-c'], ''],
  pwsh: [POWERSHELL, ''],
  'pwsh as 5.1': [POWERSHELL, AS_5_1],
};

/** As the skill tells Windows PowerShell to write a batch. */
const swapQuotes = (script) =>
  script.replace(/^bsk batch.*/gm, (line) => line.replace(/['"]/g, (quote) => (quote === '"' ? "'" : '"')));

async function inShell(shell, script, folder, env) {
  const [[program, ...flags], prelude] = SHELLS[shell];
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  const options = {
    cwd: world.home.folder,
    env: { ...world.home.env, ...quiet, PATH: `${folder}:${process.env.PATH}`, ...env },
  };
  return (await promisify(execFile)(program, [...flags, prelude ? prelude + swapQuotes(script) : script], options))
    .stdout;
}

test('every example of the skill, the help and the reference gives the same arguments in each shell', async () => {
  const folder = join(world.home.folder, 'echo');
  mkdirSync(folder);
  writeFileSync(join(folder, 'bsk'), `#!/bin/sh\nprintf '<%s>' "$@"; echo\n`, { mode: 0o755 });
  const { commands } = await world.bsk.json('schema');
  const lines = [...EXAMPLES, ...commands.flatMap(({ examples }) => examples.map((example) => `bsk ${example}`))];
  const [expected, ...others] = await Promise.all(
    Object.keys(SHELLS).map((shell) => inShell(shell, lines.join('\n'), folder)),
  );
  assert.equal(expected.trim().split('\n').length, lines.length);
  const quotedAlike = (text) => text.replace(/^<batch>.*/gm, (line) => line.replaceAll("'", '"'));
  for (const got of others) assert.equal(quotedAlike(got), expected);
});

for (const shell of Object.keys(SHELLS)) {
  test(`the skill's first task, a ref and piped text work in ${shell}`, async () => {
    const agent =
      await world.visit(`<button onclick="document.forms[0].hidden = false; log('new')">New order</button><input id=note aria-label=Note>
      <form hidden onsubmit="log([...new FormData(this).values(), note.value]); this.append('Order saved'); return false">
      <label>Customer <input name=a></label><label>Country <select name=b><option>Peru<option>Norway</select></label><button>Save</button></form>`);
    const ref = (await agent.ref('textbox')).slice(1);
    const encoding = shell.startsWith('pwsh') ? `${/`(\$OutputEncoding.*?)`/.exec(SKILL)[1]}\n` : '';
    const batch = EXAMPLES.find((line) => line.startsWith('bsk batch')).replace('abcd', agent.id);
    const script = `${encoding}echo '漢é' | bsk fill ${ref} --value-stdin\nbsk type ${ref} --value 1\n${batch}`;
    await inShell(shell, script, world.home.folder, { BSK_SESSION: agent.id });
    assert.deepEqual(site.take(), ['new', 'Ada King,Norway,漢é1']);
  });
}

test('where PowerShell has dropped a ref, `type` says which field got the text', async () => {
  const agent = await world.visit('<input aria-label=First autofocus><input aria-label=Second>');
  const script = `bsk type ${await agent.ref('textbox "Second"')} --value 1`;
  const said = await inShell('pwsh', script, world.home.folder, { BSK_SESSION: agent.id });
  assert.match(said, /no target was given.*"First"/);
});

test('a value that Git Bash has taken for a path is refused, and its hint works', async () => {
  const agent = await world.visit('<input>');
  const env = { BSK_SESSION: agent.id, MSYSTEM: 'MINGW64', EXEPATH: 'C:\\Program Files\\Git\\bin' };
  const rewritten = ['fill', 'input', '--value', 'C:/Program Files/Git/remind me'];
  const { message, hint } = await world.home.with(env).fails('path_rewritten', ...rewritten);
  assert.match(`${message} ${hint}`, /"\/remind me".*MSYS_NO_PATHCONV=1/);
  assert.equal(await agent.value('document.querySelector("input").value'), '');
  await world.home.with({ ...env, MSYS_NO_PATHCONV: '1' }).text(...rewritten);
});
