// The note to an element that the person has pointed at. Closing this window sends nothing.

import { $, attempt, show, t, translate, warnOfBar, watch } from './page.js';

/** @param {{ title: string, site: string, lends: boolean } | {}} view */
function draw(view) {
  if (!('site' in view)) return window.close();
  show($('#place'), `${view.site} · ${view.title}`);
  show($('#about'), t(view.lends ? 'pointLendsAbout' : 'pointAbout'));
  if (!document.body.hidden) return;
  document.body.hidden = false;
  $('#note').focus();
}

translate(document);
warnOfBar($('#bar'));
$('form').addEventListener('submit', (event) => {
  event.preventDefault();
  attempt({ op: 'send_point', note: $('#note').value }, $('#failure'));
});
$('#discard').addEventListener('click', () => window.close());
addEventListener('keydown', ({ key, isComposing }) => key === 'Escape' && !isComposing && window.close());
watch('note', draw);
