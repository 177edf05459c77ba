//! A tab's frames, and how far each has loaded.

use std::collections::BTreeMap;

use bsk_api::navigate::WaitUntil;
use bsk_driver::{Course, FrameEvent, FrameId, NEVER, Source};

use crate::runtime::timings;

#[derive(Default)]
pub struct Frames {
    /// The top document's URL. Every grant is checked against it.
    pub url: String,
    /// That of the top document before it.
    pub previous_url: Option<String>,
    pub top_id: FrameId,
    pub has_crashed: bool,
    /// The top document came by going back or forward.
    pub is_from_history: bool,
    frames: BTreeMap<FrameId, Frame>,
}

#[derive(Debug, Default)]
pub struct Frame {
    pub parent: Option<FrameId>,
    pub url: String,
    pub stage: Option<WaitUntil>,
    /// Navigations that arrived, within a document or to a new one.
    pub commits: u64,
    pub documents: u64,
    pub pending: Option<Pending>,
    /// When a navigation was last asked for.
    pub asked_at: u64,
    /// The pending navigation goes back or forward to another document.
    is_traversing: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pending {
    Requested,
    Started,
}

impl Frame {
    /// When to give up on the navigation that is under way. That is never, once it has started.
    pub fn navigating_until(&self, now: u64) -> Option<u64> {
        let until = if self.pending? == Pending::Started { NEVER } else { self.asked_at + timings::NAVIGATION_START };
        (now < until).then_some(until)
    }

    fn ask(&mut self, now: u64, pending: Pending) {
        (self.asked_at, self.pending) = (now, self.pending.max(Some(pending)));
    }
}

impl Frames {
    /// Events of one frame come in any order, so whichever is first makes its entry.
    pub fn apply(&mut self, now: u64, id: &str, event: &FrameEvent) {
        let frame = self.frames.entry(id.into()).or_default();
        match event {
            FrameEvent::Added { parent } => frame.parent = parent.clone().or(frame.parent.take()),
            FrameEvent::Removed => self.remove(id),
            FrameEvent::Found { parent, url, is_top } => self.locate(id, parent, url, *is_top),
            FrameEvent::NavigationRequested => frame.ask(now, Pending::Requested),
            FrameEvent::NavigationStarted { course, .. } => {
                frame.is_traversing = *course == Course::History;
                frame.ask(now, if *course == Course::WithinDocument { Pending::Requested } else { Pending::Started });
            }
            FrameEvent::MovedWithinDocument { url } => {
                frame.commits += 1;
                // A page may rewrite its URL while it is on its way to another.
                frame.pending.take_if(|pending| *pending == Pending::Requested);
                self.locate(id, &None, url, id == self.top_id);
            }
            FrameEvent::Committed { parent, url, is_top, source } => {
                let is_from_history = std::mem::take(&mut frame.is_traversing);
                (frame.commits, frame.documents, frame.pending) = (frame.commits + 1, frame.documents + 1, None);
                frame.stage = Some(if *source == Source::Restore { WaitUntil::NetworkIdle } else { WaitUntil::Commit });
                self.children(id).iter().for_each(|child| self.remove(child));
                if *is_top {
                    (self.is_from_history, self.has_crashed) = (is_from_history, false);
                    self.previous_url = Some(self.url.clone()).filter(|old| old != url).or(self.previous_url.take());
                }
                self.locate(id, parent, url, *is_top);
            }
            FrameEvent::Reached(stage) => frame.stage = frame.stage.max(Some(*stage)),
            FrameEvent::StoppedLoading => {
                frame.pending.take_if(|pending| *pending == Pending::Started);
                // A page from the back-forward cache stops loading before it is said to have arrived.
                if std::mem::take(&mut frame.is_traversing) {
                    frame.ask(now, Pending::Requested);
                }
                frame.stage = frame.stage.max(Some(WaitUntil::Load));
            }
        }
    }

    fn locate(&mut self, id: &str, parent: &Option<FrameId>, url: &str, is_top: bool) {
        let frame = self.frames.entry(id.into()).or_default();
        (frame.url, frame.parent) = (url.into(), parent.clone().or(frame.parent.take()));
        if is_top {
            // The empty document that a tab begins with has no URL of its own.
            (self.url, self.top_id) = (if url.is_empty() { "about:blank" } else { url }.into(), id.into());
        }
    }

    /// The tab still shows the empty document that it began with.
    pub fn is_unvisited(&self) -> bool {
        self.top().is_some_and(|top| top.url.is_empty())
    }

    fn remove(&mut self, id: &str) {
        self.frames.remove(id);
        self.children(id).iter().for_each(|child| self.remove(child));
    }

    /// For a navigation that the engine starts, of which the page gives no warning.
    pub fn expect_navigation(&mut self, now: u64) {
        self.apply(now, &self.top_id.clone(), &FrameEvent::NavigationRequested);
    }

    /// What is still known when the tab is no longer attached.
    pub fn forget(&mut self) {
        let Frames { url, previous_url, is_from_history, .. } = std::mem::take(self);
        *self = Frames { url, previous_url, is_from_history, ..Frames::default() };
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.frames.get(id)
    }

    pub fn top(&self) -> Option<&Frame> {
        self.get(&self.top_id)
    }

    pub fn documents(&self) -> u64 {
        self.top().map_or(0, |top| top.documents)
    }

    pub fn commits(&self) -> u64 {
        self.top().map_or(0, |top| top.commits)
    }

    pub fn has_reached(&self, stage: WaitUntil) -> bool {
        self.top().is_some_and(|top| top.stage >= Some(stage))
    }

    pub fn navigating_until(&self, now: u64) -> Option<u64> {
        self.top()?.navigating_until(now)
    }

    /// The top frame's navigation has started. The browser holds messages to the page back until it ends.
    pub fn is_leaving(&self) -> bool {
        self.top().is_some_and(|top| top.pending == Some(Pending::Started))
    }

    pub fn all(&self) -> impl Iterator<Item = &Frame> {
        self.frames.values()
    }

    /// The frames that have a document.
    pub fn loaded(&self) -> Vec<FrameId> {
        self.frames.iter().filter(|(_, frame)| !frame.url.is_empty()).map(|(id, _)| id.clone()).collect()
    }

    pub fn children(&self, parent: &str) -> Vec<FrameId> {
        let children = self.frames.iter().filter(|(_, frame)| frame.parent.as_deref() == Some(parent));
        children.map(|(id, _)| id.clone()).collect()
    }

    /// The frame, its parent, and so on up to the top.
    pub fn lineage(&self, id: &str) -> Vec<FrameId> {
        let parent = |id: &FrameId| self.get(id)?.parent.clone();
        std::iter::successors(Some(id.to_string()), parent).take(self.frames.len().max(1)).collect()
    }
}
