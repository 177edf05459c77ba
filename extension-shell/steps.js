// An entry of the activity log, in the person's words and language.

import { make, t } from './page.js';

/**
 * @typedef {object} Entry
 * @property {number} at_ms
 * @property {string} [session_id]
 * @property {string} [name]
 * @property {string} command
 * @property {string} [site]
 * @property {string} [control]
 * @property {string} outcome
 */

/** @type {Record<string, string>} Commands that are the same thing to a person, and outcomes that are. */
const SAME = {
  snapshot: 'observe',
  get_html: 'read',
  wait_for_navigation: 'wait',
  type: 'fill',
  wheel: 'scroll_to',
  dialog_status: 'observe',
  route_list: 'network',
  page_tool_list: 'observe',
  selector_not_found: 'not_found',
  ref_not_found: 'not_found',
  target_not_found: 'not_found',
  tab_not_found: 'not_found',
  element_not_visible: 'unreachable',
  element_covered: 'unreachable',
  element_not_stable: 'unreachable',
  element_disabled: 'unreachable',
  site_denied: 'denied',
  borrow_denied: 'denied',
  borrow_unanswered: 'unanswered',
  site_not_approved: 'unanswered',
  rules_unreadable: 'site_blocked',
  agent_window_scope: 'refused',
  restricted_tab_url: 'refused',
  cool_down: 'refused',
  read_only: 'refused',
  site_read_only: 'site_blocked',
  change_denied: 'denied',
  change_unanswered: 'unanswered',
  change_lost: 'withdrawn',
  scope_denied: 'refused',
  scope_required: 'refused',
  secret_in_page: 'refused',
  secret_unsafe: 'refused',
  secret_not_given: 'refused',
  help_pending: 'refused',
  interrupted_by_user: 'paused_by_user',
  agent_window_closed: 'stopped_by_user',
};
const PLAIN_OUTCOMES = ['ok', 'idle'];
const GOOD_OUTCOMES = [...PLAIN_OUTCOMES, 'allowed', 'allowed_by_switch', 'remembered', 'done'];

const times = new Intl.DateTimeFormat(t('language'), { timeStyle: 'medium' });

/** @param {string} word */
function keyOf(word) {
  const key = word.replace(/^replay /, '').replace(/\W+/g, '_');
  return SAME[key] ?? key;
}

/** @param {Omit<Entry, 'at_ms'>} entry */
export function wordsOf({ command, control, outcome }) {
  const key = keyOf(command);
  return {
    deed: (control && t(`named_${key}`, control)) || t(`step_${key}`) || t('step_other'),
    outcome: PLAIN_OUTCOMES.includes(outcome) ? '' : t(`outcome_${keyOf(outcome)}`) || t('outcome_failed'),
  };
}

/**
 * @param {Entry} entry
 * @param {boolean} hasSite
 */
export function makeStep(entry, hasSite) {
  const { deed, outcome } = wordsOf(entry);
  const time = make('time', { dateTime: new Date(entry.at_ms).toISOString() }, times.format(entry.at_ms));
  const words = make('span', { className: 'grow' }, make('bdi', {}, deed));
  if (hasSite && entry.site) words.append(' ', make('bdi', { className: 'soft' }, entry.site));
  if (outcome)
    words.append(' ', make('span', { className: GOOD_OUTCOMES.includes(entry.outcome) ? 'good' : 'danger' }, outcome));
  return make('li', { className: /^(consent|person|offer) /.test(entry.command) ? 'step yours' : 'step' }, time, words);
}
