// Text that is drawn, and that nobody can make out: it is all but transparent, or has the colour of what is behind it.

import { holderOf, isShadowed, lineage } from './dom.js';

/**
 * @typedef {[red: number, green: number, blue: number, alpha: number]} Colour
 *
 * @typedef {object} Backdrop
 * @property {Colour | null} colour None where a picture or a blend makes it unknown.
 * @property {Element | null} painter The nearest element with an opaque background.
 * @property {number} opacity
 */

/** How far a text's colour must be from its background's, in the strongest of the three channels. */
const FAINT = 8;
/** So many neighbours are looked at for a picture behind a text. With more, the text is kept. */
const MAX_NEIGHBOURS = 3000;
const MAX_COLOURS = 1000;
const PICTURED = 'img,svg,video,canvas,iframe,object,embed';

/** @type {Map<string, Colour>} A page has few. */
const knownColours = new Map();

/**
 * A canvas turns other colour spaces into sRGB.
 * @param {string} text
 * @returns {Colour}
 */
function readColour(text) {
  if (text.startsWith('rgb')) {
    const [red, green, blue, alpha = 1] = text
      .slice(text.indexOf('(') + 1)
      .split(',')
      .map(parseFloat);
    return [red, green, blue, alpha];
  }
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  );
  canvas.fillStyle = text;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/** @param {string} text */
function colourOf(text) {
  if (knownColours.size > MAX_COLOURS) knownColours.clear();
  let colour = knownColours.get(text);
  if (!colour) knownColours.set(text, (colour = readColour(text)));
  return colour;
}

/** @param {CSSStyleDeclaration} style */
const opacityOf = ({ opacity, filter }) =>
  Number(opacity) * (filter === 'none' ? 1 : Number(/opacity\((.*?)\)/.exec(filter)?.[1] ?? 1));

/** @param {CSSStyleDeclaration} style */
const paints = (style) => style.backgroundImage !== 'none' || colourOf(style.backgroundColor)[3] !== 0;

/** @param {Element} element The root's is our own mark. */
const paintsByPseudo = (element) =>
  element !== document.documentElement &&
  ['::before', '::after']
    .map((pseudo) => getComputedStyle(element, pseudo))
    .some((own) => own.content !== 'none' && paints(own));

export class Contrast {
  /** @type {Map<Element, Backdrop>} */
  backdrops = new Map();
  /** @type {Map<Element, [Element, DOMRect][] | null>} */
  paintings = new Map();

  /**
   * @param {Element | null} element
   * @param {CSSStyleDeclaration} [given]
   * @returns {Backdrop}
   */
  behind(element, given) {
    if (!element) {
      const { colorScheme } = getComputedStyle(document.documentElement);
      const isPlain =
        window === top && !colorScheme.includes('dark') && !document.querySelector('meta[name=color-scheme]');
      return { colour: isPlain ? [255, 255, 255, 1] : null, painter: document.documentElement, opacity: 1 };
    }
    let backdrop = this.backdrops.get(element);
    if (backdrop) return backdrop;
    const [style, outer] = [given ?? getComputedStyle(element), this.behind(element.assignedSlot ?? holderOf(element))];
    const [own, opacity] = [colourOf(style.backgroundColor), outer.opacity * opacityOf(style)];
    if (own[3] === 0) backdrop = opacity === outer.opacity ? outer : { ...outer, opacity };
    else backdrop = { colour: own[3] === 1 ? own : null, painter: element, opacity };
    this.backdrops.set(element, backdrop);
    return backdrop;
  }

  /**
   * Whether anything but plain backgrounds may be drawn where an element is.
   * @param {Element} element
   * @param {Element} painter
   */
  mayBeOnPicture(element, painter) {
    for (let own = /** @type {Element | null} */ (element); own; own = own === painter ? null : holderOf(own)) {
      const { backgroundImage, mixBlendMode, filter, boxShadow } = getComputedStyle(own);
      const isPlain = backgroundImage === 'none' && mixBlendMode === 'normal' && !boxShadow.includes('inset');
      if (!isPlain || (filter !== 'none' && own !== painter) || paintsByPseudo(own) || own.shadowRoot) return true;
    }
    if (!this.paintings.has(painter)) {
      const all = [...painter.querySelectorAll('*')].filter((each) => !isShadowed(each));
      /** @param {Element} each */
      const isPainted = (each) => each.matches(PICTURED) || paints(getComputedStyle(each));
      this.paintings.set(
        painter,
        all.length > MAX_NEIGHBOURS ? null : all.filter(isPainted).map((each) => [each, each.getBoundingClientRect()]),
      );
    }
    const box = element.getBoundingClientRect();
    /** @param {[Element, DOMRect]} painting */
    const overlaps = ([other, { left, right, top, bottom }]) =>
      !element.contains(other) && left < box.right && right > box.left && top < box.bottom && bottom > box.top;
    return this.paintings.get(painter)?.some(overlaps) ?? true;
  }

  /**
   * Whether the colours hide an element's own text.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   */
  hides(element, style) {
    const ink = element instanceof HTMLElement && !isShadowed(element) && colourOf(style.webkitTextFillColor);
    if (!ink) return false;
    const { colour, painter, opacity } = this.behind(element, style);
    const distance = colour ? Math.max(...[0, 1, 2].map((channel) => Math.abs(ink[channel] - colour[channel]))) : 255;
    if (distance * ink[3] * opacity > FAINT) return false;
    // What fades in will be seen in a moment.
    if (
      opacity < 1 &&
      document
        .getAnimations()
        .some(({ effect }) => effect instanceof KeyframeEffect && effect.target?.contains(element))
    )
      return false;
    if (255 * opacity <= FAINT) return true;
    if (style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
    if (255 * ink[3] * opacity > FAINT) return painter !== null && !this.mayBeOnPicture(element, painter);
    return ![...lineage(element)].some((each) => getComputedStyle(each).backgroundClip === 'text');
  }
}
