//! Asking the person, and what their answer comes to.

use bsk_api::{Error, Reason, Result, SessionId, TabId};

use super::Policy;
use crate::{
    Answer, Ask, Change, LoanTerms, Logged, Request, Scope, Ticket, Verdict,
    browser::Tab,
    sites::{self, Access},
    tabs::Held,
    urls,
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
        if !urls::allows(tab.address()) {
            return Err(urls::refusal(tab.address()).hint("borrow a tab that shows a web page"));
        }
        self.check_site(session, tab.address())?;
        let site = urls::site(tab.address());
        let unasked = (!self.settings.confirm_borrow || self.is_offered(id, &site)).then_some(Verdict::Allowed(id));
        let ask = Ask::Borrow { tab: id, site, title: tab.title.clone(), terms };
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, unasked)
    }

    /// For a step, a recording or a secret.
    pub fn ask_for_help(&mut self, now: u64, session: SessionId, mut ask: Ask, wait_ms: u64) -> Result<Ticket> {
        self.tab_for(session, ask.tab())?;
        if let Ask::Help { is_guarded, .. } = &mut ask {
            *is_guarded = self.is_guarded(session);
        }
        let unasked = (!self.settings.allow_help).then_some(Verdict::Disabled);
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, unasked)
    }

    pub fn ask_for_site(&mut self, now: u64, session: SessionId, host: &str, wait_ms: u64) -> Result<Ticket> {
        self.session(session)?;
        let ask = Ask::Site { site: self.rules.decide(host).0.into(), is_persons_way: false };
        self.ask(now, Request { session, ask, deadline: now + wait_ms }, None)
    }

    /// Gives none if the session has all that already.
    pub fn ask_for_scope(
        &mut self,
        now: u64,
        id: SessionId,
        scope: Scope,
        reason: String,
        wait_ms: u64,
    ) -> Result<Option<Ticket>> {
        self.check_wish(&scope)?;
        let Some(own) = self.session(id)?.options.scope.as_ref().filter(|own| !own.includes(&scope)) else {
            return Ok(None);
        };
        let (whole, is_start) = (own.and(&scope)?, *own == Scope::default());
        let is_remembered =
            self.settings.guarded && self.settings.remembered_scopes.iter().any(|known| known.includes(&whole));
        let request = Request { session: id, ask: Ask::Scope { scope, reason, is_start }, deadline: now + wait_ms };
        self.ask(now, request, is_remembered.then_some(Verdict::Approved)).map(Some)
    }

    pub fn ask_to_change(&mut self, now: u64, session: SessionId, change: Change, wait_ms: u64) -> Result<Ticket> {
        self.tab_for(session, Some(change.tab))?;
        self.ask(now, Request { session, ask: Ask::Change(Box::new(change)), deadline: now + wait_ms }, None)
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
            self.conclude(ticket, verdict, true);
        }
        Ok(ticket)
    }

    /// The person's answer. One that comes after the deadline counts for nothing. Gives a scope that they want remembered.
    pub fn answer(&mut self, now: u64, ticket: Ticket, Answer { yes, lasts, note }: Answer) -> Option<Scope> {
        self.expire_requests(now);
        let ask = &self.requests.get(&ticket)?.ask;
        let verdict = match (ask, yes) {
            (Ask::Help { .. } | Ask::Record { .. }, true) => Verdict::Done { note },
            (Ask::Help { .. } | Ask::Record { .. }, false) => Verdict::Declined { note },
            (_, false) => Verdict::Denied,
            (Ask::Borrow { tab, .. }, true) => Verdict::Allowed(*tab),
            (Ask::Secret { .. }, true) => Verdict::Given { secret: note, is_kept: lasts },
            (Ask::Scope { is_start: true, .. } | Ask::Change(_), true) if lasts => Verdict::Remembered,
            (Ask::Site { .. } | Ask::Scope { .. } | Ask::Change(_), true) => Verdict::Approved,
        };
        let remembered = match (ask, &verdict) {
            (Ask::Scope { scope, .. }, Verdict::Remembered) => Some(scope.clone()),
            _ => None,
        };
        if verdict == Verdict::Denied {
            self.cool_down(now);
        }
        self.conclude(ticket, verdict, false);
        remembered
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
            self.conclude(ticket, verdict, false);
        }
    }

    /// The only place where a loan begins or a scope grows.
    fn conclude(&mut self, ticket: Ticket, mut verdict: Verdict, mut is_by_switch: bool) {
        let Some(request) = self.requests.remove(&ticket) else { return };
        match (&request.ask, &verdict, self.session_mut(request.session)) {
            (Ask::Site { site, .. }, Verdict::Approved | Verdict::Denied, Ok(session)) => {
                session.answers.insert(site.clone(), verdict == Verdict::Approved);
            }
            (Ask::Scope { scope, .. }, Verdict::Approved | Verdict::Remembered, Ok(session)) => {
                session.options.scope = session.options.scope.take().map(|own| own.and(scope).unwrap_or(own));
            }
            (Ask::Change(change), Verdict::Remembered, Ok(session)) => {
                session.allowed_changes.insert(change.such.clone());
            }
            _ => {}
        }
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
