// A request to the person, as the prompt, the popup and the side panel all show it.

import { $, ask, countDown, make, nameOf, show, t } from './page.js';

/**
 * @typedef {object} Request
 * @property {number} ticket
 * @property {Ask} ask
 * @property {string | null} site
 * @property {string} session
 * @property {string | null} name
 * @property {number} deadline
 *
 * @typedef {object} Ask
 * @property {keyof typeof BUTTONS} kind
 * @property {number} [tab]
 * @property {string | null} [title]
 * @property {string | null} [prompt]
 * @property {string | null} [reason]
 * @property {boolean} [scripted]
 * @property {boolean} [in_place]
 * @property {boolean} [is_persons_way]
 */

/** How long a request must have been left in peace before it takes a yes. */
export const ARMING_MS = 600;
const BUTTONS = { borrow: ['allow', 'deny'], site: ['allow', 'deny'], help: ['done', 'decline'], record: ['finish'] };

/** @param {Ask} request */
export const headingOf = ({ kind, is_persons_way: isPersonsWay }) => t(isPersonsWay ? 'passHeading' : `${kind}Heading`);

/** @param {Request} request */
export const askerOf = ({ name, session }) =>
  [name && nameOf(session, name), t('session', session)].filter(Boolean).join(' · ');

/** @param {Ask} request */
const aboutOf = ({ kind, in_place: inPlace, is_persons_way: isPersonsWay }) =>
  t(inPlace ? 'inPlaceAbout' : isPersonsWay ? 'passAbout' : `${kind}About`);

export class RequestForm {
  arming = 0;

  /**
   * @param {Request} request
   * @param {string} suffix Of the parts' ids, where a page shows several requests.
   */
  constructor(request, suffix) {
    const { kind, tab, title, prompt, reason, scripted, in_place: inPlace } = request.ask;
    const [yes, no] = BUTTONS[kind];
    /** @type {(tag: keyof HTMLElementTagNameMap, name: string, text: string | null | undefined | false, more?: string) => HTMLElement} */
    const part = (tag, name, text, more = '') => {
      const element = make(tag, { id: name + suffix, className: `${name} ${more}`, dir: 'auto' });
      show(element, text);
      return element;
    };
    const words = make(
      'div',
      { className: 'card words', tabIndex: 0, role: 'group', ariaLabel: headingOf(request.ask) },
      part('p', 'site', request.site),
      part('p', 'subject', title?.slice(0, 200)),
      part('p', 'says', reason && t('agentSays'), 'soft'),
      part('p', 'text', prompt ?? reason),
    );
    words.hidden = !(request.site || prompt);
    this.ticket = request.ticket;
    this.note = make('textarea', { id: `note${suffix}`, rows: 2, maxLength: 2000 });
    const countdown = make('span', { id: `countdown${suffix}`, className: 'grow soft', role: 'timer' });
    const isInTab = kind === 'help' || kind === 'record';
    const buttons = [
      part('button', 'show', isInTab && t('showTab'), 'link'),
      part('button', 'no', no && t(no)),
      part('button', 'yes', t(yes), 'primary'),
    ];
    this.element = make(
      'div',
      { className: 'request' },
      words,
      part('p', 'about', aboutOf(request.ask), 'soft'),
      part('p', 'draft', kind === 'borrow' && !inPlace && t('draftWarning'), 'warning'),
      part('p', 'scripted', scripted && t('scripted'), 'warning'),
      make('label', { className: 'soft', hidden: kind !== 'help' }, t('note'), this.note),
      make('div', { className: 'buttons' }, countdown, ...buttons),
    );
    buttons[0].addEventListener('click', () => ask({ op: 'show', tab }));
    buttons[1].addEventListener('click', () => this.answer(false));
    buttons[2].addEventListener('click', () => this.answer(true));
    countDown(countdown, request.deadline);
    this.disarm();
  }

  /** A request appears while the person is typing or clicking at something else. None of that may count as an answer. */
  disarm() {
    $('.yes', this.element).disabled = true;
    clearTimeout(this.arming);
    this.arming = setTimeout(() => ($('.yes', this.element).disabled = false), ARMING_MS);
  }

  /** @param {boolean} yes */
  answer(yes) {
    return ask({ op: 'answer', ticket: this.ticket, yes, note: this.note.value });
  }
}
