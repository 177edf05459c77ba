//! The columns of rows that come one after another, any of which may bring a new one.

use std::collections::{BTreeMap, HashMap};

use bsk_api::extract::Columns;

use super::{Key, Row};

#[derive(Default)]
pub struct Layout {
    /// Where each column is in a row that has been taken.
    numbers: HashMap<Key, usize>,
    /// As they stand in the page.
    order: Vec<Key>,
    names: BTreeMap<usize, String>,
}

impl Layout {
    pub(super) fn name(&mut self, names: &[(usize, String)]) {
        for (column, name) in names {
            let own = self.names.entry(*column).or_default();
            if own.is_empty() {
                own.clone_from(name);
            }
        }
        let keys: Vec<_> =
            self.names.iter().filter(|(_, name)| !name.is_empty()).map(|(column, _)| Key::text(*column)).collect();
        self.admit(keys);
    }

    /// Whether a header is that of the rows so far, as far as both have columns.
    pub fn has_header_of(&self, window: &super::Window) -> bool {
        let differs = |(column, name): &(usize, String)| self.names.get(column).is_some_and(|own| own != name);
        window.names.iter().filter(|name| differs(name)).count() * 2 < window.names.len().max(1)
    }

    /// A new column goes after the one that it follows here.
    fn admit(&mut self, keys: impl IntoIterator<Item = Key>) {
        let mut before = None;
        for key in keys {
            if !self.numbers.contains_key(&key) {
                let place = self.order.iter().position(|own| Some(*own) == before).map_or(0, |at| at + 1);
                self.numbers.insert(key, self.order.len());
                self.order.insert(place, key);
            }
            before = Some(key).filter(|key| key.part == 0).or(before);
        }
    }

    /// The row's cells in the order in which their columns came. [`Columns::arrange`] puts them in that of the page.
    pub(super) fn take(&mut self, row: Row) -> Vec<String> {
        self.admit(row.cells.iter().map(|(key, _)| *key));
        let mut cells = vec![String::new(); self.order.len()];
        for (key, text) in row.cells {
            cells[self.numbers[&key]] = text;
        }
        cells
    }

    /// Addresses come after all text, so that a column's place does not depend on its neighbours' links.
    pub fn columns(&self) -> Columns {
        let place = |key: &Key| self.order.iter().position(|own| *own == Key::text(key.column));
        let mut keys = self.order.clone();
        keys.sort_by_cached_key(|key| (key.part > 0, place(key), key.part));
        let mut uses: HashMap<String, usize> = HashMap::new();
        let name = |key: &Key| {
            let own = self.names.get(&key.column).filter(|name| !name.is_empty()).cloned();
            let own = own.unwrap_or_else(|| format!("column {}", key.column + 1));
            let name = if key.part == 0 { own } else { format!("{own} link") };
            match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                count => format!("{name} ({count})"),
            }
        };
        let names = if self.names.is_empty() { Vec::new() } else { keys.iter().map(name).collect() };
        Columns { names, order: keys.iter().map(|key| self.numbers[key]).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_comes_late_takes_its_place() {
        let row = |cells: &[(usize, usize, &str)]| Row {
            cells: cells.iter().map(|&(column, part, text)| (Key { part, column }, text.into())).collect(),
            ..Row::default()
        };
        let mut layout = Layout::default();
        let rows = [
            layout.take(row(&[(0, 0, "a"), (0, 1, "/a"), (1, 0, "today")])),
            layout.take(row(&[(0, 0, "b"), (2, 0, "bug"), (1, 0, "now")])),
        ];
        assert_eq!(rows.map(|row| layout.columns().arrange(row)), [["a", "", "today", "/a"], ["b", "bug", "now", ""]]);
    }
}
