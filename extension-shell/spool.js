// Keeps the pieces of a video on disk while it is recorded. Each file is a cache.

/** @param {number} index A cache takes only web addresses as its keys. */
const keyOf = (index) => `https://spool.invalid/${index}`;

export const spool = {
  /** @type {(file: string, index: number, piece: string) => Promise<void>} */
  put: async (file, index, piece) => (await caches.open(file)).put(keyOf(index), new Response(piece)),

  /** @type {(file: string, index: number) => Promise<string>} */
  async get(file, index) {
    const piece = await caches.match(keyOf(index), { cacheName: file });
    if (!piece) throw new Error('a piece of the file has been deleted');
    return piece.text();
  },

  /** @param {string[]} files */
  async keepOnly(files) {
    for (const name of await caches.keys()) if (!files.includes(name)) await caches.delete(name);
  },
};
