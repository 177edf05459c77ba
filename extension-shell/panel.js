// The side panel. It alone asks for pictures, so they cost nothing while it is shut or out of sight.

import { $, ask, attempt, showConnection, tabBelow, translate, watch } from './page.js';
import { WorkView } from './work.js';

const PICTURE_MS = 700;

/** @param {Record<string, unknown>} intent */
const send = (intent) => attempt(intent, $('#failure'));

/** @param {HTMLImageElement} image */
async function renew(image) {
  const { top, bottom } = (image.parentElement ?? image).getBoundingClientRect();
  if (document.hidden || bottom < 0 || top > innerHeight) return;
  const jpeg = await ask({ op: 'picture', session: image.dataset.session }).catch(() => null);
  // The last picture stays, dimmed, while the tab is with the person.
  image.classList.toggle('stale', !jpeg);
  if (jpeg) Object.assign(image, { src: `data:image/jpeg;base64,${jpeg}`, hidden: false });
}

/**
 * Renews a session's picture for as long as its card is there.
 * @param {HTMLImageElement} image
 */
async function film(image) {
  do {
    await renew(image);
    await new Promise((resolve) => setTimeout(resolve, PICTURE_MS));
  } while (image.isConnected);
}

translate(document);
const work = new WorkView($('#work'), send, film);
$('#lend').addEventListener('click', async () => send({ op: 'offer', tab: (await tabBelow())?.id }));
$('#point').addEventListener('click', async () => send({ op: 'point', tab: (await tabBelow())?.id }));
watch('panel', (/** @type {import('./work.js').Work & { connection: { state: string } }} */ view) => {
  showConnection($('#state'), view.connection.state);
  work.draw(view);
});
