// The sessions that the plugin has started. Each belongs to one conversation, which can reach no others.

import { Failure, type Result, run } from './bsk.js';
import type { Line } from './catalog.js';

export interface Config {
  /** The program, if it is not `bsk` on the PATH. */
  bskPath?: string;
  /** The browser's id or label, when several are connected. */
  browser?: string;
  /** Open Agent Windows without taking the person's focus. */
  noFocus?: boolean;
}

export interface Session {
  id: string;
  owner: string;
  startedAt: number;
  /** The commands that are running, by name. */
  running: string[];
  lastAction: string;
  /** The person has stopped it. It is kept, so that calls go on saying so until another is started on purpose. */
  isStopped: boolean;
}

const STARTS = ['open', 'session start'];
const notFound = (message: string) =>
  new Failure('not_found', message, 'see `session list`', { reason: 'session_not_found' });
const stoppedByPerson = (id: string) =>
  new Failure(
    'user_aborted',
    `session ${id} has ended: the person stopped it`,
    'ask the person before you start another session',
    { reason: 'stopped_by_user' },
  );

export class Sessions {
  /** The latest last. */
  all: Session[] = [];
  readonly program: string;
  #life = new AbortController();
  #calls = new Set<Promise<unknown>>();
  /** Calls that come together share the session that the first one starts. */
  #starting = new Map<string, Promise<unknown>>();
  #startFlags: string[];

  constructor({ bskPath = 'bsk', browser, noFocus }: Config) {
    this.program = bskPath;
    this.#startFlags = ['--name=dsh', ...(browser ? [`--browser=${browser}`] : []), ...(noFocus ? ['--no-focus'] : [])];
  }

  #own(owner: string) {
    return this.all.filter((session) => session.owner === owner);
  }

  #send({ command, flags, positionals }: Line, signal: AbortSignal, more: string[] = []) {
    return run(this.program, [...command.split(' '), ...flags, ...more, '--', ...positionals], signal);
  }

  async #start(owner: string, line: Line, signal: AbortSignal) {
    const name = (flag: string) => flag.split('=')[0];
    const result = await this.#send(
      line,
      signal,
      this.#startFlags.filter((usual) => !line.flags.map(name).includes(name(usual))),
    );
    this.all.push({
      id: String(result.session_id),
      owner,
      startedAt: Date.now(),
      running: [],
      lastAction: line.command,
      isStopped: false,
    });
    return result;
  }

  async #choose(owner: string, line: Line, signal: AbortSignal) {
    if (!line.session && line.command !== 'session stop' && this.#own(owner).length === 0) {
      const bare = { ...line, command: 'session start', flags: [], positionals: [] };
      if (!this.#starting.has(owner))
        this.#starting.set(
          owner,
          this.#start(owner, bare, signal).finally(() => this.#starting.delete(owner)),
        );
      await this.#starting.get(owner);
    }
    const session = this.#own(owner).findLast(({ id }) => !line.session || id === line.session);
    if (!session) throw notFound(`${JSON.stringify(line.session ?? 'there')} is no session of this conversation`);
    if (session.isStopped) throw stoppedByPerson(session.id);
    return session;
  }

  async #run(owner: string, line: Line, signal: AbortSignal): Promise<unknown> {
    if (STARTS.includes(line.command)) return this.#start(owner, line, signal);
    if (line.command === 'session stop' && line.flags.includes('--all')) return this.#stop(this.#own(owner));
    if (line.command === 'session list') {
      const listed = (await this.#send(line, signal)) as unknown as Result[];
      return listed.filter((each) => this.#own(owner).some(({ id }) => id === each.session_id));
    }
    if (!line.needsSession && !line.session) return this.#send(line, signal);
    const session = await this.#choose(owner, line, signal);
    const action = [line.command, ...(line.command === 'evaluate' ? [] : line.positionals)].join(' ').slice(0, 120);
    session.running.push((session.lastAction = action));
    try {
      const result = await this.#send(line, signal, [`--session=${session.id}`]);
      if (line.command === 'session stop') this.forget(session);
      return result;
    } catch (error) {
      if (session.isStopped) throw stoppedByPerson(session.id);
      this.learn(session, error);
      throw error;
    } finally {
      session.running.splice(session.running.indexOf(action), 1);
    }
  }

  run(owner: string, line: Line, signal: AbortSignal): Promise<unknown> {
    const call = this.#run(owner, line, AbortSignal.any([signal, this.#life.signal]));
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  forget(session: Session) {
    this.all = this.all.filter((other) => other !== session);
  }

  /** Takes note if an error shows that the session has ended. */
  learn(session: Session, error: unknown) {
    if (!(error instanceof Failure) || session.isStopped) return;
    if (error.code === 'user_aborted') session.isStopped = true;
    if (error.data.reason === 'session_not_found' || error.data.reason === 'session_expired') this.forget(session);
  }

  async #stop(sessions: Session[]) {
    sessions.forEach((session) => this.forget(session));
    const ended = await Promise.allSettled(sessions.map(({ id }) => run(this.program, ['session', 'stop', id])));
    return { stopped: sessions.filter((_, index) => ended[index].status === 'fulfilled').map(({ id }) => id) };
  }

  /** The Stop button. */
  async abort(session: Session) {
    session.isStopped = true;
    await run(this.program, ['session', 'stop', session.id]).catch((error: unknown) => {
      session.isStopped = false;
      throw error;
    });
  }

  async dispose() {
    this.#life.abort();
    await Promise.allSettled(this.#calls);
    await this.#stop(this.all);
  }
}
