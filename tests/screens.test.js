// Every screen, light and dark, is judged by axe-core. `./x test full` does that in each language.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import { LANGUAGES, speaking, tour } from '../evals/lib/tour.js';
import { inWorld, sized } from '../evals/lib/world.js';

/** Runs in a page. Gives what a keyboard cannot reach, and the words that a language lacks. */
function findGaps() {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const unreachable = shown('a,button,input,select,textarea,summary').filter((each) => each.tabIndex < 0);
  const wordless = shown('[data-t],button,h1,h2,h3,.step bdi').filter((each) => !each.textContent.trim());
  return [...unreachable, ...wordless].map((each) => each.outerHTML);
}

for (const language of sized(['en'], LANGUAGES)) {
  test(`no screen has a violation in ${language}`, () =>
    inWorld(speaking(language), async (world) => {
      const found = [];
      await tour(world, async (name, view) => {
        await view.evaluate(`window.axe || (() => { ${axe.source} })(); 0`);
        for (const value of ['light', 'dark']) {
          await view.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
          // Only colours differ in the dark.
          const options = { resultTypes: ['violations'], ...(value === 'dark' && { runOnly: ['color-contrast'] }) };
          const { violations } = await view.evaluate(`axe.run(${JSON.stringify(options)})`);
          found.push(...violations.map(({ id, nodes }) => `${name}, ${value}: ${id} ${nodes[0].html}`));
        }
        found.push(...(await view.evaluate(`(${findGaps})()`)).map((html) => `${name}: ${html}`));
        assert.equal(await view.evaluate('document.documentElement.lang'), language);
      });
      assert.deepEqual(found, []);
    }));
}
