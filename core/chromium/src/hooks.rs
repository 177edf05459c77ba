//! `hooks.js`, which runs in the page's own world, and what it reports.

use bsk_driver::{BoxKind, BoxState, BrowserBox, PageEvent, Press, probe::Clipboard, well_formed};

/// The function that it reports through. It takes that out of the page's sight.
pub const BINDING: &str = "bskHooks";
/// What it reports if no script of the page's can have run before it.
pub const CAME_EARLY: &str = "early";

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Box {
        kind: BoxKind,
        state: BoxState,
        detail: String,
    },
    Copied(Clipboard),
    /// A mouse button has no code. `is_watched` says that the probe was expecting an agent's input.
    Pressed {
        code: Option<String>,
        is_watched: bool,
    },
}

fn read(payload: &str) -> serde_json::Result<Report> {
    serde_json::from_str(&well_formed(payload))
}

/// Whether it reports input that an earlier worker cannot have sent.
pub fn is_persons_press(payload: &str) -> bool {
    matches!(read(payload), Ok(Report::Pressed { is_watched: false, .. }))
}

pub fn event_of(payload: &str) -> serde_json::Result<PageEvent> {
    Ok(match read(payload)? {
        Report::Pressed { code, .. } => PageEvent::Pressed(code.map_or(Press::Button, Press::Key)),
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
