//! One browser's connection, from its admission on.

use std::{sync::Arc, time::Duration};

use bsk_wire::{Frame, Header, PING_INTERVAL_MS};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::{net::TcpStream, sync::mpsc, time::timeout};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::{
    admit::{Admitted, admit},
    hub::Hub,
};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const SILENCE: Duration = Duration::from_millis(3 * PING_INTERVAL_MS);

pub async fn serve(hub: Arc<Hub>, stream: TcpStream, tls: Option<TlsAcceptor>) {
    let Ok(permit) = if tls.is_some() { &hub.far_strangers } else { &hub.strangers }.try_acquire() else { return };
    let Admitted { socket, status, pairing } = match timeout(HANDSHAKE_TIME, admit(&hub, stream, tls)).await {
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
    let link = hub.join(status, pairing, outbox);
    // It may have been revoked during its handshake.
    hub.cut_revoked();
    let (mut sink, mut source) = socket.split();
    let write = async {
        while let Some(frame) = queued.recv().await {
            send(&mut sink, frame).await?;
        }
        Err::<(), Failure>("replaced, forgotten or revoked".into())
    };
    let read = async {
        loop {
            let mut frame = timeout(SILENCE, receive(&mut source)).await??;
            match frame.header {
                Header::Announce(peer) => hub.refresh(link, Some(peer)),
                Header::Ping => {
                    hub.refresh(link, None);
                    echo.upgrade().map(|outbox| outbox.try_send(frame).is_ok());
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

pub async fn send(
    sink: &mut (impl Sink<Message, Error = tungstenite::Error> + Unpin),
    frame: Frame,
) -> Result<(), Failure> {
    Ok(sink.send(Message::binary(frame.encode()?)).await?)
}

pub async fn receive(
    source: &mut (impl Stream<Item = tungstenite::Result<Message>> + Unpin),
) -> Result<Frame, Failure> {
    loop {
        match source.next().await.transpose()? {
            None | Some(Message::Close(_)) => return Err("it closed the connection".into()),
            Some(Message::Ping(_) | Message::Pong(_)) => {}
            Some(message) => return Ok(Frame::decode(&message.into_data())?),
        }
    }
}
