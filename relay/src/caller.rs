//! One CLI connection: a call at a time, any number in a row.

use std::{io, sync::Arc, time::Duration};

use bsk_wire::{Fault, Frame, Header};

use crate::{
    ipc::{Connection, Error},
    router::{Call, Router},
};

pub async fn serve(router: Arc<Router>, mut caller: Connection) {
    router.add_caller();
    if let Err(Error::Frame(error)) = answer(&router, &mut caller).await {
        tracing::warn!("dropped a caller: {error}");
        let _ = caller.send(Header::Fault(Fault::BadFrame { message: error.to_string() })).await;
    }
    router.remove_caller();
}

pub async fn serve_sandboxed(router: Arc<Router>, handshake: impl Future<Output = io::Result<Connection>>) {
    let Ok(permit) = router.local_handshakes.try_acquire() else { return };
    let admitted = handshake.await;
    drop(permit);
    match admitted {
        Ok(caller) => serve(router, caller).await,
        Err(error) => tracing::warn!("refused a caller: {error}"),
    }
}

async fn answer(router: &Router, caller: &mut Connection) -> Result<(), Error> {
    loop {
        let frame = caller.receive().await?;
        match frame.header {
            Header::Call { id, ref to, wait_ms, limit_ms } => {
                let [wait, limit] = [wait_ms, limit_ms.unwrap_or(u64::MAX)].map(Duration::from_millis);
                let routed = tokio::select! {
                    routed = router.start_call(to.as_deref(), wait, limit) => routed,
                    interruption = caller.receive() => interruption.map(|_| Err(Fault::Cancelled))?,
                };
                match routed {
                    Ok(call) => carry(router, caller, call, id, frame).await?,
                    Err(fault) => caller.send(Header::Fault(fault)).await?,
                }
            }
            Header::Status { wait_ms } => {
                caller.send(Header::Report(router.status(Duration::from_millis(wait_ms)).await)).await?;
            }
            Header::Forget { peer } => router.forget_browser(&peer),
            Header::Revoked => router.forget_revoked_browsers(),
            Header::Shutdown => router.stop(),
            // These crossed the reply of the call that they belong to.
            Header::Cancel { .. } | Header::Chunk { .. } | Header::Ack { .. } => {}
            _ => {
                let message = "the daemon does not take this type of frame from a caller".into();
                caller.send(Header::Fault(Fault::BadFrame { message })).await?;
            }
        }
    }
}

/// However the call ends without a reply, the browser is told to cancel it.
async fn carry(
    router: &Router,
    caller: &mut Connection,
    mut call: Call,
    caller_id: u64,
    first: Frame,
) -> Result<(), Error> {
    let _ = call.browser.send(renumber(first, call.id)).await;
    let last = pass_frames(caller, &mut call, caller_id).await;
    router.end_call(call.id);
    let is_answered = matches!(last, Ok(Frame { header: Header::Reply { .. }, .. }));
    let sent = async { caller.send(last?).await }.await;
    if !is_answered {
        let _ = call.browser.send(Header::Cancel { id: call.id }.into()).await;
    }
    sent
}

/// Passes frames both ways, and gives the one that ends the call.
async fn pass_frames(caller: &mut Connection, call: &mut Call, caller_id: u64) -> Result<Frame, Error> {
    loop {
        tokio::select! {
            frame = call.replies.recv() => match frame.map(|frame| renumber(frame, caller_id)) {
                None => return Ok(Header::Fault(Fault::PeerLost).into()),
                Some(reply @ Frame { header: Header::Reply { .. }, .. }) => return Ok(reply),
                Some(frame) => caller.send(frame).await?,
            },
            frame = caller.receive() => {
                let frame = frame?;
                if matches!(frame.header, Header::Cancel { .. } | Header::Chunk { .. } | Header::Ack { .. }) {
                    let _ = call.browser.send(renumber(frame, call.id)).await;
                }
            }
        }
    }
}

fn renumber(mut frame: Frame, id: u64) -> Frame {
    if let Some(own) = frame.header.call_id() {
        *own = id;
    }
    frame
}
