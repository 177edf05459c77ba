// Running `bsk --json`, as an argument list and never through a shell.

import { spawn } from 'node:child_process';

export type Result = Record<string, unknown>;

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    hint: string,
    readonly data: { reason?: string; effect_state?: string; session_id?: string; notices?: string[] } = {},
  ) {
    const effect = {
      committed: '\neffect: the page was touched',
      unknown: '\neffect: unknown; observe before you repeat this',
    }[data.effect_state ?? ''];
    const notes = (data.notices ?? []).map((notice) => `\nnote: ${notice}`).join('');
    super(`${message}${effect ?? ''}${notes}\nhint: ${hint}\ncode: ${code}${data.reason ? ` (${data.reason})` : ''}`);
  }
}

const ADVICE =
  "install it as BrowserSkill's README says and run `bsk setup`; then restart dsh, or set this plugin's `bskPath`";

/** An abort interrupts `bsk`, which cancels the work in the browser, and the promise settles when that is over. */
export function run(program: string, words: string[], signal?: AbortSignal, env?: NodeJS.ProcessEnv): Promise<Result> {
  signal?.throwIfAborted();
  const child = spawn(program, ['--json', '--quiet', ...words], {
    env: { ...process.env, BSK_SESSION: '', ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
    windowsHide: true,
  });
  const interrupt = () => child.kill('SIGINT');
  signal?.addEventListener('abort', interrupt);
  const chunks: Buffer[] = [];
  child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
  const ended = new Promise<number | null>((resolve, reject) => {
    child.on('error', (error) =>
      reject(new Failure('not_found', `bsk cannot be started (${error.message})`, ADVICE, { reason: 'bsk_missing' })),
    );
    child.on('close', resolve);
  });
  return ended
    .finally(() => signal?.removeEventListener('abort', interrupt))
    .then((code) => {
      let result;
      try {
        result = JSON.parse(Buffer.concat(chunks).toString());
      } catch {
        signal?.throwIfAborted();
        throw new Failure('protocol_error', `${program} gave no JSON, and ended with ${code}`, ADVICE);
      }
      if (code !== 0) throw new Failure(result.code, result.message, result.hint, result.data);
      return result;
    });
}
