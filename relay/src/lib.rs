//! The relay: it listens, authenticates and routes. It knows no command and holds no session, so it may die at any
//! moment.

mod browser;
mod caller;
mod hub;
pub mod ipc;
mod recent;

use std::{io, net::Ipv4Addr, path::PathBuf, sync::Arc, time::Duration};

use bsk_wire::pairing::Pairing;
use tokio::net::TcpListener;

use crate::hub::Hub;

pub struct Config {
    /// The secret, and the port that `browsers` is bound to.
    pub pairing: Pairing,
    /// Where the relay notes which browsers it has seen, for its successor.
    pub recent_file: PathBuf,
    /// Told to browsers, which do the expiring.
    pub session_idle: Duration,
    pub daemon_idle: Duration,
}

/// Binds the browsers' port, on loopback only. Port 0 takes a free one.
pub async fn bind(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}

/// A fresh secret or nonce.
pub fn random_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Serves until a caller asks for a shutdown, or the relay has been idle for `daemon_idle`.
pub async fn serve(config: Config, callers: ipc::Listener, browsers: TcpListener) {
    let hub = Arc::new(Hub::new(config));
    let finished = hub.finished();
    tokio::pin!(finished);
    loop {
        let accepted = tokio::select! {
            caller = callers.accept() => caller.map(|connection| tokio::spawn(caller::serve(hub.clone(), connection))),
            browser = browsers.accept() => browser.map(|(stream, _)| tokio::spawn(browser::serve(hub.clone(), stream))),
            why = &mut finished => return tracing::info!("relay stopping: {why}"),
        };
        if let Err(error) = accepted {
            // Out of descriptors, most likely. Give connections time to end.
            tracing::warn!("cannot accept a connection: {error}");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
