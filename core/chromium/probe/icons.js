// What a control without words may be known by.

const ICON =
  /(?:^| )(?:fa|bi|icon|ui-icon|glyphicon|mdi|ion|lucide|ti|ri|codicon)-(?!fw|lg|sm|xs|\dx|solid|regular|light|brands)([a-z][\w-]{1,30})/;
/** More classes than this are a style, and no name. */
const MAX_CLASSES = 3;

/**
 * The name that an icon set gives it.
 * @param {Element} element
 */
export const iconOf = (element) => ICON.exec(element.getAttribute('class') ?? '')?.[1];

/**
 * What the page's author calls an element that has no text.
 * @param {Element} element
 */
export function classNameOf(element) {
  if (element.childElementCount > 1 || element.firstElementChild?.firstElementChild?.firstElementChild) return '';
  if (/\S/.test(element.textContent ?? '')) return '';
  const classes = element.classList.length <= MAX_CLASSES ? [...element.classList].join(' ') : '';
  return (classes || element.id).slice(0, 60);
}
