//! The browser's events, as `worker.js` passes them on.

use std::rc::Rc;

use bsk_api::TabId;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    Engine,
    chrome::{Ignored, mend},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    tab_id: TabId,
    session_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Removal {
    is_window_closing: bool,
}

#[derive(Deserialize)]
struct Update {
    url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    source_tab_id: TabId,
    tab_id: TabId,
    url: String,
}

#[derive(Deserialize)]
struct StorageChange {
    settings: Option<Ignored>,
    rules: Option<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Failure {
    tab_id: TabId,
    frame_id: i64,
    error: String,
}

impl Engine {
    /// `name` is like `tabs.onRemoved`, and `arguments` is the JSON array that its listener got.
    pub fn on_event(self: &Rc<Self>, name: &str, arguments: &str) {
        if let Err(error) = self.handle(name, &mend(arguments)) {
            tracing::debug!("ignored {name}: {error}");
        }
        self.notify();
    }

    fn handle(self: &Rc<Self>, name: &str, json: &str) -> serde_json::Result<()> {
        let is_held = |tab| self.policy().holder(tab).is_some();
        match name {
            "debugger.onEvent" => {
                let (source, method, params): (Source, &str, &RawValue) = serde_json::from_str(json)?;
                self.on_page_event(source.tab_id, source.session_id, method, params.get())?;
            }
            "debugger.onDetach" => {
                let (source, reason): (Source, &str) = serde_json::from_str(json)?;
                let session = self.policy().holder(source.tab_id).map(|session| session.id);
                if reason == "canceled_by_user" {
                    self.on_detached(source.tab_id);
                    self.decide(|policy, now| session.map(|session| policy.abort(now, session)));
                    self.on_capture_interrupted(source.tab_id);
                } else {
                    self.reattach(source.tab_id);
                }
            }
            "tabs.onRemoved" => {
                let (tab, removal): (TabId, Removal) = serde_json::from_str(json)?;
                self.on_preview_closed(tab);
                let by_agent =
                    self.pages.borrow().get(&tab).is_some_and(|page| page.borrow().may_be_driven(self.now()));
                self.decide(|policy, _| policy.tab_closed(tab, !removal.is_window_closing && !by_agent));
            }
            "tabs.onReplaced" => {
                let (new, old) = serde_json::from_str(json)?;
                self.decide(|policy, _| policy.tab_replaced(old, new));
            }
            "tabs.onUpdated" => {
                if let (tab, Update { url: Some(url) }, Ignored { .. }) = serde_json::from_str(json)?
                    && self.policy().holder(tab).is_some_and(|session| session.loans().any(|loan| loan == tab))
                {
                    self.decide(|policy, _| policy.tab_navigated(tab, &url));
                }
            }
            "tabs.onAttached" => self.replan.set(true),
            "windows.onRemoved" => self.on_window_closed(serde_json::from_str::<(_,)>(json)?.0),
            "webNavigation.onCreatedNavigationTarget" => {
                let (opening,): (Opening,) = serde_json::from_str(json)?;
                if is_held(opening.source_tab_id) {
                    self.note_spawned(opening.tab_id);
                    self.on_tab_opened(opening.source_tab_id, opening.tab_id, opening.url);
                }
            }
            "storage.local.onChanged" => {
                let (StorageChange { settings, rules },) = serde_json::from_str(json)?;
                if settings.is_some() {
                    self.spawn(async |engine| engine.read_settings().await);
                }
                if let Some(change) = rules {
                    self.take_rules(change.get("newValue").cloned());
                }
            }
            "webNavigation.onErrorOccurred" => {
                let (Failure { tab_id, frame_id, error },) = serde_json::from_str(json)?;
                if frame_id == 0 && error == crate::sites::BLOCKED {
                    self.on_blocked(tab_id);
                }
            }
            "notifications.onClicked" => {
                let (id,): (&str,) = serde_json::from_str(json)?;
                self.raise_prompt(id);
            }
            _ => {}
        }
        Ok(())
    }
}
