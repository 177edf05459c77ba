//! The activity log. `storage.local` has it as a ring of pages, `activity-0` and so on, so a command costs a small write.

use std::{collections::HashMap, rc::Rc};

use bsk_api::{
    Reason, Request, Result, Target, TargetArgs,
    activity::{self, Entries, Entry},
    text,
};
use bsk_policy::{Ask, Verdict, sites::host_of};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Engine, call::Call, chrome::Ignored, dispatch::Run};

const PAGES: u64 = 40;
const PAGE_ENTRIES: usize = 50;
/// Entries of commands wait this long for company. A consent is written at once.
const WRITE_MS: u64 = 1000;
const PEEK: &str = "screenshot --peek";
const PEEK_MS: u64 = 300_000;
const LATEST: usize = 100;

#[derive(Default)]
pub struct Log {
    /// Oldest first.
    pages: Vec<Page>,
    is_write_due: bool,
    /// A write that followed the removal would bring the entries back.
    is_clearing: bool,
    /// Changes with every entry and every clearing.
    pub serial: u64,
}

#[derive(Serialize, Deserialize)]
struct Page {
    version: u32,
    number: u64,
    entries: Vec<Entry>,
}

fn keys() -> Vec<String> {
    (0..PAGES).map(|slot| format!("activity-{slot}")).collect()
}

/// A target without the texts in it, which are page content or may be typed values.
fn bare(target: &Target) -> String {
    let css = match target {
        Target::Ref(reference) => return reference.to_string(),
        Target::Text(_) => return "text=…".into(),
        Target::Role { role, name } => return format!("role={role}{}", if name.is_some() { "[name=…]" } else { "" }),
        Target::Css(css) => css,
    };
    text::clip(&css.find(['=', '"', '\'', '(', '?']).map_or(css.clone(), |at| format!("{}…", &css[..at])), 80).into()
}

impl Engine {
    pub(crate) async fn read_activity(&self) {
        let stored: HashMap<String, Value> =
            self.chrome("storage.local.get", json!([keys()])).await.unwrap_or_default();
        let mut pages: Vec<Page> = stored.into_values().filter_map(|page| serde_json::from_value(page).ok()).collect();
        pages.sort_by_key(|page| page.number);
        self.activity.borrow_mut().pages = pages;
    }

    pub(crate) fn activity_entries(&self) -> Vec<Entry> {
        self.activity.borrow().pages.iter().flat_map(|page| page.entries.clone()).collect()
    }

    pub(crate) async fn clear_activity(&self) -> Result<()> {
        self.activity.borrow_mut().is_clearing = true;
        let removed = self.chrome::<Ignored>("storage.local.remove", json!([keys()])).await;
        self.activity.borrow_mut().is_clearing = false;
        removed.inspect_err(|_| self.write_activity())?;
        self.activity.replace_with(|log| Log { serial: log.serial + 1, ..Log::default() });
        self.notify();
        Ok(())
    }

    fn write_activity(&self) {
        let log = self.activity.borrow();
        if let Some(page) = log.pages.last().filter(|_| !log.is_clearing) {
            self.fire("storage.local.set", json!([{ format!("activity-{}", page.number % PAGES): page }]));
        }
    }

    fn log(&self, entry: Entry) {
        let last = self.activity.borrow().pages.last().map(|page| (page.number, page.entries.len()));
        if last.is_none_or(|(_, length)| length >= PAGE_ENTRIES) {
            self.write_activity();
            let (pages, number) = (&mut self.activity.borrow_mut().pages, last.map_or(0, |(number, _)| number + 1));
            pages.retain(|page| page.number + PAGES > number);
            pages.push(Page { version: 1, number, entries: Vec::new() });
        }
        let log = &mut *self.activity.borrow_mut();
        log.serial += 1;
        log.pages.last_mut().into_iter().for_each(|page| page.entries.push(entry.clone()));
    }

