//! A command's handle on a tab. It is made only for a tab that the policy grants, and asks again for every message.

mod attachment;
mod messages;
mod waiting;

use std::{cell::Cell, rc::Rc};

use bsk_api::{Reason, Result, TabId, text};
use bsk_driver::{FrameId, page_changed};
use bsk_policy::{Purpose, urls};

use super::{Page, Pages};
use crate::runtime::{
    Progress, Runtime,
    timings::{self, Grace},
};

#[derive(Clone)]
pub struct Tab {
    pub id: TabId,
    pub page: Rc<Page>,
    pub progress: Progress,
    /// The last ref that the session has given out.
    pub last_ref: Rc<Cell<u32>>,
    pub(super) pages: Rc<Pages>,
    purpose: Purpose,
    /// A frame that must be within the grant too.
    frame: Option<FrameId>,
    /// Goes on after the caller has cancelled.
    is_cleaning: bool,
    /// Goes on when the page has crashed or has a dialog open.
    is_rescuing: bool,
}

/// Takes a dialog that opened as the end of a step, not as its failure.
pub fn unless_dialog<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.reason() == Reason::DialogPending => Ok(None),
        other => other.map(Some),
    }
}

impl Tab {
    /// Without a session, it is the person's own capture of the tab.
    pub fn new(pages: &Rc<Pages>, progress: &Progress, id: TabId, last_ref: Rc<Cell<u32>>) -> Result<Tab> {
        match progress.session() {
            Ok(session) => drop(pages.runtime.policy().tab_for(session, Some(id))?),
            Err(_) => pages.runtime.policy().grant_capture(id, "about:blank")?,
        }
        let (page, pages, progress, purpose) = (pages.get(id), pages.clone(), progress.clone(), Purpose::Work);
        Ok(Tab { id, page, progress, last_ref, pages, purpose, frame: None, is_cleaning: false, is_rescuing: false })
    }

    pub fn runtime(&self) -> &Rc<Runtime> {
        &self.progress.runtime
    }

    pub fn now(&self) -> u64 {
        self.progress.now()
    }

    pub fn at_most(&self, ms: u64) -> Tab {
        Tab { progress: self.progress.at_most(ms), ..self.clone() }
    }

    pub fn at_least(&self, grace: Grace) -> Tab {
        Tab { progress: self.progress.at_least(grace), ..self.clone() }
    }

    pub fn exactly(&self, grace: Grace) -> Tab {
        self.at_least(grace).at_most(grace.ms)
    }

    pub fn cleaning(&self) -> Tab {
        Tab { is_cleaning: true, ..self.exactly(timings::CLEAN_UP) }
    }

    pub fn rescuing(&self) -> Tab {
        Tab { is_rescuing: true, ..self.clone() }
    }

    /// For what goes on while the person works in the session.
    pub fn helping(self) -> Tab {
        Tab { purpose: Purpose::Help, ..self }
    }

    fn grant(&self, url: &str) -> Result<()> {
        match self.progress.session() {
            Ok(session) => {
                let is_verifying = self.purpose == Purpose::Work && self.now() < self.page.verifying_until.get();
                self.runtime().policy().grant(
                    session,
                    self.id,
                    url,
                    if is_verifying { Purpose::Verify } else { self.purpose },
                )
            }
            Err(_) => self.runtime().policy().grant_capture(self.id, url),
        }
    }

    /// Refuses a frame that shows something off limits, whether by its URL or by an inherited origin.
    pub(super) fn grant_frame(&self, frame: &str) -> Result<()> {
        let url = self.page.frames.read().get(frame).ok_or_else(page_changed)?.url.clone();
        let (origin, policy) = (self.pages.ungranted(&self.page).origin(frame), self.runtime().policy());
        match (urls::allows_frame(&url), urls::allows_origin(&origin), self.progress.session()) {
            (false, ..) => Err(urls::refusal(&url)),
            (_, false, _) => Err(urls::refusal(&origin)),
            (.., Ok(session)) => policy.check_site(session, &url).and(policy.check_site(session, &origin)),
            _ => Ok(()),
        }
    }

    /// Fails when the command may not or cannot go on in this tab.
    pub fn check(&self) -> Result<()> {
        if !self.is_cleaning {
            self.progress.check()?;
        }
        self.grant(&self.page.frames.read().url)?;
        match &self.page.notes.read().dialog {
            _ if self.is_detached() => Err(page_changed()),
            _ if self.is_rescuing => Ok(()),
            _ if self.page.frames.read().has_crashed => {
                Err(Reason::TabCrashed.error("the tab has crashed").hint(format!("run {}", self.recovery())))
            }
            Some(dialog) => Err(Reason::DialogPending
                .error(format!("a {} dialog is pending: {}", dialog.kind, text::quote(&dialog.message)))
                .hint(match self.page.has_endless_dialogs(self.now()) {
                    true => format!(
                        "answer it with `bsk dialog accept` or `dismiss`; if they never end, run {}",
                        self.recovery()
                    ),
                    false => "answer it with `bsk dialog accept` or `bsk dialog dismiss`".into(),
                })),
            None => self.frame.as_deref().map_or(Ok(()), |frame| self.grant_frame(frame)),
        }
    }

    /// The command that gets a stuck or crashed page going again.
    fn recovery(&self) -> &'static str {
        if self.page.requests.read().is_answer_to_form() { "`bsk navigate URL`" } else { "`bsk reload`" }
    }
}
