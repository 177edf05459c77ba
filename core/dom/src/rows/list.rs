//! Which list is meant, and finding it again when the page has been drawn anew or another has come.

use super::{
    Grid, Window,
    grid::is_table,
    items::{Template, is_declared_list, items_of, plain_items, rich_items},
};
use crate::{
    facts::flag,
    tree::{Doc, Node},
};

/// How far apart the tables of one grid may be, in levels.
const MAX_WRAPPERS: usize = 4;
/// With fewer plain items, an element that is itself an item of a list is not taken for one.
const MIN_PLAIN_ITEMS: usize = 5;

/// A list, apart from any one look at the page. Its root is the element that has all its rows.
pub struct List {
    /// The kinds of the root and of its nearest ancestors, and its place among the elements of the page that have these.
    address: (Vec<String>, usize),
    shape: Shape,
    /// Those of a table that is only the header of a list.
    names: Vec<(usize, String)>,
}

enum Shape {
    Grid,
    /// The items are the root's children, or else those of its children of this kind: a feed may come in batches.
    Items {
        batch: Option<String>,
        template: Template,
    },
}

fn label(node: Node) -> String {
    format!("{:?}", node.kind())
}

fn path(node: Node) -> Vec<String> {
    node.lineage().take(3).take_while(|outer| outer.tag() != "body").map(label).collect()
}

fn having_path<'a>(doc: &'a Doc, wanted: &[String]) -> Vec<Node<'a>> {
    let elements = doc.all_nodes().filter(|node| node.has(flag::HAS_TEXT) && !node.has(flag::TEXT));
    let is_of_kind = |node: &Node| wanted.first().map_or(node.tag() == "body", |own| own.contains(node.tag()));
    elements.filter(is_of_kind).filter(|node| path(*node) == wanted).collect()
}

fn has_rows(node: Node) -> bool {
    is_table(node) || node.children().any(|child| child.role() == "row")
}

/// With the tables of its header and of its pinned columns, if it has them apart.
fn whole_grid(table: Node) -> Node {
    let has_header = Grid::without_cells(table).has_header();
    let is_numbered = |table: Node| table.subtree().take(30).any(|node| node.number("aria-rowindex").is_some());
    for outer in table.lineage().skip(1).take(MAX_WRAPPERS).filter(|_| !has_header || is_numbered(table)) {
        if is_table(outer) && outer.tag() != "table" {
            return outer;
        }
        let mut others = outer.outermost(&is_table);
        others.retain(|other| *other != table && other.has(flag::HAS_TEXT));
        let is_level =
            |other: &Node| other.place().zip(table.place()).is_some_and(|(one, own)| (one.top - own.top).abs() < 2.0);
        let is_head = |other: &Node| !has_header && Grid::without_cells(*other).is_only_header();
        if !others.is_empty() {
            let belongs = others.iter().all(|other| is_head(other) || is_level(other))
                && (others.iter().any(is_head) || others.iter().copied().all(is_numbered));
            if !belongs || others.iter().any(is_head) {
                return if belongs { outer } else { table };
            }
        }
    }
    table
}

/// The list whose header a table is, if it has no rows of its own.
fn body_under(table: Node<'_>) -> Option<(Node<'_>, Grid<'_>)> {
    let header = Some(table)
        .filter(|table| is_table(*table) && table.text_size() < 2000 && whole_grid(*table) == *table)
        .map(Grid::of);
    let header = header.filter(Grid::is_only_header)?;
    let outer = table.lineage().take(MAX_WRAPPERS).find(|outer| outer.text_size() > table.text_size())?;
    let after = outer.children().find(|child| child.index > table.index && child.has(flag::HAS_TEXT))?;
    holder_in(after).filter(|body| rich_items(*body) > 1 && !is_declared_list(*body)).map(|body| (body, header))
}

