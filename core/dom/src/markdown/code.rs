//! What is written as a block of code: preformatted text, an editor's value, or a table with a row for each line.

use crate::{facts::flag, tree::Node};

pub enum Entry<'a> {
    Line(String),
    /// Such as a reviewer's comment between two lines.
    Other(Node<'a>),
}

/// An editor without any reads as its value, which can be filled back.
fn has_formatting(editor: Node) -> bool {
    let is_plain = |inner: Node| {
        matches!(inner.tag(), "" | "p" | "div" | "span" | "br")
            && !inner.has(flag::BOLD | flag::STRUCK)
            && inner.extra().shift.is_none()
    };
    !editor.subtree().skip(1).all(is_plain)
}

/// The code that a node is, unless that fits into a line of text.
pub fn of(node: Node) -> Option<String> {
    if node.tag() == "textarea" || (node.has(flag::EDITABLE) && !has_formatting(node)) {
        let value =
            node.value().filter(|value| node.is_seen() && (node.is_code_editor() || value.trim().contains('\n')))?;
        return Some(value.trim_end_matches('\n').into());
    }
    if !node.is_code() || node.has(flag::TEXT) {
        return None;
    }
    // A page may have nothing but code, in several blocks.
    let is_structure = |inner: Node| {
        inner.has(flag::EDITABLE | flag::HAS_GRID)
            || inner.role() == "heading"
            || (inner.tag() == "pre" && inner != node && node.tag() != "pre")
    };
    let is_lines_as_blocks = !node.has(flag::HAS_GRID)
        && node.subtree().filter(|inner| inner.tag() == "pre").nth(2).is_some()
        && node.children().all(|line| !line.has(flag::HAS_TEXT) || !line.preformatted().contains('\n'));
    let code = (is_lines_as_blocks || !node.subtree().any(is_structure)).then(|| node.preformatted())?;
    let is_indented = node.has(flag::BLOCK) && code.starts_with([' ', '\t']);
    (node.tag() == "pre" || code.contains('\n') || is_indented).then_some(code)
}

fn is_gutter(cell: Node) -> bool {
    cell.text_size() <= 8
        && !cell.is_code()
        && cell.text().chars().all(|c| c.is_ascii_digit() || matches!(c, '+' | '-' | ' '))
}

/// The first line number in a row.
fn number_of(row: Node) -> Option<usize> {
    row.cells().split_last()?.1.iter().find_map(|cell| cell.text().parse().ok())
}

/// A line without its numbers. The two sides of a split diff have a bar between them.
fn line_of(row: Node) -> Option<String> {
    let cells = row.cells();
    let (mut line, mut sign) = (String::new(), String::new());
    for (nth, cell) in cells.iter().enumerate() {
        let is_number = nth + 1 < cells.len() && cell.text().parse::<usize>().is_ok();
        if cell.is_code() && !is_number {
            line += if line.is_empty() { "" } else { " │ " };
            line += &(std::mem::take(&mut sign) + &cell.preformatted());
        } else if is_number || is_gutter(*cell) {
            sign.extend(cell.text().chars().filter(|c| matches!(c, '+' | '-')));
        } else {
            return None;
        }
    }
    Some(line + &sign)
}

/// The number of the first line, and the rows, if a table is a file with its line numbers or a diff.
pub fn listing(table: Node<'_>) -> Option<(usize, Vec<Entry<'_>>)> {
    table.subtree().take(500).find(|node| node.has(flag::CODE))?;
    let mut rows = table.outermost(&|node| node.role() == "row");
    rows.retain(|row| row.is_seen() && row.has(flag::HAS_TEXT));
    let numbers: Vec<_> = rows.iter().filter_map(|row| number_of(*row)).collect();
    let counting = numbers.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) <= 1).count();
    let mut entries: Vec<_> = rows.iter().map(|row| line_of(*row).map_or(Entry::Other(*row), Entry::Line)).collect();
    let lines = entries.iter().filter(|entry| matches!(entry, Entry::Line(_))).count();
    if numbers.is_empty()
        || (counting + 1) * 2 < numbers.len()
        || lines * 2 <= entries.len()
        || rows[0].is_header_row() && rows[0].has(flag::HAS_TEXT)
    {
        return None;
    }
    // In a diff, the lines without a sign get a space in its place.
    let has_sign = |row: &Node| row.cells().iter().any(|cell| is_gutter(*cell) && cell.text().contains(['+', '-']));
    if rows.iter().any(has_sign) {
        for (entry, row) in entries.iter_mut().zip(&rows) {
            match entry {
                Entry::Line(line) if !has_sign(row) && number_of(*row).is_some() => line.insert(0, ' '),
                _ => {}
            }
        }
    }
    Some((numbers[0], entries))
}