    pub(crate) fn log_consents(&self) {
        let decisions = self.policy.borrow_mut().take_decisions();
        for (request, verdict) in decisions {
            let (kind, site) = match &request.ask {
                Ask::Borrow { site, .. } => ("borrow", host_of(site)),
                Ask::Site { site } => ("site", Some(site.clone())),
                Ask::Help { .. } => ("help", None),
                Ask::Record { .. } => ("record", None),
            };
            let outcome = match verdict {
                Verdict::Allowed(_) if !self.policy().settings().confirm_borrow => "allowed_by_switch",
                Verdict::Allowed(_) | Verdict::Approved => "allowed",
                Verdict::Denied | Verdict::Declined { .. } => "denied",
                Verdict::Done { .. } => "done",
                Verdict::Unanswered => "unanswered",
                Verdict::Disabled => "disabled",
                Verdict::TabClosed | Verdict::Withdrawn => "withdrawn",
            };
            let (session_id, command) = (Some(request.session), format!("consent {kind}"));
            self.log(Entry { at_ms: self.now(), session_id, command, site, target: None, outcome: outcome.into() });
            self.write_activity();
        }
    }

    fn write_activity_soon(self: &Rc<Self>) {
        if !std::mem::replace(&mut self.activity.borrow_mut().is_write_due, true) {
            self.spawn(async |engine| {
                engine.host.sleep(WRITE_MS).await;
                engine.activity.borrow_mut().is_write_due = false;
                engine.write_activity();
            });
        }
    }
}

impl Call {
    /// The URL of the command's tab, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let scope = self.scope.get();
        let tab = self.engine.policy().tab_for(scope.session?, scope.tab).ok()?;
        Some(self.engine.pages.borrow().get(&tab)?.borrow().url.clone())
    }

    /// A watcher peeks every second, which would push all else out of the log.
    pub fn log_peek(&self) {
        let (session, site, now) =
            (self.scope.get().session, self.place().and_then(|url| host_of(&url)), self.engine.now());
        let is_same = |entry: &Entry| entry.command == PEEK && entry.session_id == session && entry.site == site;
        let is_logged = |log: &Log| {
            log.pages
                .iter()
                .flat_map(|page| &page.entries)
                .rev()
                .take_while(|entry| now < entry.at_ms + PEEK_MS)
                .any(is_same)
        };
        if site.is_some() && !is_logged(&self.engine.activity.borrow()) {
            self.log(PEEK, None, self.place(), None);
        }
    }

    pub fn log(&self, command: &str, target: Option<&Target>, url: Option<String>, failure: Option<&bsk_api::Error>) {
        let refused = failure.and_then(|error| error.detail("host")?.as_str()).map(String::from);
        self.engine.log(Entry {
            at_ms: self.engine.now(),
            session_id: self.scope.get().session,
            command: command.into(),
            site: refused.or_else(|| host_of(&url?)),
            target: target.map(bare),
            outcome: failure.map_or("ok", |error| error.reason_text()).into(),
        });
        self.engine.write_activity_soon();
    }
}

pub fn target_of(request: &Request) -> Option<Target> {
    serde_json::from_str::<TargetArgs>(request.params.get()).ok()?.optional().ok()?
}

impl Run for activity::Activity {
    async fn run(self, call: &Call) -> Result<Entries> {
        let (engine, only) = (&call.engine, call.named_session.get());
        let policy = engine.policy();
        if policy.rules().is_none() {
            let refusal = Reason::RulesUnreadable.error("the person's site rules cannot be read, so the log is closed");
            return Err(refusal.hint("ask the person to open Site rules in the extension's popup"));
        }
        let mut entries = engine.activity_entries();
        entries.retain(|entry| {
            only.is_none_or(|only| entry.session_id == Some(only))
                && self.since.is_none_or(|since| entry.at_ms + since.0 >= engine.now())
                && !entry.site.as_ref().is_some_and(|host| policy.hides(host))
        });
        Ok(Entries(entries.split_off(if self.since.is_some() { 0 } else { entries.len().saturating_sub(LATEST) })))
    }
}
