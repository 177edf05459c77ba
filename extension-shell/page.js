// What the extension's pages share: translation, and talking to the engine.

const MAX_TITLE_BAR_PX = 50;

/**
 * @param {string} key
 * @param {...(string | number)} values
 */
export const t = (key, ...values) => chrome.i18n.getMessage(key, values.map(String));

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export const $ = (selector, root = document) => /** @type {HTMLInputElement} */ (root.querySelector(selector));

/**
 * Makes an element. A string among its children becomes text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {ParentNode} root */
export function translate(root) {
  document.documentElement.lang = t('language');
  for (const element of root.querySelectorAll('[data-t]'))
    element.textContent = t(element.getAttribute('data-t') ?? '');
  for (const element of root.querySelectorAll('[data-t-placeholder]'))
    element.setAttribute('placeholder', t(element.getAttribute('data-t-placeholder') ?? ''));
}

/**
 * Sets an element's text, and hides it when there is none. Text from pages and agents goes nowhere else.
 * @param {HTMLElement} element
 * @param {string | null | undefined | false} text
 */
export function show(element, text) {
  element.hidden = !text;
  if (element.textContent !== (text || '')) element.textContent = text || '';
}

/**
 * @param {HTMLElement} element
 * @param {string} state
 */
export function showConnection(element, state) {
  element.className = `soft ${state}`;
  show(element, t(['connected', 'off'].includes(state) ? state : 'notConnected'));
}

/**
 * What a session is called. Those that the engine names itself are called so in the person's language.
 * @param {string} id
 * @param {string | null | undefined} name
 */
export const nameOf = (id, name) =>
  name === 'record' || name === 'replay' ? t(`${name}Session`) : name || t('session', id);

/**
 * Shows the time that is left, for as long as the element is in the page.
 * @param {HTMLElement} element
 * @param {number} deadline
 */
export function countDown(element, deadline) {
  const left = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
  show(element, t('timeLeft', `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`));
  setTimeout(() => element.isConnected && countDown(element, deadline), 250);
}

/**
 * Chrome's debugging bar comes into our small windows too, where its Cancel looks like ours. No API tells whether it is
 * there, but it takes more room than a title bar.
 * @param {HTMLElement} warning
 */
export function warnOfBar(warning) {
  const follow = () => (warning.hidden = outerHeight - innerHeight < MAX_TITLE_BAR_PX);
  addEventListener('resize', follow);
  follow();
}

/** The tab that the popup or the panel is over. Opened as a page of its own, it means the page that was used last. */
export async function tabBelow() {
  const own = await chrome.tabs.getCurrent();
  const tabs = await chrome.tabs.query(own ? {} : { active: true, currentWindow: true });
  const others = tabs.filter(({ id }) => id !== own?.id);
  return others.sort((one, other) => (other.lastAccessed ?? 0) - (one.lastAccessed ?? 0)).at(0);
}

/**
 * @param {Record<string, unknown>} intent
 * @returns {Promise<any>}
 */
export async function ask(intent) {
  const answer = await chrome.runtime.sendMessage(intent);
  if (!answer || 'error' in answer) throw new Error(answer?.error ?? 'the engine restarted');
  return answer.ok;
}

/**
 * Sends an intent, and says whether it was taken. If not, `alert` says why, in the words for the engine's reason.
 * @param {Record<string, unknown>} intent
 * @param {HTMLElement} alert
 */
export async function attempt(intent, alert) {
  try {
    await ask(intent);
    show(alert, null);
    return true;
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const known = /^\w+$/.test(message) && t(`error_${message}`);
    show(alert, known || t(String(intent.op).startsWith('set') ? 'notSaved' : 'failed', message));
    alert.scrollIntoView({ block: 'nearest' });
    return false;
  }
}

/**
 * Takes a row out of its list. Under the pointer it leaves a dimmed copy until the pointer has left the list, so that
 * the second half of a double click meets no other button.
 * @param {HTMLElement} row
 */
export function removeRow(row) {
  const list = row.parentElement;
  if (!list?.matches(':hover')) return row.remove();
  for (const element of [row, ...row.querySelectorAll('[id]')]) element.removeAttribute('id');
  delete row.dataset.host;
  row.inert = true;
  list.addEventListener('pointerleave', () => row.remove(), { once: true });
}

/**
 * Draws the view model now and whenever it changes.
 * @template View
 * @param {'options' | 'panel' | 'note' | { popup: string } | { prompt: number }} page
 * @param {(view: View) => void} draw
 */
export async function watch(page, draw) {
  for (let seen = null; ;) {
    try {
      draw((seen = await ask({ op: 'watch', page, seen })));
    } catch {
      // The worker is starting again.
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
}

/**
 * @param {string} href
 * @param {string} download The file's name.
 */
export const save = (href, download) => make('a', { href, download }).click();
