//! Masking the login in what crosses the network: headers, addresses and bodies.
//!
//! A body is searched as text, not parsed. So it keeps its layout, and a secret is found in a body that is cut, malformed
//! or nested in another.

use std::{collections::HashMap, ops::Range};

use bsk_api::text::MASK;

use super::{
    cards,
    names::{Clue, clue_of},
    unescape::Unescaped,
};

const MAX_NAME_BYTES: usize = 64;
const MAX_TAG_BYTES: usize = 300;
/// A text with one of these has another format inside it.
const ESCAPES: [&str; 7] = ["&quot;", "&#", "%22", "%3D", "%3d", "\\u00", "\\n"];
/// How the keys of well-known services start.
const PREFIXES: [&str; 14] = [
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ya29.",
    "eyJ",
];
/// A server says these of a field.
const VERDICTS: [&str; 12] = [
    "true",
    "false",
    "null",
    "undefined",
    "none",
    "required",
    "invalid",
    "missing",
    "expired",
    "blank",
    "too_",
    "incorrect",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    /// By the page. Whatever is called a password is one.
    Sent,
    /// From a server, which may only be speaking of a password.
    Received,
    /// A script or a style sheet, which must go on working.
    Code,
}

/// A name and its value, in JSON, a form, a tag, XML or a script.
struct Pair<'a> {
    name: &'a str,
    value: Range<usize>,
    is_quoted: bool,
    separator: u8,
}

fn is_random(value: &str) -> bool {
    value.len() >= 16
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+/=%:~|\\".contains(c))
}

/// The name of the tag that ends here, without its prefix. Empty for a closing tag.
fn tag_before(text: &str, end: usize) -> &str {
    let start = text.as_bytes()[..end].iter().rev().take(MAX_TAG_BYTES).position(|byte| b"<>".contains(byte));
    let tag = start.and_then(|back| text[end - back - 1..end].strip_prefix('<'));
    let name = tag.and_then(|tag| tag.split(char::is_whitespace).next()).filter(|name| !name.contains('/'));
    name.and_then(|name| name.rsplit(':').next()).unwrap_or_default()
}

fn name_before(text: &str, separator: usize) -> &str {
    if text.as_bytes()[separator] == b'>' {
        return tag_before(text, separator);
    }
    let before = text[..separator].trim_end_matches(' ').trim_end_matches(['"', '\'', '\\']);
    let is_name = |c: &char| c.is_alphanumeric() || "_-[]%$".contains(*c);
    let length: usize = before.chars().rev().take(MAX_NAME_BYTES).take_while(is_name).map(char::len_utf8).sum();
    &before[before.len() - length..]
}

/// The text before the closing quote. In JSON inside JSON, the quotes have `escapes` backslashes before them.
fn quoted_length(rest: &str, quote: char, escapes: usize) -> usize {
    let closes = |at: &usize| (at - rest[..*at].trim_end_matches('\\').len()) % (2 * escapes + 2) == escapes;
    rest.match_indices(quote).map(|(at, _)| at).find(closes).map_or(rest.len(), |at| at - escapes)
}

fn pair_at<'a>(text: &'a str, at: usize, name: &'a str, content: Content) -> Option<Pair<'a>> {
    let (separator, after) = (text.as_bytes()[at], &text[at + 1..]);
    let spaced = after.trim_start_matches(' ');
    let unescaped = spaced.trim_start_matches('\\');
    let (rest, length, is_quoted) = match unescaped.chars().next()? {
        _ if separator == b'>' => (after, after.find('<')?, true),
        quote @ ('"' | '\'') => {
            (&unescaped[1..], quoted_length(&unescaped[1..], quote, spaced.len() - unescaped.len()), true)
        }
        '{' | '[' => return None,
        _ => {
            let rest = if separator == b':' { spaced } else { after };
            // A form may leave other signs unescaped.
            let ends = if (separator, content) == (b'=', Content::Sent) { "&<\"\\#" } else { "&,;}])<>\"'\\#" };
            (rest, rest.find(|c: char| c.is_whitespace() || ends.contains(c)).unwrap_or(rest.len()), false)
        }
    };
    let start = text.len() - rest.len();
    Some(Pair { name, value: start..start + length, is_quoted, separator })
}

