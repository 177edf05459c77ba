//! Getting the bodies of a logged request, and fitting several into a budget.

use bsk_api::{
    Reason, Result,
    network::{Body, Header},
    text,
};
use bsk_driver::{
    Reply,
    exchange::{BODY_BUFFER_BYTES, MAX_BODY_BYTES},
};

use crate::{
    page::{Tab, exchanges::Exchange},
    runtime::timings,
    session::masker::{Masker, Payload},
};

/// A masked body, or why it cannot be had.
pub struct Kept {
    pub size: u64,
    pub payload: Result<Payload, String>,
}

impl Kept {
    pub fn of(masker: &Masker, bytes: Vec<u8>, mime_type: &str, is_sent: bool) -> Kept {
        Kept { size: bytes.len() as u64, payload: masker.bytes(bytes, mime_type, is_sent).map_err(Into::into) }
    }

    fn weight(&self) -> usize {
        if let Ok(Payload::Text(text)) = &self.payload { text::weight(text) } else { 0 }
    }

    /// With at most `room` of its weight.
    pub fn shown(&self, room: usize) -> Body {
        let lacking = |why: String| Body { byte_size: self.size, missing: Some(why), ..Body::default() };
        match &self.payload {
            Ok(Payload::Text(whole)) => {
                let text = text::within_weight(whole, room);
                Body {
                    text: Some(text.into()),
                    byte_size: self.size,
                    truncated: text.len() < whole.len(),
                    missing: None,
                }
            }
            Ok(Payload::Bytes(_)) => lacking(format!("{} bytes that are no UTF-8 text", self.size)),
            Err(why) => lacking(why.clone()),
        }
    }
}

/// The most weight that each may have. What the small ones leave goes to the large ones.
pub fn fair_share<'a>(bodies: impl Iterator<Item = &'a Kept>, mut room: usize) -> usize {
    let mut weights = Vec::from_iter(bodies.map(Kept::weight));
    weights.sort_by(|a, b| b.cmp(a));
    while let Some(smallest) = weights.last().filter(|weight| **weight * weights.len() <= room) {
        room -= smallest;
        weights.pop();
    }
    room.checked_div(weights.len()).unwrap_or(usize::MAX)
}

fn too_large() -> String {
    format!("it is over the limit of {} MiB", MAX_BODY_BYTES >> 20)
}

async fn ask(
    tab: &Tab,
    message: impl FnOnce(&dyn bsk_driver::Page) -> Reply<Option<Vec<u8>>>,
) -> Result<Result<Vec<u8>, String>> {
    let gone = || {
        format!(
            "the browser no longer has it; it keeps the latest {} MiB, and a cached file only with its page",
            BODY_BUFFER_BYTES >> 20
        )
    };
    match tab.rescuing().at_most(timings::FRAME_ANSWER).send(message).await {
        Ok(Some(bytes)) if bytes.len() > MAX_BODY_BYTES as usize => Ok(Err(too_large())),
        Err(error) if error.reason() == Reason::Timeout && tab.progress.left() > 0 => {
            Ok(Err("the page does not answer".into()))
        }
        other => other.map(|bytes| bytes.ok_or_else(gone)),
    }
}

fn kept(masker: &Masker, bytes: Result<Vec<u8>, String>, size: u64, mime_type: &str, is_sent: bool) -> Option<Kept> {
    match bytes {
        Ok(bytes) => (!bytes.is_empty()).then(|| Kept::of(masker, bytes, mime_type, is_sent)),
        Err(why) => Some(Kept { size, payload: Err(why) }),
    }
}

/// This and the next give none for a request that had no such body.
pub async fn sent(
    tab: &Tab,
    masker: &Masker<'_>,
    Exchange { request, is_redirect, .. }: &Exchange,
) -> Result<Option<Kept>> {
    let size = Header::find(&request.headers, "content-length").parse().unwrap_or(0);
    let bytes = match &request.body {
        Some(body) => Ok(body.clone().into_bytes()),
        None if !request.has_body => return Ok(None),
        None if size > MAX_BODY_BYTES.into() => Err(too_large()),
        None if *is_redirect => Err("the browser keeps no file or large body of a request that was redirected".into()),
        None => ask(tab, |page| page.request_body(&request.token)).await?,
    };
    Ok(kept(masker, bytes, size, Header::find(&request.headers, "content-type"), true))
}

pub async fn answered(tab: &Tab, masker: &Masker<'_>, exchange: &Exchange) -> Result<Option<Kept>> {
    let Some(response) = exchange.response.as_ref().filter(|_| !exchange.is_redirect && !exchange.is_socket()) else {
        return Ok(None);
    };
    let is_empty = exchange.request.method == "HEAD" || matches!(response.status, 204 | 205 | 304);
    let is_unfilled = exchange.size == 0
        && (exchange.request.method == "OPTIONS" || Header::find(&response.headers, "content-length") == "0");
    let bytes = match () {
        () if is_empty || is_unfilled => return Ok(None),
        () if exchange.size > MAX_BODY_BYTES.into() => Err(too_large()),
        () => ask(tab, |page| page.response_body(&exchange.request.token)).await?,
    };
    let bytes = bytes.map_err(|why| match () {
        () if !exchange.messages.is_empty() => "it is a stream; `bsk network --id N` lists its messages".into(),
        () if exchange.error.is_some() => "it broke off".into(),
        () if exchange.ended_at.is_none() && exchange.size <= MAX_BODY_BYTES.into() => "it has not come whole".into(),
        () => why,
    });
    Ok(kept(masker, bytes, exchange.size, &response.mime_type, false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_bodies_are_whole_and_large_ones_share_the_rest() {
        let bodies =
            [10, 1000, 30, 5000].map(|size| Kept { size, payload: Ok(Payload::Text("x".repeat(size as usize))) });
        let lengths =
            |room| bodies.each_ref().map(|body| body.shown(fair_share(bodies.iter(), room)).text.unwrap().len());
        assert_eq!([lengths(240), lengths(8), lengths(6040)], [[10, 100, 30, 100], [2; 4], [10, 1000, 30, 5000]]);
    }
}
