//! Ctrl-C, and other signals.

use bsk_api::{Error, Reason, Result};
use tokio::signal;

/// Resolves at Ctrl-C, or when asked to terminate.
pub async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = signal::unix::signal(signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = signal::ctrl_c() => {}, _ = terminate.recv() => {} };
    }
    if signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

/// From here on, a terminal that closes no longer ends this process.
pub fn outlast_hang_ups() {
    #[cfg(unix)]
    drop(signal::unix::signal(signal::unix::SignalKind::hangup()));
}

pub fn interrupted() -> Error {
    Reason::Interrupted.error("the command was cancelled").retry("run it again when ready")
}

pub async fn interruptible<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::select! { done = work => Ok(done), () = interruption() => Err(interrupted()) }
}
