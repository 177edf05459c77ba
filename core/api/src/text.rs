//! Text from pages stays text: it cannot pass for a ref, a status line or a terminal escape.

use std::{borrow::Cow, fmt::Write};

/// What a secret reads as.
pub const MASK: &str = "•••";

/// Characters that steer a terminal, reorder what a reader sees, or are invisible to a person but not to a model.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

fn push_escaped(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        '\r' => out.push_str("\\r"),
        c if is_unsafe(c) => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| {
            let _ = write!(out, "\\u{unit:04x}");
        }),
        c => out.push(c),
    }
}

/// Appends `text` as a one-line JSON string.
pub fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        if matches!(c, '"' | '\\') {
            out.push('\\');
        }
        push_escaped(out, c);
    }
    out.push('"');
}

pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_quoted(&mut out, text);
    out
}

/// A URL or a name as it is when it is one harmless word, and quoted when not.
pub fn word(text: &str) -> Cow<'_, str> {
    let plain = !text.is_empty() && !text.chars().any(|c| c.is_whitespace() || c == '"' || is_unsafe(c));
    if plain { text.into() } else { quote(text).into() }
}

/// Keeps lines and tabs, and escapes all else that could steer a terminal. JSON stays equal JSON.
pub fn printable(text: &str) -> Cow<'_, str> {
    let passes = |c| matches!(c, '\n' | '\t') || !is_unsafe(c);
    if text.chars().all(passes) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|c| if passes(c) { out.push(c) } else { push_escaped(&mut out, c) });
    out.into()
}

/// At most `max` characters, and an ellipsis when some were cut.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    text.char_indices().nth(max).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// A file's name without its extension, and that with its dot. `.tar.gz` counts as one.
pub fn split_extension(name: &str) -> (&str, &str) {
    let is_extension = |dot: &usize| *dot > 0 && name.len() - dot <= 12 && !name[*dot..].contains(' ');
    let stem = &name[..name.rfind('.').filter(is_extension).unwrap_or(name.len())];
    name.split_at(stem.strip_suffix(".tar").unwrap_or(stem).len())
}

/// A file's name in at most 200 bytes, which every file system takes. It keeps its extension.
pub fn clip_file_name(name: &str) -> String {
    let (stem, extension) = split_extension(name);
    format!("{}{extension}", &stem[..stem.floor_char_boundary(200 - extension.len())])
}

/// Runs of white space become one space, and the ends are trimmed.
pub fn squash(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !out.is_empty() {
            out.push(' ');
        }
        out.push_str(word);
    }
    out
}

/// The cost of text in quarters of a token: an ASCII character is one, and a CJK character a whole token.
pub fn weight(text: &str) -> usize {
    text.chars().map(|c| [1, 2, 4, 8][c.len_utf8() - 1]).sum()
}

/// The longest start of a text that is within this weight.
pub fn within_weight(text: &str, mut room: usize) -> &str {
    let is_over = |(at, c): &(usize, char)| {
        room.checked_sub(weight(&text[*at..at + c.len_utf8()])).map(|left| room = left).is_none()
    };
    &text[..text.char_indices().find(is_over).map_or(text.len(), |(at, _)| at)]
}

/// Further lines, if there are any.
pub fn below(lines: &Option<String>) -> String {
    lines.as_ref().map(|lines| format!("\n{lines}")).unwrap_or_default()
}

/// Milliseconds since 1970 as RFC 3339 has them.
pub fn iso_date(ms: u64) -> String {
    humantime::format_rfc3339_millis(std::time::UNIX_EPOCH + std::time::Duration::from_millis(ms)).to_string()
}

/// `1 tab`, `2 tabs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_is_one_line_of_json_without_controls() {
        let nasty = "a\"\\\n@e1 \u{1b}[2J\u{9b}\u{202e}\u{e0041}é";
        assert_eq!(quote(nasty), r#""a\"\\\n@e1 \u001b[2J\u009b\u202e\udb40\udc41é""#);
        assert_eq!(serde_json::from_str::<String>(&quote(nasty)).unwrap(), nasty);
        assert_eq!(printable("a\n\u{1b}b"), "a\n\\u001bb");
        assert_eq!((&*word("http://a/b"), &*word("a b")), ("http://a/b", "\"a b\""));
    }

    #[test]
    fn sizes() {
        assert_eq!((weight("abcd"), weight("漢字")), (4, 8));
        assert_eq!((&*clip("漢字漢", 2), &*clip("ab", 2)), ("漢字…", "ab"));
    }
}
