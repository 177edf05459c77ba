//! A command's handle on a tab. Every message that it sends is checked against the policy first.

use std::{cell::RefCell, future::pending, rc::Rc};

use bsk_api::{EffectState, Error, Reason, Result, TabId, text};
use bsk_policy::Purpose;
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Engine,
    call::Call,
    chrome::{Ignored, failed, no_tab, parse},
    page::{Attachment, FOREIGN_FRAME, Page, frames::Channel},
};

const CLEAN_UP_MS: u64 = 2000;
const MAX_RESENDS: usize = 3;

#[derive(Clone)]
pub struct Tab<'a> {
    pub call: &'a Call,
    pub engine: &'a Rc<Engine>,
    pub id: TabId,
    pub page: Rc<RefCell<Page>>,
    pub deadline: u64,
    pub purpose: Purpose,
    /// Goes on after the caller has cancelled.
    is_cleaning: bool,
    /// Goes on when the page has crashed or has a dialog open.
    is_rescuing: bool,
}

pub fn page_changed() -> Error {
    Reason::PageChanged.error("the page navigated during the command").hint("observe the page")
}

/// Takes a dialog that opened as the end of a step, not as its failure.
pub fn unless_dialog<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.reason() == Reason::DialogPending => Ok(None),
        other => other.map(Some),
    }
}

impl Call {
    /// The command's tab, with the debugger on it.
    pub async fn tab(&self) -> Result<Tab<'_>> {
        let tab = self.unattached_tab().await?;
        tab.attach().await?;
        tab.clear_site().await?;
        Ok(Tab { deadline: self.deadline(), ..tab })
    }

    pub async fn unattached_tab(&self) -> Result<Tab<'_>> {
        let id = match self.persons_tab() {
            Some(tab) => tab,
            None => self.own_tab(self.scope.get().tab).await?,
        };
        Ok(Tab {
            call: self,
            engine: &self.engine,
            id,
            page: self.engine.page(id),
            deadline: self.deadline(),
            purpose: Purpose::Work,
            is_cleaning: false,
            is_rescuing: false,
        })
    }

    /// Checks that a tab is the session's. One that does not exist is told apart from one that is somebody else's.
    pub async fn own_tab(&self, asked: Option<TabId>) -> Result<TabId> {
        let own = self.engine.policy().tab_for(self.session()?, asked);
        if let (Err(_), Some(tab)) = (&own, asked) {
            self.engine.tab_info(tab).await?;
        }
        own
    }
}

impl<'a> Tab<'a> {
    pub async fn attach(&self) -> Result<()> {
        if self.page.borrow().attachment == Attachment::Attached {
            return Ok(());
        }
        // The URL is checked as soon as the attaching has found it out.
        self.grant("about:blank")?;
        match self.engine.attach(self.id).await {
            Err(error) if error.reason() == Reason::TabNotFound => Err(self.closed().await),
            other => other,
        }
    }

    async fn closed(&self) -> Error {
        self.call.lost(no_tab(self.id)).await
    }

    pub fn now(&self) -> u64 {
        self.engine.now()
    }

    pub fn url(&self) -> String {
        self.page.borrow().url.clone()
    }

