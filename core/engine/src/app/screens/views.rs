//! What each screen draws.

use bsk_policy::{
    Policy, Scope, Settings, Ticket,
    sites::{self, Access},
};
use bsk_wire::{PROTOCOL, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Screens, capture, to_json,
    work::{Prompt, Sites, Work},
};
use crate::{app::link::Status, page::vault::Slot};

const POPUP_STEPS: usize = 1;
const PANEL_STEPS: usize = 8;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Screen {
    /// With the URL of the tab that it is over.
    Popup(String),
    Panel,
    Prompt(Ticket),
    Note,
    Options,
}

views! {
    Popup {
        connection: Status, relay: Option<String>, settings: Settings, settings_error: Option<String>,
        site: Option<Site>, rules_unreadable: bool, browser_id: String, version: String, protocol: Version,
        capture: Option<capture::State>, #[serde(flatten)] work: Work
    }
    Panel { connection: Status, #[serde(flatten)] work: Work }
    Site { host: String, name: String, access: Access }
    Note { title: String, site: String, lends: bool }
    Over {}
    Options { rules: Option<RuleList>, scopes: Vec<Remembered>, secrets: Vec<Kept>, activity: u64 }
    Remembered { scope: Scope, sites: Sites }
    Kept { slot: Slot, site: String }
    RuleList { default: Access, sites: Vec<Rule> }
    Rule { host: String, name: String, access: Access, is_bare: bool }
}

impl Screen {
    pub fn view(&self, Screens { services, link, capture, pointing, .. }: &Screens) -> Value {
        let (runtime, policy) = (&services.runtime, &*services.runtime.policy());
        let or_over = |view: Option<Value>| view.unwrap_or_else(|| to_json(Over {}));
        match self {
            Screen::Popup(url) => to_json(Popup {
                connection: link.status.get(),
                relay: link.paired.get().map(|relay| relay.address),
                settings: policy.settings().clone(),
                settings_error: services.settings.error.get(),
                site: sites::host_of(url).map(|host| site(policy, &host)),
                rules_unreadable: policy.rules().is_none(),
                browser_id: runtime.browser_id.borrow().clone(),
                version: runtime.about.extension_version.clone(),
                protocol: PROTOCOL,
                capture: capture.state(url),
                work: Work::of(services, POPUP_STEPS),
            }),
            Screen::Panel => to_json(Panel { connection: link.status.get(), work: Work::of(services, PANEL_STEPS) }),
            Screen::Prompt(ticket) => {
                or_over(policy.requests().find(|(own, _)| own == ticket).map(|own| to_json(Prompt::of(policy, own))))
            }
            Screen::Note => or_over(pointing.current.get().map(|pointed| {
                let site = sites::for_people(&bsk_policy::urls::site(pointed.tab.address()));
                to_json(Note { site, lends: policy.holder(pointed.tab.id).is_none(), title: pointed.tab.title })
            })),
            Screen::Options => {
                let rules = policy
                    .rules()
                    .map(|all| RuleList { default: all.default, sites: all.sites.iter().map(rule).collect() });
                let remembered = |scope: &Scope| Remembered { scope: scope.clone(), sites: Sites::of(scope) };
                let scopes = policy.settings().remembered_scopes.iter().map(remembered).collect();
                let kept = |slot: Slot| Kept { site: sites::for_people(&slot.origin), slot };
                let secrets = services.pages.vault.read().kept_slots().into_iter().map(kept).collect();
                to_json(Options { rules, scopes, secrets, activity: services.activity.serial.get() })
            }
        }
    }
}

/// The site that the popup offers to block, and the verdict that an agent would get for this very page.
fn site(policy: &Policy, host: &str) -> Site {
    let site = sites::without_www(host);
    let access = policy.rules().map_or(Access::Block, |rules| rules.decide(host).1);
    Site { host: site.into(), name: sites::for_people(site), access }
}

fn rule((host, access): (&String, &Access)) -> Rule {
    Rule { host: host.clone(), name: sites::unicode_name(host), access: *access, is_bare: sites::is_bare_word(host) }
}
