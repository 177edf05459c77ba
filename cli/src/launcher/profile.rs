//! A profile that `bsk` made, and the browser that may be running in it.

use std::{fs, path::PathBuf, time::Duration};

use bsk_api::{Error, Reason, Result, text::clip};
use bsk_relay::ipc::Connection;
use bsk_wire::Header;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    daemon,
    platform::{Home, read_json, socket_at, write_atomically},
};

const CLOSE_WAIT: Duration = Duration::from_secs(20);

pub struct Profile {
    pub name: String,
    /// Holds the browser's own folder, its log, and its supervisor's socket.
    pub folder: PathBuf,
}

impl Profile {
    pub fn named(home: &Home, name: &str) -> Result<Profile> {
        Ok(Profile { name: name.into(), folder: home.data()?.join("profiles").join(name) })
    }

    pub fn all(home: &Home) -> Result<Vec<Profile>> {
        let entries = fs::read_dir(home.data()?.join("profiles")).into_iter().flatten().flatten();
        Ok(entries
            .map(|entry| Profile { name: entry.file_name().display().to_string(), folder: entry.path() })
            .collect())
    }

    pub fn check_name(text: &str) -> Result<String, &'static str> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        let is_good = (1..=40).contains(&text.len()) && text.chars().all(is_plain);
        is_good.then(|| text.into()).ok_or("a profile's name has up to 40 letters, digits, - and _")
    }

    pub fn user_data_dir(&self) -> PathBuf {
        self.folder.join("data")
    }

    pub fn log_file(&self) -> PathBuf {
        self.folder.join("browser.log")
    }

    /// The supervisors of earlier releases listen under this name.
    pub fn socket(&self) -> Result<PathBuf> {
        socket_at(self.folder.join("keeper.sock"))
    }

    pub async fn supervisor(&self) -> Result<Option<Connection>> {
        Ok(Connection::open(&self.socket()?).await.ok())
    }

    /// The id that its browser had at the last launch.
    pub fn browser_id(&self) -> Option<String> {
        read_json::<Value>(&self.folder.join("browser.json"))?["browser_id"].as_str().map(Into::into)
    }

    pub fn save_browser_id(&self, id: &str) -> Result<()> {
        write_atomically(&self.folder.join("browser.json"), json!({ "version": 1, "browser_id": id }).to_string())
    }

    /// Says whether it was running.
    pub async fn close(&self, home: &Home) -> Result<bool> {
        let Some(mut supervisor) = self.supervisor().await? else { return Ok(false) };
        let _ = supervisor.send(Header::Shutdown).await;
        let why = if cfg!(windows) { "; on Windows, bsk cannot close one that has restarted itself" } else { "" };
        let stuck =
            |_| Reason::NoReply.error(format!("the browser does not close{why}")).hint("close its windows by hand");
        tokio::time::timeout(CLOSE_WAIT, supervisor.receive()).await.map(drop).map_err(stuck)?;
        if let Some(peer) = self.browser_id() {
            // The browser is closed either way. A daemon that misses this only holds calls for it a while longer.
            let _ = daemon::tell(home, Header::Forget { peer }).await;
        }
        Ok(true)
    }

    /// With the last lines of the browser's log.
    pub fn launch_failure(&self, what: &str) -> Error {
        let log = String::from_utf8_lossy(&fs::read(self.log_file()).unwrap_or_default()).into_owned();
        let lines = log.lines().filter(|line| !line.contains("dbus") && !line.trim().is_empty());
        let last = lines.tail(3).map(|line| format!("\n  {}", clip(line, 200))).join("");
        let hint = format!("without a display, pass --headless; its log is {}", self.log_file().display());
        Reason::LaunchFailed.error(format!("the browser {what}{last}")).hint(hint)
    }
}
