//! The raw facts that `page/walk.js` reports, as a tree.
//!
//! Nodes come in document order as four numbers each: the parent's index, the index of its tag or text in `strings`,
//! its flags, and the index of its entry in `extras`. A missing parent or entry is -1. Further roots after the first
//! are hidden elements that name others.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use bsk_api::{Ref, Result, text};
use serde::Deserialize;

use super::partial::Undrawn;
use crate::{chrome, mask, page::frames::World};

pub mod flag {
    pub const TEXT: u32 = 1;
    pub const BLOCK: u32 = 1 << 1;
    /// Clipped, too small, or out of reach. A screen reader still gets it.
    pub const UNSEEN: u32 = 1 << 2;
    pub const HIDDEN: u32 = 1 << 3;
    pub const ON_SCREEN: u32 = 1 << 4;
    /// It stands to the right of its previous sibling.
    pub const BESIDE: u32 = 1 << 5;
    /// The pointer turns into a hand here, and does not over the parent.
    pub const POINTER: u32 = 1 << 6;
    pub const HANDLER: u32 = 1 << 7;
    /// Its line breaks are kept.
    pub const PRE: u32 = 1 << 8;
    pub const FOCUSED: u32 = 1 << 9;
    pub const CHECKED: u32 = 1 << 10;
    pub const MIXED: u32 = 1 << 11;
    pub const DISABLED: u32 = 1 << 12;
    pub const INVALID: u32 = 1 << 13;
    pub const EDITABLE: u32 = 1 << 14;
    pub const HOVER: u32 = 1 << 15;
    pub const HREF: u32 = 1 << 16;
    /// An inline box, which a name sets off with spaces.
    pub const SPACED: u32 = 1 << 17;
    /// Transparent.
    pub const FADED: u32 = 1 << 18;

    // Derived here, for the node and all below it.
    pub const HAS_TEXT: u32 = 1 << 24;
    pub const HAS_GRID: u32 = 1 << 25;
    // Derived here, for what is below it only.
    pub const HOLDS_CONTROL: u32 = 1 << 26;
}

/// The walk stops at 400, which keeps recursion over the tree safe.
const MAX_DEPTH: usize = 512;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Facts {
    nodes: Vec<i32>,
    strings: Vec<String>,
    extras: Vec<Extra>,
    modal: Option<usize>,
    picked: Vec<Option<usize>>,
    /// The offset, the window's height and the page's.
    pub scroll: [i64; 3],
    pub gaps: Vec<String>,
    pub title: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Extra {
    #[serde(rename = "a")]
    attributes: BTreeMap<String, String>,
    #[serde(rename = "ref")]
    reference: Option<u32>,
    value: Option<String>,
    clues: String,
    /// The class or id of a control without text.
    pub nickname: Option<String>,
    /// Why the browser finds the value invalid.
    pub problem: Option<String>,
    pub options: Vec<SelectOption>,
    pub labels: Vec<usize>,
    /// The targets of `aria-labelledby`.
    pub by: Vec<usize>,
    #[serde(rename = "for")]
    pub control: Option<usize>,
    frame: Option<String>,
    /// How far it is scrolled, and how far it can be.
    pub scroll: Option<[i64; 2]>,
    pub undrawn: Undrawn,
    #[serde(rename = "box")]
    pub bounds: Option<[f64; 4]>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct SelectOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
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
    pub world: World,
    /// By frame id. A frame that could not be read has the reason.
    pub frames: HashMap<String, Result<Doc, &'static str>>,
    /// Refs given out here that the page does not know yet.
    pub fresh: RefCell<BTreeMap<usize, u32>>,
    last_ref: Rc<Cell<u32>>,
    no_extra: Extra,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub doc: &'a Doc,
    pub index: usize,
}

impl Doc {
    pub fn parse(json: &str, world: World, last_ref: Rc<Cell<u32>>) -> Result<Doc> {
        let mut facts: Facts = chrome::parse("the walk", json)?;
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
            let Some(string) = string.filter(|&string| is_sound && string < facts.strings.len()) else {
                return Err(chrome::failed("the walk", "its nodes do not make a tree"));
            };
            open.push(index);
            entries.push(Entry {
                parent,
                end: index + 1,
                string,
                flags: node[2] as u32 & 0xff_ffff,
                extra,
                text_size: 0,
            });
        }
        let (frames, fresh, no_extra) = Default::default();
        let mut doc = Doc { facts, entries, world, frames, fresh, last_ref, no_extra };
        doc.derive();
        Ok(doc)
    }

    /// Children come after their parents, so one pass from the end sums everything up.
    fn derive(&mut self) {
        for index in (0..self.entries.len()).rev() {
            let node = Node { doc: self, index };
            let (mut own, mut upward, mut size) = (0, 0, 0);
            if node.has(flag::TEXT) {
                size = if node.is_seen() { node.string().trim().len() } else { 0 };
                own = if size > 0 { flag::HAS_TEXT } else { 0 };
            } else if node.is_seen() || !node.extra().labels.is_empty() {
                own = if matches!(node.role(), "table" | "grid" | "treegrid" | "iframe") { flag::HAS_GRID } else { 0 };
                upward = if node.control_role().is_some() { flag::HOLDS_CONTROL } else { 0 };
            }
            let entry = &mut self.entries[index];
            (entry.flags, entry.text_size) = (entry.flags | own, entry.text_size + size);
            let (derived, end, size) = (entry.flags & !0xff_ffff | upward, entry.end, entry.text_size);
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

    /// The node of the `nth` handle that was passed for `world`, unless it is hidden.
    pub fn picked(&self, world: &World, nth: usize) -> Option<Node<'_>> {
        let doc = self.docs().into_iter().find(|doc| doc.world == *world)?;
        doc.node((*doc.facts.picked.get(nth)?)?)
    }

    pub fn frame_ids(&self) -> impl Iterator<Item = &String> {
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

    /// Itself, then its ancestors.
    pub fn lineage(self) -> impl Iterator<Item = Node<'a>> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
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
        let mut out = String::new();
        self.push_text(&mut out);
        text::squash(&out)
    }

    fn push_text(self, out: &mut String) {
        if self.has(flag::TEXT) {
            return out.push_str(if self.is_seen() { self.string() } else { "" });
        }
        let gap = if self.has(flag::BLOCK) || self.tag() == "br" { " " } else { "" };
        out.push_str(gap);
        self.children().for_each(|child| child.push_text(out));
        out.push_str(gap);
    }

    /// The document of the frame that it holds.
    pub fn frame(self) -> Option<Result<&'a Doc, &'static str>> {
        Some(self.doc.frames.get(self.extra().frame.as_ref()?)?.as_ref().map_err(|why| *why))
    }

    /// Its ref, a new one if it has none.
    pub fn reference(self) -> Ref {
        let next = || {
            self.doc.last_ref.update(|last| last + 1);
            self.doc.last_ref.get()
        };
        Ref(self
            .extra()
            .reference
            .unwrap_or_else(|| *self.doc.fresh.borrow_mut().entry(self.index).or_insert_with(next)))
    }
}
