//! Where things are kept.
//!
//! `BSK_HOME` holds the socket, the lock and the log, and may be shared with a sandboxed agent. The secret, the
//! extension and launched profiles are in a data folder of the user's, a set for each home.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

use bsk_api::{Error, Reason, Result};
use bsk_relay::pairings::Pairings;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use super::{failed, path_variable, private_folder, sockets_denied};

#[derive(Debug, Clone)]
pub struct Home {
    pub path: PathBuf,
}

impl Home {
    pub fn find() -> Result<Home> {
        let path = path_variable("BSK_HOME").map_or_else(|| user_home().map(|user| user.join(".bsk")), Ok)?;
        let unwritable = |error: Error| error.hint("set BSK_HOME to a folder that you can write to");
        private_folder(&path).map_err(|error| sockets_denied().unwrap_or_else(|| unwritable(error)))?;
        // One folder must be one home, by whatever name it is reached.
        let real = if cfg!(windows) { std::path::absolute(&path) } else { path.canonicalize() };
        Ok(Home { path: real.map_err(failed("open", path))? })
    }

    pub fn socket(&self) -> Result<PathBuf> {
        socket_at(self.path.join("daemon.sock"))
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path.join("daemon.lock")
    }

    /// By its lock, which also shows from a sandbox that hides processes.
    pub fn has_daemon(&self) -> bool {
        File::open(self.lock_file()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The port and the token for a caller that cannot use the socket.
    pub fn loopback_file(&self) -> PathBuf {
        self.path.join("loopback.json")
    }

    pub fn log_file(&self) -> PathBuf {
        self.path.join("daemon.log")
    }

    /// A snap browser cannot read the home's hidden folders, and the file picker of macOS does not show them. So a new
    /// set goes into `~/BrowserSkill` where the user's data folder is hidden. One that is there already stays.
    pub fn data(&self) -> Result<PathBuf> {
        let base = etcetera::choose_base_strategy().map_err(|_| no_home())?;
        let usual = base.home_dir().join(".bsk");
        let is_usual = usual == self.path || usual.canonicalize().is_ok_and(|usual| usual == self.path);
        let name = if is_usual { "default".into() } else { digest(&self.path) };
        let (standard, visible) =
            (base.data_dir().join("browserskill").join(&name), base.home_dir().join("BrowserSkill").join(name));
        let is_hidden =
            standard.strip_prefix(base.home_dir()).is_ok_and(|rest| rest.to_string_lossy().starts_with('.'));
        private_folder(if is_hidden && (visible.exists() || !standard.exists()) { visible } else { standard })
    }

    /// They are in the data folder, so an agent that has only `BSK_HOME` cannot pair anything.
    pub fn pairings(&self) -> Result<Pairings> {
        Ok(Pairings(self.data()?.join("pairings.json")))
    }
}

pub fn user_home() -> Result<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute()).ok_or_else(no_home)
}

fn no_home() -> Error {
    Reason::NoHome.error("the user's home folder is unknown").hint("set HOME, or BSK_HOME to the daemon's folder")
}

fn digest(path: &Path) -> String {
    hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..6])
}

/// The address of the socket that belongs at `path`.
#[cfg(unix)]
pub fn socket_at(path: PathBuf) -> Result<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    /// What fits into a Unix socket's address everywhere.
    const MAX_SOCKET_PATH: usize = 100;
    if path.as_os_str().len() <= MAX_SOCKET_PATH {
        return Ok(path);
    }
    let user = rustix::process::geteuid().as_raw();
    let folder = private_folder(PathBuf::from(format!("/tmp/bsk-{user}")))?;
    match folder.symlink_metadata() {
        Ok(about) if about.is_dir() && about.uid() == user && about.mode() & 0o077 == 0 => {
            Ok(folder.join(digest(&path)))
        }
        _ => Err(failed("use", folder)(std::io::Error::other("it is not private to this user"))),
    }
}

#[cfg(windows)]
pub fn socket_at(path: PathBuf) -> Result<PathBuf> {
    Ok(format!(r"\\.\pipe\bsk-{}", digest(&path)).into())
}
