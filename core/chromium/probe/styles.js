// What only the style sheets tell: text that CSS adds, parts that open on hover, and parts that take clicks.
// Asking each element for its pseudo-elements would cost more than the whole walk.

import { hashOf } from './dom.js';

/** @import { Numbering } from './numbering.js' */
/** @typedef {{ count: number, before: string[], after: string[], counting: string[], reaching: string[], pointed: string[], hover: [trigger: string, revealed: string][] }} Findings */

/** @type {WeakMap<CSSStyleSheet, Findings>} */
const findings = new WeakMap();
/** Icon fonts use the private use area, which means nothing as text. */
const ICONS = /\p{Co}|\u200b|\u200c|\u200d|\ufe0f/gu;
const PSEUDO = /::?(?:before|after)$/;
/** By these, a rule depends on more than an element's own attributes and its ancestors'. */
const REACHES = /[+~]|:(?:has|target|focus-within)/;

/** @param {string} list */
const selectorsIn = (list) => list.split(/,\s*(?![^(]*\))/);
/** @param {string} selector */
const withoutPseudo = (selector) => selector.replace(PSEUDO, '').replace(/(^|[ >+~])$/, '$1*');

/**
 * The text in a `content` value. What follows a slash is its alternative for those who cannot see it.
 * @param {string} content
 */
function textOf(content) {
  /** @type {string[]} */
  const parts = content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, '').match(/"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const shown = parts.slice(parts.indexOf('/') + 1).map((part) => part.slice(1, -1));
  return shown
    .join('')
    .replace(/\\[0-9a-f]{1,6} ?/g, ' ')
    .replace(/\\(.)/g, '$1')
    .replace(ICONS, '')
    .trim();
}

/**
 * @param {CSSRuleList} rules
 * @param {Findings} found
 */
function scan(rules, found) {
  for (const rule of rules) {
    if (rule instanceof CSSImportRule && rule.styleSheet) {
      const imported = findingsOf(rule.styleSheet);
      found.before.push(...imported.before);
      found.after.push(...imported.after);
      found.counting.push(...imported.counting);
      found.reaching.push(...imported.reaching);
      found.pointed.push(...imported.pointed);
      found.hover.push(...imported.hover);
    } else if (rule instanceof CSSStyleRule) {
      const { selectorText } = rule;
      if (rule.style.cursor === 'pointer' && !/::|\*/.test(selectorText)) found.pointed.push(selectorText);
      const { counterReset, counterIncrement, counterSet } = rule.style;
      if (counterReset || counterIncrement || counterSet)
        found.counting.push(...selectorsIn(selectorText).map(withoutPseudo));
      const isReaching = REACHES.test(selectorText);
      if (!isReaching && !/:(?:before|after|hover)/.test(selectorText)) continue;
      const { content, display, visibility, opacity } = rule.style;
      if (isReaching && (content || display || visibility || opacity))
        found.reaching.push(...selectorsIn(selectorText).map(withoutPseudo));
      const reveals = (display && display !== 'none') || visibility === 'visible' || opacity === '1';
      for (const selector of selectorsIn(selectorText)) {
        const [trigger, rest] = selector.split(':hover');
        if (PSEUDO.test(selector)) {
          const side = selector.endsWith('before') ? found.before : found.after;
          if (/attr|var|counter/.test(content) || textOf(content)) side.push(withoutPseudo(selector));
          if (/var|counter/.test(content)) found.counting.push(withoutPseudo(selector));
        } else if (reveals && trigger && /[ >+~]/.test(rest ?? '')) found.hover.push([trigger, trigger + rest]);
      }
    } else if (rule instanceof CSSGroupingRule) scan(rule.cssRules, found);
  }
}

/** @param {CSSStyleSheet} sheet */
function findingsOf(sheet) {
  /** @type {Findings} */
  const found = { count: 0, before: [], after: [], counting: [], reaching: [], pointed: [], hover: [] };
  try {
    const known = findings.get(sheet);
    found.count = sheet.cssRules.length;
    if (known?.count === found.count) return known;
    findings.set(sheet, found);
    scan(sheet.cssRules, found);
  } catch {
    // A sheet from another origin cannot be read.
  }
  return found;
}

/**
 * @param {Document | ShadowRoot} root
 * @param {string[]} selectors
 */
const matching = (root, selectors) => (selectors.length ? root.querySelectorAll(`:is(${selectors.join()})`) : []);

/**
 * Adds a root's elements that may have CSS text to `before` and `after`, its hover triggers to `triggers`, and those that
 * a rule gives the hand to `pointed`.
 * @param {Document | ShadowRoot} root
 * @param {Record<'before' | 'after' | 'triggers' | 'pointed', Set<Element>> & { numbering?: Numbering }} sets
 */
export function readStyles(root, { triggers, numbering, ...sets }) {
  const all = [...root.styleSheets, ...root.adoptedStyleSheets].map(findingsOf);
  const hover = all.flatMap((found) => found.hover);
  numbering?.counting.set(
    root,
    all.flatMap((found) => found.counting),
  );
  try {
    for (const kind of /** @type {const} */ (['before', 'after', 'pointed'])) {
      const selectors = all.flatMap((found) => found[kind]);
      for (const element of matching(root, selectors)) sets[kind].add(element);
    }
    for (const part of matching(
      root,
      hover.map(([, revealed]) => revealed),
    )) {
      if (part.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
      if (
        !part.matches('a[href],button,[onclick]') &&
        !part.querySelector('a[href],button,[onclick],[role^=menuitem],li')
      )
        continue;
      const selector = `:is(${hover.find(([, revealed]) => part.matches(`:is(${revealed})`))?.[0]})`;
      const before = part.previousElementSibling;
      const trigger = before?.matches(selector) ? before : part.parentElement?.closest(selector);
      if (trigger) triggers.add(trigger);
    }
  } catch {
    // A selector that does not survive being cut up costs only its hints.
  }
}

/** @param {CSSStyleSheet} sheet One from another origin has no count, and no script can edit it. */
const digestOf = (sheet) =>
  findingsOf(sheet).count && hashOf(Array.from(sheet.cssRules, (rule) => rule.cssText).join());

/**
 * Changes when the style sheets do, or when a rule that looks elsewhere comes to show or hide something in a list.
 * @param {Element} list
 * @param {Map<CSSStyleSheet, number>} digests Those of this walk.
 */
export function stylingOf(list, digests) {
  const root = /** @type {Document} */ (list.getRootNode());
  const sheets = [...root.styleSheets, ...root.adoptedStyleSheets].filter((sheet) => !sheet.disabled);
  for (const sheet of sheets) if (!digests.has(sheet)) digests.set(sheet, digestOf(sheet));
  /** @param {string} selector */
  const matches = (selector) => (CSS.supports(`selector(${selector})`) ? list.querySelectorAll(selector).length : 0);
  return sheets.map((sheet) => [digests.get(sheet), ...findingsOf(sheet).reaching.map(matches)]);
}

/**
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 * @param {Numbering} numbering
 */
export function pseudoText(element, pseudo, numbering) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === 'none' || content === '""') return '';
  const text = textOf(numbering.fillIn(element, content));
  if (!text || style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0') return '';
  // Line numbers are no part of the code that they stand in.
  if (/^\d+$/.test(text) && element.closest('pre')) return '';
  return /counters?\(/.test(content) ? ` ${text} ` : text;
}
