//! Writing a file so that it appears whole or not at all.

use std::{
    env,
    fs::{self, File},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result};
use tempfile::NamedTempFile;

use super::{failed, through_links};

pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let mut draft = Draft::of(path, true)?;
    draft.write(content)?;
    draft.keep().map(drop)
}

/// A file that is being written beside `path`, where it will be. If it is dropped, it leaves no trace.
pub struct Draft {
    file: NamedTempFile,
    pub path: PathBuf,
    pub overwrite: bool,
}

fn exists(path: &Path) -> Error {
    Reason::FileExists.error(format!("{} exists", path.display())).hint("pass --overwrite, or another --out")
}

/// With the permissions of any new file, where tempfile would make it private.
fn create_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".bsk-").suffix(".part").make_in(folder, |path| File::create_new(path))
}

impl Draft {
    pub fn of(path: &Path, overwrite: bool) -> Result<Draft> {
        let path = std::path::absolute(through_links(path)).map_err(failed("write", path))?;
        let (existing, unwritable) = (fs::metadata(&path).ok(), failed("write", path.clone()));
        match &existing {
            Some(about) if !about.is_file() => return Err(unwritable(io::Error::other("it is not a regular file"))),
            Some(_) if !overwrite => return Err(exists(&path)),
            Some(_) => drop(File::options().append(true).open(&path).map_err(&unwritable)?),
            None => {}
        }
        let file = create_in(path.parent().unwrap_or(&path)).map_err(&unwritable)?;
        existing.map_or(Ok(()), |about| file.as_file().set_permissions(about.permissions())).map_err(unwritable)?;
        Ok(Draft { file, path, overwrite })
    }

    /// `path` is the folder itself until the caller has a name for the file.
    pub fn in_folder(folder: &Path, overwrite: bool) -> Result<Draft> {
        let draft = std::path::absolute(folder).and_then(|path| Ok(Draft { file: create_in(&path)?, path, overwrite }));
        draft.map_err(failed("write to", folder))
    }

    /// Others can read the temporary folder, so this file stays private.
    pub fn temporary(extension: &str) -> Result<Draft> {
        let file = tempfile::Builder::new().prefix("bsk-").suffix(".part").tempfile();
        let file = file.map_err(failed("write to", env::temp_dir()))?;
        Ok(Draft { path: file.path().with_extension(extension), file, overwrite: false })
    }

    pub fn write(&mut self, content: impl AsRef<[u8]>) -> Result<()> {
        self.file.write_all(content.as_ref()).map_err(failed("write", &self.path))
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.file.rewind().map_err(failed("write", &self.path))
    }

    /// Puts the file in its place, and gives that as text.
    pub fn keep(self) -> Result<String> {
        let Draft { file, path, overwrite } = self;
        match if overwrite { file.persist(&path) } else { file.persist_noclobber(&path) } {
            Ok(_) => Ok(path.to_string_lossy().into()),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Err(exists(&path)),
            Err(failure) => Err(failed("write", path)(failure.error)),
        }
    }
}
