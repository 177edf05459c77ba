// The Web UI's live panel. dsh loads this as a classic script, and hands it React.

interface Live {
  id: string;
  busy: boolean;
  action: string;
  elapsed: number;
}

interface React {
  createElement(type: unknown, props?: object | null, ...children: unknown[]): unknown;
  useState<T>(first: T): [T, (next: T) => void];
  useEffect(effect: () => () => void, inputs: unknown[]): void;
}

interface Slots {
  inject(slot: string, fill: () => unknown): void;
  register(entry: { name: string; id: string }, component: () => unknown): unknown;
}

declare const __ModuleLoader__: {
  load(module: { id: string; factory(require: (name: 'react') => React): object }): void;
};

__ModuleLoader__.load({
  id: 'browserskill-dsh-plugin',
  factory(require) {
    const { createElement: h, useEffect, useState } = require('react');
    const POLL_MS = 1000;
    const WORDS = {
      en: { session: 'Browser', stop: 'Stop', picture: 'What the browser shows', idle: 'Last:' },
      zh: { session: '浏览器', stop: '停止', picture: '浏览器当前画面', idle: '上一步：' },
      ko: { session: '브라우저', stop: '중지', picture: '브라우저 화면', idle: '마지막:' },
    };
    const words = WORDS[navigator.language.slice(0, 2) as 'en'] ?? WORDS.en;
    const CSS = `
      .bsk-panel { position: absolute; top: 64px; right: 16px; width: 300px; max-height: 60%; overflow: auto; pointer-events: auto; display: grid; gap: 8px; font-size: 12px }
      .bsk-panel details { min-width: 0; border: 1px solid var(--dsw-alias-border-l3); border-radius: 10px; overflow: hidden; background: var(--dsw-alias-bg-base); color: var(--dsw-alias-label-primary) }
      .bsk-panel summary { padding: 8px 10px; font-weight: 600; cursor: pointer }
      .bsk-panel time { float: right; font-weight: 400; font-variant-numeric: tabular-nums; color: var(--dsw-alias-label-secondary) }
      .bsk-panel img { display: block; width: 100%; max-height: 240px; object-fit: cover; object-position: top; border-block: 1px solid var(--dsw-alias-border-l2) }
      .bsk-panel footer { display: flex; align-items: center; gap: 8px; padding: 8px 10px }
      .bsk-panel output { flex: 1; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; color: var(--dsw-alias-label-secondary) }
      .bsk-panel .busy { color: light-dark(#5746e8, #9d93ff); font-weight: 600 }
      .bsk-panel button { padding: 4px 12px; border: 1px solid var(--dsw-alias-border-l3); border-radius: 8px; background: none; color: light-dark(#c0262d, #ff8f8f); font: inherit; font-weight: 600; cursor: pointer }`;

    const call = (path: string, method = 'GET') =>
      fetch(`/browserskill/${path}`, { method, headers: { 'x-browserskill': '1' } });

    /** Runs `look` again and again while the page is in view, never twice at once. */
    function usePolling(look: () => Promise<void>, isOn = true) {
      useEffect(() => {
        let isOver = !isOn;
        void (async () => {
          for (; !isOver; await new Promise((resolve) => setTimeout(resolve, POLL_MS)))
            if (!document.hidden) await look().catch(() => {});
        })();
        return () => (isOver = true);
      }, [isOn]);
    }

    function Card({ id, busy, action, elapsed }: Live) {
      const [[picture, setPicture], [isOpen, setOpen], [failure, setFailure]] = [
        useState(''),
        useState(true),
        useState(''),
      ];
      usePolling(async () => {
        const answer = await call(`${id}/picture`);
        if (answer.status === 200) setPicture(URL.createObjectURL(await answer.blob()));
      }, isOpen);
      useEffect(() => () => URL.revokeObjectURL(picture), [picture]);
      const stop = async () => setFailure(await (await call(`${id}/stop`, 'POST')).text());
      const seconds = Math.floor(elapsed / 1000);
      return h(
        'details',
        { open: isOpen, onToggle: (event: Event) => setOpen((event.target as HTMLDetailsElement).open) },
        h(
          'summary',
          null,
          `${words.session} · ${id}`,
          h('time', null, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`),
        ),
        picture && h('img', { src: picture, alt: words.picture }),
        h(
          'footer',
          null,
          h(
            'output',
            { className: busy ? 'busy' : '', title: failure },
            failure || (busy ? action : `${words.idle} ${action}`),
          ),
          h('button', { onClick: stop }, words.stop),
        ),
      );
    }

    function Panel() {
      const [sessions, setSessions] = useState<Live[]>([]);
      usePolling(async () => setSessions(await (await call('sessions')).json()));
      return h(
        'aside',
        { className: 'bsk-panel' },
        h('style', null, CSS),
        sessions.map((session) => h(Card, { ...session, key: session.id })),
      );
    }

    return {
      inject: ['slots'],
      apply({ slots }: { slots: Slots }) {
        slots.inject('shell.overlay', () => slots.register({ name: 'shell.overlay', id: 'browserskill' }, Panel));
      },
    };
  },
});
