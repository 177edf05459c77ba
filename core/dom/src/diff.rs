//! What changed between two looks, in time linear in their size.

use std::{borrow::Cow, collections::HashMap};

use bsk_api::text::weight;

use crate::{
    control::FOCUSED,
    lines::{Kind, Line},
};

/// In quarters of a token.
const REPORT_WEIGHT: usize = 1300;
const MAX_LINE_CHARS: usize = 300;

/// The focus moves with nearly every action, and is no change to the page.
fn key(line: &Line) -> Cow<'_, str> {
    if line.text.contains(FOCUSED) { line.text.replace(FOCUSED, "").into() } else { line.text.as_str().into() }
}

/// Lines in page order, each marked `+` (added), `-` (removed) or `~` (a control's line that changed, or a moved one).
pub fn diff(old: &[Line], new: &[Line]) -> Vec<Line> {
    let is_same = |(one, other): &(&Line, &Line)| key(one) == key(other);
    let head = old.iter().zip(new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let mut heading = new[..head].iter().rfind(|line| line.kind == Kind::Heading);
    let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);

    let mut places: HashMap<Cow<str>, Vec<usize>> = HashMap::new();
    for (index, line) in old.iter().enumerate().rev() {
        places.entry(key(line)).or_default().push(index);
    }
    let twins: Vec<_> = new.iter().map(|line| places.get_mut(&key(line))?.pop()).collect();
    let strays = strays(old.len(), new, &twins);
    let stayers: Vec<_> = twins.iter().zip(&strays).map(|(twin, is_stray)| twin.filter(|_| !is_stray)).collect();
    let in_order = longest_rising(&stayers);
    let mut gone: Vec<_> = places.into_values().flatten().collect();
    gone.sort_unstable();
    let by_ref: HashMap<_, _> = gone.iter().filter_map(|&index| Some((old[index].first_ref?, index))).collect();
    let earlier: Vec<_> = new
        .iter()
        .zip(&twins)
        .map(|(line, twin)| by_ref.get(&line.first_ref.filter(|_| twin.is_none())?).copied())
        .collect();
    let changed: std::collections::HashSet<_> = earlier.iter().flatten().collect();

    let mark = |sign: &str, line: &Line| Line { text: format!("{sign} {}", line.text), depth: 0, ..line.clone() };
    let mut gone = gone.into_iter().filter(|index| !changed.contains(index)).peekable();
    let mut out = Vec::new();
    let mut next_kept = 0;
    for (index, line) in new.iter().enumerate() {
        // What was removed from a stretch comes before what was put there.
        next_kept = (next_kept.max(index)..new.len()).find(|&later| in_order[later]).unwrap_or(new.len());
        let until = twins.get(next_kept).copied().flatten().unwrap_or(old.len());
        while let Some(removed) = gone.next_if(|&removed| removed < until) {
            out.push(Line { ref_count: 0, ..mark("-", &old[removed]) });
        }
        match twins[index] {
            None => out.push(mark(if earlier[index].is_some() { "~" } else { "+" }, line)),
            Some(_) if strays[index] && heading.is_some() => {
                out.extend(heading.map(|heading| mark(&format!("~ (moved under {})", heading.text), line)))
            }
            Some(_) if !in_order[index] => out.push(mark("~ (moved)", line)),
            Some(_) => {}
        }
        heading = Some(line).filter(|line| line.kind == Kind::Heading).or(heading);
    }
    out.extend(gone.map(|removed| Line { ref_count: 0, ..mark("-", &old[removed]) }));
    out
}

/// Marks the controls that are under another heading than before, such as a card in another column.
fn strays(old_length: usize, new: &[Line], twins: &[Option<usize>]) -> Vec<bool> {
    let heading_at = |index: usize| twins[index].filter(|_| new[index].kind == Kind::Heading);
    let mut was_under = vec![None; old_length];
    (0..new.len()).filter_map(heading_at).for_each(|place| was_under[place] = Some(place));
    (1..old_length).for_each(|place| was_under[place] = was_under[place].or(was_under[place - 1]));
    let mut under = None;
    let is_stray = |index: usize| {
        under = heading_at(index).or(under);
        new[index].first_ref.is_some() && twins[index].is_some_and(|place| was_under[place] != under)
    };
    (0..new.len()).map(is_stray).collect()
}

/// Marks the most entries that are already in order. The others have moved.
fn longest_rising(places: &[Option<usize>]) -> Vec<bool> {
    let (mut ends, mut before) = (Vec::<usize>::new(), vec![None; places.len()]);
    for index in (0..places.len()).filter(|&index| places[index].is_some()) {
        let length = ends.partition_point(|&end| places[end] < places[index]);
        before[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        if length == ends.len() { ends.push(index) } else { ends[length] = index }
    }
    let mut kept = vec![false; places.len()];
    std::iter::successors(ends.last().copied(), |&index| before[index]).for_each(|index| kept[index] = true);
    kept
}

/// The lines that fit in a report. What is there now matters more than what is gone, and what is on the screen most.
pub fn abridge(all: &[Line]) -> Vec<String> {
    let mut order: Vec<_> = (0..all.len()).collect();
    order.sort_by_key(|&index| (all[index].text.starts_with('-'), !all[index].on_screen));
    let mut left = REPORT_WEIGHT;
    let fits =
        |index: &usize| left.checked_sub(weight(&shorten(&all[*index].text)) + 1).map(|rest| left = rest).is_some();
    let mut chosen: Vec<_> = order.into_iter().take_while(fits).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|index| shorten(&all[index].text)).collect()
}

/// Cuts a long line so that a quotation that was open is closed again.
fn shorten(line: &str) -> String {
    let Some((end, _)) = line.char_indices().nth(MAX_LINE_CHARS) else { return line.into() };
    let (mut kept, mut is_open) = (0, false);
    let mut characters = line[..end].char_indices();
    while let Some((at, c)) = characters.next() {
        is_open ^= c == '"';
        match c {
            '\\' => drop(characters.next()),
            // A ref that is cut short would name another node.
            _ if is_open || matches!(c, ' ' | '"') => kept = at + c.len_utf8(),
            _ => {}
        }
    }
    format!("{}…{}", &line[..kept], if is_open { "\"" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(old: &str, new: &str) -> Vec<String> {
        let line = |text: &str| Line {
            first_ref: text.split(' ').next().and_then(|word| word.parse().ok()),
            ..Line::plain(text.into())
        };
        let lines = |text: &str| text.split(',').map(line).collect::<Vec<_>>();
        diff(&lines(old), &lines(new)).into_iter().map(|line| line.text).collect()
    }

    #[test]
    fn added_removed_changed_and_moved() {
        assert_eq!(changes("a,@e1 x,b", "a,@e1 x [focused],b"), [""; 0]);
        assert_eq!(changes("a,1,b,c", "a,2,b,d,c"), ["- 1", "+ 2", "+ d"]);
        assert_eq!(changes("@e1 x,a,@e2 y", "@e1 x [checked],a"), ["~ @e1 x [checked]", "- @e2 y"]);
        assert_eq!(changes("a,b,c,d", "b,c,d,a"), ["~ (moved) a"]);
        assert_eq!(changes("x,x", "x,x,x"), ["+ x"]);
    }
}
