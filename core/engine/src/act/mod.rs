//! Acting: check the target, send trusted input, see that it arrived, wait for what it started, and say what changed.

mod aim;
mod download;
mod editor_part;
mod fields;
mod fill;
mod forms;
mod keyboard;
mod keys;
mod pointer;
mod report;
mod settle;
mod upload;

use std::cell::{Cell, RefCell};

use bsk_api::{
    EffectState, Error, Result, Target,
    report::{Acted, ActionFlags},
};

pub use self::{download::Paused, keyboard::Clipboard};
use crate::{call::Call, page::frames::World, tab::Tab};

/// One action on a tab, from before its input until its report.
pub struct Action<'a> {
    pub tab: Tab<'a>,
    flags: ActionFlags,
    /// How things stood at the first input. Until then the page is on its own.
    before: RefCell<Option<Before>>,
    /// The frame that the input went to.
    world: RefCell<Option<World>>,
    /// Whether it would be odd for the page to show no reaction, so that a late one is worth a short wait.
    expects_reaction: Cell<bool>,
    /// Whether the caller cannot know where the focus ends up.
    moves_focus: Cell<bool>,

    notes: RefCell<Vec<String>>,
}

#[derive(Debug, Clone, Default)]
pub struct Before {
    pub at: u64,
    pub url: String,
    pub documents: u64,
    requests: u64,
    console: u64,
    network: u64,
}

/// Runs `body` on the command's tab, waits for what it started, and reports.
pub async fn act<T>(
    call: &Call,
    flags: &ActionFlags,
    target: Option<&Target>,
    body: impl AsyncFnOnce(&Action) -> Result<T>,
) -> Result<Acted<T>> {
    let action = Action::new(call.tab().await?, flags);
    let detail = body(&action).await;
    action.tab.undo().await;
    // Input that leads to a site which is off limits ends with the refusal, wherever that meets it.
    let settled = if detail.is_ok() { action.settle().await } else { Ok(()) };
    action.tab.clear_site().await?;
    let detail = settled.and(detail).map_err(|error| action.with_pending_effect(error))?;
    action.report(target, detail).await
}

impl<'a> Action<'a> {
    pub fn new(tab: Tab<'a>, flags: &ActionFlags) -> Self {
        let (before, world, expects_reaction, moves_focus, notes) = Default::default();
        Action { tab, flags: flags.clone(), before, world, expects_reaction, moves_focus, notes }
    }

    /// Call this right before the page is touched. From here on, what happens in it is put down to the agent.
    pub fn begin(&self) -> Before {
        let begin = || {
            self.tab.engine.note_focus(self.tab.id);
            let mut page = self.tab.page.borrow_mut();
            let (commits, documents) = page.frames.top().map(|top| (top.commits, top.documents)).unwrap_or_default();
            (page.acting, page.dialog_answer, page.commits_known) = (page.acting + 1, self.flags.dialog, commits);
            page.happenings.clear();
            let (requests, console) = (page.logs.started, page.logs.console.last);
            Before {
                at: self.tab.now(),
                url: page.url.clone(),
                documents,
                requests,
                console,
                network: page.logs.network.last,
            }
        };
        self.before.borrow_mut().get_or_insert_with(begin).clone()
    }

    /// Takes [`Action::begin`] back, when nothing was touched after all.
    fn withdraw(&self) {
        if self.before.take().is_some() {
            let mut page = self.tab.page.borrow_mut();
            (page.acting, page.dialog_answer) = (page.acting - 1, None);
        }
    }

    /// While the server has not answered what the input sent, nobody knows what the input did.
    fn with_pending_effect(&self, error: Error) -> Error {
        let is_pending = |before: &Before| self.tab.page.borrow().logs.is_unanswered(before.requests..u64::MAX);
        let is_touched = self.tab.call.effect.get() != EffectState::None;
        if is_touched && self.before.borrow().as_ref().is_some_and(is_pending) {
            error.effect(EffectState::Unknown)
        } else {
            error
        }
    }

    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        if self.before.borrow().is_some() {
            self.tab.page.borrow_mut().acted_at = self.tab.now();
        }
        self.withdraw();
    }
}
