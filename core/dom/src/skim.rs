//! A view of the page in few tokens: what is new in its main content, the first rows of its lists, and its menus by name.

use std::collections::{HashMap, HashSet};

use bsk_api::text::{count, weight};

use crate::{
    abridge::{names_only, plain_row, shorten, without_echoes},
    lines::{Kind, Line, Owner, Zone},
    pieces::{gist, is_decoration, is_links, pieces},
};

/// In quarters of a token. Alerts, popups and menus have their room besides.
const MAIN_WEIGHT: usize = 1900;
/// A page that is no larger is shown as it is.
const SMALL_WEIGHT: usize = 950;
const POPUP_WEIGHT: usize = 3600;
const MENUS_WEIGHT: usize = 500;
/// A list gets this much before the rest of the page has had its share.
const LIST_WEIGHT: usize = 350;
const SNIPPET_BYTES: usize = 8;
const MAX_LINE_CHARS: usize = 500;
/// A line of this many links is a bar, and is given by their names.
const BAR_PIECES: usize = 4;
/// How far before its first new line a view's heading is looked for.
const HEADING_REACH: usize = 12;

pub struct Skim {
    /// The main content in page order, then the menus.
    pub shown: Vec<Line>,
    /// What there was no room for.
    pub rest: Vec<Line>,
    /// Menus that the last page had too are left out, and have new refs.
    pub lacks_menus: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Whole,
    Names,
    /// It was on the page before, or says nothing.
    Idle,
    Cut,
}

fn brief(line: &Line) -> String {
    let is_row = line.list.is_some() || line.kind == Kind::Heading;
    shorten(&without_echoes(&if is_row { plain_row(&line.text) } else { line.text.clone() }), MAX_LINE_CHARS)
}

fn cost(text: &str) -> usize {
    weight(text) + 2
}

/// Whether it is only a few short words, such as line numbers, which are cheaper side by side.
pub fn is_snippet(line: &Line) -> bool {
    let is_short = |piece: &str| piece.starts_with('"') && piece.len() <= SNIPPET_BYTES;
    line.ref_count == 0
        && line.kind == Kind::Plain
        && line.text.len() < MAX_LINE_CHARS / 4
        && pieces(&line.text).into_iter().all(is_short)
}

pub fn is_bar(line: &Line) -> bool {
    line.zone == Zone::Main && line.list.is_none() && line.ref_count >= BAR_PIECES && line.kind == Kind::Plain
}

/// Marks the menus and the bars of links that the last page had too.
fn repeated(old: &[Line], new: &[&Line]) -> Vec<bool> {
    let before: HashSet<_> = old.iter().flat_map(|line| pieces(&line.text)).map(gist).collect();
    let is_old: Vec<_> =
        new.iter().map(|line| pieces(&line.text).into_iter().all(|own| before.contains(&gist(own)))).collect();
    let first_new = (0..new.len()).find(|&index| new[index].zone < Zone::Menu && !is_old[index]).unwrap_or(0);
    let heading = (first_new.saturating_sub(HEADING_REACH)..first_new).rfind(|&at| new[at].kind == Kind::Heading);
    let start = heading.unwrap_or(first_new);
    let held: HashSet<_> = old.iter().filter(|line| line.ref_count > 0).map(|line| &line.text).collect();
    let is_repeated = |(index, line): (usize, &&Line)| {
        // The agent has these very refs.
        if held.contains(&line.text)
            && line.list.is_none()
            && (line.owner != Owner::Itself || line.kind == Kind::Heading)
        {
            return true;
        }
        let is_bar = (index < start || pieces(&line.text).len() >= BAR_PIECES) && line.list.is_none();
        is_old[index] && (line.zone >= Zone::Menu || (is_bar && line.zone == Zone::Main && is_links(&line.text)))
    };
    new.iter().enumerate().map(is_repeated).collect()
}

/// Shares out the room, the most important lines first.
fn choose(lines: &[&Line], fates: &mut [Fate]) {
    let mut used: HashMap<usize, usize> = HashMap::new();
    let mut order = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(index, _)| fates[*index] != Fate::Idle) {
        let in_list = line.list.map_or(0, |list| {
            *used
                .entry(list)
                .and_modify(|own| *own += if *own > LIST_WEIGHT { 0 } else { cost(&brief(line)) })
                .or_default()
        });
        let is_prose = line.ref_count == 0 && line.list.is_none() && line.text.len() > MAX_LINE_CHARS / 2;
        let is_deep = in_list > LIST_WEIGHT && line.zone >= Zone::Main;
        order.push((
            line.zone >= Zone::Menu,
            usize::from(!line.on_screen) + usize::from(is_deep || is_prose),
            index,
            is_deep,
        ));
    }
    order.sort_unstable();
    let (mut rooms, mut is_full) = ([POPUP_WEIGHT, MAIN_WEIGHT, MENUS_WEIGHT], [false; 3]);
    for &(is_menu, _, index, _) in &order {
        let line = lines[index];
        if is_menu {
            rooms[2] += std::mem::take(&mut rooms[1]).min(MENUS_WEIGHT / 2);
        }
        let share = usize::from(line.zone >= Zone::Main) + usize::from(is_menu);
        if is_full[share] || (is_menu && line.ref_count == 0 && line.text.len() > MENUS_WEIGHT / 2) {
            fates[index] = Fate::Cut;
            continue;
        }
        let names = names_only(&line.text, is_menu).filter(|_| is_menu || is_bar(line));
        let needed = cost(&names.clone().unwrap_or_else(|| brief(line)));
        // A later and shorter row must not pass for the next one.
        is_full[share] |= needed > rooms[share];
        rooms[share] = rooms[share].saturating_sub(needed);
        fates[index] = if is_full[share] {
            Fate::Cut
        } else if names.is_some() {
            Fate::Names
        } else {
            Fate::Whole
        };
    }
    // A list that cannot be whole is of use only as a sample.
    let cut: HashSet<_> =
        (0..lines.len()).filter(|&index| fates[index] == Fate::Cut).filter_map(|index| lines[index].list).collect();
    for (.., index, _) in order
        .into_iter()
        .filter(|&(.., index, is_deep)| is_deep && lines[index].list.is_some_and(|list| cut.contains(&list)))
    {
        fates[index] = Fate::Cut;
    }
}

