// A stand-in for the extension API and for the relay's socket. It has windows and tabs, and no pages.
export function install(stored) {
  const windows = [{ id: 1, type: 'normal', tabs: [{ id: 10, url: 'https://mail.test/inbox', title: 'Mail' }] }];
  let lastId = 100;
  const tabs = () =>
    windows.flatMap((window) => window.tabs.map((tab, index) => Object.assign(tab, { windowId: window.id, index })));
  const area = (data) => ({ get: async () => data, set: async (more) => void Object.assign(data, more) });
  const remove = (id) => windows.forEach((window) => (window.tabs = window.tabs.filter((tab) => tab.id !== id)));
  Object.assign(globalThis.chrome, {
    echo: { now: (...args) => args, later: async (value) => value, fail: (why) => Promise.reject(new Error(why)) },
    runtime: { getManifest: () => ({ version_name: '9.9.9' }) },
    storage: { local: area(JSON.parse(stored)), session: area({}) },
    tabs: { query: tabs, get: (id) => tabs().find((tab) => tab.id === id), remove },
    windows: {
      getAll: () => tabs() && windows.filter((window) => window.tabs.length),
      create: ({ url }) => windows[windows.push({ id: ++lastId, type: 'normal', tabs: [{ id: ++lastId, url }] }) - 1],
    },
  });
  // Engines of earlier tests have been aborted, and open no socket.
  globalThis.fetch = async () => new Response('{"version":1,"port":1,"secret":"s"}');
  let socket;
  const sent = new TransformStream({}, { highWaterMark: 100 }, { highWaterMark: 100 });
  const [writer, reader] = [sent.writable.getWriter(), sent.readable.getReader()];
  globalThis.WebSocket = class {
    constructor() {
      socket = Object.assign(this, { send: (bytes) => writer.write(bytes.slice()), close() {} });
      setTimeout(() => socket.onopen(new MessageEvent('open')));
    }
  };
  globalThis.relay = {
    say: (bytes) => socket.onmessage(new MessageEvent('message', { data: bytes.slice().buffer })),
    hear: async () => (await reader.read()).value,
  };
}
