//! Accepting connections.

use std::{future::pending, pin::pin, sync::Arc, time::Duration};

use tokio::{net::TcpListener, spawn};

use crate::{Config, browser, caller, ipc, loopback, router::Router, tls};

pub struct Listeners {
    pub callers: ipc::Listener,
    pub sandboxed_callers: loopback::Listener,
    pub browsers: TcpListener,
    pub remote_browsers: Option<tls::Listener>,
}

/// Serves until a caller asks for a shutdown, or the daemon has been idle for `daemon_idle`.
pub async fn serve(config: Config, Listeners { callers, sandboxed_callers, browsers, remote_browsers }: Listeners) {
    let router = Arc::new(Router::new(config));
    let mut finished = pin!(router.finished());
    let remote_browser = async || match &remote_browsers {
        Some(remote) => remote.listener.accept().await.map(|(stream, _)| (stream, Some(remote.tls.clone()))),
        None => pending().await,
    };
    loop {
        let router = router.clone();
        let accepted = tokio::select! {
            new = callers.accept() => new.map(|connection| spawn(caller::serve(router, connection))),
            new = sandboxed_callers.accept() => new.map(|unproven| spawn(caller::serve_sandboxed(router, unproven))),
            new = browsers.accept() => new.map(|(stream, _)| spawn(browser::serve(router, stream, None))),
            new = remote_browser() => new.map(|(stream, tls)| spawn(browser::serve(router, stream, tls))),
            why = &mut finished => return tracing::info!("daemon stopping: {why}"),
        };
        if let Err(error) = accepted {
            // Out of descriptors, most likely. Give connections time to end.
            tracing::warn!("cannot accept a connection: {error}");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
