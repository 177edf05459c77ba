// The page as HTML.

import { everything, shadowRootsIn } from './dom.js';
import { held } from './refs.js';
import { TYPED, cluesOf, reportFields } from './secrets.js';

/**
 * The markup includes shadow roots.
 * @type {import('./api.js').Probe['readMarkup']}
 */
export function readMarkup(handle, limit) {
  const element = handle === null ? document.documentElement : held(handle);
  const shadowRoots = shadowRootsIn(element);
  let html = element.outerHTML;
  if (shadowRoots.length) {
    const inner = element.innerHTML;
    const end = html.lastIndexOf('</');
    html = html.slice(0, end - inner.length) + element.getHTML({ shadowRoots }) + html.slice(end);
  }
  if (handle === null && document.doctype) html = `<!DOCTYPE ${document.doctype.name}>\n${html}`;
  reportFields();
  const cache = new Map();
  const inputs = everything(element)
    .filter((each) => each instanceof HTMLInputElement)
    .filter((input) => input.defaultValue && (input.type === 'hidden' || TYPED.has(input.type)))
    .map((input) => ({ tag: input.outerHTML, clues: cluesOf(input, cache), hidden: input.type === 'hidden' }));
  return { html: html.slice(0, limit).toWellFormed(), size: new Blob([html]).size, inputs };
}
