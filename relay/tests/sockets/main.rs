//! The daemon over real sockets, with stand-ins for the extension and the CLI.

mod calls;
mod handshake;
mod pairing;
mod support;
mod waiting;
