//! Which lines are printed: filters, the token budget, and the cursor that reaches the rest.

use std::fmt::Write;

use bsk_api::text::{self, count, weight};

use crate::{
    abridge::{column_names, only_pieces, plain_row},
    lines::{Kind, Line, Owner},
    pieces::{is_links, pieces},
};

/// What a note of skipped lines costs, and the closing note, in quarters of a token.
const SKIP_WEIGHT: usize = 24;
const CLOSING_WEIGHT: usize = 70;
/// A search gives a longer header row by its names, and a longer bar of links by the ones that it found.
const LONG_LINE_BYTES: usize = 120;
const LONG_LINE_REFS: usize = 3;
/// With more rows found than this, their cells are given without refs.
const FEW_HITS: usize = 3;

/// Lines, and the order in which they earn their place.
pub struct Listing {
    lines: Vec<Line>,
    order: Vec<usize>,
}

pub struct Portion {
    pub text: String,
    pub ref_count: usize,
    /// Where in the order to go on.
    pub next: Option<usize>,
}

fn cost(line: &Line) -> usize {
    weight(&line.text) + 2 * line.depth + 1
}

impl Listing {
    /// What is on the screen comes first, then what follows its main part, then the rest from the top.
    pub fn new(lines: Vec<Line>) -> Listing {
        let (mut end, mut main) = (0, (0, 0));
        for run in lines.chunk_by(|one, other| one.on_screen == other.on_screen) {
            end += run.len();
            if run[0].on_screen {
                main = main.max((run.iter().map(cost).sum(), end));
            }
        }
        let on_screen = (0..lines.len()).filter(|&index| lines[index].on_screen);
        let others = (main.1..lines.len()).chain(0..main.1).filter(|&index| !lines[index].on_screen);
        Listing { order: on_screen.chain(others).collect(), lines }
    }

    pub fn has(&self, place: usize) -> bool {
        place < self.order.len()
    }

    /// The lines from `from` in the order that fit, in page order. There is always one, so that a cursor moves on.
    pub fn portion(&self, head: &str, from: usize, max_tokens: u32, cursor: impl Fn(usize) -> String) -> Portion {
        let rest = self.order.get(from..).unwrap_or_default();
        let budget = usize::try_from(u64::from(max_tokens) * 4).unwrap_or(usize::MAX).saturating_sub(weight(head));
        let costs = rest.iter().enumerate().map(|(place, &index)| {
            let follows = place > 0 && rest[place - 1] + 1 == index;
            cost(&self.lines[index]) + if follows { 0 } else { SKIP_WEIGHT }
        });
        let whole = if from == 0 { self.lines.iter().map(cost).sum() } else { costs.clone().sum::<usize>() };
        let fitting = costs.scan(CLOSING_WEIGHT, |sum, cost| {
            *sum += cost;
            (*sum <= budget).then_some(())
        });
        let taken = if whole <= budget { rest.len() } else { fitting.count().max(1).min(rest.len()) };

        let mut chosen = rest[..taken].to_vec();
        chosen.sort_unstable();
        let (mut out, mut expected) =
            (head.to_string(), if from == 0 { 0 } else { chosen.first().copied().unwrap_or(0) });
        for &index in &chosen {
            if index > expected {
                let _ = write!(out, "\n(skipped {})", count(index - expected, "line"));
            }
            let _ = write!(out, "\n{:indent$}{}", "", self.lines[index].text, indent = 2 * self.lines[index].depth);
            expected = index + 1;
        }
        let next = (taken < rest.len()).then_some(from + taken);
        if let Some(next) = next {
            let _ = write!(
                out,
                "\n({} not shown; go on with --cursor {})",
                count(rest.len() - taken, "line"),
                cursor(next)
            );
        }
        Portion { text: out, ref_count: chosen.iter().map(|&index| self.lines[index].ref_count).sum(), next }
    }
}

/// Keeps the wanted lines, with the containers that they are in and the heading that they are under.
fn with_context(lines: Vec<Line>, mut keep: Vec<bool>) -> Vec<Line> {
    let (mut containers, mut heading): (Vec<usize>, Option<usize>) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        containers.retain(|&container| lines[container].depth < line.depth);
        heading = heading.filter(|&heading| lines[heading].depth <= line.depth);
        if keep[index] {
            containers.iter().chain(&heading).for_each(|&context| keep[context] = true);
        }
        match line.kind {
            Kind::Container => containers.push(index),
            Kind::Heading => heading = Some(index),
            Kind::Gap => keep[index] = true,
            Kind::Plain => {}
        }
    }
    lines.into_iter().zip(keep).filter(|(_, keep)| *keep).map(|(line, _)| line).collect()
}

