// Runs in the page's own world during `download`: what the page would open in a new tab loads in this one, where its
// response can be caught. It undoes itself in case the engine cannot.

(() => {
  const original = window.open;
  if ('restore' in original) return;
  const standIn = {
    get location() {
      return location;
    },
    set location(url) {
      location.assign(String(url));
    },
    focus() {},
    close() {},
  };
  /** @param {string | URL} [url] */
  const open = (url) => {
    if (url && url !== 'about:blank') location.assign(url);
    return standIn;
  };
  open.restore = () => Reflect.set(window, 'open', original);
  Reflect.set(window, 'open', open);
  setTimeout(open.restore, Number('MILLISECONDS'));
})();
