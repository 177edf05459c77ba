//! One call to one browser: its frames, its deadline and its cancellation.

use std::{pin::pin, time::Duration};

use bsk_api::{Class, Code, EffectState, Error, Notice, Reason, Reply, Result};
use bsk_wire::{CHUNK_WINDOW, Fault, Frame, Header};
use itertools::Itertools;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Browser, Client, browser_wait_ms, command::Prepared, no_browser, progress::ProgressView};
use crate::{
    daemon::{Connection, refused},
    output::unreadable,
    platform::{Home, interrupted, interruption},
};

/// On top of a command's timeout: the wait for a browser that was there a moment ago, and the command's clean-up.
const SLACK: Duration = Duration::from_secs(70);
/// How long a cancelled command may take to release keys and restore the page.
const CANCEL_WAIT: Duration = Duration::from_secs(5);
/// How long a browser may take to show that it is alive.
const SIGN_OF_LIFE: Duration = Duration::from_secs(4);
/// One call runs at a time, and the daemon renumbers it.
const ID: u64 = 1;

impl Client {
    /// Gives the result as JSON.
    pub(super) async fn call(&mut self, to: Option<String>, command: &mut Prepared) -> Result<String> {
        let Prepared { payload, class, timeout, is_hurried, notices, transfer, .. } = command;
        let effect_if_lost = if *class == Class::Read { EffectState::None } else { EffectState::Unknown };
        let mut progress = match self.progress.clone() {
            Some(watcher) => ProgressView::Forwarded(watcher),
            None if self.printer.quiet => ProgressView::Hidden,
            None => ProgressView::Bar(None),
        };
        let mut silence = pin!(silence(self.home.clone(), to.clone(), Duration::from_millis(timeout.0)));
        let (printer, cancel, wait_ms, daemon) =
            (self.printer, self.cancel.clone(), browser_wait_ms()?, self.daemon().await?);
        let header = Header::Call { id: ID, to: to.clone(), wait_ms, limit_ms: is_hurried.then_some(timeout.0) };
        daemon.send(Frame { header, payload: payload.clone() }).await?;

        let mut deadline = Instant::now() + Duration::from_millis(timeout.0 + wait_ms) + SLACK;
        let mut interruption = pin!(cancel.run_until_cancelled(interruption()));
        // How many chunks the browser has room for, and why this side has cancelled the call, if it has.
        let (mut credit, mut cancelled) = (0, None::<Error>);
        loop {
            let (is_wanted, told) = (cancelled.is_none(), notices.len());
            let exchange = async {
                while credit > 0 && is_wanted {
                    let Some(payload) = transfer.next_chunk()? else { break };
                    daemon.send(Frame { header: Header::Chunk { id: ID }, payload }).await?;
                    credit -= 1;
                }
                let Frame { header, payload } = daemon.receive().await?;
                match header {
                    Header::Reply { .. } => return Ok(Some(Ok(payload))),
                    Header::Fault(fault) => return Ok(Some(Err(explain(fault, to.as_deref(), effect_if_lost)))),
                    Header::Chunk { .. } if is_wanted => {
                        transfer.take_chunk(&payload)?;
                        daemon.send(Header::Ack { id: ID }).await?;
                    }
                    Header::Ack { .. } => credit = (credit + 1).min(CHUNK_WINDOW),
                    Header::Progress { .. } => match serde_json::from_slice(&payload) {
                        Ok(Notice { notice }) => notices.push(notice),
                        Err(_) => progress.show(&printer, &payload),
                    },
                    _ => {}
                }
                Ok(None)
            };
            let error = tokio::select! {
                exchanged = exchange => match exchanged {
                    // A notice tells of each answer of the person's, and the command's time begins anew with that.
                    Ok(None) if is_wanted && notices.len() > told => {
                        deadline = deadline.max(Instant::now() + Duration::from_millis(timeout.0) + SLACK);
                        continue;
                    }
                    Ok(None) => continue,
                    Ok(Some(last)) => return outcome(&last?, cancelled),
                    Err(error) => error,
                },
                _ = &mut interruption, if is_wanted => interrupted(),
                () = async { tokio::select! { () = sleep_until(deadline) => {}, () = &mut silence => {} } } => {
                    // Hanging up cancels the call, and keeps its late reply from passing for the next one's.
                    self.connection = None;
                    let hint = "it may be frozen; try again, and if it stays so, ask the person to restart it";
                    let silent = Reason::NoReply.error("the browser does not answer").hint(hint);
                    return Err(cancelled.unwrap_or(silent).effect(effect_if_lost));
                }
            };
            if error.reason() == Reason::RelayLost || daemon.send(Header::Cancel { id: ID }).await.is_err() {
                return Err(error.effect(effect_if_lost));
            }
            (cancelled, deadline) = (cancelled.or(Some(error)), deadline.min(Instant::now() + CANCEL_WAIT));
        }
    }
}

/// Resolves when a call is past its timeout and its browser does not answer a trivial question either.
async fn silence(home: Home, to: Option<String>, timeout: Duration) {
    let ask = async || {
        let mut daemon = Connection::open(&home).await.ok()??;
        let header = Header::Call { id: ID, to: to.clone(), wait_ms: 0, limit_ms: None };
        let payload = br#"{"method":"session list","params":{}}"#.into();
        daemon.send(Frame { header, payload }).await.ok()?;
        daemon.receive().await.ok()
    };
    sleep(timeout.saturating_sub(SIGN_OF_LIFE / 2).max(SIGN_OF_LIFE / 4)).await;
    while tokio::time::timeout(SIGN_OF_LIFE, ask()).await.is_ok() {
        sleep(SIGN_OF_LIFE / 2).await;
    }
}

fn outcome(reply: &[u8], cancelled: Option<Error>) -> Result<String> {
    match (serde_json::from_slice(reply).map_err(unreadable)?, cancelled) {
        (Reply::Ok(_), Some(why)) if why.code() != Code::Cancelled => Err(why),
        // Work that was done before a Ctrl-C arrived is reported as done.
        (Reply::Ok(result), _) => Ok(result.get().into()),
        (Reply::Error(error), Some(why)) => Err(why.effect(error.effect_state())),
        (Reply::Error(error), None) => Err(error),
    }
}

fn explain(fault: Fault, to: Option<&str>, effect_if_lost: EffectState) -> Error {
    match (fault, to.and_then(|to| to.split_once(':')).unwrap_or_default()) {
        (Fault::NoPeer { is_switched_off }, _) => no_browser(is_switched_off),
        (Fault::UnknownAddress, ("session", id)) => Reason::SessionNotFound
            .error(format!("there is no session {id}"))
            .hint("see `bsk session list`, or run `bsk session start`"),
        (Fault::UnknownAddress, (_, name)) => {
            Reason::BrowserNotFound.error(format!("no connected browser is called {name:?}")).hint("see `bsk browsers`")
        }
        (Fault::Ambiguous { peers }, _) => {
            let browsers = Browser::all(&peers);
            let message = format!("several browsers are connected:\n  {}", browsers.iter().join("\n  "));
            Reason::MultipleBrowsers.error(message).with("browsers", browsers).hint("choose one with --browser ID")
        }
        (Fault::Cancelled, _) => interrupted(),
        (Fault::PeerLost, _) => Reason::BrowserLost
            .error("the browser went away during the command")
            .hint("if it is still open, the session is kept")
            .effect(effect_if_lost),
        (Fault::BadFrame { message }, _) => refused().reword(|_| message),
        (Fault::Unknown | Fault::UnknownKey | Fault::TooManyAttempts, _) => refused(),
    }
}
