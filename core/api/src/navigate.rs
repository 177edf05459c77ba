//! Navigating and waiting.

use crate::{
    EffectState, Error, Local, Reason, Render, TabId, TargetArgs,
    report::{Acted, ActionFlags, Answer, Detail},
    text,
};

words! {
    /// In the order in which a page gets there.
    pub enum WaitUntil {
        Commit = "commit",
        DomContentLoaded = "domcontentloaded",
        Load = "load",
        NetworkIdle = "networkidle",
    }
    pub enum Reached {
        Commit = "commit",
        DomContentLoaded = "domcontentloaded",
        Load = "load",
        NetworkIdle = "networkidle",
        Timeout = "timeout",
        Download = "download",
        NoContent = "no_content",
        Dialog = "dialog",
    }
    pub enum State { Visible = "visible", Hidden = "hidden", Attached = "attached", Detached = "detached" }
}

params! {
    pub struct Loading {
        /// How far the page must load [default: load]
        #[arg(long)]
        pub wait_until: Option<WaitUntil>,
        #[command(flatten)]
        pub flags: ActionFlags,
    }

    pub struct Navigate {
        /// An http or https URL (the scheme may be left out), about:blank, `back` or `forward`
        pub url: String,
        #[command(flatten)]
        pub loading: Loading,
    }

    pub struct Back {
        #[command(flatten)]
        pub loading: Loading,
    }

    pub struct Forward {
        #[command(flatten)]
        pub loading: Loading,
    }

    pub struct Reload {
        /// Bypass the cache
        #[serde(default)]
        #[arg(long)]
        pub hard: bool,
        #[command(flatten)]
        pub loading: Loading,
    }

    pub struct WaitForNavigation {
        #[command(flatten)]
        pub loading: Loading,
    }

    pub struct Wait {
        #[command(flatten)]
        pub on: TargetArgs,
        /// What the target must become [default: visible]
        #[arg(long)]
        pub state: Option<State>,
        /// Wait until this text is visible
        #[arg(long, allow_hyphen_values = true)]
        pub text: Option<String>,
        /// Wait until this text is no longer visible
        #[arg(long, allow_hyphen_values = true)]
        pub text_gone: Option<String>,
        /// Wait until the URL contains this; * stands for anything
        #[arg(long)]
        pub url: Option<String>,
    }
}

impl Loading {
    /// Only the command's own `--dialog accept` sends a form again. A session's `--dialogs accept` does not.
    pub fn accepts(&self) -> bool {
        self.flags.dialog == Some(Answer::Accept)
    }
}

impl Local for Navigate {}
impl Local for Back {}
impl Local for Forward {}
impl Local for Reload {}
impl Local for WaitForNavigation {}
impl Local for Wait {}

pub type Navigation = Acted<Arrival>;

data! {
    pub struct Arrival {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub previous_url: Option<String>,
        pub final_url: String,
        pub reached: Reached,
        /// The HTTP status, when it is an error.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub status: Option<u16>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub error_text: Option<String>,
    }

    pub struct Waited {
        pub tab_id: TabId,
        pub waited_ms: u64,
    }
}

impl From<WaitUntil> for Reached {
    fn from(stage: WaitUntil) -> Self {
        match stage {
            WaitUntil::Commit => Reached::Commit,
            WaitUntil::DomContentLoaded => Reached::DomContentLoaded,
            WaitUntil::Load => Reached::Load,
            WaitUntil::NetworkIdle => Reached::NetworkIdle,
        }
    }
}

impl Reached {
    pub fn shortfall(self) -> Option<String> {
        (self == Reached::Timeout).then(|| "the page did not finish loading in time; observe it, or wait longer".into())
    }

    pub fn failure(self) -> Option<Error> {
        let error = Reason::Timeout.error(self.shortfall()?);
        Some(error.effect(EffectState::Committed).hint("see `bsk wait-for-navigation`"))
    }
}

impl Detail for Arrival {
    fn pairs(&self) -> String {
        let status = self.status.map(|status| format!(" status={status}")).unwrap_or_default();
        format!(" url={} reached={}{status}", text::word(&text::clip(&self.final_url, 300)), self.reached)
    }

    fn shortfall(&self) -> Option<String> {
        self.reached.shortfall()
    }

    fn failure(&self) -> Option<Error> {
        self.reached.failure()
    }
}

impl Render for Waited {
    fn text(&self, command: &str) -> String {
        format!("{command} ok tab={} waited={}ms", self.tab_id, self.waited_ms)
    }
}
