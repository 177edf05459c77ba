//! The options of a list that a page draws itself, with ARIA roles or without.

use std::collections::{HashMap, HashSet};

use bsk_api::{Ref, text};

use crate::{
    emphasis::is_tick,
    facts::flag,
    search::{by_text, has_words},
    tree::{Doc, Node},
};

/// How far around a widget its chosen value may be shown.
const WIDGET_LEVELS: usize = 4;
const MAX_AROUND: usize = 2000;

#[derive(Clone)]
pub struct Choice {
    pub reference: Ref,
    pub label: String,
    /// Its first text, which a description may follow.
    pub lead: String,
    pub is_disabled: bool,
    /// It is chosen, so a click might turn it off.
    pub is_ticked: bool,
}

fn has_option_role(node: Node) -> bool {
    matches!(node.role(), "option" | "menuitem" | "menuitemradio" | "menuitemcheckbox" | "treeitem")
}

/// Whether it is a plain button with a menu, which need not show what was chosen from that.
pub fn is_menu_button(widget: Node) -> bool {
    widget.role() == "button" && widget.attribute("aria-haspopup") != Some("listbox")
}

pub fn takes_several(option: Node) -> bool {
    option.lineage().any(|outer| outer.is_true("aria-multiselectable"))
}

impl Choice {
    pub fn of(node: Node) -> Choice {
        let has_tick =
            |inner: Node| inner.is_checked() || (inner.is_seen() && inner.attribute("icon").is_some_and(is_tick));
        Choice {
            reference: node.reference(),
            label: Some(node.text()).filter(|text| !text.is_empty()).unwrap_or_else(|| node.name()),
            lead: node.pieces().next().map(|piece| text::squash(piece.string())).unwrap_or_default(),
            is_disabled: node.has(flag::DISABLED) || node.is_true("aria-disabled"),
            // In a list for one value, `aria-selected` often follows the pointer.
            is_ticked: (takes_several(node) && node.is_true("aria-selected")) || node.subtree().any(has_tick),
        }
    }

    pub fn is_named(&self, wanted: &str) -> bool {
        [&self.label, &self.lead].into_iter().any(|own| own.to_lowercase() == text::squash(wanted).to_lowercase())
    }
}

/// The option with this label, or else the only one that has these words.
pub fn pick<'a>(options: &'a [Choice], wanted: &str) -> Option<&'a Choice> {
    let lower = text::squash(wanted).to_lowercase();
    let exact =
        options.iter().find(|own| own.label == wanted).or_else(|| options.iter().find(|own| own.is_named(wanted)));
    exact.or_else(|| match Vec::from_iter(options.iter().filter(|own| has_words(&own.label, &lower)))[..] {
        [only] => Some(only),
        _ => None,
    })
}

fn candidates<'a>(doc: &'a Doc, wanted: &[String]) -> Vec<Node<'a>> {
    let controls = doc.all_nodes().filter(|node| node.has(flag::HAS_TEXT) && node.is_seen() && node.is_control());
    let mut all: Vec<_> = controls.filter(|node| !node.has(flag::TEXT)).collect();
    for named in wanted.iter().flat_map(|text| by_text(doc, text)) {
        all.extend(
            (!all
                .iter()
                .any(|known| *known == named || (known.contains(named) && known.text_size() == named.text_size())))
            .then_some(named),
        );
    }
    all
}

/// What cannot belong to the widget's list, since it is there while that is closed.
#[derive(Default)]
pub struct Closed {
    refs: HashSet<Ref>,
    /// How often each text was there. Lookalikes that a page draws anew get new refs, and are no options for that.
    texts: HashMap<String, usize>,
}

fn tally(nodes: &[Node]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    nodes.iter().for_each(|node| *counts.entry(node.text()).or_default() += 1);
    counts
}

pub fn while_closed(doc: &Doc, widget: Option<Node>, wanted: &[String]) -> Closed {
    let says_open =
        widget.is_some_and(|own| own.subtree().chain(own.lineage().take(3)).any(|node| node.is_true("aria-expanded")));
    let is_its_option = |node: &Node| {
        has_option_role(*node)
            && widget.is_some_and(|own| own.contains(*node) || (says_open && node.role() == "option"))
    };
    let mut nodes = candidates(doc, wanted);
    nodes.retain(|node| !node.lineage().take(4).any(|own| is_its_option(&own)));
    let fields = doc.all_nodes().filter(|node| node.is_field() && node.is_shown());
    Closed { texts: tally(&nodes), refs: nodes.into_iter().chain(fields).map(Node::reference).collect() }
}

