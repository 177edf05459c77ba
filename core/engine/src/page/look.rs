//! What the agent has been shown of a tab, and waiting until the page is worth a look.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

use bsk_api::{Ref, Result, navigate::WaitUntil};
use bsk_dom::{
    Doc, DocumentId, FrameId, Known, Line,
    diff::Change,
    outline::{Style, outline_with},
    parts::Parts,
    report::Report,
    view::Listing,
};
use bsk_driver::probe::{NextFrame, StillFor};

use super::{
    Tab,
    survey::{Survey, bind},
};
use crate::runtime::timings;

#[derive(Default)]
pub struct Memory {
    /// Reports and `--changes` count from it.
    pub look: Option<Rc<Look>>,
    /// The changes up to that look which no report has had room for.
    pub untold: Vec<Change>,
    /// Those that came before the running action, for its report.
    pub earlier: Vec<Change>,
    /// The page may have changed since the look, and not by an action that is yet to report.
    pub is_stirred: bool,
    /// A step of a batch has left its changes to a later step's report.
    pub is_deferred: bool,
    /// The page was first seen behind a modal, so its lines are still to be shown.
    pub is_behind_unseen: bool,
    pub style: Style,
    /// The latest listing that did not fit, and its number in cursors.
    pub listing: Option<(u32, Rc<Listing>)>,
    known: HashMap<FrameId, (DocumentId, Rc<RefCell<Known>>)>,
}

/// The page at one moment.
pub struct Look {
    pub lines: Vec<Line>,
    /// How many documents the tab had shown by then.
    pub documents: u64,
    pub url: String,
    pub styling: Vec<u32>,
    pub paints: Vec<(Ref, u32)>,
}

/// The latest typing, to which a page may answer only after a pause.
#[derive(Debug, Clone, Copy)]
pub struct Typing {
    pub at: u64,
    /// The count of requests before it.
    pub requests: u64,
}

impl Memory {
    /// Takes a look as the one to count from, with what its report has left out.
    pub fn keep(&mut self, look: Look, mut told: Report) {
        let is_same_page = !told.is_view && self.look.as_ref().is_some_and(|old| old.documents == look.documents);
        let present: HashSet<_> = look.lines.iter().map(|line| &line.text).collect();
        self.untold.retain(|change| is_same_page && present.contains(&change.line.text));
        self.untold.append(&mut told.untold);
        self.is_behind_unseen =
            (self.is_behind_unseen || !is_same_page) && look.lines.iter().any(|line| line.is_blocked);
        (self.look, self.is_deferred) = (Some(Rc::new(look)), false);
    }

    /// The look was not shown after all, so the next report shows the page.
    pub fn forget_look(&mut self) {
        (self.look, self.untold, self.is_deferred) = (None, Vec::new(), true);
    }

    /// What the refs of a document stand for.
    pub fn known_in(&mut self, document: &DocumentId, is_open: impl Fn(&FrameId) -> bool) -> Rc<RefCell<Known>> {
        self.known.retain(|frame, (own, _)| if *frame == document.frame { own == document } else { is_open(frame) });
        self.known.entry(document.frame.clone()).or_insert_with(|| (document.clone(), Rc::default())).1.clone()
    }
}

impl Look {
    pub fn of(tab: &Tab, doc: &Doc, style: Style, earlier: &Parts) -> Look {
        let canvases = doc.docs().into_iter().filter(|doc| doc.has_canvas()).filter_map(Doc::root);
        let seen = canvases.flat_map(|root| root.subtree()).filter(|node| node.is_seen());
        Look {
            lines: outline_with(doc, None, style, earlier),
            documents: tab.page.frames.read().documents(),
            url: tab.page.url(),
            styling: doc.docs().iter().map(|doc| doc.facts.styling).collect(),
            paints: seen.filter_map(|node| node.extra().paint.map(|paint| (node.reference(), paint))).collect(),
        }
    }

