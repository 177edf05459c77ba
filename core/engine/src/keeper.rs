//! The one task that moves and closes tabs. It takes the steps that the policy plans, one at a time.

use std::rc::Rc;

use bsk_api::{Result, TabId};
use bsk_policy::{
    Step,
    browser::{Tab, Window},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    Engine,
    chrome::{Ignored, failed},
    engine::NEVER,
};

const RETRY_MS: u64 = 250;
const CLOSE_MS: u64 = 1500;

impl Engine {
    pub(crate) async fn keep(self: &Rc<Self>) {
        let next_deadline = || self.policy().next_deadline().unwrap_or(NEVER);
        loop {
            let deadline = next_deadline();
            let woken = self.until(deadline, || (self.replan.get() || next_deadline() < deadline).then_some(())).await;
            if woken.is_none() {
                self.decide(|policy, now| policy.tick(now));
            }
            if self.replan.take() && !self.take_step().await {
                self.host.sleep(RETRY_MS).await;
                self.replan.set(true);
            }
        }
    }

    /// Says whether all went well.
    async fn take_step(self: &Rc<Self>) -> bool {
        let mut step = None;
        if self.policy().sessions().next().is_some() {
            let Ok(browser) = self.snapshot().await else { return false };
            if self.replan.get() {
                return true;
            }
            step = self.policy.borrow_mut().plan(&browser);
        }
        self.release_pages().await;
        let is_over = |id: &_, _: &mut _| self.policy().sessions().all(|session| session.id != *id);
        if self.desks.borrow_mut().extract_if(is_over).count() > 0 {
            self.save_secrets();
        }
        let (saved, _) = futures_util::join!(self.save(), self.enforce_rules());
        self.announce();
        self.show_badge();
        self.notify();

        let Some(step) = step else { return true };
        let outcome = match (&step, saved) {
            (Step::Take { .. }, Err(unsaved)) => Err(unsaved),
            _ => self.carry_out(&step).await,
        };
        let outcome = outcome.map_err(|error| tracing::warn!("a step for tab {} failed: {error}", step.tab()));
        self.decide(|policy, _| policy.done(&step, outcome));
        outcome.is_ok()
    }

    async fn carry_out(&self, step: &Step) -> Result<i64> {
        let call = async |api, arguments| self.chrome::<Ignored>(api, arguments).await.map(|_| 0);
        match step {
            Step::Take { tab, window } => call("tabs.move", json!([tab, { "windowId": window, "index": -1 }])).await,
            Step::Move { tab, window, index } => {
                call("tabs.move", json!([tab, { "windowId": window, "index": index.map_or(-1, |index| index as i64) }]))
                    .await
            }
            Step::OpenWindow { tab, shape } => {
                let kind = if shape.kind == "normal" { "normal" } else { "popup" };
                let plain = json!({ "tabId": tab, "focused": false, "type": kind });
                let mut placed = json!(shape);
                (placed["tabId"], placed["focused"], placed["type"]) = (json!(tab), json!(false), json!(kind));
                // Bounds are refused when their screen is gone.
                match self.chrome::<Window>("windows.create", json!([placed])).await {
                    Ok(window) => Ok(window.id),
                    Err(_) => Ok(self.chrome::<Window>("windows.create", json!([plain])).await?.id),
                }
            }
            Step::Reopen { url, .. } => match self.restore_closed(url).await {
                Some(tab) => Ok(tab),
                None => Ok(self.chrome::<Tab>("tabs.create", json!([{ "url": url, "active": false }])).await?.id),
            },
            Step::Pin { tab } => call("tabs.update", json!([tab, { "pinned": true }])).await,
            Step::Group { tab, group, exists: true, .. } => {
                self.chrome("tabs.group", json!([{ "tabIds": tab, "groupId": group.id }])).await
            }
            Step::Group { tab, window, group, .. } => {
                let made = self
                    .chrome("tabs.group", json!([{ "tabIds": tab, "createProperties": { "windowId": window } }]))
                    .await?;
                let look = json!({ "title": group.title, "color": group.color, "collapsed": group.collapsed });
                call("tabGroups.update", json!([made, look])).await.map(|_| made)
            }
            Step::Close { tab } => match self.within(CLOSE_MS, call("tabs.remove", json!([tab]))).await {
                Some(closed) => closed,
                None => {
                    // Chrome waits for a stuck page for as long as a debugger is attached to it.
                    self.detach(*tab).await;
                    Err(failed("tabs.remove", "the page does not let go"))
                }
            },
            Step::AddBlank { window, .. } => {
                let blank = json!([{ "windowId": window, "url": self.blank_url(), "active": false }]);
                Ok(self.chrome::<Tab>("tabs.create", blank).await?.id)
            }
        }
    }

    /// Brings back the latest closed tab with this URL, history and all.
    async fn restore_closed(&self, url: &str) -> Option<TabId> {
        #[derive(Deserialize)]
        struct Entry {
            tab: Option<Closed>,
            window: Option<ClosedWindow>,
        }
        #[derive(Deserialize)]
        struct ClosedWindow {
            tabs: Vec<Closed>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Closed {
            id: Option<TabId>,
            session_id: Option<String>,
            url: Option<String>,
        }
        let tabs = |entry: Entry| entry.tab.into_iter().chain(entry.window.into_iter().flat_map(|window| window.tabs));
        let recent: Vec<Entry> = self.chrome("sessions.getRecentlyClosed", json!([])).await.ok()?;
        let closed = recent.into_iter().flat_map(tabs).find(|tab| tab.url.as_deref() == Some(url))?;
        tabs(self.chrome("sessions.restore", json!([closed.session_id?])).await.ok()?).next()?.id
    }
}
