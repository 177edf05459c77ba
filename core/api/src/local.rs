//! What the caller's side must know of a command.

use std::path::{Path, PathBuf};

use crate::{Millis, Result, SessionId};

words! {
    pub enum Format { Png = "png", Jpeg = "jpeg" }
    pub enum RowFormat { Json = "json", Csv = "csv" }
}

/// The part of a command that the caller's side looks after.
pub trait Local {
    const SESSION_ROLE: Option<SessionRole> = None;

    /// Its MCP and dsh tool, where that is not the usual one for its class.
    const TOOL: Option<Tool> = None;

    /// An environment variable that once changed this command, and now has no effect.
    const DEPRECATED_VARIABLE: Option<&'static str> = None;

    /// Says which parameter is missing, given the others. It repeats clap's `requires` and `required_unless_present`,
    /// which clap applies only to a command line. A test in the CLI keeps the two in step.
    fn missing(&self) -> Option<&'static str> {
        None
    }

    /// Where to put the caller's session, when the parameters need one and name none.
    fn session(&mut self) -> Option<&mut Option<SessionId>> {
        None
    }

    /// The browser's or the session's address, where a parameter names it.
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

/// What a command that runs outside any session has to do with sessions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionRole {
    /// Its result is, or extends, a `session::Started`.
    Starts,
    /// Its result is a `session::Sessions`.
    Lists,
    Stops,
    /// `--session` narrows its result. A default session does not.
    Filters,
}

/// The few tools that MCP and dsh group the commands into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Session,
    Observe,
    Screenshot,
    Navigate,
    Act,
    Evaluate,
    Tabs,
}

/// Paths stay with the caller. Only bytes travel.
pub enum Files<'a> {
    None,
    /// The browser sends that format or a PNG. With `fit`, it is made small enough for a model.
    ReceivePicture {
        out: Option<&'a Path>,
        fit: bool,
        format: Format,
    },
    /// The browser sends one file. Without `out`, it becomes a temporary one with this extension.
    Receive {
        out: Option<&'a Path>,
        extension: &'static str,
    },
    /// The browser sends the files of an `act::Downloaded`, one after another.
    ReceiveDownloads {
        out: Option<&'a Path>,
        overwrite: bool,
    },
    /// The result's text goes to a file, and `field` is left out of its JSON.
    SaveText {
        out: &'a Path,
        field: &'static str,
    },
    /// Like `SaveText`, with a newline after the last line.
    SaveLines {
        out: &'a Path,
        field: &'static str,
    },
    /// The browser sends lines of `extract::Streamed`.
    ReceiveRows {
        out: &'a Path,
        format: RowFormat,
    },
    /// The result's `trace` goes to a file, which its `output` then names.
    SaveTrace(&'a Path),
    /// The result's `output` names the file of the latest `SaveTrace`, which another process writes.
    NameTrace,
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
        /// For a file of a folder: its path from that folder's name on, with `/`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub relative_path: Option<String>,
    }
}