    /// With `is_first`, the document is new, and may not have drawn itself yet.
    pub async fn take(tab: &Tab, is_first: bool) -> Result<(Doc, Look)> {
        let (old, style) = (tab.page.memory.borrow().look.clone(), tab.page.memory.borrow().style);
        let earlier = Parts::of(old.as_ref().map_or(&[], |old| &old.lines));
        let survey = Survey { listeners: true, is_look: true, parts: &earlier.ids(), ..Survey::default() };
        let mut doc = survey.take_whole(&if is_first { tab.for_report() } else { tab.clone() }).await?;
        if is_first && tab.await_drawing(&doc).await? {
            doc = survey.take_whole(&tab.for_report()).await?;
        }
        let last_ref = Ref(tab.last_ref.get());
        let mut look = Look::of(tab, &doc, style, &earlier);
        if !earlier.suffice(&doc, &look.lines, last_ref) {
            let notices = std::mem::take(&mut doc.facts.notices);
            doc = Survey { parts: &[], listeners: false, ..survey }.take_whole(tab).await?;
            doc.facts.notices.splice(..0, notices);
            look = Look::of(tab, &doc, style, &Parts::default());
        }
        bind(tab, &doc).await.map(|()| (doc, look))
    }
}

impl Tab {
    /// The tab with the time that a report has, however much the command has left.
    pub fn for_report(&self) -> Tab {
        self.at_least(timings::REPORT).at_most(2 * timings::REPORT.ms)
    }

    /// For how long nothing has been loading or changing, but for polls and tickers.
    pub async fn at_rest_for(&self) -> u64 {
        let by_requests = self.page.requests.read().quiet_for(self.now());
        if by_requests == 0 || self.is_navigating() {
            return 0;
        }
        by_requests.min(self.at_most(timings::BRIEF).ask_top(StillFor {}).await.unwrap_or(0))
    }

    /// Whether the session's patience with a page at rest has run out, in a wait that began at `since`.
    pub async fn is_hopeless(&self, since: u64) -> bool {
        match self.progress.patience() {
            Some(patience) => self.now() >= since + patience && self.at_rest_for().await >= patience,
            None => false,
        }
    }

    /// Waits for what the page may yet do about the latest typing.
    pub async fn await_debounce(&self) -> Result<()> {
        let Some(Typing { at, requests }) = self.page.acting.read().typing else { return Ok(()) };
        if self.now() < at + timings::DEBOUNCE + timings::REQUESTS {
            self.until("the page to answer the typing", at + timings::DEBOUNCE, || false).await?;
            self.await_requests(requests, timings::REQUESTS).await?;
        }
        self.page.acting.write().typing = None;
        Ok(())
    }

    /// Waits up to `ms` for the requests from this number on, and for the frame in which the page shows their answers.
    pub async fn await_requests(&self, first: u64, ms: u64) -> Result<()> {
        let (end, is_loading) = (self.now() + ms, || self.page.requests.read().is_loading_since(first));
        while is_loading() && self.until("the page's requests", end, || !is_loading()).await? {
            let _ = self.at_most(timings::BRIEF).ask_top(NextFrame {}).await;
        }
        Ok(())
    }

    /// Whether the document has loaded, and scripts with it, so that it may go on to draw itself as an app does.
    pub fn may_draw_itself(&self) -> bool {
        self.page.requests.read().has_loaded_code && self.page.frames.read().has_reached(WaitUntil::Load)
    }

    /// Waits for a new document that is still blank, or shows a spinner, to draw itself. Says whether it was such a one.
    pub async fn await_drawing(&self, doc: &Doc) -> Result<bool> {
        if !self.may_draw_itself() || !(doc.is_blank() || doc.facts.is_busy) {
            return Ok(false);
        }
        let (limit, mut rest) = match doc.is_blank() {
            true => (timings::FIRST_DRAWING, timings::BLANK_REST),
            false => (timings::FIRST_SPINNER, timings::DRAWN_REST),
        };
        let end = self.progress.deadline().min(self.now() + limit);
        while self.now() < end && self.at_rest_for().await < rest {
            self.pause("the app to draw itself", timings::SLOW_POLL).await?;
            if rest == timings::BLANK_REST && Survey::default().take_whole(self).await.is_ok_and(|doc| !doc.is_blank())
            {
                rest = timings::DRAWN_REST;
            }
        }
        Ok(true)
    }
}
