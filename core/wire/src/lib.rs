//! What the CLI, the daemon and the extension say to each other. Payloads are opaque here.

mod code;
mod frame;
pub mod pairing;
mod version;

pub use frame::{DaemonStatus, Fault, Frame, FrameError, Header, Idleness, Peer, PeerStatus};
pub use version::Version;

/// The protocol that this build speaks. Any peer of the same major version may connect.
pub const PROTOCOL: Version = Version { major: 1, minor: 4 };

/// The largest frame, header included. Files travel as chunks and are not bound by it.
pub const MAX_FRAME_BYTES: usize = 16 << 20;

/// The size of one piece of a file.
pub const CHUNK_BYTES: usize = 512 << 10;

/// How many chunks a sender may have unacknowledged. It bounds the daemon's memory per call.
pub const CHUNK_WINDOW: usize = 4;

/// How often a browser pings. Chrome ends a worker that has been silent for 30 s.
pub const PING_INTERVAL_MS: u64 = 20_000;
