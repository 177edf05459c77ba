import { $, ask, attempt, removeRow, save, show, t, translate, watch } from './page.js';

/**
 * @typedef {{ host: string, name: string, access: string, is_bare: boolean }} Site
 * @typedef {{ rules: { default: string, sites: Site[] } | null, activity: number }} View
 * @typedef {{ at_ms: number, session_id?: string, command: string, site?: string, target?: string, outcome: string }} Entry
 */

/** A busy agent adds entries faster than the table is worth drawing. */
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
  select.append(...['block', 'ask', 'allow'].map((access) => new Option(t(`access_${access}`), access)));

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

async function drawActivity() {
  isRedrawDue = false;
  /** @type {Entry[]} */
  const entries = await ask({ op: 'read_activity' });
  const times = new Intl.DateTimeFormat(t('language'), { dateStyle: 'short', timeStyle: 'medium' });
  const rows = entries.toReversed().map(({ at_ms: at, session_id: session, command, site, target, outcome }) => {
    const row = document.createElement('tr');
    const words = [
      t(command.replace(/\W/g, '_').replace(/^/, 'command_')) || command,
      t(`outcome_${outcome}`) || outcome,
    ];
    for (const text of [times.format(at), session, words[0], site, target, words[1]])
      row.insertCell().textContent = text ?? '';
    row.classList.toggle('consent', command.startsWith('consent'));
    row.classList.toggle('refused', !/^(ok|allowed|done|idle)/.test(outcome));
    return row;
  });
  $('tbody').replaceChildren(...rows);
  $('table').hidden = $('#export').disabled = $('#clear').disabled = rows.length === 0;
  $('#no-activity').hidden = rows.length > 0;
}

/** @param {View} view */
function draw(view) {
  $('#unreadable').hidden = view.rules !== null;
  $('#rules').hidden = view.rules === null;
  $('#default').value = view.rules?.default ?? 'block';
  drawSites(view.rules?.sites ?? []);
  if (view.activity !== current?.activity && !isRedrawDue) {
    isRedrawDue = true;
    setTimeout(drawActivity, current ? REDRAW_MS : 0);
  }
  document.body.hidden = false;
  if (!current && location.hash === '#activity') $('#activity').scrollIntoView();
  current = view;
}

translate(document);
for (const select of [$('#access'), $('#default')]) offerAccess(select);
$('#site').ariaLabel = t('columnSite');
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
