//! What a command learns of its requests: it waits for those that are held, and fails or hears of those that are stopped.

use std::{collections::HashSet, rc::Rc};

use bsk_api::{Class, EffectState, Error, Result, text};
use bsk_dom::mask;
use bsk_driver::NEVER;
use bsk_policy::{Carrier, Outgoing};

use crate::{
    page::traffic::Cause,
    runtime::{Progress, timings},
    session::{Call, state::State},
};

const MAX_NOTICES: usize = 5;
const MAX_TOLD: usize = 500;

/// What a session's commands and its requests know of each other.
#[derive(Default)]
pub struct Guard {
    pub(super) running: Option<Running>,
    pub(super) deed: Deed,
    pub(super) deeds: u64,
    /// How many requests wait for the person or are otherwise undecided.
    pub(super) pending: u32,
    notices: Vec<String>,
    /// The kinds of the page's own changes that the agent has heard of.
    told: HashSet<String>,
}

#[derive(Clone)]
pub(super) struct Running {
    pub(super) progress: Progress,
    pub(super) class: Class,
    /// The person is asked about what a page that it leads to sends as it loads.
    pub(super) leads: bool,
}

/// The agent's latest input, as the person is shown it.
#[derive(Clone, Default)]
pub(super) struct Deed {
    pub(super) command: Option<&'static str>,
    pub(super) control: Option<String>,
    pub(super) picture: Option<String>,
    pub(super) place: Option<[f64; 2]>,
    /// The origin at which the person has allowed "such changes" for it. Apps often send several for one press.
    pub(super) allowed_at: Option<String>,
    /// A change has gone out since.
    pub(super) has_sent: bool,
    /// Why a call to a third party was refused. It fails the command only if the input has sent nothing else.
    pub(super) aside: Option<Error>,
}

impl Deed {
    fn failure(&self, why: Error) -> Error {
        let more = if self.has_sent { "; another change was sent, so observe before you repeat this" } else { "" };
        why.reword(|why| format!("{why}{more}")).effect(EffectState::Committed)
    }
}

/// Commands wait for as long as this lives.
pub struct Pending(pub(super) Rc<State>);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.guard.write().pending -= 1;
    }
}

pub fn describe(request: &Outgoing) -> String {
    format!("{} {}", text::word(&request.method), text::word(&text::clip(&mask::request_url(&request.url), 120)))
}

impl Guard {
    pub fn begin(&mut self, progress: &Progress, command: &'static str, class: Class) {
        self.go_on(progress, class);
        if class != Class::Read {
            self.set_deed(Deed { command: Some(command), ..Deed::default() });
        }
    }

    pub(super) fn set_deed(&mut self, deed: Deed) {
        (self.deed, self.deeds) = (deed, self.deeds + 1);
    }

    /// The same for a command that only completes the one before it.
    pub fn go_on(&mut self, progress: &Progress, class: Class) {
        self.running = Some(Running { progress: progress.clone(), class, leads: class == Class::Input });
    }

    pub fn end(&mut self, progress: &Progress) {
        self.running.take_if(|running| running.progress.is_same(progress));
    }

    fn settle_aside(&mut self, progress: &Progress) {
        match self.deed.aside.take() {
            Some(why) if self.deed.has_sent => self.notify(why.message().into()),
            Some(why) => progress.fail(self.deed.failure(why)),
            None => {}
        }
    }

    pub fn notify(&mut self, notice: String) {
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// A request has not been sent. The command that caused it fails, and any other hears of it.
    pub(super) fn stopped(
        &mut self,
        request: &Outgoing,
        cause: Cause,
        is_aside: bool,
        caller: Option<&Running>,
        why: Error,
    ) {
        let fails = |running: &&Running| match running.class {
            _ if cause != Cause::Input => false,
            Class::Input => true,
            Class::Read => false,
            Class::View | Class::Manage => request.carrier == Carrier::Navigation,
        };
        let deed = if request.is_read() { "was not loaded" } else { "was not sent" };
        let why = why.reword(|why| format!("{} {deed}: {why}", describe(request)));
        let is_running =
            |caller: &&Running| self.running.as_ref().is_some_and(|own| own.progress.is_same(&caller.progress));
        match caller.filter(is_running).filter(fails) {
            Some(_) if is_aside => _ = self.deed.aside.get_or_insert(why),
            Some(running) => running.progress.fail(self.deed.failure(why)),
            None if cause == Cause::Input => self.notify(why.message().into()),
            None if self.told.len() < MAX_TOLD && self.told.insert(request.kind()) => self.notify(why.message().into()),
            None => {}
        }
    }
}

impl Call {
    /// Waits for the person's answers about the requests that are held, whatever the timeout. Says whether there were any.
    pub async fn await_held(&self) -> Result<bool> {
        let (Ok(session), state) = (self.session(), self.state()) else { return Ok(false) };
        if !self.runtime.policy().judges_requests(session) {
            return Ok(false);
        }
        let page = self
            .runtime
            .policy()
            .tab_for(session, self.tab_id.get())
            .ok()
            .and_then(|tab| self.services.pages.find(tab));
        if let Some(page) = page.filter(|page| page.traffic.read().expects_request()) {
            self.runtime.wait(timings::BRIEF, || !page.traffic.read().expects_request()).await;
            page.traffic.write().stop_expecting();
        }
        let _waiting = self.progress.waiting("the person to confirm a change");
        loop {
            let is_over = || state.guard.read().pending == 0 || self.progress.check().is_err();
            self.runtime.wait(NEVER, || is_over() || !state.guard.read().notices.is_empty()).await;
            if is_over() {
                state.guard.write().settle_aside(&self.progress);
            }
            self.tell_of_guard();
            if is_over() {
                return self.progress.check().map(|()| self.progress.take_renewal());
            }
        }
    }

    /// A command's outcome once its requests are decided. A refusal of one explains whatever else has gone wrong.
    pub async fn with_held<T>(&self, outcome: Result<T>) -> Result<T> {
        if !self.is_read.get() {
            let _ = self.await_held().await;
        }
        self.tell_of_guard();
        self.progress.failure().map_or(outcome, Err)
    }

    pub fn tell_of_guard(&self) {
        let named = self.named_session.get().and_then(|id| self.services.states.find(id));
        let state = named.unwrap_or_else(|| self.state());
        if !state.guard.read().notices.is_empty() {
            let notices = std::mem::take(&mut state.guard.write().notices);
            notices.into_iter().for_each(|notice| self.notify(notice));
        }
    }

    /// Has the person asked about what the page that this command loads sends by itself.
    pub fn lead(&self) {
        self.state().guard.write().running.iter_mut().for_each(|running| running.leads = true);
    }
}
