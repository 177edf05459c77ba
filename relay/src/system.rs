//! What the other modules need of the operating system.

use std::{
    io,
    net::Ipv4Addr,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use tokio::net::TcpListener;

/// Binds a port on loopback, and says which. Port 0 takes a free one.
pub async fn bind(port: u16) -> io::Result<(u16, TcpListener)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    Ok((listener.local_addr()?.port(), listener))
}

pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| io::Error::other(error.to_string()))
}

/// A fresh secret or nonce.
pub fn random_token() -> io::Result<String> {
    random::<32>().map(hex::encode)
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

/// Replaces the file in one step, with one that only this user can read.
pub fn write_private(path: &Path, content: &impl serde::Serialize) -> io::Result<()> {
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    serde_json::to_writer(&draft, content)?;
    Ok(draft.persist(path).map(drop)?)
}
