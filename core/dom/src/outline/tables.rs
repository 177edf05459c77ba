//! A table's row as one line, with every cell under its column.

use super::{Outline, Within};
use crate::{facts::flag, lines::Kind, rows::Grid, tree::Node};

/// A cell that spans is said again in each place that it covers, unless it is longer than this.
const MAX_REPEATED_BYTES: usize = 40;

/// Whether any cell of a table spans, so that its rows do not show by themselves which column a cell is in.
fn has_spans(table: Node) -> bool {
    let spans = |node: Node| {
        ["colspan", "rowspan", "aria-colspan", "aria-rowspan"]
            .into_iter()
            .any(|name| node.number(name).is_some_and(|span| span != 1))
    };
    table.subtree().any(spans)
}

impl<'a> Outline<'a> {
    pub(super) fn place_cells(&mut self, table: Node<'a>) {
        let lines = if has_spans(table) { Grid::of(table).lines } else { Vec::new() };
        for line in lines.into_iter().filter(|line| line.parts.len() == 1) {
            self.places.insert((std::ptr::from_ref(table.doc), line.parts[0].index), line.places);
        }
    }

    pub(super) fn row(&mut self, row: Node<'a>, within: Within) {
        let cells = row.cells();
        let is_complete = cells.iter().map(|cell| cell.text_size()).sum::<usize>() == row.text_size();
        let placed = self.places.remove(&(std::ptr::from_ref(row.doc), row.index));
        let mut places = placed
            .map(|places| Vec::from_iter(places.into_iter().flatten()))
            .filter(|places| cells.iter().all(|cell| places.contains(cell)))
            .unwrap_or(cells.clone());
        // The last cell of a row pushes no other aside.
        while places.len() > 1 && places[places.len() - 2] == places[places.len() - 1] {
            places.pop();
        }
        if places.len() < 2 || !is_complete {
            return match row.fits_one_line() {
                true => self.one_line(true, |outline| outline.children(row, within)),
                false => self.children(row, within),
            };
        }
        if cells.iter().all(|cell| cell.role() == "columnheader" || !cell.has(flag::HAS_TEXT))
            && row.has(flag::HAS_TEXT)
        {
            self.out.open.kind = Kind::Heading;
        }
        self.one_line(false, |outline| {
            for (index, &cell) in places.iter().enumerate() {
                if index > 0 {
                    outline.out.piece("|", None, false);
                }
                match row.contains(cell) && (index == 0 || places[index - 1] != cell) {
                    true => outline.visit(cell, within),
                    false if cell.text_size() > MAX_REPEATED_BYTES => outline.out.piece("(same)", None, false),
                    false => outline.out.text(&cell.cell_text(), false, false),
                }
            }
        });
    }
}
