//! Property tests: whatever facts a page sends, no view of them panics.

use std::rc::Rc;

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Map, Value, json};

use crate::{
    describe,
    facts::flag,
    markdown::markdown,
    outline::{Style, outline},
    report::{Cause, report},
    rows::{
        List,
        pager::pager,
        rows,
        sequence::{Sequence, Trust},
    },
    search,
    tree::Doc,
    view::{self, Listing},
};

const TAGS: &str =
    "div a button input select textarea label table tr td th ul ol li h1 pre code img iframe dialog dl dt";
const NAMES: &str = "role type colspan rowspan start aria-level aria-rowcount aria-colindex aria-label url alt icon \
    class aria-rowindex aria-colcount aria-posinset aria-setsize rel";
const VALUES: &str = "row grid cell columnheader list listitem main next pager comment heading checkbox password 0 -1 3 99999999999 18446744073709551615 漢\u{1b}\"";

fn words(all: &'static str) -> impl Strategy<Value = &'static str> {
    select(all.split(' ').collect::<Vec<_>>())
}

fn extra() -> impl Strategy<Value = Value> {
    let links = || vec(0..45usize, 0..2);
    (vec((words(NAMES), words(VALUES)), 0..3), links(), links(), 0..45usize, any::<Option<String>>()).prop_map(
        |(attributes, labels, by, control, value)| {
            let attributes: Map<_, _> =
                attributes.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            let (shift, marker) = ([Some("raised"), None, None, None][control % 4], (control % 7 == 0).then_some("1."));
            json!({ "shift": shift, "marker": marker, "a": attributes, "labels": labels, "by": by, "for": control, "value": value })
        },
    )
}

/// A sound tree, with links and states that make no sense.
fn facts() -> impl Strategy<Value = String> {
    let flags =
        prop_oneof![any::<u32>(), any::<u32>().prop_map(|all| all & !(flag::UNSEEN | flag::HIDDEN | flag::FADED))];
    let node = (
        0..3usize,
        prop_oneof![words(TAGS).prop_map(String::from), "[0-9]|[a-z ]{80,300}", any::<String>()],
        flags,
        extra(),
    );
    (vec(node, 0..40), any::<Option<u8>>(), any::<[i64; 3]>()).prop_map(|(list, modal, scroll)| {
        let (mut nodes, mut strings, mut extras, mut open) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, (up, string, flags, extra)) in (0..).zip(list) {
            open.truncate(open.len().saturating_sub(up).max(1));
            nodes.extend([open.last().copied().unwrap_or(-1), index, flags as i32, index]);
            open.push(index);
            strings.push(string);
            extras.push(extra);
        }
        let places = Vec::from_iter((0..strings.len()).map(|index| json!([index, index % 2 * 50, scroll[index % 3] % 99, 20])));
        json!({ "places": places, "isArticle": modal.is_some(), "nodes": nodes, "strings": strings, "extras": extras, "modal": modal, "scroll": scroll }).to_string()
    })
}

/// Gives the observation, if the facts are taken.
fn look(json: &str) -> Option<String> {
    let doc = Doc::new(serde_json::from_str(json).ok()?, Default::default(), Rc::default())?;
    let lines = outline(&doc, None, Style { hover_hints: true, brief: false });
    for node in doc.root().into_iter().flat_map(|root| root.subtree()).take(40) {
        let cause = Cause { is_new_document: node.index % 3 == 0, ..Cause::default() };
        report(&lines, &outline(&doc, Some(node), Style { hover_hints: false, brief: true }), cause);
        search::near(&doc, vec![node], &node.text());
        markdown(&doc, Some(node));
        rows(node);
        let (mut list, root) = List::around(node);
        let mut sequence = Sequence::default();
        for trust in [Trust::Fresh, Trust::AtRest, Trust::Blind] {
            sequence.join(list.window(root, true), node.index as f64 * trust as u8 as f64, trust);
        }
        sequence.rows_to_come();
        pager(root, list.sample(root));
        describe::describe(node).map(|described| describe::find(&doc, &described));
    }
    markdown(&doc, None);
    List::largest(&doc);
    view::find(view::interactive(lines.clone()), "a");
    Some(Listing::new(lines).portion("", 0, 500, |next| next.to_string()).text)
}

proptest! {
    #[test]
    fn any_tree_is_shown_without_control_characters(json in facts()) {
        let text = look(&json).unwrap();
        prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }

    #[test]
    fn numbers_that_make_no_tree_are_refused(nodes in vec(-2..6i32, 0..40)) {
        let is_orphan = nodes.len() >= 4 && nodes[0] >= 0;
        let seen = look(&json!({ "nodes": nodes, "strings": ["div", "a", "td"], "extras": [{}, {}] }).to_string());
        prop_assert!(!is_orphan || seen.is_none());
    }

    #[test]
    fn facts_that_are_cut_short_are_refused(json in facts(), at: prop::sample::Index) {
        prop_assert!(look(&String::from_utf8_lossy(&json.as_bytes()[..at.index(json.len())])).is_none());
    }
}

#[test]
fn a_tree_that_is_too_deep_is_refused() {
    let chain = |depth: i32| {
        let nodes: Vec<_> = (0..depth).flat_map(|index| [index - 1, 0, 2, -1]).collect();
        look(&json!({ "nodes": nodes, "strings": ["div"] }).to_string())
    };
    assert!(chain(400).is_some() && chain(100_000).is_none());
}
