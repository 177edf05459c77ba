//! Carrying out the policy's rulings on requests, and letting the agent's command know of them.

mod confirm;
mod fields;
mod reach;

use std::{collections::HashSet, rc::Rc};

use bsk_api::{Class, EffectState, Error, Reason, Result, SessionId, TabId, text};
use bsk_dom::mask;
use bsk_driver::{Held, NEVER};
use bsk_policy::{Carrier, Outgoing, Ruling, sites::host_of};

use super::{Call, Services};
use crate::{
    page::{Page, traffic::Cause},
    runtime::{Progress, timings},
};

const MAX_NOTICES: usize = 5;
const MAX_TOLD: usize = 500;

/// What a session's commands and its requests know of each other.
#[derive(Default)]
pub struct Guard {
    running: Option<Running>,
    deed: Deed,
    deeds: u64,
    /// How many requests wait for the person or are otherwise undecided.
    pending: u32,
    notices: Vec<String>,
    /// The kinds of the page's own changes that the agent has heard of.
    told: HashSet<String>,
}

#[derive(Clone)]
struct Running {
    progress: Progress,
    class: Class,
    /// The person is asked about what a page that it leads to sends as it loads.
    leads: bool,
}

/// The agent's latest input, as the person is shown it.
#[derive(Clone, Default)]
struct Deed {
    command: Option<&'static str>,
    control: Option<String>,
    picture: Option<String>,
    place: Option<[f64; 2]>,
    /// The origin at which the person has allowed "such changes" for it. Apps often send several for one press.
    allowed_at: Option<String>,
    /// A change has gone out since.
    has_sent: bool,
    /// Why a call to a third party was refused. It fails the command only if the input has sent nothing else.
    aside: Option<Error>,
}

impl Deed {
    fn failure(&self, why: Error) -> Error {
        let more = if self.has_sent { "; another change was sent, so observe before you repeat this" } else { "" };
        why.reword(|why| format!("{why}{more}")).effect(EffectState::Committed)
    }
}

/// Commands wait for as long as this lives.
pub struct Pending(Rc<super::state::State>);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.guard.write().pending -= 1;
    }
}

fn describe(request: &Outgoing) -> String {
    format!("{} {}", text::word(&request.method), text::word(&text::clip(&mask::url(&request.url), 120)))
}

impl Guard {
    pub fn begin(&mut self, progress: &Progress, command: &'static str, class: Class) {
        self.go_on(progress, class);
        if class != Class::Read {
            self.set_deed(Deed { command: Some(command), ..Deed::default() });
        }
    }

