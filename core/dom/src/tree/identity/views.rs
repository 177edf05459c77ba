//! What tells one view of an app from another, such as one customer's page from the next one's.

use std::collections::HashMap;

use super::{hash, steady_words, without_count};
use crate::{Doc, Node, facts::flag};

/// How many nodes are looked through for the text that a thing stands under.
const MAX_SCANNED: usize = 200;

pub struct Views<'a> {
    doc: &'a Doc,
    /// The first heading in each node, but for those of the records, menus and dialogs in it.
    headings: HashMap<usize, u64>,
    views: HashMap<usize, u64>,
    texts: HashMap<usize, Option<u64>>,
}

fn stands_apart(node: Node) -> bool {
    node.is_menu() || node.is_popup() || node.doc.modal() == Some(node)
}

impl<'a> Views<'a> {
    pub fn new(doc: &'a Doc) -> Self {
        let mut headings = HashMap::new();
        let is_heading = |node: &Node| node.has(flag::HAS_TEXT) && node.role() == "heading";
        for heading in doc.root().into_iter().flat_map(Node::subtree).filter(is_heading) {
            let words = hash(Vec::from_iter(steady_words(heading)));
            for outer in heading.lineage() {
                if headings.contains_key(&outer.index) || outer.is_record() {
                    break;
                }
                headings.insert(outer.index, words);
                if stands_apart(outer) {
                    break;
                }
            }
        }
        Views { doc, headings, views: HashMap::new(), texts: HashMap::new() }
    }

    /// The address and the headings over a node. A menu is the same in every view.
    pub fn around(&mut self, node: Node) -> u64 {
        let Some(parent) = node.parent() else { return hash(&self.doc.url) };
        if let Some(known) = self.views.get(&parent.index) {
            return *known;
        }
        let outer = match stands_apart(parent) {
            true => hash((parent.role(), parent.attribute("aria-label"), (!parent.is_menu()).then_some(&self.doc.url))),
            false => self.around(parent),
        };
        let view = self.headings.get(&parent.index).map_or(outer, |heading| hash((outer, heading)));
        self.views.insert(parent.index, view);
        view
    }

    /// The first plain text in the smallest part around a node that has any.
    pub fn text_over(&mut self, node: Node) -> Option<u64> {
        let parent = node.parent()?;
        if let Some(known) = self.texts.get(&parent.index) {
            return *known;
        }
        let mut nodes = parent.subtree().skip(1).take(MAX_SCANNED);
        let mut own = None;
        while let Some(inner) = nodes.next().filter(|_| own.is_none()) {
            if inner.has(flag::TEXT) {
                // With the rest of its sentence, as in `Delete <b>Ada</b>?`.
                let block = inner
                    .lineage()
                    .find(|outer| outer.has(flag::BLOCK))
                    .filter(|block| !block.has(flag::HOLDS_CONTROL) && *block != parent);
                let is_steady =
                    inner.is_words() && !inner.has(flag::TICKING) && without_count(inner.string()).is_some();
                own = is_steady.then(|| hash(Vec::from_iter(steady_words(block.unwrap_or(inner)))));
            } else if inner.is_thing() || inner.is_declared_record() || inner.role() == "heading" || stands_apart(inner)
            {
                nodes.by_ref().take(inner.subtree().len() - 1).for_each(drop);
            }
        }
        let is_edge = stands_apart(parent) || parent.role() == "main";
        let text = own.or_else(|| if is_edge { None } else { self.text_over(parent) });
        self.texts.insert(parent.index, text);
        text
    }
}
