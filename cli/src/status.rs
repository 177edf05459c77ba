//! `status` and `browsers`.

use std::fmt;

use bsk_api::{
    Render, Result,
    session::{BrowserDetails, Session, Sessions},
    text,
};
use bsk_wire::{PROTOCOL, PeerStatus, Version};
use serde::Serialize;
use serde_json::json;

use crate::{
    client::{Client, browser_wait_ms},
    output::Output,
};

#[derive(Serialize)]
pub struct Browser {
    pub instance_id: String,
    browser_name: String,
    browser_version: String,
    extension_version: String,
    extension_protocol_version: Version,
    label: String,
    pub session_count: usize,
    connected_at_ms: u64,
    version_skew: bool,
    #[serde(skip)]
    sessions: Vec<Session>,
}

impl Browser {
    pub fn new(status: &PeerStatus) -> Browser {
        let details: BrowserDetails = serde_json::from_value(status.peer.details.clone()).unwrap_or_default();
        Browser {
            instance_id: status.peer.id.clone(),
            browser_name: details.browser_name,
            browser_version: details.browser_version,
            version_skew: status.protocol != PROTOCOL || details.extension_version != env!("CARGO_PKG_VERSION"),
            extension_version: details.extension_version,
            extension_protocol_version: status.protocol,
            label: details.label,
            session_count: details.sessions.len(),
            connected_at_ms: status.connected_at_ms,
            sessions: details.sessions,
        }
    }

    /// How its extension differs from this program, if it does.
    pub fn skew(&self) -> Option<String> {
        let Browser { instance_id, extension_version: version, extension_protocol_version: protocol, .. } = self;
        self.version_skew.then(|| format!("the extension in {instance_id} is {version} (protocol {protocol})"))
    }
}

impl fmt::Display for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Browser {
            instance_id, browser_name, browser_version, extension_version, extension_protocol_version, ..
        } = self;
        let label = if self.label.is_empty() { String::new() } else { format!(" {}", text::quote(&self.label)) };
        write!(
            f,
            "{instance_id}{label} {browser_name} {browser_version}, extension {extension_version}, {}",
            text::count(self.session_count, "session")
        )?;
        if self.version_skew {
            write!(
                f,
                " (its protocol is {extension_protocol_version}; this bsk is {}, protocol {PROTOCOL})",
                env!("CARGO_PKG_VERSION")
            )?;
        }
        Ok(())
    }
}

fn listed(browsers: &[Browser]) -> String {
    if browsers.is_empty() {
        return "no browser is connected; see `bsk extension path` or `bsk browser launch`".into();
    }
    browsers.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

pub async fn browsers(client: &mut Client) -> Result<Output> {
    let browsers: Vec<_> = client.status(browser_wait_ms()?).await?.peers.iter().map(Browser::new).collect();
    Ok(Output::new(&browsers, listed(&browsers)))
}

pub async fn status(client: &mut Client) -> Result<Output> {
    let relay = client.status(browser_wait_ms()?).await?;
    let browsers: Vec<_> = relay.peers.iter().map(Browser::new).collect();
    let sessions = Sessions(browsers.iter().flat_map(|browser| browser.sessions.clone()).collect());
    let json = json!({
        "daemon_version": relay.version, "protocol_version": relay.protocol, "pid": relay.pid, "uptime_secs": relay.uptime_secs,
        "ws_port": relay.port, "sock_path": client.home.socket().unwrap_or_default().to_string_lossy(), "browsers": browsers, "sessions": sessions,
        "version_skew_browsers": browsers.iter().filter(|browser| browser.version_skew).collect::<Vec<_>>(),
    });
    let daemon = format!(
        "daemon {} (protocol {}), pid {}, port {}, up {}s",
        relay.version, relay.protocol, relay.pid, relay.port, relay.uptime_secs
    );
    let is_other = relay.version != env!("CARGO_PKG_VERSION") || relay.protocol != PROTOCOL;
    let skew = if is_other {
        format!(" (this bsk is {}, protocol {PROTOCOL})", env!("CARGO_PKG_VERSION"))
    } else {
        String::new()
    };
    Ok(Output::new(&json, format!("{daemon}{skew}\n{}\n{}", listed(&browsers), sessions.text("status"))))
}
