//! Reading a page whole: one walk in each frame, joined into one model.

use std::rc::Rc;

use bsk_api::{Code, Reason, Result};
use bsk_dom::{Doc, DocumentId, FrameId, Line, outline::Style, view::Listing};
use bsk_driver::{
    probe::{Bind, Handle, Walk, WalkOptions},
    refused,
};
use futures_util::future::join_all;

use super::Tab;
use crate::runtime::timings;

const MAX_FRAME_DEPTH: usize = 8;
/// How many refs are set aside at a time, so that few observations wait for a save.
const REF_BLOCK: u32 = 10_000;

/// What the agent has been shown of a tab.
#[derive(Default)]
pub struct Memory {
    /// The page at the last look. `--changes` counts from it.
    pub seen: Option<Rc<Vec<Line>>>,
    /// The page after the last look or report of changes, which may have been cut short. Actions count from it.
    pub latest: Option<Rc<Vec<Line>>>,
    pub style: Style,
    /// The latest listing that did not fit, and its number in cursors.
    pub listing: Option<(u32, Rc<Listing>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Element {
    pub document: DocumentId,
    pub handle: Handle,
}

/// What to find out besides text and controls.
#[derive(Clone, Copy, Default)]
pub struct Survey<'a> {
    /// Elements to find the nodes of.
    pub picked: &'a [Element],
    pub urls: bool,
    pub boxes: bool,
    /// The `name` attributes of fields.
    pub names: bool,
    pub listeners: Listeners,
}

/// Whether to find out which elements listen for presses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Listeners {
    #[default]
    Unneeded,
    /// Before the walk.
    First,
    /// Few are likely to be new, so look while the walk is being read, and walk again if one is.
    Alongside,
}

impl Survey<'_> {
    /// The page as it is now, frames included. Refs given out from it count only after [`bind`].
    pub async fn take(self, tab: &Tab) -> Result<Doc> {
        self.walk(tab, tab.top_frame().await?, 0).await
    }

    /// The same, taken again if the document changes under it.
    pub async fn take_whole(self, tab: &Tab) -> Result<Doc> {
        tab.in_one_document(async || self.take(tab).await).await
    }

    async fn walk(self, tab: &Tab, frame: FrameId, depth: usize) -> Result<Doc> {
        let document = tab.document(&frame).await?;
        tab.introduce_frames(&document).await;
        let is_alongside =
            self.listeners == Listeners::Alongside && tab.knows(|page| page.has_sought_listeners(&document));
        let seek = || tab.send(|page| page.seek_listeners(&document));
        if self.listeners != Listeners::Unneeded && !is_alongside {
            seek().await?;
        }
        let picked = self.picked.iter().filter(|each| each.document == document).map(|each| each.handle).collect();
        let options = WalkOptions { picked, urls: self.urls, boxes: self.boxes, names: self.names };
        let walk = || tab.ask(&document, Walk { options: options.clone() });
        let model = |facts| {
            let doc = Doc::new(facts, document.clone(), tab.last_ref.clone());
            doc.ok_or_else(|| refused("the walk", "its nodes do not make a tree"))
        };
        let (walked, sought) = (walk(), is_alongside.then(seek));
        let mut doc = model(walked.await?)?;
        if let Some(sought) = sought
            && sought.await?
        {
            doc = model(walk().await?)?;
        }

        // An outer frame must have the time to say that an inner one did not answer.
        let inner = tab.at_most(timings::FRAME_ANSWER.min(tab.progress.left() * 3 / 4));
        let read = async |child: &FrameId| {
            let is_coming =
                tab.page.frames.read().get(child).is_some_and(|own| own.url.is_empty() && own.pending.is_some());
            let read = match depth {
                _ if is_coming => Err("is still loading"),
                MAX_FRAME_DEPTH.. => Err("is nested too deep"),
                _ => Box::pin(self.walk(&inner, child.clone(), depth + 1)).await.map_err(|error| match error.code() {
                    Code::Timeout => "does not answer",
                    Code::PermissionDenied => "is off limits",
                    _ if error.reason() == Reason::PageChanged => "is still loading",
                    _ => "could not be read",
                }),
            };
            (child.clone(), read)
        };
        if !tab.page.frames.read().children(&frame).is_empty() {
            doc.frames = join_all(doc.frame_ids().map(read)).await.into_iter().collect();
        }
        tab.check().map(|()| doc)
    }
}

/// Ties the refs that were given out from `doc` to their elements.
pub async fn bind(tab: &Tab, doc: &Doc) -> Result<()> {
    for doc in doc.docs().into_iter().filter(|doc| !doc.fresh.borrow().is_empty()) {
        // Messages to a frame keep their order, so there is no need to wait for this one.
        drop(tab.ask(&doc.id, Bind { pairs: doc.fresh.take().into_iter().collect() }));
    }
    let (runtime, session, last) = (tab.runtime(), tab.progress.session()?, tab.last_ref.get());
    if last >= runtime.policy().session(session)?.ref_ceiling {
        runtime.note(|policy, _| policy.raise_ref_ceiling(session, last.saturating_add(REF_BLOCK)));
        // With storage failing, a restarted worker would not know the session either.
        let _ = runtime.save_policy().await;
    }
    Ok(())
}
