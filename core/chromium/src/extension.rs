//! Storage, request rules, the toolbar's badge, notifications and the context menu.

use std::{cell::Cell, rc::Rc};

use bsk_driver::{Area, Extension, MenuItem, Reply, RequestRule, Senders, Task, Words};
use bsk_policy::barrier::{Barrier, Stops};
use futures_util::TryFutureExt;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::chrome::{Chrome, at_once};

const RESOURCE_TYPES: &str = "main_frame sub_frame stylesheet script image font object xmlhttprequest ping csp_report \
    media websocket webtransport webbundle other";
/// Chrome counts requests that belong to no tab under this id.
const NO_TAB: i64 = -1;

pub struct ChromeExtension {
    chrome: Rc<Chrome>,
    /// No request rule has a higher id. It is not known until an earlier worker's rules have been read.
    last_rule: Rc<Cell<Option<usize>>>,
}

#[derive(Deserialize)]
struct RuleId {
    id: usize,
}

#[derive(Deserialize)]
struct Manifest {
    version: String,
}

fn rule_json((id, RequestRule { barrier: Barrier { stops, to, mut from }, senders }): (usize, RequestRule)) -> Value {
    let mut condition = match senders {
        Senders::Tabs(tabs) => json!({ "tabIds": tabs }),
        Senders::NewTabs { known, except_from } => {
            from.except.extend(except_from);
            json!({ "excludedTabIds": ([known, vec![NO_TAB]].concat()) })
        }
    };
    let types = match stops {
        Stops::Everything | Stops::Changes => RESOURCE_TYPES,
        Stops::Navigations => "main_frame sub_frame",
        Stops::Sockets => "websocket webtransport",
    };
    condition["resourceTypes"] = types.split(' ').collect();
    if stops == Stops::Changes {
        // A socket's handshake counts as `connect`.
        condition["excludedRequestMethods"] = json!(["get", "head", "options", "connect"]);
    }
    if to.sites.is_empty() {
        condition["regexFilter"] = json!("^(http|ws)s?:");
    }
    let lists = [
        ("requestDomains", to.sites),
        ("excludedRequestDomains", to.except),
        ("initiatorDomains", from.sites),
        ("excludedInitiatorDomains", from.except),
    ];
    lists.into_iter().filter(|(_, sites)| !sites.is_empty()).for_each(|(name, sites)| condition[name] = json!(sites));
    json!({ "id": id, "action": { "type": "block" }, "condition": condition })
}

impl ChromeExtension {
    pub fn new(chrome: Rc<Chrome>) -> Self {
        drop(chrome.tell("storage.local.setAccessLevel", json!([{ "accessLevel": "TRUSTED_CONTEXTS" }])));
        chrome.clock.spawn(Box::pin(fill_menu(chrome.clone())));
        ChromeExtension { chrome, last_rule: Rc::default() }
    }
}

/// An item's id is the key of its message too.
async fn fill_menu(chrome: Rc<Chrome>) {
    let _ = chrome.tell("contextMenus.removeAll", json!([])).await;
    for id in [MenuItem::LendTab, MenuItem::PointAt] {
        let title = chrome.message(id).await;
        let contexts = ["page", "frame", "selection", "link", "editable", "image", "video", "audio"];
        let pages = ["http://*/*", "https://*/*"];
        let item = json!([{ "id": id, "title": title, "contexts": contexts, "documentUrlPatterns": pages }]);
        drop(chrome.tell("contextMenus.create", item));
    }
}

impl Extension for ChromeExtension {
    fn read(&self, area: Area, keys: &[&str]) -> Reply<String> {
        let api = if area == Area::Disk { "storage.local.get" } else { "storage.session.get" };
        Box::pin(self.chrome.call(api, json!([keys])).map_ok(|all: Box<RawValue>| all.get().into()))
    }

    fn write(&self, area: Area, key: &str, json: &str) -> Reply {
        let api = if area == Area::Disk { "storage.local.set" } else { "storage.session.set" };
        self.chrome.call(api, format!("[{{{}:{json}}}]", json!(key)))
    }

    fn remove(&self, area: Area, keys: &[&str]) -> Reply {
        let api = if area == Area::Disk { "storage.local.remove" } else { "storage.session.remove" };
        self.chrome.tell(api, json!([keys]))
    }

    fn set_request_rules(&self, rules: Vec<RequestRule>) -> Reply {
        let (chrome, last_rule) = (self.chrome.clone(), self.last_rule.clone());
        at_once(async move {
            let mut earlier: Vec<RuleId> = Vec::new();
            if last_rule.get().is_none() {
                earlier = chrome.call("declarativeNetRequest.getSessionRules", "[]").await?;
            }
            let last = earlier.iter().map(|rule| rule.id).chain(last_rule.get()).fold(rules.len(), usize::max);
            last_rule.set(Some(last));
            let added: Vec<_> = (1..).zip(rules).map(rule_json).collect();
            let change = json!([{ "removeRuleIds": Vec::from_iter(1..=last), "addRules": added }]);
            chrome.tell("declarativeNetRequest.updateSessionRules", change).await
        })
    }

    fn show_badge(&self, text: &str, is_urgent: bool) {
        let colour = if is_urgent { "#f59e0b" } else { "#6a5cf5" };
        drop(self.chrome.tell("action.setBadgeBackgroundColor", json!([{ "color": colour }])));
        // The alarm is what wakes a worker that was stopped. Chrome raises this to 30 s for a packed extension.
        let minutes = if text.is_empty() { 0.5 } else { 0.05 };
        drop(self.chrome.tell("alarms.create", json!(["wake", { "periodInMinutes": minutes }])));
        drop(self.chrome.tell("action.setBadgeText", json!([{ "text": text }])));
    }

    fn notify(&self, id: String, heading: &'static str, message: Words) -> Task {
        let chrome = self.chrome.clone();
        at_once(async move {
            let title = chrome.message(heading).await;
            let message = match message {
                Words::Text(text) => text,
                Words::Key(key) => chrome.message(key).await,
            };
            let shown = json!({ "type": "basic", "iconUrl": "icons/128.png", "title": title, "message": message });
            drop(chrome.tell("notifications.create", json!([id, shown])));
        })
    }

    fn clear_notification(&self, id: String) {
        drop(self.chrome.tell("notifications.clear", json!([id])));
    }

    /// Chrome ends a worker that only fetches, and its alarm would take up to 30 s to start it again.
    fn keep_awake(&self) {
        drop(self.chrome.tell("runtime.getPlatformInfo", json!([])));
    }

    fn build(&self) -> Reply<String> {
        Box::pin(self.chrome.call("runtime.getManifest", "[]").map_ok(|Manifest { version }| version))
    }

    fn restart(&self) {
        drop(self.chrome.tell("runtime.reload", json!([])));
    }
}
