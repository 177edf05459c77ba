//! A caller's connection to the daemon, by its socket or else by its loopback port.

use std::{io, time::Duration};

use bsk_api::{Error, Reason, Result};
use bsk_relay::{ipc, loopback};
use bsk_wire::{DaemonStatus, Frame, Header};

use crate::platform::{Home, WAYS_OUT_OF_SANDBOX, sockets_denied};

const ANSWER_WAIT: Duration = Duration::from_secs(5);

pub struct Connection(ipc::Connection);

impl Connection {
    /// Gives none when nothing listens.
    pub async fn open(home: &Home) -> Result<Option<Connection>> {
        let by_socket = match async { ipc::Connection::open(&home.socket().map_err(io::Error::other)?).await }.await {
            Ok(connection) => return Ok(Some(Connection(connection))),
            Err(error) => error,
        };
        if !home.loopback_file().exists() || !home.has_daemon() {
            return sockets_denied().map_or(Ok(None), Err);
        }
        match loopback::connect(&home.loopback_file()).await {
            Err(by_port) if by_socket.kind() == io::ErrorKind::PermissionDenied => {
                let ways = format!("neither its socket ({by_socket}) nor its loopback port ({by_port})");
                let message = format!("the daemon runs, but a sandbox lets {ways} be reached");
                Err(Reason::DaemonUnreachable.error(message).hint(WAYS_OUT_OF_SANDBOX))
            }
            opened => Ok(opened.ok().map(Connection)),
        }
    }

    pub async fn send(&mut self, frame: impl Into<Frame>) -> Result<()> {
        self.0.send(frame).await.map_err(explain)
    }

    pub async fn receive(&mut self) -> Result<Frame> {
        self.0.receive().await.map_err(explain)
    }

    /// Waits up to `wait_ms` for the browsers that can be expected.
    pub async fn status(&mut self, wait_ms: u64) -> Result<DaemonStatus> {
        self.send(Header::Status { wait_ms }).await?;
        let silent =
            |_| Reason::NoReply.error("the daemon does not answer").hint("end its process, and run the command again");
        let answer = tokio::time::timeout(Duration::from_millis(wait_ms) + ANSWER_WAIT, self.receive()).await;
        if let Header::Report(status) = answer.map_err(silent)??.header { Ok(status) } else { Err(refused()) }
    }
}

pub fn refused() -> Error {
    Reason::BadFrame.error("the daemon refused the command").hint("run `bsk daemon restart`")
}

fn explain(error: ipc::Error) -> Error {
    match error {
        ipc::Error::Frame(error) => Reason::BadFrame.error(error.to_string()).hint("send less at a time"),
        _ => Reason::RelayLost
            .error("the daemon went away during the command")
            .hint("the session is kept; go on with it"),
    }
}
