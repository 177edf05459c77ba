//! Taking control of a tab's page, and letting it go.

use std::rc::Rc;

use bsk_api::{Result, TabId};
use bsk_driver::{Course, FrameEvent, page_changed};
use bsk_policy::{browser, urls};
use futures_util::future::join_all;

use super::{Acting, Page, Pages, focus, interception::Reloading};
use crate::runtime::timings;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Attachment {
    #[default]
    Detached,
    Attaching,
    Attached,
}

impl Pages {
    pub async fn attach(self: &Rc<Self>, tab: TabId) -> Result<()> {
        let page = self.get(tab);
        self.runtime.wait(timings::TAB_WAKING, || page.attachment.get() != Attachment::Attaching).await;
        if page.attachment.get() == Attachment::Attached {
            return Ok(());
        }
        page.attachment.set(Attachment::Attaching);
        page.handover.take();
        self.finish_attaching(&page).await
    }

    /// Without waiting for a command to need it.
    pub fn attach_soon(self: &Rc<Self>, tab: TabId) {
        let pages = self.clone();
        self.runtime.spawn(async move {
            if pages.runtime.policy().controls(tab) {
                let _ = pages.attach(tab).await;
            }
        });
    }

    /// The document is still the same, so what is known of it is kept, and commands only pause.
    pub(super) fn reattach(self: &Rc<Self>, page: Rc<Page>) {
        page.attachment.set(Attachment::Attaching);
        page.fresh_from.set(self.runtime.clock.date());
        page.interceptor.write().reload = None;
        page.is_intercepted.set(false);
        page.requests.write().stop_awaiting_documents();
        let pages = self.clone();
        self.runtime.spawn(async move {
            if pages.finish_attaching(&page).await.is_err() {
                pages.on_detached(&page);
                pages.driver.detach(page.id).await;
            }
        });
    }

    async fn finish_attaching(self: &Rc<Self>, page: &Rc<Page>) -> Result<()> {
        let attached = self.attach_driver(page).await;
        // A detachment in the meantime stands.
        if page.attachment.get() == Attachment::Attaching {
            page.attachment.set(if attached.is_ok() { Attachment::Attached } else { Attachment::Detached });
        }
        // The tab may have been given back or paused in the meantime. A page is what has it released again.
        if !self.runtime.policy().controls(page.id) || self.due_handover(page.id).is_some() {
            self.get(page.id);
            self.runtime.replan.set(true);
        }
        attached
    }

    async fn attach_driver(self: &Rc<Self>, page: &Rc<Page>) -> Result<()> {
        self.close_barriers(page).await?;
        // A navigation that overtakes a new tab's blank page may be aborted, or crash the tab.
        let (runtime, blank) = (&self.runtime, Some(self.runtime.blank_url()));
        let deadline = runtime.now() + timings::TAB_WAKING;
        let when_ready = || runtime.tab_when(page.id, deadline, |info| info.pending_url != blank);
        let mut info = when_ready().await?;
        if info.discarded && urls::allows(info.address()) {
            self.revive(page, false, deadline).await?;
            // It has no size until it is shown.
            focus::show(runtime, page.id).await?;
            info = when_ready().await?;
        }
        page.frames.write().url = info.address().into();
        if !urls::allows(info.address()) {
            return Err(urls::refusal(info.address()));
        }
        if page.attachment.get() == Attachment::Detached {
            return Err(page_changed());
        }
        self.driver.attach(page.id, page.notes.get().emulation, self.interception(page)).await?;
        self.open_barriers(page.clone()).await;
        self.join_first_navigation(page).await?;
        // Once the tab is known as ours after a restart too, its mark has done its job.
        if info.address() == runtime.blank_url() && runtime.save_policy().await.is_ok() {
            runtime.clock.within(timings::TAB_WAKING, self.ungranted(page).drop_fragment()).await;
            let Acting { commits_known, .. } = &mut *page.acting.write();
            *commits_known = page.frames.read().commits();
        }
        Ok(())
    }

    /// A new tab sets out for its first page before it is attached, so only the browser knows that it is under way.
    async fn join_first_navigation(&self, page: &Page) -> Result<()> {
        let is_unvisited = || page.frames.read().is_unvisited();
        if is_unvisited()
            && let Some(url) = self.runtime.tabs.get(page.id).await?.pending_url
            && is_unvisited()
        {
            let (top, started) =
                (page.frames.read().top_id.clone(), FrameEvent::NavigationStarted { url, course: Course::NewDocument });
            page.frames.write().apply(self.runtime.now(), &top, &started);
        }
        Ok(())
    }

    /// Reloads a crashed or discarded tab.
    pub(super) async fn revive(&self, page: &Page, may_resend: bool, deadline: u64) -> Result<()> {
        page.interceptor.write().reload = (!may_resend).then_some(Reloading::DeadPage);
        let is_judged = || page.interceptor.read().reload.is_none();
        let is_back = |info: &browser::Tab| !info.discarded && (is_judged() || info.pending_url.is_none());
        let reloaded = async {
            self.driver.revive(page.id, self.interception(page)).await?;
            self.runtime.tab_when(page.id, deadline, is_back).await.map(drop)
        };
        let reloaded = reloaded.await;
        self.intercept(page, |interceptor| interceptor.reload = None);
        reloaded
    }

    pub fn on_detached(&self, page: &Page) {
        page.attachment.set(Attachment::Detached);
        page.is_intercepted.set(false);
        page.frames.write().forget();
        page.requests.write().abandon();
        page.exchanges.borrow_mut().abandon(true, "the tab was not watched to the end of it");
        page.tools.set(Default::default());
        page.interceptor.set(Default::default());
        page.boxes.write().forget_requests();
        page.notes.write().dialog = None;
        page.fresh_from.set(self.runtime.clock.date());
    }

    pub async fn detach(&self, page: &Page) {
        self.end_take_in(page.id).await;
        let driver = self.ungranted(page);
        let undone = join_all(page.undo.take().into_messages().map(|message| message(&*driver)));
        self.runtime.clock.within(timings::PAGE_ANSWER, undone).await;
        self.on_detached(page);
        let _ = self.close_barriers(page).await;
        self.driver.detach(page.id).await;
    }

    /// Lets go of every tab that the policy no longer covers.
    pub async fn release_unheld(&self) {
        let mut unheld = self.all();
        unheld.retain(|page| !self.runtime.policy().controls(page.id));
        for page in &unheld {
            // The person should not get back a page that is frozen behind the agent's dialog.
            if page.notes.read().dialog.is_some() {
                self.runtime.clock.within(timings::PAGE_ANSWER, self.ungranted(page).answer_dialog(false, "")).await;
            }
            self.detach(page).await;
            self.driver.release(page.id).await;
            self.all.borrow_mut().remove(&page.id);
            self.returned.borrow_mut().extend(page.notes.get().lasting().map(|notes| (page.id, notes)));
        }
        if !unheld.is_empty() {
            self.save_notes();
        }
    }
}
