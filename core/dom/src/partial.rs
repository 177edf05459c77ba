//! Values, lists and tables of which the page holds only a part. A part must never pass for the whole.

use std::collections::HashSet;

use crate::{
    facts::{Terminal, Undrawn, flag},
    tree::Node,
};

impl Undrawn {
    /// A little room may be a margin, unless it is just the size of some rows.
    pub fn hides_content(self) -> bool {
        let is_rows = |room: f64| self.row > 1.0 && room >= self.row - 1.0 && (room + 1.0) % self.row <= 2.0;
        let is_much = |room: f64| room >= (2.0 * self.row).clamp(60.0, 150.0);
        self.placeholders > 0 || [self.above, self.below].into_iter().any(|room| is_rows(room) || is_much(room))
    }
}

/// `declared` is an ARIA count, in which -1 means unknown.
fn fewer(present: usize, declared: &str, noun: &str) -> Option<String> {
    match declared.trim().parse::<i64>().ok()? {
        -1 => Some(format!(
            "the page holds {present} {noun} of an unknown number; scroll for more, or use `extract --all`"
        )),
        all => (all > present as i64)
            .then(|| format!("the page holds {present} of {all} {noun}; scroll for more, or use `extract --all`")),
    }
}

impl Node<'_> {
    /// What is missing from this very node, if anything is.
    pub fn missing(self) -> Option<String> {
        let undrawn = || {
            self.extra().undrawn.hides_content().then(|| match self.has(flag::EDITABLE) {
                true if self.doc.has_asked_editors => {
                    "the editor draws only some of its text and does not give the rest; scroll for more".into()
                }
                true => "the editor draws only some of its text; `read` gives all, and `fill` would replace all".into(),
                false => "the page draws only the rows near the view; scroll for more, or use `extract --all`".into(),
            })
        };
        let painted =
            self.is_painted().then(|| "the terminal paints its text, which cannot be had; take a screenshot".into());
        painted.or_else(|| self.missing_by_count()).or_else(undrawn).filter(|_| self.is_seen())
    }

    pub fn is_terminal(self) -> bool {
        self.extra().terminal.is_some()
    }

    /// Whether it is an editor that is known only by its value.
    pub fn is_code_editor(self) -> bool {
        self.has(flag::EDITABLE) && self.subtree().len() == 1 && self.extra().value.is_some()
    }

    /// Whether a list in it has left room for rows after those that it has drawn.
    pub fn has_room_below(self) -> bool {
        self.subtree().any(|node| Undrawn { above: 0.0, placeholders: 0, ..node.extra().undrawn }.hides_content())
    }

    /// Whether it is a terminal whose text is not known.
    pub fn is_painted(self) -> bool {
        self.extra().terminal == Some(Terminal::Painted)
    }

    fn missing_by_count(self) -> Option<String> {
        let rows = || self.outermost(&|node| node.role() == "row").into_iter().filter(|row| row.is_seen());
        // The pinned part of a row has the row's number.
        let count = || HashSet::<_>::from_iter(rows().map(|row| row.number("aria-rowindex").ok_or(row.index))).len();
        let by_rows = || self.attribute("aria-rowcount").and_then(|declared| fewer(count(), declared, "rows"));
        let by_columns = || {
            let declared = self.attribute("aria-colcount")?;
            let span = |cell: &Node| cell.number("colspan").or(cell.number("aria-colspan")).unwrap_or(1).min(1000);
            let width = |row: Node| row.cells().iter().map(span).sum::<usize>();
            // Pinned columns stand in rows of their own.
            let mut places: Vec<_> = self.subtree().filter_map(|node| node.number("aria-colindex")).collect();
            places.sort_unstable();
            places.dedup();
            fewer(rows().map(width).max()?.max(places.len()), declared, "columns")
        };
        let by_items = || {
            let sizes: Vec<_> = self.subtree().filter_map(|node| node.attribute("aria-setsize")).collect();
            sizes.iter().find_map(|declared| fewer(sizes.len(), declared, "items"))
        };
        match self.attribute("role").unwrap_or(self.tag()) {
            "list" | "listbox" | "tree" | "feed" | "ul" | "ol" => by_items(),
            _ => by_rows().or_else(by_columns),
        }
    }

    /// What is missing from it, or from the list or table whose rows it holds.
    pub fn missing_around(self) -> Option<String> {
        let around = self.lineage().take_while(|outer| !matches!(outer.role(), "row" | "listitem" | "option"));
        around.filter_map(Node::missing).last()
    }

    /// The same, or else what is missing from anything in it.
    pub fn missing_within(self) -> Option<String> {
        self.missing_around().or_else(|| self.subtree().find_map(Node::missing))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_for_rows_is_told_from_a_margin() {
        let hides = |above, below, row| Undrawn { above, below, row, placeholders: 0 }.hides_content();
        assert!(hides(0.0, 3800.0, 20.0) && hides(35.0, 0.0, 35.0) && hides(0.0, 500.0, 400.0));
        assert!(!hides(0.0, 0.0, 0.0) && !hides(16.0, 16.0, 20.0) && !hides(0.0, 50.0, 35.0));
    }
}
