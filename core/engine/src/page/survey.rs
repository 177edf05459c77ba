//! Reading a page whole: one walk in each frame, joined into one model.

use bsk_api::{Code, Error, Reason, Result};
use bsk_dom::{Doc, DocumentId, FrameId, Node};
use bsk_driver::{
    page_changed,
    probe::{Bind, Handle, HoldWalked, Walk, WalkOptions, Within},
    refused,
};
use bsk_policy::scope::site_of;
use futures_util::future::join_all;

use super::Tab;
use crate::runtime::timings;

const MAX_FRAME_DEPTH: usize = 8;
/// How many editors and terminals of a document are asked for their text.
const MAX_MODELS: usize = 200;
/// How many refs are set aside at a time, so that few observations wait for a save.
const REF_BLOCK: u32 = 10_000;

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
    /// What reading needs: addresses, class names, places, and the blocks inside rich editors.
    pub content: bool,
    /// What terminals have scrolled away, and with `content` what editors have not drawn.
    pub whole_texts: bool,
    /// Only this document, or a part of it.
    pub within: Option<(&'a DocumentId, Within)>,
    pub boxes: bool,
    /// The `name` attributes of fields.
    pub names: bool,
    /// Which elements listen for presses.
    pub listeners: bool,
    /// A CSS selector whose matches are picked too.
    pub matching: Option<&'a str>,
    /// The agent is shown the result.
    pub is_look: bool,
    /// The parts of long lists whose lines are at hand.
    pub parts: &'a [u32],
}

/// The end of "this frame …".
fn why_unread(error: Error) -> String {
    match (error.code(), error.detail("host").and_then(|host| host.as_str())) {
        (_, Some(host)) if error.reason() == Reason::OutOfScope => {
            format!("is off limits; `session allow {}` asks for it", site_of(host))
        }
        (Code::Timeout, _) => "does not answer".into(),
        (Code::PermissionDenied, _) => "is off limits".into(),
        _ if error.reason() == Reason::PageChanged => "is still loading".into(),
        _ => "could not be read".into(),
    }
}

impl Survey<'_> {
    /// For finding a text that the page has shown.
    pub fn for_text() -> Self {
        Survey { whole_texts: true, ..Survey::default() }
    }
    /// The page as it is now, frames included. Refs given out from it count only after [`bind`].
    pub async fn take(self, tab: &Tab) -> Result<Doc> {
        tab.page.memory.borrow_mut().is_stirred &= !self.is_look;
        match self.within {
            Some((document, _)) => self.walk(tab, document.frame.clone(), MAX_FRAME_DEPTH).await,
            None => self.walk(tab, tab.top_frame().await?, 0).await,
        }
    }

    /// The same, taken again if the document changes under it.
    pub async fn take_whole(self, tab: &Tab) -> Result<Doc> {
        tab.in_one_document(async || self.take(tab).await).await
    }

    /// Asks editors and terminals for the text that they have not drawn. One that does not answer stays marked as partial.
    async fn ask_models(self, tab: &Tab, doc: &mut Doc) {
        doc.has_asked_editors = self.whole_texts && self.content;
        let is_wanted = |node: &Node| match self.whole_texts {
            true => node.is_terminal() || (self.content && node.is_code_editor()),
            false => node.is_painted(),
        };
        let fields = doc.root().into_iter().flat_map(Node::subtree).filter(|node| node.is_seen() && is_wanted(node));
        let fields: Vec<_> = fields.take(MAX_MODELS).map(|node| node.index).collect();
        let document = doc.id.clone();
        for index in fields {
            let Ok(field) = tab.ask(&document, HoldWalked { index }).await else { return };
            if let Ok(Some(text)) = tab.send(|page| page.model_text(&document, field, self.whole_texts)).await {
                doc.set_whole_text(index, text);
            }
        }
    }

    async fn walk(self, tab: &Tab, frame: FrameId, depth: usize) -> Result<Doc> {
        let document = tab.document(&frame).await?;
        if self.within.is_some_and(|(own, within)| *own != document && within.root.is_some()) {
            return Err(page_changed());
        }
        tab.introduce_frames(&document).await;
        if self.listeners {
            tab.send(|page| page.seek_listeners(&document)).await?;
        }
        let picked = self.picked.iter().filter(|each| each.document == document).map(|each| each.handle).collect();
        let (Survey { content, boxes, names, is_look, .. }, within) = (self, self.within.map(|(_, within)| within));
        let (matching, parts) = (self.matching.map(Into::into), self.parts.into());
        let options = WalkOptions { picked, content, within, boxes, names, is_look, matching, parts };
        let doc = Doc::new(tab.ask(&document, Walk { options }).await?, document.clone(), tab.last_ref.clone());
        let mut doc = doc.ok_or_else(|| refused("the walk", "its nodes do not make a tree"))?;
        self.ask_models(tab, &mut doc).await;
        {
            let frames = tab.page.frames.read();
            doc.known = tab.page.memory.borrow_mut().known_in(&document, |frame| frames.get(frame).is_some());
            doc.url = frames.get(&frame).map(|own| own.url.clone()).unwrap_or_default();
        }

        // An outer frame must have the time to say that an inner one did not answer.
        let inner = tab.at_most(timings::FRAME_ANSWER.min(tab.progress.left() * 3 / 4));
        let read = async |child: &FrameId| {
            let is_coming =
                tab.page.frames.read().get(child).is_some_and(|own| own.url.is_empty() && own.pending.is_some());
            let read = match depth {
                _ if is_coming => Err("is still loading".into()),
                MAX_FRAME_DEPTH.. => Err("is nested too deep".into()),
                _ => Box::pin(self.walk(&inner, child.clone(), depth + 1)).await.map_err(why_unread),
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
