//! The code that a person copies from `bsk pair` into the popup.

use std::{fmt, str::FromStr};

use sha2::{Digest, Sha256};

/// Crockford's, which has no letter that passes for a digit.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// 100 bits. A daemon proves the code to whoever asks, so it must stand up to guessing offline.
#[derive(Debug, Clone, PartialEq)]
pub struct Code([u8; 20]);

impl Code {
    pub fn from_random(bytes: [u8; 20]) -> Code {
        Code(bytes.map(|byte| ALPHABET[usize::from(byte % 32)]))
    }

    fn digest(&self, purpose: &str) -> String {
        hex::encode(Sha256::new().chain_update(purpose).chain_update(self.0).finalize())
    }

    /// Names the code, and later the pairing, without giving it away.
    pub fn id(&self) -> String {
        self.digest("bsk id")[..12].into()
    }

    pub fn secret(&self) -> String {
        self.digest("bsk secret")
    }
}

impl FromStr for Code {
    type Err = ();

    /// Takes any case and spacing, and the letters that people read for digits.
    fn from_str(typed: &str) -> Result<Code, ()> {
        let symbol = |c: char| match c.to_ascii_uppercase() {
            'O' => Some(b'0'),
            'I' | 'L' => Some(b'1'),
            c => u8::try_from(c).ok().filter(|byte| ALPHABET.contains(byte)),
        };
        let symbols: Option<Vec<_>> = typed.chars().filter(|c| c.is_alphanumeric()).map(symbol).collect();
        symbols.and_then(|symbols| symbols.try_into().ok()).map(Code).ok_or(())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.chunks(5).map(String::from_utf8_lossy).collect::<Vec<_>>().join("-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_as_people_type_it() {
        let code = Code::from_random(std::array::from_fn(|index| index as u8));
        assert_eq!(code.to_string(), "01234-56789-ABCDE-FGHJK");
        assert_eq!(" ol234 56789–abcdefghjk\n".parse(), Ok(code));
        assert!(
            ["", "01234", "01234-56789-ABCDE-FGHJU", "01234-56789-ABCDE-FGHJKK"]
                .iter()
                .all(|typed| typed.parse::<Code>().is_err())
        );
    }
}
