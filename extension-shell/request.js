// A request to the person, as the prompt, the popup and the side panel all show it.

import { makeChange, makeSites } from './guard.js';
import { ask, countDown, make, nameOf, show, t } from './page.js';

/**
 * @typedef {object} Request
 * @property {number} ticket
 * @property {Ask} ask
 * @property {string | null} site
 * @property {import('./guard.js').Sites | null} sites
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
 * @property {boolean} [is_guarded]
 * @property {boolean} [in_place]
 * @property {boolean} [is_persons_way]
 * @property {boolean} [is_start]
 * @property {string} [such]
 * @property {string} [name]
 * @property {string} [field]
 * @property {string | null} [elsewhere]
 */

/** How long a request must have been left in peace before it takes a yes. */
export const ARMING_MS = 600;
/** Yes, no, and the yes that lasts. */
const BUTTONS = {
  borrow: ['allow', 'deny'],
  site: ['allow', 'deny'],
  help: ['done', 'decline'],
  record: ['finish'],
  scope: ['allow', 'deny', 'allowAndRemember'],
  change: ['allow', 'deny', 'allowSuch'],
  secret: ['fillIn', 'decline'],
};

/** @param {Ask} request */
const variantOf = ({ kind, is_persons_way: isPersonsWay, is_start: isStart }) =>
  isPersonsWay ? 'pass' : isStart === false ? 'widen' : kind;

/** @param {Ask} request */
export const headingOf = (request) => t(`${variantOf(request)}Heading`);

/** @param {Request} request */
export const askerOf = ({ name, session }) =>
  [name && nameOf(session, name), t('session', session)].filter(Boolean).join(' · ');

/** @param {Ask} request */
const aboutOf = (request) => t(request.in_place ? 'inPlaceAbout' : `${variantOf(request)}About`, request.such ?? '');

export class RequestForm {
  arming = 0;

  /**
   * @param {Request} request
   * @param {string} suffix Of the parts' ids, where a page shows several requests.
   */
  constructor(request, suffix) {
    this.suffix = suffix;
    this.ticket = request.ticket;
    const { kind, tab, scripted, in_place: inPlace, is_guarded: isGuarded, is_start: isStart, elsewhere } = request.ask;
    const [yes, no, lasting] = BUTTONS[kind];
    const isSecret = kind === 'secret';
    this.note = isSecret
      ? make('input', { id: `note${suffix}`, type: 'password', autocomplete: 'off', required: true })
      : make('textarea', { id: `note${suffix}`, rows: 2, maxLength: 2000 });
    this.keep = make('input', { id: `keep${suffix}`, type: 'checkbox' });
    const countdown = make('span', { id: `countdown${suffix}`, className: 'grow soft', role: 'timer' });
    const buttons = [
      this.part('button', 'show', (kind === 'help' || kind === 'record') && t('showTab'), 'link'),
      this.part('button', 'no', no && t(no)),
      this.part('button', 'yes', t(yes), 'primary'),
    ];
    const always = this.part('button', 'always', isStart !== false && lasting && t(lasting));
    this.element = make(
      'div',
      { className: `request ${kind}-request` },
      this.makeWords(request),
      this.part('p', 'about', aboutOf(request.ask), 'soft'),
      this.part('p', 'draft', kind === 'borrow' && !inPlace && t('draftWarning'), 'warning'),
      this.part('p', 'scripted', scripted && t('scripted'), 'warning'),
      this.part('p', 'guarded', isGuarded && t('guardHolds'), 'soft'),
      this.part('p', 'elsewhere', elsewhere && t('secretElsewhere', elsewhere), 'warning'),
      make(
        'label',
        { className: 'soft', hidden: kind !== 'help' && !isSecret },
        t(isSecret ? 'secretValue' : 'note'),
        this.note,
      ),
      make('label', { className: 'keep', hidden: !isSecret }, this.keep, t('keepSecret')),
      make('div', { className: 'buttons' }, countdown, ...buttons),
      always,
    );
    this.yeses = /** @type {HTMLButtonElement[]} */ ([buttons[2], always]);
    buttons[0].addEventListener('click', () => ask({ op: 'show', tab }));
    buttons[1].addEventListener('click', () => this.answer(false));
    buttons[2].addEventListener(
      'click',
      () => (!isSecret || this.note.reportValidity()) && this.answer(true, this.keep.checked),
    );
    always.addEventListener('click', () => this.answer(true, true));
    if (isSecret)
      this.note.onkeydown = ({ key, isComposing }) => void (key === 'Enter' && !isComposing && buttons[2].click());
    countDown(countdown, request.deadline);
    this.disarm();
  }

  /**
   * @param {keyof HTMLElementTagNameMap} tag
   * @param {string} name
   * @param {string | null | undefined | false} text
   */
  part(tag, name, text, more = '') {
    const element = make(tag, { id: name + this.suffix, className: `${name} ${more}`, dir: 'auto' });
    show(element, text);
    return element;
  }

  /** @param {Request} request */
  makeWords({ ask: asked, site, sites }) {
    const { kind, title, prompt, reason, name, field } = asked;
    const subject =
      kind === 'secret' ? t(field ? 'secretFor' : 'quoted', name ?? '', field ?? '') : title?.slice(0, 200);
    return make(
      'div',
      {
        className: 'card words',
        tabIndex: 0,
        role: 'group',
        ariaLabel: headingOf(asked),
        hidden: !(site || sites || prompt),
      },
      this.part('p', 'site', site),
      ...(sites ? [makeSites(sites)] : []),
      ...(kind === 'change' ? makeChange(/** @type {Ask & import('./guard.js').Change} */ (asked)) : []),
      this.part('p', 'subject', subject),
      this.part('p', 'says', reason && t('agentSays'), 'soft'),
      this.part('p', 'text', prompt ?? reason),
    );
  }

  /** A request appears while the person is typing or clicking at something else. None of that may count as an answer. */
  disarm() {
    /** @param {boolean} isArmed */
    const arm = (isArmed) => this.yeses.forEach((button) => (button.disabled = !isArmed));
    arm(false);
    clearTimeout(this.arming);
    this.arming = setTimeout(arm, ARMING_MS, true);
  }

  /** @param {boolean} yes */
  answer(yes, lasts = false) {
    return ask({ op: 'answer', ticket: this.ticket, yes, lasts, note: this.note.value });
  }
}
