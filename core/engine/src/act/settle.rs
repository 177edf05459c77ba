//! Waiting for what an action started: a navigation, its requests, new tabs, and the page's reaction.

use std::cell::Cell;

use bsk_api::{Code, Reason, Result, navigate::WaitUntil};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use super::{Action, Before};
use crate::{
    page::{Attachment, Page},
    tab::Tab,
};

const REQUESTS_MS: u64 = 2000;
const REACTION_MS: u64 = 1000;
/// How long a page that has shown no reaction may yet show one. It covers the usual debounce.
const LATE_REACTION_MS: u64 = 400;

#[derive(Default, Deserialize)]
struct Quiet {
    reacted: bool,
    /// The left and top offsets of what scrolled last, and its range.
    scrolled: Option<[i64; 3]>,
}

impl Tab<'_> {
    /// Waits until no navigation of the top frame is under way. Says whether that came in time.
    pub async fn navigation_over(&self) -> Result<bool> {
        let pending = |page: &Page| page.frames.top().and_then(|top| top.pending_until());
        loop {
            let Some(until) = pending(&self.page.borrow()).filter(|&until| self.now() < until) else { return Ok(true) };
            if self.now() >= self.deadline {
                return Ok(false);
            }
            self.until(until, |page| (pending(page) != Some(until)).then_some(())).await?;
        }
    }

    /// Waits until the top document, or the one that it redirects to, has come this far. Says whether it did in time.
    pub async fn reach(&self, stage: WaitUntil) -> Result<bool> {
        let has_reached = |page: &Page| page.frames.top().is_some_and(|top| top.stage >= Some(stage));
        loop {
            if !self.navigation_over().await?
                || self.until(self.deadline, |page| has_reached(page).then_some(())).await?.is_none()
            {
                return Ok(false);
            }
            if !self.page.borrow().frames.top().is_some_and(|top| top.is_navigating(self.now())) {
                return Ok(true);
            }
        }
    }
}

