// The two large scripts that run in pages.

import { hooks, probe } from './bundles.js';

export const scripts = {
  hooks: `(${hooks})()`,
  probe: `(${probe})()`,

  /**
   * Quicker than through the debugger, where the browser would write all the text anew as JSON.
   * @param {number} tabId
   */
  sendProbe: (tabId) => chrome.scripting.executeScript({ target: { tabId }, func: probe, injectImmediately: true }),
};
