//! The extension's log of what agents did.

use std::time::{Duration, UNIX_EPOCH};

use crate::{Local, Millis, Render, SessionId, SessionRole, Tool, text};

params! {
    pub struct Activity {
        /// Only entries of this last stretch, such as 10m [default: the latest 100 entries]
        #[arg(long, value_name = "DURATION")]
        pub since: Option<Millis>,
    }
}

impl Local for Activity {
    const SESSION_ROLE: Option<SessionRole> = Some(SessionRole::Filters);
    const TOOL: Option<Tool> = Some(Tool::Session);
}

data! {
    /// Oldest first.
    pub struct Entries(pub Vec<Entry>);

    #[derive(Default)]
    pub struct Entry {
        pub at_ms: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub session_id: Option<SessionId>,
        /// The session's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        /// A command, or an event whose first word is `consent`, `person`, `offer` or `session`.
        pub command: String,
        /// The host alone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub site: Option<String>,
        /// A ref, or a selector without its texts.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub target: Option<String>,
        /// What the page calls the target.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub control: Option<String>,
        /// `ok`, an error's reason, or the person's answer.
        pub outcome: String,
    }
}

/// As RFC 3339, in UTC.
pub fn timestamp(ms: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(ms.min(1 << 47))).to_string()
}

impl Render for Entries {
    fn text(&self, _: &str) -> String {
        let line = |Entry { at_ms, session_id, command, site, target, control, outcome, .. }: &Entry| {
            let session = session_id.map_or("-".into(), |id| id.to_string());
            let place: String = site.iter().chain(target).map(|word| format!(" {}", text::word(word))).collect();
            let control = control.as_deref().map(|name| format!("\n  {}", text::quote(name))).unwrap_or_default();
            format!("{} {session} {command}{place}: {outcome}{control}", timestamp(*at_ms))
        };
        if self.0.is_empty() { "no activity".into() } else { self.0.iter().map(line).collect::<Vec<_>>().join("\n") }
    }
}
