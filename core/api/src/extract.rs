//! `extract`: a table or a list as rows, and their text as CSV or JSON.

use std::path::PathBuf;

use crate::{Files, Local, Millis, Render, RowFormat, Shows, TabId, TargetArgs, text};

pub const DEFAULT_MAX_ROWS: usize = 100_000;
const ALL_TIMEOUT: Millis = Millis(300_000);

params! {
    pub struct Extract {
        #[command(flatten)]
        pub on: TargetArgs,
        /// [default: json]
        #[arg(long)]
        pub format: Option<RowFormat>,
        /// Write the rows to this file
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
        /// The whole list, with its links: scroll it, and follow "Next" or "Load more"; for 5m at most by default
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[arg(long)]
        pub all: bool,
        /// The control that brings more rows; implies --all
        #[arg(long, value_name = "TGT")]
        pub next: Option<String>,
        /// Stop after this many rows [default with --all: 100000]
        #[arg(long, value_name = "N")]
        pub max_rows: Option<usize>,
        /// Set by `bsk`, which then gets the rows as they are found
        #[serde(default)]
        #[arg(skip)]
        pub streams: bool,
    }
}

impl Extract {
    pub fn wants_all(&self) -> bool {
        self.all || self.next.is_some()
    }
}

impl Local for Extract {
    fn files(&mut self) -> Files<'_> {
        self.streams = self.wants_all() && self.out.is_some();
        match self.out.as_deref() {
            Some(out) if self.streams => Files::ReceiveRows { out, format: self.format.unwrap_or(RowFormat::Json) },
            Some(out) => Files::SaveLines { out, field: "rows" },
            None => Files::None,
        }
    }

    fn timeout(&self) -> Option<Millis> {
        self.wants_all().then_some(ALL_TIMEOUT)
    }
}

data! {
    pub struct Extracted {
        pub tab_id: TabId,
        pub format: RowFormat,
        /// Empty when the table has no header.
        pub columns: Vec<String>,
        #[serde(default)]
        pub rows: Vec<Vec<String>>,
        pub row_count: usize,
        /// What is missing from the rows.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub gap: Option<String>,
        /// With `--all`: whether the rows are the whole list.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub complete: Option<bool>,
        /// With `--all`: how many pages of the list were read. The tab stays on the last.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pages: Option<usize>,
    }

    /// A later row may bring a new column, so rows travel with their cells in the order in which the columns came.
    #[derive(Default, PartialEq)]
    pub struct Columns {
        pub names: Vec<String>,
        /// For each column, the place of its cell in such a row.
        pub order: Vec<usize>,
    }

    /// A line of the stream of rows. The latest columns hold for all rows.
    #[serde(untagged)]
    pub enum Streamed {
        Row(Vec<String>),
        Columns(Columns),
    }
}

impl Columns {
    pub fn arrange(&self, mut row: Vec<String>) -> Vec<String> {
        self.order.iter().map(|&place| row.get_mut(place).map(std::mem::take).unwrap_or_default()).collect()
    }
}

impl RowFormat {
    /// The text of a table, in pieces, so that one of any length can be written.
    pub fn pieces<R: AsRef<[String]>>(
        self,
        names: &[String],
        rows: impl Iterator<Item = R>,
    ) -> impl Iterator<Item = String> {
        let (opening, between, closing) = if self == RowFormat::Csv { ("", "\n", "") } else { ("[", ",\n", "]") };
        let header = (self == RowFormat::Csv && !names.is_empty()).then(|| self.line(names, names));
        let lines = header.into_iter().chain(rows.map(move |row| self.line(names, row.as_ref())));
        let lines = lines.enumerate().map(move |(nth, line)| if nth == 0 { line } else { format!("{between}{line}") });
        [opening.into()].into_iter().chain(lines).chain([closing.into()])
    }

    fn line(self, names: &[String], row: &[String]) -> String {
        let quoted = row.iter().map(|cell| text::quote(cell));
        match self {
            RowFormat::Csv => Vec::from_iter(row.iter().map(|cell| csv_cell(cell))).join(","),
            RowFormat::Json if names.is_empty() => format!("[{}]", Vec::from_iter(quoted).join(",")),
            RowFormat::Json => {
                let pairs = names.iter().zip(quoted).map(|(key, cell)| format!("{}:{cell}", text::quote(key)));
                format!("{{{}}}", Vec::from_iter(pairs).join(","))
            }
        }
    }
}

impl Render for Extracted {
    const SHOWS: Option<Shows> = Some(Shows::Part);

    fn text(&self, _: &str) -> String {
        self.format.pieces(&self.columns, self.rows.iter()).collect()
    }

    fn shortfall(&self) -> Option<String> {
        let rows = text::count(self.row_count, "row");
        self.gap
            .as_ref()
            .map(|gap| if self.complete.is_some() { format!("incomplete, with {rows}: {gap}") } else { gap.clone() })
    }

    fn remark(&self) -> Option<String> {
        let pages = self.pages.filter(|&pages| pages > 1).map(|pages| format!(" on {pages} pages"));
        (self.complete == Some(true))
            .then(|| format!("complete: {}{}", text::count(self.row_count, "row"), pages.unwrap_or_default()))
    }
}

/// A spreadsheet would run a cell that starts like a formula, so it gets an apostrophe. Plain numbers do not.
fn csv_cell(cell: &str) -> String {
    let is_number = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ',' | '%'));
    let formula =
        cell.starts_with(['=', '@', '\t', '\r']) || cell.strip_prefix(['+', '-']).is_some_and(|rest| !is_number(rest));
    let cell = if formula { format!("'{cell}") } else { cell.into() };
    if cell.is_empty() || cell.contains([',', ';', '"', '\n', '\r', '\t']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_cells_stay_text() {
        let cells = ["=1+1", "+cmd", "-2+3", "@x", "-2.5", "a,\"b\"", "x;=1"].map(csv_cell);
        assert_eq!(cells, ["'=1+1", "'+cmd", "'-2+3", "'@x", "-2.5", "\"a,\"\"b\"\"\"", "\"x;=1\""]);
    }
}
