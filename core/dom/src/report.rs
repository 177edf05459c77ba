//! What to tell of a page after an action: its changes, or a new view's main content, cut at the least important.

use std::collections::{HashMap, HashSet};

use bsk_api::{
    Ref,
    text::{count, weight},
};

use crate::{
    FOCUSED,
    abridge::{around_change, names_only, plain_row, shorten},
    diff::{Change, How, diff},
    lines::{Kind, Line, Owner, Zone},
    pieces::is_decoration,
    skim::{Skim, is_bar, is_snippet, skim},
};

/// In quarters of a token.
const CHANGES_WEIGHT: usize = 1300;
const EARLIER_WEIGHT: usize = 500;
/// When the expected text has come, little else matters.
const EXPECTED_WEIGHT: usize = 500;
/// A list or a dialog that opens is of no use in part, so it has this much besides.
const POPUP_WEIGHT: usize = 1800;
const MESSAGES_WEIGHT: usize = 130;
const MAX_MESSAGE_CHARS: usize = 100;
const MAX_LINE_CHARS: usize = 300;
/// A changed line that is longer is cut down to what changed in it.
const WHOLE_LINE_CHARS: usize = 80;
const MAX_REMOVED_CHARS: usize = 80;
/// How many of the removed lines in a row are shown.
const MAX_REMOVED_RUN: usize = 3;
const LONG_MENU: usize = 8;
/// With fewer of its main lines gone, a page is still the same view.
const MIN_REPLACED: usize = 6;
/// How many lines around the target's count as its surroundings.
const SURROUNDINGS: usize = 3;

#[derive(Debug, Default)]
pub struct Report {
    pub lines: Vec<String>,
    pub notes: Vec<String>,
    /// What did not fit.
    pub untold: Vec<Change>,
    /// The lines are a view's content, and what was there before is gone.
    pub is_view: bool,
}

/// What is known of the action.
#[derive(Clone, Copy, Default)]
pub struct Cause<'a> {
    /// The agent has no refs of this document yet.
    pub is_new_document: bool,
    pub target: Option<Ref>,
    /// The text that it was to bring, which is then all that a new view needs to show.
    pub expected: Option<&'a str>,
}

/// Only the alerts and the first new messages, for an agent that is about to look at the page by itself.
/// Plain text is a message only in the answer to an input, and not on a page that was merely opened.
pub fn messages(old: &[Line], new: &[Line], is_answer: bool) -> Report {
    let all = diff(old, new).into_iter().filter(|change| change.how != How::Ticked && !change.line.is_blocked);
    let is_message = |line: &Line| {
        line.zone == Zone::Alert
            || (is_answer
                && line.ref_count == 0
                && line.zone <= Zone::Main
                && line.owner == Owner::None
                && line.list.is_none()
                && !is_decoration(&line.text))
    };
    let (mut report, mut offers) = (Report::default(), Vec::new());
    for change in all {
        let is_shown = change.how == How::Added && change.line.kind == Kind::Plain && is_message(&change.line);
        offers.push((
            change.line.zone,
            is_shown.then(|| format!("+ {}", shorten(&change.line.text, MAX_MESSAGE_CHARS))),
            change,
        ));
    }
    report.take_best(offers, MESSAGES_WEIGHT);
    report
}

pub fn report(old: &[Line], new: &[Line], Cause { is_new_document, target, expected }: Cause) -> Report {
    if is_new_document {
        return view(old, new, expected);
    }
    let all = diff(old, new);
    let is_main = |line: &Line| line.zone == Zone::Main && !line.is_blocked;
    let replaced = all.iter().filter(|change| change.how == How::Removed && is_main(&change.line)).count();
    if replaced >= MIN_REPLACED && replaced * 2 > old.iter().filter(|line| is_main(line)).count() {
        return view(old, new, expected);
    }
    // Such as a list that was sorted.
    if all.iter().filter(|change| matches!(change.how, How::Moved(_))).count() >= MIN_REPLACED {
        return view(old, new, expected);
    }
    let is_target = |line: &Line| line.text.contains(FOCUSED) || target.is_some_and(|own| line.has_ref(own));
    let place = new.iter().position(is_target).filter(|_| !all.is_empty());
    let around =
        place.map_or(&[][..], |at| &new[at.saturating_sub(SURROUNDINGS)..new.len().min(at + SURROUNDINGS + 1)]);

    match expected.map(str::to_lowercase) {
        Some(wanted) => changes(all, EXPECTED_WEIGHT, |line| line.text.to_lowercase().contains(&wanted)),
        None => changes(all, CHANGES_WEIGHT, |line| around.contains(line)),
    }
}

