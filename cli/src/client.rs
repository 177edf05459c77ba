//! The connection to the relay, and one call over it.

use std::{env, time::Duration};

use bsk_api::{Code, EffectState, Error, Reason, Reply, Result, capture::Progress};
use bsk_relay::ipc::{self, Connection};
use bsk_wire::{CHUNK_WINDOW, DaemonStatus, Fault, Frame, Header};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::{
    sync::mpsc::UnboundedSender,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{daemon, files::Transfer, home::Home, status, table::unreadable};

/// On top of a command's timeout: the wait for a browser that was there a moment ago, and the command's clean-up.
const SLACK: Duration = Duration::from_secs(70);
/// How long a cancelled command may take to release keys and restore the page.
const CANCEL_WAIT: Duration = Duration::from_secs(5);
/// One call runs at a time, and the relay renumbers it.
const ID: u64 = 1;

pub struct Client {
    pub home: Home,
    /// Cancels calls as Ctrl-C does.
    pub cancel: CancellationToken,
    /// Takes the news of a long call, in place of the progress bar.
    pub progress: Option<UnboundedSender<Progress>>,
    connection: Option<Connection>,
}

pub struct Call<'a> {
    pub to: Option<String>,
    pub payload: Vec<u8>,
    pub timeout: Duration,
    /// What a call that is lost on its way may have done.
    pub effect: EffectState,
    pub transfer: &'a mut Transfer,
    pub shows_progress: bool,
}

pub fn browser_wait_ms() -> Result<u64> {
    let Some(text) = env::var("BSK_BROWSER_WAIT_MS").ok().filter(|text| !text.is_empty()) else { return Ok(5000) };
    text.parse::<bsk_api::Millis>()
        .map(|wait| wait.0)
        .map_err(|why| Error::invalid(format!("BSK_BROWSER_WAIT_MS is {text:?}"), why))
}

/// Resolves at Ctrl-C, or when asked to terminate.
pub async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = tokio::signal::ctrl_c() => {}, _ = terminate.recv() => {} };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

fn interrupted() -> Error {
    Reason::Interrupted.error("the command was cancelled").retry("run it again when ready")
}

pub async fn interruptible<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::select! { done = work => Ok(done), () = interruption() => Err(interrupted()) }
}

fn lost(error: ipc::Error) -> Error {
    match error {
        ipc::Error::Frame(error) => Reason::BadFrame.error(error.to_string()).hint("send less at a time"),
        _ => Reason::RelayLost
            .error("the daemon went away during the command")
            .hint("the session is kept; go on with it"),
    }
}

fn explain(fault: Fault, to: Option<&str>) -> Error {
    match (fault, to.and_then(|to| to.split_once(':'))) {
        (Fault::NoPeer, _) => Reason::NoBrowser
            .error("no browser is connected")
            .hint("open the browser that has the extension (see `bsk extension path`), or run `bsk browser launch`"),
        (Fault::UnknownAddress, Some(("session", id))) => Reason::SessionNotFound
            .error(format!("there is no session {id}"))
            .hint("see `bsk session list`, or run `bsk session start`"),
        (Fault::UnknownAddress, name) => Reason::BrowserNotFound
            .error(format!("no connected browser is called {:?}", name.unwrap_or_default().1))
            .hint("see `bsk browsers`"),
        (Fault::Ambiguous { peers }, _) => {
            let browsers: Vec<_> = peers.iter().map(status::Browser::new).collect();
            let message = browsers
                .iter()
                .fold("several browsers are connected:".to_string(), |all, browser| format!("{all}\n  {browser}"));
            Reason::MultipleBrowsers.error(message).with("browsers", browsers).hint("choose one with --browser ID")
        }
        (Fault::Cancelled, _) => interrupted(),
        (Fault::PeerLost, _) => Reason::BrowserLost
            .error("the browser went away during the command")
            .hint("if it is still open, the session is kept"),
        (Fault::BadFrame { message }, _) => Reason::BadFrame.error(message).hint("run `bsk daemon restart`"),
        (Fault::Unknown | Fault::UnknownKey | Fault::TooManyAttempts, _) => {
            Reason::BadFrame.error("the daemon refused the command").hint("run `bsk daemon restart`")
        }
    }
}

impl Client {
    pub fn new(home: Home) -> Client {
        Client { home, cancel: CancellationToken::new(), progress: None, connection: None }
    }

