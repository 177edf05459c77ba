//! Leaving the person's focus alone.
//!
//! A mouse press raises its window, unless its tab is in the background. So in a window without the focus, a blank tab
//! is put in front for the moment of the press. A page that opens a dialog or a tab raises its window too, which no
//! extension can forbid. When the agent caused that, the focus is handed back at once.

use std::rc::Rc;

use bsk_api::{Result, TabId};
use bsk_policy::browser::{self, Window};
use futures_util::join;
use serde_json::json;

use crate::{
    Engine,
    chrome::{Ignored, parse},
    tab::Tab,
};

/// How long after its cause a window may be raised.
const RAISE_MS: u64 = 1000;
const POLL_MS: u64 = 15;

impl Tab<'_> {
    /// Runs something that presses a mouse button.
    pub async fn unnoticed<T>(&self, press: impl Future<Output = T>) -> T {
        if self.engine.about.is_headless() || !self.draw_curtain().await.unwrap_or(false) {
            return press.await;
        }
        let pressed = press.await;
        if self.engine.policy().controls(self.id) {
            let _ = self.engine.chrome::<Ignored>("tabs.update", json!([self.id, { "active": true }])).await;
        }
        pressed
    }

    /// Says whether it had to.
    async fn draw_curtain(&self) -> Result<bool> {
        let (engine, id) = (self.engine, self.call.session()?);
        let (window, curtain) = engine.policy().session(id).map(|session| (session.window, session.curtain))?;
        let (tab, last) = join!(engine.tab_info(self.id), engine.chrome::<Window>("windows.getLastFocused", json!([])));
        let (tab, last) = (tab?, last?);
        if !tab.active || (last.focused && last.id == tab.window_id) {
            return Ok(false);
        }
        if tab.window_id != window {
            // A popup window takes no second tab.
            engine.hand_focus_back(self.id, self.id);
            return Ok(false);
        }
        let curtain = match curtain {
            Some(curtain) => curtain,
            None => {
                let blank = json!([{ "windowId": window, "url": self.engine.blank_url(), "active": false }]);
                let made = engine.chrome::<browser::Tab>("tabs.create", blank).await?.id;
                engine.decide(|policy, _| policy.add_curtain(id, made));
                made
            }
        };
        engine.chrome::<Ignored>("tabs.update", json!([curtain, { "active": true }])).await.map(|_| true)
    }
}

impl Engine {
    /// Notes where the person is working, before the agent touches this tab.
    pub(crate) fn note_focus(self: &Rc<Self>, tab: TabId) {
        if self.about.is_headless() {
            return;
        }
        let (page, asked) = (self.page(tab), self.host.call("windows.getLastFocused", "[]"));
        self.spawn(async move |engine| {
            let answer = engine.within(RAISE_MS, asked).await.and_then(Result::ok);
            page.borrow_mut().focus_before = answer.and_then(|json| parse("the focused window", &json).ok());
        });
    }

    /// `raised` is the tab whose window may come forward for what the agent did in `source`.
    pub(super) fn hand_focus_back(self: &Rc<Self>, source: TabId, raised: TabId) {
        let page = self.page(source);
        self.spawn(async move |engine| {
            let end = engine.now() + RAISE_MS;
            while engine.now() < end && !engine.policy().is_helped(source) {
                let Ok(tab) = engine.tab_info(raised).await else { return };
                let Ok(window) = engine.chrome::<Window>("windows.get", json!([tab.window_id])).await else { return };
                let Some(before) = page.borrow().focus_before.clone() else { return };
                let agent_window = engine.policy().holder(source).map(|session| session.window);
                if before.focused && (before.id == window.id || Some(before.id) == agent_window) {
                    return;
                }
                if window.focused {
                    // Another program's window cannot be named, but it is next in line.
                    let id = if before.focused { before.id } else { window.id };
                    return engine.fire("windows.update", json!([id, { "focused": before.focused }]));
                }
                engine.host.sleep(POLL_MS).await;
            }
        });
    }
}
