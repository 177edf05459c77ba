// The activity log on the options page: a story for each session, the latest first.

import { $, ask, make, nameOf, t } from './page.js';
import { makeStep, wordsOf } from './steps.js';

/** @typedef {import('./steps.js').Entry} Entry */

const dates = new Intl.DateTimeFormat(t('language'), { dateStyle: 'medium', timeStyle: 'short' });
/** @type {Entry[]} */
let entries = [];
/** The stories that the person has folded. */
const folded = new Set();

/** @param {Entry} entry */
const whoOf = ({ name, session_id: id }) => (id ? nameOf(id, name) : t('noSession'));

/** @param {Entry[]} story */
function makeStory(story) {
  const [{ session_id: id, at_ms: began }, named] = [story[0], story.find(({ name }) => name)];
  const sites = [...new Set(story.flatMap(({ site }) => site ?? []))];
  const facts = [named && id, dates.format(began), sites.slice(0, 3).join(', ') + (sites.length > 3 ? '…' : '')];
  const summary = make(
    'summary',
    {},
    make('strong', { dir: 'auto' }, whoOf(named ?? story[0])),
    ' ',
    make('span', { className: 'soft' }, facts.filter(Boolean).join(' · ')),
  );
  const steps = story.map((entry, index) => makeStep(entry, entry.site !== story[index - 1]?.site));
  const details = make(
    'details',
    { className: 'card story', open: !folded.has(id) },
    summary,
    make('ul', { className: 'steps' }, ...steps),
  );
  details.addEventListener('toggle', () => (details.open ? folded.delete(id) : folded.add(id)));
  summary.dataset.session = id ?? '';
  return details;
}

export function drawStories() {
  const wanted = $('#filter').value.toLocaleLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Entry} entry */
  const matches = (entry) => {
    const text = [whoOf(entry), entry.session_id, entry.site, ...Object.values(wordsOf(entry))].join(' ');
    return wanted.every((word) => text.toLocaleLowerCase().includes(word));
  };
  const stories = [...Map.groupBy(entries.filter(matches), (entry) => entry.session_id).values()];
  stories.sort((one, other) => (other.at(-1)?.at_ms ?? 0) - (one.at(-1)?.at_ms ?? 0));
  const focused = document.activeElement?.getAttribute('data-session');
  $('#stories').replaceChildren(...stories.map(makeStory));
  $(`summary[data-session="${focused}"]`)?.focus({ preventScroll: true });
  $('#filter').hidden = $('#export').disabled = $('#clear').disabled = entries.length === 0;
  $('#no-activity').hidden = stories.length > 0;
  $('#no-activity').textContent = t(entries.length ? 'noMatch' : 'noActivity');
}

export async function drawActivity() {
  entries = await ask({ op: 'read_activity', readable: true });
  drawStories();
}
