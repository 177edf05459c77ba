//! Tables, grids and lists as rows of text.

mod columns;
mod grid;
mod items;
mod list;
pub mod pager;
pub mod sequence;

use crate::{facts::flag, mask, tree::Node};

pub use self::{columns::Layout, list::List};
pub(crate) use self::{
    grid::{Grid, is_table},
    items::holds_records,
};

/// A column's text is its part 0, and the addresses of its links are the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    part: usize,
    column: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    cells: Vec<(Key, String)>,
    /// Its number in the whole list, if the page gives one.
    index: Option<usize>,
    /// Its top in the viewport, and its height.
    place: Option<(f64, f64)>,
    content: Content,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Content {
    #[default]
    Record,
    /// A spacer, or a row whose data has not come.
    Blank,
    Loading,
}

/// The rows of a list that the page holds at one moment.
#[derive(Default)]
pub struct Window {
    /// Empty without a header.
    names: Vec<(usize, String)>,
    rows: Vec<Row>,
    /// Such as totals, which a grid shows wherever it is scrolled to.
    footer: Vec<Row>,
    /// How many rows the page says that there are, with those of the header, and how many the header has.
    declared_rows: Option<(usize, usize)>,
    declared_columns: Option<usize>,
    /// What our own limits have left out.
    pub cut: Option<String>,
}

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub gap: Option<String>,
}

/// How many links of one cell get a column.
const MAX_LINKS: usize = 3;
const MAX_LOADING_CHARS: usize = 30;
const LOADING: [&str; 6] = ["loading", "fetching", "加载中", "正在加载", "로딩", "불러오는"];

impl Node<'_> {
    /// Whether it is a table or a list that gets a ref, by which it can be extracted.
    pub(crate) fn is_collection(self) -> bool {
        self.has(flag::HAS_TEXT) && !self.has(flag::TEXT) && (is_table(self) || holds_records(self))
    }
}

impl Key {
    fn text(column: usize) -> Key {
        Key { part: 0, column }
    }
}

fn says_loading(text: &str) -> bool {
    let lower = bsk_api::text::clip(text.trim(), MAX_LOADING_CHARS).to_lowercase();
    let rest = LOADING.iter().find_map(|word| lower.strip_prefix(word));
    lower.chars().count() <= MAX_LOADING_CHARS
        && rest.is_some_and(|rest| matches!(rest, "" | " more") || rest.ends_with(['.', '…']))
}

fn address_of(link: Node) -> Option<String> {
    let url = link.attribute("url").filter(|_| link.tag() == "a" && link.is_seen())?;
    let is_place = ["http", "mailto:", "tel:"].iter().any(|scheme| url.starts_with(scheme)) && !url.ends_with('#');
    is_place.then(|| mask::url(url))
}

/// The cells for the addresses of some links.
fn link_cells(column: usize, addresses: impl Iterator<Item = String>) -> impl Iterator<Item = (Key, String)> {
    addresses.take(MAX_LINKS).enumerate().map(move |(nth, url)| (Key { part: nth + 1, column }, url))
}

impl Row {
    fn new(node: Node, cells: Vec<(Key, String)>, index: Option<usize>) -> Row {
        let mut texts = cells.iter().filter(|(key, text)| key.part == 0 && !matches!(&**text, "" | "[ ]"));
        let content = match texts.clone().next() {
            None => Content::Blank,
            Some(_) if texts.all(|(_, text)| says_loading(text)) => Content::Loading,
            Some(_) if !node.has(flag::HAS_TEXT) && node.subtree().any(|inner| inner.role() == "progressbar") => {
                Content::Loading
            }
            Some(_) => Content::Record,
        };
        Row { cells, index, place: node.place().map(|place| (place.top, place.height)), content }
    }
}

/// Rows that stand in one column go by their places, since a virtual list keeps its elements in any order.
fn sort_by_place<T>(rows: &mut [T], node_of: impl Fn(&T) -> Node<'_>) {
    let place = |row: &T| node_of(row).place();
    let left = rows.first().and_then(place).map(|first| first.left);
    if rows.iter().all(|row| place(row).zip(left).is_some_and(|(own, left)| (own.left - left).abs() < 2.0)) {
        rows.sort_by_key(|row| place(row).map(|own| own.top.round() as i64));
    }
}

impl Window {
    /// Whether the page has columns that it has not drawn.
    pub fn lacks_columns(&self) -> bool {
        let drawn = |row: &Row| row.cells.iter().filter(|(key, _)| key.part == 0).count();
        self.declared_columns.zip(self.rows.iter().map(drawn).max()).is_some_and(|(all, drawn)| drawn < all)
    }

    /// Takes in the cells of the same rows, as they are drawn further to the side.
    pub fn widen(&mut self, other: Window) {
        self.names.extend(other.names);
        for more in other.rows.into_iter().chain(other.footer) {
            let is_same =
                |own: &&mut Row| if more.index.is_some() { own.index == more.index } else { own.place == more.place };
            let Some(own) = self.rows.iter_mut().chain(&mut self.footer).find(is_same) else { continue };
            own.cells.extend(more.cells);
            own.cells.sort_by_key(|(key, text)| (*key, text.is_empty()));
            own.cells.dedup_by_key(|(key, _)| *key);
            if more.content == Content::Record {
                own.content = Content::Record;
            }
        }
    }

    fn into_table(self) -> Table {
        let mut layout = Layout::default();
        layout.name(&self.names);
        let rows = self.rows.into_iter().chain(self.footer).filter(|row| row.content != Content::Blank);
        let rows: Vec<_> = rows.map(|row| layout.take(row)).collect();
        let columns = layout.columns();
        Table {
            rows: rows.into_iter().map(|row| columns.arrange(row)).collect(),
            columns: columns.names,
            gap: self.cut,
        }
    }
}

/// The rows of the table or the list that `node` is, holds or is in.
pub fn rows(node: Node) -> Table {
    let (mut list, root) = List::around(node);
    let window = list.window(root, false);
    let columns = window
        .lacks_columns()
        .then(|| "the page draws only the columns near the view; `extract --all` gives all".into());
    let table = window.into_table();
    Table { gap: table.gap.or_else(|| root.missing_within()).or(columns), ..table }
}
