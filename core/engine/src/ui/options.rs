//! The options page: site rules and the activity log.

use bsk_api::{Reason, Result};
use bsk_policy::sites::{self, Access, MAX_SITES, Rules};
use serde_json::{Value, json};

use crate::Engine;

/// The page has words for each reason.
fn refusal(reason: Reason) -> bsk_api::Error {
    reason.error(reason.to_string())
}

impl Engine {
    pub(super) fn options_view(&self) -> Value {
        let policy = self.policy();
        let site = |(host, access): (&String, &Access)| {
            let name = idna::domain_to_unicode(host).0;
            json!({ "host": host, "name": name, "access": access, "is_bare": sites::is_bare_word(host) })
        };
        let rules = policy.rules().map(
            |rules| json!({ "default": rules.default, "sites": rules.sites.iter().map(site).collect::<Vec<_>>() }),
        );
        json!({ "rules": rules, "activity": self.activity.borrow().serial })
    }

    /// Without a site, it sets the default. Without an access, it removes the site's rule.
    pub(super) async fn set_rule(&self, typed: Option<&str>, access: Option<Access>) -> Result<()> {
        let mut rules: Rules = self.policy().rules().cloned().ok_or_else(|| refusal(Reason::RulesUnreadable))?;
        match (typed.map(sites::typed_host), access) {
            (None, access) => rules.default = access.unwrap_or_default(),
            (Some(None), _) => return Err(refusal(Reason::BadSite)),
            (Some(Some(host)), access) => rules.set(host, access),
        }
        if rules.sites.len() > MAX_SITES {
            return Err(refusal(Reason::TooManySites));
        }
        self.write_rules(&rules.normalised()).await
    }

    /// The site that the popup offers to block, and the verdict that an agent would get for this very page.
    pub(super) fn site_view(&self, url: &str) -> Value {
        let access = |host: &str| self.policy().rules().map_or(Access::Block, |rules| rules.decide(host).1);
        json!(sites::host_of(url).map(|host| json!({ "host": sites::without_www(&host), "access": access(&host) })))
    }
}
