//! The one owner of a tab's request interception. Downloads, reloads, routes and the guard register with it.
//!
//! The browser asks the person before a reload sends a form again, but does not ask a driver. How a page came is not
//! always known, as in a borrowed tab, so the reload's request is held and judged by its method. Going back or forward
//! and restoring a closed tab need no guard: there the browser takes a form's answer from its cache, or shows an error.

use std::rc::Rc;

use bsk_api::{Error, Reason, Result, SessionId, TabId, network::Header};
use bsk_driver::{Held, Interception};
use bsk_policy::{Carrier, Policy};
use futures_channel::oneshot;
use futures_util::future::{OptionFuture, join_all};

use super::{Happening, Page, Pages, attach::Attachment};
use crate::runtime::timings;

pub const RESEND_HINT: &str =
    "`bsk navigate URL` loads the page without that; if sending it twice is meant, run `bsk reload --dialog accept`";

#[derive(Default)]
pub struct Interceptor {
    /// Present from a reload until its request has been judged.
    pub reload: Option<Reloading>,
    /// Present while `download` holds responses back.
    pub responses: Option<Vec<Held>>,
    /// Those responses must not come from a service worker.
    pub needs_network: bool,
}

/// What a guarded reload starts from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reloading {
    /// It stays as it is if the reload is stopped.
    LivePage,
    /// A crashed or discarded page gets an error page then, so that the tab can be used again.
    DeadPage,
}

pub fn resend_refusal() -> Error {
    let message = "this page is the answer to a form, and reloading would send the form again";
    Reason::FormResubmission.error(message).hint(RESEND_HINT)
}

impl Pages {
    pub(super) fn interception(&self, page: &Page) -> Interception {
        let interceptor = page.interceptor.read();
        let (requests, responses) = (interceptor.reload.is_some(), interceptor.responses.is_some());
        // A service worker's requests belong to no tab, so site rules would miss them. Nor can they be held.
        let may_be_form = requests && page.requests.read().page_method.is_none();
        let (policy, is_routed) = (self.runtime.policy(), self.is_routed(page));
        let holds =
            |test: fn(&Policy, SessionId) -> bool| policy.holder(page.id).is_some_and(|own| test(&policy, own.id));
        Interception {
            requests,
            responses,
            changes: is_routed || holds(Policy::judges_requests),
            everything: is_routed || (page.notes.read().scripted && holds(|policy, id| policy.scope(id).is_some())),
            skips_service_workers: may_be_form
                || is_routed
                || (responses && interceptor.needs_network)
                || holds(Policy::is_restricted),
            bars_shared_workers: holds(Policy::is_guarded),
        }
    }

    pub(super) fn intercept(&self, page: &Page, change: impl FnOnce(&mut Interceptor)) {
        change(&mut page.interceptor.write());
        self.driver.intercept(page.id, self.interception(page));
    }

    pub fn follow_site_rules(self: &Rc<Self>) {
        for page in self.all() {
            self.intercept(&page, |_| {});
            if !self.interception(&page).changes {
                page.is_intercepted.set(false);
            } else if page.attachment.get() == Attachment::Attached {
                drop(self.open_barriers(page));
            }
        }
    }

    /// Barriers stop a guarded tab's changes outright. They give way once each is sure to be held and judged.
    pub(super) fn open_barriers(self: &Rc<Self>, page: Rc<Page>) -> impl Future<Output = ()> + use<> {
        let (pages, (done, opened)) = (self.clone(), oneshot::channel());
        let is_guarded = self.interception(&page).changes;
        let in_effect = is_guarded.then(|| self.driver.await_interception(page.id));
        self.runtime.spawn(async move {
            if let Some(in_effect) = in_effect
                && in_effect.await
                && page.attachment.get() != Attachment::Detached
            {
                page.is_intercepted.set(true);
                let _ = pages.enforce().await;
            }
            let _ = done.send(());
        });
        // A page that is stuck stays behind them until it answers.
        let clock = self.runtime.clock.clone();
        async move {
            if is_guarded {
                clock.within(timings::PAGE_ANSWER, opened).await;
            }
        }
    }

