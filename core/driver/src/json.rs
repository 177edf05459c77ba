//! Reading the JSON that a browser writes, and the errors that the engine and a driver share.

use std::borrow::Cow;

use bsk_api::{Error, Reason, Result, TabId, text};
use serde::de::DeserializeOwned;

use crate::clock::Reply;

/// An error for which the browser's own words are all that is known.
pub fn refused(what: &str, why: &str) -> Error {
    let message = format!("the browser refused {what}: {}", text::quote(&text::clip(why, 300)));
    Reason::BrowserError.error(message).retry("observe the page, then try again")
}

pub fn no_tab(tab: TabId) -> Error {
    Reason::TabNotFound.error(format!("there is no tab {tab}")).hint("see `bsk tab list`")
}

/// An error that a second try may not meet: the document changed under the command.
pub fn page_changed() -> Error {
    Reason::PageChanged.error("the page navigated during the command").hint("observe the page")
}

/// Reads JSON that JavaScript wrote.
pub fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<T> {
    serde_json::from_str(&well_formed(json)).map_err(|error| refused(what, &format!("unreadable answer: {error}")))
}

/// The same once it has come. Callers share this, since each `async` block in a generic function is compiled anew.
pub fn parsed<T: DeserializeOwned>(what: &'static str, json: Reply<String>) -> Reply<T> {
    Box::pin(async move { parse(what, &json.await?) })
}

/// `JSON.stringify` escapes a surrogate only when it is half of a pair, and serde refuses the whole text for that.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") {
        return json.into();
    }
    let mut out = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, after)) = rest.split_once('\\') {
        let is_half =
            matches!(after.as_bytes(), [b'u', b'd', b'8'..=b'9' | b'a'..=b'f', ..]) && after.is_char_boundary(5);
        let (escape, length) = match after.starts_with('\\') {
            true => ("\\\\", 1),
            false if is_half => ("\\ufffd", 5),
            false => ("\\", 0),
        };
        out += before;
        out += escape;
        rest = &after[length..];
    }
    (out + rest).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_becomes_a_replacement_character() {
        let text: String = parse("test", r#""a\ud83d \\ud83d \ud55c\n\udc00""#).unwrap();
        assert_eq!(text, "a\u{fffd} \\ud83d 한\n\u{fffd}");
        assert_eq!(well_formed("\\ud8"), "\\ud8");
    }
}
