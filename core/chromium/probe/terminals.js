// xterm.js draws its rows as elements or paints them on a canvas. `models.js` gets the text of the second kind.

/** @param {Element} element */
export const terminalField = (element) =>
  element.classList.contains('xterm') ? element.querySelector('textarea.xterm-helper-textarea') : null;

/**
 * Null if its rows are painted.
 * @param {Element} terminal
 */
export function terminalScreen(terminal) {
  const rows = terminal.querySelector('.xterm-rows') ?? terminal.querySelector('.xterm-accessibility-tree');
  const lines = rows && [...rows.children].map((row) => row.textContent.replaceAll('\u00a0', ' ').trimEnd());
  return lines && lines.join('\n').trimEnd();
}
