//! Finding elements by what they show, and saying which one is meant.

use std::cell::LazyCell;

use bsk_api::text;

use crate::{
    emphasis::color_name,
    facts::flag,
    mask,
    tree::{Doc, Node},
};

const MAX_ANCHORS: usize = 200;
/// The most text that a field has around it, with its label and its help.
const MAX_FIELD_TEXT: usize = 200;
const MAX_ALIKE: usize = 4;
const MIN_LIKENESS: f64 = 0.4;

fn shown_elements(doc: &Doc) -> impl Iterator<Item = Node<'_>> {
    doc.all_nodes().filter(|node| !node.has(flag::TEXT) && node.is_shown())
}

/// The nodes that pass the strictest of `tests` that any passes.
fn best<'a>(named: &[(Node<'a>, String)], tests: &[&dyn Fn(&str) -> bool]) -> Vec<Node<'a>> {
    let passing = |test: &&dyn Fn(&str) -> bool| {
        named.iter().filter(|(_, name)| test(name)).map(|(node, _)| *node).collect::<Vec<_>>()
    };
    tests.iter().map(passing).find(|nodes| !nodes.is_empty()).unwrap_or_default()
}

pub fn by_role<'a>(doc: &'a Doc, role: &str, name: Option<&str>) -> Vec<Node<'a>> {
    let nodes = shown_elements(doc).filter(|node| {
        node.role() == role
            || (matches!(role, "checkbox" | "switch") && node.role().is_empty() && node.is_on().is_some())
            || node.control_role().or_else(|| node.behaviour(true)) == Some(role)
    });
    let Some(wanted) = name.map(text::squash) else { return nodes.collect() };
    let lower = wanted.to_lowercase();
    let name_of = |node: Node| {
        let filled = |name: String| Some(name).filter(|name| !name.is_empty());
        filled(node.name()).or_else(|| filled(node.text())).or_else(|| node.words_nearby()).unwrap_or_default()
    };
    let names = |node: Node<'a>| [(node, name_of(node))].into_iter().chain(marked_name(node).map(|name| (node, name)));
    let mut found = best(
        &Vec::from_iter(nodes.flat_map(names)),
        &[&|name| name == wanted, &|name| name.to_lowercase() == lower, &|name| has_words(name, &lower)],
    );
    found.dedup();
    found
}

/// The name as it is printed, if it may have marks for raised or struck parts.
fn marked_name(node: Node) -> Option<String> {
    let mut parts = node.nodes(&node.extra().labels).chain([node]).flat_map(|own| own.subtree().take(100));
    parts.any(|part| part.has(flag::STRUCK) || part.extra().shift.is_some()).then(|| node.written_name())
}

/// Whether a text has these words, which are in lower case, and not just as a part of longer ones.
pub fn has_words(text: &str, lower: &str) -> bool {
    let text = text.to_lowercase();
    let is_edge = |c: Option<char>| !c.is_some_and(|c| c.is_ascii_alphanumeric());
    text.match_indices(lower)
        .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + lower.len()..].chars().next()))
}

/// Everything that an observation prints to say which element it is.
fn names_of(node: Node) -> Vec<String> {
    let name = node.name();
    let nearby = (name.is_empty() && node.is_field()).then(|| node.words_nearby()).flatten();
    let hints = [
        node.filled("title"),
        node.filled("placeholder"),
        node.icon().filter(|_| !node.has(flag::HAS_TEXT)),
        node.extra().color.as_deref().and_then(color_name),
    ];
    [name]
        .into_iter()
        .chain(marked_name(node))
        .chain(nearby)
        .chain(hints.into_iter().flatten().map(text::squash))
        .collect()
}

fn named<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<(Node<'a>, String)> {
    nodes.flat_map(|node| names_of(node).into_iter().map(move |name| (node, name))).collect()
}

fn has_name(node: &Node) -> bool {
    let is_labelled = || ["aria-label", "title", "alt"].into_iter().any(|name| node.filled(name).is_some());
    node.control_role().is_some()
        || (node.subtree().len() < 100 && node.is_thing())
        || is_labelled()
        || node.attribute("icon").is_some()
}

