//! Putting the debugger, the frame guard and the mark on a tab, and taking them off.

use std::rc::Rc;

use bsk_api::{Reason, Result, TabId};
use bsk_policy::{browser::Tab, scope};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use super::{
    Attachment,
    frames::{Channel, FrameTree},
};
use crate::{
    Engine, Task,
    chrome::{Ignored, parse},
};

const MARK: &str = include_str!("../../page/mark.css");
/// A page that is stuck must not hold up its own recovery or return.
const PAGE_ANSWER_MS: u64 = 1000;
/// Part of Chrome's refusal when a page has a frame of another extension.
pub const FOREIGN_FRAME: &str = "different extension";
const MAX_LIFTS: usize = 5;
const WAKE_MS: u64 = 15_000;

impl Engine {
    /// A message without a grant, for setting a tab up and for letting it go. Commands go through `Tab::send`.
    pub(crate) fn cdp(
        &self,
        tab: TabId,
        channel: &Channel,
        method: &str,
        params: impl std::fmt::Display,
    ) -> Task<Result<String, String>> {
        let mut target = json!({ "tabId": tab });
        if let Some(channel) = channel {
            target["sessionId"] = json!(channel);
        }
        self.host.call("debugger.sendCommand", &format!("[{target},\"{method}\",{params}]"))
    }

    pub(crate) async fn attach(self: &Rc<Self>, tab: TabId) -> Result<()> {
        let page = self.page(tab);
        let is_settled = || (page.borrow().attachment != Attachment::Attaching).then_some(());
        self.until(self.now() + WAKE_MS, is_settled).await;
        if page.borrow().attachment == Attachment::Attached {
            return Ok(());
        }
        page.borrow_mut().attachment = Attachment::Attaching;
        self.set_up(tab).await
    }

    /// Chrome throws the debugger off a page that gets a frame of another extension. The document is still the same, so
    /// what is known of it is kept, and commands only pause.
    pub(crate) fn reattach(self: &Rc<Self>, tab: TabId) {
        let Some(page) = self.pages.borrow().get(&tab).cloned() else { return };
        let mut page = page.borrow_mut();
        if page.attachment == Attachment::Attached {
            page.attachment = Attachment::Attaching;
            for channel in page.frames.channels() {
                page.frames.channel_closed(&channel);
            }
            (page.logs.fresh_from, page.reload_guard) = (self.now(), None);
            self.spawn(async move |engine| {
                if engine.set_up(tab).await.is_err() {
                    engine.on_detached(tab);
                }
            });
        }
    }

    async fn set_up(self: &Rc<Self>, tab: TabId) -> Result<()> {
        let page = self.page(tab);
        let attached = self.attach_debugger(tab).await;
        if attached.is_ok() {
            self.dress(tab);
            self.within(PAGE_ANSWER_MS, self.listen(tab, None)).await;
        }
        // A detachment in the meantime stands.
        if page.borrow().attachment == Attachment::Attaching {
            page.borrow_mut().attachment = if attached.is_ok() { Attachment::Attached } else { Attachment::Detached };
        }
        // The tab may have been given back in the meantime, and its page with it.
        if !self.policy().controls(tab) {
            self.page(tab);
            self.replan.set(true);
        }
        self.notify();
        attached
    }

