//! Text that people hand to `bsk`, as their editors and shells save it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use bsk_api::{Error, Result};

use super::failed;

const MAX_BYTES: usize = 8 << 20;

pub fn read_stdin() -> Result<String> {
    read_text(Ok(io::stdin()), Path::new("standard input"))
}

pub fn read_file(path: &Path) -> Result<String> {
    read_text(File::open(path), path)
}

/// Gives none if there is more than `limit`.
pub fn read_up_to(limit: usize, source: io::Result<impl Read>, name: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.and_then(|source| source.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(failed("read", name))?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

fn read_text(source: io::Result<impl Read>, name: &Path) -> Result<String> {
    read_up_to(MAX_BYTES, source, name)?.and_then(decode).ok_or_else(|| {
        let message = format!("{} is not UTF-8 text of at most 8 MiB", name.display());
        Error::invalid(message, "save it as UTF-8, and give less at a time")
    })
}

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
