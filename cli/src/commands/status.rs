//! `status` and `browsers`.

use bsk_api::{Render, Result, session::Sessions};
use bsk_wire::{DaemonStatus, PROTOCOL};
use itertools::Itertools;
use serde_json::json;

use crate::{
    client::{Browser, Client, browser_wait_ms, no_browser},
    output::Output,
    platform::VERSION,
};

fn listed(browsers: &[Browser], is_switched_off: bool) -> String {
    let none = no_browser(is_switched_off);
    if browsers.is_empty() { format!("{none}; {}", none.next_step()) } else { browsers.iter().join("\n") }
}

pub async fn browsers(mut client: Client) -> Result<Output> {
    let daemon = client.status(browser_wait_ms()?).await?;
    let browsers = Browser::all(&daemon.peers);
    Ok(Output::new(&browsers, listed(&browsers, daemon.is_switched_off)))
}

pub async fn status(mut client: Client) -> Result<Output> {
    let DaemonStatus { version, protocol, pid, uptime_secs, port, peers, is_switched_off } =
        client.status(browser_wait_ms()?).await?;
    let browsers = Browser::all(&peers);
    let sessions = Sessions(browsers.iter().flat_map(|browser| browser.sessions.clone()).collect());
    let json = json!({
        "daemon_version": version, "protocol_version": protocol, "pid": pid, "uptime_secs": uptime_secs,
        "ws_port": port, "sock_path": client.home.socket().unwrap_or_default().to_string_lossy(),
        "browsers": browsers, "sessions": sessions,
        "version_skew_browsers": browsers.iter().filter(|browser| browser.version_skew).collect::<Vec<_>>(),
    });
    let mut daemon = format!("daemon {version} (protocol {protocol}), pid {pid}, port {port}, up {uptime_secs}s");
    if version != VERSION || protocol != PROTOCOL {
        daemon += &format!(" (this bsk is {VERSION}, protocol {PROTOCOL})");
    }
    Ok(Output::new(json, [daemon, listed(&browsers, is_switched_off), sessions.text("status")].join("\n")))
}
