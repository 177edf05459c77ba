//! What each screen draws.

use bsk_api::SessionId;
use bsk_policy::{
    Ask, Policy, Session, Settings, Ticket,
    sites::{self, Access},
};
use bsk_wire::{PROTOCOL, Version};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Screens, capture, to_json};
use crate::app::link::Status;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Screen {
    /// With the URL of the tab that it is over.
    Popup(String),
    Prompt(Ticket),
    Options,
}

macro_rules! views {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Serialize)]
        struct $name { $($field: $type),* }
    )*};
}

views! {
    Popup {
        connection: Status, relay: Option<String>, settings: Settings, settings_error: Option<String>,
        site: Option<Site>, rules_unreadable: bool, browser_id: String, version: String, protocol: Version,
        sessions: Vec<SessionLine>, capture: Option<capture::State>
    }
    SessionLine { id: SessionId, name: Option<String>, tabs: usize, loans: Vec<Loan>, asking: bool, read_only: bool, paused: bool }
    Loan { title: String, site: String }
    Site { host: String, access: Access }
    Prompt { ask: Ask, session: SessionId, name: Option<String>, deadline: u64 }
    Over {}
    Options { rules: Option<RuleList>, activity: u64 }
    RuleList { default: Access, sites: Vec<Rule> }
    Rule { host: String, name: String, access: Access, is_bare: bool }
}

impl Screen {
    pub fn view(&self, Screens { services, link, capture, .. }: &Screens) -> Value {
        let (runtime, policy) = (&services.runtime, &*services.runtime.policy());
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
                sessions: policy
                    .sessions()
                    .filter(|own| own.ending.is_none())
                    .map(|own| session(policy, own))
                    .collect(),
                capture: capture.state(),
            }),
            Screen::Prompt(ticket) => {
                let Some((_, request)) = policy.requests().find(|(own, _)| own == ticket) else {
                    return to_json(Over {});
                };
                let name = policy.session(request.session).ok().and_then(|session| session.options.name.clone());
                to_json(Prompt { ask: request.ask.clone(), session: request.session, name, deadline: request.deadline })
            }
            Screen::Options => {
                let rules = policy
                    .rules()
                    .map(|all| RuleList { default: all.default, sites: all.sites.iter().map(rule).collect() });
                to_json(Options { rules, activity: services.activity.serial.get() })
            }
        }
    }
}

/// The site that the popup offers to block, and the verdict that an agent would get for this very page.
fn site(policy: &Policy, host: &str) -> Site {
    Site {
        host: sites::without_www(host).into(),
        access: policy.rules().map_or(Access::Block, |rules| rules.decide(host).1),
    }
}

fn session(policy: &Policy, session: &Session) -> SessionLine {
    SessionLine {
        id: session.id,
        name: session.options.name.clone(),
        tabs: session.tab_ids().filter(|tab| session.front_blank != Some(*tab)).count(),
        loans: session.loan_names().map(|(title, site)| Loan { title: title.into(), site }).collect(),
        asking: policy.requests().any(|(_, request)| request.session == session.id),
        read_only: session.options.read_only,
        paused: session.is_paused(),
    }
}

fn rule((host, access): (&String, &Access)) -> Rule {
    Rule {
        host: host.clone(),
        name: idna::domain_to_unicode(host).0,
        access: *access,
        is_bare: sites::is_bare_word(host),
    }
}