fn is_secret(clue: Clue, value: &str, is_literal: bool, content: Content) -> bool {
    let says =
        |word: &&str| value.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word)) && !is_random(value);
    let is_opaque = !is_literal && !value.contains(char::is_whitespace) && !VERDICTS.iter().any(says);
    match (clue, content) {
        _ if value.is_empty() || value == MASK => false,
        (Clue::Password, Content::Sent) => !is_literal || !matches!(value, "true" | "false" | "null"),
        (Clue::Password | Clue::Token, Content::Sent | Content::Received) => is_opaque,
        _ => is_random(value),
    }
}

/// Of the quoted texts that `list`, the end of `text`, starts with.
fn random_items(text: &str, mut list: &str) -> impl Iterator<Item = Range<usize>> {
    let items = std::iter::from_fn(move || {
        let inside = list.trim_start().strip_prefix('"')?;
        let (start, (item, rest)) = (text.len() - inside.len(), inside.split_once('"')?);
        list = rest.trim_start().strip_prefix(',').unwrap_or_default();
        Some(start..start + item.len()).filter(|_| !rest.starts_with(':'))
    });
    items.filter(|item| is_random(&text[item.clone()]))
}

/// Finds values by their names. A tag, a part of a form or an object may have the name and the value as two pairs.
fn by_name(text: &str, content: Content, found: &mut Vec<(Range<usize>, bool)>) {
    let (mut clues, mut done) = (HashMap::new(), 0);
    let mut clue = |name| *clues.entry(name).or_insert_with(|| clue_of(&Unescaped::text(name)));
    let (mut named, mut held): (Option<(usize, Clue)>, Option<Range<usize>>) = (None, None);
    for at in memchr::memchr3_iter(b':', b'=', b'>', text.as_bytes()) {
        let name = if at < done { "" } else { name_before(text, at) };
        let is_half = matches!(name, "name" | "value" | "content") && text.as_bytes()[at] != b'>';
        let is_plain = |name| matches!(name, "code" | "key") && text.as_bytes()[at] == b'=';
        let own = if is_plain(name) { Some(Clue::Weak) } else { clue(name) };
        if let Some(inner) = own.and(text[at + 1..].trim_start().strip_prefix(['[', '{'])) {
            named = Some((at, Clue::Weak));
            found.extend(random_items(text, inner).map(|item| (item, false)));
        }
        let pair = (own.is_some() || is_half).then(|| pair_at(text, at, name, content));
        let Some(pair) = pair.flatten() else { continue };
        let is_together = |from: usize| at - from < 500 && !text[from..at].contains(['>', '}']);
        let (own, value) = match pair.name {
            "name" if pair.value.len() <= MAX_NAME_BYTES => {
                let Some(own) = clue(&text[pair.value.clone()]) else { continue };
                named = Some((at, own));
                match text[pair.value.end..].strip_prefix("\"\r\n\r\n") {
                    Some(part) => {
                        let start = text.len() - part.len();
                        (own, start..start + part.find("\r\n--").unwrap_or(part.len()))
                    }
                    None => (own, held.take().filter(|value| is_together(value.end.min(at))).unwrap_or_default()),
                }
            }
            "value" | "content" => match named.take().filter(|(from, _)| is_together(*from)) {
                Some((_, own)) => (own, pair.value),
                None => {
                    held = Some(pair.value);
                    continue;
                }
            },
            _ => (own.unwrap_or(Clue::Weak), pair.value),
        };
        let is_literal = !pair.is_quoted && pair.separator == b':' && text[..at].trim_end().ends_with('"');
        if (pair.is_quoted || content != Content::Code) && is_secret(own, &text[value.clone()], is_literal, content) {
            done = value.end;
            found.push((value, is_literal));
        }
    }
}

