//! What the extension keeps in Chrome's storage.
//!
//! `storage.local` holds `settings`, `rules`, `relay` (a pairing by code), `browser` (this browser's id), the activity log
//! and `state` (the policy). `storage.session` holds the policy too,
//! each session's secrets and each page's notes: finding them there shows that only the worker restarted.

use std::{collections::HashMap, rc::Rc};

use bsk_api::{Result, SessionId, TabId};
use bsk_policy::{Policy, Run, Settings};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Engine, chrome::Ignored, mask::Secrets, page::Notes, pairing::Paired};

#[derive(Default)]
pub(crate) struct Store {
    pub browser_id: String,
    pub relay: Option<Paired>,
    /// Why the saved settings cannot be read. The last good ones stay in force meanwhile.
    pub settings_error: Option<String>,
    /// The policy as it was last written whole.
    saved: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    version: u32,
    id: String,
}

#[derive(Default, Deserialize)]
struct Area {
    browser: Option<Identity>,
    relay: Option<serde_json::Value>,
    state: Option<String>,
    #[serde(default)]
    notes: HashMap<TabId, Notes>,
    #[serde(default)]
    secrets: HashMap<SessionId, Secrets>,
}

impl Engine {
    pub(crate) async fn restore(self: &Rc<Self>) {
        self.fire("storage.local.setAccessLevel", json!([{ "accessLevel": "TRUSTED_CONTEXTS" }]));
        let local = self.chrome::<Area>("storage.local.get", json!([["browser", "relay", "state"]]));
        let mut session = self.chrome::<Area>("storage.session.get", json!([null])).await.unwrap_or_default();
        let local = local.await.ok();

        let known = local.as_ref().and_then(|local| local.browser.clone());
        let is_new = known.is_none();
        let identity =
            known.or(session.browser).unwrap_or_else(|| Identity { version: 1, id: hex::encode(self.random::<4>()) });
        if is_new {
            // An id that could not be read may still be there.
            let area = if local.is_some() { "storage.local.set" } else { "storage.session.set" };
            self.fire(area, json!([{ "browser": identity }]));
        }
        self.store.borrow_mut().browser_id = identity.id;
        self.store.borrow_mut().relay =
            local.as_ref().and_then(|local| Paired::deserialize(local.relay.as_ref()?).ok());

        let is_same_run = session.state.is_some();
        let policy = match (session.state, local.and_then(|local| local.state)) {
            (Some(state), _) => Policy::restore(self.now(), &state, Run::Same),
            (None, Some(state)) => {
                Policy::restore(self.now(), &state, Run::Unknown(&self.snapshot().await.unwrap_or_default()))
            }
            (None, None) => Policy::default(),
        };
        for held in policy.sessions() {
            self.desk(held.id, |desk| {
                desk.refs.set(held.ref_ceiling - 1);
                desk.secrets.replace(session.secrets.remove(&held.id).unwrap_or_default());
            });
            // The debugger and the mark may still be on these, and a page is what takes them off again.
            for tab in held.tab_ids() {
                self.page(tab).borrow_mut().notes = session.notes.remove(&tab).unwrap_or_default();
            }
        }
        *self.policy.borrow_mut() = policy;
        // After a restart of the browser, a restored blank tab may be all that keeps it open.
        if is_same_run {
            self.close_forgotten_blanks().await;
        }
        futures_util::join!(self.read_settings(), self.read_rules(), self.read_activity());
    }

    pub(crate) async fn save(&self) -> Result<()> {
        let state = self.policy().save();
        if self.store.borrow().saved == state {
            return Ok(());
        }
        self.store.borrow_mut().saved.clear();
        let session = self.chrome::<Ignored>("storage.session.set", json!([{ "state": state }]));
        self.chrome::<Ignored>("storage.local.set", json!([{ "state": state }])).await?;
        session.await?;
        if self.policy().save() == state {
            self.store.borrow_mut().saved = state;
        }
        Ok(())
    }

    pub(crate) fn save_notes(&self) {
        let pages = self.pages.borrow();
        let notes: HashMap<_, _> = pages.iter().map(|(tab, page)| (tab, page.borrow().notes.clone())).collect();
        self.fire("storage.session.set", json!([{ "notes": notes }]));
    }

    pub(crate) async fn read_settings(&self) {
        #[derive(Deserialize)]
        struct Saved {
            #[serde(default)]
            settings: Settings,
        }
        let read = self.chrome::<Saved>("storage.local.get", json!(["settings"])).await;
        self.store.borrow_mut().settings_error = read.as_ref().err().map(ToString::to_string);
        match read {
            Ok(saved) if saved.settings != *self.policy().settings() => {
                self.decide(|policy, now| policy.set_settings(now, saved.settings));
            }
            _ => self.notify(),
        }
    }

    /// Settings take effect by being read back, so a failed write changes nothing.
    pub(crate) async fn write_settings(&self, settings: &Settings) -> Result<()> {
        self.chrome::<Ignored>("storage.local.set", json!([{ "settings": settings }])).await?;
        self.read_settings().await;
        Ok(())
    }
}
