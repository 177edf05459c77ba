//! Where things are kept.
//!
//! `BSK_HOME` holds the socket, the lock and the log, and may be shared with a sandboxed agent. The secret, the
//! extension and launched profiles are in the user's data folder, a set for each home.

use std::{
    env,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use crate::files::failed;

/// What fits into a Unix socket's address everywhere.
#[cfg(unix)]
const MAX_SOCKET_PATH: usize = 100;

#[derive(Debug, Clone)]
pub struct Home {
    pub path: PathBuf,
}

fn no_home() -> Error {
    Reason::NoHome.error("the user's home folder is unknown").hint("set HOME, or BSK_HOME to the daemon's folder")
}

fn digest(path: &Path) -> String {
    hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..6])
}

/// Makes a folder that only this user can enter.
pub fn make_private(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(failed("create", folder.display()))
}

/// The lock ends with its process, so it shows a live one where a pid could not. Gives none if another holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file =
        File::options().create(true).append(true).read(true).open(path).map_err(failed("open", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(failed("lock", path.display())(error)),
    }
}

/// Waits for the lock.
pub fn lock(path: &Path) -> Result<File> {
    File::create(path).and_then(|file| file.lock().map(|()| file)).map_err(failed("lock", path.display()))
}

pub fn user_home() -> Result<PathBuf> {
    env::home_dir().filter(|home| home.is_absolute()).ok_or_else(no_home)
}

/// The places where a shell would look for a command.
pub fn on_path(command: impl AsRef<Path>) -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(&command)).collect()
}

/// The address of the socket that belongs at `path`.
pub fn socket_at(path: PathBuf) -> Result<PathBuf> {
    #[cfg(windows)]
    return Ok(format!(r"\\.\pipe\bsk-{}", digest(&path)).into());
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if path.as_os_str().len() <= MAX_SOCKET_PATH {
            return Ok(path);
        }
        let user = rustix::process::geteuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/bsk-{user}"));
        make_private(&folder)?;
        match fs::symlink_metadata(&folder) {
            Ok(about) if about.is_dir() && about.uid() == user && about.mode() & 0o077 == 0 => {
                Ok(folder.join(digest(&path)))
            }
            _ => Err(failed("use", folder.display())(std::io::Error::other("it is not private to this user"))),
        }
    }
}

impl Home {
    pub fn find() -> Result<Home> {
        let path = match env::var_os("BSK_HOME").filter(|path| !path.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => user_home()?.join(".bsk"),
        };
        make_private(&path).map_err(|error| error.hint("set BSK_HOME to a folder that you can write to"))?;
        // One folder must be one home, by whatever name it is reached.
        let real = if cfg!(windows) { std::path::absolute(&path) } else { path.canonicalize() };
        Ok(Home { path: real.map_err(failed("open", path.display()))? })
    }

    pub fn socket(&self) -> Result<PathBuf> {
        socket_at(self.path.join("daemon.sock"))
    }

    pub fn lock(&self) -> PathBuf {
        self.path.join("daemon.lock")
    }

    /// By its lock, which also shows from a sandbox that hides processes.
    pub fn has_daemon(&self) -> bool {
        File::open(self.lock()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The port and the token for a caller that cannot use the socket.
    pub fn loopback_file(&self) -> PathBuf {
        self.path.join("loopback.json")
    }

    pub fn log(&self) -> PathBuf {
        self.path.join("daemon.log")
    }

    pub fn data(&self) -> Result<PathBuf> {
        let base = etcetera::choose_base_strategy().map_err(|_| no_home())?;
        let usual = base.home_dir().join(".bsk");
        let is_usual = usual == self.path || usual.canonicalize().is_ok_and(|usual| usual == self.path);
        let folder =
            base.data_dir().join("browserskill").join(if is_usual { "default".into() } else { digest(&self.path) });
        make_private(&folder).map(|()| folder)
    }
}
