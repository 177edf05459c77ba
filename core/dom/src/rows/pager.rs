//! The control that brings more of a list: "Next", "Load more", or the number of the next page.

use crate::{facts::flag, tree::Node};

const NEXT: [&str; 14] = [
    "next",
    "next page",
    "go to next page",
    "older",
    "older posts",
    "older entries",
    "weiter",
    "nächste",
    "suivant",
    "siguiente",
    "下一页",
    "下一頁",
    "다음",
    "次へ",
];
const PREVIOUS: [&str; 8] =
    ["previous", "prev", "previous page", "go to previous page", "newer", "上一页", "이전", "前へ"];
/// These may be followed by a noun or a count.
const MORE: [&str; 9] =
    ["load more", "show more", "see more", "view more", "more results", "加载更多", "查看更多", "더 보기", "더보기"];
const MAX_NAME_BYTES: usize = 40;
const MAX_TEXT_BETWEEN: usize = 400;

#[derive(Default)]
pub struct Pager<'a> {
    /// It may be disabled.
    pub next: Option<Node<'a>>,

    /// There are pages before this one.
    pub is_past_start: bool,
    /// The page says under the list that it is loading.
    pub is_loading: bool,
}

/// Its name in lower case, without arrows, counts and other marks.
fn words(control: Node) -> String {
    let name = control.name().to_lowercase();
    let words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    if name.len() > MAX_NAME_BYTES { String::new() } else { Vec::from_iter(words).join(" ") }
}

fn loads_more(control: Node) -> bool {
    let words = words(control);
    // One that has a state opens a text or a menu.
    control.attribute("aria-expanded").is_none()
        && control.attribute("aria-haspopup").is_none()
        && (MORE.iter().any(|start| words.starts_with(start)) || (words == "more" && control.has(flag::HREF)))
}

fn is_in_pager(node: Node) -> bool {
    let is_pager = |outer: Node| {
        let label = outer.attribute("aria-label").unwrap_or_default().to_lowercase();
        outer.is_called(&["pagination", "paginator", "paginate", "pager", "paging", "pages"]) || label.contains("pagin")
    };
    node.lineage().take(6).any(is_pager)
}

fn leads(control: Node, names: &[&str], relation: &str, arrows: &[&str]) -> bool {
    let is_marked =
        || control.lineage().take(2).any(|own| own.is_called(&[relation])) || arrows.contains(&&*control.text());
    control.attribute("rel").is_some_and(|own| own.split(' ').any(|word| word == relation))
        || names.contains(&&*words(control))
        || (is_in_pager(control) && is_marked())
}

fn is_next(control: Node) -> bool {
    leads(control, &NEXT, "next", &["›", ">", "→", "❯"])
}

pub fn is_enabled(control: Node) -> bool {
    let is_off = |own: Node| {
        own.has(flag::DISABLED | flag::INERT) || own.is_true("aria-disabled") || own.is_called(&["disabled"])
    };
    control.is_shown() && !control.lineage().take(2).any(is_off)
}

/// Whether an item of a list is no record, but holds the list's own control.
pub(super) fn is_only_pager(item: Node) -> bool {
    let is_pager = |inner: Node| inner.text_size() == item.text_size() && inner.is_control() && loads_more(inner);
    (1..=MAX_NAME_BYTES).contains(&item.text_size())
        && item.next_sibling().is_none_or(|next| !next.has(flag::ALIKE))
        && item.subtree().any(is_pager)
}

/// The number of the present page, and the control of the one after it, in a pager that has only numbers.
fn by_number<'a>(controls: &[Node<'a>], distance: impl Fn(&Node) -> usize) -> Option<(usize, Option<Node<'a>>)> {
    let number = |node: Node| (node.text_size() < 8).then(|| node.text().parse::<usize>().ok()).flatten();
    let numbered: Vec<_> =
        controls.iter().copied().filter(|control| number(*control).is_some() && is_in_pager(*control)).collect();
    let nearest = *numbered.iter().min_by_key(|control| distance(control))?;
    let is_present = |text: &Node| {
        let mut around = text.lineage().skip(1).take(3);
        let is_marked = |own: Node| own.is_chosen() || own.is_called(&["active", "current", "selected"]);
        around.clone().take(2).any(is_marked) || !around.any(|own| numbered.contains(&own))
    };
    nearest.lineage().skip(1).take(3).find_map(|pager| {
        let texts = pager.subtree().filter(|node| node.has(flag::TEXT) && node.has(flag::HAS_TEXT));
        let present = texts.filter(is_present).find_map(number)?;
        let is_after = |control: &Node| pager.contains(*control) && number(*control) == present.checked_add(1);
        Some((present, numbered.iter().copied().find(is_after)))
    })
}