/// The list in `node` that has most of its text.
fn holder_in(node: Node) -> Option<Node> {
    let large = node.subtree().filter(|inner| !inner.has(flag::TEXT) && inner.text_size() * 2 > node.text_size());
    let large: Vec<_> = large.collect();
    let rich = large.iter().find(|holder| rich_items(**holder) > 2 || is_declared_list(**holder));
    rich.or_else(|| large.iter().rfind(|holder| rich_items(**holder) > 1 || plain_items(**holder) > 1)).copied()
}

/// The nearest list that `node` is in, passing over the small ones within a record.
fn holder_around(node: Node) -> Option<Node> {
    let holders = node.lineage().filter_map(|item| item.parent().map(|holder| (item, holder)));
    let mut holders = holders.take(12).take_while(|(item, _)| !matches!(item.tag(), "body" | "main"));
    let holds = |(item, holder): &(Node, Node), count: usize| count > 1 && items_of(*holder).contains(item);
    let rich = holders.clone().find(|pair| has_rows(pair.1) || holds(pair, rich_items(pair.1)));
    let plain = holders.find(|pair| is_declared_list(pair.1) || holds(pair, plain_items(pair.1)));
    let is_long = |(_, holder): &(Node, Node)| plain_items(*holder) >= MIN_PLAIN_ITEMS;
    let nearest = |one: &(Node, Node)| rich.is_none_or(|rich| rich.1.contains(one.1));
    plain.filter(|plain| nearest(plain) && (is_long(plain) || rich.is_none())).or(rich).map(|(_, holder)| holder)
}

/// The first batch of a feed, if `holder`'s items are such.
fn batch_in(holder: Node) -> Option<Node> {
    let is_batch = |item: &Node| {
        rich_items(*item) > 2 && items_of(*item).iter().map(|own| own.text_size()).sum::<usize>() == item.text_size()
    };
    let items = items_of(holder);
    items.first().copied().filter(|_| {
        items.len() > 1
            && items[..2].iter().all(|item| is_batch(item) && item.inner_kind().is_some_and(|kind| kind.1.is_some()))
    })
}

/// The parent of a list that may be one batch of a feed: it has no other text than that of such batches.
fn feed_around(holder: Node) -> Option<Node> {
    let is_batch = |other: Node| {
        let is_alike =
            holder.kind().1.is_some() && other.kind() == holder.kind() && other.inner_kind() == holder.inner_kind();
        other == holder || (is_alike && !other.is_in_a_row())
    };
    holder.parent().filter(|parent| parent.children().filter(|child| child.has(flag::HAS_TEXT)).all(is_batch))
}

/// The element that holds the rows or the items that are meant by `node`.
fn holder_for(node: Node) -> Node {
    if has_rows(node) || is_declared_list(node) {
        return node;
    }
    let tables = if node.role() == "row" || node.is_cell() { Vec::new() } else { node.outermost(&is_table) };
    let table = tables.iter().max_by_key(|table| table.text_size());
    if let Some(table) = table.filter(|table| tables.len() == 1 || whole_grid(**table) != **table) {
        return *table;
    }
    let mut children = node.children().filter(|child| child.has(flag::HAS_TEXT));
    let only = children.next().filter(|child| child.has(flag::BLOCK) && children.next().is_none());
    let is_lone_item = only.is_some_and(|only| {
        only.is_called(&["item", "row", "card", "result"]) || node.is_called(&["list", "feed", "results"])
    });
    let is_item = node.is_declared_record() || node.is_called(&["item", "row", "card", "result"]);
    let inner = holder_in(node);
    let is_clearly_list = |holder: &Node| rich_items(*holder) > 2 || plain_items(*holder) >= MIN_PLAIN_ITEMS;
    let is_part = is_item
        || node.has(flag::ALIKE)
        || !node.children().any(|child| child.has(flag::BLOCK))
        || !node.has(flag::BLOCK);
    let around = || holder_around(node).filter(|_| is_part || inner.is_none() && only.is_none());
    inner.filter(is_clearly_list).or(is_lone_item.then_some(node)).or_else(around).or(inner).unwrap_or(node)
}

