//! Letting a browser in: the check of its origin, then the pairing handshake.

use bsk_wire::{
    Fault, Header, MAX_FRAME_BYTES, PROTOCOL, PeerStatus,
    pairing::{EXTENSION_ID, Handshake, Key, Pairing, Role},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        handshake::server::{Callback, ErrorResponse, Request, Response},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};

use crate::{
    browser::{Failure, receive, send},
    hub::Hub,
    ipc::Duplex,
    pairings::Entry,
    random_token,
    recent::now_ms,
};

type Socket = WebSocketStream<BufReader<Box<dyn Duplex>>>;

pub struct Admitted {
    pub socket: Socket,
    pub status: PeerStatus,
    /// The id of its pairing, if that came from a code.
    pub pairing: Option<String>,
}

fn is_pinned(origin: &str) -> bool {
    origin.strip_prefix("chrome-extension://") == Some(EXTENSION_ID)
}

/// A browser sets `Origin` itself, so no web page passes this. Another extension passes only while a code is out.
struct Gate<'a> {
    entries: &'a [Entry],
    origin: &'a mut String,
}

impl Callback for Gate<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let origin = request.headers().get("origin").and_then(|origin| origin.to_str().ok()).unwrap_or_default();
        if is_pinned(origin) || self.entries.iter().any(|entry| entry.admits(origin)) {
            *self.origin = origin.into();
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

/// The secret that a browser claims to hold, and the port that its proof must be for.
fn secret_for(hub: &Hub, entries: &[Entry], origin: &str, key: Option<&Key>) -> Result<Pairing, Fault> {
    let own = &hub.config.pairing;
    let Some(key) = key else { return is_pinned(origin).then(|| own.clone()).ok_or(Fault::UnknownKey) };
    if key.is_code && !hub.may_try_code() {
        return Err(Fault::TooManyAttempts);
    }
    let entry = entries.iter().find(|entry| entry.is(key) && entry.admits(origin)).ok_or(Fault::UnknownKey)?;
    Ok(Pairing { version: 1, port: if entry.direct { own.port } else { key.port }, secret: entry.secret.clone() })
}

async fn refuse<T>(socket: &mut Socket, fault: Fault) -> Result<T, Failure> {
    let why = format!("{fault:?}");
    send(socket, Header::Fault(fault).into()).await?;
    Err(why.into())
}

/// Returns a browser that has proved its secret, or nothing for the extension's probe.
pub async fn admit(hub: &Hub, stream: TcpStream, tls: Option<TlsAcceptor>) -> Result<Option<Admitted>, Failure> {
    stream.set_nodelay(true)?;
    let mut stream: BufReader<Box<dyn Duplex>> = BufReader::new(match tls {
        Some(tls) => Box::new(tls.accept(stream).await?),
        None => Box::new(stream),
    });
    // Chrome backs off failed WebSockets but not failed fetches, so the extension looks for a relay with HEAD.
    if stream.fill_buf().await?.starts_with(b"H") {
        stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").await?;
        return Ok(stream.shutdown().await.map(|()| None)?);
    }
    let entries = hub.config.book.entries().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
    let limits = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(MAX_FRAME_BYTES))
        .max_frame_size(Some(MAX_FRAME_BYTES));
    let mut origin = String::new();
    let mut socket =
        accept_hdr_async_with_config(stream, Gate { entries: &entries, origin: &mut origin }, Some(limits)).await?;

    let Header::Hello { protocol, nonce: browser_nonce, key } = receive(&mut socket).await?.header else {
        return Err("it did not start with a hello".into());
    };
    if !PROTOCOL.can_talk_to(protocol) {
        let message = format!("the relay speaks protocol {PROTOCOL}, the extension {protocol}");
        return refuse(&mut socket, Fault::BadFrame { message }).await;
    }
    let pairing = match secret_for(hub, &entries, &origin, key.as_ref()) {
        Ok(pairing) => pairing,
        Err(fault) => return refuse(&mut socket, fault).await,
    };
    let nonce = random_token()?;
    let handshake = Handshake { pairing: &pairing, browser_nonce: &browser_nonce, relay_nonce: &nonce };
    let challenge = Header::Challenge { protocol: PROTOCOL, nonce: nonce.clone(), proof: handshake.prove(Role::Relay) };
    send(&mut socket, challenge.into()).await?;
    match receive(&mut socket).await?.header {
        Header::Proof { proof } if handshake.verify(Role::Browser, &proof) => {}
        _ => return Err("it does not hold this home's secret".into()),
    }
    if let Some(Key { id, port, browser, is_code: true }) = key.clone() {
        let (secret, direct) = (handshake.prove(Role::Successor), port == hub.config.pairing.port);
        let browser = browser.chars().take(64).collect();
        hub.config.book.redeem(Entry { id, secret, at_ms: now_ms(), origin: Some(origin), direct, browser })?;
    }

    let session_idle_ms = hub.config.session_idle.as_millis() as u64;
    send(&mut socket, Header::Welcome { relay_version: env!("CARGO_PKG_VERSION").into(), session_idle_ms }.into())
        .await?;
    let Header::Announce(peer) = receive(&mut socket).await?.header else {
        return Err("it did not announce itself".into());
    };
    let status = PeerStatus { peer, protocol, connected_at_ms: now_ms() };
    Ok(Some(Admitted { socket, status, pairing: key.map(|key| key.id) }))
}