    fn set_deed(&mut self, deed: Deed) {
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

    fn notify(&mut self, notice: String) {
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// A request has not been sent. The command that caused it fails, and any other hears of it.
    fn stopped(&mut self, request: &Outgoing, cause: Cause, is_aside: bool, caller: Option<&Running>, why: Error) {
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

impl Services {
    pub fn pending(&self, session: SessionId) -> Pending {
        let state = self.states.get(session);
        state.guard.write().pending += 1;
        Pending(state)
    }

    /// A tab's request has been held. What the guard has nothing against goes on to the page's own interception.
    pub fn on_held(self: &Rc<Self>, tab: TabId, held: Held) {
        let Some(page) = self.pages.find(tab) else { return };
        let session = self.runtime.policy().holder(tab).map(|session| session.id);
        let Some(session) = session.filter(|id| self.runtime.policy().judges_requests(*id)) else {
            return self.pages.on_held(&page, held);
        };
        if held.status.is_some()
            || self.pages.stops_resend(&page, &held)
            || self.ruling(session, &page, &held) == Ruling::Pass
        {
            if held.status.is_none() && held.request.method != "GET" {
                held.id.iter().for_each(|id| page.traffic.write().on_judged(id));
                self.note_sent(session, &page, &held.request);
            }
            return self.pages.on_held(&page, held);
        }
        // Until it is parked, only the debugger keeps it in the browser.
        let (own, pending, parked) = (self.clone(), self.pending(session), self.pages.begin_holding(&page, &held));
        held.id.iter().for_each(|id| page.traffic.write().on_judged(id));
        self.runtime.spawn(async move {
            own.settle_request(session, &page, &held, parked.await).await;
            drop(pending);
        });
    }

    fn note_sent(&self, session: SessionId, page: &Page, request: &Outgoing) {
        if !request.is_read() && !request.is_telemetry(&page.url()) {
            self.states.get(session).guard.write().deed.has_sent = true;
        }
    }

    fn ruling(&self, session: SessionId, page: &Page, held: &Held) -> Ruling {
        let (traffic, request) = (page.traffic.read(), &held.request);
        let is_steered = page.notes.read().scripted || (traffic.is_fetching && request.carrier == Carrier::Call);
        let opener = if traffic.retried.as_ref() == Some(&request.url) { &traffic.opener } else { "" };
        self.runtime.policy().judge(session, &[&page.url(), &held.origin, opener], request, is_steered)
    }

    async fn settle_request(&self, session: SessionId, page: &Page, held: &Held, is_parked: bool) {
        let (request, state) = (&held.request, self.states.get(session));
        let is_top = held.frame == page.frames.read().top_id;
        if request.carrier == Carrier::Asset {
            // It may be the next document's, in which no script of the agent's runs.
            self.runtime.wait(timings::NAVIGATION_VERDICT, || !page.frames.read().is_leaving()).await;
        }
        let is_theirs = held.is_from_service_worker && self.may_be_for_another_tab(session, page, held).await;
        let ruling = if is_theirs { Ruling::Pass } else { self.ruling(session, page, held) };
        let (now, caller) = (self.runtime.now(), state.guard.read().running.clone());
        let leads = caller.as_ref().is_some_and(|caller| caller.leads);
        let cause = match request.is_read() {
            _ if request.carrier == Carrier::Navigation && is_top => Cause::Input,
            true => Cause::Page,
            false => page.traffic.write().cause_of(now, request, page.has_been_acted_in(now), leads),
        };
        let is_telemetry = request.is_telemetry(&page.url());
        let outcome = match ruling {
            Ruling::Pass => self.send_held(page, held, is_parked).await,
            Ruling::Refuse(why) => Err(why),
            Ruling::Confirm if cause == Cause::Page || is_telemetry => Err(confirm::unasked()),
            Ruling::Confirm if !is_parked => Err(confirm::lost()),
            Ruling::Confirm => self.confirm(session, page, held).await,
        };
        let Err(why) = outcome else { return self.note_sent(session, page, request) };
        // An observation names a frame that is off limits.
        let is_frame = request.carrier == Carrier::Navigation && !is_top && request.is_read();
        self.pages.abort_held(page, held, is_frame);
        // What the person is asked about is the command's to answer for.
        let cause = if cause == Cause::Arrival && why.detail("asked").is_some() { Cause::Input } else { cause };
        let is_worth_telling = !is_telemetry || (cause == Cause::Input && request.carrier == Carrier::Call);
        if is_worth_telling && !is_frame {
            let is_aside = why.reason() == Reason::OutOfScope
                && request.carrier != Carrier::Navigation
                && request.is_foreign(&page.url())
                && self.runtime.policy().check_change(session, &page.url()).is_ok();
            let cause = if is_telemetry { Cause::Page } else { cause };
            state.guard.write().stopped(request, cause, is_aside, caller.as_ref(), why);
        }
    }

    async fn send_held(&self, page: &Page, held: &Held, is_parked: bool) -> Result<()> {
        if self.pages.send_held(page, held, is_parked).await { Ok(()) } else { Err(confirm::lost()) }
    }

    /// A service worker does not say which tab it sends for. While it has others, only what follows input is judged.
    async fn may_be_for_another_tab(&self, session: SessionId, page: &Page, held: &Held) -> bool {
        let host = host_of(&held.origin).or(held.request.host());
        let is_another = |tab: &bsk_policy::browser::Tab| {
            host_of(tab.address()) == host && self.runtime.policy().holder(tab.id).is_none_or(|own| own.id != session)
        };
        !page.may_be_driven(self.runtime.now())
            && self.runtime.tabs.all().await.is_ok_and(|all| all.iter().any(is_another))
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