    /// Before the driver lets go of a tab, or takes it over from an earlier worker.
    pub(super) async fn close_barriers(&self, page: &Page) -> Result<()> {
        page.is_intercepted.set(false);
        if self.interception(page).changes { self.enforce().await } else { Ok(()) }
    }

    /// Before anything else lets go of the guarded tabs of an earlier worker, which would send what that has left held.
    pub async fn drop_leftovers(&self) {
        let mut pages = self.all();
        pages.retain(|page| self.interception(page).changes);
        if !pages.is_empty() && self.enforce().await.is_ok() {
            join_all(pages.iter().map(|page| self.driver.drop_leftovers(page.id))).await;
        }
    }

    async fn enforce(&self) -> Result<()> {
        let Some(enforce) = self.enforcer.get() else { return Ok(()) };
        enforce().await
    }

    /// A script can reach the tabs that are linked to its own, and its requests are steered by the agent.
    pub async fn mark_scripted(&self, tab: TabId) -> Result<()> {
        let mut pages = self.with_linked(tab);
        pages.retain(|page| !page.notes.read().scripted);
        if pages.is_empty() {
            return Ok(());
        }
        for page in &pages {
            page.notes.write().mark_scripted();
            self.intercept(page, |_| {});
        }
        self.save_notes();
        if self.interception(&pages[0]).everything {
            let in_effect = join_all(pages.iter().map(|page| self.driver.await_interception(page.id)));
            self.runtime.clock.within(timings::PAGE_ANSWER, in_effect).await;
            self.enforce().await?;
        }
        Ok(())
    }

    /// A change is parked, and a read only stays held. Says whether it was parked.
    pub fn begin_holding(&self, page: &Page, held: &Held) -> impl Future<Output = bool> + use<> {
        let parked = (!held.request.is_read()).then(|| self.ungranted(page).park(held));
        async { OptionFuture::from(parked).await.is_some_and(|parked| parked.is_ok()) }
    }

    pub async fn send_held(&self, page: &Page, held: &Held, is_parked: bool) -> bool {
        let driver = self.ungranted(page);
        if is_parked { driver.release(held).await } else { driver.resume(&held.token).await.is_ok() }
    }

    pub fn abort_held(&self, page: &Page, held: &Held, shows_error_page: bool) {
        drop(self.ungranted(page).abort(&held.token, shows_error_page));
    }

    /// The browser does not hold such an answer back, so a download that waits for documents gets it from here.
    pub fn answer_held(&self, page: &Page, held: &Held, status: u16, headers: Vec<Header>, body: &str) {
        self.end_reload(page, held);
        match page.interceptor.write().responses.as_mut().filter(|_| held.request.carrier == Carrier::Navigation) {
            Some(all) => {
                all.push(Held { status: Some(Ok(status)), headers, routed_body: Some(body.into()), ..held.clone() })
            }
            None => drop(self.ungranted(page).answer(&held.token, status, &headers, body)),
        }
    }

    fn end_reload(&self, page: &Page, held: &Held) {
        if self.reload_of(page, held).is_some() {
            self.intercept(page, |interceptor| interceptor.reload = None);
        }
    }

    /// How the tab is reloading, if this is that reload's request.
    fn reload_of(&self, page: &Page, held: &Held) -> Option<Reloading> {
        // The old page's frames may still be loading.
        let is_top = held.frame == page.frames.read().top_id;
        let is_request = held.status.is_none() && held.request.carrier == Carrier::Navigation;
        page.interceptor.read().reload.filter(|from| is_request && (is_top || *from == Reloading::DeadPage))
    }

    pub fn stops_resend(&self, page: &Page, held: &Held) -> bool {
        held.request.method != "GET" && self.reload_of(page, held).is_some()
    }

    pub fn on_held(&self, page: &Page, held: Held) {
        let reload = self.reload_of(page, &held);
        if held.status.is_some()
            && let Some(responses) = &mut page.interceptor.write().responses
        {
            return responses.push(held);
        }
        if self.stops_resend(page, &held) {
            self.abort_held(page, &held, reload == Some(Reloading::DeadPage));
            page.happened(Happening::ResendStopped);
        } else {
            drop(self.ungranted(page).resume(&held.token));
        }
        self.end_reload(page, &held);
    }
}
