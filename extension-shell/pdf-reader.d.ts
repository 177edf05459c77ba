// `cli/build.rs` generates pdf-reader.js from pdf-reader.

export interface Bindings {
  (source: { module_or_path: Promise<Response> }): Promise<unknown>;
  read(bytes: Uint8Array, report: (json: string) => boolean): void;
}

export default function makeBindings(): Bindings;

export const WASM: string;
