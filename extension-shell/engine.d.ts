// `cli/build.rs` generates engine.js from ext-wasm.

export interface Worker {
  event(name: string, argumentsJson: string): void;
  message(messageJson: string, senderJson: string): Promise<string>;
}

export interface Bindings {
  (source: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
  start(life: AbortSignal, onPanic: (message: string) => void): Promise<Worker>;
}

/** Each call gives bindings of their own, for one instance. */
export default function makeBindings(): Bindings;

/** The file of the engine that these bindings are for. */
export const WASM: string;
