// What the guard and the probe leave in the extension's isolated world.
declare var bskGuard: (() => void) | undefined;
declare var bsk: { session?: string; unmark?: () => void; dispose?: () => void } | undefined;
