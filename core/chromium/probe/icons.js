// What a control without words may be known by.

const ICON =
  /(?:^| )(?:fa|bi|icon|ui-icon|glyphicon|mdi|ion|lucide|ti|ri|codicon|octicon|feather|ag-icon)-(?!fw|lg|sm|xs|\dx|solid|regular|light|brands)([a-z][\w-]{1,30})/;
const NAMED_ICON = /(?:^| )([a-z][a-z-]{1,30})-icon(?: |$)/;
const LIGATURE = /^\s*[a-z][a-z0-9_]{1,40}\s*$/;
const ICON_FONT = /^"?[^,]*(?:icon|symbols|awesome)/i;
/** More classes than this are a style, and no name. */
const MAX_CLASSES = 3;

/**
 * The name that an icon set gives it.
 * @param {Element} element
 */
export function iconOf(element) {
  const classes = element.getAttribute('class') ?? '';
  const named =
    element.getAttribute('data-icon') ?? (element.localName.endsWith('-icon') && element.getAttribute('name'));
  const used = element.firstElementChild?.getAttribute('href')?.split('#')[1];
  return ((named && named.split(':').at(-1)) || (ICON.exec(classes) ?? NAMED_ICON.exec(classes))?.[1] || used)?.slice(
    0,
    40,
  );
}

/**
 * The word that an icon font draws as a picture, if that is all there is in an element.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function ligatureOf(element, style) {
  const text = element.firstChild;
  const isWord = text instanceof Text && !text.nextSibling && LIGATURE.test(text.data);
  return isWord && element.hasAttribute('class') && ICON_FONT.test(style.fontFamily) ? text.data.trim() : null;
}

/**
 * What the page's author calls an element that has no text: its classes, or else its id after a `#`.
 * @param {Element} element
 */
export function classNameOf(element) {
  if (element.childElementCount > 1 || element.firstElementChild?.firstElementChild?.firstElementChild) return '';
  if (/[\p{L}\p{N}]/u.test(element.textContent ?? '')) return '';
  const classes = element.classList.length <= MAX_CLASSES ? [...element.classList].join(' ') : '';
  return (classes || (element.id && `#${element.id}`)).slice(0, 60);
}