/// `old` is the page that the agent saw last. With `wanted`, the agent needs only the lines that have this text.
pub fn skim(old: &[Line], new: &[Line], wanted: Option<&str>) -> Skim {
    let mut lines: Vec<_> = new.iter().filter(|line| !line.is_blocked).collect();
    let whole: usize = lines.iter().map(|line| cost(&line.text)).sum();
    let is_small = whole <= if wanted.is_some() { SMALL_WEIGHT / 3 } else { SMALL_WEIGHT };
    let mut fates: Vec<_> =
        repeated(old, &lines).into_iter().map(|is| if is { Fate::Idle } else { Fate::Whole }).collect();
    if !is_small {
        for (line, fate) in lines.iter().zip(&mut fates) {
            let is_frame = line.kind == Kind::Container
                && line.ref_count == 0
                && line.zone >= Zone::Main
                && !line.text.starts_with("iframe");
            if is_decoration(&line.text) || is_frame || line.zone == Zone::Footer {
                *fate = Fate::Idle;
            }
        }
        choose(&lines, &mut fates);
    }
    if let Some(wanted) = wanted.map(str::to_lowercase).filter(|_| !is_small) {
        let mut hits = 0;
        for (line, fate) in
            lines.iter().zip(&mut fates).filter(|(line, fate)| **fate != Fate::Idle && line.zone >= Zone::Main)
        {
            let is_hit = line.text.to_lowercase().contains(&wanted);
            hits += usize::from(is_hit);
            *fate = if is_hit && hits <= 3 { Fate::Whole } else { Fate::Cut };
        }
    }
    let mut fated: Vec<_> = lines.drain(..).zip(fates).collect();
    fated.sort_by_key(|(line, _)| line.zone >= Zone::Menu && !is_small);
    let mut skim = write(&fated, is_small, wanted.is_none());
    skim.lacks_menus = !old.is_empty()
        && fated.iter().any(|(line, fate)| {
            *fate == Fate::Idle && line.zone == Zone::Menu && line.ref_count > 0 && !old.contains(line)
        });
    // Without the lines of its containers, an indent says nothing.
    skim.shown.iter_mut().filter(|line| !is_small && line.zone >= Zone::Main).for_each(|line| line.depth = 0);
    skim
}

fn write(fated: &[(&Line, Fate)], is_small: bool, marks_cuts: bool) -> Skim {
    let mut shown: Vec<Line> = Vec::new();
    let is_one_run = |(one, fate): &(&Line, Fate), (other, next): &(&Line, Fate)| {
        fate == next
            && one.zone == other.zone
            && ((*fate == Fate::Names && (one.zone == Zone::Menu || one.owner != Owner::Itself))
                || (*fate == Fate::Cut && one.list == other.list))
    };
    let told: Vec<_> = fated.iter().copied().filter(|(_, fate)| *fate != Fate::Idle).collect();
    let mut is_list_begun = None;
    for run in told.chunk_by(is_one_run) {
        let (first, fate) = run[0];
        let text = match fate {
            Fate::Names => format!(
                "links: {}",
                Vec::from_iter(run.iter().filter_map(|(line, _)| names_only(&line.text, true))).join(" ")
            ),
            Fate::Cut if marks_cuts && first.list.is_some() && first.list == is_list_begun => {
                format!("({} of this list left out)", count(run.len(), "line"))
            }
            Fate::Cut => continue,
            _ if is_small => first.text.clone(),
            _ => brief(first),
        };
        is_list_begun = first.list.filter(|_| fate == Fate::Whole);
        let ref_count = if fate == Fate::Whole { first.ref_count } else { 0 };
        let line = Line { text, ref_count, ..first.clone() };
        match shown.last_mut().filter(|last| !is_small && is_snippet(&line) && is_snippet(last)) {
            Some(last) => last.text += &format!(" {}", line.text),
            None => shown.push(line),
        }
    }
    let is_rest = |(line, fate): &&(&Line, Fate)| {
        *fate == Fate::Cut || (!is_small && line.text.chars().nth(MAX_LINE_CHARS).is_some())
    };
    let rest =
        fated.iter().filter(is_rest).map(|(line, _)| Line { text: plain_row(&line.text), ..(*line).clone() }).collect();
    Skim { shown, rest, lacks_menus: false }
}
