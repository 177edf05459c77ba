//! Who may do what. This is plain data without I/O or a clock.
//!
//! Callers record wishes here (borrow this tab, stop that session). [`Policy::plan`] then compares the wishes with a
//! snapshot of the browser and names the next step. Recovery after a restart is the same loop.

pub mod browser;
mod grant;
mod origin;
mod plan;
mod request;
mod saved;
pub mod scope;
mod session;
mod settings;
pub mod sites;
mod tabs;

use std::collections::BTreeMap;

use bsk_api::{Result, TabId, tab::Returned};

pub use crate::{
    grant::Purpose,
    plan::Step,
    request::{Ask, Request, Ticket, Verdict},
    saved::Run,
    session::{Ending, Options, Session},
    settings::Settings,
};

#[derive(Debug, Default)]
pub struct Policy {
    saved: saved::Saved,
    settings: Settings,
    rules: sites::Rules,
    are_rules_unreadable: bool,
    /// How requests came out, until the activity log takes them.
    decisions: Vec<(Request, Verdict)>,
    /// Prompts belong to commands in flight, so neither outlasts the worker.
    requests: BTreeMap<Ticket, Request>,
    verdicts: BTreeMap<Ticket, Verdict>,
    last_ticket: Ticket,
    /// The tab that the person is capturing from the popup.
    capture: Option<TabId>,
    /// How the latest loans ended, for the commands that wait on them.
    receipts: Vec<(TabId, Result<Returned>)>,
}

impl Policy {
    /// Ends whatever has run out of time.
    pub fn tick(&mut self, now: u64) {
        self.expire_requests(now);
        self.expire_sessions(now);
    }

    /// When [`Policy::tick`] next has work.
    pub fn next_deadline(&self) -> Option<u64> {
        let requests = self.requests.values().map(|request| request.deadline);
        requests.chain(self.sessions().filter_map(Session::expiry)).min()
    }
}
