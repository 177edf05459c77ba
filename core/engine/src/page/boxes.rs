//! The browser's own boxes over a tab.
//!
//! No event tells when most of them come or go. So a cause is only suspected, and a test key shows whether the browser
//! is dropping the tab's input.

use bsk_api::{Reason, Result};
use bsk_driver::{
    BoxKind, BoxState, BrowserBox, Input, Stroke,
    probe::{ExpectTestKey, SawTestKey},
};

use super::Tab;
use crate::runtime::timings;

const MAX_REQUESTS: usize = 10;

#[derive(Default)]
pub struct Boxes {
    /// The latest that would block input, and when it was announced.
    suspect: Option<(BrowserBox, u64)>,
    /// The latest suspect that was not seen in time. On a busy machine it may yet come.
    overdue: Option<BrowserBox>,
    /// At the last test, input was being dropped.
    is_blocked: bool,
    /// The requests for passkeys and permissions that have had no answer.
    requests: Vec<BrowserBox>,
}

impl Boxes {
    pub fn apply(&mut self, now: u64, seen: &BrowserBox, state: BoxState) {
        self.requests.retain(|request| request != seen);
        self.overdue.take_if(|overdue| overdue == seen);
        match state {
            BoxState::Opened if seen.kind.blocks_input() => self.suspect = Some((seen.clone(), now)),
            BoxState::Closed if self.suspects(seen.kind) => (self.suspect, self.is_blocked) = (None, false),
            _ => {}
        }
        let is_request = matches!(seen.kind, BoxKind::Passkey | BoxKind::Permission);
        if state == BoxState::Opened && is_request && self.requests.len() < MAX_REQUESTS {
            self.requests.push(seen.clone());
        }
    }

    /// Their answers will not be told.
    pub fn forget_requests(&mut self) {
        self.requests.clear();
        self.overdue = None;
    }

    pub fn suspects(&self, kind: BoxKind) -> bool {
        self.suspect.as_ref().is_some_and(|(suspect, _)| suspect.kind == kind)
    }

    /// The one that keeps input from the tab, as of the last test.
    pub fn blocker(&self) -> Option<&BrowserBox> {
        self.suspect.as_ref().filter(|_| self.is_blocked).map(|(suspect, _)| suspect)
    }

    /// The blocker first.
    pub fn open(&self) -> Vec<BrowserBox> {
        let others = self.requests.iter().filter(|request| Some(*request) != self.blocker());
        self.blocker().into_iter().chain(others).cloned().collect()
    }
}

impl Tab {
    /// In doubt, it does.
    async fn takes_input(&self) -> bool {
        let tab = self.exactly(timings::INPUT_TEST);
        let test = async {
            let document = tab.focused_document().await?;
            if !tab.ask(&document, ExpectTestKey {}).await? {
                return Ok(true);
            }
            tab.send(|page| page.input(vec![Input::KeyUp(Stroke::test())])).await?;
            tab.ask(&document, SawTestKey {}).await
        };
        self.is_navigating() || test.await.unwrap_or(true)
    }

    /// Finds out whether a suspected box is open. One that has just been announced gets time to appear.
    pub async fn review_boxes(&self) {
        let Some((_, announced_at)) = self.page.boxes.read().suspect.clone() else { return };
        let has_been_seen = self.page.boxes.read().is_blocked;
        let mut is_blocked = !self.takes_input().await;
        while !is_blocked && !has_been_seen && self.now() < announced_at + timings::BOX_APPEARS && self.check().is_ok()
        {
            self.runtime().clock.sleep(timings::STATE_POLL).await;
            is_blocked = !self.takes_input().await;
        }
        let boxes = &mut *self.page.boxes.write();
        boxes.is_blocked = is_blocked;
        let cleared = boxes.suspect.take_if(|(_, at)| !is_blocked && *at == announced_at);
        boxes.overdue = cleared.filter(|_| !has_been_seen).map(|(suspect, _)| suspect);
    }

    /// The same where none may have been announced. A new page drops input too, until it has been drawn.
    pub async fn look_for_boxes(&self) {
        self.review_boxes().await;
        let drawn_by = self.now() + timings::FIRST_PAINT;
        while self.page.boxes.read().blocker().is_none() && !self.takes_input().await {
            if self.now() >= drawn_by {
                let boxes = &mut *self.page.boxes.write();
                let found = boxes.overdue.take().unwrap_or(BrowserBox::of(BoxKind::Unknown));
                (boxes.suspect, boxes.is_blocked) = (Some((found, 0)), true);
            }
            self.runtime().clock.sleep(timings::STATE_POLL).await;
        }
    }

    pub fn check_unblocked(&self) -> Result<()> {
        self.page.boxes.read().blocker().map_or(Ok(()), |blocker| Err(blocker.error()))
    }

    /// Whether the browser shows a warning in the page's place. Nothing can be done in such a tab but to leave.
    pub async fn shows_warning(&self) -> bool {
        let pinged =
            async { self.attach().await.and(Ok(self.at_most(timings::BRIEF)))?.send(|page| page.ping()).await };
        pinged.await.is_err_and(|error| error.reason() == Reason::BrowserBox)
    }
}
