// The wire protocol by hand, for tests that must say what `bsk` and the extension never would.
import { createHmac } from 'node:crypto';
import { on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';

export const EXTENSION = 'chrome-extension://kiehhknhjcjfmjipdiebkbomppilligi';

export const encode = (header, payload = '') => Buffer.from(`${JSON.stringify(header)}\n${payload}`);

export function decode(bytes) {
  const end = bytes.indexOf('\n');
  return { ...JSON.parse(bytes.subarray(0, end)), payload: String(bytes.subarray(end + 1)) };
}

const length = (size) => Buffer.from(Uint32Array.of(size).buffer).reverse();

export function proof({ secret, port }, role, browserNonce, relayNonce) {
  const mac = createHmac('sha256', secret);
  for (const part of [`bsk ${role}`, String(port), browserNonce, relayNonce])
    mac.update(length(part.length)).update(part);
  return mac.digest('hex');
}

export const pairingOf = async (bsk) =>
  JSON.parse(readFileSync(join(await bsk.text('extension', 'path'), 'pairing.json')));

/** Sends bytes to the daemon's socket as one frame, and gives the frame that comes back. */
export async function exchange(home, bytes, announced = bytes.length) {
  const socket = connect(join(home.env.BSK_HOME, 'daemon.sock'));
  socket.write(Buffer.concat([length(announced), bytes]));
  let received = Buffer.alloc(0);
  for await (const data of socket) {
    received = Buffer.concat([received, data]);
    if (received.length >= 4 + received.readUInt32BE()) break;
  }
  return decode(received.subarray(4));
}

/** A WebSocket with `next()`, which gives the next frame, or null once it has closed. */
export function framed(socket) {
  const messages = on(socket, 'message', { close: ['close'] });
  return Object.assign(socket, {
    say: (header, payload) => socket.send(encode(header, payload)),
    async next() {
      const { value } = await messages.next().catch(() => ({}));
      return value ? decode(value[0]) : null;
    },
  });
}

/** Connects as an extension would. Gives the socket, with the relay's last word of the handshake as `answer`. */
export async function dial(
  pairing,
  { protocol = '1.3', id = '0badc0de', addresses = [], details = {}, key, origin = EXTENSION } = {},
) {
  const socket = framed(new WebSocket(`ws://127.0.0.1:${pairing.port}/`, { origin }));
  await once(socket, 'open');
  socket.say({ type: 'hello', protocol, nonce: 'n', key });
  socket.answer = await socket.next();
  if (socket.answer?.type !== 'challenge') return socket;
  socket.say({ type: 'proof', proof: proof(pairing, 'browser', 'n', socket.answer.nonce) });
  socket.answer = await socket.next();
  socket.say({ type: 'announce', id, addresses: [`browser:${id}`, ...addresses], busy: false, details });
  return socket;
}
