//! Requests that the browser stops by itself, without asking the engine.

use std::collections::BTreeMap;

use crate::sites::{Access, Rules, domains};

/// Stops the requests of a kind that go to one region from a page in another.
#[derive(Debug, Clone, PartialEq)]
pub struct Barrier {
    pub stops: Stops,
    pub to: Region,
    pub from: Region,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stops {
    Everything,
    /// Those of tabs and of frames.
    Navigations,
    /// All but GET, HEAD and OPTIONS.
    Changes,
    Sockets,
}

/// Sites, each with its subdomains.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Region {
    /// Empty for all.
    pub sites: Vec<String>,
    pub except: Vec<String>,
}

impl Barrier {
    pub fn to(stops: Stops, to: Region) -> Barrier {
        Barrier { stops, to, from: Region::default() }
    }
}

impl Region {
    pub fn outside<'a>(sites: impl Iterator<Item = &'a String>) -> Region {
        Region { sites: Vec::new(), except: sites.cloned().collect() }
    }

    pub fn has(&self, host: &str) -> bool {
        let is_in = |sites: &[String]| domains(host).any(|site| sites.iter().any(|own| own == site));
        (self.sites.is_empty() || is_in(&self.sites)) && !is_in(&self.except)
    }
}

impl Rules {
    /// Together these have the hosts whose rule is meant. There is one for each length of name, since a longer name
    /// overrules a shorter.
    pub fn regions(&self, is_meant: impl Fn(Access) -> bool) -> Vec<Region> {
        let mut by_length = BTreeMap::from_iter(is_meant(self.default).then_some((0, Vec::new())));
        for (site, _) in self.sites.iter().filter(|(_, access)| is_meant(**access)) {
            by_length.entry(domains(site).count()).or_default().push(site.clone());
        }
        let region = |(length, sites)| {
            let others =
                self.sites.iter().filter(|(site, access)| !is_meant(**access) && domains(site).count() > length);
            Region { sites, except: others.map(|(site, _)| site.clone()).collect() }
        };
        by_length.into_iter().map(region).collect()
    }
}
