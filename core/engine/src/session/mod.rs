//! What goes on around the commands: their turns, pauses, the moving of tabs, site rules, prompts and the activity log.

pub mod activity;
mod blocked_pages;
mod call;
mod filming;
mod guard;
pub mod masker;
pub mod notices;
pub mod pauses;
mod prompts;
mod reconciler;
mod restore;
pub mod routing;
mod settings;
mod site_rules;
mod state;
mod typed;

use std::rc::Rc;

use bsk_api::{
    SessionId,
    record::Recorded,
    session::{Session, Sites, Started},
};
use bsk_dom::mask::Source;
use bsk_driver::{Driver, Watched};
use bsk_policy::Ending;

pub use self::{
    call::{Call, Turn},
    state::Help,
};
use crate::{
    page::Pages,
    runtime::{Runtime, timings},
};

/// Each part owns its state.
pub struct Services {
    pub runtime: Rc<Runtime>,
    pub pages: Rc<Pages>,
    pub settings: settings::StoredSettings,
    pub states: state::States,
    pub site_rules: Rc<site_rules::SiteRules>,
    pub prompts: prompts::Prompts,
    pub activity: Rc<activity::Activity>,
    pub recording: Watched<Recording>,
}

#[derive(Default)]
pub enum Recording {
    #[default]
    None,
    Running,
    /// `record stop` waits for the trace.
    Stopping,
    Stopped(Recorded),
}

pub fn sites_of(session: &bsk_policy::Session) -> Sites {
    let scope = session.options.scope.as_ref();
    Sites {
        sites: scope.map(|own| own.sites().cloned().collect()),
        write: scope.map(|own| own.written().cloned().collect()),
    }
}

impl Services {
    /// A text without the secrets that a session has met, and those that the person has given.
    fn mask(&self, state: &state::State, text: &str) -> String {
        self.pages.vault.read().masks.hide(&state.secrets.borrow().hide(text, Source::Message), Source::Message)
    }

    /// Restores what was saved, and starts the tasks that keep the browser as the policy wants it.
    pub async fn start(driver: &Driver) -> Rc<Services> {
        let runtime = Rc::new(Runtime::new(driver));
        let pages = Rc::new(Pages::new(runtime.clone(), driver.pages.clone()));
        let services = Rc::new(Services {
            settings: settings::StoredSettings::new(runtime.clone()),
            states: state::States::new(runtime.clone()),
            site_rules: site_rules::SiteRules::new(runtime.clone(), pages.clone()),
            prompts: prompts::Prompts::new(runtime.clone()),
            activity: Rc::new(activity::Activity::new(runtime.clone())),
            recording: Watched::default(),
            runtime,
            pages,
        });
        restore::restore(&services).await;
        services.runtime.spawn(reconciler::run(services.clone()));
        services.runtime.spawn(services.activity.clone().follow_journal());
        services
    }

    pub fn describe(&self, session: &bsk_policy::Session) -> Started {
        let (browser_instance_id, interaction) =
            (self.runtime.browser_id.borrow().clone(), self.runtime.policy().interaction());
        Started { session_id: session.id, browser_instance_id, agent_window_id: session.window, interaction }
    }

    pub fn listed_sessions(&self) -> Vec<Session> {
        let listed = |session: &bsk_policy::Session| Session {
            started: self.describe(session),
            created_at_ms: session.created_at,
            name: session.options.name.clone(),
            paused: session.is_idle(),
            paused_by_user: session.pause().is_some(),
            scope: sites_of(session),
        };
        self.runtime.policy().sessions().filter(|session| session.ending.is_none()).map(listed).collect()
    }

    pub async fn stop(&self, id: SessionId) {
        self.runtime.decide(|policy, _| policy.end(id, Ending::Stopped));
        self.runtime.wait(timings::SESSION_STOP, || !self.runtime.policy().is_unsettled(id)).await;
    }
}
