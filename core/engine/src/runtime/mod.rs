//! What every other part stands on: the clock, the policy, storage, and a command's progress.

mod progress;
pub mod timings;
mod transfer;

use std::{
    cell::{Ref, RefCell},
    rc::Rc,
};

use bsk_api::{Result, TabId};
use bsk_dom::mask::MARKED_BLANK;
use bsk_driver::{About, Area, Clock, Driver, Extension, PdfReader, Reply, Spool, Tabs, Watched, parse};
use bsk_policy::{Policy, browser::Tab};
use futures_util::try_join;
use serde::{Serialize, de::DeserializeOwned};

pub use self::{progress::Progress, transfer::Transfer};

pub struct Runtime {
    pub about: About,
    pub clock: Rc<dyn Clock>,
    pub tabs: Rc<dyn Tabs>,
    pub extension: Rc<dyn Extension>,
    pub pdf_reader: Rc<dyn PdfReader>,
    pub spool: Rc<dyn Spool>,
    pub browser_id: RefCell<String>,
    /// Set when the policy or the browser has changed in a way that the reconciler should look at.
    pub replan: Watched<bool>,
    policy: Watched<Policy>,
    /// The policy as it was last written whole.
    saved: RefCell<String>,
}

impl Runtime {
    pub fn new(driver: &Driver) -> Runtime {
        Runtime {
            about: driver.about.clone(),
            clock: driver.clock.clone(),
            tabs: driver.tabs.clone(),
            extension: driver.extension.clone(),
            pdf_reader: driver.pdf_reader.clone(),
            spool: driver.spool.clone(),
            browser_id: RefCell::default(),
            replan: Watched::new(true),
            policy: Watched::default(),
            saved: RefCell::default(),
        }
    }

    pub fn now(&self) -> u64 {
        self.clock.now()
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.clock.spawn(Box::pin(task));
    }

    /// Says whether the condition came to hold within `ms`.
    pub async fn wait(&self, ms: u64, holds: impl FnMut() -> bool) -> bool {
        self.clock.until(self.now().saturating_add(ms), holds).await
    }

    pub fn policy(&self) -> Ref<'_, Policy> {
        self.policy.read()
    }

    /// Changes the policy in a way that moves no tab. The policy counts in dates, since it stores them.
    pub fn note<T>(&self, change: impl FnOnce(&mut Policy, u64) -> T) -> T {
        change(&mut self.policy.write(), self.clock.date())
    }

    /// Changes the policy and has the reconciler act on it.
    pub fn decide<T>(&self, change: impl FnOnce(&mut Policy, u64) -> T) -> T {
        self.replan.set(true);
        self.note(change)
    }

    /// `T` has a field for each key.
    pub async fn load<T: DeserializeOwned>(&self, area: Area, keys: &[&str]) -> Result<T> {
        parse("the stored data", &self.extension.read(area, keys).await?)
    }

    pub fn store(&self, area: Area, key: &str, value: &impl Serialize) -> Reply {
        self.extension.write(area, key, &serde_json::to_string(value).unwrap_or_default())
    }

    /// Finding the policy in memory later shows that only the worker restarted.
    pub async fn save_policy(&self) -> Result<()> {
        let state = self.policy().save();
        if *self.saved.borrow() != state {
            self.saved.take();
            try_join!(self.store(Area::Memory, "state", &state), self.store(Area::Disk, "state", &state))?;
            if self.policy().save() == state {
                self.saved.replace(state);
            }
        }
        Ok(())
    }

    /// The URL of the blank tabs that the engine makes. By it, one is known as ours even if the worker stopped before
    /// saving its id. It has this browser's id in it, so that no page can give the mark to a tab of the person's.
    pub fn blank_url(&self) -> String {
        format!("{MARKED_BLANK}{}", self.browser_id.borrow())
    }

    /// The tab once it is ready, or as it is at the deadline. No event tells that a navigation is no longer pending.
    pub async fn tab_when(&self, tab: TabId, deadline: u64, is_ready: impl Fn(&Tab) -> bool) -> Result<Tab> {
        loop {
            let info = self.tabs.get(tab).await?;
            if is_ready(&info) || self.now() >= deadline {
                return Ok(info);
            }
            self.clock.sleep(timings::POLL).await;
        }
    }
}
