//! The secrets that a session has met in fields, and their removal from any text.

use std::ops::Range;

use bsk_api::text::MASK;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{names_secret, unescape::Unescaped};

pub const MAX_SECRETS: usize = 256;
const MAX_SECRET_BYTES: usize = 1024;
const MAX_LOGIN_BYTES: usize = 16 << 10;
/// A shorter secret, such as one digit of a code, is found only as its field's parameter.
const MIN_BYTES: usize = 4;
/// A shorter secret is not looked for inside words and numbers.
const DISTINCT_BYTES: usize = 8;
/// The fields of a reply that hold our own words and ids. Its reader parses them.
const OWN_FIELDS: [&str; 15] = [
    "browser_instance_id",
    "code",
    "effect_state",
    "format",
    "handled",
    "kind",
    "next_cursor",
    "op",
    "outcome",
    "reached",
    "reason",
    "ref",
    "scope",
    "session_id",
    "used_ref",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Secrets(Vec<Secret>);

/// Both parts are unescaped, and either may be empty.
#[derive(PartialEq, Serialize, Deserialize)]
struct Secret {
    /// The field's name, under which a form sends it.
    name: Vec<u8>,
    value: Vec<u8>,
    /// Such as `admin`. Masking it in running text would spoil the page, and give the secret away by the gaps.
    is_common_word: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Page,
    /// A console message or a dialog, in which a page may print a secret in any way.
    Message,
}

fn is_common_word(value: &str) -> bool {
    let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_word && (value.len() < DISTINCT_BYTES || value.eq_ignore_ascii_case("password"))
}

/// Whether a text that has this secret in it is unlikely to do so by chance.
pub fn is_distinct(secret: &str) -> bool {
    secret.len() >= 6 && !is_common_word(secret)
}

impl Secret {
    fn as_value(&self, text: &Unescaped, source: Source, found: &mut Vec<Range<usize>>) {
        let bytes = &text.bytes;
        let is_glued = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
        for start in memmem::find_iter(bytes, &self.value) {
            let (before, end) = (&bytes[..start], start + self.value.len());
            let is_whole = !is_glued(before.last()) && !is_glued(bytes.get(end));
            let counts = match source {
                Source::Message => true,
                _ if self.is_common_word => {
                    is_whole && ["=", "\":\"", "\": \""].iter().any(|lead| before.ends_with(lead.as_bytes()))
                }
                _ => is_whole || self.value.len() >= DISTINCT_BYTES,
            };
            found.extend(counts.then(|| text.source(start..end)));
        }
    }

    /// A long text may have been cut inside the secret, or inside one of its escapes.
    fn as_cut_value(&self, text: &Unescaped, found: &mut Vec<Range<usize>>) {
        for cut in memmem::find_iter(&text.bytes, "…") {
            let mut stretches = (cut.saturating_sub(self.value.len() + 2)..cut)
                .flat_map(|start| (cut.saturating_sub(2)..=cut).map(move |end| start..end));
            let is_start = |range: &Range<usize>| {
                range.len() >= MIN_BYTES
                    && (range.end == cut || text.bytes[range.end] == b'%')
                    && self.value.starts_with(&text.bytes[range.clone()])
            };
            found.extend(stretches.find(is_start).map(|range| text.source(range.start..cut)));
            // A report cuts off the start of a long line too.
            let start = cut + "…".len();
            let is_end = |end: &usize| text.bytes.get(start..*end).is_some_and(|rest| self.value.ends_with(rest));
            found
                .extend((start + MIN_BYTES..start + self.value.len()).rfind(is_end).map(|end| text.source(start..end)));
        }
    }

    /// The person may have typed a value that was never seen here, so the field's name is enough for a long one.
    fn as_parameter(&self, raw: &str, text: &Unescaped, found: &mut Vec<Range<usize>>) {
        for at in memmem::find_iter(&text.bytes, &[&self.name[..], b"="].concat()) {
            let first = at + self.name.len() + 1;
            let start = text.source(first..first).start;
            let is_end = |c: char| c.is_whitespace() || "&#\"\\<)".contains(c);
            let given = raw.get(start..).and_then(|rest| rest.split(is_end).next()).unwrap_or_default();
            let is_secret =
                given.len() >= MIN_BYTES || (!given.is_empty() && Unescaped::new(given).bytes == self.value);
            if is_secret && matches!(text.bytes[..at], [.., b'?' | b'&' | b'#']) {
                found.push(start..start + given.len());
            }
        }
    }
}

impl Secrets {
    /// Takes in a field, if its clues show it to hold a secret. Says whether that was news.
    pub fn learn(&mut self, clues: &str, name: &str, value: &str) -> bool {
        names_secret(clues) && self.add(name, value)
    }

    pub fn add(&mut self, name: &str, value: &str) -> bool {
        self.add_within(name, value, MAX_SECRET_BYTES)
    }

    /// A cookie or a bearer token, which may be far longer than anything that is typed.
    pub fn add_login(&mut self, value: &str) {
        self.add_within("", value, MAX_LOGIN_BYTES);
    }

    fn add_within(&mut self, name: &str, value: &str, max_bytes: usize) -> bool {
        let value = value.trim();
        let is_common_word = is_common_word(value);
        let [name, value] = [name, value].map(|text| Unescaped::new(text).bytes);
        let secret = Secret { name, value, is_common_word };
        if secret.name.len().max(secret.value.len()) > max_bytes || self.0.contains(&secret) {
            return false;
        }
        self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_SECRETS));
        self.0.push(secret);
        true
    }

    pub fn hide(&self, raw: &str, source: Source) -> String {
        if self.0.is_empty() {
            return raw.into();
        }
        let (text, mut found) = (Unescaped::new(raw), Vec::new());
        for secret in &self.0 {
            if secret.value.len() >= MIN_BYTES {
                secret.as_value(&text, source, &mut found);
            }
            if secret.value.len() > MIN_BYTES && !secret.is_common_word {
                secret.as_cut_value(&text, &mut found);
            }
            if !secret.name.is_empty() {
                secret.as_parameter(raw, &text, &mut found);
            }
        }
        found.retain(|range| raw.get(range.clone()).is_some());
        found.sort_by_key(|range| range.start);
        let (mut out, mut copied) = (String::new(), 0);
        for range in found {
            if range.start >= copied {
                out += &raw[copied..range.start];
                out += MASK;
            }
            copied = copied.max(range.end);
        }
        out + &raw[copied..]
    }

    /// Masks each string of a compact JSON text, and leaves its shape as it is.
    pub fn hide_in_json(&self, json: String) -> String {
        if self.0.is_empty() {
            return json;
        }
        let (mut out, mut rest, mut key) = (String::with_capacity(json.len()), &json[..], String::new());
        while let Some(start) = rest.find('"') {
            let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
            let Some(Ok(string)) = strings.next() else { break };
            let (before, end) = (&rest[..start], start + strings.byte_offset());
            let is_key = rest[end..].starts_with(':');
            if is_key || (before == ":" && OWN_FIELDS.contains(&key.as_str())) {
                out += &rest[..end];
            } else {
                out += before;
                out += &serde_json::Value::from(self.hide(&string, Source::Page)).to_string();
            }
            (rest, key) = (&rest[end..], string);
        }
        out + rest
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn knowing(fields: &[(&str, &str)]) -> Secrets {
        let mut secrets = Secrets::default();
        fields.iter().for_each(|(name, value)| _ = secrets.add(name, value));
        secrets
    }

    #[test]
    fn a_secret_is_found_in_every_encoding() {
        let secrets = knowing(&[("", "Hunter 2!x&\"é😀")]);
        for encoded in [
            "Hunter 2!x&\"é😀",
            "Hunter%202!x%26%22%C3%A9%F0%9F%98%80",
            "Hunter+2%21x%26%22%c3%a9%f0%9f%98%80",
            "Hunter%2B2%2521x%2526%2522%25C3%25A9%25F0%259F%2598%2580",
            r#"Hunter 2!x\u0026\"\u00e9\ud83d\ude00"#,
            "Hunter%202!x%26%5C%22%C3%A9%F0%9F%98%80",
            "Hunter 2!x&amp;&quot;&#233;&#x1f600;",
        ] {
            assert_eq!(secrets.hide(&format!("a={encoded}&b=%20"), Source::Page), "a=•••&b=%20", "{encoded}");
        }
        assert_eq!(secrets.hide("a=Hunter%202!x%2…", Source::Page), "a=•••…");
        assert_eq!(knowing(&[("p", "correct horse 99")]).hide("…ect horse 99 is it", Source::Page), "…••• is it");
    }

    #[test]
    fn a_short_or_common_secret_leaves_other_text_alone() {
        let secrets = knowing(&[("p", "admin"), ("otp", "4711"), ("d1", "7")]);
        for (text, expected) in [
            ("/admin/?x=admin&y=admins", "/admin/?x=•••&y=admins"),
            (r#"{"x":"admin"} is the admin"#, r#"{"x":"•••"} is the admin"#),
            ("code 4711, order 47110, @e4711", "code •••, order 47110, @e4711"),
            ("/?d1=7&d2=7&p=2", "/?d1=•••&d2=7&p=2"),
            ("/?p=never-seen&up=never-seen", "/?p=•••&up=never-seen"),
        ] {
            assert_eq!(secrets.hide(text, Source::Page), expected);
        }
        assert_eq!(secrets.hide("hello admin", Source::Message), "hello •••");
    }

    #[test]
    fn json_keeps_its_keys_and_our_own_words() {
        let json = r#"{"accepted":1,"handled":"accepted","rows":[["kind","accepted"]],"text":"\"accepted\"\n"}"#;
        assert_eq!(
            knowing(&[("", "accepted")]).hide_in_json(json.into()),
            r#"{"accepted":1,"handled":"accepted","rows":[["kind","•••"]],"text":"\"•••\"\n"}"#
        );
    }

    proptest! {
        #[test]
        fn any_secret_is_masked_in_urls_and_json(secret in r#"Z9[a-fnu0-9 %+&;#"\\é😀]{6,14}q"#) {
            let secrets = knowing(&[("", &secret)]);
            let (form, json) = (String::from_iter(url::form_urlencoded::byte_serialize(secret.as_bytes())), serde_json::Value::from(&*secret));
            prop_assert_eq!(secrets.hide(&format!("?a={form}&b"), Source::Page), "?a=•••&b");
            prop_assert_eq!(secrets.hide(&json.to_string(), Source::Page), "\"•••\"");
        }

        #[test]
        fn no_text_makes_it_panic(secret in r"[a%CE39é\\]{0,6}", text in r"([a%CE39é…?=&#;x]|\\u?|d8){0,30}") {
            let json = serde_json::json!({ "text": text }).to_string();
            prop_assert!(serde_json::from_str::<serde_json::Value>(&knowing(&[("a", &secret)]).hide_in_json(json)).is_ok());
        }
    }
}
