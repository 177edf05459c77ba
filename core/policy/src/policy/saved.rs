//! What outlasts the worker, and how much of it is believed afterwards.

use std::collections::BTreeMap;

use bsk_api::{SessionId, TabId};
use serde::{Deserialize, Serialize};

use super::Policy;
use crate::{Ending, Offer, Session, browser::Browser};

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Saved {
    version: u32,
    pub sessions: BTreeMap<SessionId, Session>,
    /// Oldest first.
    pub ended: Vec<(SessionId, Ending)>,
    pub cool_until: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offers: BTreeMap<TabId, Offer>,
}

impl Default for Saved {
    fn default() -> Self {
        Saved { version: VERSION, sessions: BTreeMap::new(), ended: Vec::new(), cool_until: 0, offers: BTreeMap::new() }
    }
}

/// What the new worker knows of the one that saved.
#[derive(Debug, Clone, Copy)]
pub enum Run<'a> {
    /// `storage.session` is intact, so only the worker restarted.
    Same,
    /// Either the extension was reloaded or the browser restarted. If the saved debugger target ids still exist, it was a reload.
    Unknown(&'a Browser),
}

impl Policy {
    pub fn save(&self) -> String {
        serde_json::to_string(&self.saved).unwrap_or_default()
    }

    /// What cannot be read is forgotten. That strands tabs at worst: only known own tabs are ever closed.
    pub fn restore(now: u64, saved: &str, run: Run) -> Policy {
        let saved = serde_json::from_str::<Saved>(saved).ok().filter(|saved| saved.version == VERSION);
        let mut policy = Policy { saved: saved.unwrap_or_default(), ..Policy::default() };
        policy.saved.sessions.values_mut().for_each(|session| session.last_used = now);
        // The pointing has ended with the worker.
        policy.end_pointing(now);
        let Run::Unknown(browser) = run else { return policy };

        let is_same_browser = browser.tabs().any(|tab| {
            tab.target_id.is_some() && policy.held(tab.id).is_some_and(|held| held.target_id == tab.target_id)
        });
        if !is_same_browser {
            return Policy::default();
        }
        policy.end_all(Ending::Reloaded);
        policy
    }
}
