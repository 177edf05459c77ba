//! Lists that are no tables: which elements are their items, and which parts of the items make a column.

use super::{Key, Row, Window, address_of, link_cells, sort_by_place};
use crate::{facts::flag, flow::cell_text, tree::Node};

/// An item with more parts than this is no record, and stays whole.
const MAX_PARTS: usize = 50;
const MAX_COLUMNS: usize = 1000;
/// How many children are looked at to tell a list.
const SAMPLE: usize = 12;

fn is_item(node: Node) -> bool {
    matches!(node.role(), "listitem" | "option" | "menuitem")
}

pub fn is_declared_list(node: Node) -> bool {
    matches!(node.role(), "list" | "listbox" | "menu") || node.tag() == "dl"
}

/// Whether it has several parts, as a record has and a line of text has not.
fn is_rich(item: Node) -> bool {
    let is_part = |inner: &Node| inner.has(flag::BLOCK | flag::SPACED | flag::HREF) && inner.has(flag::HAS_TEXT);
    item.tag() != "p" && item.subtree().skip(1).take(200).filter(is_part).nth(1).is_some()
}

/// Its first children, if most of them are built alike.
fn alike_children(holder: Node) -> Vec<Node> {
    let all: Vec<_> = holder.children().filter(|child| child.has(flag::HAS_TEXT)).take(SAMPLE).collect();
    let is_repeated = |child: &&Node| {
        let is_twin = |other: &&Node| other.tag() == child.tag() && other.inner_kind() == child.inner_kind();
        child.has(flag::BLOCK | flag::SPACED)
            && !child.is_cell()
            && (child.has(flag::ALIKE)
                || is_item(**child)
                || (child.inner_kind().is_some() && all.iter().filter(is_twin).count() > 2))
    };
    let alike: Vec<_> = all.iter().filter(is_repeated).copied().collect();
    if alike.len() * 2 > all.len() { alike } else { Vec::new() }
}

/// How many of its first children are records with several parts, or 0 if most are not.
pub fn rich_items(holder: Node) -> usize {
    let alike = alike_children(holder);
    Some(alike.iter().filter(|item| is_rich(**item)).count()).filter(|rich| rich * 2 > alike.len()).unwrap_or(0)
}

/// Whether it has items, if only plain ones. Those that stand side by side are the cells of a row.
pub fn plain_items(holder: Node) -> usize {
    alike_children(holder).iter().filter(|item| is_item(**item) || !item.is_in_a_row()).count()
}

/// Whether it is a list of records that is worth a ref.
pub fn holds_records(node: Node) -> bool {
    let is_record =
        |child: &Node| child.has(flag::ALIKE) && !matches!(child.role(), "row" | "list") && !child.has(flag::HAS_GRID);
    node.children()
        .take(2 * SAMPLE)
        .filter(is_record)
        .filter(|child| child.is_record() && is_rich(*child))
        .nth(2)
        .is_some()
}

/// The items of a holder, in the order in which they are shown.
pub fn items_of(holder: Node) -> Vec<Node> {
    let mut items = if is_declared_list(holder) { holder.outermost(&is_item) } else { Vec::new() };
    if items.is_empty() {
        items = holder
            .children()
            .filter(|child| child.has(flag::HAS_TEXT | flag::ALIKE) || child.has(flag::BLOCK))
            .collect();
        // A heading, a pager or "That is all" may stand before or after them.
        let usual: Vec<_> = alike_children(holder).into_iter().map(|item| (item.kind(), item.inner_kind())).collect();
        let is_usual = |item: &Node| {
            let (kind, inner) = (item.kind(), item.inner_kind());
            usual.is_empty()
                || usual.iter().any(|own| {
                    (own.0 == kind && (kind.1.is_some() || inner.is_some() == own.1.is_some()))
                        || (inner.is_some() && own.1 == inner)
                })
        };
        items.truncate(items.iter().rposition(is_usual).map_or(0, |last| last + 1));
        items.drain(..items.iter().position(is_usual).unwrap_or(0));
    }
    items.retain(|item| item.is_seen() || item.has(flag::HAS_TEXT));
    sort_by_place(&mut items, |item| *item);
    items
}

