// The part of dsh that the plugin uses. Its own types would pull in several hundred packages.

import type { IncomingMessage, ServerResponse } from 'node:http';

interface Route {
  provider?: string;
  model?: string;
}

export interface Execution {
  signal: AbortSignal;
  agent?: { options: Route; session: { id: string; requestHeader(): { config?: Route } | undefined } };
}

export type Block = { type: 'text'; text: string } | { type: 'image'; attachment: unknown };

/** What a tool gives: text, and an attached image if there is one. */
export interface Answer {
  text: string;
  image?: unknown;
}

interface Services {
  llm: {
    resolveModelInfo(provider: string, model: string, signal: AbortSignal): Promise<{ inputModalities?: string[] }>;
  };
  attachments: { saveImage(image: { data: Uint8Array; mediaType: string }): Promise<unknown> };
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface Context {
  tools: {
    register(tool: {
      name: string;
      description: string;
      parameters: object;
      output: { schema: object; render(args: unknown, answer: Answer): Block[] };
      execute(args: unknown, execution: Execution): Promise<Answer>;
    }): () => void;
  };
  skills: {
    register(skill: {
      name: string;
      description: string;
      content: string;
      source: string;
      resourceBase: object;
    }): () => void;
  };
  webServer: { register(route: { kind: 'prefix'; path: string; handler: Handler }): () => void };
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  /** Runs `apply` whenever these services are there. */
  inject(services: string[], apply: (context: Context) => void): void;
  /** `begin` gives what ends the effect when the plugin is unloaded. */
  effect(begin: () => () => unknown): void;
}
