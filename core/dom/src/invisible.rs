//! Text that is in a page's layout, and that no person could see. It is left out of what the agent reads.

use std::collections::HashSet;

use crate::{
    facts::flag,
    tree::{Doc, Node},
};

/// Screen readers get the name of a control, and so does the agent.
fn is_label(text: Node, labels: &HashSet<usize>) -> bool {
    text.lineage().any(|outer| labels.contains(&outer.index) || outer.control_role().is_some())
}

impl Doc {
    /// How many blocks have such text, in all frames.
    pub fn invisible_texts(&self) -> usize {
        let count = |doc: &Doc| {
            let all = || doc.root().into_iter().flat_map(Node::subtree);
            let is_invisible = |node: &Node| {
                node.has(flag::UNSEEN | flag::FADED)
                    && node.has(flag::TEXT)
                    && !node.has(flag::HIDDEN)
                    && node.string().contains(char::is_alphanumeric)
            };
            let labels = HashSet::from_iter(
                doc.facts.extras.iter().flat_map(|extra| extra.labels.iter().chain(&extra.by)).copied(),
            );
            let texts = all().filter(is_invisible).filter(|text| !is_label(*text, &labels));
            HashSet::<usize>::from_iter(
                texts.filter_map(|text| Some(text.lineage().find(|outer| outer.has(flag::BLOCK))?.index)),
            )
            .len()
        };
        self.docs().into_iter().map(count).sum()
    }
}
