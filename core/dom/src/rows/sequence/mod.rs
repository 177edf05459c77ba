//! Joins the windows of a list that is scrolled through, so that every record comes once and in order.
//!
//! Equal rows may be different records. So a window is laid against the one before it, as a whole: by the rows' numbers
//! where the page gives them, and else by their text and their places in the scroller.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{Content, Layout, Row, Window};

/// How many of the latest rows are kept to know them again.
const MAX_TAIL: usize = 200;

/// What is kept of a row that has been taken.
#[derive(Debug, Clone, Copy)]
struct Mark {
    digest: u64,
    /// That of its first text, which stays the same when a price in the row ticks.
    head: u64,
    index: Option<usize>,
    /// From the start of the scroller's content.
    top: f64,
    height: f64,
}

#[derive(Default)]
pub struct Sequence {
    pub layout: Layout,
    tail: Vec<Mark>,
    /// Rows that come last, if nothing else does.
    rest: Vec<Row>,
    /// Blank rows have been waited for in vain, so they are spacers.
    has_spacers: bool,
    /// Rows were passed over that were still loading.
    pub has_holes: bool,
    /// The latest window ended in a row that says it is loading.
    pub ends_loading: bool,
    taken: usize,
    last_index: usize,
    declared_rows: Option<(usize, usize)>,
}

#[derive(Debug, PartialEq)]
pub enum Joined {
    /// `is_waiting` if the next row has no data yet.
    Rows { rows: Vec<Vec<String>>, is_waiting: bool },
    /// The window does not reach back to the rows that were taken, or has others in their place.
    Detached,
}

/// How far a window is trusted.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Trust {
    /// The page may be still at work.
    Fresh,
    /// It has come to rest, so that a row with other text in the same place is the same row.
    AtRest,
    /// All that lies further on is taken, whether or not it joins.
    Blind,
}

impl Mark {
    fn of(row: &Row, offset: f64) -> Mark {
        let mut hasher = DefaultHasher::new();
        let mut cells = row.cells.iter().filter(|(_, text)| text.contains(char::is_alphanumeric));
        cells.next().hash(&mut hasher);
        let head = hasher.finish();
        cells.for_each(|cell| cell.hash(&mut hasher));
        let (top, height) = row.place.unwrap_or_default();
        Mark { digest: hasher.finish(), head, index: row.index, top: top + offset, height }
    }

    /// Whether `next` comes right after it.
    fn touches(&self, next: &Mark) -> bool {
        match self.index.zip(next.index) {
            Some((own, next)) => own.checked_add(1) == Some(next),
            None => (self.top + self.height - next.top).abs() < 2.0,
        }
    }
}

/// The longest stretch of rows that stand together. A grid also keeps its focused row and its pinned ones.
fn main_run(marks: &[Mark]) -> std::ops::Range<usize> {
    let is_near = |one: &Mark, next: &Mark| {
        one.index.is_none() || one.touches(next) || (0.0..2.0 * one.height + 1.0).contains(&(next.top - one.top))
    };
    let runs = marks.chunk_by(is_near).scan(0, |start, run| Some(std::mem::replace(start, *start + run.len())..*start));
    runs.min_by_key(|run| usize::MAX - run.len()).unwrap_or_default()
}

impl Window {
    /// Stands for its text.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.rows.iter().for_each(|row| Mark::of(row, 0.0).digest.hash(&mut hasher));
        hasher.finish()
    }

    pub fn has_records(&self) -> bool {
        self.rows.iter().any(|row| row.content == Content::Record)
    }

    /// The bottom of its lowest row, in the viewport.
    pub fn bottom(&self) -> Option<f64> {
        self.rows
            .iter()
            .filter(|row| row.content == Content::Record)
            .filter_map(|row| row.place)
            .map(|(top, height)| top + height)
            .reduce(f64::max)
    }

    /// The top of its first row, in the viewport.
    pub fn top(&self) -> Option<f64> {
        let marks = Vec::from_iter(self.rows.iter().map(|row| Mark::of(row, 0.0)));
        marks.get(main_run(&marks).start).map(|first| first.top)
    }
}

impl Sequence {
    /// How many of these rows have been taken already.
    fn overlap(&self, marks: &[Mark], trust: Trust) -> Option<usize> {
        let (Some(last), Some(first)) = (self.tail.last(), marks.first()) else { return Some(0) };
        let up_to = |is_known: &dyn Fn(&Mark) -> bool| marks.iter().rposition(is_known).map_or(0, |at| at + 1);
        if last.index.is_some() && marks.iter().any(|mark| mark.index.is_some()) {
            let known = up_to(&|mark| mark.index.is_some() && mark.index <= last.index);
            return Some(known).filter(|&known| known > 0 || last.touches(first) || trust == Trust::Blind);
        }
        let pairs = |end: usize| self.tail.iter().rev().zip(marks[..end].iter().rev());
        let agrees = |end: &usize| pairs(*end).all(|(old, new)| old.digest == new.digest);
        let is_telling = |end: &usize| HashSet::<_>::from_iter(pairs(*end).map(|(old, _)| old.head)).len() > 1;
        let agrees_by_heads = |end: &usize| is_telling(end) && pairs(*end).all(|(old, new)| old.head == new.head);
        let shift = |end: &usize| (marks[end - 1].top - last.top).abs();
        // Of cards that stand side by side, the last one is the latest.
        let abreast = self.tail.iter().rev().take_while(|mark| mark.top == last.top).count();
        let in_place =
            marks.iter().position(|mark| (mark.top - last.top).abs() < 2.0).map(|at| (at + abreast).min(marks.len()));
        let is_beyond = first.top > last.top + last.height / 2.0;
        let by_text = || (1..=marks.len()).filter(agrees).min_by(|one, other| shift(one).total_cmp(&shift(other)));
        in_place
            .filter(agrees)
            .or((is_beyond && last.touches(first)).then_some(0))
            .or_else(|| by_text().filter(|end| !is_beyond || is_telling(end)))
            .or(in_place.filter(agrees_by_heads))
            .or(in_place.filter(|_| trust >= Trust::AtRest))
            .or_else(|| (trust == Trust::Blind).then(|| up_to(&|mark| mark.top < last.top + 2.0)))
    }

