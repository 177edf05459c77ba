//! Reading and locking files, with errors that name them.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result};

/// For `map_err`. `what` is a path, or a name such as "standard input".
pub fn failed(verb: &str, what: impl AsRef<Path>) -> impl Fn(io::Error) -> Error {
    move |error| {
        let message = format!("cannot {verb} {}: {error}", what.as_ref().display());
        Reason::FileError.error(message).hint("check the path, its permissions and the free space")
    }
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some).map_err(failed("read", path)),
    }
}

/// Gives none for a file that is missing or damaged.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// The file that a symlink leads to, whether it exists or not. Writing there keeps the link.
pub fn through_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(40).last().unwrap_or_default()
}

pub fn first_free(mut paths: impl Iterator<Item = PathBuf>) -> PathBuf {
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Makes a folder that only this user can enter, and gives it back.
pub fn private_folder<P: AsRef<Path>>(folder: P) -> Result<P> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).map_err(failed("create", &folder))?;
    Ok(folder)
}

/// The lock ends with its process, so it shows a live one where a pid could not. Gives none if another holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = File::options().create(true).append(true).read(true).open(path).map_err(failed("open", path))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => locked.map(|()| Some(file)).map_err(|error| failed("lock", path)(error.into())),
    }
}

/// Waits for the lock.
pub fn lock(path: &Path) -> Result<File> {
    File::create(path).and_then(|file| file.lock().map(|()| file)).map_err(failed("lock", path))
}
