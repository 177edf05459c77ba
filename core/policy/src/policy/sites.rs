//! What the person's site rules come to for one session.

use bsk_api::{Error, Reason, Result, SessionId};

use super::Policy;
use crate::sites::{Access, Rules, host_of};

fn refusal(reason: Reason, host: &str, why: &str, hint: &str) -> Error {
    reason.error(format!("{host} is refused: {why}")).with("host", host).hint(hint)
}

impl Policy {
    /// None while they cannot be read, which closes every site.
    pub fn rules(&self) -> Option<&Rules> {
        Some(&self.rules).filter(|_| !self.are_rules_unreadable)
    }

    /// Rules of any age are normalised as they are read, so the stored format needs no new version.
    pub fn set_rules(&mut self, rules: Option<Rules>) {
        let rules = rules.filter(Rules::is_sound).map(Rules::normalised);
        self.are_rules_unreadable = rules.is_none();
        self.rules = rules.unwrap_or(Rules { default: Access::Block, ..Rules::default() });
        self.settle_site_requests();
    }

    pub fn has_rules(&self) -> bool {
        self.rules.any(|access| access != Access::Allow)
    }

    /// The rules with the person's answers to this session worked in.
    pub fn rules_for(&self, id: SessionId) -> Rules {
        let mut rules = self.rules.clone();
        let answers = self.saved.sessions.get(&id).into_iter().flat_map(|session| &session.answers);
        for (site, yes) in answers.filter(|(site, _)| self.rules.decide(site).1 == Access::Ask) {
            rules.sites.insert(site.clone(), if *yes { Access::Allow } else { Access::Block });
        }
        rules
    }

    /// Whether no agent may so much as hear of this host.
    pub fn hides(&self, host: &str) -> bool {
        self.rules.decide(host).1 == Access::Block
    }

    /// A site that is outside the scope is not asked about, and one that is blocked cannot be asked for.
    pub fn check_site(&self, id: SessionId, url: &str) -> Result<()> {
        match self.check_rules(id, url) {
            Err(refusal) if refusal.reason() != Reason::SiteNotApproved => Err(refusal),
            other => self.check_scope(id, url).and(other),
        }
    }

    pub fn check_rules(&self, id: SessionId, url: &str) -> Result<()> {
        let Some(host) = self.has_rules().then(|| host_of(url)).flatten() else { return Ok(()) };
        let leave = "do not try another way in; go elsewhere, or tell the person";
        match self.rules.decide(&host).1 {
            Access::Allow | Access::Confirm | Access::Read => Ok(()),
            Access::Block if self.are_rules_unreadable => Err(refusal(
                Reason::RulesUnreadable,
                &host,
                "the person's site rules cannot be read, so every site is closed",
                "ask the person to open Site rules in the extension's popup",
            )),
            Access::Block => Err(refusal(Reason::SiteBlocked, &host, "the person's site rules block it", leave)),
            Access::Ask => match self.rules_for(id).decide(&host).1 {
                Access::Allow | Access::Confirm | Access::Read => Ok(()),
                Access::Block => Err(refusal(Reason::SiteDenied, &host, "the person denied it to this session", leave)),
                Access::Ask => Err(refusal(
                    Reason::SiteNotApproved,
                    &host,
                    "the person has not approved it",
                    "navigate there again to ask",
                )),
            },
        }
    }
}
