// Lets the person point at an element, with the mouse or with Tab and Enter. The page gets none of that input.
//
// It only says that they have chosen. Nothing goes to an agent until they confirm that in a page of the extension's.

(() => {
  if (globalThis.bskPointed) return;
  const pointed = (globalThis.bskPointed = new Map());
  const PRESSES = 'pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu'.split(' ');
  const CONTROLS = 'a[href],button,input,select,textarea,summary,label,[role=button],[role=link],[role=option]';
  const PLAIN = 'all:initial;position:fixed;box-sizing:border-box;pointer-events:none;';
  let life = new AbortController();

  /**
   * The element that is meant: the control around an icon, and what is inside a closed shadow root.
   * @param {(root: Document | ShadowRoot) => Element | null} find
   */
  function innermost(find) {
    let element = find(document);
    for (let root; element instanceof HTMLElement && (root = chrome.dom.openOrClosedShadowRoot(element));) {
      const inner = find(root);
      if (!inner || inner === element) break;
      element = inner;
    }
    return element?.closest(CONTROLS) ?? element;
  }

  function portClosed() {
    const [port, closed] = [chrome.runtime.connect(), new AbortController()];
    port.onDisconnect.addListener(() => closed.abort());
    life.signal.addEventListener('abort', () => port.disconnect());
    return closed.signal;
  }

  /**
   * Adds a box above everything else, until `signal` aborts.
   * @param {string} style
   * @param {AbortSignal} signal
   */
  function float(style, signal) {
    const box = Object.assign(document.createElement('bsk-picker'), { popover: 'manual' });
    box.style.cssText = PLAIN + style;
    document.documentElement.appendChild(box).showPopover();
    signal.addEventListener('abort', () => box.remove());
    return box;
  }

  /**
   * @param {number} id
   * @param {(isChosen: boolean) => void} respond
   */
  function pick(id, respond) {
    // A worker that has stopped cannot end it, and the person must get their page back.
    const signal = AbortSignal.any([life.signal, portClosed()]);
    const ring = float('outline:3px solid #f59e0b;background:#f59e0b22', signal);
    const words = 'top:12px;left:50%;translate:-50%;padding:8px 14px;border-radius:8px;background:#1d1d27;color:#fff';
    const hint = window === top ? float(`${words};font:14px system-ui,sans-serif`, signal) : null;
    hint?.setAttribute('role', 'status');
    hint?.append(chrome.i18n.getMessage('pickHint'));
    let isChosen = false;

    /** @param {Element | null} element */
    const surround = (element) => {
      const { x = -99, y = -99, width = 0, height = 0 } = element?.getBoundingClientRect() ?? {};
      if (!isChosen)
        Object.assign(ring.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    };
    /** @param {Element | null} element */
    const choose = (element) => {
      if (!element || isChosen) return;
      surround(element);
      isChosen = true;
      hint?.remove();
      pointed.set(id, new WeakRef(element));
      respond(true);
    };
    /** @param {Event} event */
    const under = (event) =>
      event instanceof MouseEvent ? innermost((root) => root.elementFromPoint(event.clientX, event.clientY)) : null;
    const focused = () => innermost((root) => root.activeElement);
    /** @type {(type: string, listener: (event: Event) => void) => void} */
    const on = (type, listener) =>
      addEventListener(type, (event) => event.isTrusted && listener(event), { capture: true, signal });
    /** @param {Event} event */
    const swallow = (event) => (event.preventDefault(), event.stopImmediatePropagation());

    surround(null);
    on('pointermove', (event) => surround(under(event)));
    on('pointerout', () => surround(null));
    on('focusin', () => surround(focused()));
    // A disabled control gets no click, so the choice is made at the release.
    on('pointerup', (event) => choose(under(event)));
    for (const type of PRESSES) on(type, swallow);
    on('keydown', (event) => {
      const { key } = /** @type {KeyboardEvent} */ (event);
      if (key !== 'Enter' && key !== 'Escape') return;
      swallow(event);
      if (key === 'Enter') choose(focused());
      else respond(false);
    });
  }

  chrome.runtime.onMessage.addListener((message, _sender, respond) => {
    if (message.op !== 'pick' && message.op !== 'unpick') return false;
    life.abort();
    life = new AbortController();
    if (message.op === 'pick') pick(message.id, respond);
    return message.op === 'pick';
  });
})();
