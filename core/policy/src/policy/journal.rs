//! What the policy has decided that belongs in the activity log, until the log takes it.

use bsk_api::SessionId;

use super::Policy;
use crate::{Ask, Ending, Pause, Verdict, sites::host_of};

#[derive(Debug, Clone)]
pub struct Record {
    pub session: Option<SessionId>,
    /// The session's.
    pub name: Option<String>,
    pub host: Option<String>,
    pub event: Logged,
}

#[derive(Debug, Clone)]
pub enum Logged {
    Consent { ask: Ask, verdict: Verdict, is_by_switch: bool },
    Milestone(Milestone),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Milestone {
    Idled,
    Ended(Ending),
    Paused(Pause),
    Resumed,
    Offered,
    Pointed,
    OfferWithdrawn,
    OfferExpired,
}

impl Policy {
    pub fn has_records(&self) -> bool {
        !self.journal.is_empty()
    }

    pub fn take_records(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.journal)
    }

    pub(crate) fn note(&mut self, id: SessionId, milestone: Milestone) {
        self.record(Some(id), None, Logged::Milestone(milestone));
    }

    pub(crate) fn note_offer(&mut self, session: Option<SessionId>, site: &str, milestone: Milestone) {
        self.record(session, host_of(site), Logged::Milestone(milestone));
    }

    pub(crate) fn record(&mut self, session: Option<SessionId>, host: Option<String>, event: Logged) {
        let name = session.and_then(|id| self.name_of(id));
        self.journal.push(Record { session, name, host, event });
    }
}
