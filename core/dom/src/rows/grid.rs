//! Which cell stands in which place of a table: through spans, pinned columns and headers that lie over the rows.

use std::collections::{BTreeMap, HashSet};

use super::{Key, Row, Table, Window, address_of, link_cells, sort_by_place};
use crate::{facts::flag, tree::Node};

/// Spans multiply cells, so a small page could ask for a huge table.
const MAX_TABLE_BYTES: usize = 24 << 20;
const MAX_COLUMNS: usize = 1000;

pub struct Grid<'a> {
    table: Node<'a>,
    pub lines: Vec<GridLine<'a>>,
    /// How many of the lines are the header.
    header: usize,
    cut: Option<String>,
}

pub struct GridLine<'a> {
    /// One row, or its pinned and its scrolling parts from left to right.
    pub parts: Vec<Node<'a>>,
    /// A cell that spans is in every place that it covers.
    pub places: Vec<Option<Node<'a>>>,
}

pub fn is_table(node: Node) -> bool {
    matches!(node.role(), "table" | "grid" | "treegrid")
}

/// A heading over a group of columns may hold their headings.
fn cells_of(row: Node) -> Vec<Node> {
    let is_heading = |node: Node| node.role() == "columnheader" && node.tag() != "th";
    let is_group = |node: Node| is_heading(node) && node.subtree().skip(1).any(is_heading);
    row.outermost(&|node| node.is_cell() && !is_group(node))
}

fn column_of(cell: Node) -> Option<usize> {
    cell.number("aria-colindex")?.checked_sub(1)
}

fn index_of(row: Node) -> Option<usize> {
    row.number("aria-rowindex").or_else(|| row.children().find_map(|cell| cell.number("aria-rowindex")))
}

/// Those of `root` and of the tables in it, but not of a table in a cell.
pub fn rows_in(root: Node) -> Vec<Node> {
    let mut rows = root.outermost(&|node| node.role() == "row");
    // A table that scrolls under its header often keeps a copy of that, with no height, for the widths of its columns.
    rows.retain(|row| row.is_seen() && (row.has(flag::HAS_TEXT) || row.place().is_none_or(|place| place.height > 3.0)));
    rows
}

/// Joins the parts of each row, and puts the rows in the order in which they are shown.
fn join<'a>(mut rows: Vec<Node<'a>>) -> Vec<Vec<Node<'a>>> {
    let mut seen = HashSet::new();
    let is_own =
        |row: &Node| index_of(*row).is_none_or(|index| seen.insert((row.parent().map(|own| own.index), index)));
    let (numbered, is_sound) = (rows.iter().filter(|row| index_of(**row).is_some()).count(), rows.iter().all(is_own));
    let stand_level = |parts: &[Node]| {
        let top = |row: &Node| row.place().map(|place| place.top);
        parts
            .windows(2)
            .all(|pair| top(&pair[0]).zip(top(&pair[1])).is_none_or(|(one, other)| (one - other).abs() < 12.0))
    };
    if is_sound && numbered * 2 > rows.len() {
        // A row without a number stays after the one before it.
        let (mut lines, mut last) = (BTreeMap::<(usize, usize), Vec<Node>>::new(), 0);
        for row in &rows {
            last = index_of(*row).unwrap_or(last);
            lines.entry((last, index_of(*row).map_or(row.index, |_| 0))).or_default().push(*row);
        }
        if lines.values().all(|parts| stand_level(parts) || parts.iter().all(|part| part.is_header_row())) {
            let mut lines: Vec<_> = lines.into_values().collect();
            lines.iter_mut().for_each(|parts| parts.sort_by_key(|part| part.place().map(|place| place.left as i64)));
            return lines;
        }
    }
    for group in rows.chunk_by_mut(|one, other| one.parent() == other.parent() && one.tag() != "tr") {
        sort_by_place(group, |row| *row);
    }
    let mut lines: Vec<Vec<Node>> = Vec::new();
    let mut level: BTreeMap<i64, usize> = BTreeMap::new();
    for row in rows {
        let place = row.place().filter(|place| place.height > 0.0);
        let is_pinned_to = |first: Node| {
            let is_beside = first.place().zip(place).is_some_and(|(one, other)| (one.left - other.left).abs() > 10.0);
            is_beside && first.parent() != row.parent() && first.is_header_row() == row.is_header_row()
        };
        let top = place.map(|place| place.top.round() as i64);
        match top.and_then(|top| level.get(&top)).filter(|&&line| is_pinned_to(lines[line][0])) {
            Some(&line) => lines[line].push(row),
            None => {
                level.extend(top.map(|top| (top, lines.len())));
                lines.push(vec![row]);
            }
        }
    }
    lines
}

