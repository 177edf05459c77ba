// Runs in Chrome's error page for a request that a site rule has stopped, and puts the cause in its place. The tab keeps
// its address and its history, and no page of the extension's comes into an agent's tab.

/**
 * Says whether the error page was there.
 * @param {{ language: string, heading: string, host: string, about: string, back: string }} words
 */
export function explain({ language, heading, host, about, back }) {
  if (location.protocol !== 'chrome-error:' || document.readyState !== 'complete') return false;
  /** @type {(tag: string, textContent?: string) => HTMLElement} */
  const make = (tag, textContent = '') => Object.assign(document.createElement(tag), { textContent });
  const style = `
    :root { color-scheme: light dark; background: light-dark(#f6f6fa, #17171d); color: light-dark(#1d1d27, #ececf3) }
    body { max-width: 560px; margin: 18vh auto 0; padding: 0 24px; font: 15px/1.5 system-ui, sans-serif }
    main { overflow-wrap: anywhere } :lang(ko) main { word-break: keep-all }
    h1 { margin: 4px 0; font-size: 22px }
    strong { color: light-dark(#5746e8, #9d93ff) }
    button { padding: 7px 18px; border: 1px solid #8888; border-radius: 8px; background: none; color: inherit; font: inherit }`;
  const [main, button] = [make('main'), make('button', back)];
  button.addEventListener('click', () => history.back());
  button.hidden = history.length < 2;
  main.append(make('div', 'BrowserSkill'), make('h1', heading), make('strong', host), make('p', about), button);
  document.adoptedStyleSheets = [];
  document.documentElement.lang = language;
  const viewport = Object.assign(make('meta'), { name: 'viewport', content: 'width=device-width' });
  document.head.replaceChildren(make('title', heading), viewport, make('style', style));
  document.body = make('body');
  document.body.append(main);
  return true;
}
