//! Questions to the person: may I borrow this tab, may I use this site, and will you do this step or show me this task.

use bsk_api::{SessionId, TabId};
use serde::Serialize;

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
    /// `scripted` says that the agent has run a script in the document, which may still be listening.
    Help {
        tab: TabId,
        title: Option<String>,
        prompt: String,
        scripted: bool,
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
    /// A site.
    Approved,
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
            Ask::Borrow { site, .. } => crate::sites::host_of(site),
            Ask::Site { site, .. } => Some(site.clone()),
            Ask::Help { .. } | Ask::Record { .. } => None,
        }
    }
    pub fn tab(&self) -> Option<TabId> {
        match self {
            Ask::Borrow { tab, .. } | Ask::Help { tab, .. } | Ask::Record { tab, .. } => Some(*tab),
            Ask::Site { .. } => None,
        }
    }
}
