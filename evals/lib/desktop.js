// The person's real mouse and keyboard, in a headed world.

import { execFileSync } from 'node:child_process';
import { until } from './until.js';

/** Runs in a page. Gives an element's middle in the viewport, and what is known of where that is on the screen. */
function locate(selector) {
  const element = document.querySelector(selector);
  if (!element || element.disabled || !element.checkVisibility()) return null;
  element.scrollIntoView({ block: 'nearest' });
  const { x, y, width, height } = element.getBoundingClientRect();
  const middle = { x: x + width / 2, y: y + height / 2 };
  // Only a real event tells where the viewport is, below the browser's bars.
  window.onpointermove = (event) => {
    window.viewportCorner = { x: event.screenX - event.clientX, y: event.screenY - event.clientY };
    window.hovered = element.contains(event.target);
  };
  const corner = window.viewportCorner ?? { x: screenX, y: screenY + outerHeight - innerHeight };
  return { x: Math.round(corner.x + middle.x), y: Math.round(corner.y + middle.y), isHovered: window.hovered };
}

/** Runs in a page. Chrome's bar slides into the extension's new windows, so there a click that misses is stopped. */
function watchClick(selector) {
  if (location.protocol !== 'chrome-extension:') return false;
  window.landing = null;
  const see = (event) => {
    window.landing = event.target.closest(selector) ? 'hit' : 'missed';
    if (window.landing === 'hit') return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener('click', see, { capture: true, once: true });
  return true;
}

export class Desktop {
  constructor(world) {
    this.world = world;
  }

  xdotool(...args) {
    return String(execFileSync('xdotool', args.map(String), { env: this.world.home.env })).trim();
  }

  /** The title of the window that has the focus. */
  focused() {
    try {
      return this.xdotool('getactivewindow', 'getwindowname');
    } catch {
      return '';
    }
  }

  awaitFocus(title) {
    return until(() => this.focused().startsWith(title));
  }

  /** Moves the pointer until the page says that it is over the element, which must be in sight, and clicks. */
  async click(view, selector, button = 1) {
    await view.evaluate('window.hovered = false');
    let nudge = 0;
    await until(async () => {
      const at = await view.evaluate(`(${locate})(${JSON.stringify(selector)})`);
      if (at && !at.isHovered) this.xdotool('mousemove', at.x + (nudge ^= 1), at.y);
      return at?.isHovered;
    });
    const isWatched = await view.evaluate(`(${watchClick})(${JSON.stringify(selector)})`);
    this.xdotool('click', button);
    const landing = () => view.evaluate('window.landing').catch(() => 'the window has closed');
    if (isWatched && (await until(landing)) === 'missed') await this.click(view, selector, button);
  }

  type(text) {
    this.xdotool('type', '--delay', 20, text);
  }

  key(...keys) {
    this.xdotool('key', ...keys);
  }
}
