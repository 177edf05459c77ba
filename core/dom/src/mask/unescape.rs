//! Text with its escapes undone, so that one search finds a secret in a URL, a form, JSON, HTML and Markdown, and in any
//! of these inside another.

use std::ops::Range;

/// The longest character reference that is recognised, `&#x10ffff;`.
const MAX_ENTITY: usize = 10;

/// For comparing only: it has no backslashes, and a plus has become a space.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each byte starts in the source, and then where the source ends.
    starts: Vec<usize>,
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| Some(sum * radix + char::from(*digit).to_digit(radix)?))
}

fn entity(name: &[u8]) -> Option<char> {
    match name {
        b"amp" => Some('&'),
        b"quot" => Some('"'),
        b"apos" => Some('\''),
        b"lt" => Some('<'),
        b"gt" => Some('>'),
        b"nbsp" => Some('\u{a0}'),
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?),
        [b'#', digits @ ..] => char::from_u32(number(digits, 10)?),
        _ => None,
    }
}

/// The length of the escape that `bytes` end in, and what it stands for.
fn escape_at_end(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    let encoded = |length, c: char| Some((length, c.to_string().into_bytes()));
    let from_end = |back: usize| &bytes[bytes.len() - back..];
    match bytes {
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
            Some((3, vec![number(from_end(2), 16)? as u8]))
        }
        [.., b'\\', b'n' | b'r' | b't'] => encoded(2, ' '),
        [.., b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', _, _, b'\\', b'u', _, _, _, _] => {
            let units = [number(&from_end(10)[..4], 16)? as u16, number(from_end(4), 16)? as u16];
            encoded(12, char::decode_utf16(units).next()?.ok()?)
        }
        [.., b'\\', b'u', _, _, _, _] => encoded(6, char::from_u32(number(from_end(4), 16)?)?),
        [.., b';'] => {
            let length = bytes.iter().rev().take(MAX_ENTITY).position(|byte| *byte == b'&')? + 1;
            encoded(length, entity(&from_end(length)[1..length - 1])?)
        }
        _ => None,
    }
}

impl Unescaped {
    pub fn new(source: &str) -> Unescaped {
        let (mut bytes, mut starts) = (Vec::with_capacity(source.len()), Vec::with_capacity(source.len() + 1));
        for (at, byte) in source.bytes().enumerate() {
            bytes.push(byte);
            starts.push(at);
            // What one escape yields may complete another, as in `%5Cu0041`.
            while let Some((length, meaning)) = escape_at_end(&bytes) {
                let first = bytes.len() - length;
                bytes.splice(first.., meaning);
                let start = starts[first];
                starts.truncate(first);
                starts.resize(bytes.len(), start);
            }
        }
        // A backslash counts as the start of the character that it escapes.
        let (mut kept, mut backslash) = (0, None);
        for index in 0..bytes.len() {
            if bytes[index] == b'\\' {
                backslash = backslash.or(Some(starts[index]));
            } else {
                bytes[kept] = if bytes[index] == b'+' { b' ' } else { bytes[index] };
                starts[kept] = backslash.take().unwrap_or(starts[index]);
                kept += 1;
            }
        }
        bytes.truncate(kept);
        starts.truncate(kept);
        starts.push(source.len());
        Unescaped { bytes, starts }
    }

    /// The stretch of the source that these bytes come from.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.starts[range.start]..self.starts[range.end]
    }

    /// A text with a character for each byte. A plus stays one, but for the space before a quote.
    pub fn ascii(&self, source: &str) -> String {
        let character = |(at, byte): (usize, &u8)| match (byte, &source.as_bytes()[self.source(at..at + 1)]) {
            (b' ', [.., b'+' | b'B' | b'b']) if self.bytes.get(at + 1) != Some(&b'"') => '+',
            _ if byte.is_ascii() => char::from(*byte),
            _ => '?',
        };
        self.bytes.iter().enumerate().map(character).collect()
    }

    pub fn text(source: &str) -> String {
        String::from_utf8_lossy(&Unescaped::new(source).bytes).into()
    }
}
