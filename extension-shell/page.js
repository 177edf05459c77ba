// What the extension's pages share: translation, and talking to the engine.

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
 * @param {'options' | { popup: string } | { prompt: number }} page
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
export const save = (href, download) => Object.assign(document.createElement('a'), { href, download }).click();
