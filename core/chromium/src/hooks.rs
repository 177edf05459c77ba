//! `hooks.js`, which runs in the page's own world, and what it reports.

use bsk_driver::{BoxKind, BoxState, BrowserBox, PageEvent, probe::Clipboard, well_formed};

pub const SOURCE: &str = include_str!("../probe/hooks.js");
/// The function that it reports through. It takes that out of the page's sight.
pub const BINDING: &str = "bskHooks";

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Box { kind: BoxKind, state: BoxState, detail: String },
    Copied(Clipboard),
}

pub fn event_of(payload: &str) -> serde_json::Result<PageEvent> {
    Ok(match serde_json::from_str(&well_formed(payload))? {
        Report::Box { kind, state, detail } => PageEvent::Box(BrowserBox { kind, detail }, state),
        Report::Copied(content) => PageEvent::Copied(content),
    })
}

/// Whether the browser would hand this address to another program. `hooks.js` knows the same schemes.
pub fn is_app_link(url: &str) -> bool {
    const OWN: [&str; 10] =
        ["http", "https", "about", "blob", "data", "javascript", "file", "filesystem", "view-source", "edge"];
    url.split_once(':').is_some_and(|(scheme, _)| !OWN.contains(&scheme) && !scheme.starts_with("chrome"))
}
