//! Tabs that a controlled page opens. They join the session only when the agent caused them.

use std::rc::Rc;

use bsk_api::TabId;
use futures_util::future::join_all;
use serde_json::json;

use super::{Happening, Page};
use crate::{Engine, probe};

/// How long after an input Chrome lets a page open a window.
const ACTIVATION_MS: u64 = 5000;
/// How long a requested window may take to show up. A blocked one never does.
const ARRIVAL_MS: u64 = 1000;
const ANNOUNCEMENT_MS: u64 = 250;

pub struct Opening {
    pub at: u64,
    pub url: String,
    /// The new page gets a script handle on this one.
    pub linked: bool,
}

impl Opening {
    pub fn expiry(&self) -> u64 {
        self.at + ARRIVAL_MS
    }
}

impl Page {
    /// Whether what the page does now may be the agent's doing.
    pub fn may_be_driven(&self, now: u64) -> bool {
        self.acting > 0 || self.notes.scripted || now < self.acted_at + ACTIVATION_MS
    }

    pub fn announce_window(&mut self, now: u64, url: String, linked: bool) {
        self.openings.retain(|opening| now < opening.expiry());
        if self.openings.len() < 20 {
            self.openings.push(Opening { at: now, url, linked });
        }
    }
}

impl Engine {
    pub(crate) fn on_tab_opened(self: &Rc<Self>, source: TabId, tab: TabId, url: String) {
        let page = self.page(source);
        if self.policy().is_recorded(source) {
            return self.decide(|policy, _| policy.adopt(source, tab, false));
        }
        let is_acting = page.borrow().acting > 0;
        if !is_acting && self.now() > page.borrow().acted_at + ACTIVATION_MS {
            return;
        }
        page.borrow_mut().adopting += 1;
        self.spawn(async move |engine| {
            let is_agents = is_acting || !engine.was_touched_by_person(source).await;
            // The page's own word of it comes by another way, and may be a little behind.
            engine.until(engine.now() + ANNOUNCEMENT_MS, || (!page.borrow().openings.is_empty()).then_some(())).await;
            if is_agents {
                engine.hand_focus_back(source, tab);
            }
            let mut page = page.borrow_mut();
            let announced = page.openings.iter().position(|opening| opening.url == url);
            let announced =
                announced.or((!page.openings.is_empty()).then_some(0)).map(|index| page.openings.remove(index));
            if is_agents {
                engine.decide(|policy, _| policy.adopt(source, tab, announced.is_none_or(|opening| opening.linked)));
                page.happened(Happening::NewTab { tab, url });
            }
            page.adopting -= 1;
            engine.notify();
        });
    }

    /// Whether real input has reached the page since the agent's. In doubt, the tab is the person's.
    async fn was_touched_by_person(&self, tab: TabId) -> bool {
        let page = self.page(tab);
        let (worlds, since) = (page.borrow().frames.probed(), page.borrow().acted_at);
        let asked = worlds.iter().map(|world| {
            self.cdp(tab, &world.channel, "Runtime.evaluate", probe::invocation(world, "touchedSince", &json!([since])))
        });
        let answers = self.within(ARRIVAL_MS, join_all(asked)).await.unwrap_or_default();
        let is_untouched =
            |answer: &Result<String, String>| answer.as_ref().is_ok_and(|json| probe::value(json) == Ok(false));
        answers.is_empty() || !answers.iter().all(is_untouched)
    }
}