    async fn attach_debugger(&self, tab: TabId) -> Result<()> {
        // A navigation that overtakes a new tab's blank page may be aborted, or crash the tab.
        let (blank, deadline) = (Some(self.blank_url()), self.now() + WAKE_MS);
        let mut info = self.tab_when(tab, deadline, |info| info.pending_url != blank).await?;
        if info.discarded && scope::allows(info.address()) {
            self.revive(tab, false, deadline).await?;
            info = self.tab_when(tab, deadline, |info| info.pending_url != blank).await?;
        }
        self.page(tab).borrow_mut().url = info.address().into();
        if !scope::allows(info.address()) {
            return Err(scope::refusal(info.address()));
        }
        let deadline = self.now() + 2 * PAGE_ANSWER_MS;
        loop {
            let Err(error) = self.chrome::<Ignored>("debugger.attach", json!([{ "tabId": tab }, "1.3"])).await else {
                return Ok(());
            };
            if error.message().contains("already attached") {
                // It is the earlier worker's. Keeping it keeps an open dialog answerable; these make it tell all again.
                let off = json!({ "autoAttach": false, "waitForDebuggerOnStart": false });
                drop(self.cdp(tab, &None, "Target.setAutoAttach", off));
                for method in ["Runtime.disable", "Fetch.disable"] {
                    drop(self.cdp(tab, &None, method, json!({})));
                }
                return Ok(());
            }
            if !error.message().contains(FOREIGN_FRAME) || self.now() >= deadline {
                self.tab_info(tab).await?;
                let message = format!("Chrome does not let extensions control this page ({error})");
                return Err(Reason::RestrictedTabUrl.error(message).hint("navigate to another page"));
            }
            self.lift_foreign_frames(tab).await;
        }
    }

    /// One frame of another extension bars the debugger from the whole tab.
    async fn lift_foreign_frames(&self, tab: TabId) {
        self.within(PAGE_ANSWER_MS, self.inject_guard(tab)).await;
        self.tell_guards(tab, "lift").await;
        self.host.sleep(20).await;
    }