fn by_shape(text: &str, found: &mut Vec<(Range<usize>, bool)>) {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_.~+/=".contains(c);
    for prefix in PREFIXES.into_iter().chain(["Bearer "]) {
        let mut done = 0;
        for at in memchr::memmem::find_iter(text.as_bytes(), prefix) {
            let is_escape = matches!(text.as_bytes()[..at], [.., b'%', _, _]);
            if at < done || (text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-') && !is_escape) {
                continue;
            }
            let start = at + prefix.strip_suffix(' ').map_or(0, |_| prefix.len());
            let token = text[start..].split(|c| !is_part(c) || (start == at && c == '/')).next().unwrap_or_default();
            done = start + token.len();
            // Any JSON in Base64 starts as a JWT does.
            if is_random(token) && (prefix != "eyJ" || token.matches('.').count() >= 2) {
                found.push((start..done, false));
            }
        }
    }
}

/// Masks what is a password or a token by its name or its shape.
pub fn body(text: &str, content: Content) -> String {
    let mut found = Vec::new();
    by_name(text, content, &mut found);
    by_shape(text, &mut found);
    if content != Content::Code && ESCAPES.iter().any(|escape| text.contains(escape)) {
        let (unescaped, mut inner) = (Unescaped::new(text), Vec::new());
        let plain = unescaped.ascii(text);
        by_name(&plain, content, &mut inner);
        by_shape(&plain, &mut inner);
        let ranges = inner.into_iter().map(|(range, _)| unescaped.source(range));
        found.extend(ranges.filter(|range| text.get(range.clone()).is_some()).map(|range| (range, false)));
    }
    found.sort_by_key(|(range, _)| range.start);
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, is_literal) in found {
        if range.start >= copied {
            let quote = if is_literal { "\"" } else { "" };
            out.extend([&text[copied..range.start], quote, MASK, quote]);
        }
        copied = copied.max(range.end);
    }
    out += &text[copied..];
    if content == Content::Code { out } else { cards(&out).into() }
}

/// The address of a request.
pub fn request_url(url: &str) -> String {
    body(&super::url(url), Content::Sent)
}

/// Whether a header of this name, in lower case, proves who is asking.
pub fn is_credential(name: &str) -> bool {
    !name.starts_with("access-control-") && clue_of(name).is_some()
}

fn cookies<'a>(name: &str, value: &'a str) -> Option<impl Iterator<Item = (&'a str, &'a str)>> {
    let pairs = value.split(';').take(if name == "cookie" { usize::MAX } else { 1 });
    matches!(name, "cookie" | "set-cookie").then(|| pairs.map(|pair| pair.trim().split_once('=').unwrap_or(("", pair))))
}

/// A header's value. The names of cookies, their attributes and the scheme of an authorisation stay.
pub fn header(name: &str, value: &str) -> String {
    if let Some(cookies) = cookies(name, value) {
        let attributes = value.find(';').filter(|_| name == "set-cookie").map_or("", |at| &value[at..]);
        return Vec::from_iter(cookies.map(|(name, _)| format!("{name}={MASK}"))).join("; ") + attributes;
    }
    match value.split_once(' ') {
        Some((scheme, _)) if name.ends_with("authorization") && !is_random(scheme) => format!("{scheme} {MASK}"),
        _ if is_credential(name) => MASK.into(),
        _ if matches!(name, "location" | "referer" | "link" | "refresh") => request_url(value),
        // A page cannot give a socket any other header, so it may put its token here.
        _ if name == "sec-websocket-protocol" => {
            let shown = |part| if is_random(str::trim(part)) && !part.contains(".org") { MASK } else { part };
            Vec::from_iter(value.split(',').map(shown)).join(",")
        }
        _ => body(value, Content::Received),
    }
}

