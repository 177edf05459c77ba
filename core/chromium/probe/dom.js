// The page as it is drawn: through shadow roots, open or closed, and their slots.

const SHADOW_HOSTS = new Set(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span'.split(' '),
);
/** @type {typeof chrome.dom.openOrClosedShadowRoot | undefined} */
const closedRootOf = globalThis.chrome?.dom?.openOrClosedShadowRoot;
/** What the probe reads from any element. */
const PROPERTIES =
  `checkVisibility childElementCount children classList clientHeight clientLeft clientTop clientWidth closest
  firstElementChild getAttribute getAttributeNames getBoundingClientRect getRootNode isContentEditable localName matches
  nextElementSibling offsetHeight offsetWidth parentElement scrollHeight scrollLeft scrollTop style textContent`.split(
    /\s+/,
  );

export const CONTROLS =
  'a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=checkbox],[role=switch]';
/** For measuring text. The page tells each range of every removal until that is collected, so there is only this one. */
export const ruler = new Range();
/** Ends every listener when the probe is disposed of. */
export const lifetime = new AbortController();

/**
 * A form's fields shadow its properties by name, so `form.matches` may be an input. Such a form is passed over, as if
 * its content stood in its place.
 * @param {Node | null} node
 */
export const isShadowed = (node) =>
  node instanceof HTMLFormElement && PROPERTIES.some((name) => Object.hasOwn(node, name));

/**
 * @param {Node} node
 * @param {'parentNode' | 'firstChild' | 'nextSibling'} way
 * @returns {Node | null}
 */
export const relativeOf = (node, way) =>
  node instanceof HTMLFormElement ? Reflect.get(Node.prototype, way, node) : node[way];

/**
 * @param {Element} element
 * @param {string} [tag]
 * @returns {ShadowRoot | null}
 */
export function shadowOf(element, tag = element.localName) {
  if (typeof tag !== 'string' || !(SHADOW_HOSTS.has(tag) || tag.includes('-'))) return null;
  return element.shadowRoot ?? (closedRootOf && element instanceof HTMLElement ? closedRootOf(element) : null);
}

/**
 * The parent in the markup, which is cheaper to find than the one in the drawing.
 * @param {Node} node
 */
export function holderOf(node) {
  let parent = relativeOf(node, 'parentNode');
  while (parent && isShadowed(parent)) parent = relativeOf(parent, 'parentNode');
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/**
 * The element, then those that it is drawn in.
 * @param {Element | null} element
 * @returns {Generator<Element>}
 */
export function* lineage(element) {
  while (element) {
    yield element;
    const [child, parent] = [element, relativeOf(element, 'parentNode')];
    const slots = parent instanceof Element ? [...(shadowOf(parent)?.querySelectorAll('slot') ?? [])] : [];
    /** @type {Element | undefined} */
    const slot = slots.find((each) => each.assignedElements().includes(child));
    element = slot ?? holderOf(element);
  }
}

/**
 * @param {Element | null} inner
 * @param {(element: Element) => unknown} test
 */
export function closest(inner, test) {
  for (const element of lineage(inner)) if (test(element)) return element;
  return null;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
export const holds = (outer, inner) => closest(inner, (element) => element === outer) !== null;

/**
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let root = element && shadowOf(element); root; root = element && shadowOf(element)) {
    // Slotted text answers as the host, so take the topmost element that is the root's own.
    const own = root;
    const inner = own.elementsFromPoint(x, y).find((each) => each.getRootNode() === own);
    if (!inner) break;
    element = inner;
  }
  return element;
}

/** The browser's viewer draws a PDF in a frame of its own, which has the file's address too. */
export const isPdf = () =>
  document.contentType === 'application/pdf' || document.querySelector('body > embed[type$=chrome-pdf]') !== null;

export function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/**
 * The shadow roots of `outer` and of all that is in it.
 * @param {Document | Element} outer
 */
export function shadowRootsIn(outer) {
  const roots = [(outer instanceof Element && shadowOf(outer)) || []].flat();
  /** @param {ParentNode} root */
  const search = (root) => {
    const all = root.querySelectorAll('*');
    for (let place = 0; place < all.length; place++) {
      const shadow = shadowOf(all[place]);
      if (shadow) roots.push(shadow);
    }
  };
  search(outer);
  for (const root of roots) search(root);
  return roots;
}

/**
 * @param {Document | Element} outer
 * @param {string} selector
 */
const matchesIn = (outer, selector) =>
  [outer, ...shadowRootsIn(outer)].flatMap((root) => [...root.querySelectorAll(selector)]);

/**
 * `root` and every element under it, those in shadow roots included.
 * @param {Document | Element} root
 */
export const everything = (root) =>
  [...(root instanceof Element ? [root] : []), ...matchesIn(root, '*')].filter((element) => !isShadowed(element));

/**
 * The matches in the document and in its shadow roots. Null for a selector that is not CSS.
 * @param {string} selector
 */
export function selectAll(selector) {
  try {
    return matchesIn(document, selector);
  } catch {
    return null;
  }
}

/**
 * What an element links to or shows.
 * @param {Element} element
 */
export function addressOf(element) {
  if (element instanceof HTMLAnchorElement) return element.href;
  if (element instanceof HTMLObjectElement) return element.data;
  const hasSource =
    element instanceof HTMLImageElement || element instanceof HTMLEmbedElement || element instanceof HTMLIFrameElement;
  return hasSource ? element.src : '';
}

/**
 * 32 bits that stand for a text.
 * @param {string} text
 */
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}
