//! One connection on the browsers' port: the origin check, the pairing handshake, then frames.

use std::{sync::Arc, time::Duration};

use bsk_wire::{
    Fault, Frame, Header, MAX_FRAME_BYTES, PING_INTERVAL_MS, PROTOCOL, PeerStatus,
    pairing::{EXTENSION_ID, Handshake, Role},
};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::mpsc,
    time::timeout,
};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        self, Message,
        handshake::server::{Callback, ErrorResponse, Request, Response},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};

use crate::{hub::Hub, random_token, recent::now_ms};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Socket = WebSocketStream<TcpStream>;

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const SILENCE: Duration = Duration::from_millis(3 * PING_INTERVAL_MS);

pub async fn serve(hub: Arc<Hub>, stream: TcpStream) {
    let Ok(permit) = hub.strangers.try_acquire() else { return };
    let (socket, status) = match timeout(HANDSHAKE_TIME, admit(&hub, stream)).await {
        Ok(Ok(Some(admitted))) => admitted,
        Ok(Ok(None)) => return,
        Ok(Err(error)) => return tracing::warn!("refused a connection: {error}"),
        Err(_) => return tracing::warn!("refused a connection: no handshake in time"),
    };
    drop(permit);

    let name = status.peer.id.escape_debug().to_string();
    tracing::info!("browser {name} connected");
    let (outbox, mut queued) = mpsc::channel(8);
    let echo = outbox.downgrade();
    let link = hub.join(status, outbox);
    let (mut sink, mut source) = socket.split();
    let write = async {
        while let Some(frame) = queued.recv().await {
            send(&mut sink, frame).await?;
        }
        Err::<(), Failure>("replaced or forgotten".into())
    };
    let read = async {
        loop {
            let mut frame = timeout(SILENCE, receive(&mut source)).await??;
            match frame.header {
                Header::Announce(peer) => hub.refresh(link, Some(peer)),
                Header::Ping => {
                    hub.refresh(link, None);
                    echo.upgrade().map(|outbox| outbox.try_send(frame));
                }
                _ => {
                    if let Some(&mut id) = frame.header.call_id() {
                        hub.deliver(link, id, frame);
                    }
                }
            }
        }
    };
    let ended = tokio::select! { ended = write => ended, ended = read => ended };
    hub.leave(link);
    if let Err(why) = ended {
        tracing::info!("browser {name} disconnected: {why}");
    }
}

/// Returns a browser that has proved the secret, or nothing for the extension's probe.
async fn admit(hub: &Hub, mut stream: TcpStream) -> Result<Option<(Socket, PeerStatus)>, Failure> {
    stream.set_nodelay(true)?;
    // Chrome backs off failed WebSockets but not failed fetches, so the extension looks for a relay with HEAD.
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first == *b"H" {
        let _ = stream.read(&mut [0; 4096]).await?;
        stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").await?;
        return Ok(None);
    }

    let limits = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(MAX_FRAME_BYTES))
        .max_frame_size(Some(MAX_FRAME_BYTES));
    let mut socket = accept_hdr_async_with_config(stream, PinnedOrigin, Some(limits)).await?;

    let Header::Hello { protocol, nonce: browser_nonce } = receive(&mut socket).await?.header else {
        return Err("it did not start with a hello".into());
    };
    if !PROTOCOL.can_talk_to(protocol) {
        let message = format!("the relay speaks protocol {PROTOCOL}, the extension {protocol}");
        send(&mut socket, Header::Fault(Fault::BadFrame { message: message.clone() }).into()).await?;
        return Err(message.into());
    }
    let nonce = random_token()?;
    let handshake = Handshake { pairing: &hub.config.pairing, browser_nonce: &browser_nonce, relay_nonce: &nonce };
    let challenge = Header::Challenge { protocol: PROTOCOL, nonce: nonce.clone(), proof: handshake.prove(Role::Relay) };
    send(&mut socket, challenge.into()).await?;
    match receive(&mut socket).await?.header {
        Header::Proof { proof } if handshake.verify(Role::Browser, &proof) => {}
        _ => return Err("it does not hold this home's secret".into()),
    }

    let session_idle_ms = hub.config.session_idle.as_millis() as u64;
    send(&mut socket, Header::Welcome { relay_version: env!("CARGO_PKG_VERSION").into(), session_idle_ms }.into())
        .await?;
    let Header::Announce(peer) = receive(&mut socket).await?.header else {
        return Err("it did not announce itself".into());
    };
    Ok(Some((socket, PeerStatus { peer, protocol, connected_at_ms: now_ms() })))
}

/// A browser sets `Origin` itself, so no web page or other extension can pass this.
struct PinnedOrigin;

impl Callback for PinnedOrigin {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let origin = request.headers().get("origin").and_then(|origin| origin.to_str().ok());
        if origin.and_then(|origin| origin.strip_prefix("chrome-extension://")) == Some(EXTENSION_ID) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

async fn send(
    sink: &mut (impl Sink<Message, Error = tungstenite::Error> + Unpin),
    frame: Frame,
) -> Result<(), Failure> {
    Ok(sink.send(Message::binary(frame.encode()?)).await?)
}

async fn receive(source: &mut (impl Stream<Item = tungstenite::Result<Message>> + Unpin)) -> Result<Frame, Failure> {
    loop {
        match source.next().await.transpose()? {
            None | Some(Message::Close(_)) => return Err("it closed the connection".into()),
            Some(Message::Ping(_) | Message::Pong(_)) => {}
            Some(message) => return Ok(Frame::decode(&message.into_data())?),
        }
    }
}
