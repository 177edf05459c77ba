//! The callers' second way in, for sandboxes that deny Unix sockets: a loopback port. Anybody on the machine can reach
//! it, so both ends prove the token of a file that only this user can read.

use std::{
    fs,
    io::{self, Write},
    net::Ipv4Addr,
    path::Path,
    time::Duration,
};

use bsk_wire::{
    Header, PROTOCOL,
    pairing::{Handshake, Pairing, Role},
};
use tempfile::TempPath;
use tokio::{
    net::{TcpListener, TcpStream},
    time::timeout,
};

use crate::{ipc::Connection, random_token};

const HANDSHAKE_TIME: Duration = Duration::from_secs(3);

pub struct Door {
    pub(crate) listener: TcpListener,
    pub(crate) pairing: Pairing,
    /// Removed when the relay ends.
    _file: TempPath,
}

fn stranger() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "the other end does not hold the token")
}

fn framed(stream: TcpStream) -> io::Result<Connection> {
    stream.set_nodelay(true).map(|()| Connection::new(stream))
}

async fn exchange(connection: &mut Connection, header: Option<Header>) -> io::Result<Header> {
    if let Some(header) = header {
        connection.send(header).await.map_err(io::Error::other)?;
    }
    Ok(timeout(HANDSHAKE_TIME, connection.receive()).await?.map_err(io::Error::other)?.header)
}

impl Door {
    /// Listens on a free port, and writes that and a fresh token to `file`.
    pub async fn open(file: &Path) -> io::Result<Door> {
        let (port, listener) = crate::bind(0).await?;
        let pairing = Pairing { version: 1, port, secret: random_token()? };
        let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        draft.write_all(&serde_json::to_vec(&pairing)?)?;
        draft.persist(file)?;
        Ok(Door { listener, pairing, _file: TempPath::try_from_path(file)? })
    }
}

pub(crate) async fn admit(pairing: &Pairing, stream: TcpStream) -> io::Result<Connection> {
    let mut caller = framed(stream)?;
    let Header::Hello { nonce: theirs, .. } = exchange(&mut caller, None).await? else { return Err(stranger()) };
    let nonce = random_token()?;
    let handshake = Handshake { pairing, browser_nonce: &theirs, relay_nonce: &nonce };
    let challenge = Header::Challenge { protocol: PROTOCOL, nonce: nonce.clone(), proof: handshake.prove(Role::Relay) };
    match exchange(&mut caller, Some(challenge)).await? {
        Header::Proof { proof } if handshake.verify(Role::Caller, &proof) => Ok(caller),
        _ => Err(stranger()),
    }
}

pub async fn connect(file: &Path) -> io::Result<Connection> {
    let pairing: Pairing = serde_json::from_slice(&fs::read(file)?)?;
    let mut relay = framed(TcpStream::connect((Ipv4Addr::LOCALHOST, pairing.port)).await?)?;
    let own = random_token()?;
    let hello = Header::Hello { protocol: PROTOCOL, nonce: own.clone(), key: None };
    let Header::Challenge { nonce, proof, .. } = exchange(&mut relay, Some(hello)).await? else {
        return Err(stranger());
    };
    let handshake = Handshake { pairing: &pairing, browser_nonce: &own, relay_nonce: &nonce };
    if !handshake.verify(Role::Relay, &proof) {
        return Err(stranger());
    }
    relay.send(Header::Proof { proof: handshake.prove(Role::Caller) }).await.map_err(io::Error::other)?;
    Ok(relay)
}
