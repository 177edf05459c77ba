//! Tabs that a controlled page opens. They join the session only when the agent caused them.

use std::rc::Rc;

use bsk_api::TabId;
use bsk_driver::probe::{Question, TouchedSince};
use futures_util::future::join_all;

use super::{Happening, Page, Pages, focus};
use crate::runtime::timings;

const MAX_OPENINGS: usize = 20;

#[derive(Default)]
pub struct Openings {
    /// New windows that the page has asked for and that have not been seen yet.
    announced: Vec<Opening>,
    /// The latest tab that it has opened.
    latest: Option<TabId>,
    /// How many tabs it opened that are still being judged.
    pub adopting: u32,
}

struct Opening {
    expiry: u64,
    url: String,
    /// The new page gets a script handle on this one.
    linked: bool,
}

impl Openings {
    pub fn announce(&mut self, now: u64, url: String, linked: bool) {
        self.announced.retain(|opening| now < opening.expiry);
        if self.announced.len() < MAX_OPENINGS {
            self.announced.push(Opening { expiry: now + timings::WINDOW_ARRIVAL, url, linked });
        }
    }

    /// Until when a window that was asked for may yet come.
    pub fn expected_until(&self) -> Option<u64> {
        self.announced.iter().map(|opening| opening.expiry).max()
    }

    /// Says whether the new page may have a handle on its opener.
    fn arrive(&mut self, url: &str) -> bool {
        let index = self.announced.iter().position(|opening| opening.url == url).unwrap_or(0);
        self.announced.is_empty() || self.announced.remove(index).linked
    }
}

impl Pages {
    pub fn on_tab_opened(self: &Rc<Self>, source: TabId, tab: TabId, url: String) {
        let (pages, page, runtime) = (self.clone(), self.get(source), self.runtime.clone());
        if runtime.policy().is_recorded(source) {
            return runtime.decide(|policy, _| policy.adopt(source, tab, false));
        }
        let is_acting = page.acting.read().commands > 0;
        if !is_acting && runtime.now() > page.acting.read().ended_at + timings::ACTIVATION {
            return;
        }
        let opener = page.url();
        page.openings.write().adopting += 1;
        page.openings.write().latest = Some(tab);
        self.runtime.spawn(async move {
            let is_agents = is_acting || !pages.was_touched_by_person(&page).await;
            runtime.wait(timings::WINDOW_ANNOUNCEMENT, || page.openings.read().expected_until().is_some()).await;
            let linked = page.openings.write().arrive(&url);
            if is_agents {
                focus::hand_back(&runtime, &page, tab);
                runtime.decide(|policy, _| policy.adopt(source, tab, linked));
                pages.get(tab).traffic.write().opener = opener;
                if pages.is_linked_to_script(tab) {
                    pages.get(tab).notes.write().mark_scripted();
                }
                page.happened(Happening::NewTab { tab, url });
            }
            page.openings.write().adopting -= 1;
            // A page that is made for printing asks for that as it loads, and would hold up its opener too.
            pages.attach_soon(tab);
        });
    }

    /// The browser closes a new tab whose address turns out to be a download, and tells no page of that.
    pub fn on_tab_stayed(&self, tab: TabId, url: String) {
        let is_blank = self.find(tab).is_none_or(|page| page.frames.read().documents() == 0);
        let opener =
            self.all().into_iter().find(|page| page.openings.write().latest.take_if(|own| *own == tab).is_some());
        opener.filter(|_| is_blank).inspect(|opener| opener.happened(Happening::NoPage(url)));
    }

    /// Whether real input has reached the page since the agent's. In doubt, the tab is the person's.
    async fn was_touched_by_person(&self, page: &Page) -> bool {
        let (driver, ago) = (self.ungranted(page), self.runtime.now() - page.acting.read().ended_at);
        let date = self.runtime.clock.date().saturating_sub(ago);
        let asked = join_all(driver.documents().iter().map(|each| driver.ask(each, TouchedSince { date }.call())));
        let answers = self.runtime.clock.within(timings::WINDOW_ARRIVAL, asked).await.unwrap_or_default();
        answers.is_empty() || answers.iter().any(|touched| touched.as_deref() != Ok("false"))
    }
}
