//! The nodes that a target names, and those that it may have meant.

use bsk_api::Target;

use crate::{
    search,
    tree::{Doc, Node},
};

const MAX_NEAR_MISSES: usize = 5;
const MAX_ANCHORS: usize = 2;

/// The matches of any target but a ref. For a CSS selector, the walk must have been given it.
/// With `wants_field`, a field's name comes before other text.
pub fn matches<'a>(doc: &'a Doc, target: &Target, wants_field: bool) -> Vec<Node<'a>> {
    let unpruned = |target: &Target| match target {
        Target::Text(wanted) => Some(search::fields_by_text(doc, wanted))
            .filter(|fields| wants_field && !fields.is_empty())
            .unwrap_or_else(|| search::by_text(doc, wanted)),
        Target::Role { role, name } => search::by_role(doc, role, name.as_deref()),
        _ => doc.matching(),
    };
    let Target::Among { all, near, nth } = target else { return search::usable(unpruned(target)) };
    let nodes = search::within_reach(unpruned(all));
    let nodes = near.as_ref().map_or(nodes.clone(), |text| search::near(doc, nodes, text));
    let nodes = if matches!(**all, Target::Css(_)) { nodes } else { search::usable(nodes) };
    nth.map_or(nodes.clone(), |nth| nodes.get(nth.wrapping_sub(1)).copied().into_iter().collect())
}

/// For a target that matches nothing: the row that it was to be near, then its other matches, or else similar names.
pub fn near_misses<'a>(doc: &'a Doc, target: &Target) -> Vec<Node<'a>> {
    let anchors = match target {
        Target::Among { near: Some(text), .. } => search::by_text(doc, text),
        _ => Vec::new(),
    };
    let nodes = match (matches(doc, target.unnarrowed(), false), target.unnarrowed()) {
        (nodes, _) if !nodes.is_empty() => nodes,
        (_, Target::Text(wanted)) => search::most_alike(doc, None, wanted),
        (_, Target::Role { role, name: Some(name) }) => search::most_alike(doc, Some(role), name),
        _ => Vec::new(),
    };
    anchors.into_iter().take(MAX_ANCHORS).chain(nodes).take(MAX_NEAR_MISSES).collect()
}