/// The parts that the items so far have had, as a tree. A part that one item lacks does not shift the others.
#[derive(Default)]
pub struct Template {
    root: Part,
    columns: usize,
}

#[derive(Default)]
struct Part {
    tag: String,
    class: Option<String>,
    column: Option<usize>,
    parts: Vec<Part>,
}

/// Whether it holds a place in a row of cells that are all alike.
fn is_empty_cell(node: Node) -> bool {
    let is_twin = |other: Node| other.kind() == node.kind() && other.has(flag::HAS_TEXT);
    let is_in_row =
        node.has(flag::SPACED) || (node.has(flag::BLOCK) && node.is_in_a_row()) || node.is_called(&["cell"]);
    is_in_row && node.parent().is_some_and(|row| row.children().take(MAX_PARTS).any(is_twin))
}

/// Neighbours that read as one text.
type Run<'a> = Vec<Node<'a>>;

/// The parts of an element, unless it is one text. Words between its blocks are a part, and so are the links in them.
fn parts_of(node: Node<'_>) -> Option<Vec<Run<'_>>> {
    let is_set = node.role() == "list" || node.is_called(&["labels", "tags", "chips", "badges"]);
    let is_words = |child: Node| {
        child.has(flag::TEXT)
            && child.is_seen()
            && child.string().contains(|c: char| !c.is_whitespace() && !"·•|".contains(c))
    };
    let is_sentence = node.children().any(is_words);
    let is_stacked = |child: Node| {
        child.has(flag::BLOCK) && node.place().zip(child.place()).is_none_or(|(all, own)| all.height > own.height + 8.0)
    };
    if node.has(flag::TEXT | flag::EDITABLE) || node.is_code() || node.is_field() || (is_set && !is_item(node)) {
        return None;
    }
    let (mut parts, mut is_open) = (Vec::<Run>::new(), false);
    for child in node.children() {
        let is_box = child.has(flag::BLOCK | flag::SPACED | flag::HREF) || child.kind().1.is_some();
        let stands_alone = if is_sentence { is_stacked(child) } else { is_box && child.extra().shift.is_none() };
        let has_field = || child.subtree().any(|inner| inner.is_field() && inner.is_shown());
        let is_content = if child.has(flag::TEXT) {
            is_sentence && (is_open || is_words(child))
        } else {
            child.has(flag::HAS_TEXT) || is_empty_cell(child) || has_field()
        };
        match parts.last_mut() {
            _ if !is_content => is_open &= is_sentence && child.tag() != "br" && !stands_alone,
            Some(run) if is_open && !stands_alone => run.push(child),
            _ => {
                parts.push(vec![child]);
                is_open = !stands_alone;
            }
        }
    }
    Some(parts).filter(|parts| (1..=MAX_PARTS).contains(&parts.len()) && !(is_sentence && parts.len() == 1))
}

fn parts_of_run<'a>(run: &[Node<'a>]) -> Option<Vec<Run<'a>>> {
    if let [only] = run { parts_of(*only) } else { None }
}

impl Part {
    fn is_for(&self, run: &Run) -> bool {
        (&*self.tag, self.class.as_deref()) == run[0].kind()
    }

    /// Where `runs[0]` belongs, at `from` or later. A class may tell a state, so a place that no later run claims will do.
    fn place_for(&mut self, runs: &[Run], from: usize) -> usize {
        let (free, (tag, class)) = (&self.parts[from..], runs[0][0].kind());
        let is_unclaimed = |part: &Part| {
            (part.tag == tag || free.len() == runs.len()) && !runs[1..].iter().any(|later| part.is_for(later))
        };
        let known =
            free.iter().position(|part| part.is_for(&runs[0])).or(free.first().is_some_and(is_unclaimed).then_some(0));
        known.map(|place| from + place).unwrap_or_else(|| {
            let part =
                Part { tag: tag.into(), class: class.map(Into::into), column: self.column.take(), parts: Vec::new() };
            self.parts.insert(from, part);
            from
        })
    }

