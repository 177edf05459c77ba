//! Asking the person, and what their answer comes to.

use bsk_api::{Error, Reason, Result, SessionId, TabId};

use super::Policy;
use crate::{
    Ask, LoanTerms, Logged, Request, Ticket, Verdict,
    browser::Tab,
    scope,
    sites::{self, Access},
    tabs::Held,
};

/// How long no new prompt is shown after a Deny or a Stop.
const COOL_DOWN_MS: u64 = 10_000;

fn conflict(message: String) -> Error {
    Reason::BorrowConflict.error(message).hint("see `bsk tab list`, or try again later")
}

impl Policy {
    pub fn requests(&self) -> impl Iterator<Item = (Ticket, &Request)> {
        self.requests.iter().map(|(ticket, request)| (*ticket, request))
    }

    pub fn ask_to_borrow(
        &mut self,
        now: u64,
        session: SessionId,
        tab: &Tab,
        terms: LoanTerms,
        wait_ms: u64,
    ) -> Result<Ticket> {
        self.tick(now);
        self.may_add_tab(session)?;
        let id = tab.id;
        if let Some(holder) = self.holder(id) {
            let whose = if holder.id == session { "this" } else { "another" };
            return Err(conflict(format!("tab {id} is held by {whose} session")));
        }
        if self.requests.values().any(|request| request.ask.tab() == Some(id)) {
            return Err(conflict(format!("the person is already being asked about tab {id}")));
        }
        if self.pointing == Some(id) {
            return Err(conflict(format!("the person is pointing at something in tab {id}")));
        }
        if self.capture == Some(id) {
            return Err(conflict(format!("the person is taking a screenshot of tab {id}")));
        }
        if tab.incognito {
            let refusal = Reason::IncognitoTab.error("an incognito tab cannot be borrowed");
            return Err(refusal.hint("ask the person to open the page in a normal window"));
        }
        if !scope::allows(tab.address()) {
            return Err(scope::refusal(tab.address()).hint("borrow a tab that shows a web page"));
        }
        self.check_site(session, tab.address())?;
        let site = scope::site(tab.address());
        let unasked = (!self.settings.confirm_borrow || self.is_offered(id, &site)).then_some(Verdict::Allowed(id));
        let ask = Ask::Borrow { tab: id, site, title: tab.title.clone(), terms };
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, unasked)
    }

    pub fn ask_for_help(&mut self, now: u64, session: SessionId, ask: Ask, wait_ms: u64) -> Result<Ticket> {
        self.tab_for(session, ask.tab())?;
        let unasked = (!self.settings.allow_help).then_some(Verdict::Disabled);
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, unasked)
    }

    pub fn ask_for_site(&mut self, now: u64, session: SessionId, host: &str, wait_ms: u64) -> Result<Ticket> {
        self.session(session)?;
        let ask = Ask::Site { site: self.rules.decide(host).0.into(), is_persons_way: false };
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, None)
    }

    /// The person's own way through a session's tab has led to a site that their rules ask about. They are asked beside
    /// any request for help, and during a cool-down too, since no agent has caused it.
    pub fn ask_to_pass(&mut self, now: u64, tab: TabId, host: &str, wait_ms: u64) -> Option<Ticket> {
        let session = self.holder(tab).filter(|_| self.is_with_person(tab))?.id;
        let is_asked = |other: &Request| other.session == session && matches!(other.ask, Ask::Site { .. });
        if self.rules_for(session).decide(host).1 != Access::Ask || self.requests.values().any(is_asked) {
            return None;
        }
        let ask = Ask::Site { site: self.rules.decide(host).0.into(), is_persons_way: true };
        Some(self.open(now, Request { session, ask, deadline: now + wait_ms }))
    }

    /// A question about a site is moot once a rule allows or blocks it.
    pub(crate) fn settle_site_requests(&mut self) {
        let rules = self.rules.clone();
        self.decide(|request| match &request.ask {
            Ask::Site { site, .. } => (rules.decide(site).1 != Access::Ask).then_some(Verdict::Withdrawn),
            Ask::Borrow { site, .. } => {
                sites::host_of(site).filter(|host| rules.decide(host).1 == Access::Block).map(|_| Verdict::Denied)
            }
            _ => None,
        });
    }

    /// Ends the recording, as its Finish button does.
    pub fn finish_recording(&mut self) {
        self.decide(|request| matches!(request.ask, Ask::Record { .. }).then_some(Verdict::Withdrawn));
    }

    fn open(&mut self, now: u64, request: Request) -> Ticket {
        self.last_ticket = now.max(self.last_ticket + 1);
        self.requests.insert(self.last_ticket, request);
        self.last_ticket
    }

    fn ask(&mut self, now: u64, request: Request, unasked: Option<Verdict>) -> Result<Ticket> {
        if self.requests.values().any(|other| other.session == request.session) {
            let refusal = Reason::PromptPending.error("this session already has a prompt open");
            return Err(refusal.hint("wait for its answer"));
        }
        let left = self.saved.cool_until.saturating_sub(now);
        if unasked.is_none() && (1..=COOL_DOWN_MS).contains(&left) {
            let message = format!("the person has just said no, so nobody may ask for {}s", left.div_ceil(1000));
            let refusal = Reason::CoolDown.error(message).with("retry_after_ms", left);
            return Err(refusal.hint("go on without it, or ask the person in your conversation"));
        }
        let ticket = self.open(now, request);
        if let Some(verdict) = unasked {
            self.conclude(ticket, verdict);
        }
        Ok(ticket)
    }

    /// The person's answer. One that comes after the deadline counts for nothing.
    pub fn answer(&mut self, now: u64, ticket: Ticket, yes: bool, note: String) {
        self.expire_requests(now);
        let verdict = match (self.requests.get(&ticket).map(|request| &request.ask), yes) {
            (None, _) => return,
            (Some(Ask::Borrow { tab, .. }), true) => Verdict::Allowed(*tab),
            (Some(Ask::Site { .. }), true) => Verdict::Approved,
            (Some(Ask::Borrow { .. } | Ask::Site { .. }), false) => Verdict::Denied,
            (Some(Ask::Help { .. } | Ask::Record { .. }), true) => Verdict::Done { note },
            (Some(Ask::Help { .. } | Ask::Record { .. }), false) => Verdict::Declined { note },
        };
        if verdict == Verdict::Denied {
            self.cool_down(now);
        }
        self.conclude(ticket, verdict);
    }

    pub fn is_decided(&self, ticket: Ticket) -> bool {
        !self.requests.contains_key(&ticket)
    }

    /// Ends the asker's interest in a request, and says how it came out.
    pub fn collect(&mut self, now: u64, ticket: Ticket) -> Verdict {
        self.expire_requests(now);
        self.requests.remove(&ticket);
        self.verdicts.remove(&ticket).unwrap_or(Verdict::Withdrawn)
    }

    pub(crate) fn cool_down(&mut self, now: u64) {
        self.saved.cool_until = now + COOL_DOWN_MS;
    }

    pub(crate) fn expire_requests(&mut self, now: u64) {
        self.decide(|request| (request.deadline <= now).then_some(Verdict::Unanswered));
    }

    pub(crate) fn decide(&mut self, judge: impl Fn(&Request) -> Option<Verdict>) {
        let decided = self.requests().filter_map(|(ticket, request)| Some((ticket, judge(request)?)));
        for (ticket, verdict) in decided.collect::<Vec<_>>() {
            self.conclude(ticket, verdict);
        }
    }

    /// The only place where a loan begins.
    fn conclude(&mut self, ticket: Ticket, mut verdict: Verdict) {
        let Some(request) = self.requests.remove(&ticket) else { return };
        if let (Ask::Site { site, .. }, Verdict::Approved | Verdict::Denied, Ok(session)) =
            (&request.ask, &verdict, self.session_mut(request.session))
        {
            session.answers.insert(site.clone(), verdict == Verdict::Approved);
        }
        let mut is_by_switch = false;
        if let (Ask::Borrow { tab, site, terms, .. }, Verdict::Allowed(_)) = (request.ask.clone(), &verdict) {
            self.receipts.retain(|(ended, _)| *ended != tab);
            let (is_free, is_offered) = (self.held(tab).is_none(), self.is_offered(tab, &site));
            is_by_switch = !self.settings.confirm_borrow && !is_offered;
            // Nobody has told the person what a move could cost them, so a tab that they offer stays where it is.
            let terms = LoanTerms { in_place: terms.in_place || is_offered, ..terms };
            match self.session_mut(request.session) {
                Ok(session) if is_free => {
                    session.tabs.insert(tab, Held::agreed(site, terms));
                    self.spend_offer(tab);
                }
                _ => verdict = Verdict::Withdrawn,
            }
        }
        let (host, ask) = (request.ask.host(), request.ask);
        self.record(Some(request.session), host, Logged::Consent { ask, verdict: verdict.clone(), is_by_switch });
        self.verdicts.insert(ticket, verdict);
    }
}
