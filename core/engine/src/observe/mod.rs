//! Seeing: one walk in each frame for raw facts, and everything else here.

pub mod control;
pub mod diff;
pub mod facts;
pub mod lines;
mod listeners;
pub mod markdown;
mod names;
pub mod outline;
pub mod partial;
mod roles;
pub mod rows;
#[cfg(test)]
mod strange;
pub mod view;

use std::rc::Rc;

use bsk_api::{Code, Reason, Result};
use futures_util::future::join_all;

use serde_json::json;

pub use self::listeners::Listeners;
use self::{facts::Doc, lines::Line, outline::Style, view::Listing};
use crate::{locate::Element, tab::Tab};

/// How long a child frame may take, before the page is shown without it.
pub const FRAME_MS: u64 = 2000;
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

pub fn explain_gap(gap: &str) -> &'static str {
    match gap {
        "text" => "text is cut after 100,000 characters in one node, or 6 million in the page",
        "size" => "the page is cut after a million nodes",
        "depth" => "what is nested over 400 levels deep is shown as text, without its controls",
        "pdf" => "this is a PDF, whose content cannot be read here; take a screenshot, or download it from its link",
        "loading" => "the page is still loading",
        "options" => "a select has over 5,000 options, and only those are listed and can be chosen",
        _ => "part of the page could not be read",
    }
}

impl Tab<'_> {
    /// The page as it is now, frames included. Refs given out from it count only after [`Tab::bind`].
    pub async fn survey(&self, survey: Survey<'_>) -> Result<Doc> {
        self.walk(self.top_frame().await?, survey, 0).await
    }

    async fn walk(&self, frame: String, survey: Survey<'_>, depth: usize) -> Result<Doc> {
        let world = self.world(&frame).await?;
        self.introduce_children(&world).await;
        let mut listeners = survey.listeners;
        if listeners != Listeners::Unneeded && self.known_document(&world).is_none() {
            self.fetch_document(&world).await?;
            listeners = Listeners::First;
        }
        if listeners == Listeners::First {
            self.find_listeners(&world).await?;
        }
        let picked: Vec<_> =
            survey.picked.iter().filter(|element| element.world == world).map(|element| element.handle).collect();
        let options = json!([{ "picked": picked, "urls": survey.urls, "boxes": survey.boxes, "names": survey.names }]);
        let refs = self.engine.desk(self.call.session()?, |desk| desk.refs.clone());
        let walked = self.probe::<String>(&world, "walk", options.clone());
        let found = (listeners == Listeners::Alongside).then(|| self.find_listeners(&world));
        let mut doc = Doc::parse(&walked.await?, world.clone(), refs.clone())?;
        if let Some(found) = found
            && found.await?
        {
            doc = Doc::parse(&self.probe::<String>(&world, "walk", options).await?, world.clone(), refs)?;
        }

        // An outer frame must have the time to say that an inner one did not answer.
        let inner = self.at_most(FRAME_MS.min(self.deadline.saturating_sub(self.now()) * 3 / 4));
        let read = async |child: &String| {
            let is_waiting = self
                .page
                .borrow()
                .frames
                .get(child)
                .is_some_and(|frame| frame.url.is_empty() && frame.pending.is_some());
            let read = match depth {
                _ if is_waiting => Err("is still loading"),
                MAX_FRAME_DEPTH.. => Err("is nested too deep"),
                _ => Box::pin(inner.walk(child.clone(), survey, depth + 1)).await.map_err(|error| match error.code() {
                    Code::Timeout => "does not answer",
                    Code::PermissionDenied => "is off limits",
                    _ if error.reason() == Reason::PageChanged => "is still loading",
                    _ => "could not be read",
                }),
            };
            (child.clone(), read)
        };
        if !self.page.borrow().frames.children(&frame).is_empty() {
            doc.frames = join_all(doc.frame_ids().map(read)).await.into_iter().collect();
        }
        self.check().map(|()| doc)
    }

    /// Ties the refs that were given out from `doc` to their elements.
    pub async fn bind(&self, doc: &Doc) -> Result<()> {
        for doc in doc.docs() {
            let fresh: Vec<_> = doc.fresh.take().into_iter().collect();
            if !fresh.is_empty() {
                // Messages to a frame keep their order, so there is no need to wait for this one.
                drop(self.poke(&doc.world, "bind", json!([fresh])));
            }
        }
        let session = self.call.session()?;
        let last = self.engine.desk(session, |desk| desk.refs.get());
        if last >= self.engine.policy().session(session)?.ref_ceiling {
            self.engine.policy.borrow_mut().raise_ref_ceiling(session, last.saturating_add(REF_BLOCK));
            // With storage failing, a restarted worker would not know the session either.
            let _ = self.engine.save().await;
        }
        Ok(())
    }
}