/// What changed while no action ran.
pub fn earlier(all: Vec<Change>) -> Report {
    let mut report = changes(all, EARLIER_WEIGHT, |_| false);
    report.lines.iter_mut().for_each(|line| line.insert_str(2, "(earlier) "));
    report
}

fn changes(all: Vec<Change>, budget: usize, is_near: impl Fn(&Line) -> bool) -> Report {
    let all = with_joined_snippets(with_short_menus(all));
    let (mut report, mut offers, mut ticked) = (Report::default(), Vec::new(), 0);
    // The dialog or the list that has closed, and how many lines have been removed in a row.
    let (mut closed, mut run) = (None, 0);
    for (index, change) in all.iter().enumerate() {
        let Change { how, line } = change;
        run = if *how == How::Removed { run + 1 } else { 0 };
        closed = closed.filter(|depth| *how == How::Removed && line.depth > *depth);
        // The other half of a long text that was edited.
        let rewritten = |at: usize, how: How| {
            let start: String = line.text.chars().take(WHOLE_LINE_CHARS).collect();
            all.get(at).filter(|own| own.how == how && own.line.text.starts_with(&start)).map(|own| &*own.line.text)
        };
        let bar = is_bar(line).then(|| names_only(&line.text, false)).flatten();
        let text = match how {
            How::Ticked => {
                ticked += 1;
                continue;
            }
            How::Removed if closed.is_some() => continue,
            How::Removed if line.kind == Kind::Container => {
                (closed, run) = (Some(line.depth), 0);
                Some(shorten(line.text.trim_end_matches(':'), MAX_REMOVED_CHARS))
            }
            How::Redrawn => None,
            How::Removed if run > MAX_REMOVED_RUN => None,
            How::Removed => Some(match rewritten(index + 1, How::Added) {
                None => shorten(&plain_row(&line.text), MAX_REMOVED_CHARS),
                other => brief(line, other, MAX_LINE_CHARS),
            }),
            How::Added if bar.is_some() => bar.map(|names| format!("links: {names}")),
            How::Added if line.list.is_some() && line.owner == Owner::Itself => {
                Some(shorten(&plain_row(&line.text), MAX_LINE_CHARS))
            }
            How::Added => Some(brief(line, rewritten(index.wrapping_sub(1), How::Removed), MAX_LINE_CHARS)),
            How::Changed(was) => Some(brief(line, Some(was), MAX_LINE_CHARS)),
            How::Moved(_) => Some(shorten(&line.text, WHOLE_LINE_CHARS)),
        };
        let is_minor = (*how == How::Removed && line.kind != Kind::Container) || is_decoration(&line.text);
        let zone = if is_near(line) { line.zone.min(Zone::Target) } else { line.zone };
        let rank = (is_minor && zone > Zone::Target, line.is_blocked, zone, !line.on_screen);
        offers.push((rank, text.map(|text| format!("{} {text}", change.mark())), change.clone()));
    }
    let opened = all.iter().filter(|change| change.how == How::Added && change.line.zone == Zone::Popup);
    report.take_best(offers, budget + opened.map(|change| weight(&change.line.text)).sum::<usize>().min(POPUP_WEIGHT));
    report.note_untold();
    report.notes.extend((ticked > 0).then(|| format!("clocks or tickers moved on in {}", count(ticked, "line"))));
    report
}

/// Several short texts that have come one under another become one line.
fn with_joined_snippets(all: Vec<Change>) -> Vec<Change> {
    let is_short = |own: &Change| own.how == How::Added && is_snippet(&own.line);
    let join = |run: &[Change]| match run.len() > MAX_REMOVED_RUN {
        true => run
            .chunks(2 * LONG_MENU)
            .map(|part| {
                let text = Vec::from_iter(part.iter().map(|own| &*own.line.text)).join(" ");
                Change { how: How::Added, line: Line { text, ..part[0].line.clone() } }
            })
            .collect(),
        false => run.to_vec(),
    };
    all.chunk_by(|one, next| is_short(one) && is_short(next)).flat_map(join).collect()
}

