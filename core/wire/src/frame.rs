//! A frame is one line of JSON (the header), a newline, and the payload's bytes.

use serde::{Deserialize, Serialize};

use crate::{MAX_FRAME_BYTES, Version};

const MAX_HEADER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Header {
    /// Browser to daemon: opens the handshake. Without a key, the secret is the unpacked extension's.
    Hello {
        protocol: Version,
        nonce: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        key: Option<Key>,
    },
    /// Daemon to browser: proves the secret and asks for the same.
    Challenge {
        protocol: Version,
        nonce: String,
        proof: String,
    },
    /// Browser to daemon.
    Proof {
        proof: String,
    },
    /// Daemon to browser: the handshake is over.
    Welcome {
        relay_version: String,
        #[serde(flatten)]
        idleness: Idleness,
    },
    /// Browser to daemon, first after `Welcome` and again at every change.
    Announce(Peer),
    /// Browser to daemon, last: the person has turned the connection off.
    SwitchedOff,
    /// Either way; the daemon echoes it.
    Ping,

    /// Starts a call. Without an address it goes to the only browser. The daemon holds it for up to `wait_ms`
    /// while no browser is there, and longer for one that was there a moment ago, but never past `limit_ms`.
    Call {
        id: u64,
        to: Option<String>,
        wait_ms: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        limit_ms: Option<u64>,
    },
    /// Ends a call.
    Reply {
        id: u64,
    },
    /// Asks for the call to end early. A `Reply` still follows.
    Cancel {
        id: u64,
    },
    /// A piece of a file, in either direction.
    Chunk {
        id: u64,
    },
    /// The receiver has room for one more chunk. A browser starts with a full window of room, and a caller with none.
    Ack {
        id: u64,
    },
    /// News of a long call. May be dropped.
    Progress {
        id: u64,
    },
    /// Daemon to caller, in place of a reply.
    Fault(Fault),

    /// Caller to daemon: asks for a `Report`, waiting up to `wait_ms` for a first browser.
    Status {
        wait_ms: u64,
    },
    Report(DaemonStatus),
    /// Caller to daemon: this browser was closed on purpose, so calls need not wait for it.
    Forget {
        peer: String,
    },
    /// Caller to daemon: some pairings have been revoked, so their connections must end.
    Revoked,
    /// Caller to daemon.
    Shutdown,

    /// A frame from a later version. Ignored by browsers, refused to callers.
    #[serde(other)]
    Unknown,
}

impl Header {
    /// The call that this frame belongs to. The daemon renumbers calls, since every caller counts from one.
    pub fn call_id(&mut self) -> Option<&mut u64> {
        match self {
            Header::Call { id, .. }
            | Header::Reply { id }
            | Header::Cancel { id }
            | Header::Chunk { id }
            | Header::Ack { id }
            | Header::Progress { id } => Some(id),
            _ => None,
        }
    }
}

/// What becomes of a session that gets no command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Idleness {
    /// After this it gives back what it has borrowed, and ends unless it is kept.
    pub session_idle_ms: u64,
    /// Until then it is only paused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_kept_ms: Option<u64>,
}

/// Names the secret of a browser that is paired by a code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub id: String,
    /// The code itself is being used, for the first and only time.
    pub is_code: bool,
    /// The port that the browser dialled. Through a tunnel or a proxy it is not the daemon's.
    pub port: u16,
    pub browser: String,
}

/// What a browser says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    pub id: String,
    /// The opaque addresses that it answers for.
    pub addresses: Vec<String>,
    /// Whether it has work that should keep the daemon running.
    pub busy: bool,
    /// Passed on to callers unread.
    pub details: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PeerStatus {
    pub peer: Peer,
    pub protocol: Version,
    pub connected_at_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DaemonStatus {
    pub version: String,
    pub protocol: Version,
    pub pid: u32,
    pub uptime_secs: u64,
    pub port: u16,
    pub peers: Vec<PeerStatus>,
    /// The person has turned the connection off in a browser that has not been back since.
    #[serde(default)]
    pub is_switched_off: bool,
}

/// Why the daemon could not carry a call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "fault", rename_all = "snake_case")]
pub enum Fault {
    NoPeer {
        #[serde(default)]
        is_switched_off: bool,
    },
    UnknownAddress,
    Ambiguous {
        peers: Vec<PeerStatus>,
    },
    /// The browser went away with the call in hand.
    PeerLost,
    /// The caller gave up before the call was delivered.
    Cancelled,
    BadFrame {
        message: String,
    },
    /// To a browser: its code or its pairing is not known.
    UnknownKey,
    /// To a browser: too many wrong codes have been tried.
    TooManyAttempts,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("the frame is over the limit of {} MiB", MAX_FRAME_BYTES >> 20)]
    TooLarge,
    #[error("the frame has no header line in its first {} KiB", MAX_HEADER_BYTES >> 10)]
    NoHeader,
    #[error("the frame's header is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    pub header: Header,
    pub payload: Vec<u8>,
}

impl From<Header> for Frame {
    fn from(header: Header) -> Self {
        Frame { header, payload: Vec::new() }
    }
}

impl Frame {
    pub fn encode(&self) -> Result<Vec<u8>, FrameError> {
        let mut bytes = serde_json::to_vec(&self.header)?;
        if bytes.len() + 1 + self.payload.len() > MAX_FRAME_BYTES {
            return Err(FrameError::TooLarge);
        }
        bytes.push(b'\n');
        bytes.extend_from_slice(&self.payload);
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Frame, FrameError> {
        if bytes.len() > MAX_FRAME_BYTES {
            return Err(FrameError::TooLarge);
        }
        let end = bytes.iter().take(MAX_HEADER_BYTES).position(|&byte| byte == b'\n').ok_or(FrameError::NoHeader)?;
        Ok(Frame { header: serde_json::from_slice(&bytes[..end])?, payload: bytes[end + 1..].to_vec() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_encoding_is_a_header_line_and_raw_bytes() {
        let frame = Frame { header: Header::Chunk { id: 7 }, payload: b"\n\xff".to_vec() };
        assert_eq!(frame.encode().unwrap(), b"{\"type\":\"chunk\",\"id\":7}\n\n\xff");
        assert_eq!(Frame::decode(&frame.encode().unwrap()).unwrap(), frame);
    }

    #[test]
    fn frames_of_later_versions_decode() {
        assert_eq!(Frame::decode(b"{\"type\":\"new\",\"x\":1}\n").unwrap().header, Header::Unknown);
        assert_eq!(Frame::decode(b"{\"type\":\"ack\",\"id\":1,\"x\":1}\n").unwrap().header, Header::Ack { id: 1 });
    }

    #[test]
    fn the_limit_holds_both_ways() {
        let frame = Frame { header: Header::Ping, payload: vec![0; MAX_FRAME_BYTES] };
        assert!(matches!(frame.encode(), Err(FrameError::TooLarge)));
        assert!(matches!(Frame::decode(&vec![b'\n'; MAX_FRAME_BYTES + 1]), Err(FrameError::TooLarge)));
    }

    proptest! {
        #[test]
        fn a_damaged_frame_is_refused_or_reads_back_the_same(at in 0..60usize, byte: u8) {
            let header = Header::Call { id: 1, to: Some("session:abcd".into()), wait_ms: 5, limit_ms: None };
            let mut bytes = Frame { header, payload: b"{\"a\":1}".to_vec() }.encode().unwrap();
            bytes[at] = byte;
            if let Ok(frame) = Frame::decode(&bytes) {
                prop_assert_eq!(Frame::decode(&frame.encode().unwrap()).unwrap(), frame);
            }
        }
    }
}
