//! The callers' second way in, for sandboxes that deny Unix sockets: a loopback port. Anybody on the machine can reach
//! it, so both ends prove the token of a file that only this user can read.

use std::{fs, io, net::Ipv4Addr, path::Path, time::Duration};

use bsk_wire::{
    Header, PROTOCOL,
    pairing::{Handshake, Pairing, Role},
};
use tempfile::TempPath;
use tokio::net::{TcpListener, TcpStream};

use crate::{
    ipc::Connection,
    system::{bind, random_token, write_private},
};

const HANDSHAKE_TIME: Duration = Duration::from_secs(3);

pub struct Listener {
    listener: TcpListener,
    token: Pairing,
    /// Removed when the daemon ends.
    _file: TempPath,
}

impl Listener {
    /// Listens on a free port, and writes that and a fresh token to `file`.
    pub async fn bind(file: &Path) -> io::Result<Listener> {
        let (port, listener) = bind(0).await?;
        let token = Pairing { version: 1, port, secret: random_token()? };
        write_private(file, &token)?;
        Ok(Listener { listener, token, _file: TempPath::try_from_path(file)? })
    }

    /// Gives the handshake, to be run apart so that a slow caller holds up no other.
    pub(crate) async fn accept(&self) -> io::Result<impl Future<Output = io::Result<Connection>> + use<>> {
        let ((stream, _), token) = (self.listener.accept().await?, self.token.clone());
        Ok(async move {
            let mut caller = framed(stream)?;
            let Header::Hello { nonce, .. } = receive(&mut caller).await? else { return Err(no_token()) };
            let handshake = Handshake { pairing: &token, browser_nonce: &nonce, relay_nonce: &random_token()? };
            caller.send(handshake.challenge()).await.map_err(io::Error::other)?;
            handshake.is_proved_by(Role::Caller, &receive(&mut caller).await?).then_some(caller).ok_or_else(no_token)
        })
    }
}

pub async fn connect(file: &Path) -> io::Result<Connection> {
    let (token, own): (Pairing, _) = (serde_json::from_slice(&fs::read(file)?)?, random_token()?);
    let mut daemon = framed(TcpStream::connect((Ipv4Addr::LOCALHOST, token.port)).await?)?;
    daemon.send(Header::Hello { protocol: PROTOCOL, nonce: own.clone(), key: None }).await.map_err(io::Error::other)?;
    let Header::Challenge { nonce, proof, .. } = receive(&mut daemon).await? else { return Err(no_token()) };
    let handshake = Handshake { pairing: &token, browser_nonce: &own, relay_nonce: &nonce };
    if !handshake.verify(Role::Relay, &proof) {
        return Err(no_token());
    }
    daemon.send(Header::Proof { proof: handshake.prove(Role::Caller) }).await.map_err(io::Error::other)?;
    Ok(daemon)
}

fn no_token() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "the other end does not hold the token")
}

fn framed(stream: TcpStream) -> io::Result<Connection> {
    stream.set_nodelay(true).map(|()| Connection::new(stream))
}

async fn receive(connection: &mut Connection) -> io::Result<Header> {
    Ok(tokio::time::timeout(HANDSHAKE_TIME, connection.receive()).await?.map_err(io::Error::other)?.header)
}