    /// The same tab with a deadline at most this far off.
    pub fn at_most(&self, ms: u64) -> Tab<'a> {
        Tab { deadline: self.deadline.min(self.now() + ms), ..self.clone() }
    }

    /// The same tab with at least this much time, for what must be finished once it is begun.
    pub fn at_least(&self, ms: u64) -> Tab<'a> {
        Tab { deadline: self.deadline.max(self.now() + ms), ..self.clone() }
    }

    pub fn cleaning(&self) -> Tab<'a> {
        Tab { deadline: self.now() + CLEAN_UP_MS, is_cleaning: true, ..self.clone() }
    }

    pub fn rescuing(&self) -> Tab<'a> {
        Tab { is_rescuing: true, ..self.clone() }
    }

    fn grant(&self, url: &str) -> Result<()> {
        match self.call.persons_tab() {
            Some(_) => self.engine.policy().grant_capture(self.id, url),
            None => self.engine.policy().grant(self.call.session()?, self.id, url, self.purpose),
        }
    }

    /// Fails when the command may not or cannot go on in this tab.
    pub fn check(&self) -> Result<()> {
        if !self.is_cleaning {
            self.call.check()?;
        }
        let page = self.page.borrow();
        self.grant(&page.url)?;
        match &page.notes.dialog {
            _ if page.attachment == Attachment::Detached => Err(page_changed()),
            _ if self.is_rescuing => Ok(()),
            _ if page.crashed => {
                Err(Reason::TabCrashed.error("the tab has crashed").hint(format!("run {}", page.recovery())))
            }
            Some(dialog) => Err(Reason::DialogPending
                .error(format!("a {} dialog is pending: {}", dialog.kind, text::quote(&dialog.message)))
                .hint("answer it with `bsk dialog accept` or `bsk dialog dismiss`")),
            None => Ok(()),
        }
    }

    async fn race<T>(
        &self,
        deadline: u64,
        work: impl Future<Output = Result<T>>,
        mut check: impl FnMut(&Page) -> Option<T>,
    ) -> Result<Option<T>> {
        let check = || check(&self.page.borrow()).map(Ok).or_else(|| self.check().err().map(Err));
        self.engine.race(deadline, work, check).await.transpose()
    }

    /// Waits for the page's state to give an answer, and gives none when `deadline` or the tab's own passes first.
    pub async fn until<T>(&self, deadline: u64, check: impl FnMut(&Page) -> Option<T>) -> Result<Option<T>> {
        self.race(deadline.min(self.deadline), pending(), check).await
    }

    pub async fn pause(&self, ms: u64) -> Result<()> {
        self.until(self.now() + ms, |_| None::<()>).await.map(drop)
    }

    /// The error for a page that did not answer in time.
    pub fn silence(&self) -> Error {
        if self.page.borrow().frames.top().is_some_and(|top| top.is_navigating(self.now())) {
            return self
                .call
                .timed_out("a navigation to get its answer")
                .hint("see `bsk wait-for-navigation`, or navigate elsewhere");
        }
        let hint = format!("a script may be keeping it busy; {} ends that", self.page.borrow().recovery());
        self.call.timed_out("the page to answer").hint(hint)
    }

    /// Sends at once, not when awaited, so that several messages can be on their way together.
    pub fn send_raw(
        &self,
        channel: &Channel,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<String>> + use<'a> {
        let sent = self.check().map(|()| self.engine.cdp(self.id, channel, method, &params));
        let (tab, channel) = (self.clone(), channel.clone());
        async move {
            let sent = sent?;
            let answer = async {
                let mut answer = sent.await;
                for _ in 0..MAX_RESENDS {
                    // These two refusals mean that the message was not delivered.
                    if !answer
                        .as_ref()
                        .is_err_and(|why| why.contains(FOREIGN_FRAME) || why.contains("Debugger is not attached"))
                    {
                        break;
                    }
                    tab.engine.reattach(tab.id);
                    tab.until(tab.deadline, |page| (page.attachment != Attachment::Attaching).then_some(())).await?;
                    tab.check()?;
                    answer = tab.engine.cdp(tab.id, &channel, method, &params).await;
                }
                match answer {
                    Err(why) if why.contains("No tab with") => Err(tab.closed().await),
                    other => other.map_err(|why| tab.check().err().unwrap_or_else(|| refusal(method, &why))),
                }
            };
            tab.race(tab.deadline, answer, |_| None).await?.ok_or_else(|| tab.silence())
        }
    }

    pub fn send_to<T: DeserializeOwned>(
        &self,
        channel: &Channel,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<'a, T> {
        let sent = self.send_raw(channel, method, params);
        async move { parse(method, &sent.await?) }
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<'a, T> {
        self.send_to(&None, method, params)
    }

    pub fn tell(&self, method: &'static str, params: Value) -> impl Future<Output = Result<()>> + use<'a> {
        let sent = self.send::<Ignored>(method, params);
        async { sent.await.map(drop) }
    }

    /// Sends input events together. A dialog that one of them opens holds back their acknowledgements.
    pub async fn input(&self, events: impl IntoIterator<Item = (&'static str, Value)>) -> Result<()> {
        let mut events = Vec::from_iter(events);
        self.unzoom(&mut events).await?;
        self.check()?;
        let before = self.call.effect.replace(EffectState::Unknown);
        let sent = join_all(events.into_iter().map(|(method, params)| self.tell(method, params))).await;
        match unless_dialog(sent.into_iter().collect::<Result<()>>()) {
            // The input closed or replaced the page before the page could acknowledge it.
            Err(error) if error.reason() == Reason::PageChanged => {}
            other => drop(other?),
        }
        self.call.effect.set(before);
        Ok(())
    }

    /// Notes that the page has been changed.
    pub fn touch(&self) {
        self.call.effect.set(EffectState::Committed);
    }

    /// Arranges for a message to be sent when the action ends, unless `forget_undo` comes first.
    pub fn on_end(&self, channel: &Channel, method: &'static str, params: Value) {
        self.page.borrow_mut().undo.push((channel.clone(), method, params));
    }

    pub fn forget_undo(&self, method: &str) {
        self.page.borrow_mut().undo.retain(|(_, own, _)| *own != method);
    }

    /// Sends what `on_end` arranged. Without a grant that waits for the detachment, which sends it.
    pub fn start_undo(&self) -> impl Future + use<'a> {
        let tab = self.cleaning().rescuing();
        let undo = if tab.check().is_ok() { std::mem::take(&mut self.page.borrow_mut().undo) } else { Vec::new() };
        join_all(undo.into_iter().rev().map(|(channel, method, params)| tab.send_raw(&channel, method, params)))
    }

    pub async fn undo(&self) {
        let sent = self.start_undo();
        if self.cleaning().check().is_ok() {
            sent.await;
        }
    }

    /// A round trip through the page. Every event that the page sent before it has arrived when it ends.
    pub fn ping(&self, channel: &Channel) -> impl Future<Output = Result<String>> + use<'a> {
        self.send_raw(channel, "Runtime.evaluate", json!({ "expression": "0" }))
    }

    /// Runs something that only looks, again when the document changes under it.
    pub async fn steadily<T>(&self, look: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match look().await {
                Err(error) if error.reason() == Reason::PageChanged && self.now() < self.deadline => {
                    self.engine.host.sleep(10).await;
                    self.attach().await?;
                }
                other => return other,
            }
        }
    }
}

fn refusal(method: &str, why: &str) -> Error {
    const GONE: [&str; 8] = [
        "context with specified id",
        "uniqueContextId not found",
        "context was destroyed",
        "navigated or closed",
        "Detached while handling",
        "not attached",
        "Not attached",
        "Session with given id not found",
    ];
    if GONE.iter().any(|sign| why.contains(sign)) {
        return page_changed();
    }
    if why.contains(FOREIGN_FRAME) {
        return Reason::ForeignFrame
            .error("a frame of another extension bars the debugger from this page")
            .retry("observe the page, then try again");
    }
    let detail = serde_json::from_str::<Value>(why).ok();
    failed(method, detail.as_ref().and_then(|detail| detail["message"].as_str()).unwrap_or(why))
}
