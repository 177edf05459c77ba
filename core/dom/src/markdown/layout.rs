//! What a page says by where it puts things, and Markdown must say in words.

use crate::{facts::flag, tree::Node};

/// Only texts that are shorter than this share a line.
pub const BESIDE_BYTES: usize = 300;
/// In CSS pixels.
const MAX_LINE_HEIGHT: f64 = 50.0;

/// What goes between two blocks that belong on one line: a term and its definition, a label and its field, or any two
/// that stand side by side.
pub fn separator(before: Node, block: Node) -> Option<&'static str> {
    match (before.tag(), block.tag()) {
        ("dt", "dd") => Some(": "),
        ("label", _) if block.subtree().any(Node::is_field) => Some(": "),
        _ => block.has(flag::BESIDE).then_some(" | "),
    }
}

/// Whether it is a sentence whose parts a flex box has made blocks of.
pub fn is_one_line(node: Node) -> bool {
    let is_level = |block: Node| {
        node.place()
            .zip(block.place())
            .is_some_and(|(own, its)| own.height < 2.0 * its.height && its.height < MAX_LINE_HEIGHT)
    };
    let needs_lines = |inner: Node| {
        matches!(inner.tag(), "br" | "textarea" | "pre")
            || inner.role() == "heading"
            || inner.has(flag::HAS_GRID | flag::EDITABLE)
    };
    node.text_size() < BESIDE_BYTES
        && node.children().any(|child| child.has(flag::TEXT) && child.has(flag::HAS_TEXT))
        && node.subtree().skip(1).filter(|inner| inner.has(flag::BLOCK) && inner.has(flag::HAS_TEXT)).all(is_level)
        && !node.subtree().any(needs_lines)
}

/// The bullet or the number that a style sheet has put at the start of an item.
pub fn drawn_marker(item: Node) -> Option<Node> {
    let first = item.subtree().find(|node| node.has(flag::TEXT) && node.has(flag::HAS_TEXT))?;
    let text = first.string().trim();
    let is_number =
        text.strip_suffix(['.', ')']).is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_digit()));
    ((is_number || text == "•") && item.extra().marker.is_none() && item.text_size() > text.len()).then_some(first)
}
