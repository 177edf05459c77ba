// An offscreen document that reads PDFs. Each is read in a worker, which a service worker cannot start, so that a file
// which takes for ever holds up nothing else.

const IDLE_MS = 120_000;

/** @type {Map<string, Uint8Array<ArrayBuffer>[]>} The parts of each file that has not been read yet. */
const files = new Map();
let idle = 0;

/**
 * Gives the pages that were read in time. `PdfText` in core/driver describes the answer.
 * @param {Blob} file
 * @param {{ ms: number, characters: number }} limits
 */
async function read(file, { ms, characters }) {
  const worker = new Worker('pdf-worker.js', { type: 'module' });
  /** @type {{ pages: unknown[], page_count?: number, stop?: string }} */
  const text = { pages: [] };
  await new Promise((resolve) => {
    /** @param {{ page?: unknown, page_count?: number, stop?: string }} news */
    const take = ({ page, ...rest }) => {
      if (page) text.pages.push(page);
      if (Object.assign(text, rest).stop || text.pages.length === text.page_count) resolve(null);
    };
    setTimeout(take, ms, { stop: 'time' });
    worker.addEventListener('error', () => take({ stop: 'broken' }));
    worker.addEventListener('message', ({ data }) => take(JSON.parse(data)));
    worker.postMessage({ file, characters }, []);
  });
  worker.terminate();
  return text;
}

chrome.runtime.onMessage.addListener(({ pdf, part, limits }, sender, respond) => {
  if (!pdf || sender.tab) return false;
  clearTimeout(idle);
  idle = setTimeout(close, IDLE_MS + (limits?.ms ?? 0));
  const parts = files.get(pdf) ?? [];
  if (limits) {
    files.delete(pdf);
    read(new Blob(parts), limits).then(respond);
  } else {
    files.set(pdf, [...parts, Uint8Array.from(atob(part), (byte) => byte.charCodeAt(0))]);
    respond(null);
  }
  return Boolean(limits);
});