/// A long menu that has opened becomes one line of its items' names.
fn with_short_menus(all: Vec<Change>) -> Vec<Change> {
    let is_option = |own: &&Change| own.how == How::Added && own.line.text.split(' ').nth(1) == Some("option");
    let is_long_list = all.iter().filter(is_option).count() > 2 * LONG_MENU;
    let name_of = |own: &Change| {
        names_only(&own.line.text.replacen(" option ", " link ", usize::from(is_long_list)), false)
            .filter(|_| own.how == How::Added && own.line.zone == Zone::Popup && own.line.ref_count == 1)
    };
    let join = |run: &[Change]| match run.len() >= LONG_MENU {
        true => run
            .chunks(LONG_MENU)
            .map(|part| {
                let text = format!(
                    "{}: {}",
                    if is_option(&&part[0]) { "options" } else { "links" },
                    Vec::from_iter(part.iter().filter_map(name_of)).join(" ")
                );
                Change { how: How::Added, line: Line { text, ref_count: 0, ..part[0].line.clone() } }
            })
            .collect(),
        false => run.to_vec(),
    };
    all.chunk_by(|one, next| name_of(one).is_some() && name_of(next).is_some()).flat_map(join).collect()
}

/// A line as it is, or what tells it from `other` if it is long.
fn brief(line: &Line, other: Option<&str>, max_chars: usize) -> String {
    match other.filter(|_| line.text.chars().count() > WHOLE_LINE_CHARS.min(max_chars)) {
        Some(other) => around_change(&line.text, other, max_chars),
        None => shorten(&line.text, max_chars),
    }
}

fn view(old: &[Line], new: &[Line], expected: Option<&str>) -> Report {
    let Skim { shown, rest, lacks_menus } = skim(old, new, expected);
    // A long line that the agent has with these very refs is given by what changed in it.
    let held: HashMap<_, _> = old.iter().filter_map(|line| Some((line.first_ref?, &line.text))).collect();
    let whole: HashMap<_, _> = new.iter().filter_map(|line| Some((line.first_ref?, line))).collect();
    let marked = |line: &Line| {
        let pair = line.first_ref.filter(|_| line.list.is_none()).and_then(|own| held.get(&own).zip(whole.get(&own)));
        match pair
            .filter(|(was, now)| now.text.len() > 2 * WHOLE_LINE_CHARS && **was != &now.text && line.ref_count > 0)
        {
            Some((was, now)) => format!("~ {}", around_change(&now.text, was, MAX_LINE_CHARS)),
            None => format!("+ {}", line.text),
        }
    };
    let blocked = new.iter().any(|line| line.is_blocked).then(|| "the modal blocks the page behind it".into());
    let left_out =
        (!rest.is_empty()).then(|| more(count(rest.len(), "line"))).or(lacks_menus.then(|| "menus left out".into()));
    Report {
        lines: shown.iter().map(marked).collect(),
        notes: blocked.into_iter().chain(left_out).collect(),
        untold: rest.into_iter().map(|line| Change { how: How::Added, line }).collect(),
        is_view: true,
    }
}

fn more(what: String) -> String {
    format!("{what} more; see `bsk observe --changes`")
}

impl Report {
    /// Each offer has its rank, and its text unless it is not worth any room.
    fn take_best<Rank: Ord>(&mut self, offers: Vec<(Rank, Option<String>, Change)>, mut budget: usize) {
        let mut order: Vec<_> = (0..offers.len()).filter(|&index| offers[index].1.is_some()).collect();
        order.sort_by_key(|&index| &offers[index].0);
        let cost = |index: usize| offers[index].1.as_deref().map_or(0, weight) + 1;
        let fits = |index: &usize| budget.checked_sub(cost(*index)).map(|rest| budget = rest).is_some();
        let chosen: HashSet<_> = order.into_iter().take_while(fits).collect();
        for (index, (_, text, change)) in offers.into_iter().enumerate() {
            match text.filter(|_| chosen.contains(&index)) {
                Some(text) => self.lines.push(text),
                None => self.untold.push(change),
            }
        }
    }

    fn note_untold(&mut self) {
        let counted = |how: How| self.untold.iter().filter(|change| change.how == how).count();
        let (removed, redrawn) = (counted(How::Removed), counted(How::Redrawn));
        let others = self.untold.len() - removed - redrawn;
        self.notes.extend((removed > 0).then(|| format!("{removed} more removed")));
        self.notes.extend(
            (redrawn > 0)
                .then(|| format!("new refs in {}; see `bsk observe --changes`", count(redrawn, "unchanged line"))),
        );
        self.notes.extend((others > 0).then(|| more(count(others, "changed line"))));
    }
}
