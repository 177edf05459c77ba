import { drawActivity, drawStories } from './activity.js';
import { sitesLines } from './guard.js';
import { $, ask, attempt, make, removeRow, save, show, t, translate, watch } from './page.js';

/**
 * @typedef {{ host: string, name: string, access: string, is_bare: boolean }} Site
 *
 * @typedef {object} View
 * @property {{ default: string, sites: Site[] } | null} rules
 * @property {{ scope: unknown, sites: import('./guard.js').Sites }[]} scopes
 * @property {{ slot: { name: string }, site: string }[]} secrets
 * @property {number} activity
 */

/** A busy agent adds entries faster than the log is worth drawing. */
const REDRAW_MS = 500;

/** @type {View | undefined} */
let current;
let isRedrawDue = false;

/** @param {Record<string, unknown>} intent */
async function send(intent) {
  const isTaken = await attempt(intent, $('#failure'));
  // A menu shows what is saved.
  if (!isTaken && current) draw(current);
  return isTaken;
}

/**
 * Makes a button ask before it sends an intent that cannot be undone.
 * @param {HTMLElement} button
 * @param {string} question The message's key.
 * @param {string} op
 */
function askFirst(button, question, op) {
  button.addEventListener('click', () => {
    show($('#question-text'), t(question));
    show($('#confirm'), button.textContent);
    // The second half of a double click is no answer.
    $('#confirm').onclick = (event) => (event.detail > 1 ? event.preventDefault() : send({ op }));
    /** @type {HTMLDialogElement} */ (document.getElementById('question')).showModal();
  });
}

/** @param {HTMLElement} select */
const offerAccess = (select) =>
  select.append(
    ...['block', 'ask', 'read', 'confirm', 'allow'].map((access) => new Option(t(`access_${access}`), access)),
  );

/** @param {Site} site */
function makeRow({ host, name, is_bare: isBare }) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById('rule'));
  const row = $('li', document.importNode(template.content, true));
  translate(row);
  row.dataset.host = host;
  show($('strong', row), name);
  // An international name can be made to look like another.
  show($('.soft', row), name !== host && host);
  show($('.bare', row), isBare && t('bareWord', name));
  offerAccess($('select', row));
  $('select', row).ariaLabel = name;
  $('button', row).ariaLabel = `${t('remove')} ${name}`;
  $('select', row).addEventListener('change', () =>
    send({ op: 'set_rule', site: host, access: $('select', row).value }),
  );
  $('button', row).addEventListener('click', () => send({ op: 'set_rule', site: host }).then(() => $('#site').focus()));
  return row;
}

/** @param {Site[]} sites */
function drawSites(sites) {
  const list = $('#sites');
  // Rows are kept, so that the focus stays where it is.
  const live = [...list.querySelectorAll('li')].filter((row) => !row.inert);
  const rows = new Map(live.map((row) => [row.dataset.host, row]));
  for (const [host, row] of rows) if (!sites.some((site) => site.host === host)) removeRow(row);
  /** @type {Element | null} */
  let next = null;
  for (const site of sites.toReversed()) {
    next = rows.get(site.host) ?? list.insertBefore(makeRow(site), next);
    $('select', next).value = site.access;
  }
}

/** @param {View} view */
function drawRemembered({ scopes, secrets }) {
  /** @type {(lines: string[], intent: Record<string, unknown>) => HTMLElement} */
  const row = (lines, intent) => {
    const button = make(
      'button',
      { className: 'link danger', ariaLabel: `${t('remove')} ${lines.join(' ')}` },
      t('remove'),
    );
    // The second half of a double click would meet the next row's button.
    button.addEventListener('click', ({ detail }) => detail <= 1 && send(intent));
    return make(
      'li',
      { className: 'row' },
      make('div', { className: 'grow' }, ...lines.map((line) => make('p', {}, line))),
      button,
    );
  };
  $('#remembered').hidden = !scopes.length && !secrets.length;
  $('#remembered ul').replaceChildren(
    ...scopes.map(({ scope, sites }) => row(sitesLines(sites), { op: 'forget_scope', scope })),
    ...secrets.map(({ slot, site }) => row([t('keptSecret', slot.name, site)], { op: 'forget_secret', slot })),
  );
}

/** @param {boolean} isFirst */
async function redrawActivity(isFirst) {
  isRedrawDue = false;
  await drawActivity();
  // Before the log is drawn, the page is too short to scroll there.
  if (isFirst && location.hash === '#activity') $('#activity').scrollIntoView();
}

/** @param {View} view */
function draw(view) {
  $('#unreadable').hidden = view.rules !== null;
  $('#rules').hidden = view.rules === null;
  $('#default').value = view.rules?.default ?? 'block';
  drawSites(view.rules?.sites ?? []);
  if (JSON.stringify([view.scopes, view.secrets]) !== JSON.stringify([current?.scopes, current?.secrets]))
    drawRemembered(view);
  if (view.activity !== current?.activity && !isRedrawDue) {
    isRedrawDue = true;
    setTimeout(redrawActivity, current ? REDRAW_MS : 0, !current);
  }
  document.body.hidden = false;
  current = view;
}

translate(document);
for (const select of [$('#access'), $('#default')]) offerAccess(select);
$('#site').ariaLabel = t('site');
$('#filter').ariaLabel = t('filter');
$('#filter').addEventListener('input', drawStories);
$('#access').ariaLabel = t('siteRules');
$('#adding').addEventListener('submit', async (event) => {
  event.preventDefault();
  if (await send({ op: 'set_rule', site: $('#site').value, access: $('#access').value })) $('#site').value = '';
});
$('#default').addEventListener('change', () => send({ op: 'set_rule', access: $('#default').value }));
askFirst($('#reset'), 'resetRulesQuestion', 'reset_rules');
askFirst($('#clear'), 'clearQuestion', 'clear_activity');
$('#export').addEventListener('click', async () => {
  const json = JSON.stringify({ version: 1, entries: await ask({ op: 'read_activity' }) }, null, 2);
  save(URL.createObjectURL(new Blob([json], { type: 'application/json' })), 'browserskill-activity.json');
});
watch('options', draw);
