//! The guard: what a session's scope and the person's rules let out of the browser.

use bsk_api::{Error, Reason, Result, SessionId, TabId, text};

use super::Policy;
use crate::{
    Ask, Carrier, Outgoing, Pause, Scope, Session,
    barrier::{Barrier, Region, Stops},
    scope::site_of,
    sites::{Access, host_of},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Ruling {
    Pass,
    /// It waits for the person.
    Confirm,
    Refuse(Error),
}

/// What is known of the tab that requests come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sender {
    /// Its requests come before [`Policy::judge`].
    pub is_intercepted: bool,
    /// The agent may be choosing their addresses, as it can with a script.
    pub is_steered: bool,
}

fn out_of_scope(host: &str, is_change: bool) -> Error {
    let (site, (what, flag)) = (site_of(host), if is_change { ("change", " --write") } else { ("read", "") });
    Reason::OutOfScope
        .error(format!("{site} is not among the sites that this session may {what}"))
        .with("host", host)
        .hint(format!("if your task needs it, and not just a page's words, ask the person: `bsk session allow {site}{flag} --reason WHY`"))
}

fn read_only_site(host: &str) -> Error {
    let refusal = Reason::SiteReadOnly.error(format!("the person's site rules make {host} read-only"));
    refusal.with("host", host).hint("do not try another way; tell the person, who can change the rule")
}

impl Policy {
    /// An ending session has tabs still, and they are guarded to the last.
    fn any_session(&self, id: SessionId) -> Option<&Session> {
        self.saved.sessions.get(&id)
    }

    pub fn scope(&self, id: SessionId) -> Option<&Scope> {
        self.any_session(id)?.options.scope.as_ref()
    }

    /// Whether a scope or a rule limits its changes.
    pub fn is_guarded(&self, id: SessionId) -> bool {
        self.scope(id).is_some() || self.rules.any(Access::limits_changes)
    }

    /// Whether any barrier may stand in its way.
    pub fn is_restricted(&self, id: SessionId) -> bool {
        self.has_rules() || self.scope(id).is_some()
    }

    pub fn judges_requests(&self, id: SessionId) -> bool {
        self.is_guarded(id) || self.any_session(id).is_some_and(|session| session.options.read_only)
    }

    /// Whether what its tabs send counts as the person's own.
    ///
    /// An agent could press Send, and ask for help while the page delays or retries that. So a request for help is
    /// not enough: the person must have turned to it.
    pub fn is_guard_lifted(&self, id: SessionId) -> bool {
        let Some(session) = self.any_session(id) else { return false };
        let lifts = |ask: &Ask| match ask {
            Ask::Help { is_guarded, .. } => !is_guarded,
            other => matches!(other, Ask::Record { .. }),
        };
        session.pause.is_some_and(Pause::is_hands_on)
            || self.requests.values().any(|request| request.session == id && lifts(&request.ask))
    }

    /// The person has turned to a tab, whose session may be asking for their help.
    pub fn attend(&mut self, tab: TabId) {
        let id = self.holder(tab).map(|session| session.id);
        for request in self.requests.values_mut().filter(|request| Some(request.session) == id) {
            if let Ask::Help { is_guarded, .. } = &mut request.ask {
                *is_guarded = false;
            }
        }
    }

    pub fn check_scope(&self, id: SessionId, url: &str) -> Result<()> {
        let is_recorded =
            || self.requests.values().any(|own| own.session == id && matches!(own.ask, Ask::Record { .. }));
        match self.scope(id).and_then(|scope| host_of(url).filter(|host| !scope.reads(host))) {
            Some(host) if !is_recorded() => Err(out_of_scope(&host, false)),
            _ => Ok(()),
        }
    }

