//! Running the catalog's commands in a browser. The command line, `batch` and MCP all make a [`Command`], and hand it to
//! [`Client::run`].

pub mod batch;
mod browser;
mod call;
mod catalog;
mod command;
mod download;
mod git_bash;
mod picture;
mod progress;
mod rows;
mod run;
mod transfer;
mod upload;

use std::time::Duration;

use bsk_api::{Error, Millis, Reason, Result, capture::Progress};
use bsk_wire::DaemonStatus;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

pub use self::{
    browser::Browser,
    catalog::{CATALOG, Row},
    command::{Command, CommonFlags},
};
use crate::{
    daemon::{self, Connection},
    output::{Output, Printer},
    platform::{Home, interruptible, variable},
};

pub struct Client {
    pub home: Home,
    pub printer: Printer,
    /// Cancels calls as Ctrl-C does.
    pub cancel: CancellationToken,
    /// Takes the news of a long call, in place of the progress bar.
    pub progress: Option<UnboundedSender<Progress>>,
    connection: Option<Connection>,
}

/// What to do when no browser is connected. Launching another would be a way round the person's switch.
pub fn no_browser(is_switched_off: bool) -> Error {
    match is_switched_off {
        true => Reason::NoBrowser
            .error("no browser is connected: the person has turned Connection off in the extension's popup")
            .hint("ask them to turn it on; do not look for another way in"),
        false => Reason::NoBrowser.error("no browser is connected").hint(
            "ask the person to open their browser and see that Connection is on in the extension's popup; \
            `bsk setup` installs the extension, and `bsk browser launch` starts a browser without their logins",
        ),
    }
}

pub fn browser_wait_ms() -> Result<u64> {
    Ok(variable("BSK_BROWSER_WAIT_MS")?.unwrap_or(Millis(5000)).0)
}

/// `wait-ms`, which needs no browser.
pub async fn pause(duration: Millis) -> Result<Output> {
    interruptible(tokio::time::sleep(Duration::from_millis(duration.0))).await?;
    Ok(Output::new(serde_json::json!({ "waited_ms": duration.0 }), format!("waited {duration}")))
}

impl Client {
    /// It connects when it is first used.
    pub fn new(home: Home, printer: Printer) -> Client {
        Client { home, printer, cancel: CancellationToken::new(), progress: None, connection: None }
    }

    async fn daemon(&mut self) -> Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => daemon::connect(&self.home).await?,
        };
        Ok(self.connection.insert(connection))
    }

    /// Waits up to `wait_ms` for the browsers that can be expected.
    pub async fn status(&mut self, wait_ms: u64) -> Result<DaemonStatus> {
        self.daemon().await?.status(wait_ms).await
    }

    pub async fn browsers(&mut self, wait_ms: u64) -> Result<Vec<Browser>> {
        Ok(Browser::all(&self.status(wait_ms).await?.peers))
    }
}
