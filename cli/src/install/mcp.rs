//! Registering `bsk mcp` with a harness. Its own command does that, so its configuration files are never ours to edit.

use std::{ffi::OsStr, path::PathBuf, process::Stdio, time::Duration};

use bsk_api::{Reason, Result, text};
use tokio::process::Command;

use super::skill::Harness;
use crate::platform::failed;

const NAME: &str = "browserskill";
const SERVER_ARGUMENTS: [&str; 3] = ["mcp", "--patience", "3s"];
const PATIENCE: Duration = Duration::from_secs(60);

/// A harness's id, the command that shows whether it has the server, and the one that adds it for the user.
const COMMANDS: [(&str, &[&str], &[&str]); 3] = [
    ("claude-code", &["mcp", "get", NAME], &["mcp", "add", "--scope", "user", NAME, "--"]),
    ("codex", &["mcp", "get", NAME], &["mcp", "add", NAME, "--"]),
    ("opencode", &["mcp", "list"], &["mcp", "add", NAME, "--"]),
];

pub struct McpHost {
    pub id: &'static str,
    program: PathBuf,
    show: &'static [&'static str],
    add: &'static [&'static str],
}

impl McpHost {
    /// Those whose command is on the PATH.
    pub fn found() -> Result<Vec<McpHost>> {
        let harnesses = Harness::all()?;
        let find = |(id, show, add)| {
            Some(McpHost { id, show, add, program: harnesses.iter().find(|harness| harness.id == id)?.program()? })
        };
        Ok(COMMANDS.into_iter().filter_map(find).collect())
    }

    /// Gives `registered`, or `skipped` where a server has our name already.
    pub async fn register(&self) -> Result<&'static str> {
        if self.run(self.show.iter().map(OsStr::new)).await.is_ok_and(|shown| shown.contains(NAME)) {
            return Ok("skipped");
        }
        // A harness that is started from the desktop may not have `bsk` on its PATH.
        let bsk = std::env::current_exe().map_err(failed("find", "the bsk program"))?;
        let add = self.add.iter().map(OsStr::new).chain([bsk.as_os_str()]).chain(SERVER_ARGUMENTS.map(OsStr::new));
        self.run(add).await.map(|_| "registered")
    }

    async fn run(&self, arguments: impl Iterator<Item = &OsStr>) -> Result<String> {
        let ran = Command::new(&self.program).args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
        let failure = |why: &str| Reason::StartFailed.error(format!("{} {why}", self.program.display()));
        let output = tokio::time::timeout(PATIENCE, ran).await.map_err(|_| failure("did not end"))?;
        let output = output.map_err(failed("start", &self.program))?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        match output.status.success() {
            true => Ok(said),
            false => Err(failure(&format!("said {}", text::quote(&text::clip(said.trim(), 300))))),
        }
    }
}