impl<'a> GridLine<'a> {
    fn is_header(&self) -> bool {
        let in_head = self.parts[0].parent().is_some_and(|parent| parent.tag() == "thead");
        in_head
            || (self.parts.iter().all(|part| part.is_header_row())
                && self.parts.iter().any(|part| part.has(flag::HAS_TEXT)))
    }

    fn is_footer(&self, table: Node) -> bool {
        let mut groups = self.parts[0].lineage().skip(1).take_while(|outer| *outer != table);
        groups.any(|group| group.tag() == "tfoot" || group.is_called(&["footer", "summary"]))
    }
}

impl<'a> Grid<'a> {
    /// `table` may also be what holds the tables of a header and of a body.
    pub fn of(table: Node<'a>) -> Grid<'a> {
        let mut grid = Grid::without_cells(table);
        grid.place_cells();
        grid
    }

    /// It is enough to tell the header from the body.
    pub(super) fn without_cells(table: Node<'a>) -> Grid<'a> {
        let mut lines: Vec<_> =
            join(rows_in(table)).into_iter().map(|parts| GridLine { parts, places: Vec::new() }).collect();
        let holder =
            |line: &GridLine| line.parts[0].lineage().find(|outer| outer.tag() == "table").map(|own| own.index);
        if let Some(first) = lines.first().filter(|first| !first.is_header()).map(holder) {
            lines.sort_by_key(|line| !(line.is_header() && holder(line) != first));
        }
        // Such as a row of filters.
        let is_in_header = |line: &GridLine| {
            let row = line.parts[0];
            row.tag() != "tr"
                && !row.has(flag::HAS_TEXT)
                && row.lineage().take(4).any(|outer| outer.is_called(&["header"]))
        };
        let header = lines.iter().take_while(|line| line.is_header() || is_in_header(line)).count();
        Grid { table, lines, header, cut: None }
    }

    /// The left edge of each column, as far as a line's own numbers for them cannot be trusted. A grid that draws only
    /// some columns may leave its cells without numbers, or count its headings from the first that is drawn.
    fn edges_for(&self, top: usize, cells: &[Node]) -> Vec<(f64, usize)> {
        let is_numbered = cells.iter().any(|cell| column_of(*cell).is_some());
        let edge = |column: usize, cell: Node| Some((cell.place()?.left, column));
        match (self.lines.get(self.header), self.lines[..self.header].last()) {
            (Some(first), _) if top < self.header && is_numbered => {
                first.parts.iter().copied().flat_map(cells_of).filter_map(|cell| edge(column_of(cell)?, cell)).collect()
            }
            (_, Some(head)) if top >= self.header && !is_numbered && cells.len() < head.places.len() => {
                head.places.iter().enumerate().filter_map(|(column, cell)| edge(column, (*cell)?)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn place_cells(&mut self) {
        let mut size = 0;
        for top in 0..self.lines.len() {
            let (row, mut left) = (self.lines[top].parts[0], 0);
            let cells: Vec<_> = self.lines[top].parts.iter().copied().flat_map(cells_of).collect();
            let edges = if row.tag() == "tr" && top >= self.header { Vec::new() } else { self.edges_for(top, &cells) };
            for cell in cells {
                let is_over = |edge: &&(f64, usize)| cell.place().is_some_and(|own| (own.left - edge.0).abs() < 2.0);
                let by_edge = edges
                    .iter()
                    .filter(is_over)
                    .map(|edge| edge.1)
                    .min_by_key(|column| column_of(cell).map(|own| own != *column));
                let span = |name, aria| cell.number(name).or(cell.number(aria)).unwrap_or(1);
                let group = self.lines[top..]
                    .iter()
                    .take_while(|line| line.parts[0].parent() == row.parent() || row.tag() != "tr");
                let down = group
                    .take(Some(span("rowspan", "aria-rowspan")).filter(|&span| span > 0).unwrap_or(usize::MAX))
                    .count();
                let places = &self.lines[top].places;
                let taken = |column: usize| places.get(column).copied().flatten();
                // A pinned copy lies over the cell itself, and one of the two may be empty.
                let is_its_place = |column: &usize| {
                    taken(*column).is_none_or(|other| {
                        other.parent() != cell.parent() || other.number("aria-colindex") != cell.number("aria-colindex")
                    })
                };
                let declared = by_edge.or(column_of(cell)).filter(is_its_place);
                left = declared
                    .or_else(|| (left..).find(|&column| taken(column).is_none()))
                    .unwrap_or(left)
                    .min(MAX_COLUMNS);
                let end = left.saturating_add(span("colspan", "aria-colspan").max(1));
                let right = end.min(MAX_COLUMNS);
                size += (cell.text_size() + 32).saturating_mul(down * (right - left)).min(MAX_TABLE_BYTES + 1);
                if size > MAX_TABLE_BYTES {
                    self.cut = Some(format!("the table is too large; it is cut after row {top}"));
                    self.header = self.header.min(top);
                    return self.lines.truncate(top);
                }
                for GridLine { places, .. } in &mut self.lines[top..top + down] {
                    places.resize(places.len().max(right), None);
                    for place in &mut places[left..right] {
                        *place = place.filter(|other| other.has(flag::HAS_TEXT)).or(Some(cell));
                    }
                }
                left = right;
                if end > MAX_COLUMNS {
                    self.cut = Some(format!("the table is cut after {MAX_COLUMNS} columns"));
                }
            }
        }
    }

    pub fn has_header(&self) -> bool {
        self.header > 0
    }

    pub fn is_only_header(&self) -> bool {
        self.has_header() && self.lines[self.header..].iter().all(|line| !line.parts[0].has(flag::HAS_TEXT))
    }

    /// Stacked headers are joined.
    pub(super) fn names(&self, read: &dyn Fn(Node) -> String) -> Vec<(usize, String)> {
        let header = &self.lines[..self.header];
        let name = |column: usize| {
            let cells: Vec<_> = header.iter().filter_map(|line| line.places.get(column).copied().flatten()).collect();
            let has_words = cells.iter().any(|cell| cell.has(flag::HAS_TEXT));
            let said = cells.iter().filter(|cell| cell.has(flag::HAS_TEXT) || !has_words);
            let mut parts: Vec<_> = said.map(|cell| read(*cell)).filter(|part| !part.is_empty()).collect();
            parts.dedup();
            (!cells.is_empty()).then(|| (column, parts.join(" / ")))
        };
        (0..header.iter().map(|line| line.places.len()).max().unwrap_or(0)).filter_map(name).collect()
    }

    pub(super) fn window(&self, read: &dyn Fn(Node) -> String, with_links: bool) -> Window {
        let row = |line: &GridLine| {
            let cells = line.places.iter().enumerate().filter_map(|(column, cell)| Some((column, (*cell)?)));
            let links = cells
                .clone()
                .filter(|_| with_links)
                .flat_map(|(column, cell)| link_cells(column, cell.subtree().filter_map(address_of)));
            let cells = cells.map(|(column, cell)| (Key::text(column), read(cell))).chain(links).collect();
            Row::new(line.parts[0], cells, index_of(line.parts[0]))
        };
        let (names, body) = (self.names(read), &self.lines[self.header..]);
        let repeats_header = |line: &GridLine| {
            let text = |column: usize| line.places.get(column).copied().flatten().map(read);
            !names.is_empty()
                && line.is_header()
                && names.iter().all(|(column, name)| text(*column).as_ref() == Some(name))
        };
        let rows = |lines: &[GridLine]| lines.iter().filter(|line| !repeats_header(line)).map(row).collect();
        let (body, footer) =
            body.split_at(body.len() - body.iter().rev().take_while(|line| line.is_footer(self.table)).count());
        let declared = |name| self.table.subtree().take(50).find_map(|node| node.number(name));
        Window {
            rows: rows(body),
            footer: rows(footer),
            declared_rows: declared("aria-rowcount").map(|count| (count, self.header)),
            declared_columns: declared("aria-colcount")
                .or((self.table.tag() != "table" && is_table(self.table)).then_some(names.len())),
            cut: self.cut.clone(),
            names,
        }
    }

    pub fn table(&self, read: &dyn Fn(Node) -> String) -> Table {
        self.window(read, false).into_table()
    }
}
