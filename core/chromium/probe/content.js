// The content script of a controlled tab. It works without the debugger, which is why it is apart from the probe.
//
// One frame of another extension (a password manager's menu) bars the debugger from the whole tab. While the agent
// works, such frames are lifted out of the page. They are put back for the person.

(() => {
  if (typeof globalThis.bskContent === 'function') return globalThis.bskContent();

  /** @type {Map<Element, { parent: Node, next: Node | null }>} */
  const lifted = new Map();
  const CALL_MS = 2000;
  const TELL_MS = 500;
  const WATCH = { childList: true, subtree: true, attributeFilter: ['src'] };
  const observer = new MutationObserver((records) => {
    for (const record of records) {
      if (record.type === 'attributes') lift(/** @type {Element} */ (record.target));
      for (const node of record.addedNodes) if (node instanceof HTMLElement) inspect(node, false);
    }
  });

  /** @param {Element} element */
  const shadowOf = (element) => (element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null);

  /** @param {Element} element */
  function lift(element) {
    const isForeign = element instanceof HTMLIFrameElement && element.src.startsWith('chrome-extension://');
    if (!isForeign || !element.parentNode) return;
    lifted.set(element, { parent: element.parentNode, next: element.nextSibling });
    element.remove();
  }

  /**
   * Looking into every element is slow, so it is done only when the debugger has been refused.
   * @param {Element | ShadowRoot} root
   * @param {boolean} thorough
   */
  function inspect(root, thorough) {
    const inside =
      root instanceof ShadowRoot || root.firstElementChild ? root.querySelectorAll(thorough ? '*' : 'iframe') : [];
    for (const element of root instanceof Element ? [root, ...inside] : inside) {
      lift(element);
      const shadow = shadowOf(element);
      if (!shadow) continue;
      observer.observe(shadow, WATCH);
      inspect(shadow, thorough);
    }
  }

  function putBack() {
    observer.disconnect();
    for (const [frame, { parent, next }] of lifted) {
      if (!frame.isConnected) parent.insertBefore(frame, next?.parentNode === parent ? next : null);
    }
    lifted.clear();
  }

  function giveBack() {
    dispatchEvent(new Event('bsk-off'));
    globalThis.bsk?.standDown?.();
    putBack();
  }

  let rest = new AbortController();

  /**
   * While the debugger is off the page, tells the worker of the person's input, and the person of a pause.
   * @param {'help' | 'idle' | 'paused'} why
   */
  function beginRest(why) {
    rest.abort();
    const { signal } = (rest = new AbortController());
    let toldAt = -Infinity;
    /** @param {Event & Partial<KeyboardEvent>} event The same keys count as in `hooks.js`. */
    const tell = ({ isTrusted, code, altKey, timeStamp }) => {
      const isShortcut = code !== undefined && (altKey || /^(Alt|Control|Meta|Shift)/.test(code));
      if (!isTrusted || isShortcut || timeStamp < toldAt + TELL_MS) return;
      toldAt = timeStamp;
      if (chrome.runtime?.id) chrome.runtime.sendMessage('touched').catch(() => {});
    };
    for (const type of ['pointerdown', 'keydown']) addEventListener(type, tell, { capture: true, signal });
    if (why !== 'paused' || window !== top) return;
    globalThis.bsk?.unmark?.();
    const look = { '--bsk-paused': JSON.stringify(chrome.i18n.getMessage('pausedInPage')), '--bsk-tone': '#f59e0b' };
    const sign = document.documentElement.animate([look, look], { pseudoElement: '::after', fill: 'forwards' });
    signal.addEventListener('abort', () => sign.cancel());
  }

  /**
   * Which of the selectors match here, and which of the texts are shown. A selector that is not CSS gives null.
   * @param {string[]} selectors
   * @param {string[]} texts
   */
  function check(selectors, texts) {
    /** @type {(Document | ShadowRoot)[]} */
    const roots = [document];
    for (const root of roots)
      for (const element of root.querySelectorAll('*')) roots.push(...[shadowOf(element) ?? []].flat());
    const tops = texts.length ? roots.flatMap((root) => [...root.children]) : [];
    const shown = tops
      .map((top) => (top instanceof HTMLElement && top.checkVisibility() ? top.innerText : ''))
      .join(' ');
    const squashed = shown.replace(/\s+/g, ' ');
    /** @param {string} selector */
    const exists = (selector) => {
      try {
        return roots.some((root) => root.querySelector(selector));
      } catch {
        return null;
      }
    };
    return { selectors: selectors.map(exists), texts: texts.map((text) => squashed.includes(text)) };
  }

  chrome.runtime.onMessage.addListener((message, _sender, respond) => {
    // The first answer counts, and that is the picker's to give.
    if (message.op === 'pick') return;
    if (message.op === 'rest') beginRest(message.why);
    if (message.op === 'release') rest.abort();
    if (message.op === 'lift') inspect(document.documentElement, true);
    if (['check', 'rest', 'release'].includes(message.op)) giveBack();
    if (message.op === 'unmark') globalThis.bsk?.unmark?.();
    if (message.op === 'release') globalThis.bsk?.dispose?.();
    // What a page lacks while it loads is not missing yet.
    respond(
      message.op === 'check' && document.readyState !== 'loading' ? check(message.selectors, message.texts) : null,
    );
  });
  // A page in the back-forward cache may come back after the tab has been returned, and then nobody calls. Its frames
  // cannot be put back as it leaves: that would throw the debugger off in mid-navigation.
  let uncalled = 0;
  addEventListener('pageshow', ({ persisted }) => {
    if (persisted) uncalled = setTimeout(giveBack, CALL_MS);
  });

  globalThis.bskContent = () => {
    clearTimeout(uncalled);
    rest.abort();
    observer.observe(document, WATCH);
    for (const frame of document.querySelectorAll('iframe')) lift(frame);
  };
  globalThis.bskContent();
})();
