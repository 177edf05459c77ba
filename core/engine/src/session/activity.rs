//! The activity log. It is stored as a ring of pages, `activity-0` and so on, so a command costs a small write.

use std::{cell::Cell, collections::HashMap, rc::Rc};

use bsk_api::{Result, SessionId, Target, activity::Entry, text};
use bsk_driver::{Area, NEVER, Watched};
use bsk_policy::{Ask, Lapse, Verdict, sites::host_of};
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
        self.log_consents();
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

    pub fn log_lapse(self: &Rc<Self>, (session, lapse): (SessionId, Lapse)) {
        let command = if lapse == Lapse::Paused { "session pause" } else { "session expire" }.into();
        let (at_ms, session_id) = (self.runtime.clock.date(), Some(session));
        self.log(Entry { at_ms, session_id, command, site: None, target: None, outcome: "idle".into() });
    }

    pub async fn follow_consents(self: Rc<Self>) {
        while self.runtime.wait(NEVER, || self.runtime.policy().has_decisions()).await {
            self.log_consents();
        }
    }

    /// A consent is written at once.
    fn log_consents(&self) {
        for (request, verdict) in self.runtime.note(|policy, _| policy.take_decisions()) {
            let (kind, site) = match &request.ask {
                Ask::Borrow { site, .. } => ("borrow", host_of(site)),
                Ask::Site { site } => ("site", Some(site.clone())),
                Ask::Help { .. } => ("help", None),
                Ask::Record { .. } => ("record", None),
            };
            let outcome = match verdict {
                Verdict::Allowed(_) if !self.runtime.policy().settings().confirm_borrow => "allowed_by_switch",
                Verdict::Allowed(_) | Verdict::Approved => "allowed",
                Verdict::Denied | Verdict::Declined { .. } => "denied",
                Verdict::Done { .. } => "done",
                Verdict::Unanswered => "unanswered",
                Verdict::Disabled => "disabled",
                Verdict::TabClosed | Verdict::Withdrawn => "withdrawn",
            };
            let (at_ms, session_id, command) =
                (self.runtime.clock.date(), Some(request.session), format!("consent {kind}"));
            self.push(Entry { at_ms, session_id, command, site, target: None, outcome: outcome.into() });
            self.write();
        }
    }
}
