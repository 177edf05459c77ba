//! Letting a browser in: the check of its origin, then the proof of its secret.

use bsk_wire::{
    Fault, Frame, Header, MAX_FRAME_BYTES, PROTOCOL, PeerStatus,
    pairing::{EXTENSION_ID, Handshake, Key, Pairing, Role},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    sync::mpsc,
};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        handshake::server::{ErrorResponse, Request},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};

use super::socket::{Result, receive, send};
use crate::{
    ipc::Duplex,
    pairings::Entry,
    router::{Browser, Router},
    system::{now_ms, random_token},
};

type Stream = BufReader<Box<dyn Duplex>>;
type Socket = WebSocketStream<Stream>;

/// Gives a browser that has proved its secret, or none for the extension's search for a daemon.
pub async fn accept(
    router: &Router,
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    outbox: mpsc::Sender<Frame>,
) -> Result<Option<(Socket, Browser)>> {
    stream.set_nodelay(true)?;
    let mut stream: Stream = BufReader::new(match tls {
        Some(tls) => Box::new(tls.accept(stream).await?),
        None => Box::new(stream),
    });
    // Chrome backs off failed WebSockets but not failed fetches, so the extension searches with HEAD.
    if stream.fill_buf().await?.starts_with(b"H") {
        stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").await?;
        return Ok(stream.shutdown().await.map(|()| None)?);
    }
    let config = &router.config;
    let entries = config.pairings.entries().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
    let (mut socket, origin) = upgrade(stream, &entries).await?;

    let Header::Hello { protocol, nonce: browser_nonce, key } = receive(&mut socket).await?.header else {
        return Err("it did not start with a hello".into());
    };
    let pairing = if PROTOCOL.can_talk_to(protocol) {
        claimed_secret(router, &entries, &origin, key.as_ref())
    } else {
        Err(Fault::BadFrame { message: format!("the daemon speaks protocol {PROTOCOL}, the extension {protocol}") })
    };
    if let Err(fault) = &pairing {
        send(&mut socket, Header::Fault(fault.clone())).await?;
    }
    let (pairing, nonce) = (pairing.map_err(|fault| format!("{fault:?}"))?, random_token()?);
    let handshake = Handshake { pairing: &pairing, browser_nonce: &browser_nonce, relay_nonce: &nonce };
    send(&mut socket, handshake.challenge()).await?;
    if !handshake.is_proved_by(Role::Browser, &receive(&mut socket).await?.header) {
        return Err("it does not hold this home's secret".into());
    }
    if let Some(Key { id, port, browser, is_code: true }) = key.clone() {
        let (secret, direct) = (handshake.prove(Role::Successor), port == config.pairing.port);
        let browser = browser.chars().take(64).collect();
        config.pairings.redeem(Entry { id, secret, at_ms: now_ms(), origin: Some(origin), direct, browser })?;
    }

    let (relay_version, idleness) = (env!("CARGO_PKG_VERSION").into(), config.idleness);
    send(&mut socket, Header::Welcome { relay_version, idleness }).await?;
    let Header::Announce(peer) = receive(&mut socket).await?.header else {
        return Err("it did not announce itself".into());
    };
    let status = PeerStatus { peer, protocol, connected_at_ms: now_ms() };
    Ok(Some((socket, Browser { status, pairing: key.map(|key| key.id), outbox })))
}

fn is_unpacked_extension(origin: &str) -> bool {
    origin.strip_prefix("chrome-extension://") == Some(EXTENSION_ID)
}

/// A browser sets `Origin` itself, so no web page passes. Another extension passes if it is paired or a code is out.
async fn upgrade(stream: Stream, entries: &[Entry]) -> Result<(Socket, String)> {
    let mut origin = String::new();
    let check_origin = |request: &Request, response| {
        origin = request.headers().get("origin").and_then(|origin| origin.to_str().ok()).unwrap_or_default().into();
        if is_unpacked_extension(&origin) || entries.iter().any(|entry| entry.admits(&origin)) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    };
    let limit = Some(MAX_FRAME_BYTES);
    let limits = WebSocketConfig::default().read_buffer_size(16 << 10).max_message_size(limit).max_frame_size(limit);
    Ok((accept_hdr_async_with_config(stream, check_origin, Some(limits)).await?, origin))
}

/// The secret that a browser claims to hold, and the port that its proof must be for.
fn claimed_secret(router: &Router, entries: &[Entry], origin: &str, key: Option<&Key>) -> Result<Pairing, Fault> {
    let own = &router.config.pairing;
    let Some(key) = key else { return is_unpacked_extension(origin).then(|| own.clone()).ok_or(Fault::UnknownKey) };
    if key.is_code && !router.may_try_code() {
        return Err(Fault::TooManyAttempts);
    }
    let entry = entries.iter().find(|entry| entry.is(key) && entry.admits(origin)).ok_or(Fault::UnknownKey)?;
    Ok(Pairing { version: 1, port: if entry.direct { own.port } else { key.port }, secret: entry.secret.clone() })
}
