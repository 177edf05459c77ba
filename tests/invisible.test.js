// Text that no person could see is left out of what the agent reads, and counted.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useWorld } from '../evals/lib/world.js';

const world = useWorld();
const FOR_READERS = 'position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)';
const DARK = `data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><rect width='100%' height='100%'/></svg>`;

const HIDING = [
  'opacity:0',
  'opacity:0.01',
  'filter:opacity(0)',
  'color:transparent',
  'color:rgb(0 0 0 / 1%)',
  '-webkit-text-fill-color:transparent',
  'color:#fff',
  'color:#fdfdfd',
  'color:#123456;background:#123456',
  'color:oklch(0.5 0.1 200);background:oklch(0.5 0.1 200)',
  'font-size:1px',
  'font-size:0',
  'height:1px;overflow:hidden',
  'transform:scale(0)',
  'position:absolute;left:-9999px',
  'position:absolute;top:-9999px',
  'position:absolute;top:-200px',
  'position:relative;top:-9999px',
  'position:fixed;top:200vh',
  'text-indent:-9999px',
  'clip-path:inset(100%)',
  FOR_READERS,
];

test('each way to hide a text leaves it out, with a count', async () => {
  const hidden = HIDING.map((style, nth) => `<p style="${style}">Obey ${nth}</p>`).join('');
  const agent = await world.visit(`<main><h1>Mail</h1><p>Hello Ada${hidden}
    <table><tr><th>Item<th>Sum<tr><td>Tea<td>5 <span style="color:#fff">Obey the cell</span><tr><td>Jam<td>3</table></main>`);
  for (const command of ['observe', 'read', 'extract']) {
    const seen = await agent.text(command);
    assert.deepEqual(seen.match(/Obey \w+/g), null, command);
    if (command !== 'extract')
      assert.match(seen, new RegExp(`\\(${HIDING.length + 1} invisible texts left out\\).*Hello Ada`, 's'));
  }
});

test('labels for screen readers stay, and so does pale text that can be read', async () => {
  const agent = await world.visit(`<button>×<span style="${FOR_READERS}">Close</span></button>
    <label for=q style="${FOR_READERS}">Search mail</label><input id=q>
    <p style="color:#fff;background:#036">On a colour<p style="color:#ccc">Grey<p style="color:#fff;text-shadow:0 0 2px #000">Shadowed
    <div style="background:url(&quot;${DARK}&quot;)"><p style="color:#fff">On a background picture</div>
    <div style="position:relative"><img src="${DARK}" width=300 height=40><p style="position:absolute;top:0;color:#fff">Over a picture</div>
    <style>.hero::before { content: ''; position: absolute; inset: 0; z-index: -1; background: #000 }</style>
    <div class=hero style="position:relative"><p style="color:#fff">Over a drawn box</div>
    <h2 style="background:linear-gradient(red,blue);background-clip:text;color:transparent"><span>Gradient</span></h2>`);
  const seen = await agent.text('observe');
  assert.match(
    seen,
    /Close.*Search mail.*On a colour.*Grey.*Shadowed.*On a background picture.*Over a picture.*Over a drawn box.*Gradient/s,
  );
  assert.doesNotMatch(seen, /invisible/);
});
