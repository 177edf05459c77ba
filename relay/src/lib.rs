//! The relay: it listens, authenticates and routes. It knows no command and holds no session, so it may die at any
//! moment.

mod admit;
mod browser;
mod caller;
mod hub;
pub mod ipc;
pub mod loopback;
pub mod pairings;
mod recent;
pub mod tls;

use std::{future::pending, io, net::Ipv4Addr, path::PathBuf, sync::Arc, time::Duration};

use bsk_wire::pairing::Pairing;
use tokio::net::TcpListener;

use crate::hub::Hub;

pub struct Config {
    /// The unpacked extension's secret, and the port that `browsers` is bound to.
    pub pairing: Pairing,
    pub book: pairings::Book,
    /// Where the relay notes which browsers it has seen, for its successor.
    pub recent_file: PathBuf,
    /// Told to browsers, which do the expiring.
    pub session_idle: Duration,
    pub daemon_idle: Option<Duration>,
}

pub struct Listeners {
    pub callers: ipc::Listener,
    pub sandboxed: loopback::Door,
    pub browsers: TcpListener,
    pub remote: Option<tls::Public>,
}

/// Binds a port on loopback, and says which. Port 0 takes a free one.
pub async fn bind(port: u16) -> io::Result<(u16, TcpListener)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    Ok((listener.local_addr()?.port(), listener))
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| io::Error::other(error.to_string()))
}

/// A fresh secret or nonce.
pub fn random_token() -> io::Result<String> {
    random::<32>().map(hex::encode)
}

/// Serves until a caller asks for a shutdown, or the relay has been idle for `daemon_idle`.
pub async fn serve(config: Config, Listeners { callers, sandboxed, browsers, remote }: Listeners) {
    let hub = Arc::new(Hub::new(config));
    let finished = hub.finished();
    tokio::pin!(finished);
    let from_afar = async || match &remote {
        Some(public) => public.listener.accept().await.map(|(stream, _)| (stream, public.tls.clone())),
        None => pending().await,
    };
    loop {
        let hub = hub.clone();
        let accepted = tokio::select! {
            caller = callers.accept() => caller.map(|connection| tokio::spawn(caller::serve(hub, connection))),
            caller = sandboxed.listener.accept() => {
                caller.map(|(stream, _)| tokio::spawn(caller::serve_sandboxed(hub, sandboxed.pairing.clone(), stream)))
            }
            browser = browsers.accept() => browser.map(|(stream, _)| tokio::spawn(browser::serve(hub, stream, None))),
            browser = from_afar() => browser.map(|(stream, tls)| tokio::spawn(browser::serve(hub, stream, Some(tls)))),
            why = &mut finished => return tracing::info!("relay stopping: {why}"),
        };
        if let Err(error) = accepted {
            // Out of descriptors, most likely. Give connections time to end.
            tracing::warn!("cannot accept a connection: {error}");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
