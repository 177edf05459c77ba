// Puts a frame into a login page as it loads, and another in a closed shadow root when a field gets the focus.
const frame = () =>
  Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('menu.html'), className: 'vault' });

if (document.querySelector('[type=password]')) {
  document.body.append(frame());
  addEventListener('focusin', () => {
    const host = document.body.appendChild(document.createElement('vault-menu'));
    host.style = 'position: fixed; right: 0; bottom: 0';
    setTimeout(() => host.attachShadow({ mode: 'closed' }).append(frame()));
  });
}

// An offer to save the login comes as the page is left.
if (document.querySelector('.watched')) addEventListener('beforeunload', () => document.body.append(frame()));
