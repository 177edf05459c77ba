//! Tables, grids and lists as rows of text.

use std::collections::HashMap;

use bsk_api::text;

use crate::{
    facts::flag,
    mask,
    tree::{Doc, Node},
};

/// Spans multiply cells, so a small page could ask for a huge table.
const MAX_TABLE_BYTES: usize = 8 << 20;
const MAX_COLUMNS: usize = 1000;
const MAX_ITEM_CELLS: usize = 50;

#[derive(Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub gap: Option<String>,
}

pub fn is_table(node: Node) -> bool {
    matches!(node.role(), "table" | "grid" | "treegrid")
}

/// What a cell shows, the values of its fields included.
pub fn cell_text(cell: Node) -> String {
    fn push(node: Node, out: &mut String) {
        match node.control_role().filter(|_| node.is_shown()) {
            _ if node.has(flag::TEXT) => return out.push_str(if node.is_seen() { node.string() } else { "" }),
            Some("checkbox" | "radio" | "switch") => out.push_str(if node.is_checked() { "[x] " } else { "[ ] " }),
            Some("button") if node.tag() == "input" => out.push_str(&node.name()),
            Some(role) => out.push_str(&node.shown_value(role).unwrap_or_default()),
            None => {}
        }
        let gap =
            if node.has(flag::BLOCK) || node.control_role() == Some("button") || node.tag() == "br" { " " } else { "" };
        out.push_str(gap);
        node.children().for_each(|child| push(child, out));
        out.push_str(gap);
    }
    let mut out = String::new();
    push(cell, &mut out);
    let picture = || {
        cell.subtree().filter(|node| node.is_seen()).find_map(|node| node.filled("alt").or(node.filled("aria-label")))
    };
    mask::cards(&text::squash(if out.trim().is_empty() { picture().unwrap_or_default() } else { &out })).into()
}

/// The table or grid with the most text, of those that hold no other.
pub fn largest_table(doc: &Doc) -> Option<Node<'_>> {
    let is_innermost = |node: &Node| !node.children().any(|child| child.has(flag::HAS_GRID));
    doc.all_nodes()
        .filter(|node| is_table(*node) && node.is_seen() && is_innermost(node))
        .max_by_key(|node| node.text_size())
}

/// The rows of a table, of the only table in `node`, or of the list that `node` is.
pub fn rows(node: Node) -> Table {
    let is_list = matches!(node.role(), "list" | "listbox" | "menu") || node.tag() == "dl";
    let inner = if is_table(node) || is_list { Vec::new() } else { node.outermost(&is_table) };
    let table = match inner[..] {
        [only] => grid(only, cell_text),
        _ if is_table(node) || node.children().any(|child| child.role() == "row") => grid(node, cell_text),
        _ => list(node),
    };
    Table { gap: table.gap.or_else(|| node.missing_within()), ..table }
}

/// A cell that spans is repeated in every place that it covers.
pub fn grid(table: Node, read: impl Fn(Node) -> String) -> Table {
    let mut rows = table.outermost(&|node| node.role() == "row" || is_table(node));
    rows.retain(|row| row.role() == "row" && row.is_seen());
    let (mut places, mut header_rows, mut size) = (vec![Vec::<Option<String>>::new(); rows.len()], 0, 0);
    let mut gap = None;
    'rows: for (top, row) in rows.iter().enumerate() {
        let cells = row.outermost(&|node| node.is_cell());
        let is_header = |cell: &Node| cell.role() == "columnheader" || !cell.has(flag::HAS_TEXT);
        let in_head = row.parent().is_some_and(|parent| parent.tag() == "thead");
        header_rows +=
            usize::from(header_rows == top && (in_head || (cells.iter().all(is_header) && row.has(flag::HAS_TEXT))));
        let mut left = 0;
        for cell in cells {
            let span = |name| cell.number(name).or(cell.number(&format!("aria-{name}"))).unwrap_or(1);
            let group = rows[top..].iter().take_while(|other| other.parent() == row.parent() || row.tag() != "tr");
            let down = group.take(Some(span("rowspan")).filter(|&span| span > 0).unwrap_or(usize::MAX)).count();
            left = (left..).find(|&column| places[top].get(column).is_none_or(Option::is_none)).unwrap_or(left);
            let end = left.saturating_add(span("colspan").max(1));
            let (text, right) = (read(cell), end.min(MAX_COLUMNS).max(left));
            size += (text.len() + 32).saturating_mul(down * (right - left)).min(MAX_TABLE_BYTES * 4);
            if size > MAX_TABLE_BYTES * 3 {
                gap = Some(format!("the table is too large; it is cut after row {top}"));
                places.truncate(top);
                break 'rows;
            }
            for covered in &mut places[top..top + down] {
                covered.resize(covered.len().max(right), None);
                covered[left..right].fill(Some(text.clone()));
            }
            left = right;
            if end > MAX_COLUMNS {
                gap = Some(format!("the table is cut after {MAX_COLUMNS} columns"));
            }
        }
    }
    let mut rows =
        rectangle(places.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect()).collect());
    let header: Vec<_> = rows.drain(..header_rows.min(rows.len())).collect();
    Table { columns: column_names(&header), rows, gap }
}

fn rectangle(mut rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.resize(width, String::new()));
    rows
}

/// Stacked headers are joined, and no two columns get one name.
fn column_names(header: &[Vec<String>]) -> Vec<String> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    let name = |column: usize| {
        let mut parts: Vec<_> = header.iter().map(|row| row[column].as_str()).filter(|part| !part.is_empty()).collect();
        parts.dedup();
        let name = if parts.is_empty() { format!("column {}", column + 1) } else { parts.join(" / ") };
        match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name} ({count})"),
        }
    };
    (0..header.first().map_or(0, Vec::len)).map(name).collect()
}

/// A row for each item, and a cell for each of the item's blocks.
fn list(list: Node) -> Table {
    fn parts<'a>(node: Node<'a>) -> Vec<Node<'a>> {
        let children: Vec<_> = node.children().filter(|child| child.has(flag::HAS_TEXT)).collect();
        match children[..] {
            [only] if !only.has(flag::TEXT) => parts(only),
            [_, _, ..] if children.iter().all(|child| child.has(flag::BLOCK)) => children,
            _ => vec![node],
        }
    }
    let mut rows: Vec<Vec<String>> = Vec::new();
    if list.tag() == "dl" {
        for entry in list.outermost(&|node| matches!(node.tag(), "dt" | "dd")) {
            match rows.last_mut().filter(|_| entry.tag() == "dd") {
                Some(row) => row.push(cell_text(entry)),
                None => rows.push(vec![cell_text(entry)]),
            }
        }
    } else {
        let items = Some(list.outermost(&|node| matches!(node.role(), "listitem" | "option" | "menuitem")))
            .filter(|items| !items.is_empty());
        let items = items.unwrap_or_else(|| parts(list)).into_iter().filter(|item| item.has(flag::HAS_TEXT));
        // An item with more blocks than that is no record, and stays whole.
        let cells = |item| Some(parts(item)).filter(|parts| parts.len() <= MAX_ITEM_CELLS).unwrap_or(vec![item]);
        rows = items.map(|item| cells(item).into_iter().map(cell_text).collect()).collect();
    }
    Table { rows: rectangle(rows), ..Table::default() }
}