    /// Fails unless the session may change this site, if only with the person's yes. A script or a file counts as a change.
    pub fn check_change(&self, id: SessionId, url: &str) -> Result<()> {
        match (host_of(url), self.scope(id)) {
            (Some(host), _) if self.rules.decide(&host).1 == Access::Read => Err(read_only_site(&host)),
            (Some(host), Some(scope)) if !scope.writes(&host) => Err(out_of_scope(&host, true)),
            (None, Some(_)) => Err(Reason::OutOfScope
                .error("this page belongs to no site, so the scope allows no script or file in it")
                .hint("go to a site that the session may change with `bsk navigate URL`")),
            _ => Ok(()),
        }
    }

    pub fn confirms(&self, url: &str) -> bool {
        host_of(url).is_some_and(|host| self.rules.decide(&host).1 == Access::Confirm)
    }

    /// `pages` are the addresses that it may come from. A site's rule also covers what its pages send elsewhere.
    pub fn judge(&self, id: SessionId, pages: &[&str], request: &Outgoing, is_steered: bool) -> Ruling {
        let Some(session) = self.any_session(id).filter(|_| !self.is_guard_lifted(id)) else { return Ruling::Pass };
        let checked = if request.host().is_none() {
            return Ruling::Pass;
        } else if !request.is_read() {
            let from =
                pages.iter().filter_map(|page| host_of(page)).find(|host| self.rules.decide(host).1 == Access::Read);
            from.map_or_else(|| self.check_change(id, &request.url), |host| Err(read_only_site(&host)))
        } else if request.carrier == Carrier::Navigation || is_steered {
            self.check_scope(id, &request.url)
        } else {
            Ok(())
        };
        let is_confirmed = || self.confirms(&request.url) || pages.iter().any(|page| self.confirms(page));
        match checked {
            Err(refusal) => Ruling::Refuse(refusal),
            Ok(()) if session.options.read_only && request.is_surely_change() => {
                let refusal = Reason::ReadOnly.error(format!("session {id} is read-only"));
                Ruling::Refuse(refusal.hint("start a session without --read-only"))
            }
            Ok(()) if is_confirmed() && !request.is_read() && !session.allowed_changes.contains(&request.kind()) => {
                Ruling::Confirm
            }
            Ok(()) => Ruling::Pass,
        }
    }

    /// What the browser must stop by itself in a tab of this session. It cannot tell a GraphQL query from a change, nor
    /// hold a request, so it stops changes only while they are not judged.
    pub fn barriers(&self, id: SessionId, Sender { is_intercepted, is_steered }: Sender) -> Vec<Barrier> {
        let closed = self.rules_for(id).regions(Access::is_closed);
        let mut all = Vec::from_iter(closed.into_iter().map(|region| Barrier::to(Stops::Everything, region)));
        if self.is_guard_lifted(id) {
            return all;
        }
        if let Some(scope) = self.scope(id) {
            let stops = match (is_intercepted, is_steered) {
                (true, false) => None,
                (true, true) => Some(Stops::Sockets),
                (false, false) => Some(Stops::Navigations),
                (false, true) => Some(Stops::Everything),
            };
            all.extend(stops.map(|stops| Barrier::to(stops, Region::outside(scope.sites()))));
            all.extend((!is_intercepted).then(|| Barrier::to(Stops::Changes, Region::outside(scope.written()))));
        }
        for region in self.rules.regions(|access| access.limits_changes() && !is_intercepted) {
            all.push(Barrier::to(Stops::Changes, region.clone()));
            all.push(Barrier { stops: Stops::Changes, to: Region::default(), from: region });
        }
        all
    }

    /// Refuses a scope that the person's rules would not let a session use, so that they are not asked in vain.
    pub(super) fn check_wish(&self, wish: &Scope) -> Result<()> {
        let access = |site: &&String| self.rules.decide(site).1;
        if let Some(site) = wish.sites().find(|site| access(site) == Access::Block) {
            let refusal =
                Reason::SiteBlocked.error(format!("{} is refused: the person's site rules block it", text::word(site)));
            return Err(refusal.with("host", site).hint("leave it out, or tell the person"));
        }
        wish.written().find(|site| access(site) == Access::Read).map_or(Ok(()), |site| Err(read_only_site(site)))
    }
}
