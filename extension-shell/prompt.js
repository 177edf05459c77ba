import { $, ask, show, t, translate, watch } from './page.js';

/**
 * @typedef {object} View
 * @property {{ kind: keyof typeof BUTTONS, site?: string, title: string | null, prompt?: string, scripted?: boolean }} [ask]
 * @property {string} session
 * @property {string | null} name
 * @property {number} deadline
 */

/** How long the window must have been left in peace before it takes a yes. */
const ARMING_MS = 600;
const BUTTONS = { borrow: ['allow', 'deny'], site: ['allow', 'deny'], help: ['done', 'cancel'], record: ['finish'] };
const ticket = Number(location.hash.slice(1));
let [arming, deadline] = [0, 0];

/** The window appears while the person is typing or clicking elsewhere. None of that may count as an answer. */
function disarm() {
  $('#yes').disabled = true;
  clearTimeout(arming);
  arming = setTimeout(() => ($('#yes').disabled = false), ARMING_MS);
}

/** @param {boolean} yes */
const answer = (yes) => ask({ op: 'answer', ticket, yes, note: $('#note').value });

function tick() {
  const left = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
  show($('#countdown'), t('timeLeft', `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`));
}

/** @param {View} view */
function draw({ ask: request, session, name, deadline: due }) {
  if (!request) return window.close();
  const [yes, no] = BUTTONS[request.kind];
  show($('h1'), t(`${request.kind}Heading`));
  show($('#session'), [t('session', session), name].filter(Boolean).join(' · '));
  show($('#site'), request.site);
  show($('#subject'), request.title?.slice(0, 200));
  show($('#text'), request.prompt);
  show($('#about'), t(`${request.kind}About`));
  show($('#yes'), t(yes));
  show($('#no'), no && t(no));
  $('.card').hidden = !(request.site || request.prompt);
  $('#scripted').hidden = !request.scripted;
  $('#noting').hidden = request.kind !== 'help';
  if (document.body.hidden) disarm();
  document.body.hidden = false;
  deadline = due;
  tick();
}

/** The keys that went down since the keyboard was last quiet. */
let burst = { at: performance.now(), isStray: true };
addEventListener(
  'keydown',
  (event) => {
    // Typing that runs on into this window stays stray until it pauses. A Tab and an Enter in it reach nothing.
    // The keys' own times count, since a busy window gets them late.
    const isStray =
      event.timeStamp - burst.at < ARMING_MS
        ? burst.isStray
        : !['Tab', 'Shift', 'Enter', ' ', 'Escape'].includes(event.key);
    const isNoting = event.target === $('#note');
    burst = { at: event.timeStamp, isStray: isStray && !isNoting };
    if (burst.isStray) {
      event.preventDefault();
      disarm();
    } else if (event.key === 'Escape' && !event.isComposing) answer(false);
  },
  true,
);

translate(document);
$('#yes').addEventListener('click', () => answer(true));
$('#no').addEventListener('click', () => answer(false));
setInterval(tick, 250);
watch({ prompt: ticket }, draw);
