//! Looking at a page, its logs, and running scripts in it.

use std::{fmt::Write, path::PathBuf};

use serde_json::value::RawValue;

use crate::{
    EffectState, Error, Files, Local, Reason, Render, TabId, TargetArgs, Tool,
    report::{Answer, Dialog},
    text,
};

pub const DEFAULT_MAX_TOKENS: u32 = 6000;

words! {
    pub enum ConsoleKind { Console = "console", Exception = "exception", Log = "log" }
}

params! {
    pub struct Budget {
        /// The most to print; a token counts as 4 ASCII characters [default: 6000]
        #[arg(long)]
        pub max_tokens: Option<u32>,
        /// Go on from where an earlier call stopped
        #[arg(long)]
        pub cursor: Option<String>,
    }

    pub struct Observe {
        #[command(flatten)]
        pub on: TargetArgs,
        /// Only controls, with their headings and rows
        #[serde(default)]
        #[arg(long, short)]
        pub interactive: bool,
        /// Only lines with this text, with their context
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        pub find: Option<String>,
        /// Only what changed since the last look
        #[serde(default)]
        #[arg(long)]
        pub changes: bool,
        /// Leave out lines that are indented deeper than this
        #[arg(long)]
        pub max_depth: Option<u32>,
        #[command(flatten)]
        pub budget: Budget,
    }

    pub struct Snapshot {
        #[command(flatten)]
        pub observe: Observe,
    }

    pub struct Read {
        #[command(flatten)]
        pub on: TargetArgs,
        #[command(flatten)]
        pub budget: Budget,
    }

    pub struct GetHtml {
        #[command(flatten)]
        pub on: TargetArgs,
        /// The most to give, up to 8 MiB [default: 524288]
        #[arg(long)]
        pub max_bytes: Option<u32>,
        /// Write the HTML to this file
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
    }

    pub struct Paging {
        /// Only entries after this `next_since`
        #[arg(long)]
        pub since: Option<u64>,
        /// The most entries to give, up to 200 [default: 50]
        #[arg(long)]
        pub limit: Option<usize>,
        /// Cut longer texts [default: 1000]
        #[arg(long)]
        pub max_text_chars: Option<usize>,
    }

    pub struct Console {
        #[command(flatten)]
        pub paging: Paging,
        /// Give stack traces
        #[serde(default)]
        #[arg(long)]
        pub include_stack: bool,
    }

    pub struct Evaluate {
        /// JavaScript, or - to read it from standard input
        #[arg(value_name = "EXPR", allow_hyphen_values = true)]
        pub expression: String,
        /// Wait for a promise's result [default: true]
        #[arg(long, value_name = "BOOL")]
        pub await_promise: Option<bool>,
        /// Give objects as JSON, not as a description [default: true]
        #[arg(long, value_name = "BOOL")]
        pub return_by_value: Option<bool>,
        /// Answer a dialog that the script opens
        #[arg(long)]
        pub dialog: Option<Answer>,
    }
}

impl Paging {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(50).clamp(1, 200)
    }

    pub fn max_text_chars(&self) -> usize {
        self.max_text_chars.unwrap_or(1000)
    }
}

impl Local for Observe {}
impl Local for Snapshot {}
impl Local for Read {}
impl Local for Console {}

impl Local for GetHtml {
    fn files(&mut self) -> Files<'_> {
        self.out.as_deref().map_or(Files::None, |out| Files::SaveText { out, field: "html" })
    }
}

impl Local for Evaluate {
    const TOOL: Option<Tool> = Some(Tool::Evaluate);

    fn stdin(&mut self) -> Option<&mut String> {
        (self.expression == "-").then_some(&mut self.expression)
    }
}

data! {
    pub struct Observation {
        pub text: String,
        pub ref_count: usize,
        pub tab_id: TabId,
        pub truncated: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub next_cursor: Option<String>,
    }

    pub struct Html {
        pub html: String,
        pub truncated: bool,
        /// The size of the whole HTML.
        pub byte_size: usize,
        pub tab_id: TabId,
    }

    pub struct LogPage<T> {
        pub tab_id: TabId,
        #[serde(default = "Vec::<T>::new", skip_serializing_if = "Vec::is_empty")]
        pub entries: Vec<T>,
        pub next_since: u64,
        /// There are entries that this page does not hold.
        pub truncated: bool,
    }

    pub struct ConsoleEntry {
        pub sequence: u64,
        pub kind: ConsoleKind,
        pub level: String,
        pub text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub line: Option<i64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub column: Option<i64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub stack_trace: Vec<String>,
        pub truncated: bool,
    }

    pub struct Evaluated {
        pub ok: bool,
        pub tab_id: TabId,
        /// Left out for `undefined`. Kept as text, since a page can nest it deeper than a parser should follow.
        #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
        pub value: Option<Box<RawValue>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub error: Option<Thrown>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub dialogs: Vec<Dialog>,
    }

    pub struct Thrown {
        pub text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub line: Option<i64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub column: Option<i64>,
    }
}

pub type ConsolePage = LogPage<ConsoleEntry>;

/// Reads a field so that `null` is a value, not an absence.
pub fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Box<RawValue>>, D::Error> {
    serde::Deserialize::deserialize(field).map(Some)
}

impl Render for Observation {
    const SHOWS: Option<crate::Shows> = Some(crate::Shows::Part);
    fn text(&self, _: &str) -> String {
        self.text.clone()
    }
}

impl Render for Html {
    fn text(&self, _: &str) -> String {
        self.html.clone()
    }

    fn shortfall(&self) -> Option<String> {
        self.truncated.then(|| format!("cut at {} of {} bytes; raise --max-bytes", self.html.len(), self.byte_size))
    }
}

impl<T> LogPage<T> {
    pub(crate) fn list(&self, line: impl Fn(&T) -> String) -> String {
        let more = if self.truncated { " (there are more entries)" } else { "" };
        let lines: String = self.entries.iter().map(|entry| line(entry) + "\n").collect();
        format!("{}next_since={}{more}", if lines.is_empty() { "no entries\n" } else { &lines }, self.next_since)
    }
}

impl Render for ConsolePage {
    fn text(&self, _: &str) -> String {
        self.list(|entry| {
            let mut out = format!("#{} {} {}", entry.sequence, text::word(&entry.level), text::quote(&entry.text));
            if let Some(url) = &entry.url {
                let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
                let _ = write!(out, " {}{line}", text::word(url));
            }
            entry.stack_trace.iter().fold(out, |out, frame| out + "\n  at " + &text::quote(frame))
        })
    }
}

impl Render for Evaluated {
    fn text(&self, _: &str) -> String {
        match &self.value {
            Some(json) => serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into()),
            None if self.ok => "undefined".into(),
            None => String::new(),
        }
    }

    fn shortfall(&self) -> Option<String> {
        self.error.as_ref().map(|thrown| format!("the script threw {}", text::quote(&thrown.text)))
    }

    fn failure(&self) -> Option<Error> {
        Some(Reason::ScriptThrew.error(self.shortfall()?).effect(EffectState::Unknown).hint("correct the script"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_is_not_undefined() {
        let text = |json| serde_json::from_str::<Evaluated>(json).unwrap().text("evaluate");
        assert_eq!(text(r#"{"ok":true,"tab_id":1,"value":null}"#), "null");
        assert_eq!(text(r#"{"ok":true,"tab_id":1,"value":"a"}"#), "a");
        assert_eq!(text(r#"{"ok":true,"tab_id":1}"#), "undefined");
    }
}
