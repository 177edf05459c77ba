//! Taking a printed line apart again, and telling what kind of pieces it has.

/// The parts between the spaces that are outside quotes, each with where it starts.
pub fn words(line: &str) -> Vec<(usize, &str)> {
    let (mut all, mut start, mut is_open, mut is_escaped) = (Vec::new(), 0, false, false);
    for (at, c) in line.char_indices().chain([(line.len(), ' ')]) {
        is_open ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if c == ' ' && (!is_open || at == line.len()) {
            all.push((start, &line[start..at]));
            start = at + 1;
        }
    }
    all
}

/// Each control with its states, each text and each `|`.
pub fn pieces(line: &str) -> Vec<&str> {
    let words = words(line);
    let is_start = |(before, word): (&str, &str)| {
        let is_name = before.bytes().all(|byte| byte.is_ascii_alphanumeric());
        word.starts_with(['@', '|']) || before == "|" || (word.starts_with('"') && !is_name)
    };
    let later = words.windows(2).filter(|pair| is_start((pair[0].1, pair[1].1))).map(|pair| pair[1].0);
    let starts: Vec<_> = [0].into_iter().chain(later).chain([line.len() + 1]).collect();
    starts.windows(2).map(|pair| &line[pair[0]..pair[1] - 1]).collect()
}

pub fn without_refs(line: &str) -> String {
    Vec::from_iter(words(line).into_iter().map(|(_, word)| if word.starts_with('@') { "@" } else { word })).join(" ")
}

/// A piece without its ref, its states and its numbers, which differ from page to page in one and the same menu.
pub fn gist(piece: &str) -> String {
    let kept = words(piece).into_iter().map(|(_, word)| word).filter(|word| !word.starts_with(['@', '[']));
    kept.flat_map(str::chars).filter(|c| !c.is_numeric()).collect()
}

pub fn is_link(piece: &str) -> bool {
    let role = piece.split(' ').nth(1).filter(|_| piece.starts_with('@'));
    matches!(role, Some("link" | "button" | "clickable" | "hoverable" | "tab" | "menuitem" | "treeitem"))
}

/// Whether it is nothing but pictures and punctuation.
pub fn is_decoration(line: &str) -> bool {
    let is_idle = |piece: &str| {
        piece.starts_with("img ")
            || piece.ends_with(" clickable \"\"")
            || piece.starts_with("[icon=")
            || !piece.contains(char::is_alphanumeric)
    };
    pieces(line).into_iter().all(is_idle)
}

/// Whether it is nothing but links and buttons.
pub fn is_links(line: &str) -> bool {
    pieces(line).into_iter().all(|piece| is_link(piece) || is_decoration(piece) || piece.len() <= 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_is_never_taken_for_a_ref() {
        let line = r#""a @e1 \" b" @e2 link "c | d" [current] "e" | @e3 textbox value="f g""#;
        assert_eq!(
            pieces(line),
            [r#""a @e1 \" b""#, r#"@e2 link "c | d" [current]"#, r#""e""#, "|", r#"@e3 textbox value="f g""#]
        );
        assert_eq!(without_refs(r#""@e1 x" @e2 link"#), r#""@e1 x" @ link"#);
    }
}
