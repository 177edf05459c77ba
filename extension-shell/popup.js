import { $, attempt, show, showConnection, t, tabBelow, translate, watch } from './page.js';
import { WorkView } from './work.js';

/**
 * @typedef {import('./work.js').Work & Own} View
 * @typedef {object} Own
 * @property {{ state: string, port?: number, relay_version?: string, protocol?: string }} connection
 * @property {{ connect: boolean, confirm_borrow: boolean, allow_help: boolean, guarded: boolean, keep_in_background: boolean, label: string }} settings
 * @property {string | null} settings_error
 * @property {string | null} relay
 * @property {{ host: string, name: string, access: string } | null} site
 * @property {boolean} rules_unreadable
 * @property {string} browser_id
 * @property {string} version
 * @property {string} protocol
 * @property {{ state: string, percent?: number, reason?: string, message?: string } | null} capture
 */

const SWITCHES = /** @type {const} */ (['connect', 'guarded', 'confirm_borrow', 'allow_help', 'keep_in_background']);
/** @type {View | undefined} */
let current;

/** @param {Record<string, unknown>} intent */
async function send(intent) {
  const isTaken = await attempt(intent, $('#failure'));
  if (!isTaken && current) $('#label').value = current.settings.label;
  return isTaken;
}

/** @param {View} view */
function draw(view) {
  const { connection, settings, capture } = view;
  const differs =
    connection.state === 'connected' &&
    (connection.relay_version !== view.version || connection.protocol !== view.protocol);
  showConnection($('#state'), connection.state);
  const advice =
    view.relay && connection.state === 'searching'
      ? t('advice_unreachable', view.relay)
      : t(`advice_${connection.state}`, connection.port ?? '');
  show($('#advice'), connection.state === 'connected' ? differs && t('advice_skew') : advice);
  $('#closed').hidden = !view.rules_unreadable;
  $('#site-row').hidden = !view.site;
  show($('#site'), view.site?.name);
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
  work.draw(view);
  $('#offer-row').hidden = !view.site || isBlocked || !settings.connect;
  $('#lend').disabled = [...view.sessions.flatMap(({ tabs }) => tabs), ...view.offers.map(({ tab }) => tab)].includes(
    below?.id ?? 0,
  );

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
const [work, below] = [new WorkView($('#work'), send), await tabBelow()];
$('#lend').addEventListener('click', () => send({ op: 'offer', tab: below?.id }));
// The popup would lie over the page in which the person is to point.
$('#point').addEventListener('click', async () => (await send({ op: 'point', tab: below?.id })) && window.close());
// Chrome opens the panel only within the person's click, so nothing may be awaited before it.
$('#open-panel').addEventListener('click', () =>
  chrome.sidePanel.open({ windowId: below?.windowId ?? chrome.windows.WINDOW_ID_CURRENT }).then(() => window.close()),
);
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
watch({ popup: below?.url ?? '' }, draw);
