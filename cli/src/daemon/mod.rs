//! Starting, reaching and stopping the daemon. What it does with messages is in the `bsk-relay` crate.

mod connection;
mod log;
mod serve;

use std::time::Duration;

use bsk_api::{Reason, Result};
use bsk_wire::Header;
use tokio::time::{Instant, sleep, timeout};

pub use self::{
    connection::{Connection, refused},
    serve::{Options, serve},
};
use crate::platform::{Home, background};

/// For a start, and for a stop.
const PATIENCE: Duration = Duration::from_secs(10);

/// Connects, and starts the daemon for that if it may.
pub async fn connect(home: &Home) -> Result<Connection> {
    let auto_start = std::env::var("BSK_AUTO_START").unwrap_or_default().to_lowercase();
    if !matches!(auto_start.as_str(), "0" | "false" | "off" | "no") {
        return connect_or_start(home, &[]).await;
    }
    Connection::open(home).await?.ok_or_else(|| {
        let state = if home.has_daemon() { "the daemon cannot be reached" } else { "no daemon runs" };
        let message = format!("{state} in {}, and BSK_AUTO_START forbids starting one", home.path.display());
        Reason::DaemonNotRunning.error(message).hint("run `bsk daemon start` on the host, with the same BSK_HOME")
    })
}

/// Of several that race, one gets the lock and the others connect to it.
pub async fn connect_or_start(home: &Home, flags: &[String]) -> Result<Connection> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(connection) = Connection::open(home).await? {
            return Ok(connection);
        }
        match background::spawn(home, ["daemon", "serve"], flags) {
            started if Instant::now() >= deadline => {
                let unreachable = Reason::StartFailed.error("the daemon starts but cannot be reached");
                return started.and(Err(unreachable.hint("see `bsk logs`")));
            }
            Err(error) if error.reason() == Reason::AlreadyRunning => sleep(Duration::from_millis(20)).await,
            started => started?,
        }
    }
}

/// Tells the daemon, if one runs, and returns once it has acted on that.
pub async fn tell(home: &Home, news: Header) -> Result<()> {
    let Some(mut daemon) = Connection::open(home).await? else { return Ok(()) };
    daemon.send(news).await?;
    daemon.status(0).await.map(drop)
}

/// Says whether one was running.
pub async fn stop(home: &Home) -> Result<bool> {
    let Some(mut daemon) = Connection::open(home).await? else { return Ok(false) };
    let _ = daemon.send(Header::Shutdown).await;
    // The connection closes as the process ends, after its port and its lock are free.
    let ended = timeout(PATIENCE, daemon.receive()).await;
    ended.map(|_| true).map_err(|_| Reason::NoReply.error("the daemon does not stop").hint("end its process"))
}
