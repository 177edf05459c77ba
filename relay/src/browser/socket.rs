//! Frames over a WebSocket.

use bsk_wire::Frame;
use futures_util::{Sink, SinkExt, Stream, TryStreamExt};
use tokio_tungstenite::tungstenite::{Error, Message};

pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

pub async fn send(sink: &mut (impl Sink<Message, Error = Error> + Unpin), frame: impl Into<Frame>) -> Result<()> {
    Ok(sink.send(Message::binary(frame.into().encode()?)).await?)
}

pub async fn receive(source: &mut (impl Stream<Item = Result<Message, Error>> + Unpin)) -> Result<Frame> {
    loop {
        match source.try_next().await? {
            None | Some(Message::Close(_)) => return Err("it closed the connection".into()),
            Some(Message::Ping(_) | Message::Pong(_)) => {}
            Some(message) => return Ok(Frame::decode(&message.into_data())?),
        }
    }
}
