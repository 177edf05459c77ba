//! Records: the rows, cards and list items that a page has many of, and the words by which a person tells them apart.

use bsk_api::text;

use crate::{facts::flag, mask, tree::Node};

/// With more nodes than this it is a part of the page's layout.
const MAX_RECORD_NODES: usize = 300;
/// A card or a list item with more text than this takes several lines.
const MAX_ONE_LINE_BYTES: usize = 400;
const MAX_PIECES: usize = 12;
const MAX_NEAR_CHARS: usize = 40;
/// How far up a control's label is looked for.
const MAX_LABEL_LEVELS: usize = 5;

impl<'a> Node<'a> {
    /// Whether the page says that it is one: by a role, by a key, or by taking clicks as a whole.
    pub fn is_declared_record(self) -> bool {
        let is_keyed = self.extra().key.is_some() && !self.has(flag::HREF);
        let is_card =
            (self.has(flag::POINTER | flag::GRAB) || self.is_true("draggable")) && self.has(flag::HOLDS_CONTROL);
        self.may_be_record()
            && ((self.has(flag::BLOCK) && (is_keyed || is_card) && !self.is_cell())
                || matches!(self.role(), "row" | "listitem" | "article" | "option" | "treeitem"))
    }

    /// The same, or it is built like its neighbour.
    pub fn is_record(self) -> bool {
        (self.has(flag::ALIKE) && self.may_be_record() && !self.is_cell()) || self.is_declared_record()
    }

    fn may_be_record(self) -> bool {
        self.has(flag::HAS_TEXT) && !self.has(flag::TEXT) && self.subtree().len() <= MAX_RECORD_NODES
    }

    /// Whether a record is small and plain enough for one line.
    pub fn fits_one_line(self) -> bool {
        let is_worth_it = self.has(flag::HOLDS_CONTROL | flag::POINTER | flag::HANDLER) || self.is_declared_record();
        let has_heading = || self.subtree().any(|inner| inner.role() == "heading");
        let needs_lines = |inner: Node| {
            let is_stacked = inner.has(flag::BLOCK) && inner.is_record() && !inner.is_in_a_row();
            let is_item = is_stacked && (inner.has(flag::HOLDS_CONTROL) || inner.is_thing());
            inner.has(flag::PRE | flag::EDITABLE)
                || inner.tag() == "textarea"
                || inner.role() == "treeitem"
                || inner.extra().scroll.is_some()
                || (inner.container_word().is_some() && inner.has(flag::HAS_TEXT))
                || (is_item
                    && (inner.has(flag::ALIKE)
                        || inner.behaviour(false) == Some("draggable") && inner.has(flag::HOLDS_CONTROL)))
                || (is_stacked && inner.is_declared_record() && (inner.role() == "listitem" || has_heading()))
        };
        is_worth_it
            && self.text_size() <= MAX_ONE_LINE_BYTES
            && !self.has(flag::HAS_GRID)
            && self.container_word().is_none()
            && self.extra().scroll.is_none()
            && !self.subtree().skip(1).any(needs_lines)
    }

    pub fn is_header_row(self) -> bool {
        self.role() == "row"
            && self.cells().iter().all(|cell| cell.role() == "columnheader" || !cell.has(flag::HAS_TEXT))
    }

    /// Whether it stands side by side with a neighbour, as a cell does.
    pub fn is_in_a_row(self) -> bool {
        self.has(flag::BESIDE) || self.next_sibling().is_some_and(|next| next.has(flag::BESIDE))
    }

    /// The records that it is or is in, the innermost first. The cells of a row are built alike too, and are left out.
    pub fn records(self) -> Vec<Node<'a>> {
        let small = self.lineage().take_while(|outer| outer.subtree().len() <= MAX_RECORD_NODES);
        let mut all: Vec<_> = small.filter(|outer| outer.is_record()).collect();
        let outermost = all.last().copied();
        all.retain(|record| Some(*record) == outermost || !record.is_in_a_row() || record.is_declared_record());
        all
    }

    /// Whether it is a text that is seen and has a letter or a digit.
    pub fn is_words(self) -> bool {
        self.has(flag::TEXT) && self.has(flag::HAS_TEXT) && self.string().chars().any(char::is_alphanumeric)
    }

    /// Its first texts.
    pub fn pieces(self) -> impl Iterator<Item = Node<'a>> {
        self.subtree().filter(|node| node.is_words() && !node.has(flag::TICKING)).take(MAX_PIECES)
    }

    /// Whether a person types into it, picks a value in it, or turns it on and off.
    pub fn is_field(self) -> bool {
        self.is_toggle()
            || matches!(self.role(), "textbox" | "searchbox" | "combobox" | "spinbutton" | "slider")
            || self.tag() == "select"
    }

    pub fn is_toggle(self) -> bool {
        matches!(self.role(), "checkbox" | "radio" | "switch") || self.is_on().is_some()
    }

    /// The words of the label or the row that a control without a name stands in.
    pub fn words_nearby(self) -> Option<String> {
        let holder = self.lineage().take(MAX_LABEL_LEVELS + 1).find(|outer| outer.text_size() > self.text_size());
        let holder = holder.or_else(|| self.records().into_iter().find(|record| *record != self))?;
        let is_outside = |node: &Node| node.is_words() && !self.contains(*node);
        let is_rival = |node: Node| node != self && node.is_field() && node.is_shown();
        let is_its_own = holder.role() == "row" || (holder.may_be_record() && !holder.subtree().any(is_rival));
        let words = if is_its_own && (holder.is_record() || holder.pieces().count() <= 3) {
            let has_letter = |node: &Node| node.string().chars().filter(|c| c.is_alphabetic()).count() > 2;
            let first = holder.pieces().filter(is_outside).find(has_letter);
            first.or_else(|| {
                holder.pieces().find(is_outside).filter(|_| holder.is_declared_record() || self.is_toggle())
            })
        } else {
            let adjacent = |indexes: &mut dyn Iterator<Item = usize>| {
                let nodes = indexes.map_while(|index| self.doc.node(index)).take(MAX_RECORD_NODES);
                nodes.take_while(|node| holder.contains(*node) && !is_rival(*node)).find(is_outside)
            };
            let is_label = |node: &Node| node.string().contains(char::is_alphabetic);
            let (before, after) =
                (adjacent(&mut (0..self.index).rev()).filter(is_label), adjacent(&mut (self.index..)).filter(is_label));
            if self.input_type().is_empty() || !self.is_toggle() { before.or(after) } else { after.or(before) }
        };
        let words = text::squash(words?.string());
        Some(text::clip(&mask::cards(&words), MAX_NEAR_CHARS).into_owned())
    }
}
