//! The one path of an action: resolve the target, aim at it, send the input, verify it, settle, and report.

mod aim;
mod changes;
mod deliver;
mod expect;
pub mod fields;
mod judge;
pub mod keyboard;
mod report;
pub mod resolve;
mod settle;
mod settling;

use std::cell::{Cell, RefCell};

use bsk_api::{
    EffectState, Error, Reason, Result, Target,
    report::{Acted, ActionFlags},
};
use bsk_driver::{DocumentId, probe::BeginAction};

pub use self::{
    aim::{Aimed, reveal},
    deliver::Ending,
    resolve::{Attempt, Obstacle},
};
use crate::{
    page::{Tab, focus, look::Typing},
    session::Call,
};

/// One action on a tab, from before its input until its report.
pub struct Action<'a> {
    pub call: &'a Call,
    pub tab: Tab,
    /// Whether it would be odd for the page to show no reaction, so that a late one is worth a short wait.
    pub expects_reaction: Cell<bool>,
    /// Whether the caller cannot know where the focus ends up.
    pub moves_focus: Cell<bool>,
    /// The document that the input went to.
    pub document: RefCell<Option<DocumentId>>,
    flags: ActionFlags,
    input_ended_at: Cell<u64>,
    has_reported: Cell<bool>,
    was_expected_there: Cell<bool>,
    /// How things stood at the first input. Until then the page is on its own.
    before: RefCell<Option<Before>>,
    aims: RefCell<aim::Aims>,
    notes: RefCell<Vec<String>>,
    /// What was still going on when it last settled.
    settling_notes: RefCell<Vec<String>>,
}

/// The page's counters when an action began.
#[derive(Debug, Clone, Default)]
pub struct Before {
    pub at: u64,
    pub url: String,
    pub documents: u64,
    pub requests: u64,
    console: u64,
    blocked: u64,
    failures: u64,
}

/// Runs `body` on the command's tab, waits for what it started, and reports.
pub async fn act<T>(
    call: &Call,
    flags: &ActionFlags,
    target: Option<&Target>,
    body: impl AsyncFnOnce(&Action) -> Result<T>,
) -> Result<Acted<T>> {
    let tab = call.tab().await?;
    tab.check_unblocked()?;
    act_in(call, tab, flags, target, body).await
}

/// The same, whatever box the browser has open.
pub async fn act_in<T>(
    call: &Call,
    tab: Tab,
    flags: &ActionFlags,
    target: Option<&Target>,
    body: impl AsyncFnOnce(&Action) -> Result<T>,
) -> Result<Acted<T>> {
    let action = Action::new(call, tab, flags);
    action.look_before().await;
    action.check_expected_before().await;
    let detail = body(&action).await;
    action.finish(detail.is_ok()).await?;
    let reported = async { action.report(target, detail?).await };
    reported.await.map_err(|error| action.with_pending_effect(error))
}

impl<'a> Action<'a> {
    async fn finish(&self, has_succeeded: bool) -> Result<()> {
        self.input_ended_at.set(self.tab.now());
        self.stand_down();
        self.tab.undo().await;
        self.tab.end_verifying();
        let settled = if has_succeeded { self.settle_with_held().await } else { Ok(()) };
        // Input that leads to a site which is off limits ends with the refusal, wherever that meets it.
        self.call.permit_page(&self.tab).await?;
        match settled {
            Err(error) if error.reason() != Reason::InterruptedByUser => Err(self.with_pending_effect(error)),
            _ => Ok(()),
        }
    }

    pub fn new(call: &'a Call, tab: Tab, flags: &ActionFlags) -> Self {
        Action {
            call,
            tab,
            flags: flags.clone(),
            expects_reaction: Cell::default(),
            moves_focus: Cell::default(),
            document: RefCell::default(),
            input_ended_at: Cell::default(),
            has_reported: Cell::default(),
            was_expected_there: Cell::default(),
            before: RefCell::default(),
            aims: RefCell::default(),
            notes: RefCell::default(),
            settling_notes: RefCell::default(),
        }
    }

