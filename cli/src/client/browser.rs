//! A connected browser, as `bsk` reports it.

use std::fmt;

use bsk_api::{
    session::{BrowserDetails, Session},
    text::{count, quote},
};
use bsk_wire::{PROTOCOL, PeerStatus, Version};

use crate::platform::VERSION;

#[derive(serde::Serialize)]
pub struct Browser {
    pub instance_id: String,
    browser_name: String,
    browser_version: String,
    pub extension_version: String,
    #[serde(rename = "extension_protocol_version")]
    pub protocol: Version,
    label: String,
    pub session_count: usize,
    connected_at_ms: u64,
    pub version_skew: bool,
    #[serde(skip)]
    pub sessions: Vec<Session>,
}

impl Browser {
    pub fn all(peers: &[PeerStatus]) -> Vec<Browser> {
        peers.iter().map(Browser::new).collect()
    }

    fn new(status: &PeerStatus) -> Browser {
        let details: BrowserDetails = serde_json::from_value(status.peer.details.clone()).unwrap_or_default();
        Browser {
            instance_id: status.peer.id.clone(),
            browser_name: details.browser_name,
            browser_version: details.browser_version,
            version_skew: status.protocol != PROTOCOL || details.extension_version != VERSION,
            extension_version: details.extension_version,
            protocol: status.protocol,
            label: details.label,
            session_count: details.sessions.len(),
            connected_at_ms: status.connected_at_ms,
            sessions: details.sessions,
        }
    }
}

impl fmt::Display for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Browser { instance_id, browser_name, browser_version, extension_version, protocol, .. } = self;
        let label = if self.label.is_empty() { String::new() } else { format!(" {}", quote(&self.label)) };
        let sessions = count(self.session_count, "session");
        write!(f, "{instance_id}{label} {browser_name} {browser_version}, extension {extension_version}, {sessions}")?;
        if self.version_skew {
            write!(f, " (its protocol is {protocol}; this bsk is {VERSION}, protocol {PROTOCOL})")?;
        }
        Ok(())
    }
}
