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
 * Draws the view model now and whenever it changes.
 * @template View
 * @param {number | null} ticket A prompt's, or null for the popup.
 * @param {(view: View) => void} draw
 */
export async function watch(ticket, draw) {
  for (let seen = null; ;) {
    try {
      draw((seen = await ask({ op: 'watch', ticket, seen })));
    } catch {
      // The worker is starting again.
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }
}