/// The surroundings of a list.
struct Around<'a> {
    root: Node<'a>,
    /// It holds the rows.
    body: Node<'a>,
    /// The nodes that are in the list, or have little text between them and it.
    near: std::ops::Range<usize>,
}

impl<'a> Around<'a> {
    fn new(root: Node<'a>, body: Node<'a>) -> Self {
        let reach = |indexes: &mut dyn Iterator<Item = usize>| {
            let mut left = MAX_TEXT_BETWEEN;
            let nodes = indexes.map_while(|index| root.doc.node(index));
            nodes
                .take_while(|node| {
                    left.checked_sub(node.text_size() * usize::from(node.has(flag::TEXT)))
                        .map(|rest| left = rest)
                        .is_some()
                })
                .count()
        };
        let end = root.index + root.subtree().len();
        Around { root, body, near: root.index - reach(&mut (0..root.index).rev())..end + reach(&mut (end..)) }
    }

    fn is_in_a_record(&self, node: Node) -> bool {
        let item = node.lineage().find(|outer| {
            self.root.contains(*outer)
                && outer.parent().is_some_and(|holder| {
                    holder.kind() == self.body.kind() && holder.lineage().count() == self.body.lineage().count()
                })
        });
        item.is_some_and(|item| {
            item.text_size() > node.text_size() + if item.has(flag::ALIKE) { 0 } else { MAX_NAME_BYTES }
        })
    }

    /// A control that stands nearer to another list is that list's, and a distant one may lead to another page altogether.
    fn owns(&self, control: Node) -> bool {
        let is_rival = |node: Node| {
            (super::is_table(node) || super::holds_records(node))
                && node.text_size() * 4 > self.root.text_size()
                && !node.contains(control)
        };
        let apart =
            control.lineage().take_while(|outer| !outer.contains(self.root) && !self.root.contains(*outer)).last();
        (self.near.contains(&control.index) || is_in_pager(control))
            && apart.is_none_or(|apart| !apart.subtree().any(is_rival))
    }

    fn distance(&self, control: &Node) -> usize {
        self.root.lineage().take_while(|outer| !outer.contains(*control)).count()
    }
}

/// The pager of the list in `root`. `body` holds the list's rows.
pub fn pager<'a>(root: Node<'a>, body: Node<'a>) -> Pager<'a> {
    let around = Around::new(root, body);
    let short = root.doc.root().into_iter().flat_map(Node::subtree).filter(|node| node.text_size() <= MAX_NAME_BYTES);
    let is_control = |node: &Node| !node.has(flag::TEXT) && node.is_control() && node.is_shown();
    let controls: Vec<_> = short.filter(is_control).filter(|control| !around.is_in_a_record(*control)).collect();
    let nearest = |test: &dyn Fn(Node) -> bool| {
        let found = controls.iter().copied().filter(|control| test(*control) && around.owns(*control));
        found.min_by_key(|control| (around.distance(control), control.index < root.index))
    };
    let numbers = by_number(&controls, |control| around.distance(control));
    let numbers = numbers.filter(|(_, next)| next.is_none_or(|next| around.owns(next)));
    let is_under = |control: Node| control.index > body.index && !control.lineage().any(Node::is_menu);
    let next = nearest(&|control| is_next(control) || (loads_more(control) && is_under(control)));
    let previous = nearest(&|control| leads(control, &PREVIOUS, "prev", &["‹", "<", "←", "❮"]));
    let mut after = (body.index + body.subtree().len()..around.near.end).filter_map(|index| root.doc.node(index));
    Pager {
        next: next.or(numbers.and_then(|(_, next)| next)),

        is_past_start: numbers.map_or(previous.is_some_and(is_enabled), |(present, _)| present > 1),
        is_loading: after.any(|node| node.is_words() && super::says_loading(node.string())),
    }
}
