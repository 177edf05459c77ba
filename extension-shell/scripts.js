// The two large scripts that run in pages.

import { hooks, probe } from './bundles.js';

export const scripts = {
  hooks: `(${hooks})()`,
  probe: `(${probe})()`,

  /**
   * Takes a tenth of the time that the same text takes through the debugger.
   * @param {number} tabId
   */
  sendProbe: (tabId) => chrome.scripting.executeScript({ target: { tabId }, func: probe, injectImmediately: true }),
};
