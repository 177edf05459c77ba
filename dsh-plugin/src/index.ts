// The plugin: the tools, the skill, and the routes of the live panel.

import { readFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { Result } from './bsk.js';
import { guide, lineOf, tools } from './catalog.js';
import type { Answer, Block, Context, Execution } from './dsh.js';
import { PREFIX, routes } from './routes.js';
import { type Config, Sessions } from './sessions.js';

export const name = 'browserskill';
export const inject = ['tools'];

const IN_DSH = `Here the commands below are the \`browser_*\` tools: use those, and not a shell. \`bsk click e3\` is \`browser_act\` with \`{"command":"click","target":"e3"}\`, and a flag such as \`--max-tokens\` is the parameter \`max_tokens\`.`;

/** An observation stays plain lines, which JSON would escape. */
function textOf(result: unknown): string {
  const { text, session_id: session, reached, notices = [] } = result as Result;
  if (typeof text !== 'string') return JSON.stringify(result);
  return [session && `session ${session}`, reached === 'timeout' && '(the page is still loading)', text, notices]
    .flat()
    .filter(Boolean)
    .join('\n');
}

/** The picture stays a file when the model takes no images, or none so large. */
async function attach(context: Context, { agent, signal }: Execution, { path, ...about }: Result): Promise<Answer> {
  const { provider, model } = { ...agent?.options, ...agent?.session.requestHeader()?.config };
  try {
    const info = provider && model ? await context.get('llm')?.resolveModelInfo(provider, model, signal) : undefined;
    const store = info?.inputModalities?.includes('image') ? context.get('attachments') : undefined;
    if (!store) throw new Error('the model takes no images');
    const image = await store.saveImage({ data: await readFile(String(path)), mediaType: 'image/png' });
    await rm(String(path));
    return { text: JSON.stringify(about), image };
  } catch (error) {
    return { text: `${JSON.stringify({ path, ...about })}\n(not attached: ${(error as Error).message})` };
  }
}

const render = (_: unknown, { text, image }: Answer): Block[] => [
  { type: 'text', text },
  ...(image ? [{ type: 'image' as const, attachment: image }] : []),
];

export function apply(context: Context, config: Config | null = {}) {
  const sessions = new Sessions(config ?? {});
  context.effect(() => () => sessions.dispose());

  for (const [index, tool] of tools.entries()) {
    context.tools.register({
      name: tool.name,
      description: index === 0 ? `${guide}\n${tool.description}` : tool.description,
      parameters: tool.input_schema,
      output: { schema: { type: 'object' }, render },
      async execute(args, execution) {
        const line = lineOf(tool, args);
        if (line.command === 'screenshot') line.flags.push('--fit');
        const result = await sessions.run(execution.agent?.session.id ?? '', line, execution.signal);
        return line.command === 'screenshot' ? attach(context, execution, result as Result) : { text: textOf(result) };
      },
    });
  }

  context.inject(['skills'], ({ skills }) => {
    const folder = new URL('skill/', import.meta.url);
    const [, head, ...body] = readFileSync(new URL('SKILL.md', folder), 'utf8').split(/^---\r?\n/m);
    skills.register({
      name: 'browser-skill',
      description: /^description: (.*)/m.exec(head)?.[1] ?? '',
      content: `${IN_DSH}\n${body.join('---\n')}`,
      source: 'bundled',
      resourceBase: { kind: 'directory', path: fileURLToPath(folder) },
    });
  });

  context.inject(['webServer'], (web) => {
    web.effect(() => web.webServer.register({ kind: 'prefix', path: PREFIX, handler: routes(sessions) }));
  });
}