    /// Turns on the events of the tab, or of one of its frames in another process.
    pub(super) async fn listen(self: &Rc<Self>, tab: TabId, channel: Channel) {
        let auto_attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": [{ "type": "iframe" }] });
        let mut messages = vec![
            ("Page.enable", json!({})),
            ("Page.setLifecycleEventsEnabled", json!({ "enabled": true })),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
            ("Runtime.enable", json!({})),
            ("Log.enable", json!({})),
            ("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 0 })),
            self.service_worker_setting(),
            ("Target.setAutoAttach", auto_attach),
        ];
        if channel.is_none() {
            // Without this, a page that is out of sight draws no frames, and input to it waits for one.
            messages.push(("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })));
            messages.extend(
                self.page(tab)
                    .borrow()
                    .notes
                    .emulation
                    .iter()
                    .flat_map(|emulation| crate::commands::emulate::messages(emulation, &self.about)),
            );
        }
        // A task of its own, so that a slow page's answer counts whenever it comes.
        let page = self.page(tab);
        self.spawn(async move |engine| {
            for _ in 0..MAX_LIFTS {
                let sent = join_all(messages.iter().map(|(method, params)| engine.cdp(tab, &channel, method, params)));
                let is_read = engine.learn_frames(tab, channel.clone()).await;
                let is_barred =
                    |answer: &Result<String, String>| answer.as_ref().is_err_and(|why| why.contains(FOREIGN_FRAME));
                let was_barred = engine.within(PAGE_ANSWER_MS, sent).await.is_some_and(|all| all.iter().any(is_barred));
                if (is_read && !was_barred) || channel.is_some() || !engine.policy().controls(tab) {
                    return;
                }
                engine.lift_foreign_frames(tab).await;
            }
        });
        self.until(self.now() + PAGE_ANSWER_MS, || page.borrow().frames.top().map(drop)).await;
    }

    /// Says false if a frame of another extension was in the way.
    pub(super) async fn learn_frames(&self, tab: TabId, channel: Channel) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer {
            frame_tree: FrameTree,
        }
        let page = self.page(tab);
        let answer = self.cdp(tab, &channel, "Page.getFrameTree", json!({}));
        let is_over = || (page.borrow().attachment == Attachment::Detached).then(|| Err(String::new()));
        let answer = self.race(self.now() + 600_000, answer, is_over).await.unwrap_or(Err(String::new()));
        let is_barred = answer.as_ref().is_err_and(|why| why.contains(FOREIGN_FRAME));
        let Ok(Ok(Answer { frame_tree })) = answer.map(|json| parse("Page.getFrameTree", &json)) else {
            return !is_barred;
        };
        let mut page = page.borrow_mut();
        page.frames.learn(&frame_tree);
        if channel.is_none() {
            (page.url, page.frames.top) = (frame_tree.frame.address(), frame_tree.frame.id);
        }
        self.notify();
        true
    }

    /// Gives the tab's present document the mark and the frame guard.
    pub(super) fn dress(self: &Rc<Self>, tab: TabId) {
        let mark = json!([{ "target": { "tabId": tab }, "css": MARK }]);
        let before = self.host.call("tabs.get", &format!("[{tab}]"));
        self.fire("scripting.insertCSS", mark.clone());
        drop(self.inject_guard(tab));
        // A page may tell of its new document before the browser knows, and then both went to the old one.
        self.spawn(async move |engine| {
            let has_arrived = |info: &Tab| info.pending_url.is_none();
            if engine.answer("tabs.get", before).await.ok().as_ref().is_none_or(has_arrived) {
                return;
            }
            let _ = engine.tab_when(tab, engine.now() + WAKE_MS, has_arrived).await;
            if engine.policy().controls(tab) {
                engine.fire("scripting.removeCSS", mark.clone());
                engine.fire("scripting.insertCSS", mark);
                drop(engine.inject_guard(tab));
            }
        });
    }

    /// Runs `guard.js` in every frame that takes a content script, and gives Chrome's numbers for those frames.
    pub(crate) fn inject_guard(&self, tab: TabId) -> impl Future<Output = Result<Vec<i64>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Injected {
            frame_id: i64,
        }
        let script = json!([{ "target": { "tabId": tab, "allFrames": true }, "files": ["guard.js"], "injectImmediately": true }]);
        let injected = self.chrome::<Vec<Injected>>("scripting.executeScript", script);
        async { Ok(injected.await?.iter().map(|frame| frame.frame_id).collect()) }
    }

    pub(crate) async fn tell_guards(&self, tab: TabId, op: &str) {
        self.within(PAGE_ANSWER_MS, self.chrome::<Ignored>("tabs.sendMessage", json!([tab, { "op": op }]))).await;
    }

    pub(crate) fn on_detached(&self, tab: TabId) {
        if let Some(page) = self.pages.borrow().get(&tab) {
            let mut page = page.borrow_mut();
            (page.attachment, page.frames, page.crashed, page.notes.dialog) = Default::default();
            (page.logs.fresh_from, page.logs.document) = (self.now(), Default::default());
            (page.logs.page_method, page.reload_guard) = (None, None);
        }
        self.notify();
    }

    /// Emulation and dialog handling end with the attachment.
    pub(crate) async fn detach(&self, tab: TabId) {
        let undo =
            self.pages.borrow().get(&tab).map(|page| std::mem::take(&mut page.borrow_mut().undo)).unwrap_or_default();
        let undone = undo.into_iter().rev().map(|(channel, method, params)| self.cdp(tab, &channel, method, params));
        self.within(PAGE_ANSWER_MS, join_all(undone)).await;
        self.on_detached(tab);
        let _ = self.chrome::<Ignored>("debugger.detach", json!([{ "tabId": tab }])).await;
    }

    /// Lets go of every tab that the policy no longer covers.
    pub(crate) async fn release_pages(&self) {
        let tabs: Vec<_> = self.pages.borrow().keys().copied().filter(|&tab| !self.policy().controls(tab)).collect();
        for &tab in &tabs {
            // The person should not get back a page that is frozen behind the agent's dialog.
            if self.page(tab).borrow().notes.dialog.is_some() {
                let dismissed = self.cdp(tab, &None, "Page.handleJavaScriptDialog", json!({ "accept": false }));
                self.within(PAGE_ANSWER_MS, dismissed).await;
            }
            self.detach(tab).await;
            self.fire("scripting.removeCSS", json!([{ "target": { "tabId": tab }, "css": MARK }]));
            self.tell_guards(tab, "release").await;
            self.pages.borrow_mut().remove(&tab);
        }
        if !tabs.is_empty() {
            self.save_notes();
        }
    }
}
