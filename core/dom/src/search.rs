//! Finding elements by what they show, and saying which one is meant.

use bsk_api::text;

use crate::{
    facts::flag,
    mask,
    tree::{Doc, Node},
};

fn shown_elements(doc: &Doc) -> impl Iterator<Item = Node<'_>> {
    doc.all_nodes().filter(|node| !node.has(flag::TEXT) && node.is_shown())
}

/// The nodes that pass the strictest of `tests` that any passes.
fn best<'a>(named: Vec<(Node<'a>, String)>, tests: &[&dyn Fn(&str) -> bool]) -> Vec<Node<'a>> {
    let passing = |test: &&dyn Fn(&str) -> bool| {
        named.iter().filter(|(_, name)| test(name)).map(|(node, _)| *node).collect::<Vec<_>>()
    };
    tests.iter().map(passing).find(|nodes| !nodes.is_empty()).unwrap_or_default()
}

pub fn by_role<'a>(doc: &'a Doc, role: &str, name: Option<&str>) -> Vec<Node<'a>> {
    let nodes = shown_elements(doc).filter(|node| node.role() == role || node.control_role() == Some(role));
    let Some(wanted) = name.map(text::squash) else { return nodes.collect() };
    let name_of = |node: Node| Some(node.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| node.text());
    best(
        nodes.map(|node| (node, name_of(node))).collect(),
        &[&|name| name == wanted, &|name| name.to_lowercase() == wanted.to_lowercase()],
    )
}

/// The innermost elements that show the text, or the controls that those are in.
pub fn by_text<'a>(doc: &'a Doc, wanted: &str) -> Vec<Node<'a>> {
    let wanted = &text::squash(wanted);
    let lower = wanted.to_lowercase();
    let shown_text = |node: Node<'a>| match node.tag() {
        "input" if node.role() == "button" => Some((node, node.name())),
        _ if node.text_size() <= wanted.len() * 2 + 100 => node.has(flag::HAS_TEXT).then(|| (node, node.text())),
        _ => {
            node.children().any(|child| child.has(flag::TEXT) && child.has(flag::HAS_TEXT)).then(|| (node, node.text()))
        }
    };
    let has_words = |text: &str| {
        let text = text.to_lowercase();
        let is_edge = |c: Option<char>| !c.is_some_and(|c| c.is_ascii_alphanumeric());
        text.match_indices(&lower)
            .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + lower.len()..].chars().next()))
    };
    let nodes = best(
        shown_elements(doc).filter_map(shown_text).collect(),
        &[&|text| text == wanted, &|text| text.to_lowercase() == lower, &has_words],
    );
    let innermost =
        nodes.iter().enumerate().filter(|(index, node)| nodes.get(index + 1).is_none_or(|next| !node.contains(*next)));
    let mut found: Vec<_> = innermost
        .map(|(_, node)| node.lineage().find(|outer| outer.control_role().is_some()).unwrap_or(*node))
        .collect();
    found.dedup();
    found
}

/// An element with its ref, and with the row or the dialog that it is in.
pub fn mention_in_context(node: Node) -> String {
    let is_context = |outer: &Node| {
        matches!(outer.role(), "row" | "listitem" | "dialog" | "alertdialog") || node.doc.modal() == Some(*outer)
    };
    match node.lineage().skip(1).find(is_context) {
        Some(outer) => format!("{} in {}", node.mention(), text::quote(&mask::cards(&text::clip(&outer.text(), 80)))),
        None => node.mention(),
    }
}

/// The text that each frame shows, and that of each editor.
pub fn shown_texts(doc: &Doc) -> Vec<String> {
    let editors = doc.all_nodes().filter(|node| node.has(flag::EDITABLE) && node.is_seen()).filter_map(Node::value);
    doc.docs().into_iter().filter_map(Doc::root).map(Node::text).chain(editors.map(|all| text::squash(&all))).collect()
}

pub fn focused_control(doc: &Doc) -> Option<Node<'_>> {
    let focused = doc.all_nodes().filter(|node| node.has(flag::FOCUSED) && node.control_role().is_some());
    focused.last().filter(|node| node.is_shown())
}
