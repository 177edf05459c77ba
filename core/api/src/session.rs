//! Starting, listing and stopping sessions.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::{
    Code, Error, Local, Millis, Render, SessionId, SessionRole, TabId, WindowId, address, help::RequestHelp,
    navigate::WaitUntil, see::Observation, text,
};

words! {
    /// What happens to confirm, prompt and leave-page dialogs. Alerts are always accepted.
    pub enum DialogPolicy { Ask = "ask", Accept = "accept", Dismiss = "dismiss" }
    pub enum Confirmation { Always = "always", Never = "never" }
    pub enum HelpSwitch { Enabled = "enabled", Disabled = "disabled" }
}

params! {
    #[derive(Default)]
    pub struct Start {
        /// The browser's id or label, when several are connected
        #[arg(long, value_name = "ID-or-LABEL")]
        pub browser: Option<String>,
        /// The window's width, 100 to 7680
        #[arg(long, requires = "height")]
        pub width: Option<u32>,
        /// The window's height, 100 to 7680
        #[arg(long, requires = "width")]
        pub height: Option<u32>,
        /// Open the window without taking the person's focus
        #[serde(default)]
        #[arg(long)]
        pub no_focus: bool,
        /// What the person sees this session called
        #[arg(long)]
        pub name: Option<String>,
        /// What it is for, for the person
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "TEXT")]
        pub reason: Option<String>,
        /// The only sites that it may go to, such as a.com,b.com
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[arg(long, value_name = "SITES")]
        pub sites: Vec<String>,
        /// The sites that it may also change; with --sites alone it changes none
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[arg(long, value_name = "SITES")]
        pub write: Vec<String>,
        /// Refuse input, scripts and uploads
        #[serde(default)]
        #[arg(long)]
        pub read_only: bool,
        /// How to answer confirm, prompt and leave-page dialogs [default: ask]
        #[arg(long)]
        pub dialogs: Option<DialogPolicy>,
        /// Without --timeout, give up on a target after this long if the page is at rest, such as 3s
        #[arg(long, value_name = "DURATION")]
        pub patience: Option<Millis>,
        /// Deprecated; overrides nothing
        #[serde(skip)]
        #[arg(long)]
        pub unattended: bool,
    }

    pub struct Open {
        /// The page to open
        pub url: String,
        /// How far the page must load [default: load]
        #[arg(long)]
        pub wait_until: Option<WaitUntil>,
        #[command(flatten)]
        pub start: Start,
    }

    pub struct List {}

    pub struct Allow {
        /// The site, or several with commas
        pub site: String,
        /// To change it too
        #[serde(default)]
        #[arg(long)]
        pub write: bool,
        /// Why the task needs it, for the person
        #[arg(long, value_name = "TEXT")]
        pub reason: String,
    }

    pub struct Stop {
        /// The session to stop [default: --session]
        pub id: Option<SessionId>,
        /// Stop every session of every browser
        #[serde(default)]
        #[arg(long, conflicts_with = "id")]
        pub all: bool,
    }
}

impl Local for Start {
    const SESSION_ROLE: Option<SessionRole> = Some(SessionRole::Starts);
    const DEPRECATED_VARIABLE: Option<&'static str> = RequestHelp::DEPRECATED_VARIABLE;

    fn missing(&self) -> Option<&'static str> {
        match (self.width, self.height) {
            (Some(_), None) => Some("height"),
            (None, Some(_)) => Some("width"),
            _ => None,
        }
    }

    fn address(&self) -> Option<String> {
        self.browser.as_deref().map(address::browser)
    }

    fn deprecated(&self) -> Option<&'static str> {
        self.unattended.then_some("--unattended")
    }
}

impl Local for Open {
    const SESSION_ROLE: Option<SessionRole> = Some(SessionRole::Starts);
    const DEPRECATED_VARIABLE: Option<&'static str> = RequestHelp::DEPRECATED_VARIABLE;

    fn missing(&self) -> Option<&'static str> {
        self.start.missing()
    }

    fn address(&self) -> Option<String> {
        self.start.address()
    }

    fn deprecated(&self) -> Option<&'static str> {
        self.start.deprecated()
    }
}

impl Local for List {
    const SESSION_ROLE: Option<SessionRole> = Some(SessionRole::Lists);
}

impl Local for Allow {
    fn needs(&self, _: bool) -> (u16, u16) {
        (0, 4)
    }
}

impl Local for Stop {
    const SESSION_ROLE: Option<SessionRole> = Some(SessionRole::Stops);

    fn session(&mut self) -> Option<&mut Option<SessionId>> {
        (self.id.is_none() && !self.all).then_some(&mut self.id)
    }

    fn address(&self) -> Option<String> {
        self.id.map(address::session)
    }
}

