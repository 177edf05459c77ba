//! The extension API's events, as `worker.js` passes them on.

use std::collections::BTreeMap;

use bsk_api::TabId;
use bsk_driver::{BoxKind, BoxState, BrowserBox, Cause, Event, MenuItem, PageEvent};
use bsk_policy::browser::Tab;
use serde::de::IgnoredAny;
use serde_json::{from_str, value::RawValue};

use crate::{
    attach,
    cdp::{Channel, received},
    chrome::Chrome,
    errors::load_error,
    hooks::is_app_link,
    target::{Link, State, Targets},
    translate,
};

received! {
    Source { tab_id: TabId, session_id: Channel }
    Removal { is_window_closing: bool }
    Update { url: Option<String> }
    Opening { source_tab_id: TabId, tab_id: TabId, url: String }
    Failure { tab_id: TabId, frame_id: i64, error: String, url: String }
    Commit { tab_id: TabId, frame_id: i64, transition_type: String, transition_qualifiers: Vec<String> }
    Challenge { tab_id: TabId, challenger: Challenger }
    Challenger { host: String }
    Choice { menu_item_id: MenuItem }
    Change { #[serde(default, deserialize_with = "bsk_api::see::present")] new_value: Option<Box<RawValue>> }
}

pub fn handle(chrome: &Chrome, targets: &Targets, name: &str, json: &str) -> serde_json::Result<()> {
    let opened = |tab, kind, detail| Event::Page(tab, PageEvent::Box(BrowserBox { kind, detail }, BoxState::Opened));
    match name {
        "debugger.onEvent" => {
            let (source, method, params): (Source, &str, &RawValue) = from_str(json)?;
            translate::handle(&targets.get(source.tab_id), source.session_id, method, params.get())?;
        }
        "debugger.onDetach" => match from_str(json)? {
            (Source { tab_id, .. }, "canceled_by_user") => {
                targets.get(tab_id).state.set(State::default());
                chrome.emit(Event::ControlCancelled(tab_id));
            }
            (Source { tab_id, .. }, _) => targets.get(tab_id).on_dropped(),
        },
        "tabs.onRemoved" => {
            let (tab, Removal { is_window_closing }) = from_str(json)?;
            chrome.emit(Event::TabClosed { tab, with_its_window: is_window_closing });
        }
        "tabs.onReplaced" => chrome.emit(from_str(json).map(|(new, old)| Event::TabReplaced { old, new })?),
        "tabs.onUpdated" => {
            if let (tab, Update { url: Some(url) }, IgnoredAny) = from_str(json)? {
                chrome.emit(Event::TabNavigated { tab, url });
            }
        }
        "tabs.onAttached" => chrome.emit(Event::TabChangedWindow),
        "windows.onRemoved" => chrome.emit(from_str(json).map(|[window]: [_; 1]| Event::WindowClosed(window))?),
        "webNavigation.onCreatedNavigationTarget" => {
            let [Opening { source_tab_id: source, tab_id: tab, url }] = from_str(json)?;
            chrome.emit(Event::TabOpened { source, tab, url });
        }
        "webNavigation.onCommitted" => {
            let [Commit { tab_id, frame_id, transition_type: way, transition_qualifiers: marks }] = from_str(json)?;
            // The page tells of its new document sooner, but what is injected then may still go to the old one.
            let target = targets.get(tab_id);
            if frame_id == 0 && target.state.read().link != Link::Detached {
                attach::mark(&target);
            }
            let has = |wanted| marks.iter().any(|mark| mark == wanted);
            // An entry of the history keeps the marks of its first visit.
            if (has("from_address_bar") || way == "auto_bookmark") && way != "reload" && !has("forward_back") {
                chrome.emit(Event::TabTouched(tab_id));
            }
        }
        "webNavigation.onErrorOccurred" => {
            let [Failure { tab_id: tab, frame_id, error, url }] = from_str(json)?;
            match load_error(error).cause {
                _ if is_app_link(&url) => chrome.emit(opened(tab, BoxKind::AppLink, url)),
                Cause::Blocked if frame_id == 0 => chrome.emit(Event::TabBlocked { tab, url }),
                Cause::Aborted if frame_id == 0 => chrome.emit(Event::TabStayed { tab, url }),
                _ => {}
            }
        }
        "webRequest.onAuthRequired" => {
            let [Challenge { tab_id, challenger }] = from_str(json)?;
            chrome.emit(opened(tab_id, BoxKind::SignIn, challenger.host));
        }
        "storage.local.onChanged" => {
            let [changes]: [BTreeMap<String, Change>; 1] = from_str(json)?;
            for (key, Change { new_value }) in changes {
                chrome.emit(Event::Stored { key, json: new_value.map(|json| json.get().into()) });
            }
        }
        "content.touched" => chrome.emit(from_str(json).map(|[tab]: [_; 1]| Event::TabTouched(tab))?),
        "contextMenus.onClicked" => {
            let (Choice { menu_item_id }, Tab { id, .. }) = from_str(json)?;
            chrome.emit(Event::MenuChosen(menu_item_id, id));
        }
        "notifications.onClicked" => chrome.emit(from_str(json).map(|[id]: [_; 1]| Event::NotificationClicked(id))?),
        _ => {}
    }
    Ok(())
}
