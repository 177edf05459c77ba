//! A ref names a thing, not a node. When its node has gone, the ref moves to the one node that is the same thing.
//!
//! A thing is known by its role and name, by the record that owns it, and by the view that it is in. What is not unique,
//! at the earlier look or now, is never matched, so no ref moves by position among lookalikes. A doubt leaves it stale.

mod records;
mod views;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
};

use self::{
    records::{Record, describe_records},
    views::Views,
};
use super::{Doc, Node};
use crate::facts::flag;

/// The refs of one document that are remembered. The oldest go first.
const MAX_KNOWN: usize = 50_000;

/// A bare number that jumps further is an id.
const MAX_COUNT_STEP: u64 = 20;

/// What each ref of one document stood for when it was last seen.
#[derive(Default)]
pub struct Known(BTreeMap<u32, Identity>);

#[derive(Clone)]
pub struct Identity {
    /// By its record's key, by all its record's text, and by that text without what may change. None where another thing
    /// has the same.
    prints: [Option<u64>; 3],
    record: Option<Rc<Record>>,
    /// For a thing of a form: what the page had put in the form's fields, by their labels.
    values: Option<Rc<HashMap<u64, u64>>>,
    /// A dialog that has closed asks about something else when it opens again, though it may read the same.
    is_in_dialog: bool,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A text without its count, as in `Inbox (3)`. None for one that is a count, such as `3`, `12:30` or `2 comments`.
fn without_count(text: &str) -> Option<&str> {
    let text = text.trim();
    let starts_with_digit = text.chars().find(|c| c.is_alphanumeric() || *c == '#').is_some_and(char::is_numeric);
    let is_long_number = text.split(|c: char| !c.is_numeric()).any(|digits| digits.len() > 3);
    if starts_with_digit && !is_long_number && text.split_whitespace().count() <= 3 {
        return None;
    }
    let counted = text.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    Some(counted.filter(|(_, count)| count.parse::<u32>().is_ok()).map_or(text, |(words, _)| words.trim_end()))
}

fn steady_words<'a>(node: Node<'a>) -> impl Iterator<Item = &'a str> {
    node.pieces().filter_map(|piece| without_count(piece.string()))
}

/// Whether one text at most has come, gone or changed, and a number only as a count does.
fn is_small_change(one: &[String], other: &[String]) -> bool {
    let head = one.iter().zip(other).take_while(|(own, other)| own == other).count();
    let tail = one[head..].iter().rev().zip(other[head..].iter().rev()).take_while(|(own, other)| own == other).count();
    match (&one[head..one.len() - tail], &other[head..other.len() - tail]) {
        ([was], [now]) => {
            was.parse::<i64>().ok().zip(now.parse().ok()).is_none_or(|(was, now)| was.abs_diff(now) <= MAX_COUNT_STEP)
        }
        (was, now) => was.len() + now.len() <= 1,
    }
}

/// What the page itself has put into the text fields outside its lists.
fn form_values(things: &[(Node, Vec<Node>)]) -> HashMap<u64, u64> {
    let is_given = |field: &Node| {
        matches!(field.tag(), "input" | "textarea") && field.role() == "textbox" && !field.extra().is_typed
    };
    let outside = things.iter().filter(|(_, around)| !around.iter().any(|record| record.is_declared_record()));
    let given = outside.map(|(thing, _)| *thing).filter(is_given);
    given
        .filter_map(|field| Some((label_of(field), hash(field.caption().filter(|value| !value.is_empty())?))))
        .collect()
}

impl Identity {
    /// Whether a thing with the same print of this kind is the same.
    fn admits(&self, other: &Identity, kind: usize) -> bool {
        if let (Some(one), Some(other)) = (&self.values, &other.values)
            && one.iter().any(|(label, value)| other.get(label).is_some_and(|now| now != value))
        {
            return false;
        }
        let (Some(one), Some(other)) = (&self.record, &other.record) else { return true };
        let are_keys_ids = !one.is_key_positional && !other.is_key_positional;
        let is_told = || one.whole == other.whole || one.telling.iter().any(|own| other.telling.contains(own));
        match kind {
            0 => (are_keys_ids && is_told()) || one.list == other.list,
            _ if are_keys_ids && one.key != other.key => false,
            1 => true,
            _ => is_small_change(&one.pieces, &other.pieces),
        }
    }
}

impl Known {
    pub(crate) fn remember(&mut self, reference: u32, identity: &Identity) {
        self.0.insert(reference, identity.clone());
        if self.0.len() > MAX_KNOWN {
            self.0.pop_first();
        }
    }

