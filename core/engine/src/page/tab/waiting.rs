//! Waits that end when the command may not go on.

use std::future::pending;

use bsk_api::{Error, Reason, Result, navigate::WaitUntil};
use bsk_driver::{NEVER, probe::Changed};

use super::Tab;
use crate::runtime::timings;

impl Tab {
    /// Waits for `work`, unless `condition` answers first. Gives none when `until` or the deadline has passed.
    pub async fn race<T>(
        &self,
        what: &str,
        until: u64,
        work: impl Future<Output = Result<T>>,
        mut condition: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        let _waiting = self.progress.waiting(what);
        let outcome = || condition().map(Ok).or_else(|| self.check().err().map(Err));
        self.runtime().clock.race(until.min(self.progress.deadline()), work, outcome).await.transpose()
    }

    /// Says whether it came to hold before `until` and the deadline.
    pub async fn until(&self, what: &str, until: u64, mut holds: impl FnMut() -> bool) -> Result<bool> {
        self.until_any(what, until, &mut holds).await
    }

    async fn until_any(&self, what: &str, until: u64, holds: &mut dyn FnMut() -> bool) -> Result<bool> {
        Ok(self.race(what, until, pending(), || holds().then_some(())).await?.is_some())
    }

    pub async fn pause(&self, what: &str, ms: u64) -> Result<()> {
        self.until(what, self.now() + ms, || false).await.map(drop)
    }

    /// Waits for the page to change, for `ms` at most.
    pub async fn next_change(&self, what: &str, ms: u64) -> Result<()> {
        let _waiting = self.progress.waiting(what);
        // A page that changes without pause must not make this a busy loop.
        self.pause(what, ms / 4).await?;
        let tab = self.at_most(ms + timings::SLOW_POLL / 2);
        if tab.ask_top(Changed { ms: ms.min(tab.progress.left()), only_reactions: false }).await.is_err() {
            self.progress.check()?;
            self.runtime().clock.sleep(timings::POLL).await;
        }
        Ok(())
    }

    pub fn is_navigating(&self) -> bool {
        self.page.frames.read().navigating_until(self.now()).is_some()
    }

    /// Waits until no navigation of the top frame is under way. Says whether that came in time.
    pub async fn navigation_over(&self) -> Result<bool> {
        let pending = || self.page.frames.read().navigating_until(self.now());
        while let Some(until) = pending() {
            if self.progress.left() == 0 {
                return Ok(false);
            }
            self.until("the navigation to get its answer", until, || pending() != Some(until)).await?;
        }
        Ok(true)
    }

    /// The empty document that a new tab begins with would pass for its page.
    pub async fn await_first_page(&self) -> Result<()> {
        let has_come = || !self.page.frames.read().is_unvisited() || !self.is_navigating();
        if has_come() {
            return Ok(());
        }
        self.until("the tab's first page", NEVER, has_come).await.map(drop)
    }

    /// Waits until the top document, or the one that it redirects to, has come this far. Says whether it did in time.
    pub async fn reach(&self, stage: WaitUntil) -> Result<bool> {
        let (what, frames) = (format!("the page to reach {stage}"), &self.page.frames);
        // The browser's own word never comes while a stream is open.
        let is_idle = || frames.read().has_reached(WaitUntil::Load) && self.page.requests.read().is_idle(self.now());
        while self.navigation_over().await? {
            let until = if stage == WaitUntil::NetworkIdle { self.now() + timings::STATE_POLL } else { NEVER };
            let has_reached = || frames.read().has_reached(stage) || (stage == WaitUntil::NetworkIdle && is_idle());
            match self.until(&what, until, has_reached).await? {
                true if !self.is_navigating() => return Ok(true),
                false if self.progress.left() == 0 => break,
                _ => {}
            }
        }
        Ok(false)
    }

    /// Runs something that only looks, again when the document changes under it.
    pub async fn in_one_document<T>(&self, look: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match look().await {
                Err(error) if error.reason() == Reason::PageChanged && self.progress.left() > 0 => {
                    self.runtime().clock.sleep(timings::POLL).await;
                    self.attach().await?;
                }
                other => return other,
            }
        }
    }

    /// The error for a page that did not answer in time.
    pub(super) fn silence(&self) -> Error {
        let (what, hint) = match self.is_navigating() {
            true => ("a navigation to get its answer", "see `bsk wait-for-navigation`, or navigate elsewhere".into()),
            false => (
                "the page to answer",
                format!("a script or the print dialog may be holding it up; {} ends that", self.recovery()),
            ),
        };
        self.progress.timed_out(what).hint(hint)
    }
}
