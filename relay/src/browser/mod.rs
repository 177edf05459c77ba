//! One browser's connection.

mod handshake;
mod socket;

use std::{sync::Arc, time::Duration};

use bsk_wire::{Header, PING_INTERVAL_MS};
use futures_util::StreamExt;
use tokio::{net::TcpStream, sync::mpsc, time::timeout};
use tokio_rustls::TlsAcceptor;

use self::socket::{Result, receive, send};
use crate::router::Router;

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const MAX_SILENCE: Duration = Duration::from_millis(3 * PING_INTERVAL_MS);

pub async fn serve(router: Arc<Router>, stream: TcpStream, tls: Option<TlsAcceptor>) {
    let handshakes = if tls.is_some() { &router.remote_handshakes } else { &router.local_handshakes };
    let Ok(permit) = handshakes.try_acquire() else { return };
    let (outbox, mut queued) = mpsc::channel(8);
    let echo = outbox.downgrade();
    let (socket, browser) = match timeout(HANDSHAKE_TIME, handshake::accept(&router, stream, tls, outbox)).await {
        Ok(Ok(Some(accepted))) => accepted,
        Ok(Ok(None)) => return,
        Ok(Err(error)) => return tracing::warn!("refused a connection: {error}"),
        Err(_) => return tracing::warn!("refused a connection: no handshake in time"),
    };
    drop(permit);

    let name = browser.status.peer.id.escape_debug().to_string();
    tracing::info!("browser {name} connected");
    let key = router.add_browser(browser);
    // It may have been revoked during its handshake.
    router.forget_revoked_browsers();
    let (mut sink, mut source) = socket.split();
    let write = async {
        while let Some(frame) = queued.recv().await {
            send(&mut sink, frame).await?;
        }
        Result::<()>::Err("replaced, forgotten, revoked or switched off".into())
    };
    let read = async {
        loop {
            let mut frame = timeout(MAX_SILENCE, receive(&mut source)).await??;
            match (frame.header.call_id().copied(), &frame.header) {
                (Some(id), _) => router.deliver(key, id, frame),
                (_, Header::Announce(peer)) => router.refresh_browser(key, Some(peer.clone())),
                (_, Header::SwitchedOff) => router.switch_off_browser(key),
                (_, Header::Ping) => {
                    router.refresh_browser(key, None);
                    echo.upgrade().map(|outbox| outbox.try_send(frame).is_ok());
                }
                _ => {}
            }
        }
    };
    let ended = tokio::select! { ended = write => ended, ended = read => ended };
    router.remove_browser(key);
    if let Err(why) = ended {
        tracing::info!("browser {name} disconnected: {why}");
    }
}
