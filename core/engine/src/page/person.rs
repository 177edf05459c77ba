//! What is done in a tab for the person's sake, with no command and so with no grant.

use std::rc::Rc;

use bsk_api::TabId;
use bsk_driver::{Block, Handover, Press, Task};
use futures_util::future::join_all;

use super::{Page, Pages, attach::Attachment};
use crate::runtime::timings;

impl Pages {
    pub fn is_persons_press(&self, tab: TabId, press: &Press) -> bool {
        self.find(tab).is_some_and(|page| page.presses.borrow_mut().is_persons(self.runtime.now(), press))
    }

    /// Why a tab is to be left to the person. A request for help hands its own tab over.
    pub(super) fn due_handover(&self, tab: TabId) -> Option<Handover> {
        let policy = self.runtime.policy();
        let session = policy.holder(tab).filter(|_| !policy.is_helped(tab))?;
        session.pause().map(|_| Handover::Paused).or(session.is_idle().then_some(Handover::Idle))
    }

    /// Takes the debugger off the tabs of sessions that are idle or paused, and puts it back after a pause.
    pub async fn follow_handovers(self: &Rc<Self>) {
        join_all(self.all().iter().map(|page| self.follow_handover(page))).await;
    }

    async fn follow_handover(self: &Rc<Self>, page: &Page) {
        if self.due_handover(page.id) == page.handover.get() {
            return;
        }
        let verifying_for = page.verifying_until.get().saturating_sub(self.runtime.now());
        self.runtime.wait(verifying_for, || page.verifying_until.get() == 0).await;
        match self.due_handover(page.id) {
            // An open dialog keeps the debugger on, since no later one could answer it.
            _ if page.attachment.get() == Attachment::Attaching || page.notes.read().dialog.is_some() => {}
            Some(why) => {
                page.handover.set(Some(why));
                drop(self.runtime.tabs.keep_loaded(page.id));
                self.detach(page).await;
                self.driver.hand_over(page.id, why).await;
            }
            None if page.handover.get() == Some(Handover::Paused) && !self.runtime.policy().is_helped(page.id) => {
                page.fresh_from.set(self.runtime.clock.date());
                self.attach_soon(page.id);
            }
            None => {}
        }
    }

    /// No event of the page's tells of a navigation while the tab is with the person.
    pub fn on_tab_navigated(&self, tab: TabId, url: &str) {
        let Some(page) = self.find(tab).filter(|page| page.attachment.get() == Attachment::Detached) else { return };
        page.frames.write().url = url.into();
        if page.handover.get() == Some(Handover::Paused) {
            self.runtime.spawn(self.driver.hand_over(tab, Handover::Paused));
        }
    }

    /// For the side panel. There is none while the tab is with the person.
    pub async fn picture(&self, tab: TabId) -> Option<String> {
        let page = self.find(tab).filter(|page| page.attachment.get() == Attachment::Attached)?;
        let (driver, clock) = (self.ungranted(&page), &self.runtime.clock);
        let mut picture = driver.rough_picture();
        if let Some(taken) = clock.within(timings::PAINT, &mut picture).await {
            return taken.ok();
        }
        drop(driver.keep_drawing());
        clock.within(timings::FRAME_ANSWER, picture).await?.ok()
    }

    pub fn pick(&self, tab: TabId, id: u64) -> Task<bool> {
        self.driver.pick(tab, id)
    }

    pub fn end_pick(&self, tab: TabId) -> Task {
        self.driver.end_pick(tab)
    }

    pub fn explain_block(&self, tab: TabId, host: &str, why: Block) -> Task {
        self.driver.explain_block(tab, &bsk_policy::sites::for_people(host), why)
    }

    pub fn load_blocked(&self, tab: TabId) -> Task {
        // It is no new step of a recording.
        self.get(tab).frames.write().expect_navigation(self.runtime.now());
        self.driver.load_blocked(tab)
    }
}
