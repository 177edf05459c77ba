//! A task's scope: the sites that a session may read, and those of them that it may change.

use std::collections::BTreeSet;

use bsk_api::{Error, Reason, Result, text};
use serde::{Deserialize, Serialize};

use crate::sites::{domains, typed_host, without_www};

const MAX_SITES: usize = 50;

/// A site includes its subdomains, but none that the public suffix list gives to another owner.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// Only those that it may not change.
    read: BTreeSet<String>,
    write: BTreeSet<String>,
}

/// The domain that one owner has registered, such as `shop.co.uk`. An address or a single word is its own.
pub fn owner_of(host: &str) -> &str {
    let is_address = host.starts_with('[') || host.parse::<std::net::Ipv4Addr>().is_ok();
    psl::domain_str(host).filter(|_| !is_address).unwrap_or(host)
}

/// What a scope calls the site of a host.
pub fn site_of(host: &str) -> &str {
    std::cmp::max_by_key(without_www(host), owner_of(host), |name| name.len())
}

fn covers(sites: &BTreeSet<String>, host: &str) -> bool {
    let owner = owner_of(host);
    domains(host).take_while(|site| site.len() >= owner.len()).any(|site| sites.contains(site))
}

fn typed_site(typed: &str) -> Result<String> {
    let bad = |why: &str| Reason::BadSite.error(format!("{} {why}", text::quote(&text::clip(typed, 100))));
    let host = typed_host(typed).ok_or_else(|| bad("is not a site").hint("give hosts, such as a.com,b.com"))?;
    match psl::suffix(host.as_bytes()) {
        Some(suffix) if suffix.is_known() && suffix.as_bytes() == host.as_bytes() => {
            Err(bad("is a public suffix, under which anybody can have a site")
                .hint(format!("give one site, such as example.{host}")))
        }
        _ => Ok(site_of(&host).into()),
    }
}

fn typed_sites(lists: &[String]) -> Result<BTreeSet<String>> {
    let parts = lists.iter().flat_map(|list| list.split(|c: char| c.is_whitespace() || ",;，、".contains(c)));
    parts.filter(|part| !part.is_empty()).take(MAX_SITES + 1).map(typed_site).collect()
}

impl Scope {
    /// Reads lists of sites as they are typed.
    pub fn typed(read: &[String], write: &[String]) -> Result<Scope> {
        let scope = Scope::default().and(&Scope { read: typed_sites(read)?, write: typed_sites(write)? })?;
        match scope == Scope::default() {
            false => Ok(scope),
            true => Err(Reason::BadSite.error("the list of sites is empty").hint("give hosts, such as a.com,b.com")),
        }
    }

    /// Allows what either allows.
    pub fn and(&self, other: &Scope) -> Result<Scope> {
        let write = &self.write | &other.write;
        let read = BTreeSet::from_iter(self.read.union(&other.read).filter(|site| !covers(&write, site)).cloned());
        match read.len() + write.len() <= MAX_SITES {
            true => Ok(Scope { read, write }),
            false => Err(Error::invalid(format!("a scope has at most {MAX_SITES} sites"), "split the task")),
        }
    }

    pub fn reads(&self, host: &str) -> bool {
        covers(&self.read, host) || self.writes(host)
    }

    pub fn writes(&self, host: &str) -> bool {
        covers(&self.write, host)
    }

    pub fn includes(&self, other: &Scope) -> bool {
        other.read.iter().all(|site| self.reads(site)) && other.write.iter().all(|site| self.writes(site))
    }

    /// All that it may read.
    pub fn sites(&self) -> impl Iterator<Item = &String> {
        self.write.iter().chain(&self.read)
    }

    pub fn read_only(&self) -> impl Iterator<Item = &String> {
        self.read.iter()
    }

    pub fn written(&self) -> impl Iterator<Item = &String> {
        self.write.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(read: &str, write: &str) -> Result<Scope> {
        Scope::typed(&[read.into()], &[write.into()])
    }

    #[test]
    fn a_site_has_its_subdomains_and_nothing_of_another_owner() {
        let own = scope("www.shop.co.uk, mail.example.com amazonaws.com;localhost", "10.0.0.1").unwrap();
        for host in ["shop.co.uk", "a.b.shop.co.uk", "x.mail.example.com", "localhost", "10.0.0.1"] {
            assert!(own.reads(host), "{host}");
        }
        for host in ["co.uk", "myshop.co.uk", "example.com", "evil.s3.amazonaws.com", "a.localhost", "11.0.0.1"] {
            assert!(!own.reads(host), "{host}");
        }
        assert_eq!([own.writes("10.0.0.1"), own.writes("shop.co.uk")], [true, false]);
    }

    #[test]
    fn sites_are_read_as_people_type_them() {
        assert_eq!(scope(" HTTPS://www.A.com:8443/x，*.b.com, ", "a.com"), scope("b.com", "a.com"));
        assert_eq!(Vec::from_iter(scope("www.co.uk", "").unwrap().sites()), ["www.co.uk"]);
    }

    #[test]
    fn a_public_suffix_and_an_empty_list_are_refused() {
        for typed in ["com", "*.co.uk", "github.io", "", " , ", "*", "a..com"] {
            assert_eq!(scope(typed, "").map_err(|error| error.reason()), Err(Reason::BadSite), "{typed}");
        }
        let many = Vec::from_iter((0..=MAX_SITES).map(|number| format!("s{number}.com")));
        assert!(Scope::typed(&many, &[]).is_err() && Scope::typed(&many[1..], &[]).is_ok());
    }

    #[test]
    fn reading_a_site_does_not_include_changing_it() {
        let own = scope("a.com", "b.com").unwrap();
        assert!(own.includes(&scope("x.a.com,b.com", "x.b.com").unwrap()));
        assert!(!own.includes(&scope("", "a.com").unwrap()));
    }
}
