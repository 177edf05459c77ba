import { $, show, translate, warnOfBar, watch } from './page.js';
import { ARMING_MS, RequestForm, askerOf, headingOf } from './request.js';

const ANSWERING_KEYS = ['Tab', 'Shift', 'Enter', ' ', 'Escape'];
const SCROLLING_KEYS = /^(Arrow\w+|Page(Up|Down)|Home|End)$/;

/** @type {RequestForm | undefined} */
let form;

/** @param {import('./request.js').Request | {}} view */
function draw(view) {
  if (!('ask' in view)) return window.close();
  if (form) return;
  show($('h1'), headingOf(view.ask));
  show($('#session'), askerOf(view));
  form = new RequestForm(view, '');
  $('main').append(form.element);
  document.body.hidden = false;
}

/** The keys that went down since the keyboard was last quiet. */
let burst = { at: performance.now(), isStray: true };
addEventListener(
  'keydown',
  (event) => {
    // These answer nothing. They scroll a long text, wherever the focus is.
    if (SCROLLING_KEYS.test(event.key)) return void (event.target === form?.note || $('.words')?.focus());
    // Typing that runs on into this window stays stray until it pauses. A Tab and an Enter in it reach nothing.
    // The keys' own times count, since a busy window gets them late.
    const isStray = event.timeStamp - burst.at < ARMING_MS ? burst.isStray : !ANSWERING_KEYS.includes(event.key);
    burst = { at: event.timeStamp, isStray: isStray && event.target !== form?.note };
    if (burst.isStray) {
      event.preventDefault();
      form?.disarm();
    } else if (event.key === 'Escape' && !event.isComposing) form?.answer(false);
  },
  true,
);

translate(document);
warnOfBar($('#bar'));
watch({ prompt: Number(location.hash.slice(1)) }, draw);
