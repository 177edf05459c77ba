//! Questions to the person, and their answers.

use bsk_api::{SessionId, TabId};
use serde::{Deserialize, Serialize};

use crate::{Scope, sites::host_of};

/// Counts up from the clock, so that a prompt left over from an earlier worker cannot answer a new request.
pub type Ticket = u64;

#[derive(Debug, Clone)]
pub struct Request {
    pub session: SessionId,
    pub ask: Ask,
    pub deadline: u64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ask {
    Borrow {
        tab: TabId,
        site: String,
        title: String,
        #[serde(flatten)]
        terms: LoanTerms,
    },
    /// `scripted` says that the agent has run a script in the document, which may still be listening. With
    /// `is_guarded`, the guard holds until the person turns to the request.
    Help {
        tab: TabId,
        title: Option<String>,
        prompt: String,
        scripted: bool,
        is_guarded: bool,
    },
    /// With `is_persons_way`, it is the person who has gone there, in one of the session's tabs.
    Site {
        site: String,
        is_persons_way: bool,
    },
    Record {
        tab: TabId,
        prompt: Option<String>,
    },
    /// For a new session in guarded mode, or for more than a session has.
    Scope {
        scope: Scope,
        reason: String,
        is_start: bool,
    },
    Change(Box<Change>),
    /// `site` is an origin. `elsewhere` is another one, for which a secret of this name is kept.
    Secret {
        tab: TabId,
        site: String,
        name: String,
        field: String,
        elsewhere: Option<String>,
    },
}

/// A request that is held, as the person is shown it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Change {
    pub tab: TabId,
    /// The origin that it goes to.
    pub site: String,
    pub method: String,
    pub path: String,
    /// See [`crate::Outgoing::kind`].
    pub such: String,
    /// Names and values, with secrets masked.
    pub fields: Vec<(String, String)>,
    /// Some of what is sent is not in `fields`.
    pub is_partial: bool,
    /// What the agent did: its command, and what the page calls the target.
    pub command: Option<String>,
    pub control: Option<String>,
    /// A JPEG of the page before that, in Base64, and the target's place in it as fractions.
    pub picture: Option<String>,
    pub place: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub yes: bool,
    /// The yes is for more than this once.
    pub lasts: bool,
    /// For a secret, its value.
    pub note: String,
}

/// What a loan is asked for on.
#[derive(Debug, Clone, Default, Serialize)]
pub struct LoanTerms {
    /// The tab stays in the person's window.
    pub in_place: bool,
    /// In the agent's words.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// With the tab's present id.
    Allowed(TabId),
    /// A site, a scope or a change.
    Approved,
    /// A scope for later sessions too, or such changes for this one.
    Remembered,
    Given {
        secret: String,
        is_kept: bool,
    },
    Denied,
    Done {
        note: String,
    },
    Declined {
        note: String,
    },
    Unanswered,
    /// Help is turned off.
    Disabled,
    TabClosed,
    /// The command or its session ended first.
    Withdrawn,
}

impl Ask {
    pub fn host(&self) -> Option<String> {
        match self {
            Ask::Borrow { site, .. } | Ask::Secret { site, .. } => host_of(site),
            Ask::Change(change) => host_of(&change.site),
            Ask::Scope { scope, .. } => scope.sites().next().cloned(),
            Ask::Site { site, .. } => Some(site.clone()),
            Ask::Help { .. } | Ask::Record { .. } => None,
        }
    }
    pub fn tab(&self) -> Option<TabId> {
        match self {
            Ask::Borrow { tab, .. } | Ask::Help { tab, .. } | Ask::Record { tab, .. } | Ask::Secret { tab, .. } => {
                Some(*tab)
            }
            Ask::Change(change) => Some(change.tab),
            Ask::Site { .. } | Ask::Scope { .. } => None,
        }
    }
}
