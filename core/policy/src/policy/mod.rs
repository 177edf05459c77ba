//! [`Policy`], which owns all the records. Each file here has its rules for one subject.

mod grant;
mod guard;
mod journal;
mod offers;
mod pauses;
mod plan;
mod requests;
mod saved;
mod sessions;
mod settings;
mod sites;
mod tabs;

use std::collections::BTreeMap;

use bsk_api::{Result, TabId, tab::Returned};

pub use self::{
    grant::Purpose,
    guard::{Ruling, Sender},
    journal::{Logged, Milestone, Record},
    plan::Step,
    saved::Run,
};
use crate::{Request, Session, Settings, Ticket, Verdict, sites::Rules};

#[derive(Debug, Default)]
pub struct Policy {
    saved: saved::Saved,
    settings: Settings,
    rules: Rules,
    are_rules_unreadable: bool,
    journal: Vec<Record>,
    /// Prompts belong to commands in flight, so neither outlasts the worker.
    requests: BTreeMap<Ticket, Request>,
    verdicts: BTreeMap<Ticket, Verdict>,
    last_ticket: Ticket,
    /// The tab that the person is capturing from the popup.
    capture: Option<TabId>,
    /// The tab in which the person is pointing at something.
    pointing: Option<TabId>,
    /// How the latest loans ended, for the commands that wait on them.
    receipts: Vec<(TabId, Result<Returned>)>,
}

impl Policy {
    /// Ends or pauses whatever has run out of time.
    pub fn tick(&mut self, now: u64) {
        self.expire_requests(now);
        self.end_offers(Milestone::OfferExpired, |_, offer| offer.deadline <= now);
        self.expire_sessions(now);
    }

    /// When [`Policy::tick`] next has work.
    pub fn next_deadline(&self) -> Option<u64> {
        let requests = self.requests.values().map(|request| request.deadline);
        let offers = self.offers().map(|(_, offer)| offer.deadline);
        requests.chain(offers).chain(self.sessions().filter_map(Session::expiry)).min()
    }
}
