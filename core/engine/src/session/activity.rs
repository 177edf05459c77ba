//! The activity log. It is stored as a ring of pages, `activity-0` and so on, so a command costs a small write.

use std::{cell::Cell, collections::HashMap, rc::Rc};

use bsk_api::{Result, SessionId, Target, activity::Entry, text};
use bsk_driver::{Area, NEVER, Watched};
use bsk_policy::{Ask, Ending, Logged, Milestone, Pause, Record, Verdict, sites::host_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::runtime::{Runtime, timings};

const PAGES: u64 = 40;
const PAGE_ENTRIES: usize = 50;

pub struct Activity {
    runtime: Rc<Runtime>,
    /// Oldest first.
    pages: Watched<Vec<Page>>,
    /// Changes with every entry and every clearing.
    pub serial: Watched<u64>,
    is_write_due: Cell<bool>,
    /// A write that followed the removal would bring the entries back.
    is_clearing: Cell<bool>,
}

#[derive(Serialize, Deserialize)]
struct Page {
    version: u32,
    number: u64,
    entries: Vec<Entry>,
}

fn key(number: u64) -> String {
    format!("activity-{}", number % PAGES)
}

/// A target without the texts in it, which are page content or may be typed values.
pub fn bare(target: &Target) -> String {
    let css = match target {
        Target::Ref(reference) => return reference.to_string(),
        Target::Text(_) => return "text=…".into(),
        Target::Role { role, name } => return format!("role={role}{}", if name.is_some() { "[name=…]" } else { "" }),
        Target::Among { all, .. } => return bare(all),
        Target::Css(css) => css,
    };
    // Of an address, as of a page, only the site is kept.
    if target.address().is_some() {
        return format!("{}/…", host_of(css).unwrap_or_default());
    }
    text::clip(&css.find(['=', '"', '\'', '(', '?']).map_or(css.clone(), |at| format!("{}…", &css[..at])), 80).into()
}

impl Activity {
    pub fn new(runtime: Rc<Runtime>) -> Activity {
        let (pages, serial, is_write_due, is_clearing) = Default::default();
        Activity { runtime, pages, serial, is_write_due, is_clearing }
    }

    pub async fn read(&self) {
        let keys: Vec<_> = (0..PAGES).map(key).collect();
        let stored = self.runtime.load(Area::Disk, &Vec::from_iter(keys.iter().map(String::as_str))).await;
        let stored: HashMap<String, Value> = stored.unwrap_or_default();
        self.pages.set(stored.into_values().filter_map(|page| serde_json::from_value(page).ok()).collect());
        self.pages.write().sort_by_key(|page| page.number);
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.pages.read().iter().flat_map(|page| page.entries.clone()).collect()
    }

    /// A session's latest entries, the newest first. A watcher's peeks are no steps of the agent's.
    pub fn latest(&self, session: SessionId, count: usize) -> Vec<Entry> {
        let pages = self.pages.read();
        let all = pages.iter().flat_map(|page| &page.entries).rev();
        all.filter(|entry| entry.session_id == Some(session) && !entry.command.ends_with("--peek"))
            .take(count)
            .cloned()
            .collect()
    }

    /// Whether such an entry has been made in the last `ms`.
    pub fn has_recent(&self, like: &Entry, ms: u64) -> bool {
        let pages = self.pages.read();
        let mut recent =
            pages.iter().flat_map(|page| &page.entries).rev().take_while(|own| like.at_ms < own.at_ms + ms);
        recent.any(|own| own.command == like.command && own.session_id == like.session_id && own.site == like.site)
    }

    pub async fn clear(&self) -> Result<()> {
        let keys: Vec<_> = (0..PAGES).map(key).collect();
        self.is_clearing.set(true);
        let removed = self.runtime.extension.remove(Area::Disk, &Vec::from_iter(keys.iter().map(String::as_str))).await;
        self.is_clearing.set(false);
        removed.inspect_err(|_| self.write())?;
        self.pages.write().clear();
        *self.serial.write() += 1;
        Ok(())
    }

    fn write(&self) {
        if let Some(page) = self.pages.read().last().filter(|_| !self.is_clearing.get()) {
            drop(self.runtime.store(Area::Disk, &key(page.number), page));
        }
    }

    fn push(&self, entry: Entry) {
        let last = self.pages.read().last().map(|page| (page.number, page.entries.len()));
        if last.is_none_or(|(_, length)| length >= PAGE_ENTRIES) {
            self.write();
            let (pages, number) = (&mut self.pages.write(), last.map_or(0, |(number, _)| number + 1));
            pages.retain(|page| page.number + PAGES > number);
            pages.push(Page { version: 1, number, entries: Vec::new() });
        }
        self.pages.write().last_mut().into_iter().for_each(|page| page.entries.push(entry.clone()));
        *self.serial.write() += 1;
    }

    pub fn log(self: &Rc<Self>, entry: Entry) {
        self.log_records();
        self.push(entry);
        if !self.is_write_due.replace(true) {
            let own = self.clone();
            self.runtime.spawn(async move {
                own.runtime.clock.sleep(timings::ACTIVITY_WRITE).await;
                own.is_write_due.set(false);
                own.write();
            });
        }
    }

    pub async fn follow_journal(self: Rc<Self>) {
        while self.runtime.wait(NEVER, || self.runtime.policy().has_records()).await {
            self.log_records();
        }
    }

    /// What the person has decided is written at once.
    fn log_records(&self) {
        if !self.runtime.policy().has_records() {
            return;
        }
        for Record { session, name, host, event } in self.runtime.note(|policy, _| policy.take_records()) {
            let Some((command, outcome)) = words_of(&event) else { continue };
            let (at_ms, command, outcome) = (self.runtime.clock.date(), command.into(), outcome.into());
            self.push(Entry { at_ms, session_id: session, name, command, site: host, outcome, ..Entry::default() });
            self.write();
        }
    }
}

/// An entry's command and outcome. An agent's own `session stop` has its entry already.
fn words_of(event: &Logged) -> Option<(&'static str, &'static str)> {
    let (ask, verdict, is_by_switch) = match event {
        Logged::Consent { ask, verdict, is_by_switch } => (ask, verdict, *is_by_switch),
        Logged::Milestone(milestone) => return words_of_milestone(*milestone),
    };
    let command = match ask {
        Ask::Borrow { .. } => "consent borrow",
        Ask::Site { .. } => "consent site",
        Ask::Help { .. } => "consent help",
        Ask::Record { .. } => "consent record",
        Ask::Scope { .. } => "consent scope",
        Ask::Change(_) => "consent change",
        Ask::Secret { .. } => "consent secret",
    };
    let outcome = match verdict {
        Verdict::Allowed(_) | Verdict::Approved if is_by_switch => "allowed_by_switch",
        Verdict::Allowed(_) | Verdict::Approved => "allowed",
        Verdict::Remembered => "remembered",
        Verdict::Denied | Verdict::Declined { .. } => "denied",
        Verdict::Done { .. } | Verdict::Given { .. } => "done",
        Verdict::Unanswered => "unanswered",
        Verdict::Disabled => "disabled",
        Verdict::TabClosed | Verdict::Withdrawn => "withdrawn",
    };
    Some((command, outcome))
}

fn words_of_milestone(milestone: Milestone) -> Option<(&'static str, &'static str)> {
    let command = match milestone {
        Milestone::Ended(Ending::Stopped) | Milestone::Paused(Pause::Pointing) => return None,
        Milestone::Idled => return Some(("session pause", "idle")),
        Milestone::Ended(Ending::Expired) => return Some(("session expire", "idle")),
        Milestone::Ended(Ending::Reloaded) => "session reload",
        Milestone::Ended(Ending::Aborted) => "person stop",
        Milestone::Ended(Ending::WindowClosed) => "person close",
        Milestone::Ended(Ending::Disconnected) => "person disconnect",
        Milestone::Paused(Pause::Button) => "person pause",
        Milestone::Paused(Pause::Input) => "person input",
        Milestone::Paused(Pause::TakeOver) => "person take-over",
        Milestone::Resumed => "person resume",
        Milestone::Offered => "person offer",
        Milestone::Pointed => "person point",
        Milestone::OfferWithdrawn => "offer withdraw",
        Milestone::OfferExpired => "offer expire",
    };
    Some((command, "ok"))
}
