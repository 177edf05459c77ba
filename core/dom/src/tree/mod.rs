//! A frame's facts as a tree.

mod identity;
mod notation;

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use bsk_api::{Ref, text};

pub use self::identity::Known;
use self::identity::{Identity, identities};
use crate::{
    facts::{Extra, Facts, Terminal, Undrawn, flag},
    mask,
};

/// The walk stops at 400, which keeps recursion over the tree safe.
const MAX_DEPTH: usize = 512;
const MAX_LOADING_BYTES: usize = 40;

/// A browser's name for a frame. It stays the same when the frame navigates.
pub type FrameId = String;

/// Names one document of a frame, so that nothing meant for it lands in a later one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DocumentId {
    pub frame: FrameId,
    /// It means something only to the driver that made it.
    pub token: String,
}

struct Entry {
    parent: Option<usize>,
    /// The index after its last descendant.
    end: usize,
    string: usize,
    flags: u32,
    extra: Option<usize>,
    /// Bytes of visible text in and below it.
    text_size: usize,
}

/// One frame's document.
pub struct Doc {
    pub facts: Facts,
    entries: Vec<Entry>,
    pub id: DocumentId,
    /// By frame id. A frame that could not be read has the reason.
    pub frames: HashMap<FrameId, Result<Doc, String>>,
    /// Refs given out here that the page does not know yet.
    pub fresh: RefCell<BTreeMap<usize, u32>>,
    /// What the refs of earlier looks at this document stood for.
    pub known: Rc<RefCell<Known>>,
    pub url: String,
    /// The editors have been asked for the text that they have not drawn.
    pub has_asked_editors: bool,
    /// Worked out when the first ref is asked for.
    identities: OnceCell<HashMap<usize, Identity>>,
    /// The prints that several things share.
    doubled: RefCell<HashSet<u64>>,
    last_ref: Rc<Cell<u32>>,
    /// The texts that have a raised or lowered part marked in them.
    notation: HashMap<usize, String>,
    no_extra: Extra,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub doc: &'a Doc,
    pub index: usize,
}

impl Doc {
    /// Gives none if the nodes do not make a tree. `last_ref` counts the refs that the session has given out.
    pub fn new(mut facts: Facts, id: DocumentId, last_ref: Rc<Cell<u32>>) -> Option<Doc> {
        let mut entries: Vec<Entry> = Vec::with_capacity(facts.nodes.len() / 4);
        let mut open: Vec<usize> = Vec::new();
        for (index, node) in std::mem::take(&mut facts.nodes).chunks_exact(4).enumerate() {
            let [parent, string, extra] = [node[0], node[1], node[3]].map(|number| usize::try_from(number).ok());
            while open.last().is_some_and(|&last| Some(last) != parent) {
                open.pop();
            }
            let is_sound = open.last().copied() == parent
                && open.len() < MAX_DEPTH
                && extra.is_none_or(|extra| extra < facts.extras.len());
            let string = string.filter(|&string| is_sound && string < facts.strings.len())?;
            open.push(index);
            entries.push(Entry {
                parent,
                end: index + 1,
                string,
                flags: node[2] as u32 & flag::REPORTED,
                extra,
                text_size: 0,
            });
        }
        let (frames, fresh, known, url, has_asked_editors, identities, doubled, notation, no_extra) =
            Default::default();
        let mut doc = Doc {
            facts,
            entries,
            id,
            frames,
            fresh,
            known,
            url,
            has_asked_editors,
            identities,
            doubled,
            last_ref,
            notation,
            no_extra,
        };
        doc.derive();
        doc.notation = notation::of(&doc);
        Some(doc)
    }

    /// Children come after their parents, so one pass from the end sums everything up.
    fn derive(&mut self) {
        for index in (0..self.entries.len()).rev() {
            let node = Node { doc: self, index };
            let (mut own, mut upward, mut size) = (0, 0, 0);
            if node.has(flag::TEXT) {
                size = if node.is_seen() { node.string().trim().len() } else { 0 };
                let prose = if node.has(flag::CODE) { 0 } else { flag::HAS_PROSE };
                own = if size > 0 { flag::HAS_TEXT | prose } else { 0 };
            } else if node.is_shown() || !node.extra().labels.is_empty() {
                own = if matches!(node.role(), "table" | "grid" | "treegrid" | "iframe") { flag::HAS_GRID } else { 0 };
                upward = if node.control_role().is_some() { flag::HOLDS_CONTROL } else { 0 };
            }
            let entry = &mut self.entries[index];
            (entry.flags, entry.text_size) = (entry.flags | own, entry.text_size + size);
            let (derived, end, size) = (entry.flags & !flag::REPORTED | upward, entry.end, entry.text_size);
            if let Some(parent) = entry.parent.map(|parent| &mut self.entries[parent]) {
                (parent.flags, parent.end, parent.text_size) =
                    (parent.flags | derived, parent.end.max(end), parent.text_size + size);
            }
        }
    }

