//! Answering, blocking and delaying a session's requests.

use std::path::Path;

use crate::{Local, Millis, Render, Result, Tool, network::Content, text};

params! {
    pub struct Add {
        /// URLs with this text in them; * stands for any text, and the URL or its path must then end as this does
        #[arg(allow_hyphen_values = true)]
        pub pattern: String,
        /// Only these methods, such as POST,PUT
        #[arg(long)]
        pub method: Option<String>,
        /// Answer with this status [default: 200]
        #[arg(long)]
        pub status: Option<u16>,
        #[command(flatten)]
        pub content: Content,
        /// A header of the answer, such as 'Retry-After: 5'; may be repeated
        #[serde(default)]
        #[arg(long)]
        pub header: Vec<String>,
        /// Fail them as a lost connection does
        #[serde(default)]
        #[arg(long, conflicts_with_all = ["status", "body", "body_file", "header"])]
        pub block: bool,
        /// Hold each back for this long, up to 5m
        #[arg(long, value_name = "DURATION")]
        pub delay: Option<Millis>,
    }

    pub struct List {}

    pub struct Clear {
        /// A route's number or its pattern [default: all]
        #[arg(allow_hyphen_values = true)]
        pub pattern: Option<String>,
    }
}

impl Local for Add {
    fn load(&mut self, read: fn(&Path) -> Result<String>) -> Result<()> {
        self.content.load(read)
    }
}

impl Local for List {
    const TOOL: Option<Tool> = Some(Tool::Observe);
}

impl Local for Clear {
    const TOOL: Option<Tool> = Some(Tool::Act);
}

data! {
    /// Those that are on now. Of several that match a request, the last counts.
    pub struct Routes {
        pub routes: Vec<Route>,
    }

    pub struct Route {
        pub id: u32,
        pub pattern: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub methods: Vec<String>,
        /// Present if it answers.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub status: Option<u16>,
        pub byte_size: usize,
        pub block: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delay: Option<Millis>,
        /// How many requests it has met.
        pub hits: u64,
    }
}

impl Render for Routes {
    fn text(&self, command: &str) -> String {
        let line = |route: &Route| {
            let parts = [
                (!route.methods.is_empty()).then(|| format!(" method={}", route.methods.join(","))),
                route.status.map(|status| format!(" status={status} bytes={}", route.byte_size)),
                route.block.then(|| " block".into()),
                route.delay.map(|delay| format!(" delay={delay}")),
            ];
            let parts = String::from_iter(parts.into_iter().flatten());
            format!("\n{} {}{parts} hits={}", route.id, text::word(&route.pattern), route.hits)
        };
        format!("{command} ok routes={}{}", self.routes.len(), String::from_iter(self.routes.iter().map(line)))
    }
}
