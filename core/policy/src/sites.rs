//! The person's site rules, and what they come to for one session.

use std::collections::BTreeMap;

use bsk_api::{Code, Error, Result, SessionId};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Policy;

pub const MAX_SITES: usize = 1000;
/// The reason of the one refusal that asking the person can lift.
pub const NOT_APPROVED: &str = "site_not_approved";

/// From the least strict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Allow,
    /// Once in each session.
    Ask,
    Block,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub version: u32,
    pub default: Access,
    /// A host covers its subdomains, and the longest match decides.
    pub sites: BTreeMap<String, Access>,
}

impl Default for Rules {
    fn default() -> Self {
        Rules { version: 1, default: Access::Allow, sites: BTreeMap::new() }
    }
}

/// The host of a web page's URL, in the form that rules have it. A blank page has none.
pub fn host_of(url: &str) -> Option<String> {
    let url = Url::parse(url.strip_prefix("blob:").unwrap_or(url)).ok()?;
    let is_web = matches!(url.scheme(), "http" | "https" | "ws" | "wss");
    url.host_str().filter(|_| is_web).map(|host| host.trim_end_matches('.').into())
}

/// Reads a site as people paste it: a whole URL, capitals, a port, an international name, a wildcard, a trailing dot.
pub fn typed_host(typed: &str) -> Option<String> {
    let typed = typed.trim().trim_matches(['"', '\'', '<', '>']);
    let rest =
        typed.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '.'])).map_or(typed, |(_, rest)| rest);
    let host = host_of(&format!("http://{}", rest.trim_start_matches(['*', '.'])))?;
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    (host.len() <= 253 && (host.starts_with('[') || host.split('.').all(is_label))).then_some(host)
}

/// What a person means by "this site".
pub fn without_www(host: &str) -> &str {
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}

/// The host, then each domain that it is in.
pub fn domains(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host), |host| host.split_once('.').map(|(_, parent)| parent))
}

impl Rules {
    /// A rule that could never match would leave its site open, so it makes them all unreadable.
    pub fn is_sound(&self) -> bool {
        self.version == 1 && self.sites.keys().all(|host| typed_host(host).as_ref() == Some(host))
    }

    pub fn are_open(&self) -> bool {
        self.default == Access::Allow && self.sites.values().all(|access| *access == Access::Allow)
    }

    /// The site whose rule decides for a host, and that rule.
    pub fn decide<'a>(&self, host: &'a str) -> (&'a str, Access) {
        let ruled = domains(host).find_map(|site| Some((site, *self.sites.get(site)?)));
        ruled.unwrap_or((without_www(host), self.default))
    }

    /// Allows only what both allow.
    pub fn and(&self, other: &Rules) -> Rules {
        let stricter = |site: &String| (site.clone(), self.decide(site).1.max(other.decide(site).1));
        let sites = self.sites.keys().chain(other.sites.keys()).map(stricter).collect();
        Rules { version: 1, default: self.default.max(other.default), sites }
    }
}

fn refusal(reason: &str, host: &str, why: &str, hint: &str) -> Error {
    Code::PermissionDenied.because(reason, format!("{host} is refused: {why}")).with("host", host).hint(hint)
}

impl Policy {
    /// None while they cannot be read, which closes every site.
    pub fn rules(&self) -> Option<&Rules> {
        Some(&self.rules).filter(|_| !self.are_rules_unreadable)
    }

    pub fn set_rules(&mut self, rules: Option<Rules>) {
        let rules = rules.filter(Rules::is_sound);
        self.are_rules_unreadable = rules.is_none();
        self.rules = rules.unwrap_or(Rules { default: Access::Block, ..Rules::default() });
        self.settle_site_requests();
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.are_open()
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

    pub fn check_site(&self, id: SessionId, url: &str) -> Result<()> {
        let Some(host) = self.has_rules().then(|| host_of(url)).flatten() else { return Ok(()) };
        let leave = "do not try another way in; go elsewhere, or tell the person";
        match self.rules.decide(&host).1 {
            Access::Allow => Ok(()),
            Access::Block if self.are_rules_unreadable => Err(refusal(
                "rules_unreadable",
                &host,
                "the person's site rules cannot be read, so every site is closed",
                "ask the person to open Site rules in the extension's popup",
            )),
            Access::Block => Err(refusal("site_blocked", &host, "the person's site rules block it", leave)),
            Access::Ask => match self.rules_for(id).decide(&host).1 {
                Access::Allow => Ok(()),
                Access::Block => Err(refusal("site_denied", &host, "the person denied it to this session", leave)),
                Access::Ask => {
                    Err(refusal(NOT_APPROVED, &host, "the person has not approved it", "navigate there again to ask"))
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_read_as_people_paste_them() {
        for typed in [
            "bank.example",
            " HTTPS://me@Bank.Example.:8443/a?b=http://c#d ",
            "*.bank.example",
            "bank.example:80",
            "*://*.bank.example/*",
            "<bank.example/?u=http://x>",
        ] {
            assert_eq!(typed_host(typed).as_deref(), Some("bank.example"), "{typed}");
        }
        assert_eq!(typed_host("Bücher。example").as_deref(), Some("xn--bcher-kva.example"));
        assert_eq!(typed_host("0x7f.1").as_deref(), Some("127.0.0.1"));
        assert_eq!(typed_host("[0::1]:80").as_deref(), Some("[::1]"));
        for typed in ["", "*", "a b", "a.com,b.com", "a..com", "bank.*", "http://"] {
            assert_eq!(typed_host(typed), None, "{typed}");
        }
    }

    #[test]
    fn the_longest_match_decides() {
        let sites = [("bank.example".into(), Access::Block), ("help.bank.example".into(), Access::Allow)].into();
        let rules = Rules { version: 1, default: Access::Ask, sites };
        assert_eq!(rules.decide("my.bank.example"), ("bank.example", Access::Block));
        assert_eq!(rules.decide("a.help.bank.example"), ("help.bank.example", Access::Allow));
        assert_eq!(rules.decide("www.notbank.example"), ("notbank.example", Access::Ask));
    }
}
