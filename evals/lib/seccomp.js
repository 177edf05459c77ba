// Seccomp programs for bubblewrap, as the sandboxes of agent hosts have them.

const [LOAD, EQUALS, RETURN, EPERM, ALLOW] = [0x20, 0x15, 0x06, 0x50001, 0x7fff0000];
const { socket, connect, bind, listen } = {
  x64: { socket: 41, connect: 42, bind: 49, listen: 50 },
  arm64: { socket: 198, connect: 203, bind: 200, listen: 201 },
}[process.arch];

/** Each step is a code, how many steps a failed comparison skips, and a value. */
const compile = (steps) =>
  Buffer.from(Uint32Array.from(steps.flatMap(([code, skip, value]) => [code | (skip << 24), value])).buffer);

/** `socket(AF_UNIX, …)` fails. */
export const NO_UNIX_SOCKETS = compile([
  [LOAD, 0, 0],
  [EQUALS, 3, socket],
  [LOAD, 0, 16],
  [EQUALS, 1, 1],
  [RETURN, 0, EPERM],
  [RETURN, 0, ALLOW],
]);

/** `connect`, `bind` and `listen` fail, as in Codex's default sandbox. */
export const NO_SOCKETS = compile([
  [LOAD, 0, 0],
  ...[connect, bind, listen].flatMap((call) => [
    [EQUALS, 1, call],
    [RETURN, 0, EPERM],
  ]),
  [RETURN, 0, ALLOW],
]);
