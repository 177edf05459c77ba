// What a build declares: its commands and flags, their JSON Schemas, and the tools of MCP and dsh.

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const section = (help, title) => help.split('\n\n').find((part) => part.startsWith(`${title}:`)) ?? '';

/** Each command with its positionals, and its flags like `--button=` or `--button=left`. */
async function commandsOf(bsk, path = []) {
  const help = await bsk.text(...path, '--help');
  const flags = section(help, 'Options')
    .split(/\n(?= {2,6}-)/)
    .flatMap((entry) => {
      const [, names, value] = entry.match(/^ +((?:-\w, )?--[\w-]+)(?:\.\.\.)?( <)?/) ?? [];
      const listed = (label) => entry.replace(/\s+/g, ' ').match(`\\[${label}: (.*?)\\]`)?.[1].split(', ') ?? [];
      const spellings = [...(names?.split(', ') ?? []), ...listed('alias')];
      return spellings.flatMap((name) =>
        value ? ['', ...listed('possible values')].map((each) => `${name}=${each}`) : name,
      );
    });
  const positionals = section(help, 'Arguments').match(/^ {2}[[<]/gm)?.length ?? 0;
  const all = { [['bsk', ...path].join(' ')]: { positionals, flags } };
  for (const [, name] of section(help, 'Commands').matchAll(/^ {2}(?!help)([a-z-]+)/gm))
    Object.assign(all, await commandsOf(bsk, [...path, name]));
  return all;
}

/** A JSON Schema as lines like `.a.b: string`, `.a.b = word` and `.a.b is required`. */
function lines(schema, path = '') {
  if (typeof schema !== 'object') return [];
  const { type = [], enum: words = [], properties = {}, required = [], items, anyOf = [], oneOf = [] } = schema;
  return [
    ...[type].flat().map((each) => `${path}: ${each}`),
    ...[...words, schema.const].filter(Boolean).map((word) => `${path} = ${word}`),
    ...required.map((name) => `${path}.${name} is required`),
    ...Object.entries(properties).flatMap(([name, inner]) => [`${path}.${name}`, ...lines(inner, `${path}.${name}`)]),
    ...lines(items, `${path}[]`),
    ...[...anyOf, ...oneOf].flatMap((inner) => lines(inner, path)),
  ];
}

/** A tool's arguments, and which of them each of its commands takes. */
const toolsOf = (tools) =>
  Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [
      name,
      [
        ...lines(inputSchema),
        ...[...description.matchAll(/^([a-z -]+)\((.*?)\)/gm)].flatMap(([, command, names]) =>
          names.split(',').map((each) => `${command}(${each})`),
        ),
      ],
    ]),
  );

async function mcpTools(home) {
  const client = new Client({ name: 'compatibility', version: '1' });
  await client.connect(new StdioClientTransport({ command: home.program, args: ['mcp'], env: home.env }));
  return (await client.listTools().finally(() => client.close())).tools;
}

/** `dshTools` is the text of the build's `dsh-plugin/src/tools.json`. */
export async function surfaceOf(home, dshTools) {
  const bsk = home.with({});
  const schemas = (await bsk.json('schema')).commands;
  const byName = (part) => Object.fromEntries(schemas.map((command) => [command.name, lines(command[part])]));
  return {
    commands: await commandsOf(bsk),
    params: byName('params'),
    results: byName('result'),
    mcp: toolsOf(await mcpTools(home)),
    dsh: toolsOf(JSON.parse(dshTools).tools),
  };
}

/** What a program that was written against `released` would miss in `present`. */
export function breaks(released, present) {
  const found = [];
  const lacks = (where, wanted, given) =>
    found.push(...wanted.filter((line) => !given?.includes(line)).map((line) => `${where} lacks ${line}`));
  for (const [name, { positionals, flags }] of Object.entries(released.commands)) {
    lacks(name, flags, present.commands[name]?.flags);
    if (present.commands[name]?.positionals < positionals) found.push(`${name} takes fewer positionals`);
  }
  const isDemand = (line) => line.endsWith(' is required');
  for (const part of ['params', 'mcp', 'dsh'])
    for (const [name, old] of Object.entries(released[part])) {
      const now = present[part][name];
      lacks(
        `${part} ${name}`,
        old.filter((line) => !isDemand(line)),
        now,
      );
      // A new argument may have required fields of its own.
      const isKnown = (line) => ['', ...old].includes(line.replace(/(\[\])?\.\w+ is required$/, ''));
      const demands = now?.filter((line) => isDemand(line) && isKnown(line) && !old.includes(line)) ?? [];
      found.push(...demands.map((line) => `${part} ${name}: ${line} now`));
    }
  for (const [name, old] of Object.entries(released.results))
    lacks(`the result of ${name}`, old, present.results[name]);
  return found;
}