impl Action<'_> {
    /// The input has been given, so only a crash, a cancel or the session's end makes this fail.
    pub async fn settle(&self) -> Result<()> {
        let Some(before) = self.before.borrow().clone() else { return Ok(()) };
        let tab = self.tab.at_least(REQUESTS_MS + REACTION_MS);
        let requests_end = tab.now() + REQUESTS_MS;
        let mut settled = self.wait(&tab, &before, requests_end).await;
        if settled.as_ref().is_err_and(|error| error.reason() == Reason::PageChanged) && tab.attach().await.is_ok() {
            settled = self.wait(&tab, &before, requests_end).await;
        }
        self.tab.call.check()?;
        match settled {
            Err(error) if error.reason() == Reason::TabCrashed => return Err(error),
            Err(error) if error.code() == Code::Timeout => self.note("the page is busy"),
            Err(error)
                if error.reason() != Reason::DialogPending && tab.page.borrow().attachment == Attachment::Detached =>
            {
                let is_gone = || (!tab.engine.policy().controls(tab.id)).then_some(());
                let is_closed = tab.engine.until(tab.now() + REACTION_MS, is_gone).await.is_some();
                let current =
                    tab.engine.policy().session(tab.call.session()?).ok().and_then(|session| session.current_tab());
                self.note(match current {
                    _ if !is_closed => "the tab went to a page that is off limits".into(),
                    Some(current) => format!("the tab has closed; the current one is {current}"),
                    None => "the tab has closed".into(),
                });
            }
            _ => {}
        }
        self.wait_for_new_tabs().await;
        Ok(())
    }

    async fn wait(&self, tab: &Tab<'_>, before: &Before, mut requests_end: u64) -> Result<()> {
        let (documents, mut may_linger) = (Cell::new(before.documents), self.expects_reaction.get());
        let mut scrolled = None;
        loop {
            let is_new = |page: &Page| page.frames.top().is_some_and(|top| top.documents != documents.get());
            let has_arrived = tab.navigation_over().await?
                && (!is_new(&tab.page.borrow()) || tab.reach(WaitUntil::DomContentLoaded).await?);
            if !has_arrived {
                self.note("a navigation is still under way; see `bsk wait-for-navigation`");
                return Ok(());
            }
            if is_new(&tab.page.borrow()) {
                requests_end = tab.now() + REQUESTS_MS;
                tab.at_most(REQUESTS_MS).reach(WaitUntil::Load).await?;
                documents.set(tab.page.borrow().frames.top().map_or(0, |top| top.documents));
                may_linger = false;
            }
            let is_busy = |page: &Page| {
                let mut frames = page.frames.all().filter(|(_, frame)| frame.asked_at >= before.at);
                frames.any(|(_, frame)| frame.is_navigating(tab.now()) || frame.stage == Some(WaitUntil::Commit))
                    || (!self.flags.no_changes && page.logs.awaited_since(before.requests) > 0)
            };
            let is_in_time = tab.until(requests_end, |page| (!is_busy(page)).then_some(())).await?.is_some();
            if self.flags.no_changes {
                return Ok(());
            }
            let requests = tab.page.borrow().logs.started;
            let quiet = self.ask_frames::<Quiet>(tab, "quiet", json!([REACTION_MS]), false).await?;
            scrolled = quiet.iter().find_map(|quiet| quiet.scrolled).or(scrolled);
            let is_still = |page: &Page| {
                page.logs.started == before.requests && page.happenings.is_empty() && page.openings.is_empty()
            };
            if std::mem::take(&mut may_linger)
                && !quiet.iter().any(|quiet| quiet.reacted)
                && is_still(&tab.page.borrow())
            {
                let late =
                    async { self.ask_frames::<bool>(tab, "changed", json!([LATE_REACTION_MS, true]), true).await };
                let started = || (!is_still(&tab.page.borrow())).then(|| Ok(vec![true]));
                if tab
                    .engine
                    .race(tab.deadline, late, started)
                    .await
                    .transpose()?
                    .is_some_and(|late| late.contains(&true))
                {
                    continue;
                }
            }
            let page = tab.page.borrow();
            let goes_on = is_new(&page) || page.frames.top().is_some_and(|top| top.is_navigating(tab.now()));
            let has_more =
                is_in_time && tab.now() < requests_end && (is_busy(&page) || page.logs.awaited_since(requests) > 0);
            if tab.now() >= tab.deadline || !(goes_on || has_more) {
                if page.logs.awaited_since(before.requests) > 0 {
                    self.note("a request is still running");
                }
                if let Some([left, top, range]) = scrolled {
                    self.note(format!(
                        "scrolled to {}y={top} of {range}",
                        if left == 0 { String::new() } else { format!("x={left} ") }
                    ));
                }
                return Ok(());
            }
        }
    }

    /// Asks the top frame and the one that got the input, or with `inner_only` just that. One that has gone is silent.
    async fn ask_frames<T: serde::de::DeserializeOwned>(
        &self,
        tab: &Tab<'_>,
        function: &str,
        arguments: serde_json::Value,
        inner_only: bool,
    ) -> Result<Vec<T>> {
        let inner = self.world.borrow().as_ref().map(|world| world.frame.clone());
        let mut frames: Vec<_> = inner.into_iter().chain([tab.top_frame().await?]).collect();
        frames.dedup();
        frames.truncate(if inner_only { 1 } else { 2 });
        let brief = tab.at_most(2 * REACTION_MS);
        let ask = async |frame: &String| brief.probe(&brief.world(frame).await?, function, arguments.clone()).await;
        let answers = join_all(frames.iter().map(ask)).await;
        tab.check().map(|()| answers.into_iter().flatten().collect())
    }

    async fn wait_for_new_tabs(&self) {
        let (tab, engine) = (&self.tab, self.tab.engine);
        let expected = tab.page.borrow().openings.iter().map(|opening| opening.expiry()).max().unwrap_or(0);
        engine.until(expected, || tab.page.borrow().openings.is_empty().then_some(())).await;
        let is_settled =
            || tab.page.borrow().adopting == 0 && !tab.call.session().is_ok_and(|id| engine.policy().is_unsettled(id));
        engine.until(tab.now() + REQUESTS_MS, || is_settled().then_some(())).await;
    }
}
