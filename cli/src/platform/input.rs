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
    read_text(MAX_BYTES, Ok(io::stdin()), Path::new("standard input"))
}

pub fn read_file(path: &Path) -> Result<String> {
    read_text(MAX_BYTES, File::open(path), path)
}

pub fn read_text(limit: usize, source: io::Result<impl Read>, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.and_then(|source| source.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(failed("read", name))?;
    decode(&bytes).filter(|_| bytes.len() <= limit).ok_or_else(|| {
        let message = format!("{} is not UTF-8 text of at most {} MiB", name.display(), limit >> 20);
        Error::invalid(message, "save it as UTF-8, and give less at a time")
    })
}

/// UTF-8, or what a byte order mark says. Windows PowerShell writes UTF-16.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.into())
}
