import { $, ask, save, show, t, translate } from './page.js';

async function load() {
  const parts = [];
  for (let start = 0; ;) {
    const { base64, ...about } = await ask({ op: 'read_capture', number: Number(location.hash.slice(1)), start });
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    parts.push(bytes);
    start += bytes.length;
    if (start >= about.size) return { ...about, url: URL.createObjectURL(new Blob(parts, { type: 'image/png' })) };
  }
}

translate(document);
try {
  const { url, width, height, size, title } = await load();
  show(
    $('#about'),
    [`${width} × ${height} px`, size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`, title]
      .filter(Boolean)
      .join(' · '),
  );
  Object.assign($('#picture'), { src: url, alt: title, hidden: false });
  $('#save').disabled = false;
  $('#save').addEventListener('click', () => save(url, `${title.slice(0, 80) || 'screenshot'}.png`));
} catch {
  show($('#about'), t('previewGone'));
}
