//! The lines of an observation, and the writer that makes them from pieces.

use bsk_api::{Ref, text};

use crate::mask;

/// Running text is broken here, so that a small budget can still take a line.
const WRAP_BYTES: usize = 1000;
/// A table row is kept whole for longer.
const WRAP_ROW_BYTES: usize = 4000;
const BESIDE_BYTES: usize = 300;
const BRIEF_CHARS: usize = 60;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line {
    pub text: String,
    pub depth: usize,
    pub kind: Kind,
    pub on_screen: bool,
    pub ref_count: usize,
    pub first_ref: Option<Ref>,
    pub zone: Zone,
    /// A modal lies over it.
    pub is_blocked: bool,
    pub owner: Owner,
    /// The node index of the long list that it is a row of.
    pub list: Option<usize>,
    /// The id of the [`crate::facts::Part`] that it is in.
    pub part: Option<u32>,
    /// The text without the pieces that tick, if it has any.
    pub steady: Option<String>,
}

/// Where in the page a line is, the most important first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    Alert,
    Popup,
    /// Around what an action was aimed at. Only a report knows that.
    Target,
    #[default]
    Main,
    Menu,
    Footer,
}

/// The record that a line belongs to.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Owner {
    #[default]
    None,
    /// It is a whole record.
    Itself,
    /// It is one of the lines of the record with this node index.
    Record(usize),
}

/// What holds for the lines that are being written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Setting {
    pub zone: Zone,
    pub is_blocked: bool,
    pub owner: Owner,
    pub list: Option<usize>,
    pub part: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Plain,
    /// A heading or a table's header row: context for the lines after it.
    Heading,
    /// Context for the deeper lines after it.
    Container,
    /// Says what is missing, so no filter drops it.
    Gap,
}

#[derive(Default)]
pub struct Writer {
    pub lines: Vec<Line>,
    pub open: Line,
    /// Text that is not quoted yet. Runs of white space are squashed as it comes in.
    run: String,
    pub depth: usize,
    /// While above zero, blocks do not end the line.
    pub flat: usize,
    /// Cuts text short, when controls are what is wanted.
    pub brief: bool,
    /// While the line is flat, each block's text gets quotes of its own.
    pub keeps_blocks_apart: bool,
    pub setting: Setting,
    /// The open line is a bare ref, so the next block does not start another.
    pub is_glued: bool,
    /// The words that the last control was said to be near. They are not said again right after it.
    pub near: Option<String>,
    /// A list item's number, which goes before whatever comes next.
    pub marker: Option<String>,
    /// Where in `run` the white space begins that the page keeps, if no other text is before it.
    kept_from: Option<usize>,
    is_struck: bool,
    /// The texts in the open line that tick.
    ticking: Vec<String>,
}

impl Line {
    pub fn has_ref(&self, wanted: Ref) -> bool {
        self.ref_count > 0 && self.text.contains(&format!("{wanted} "))
    }
    pub fn plain(text: String) -> Line {
        Line { text, ..Line::default() }
    }
}

/// Splits at a line break or a space where there is one.
pub fn wrap(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = text.len();
        if end > WRAP_BYTES {
            let head = &text[..(0..=WRAP_BYTES).rev().find(|&at| text.is_char_boundary(at))?];
            end = head
                .rfind('\n')
                .or_else(|| head.rfind(' '))
                .filter(|&at| at > WRAP_BYTES / 2)
                .map_or(head.len(), |at| at + 1);
        }
        let (part, rest) = text.split_at(end);
        text = rest;
        Some(part).filter(|part| !part.is_empty())
    })
}

impl Writer {
    pub fn text(&mut self, text: &str, keeps_space: bool, on_screen: bool) {
        self.open.on_screen |= on_screen && text != " ";
        if let Some(marker) = self.marker.take_if(|_| !text.trim().is_empty()) {
            self.run += &format!(" {marker} ");
        }
        if keeps_space {
            if self.kept_from.is_none() && self.run.trim().is_empty() {
                self.kept_from = Some(self.run.len());
            }
            return self.run.push_str(text);
        }
        for c in text.chars() {
            if !c.is_whitespace() {
                self.run.push(c);
            } else if !self.run.ends_with(' ') {
                self.run.push(' ');
            }
        }
    }

    /// A block of code, which keeps its line breaks also before a control.
    pub fn keep_line_break(&mut self) {
        let space = &self.run[self.run.trim_end().len()..];
        if let Some(space) = space.find('\n').map(|at| space[at..].to_string()).filter(|_| !self.brief) {
            self.end_run();
            if !self.open.text.is_empty() {
                self.push(&text::quote(&space));
            }
        }
    }

    /// Whether the text that comes next is struck through.
    pub fn strike(&mut self, is_struck: bool) {
        if is_struck != self.is_struck {
            self.end_run();
            self.is_struck = is_struck;
        }
    }

