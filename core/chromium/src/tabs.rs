//! Tabs, groups and windows.

use std::rc::Rc;

use bsk_api::{Reason, TabId, WindowId};
use bsk_driver::{Reply, Tabs};
use bsk_policy::{
    browser::{Browser, Group, Shape, Tab, Window},
    placement::Bounds,
};
use futures_util::{TryFutureExt, join};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::chrome::{Chrome, at_once};

pub struct ChromeTabs(pub Rc<Chrome>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DebugTarget {
    id: String,
    tab_id: Option<TabId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Display {
    work_area: Bounds,
}

/// An entry of the recently closed, or a tab in one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Closed {
    tab: Option<Box<Closed>>,
    window: Option<Box<Closed>>,
    tabs: Vec<Closed>,
    id: Option<TabId>,
    session_id: Option<String>,
    url: Option<String>,
}

impl Closed {
    fn into_tabs(self) -> impl Iterator<Item = Closed> {
        self.tab.map(|tab| *tab).into_iter().chain(self.window.into_iter().flat_map(|window| window.tabs))
    }
}

async fn restore(chrome: &Chrome, url: &str) -> Option<TabId> {
    let recent: Vec<Closed> = chrome.call("sessions.getRecentlyClosed", "[]").await.ok()?;
    let closed = recent.into_iter().flat_map(Closed::into_tabs).find(|tab| tab.url.as_deref() == Some(url))?;
    chrome.call::<Closed>("sessions.restore", json!([closed.session_id?])).await.ok()?.into_tabs().next()?.id
}

impl ChromeTabs {
    fn reshape(&self, window: WindowId, change: Value) -> Reply<Window> {
        let chrome = self.0.clone();
        at_once(async move {
            // A maximised window keeps its size, and one that is minimised must stay so.
            if chrome.call::<Window>("windows.get", json!([window])).await?.is_maximised() {
                chrome.tell("windows.update", json!([window, { "state": "normal" }])).await?;
            }
            chrome.call("windows.update", json!([window, change])).await
        })
    }

    /// A place is refused when it is mostly off the screen, or its screen is gone. The window then opens anywhere.
    fn open_placed(&self, plain: Value, place: Value) -> Reply<Window> {
        let (chrome, mut placed) = (self.0.clone(), place);
        plain.as_object().into_iter().flatten().for_each(|(key, value)| placed[key] = value.clone());
        let first = chrome.call("windows.create", json!([placed]));
        Box::pin(first.or_else(move |_| chrome.call("windows.create", json!([plain]))))
    }
}

impl Tabs for ChromeTabs {
    fn snapshot(&self) -> Reply<Browser> {
        let windows = self.0.call::<Vec<Window>>("windows.getAll", json!([{ "populate": true }]));
        let groups = self.0.call("tabGroups.query", "[{}]");
        let targets = self.0.call::<Vec<DebugTarget>>("debugger.getTargets", "[]");
        Box::pin(async {
            let (windows, groups, targets) = join!(windows, groups, targets);
            let (mut windows, targets) = (windows?, targets.unwrap_or_default());
            for tab in windows.iter_mut().flat_map(|window| &mut window.tabs) {
                tab.target_id = targets.iter().find(|own| own.tab_id == Some(tab.id)).map(|own| own.id.clone());
            }
            // Not every Chromium browser has tab groups.
            Ok(Browser { windows, groups: groups.unwrap_or_default() })
        })
    }

    fn all(&self) -> Reply<Vec<Tab>> {
        self.0.call("tabs.query", "[{}]")
    }

    fn get(&self, tab: TabId) -> Reply<Tab> {
        self.0.tab(tab)
    }

    fn zoom(&self, tab: TabId) -> Reply<f64> {
        self.0.call("tabs.getZoom", json!([tab]))
    }

    fn create(&self, url: &str, window: WindowId, index: Option<usize>, active: bool) -> Reply<Tab> {
        self.0.call("tabs.create", json!([{ "url": url, "windowId": window, "index": index, "active": active }]))
    }

    fn reopen(&self, url: &str) -> Reply<TabId> {
        let (chrome, url) = (self.0.clone(), url.to_string());
        at_once(async move {
            match restore(&chrome, &url).await {
                Some(tab) => Ok(tab),
                None => Ok(chrome.call::<Tab>("tabs.create", json!([{ "url": url, "active": false }])).await?.id),
            }
        })
    }

    fn close(&self, tab: TabId) -> Reply {
        self.0.tell("tabs.remove", json!([tab]))
    }

    fn activate(&self, tab: TabId) -> Reply<Tab> {
        self.0.call("tabs.update", json!([tab, { "active": true }]))
    }

    fn move_to(&self, tab: TabId, window: WindowId, index: Option<usize>) -> Reply {
        self.0.tell("tabs.move", json!([tab, { "windowId": window, "index": index.map_or(-1, |index| index as i64) }]))
    }

    fn pin(&self, tab: TabId) -> Reply {
        self.0.tell("tabs.update", json!([tab, { "pinned": true }]))
    }

    fn join_group(&self, tab: TabId, group: i64) -> Reply<i64> {
        self.0.call("tabs.group", json!([{ "tabIds": tab, "groupId": group }]))
    }

    fn make_group(&self, tab: TabId, window: WindowId, like: &Group) -> Reply<i64> {
        let made = self.0.call("tabs.group", json!([{ "tabIds": tab, "createProperties": { "windowId": window } }]));
        let (chrome, look) =
            (self.0.clone(), json!({ "title": like.title, "color": like.color, "collapsed": like.collapsed }));
        Box::pin(made.and_then(move |id: i64| chrome.tell("tabGroups.update", json!([id, look])).map_ok(move |()| id)))
    }

    fn discard(&self, tab: TabId) -> Reply<TabId> {
        Box::pin(self.0.call("tabs.discard", json!([tab])).map_ok(|new: Tab| new.id))
    }

    fn keep_loaded(&self, tab: TabId) -> Reply {
        self.0.tell("tabs.update", json!([tab, { "autoDiscardable": false }]))
    }

    fn load(&self, tab: TabId, url: &str) -> Reply {
        self.0.tell("tabs.update", json!([tab, { "url": url }]))
    }

    fn step_history(&self, tab: TabId, is_back: bool) -> Reply {
        self.0.tell(if is_back { "tabs.goBack" } else { "tabs.goForward" }, json!([tab]))
    }

    fn reload(&self, tab: TabId) -> Reply {
        self.0.tell("tabs.reload", json!([tab]))
    }

    fn window(&self, window: WindowId) -> Reply<Window> {
        self.0.call("windows.get", json!([window]))
    }

    fn last_focused_window(&self) -> Reply<Window> {
        self.0.call("windows.getLastFocused", "[]")
    }

    fn open_window(&self, url: &str, focused: bool) -> Reply<Window> {
        self.0.call("windows.create", json!([{ "url": url, "focused": focused }]))
    }

    fn open_window_around(&self, tab: TabId, like: &Shape) -> Reply<Window> {
        let kind = if like.kind == "normal" { "normal" } else { "popup" };
        self.open_placed(json!({ "tabId": tab, "focused": false, "type": kind }), json!(like))
    }

    fn open_popup(&self, url: &str, Bounds { left, top, width, height }: Bounds, focused: bool) -> Reply<Window> {
        let plain = json!({ "url": url, "type": "popup", "width": width, "height": height, "focused": focused });
        self.open_placed(plain, json!({ "left": left, "top": top }))
    }

    fn set_focused(&self, window: WindowId, focused: bool) -> Reply<Window> {
        self.0.call("windows.update", json!([window, { "focused": focused }]))
    }

    fn resize(&self, window: WindowId, width: u32, height: u32) -> Reply<Window> {
        let resized = self.reshape(window, json!({ "width": width, "height": height }));
        Box::pin(resized.map_err(|error| match error.reason() {
            Reason::BrowserError => error.hint("give a size of which half fits on the screen, or use `bsk emulate`"),
            _ => error,
        }))
    }

    fn set_bounds(&self, window: WindowId, bounds: Bounds) -> Reply<Window> {
        self.reshape(window, json!(bounds))
    }

    fn maximise(&self, window: WindowId) -> Reply {
        self.0.tell("windows.update", json!([window, { "state": "maximized" }]))
    }

    fn screens(&self) -> Reply<Vec<Bounds>> {
        let all = self.0.call("system.display.getInfo", "[]");
        Box::pin(all.map_ok(|all: Vec<Display>| all.into_iter().map(|display| display.work_area).collect()))
    }

    fn close_window(&self, window: WindowId) -> Reply {
        self.0.tell("windows.remove", json!([window]))
    }
}
