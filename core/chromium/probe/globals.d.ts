// What the content script and the probe leave in the extension's isolated world.
declare var bskContent: (() => void) | undefined;
declare var bsk: { owner?: string; unmark?: () => void; standDown?: () => void; dispose?: () => void } | undefined;
/** The elements that the person has pointed at, by the engine's ids. */
declare var bskPointed: Map<number, WeakRef<Element>> | undefined;
/** The DevTools binding that takes what the person does while they are recorded. */
declare var bskRecord: ((json: string) => void) | undefined;
/** The DevTools binding that says that a press has reached its target, or that the page has changed by itself. */
declare var bskSignal: ((what: 'hit' | 'stirred') => void) | undefined;
/** The DevTools binding that takes what fields are called and hold. */
declare var bskFields: ((json: string) => void) | undefined;