impl List {
    /// The table with the most text, of those that hold no other. Without a table, the longest list.
    pub fn largest(doc: &Doc) -> Option<Node<'_>> {
        let seen = || doc.all_nodes().filter(|node| !node.has(flag::TEXT) && node.is_seen());
        let is_innermost = |node: &Node| !node.children().any(|child| child.has(flag::HAS_GRID));
        let is_list = |node: &Node| {
            let is_declared = is_declared_list(*node) || node.missing().is_some();
            (rich_items(*node) > 2
                || (plain_items(*node) > 2 && (is_declared || node.children().all(|item| item.tag() != "p"))))
                && !node.lineage().any(Node::is_menu)
        };
        // A page's sections are built alike too, but one of them has most of its text.
        let weight = |node: &Node| node.text_size() - node.children().map(Node::text_size).max().unwrap_or(0);
        let table = seen().filter(|node| is_table(*node) && is_innermost(node)).max_by_key(|node| node.text_size());
        table.or_else(|| seen().filter(is_list).max_by_key(weight))
    }

    /// The list that `node` is, holds or is in, and its root.
    pub fn around(node: Node) -> (List, Node) {
        let mut holder = holder_for(node);
        let mut names = Vec::new();
        if let Some((body, header)) = body_under(holder) {
            (holder, names) = (body, header.names(&|cell| cell.cell_text()));
        }
        let (shape, root) = if has_rows(holder) {
            let table = holder.lineage().find(|outer| is_table(*outer));
            (Shape::Grid, table.map_or(holder, whole_grid))
        } else {
            let (batch, root) =
                batch_in(holder).map(|batch| (batch, holder)).or_else(|| Some((holder, feed_around(holder)?))).unzip();
            (Shape::Items { batch: batch.map(label), template: Template::default() }, root.unwrap_or(holder))
        };
        let path = path(root);
        let nth = having_path(root.doc, &path).iter().position(|other| *other == root).unwrap_or(0);
        (List { address: (path, nth), shape, names }, root)
    }

    /// Its root in a later look.
    pub fn find<'a>(&self, doc: &'a Doc) -> Option<Node<'a>> {
        let (path, nth) = &self.address;
        let in_frames = doc.docs().into_iter().rev().map(|doc| having_path(doc, path));
        in_frames.filter_map(|all| all.get(*nth).copied()).max_by_key(|root| root.text_size())
    }

    fn holders<'a>(&self, root: Node<'a>) -> Vec<Node<'a>> {
        match &self.shape {
            Shape::Items { batch: Some(batch), .. } => {
                root.children().filter(|child| label(*child) == *batch).collect()
            }
            _ => vec![root],
        }
    }

    /// An element that scrolls with its rows.
    pub fn sample<'a>(&self, root: Node<'a>) -> Node<'a> {
        let rows = root.outermost(&|node| node.role() == "row");
        let widest = rows
            .into_iter()
            .filter(|row| !row.is_header_row())
            .filter_map(Node::parent)
            .max_by_key(|group| group.text_size());
        widest.filter(|_| matches!(self.shape, Shape::Grid)).or(self.holders(root).pop()).unwrap_or(root)
    }

    /// A list's rows always have the addresses of their links.
    pub fn window(&mut self, root: Node, with_links: bool) -> Window {
        let holders = self.holders(root);
        let mut window = match &mut self.shape {
            Shape::Grid => Grid::of(root).window(&|cell| cell.cell_text(), with_links),
            Shape::Items { template, .. } => template.window(&holders),
        };
        let fits = |row: &super::Row| row.cells.iter().filter(|(key, _)| key.part == 0).count() == self.names.len();
        if window.rows.first().is_some_and(fits) {
            window.names.extend(self.names.iter().cloned());
        }
        window.cut = window.cut.or(root.doc.facts.gaps.first().map(|gap| gap.explain().into()));
        window
    }
}
