// Standing in for the methods of the page's own world, until the hooks end.

export const life = new AbortController();

/**
 * Puts `instead` in a method's place. It gets a function that makes the real call.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {(real: (given?: any[]) => any, given: any[], self: any) => unknown} instead
 */
export function hook(owner, name, instead) {
  const original = owner && Reflect.get(owner, name);
  if (!owner || typeof original !== 'function') return;
  const hooked = new Proxy(original, {
    apply(_, self, given) {
      const real = (passed = given) => Reflect.apply(original, self, passed);
      return life.signal.aborted ? real() : instead(real, given, self);
    },
  });
  Reflect.set(owner, name, hooked);
  life.signal.addEventListener(
    'abort',
    () => Reflect.get(owner, name) === hooked && Reflect.set(owner, name, original),
  );
}

/** @type {typeof hook} */
export function hookSetter(owner = {}, name, instead) {
  const described = Object.getOwnPropertyDescriptor(owner, name);
  if (!described) return;
  hook(described, 'set', instead);
  const [hooked, put] = [described.set, () => Reflect.defineProperty(owner, name, described)];
  put();
  life.signal.addEventListener('abort', () => Object.getOwnPropertyDescriptor(owner, name)?.set === hooked && put());
}
