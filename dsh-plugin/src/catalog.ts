// The tools that `./x gen` writes from the command catalog, and turning a call to one into a command line.

import { readFileSync } from 'node:fs';
import { Failure } from './bsk.js';

export interface Tool {
  name: string;
  description: string;
  input_schema: object;
  default: string;
  /** A flag ends in `=` if it takes a value. A positional's is empty, and they are listed in their order. */
  commands: Record<string, { needs_session: boolean; flags: Record<string, string> }>;
}

export interface Line {
  command: string;
  needsSession: boolean;
  session: unknown;
  flags: string[];
  positionals: string[];
}

export const { guide, tools }: { guide: string; tools: Tool[] } = JSON.parse(
  readFileSync(new URL('tools.json', import.meta.url), 'utf8'),
);

const invalid = (message: string, hint: string) =>
  new Failure('invalid_params', message, hint, { reason: 'bad_argument' });

/** Values are joined to their flags and positionals are kept apart, so that no value can pass for a flag. */
export function lineOf(tool: Tool, args: unknown): Line {
  const { command = tool.default, session, ...given } = Object(args);
  if (!Object.hasOwn(tool.commands, command))
    throw invalid(
      `${tool.name} has no command ${JSON.stringify(command)}`,
      `use one of: ${Object.keys(tool.commands).join(', ')}`,
    );
  const form = tool.commands[command];
  const line: Line = {
    command: String(command),
    needsSession: form.needs_session,
    session,
    flags: [],
    positionals: [],
  };
  const place = (name: string) => Object.keys(form.flags).indexOf(name);
  const entries = Object.entries(given).filter(([, value]) => value !== null);
  for (const [name, values] of entries.sort(([a], [b]) => place(a) - place(b))) {
    if (!Object.hasOwn(form.flags, name))
      throw invalid(`${command} takes no ${JSON.stringify(name)}`, `it takes: ${Object.keys(form.flags).join(', ')}`);
    const flag = form.flags[name];
    for (const value of name === 'body' ? [values] : [values].flat()) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      if (flag === '') line.positionals.push(text);
      else if (flag.endsWith('=')) line.flags.push(flag + text);
      else if (typeof value !== 'boolean') throw invalid(`${name} is ${text}`, 'give true or false');
      else if (value) line.flags.push(flag);
    }
  }
  return line;
}
