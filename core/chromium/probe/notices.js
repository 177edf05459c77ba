// Toasts and alerts, kept from the moment they show, since they may be gone before the next look.

const NOTICE = '[role=alert],[role=status],[class*=toast i],[class*=snackbar i],[class*=notification i]';
const MAX_NOTICES = 10;
const MAX_NOTICE_CHARS = 400;
/** Each element that is looked at costs a layout. */
const MAX_CANDIDATES = 20;

/** @type {Map<Element, { text: string, at: number }>} */
const notices = new Map();

/**
 * What appears over the page by itself, and is no menu or dialog.
 * @param {Element} element
 */
const floats = (element) =>
  element.childElementCount <= 3 &&
  getComputedStyle(element).position === 'fixed' &&
  !element.matches('[role],:has(input,select,textarea,[role=option],[role=menuitem])');

/** @param {MutationRecord[]} records */
export function noteNotices(records) {
  /** @type {Set<Element>} */
  const candidates = new Set();
  for (const { target, addedNodes } of records) {
    if (candidates.size >= MAX_CANDIDATES) break;
    const added = addedNodes.length === 1 && addedNodes[0] instanceof HTMLElement ? addedNodes[0] : null;
    const changed = added ?? (target instanceof Element ? target : target.parentElement);
    if (!changed || changed instanceof HTMLFormElement) continue;
    const notice = changed.closest(NOTICE) ?? (target === document.body && added && floats(added) ? added : null);
    if (notice) candidates.add(notice);
  }
  for (const notice of candidates) {
    if (notice.textContent.length > MAX_NOTICE_CHARS || !notice.checkVisibility({ visibilityProperty: true })) continue;
    const { width, height } = notice.getBoundingClientRect();
    const text = notice instanceof HTMLElement && width > 2 && height > 2 ? notice.innerText.trim() : '';
    if (text) notices.set(notice, { text, at: performance.now() });
    for (const oldest of notices.keys()) if (notices.size > MAX_NOTICES) notices.delete(oldest);
  }
}

/** @param {number} time */
export const noticesSince = (time) => [
  ...new Set([...notices.values()].flatMap(({ text, at }) => (at >= time ? text : []))),
];

export function takeNotices() {
  const texts = noticesSince(0);
  notices.clear();
  return texts;
}