/// Puts one line in place of all that a modal blocks, or with `keeps` before it.
pub fn behind_modal(lines: Vec<Line>, keeps: bool) -> Vec<Line> {
    let (blocked, mut open): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.is_blocked);
    if !blocked.is_empty() {
        let text = match keeps {
            true => "(the modal blocks all that follows)".into(),
            false => format!("(the modal blocks the page behind it: {})", count(blocked.len(), "line")),
        };
        open.push(Line { kind: Kind::Gap, on_screen: true, ..Line::plain(text) });
        open.extend(blocked.into_iter().filter(|_| keeps));
    }
    open
}

pub fn interactive(lines: Vec<Line>) -> Vec<Line> {
    let keep = lines.iter().map(|line| line.ref_count > 0).collect();
    with_context(lines, keep)
}

/// The lines with this text, whatever its case. One that is no whole record comes with its neighbours, and with the
/// first line of its record. Also gives how many there are.
pub fn find(mut lines: Vec<Line>, wanted: &str) -> (Vec<Line>, usize) {
    let quoted = text::quote(&text::squash(wanted).to_lowercase());
    let wanted = &quoted[1..quoted.len() - 1];
    let hits: Vec<_> = lines
        .iter()
        .map(|line| {
            (line.kind != Kind::Container && line.text.to_lowercase().contains(wanted))
                || words_of(&line.text).contains(wanted)
        })
        .collect();
    let (mut keep, is_many) = (hits.clone(), hits.iter().filter(|hit| **hit).count() > FEW_HITS);
    for index in (0..lines.len()).filter(|&index| hits[index] && lines[index].owner != Owner::Itself) {
        let owner = lines[index].owner;
        // A control says what it is, and plain text may be a label or the value under one.
        for near in (index.saturating_sub(1)..lines.len().min(index + 2))
            .filter(|_| lines[index].ref_count == 0 && lines[index].kind == Kind::Plain)
        {
            keep[near] |= lines[near].kind == Kind::Plain;
        }
        let is_its = |earlier: &usize| owner != Owner::None && [owner, Owner::Itself].contains(&lines[*earlier].owner);
        let own = (0..index).rev().take_while(is_its).filter(|&earlier| lines[earlier].owner == owner);
        own.last().into_iter().for_each(|first| keep[first] = true);
    }
    for (line, is_hit) in lines.iter_mut().zip(&hits).filter(|(line, _)| line.text.len() > LONG_LINE_BYTES) {
        let has_it = |piece: &str| piece.to_lowercase().contains(wanted);
        if is_many && line.list.is_some() {
            line.text = plain_row(&line.text);
        } else if !is_hit && line.kind == Kind::Heading && line.owner == Owner::Itself {
            (line.text, line.ref_count) = (column_names(&line.text), 0);
        } else if line.ref_count > LONG_LINE_REFS
            && line.owner != Owner::Itself
            && pieces(&line.text).into_iter().any(has_it)
            && is_links(&line.text)
        {
            line.text = only_pieces(&line.text, has_it);
        }
    }
    (with_context(lines, keep), hits.iter().filter(|hit| **hit).count())
}

/// A line's quoted parts alone, so that a phrase is found across the links in it.
fn words_of(line: &str) -> String {
    line.replace("\\\"", "").split('"').skip(1).step_by(2).collect::<Vec<_>>().join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn cursors_reach_every_line_once_within_the_budget(
            shapes in prop::collection::vec((0..40usize, any::<bool>(), any::<bool>()), 0..200),
            max_tokens in 80..400u32,
        ) {
            let line = |(number, &(length, wide, on_screen)): (usize, &(usize, bool, bool))| {
                Line { on_screen, ..Line::plain(format!("#{number} {}", if wide { "漢" } else { "a" }.repeat(length))) }
            };
            let lines: Vec<_> = shapes.iter().enumerate().map(line).collect();
            let listing = Listing::new(lines.clone());
            let (mut seen, mut from) = (Vec::new(), Some(0));
            while let Some(start) = from {
                let portion = listing.portion("head", start, max_tokens, |next| next.to_string());
                prop_assert!(weight(&portion.text) <= max_tokens as usize * 4);
                seen.extend(portion.text.lines().filter(|line| line.starts_with('#')).map(String::from));
                from = portion.next;
            }
            let mut all: Vec<_> = lines.into_iter().map(|line| line.text).collect();
            seen.sort();
            all.sort();
            prop_assert_eq!(seen, all);
        }
    }
}