    /// Whether the latest rows that were taken are still there as they were, and how many follow them.
    pub fn follows_on(&self, window: &Window, offset: f64) -> Option<usize> {
        let records = window.rows.iter().filter(|row| row.content == Content::Record);
        let marks = Vec::from_iter(records.map(|row| Mark::of(row, offset)));
        let known = self.overlap(&marks, Trust::Fresh).filter(|&known| known > 0)?;
        // One page may begin with a record like that with which the one before has ended.
        let (own, last) = (marks[known - 1], self.tail.last()?);
        let is_sure = (own.top - last.top).abs() < 2.0 || known >= self.tail.len().min(3);
        (own.digest == last.digest && is_sure).then_some(marks.len() - known)
    }

    /// Takes the rows that are new. `offset` is how far the list is scrolled.
    pub fn join(&mut self, window: Window, offset: f64, trust: Trust) -> Joined {
        self.layout.name(&window.names);
        self.declared_rows = window.declared_rows.or(self.declared_rows);
        let mut rows = window.rows;
        let run = main_run(&Vec::from_iter(rows.iter().map(|row| Mark::of(row, offset))));
        let further = rows.split_off(run.end);
        rows.drain(..if self.tail.is_empty() { 0 } else { run.start });

        let records: Vec<_> = (0..rows.len()).filter(|&at| rows[at].content == Content::Record).collect();
        let marks: Vec<_> = records.iter().map(|&at| Mark::of(&rows[at], offset)).collect();
        let Some(known) = self.overlap(&marks, trust) else { return Joined::Detached };
        let start = known.checked_sub(1).map_or(0, |last| records[last] + 1);
        // A spacer stands for the rows before the drawn ones.
        let start =
            if known == 0 && rows.first().is_some_and(|row| row.content == Content::Blank && row.index.is_none()) {
                1
            } else {
                start
            };
        let is_awaited =
            |row: &Row| row.content == Content::Loading || (row.content == Content::Blank && !self.has_spacers);
        let awaited = (start..rows.len()).find(|&at| is_awaited(&rows[at]));
        let end = awaited.filter(|_| trust == Trust::Fresh).unwrap_or(rows.len());
        let is_waiting = awaited.is_some_and(|at| at == end && (rows[at].index.is_some() || at + 1 < rows.len()));
        self.ends_loading = rows.last().is_some_and(|row| row.content == Content::Loading);
        let passed = &rows[start.min(end)..records.last().map_or(0, |last| last + 1).clamp(start.min(end), end)];
        self.has_holes |= passed.iter().any(|row| row.content == Content::Loading);
        self.has_spacers |= passed.iter().any(|row| row.content == Content::Blank);

        let count = records.iter().filter(|&&at| at < end).count().max(known);
        // A window that lies wholly behind the latest row says nothing of where that is now.
        let is_behind = count == known
            && marks[..count].last().zip(self.tail.last()).is_none_or(|(own, last)| {
                own.index < last.index || (own.digest != last.digest && own.top < last.top - 2.0)
            });
        if !is_behind {
            self.tail = marks[count.saturating_sub(MAX_TAIL)..count].to_vec();
        }
        self.rest = further.into_iter().chain(window.footer).collect();
        let new = rows.into_iter().take(end).skip(start).collect();
        Joined::Rows { rows: self.take(new), is_waiting }
    }

    fn take(&mut self, mut rows: Vec<Row>) -> Vec<Vec<String>> {
        self.last_index = rows.iter().filter_map(|row| row.index).fold(self.last_index, usize::max);
        rows.retain(|row| row.content == Content::Record);
        self.taken += rows.len();
        rows.into_iter().map(|row| self.layout.take(row)).collect()
    }

    /// The top of the last row but one that was taken, which the next window must reach back to.
    pub fn anchor(&self) -> Option<f64> {
        self.tail.iter().rev().take(2).next_back().map(|mark| mark.top)
    }

    /// The rows after these are those of another page.
    pub fn turn_page(&mut self) {
        self.tail.clear();
    }

    /// The rows that stand after all others.
    pub fn finish(&mut self) -> Vec<Vec<String>> {
        let (mut rest, last) = (std::mem::take(&mut self.rest), self.last_index);
        rest.retain(|row| row.index.is_none_or(|index| index > last));
        self.take(rest)
    }

    /// How many rows the page says that it has beyond those that were taken, if it says.
    pub fn rows_to_come(&self) -> Option<usize> {
        let (count, header) = self.declared_rows?;
        Some(count.saturating_sub(self.last_index.max(self.taken + header)).saturating_sub(self.rest.len()))
    }
}

#[cfg(test)]
mod tests;