    /// Gives the nodes that take over a ref, and notes what each ref stands for now.
    pub(crate) fn recognise(&mut self, doc: &Doc, things: &HashMap<usize, Identity>) -> BTreeMap<usize, u32> {
        let own_ref = |index: usize| doc.node(index)?.extra().reference;
        let mut heirs = BTreeMap::new();
        let mut taken: HashSet<u32> = doc.refs().collect();
        for kind in 0..3 {
            let orphans = things.iter().filter(|(index, _)| own_ref(**index).is_none() && !heirs.contains_key(*index));
            let orphans: HashMap<_, _> = orphans.filter_map(|thing| Some((thing.1.prints[kind]?, thing))).collect();
            // The latest ref first, since that is the one which the agent was last shown.
            for (&reference, earlier) in self.0.iter().rev().take_while(|_| !orphans.is_empty()) {
                if let Some(&(&index, identity)) = earlier.prints[kind].and_then(|print| orphans.get(&print))
                    && earlier.admits(identity, kind)
                    && !heirs.contains_key(&index)
                    && taken.insert(reference)
                {
                    heirs.insert(index, reference);
                }
            }
        }
        // What was unique once and has had a lookalike since can no longer be told from that.
        let present: HashSet<_> = things.values().flat_map(|identity| identity.prints).flatten().collect();
        let doubled = doc.doubled.borrow();
        let has_rival = |earlier: &Identity| {
            earlier.prints.iter().flatten().any(|own| doubled.contains(own) || present.contains(own))
        };
        self.0.retain(|reference, earlier| taken.contains(reference) || !(earlier.is_in_dialog || has_rival(earlier)));
        for (&index, identity) in things {
            if let Some(reference) = own_ref(index).or(heirs.get(&index).copied()) {
                self.remember(reference, identity);
            }
        }
        heirs
    }
}

/// The identity of everything in a document that can have a ref, by its node's index.
pub fn identities(doc: &Doc) -> HashMap<usize, Identity> {
    let nodes = doc.root().into_iter().flat_map(Node::subtree);
    let things: Vec<_> =
        nodes.filter(|node| node.is_thing() || node.is_collection()).map(|thing| (thing, thing.records())).collect();
    let records = describe_records(things.iter().filter_map(|(_, records)| records.first().copied()));
    let (mut views, values) = (Views::new(doc), Rc::new(form_values(&things)));
    let identify = |(thing, around): &(Node, Vec<Node>)| {
        let record = around.first().and_then(|owner| records.get(&owner.index)).cloned();
        let is_all_of_it = around.first().is_some_and(|owner| owner.text_size() == thing.text_size());
        let label = (!is_all_of_it).then(|| label_of(*thing));
        let outer: Vec<_> = around.iter().skip(1).map(|outer| steady_words(*outer).next()).collect();
        let place = match around.last() {
            // A link leads to the same place from anywhere.
            _ if thing.has(flag::HREF) && thing.extra().key.is_some() && around.len() <= usize::from(is_all_of_it) => {
                thing.lineage().find(|outer| outer.is_menu()).map_or(0, |menu| hash(menu.attribute("aria-label")))
            }
            Some(outermost) => views.around(*outermost),
            None => hash((views.around(*thing), views.text_over(*thing))),
        };
        let base = hash((thing.tag(), thing.role(), label, outer, place));
        let prints = match &record {
            Some(own) => [own.key.map(u64::from), Some(own.whole), own.head].map(|part| Some(hash((base, part?)))),
            None => [None, Some(hash((base, thing.extra().key))), None],
        };
        let is_of_form =
            !values.is_empty() && !thing.has(flag::HREF) && !around.iter().any(|record| record.is_declared_record());
        let values = (is_of_form && !thing.lineage().any(Node::is_menu)).then(|| values.clone());
        let is_in_dialog = doc.modal().is_some_and(|modal| modal.contains(*thing));
        (thing.index, Identity { prints, record, values, is_in_dialog })
    };
    let mut all: HashMap<_, _> = things.iter().map(identify).collect();
    let mut seen = HashSet::new();
    let prints = all.values().flat_map(|identity| identity.prints).flatten();
    let doubled: HashSet<_> = prints.filter(|print| !seen.insert(*print)).collect();
    for print in all.values_mut().flat_map(|identity| &mut identity.prints) {
        print.take_if(|print| doubled.contains(print));
    }
    doc.doubled.replace(doubled);
    all
}

/// What a thing is called, leaving out what tells its state.
fn label_of(thing: Node) -> u64 {
    if thing.control_role().is_none() && thing.has_caret() {
        return 0;
    }
    if thing.is_collection() && !thing.is_thing() {
        return hash(thing.attribute("aria-label"));
    }
    if thing.is_cell() {
        return thing.attribute("aria-colindex").map_or_else(|| hash(thing.text()), hash);
    }
    let name =
        if thing.has(flag::HOLDS_CONTROL) && thing.control_role().is_none() { String::new() } else { thing.name() };
    if name.chars().any(char::is_alphanumeric) {
        return hash(without_count(&name).unwrap_or(&name));
    }
    let class = thing.extra().class.as_deref().and_then(|classes| classes.split(' ').next());
    let nearby = thing.is_field().then(|| thing.words_nearby()).flatten().filter(|_| thing.records().is_empty());
    hash((class, class.is_none().then(|| (thing.icon(), name)), &thing.extra().color, nearby))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_told_from_an_identifier() {
        for count in ["3", "(12)", "2 comments", "12:30", "$5.00"] {
            assert_eq!(without_count(count), None);
        }
        for identifier in ["#17", "Order 17", "1042", "2026-03-01", "Ada"] {
            assert_eq!(without_count(identifier), Some(identifier));
        }
        assert_eq!(without_count(" Inbox (3) "), Some("Inbox"));
    }
}