    /// Drops these words if they are all that the open line has, since what comes next says them.
    pub fn take_back(&mut self, words: &str) {
        self.end_run();
        if self.open.text == text::quote(words) {
            self.open.text.clear();
        }
    }

    pub fn note_ticking(&mut self, text: &str) {
        self.ticking.push(text::squash(text));
    }

    pub fn end_run(&mut self) {
        let kept_from = self.kept_from.take();
        if self.run.trim().is_empty() {
            return self.run.clear();
        }
        let run = std::mem::take(&mut self.run);
        // After a control, even a line break is part of the text.
        let is_inside = self.open.ref_count > 0 && !self.open.text.ends_with('|');
        let text = match kept_from.map(|from| &run[from..]) {
            Some(kept) if is_inside => kept.strip_prefix(' ').filter(|rest| !rest.starts_with(' ')).unwrap_or(kept),
            Some(kept) => kept.trim_start_matches('\n'),
            None => run.trim_start(),
        };
        let masked = mask::cards(text.trim_end());
        let shown = if self.brief { text::clip(&masked, BRIEF_CHARS) } else { masked.as_ref().into() };
        let is_said = self.near.take().is_some_and(|near| near == shown);
        let trimmed = |part| if kept_from.is_some() { part } else { str::trim_end_matches(part, ' ') };
        wrap(&shown).filter(|_| !is_said).for_each(|part| self.push(&text::quote(trimmed(part))));
        if self.is_struck {
            self.push("[struck]");
        }
    }

    fn push(&mut self, piece: &str) {
        if self.open.text.len() + piece.len() > if self.flat > 0 { WRAP_ROW_BYTES } else { WRAP_BYTES } {
            let on_screen = self.open.on_screen;
            self.close();
            self.open.on_screen = on_screen;
        }
        let Setting { zone, is_blocked, owner, list, part } = self.setting;
        if self.open.text.is_empty() {
            self.open.part = part;
            (self.open.zone, self.open.is_blocked, self.open.owner, self.open.list) = (zone, is_blocked, owner, list);
        } else {
            (self.open.zone, self.open.is_blocked) = (self.open.zone.min(zone), self.open.is_blocked && is_blocked);
            self.open.text.push(' ');
        }
        self.is_glued = false;
        self.open.text.push_str(piece);
    }

    /// Something of our own words.
    pub fn piece(&mut self, piece: &str, reference: Option<Ref>, on_screen: bool) {
        self.end_run();
        self.near = None;
        if let Some(marker) = self.marker.take() {
            self.push(&text::quote(&marker));
        }
        self.push(piece);
        self.open.on_screen |= on_screen;
        self.open.ref_count += usize::from(reference.is_some());
        self.open.first_ref = self.open.first_ref.or(reference);
    }

    /// The edge of a block.
    pub fn boundary(&mut self) {
        if self.flat > 0 && !self.keeps_blocks_apart {
            return self.text(" ", false, false);
        }
        self.end_run();
        if self.flat == 0 && !self.is_glued {
            self.close();
        }
    }

    fn close(&mut self) {
        let line = std::mem::take(&mut self.open);
        let ticking = std::mem::take(&mut self.ticking);
        self.near = None;
        if !line.text.is_empty() {
            let without = |rest: String, part: &String| {
                rest.rsplit_once(part).map_or(rest.clone(), |(one, other)| format!("{one}{other}"))
            };
            let steady = || ticking.iter().rfold(line.text.clone(), without);
            self.lines.push(Line { depth: self.depth, steady: (!ticking.is_empty()).then(steady), ..line });
        }
    }

    pub fn whole_line(&mut self, text: &str, kind: Kind, on_screen: bool) {
        self.boundary();
        self.piece(text, None, on_screen);
        self.open.kind = kind;
        self.boundary();
    }

    /// Gives the list that follows a ref. Its items are not indented, which would cost a token each.
    pub fn list_line(&mut self, reference: Ref, on_screen: bool) {
        self.boundary();
        self.piece(&format!("{reference} list:"), Some(reference), on_screen);
        self.boundary();
    }

    /// Puts the last line at the end of the one before it, if both are short.
    pub fn join_last(&mut self) -> bool {
        let [.., left, right] = &mut self.lines[..] else { return false };
        let is_alike = (left.zone, left.is_blocked) == (right.zone, right.is_blocked);
        if left.text.len() + right.text.len() > BESIDE_BYTES || [left.kind, right.kind] != [Kind::Plain; 2] || !is_alike
        {
            return false;
        }
        if left.steady.is_some() || right.steady.is_some() {
            let [one, other] = [&*left, &*right].map(|line| line.steady.as_ref().unwrap_or(&line.text));
            left.steady = Some(format!("{one} {other}"));
        }
        left.text = format!("{} {}", left.text, right.text);
        (left.on_screen, left.ref_count) = (left.on_screen || right.on_screen, left.ref_count + right.ref_count);
        left.first_ref = left.first_ref.or(right.first_ref);
        self.lines.pop().is_some()
    }
}
