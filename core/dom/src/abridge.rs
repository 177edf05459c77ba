//! Shorter forms of a printed line.

use crate::pieces::{is_decoration, is_link, pieces, words};

/// What is kept around a change inside one long text.
const CONTEXT_CHARS: usize = 40;
const LEAD_CHARS: usize = 50;

/// The first quoted text in a line that is not a checkbox's name.
pub fn first_words(line: &str) -> Option<String> {
    let quoted = pieces(line).into_iter().filter(|piece| !piece.contains(" checkbox \"")).flat_map(words);
    quoted.map(|(_, word)| word).find(|word| word.starts_with('"')).map(|word| shorten(word, LEAD_CHARS))
}

/// The names in a line of links, each with a mark if it is the chosen one. None if a name would not find one of them, or
/// if there is other text between them and that is not wanted.
pub fn names_only(line: &str, with_words: bool) -> Option<String> {
    let name_of = |piece: &str| {
        let name = words(piece).get(2).map(|(_, word)| *word).filter(|name| name.starts_with('"') && name.len() > 2);
        let name = name.or_else(|| piece.split_once("[icon=")?.1.split_once(']').map(|(icon, _)| icon))?;
        let state = ["[disabled]", "[checked]", "[icon=check]", "[pressed]", "[selected]", "[current]"]
            .into_iter()
            .find(|state| words(piece).iter().any(|(_, word)| word == state));
        Some(format!("{name}{}", state.unwrap_or_default()))
    };
    let told = pieces(line).into_iter().filter(|piece| !is_decoration(piece) && piece.len() > "\"1\"".len());
    let is_words = |piece: &str| with_words && piece.starts_with('"') && piece.len() <= LEAD_CHARS / 2;
    let name = |piece| if is_link(piece) { name_of(piece) } else { is_words(piece).then(|| format!("({piece})")) };
    let mut names = told.map(name).collect::<Option<Vec<_>>>()?;
    names.dedup();
    names.iter().any(|name| !name.starts_with('(')).then(|| names.join(" "))
}

/// A row in which every cell takes clicks, with its cells as plain text. `text=` and `--near` still reach them.
pub fn plain_row(line: &str) -> String {
    let all = pieces(line);
    let cell = |piece: &str| match words(piece)[..] {
        [(_, reference), (_, "clickable"), (_, name)] if reference.starts_with('@') && name.starts_with('"') => {
            Some(name.to_string())
        }
        _ => None,
    };
    let is_grid = all.contains(&"|") && all.iter().filter_map(|piece| cell(piece)).count() > 2;
    let shorter = |(index, piece): (usize, &&str)| match &words(piece)[..] {
        // Its name repeats the row, or says how to use it.
        [(_, reference), (_, "checkbox"), (_, name), states @ ..]
            if index == 0 && all.len() > 2 && name.starts_with('"') && name.len() > 20 =>
        {
            [*reference, "checkbox"]
                .into_iter()
                .chain(states.iter().map(|(_, state)| *state))
                .collect::<Vec<_>>()
                .join(" ")
        }
        _ => cell(piece).filter(|_| is_grid).unwrap_or(piece.to_string()),
    };
    let is_wrapper = |piece: &&str| matches!(words(piece)[..], [_, (_, "hoverable")]);
    Vec::from_iter(all.iter().enumerate().filter(|(_, piece)| !is_wrapper(piece)).map(shorter)).join(" ")
}

/// Without the avatar that says the same as the link after it.
pub fn without_echoes(line: &str) -> String {
    let all = pieces(line);
    let name = |piece| words(piece).into_iter().map(|(_, word)| word).find(|word| word.starts_with('"'));
    let is_picture = |piece: &str| piece.starts_with("img ") || piece.contains(" link ");
    let is_echo = |at: usize| {
        all.get(at + 1)
            .is_some_and(|next| next.contains(" link ") && is_picture(all[at]) && name(all[at]) == name(next))
    };
    Vec::from_iter((0..all.len()).filter(|&at| !is_echo(at)).map(|at| all[at])).join(" ")
}

