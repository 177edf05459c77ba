//! Describing an element as a person would, and finding it again by that. Ids and places play no part.

use bsk_api::{text, trace::Described};

use crate::{
    facts::flag,
    mask,
    tree::{Doc, Node},
};

const MAX_TEXT_CHARS: usize = 100;
/// More text than this is a part of the page, not something to click.
const MAX_PLAIN_TARGET: usize = 200;

fn tidy(words: &str) -> Option<String> {
    let words: String = mask::cards(&text::squash(words)).chars().take(MAX_TEXT_CHARS).collect();
    Some(words.trim_end().to_string()).filter(|words| !words.is_empty())
}

fn is_same(one: &str, other: &str) -> bool {
    let fold = |words: &str| text::squash(words).trim_end_matches([':', '*', ' ']).to_lowercase();
    fold(one) == fold(other)
}

fn name_of(node: Node) -> Option<String> {
    tidy(&node.name()).or_else(|| node.icon().and_then(tidy))
}

fn is_row(node: &Node) -> bool {
    matches!(node.role(), "row" | "listitem")
}

/// The text that comes last before it, unless another control stands in between.
fn text_before(node: Node) -> Option<String> {
    let row = node.lineage().find(is_row);
    let earlier = (0..node.index)
        .rev()
        .filter_map(|index| node.doc.node(index))
        .take_while(|each| row.is_none_or(|row| row.contains(*each)));
    let mut before = earlier.take_while(|each| each.control_role().is_none() || each.contains(node));
    before.find(|each| each.is_words()).and_then(|words| tidy(words.string()))
}

/// The texts of the largest part around it that holds none of its rivals. That is never more than its row.
fn texts_around<'a>(node: Node<'a>, rivals: &[Node<'a>]) -> Vec<String> {
    let place = rivals.iter().position(|rival| *rival == node).unwrap_or(0);
    let neighbours: Vec<_> =
        [place.wrapping_sub(1), place + 1].into_iter().filter_map(|index| rivals.get(index)).collect();
    let mut part = node;
    for outer in node.lineage().skip(1).take_while(|outer| !neighbours.iter().any(|rival| outer.contains(**rival))) {
        part = outer;
        if is_row(&outer) {
            break;
        }
    }
    part.subtree()
        .filter(|each| each.is_words() && !node.contains(*each))
        .filter_map(|words| tidy(words.string()))
        .collect()
}

/// The elements of the described kind and name, in page order.
fn namesakes<'a>(doc: &'a Doc, wanted: &Described) -> Vec<Node<'a>> {
    let is_kind = |node: &Node| match &wanted.role {
        Some(role) => node.control_role().unwrap_or(node.role()) == role,
        None => {
            !node.has(flag::TEXT)
                && node.text_size() <= MAX_PLAIN_TARGET
                && (wanted.name.is_some() || node.tag() == wanted.tag)
        }
    };
    let roots = doc.docs().into_iter().filter_map(|doc| doc.modal().or(doc.root()));
    // A row's buttons often show only under the pointer.
    let kind: Vec<_> = roots
        .flat_map(Node::subtree)
        .filter(|node| node.is_shown() || !node.has(flag::UNSEEN | flag::HIDDEN))
        .filter(is_kind)
        .collect();
    let having = |nodes: &[Node<'a>], wanted: &Option<String>, own: &dyn Fn(Node) -> Option<String>| -> Vec<Node<'a>> {
        let has =
            |node: &&Node<'a>| own(**node).zip(wanted.as_ref()).is_some_and(|(own, wanted)| is_same(&own, wanted));
        nodes.iter().filter(has).copied().collect()
    };
    let attribute = |name| move |node: Node| node.attribute(name).and_then(tidy);
    let mut named = match wanted.name {
        Some(_) => having(&kind, &wanted.name, &name_of),
        None => kind.iter().copied().filter(|node| name_of(*node).is_none()).collect(),
    };
    // A text field is still the same one under a reworded label. A radio button shares its `name` with its rivals.
    if named.is_empty() && matches!(wanted.role.as_deref(), Some("textbox" | "searchbox" | "combobox" | "spinbutton")) {
        named = having(&kind, &wanted.name_attr, &attribute("name"));
    }
    for (wanted, name) in [(&wanted.name_attr, "name"), (&wanted.placeholder, "placeholder")] {
        named = Some(having(&named, wanted, &attribute(name))).filter(|narrowed| !narrowed.is_empty()).unwrap_or(named);
    }
    let is_innermost = |(index, node): &(usize, &Node)| named.get(index + 1).is_none_or(|next| !node.contains(*next));
    named.iter().enumerate().filter(is_innermost).map(|(_, node)| *node).collect()
}

pub fn find<'a>(doc: &'a Doc, wanted: &Described) -> Vec<Node<'a>> {
    let rivals = namesakes(doc, wanted);
    let Some(label) = &wanted.nearby_label else { return rivals };
    let is_near = |node: &Node<'a>| {
        text_before(*node).into_iter().chain(texts_around(*node, &rivals)).any(|own| is_same(&own, label))
    };
    rivals.iter().copied().filter(is_near).collect()
}

/// Gives none for a press on the page's background.
pub fn describe(picked: Node) -> Option<Described> {
    let is_clickable = |node: &Node| node.has(flag::POINTER) && node.text_size() <= MAX_PLAIN_TARGET;
    let node = picked
        .lineage()
        .find(|node| node.control_role().is_some())
        .or(picked.lineage().find(is_clickable))
        .unwrap_or(picked);
    let is_plain = node.control_role().is_none();
    if is_plain
        && (node.text_size() > MAX_PLAIN_TARGET
            || node.has(flag::HOLDS_CONTROL) && !is_clickable(&node)
            || matches!(node.tag(), "html" | "body"))
    {
        return None;
    }
    let mut described = Described {
        role: node
            .control_role()
            .or(Some(node.role()))
            .filter(|role| !role.is_empty() && !node.is_cell() && !is_row(&node))
            .map(Into::into),
        name: name_of(node),
        tag: node.tag().into(),
        name_attr: node.attribute("name").and_then(tidy),
        placeholder: node.attribute("placeholder").and_then(tidy),
        nearby_label: None,
    };
    let rivals = namesakes(node.doc, &described);
    let is_it = |found: &[Node]| matches!(found, [only] if node.contains(*only));
    let row = node.lineage().skip(1).find(is_row).filter(|row| row.role() == "row");
    // The only "Delete" of a table is another record's on another day.
    if is_it(&rivals) && described.name.is_some() && (row.is_none() || node.role() != "button") {
        return Some(described);
    }
    let mut labels: Vec<_> =
        text_before(node).filter(|_| row.is_none()).into_iter().chain(texts_around(node, &rivals)).take(20).collect();
    labels.sort_by_key(|label| !label.chars().any(char::is_alphabetic));
    let tells = |label: &&String| {
        is_it(&find(node.doc, &Described { nearby_label: Some((*label).clone()), ..described.clone() }))
    };
    described.nearby_label = labels.iter().find(tells).cloned();
    Some(described)
}
