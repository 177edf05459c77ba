//! Raised and lowered text in plain characters, so that `$19⁹⁹` does not read as `$1999`. Every view takes its text
//! from here.

use std::collections::HashMap;

use super::{Doc, Node};
use crate::facts::{Shift, flag};

/// With more nodes than this it is no part of a figure.
const MAX_SHIFTED_NODES: usize = 200;
const ORDINAL_ENDINGS: [&str; 9] = ["st", "nd", "rd", "th", "er", "re", "ère", "ème", "TM"];

/// What goes before and after the text. `is_enclosed` is for one whose end would not be clear.
fn marks(shift: Shift, text: &str, is_enclosed: bool) -> Option<(&'static str, &'static str)> {
    let is_plain_to_see = !text.contains(|c: char| c.is_alphanumeric() || matches!(c, '+' | '-' | '−'))
        || (text.starts_with('[') && text.ends_with(']'))
        || ORDINAL_ENDINGS.contains(&text);
    let digits = text.trim_start_matches(['+', '-', '−']);
    let is_one_term = digits.chars().all(char::is_alphanumeric) || (text.starts_with('(') && text.ends_with(')'));
    match (shift, is_enclosed || !is_one_term) {
        (Shift::Apart, _) => Some((" ", "")),
        _ if is_plain_to_see => None,
        (Shift::Raised, false) => Some(("^", "")),
        (Shift::Raised, true) => Some(("^(", ")")),
        (Shift::Lowered, false) => Some(("_", "")),
        (Shift::Lowered, true) => Some(("_(", ")")),
    }
}

/// Whether a letter or a digit follows it directly, on its own level.
fn is_followed_closely(node: Node) -> bool {
    let block = node.lineage().find(|outer| outer.has(flag::BLOCK)).unwrap_or(node);
    let after = (node.index + node.subtree().len()..).map_while(|index| node.doc.node(index)).take(20);
    let mut line =
        after.take_while(|next| block.contains(*next) && !next.has(flag::BLOCK | flag::SPACED) && next.tag() != "br");
    line.find(|next| next.is_seen() && (next.has(flag::TEXT) || next.extra().shift.is_some()))
        .is_some_and(|next| next.has(flag::TEXT) && next.string().starts_with(char::is_alphanumeric))
}

/// The texts that are written otherwise than the page has them, by node.
pub fn of(doc: &Doc) -> HashMap<usize, String> {
    let mut written: HashMap<usize, String> = HashMap::new();
    let all = doc.root().into_iter().flat_map(Node::subtree).filter(|node| node.extra().shift.is_some());
    // Inner ones first, so that the marks nest.
    for node in Vec::from_iter(all).into_iter().rev().filter(|node| node.subtree().len() <= MAX_SHIFTED_NODES) {
        let texts: Vec<_> = node.subtree().filter(|inner| inner.has(flag::TEXT) && inner.has(flag::HAS_TEXT)).collect();
        let is_nested = texts.iter().any(|text| written.contains_key(&text.index));
        let marks =
            node.extra().shift.and_then(|shift| marks(shift, &node.text(), is_nested || is_followed_closely(node)));
        let (Some((before, after)), Some(first), Some(last)) = (marks, texts.first(), texts.last()) else { continue };
        let text = written.entry(first.index).or_insert_with(|| first.string().into());
        text.insert_str(text.len() - text.trim_start().len(), before);
        let text = written.entry(last.index).or_insert_with(|| last.string().into());
        text.insert_str(text.trim_end().len(), after);
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_be_misread_is_marked() {
        let raised = |text, is_enclosed| {
            marks(Shift::Raised, text, is_enclosed)
                .map_or(text.into(), |(before, after)| format!("{before}{text}{after}"))
        };
        let cases = ["99", "-3", "n+1", "(a)", "1,2", "[1]", "®", "*", "th"].map(|text| raised(text, false));
        assert_eq!(cases, ["^99", "^-3", "^(n+1)", "^(a)", "^(1,2)", "[1]", "®", "*", "th"]);
        assert_eq!(raised("14", true), "^(14)");
    }
}
