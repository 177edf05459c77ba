// The numbers that a page shows without having them in its text: those of lists, and CSS counters.

const BULLETS = /^(none|disc|circle|square|disclosure-|")/;
const COUNTER = /(counters?)\(([\w-]+)(?:, "((?:[^"\\]|\\.)*)")?(?:, ([\w-]+))?\)/g;
const ROMAN = 'm 1000 cm 900 d 500 cd 400 c 100 xc 90 l 50 xl 40 x 10 ix 9 v 5 iv 4 i 1'.split(' ');
/** @type {Record<string, string>} */
const ALPHABETS = {
  alpha: 'abcdefghijklmnopqrstuvwxyz',
  latin: 'abcdefghijklmnopqrstuvwxyz',
  greek: 'αβγδεζηθικλμνξοπρστυφχψω',
  hangul: '가나다라마바사아자차카타파하',
  'hangul-consonant': 'ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ',
};

/**
 * A style that is not known here is written in digits.
 * @param {number} number
 * @param {string} style
 */
function spell(number, style) {
  const name = style.replace(/^(lower|upper)-/, '');
  let [text, left] = ['', number];
  if (Object.hasOwn(ALPHABETS, name)) {
    const letters = ALPHABETS[name];
    for (; left > 0; left = Math.floor((left - 1) / letters.length)) text = letters[(left - 1) % letters.length] + text;
  } else if (name === 'roman' && number < 4000) {
    for (let at = 0; at < ROMAN.length; at += 2)
      for (; left >= Number(ROMAN[at + 1]); left -= Number(ROMAN[at + 1])) text += ROMAN[at];
  }
  text ||= String(number).padStart(name === 'decimal-leading-zero' ? 2 : 0, '0');
  return style.startsWith('upper-') ? text.toUpperCase() : text;
}

/** @param {string} value Such as `chapter 1 figure 0`. */
const countsIn = (value) => [...value.matchAll(/(\S+) (-?\d+)/g)].map(([, name, by]) => ({ name, by: Number(by) }));

/** The numbers of one walk, worked out when they are first asked for. */
export class Numbering {
  /** @type {Map<Element, number>} */
  ordinals = new Map();
  /** @type {Map<Node, Map<Element, Map<string, number[]>>>} By root: the values of each element's counters. */
  counters = new Map();
  /** @type {Map<Node, string[]>} By root: the selectors of the rules that set or show a counter. */
  counting = new Map();

  /** @param {Element} item */
  ordinalOf(item) {
    if (this.ordinals.has(item)) return this.ordinals.get(item) ?? 1;
    const list = item.parentElement?.closest('ol,ul,menu');
    const own =
      list && [...list.querySelectorAll('li')].filter((li) => li.parentElement?.closest('ol,ul,menu') === list);
    const all = own?.some((li) => li === item) ? own : [...(item.parentNode?.children ?? [])];
    const items = all.filter((each) => getComputedStyle(each).display.includes('list-item'));
    const isReversed = list instanceof HTMLOListElement && list.reversed;
    const start = parseInt(list?.getAttribute('start') ?? '');
    let next = Number.isNaN(start) ? (isReversed ? items.length : 1) : start;
    for (const each of items) {
      const value = parseInt(each.getAttribute('value') ?? '');
      this.ordinals.set(each, (next = Number.isNaN(value) ? next : value));
      next += isReversed ? -1 : 1;
    }
    return this.ordinals.get(item) ?? 1;
  }

  /**
   * What stands before an item of a numbered list.
   * @param {Element} item
   * @param {CSSStyleDeclaration} style
   */
  markerOf(item, { listStyleType }) {
    return BULLETS.test(listStyleType) ? '' : `${spell(this.ordinalOf(item), listStyleType)}.`;
  }

  /** @param {Node} root */
  count(root) {
    /** @type {Map<Element, Map<string, number[]>>} */
    const found = new Map();
    /** @type {{ name: string, value: number, scope: Node | null }[]} */
    let open = [];
    /**
     * @param {CSSStyleDeclaration} style
     * @param {Node | null} scope
     */
    const apply = (style, scope) => {
      /** @param {string} name */
      const innermost = (name) =>
        open.findLast((own) => own.name === name) ?? open[open.push({ name, value: 0, scope }) - 1];
      for (const { name, by } of countsIn(style.counterReset))
        open = [...open.filter((own) => own.name !== name || own.scope !== scope), { name, value: by, scope }];
      for (const { name, by } of countsIn(style.counterIncrement)) innermost(name).value += by;
      for (const { name, by } of countsIn(style.counterSet)) innermost(name).value = by;
    };
    const selector = `:is(${['[style*=counter-]', ...(this.counting.get(root) ?? [])].join()})`;
    for (const element of /** @type {Document} */ (root).querySelectorAll(selector)) {
      if (!element.checkVisibility()) continue;
      open = open.filter(({ scope }) => scope?.contains(element));
      apply(getComputedStyle(element), element.parentNode);
      for (const pseudo of ['::before', '::after']) {
        const style = getComputedStyle(element, pseudo);
        if (style.content !== 'none') apply(style, element);
      }
      const values = new Map();
      for (const { name, value } of open) values.set(name, [...(values.get(name) ?? []), value]);
      found.set(element, values);
    }
    this.counters.set(root, found);
    return found;
  }

  /**
   * A `content` value with its counters as the strings that they show.
   * @param {Element} element
   * @param {string} content
   */
  fillIn(element, content) {
    return content.replace(COUNTER, (_, kind, name, between, style = 'decimal') => {
      const root = element.getRootNode();
      const item = name === 'list-item' && element.closest('li');
      const values = item
        ? [this.ordinalOf(item)]
        : (this.counters.get(root) ?? this.count(root)).get(element)?.get(name);
      const shown = (values ?? [0]).slice(kind === 'counter' ? -1 : 0);
      return `"${shown.map((value) => spell(value, style)).join(between)}"`;
    });
  }
}