    pub fn node(&self, index: usize) -> Option<Node<'_>> {
        (index < self.entries.len()).then_some(Node { doc: self, index })
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.node(0)
    }

    pub fn modal(&self) -> Option<Node<'_>> {
        self.node(self.facts.modal?)
    }

    /// This document and those of its frames.
    pub fn docs(&self) -> Vec<&Doc> {
        let frames = self.root().into_iter().flat_map(Node::subtree).filter(|node| node.is_seen());
        let inner = frames.filter(|_| !self.frames.is_empty()).filter_map(|node| node.frame()?.ok());
        std::iter::once(self).chain(inner.flat_map(Doc::docs)).collect()
    }

    /// The node of the `nth` handle that was passed for this document, unless it is hidden.
    pub fn picked(&self, id: &DocumentId, nth: usize) -> Option<Node<'_>> {
        let doc = self.docs().into_iter().find(|doc| doc.id == *id)?;
        doc.node((*doc.facts.picked.get(nth)?)?)
    }

    /// The nodes that match the selector which the walk was given.
    pub fn matching(&self) -> Vec<Node<'_>> {
        let own = |doc| Doc::picks(doc).filter(|node| node.is_shown());
        self.docs().into_iter().flat_map(own).collect()
    }

    fn picks(&self) -> impl Iterator<Item = Node<'_>> {
        self.facts.picked.iter().filter_map(|index| self.node((*index)?))
    }

    /// Whether it shows nothing yet, or only that it is loading.
    pub fn is_blank(&self) -> bool {
        let is_loading =
            |root: Node| root.text_size() < MAX_LOADING_BYTES && root.text().to_lowercase().starts_with("loading");
        let is_blank = |root: Node| !root.has(flag::HOLDS_CONTROL) && (!root.has(flag::HAS_TEXT) || is_loading(root));
        self.docs().into_iter().filter_map(Doc::root).all(is_blank)
    }

    /// Gives an editor or a terminal the text that its library holds, which is all of it.
    pub fn set_whole_text(&mut self, index: usize, text: String) {
        if let Some(extra) = self.entries.get(index).and_then(|entry| self.facts.extras.get_mut(entry.extra?)) {
            (extra.value, extra.undrawn) = (Some(text), Undrawn::default());
            extra.terminal = extra.terminal.and(Some(Terminal::Drawn));
        }
    }

    pub fn has_canvas(&self) -> bool {
        self.facts.extras.iter().any(|extra| extra.paint.is_some())
    }

    /// The refs that the page's elements have.
    pub(crate) fn refs(&self) -> impl Iterator<Item = u32> {
        self.facts.extras.iter().filter_map(|extra| extra.reference)
    }

    /// Hands the refs whose nodes have gone to the nodes that are the same things.
    pub fn recognise(&self) {
        self.identities.get_or_init(|| {
            let mut all = identities(self);
            if self.has_kept_parts() {
                // A row is known by how it differs from all the others.
                all.retain(|index, _| !self.is_in_part(*index));
            }
            self.fresh.borrow_mut().append(&mut self.known.borrow_mut().recognise(self, &all));
            all
        });
    }

    /// Every node of this document and of its frames.
    pub fn all_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.docs().into_iter().filter_map(Doc::root).flat_map(Node::subtree)
    }

    pub fn frame_ids(&self) -> impl Iterator<Item = &FrameId> {
        let seen = self.root().into_iter().flat_map(Node::subtree).filter(|node| node.is_seen());
        seen.filter_map(|node| node.extra().frame.as_ref())
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.doc, other.doc) && self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.doc.entries[self.index]
    }

    /// Whether it has any of these flags.
    pub fn has(self, flags: u32) -> bool {
        self.entry().flags & flags != 0
    }

    pub fn is_seen(self) -> bool {
        !self.has(flag::UNSEEN | flag::HIDDEN | flag::FADED)
    }

    /// A text node's text, or an element's tag.
    pub fn string(self) -> &'a str {
        &self.doc.facts.strings[self.entry().string]
    }

    /// A text node's text as it is printed.
    pub fn written(self) -> &'a str {
        self.doc.notation.get(&self.index).map_or(self.string(), String::as_str)
    }

    pub fn tag(self) -> &'a str {
        if self.has(flag::TEXT) { "" } else { self.string() }
    }

    pub fn extra(self) -> &'a Extra {
        self.entry().extra.map_or(&self.doc.no_extra, |extra| &self.doc.facts.extras[extra])
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.extra().attributes.get(name).map(String::as_str)
    }

    /// An attribute that is not blank.
    pub fn filled(self, name: &str) -> Option<&'a str> {
        self.attribute(name).filter(|value| !value.trim().is_empty())
    }

    pub fn is_true(self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn number(self, name: &str) -> Option<usize> {
        self.attribute(name)?.trim().parse().ok()
    }

    /// The value as a button's caption.
    pub fn caption(self) -> Option<&'a str> {
        self.extra().value.as_deref()
    }

    /// The value as it may be shown. This is the only way to a field's value.
    pub fn value(self) -> Option<String> {
        let extra = self.extra();
        let value = extra.value.as_deref().filter(|value| !value.is_empty())?;
        Some(mask::value(&extra.clues, value).into())
    }

    pub fn nodes(self, indexes: &'a [usize]) -> impl Iterator<Item = Node<'a>> {
        indexes.iter().filter_map(move |&index| self.doc.node(index))
    }

    pub fn parent(self) -> Option<Node<'a>> {
        self.doc.node(self.entry().parent?)
    }

    pub fn next_sibling(self) -> Option<Node<'a>> {
        self.doc.node(self.entry().end).filter(|next| next.entry().parent == self.entry().parent)
    }

    /// Itself, then its ancestors.
    pub fn lineage(self) -> impl Iterator<Item = Node<'a>> + Clone {
        std::iter::successors(Some(self), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let inside = move |index| (index < self.entry().end).then_some(Node { doc: self.doc, index });
        std::iter::successors(inside(self.index + 1), move |child| inside(child.entry().end))
    }

    /// Itself, then all below it.
    pub fn subtree(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        (self.index..self.entry().end).map(move |index| Node { doc: self.doc, index })
    }

    pub fn contains(self, other: Node) -> bool {
        std::ptr::eq(self.doc, other.doc) && (self.index..self.entry().end).contains(&other.index)
    }

    pub fn text_size(self) -> usize {
        self.entry().text_size
    }

    /// The text that a person sees in it, on one line.
    pub fn text(self) -> String {
        self.joined(Node::string)
    }

    /// The same as it is printed, if that differs.
    pub fn written_text(self) -> Option<String> {
        let differs =
            !self.doc.notation.is_empty() && self.subtree().any(|node| self.doc.notation.contains_key(&node.index));
        differs.then(|| self.joined(Node::written))
    }

    fn joined(self, read: fn(Node<'a>) -> &'a str) -> String {
        let mut out = String::new();
        self.push_text(read, &mut out);
        text::squash(&out)
    }

    fn push_text(self, read: fn(Node<'a>) -> &'a str, out: &mut String) {
        if self.has(flag::TEXT) {
            return out.push_str(if self.is_seen() { read(self) } else { "" });
        }
        let stands_apart = matches!(self.tag(), "br" | "button" | "input" | "select" | "textarea");
        let gap = if self.has(flag::BLOCK) || stands_apart { " " } else { "" };
        out.push_str(gap);
        self.children().for_each(|child| child.push_text(read, out));
        out.push_str(gap);
    }

    /// The document of the frame that it holds.
    pub fn frame(self) -> Option<Result<&'a Doc, &'a str>> {
        Some(self.doc.frames.get(self.extra().frame.as_ref()?)?.as_ref().map_err(String::as_str))
    }

    /// Its ref, a new one if it has none.
    pub fn reference(self) -> Ref {
        self.doc.recognise();
        let next = || {
            self.doc.last_ref.update(|last| last + 1);
            if let Some(identity) = self.doc.identities.get().and_then(|all| all.get(&self.index)) {
                self.doc.known.borrow_mut().remember(self.doc.last_ref.get(), identity);
            }
            self.doc.last_ref.get()
        };
        Ref(self
            .extra()
            .reference
            .unwrap_or_else(|| *self.doc.fresh.borrow_mut().entry(self.index).or_insert_with(next)))
    }
}
