//! What changed between two looks, in time linear in their size.

use std::{borrow::Cow, collections::HashMap, hash::Hash};

use crate::{
    abridge::first_words,
    control::FOCUSED,
    lines::{Kind, Line},
    pieces::without_refs,
};

#[derive(Debug, Clone, PartialEq)]
pub enum How {
    Added,
    Removed,
    /// A control's line, which read like this before.
    Changed(String),
    /// Says where to, if there is anything to go by.
    Moved(Option<String>),
    /// It reads the same but for its refs.
    Redrawn,
    /// Only a clock or a ticker in it has moved on.
    Ticked,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub how: How,
    pub line: Line,
}

impl Change {
    pub fn mark(&self) -> Cow<'static, str> {
        match &self.how {
            How::Added => "+".into(),
            How::Removed => "-".into(),
            How::Changed(_) | How::Redrawn | How::Ticked => "~".into(),
            How::Moved(None) => "~ (moved)".into(),
            How::Moved(Some(place)) => format!("~ (moved {place})").into(),
        }
    }

    /// The whole line after its mark.
    pub fn marked(&self) -> Line {
        let ref_count = if self.how == How::Removed { 0 } else { self.line.ref_count };
        Line { text: format!("{} {}", self.mark(), self.line.text), depth: 0, ref_count, ..self.line.clone() }
    }
}

/// The focus moves with nearly every action, and is no change to the page.
fn key(line: &Line) -> Cow<'_, str> {
    if line.text.contains(FOCUSED) { line.text.replace(FOCUSED, "").into() } else { line.text.as_str().into() }
}

fn without_digits(line: &Line) -> String {
    let is_numeral = |c: char| c.is_numeric() || matches!(c, '.' | ',' | '+' | '-');
    Vec::from_iter(key(line).split(is_numeral).filter(|part| !part.is_empty())).join("0")
}

/// Which old line each new one is.
struct Pairs<'a> {
    old: &'a [Line],
    new: &'a [Line],
    twins: Vec<Option<usize>>,
    hows: Vec<Option<How>>,
    is_paired: Vec<bool>,
}

impl<'a> Pairs<'a> {
    /// Pairs the lines that are left and have equal keys, in page order.
    fn by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a Line) -> Option<K>,
        new_key: impl Fn(&'a Line) -> Option<K>,
        how: impl Fn(&Line) -> Option<How>,
    ) {
        let mut places: HashMap<K, Vec<usize>> = HashMap::new();
        for (index, line) in self.old.iter().enumerate().rev().filter(|(index, _)| !self.is_paired[*index]) {
            old_key(line).into_iter().for_each(|key| places.entry(key).or_default().push(index));
        }
        for (index, line) in self.new.iter().enumerate().take_while(|_| !places.is_empty()).collect::<Vec<_>>() {
            let unpaired = Some(line).filter(|_| self.twins[index].is_none());
            if let Some(twin) = unpaired.and_then(&new_key).and_then(|key| places.get_mut(&key)?.pop()) {
                (self.twins[index], self.hows[index], self.is_paired[twin]) = (Some(twin), how(&self.old[twin]), true);
            }
        }
    }
}

/// The changes in page order.
pub fn diff(old: &[Line], new: &[Line]) -> Vec<Change> {
    let is_same = |(one, other): &(&Line, &Line)| key(one) == key(other);
    let head = old.iter().zip(new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let mut heading = new[..head].iter().rfind(|line| line.kind == Kind::Heading);
    let (whole, old, new) = (new, &old[head..old.len() - tail], &new[head..new.len() - tail]);

    let (twins, hows, is_paired) = (vec![None; new.len()], vec![None; new.len()], vec![false; old.len()]);
    let mut pairs = Pairs { old, new, twins, hows, is_paired };
    pairs.by(|line| Some(key(line)), |line| Some(key(line)), |_| None);
    pairs.by(|line| line.steady.as_deref(), |line| line.steady.as_deref(), |_| Some(How::Ticked));
    // The earlier look may have come before anything was known to tick.
    let numbers_aside =
        |is_ticking| move |line: &Line| (line.steady.is_some() == is_ticking).then(|| without_digits(line));
    pairs.by(numbers_aside(false), numbers_aside(true), |_| Some(How::Ticked));
    pairs.by(|line| line.first_ref, |line| line.first_ref, |was| Some(How::Changed(was.text.clone())));
    let refs_aside = |line: &Line| line.first_ref.map(|_| without_refs(&key(line)));
    pairs.by(refs_aside, refs_aside, |_| Some(How::Redrawn));
    let Pairs { twins, hows, is_paired, .. } = pairs;

    let strays = strays(old.len(), new, &twins);
    let stayers: Vec<_> = twins.iter().zip(&strays).map(|(twin, is_stray)| twin.filter(|_| !is_stray)).collect();
    let in_order = longest_rising(&stayers);
    let removal = |index: usize| Change { how: How::Removed, line: old[index].clone() };
    let mut gone = (0..old.len()).filter(|&index| !is_paired[index]).peekable();
    let (mut out, mut next_kept) = (Vec::new(), 0);
    for (index, (line, how)) in new.iter().zip(hows).enumerate() {
        // What was removed from a stretch comes before what was put there.
        next_kept = (next_kept.max(index)..new.len()).find(|&later| in_order[later]).unwrap_or(new.len());
        let until = twins.get(next_kept).copied().flatten().unwrap_or(old.len());
        out.extend(std::iter::from_fn(|| gone.next_if(|&removed| removed < until)).map(removal));
        let how = match (twins[index], how) {
            (None, _) => Some(How::Added),
            (_, changed @ Some(How::Changed(_) | How::Ticked)) => changed,
            _ if strays[index] && heading.is_some() => {
                Some(How::Moved(heading.map(|own| format!("under {}", own.text))))
            }
            _ if !in_order[index] => {
                let before = (head + index).checked_sub(1).and_then(|at| first_words(&whole[at].text));
                Some(How::Moved(before.map(|words| format!("after {words}"))))
            }
            (_, how) => how,
        };
        out.extend(how.map(|how| Change { how, line: line.clone() }));
        heading = Some(line).filter(|line| line.kind == Kind::Heading).or(heading);
    }
    out.extend(gone.map(removal));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(old: &str, new: &str) -> Vec<String> {
        let line = |text: &str| Line {
            first_ref: text.split(' ').next().and_then(|word| word.parse().ok()),
            ..Line::plain(text.into())
        };
        let lines = |text: &str| text.split(',').map(line).collect::<Vec<_>>();
        diff(&lines(old), &lines(new)).iter().map(|change| change.marked().text).collect()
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