/// The innermost elements that show the text or have it as their name.
fn showing<'a>(doc: &'a Doc, wanted: &str) -> Vec<Node<'a>> {
    // An observation ends a name that it cuts short with an ellipsis.
    let wanted = &text::squash(wanted);
    let (lower, start) = (wanted.to_lowercase(), wanted.strip_suffix('…').filter(|start| !start.is_empty()));
    let shown_text = |node: Node<'a>| match node.tag() {
        "input" if node.role() == "button" => Some((node, node.name())),
        _ if node.text_size() <= wanted.len() * 2 + 100 => node.has(flag::HAS_TEXT).then(|| (node, node.text())),
        _ => {
            node.children().any(|child| child.has(flag::TEXT) && child.has(flag::HAS_TEXT)).then(|| (node, node.text()))
        }
    };
    let whole: [&dyn Fn(&str) -> bool; 2] = [&|text| text == wanted, &|text| text.to_lowercase() == lower];
    let part = |text: &str| has_words(text, &lower) || start.is_some_and(|start| text.starts_with(start));
    let as_printed = |(node, text): (Node<'a>, String)| {
        [(node, text)].into_iter().chain(node.written_text().map(|text| (node, text)))
    };
    let texts: Vec<_> = shown_elements(doc).filter_map(shown_text).flat_map(as_printed).collect();
    let names = LazyCell::new(|| named(shown_elements(doc).filter(has_name)));
    let tiers: [&dyn Fn() -> Vec<Node<'a>>; 4] =
        [&|| best(&texts, &whole), &|| best(&names, &whole), &|| best(&texts, &[&part]), &|| best(&names, &[&part])];
    let mut nodes = tiers.into_iter().map(|tier| tier()).find(|nodes| !nodes.is_empty()).unwrap_or_default();
    nodes.dedup();
    innermost(&nodes)
}

/// Of nodes in page order, those that hold none of the others.
fn innermost<'a>(nodes: &[Node<'a>]) -> Vec<Node<'a>> {
    let is_innermost = |(index, node): &(usize, &Node)| nodes.get(index + 1).is_none_or(|next| !node.contains(*next));
    nodes.iter().enumerate().filter(is_innermost).map(|(_, node)| *node).collect()
}

/// Those that pass, or all of them if none does.
fn preferring<'a>(nodes: Vec<Node<'a>>, test: impl Fn(&Node<'a>) -> bool) -> Vec<Node<'a>> {
    if nodes.iter().any(&test) { nodes.into_iter().filter(test).collect() } else { nodes }
}

/// What a modal blocks counts only if there is nothing else.
pub fn within_reach(nodes: Vec<Node>) -> Vec<Node> {
    preferring(nodes, |node| {
        let is_over = |modal: Node| node.lineage().any(|outer| outer.has(flag::ON_TOP) && !outer.contains(modal));
        node.doc.modal().is_none_or(|modal| modal.contains(*node) || is_over(modal))
    })
}

/// The controls that show the text or have it as their name, or else the innermost elements that do.
pub fn by_text<'a>(doc: &'a Doc, wanted: &str) -> Vec<Node<'a>> {
    let control = |node: Node<'a>| node.lineage().find(|outer| outer.control_role().is_some()).unwrap_or(node);
    let mut found: Vec<_> = showing(doc, wanted).into_iter().map(control).collect();
    found.dedup();
    found
}

/// The ones that can be used, if any of them can. A heading often repeats the words of its button.
pub fn usable(nodes: Vec<Node>) -> Vec<Node> {
    preferring(within_reach(nodes), |node| node.tag() == "label" || node.lineage().take(3).any(Node::is_control))
}

/// The fields with this name, label or placeholder.
pub fn fields_by_text<'a>(doc: &'a Doc, wanted: &str) -> Vec<Node<'a>> {
    let (wanted, fields) = (text::squash(wanted), named(shown_elements(doc).filter(|node| node.is_field())));
    let bare = |name: &str| name.trim_end_matches([':', '*', ' ']).to_lowercase();
    let mut found = best(&fields, &[&|name| name == wanted, &|name| bare(name) == bare(&wanted)]);
    found.dedup();
    innermost(&found)
}

/// Those of `nodes` that are in the same row, card or field as a text.
pub fn near<'a>(doc: &'a Doc, nodes: Vec<Node<'a>>, text: &str) -> Vec<Node<'a>> {
    let holds_it = |node: &Node| node.is_field() && node.value().is_some_and(|value| value.trim() == text.trim());
    let anchors = showing(doc, text).into_iter().chain(shown_elements(doc).filter(holds_it)).take(MAX_ANCHORS);
    let found: Vec<_> = anchors.map(|anchor| nearest(anchor, &nodes)).collect();
    // The same words in a title or a filter box have the whole page around them, and count only if no others do.
    let are_close = found.iter().any(|(is_close, own)| *is_close && !own.is_empty());
    let chosen: Vec<_> =
        found.into_iter().filter(|(is_close, _)| *is_close == are_close).flat_map(|own| own.1).collect();
    nodes.into_iter().filter(|node| chosen.contains(node)).collect()
}

