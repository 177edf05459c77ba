//! Writing a file so that it appears whole or not at all.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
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

/// A file on its way to `path`. It has no name until it is kept, so it leaves no trace however the process ends.
pub struct Draft {
    file: File,
    pub path: PathBuf,
    pub overwrite: bool,
    is_private: bool,
}

fn exists(path: &Path) -> Error {
    Reason::FileExists.error(format!("{} exists", path.display())).hint("pass --overwrite, or another --out")
}

impl Draft {
    pub fn of(path: &Path, overwrite: bool) -> Result<Draft> {
        let path = std::path::absolute(through_links(path)).map_err(failed("write", path))?;
        let unwritable = failed("write", path.clone());
        match fs::metadata(&path) {
            Ok(about) if !about.is_file() => return Err(unwritable(io::Error::other("it is not a regular file"))),
            Ok(_) if !overwrite => return Err(exists(&path)),
            Ok(_) => drop(File::options().append(true).open(&path).map_err(&unwritable)?),
            Err(_) => {}
        }
        let file = tempfile::tempfile_in(path.parent().unwrap_or(&path)).map_err(unwritable)?;
        Ok(Draft { file, path, overwrite, is_private: false })
    }

    /// `path` is the folder itself until the caller has a name for the file.
    pub fn in_folder(folder: &Path, overwrite: bool) -> Result<Draft> {
        let open = |path| Ok(Draft { file: tempfile::tempfile_in(&path)?, path, overwrite, is_private: false });
        std::path::absolute(folder).and_then(open).map_err(failed("write to", folder))
    }

    /// Others can read the temporary folder, so this file stays private.
    pub fn temporary(extension: &str) -> Result<Draft> {
        let named = tempfile::Builder::new().prefix("bsk-").suffix(&format!(".{extension}")).tempfile();
        let open = |named: NamedTempFile| {
            Ok(Draft { file: tempfile::tempfile()?, path: named.path().into(), overwrite: false, is_private: true })
        };
        named.and_then(open).map_err(failed("write to", env::temp_dir()))
    }

    pub fn write(&mut self, content: impl AsRef<[u8]>) -> Result<()> {
        self.file.write_all(content.as_ref()).map_err(failed("write", &self.path))
    }

    pub fn rewind(&mut self) -> Result<()> {
        self.file.rewind().map_err(failed("write", &self.path))
    }

    /// What has been written, from its start.
    pub fn written(&mut self) -> Result<&File> {
        self.rewind().map(|()| &self.file)
    }

    pub fn replace(&mut self, content: &[u8]) -> Result<()> {
        self.file.set_len(0).map_err(failed("write", &self.path))?;
        self.rewind().and_then(|()| self.write(content))
    }

    /// Puts the file in its place, and gives that as text.
    pub fn keep(self) -> Result<String> {
        self.keep_part(0..u64::MAX, &self.path, self.overwrite)
    }

    /// The same for some of its bytes, at another place.
    pub fn keep_part(&self, part: Range<u64>, path: &Path, overwrite: bool) -> Result<String> {
        let named = self.copy(part, path).map_err(failed("write", path))?;
        match if overwrite { named.persist(path) } else { named.persist_noclobber(path) } {
            Ok(_) => Ok(path.to_string_lossy().into()),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Err(exists(path)),
            Err(failure) => Err(failed("write", path)(failure.error)),
        }
    }

    /// The copy has the permissions of the file that it will replace, or else those of any new file.
    fn copy(&self, part: Range<u64>, beside: &Path) -> io::Result<NamedTempFile> {
        let (mut builder, folder) = (tempfile::Builder::new(), beside.parent().unwrap_or(beside));
        builder.prefix(".bsk-").suffix(".part");
        let mut named = match self.is_private {
            true => builder.tempfile_in(folder)?,
            false => builder.make_in(folder, |path| File::create_new(path))?,
        };
        if let Ok(about) = fs::metadata(beside) {
            named.as_file().set_permissions(about.permissions())?;
        }
        (&self.file).seek(SeekFrom::Start(part.start))?;
        io::copy(&mut (&self.file).take(part.end - part.start), named.as_file_mut()).map(|_| named)
    }
}
