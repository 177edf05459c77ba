//! Putting a new program in the place of the running one.

use std::{io, path::Path};

use tempfile::TempPath;

/// Says whether it is in place. If not, it is staged.
#[cfg(unix)]
pub fn replace(new: TempPath, program: &Path) -> io::Result<bool> {
    new.persist(program).map(|()| true).map_err(|failure| failure.error)
}

#[cfg(windows)]
pub fn replace(new: TempPath, program: &Path) -> io::Result<bool> {
    new.persist(program.with_extension("staged")).map_err(|failure| failure.error)?;
    Ok(take_staged(program).is_ok())
}

/// Windows lets a running program be renamed, but not replaced or deleted. A scanner may forbid even that for a
/// while, so every later `bsk` tries again.
#[cfg(windows)]
pub fn take_staged(program: &Path) -> io::Result<()> {
    use std::fs;

    let staged = program.with_extension("staged");
    fs::metadata(&staged)?;
    let is_free = |path: &std::path::PathBuf| !path.exists() || fs::remove_file(path).is_ok();
    let mut places = (0..100).map(|number| program.with_extension(format!("old{number}")));
    let aside = places.find(is_free).ok_or(io::ErrorKind::ResourceBusy)?;
    fs::rename(program, &aside)?;
    fs::rename(&staged, program).inspect_err(|_| drop(fs::rename(&aside, program)))
}
