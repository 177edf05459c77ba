//! Keeps passwords, one-time codes and card numbers out of the output that the engine composes.
//!
//! What shows itself to be a secret, by its name or its shape, is masked where it is read. The values of secret fields
//! are also remembered, and masked in every reply, wherever the page repeats them.

mod names;
mod secrets;
mod tokens;
mod unescape;

use std::borrow::Cow;

use bsk_api::{Error, Result, text::MASK};

use self::unescape::Unescaped;
pub use self::{
    names::{names_secret, names_token},
    secrets::{MAX_SECRETS, Secrets, Source, is_distinct},
    tokens::{Content, body, header, is_credential, logins_in, request_url},
};

/// How the URL of a blank tab that the engine made starts. The mark is nothing that an agent needs to read.
pub const MARKED_BLANK: &str = "about:blank#bsk-";

/// An agent that copies a masked value would put the mask in the secret's place.
pub fn refuse_as_value(value: &str) -> Result<()> {
    if value.trim() == MASK {
        let hint = "leave a filled field as it is, or ask the person with `bsk request-help`";
        return Err(Error::invalid(format!("{MASK} only stands for a secret, and is not its value"), hint));
    }
    Ok(())
}

/// A field's value as it may be shown.
pub fn value<'a>(clues: &str, value: &'a str) -> Cow<'a, str> {
    if !value.is_empty() && names_secret(clues) { MASK.into() } else { cards(value) }
}

/// Masks whatever has the prefix, the length and the check digit of a payment card's number.
pub fn cards(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let is_glued = |at: Option<&u8>| at.is_some_and(u8::is_ascii_alphanumeric);
    let (mut out, mut copied, mut start) = (String::new(), 0, 0);
    while start + 15 <= bytes.len() {
        let is_fraction = matches!(bytes[..start], [.., b'0'..=b'9', b'.']);
        if matches!(bytes[start], b'2'..=b'6') && !is_glued(bytes[..start].last()) && !is_fraction {
            let (mut digits, mut end) = (Vec::new(), start);
            while digits.len() < 19 && bytes.get(end).is_some_and(u8::is_ascii_digit) {
                digits.push(bytes[end] - b'0');
                end += 1;
                if !is_glued(bytes.get(end)) && is_card(&digits) {
                    out += &text[copied..start];
                    out += MASK;
                    (copied, start) = (end, end);
                    break;
                }
                end += usize::from(matches!(bytes.get(end), Some(b' ' | b'-')));
            }
        }
        start += 1;
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

fn is_card(digits: &[u8]) -> bool {
    let has_shape = matches!(
        (digits, digits.len()),
        ([3, 4 | 7, ..], 15)
            | ([4, ..] | [5, 1..=5, ..] | [2, 2..=7, ..] | [3, 5, ..] | [6, 0 | 2 | 5, ..], 16)
            | ([6, 2, ..], 19)
    );
    let weigh =
        |(place, &digit): (usize, &u8)| u32::from(if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 });
    has_shape && digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// A parameter may carry another URL, or JSON, with a secret of its own.
fn holds_secret(name: &str, given: &str) -> bool {
    let is_secret_pair = |part: &str| {
        let pair = part.split_once("\":").or_else(|| part.split_once('='));
        pair.is_some_and(|(name, inner)| !inner.is_empty() && names_secret(name))
    };
    value(name, given).contains(MASK) || given.split(['?', '&', ',', '{']).any(is_secret_pair)
}

/// An input's start tag without its value.
pub fn input_tag(tag: &str) -> String {
    let parts = tag.split_once(" value=\"").and_then(|(before, rest)| Some((before, rest.split_once('"')?.1)));
    parts.map_or(tag.into(), |(before, after)| format!("{before} value=\"{MASK}\"{after}"))
}

/// Masks a URL's password and its secret parameters.
pub fn url(url: &str) -> String {
    let url = if url.starts_with(MARKED_BLANK) { "about:blank" } else { url };
    let (mut out, rest) = match url.find(['?', '#']) {
        Some(at) => (url[..at].to_string(), &url[at..]),
        None => (url.to_string(), ""),
    };
    let host = out.find("://").map_or(0, |at| at + 3);
    let authority = out[host..].split('/').next().unwrap_or_default();
    if let (Some(colon), Some(at)) = (authority.find(':'), authority.rfind('@'))
        && colon < at
    {
        out.replace_range(host + colon + 1..host + at, MASK);
    }
    for part in rest.split_inclusive(['&', '#', '?']) {
        let pair = part.trim_end_matches(['&', '#', '?']);
        match pair.split_once('=') {
            Some((name, given)) if holds_secret(&Unescaped::text(name), &Unescaped::text(given)) => {
                out += &format!("{name}={MASK}{}", &part[pair.len()..]);
            }
            _ => out += part,
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn card_numbers() {
        assert_eq!(cards("é 4242 4242 4242 4242 12/30, 378282246310005."), "é ••• 12/30, •••.");
        for kept in ["4242 4242 4242 4241", "order 14242424242424242", "4242424242424242a"] {
            assert_eq!(cards(kept), kept);
        }
    }

    #[test]
    fn urls() {
        assert_eq!(
            url("http://u:p@h:1/a?user=ada&password=x%21#otp=1"),
            "http://u:•••@h:1/a?user=ada&password=•••#otp=•••"
        );
        assert_eq!(url("http://h/a:b@c?n=4242+4242+4242+4242&q="), "http://h/a:b@c?n=•••&q=");
        assert_eq!(
            url("http://h/?u%5Bpin%5D=1&next=%2Fin%3Fpwd%3Dx&q=%7B%22otp%22%3A1%7D&to=%2Fpassword%3Fa%3Db"),
            "http://h/?u%5Bpin%5D=•••&next=•••&q=•••&to=%2Fpassword%3Fa%3Db"
        );
    }
}
