//! One CLI connection: a call at a time, any number in a row.

use std::{sync::Arc, time::Duration};

use bsk_wire::{Fault, Frame, Header, pairing::Pairing};
use tokio::net::TcpStream;

use crate::{
    hub::{Hub, Route},
    ipc::{Connection, Error},
    loopback,
};

pub async fn serve(hub: Arc<Hub>, mut caller: Connection) {
    hub.caller_came();
    if let Err(Error::Frame(error)) = converse(&hub, &mut caller).await {
        tracing::warn!("dropped a caller: {error}");
        let _ = caller.send(Header::Fault(Fault::BadFrame { message: error.to_string() })).await;
    }
    hub.caller_left();
}

pub async fn serve_sandboxed(hub: Arc<Hub>, pairing: Pairing, stream: TcpStream) {
    let Ok(permit) = hub.strangers.try_acquire() else { return };
    let admitted = loopback::admit(&pairing, stream).await;
    drop(permit);
    match admitted {
        Ok(caller) => serve(hub, caller).await,
        Err(error) => tracing::warn!("refused a caller: {error}"),
    }
}

async fn converse(hub: &Hub, caller: &mut Connection) -> Result<(), Error> {
    loop {
        let frame = caller.receive().await?;
        match frame.header {
            Header::Call { id, ref to, wait_ms } => {
                let routed = tokio::select! {
                    routed = hub.route(to.as_deref(), Duration::from_millis(wait_ms)) => routed,
                    interruption = caller.receive() => interruption.map(|_| Err(Fault::Cancelled))?,
                };
                match routed {
                    Ok(route) => carry(hub, caller, route, id, frame).await?,
                    Err(fault) => caller.send(Header::Fault(fault)).await?,
                }
            }
            Header::Status { wait_ms } => {
                caller.send(Header::Report(hub.status(Duration::from_millis(wait_ms)).await)).await?;
            }
            Header::Forget { peer } => hub.forget(&peer),
            Header::Revoked => hub.cut_revoked(),
            Header::Shutdown => hub.stop(),
            // These crossed the reply of the call that they belong to.
            Header::Cancel { .. } | Header::Chunk { .. } | Header::Ack { .. } => {}
            _ => {
                let message = "the relay does not take this type of frame from a caller".into();
                caller.send(Header::Fault(Fault::BadFrame { message })).await?;
            }
        }
    }
}

/// Passes frames both ways until the reply. However else the call ends, the browser is told to cancel it.
async fn carry(hub: &Hub, caller: &mut Connection, mut route: Route, caller_id: u64, call: Frame) -> Result<(), Error> {
    let mut answered = false;
    let carried = async {
        let _ = route.browser.send(renumber(call, route.id)).await;
        while !answered {
            tokio::select! {
                frame = route.replies.recv() => {
                    let Some(frame) = frame else { return caller.send(Header::Fault(Fault::PeerLost)).await };
                    answered = matches!(frame.header, Header::Reply { .. });
                    caller.send(renumber(frame, caller_id)).await?;
                }
                frame = caller.receive() => {
                    let frame = frame?;
                    if matches!(frame.header, Header::Cancel { .. } | Header::Chunk { .. } | Header::Ack { .. }) {
                        let _ = route.browser.send(renumber(frame, route.id)).await;
                    }
                }
            }
        }
        Ok(())
    }
    .await;
    hub.end_call(route.id);
    if !answered {
        let _ = route.browser.send(Header::Cancel { id: route.id }.into()).await;
    }
    carried
}

fn renumber(mut frame: Frame, id: u64) -> Frame {
    if let Some(own) = frame.header.call_id() {
        *own = id;
    }
    frame
}
