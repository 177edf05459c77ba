// What the Web UI's panel asks for. dsh's server has no origin policy of its own.

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './bsk.js';
import type { Handler } from './dsh.js';
import type { Session, Sessions } from './sessions.js';

export const PREFIX = '/browserskill';
/** However many panels watch, a session's picture is taken at most this often. */
const PICTURE_MS = 1000;

/** Another origin cannot send our header without asking first, and a name that was bound anew fails on the host. */
function isOurs({ headers }: IncomingMessage) {
  const name = headers.host?.replace(/:\d+$/, '').replace(/^\[|\]$/g, '') ?? '';
  const isSameOrigin = headers.origin === undefined || headers.origin.replace(/^https?:\/\//, '') === headers.host;
  return headers['x-browserskill'] === '1' && isSameOrigin && (name === 'localhost' || isIP(name) !== 0);
}

export function routes(sessions: Sessions): Handler {
  const pictures = new WeakMap<Session, { at: number; png: Promise<Buffer | undefined> }>();

  /** `--peek` goes round the session's queue, so it neither waits for a command nor holds one up. */
  async function take(session: Session) {
    const folder = await mkdtemp(join(tmpdir(), 'bsk-dsh-'));
    try {
      const words = [
        'screenshot',
        '--peek',
        '--timeout=3s',
        `--session=${session.id}`,
        `--out=${join(folder, 'live.png')}`,
      ];
      return await readFile(
        String((await run(sessions.program, words, undefined, { BSK_AUTO_START: '0', BSK_BROWSER_WAIT_MS: '0' })).path),
      );
    } catch (error) {
      sessions.learn(session, error);
      return undefined;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  function picture(session: Session) {
    if (Date.now() - (pictures.get(session)?.at ?? 0) > PICTURE_MS) {
      const latest = { at: Infinity, png: take(session).finally(() => (latest.at = Date.now())) };
      pictures.set(session, latest);
    }
    return pictures.get(session)?.png;
  }

  return async (request, response) => {
    const answer = (status: number, type = 'text/plain', body?: string | Buffer) =>
      void response.writeHead(status, { 'content-type': type, 'cache-control': 'no-store' }).end(body);
    if (!isOurs(request)) return answer(403);
    const live = sessions.all.filter((session) => !session.isStopped);
    const [id, what] = (request.url ?? '').slice(PREFIX.length + 1).split('/');
    if (id === 'sessions') {
      const view = ({ id: own, running, lastAction, startedAt }: Session) => ({
        id: own,
        busy: running.length > 0,
        action: running[0] ?? lastAction,
        elapsed: Date.now() - startedAt,
      });
      return answer(200, 'application/json', JSON.stringify(live.map(view)));
    }
    const session = live.find((each) => each.id === id);
    if (session && what === 'picture') {
      const png = await picture(session);
      return answer(png ? 200 : 204, 'image/png', png);
    }
    if (!session || what !== 'stop' || request.method !== 'POST') return answer(404);
    await sessions.abort(session).then(
      () => answer(204),
      (error: Error) => answer(502, 'text/plain', error.message),
    );
  };
}
