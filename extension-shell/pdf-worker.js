// Runs the PDF reader on one file, and passes on what it reports.

import makeBindings, { WASM } from './pdf-reader.js';

/** @param {string} news */
const tell = (news) => postMessage(news, {});

addEventListener('message', async ({ data: { file, characters } }) => {
  let left = characters;
  try {
    const bindings = makeBindings();
    await bindings({ module_or_path: fetch(WASM) });
    bindings.read(new Uint8Array(await file.arrayBuffer()), (news) => {
      tell((left -= news.length) < 0 ? '{"stop":"size"}' : news);
      return left >= 0;
    });
  } catch {
    tell('{"stop":"broken"}');
  }
});
