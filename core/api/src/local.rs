//! What the caller's side must know of a command.

use std::path::{Path, PathBuf};

use crate::{Millis, Result};

/// The part of a command that the caller's side looks after.
pub trait Local {
    /// The relay address, where a parameter names it.
    fn address(&self) -> Option<String> {
        None
    }

    /// Where to put standard input, when the command asks for it.
    fn stdin(&mut self) -> Option<&mut String> {
        None
    }

    /// Takes in a text file that a parameter names.
    fn load(&mut self, _read: fn(&Path) -> Result<String>) -> Result<()> {
        Ok(())
    }

    fn files(&mut self) -> Files<'_> {
        Files::None
    }

    /// A flag that was given and has no effect.
    fn deprecated(&self) -> Option<&'static str> {
        None
    }

    /// Whether it only watches a session, and so takes no turn in it.
    fn is_peek(&self) -> bool {
        false
    }

    /// A default timeout that depends on the parameters.
    fn timeout(&self) -> Option<Millis> {
        None
    }

    /// The minor protocol versions that the daemon and the extension need for this call.
    fn needs(&self, _custom_timeout: bool) -> (u16, u16) {
        (0, 0)
    }
}

/// Paths stay with the caller. Only bytes travel.
pub enum Files<'a> {
    None,
    /// The browser sends a file.
    Receive {
        out: Option<&'a Path>,
        extension: &'static str,
        overwrite: bool,
    },
    /// The result's text goes to a file, and `field` is left out of its JSON.
    SaveText {
        out: &'a Path,
        field: &'static str,
    },
    /// The result's `trace` goes to a file, which its `output` then names.
    SaveTrace(&'a Path),
    /// The caller describes these files in `manifest`, then sends them one after another.
    Send {
        paths: &'a [PathBuf],
        manifest: &'a mut Vec<FileInfo>,
    },
}

data! {
    pub struct FileInfo {
        pub name: String,
        pub mime_type: String,
        pub byte_size: u64,
    }
}
