// `cli/build.rs` generates bundles.js from core/chromium/probe. These functions run in pages, and never in the worker.

export function hooks(): void;

/** Leaves `bskProbe`, which installs the probe. */
export function probe(): void;
