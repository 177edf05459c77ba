//! "Point at something": the person chooses an element in a page, and then sends it with a note in a page of ours.

use std::rc::Rc;

use bsk_api::{Reason, Result, TabId, WindowId};
use bsk_driver::Watched;
use bsk_policy::{Point, browser::Tab, urls};

use super::show;
use crate::{runtime::timings, session::Services};

const NOTE_HEIGHT: i32 = 400;

pub struct Pointing {
    services: Rc<Services>,
    pub current: Watched<Option<Pointed>>,
}

#[derive(Clone)]
pub struct Pointed {
    pub id: u64,
    pub tab: Tab,
    /// That of the note, once the element has been chosen.
    window: Option<WindowId>,
    is_over: bool,
}

impl Pointing {
    pub fn new(services: Rc<Services>) -> Pointing {
        Pointing { services, current: Watched::default() }
    }

    /// An earlier one ends first.
    pub async fn begin(self: &Rc<Self>, tab: TabId) -> Result<()> {
        let (own, runtime) = (self.clone(), &self.services.runtime);
        self.end();
        runtime.wait(timings::PAGE_ANSWER * 2, || self.current.read().is_none()).await;
        let (tab, id) = (runtime.tabs.get(tab).await?, runtime.clock.date());
        runtime.decide(|policy, _| policy.begin_pointing(&tab))?;
        self.current.set(Some(Pointed { id, tab: tab.clone(), window: None, is_over: false }));
        runtime.spawn(async move {
            let Services { runtime, pages, .. } = &*own.services;
            own.follow(&tab, id).await;
            pages.end_pick(tab.id).await;
            if let Some(Pointed { window, .. }) = own.current.write().take_if(|current| current.id == id) {
                drop(window.map(|window| runtime.tabs.close_window(window)));
                runtime.decide(|policy, now| policy.end_pointing(now));
            }
        });
        Ok(())
    }

    async fn follow(&self, tab: &Tab, id: u64) -> Option<()> {
        let Services { runtime, pages, prompts, .. } = &*self.services;
        let is_over = || self.current.read().as_ref().is_none_or(|current| current.is_over || current.id != id);
        let deadline = runtime.now() + timings::POINTING;
        let window = show(runtime, tab.id).await.ok()?;
        runtime.clock.race(deadline, pages.pick(tab.id, id), || is_over().then_some(false)).await?.then_some(())?;
        let place = prompts.beside(Some(&window), NOTE_HEIGHT, false, &[]).await.prompt;
        let window = runtime.tabs.open_popup("note.html", place, true).await.ok()?.id;
        self.current.write().as_mut()?.window = Some(window);
        runtime.clock.until(deadline, is_over).await.then_some(())
    }

    pub async fn send(&self, note: String) -> Result<()> {
        let (runtime, changed) = (&self.services.runtime, || Reason::TabChanged.error("the page has changed"));
        let Pointed { id, tab, .. } = self.current.get().filter(|own| own.window.is_some()).ok_or_else(changed)?;
        let now_there = runtime.tabs.get(tab.id).await?;
        if urls::site(now_there.address()) != urls::site(tab.address()) {
            return Err(changed());
        }
        runtime.decide(|policy, now| policy.offer(now, &now_there, Some(Point { id, note })))?;
        self.end();
        Ok(())
    }

    pub fn end(&self) {
        self.current.write().iter_mut().for_each(|current| current.is_over = true);
    }

    pub fn on_window_closed(&self, window: WindowId) {
        if self.current.get().is_some_and(|current| current.window == Some(window)) {
            self.end();
        }
    }
}