/// A header row by the names of its columns alone.
pub fn column_names(line: &str) -> String {
    let all = pieces(line);
    let name = |cell: &[&str]| cell.iter().rev().find_map(|piece| first_words(piece)).unwrap_or_default();
    Vec::from_iter(all.split(|piece| *piece == "|").map(name)).join(" | ").trim_start().into()
}

/// The pieces that pass, with an ellipsis for each run of the others.
pub fn only_pieces(line: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let mut kept: Vec<_> = pieces(line).into_iter().map(|piece| if is_wanted(piece) { piece } else { "…" }).collect();
    kept.dedup_by(|one, other| *one == "…" && *other == "…");
    kept.join(" ")
}

/// Cuts a long line so that a quotation that was open is closed again.
pub fn shorten(line: &str, max_chars: usize) -> String {
    let Some((end, _)) = line.char_indices().nth(max_chars) else { return line.into() };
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

/// The pieces of a line that `other` does not have, after the first words of the line, which say whose it is.
pub fn around_change(line: &str, other: &str, max_chars: usize) -> String {
    let (own, others) = (pieces(line), pieces(other));
    let same = |one: &str, other: &str| one.replace(crate::FOCUSED, "") == other.replace(crate::FOCUSED, "");
    let is_new: Vec<_> = own.iter().map(|piece| !others.iter().any(|other| same(piece, other))).collect();
    if !is_new.contains(&true) {
        return shorten(line, max_chars);
    }
    let is_whose = |piece: &&str| piece.contains('"') && !piece.contains("checkbox \"");
    let lead = own.iter().position(is_whose).filter(|&lead| !own[lead].contains(" value=") || own.contains(&"|"));
    let mut out: Vec<String> = Vec::new();
    for (index, piece) in own.iter().enumerate() {
        if is_new[index] {
            out.push(within_text(piece, others.get(index).unwrap_or(&""), max_chars));
        } else if lead == Some(index) {
            out.push(shorten(piece, LEAD_CHARS));
        } else if out.last().is_none_or(|last| last != "…") {
            out.push("…".into());
        }
    }
    shorten(&out.join(" "), max_chars)
}

/// A long piece without the stretch of its quoted text that comes well before its first difference from `other`.
fn within_text(piece: &str, other: &str, max_chars: usize) -> String {
    let common = piece.char_indices().zip(other.chars()).find(|((_, own), other)| own != other);
    let differs = common.map_or(other.len().min(piece.len()), |((at, _), _)| at);
    let quoted = words(piece).into_iter().rfind(|(start, _)| *start <= differs);
    let opening = quoted.and_then(|(start, word)| Some(start + word.find('"')? + 1));
    let Some(opening) = opening.filter(|_| piece.chars().count() > max_chars / 2) else { return piece.into() };
    // A space is never inside an escape.
    let is_early = |at: &usize| *at > opening + CONTEXT_CHARS && at + CONTEXT_CHARS <= differs;
    let is_plain = |(at, c): &(usize, char)| is_early(at) && (*c == ' ' || !c.is_ascii());
    match piece.char_indices().rfind(is_plain) {
        Some((at, _)) => format!("{}…{}", &piece[..opening], &piece[at..]),
        None => piece.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_what_changed() {
        let row = |last: &str| format!(r#""Ada" | @e1 textbox "A" value="1" | @e2 textbox "B"{last} | "x""#);
        assert_eq!(around_change(&row(""), &row(r#" value="2""#), 300), r#""Ada" … @e2 textbox "B" …"#);
        let text = |word: &str| format!("\"{}{word} end\"", "filler ".repeat(100));
        let cut = around_change(&text("new"), &text("old"), 300);
        assert!(cut.starts_with("\"… filler") && cut.ends_with("new end\"") && cut.len() < 70, "{cut}");
    }
}