/// What a header has that would be a leak wherever else it turned up.
pub fn logins_in<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let is_login = |(name, value): &(&str, &str)| clue_of(name).is_some() || is_random(value);
    let values = match cookies(name, value) {
        Some(cookies) => cookies.filter(is_login).map(|(_, value)| value.trim_matches('"')).collect(),
        None => Vec::from_iter(value.rsplit(' ').next().filter(|_| is_credential(name))),
    };
    values.into_iter().filter(|value| super::is_distinct(value)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Content::*, *};

    const KEY: &str = "k3Yk3Yk3Yk3Yk3Yk3Y";

    #[test]
    fn a_secret_is_masked_in_every_format_and_nothing_else_is() {
        for (content, expected) in [
            (Sent, r#"{"user":"ada","password": "•••","n":1}"#),
            (Sent, "user=ada&user%5Bpassword%5D=•••&csrfmiddlewaretoken=•••&q=1"),
            (Sent, "--b\r\nContent-Disposition: form-data; name=\"_csrf\"\r\n\r\n•••\r\n--b--"),
            (Sent, r#"{"payload":"{\"apiKey\":\"•••\",\"a\":\"b\"}"}"#),
            (Sent, r#"[{"name":"password","value":"•••"},{"name":"city","value":"Oslo"}]"#),
            (Sent, "<s:Password>•••</s:Password><City>Oslo</City>"),
            (Received, r#"{"access_token":"•••","token_type":"Bearer","next":"/in?code=•••&a=b","sid":"•••"}"#),
            (
                Received,
                r#"<input value="•••" name="_token"><input name=q value=x><meta name="csrf-token" content="•••">"#,
            ),
            (Received, r#"{"echo":"Bearer •••","cut":{"secret":"•••"#),
            (Code, "config = { csrfToken: '•••' }"),
            (Received, r#"<div data-page="{&quot;api_token&quot;:&quot;•••&quot;,&quot;a&quot;:1}">"#),
            (Sent, "data=%7B%22password%22%3A+%22•••%22%7D&next=%2Fin%3Ftoken%3D•••&a=b"),
            (Sent, r#"<wsse:Password Type="a/b">•••</wsse:Password>x<a>"#),
            (Received, r#"{"page_access_token":"•••","secrets":["•••", "•••"],"token":{"value":"•••"}}"#),
        ] {
            assert_eq!(body(&expected.replace(MASK, KEY), content), expected);
        }
        assert_eq!(body(r#"{"pin":1234,"password":"a \"b\" c"}"#, Sent), r#"{"pin":"•••","password":"•••"}"#);
        assert_eq!(body("password=ab)c'd&a=b", Sent), "password=•••&a=b");
        assert_eq!(body(r"a\neyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln\n", Received), r"a\n•••\n");
        assert_eq!(body("a eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln, ghp_0123456789abcdefABCD", Code), "a •••, •••");
    }

    #[test]
    fn what_only_speaks_of_a_secret_stays() {
        for (content, text) in [
            (Received, r#"{"password":"is too short","token":"expired","errors":{"password":["too_short"]}}"#),
            (
                Received,
                r#"{"next_page_token":"k3Yk3Yk3Yk3Yk3Yk3Y","max_tokens":5,"total_tokens":9,"pin":true,"pass":12}"#,
            ),
            (Received, r#"{"code":"k3Yk3Yk3Yk3Yk3Yk3Y","session":"morning","x":0.4242424242424242}"#),
            (Code, r#"a={password:e.password,token:"token"};b.secret=c;//# data:eyJ2ZXJzaW9uIjozLCJmaWxlIjoiYSJ9"#),
            (Sent, "task-1234567890abcdefgh=1&password=&a=b"),
        ] {
            assert_eq!(body(text, content), text);
        }
    }

    #[test]
    fn headers() {
        for (name, value, expected, logins) in [
            ("cookie", "sid=abc123; theme=dark-mode", "sid=•••; theme=•••", &["abc123"][..]),
            ("set-cookie", "a=k3Yk3Yk3Yk3Yk3Yk3Y; Path=/; HttpOnly", "a=•••; Path=/; HttpOnly", &[KEY]),
            ("authorization", "Basic YWRhOnB3", "Basic •••", &["YWRhOnB3"]),
            ("x-api-key", "open-sesame", "•••", &["open-sesame"]),
            ("location", "/in?token=abc&a=b", "/in?token=•••&a=b", &[]),
            ("access-control-allow-credentials", "true", "true", &[]),
            ("www-authenticate", "Basic realm=\"a\"", "Basic realm=\"a\"", &[]),
        ] {
            assert_eq!((&*header(name, value), &*logins_in(name, value)), (expected, logins));
        }
    }

    proptest! {
        #[test]
        fn no_text_makes_it_panic(text in r#"([:=<>"'\\é {}%\[]|%22|%C3|&quot;|name|value|token|pin|eyJ|Bearer |\r\n){0,40}"#) {
            for content in [Sent, Received, Code] {
                prop_assert!(body(&text, content).len() <= text.len() * 12);
            }
        }
    }
}
