// Runs in the page's own world during `download`: what the page would open in a new tab loads in this one, where its
// response can be caught, and what it would write through the save picker becomes a download. It undoes itself in case
// the engine cannot.

(() => {
  const [original, picker] = [window.open, Reflect.get(window, 'showSaveFilePicker')];
  if ('restore' in original) return;
  const UNWRITTEN_MS = 1500;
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

  /** @param {string} name */
  function writableFor(name) {
    let [content, place] = [new Blob(), 0];
    /** @param {number} size */
    const resized = (size) => new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
    /** @param {any} chunk */
    const write = async (chunk) => {
      const { type, data, position, size } =
        chunk?.constructor === Object ? chunk : { type: 'write', data: chunk, position: null, size: 0 };
      place = position ?? place;
      if (type === 'truncate') [content, place] = [resized(size), Math.min(place, size)];
      if (type !== 'write') return;
      const piece = new Blob([data]);
      content = new Blob([resized(place), piece, content.slice((place += piece.size))]);
    };
    const close = async () =>
      Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name }).click();
    return Object.assign(new WritableStream({ write, close }), {
      write,
      close,
      seek: (/** @type {number} */ position) => write({ type: 'seek', position }),
      truncate: (/** @type {number} */ size) => write({ type: 'truncate', size }),
    });
  }

  const save = async ({ suggestedName: name = '' } = {}) => {
    const granted = async () => 'granted';
    const unwritten = setTimeout(() => dispatchEvent(new Event('bsk-unwritten')), UNWRITTEN_MS);
    const createWritable = async () => (clearTimeout(unwritten), writableFor(name));
    return { kind: 'file', name, createWritable, queryPermission: granted, requestPermission: granted };
  };
  /** @type {(open: unknown, save: unknown) => void} */
  const put = (open, save) => void Object.assign(window, { open }, picker && { showSaveFilePicker: save });
  open.restore = () => Object.is(window.open, open) && put(original, picker);
  put(open, save);
  setTimeout(open.restore, Number('MILLISECONDS'));
})();