data! {
    /// The person's two switches, as saved in the browser.
    pub struct Interaction {
        pub borrow_confirmation: Confirmation,
        pub request_help: HelpSwitch,
    }

    pub struct Started {
        pub session_id: SessionId,
        pub browser_instance_id: String,
        pub agent_window_id: WindowId,
        pub interaction: Interaction,
    }

    pub struct Opened {
        #[serde(flatten)]
        pub session: Started,
        pub reached: crate::navigate::Reached,
        #[serde(flatten)]
        pub observation: Observation,
    }

    pub struct Session {
        #[serde(flatten)]
        pub started: Started,
        pub created_at_ms: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        /// It has been idle, and has returned its loans. Its next command resumes it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub paused: bool,
        /// Its commands wait until the person resumes it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub paused_by_user: bool,
        #[serde(flatten)]
        pub scope: Sites,
    }

    /// A session's scope. Both are missing if it has none.
    #[derive(Default)]
    pub struct Sites {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub sites: Option<Vec<String>>,
        /// Those of them that it may change.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub write: Option<Vec<String>>,
    }

    pub struct Sessions(pub Vec<Session>);

    #[derive(Default)]
    pub struct Stopped {
        pub stopped: Vec<SessionId>,
        pub failed: Vec<StopFailure>,
        pub returned_tab_ids: Vec<TabId>,
        pub return_failures: Vec<ReturnFailure>,
    }

    pub struct StopFailure {
        pub session_id: SessionId,
        #[cfg_attr(feature = "cli", schemars(with = "String"))]
        pub code: Code,
        pub message: String,
    }

    pub struct ReturnFailure {
        pub tab_id: TabId,
        #[cfg_attr(feature = "cli", schemars(with = "String"))]
        pub code: Code,
        pub message: String,
    }

    /// What a browser tells the daemon of itself, for `status` and `browsers`.
    #[derive(Default)]
    #[serde(default)]
    pub struct BrowserDetails {
        pub browser_name: String,
        pub browser_version: String,
        pub extension_version: String,
        pub label: String,
        pub sessions: Vec<Session>,
    }
}

impl Render for Started {
    fn text(&self, _: &str) -> String {
        self.session_id.to_string()
    }
}

impl Render for Opened {
    fn text(&self, command: &str) -> String {
        format!("{}\n{}", self.session.session_id, self.observation.text(command)).trim_end().into()
    }

    fn shortfall(&self) -> Option<String> {
        self.reached.shortfall()
    }

    fn failure(&self) -> Option<Error> {
        self.reached.failure()
    }
}

impl Sites {
    fn pairs(&self) -> String {
        let pair = |(name, sites): (_, &Option<Vec<String>>)| {
            sites.as_ref().filter(|sites| !sites.is_empty()).map(|sites| format!(" {name}={}", sites.join(",")))
        };
        [("sites", &self.sites), ("write", &self.write)].into_iter().filter_map(pair).collect()
    }
}

impl Render for Sites {
    fn text(&self, command: &str) -> String {
        format!(
            "{command} ok{}{}",
            self.pairs(),
            if self.sites.is_none() { "\n(the session has no scope)" } else { "" }
        )
    }
}

impl Render for Sessions {
    fn text(&self, _: &str) -> String {
        let line = |Session { started, name, paused, paused_by_user, scope, .. }: &Session| {
            let name = name.as_deref().map(|name| format!(" {}", text::quote(name))).unwrap_or_default();
            let Started { session_id, browser_instance_id, agent_window_id, .. } = started;
            format!(
                "{session_id} browser={browser_instance_id} window={agent_window_id}{name}{}{}",
                scope.pairs(),
                if *paused_by_user {
                    " paused by the person"
                } else if *paused {
                    " paused"
                } else {
                    ""
                }
            )
        };
        if self.0.is_empty() { "no sessions".into() } else { self.0.iter().map(line).collect::<Vec<_>>().join("\n") }
    }
}

impl Render for Stopped {
    fn text(&self, _: &str) -> String {
        let mut out = String::from(if self.stopped.is_empty() { "stopped nothing" } else { "stopped" });
        for id in &self.stopped {
            let _ = write!(out, " {id}");
        }
        for tab in &self.returned_tab_ids {
            let _ = write!(out, "\nreturned tab {tab}");
        }
        out
    }

    fn shortfall(&self) -> Option<String> {
        let sessions = self.failed.iter().map(|failure| format!("session {}: {}", failure.session_id, failure.message));
        let tabs = self.return_failures.iter().map(|failure| format!("tab {}: {}", failure.tab_id, failure.message));
        sessions.chain(tabs).reduce(|all, next| format!("{all}; {next}"))
    }

    fn empty() -> Value {
        json!(Stopped::default())
    }
}