/// The nodes in the smallest part around `anchor` that has any, and whether that part is a record or as small as one.
fn nearest<'a>(anchor: Node<'a>, nodes: &[Node<'a>]) -> (bool, Vec<Node<'a>>) {
    let mut passed: Option<Node> = None;
    for part in anchor.lineage() {
        let mut inside: Vec<_> = nodes.iter().copied().filter(|node| part.contains(*node)).collect();
        // A row without such a control must not lend its neighbour's. A grid's pinned columns are rows of their own.
        if let Some(own) = passed {
            let is_same_row =
                |other: Node| own.role() == "row" && own.extra().key.is_some() && other.extra().key == own.extra().key;
            let is_rival = |other: Node| {
                other.is_record() && other.tag() == own.tag() && !other.contains(own) && !is_same_row(other)
            };
            inside.retain(|node| !node.lineage().take_while(|outer| *outer != part).any(is_rival));
        }
        if inside.len() > 1 && !part.is_record() {
            // In a plain run of labels and fields, a label's field is the next one.
            let next = inside.iter().copied().find(|node| node.index > anchor.index).filter(|next| next.is_field());
            let between =
                |next: &Node| (anchor.index + anchor.subtree().len()..next.index).filter_map(|at| anchor.doc.node(at));
            inside = next.filter(|next| !between(next).any(Node::is_words)).map_or(inside, |next| vec![next]);
        }
        if !inside.is_empty() {
            return (part.is_record() || part.text_size() <= MAX_FIELD_TEXT, inside);
        }
        let is_row =
            part.is_declared_record() || (part.is_record() && !part.is_in_a_row() && part.pieces().count() > 1);
        passed = Some(part).filter(|_| is_row).or(passed);
    }
    (false, Vec::new())
}

/// The few controls whose names are most like a text that matched nothing.
pub fn most_alike<'a>(doc: &'a Doc, role: Option<&str>, wanted: &str) -> Vec<Node<'a>> {
    let wanted = text::clip(&text::squash(wanted), 100).to_lowercase();
    let likeness = |node: Node<'a>| {
        let of_name = |name: &String| {
            let name = text::clip(name, 100).to_lowercase();
            let is_part = name.len() > 2 && (name.contains(&wanted) || wanted.contains(&name));
            strsim::sorensen_dice(&name, &wanted).max(if is_part { MIN_LIKENESS } else { 0.0 })
        };
        let bonus = if role.is_some() && node.control_role() == role { MIN_LIKENESS } else { 0.0 };
        (names_of(node).iter().map(of_name).fold(0.0, f64::max) + bonus, node)
    };
    let controls = within_reach(shown_elements(doc).filter(|node| node.is_control() && has_name(node)).collect());
    let mut scored: Vec<_> = controls.into_iter().map(likeness).filter(|(score, _)| *score >= MIN_LIKENESS).collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().take(MAX_ALIKE).map(|(_, node)| node).collect()
}

/// An element with its ref, and with the row or the dialog that it is in.
pub fn mention_in_context(node: Node) -> String {
    let is_context = |outer: &Node| {
        let is_record = outer.is_record() && outer.text_size() > node.text_size();
        is_record || matches!(outer.role(), "row" | "dialog" | "alertdialog") || node.doc.modal() == Some(*outer)
    };
    match node.lineage().skip(1).find(is_context) {
        Some(outer) => format!("{} in {}", node.mention(), text::quote(&mask::cards(&text::clip(&outer.text(), 80)))),
        None => node.mention(),
    }
}

/// The text that each frame shows, and that of each editor.
pub fn shown_texts(doc: &Doc) -> Vec<String> {
    let editors = doc.all_nodes().filter(|node| node.has(flag::EDITABLE) && node.is_seen()).filter_map(Node::value);
    let frames = doc.docs().into_iter().filter_map(Doc::root);
    frames
        .flat_map(|root| [root.text()].into_iter().chain(root.written_text()))
        .chain(editors.map(|all| text::squash(&all)))
        .collect()
}

pub fn focused_control(doc: &Doc) -> Option<Node<'_>> {
    let focused = doc.all_nodes().filter(|node| node.has(flag::FOCUSED) && node.control_role().is_some());
    focused.last().filter(|node| node.is_shown())
}
