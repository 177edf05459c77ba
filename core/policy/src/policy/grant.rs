//! The check that stands before every message to a tab.

use bsk_api::{Reason, Result, SessionId, TabId, report::Answer, session::DialogPolicy};

use super::{Policy, tabs::not_own};
use crate::{Ask, tabs::Held, urls};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The agent looks at the page or acts on it.
    Work,
    /// It finds out what has come of an input that it sent just before a pause.
    Verify,
    /// The extension highlights a target or checks completion criteria while the person helps, or records them.
    Help,
}

impl Policy {
    /// `url` is where the tab is at this moment.
    pub fn grant(&self, id: SessionId, tab: TabId, url: &str, purpose: Purpose) -> Result<()> {
        self.tab_for(id, Some(tab))?;
        if purpose != Purpose::Help {
            self.check_not_helped(id)?;
        }
        if purpose == Purpose::Work {
            self.check_not_paused(id)?;
        }
        if urls::allows(url) { self.check_site(id, url) } else { Err(urls::refusal(url)) }
    }

    /// Lets the person's capture from the popup, and nothing else, reach this one tab.
    pub fn begin_capture(&mut self, tab: TabId) -> Result<()> {
        if self.holder(tab).is_some() || self.requests.values().any(|request| request.ask.tab() == Some(tab)) {
            return Err(Reason::TabInUse.error("an agent is using this tab"));
        }
        self.capture = Some(tab);
        Ok(())
    }

    pub fn end_capture(&mut self) {
        self.capture = None;
    }

    pub fn grant_capture(&self, tab: TabId, url: &str) -> Result<()> {
        match self.capture {
            Some(own) if own == tab && urls::allows(url) => Ok(()),
            Some(own) if own == tab => Err(urls::refusal(url)),
            _ => Err(not_own(tab)),
        }
    }

    /// Whether this tab's session has asked the person for help, or is recording them.
    pub fn is_helped(&self, tab: TabId) -> bool {
        self.holder(tab).is_some_and(|session| self.check_not_helped(session.id).is_err())
    }

    pub fn is_recorded(&self, tab: TabId) -> bool {
        let is_recording = |id| {
            self.requests.values().any(|request| request.session == id && matches!(request.ask, Ask::Record { .. }))
        };
        self.holder(tab).is_some_and(|session| is_recording(session.id))
    }

    pub(crate) fn check_not_helped(&self, id: SessionId) -> Result<()> {
        if self
            .requests
            .values()
            .any(|request| request.session == id && matches!(request.ask, Ask::Help { .. } | Ask::Record { .. }))
        {
            let refusal = Reason::HelpPending.error("the person is working in this session");
            return Err(refusal.hint("wait for them with `bsk request-help --wait 50s`, or withdraw the request with `bsk request-help --cancel`"));
        }
        Ok(())
    }

    /// How to answer a page's dialog, if not by leaving it open. `asked` is the running command's own choice.
    pub fn answer_dialog(&self, tab: TabId, kind: &str, asked: Option<Answer>) -> Option<Answer> {
        if self.held(tab).is_some_and(Held::is_closing) {
            // Only leaving is agreed to. A confirm could ask for anything.
            return Some(if kind == "beforeunload" { Answer::Accept } else { Answer::Dismiss });
        }
        let session = self.holder(tab).filter(|_| self.controls(tab) && !self.is_with_person(tab))?;
        let answer = match (kind, asked, session.options.dialogs) {
            ("alert", ..) => return Some(Answer::Accept),
            (_, None, DialogPolicy::Accept) => Some(Answer::Accept),
            (_, None, DialogPolicy::Dismiss) => Some(Answer::Dismiss),
            _ => asked,
        };
        // Accepting is input.
        answer.filter(|answer| *answer == Answer::Dismiss || !session.options.read_only)
    }
}
