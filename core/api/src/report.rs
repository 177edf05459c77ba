//! What every action reports beside its own result: dialogs, and what changed.

use std::fmt::Write;

use crate::{EffectState, Error, Ref, Render, TabId, text};

words! {
    pub enum Answer { Accept = "accept", Dismiss = "dismiss" }
    pub enum Handled { Accepted = "accepted", Dismissed = "dismissed", Pending = "pending" }
}

params! {
    #[derive(Default)]
    pub struct ActionFlags {
        /// Skip the report of changes and the wait for requests
        #[serde(default)]
        #[arg(long)]
        pub no_changes: bool,
        /// Answer a dialog that this action opens
        #[arg(long)]
        pub dialog: Option<Answer>,
        /// Wait for this text to appear, and fail if it does not
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        pub expect: Option<String>,
    }
}

data! {
    pub struct Acted<T> {
        pub tab_id: TabId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub used_ref: Option<Ref>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub used_selector: Option<String>,
        #[serde(flatten)]
        pub detail: T,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub dialogs: Vec<Dialog>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub changes: Option<Changes>,
    }

    #[derive(PartialEq)]
    pub struct Dialog {
        #[serde(rename = "type")]
        pub kind: String,
        pub message: String,
        pub handled: Handled,
        /// Present for a box of the browser's own, which is `pending` while it is open, and `dismissed` if it was prevented.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub next_step: Option<String>,
    }

    #[derive(Default, PartialEq)]
    #[serde(default)]
    pub struct Changes {
        /// The new URL, when it changed or the page was loaded again.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub new_tabs: Vec<NewTab>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub downloads: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub errors: Vec<String>,
        /// The action's requests that failed or got a status of 400 or more.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub failed_requests: Vec<String>,
        /// Lines of the observation in page order, each marked `+` (added), `-` (removed) or `~` (changed).
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub lines: Vec<String>,
        /// What else the caller should know, such as what this report leaves out.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub notes: Vec<String>,
        /// `unknown` while a request of the action's has had no answer.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub effect_state: Option<EffectState>,
    }

    #[derive(PartialEq)]
    pub struct NewTab {
        pub tab_id: TabId,
        pub url: String,
    }
}

/// The part of an action's first line that is its own.
pub trait Detail {
    /// Whether the action leaves the page as it is when all goes well, so that "nothing changed" would mislead.
    const LEAVES_PAGE_ALONE: bool = false;

    /// `key=value` pairs, each after a space.
    fn pairs(&self) -> String;

    /// Those of them that the caller cannot know from what it asked for.
    fn news(&self) -> String {
        self.pairs()
    }

    /// See [`Render::shortfall`].
    fn shortfall(&self) -> Option<String> {
        None
    }

    /// See [`Render::failure`].
    fn failure(&self) -> Option<Error> {
        None
    }
}

/// For a file that the browser saves by itself.
pub fn download_line(name: &str) -> String {
    format!("download started: {} (into the person's Downloads folder)", text::quote(name))
}

impl Dialog {
    pub fn text(&self) -> String {
        if let Some(next) = &self.next_step {
            let state = if self.handled == Handled::Pending { "is open" } else { "was prevented" };
            return format!("browser box: {} {state}: {}; {next}", text::word(&self.kind), text::quote(&self.message));
        }
        let next = if self.handled == Handled::Pending { "; run `bsk dialog accept` or `dismiss`" } else { "" };
        format!("dialog: {} {} {}{next}", text::word(&self.kind), text::quote(&self.message), self.handled)
    }
}

impl<T> Acted<T> {
    /// All that follows the first line.
    pub fn report_lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.dialogs.iter().map(Dialog::text).collect();
        let Some(changes) = &self.changes else { return lines };
        lines.extend(changes.url.iter().map(|url| format!("url: {}", text::word(&text::clip(url, 300)))));
        lines.extend(changes.new_tabs.iter().map(|tab| format!("new tab {}: {}", tab.tab_id, text::word(&tab.url))));
        lines.extend(changes.downloads.iter().map(|name| download_line(name)));
        lines.extend(changes.errors.iter().map(|error| format!("page error: {}", text::quote(error))));
        lines.extend(changes.failed_requests.iter().map(|request| format!("request failed: {request}")));
        lines.extend(changes.lines.iter().cloned());
        lines.extend(changes.notes.iter().map(|note| format!("({note})")));
        lines.extend(
            changes.effect_state.map(|_| "effect: unknown until the server answers; do not repeat this".into()),
        );
        lines
    }
}

impl<T: Detail> Acted<T> {
    fn report(&self) -> String {
        let mut lines = self.report_lines();
        if lines.is_empty() && self.changes.is_some() && !T::LEAVES_PAGE_ALONE {
            lines.push("nothing changed".into());
        }
        lines.iter().fold(String::new(), |out, line| out + "\n" + line)
    }
}

impl<T: Detail> Render for Acted<T> {
    const SHOWS: Option<crate::Shows> = Some(crate::Shows::Changes);
    fn text(&self, command: &str) -> String {
        let verdict = if self.detail.shortfall().is_some() { "incomplete" } else { "ok" };
        let mut out = format!("{command} {verdict} tab={}", self.tab_id);
        if let Some(target) = self.used_ref.map(|used| used.to_string()).or_else(|| self.used_selector.clone()) {
            let _ = write!(out, " target={}", text::word(&target));
        }
        out += &self.detail.pairs();
        out + &self.report()
    }

    /// The caller knows the tab and the target, and has no use for the pointer's place.
    fn brief(&self, command: &str) -> Option<String> {
        self.detail.shortfall().is_none().then(|| format!("{command} ok{}{}", self.detail.news(), self.report()))
    }

    fn shortfall(&self) -> Option<String> {
        self.detail.shortfall()
    }

    fn failure(&self) -> Option<Error> {
        self.detail.failure()
    }
}
