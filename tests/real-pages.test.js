// The observer against Chrome's own accessibility tree and text, on pages that others wrote.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serveRealPages, signIn } from '../evals/lib/real.js';
import { sized, useWorld } from '../evals/lib/world.js';

const world = useWorld();
const ROLES =
  'button link checkbox radio switch textbox searchbox combobox slider spinbutton menuitem tab treeitem listbox'.split(
    ' ',
  );
/** Chrome's internal roles, by the ARIA roles that they are exposed as. */
const ARIA = {
  DisclosureTriangle: 'button',
  DisclosureTriangleGrouped: 'button',
  Date: 'textbox',
  InputTime: 'textbox',
  ColorWell: 'textbox',
};
const compact = (text) => text.replace(/[\s\p{Co}\u200b]/gu, '').toLowerCase();
/** Case and white space do not count: Chrome applies `text-transform`, and breaks words at each `<wbr>`. */
const key = (role, name) => `${role} ${compact(name).slice(0, 100)}`;

/** Runs in the page. It judges by scrolling there and looking, which the observer never does. */
function canBeSeen() {
  const element = this.nodeType === Node.TEXT_NODE ? this.parentElement : this;
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  element.scrollIntoView({ block: 'center', behavior: 'instant' });
  for (let outer = element; outer; outer = outer.parentElement)
    if (outer.scrollLeft && getComputedStyle(outer).overflowX === 'hidden') return false;
  const { x, y, width, height } = element.getClientRects()[0] ?? {};
  return width > 2 && height > 2 && document.elementsFromPoint(x + width / 2, y + height / 2).includes(element);
}

async function compare(agent, url) {
  await agent.text('navigate', url, '--wait-until', 'networkidle');
  const { text, tab_id: tab } = await agent.json('observe', '--max-tokens', 1e9);
  const view = await world.person.viewOf(tab);
  const nodes = (await view.send('Accessibility.getFullAXTree')).nodes.filter(
    (node) => !node.ignored && node.backendDOMNodeId,
  );
  await view.send('Accessibility.disable');
  const isSeen = async (node) => {
    const { object } = await view.send('DOM.resolveNode', { backendNodeId: node.backendDOMNodeId });
    return (
      await view.send('Runtime.callFunctionOn', { objectId: object.objectId, functionDeclaration: String(canBeSeen) })
    ).result.value;
  };
  const theirs = new Map();
  for (const node of nodes) {
    const role = ARIA[node.role.value] ?? node.role.value;
    if (ROLES.includes(role))
      theirs.set(key(role, node.name.value), [...(theirs.get(key(role, node.name.value)) ?? []), node]);
  }
  const QUOTED = '"(?:[^"\\\\]|\\\\.)*"';
  const ours = [...text.matchAll(new RegExp(`@e\\d+ (\\w+)(?: (${QUOTED}))?|${QUOTED}`, 'g'))].filter(([, role]) =>
    ROLES.includes(role),
  );
  const counts = new Map();
  const different = [];
  for (const [, role, name = '""'] of ours) {
    const own = key(role, JSON.parse(name));
    counts.set(own, (counts.get(own) ?? 0) + 1);
    if (counts.get(own) > (theirs.get(own)?.length ?? 0)) different.push(own);
  }

  let absent = [];
  for (const [own, all] of theirs) {
    if (all.length <= (counts.get(own) ?? 0)) continue;
    const visible = (await Promise.all(all.map(isSeen))).filter(Boolean).length;
    absent.push(...Array(Math.max(0, visible - (counts.get(own) ?? 0))).fill(own));
  }
  // A control that is shown under another name or role is not missing.
  absent = absent.length > different.length ? absent : [];
  const shown = compact([...text.matchAll(new RegExp(QUOTED, 'g'))].map(([quoted]) => JSON.parse(quoted)).join(''));
  for (const node of nodes.filter(
    ({ role, name }) => role.value === 'StaticText' && !shown.includes(compact(name.value)),
  ))
    if (await isSeen(node)) absent.push(node.name.value);
  await view.detach();
  return { controls: ours.length, different, absent };
}

test('roles and names agree for 98% of controls, and nothing visible is missing', async (t) => {
  const { pages, django } = await serveRealPages(world.site);
  t.after(() => django.stop());
  const agent = await world.session();
  await signIn(agent, django);
  const faults = [];
  // That page is by far the largest.
  for (const [name, url] of Object.entries(pages).filter(([each]) => sized(!each.endsWith('Vec'), true))) {
    const { controls, different, absent } = await compare(agent, url);
    t.diagnostic(`${name}: ${controls - different.length} of ${controls} agree`);
    if (absent.length || !controls || different.length > controls * 0.02)
      faults.push(`${name}: differ ${[...new Set(different)]}; missing ${absent}`);
  }
  assert.equal(faults.join('\n'), '');
});
