//! A tab that is out of sight draws one frame a second, and input waits for frames. It can be made to draw them all, but
//! that slows down a tab in front, so it is done only once a frame has failed to come.

use bsk_api::Result;
use bsk_driver::{
    NEVER, Reply, page_changed, parsed,
    probe::{IsDrawing, Question},
};

use super::{Acting, Tab};
use crate::runtime::timings;

impl Tab {
    /// Call this as an action begins. The browser holds frames back only after some that nobody saw, so that may begin at
    /// any time.
    pub fn keep_drawing_while_acting(&self) {
        if self.knows(|page| page.is_kept_drawing()) {
            return;
        }
        let (tab, earlier) = (self.clone(), self.page.acting.read().ended_at);
        self.runtime().spawn(async move {
            let draws = async || {
                tab.runtime().clock.sleep(timings::DRAWING_POLL).await;
                let is_same = |acting: &Acting| acting.commands > 0 && acting.ended_at == earlier;
                let is_acting = is_same(&tab.page.acting.read()) && !tab.is_navigating();
                let top = tab.page.frames.read().top_id.clone();
                let document =
                    tab.knows(|page| page.documents()).into_iter().find(|own| is_acting && own.frame == top)?;
                parsed("the probe", tab.knows(|page| page.ask(&document, IsDrawing {}.call()))).await.ok()
            };
            loop {
                match draws().await {
                    Some(true) => {}
                    Some(false) => return drop(tab.send(|page| page.keep_drawing())),
                    None => return,
                }
            }
        });
    }
}

/// Waits for a reply that needs a frame. A tab that is out of sight may paint nothing until it is made to.
pub fn painted<T>(tab: &Tab, mut reply: Reply<T>) -> impl Future<Output = Result<T>> {
    let (clock, asked_of) = (&tab.runtime().clock, tab.page.frames.read().documents());
    async move {
        if let Some(done) = clock.within(timings::PAINT, &mut reply).await {
            return done;
        }
        drop(tab.send(|page| page.keep_drawing()));
        // What was asked of one document may never come from the next.
        let is_gone = || (tab.page.frames.read().documents() != asked_of).then(|| Err(page_changed()));
        clock.race(NEVER, reply, is_gone).await.unwrap_or(Err(page_changed()))
    }
}
