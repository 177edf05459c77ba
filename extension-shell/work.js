// The agents' work, as the side panel shows it and the popup in short: waiting requests, sessions and offers.

import { sitesLines } from './guard.js';
import { $, countDown, make, nameOf, removeRow, show, t } from './page.js';
import { RequestForm, askerOf, headingOf } from './request.js';
import { makeStep } from './steps.js';

/**
 * @typedef {{ sessions: Session[], requests: import('./request.js').Request[], offers: Offer[] }} Work
 * @typedef {{ tab: number, title: string, site: string, lends: boolean, notes: string[], deadline: number }} Offer
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {string | null} name
 * @property {string | null} reason
 * @property {string | null} site
 * @property {number | null} tab
 * @property {number[]} tabs
 * @property {{ title: string, site: string, in_place: boolean }[]} loans
 * @property {boolean} asking
 * @property {boolean} read_only
 * @property {import('./guard.js').Sites | null} scope
 * @property {boolean} idle
 * @property {string | null} pause
 * @property {boolean} scripted
 * @property {number} routes
 * @property {boolean} video
 * @property {import('./steps.js').Entry[]} steps
 */

/**
 * Makes a list show these items. Rows are kept, so that the focus and a press in progress stay where they are.
 * @template Item
 * @param {HTMLElement} list
 * @param {Map<string, Item>} items By the ids of their rows.
 * @param {(item: Item) => HTMLElement} makeRow
 * @param {(row: HTMLElement, item: Item) => void} [drawRow]
 */
function keepRows(list, items, makeRow, drawRow) {
  for (const row of list.querySelectorAll(':scope > [id]'))
    if (row instanceof HTMLElement && !items.has(row.id)) removeRow(row);
  for (const [id, item] of items) {
    const row = document.getElementById(id) ?? list.appendChild(Object.assign(makeRow(item), { id }));
    drawRow?.(row, item);
  }
}

/** @param {import('./request.js').Request} request */
function makeRequest(request) {
  const heading = make('h3', {}, headingOf(request.ask));
  const asker = make('p', { className: 'soft one-line' }, askerOf(request));
  return make(
    'li',
    { className: 'card waiting' },
    heading,
    asker,
    new RequestForm(request, `-${request.ticket}`).element,
  );
}

/**
 * @param {HTMLElement} row
 * @param {Session} session
 */
function drawSession(row, session) {
  const { id, name, pause } = session;
  const facts = [
    session.site,
    name && id,
    t('tabCount', session.tabs.length),
    session.read_only && t('readOnly'),
    session.asking && t('waiting'),
    session.idle && t('idle'),
  ];
  row.dataset.tab = String(session.tab);
  show($('.name', row), nameOf(id, name));
  show($('.facts', row), facts.filter(Boolean).join(' · '));
  show($('.scope', row), session.scope && sitesLines(session.scope).join(' · '));
  show($('.routes', row), session.routes ? t('routesOn', session.routes) : null);
  show($('.video', row), session.video ? t(pause || session.asking ? 'videoWaits' : 'videoOn') : null);
  show($('.reason', row), session.reason && t('quoted', session.reason));
  /** @param {Session['loans'][0]} loan */
  const makeLoan = ({ title, site, in_place: inPlace }) =>
    make('li', { className: 'one-line', title: site }, t(inPlace ? 'borrowedInPlace' : 'borrowed', title || site));
  $('.loans', row).replaceChildren(...session.loans.map(makeLoan));
  $('.steps', row).replaceChildren(...session.steps.map((step) => makeStep(step, step.site !== session.site)));

  const [running, paused] = [$('.running', row), $('.paused', row)];
  const hadFocus = (pause ? running : paused).contains(document.activeElement);
  [running.hidden, paused.hidden] = [Boolean(pause), !pause];
  show($('.why', row), pause && [t(`pause_${pause}`), session.scripted ? t('scriptsGoOn') : ''].join(' ').trim());
  if (hadFocus) $(pause ? '.paused input' : '.pause', row).focus();
}

export class WorkView {
  /**
   * @param {HTMLElement} root
   * @param {(intent: Record<string, unknown>) => Promise<boolean>} send
   * @param {(image: HTMLImageElement) => void} [film] Keeps a session's picture live. Without it there is none.
   */
  constructor(root, send, film) {
    this.send = send;
    this.film = film;
    /** @type {(id: string, heading: string, ...more: Node[]) => HTMLElement} */
    const section = (id, heading, ...more) =>
      make('section', {}, make('h2', {}, t(heading)), make('ul', { id }), ...more);
    const none = make('p', { id: 'no-sessions', className: 'card row soft' }, t('noSessions'));
    root.append(section('requests', 'requests'), section('sessions', 'sessions', none), section('offers', 'offers'));
  }

