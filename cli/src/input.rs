//! Text that people hand to `bsk`, as their editors and shells save it.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::Path,
};

use bsk_api::{Error, Result};

use crate::files::failed;

const MAX_BYTES: u64 = 8 << 20;

/// UTF-8, or UTF-16 with its byte order mark, which is what Windows PowerShell writes.
fn decode(bytes: Vec<u8>) -> Option<String> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, []) = rest.as_chunks() else { return None };
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8(rest.into()).ok(),
        _ => String::from_utf8(bytes).ok(),
    }
}

fn read(source: io::Result<impl Read>, name: impl Display) -> Result<String> {
    let mut bytes = Vec::new();
    let size =
        source.and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(failed("read", &name))?;
    let refusal = || {
        Error::invalid(
            format!("{name} is not UTF-8 text of at most 8 MiB"),
            "save it as UTF-8, and give less at a time",
        )
    };
    decode(bytes).filter(|_| size as u64 <= MAX_BYTES).ok_or_else(refusal)
}

pub fn read_stdin() -> Result<String> {
    read(Ok(io::stdin()), "standard input")
}

pub fn read_file(path: &Path) -> Result<String> {
    read(File::open(path), path.display())
}
