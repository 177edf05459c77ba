// What the guard's requests show: a scope, a change that is held, and a secret that is asked for.

import { make, t } from './page.js';
import { wordsOf } from './steps.js';

/**
 * @typedef {{ read: string[], write: string[] }} Sites
 *
 * @typedef {object} Change
 * @property {string} method
 * @property {string} path
 * @property {string} such
 * @property {[name: string, value: string][]} fields
 * @property {boolean} is_partial
 * @property {string | null} command
 * @property {string | null} control
 * @property {string | null} picture
 * @property {[number, number] | null} place
 */

/** How much larger than the card the page is drawn around the control. */
const ZOOM = 2;

/** @param {Sites} sites */
export const sitesLines = ({ read, write }) => [
  ...(write.length ? [t('mayChange', write.join(', '))] : []),
  ...(read.length ? [t('mayRead', read.join(', '))] : []),
];

/** @param {Sites} sites */
export function makeSites({ read, write }) {
  /** @type {(heading: string, all: string[]) => HTMLElement[]} */
  const group = (heading, all) =>
    all.length ? [make('dt', { className: 'soft' }, t(heading)), ...all.map((site) => make('dd', {}, site))] : [];
  return make('dl', { className: 'sites' }, ...group('readAndChange', write), ...group('onlyRead', read));
}

/** @param {Change} change */
function makePicture({ picture, place }) {
  const image = make('img', { alt: t('changePicture'), src: `data:image/jpeg;base64,${picture}` });
  const page = make('div', { className: 'page' }, image);
  const frame = make('div', { className: 'deed-picture' }, page);
  if (!place) return frame;
  const [left, top] = place.map((part) => `${100 * part}%`);
  Object.assign(page.appendChild(make('span', { className: 'ring' })).style, { left, top });
  page.style.width = `${100 * ZOOM}%`;
  const centre = () =>
    frame.scrollTo(
      place[0] * page.offsetWidth - frame.clientWidth / 2,
      place[1] * page.offsetHeight - frame.clientHeight / 2,
    );
  new ResizeObserver(centre).observe(page);
  return frame;
}

/** @param {Change} change */
export function makeChange(change) {
  const { method, path, fields, command, control } = change;
  const rows = fields.flatMap(([name, value]) => [
    make('dt', { className: 'soft', dir: 'auto' }, name),
    make('dd', { dir: 'auto' }, value),
  ]);
  const deed = command ? wordsOf({ command, control: control ?? undefined, outcome: 'ok' }).deed : '';
  return [
    make('p', { className: 'subject', dir: 'auto', hidden: !deed }, deed),
    ...(change.picture ? [makePicture(change)] : []),
    make('p', { className: 'address' }, `${method} ${path}`),
    make('p', { className: 'warning', hidden: !change.is_partial }, t('partialFields')),
    ...(rows.length ? [make('dl', { className: 'fields' }, ...rows)] : []),
  ];
}