    /// Call this right before the page is touched. From here on, what happens in it is put down to the agent.
    pub fn begin(&self) -> Before {
        let begin = || {
            focus::note(&self.tab);
            if self.call.is_input.get() {
                self.tab.note_input();
            }
            self.tab.keep_drawing_while_acting();
            let page = &self.tab.page;
            let (frames, requests, acting) = (page.frames.read(), page.requests.read(), &mut *page.acting.write());
            acting.commands += 1;
            (acting.dialog_answer, acting.commits_known) = (self.flags.dialog, frames.commits());
            acting.happenings.clear();
            acting.taken.clear();
            let (at, url, documents, console) =
                (self.tab.now(), page.url(), frames.documents(), page.console.borrow().last);
            Before {
                at,
                url,
                documents,
                console,
                requests: requests.started,
                blocked: requests.blocked.last,
                failures: requests.failures.last,
            }
        };
        self.before.borrow_mut().get_or_insert_with(begin).clone()
    }

    /// Takes back a beginning after which the page was not touched.
    fn withdraw(&self) {
        if self.before.take().is_some() {
            let acting = &mut *self.tab.page.acting.write();
            (acting.commands, acting.dialog_answer) = (acting.commands - 1, None);
        }
    }

    /// Begins an action that the probe carries out, with no input to watch for.
    pub fn begin_in(&self, document: &DocumentId) {
        self.begin();
        drop(self.tab.ask(document, BeginAction {}));
    }

    /// While the server has not answered what the input sent, nobody knows what the input did.
    fn with_pending_effect(&self, error: Error) -> Error {
        let is_pending = |before: &Before| self.tab.page.requests.read().is_unanswered(&(before.requests..u64::MAX));
        match self.tab.progress.effect() != EffectState::None && self.before.borrow().as_ref().is_some_and(is_pending) {
            true => error.effect(EffectState::Unknown),
            false => error,
        }
    }

    /// The page's answer to a change comes only after the person has allowed it.
    async fn settle_with_held(&self) -> Result<()> {
        let mut settled = settle::settle(self, self.expects_reaction.get()).await;
        self.call.permit_new_tabs(&self.tab).await?;
        while self.call.await_held().await? {
            settled = self.settle_again().await;
        }
        settled
    }

    /// Waits for what one of several inputs has started.
    pub async fn settle_again(&self) -> Result<()> {
        settle::settle(self, false).await
    }

    /// Notes that text has gone into a field, which `suggests` if it is likely to filter or search.
    pub fn has_typed(&self, suggests: bool) {
        let typing = Typing { at: self.tab.now(), requests: self.begin().requests };
        self.tab.page.acting.write().typing =
            Some(typing).filter(|_| self.tab.page.frames.read().documents() == self.begin().documents);
        self.expects_reaction.set(suggests);
    }

    /// A dialog, a download or a new window has come of it.
    fn is_eventful(&self) -> bool {
        let page = &self.tab.page;
        !page.acting.read().happenings.is_empty() || page.openings.read().expected_until().is_some()
    }

    /// Since it began, the page has asked something of a server or of the browser.
    fn has_reached_out(&self) -> bool {
        let (before, requests) = (self.begin(), self.tab.page.requests.read());
        requests.started != before.requests || requests.message_sent_at >= before.at || self.is_eventful()
    }

    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        self.tab.end_verifying();
        if self.before.borrow().is_some() {
            let acting = &mut *self.tab.page.acting.write();
            (acting.commands, acting.ended_at, acting.dialog_answer) = (acting.commands - 1, self.tab.now(), None);
            // The next report must not take what this one has left untold for its own.
            self.tab.page.memory.borrow_mut().is_stirred |= !self.has_reported.get();
        }
    }
}
