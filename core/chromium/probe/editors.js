// Rich-text and code editors: the text that they draw, how much they leave undrawn, and the parts inside them.

import { closest, holds } from './dom.js';
import { held } from './refs.js';
import { nextFrame } from './scheduling.js';
import { ALL_DRAWN, undrawnAround } from './undrawn.js';

/** @import { Probe, Undrawn } from './api.js' */

/** What stands for text that is folded away or not drawn, in CodeMirror, Monaco and Ace. */
const PLACEHOLDERS = '.cm-gap,.cm-foldPlaceholder,.CodeMirror-foldmarker,.inline-folded,.mtkoverflow,.ace_fold';

/** @param {Element | null} element */
export const isEditable = (element) => element instanceof HTMLElement && element.isContentEditable;

/**
 * An editor's text, a line for each of its blocks. `innerText` would put an empty line between paragraphs.
 * @param {HTMLElement} editor
 */
function editorText(editor) {
  const blocks = [...editor.childNodes].map((node) =>
    node instanceof HTMLElement && !getComputedStyle(node).display.startsWith('inline') ? node : null,
  );
  const lines = blocks.every((block) => block !== null) ? blocks.map((block) => block.innerText) : [editor.innerText];
  return lines
    .map((line) => line.replace(/\n$/, ''))
    .join('\n')
    .replaceAll('\u00a0', ' ');
}

/**
 * An editor that draws its own text and takes input through a hidden field. Gives the element that shows the text.
 * @param {Element} element
 */
export function surfaceOf(element) {
  const isTiny =
    element instanceof HTMLTextAreaElement &&
    (element.offsetWidth < 10 || (element.parentElement?.offsetHeight ?? 9) < 4);
  const isHidden =
    isTiny || ('editContext' in element && element.editContext) || element.matches('textarea[aria-roledescription]');
  const surface = isHidden
    ? closest(element, (each) => each !== element && each.clientHeight > 10 && each.clientWidth > 30)
    : null;
  return surface instanceof HTMLElement ? surface : null;
}

/**
 * An editor places its lines by coordinates, in any order.
 * @param {Element} surface
 */
function linesOf(surface) {
  const lines = [...surface.querySelectorAll('[class*=line]')].filter(
    (line) => /(^| )(view|CodeMirror|ace|cm)[-_]line( |$)/.test(line.className) && !line.closest('[class*=measure]'),
  );
  return lines.sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top);
}

/**
 * The editors under `root` that draw their own text: the hidden field of each, by the element that shows it.
 * @param {ParentNode} root
 * @returns {[Element, Element][]}
 */
export function surfacesIn(root) {
  return [...root.querySelectorAll('textarea:not([aria-hidden=true]),[role=textbox]')].flatMap((field) => {
    const surface = field.checkVisibility() && surfaceOf(field);
    return surface && linesOf(surface).length ? [[surface, field]] : [];
  });
}

/** @param {Element} element */
export function valueOf(element) {
  const surface = surfaceOf(element);
  if (surface) {
    const lines = linesOf(surface);
    return (lines.length ? lines.map((line) => line.textContent).join('\n') : surface.innerText)
      .replaceAll('\u00a0', ' ')
      .replaceAll('\u200b', '');
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  return element instanceof HTMLElement && element.isContentEditable ? editorText(element) : '';
}

/**
 * What an editor leaves out of `valueOf`.
 * @param {Element} element
 * @returns {Undrawn | undefined}
 */
export function undrawnIn(element) {
  const surface = surfaceOf(element);
  if (!surface && !isEditable(element)) return undefined;
  const placeholders = (surface ?? element).querySelectorAll(PLACEHOLDERS).length;
  const lines = surface
    ? linesOf(surface)
    : [...element.children].filter((line) => /\S/.test(line.textContent) || line.querySelector('br'));
  if (!lines.length) return { ...ALL_DRAWN, placeholders };
  const [first, last] = [lines[0].getBoundingClientRect(), lines[lines.length - 1].getBoundingClientRect()];
  const holder = closest(lines[0].parentElement, (each) => each.contains(lines[lines.length - 1])) ?? element;
  return {
    ...(undrawnAround(holder, { top: first.top, bottom: last.bottom }, first.height) ?? ALL_DRAWN),
    placeholders,
  };
}

/**
 * The editor that an element is a part of.
 * @param {Element} element
 */
export function editorAround(element) {
  const editor = closest(element.parentElement, (each) => isEditable(each) && !isEditable(each.parentElement));
  const root = /** @type {ParentNode} */ (element.getRootNode());
  return editor ?? surfacesIn(root).find(([surface]) => holds(surface, element))?.[1] ?? null;
}

/**
 * The editor has the focus. `keep` leaves a selection that is in the part, and otherwise means `end`.
 * @type {Probe['selectPart']}
 */
export async function selectPart(editorHandle, partHandle, how) {
  const [editor, part] = [held(editorHandle), held(partHandle)];
  const root = /** @type {Document} */ (editor.getRootNode());
  const selection = root.getSelection?.() ?? getSelection();
  if (!selection) return null;
  const isInside = () => part.contains(selection.anchorNode) && part.contains(selection.focusNode);
  // An editor restores its own selection when it gets the focus, and hears of a new one a moment late.
  await nextFrame();
  if (how !== 'keep' || !isInside()) {
    selection.selectAllChildren(part);
    if (how !== 'all') selection.collapseToEnd();
    await nextFrame().then(() => nextFrame());
  }
  if (!editor.contains(part) || !isInside()) return null;
  const [before, after] = [new Range(), new Range()];
  for (const range of [before, after]) range.selectNodeContents(editor);
  before.setEndBefore(part);
  after.setStartAfter(part);
  return { before: String(before), own: part.textContent, after: String(after) };
}
