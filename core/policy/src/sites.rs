//! The person's site rules, and the hosts that they name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

pub const MAX_SITES: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Allow,
    /// Each change waits for the person.
    Confirm,
    /// No change is sent.
    Read,
    /// Once in each session.
    Ask,
    Block,
}

impl Access {
    /// Whether no request may go there, at least until the person is asked.
    pub fn is_closed(self) -> bool {
        matches!(self, Access::Ask | Access::Block)
    }

    pub fn limits_changes(self) -> bool {
        matches!(self, Access::Confirm | Access::Read)
    }

    /// Whether it allows nothing that the other does not. `Ask` and `Read` each allow something that the other does not.
    fn is_within(self, other: Access) -> bool {
        self == other
            || matches!((self, other), (Access::Block, _) | (_, Access::Allow) | (Access::Read, Access::Confirm))
    }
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

/// A host in its own script.
pub fn unicode_name(host: &str) -> String {
    idna::domain_to_unicode(host).0
}

/// A host or an origin as people write it. An international name can be made to look like another, so its ASCII form
/// stays beside it.
pub fn for_people(site: &str) -> String {
    let host = host_of(site).unwrap_or_else(|| site.into());
    match host.contains("xn--") {
        true => format!("{} ({host})", site.replacen(&host, &unicode_name(&host), 1)),
        false => site.into(),
    }
}

/// What a person means by "this site": the host without a leading `www.` or `www2.`.
pub fn without_www(host: &str) -> &str {
    let is_www = |label: &str| label.trim_end_matches(|c: char| c.is_ascii_digit()) == "www";
    match host.split_once('.') {
        Some((label, rest)) if is_www(label) && rest.contains('.') => without_www(rest),
        _ => host,
    }
}

/// Whether a rule is for one word, such as `broker`. That is a valid host, but it does not cover `broker.com`.
pub fn is_bare_word(site: &str) -> bool {
    !site.contains(['.', '[']) && site != "localhost"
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

    /// Sets or removes the rule for a host. A rule for a site replaces those for its `www.` names.
    pub fn set(&mut self, host: String, access: Option<Access>) {
        self.sites.retain(|other, _| *other != host && (access.is_none() || without_www(other) != host));
        self.sites.extend(access.map(|access| (host, access)));
    }

    /// Moves each limit on a `www.` name to its whole site, since that is what the person meant.
    ///
    /// This never opens a host: a `www.` rule that is looser than its site's stays, as an exception.
    pub fn normalised(mut self) -> Rules {
        let covers_site = |rules: &Rules, host: &str, access: Access| {
            let site = without_www(host);
            let mut wider = domains(host).skip(1).take_while(|wider| wider.len() >= site.len());
            access != Access::Allow && site != host && wider.all(|wider| access.is_within(rules.decide(wider).1))
        };
        loop {
            let found = self.sites.iter().find(|(host, access)| covers_site(&self, host, **access));
            let Some((host, access)) = found.map(|(host, access)| (host.clone(), *access)) else { return self };
            let site = without_www(&host);
            for narrower in domains(&host).take_while(|narrower| *narrower != site) {
                self.sites.remove(narrower);
            }
            self.sites.insert(site.into(), access);
        }
    }

    pub fn any(&self, is_meant: impl Fn(Access) -> bool) -> bool {
        is_meant(self.default) || self.sites.values().copied().any(is_meant)
    }

    /// The site whose rule decides for a host, and that rule.
    pub fn decide<'a>(&self, host: &'a str) -> (&'a str, Access) {
        let ruled = domains(host).find_map(|site| Some((site, *self.sites.get(site)?)));
        ruled.unwrap_or((without_www(host), self.default))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::btree_map, prelude::*, sample::select};

    use super::{Access::*, *};

    fn rules(default: Access, sites: &[(&str, Access)]) -> Rules {
        Rules { version: 1, default, sites: sites.iter().map(|(host, access)| (host.to_string(), *access)).collect() }
    }

    #[test]
    fn a_www_rule_covers_its_site_unless_that_would_open_it() {
        for (default, stored, expected) in [
            (Allow, &[("www.bank.test", Block)][..], &[("bank.test", Block)][..]),
            (Allow, &[("www2.bank.test", Ask)], &[("bank.test", Ask)]),
            (Allow, &[("www.bank.test", Block), ("bank.test", Ask)], &[("bank.test", Block)]),
            (Allow, &[("www.bank.test", Ask), ("bank.test", Block)], &[("www.bank.test", Ask), ("bank.test", Block)]),
            (Block, &[("www.bank.test", Ask)], &[("www.bank.test", Ask)]),
            (Block, &[("www.shop.test", Allow)], &[("www.shop.test", Allow)]),
            (Allow, &[("www.test", Block)], &[("www.test", Block)]),
        ] {
            assert_eq!(rules(default, stored).normalised(), rules(default, expected));
        }
    }

    #[test]
    fn a_rule_for_a_site_replaces_its_www_rule() {
        let mut own = rules(Ask, &[("www.bank.test", Allow), ("help.bank.test", Allow)]);
        own.set("bank.test".into(), Some(Block));
        assert_eq!(own, rules(Ask, &[("bank.test", Block), ("help.bank.test", Allow)]));
    }

    const HOSTS: [&str; 8] =
        ["test", "a.test", "www.a.test", "www2.a.test", "www.www.a.test", "x.a.test", "x.www.a.test", "www.x.a.test"];

    fn any_rules() -> impl Strategy<Value = Rules> {
        let access = || select(&[Allow, Confirm, Read, Ask, Block][..]);
        let sites = btree_map(select(&HOSTS[..]).prop_map(String::from), access(), 0..6);
        (access(), sites).prop_map(|(default, sites)| Rules { version: 1, default, sites })
    }

    proptest! {
        #[test]
        fn regions_have_just_the_hosts_whose_rule_is_meant(rules in any_rules()) {
            let regions = rules.regions(Access::is_closed);
            for host in HOSTS {
                prop_assert_eq!(regions.iter().any(|region| region.has(host)), rules.decide(host).1.is_closed(), "{}", host);
            }
        }

        #[test]
        fn normalising_never_opens_a_host(stored in any_rules()) {
            let normal = stored.clone().normalised();
            for host in HOSTS {
                prop_assert!(normal.decide(host).1.is_within(stored.decide(host).1), "{host} is opened");
            }
            prop_assert_eq!(normal.clone().normalised(), normal);
        }
    }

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
    fn an_international_name_is_shown_in_both_forms() {
        let host = typed_host("은행.test").unwrap();
        assert_eq!(for_people(&format!("https://{host}:8443")), format!("https://은행.test:8443 ({host})"));
        assert_eq!([for_people(&host), for_people("bank.test")], [format!("은행.test ({host})"), "bank.test".into()]);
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