    async fn connection(&mut self) -> Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => daemon::connect(&self.home).await?,
        };
        Ok(self.connection.insert(connection))
    }

    /// Waits up to `wait_ms` for the browsers that can be expected.
    pub async fn status(&mut self, wait_ms: u64) -> Result<DaemonStatus> {
        ask_status(self.connection().await?, wait_ms).await
    }

    /// Gives the result as JSON.
    pub async fn call(&mut self, call: Call<'_>) -> Result<String> {
        let Call { to, payload, timeout, effect, transfer, shows_progress } = call;
        let (cancel, watcher) = (self.cancel.clone(), self.progress.clone());
        let (wait_ms, relay) = (browser_wait_ms()?, self.connection().await?);
        let header = Header::Call { id: ID, to: to.clone(), wait_ms };
        relay.send(Frame { header, payload }).await.map_err(lost)?;

        let mut deadline = Instant::now() + timeout + Duration::from_millis(wait_ms) + SLACK;
        let mut interruption = std::pin::pin!(cancel.run_until_cancelled(interruption()));
        let (mut credit, mut bar, mut giving_up) = (0, None::<ProgressBar>, None::<Error>);
        loop {
            let step = async {
                while credit > 0 && giving_up.is_none() {
                    let Some(payload) = transfer.next_chunk()? else { break };
                    relay.send(Frame { header: Header::Chunk { id: ID }, payload }).await.map_err(lost)?;
                    credit -= 1;
                }
                relay.receive().await.map_err(lost)
            };
            let received = tokio::select! {
                received = step => received,
                _ = &mut interruption, if giving_up.is_none() => Err(interrupted()),
                () = sleep_until(deadline) => {
                    let silent = Reason::NoReply.error("the browser did not reply").hint("see `bsk status`");
                    return Err(giving_up.unwrap_or(silent).effect(effect));
                }
            };
            let handled = match received {
                Ok(Frame { header: Header::Reply { .. }, payload }) => {
                    return match serde_json::from_slice(&payload).map_err(unreadable)? {
                        // Work that was done before the cancel arrived is reported as done.
                        Reply::Ok(result) => giving_up
                            .filter(|error| error.code() != Code::Cancelled)
                            .map_or(Ok(result.get().into()), Err),
                        Reply::Error(error) => {
                            Err(giving_up.map_or(error.clone(), |own| own.effect(error.effect_state())))
                        }
                    };
                }
                Ok(Frame { header: Header::Fault(Fault::PeerLost), .. }) => {
                    return Err(explain(Fault::PeerLost, None).effect(effect));
                }
                Ok(Frame { header: Header::Fault(fault), .. }) => return Err(explain(fault, to.as_deref())),
                Ok(Frame { header: Header::Chunk { .. }, payload }) => match transfer {
                    Transfer::Receive(file) if giving_up.is_none() => match file.write(&payload) {
                        Ok(()) => relay.send(Header::Ack { id: ID }).await.map_err(lost),
                        unwritten => unwritten,
                    },
                    _ => Ok(()),
                },
                Ok(Frame { header: Header::Ack { .. }, .. }) => {
                    credit = (credit + 1).min(CHUNK_WINDOW);
                    Ok(())
                }
                Ok(Frame { header: Header::Progress { .. }, payload }) => {
                    match (serde_json::from_slice(&payload), &watcher) {
                        (Ok(progress), Some(watcher)) => drop(watcher.send(progress)),
                        (Ok(progress), None) if shows_progress => show_progress(&mut bar, progress),
                        _ => {}
                    }
                    Ok(())
                }
                other => other.map(drop),
            };
            if let Err(error) = handled {
                if error.reason() == Reason::RelayLost || relay.send(Header::Cancel { id: ID }).await.is_err() {
                    return Err(error.effect(effect));
                }
                (giving_up, deadline) = (giving_up.or(Some(error)), deadline.min(Instant::now() + CANCEL_WAIT));
            }
        }
    }
}

/// The bar draws only on a terminal, and clears itself when it is dropped.
fn show_progress(bar: &mut Option<ProgressBar>, Progress { done, total }: Progress) {
    let style = || {
        ProgressStyle::with_template("capturing {wide_bar} {pos}/{len} px")
            .unwrap_or_else(|_| ProgressStyle::default_bar())
    };
    let bar = bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style()));
    bar.set_length(total);
    bar.set_position(done);
}

pub async fn ask_status(relay: &mut Connection, wait_ms: u64) -> Result<DaemonStatus> {
    relay.send(Header::Status { wait_ms }).await.map_err(lost)?;
    let answer = tokio::time::timeout(Duration::from_millis(wait_ms) + CANCEL_WAIT, relay.receive()).await;
    match answer.map_err(|_| {
        Reason::NoReply.error("the daemon does not answer").hint("end its process, and run the command again")
    })? {
        Ok(Frame { header: Header::Report(status), .. }) => Ok(status),
        Ok(_) => Err(explain(Fault::Unknown, None)),
        Err(error) => Err(lost(error)),
    }
}