/// Of the nodes that have come since the list was closed, those that are its options, the nearest to the widget first.
pub fn offered<'a>(doc: &'a Doc, widget: Option<Node<'a>>, wanted: &[String], closed: &Closed) -> Vec<Node<'a>> {
    let mut new = candidates(doc, wanted);
    let now = tally(&new);
    let is_more = |node: Node| closed.texts.get(&node.text()) < now.get(&node.text());
    new.retain(|node| {
        !closed.refs.contains(&node.reference()) && !node.is_field() && (has_option_role(*node) || is_more(*node))
    });
    if new.iter().any(|node| has_option_role(*node)) {
        new.retain(|node| has_option_role(*node));
    }
    // A list lies in its widget, or at the end of the page.
    let around = widget.and_then(|own| own.lineage().take(WIDGET_LEVELS).filter(|outer| outer.tag() != "body").last());
    let list = around.filter(|around| new.iter().any(|node| around.contains(*node)));
    let list = list.or_else(|| new.last()?.lineage().nth(2));
    new.sort_by_key(|node| !list.is_some_and(|list| list.contains(*node)));
    // A part of an option is not another one, and what holds several is the list.
    let holds_several =
        |node: Node| new.iter().filter(|inner| **inner != node && node.contains(**inner)).nth(1).is_some();
    let options: Vec<_> = new.iter().copied().filter(|node| has_option_role(*node) || !holds_several(*node)).collect();
    let is_part =
        |node: &Node| !has_option_role(*node) && options.iter().any(|outer| outer != node && outer.contains(*node));
    options.iter().copied().filter(|node| !is_part(node)).collect()
}

/// Whether the focus is in a text field of the widget's own, and not in some other field of the form.
pub fn has_search_focus(doc: &Doc, widget: Option<Node>, closed: &Closed) -> bool {
    let is_its_own =
        |node: Node| widget.is_some_and(|own| own.contains(node)) || !closed.refs.contains(&node.reference());
    let takes_text = |node: Node| {
        node.tag() == "input" && node.is_field() && !node.is_toggle() && node.attribute("readonly").is_none()
    };
    doc.all_nodes().any(|node| node.has(flag::FOCUSED) && takes_text(node) && is_its_own(node))
}

/// Whether these are a list, and not just the tag of a value that was chosen.
pub fn is_list(offered: &[Node]) -> bool {
    offered.len() > 1 || offered.iter().any(|node| has_option_role(*node))
}

/// Whether a list that can be closed is open. The chosen values' tags are new too, but have no role.
pub fn is_open(widget: Option<Node>, offered: &[Node]) -> bool {
    let is_permanent = widget.is_some_and(|own| own.role() == "listbox");
    // The widget may be known by the search field inside it.
    let combobox = widget.and_then(|own| own.lineage().take(WIDGET_LEVELS).find(|outer| outer.role() == "combobox"));
    let expanded = [widget, combobox].into_iter().flatten().find_map(|own| own.attribute("aria-expanded"));
    let (says_closed, says_open) = (expanded == Some("false"), expanded == Some("true"));
    !is_permanent && !says_closed && offered.iter().any(|node| says_open || has_option_role(*node))
}

/// The part around a widget in which it may show its value: small, and without another widget.
fn surroundings(widget: Node<'_>) -> Node<'_> {
    let is_other = |node: Node| node.role() == "combobox" && !node.contains(widget) && !widget.contains(node);
    let is_its_own = |outer: &Node| outer.tag() != "body" && !outer.subtree().take(MAX_AROUND).any(is_other);
    widget.lineage().take(WIDGET_LEVELS).take_while(is_its_own).last().unwrap_or(widget)
}

/// Whether a closed widget shows these words.
pub fn holds(widget: Node, words: &str) -> bool {
    has_words(&surroundings(widget).text(), &text::squash(words).to_lowercase())
}

/// Whether a widget shows a label as its value. One that has been drawn anew may be anywhere in the page.
pub fn is_shown(doc: &Doc, widget: Option<Node>, choice: &Choice) -> bool {
    let nodes: Vec<_> = widget.map_or_else(|| doc.all_nodes().collect(), |own| surroundings(own).subtree().collect());
    let label = choice.label.to_lowercase();
    let is_option = |node: &Node| has_option_role(*node) || node.extra().reference == Some(choice.reference.0);
    // The value may be the option without its description.
    let agrees = |shown: &str| {
        let shown = text::squash(shown).to_lowercase();
        has_words(&shown, &label)
            || shown == choice.lead.to_lowercase()
            || (label.starts_with(&shown) && has_words(&label, &shown) && !shown.is_empty())
    };
    nodes.into_iter().any(|node| match node.lineage().take(4).find(is_option) {
        Some(option) => option.is_chosen() && agrees(&option.text()),
        None => node.value().is_some_and(|value| agrees(&value)) || (node.is_words() && agrees(node.string())),
    })
}
