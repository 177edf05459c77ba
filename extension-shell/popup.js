import { $, attempt, removeRow, show, t, translate, watch } from './page.js';

/**
 * @typedef {{ id: string, name: string | null, tabs: number, asking: boolean, paused: boolean, read_only: boolean, loans: { title: string, site: string }[] }} Session
 * @typedef {object} View
 * @property {{ state: string, port?: number, relay_version?: string, protocol?: string }} connection
 * @property {{ connect: boolean, confirm_borrow: boolean, allow_help: boolean, label: string }} settings
 * @property {string | null} settings_error
 * @property {string | null} relay
 * @property {{ host: string, access: 'allow' | 'ask' | 'block' } | null} site
 * @property {boolean} rules_unreadable
 * @property {string} browser_id
 * @property {string} version
 * @property {string} protocol
 * @property {Session[]} sessions
 * @property {{ state: string, percent?: number, reason?: string, message?: string } | null} capture
 */

const SWITCHES = /** @type {const} */ (['connect', 'confirm_borrow', 'allow_help']);
/** @type {View | undefined} */
let current;

/** @param {Record<string, unknown>} intent */
async function send(intent) {
  if (!(await attempt(intent, $('#failure'))) && current) $('#label').value = current.settings.label;
}

/** The tab that the popup is over. Opened as a page of its own, it means the page that was used last. */
async function tabBelow() {
  const own = await chrome.tabs.getCurrent();
  const tabs = await chrome.tabs.query(own ? {} : { active: true, currentWindow: true });
  const others = tabs.filter(({ id }) => id !== own?.id);
  return others.sort((one, other) => (other.lastAccessed ?? 0) - (one.lastAccessed ?? 0)).at(0);
}

/** @param {Session[]} sessions */
function drawSessions(sessions) {
  const list = $('#sessions');

  // Rows are kept, so that the focus and a press in progress stay on their own session's button.
  for (const row of list.querySelectorAll('li[id]'))
    if (row instanceof HTMLElement && !sessions.some(({ id }) => row.id === `session-${id}`)) removeRow(row);
  for (const session of sessions) {
    const row = $(`#session-${session.id}`) ?? addRow(list, session.id);
    const facts = [
      session.name && session.id,
      t('tabCount', session.tabs),
      session.read_only && t('readOnly'),
      session.asking && t('waiting'),
      session.paused && t('paused'),
    ];
    show($('strong', row), session.name || t('session', session.id));
    show($('.soft', row), facts.filter(Boolean).join(' · '));
    const loans = session.loans.map(({ title, site }) =>
      Object.assign(document.createElement('li'), {
        className: 'one-line',
        title: site,
        textContent: t('borrowed', title || site),
      }),
    );
    $('.loans', row).replaceChildren(...loans);
  }
}

/**
 * @param {Element} list
 * @param {string} session
 */
function addRow(list, session) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById('session'));
  const row = $('li', document.importNode(template.content, true));
  translate(row);
  row.id = `session-${session}`;
  $('strong', row).id = `name-${session}`;
  $('button', row).setAttribute('aria-describedby', `name-${session}`);
  $('button', row).addEventListener('click', () => send({ op: 'stop', session }));
  return list.appendChild(row);
}

/** @param {View} view */
function draw(view) {
  const { connection, settings, capture } = view;
  const differs =
    connection.state === 'connected' &&
    (connection.relay_version !== view.version || connection.protocol !== view.protocol);
  $('#state').className = `soft ${connection.state}`;
  show($('#state'), t(['connected', 'off'].includes(connection.state) ? connection.state : 'notConnected'));
  const advice =
    view.relay && connection.state === 'searching'
      ? t('advice_unreachable', view.relay)
      : t(`advice_${connection.state}`, connection.port ?? '');
  show($('#advice'), connection.state === 'connected' ? differs && t('advice_skew') : advice);
  $('#closed').hidden = !view.rules_unreadable;
  $('#site-row').hidden = !view.site;
  show($('#site'), view.site?.host);
  const isBlocked = view.site?.access === 'block';
  show($('#verdict'), view.site && !isBlocked && t(`verdict_${view.site.access}`));
  show($('#block'), t(isBlocked ? 'siteBlocked' : 'blockSite'));
  $('#block').disabled = !view.site || isBlocked;
  show($('#paired'), view.relay ? t('pairedWith', view.relay) : t('localRelay'));
  $('#unpair').hidden = !view.relay;
  if (settings.connect !== current?.settings.connect) $('#pair').disabled = !settings.connect;
  $('#unreadable').hidden = !view.settings_error;
  show($('#unreadable p'), view.settings_error && t('unreadable', view.settings_error));

  for (const name of SWITCHES) $(`#${name}`).checked = settings[name];
  for (const name of [...SWITCHES, 'label']) $(`#${name}`).disabled = view.settings_error !== null;
  // What is saved lags behind the typing.
  if (settings.label !== current?.settings.label && document.activeElement !== $('#label'))
    $('#label').value = settings.label;
  drawSessions(view.sessions);

  const isCapturing = capture?.state === 'running';
  $('#capture').disabled = isCapturing;
  $('#progress').hidden = $('#cancel').hidden = !isCapturing;
  $('#progress').setAttribute('value', String(capture?.percent ?? 0));
  show(
    $('#capture-note'),
    capture
      ? !isCapturing && (t(`capture_${capture.reason}`) || t('failed', capture.message ?? ''))
      : t('longScreenshotAbout'),
  );

  const relay = connection.relay_version && `bsk ${connection.relay_version} (${connection.protocol})`;
  show(
    $('#versions'),
    [t('extensionVersion', `${view.version} (${view.protocol})`), relay, `ID ${view.browser_id}`]
      .filter(Boolean)
      .join(' · '),
  );
  current = view;
}

translate(document);
for (const name of SWITCHES) {
  $(`#${name}`).addEventListener('click', (event) => {
    // A switch shows what is saved, so it moves only when the view says so.
    event.preventDefault();
    send({ op: 'set', change: { [name]: $(`#${name}`).checked } });
  });
}
// A popup closes without a `change` event.
$('#label').addEventListener('input', () => send({ op: 'set', change: { label: $('#label').value } }));
$('#reset').addEventListener('click', () => send({ op: 'reset_settings' }));
$('#cancel').addEventListener('click', () => send({ op: 'cancel_capture' }));
$('#capture').addEventListener('click', async () => send({ op: 'capture', tab: (await tabBelow())?.id }));
$('#block').addEventListener('click', () => send({ op: 'set_rule', site: current?.site?.host, access: 'block' }));
$('#unpair').addEventListener('click', () => send({ op: 'unpair' }));
for (const button of [$('#open-relay'), $('#back')]) {
  button.addEventListener('click', () => {
    $('#main').hidden = button.id === 'open-relay';
    $('#relay').hidden = !$('#main').hidden;
    $($('#relay').hidden ? '#open-relay' : '#back').focus();
  });
}
$('#pairing').addEventListener('submit', async (event) => {
  event.preventDefault();
  $('#pair').disabled = true;
  const intent = { op: 'pair', address: $('#address').value, code: $('#code').value };
  if (await attempt(intent, $('#failure'))) $('#code').value = '';
  $('#pair').disabled = !current?.settings.connect;
});
// A popup closes when the person goes to copy the code, so the address is kept.
$('#address').value = localStorage.getItem('address') ?? '';
$('#address').addEventListener('input', () => localStorage.setItem('address', $('#address').value));
watch({ popup: (await tabBelow())?.url ?? '' }, draw);
