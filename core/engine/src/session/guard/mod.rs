//! Carrying out the policy's rulings on a session's requests.

mod commands;
mod confirm;
mod fields;
mod reach;

use std::rc::Rc;

use bsk_api::{Reason, Result, SessionId, TabId};
use bsk_driver::Held;
use bsk_policy::{Carrier, Outgoing, Ruling, sites::host_of};

pub use self::commands::{Guard, Pending, describe};
use super::Services;
use crate::{
    page::{Page, traffic::Cause},
    runtime::timings,
};

impl Services {
    pub fn pending(&self, session: SessionId) -> Pending {
        let state = self.states.get(session);
        state.guard.write().pending += 1;
        Pending(state)
    }

    pub fn on_held(self: &Rc<Self>, tab: TabId, held: Held) {
        let Some(page) = self.pages.find(tab) else { return };
        self.route(&page, held).into_iter().for_each(|held| self.judge_held(page.clone(), held));
    }

    /// What the guard has nothing against goes on to the page's own interception.
    pub(super) fn judge_held(self: &Rc<Self>, page: Rc<Page>, held: Held) {
        let session = self.runtime.policy().holder(page.id).map(|session| session.id);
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

    pub(super) fn ruling(&self, session: SessionId, page: &Page, held: &Held) -> Ruling {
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