  /** @param {Work} work */
  draw({ requests, sessions, offers }) {
    keepRows($('#requests'), new Map(requests.map((each) => [`request-${each.ticket}`, each])), makeRequest);
    const byId = new Map(sessions.map((each) => [`session-${each.id}`, each]));
    keepRows($('#sessions'), byId, ({ id }) => this.makeSession(id), drawSession);
    // An offer that has changed gets a new row.
    const byState = new Map(offers.map((each) => [`offer-${each.tab}-${each.deadline}-${each.lends}`, each]));
    keepRows($('#offers'), byState, (offer) => this.makeOffer(offer));
  }

  /** @param {string} session */
  makeSession(session) {
    /** @type {(className: string, text: string, op?: string) => HTMLElement} */
    const button = (className, text, op) => {
      const element = make('button', { className }, t(text));
      element.setAttribute('aria-describedby', `name-${session}`);
      // The second half of a double click may meet what the first has put there.
      element.addEventListener('click', (event) =>
        event.detail > 1 ? event.preventDefault() : op && this.send({ op, session }),
      );
      return element;
    };
    const name = make('a', {
      id: `name-${session}`,
      className: 'name one-line',
      href: '#',
      title: t('showWindow'),
      dir: 'auto',
    });
    const image = make('img', { alt: t('livePicture'), hidden: true });
    const picture = make(
      'a',
      { className: 'picture', href: '#', ariaLabel: t('showWindow'), hidden: !this.film },
      image,
    );
    const note = make('input', {
      type: 'text',
      className: 'grow',
      maxLength: 2000,
      placeholder: t('note'),
      ariaLabel: t('note'),
    });
    const resuming = make('form', { className: 'buttons' }, note, button('resume primary', 'resume'));
    const row = make(
      'li',
      { className: 'card session' },
      make(
        'div',
        { className: 'buttons' },
        make('div', { className: 'grow' }, name, make('p', { className: 'facts soft' })),
        button('stop danger', 'stop', 'stop'),
      ),
      make('p', { className: 'reason', dir: 'auto' }),
      make('p', { className: 'scope soft' }),
      make('p', { className: 'routes warning' }),
      make('p', { className: 'video warning' }),
      make('ul', { className: 'loans' }),
      picture,
      make(
        'div',
        { className: 'running buttons' },
        button('pause', 'pause', 'pause'),
        button('take-over', 'takeOver', 'take_over'),
      ),
      make('div', { className: 'paused warning' }, make('p', { className: 'why', role: 'status' }), resuming),
      make('ul', { className: 'steps', ariaLabel: t('latestSteps') }),
    );
    for (const link of [name, picture]) {
      link.addEventListener('click', (event) => {
        event.preventDefault();
        this.send({ op: 'show', tab: Number(row.dataset.tab) });
      });
    }
    // The Enter that pressed Pause may still be down.
    note.addEventListener('keydown', (event) => event.key === 'Enter' && event.repeat && event.preventDefault());
    resuming.addEventListener('submit', async (event) => {
      event.preventDefault();
      if (await this.send({ op: 'resume', session, note: note.value })) note.value = '';
    });
    image.dataset.session = session;
    queueMicrotask(() => this.film?.(image));
    return row;
  }

  /** @param {Offer} offer */
  makeOffer({ tab, title, site, lends, notes, deadline }) {
    const [left, withdraw] = [
      make('span', { role: 'timer' }),
      make('button', { className: 'withdraw' }, t('withdraw')),
    ];
    withdraw.ariaLabel = `${t('withdraw')} ${title}`;
    withdraw.addEventListener('click', () => this.send({ op: 'withdraw_offer', tab }));
    countDown(left, deadline);
    const words = make(
      'div',
      { className: 'grow' },
      make('strong', { className: 'one-line', title: site, dir: 'auto' }, title || site),
      make('p', { className: 'soft' }, lends ? `${t('offerLends')} · ` : '', left),
      ...notes.map((note) => make('p', { className: 'soft one-line' }, note ? t('pointedWith', note) : t('pointed'))),
    );
    return make('li', { className: 'card row' }, words, withdraw);
  }
}