    fn first_column(&mut self, count: &mut usize) -> usize {
        match self.parts.first_mut() {
            Some(first) => first.first_column(count),
            None => *self.column.get_or_insert_with(|| std::mem::replace(count, *count + 1)),
        }
    }

    fn fill<'a>(&mut self, run: &Run<'a>, count: &mut usize, fields: &mut Vec<(usize, Run<'a>)>) {
        let Some(runs) = parts_of_run(run).filter(|_| *count < MAX_COLUMNS) else {
            return fields.push((self.first_column(count), run.clone()));
        };
        let mut from = 0;
        for (nth, run) in runs.iter().enumerate() {
            let place = self.place_for(&runs[nth..], from);
            self.parts[place].fill(run, count, fields);
            from = place + 1;
        }
    }
}

fn leaves(run: &[Node]) -> usize {
    parts_of_run(run).map_or(1, |parts| parts.iter().map(|part| leaves(part)).sum())
}

impl Template {
    fn row(&mut self, item: Node) -> Row {
        let mut fields = Vec::new();
        match leaves(&[item]) > MAX_PARTS {
            true => fields.push((self.root.first_column(&mut self.columns), vec![item])),
            false => self.root.fill(&vec![item], &mut self.columns, &mut fields),
        }
        let (mut cells, mut addresses) = (Vec::new(), Vec::new());
        for (nth, (column, field)) in fields.into_iter().enumerate() {
            let marker = item.extra().marker.as_ref().filter(|_| nth == 0 && field[0] != item);
            cells.push((
                Key::text(column),
                marker.map_or(String::new(), |marker| format!("{marker} ")) + &cell_text(&field),
            ));
            let around = field[0].lineage().skip(1).take_while(|outer| item.contains(*outer));
            let known = addresses.len();
            for address in around.chain(field.iter().flat_map(|node| node.subtree())).filter_map(address_of) {
                addresses.extend((!addresses.contains(&address) && addresses.len() < MAX_PARTS).then_some(address));
            }
            cells.extend(link_cells(column, addresses[known..].iter().cloned()));
        }
        // A picture, or an empty link that lies over the whole item, may be its only one.
        if let Some((first, _)) = cells.first().filter(|_| addresses.is_empty()) {
            cells.extend(link_cells(first.column, item.subtree().filter_map(address_of).take(1)));
        }
        Row::new(item, cells, item.number("aria-posinset"))
    }

    pub fn window(&mut self, holders: &[Node]) -> Window {
        let (mut rows, mut declared_rows) = (Vec::new(), None);
        for holder in holders {
            if holder.tag() == "dl" {
                rows.extend(definitions(*holder));
                continue;
            }
            let items = items_of(*holder);
            declared_rows = items.iter().find_map(|item| item.number("aria-setsize")).map(|count| (count, 0));
            rows.extend(
                items.into_iter().filter(|item| !super::pager::is_only_pager(*item)).map(|item| self.row(item)),
            );
        }
        Window { rows, declared_rows, ..Window::default() }
    }
}

/// A row for each term.
fn definitions(list: Node) -> Vec<Row> {
    let entries = list.outermost(&|node| matches!(node.tag(), "dt" | "dd"));
    let row = |entries: &[Node]| {
        let cells =
            entries.iter().take(MAX_COLUMNS).enumerate().map(|(column, entry)| (Key::text(column), entry.cell_text()));
        Row::new(entries[0], cells.collect(), None)
    };
    entries.chunk_by(|_, next| next.tag() == "dd").map(row).collect()
}
