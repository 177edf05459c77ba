//! The network log as HAR 1.2.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Result,
    network::Header,
    text::{count, iso_date},
};
use bsk_wire::CHUNK_BYTES;
use serde_json::{Value, json};
use url::Url;

use super::{
    bodies::{self, Kept},
    network::masked_message,
};
use crate::{
    page::{Tab, exchanges::Exchange},
    session::{
        Call,
        masker::{Masker, Payload},
    },
};

fn content(body: Option<&Kept>, mime_type: &str) -> Value {
    let mut content = json!({ "size": body.map_or(0, |body| body.size), "mimeType": mime_type });
    match body.map(|body| &body.payload) {
        Some(Ok(Payload::Text(text))) => content["text"] = json!(text),
        Some(Ok(Payload::Bytes(bytes))) => {
            (content["text"], content["encoding"]) = (json!(BASE64_STANDARD.encode(bytes)), json!("base64"))
        }
        Some(Err(why)) => content["comment"] = json!(format!("The body is missing: {why}")),
        None => {}
    }
    content
}

fn entry(masker: &Masker, exchange: &Exchange, sent: Option<&Kept>, answer: Option<&Kept>) -> Value {
    let (request, timing, response) =
        (&exchange.request, exchange.timing(), exchange.response.clone().unwrap_or_default());
    let (url, headers) = (masker.url(&request.url), masker.headers(exchange.response_headers()));
    let parsed = Url::parse(&url).ok();
    let query = Vec::from_iter(
        parsed.iter().flat_map(Url::query_pairs).map(|(name, value)| json!({ "name": name, "value": value })),
    );
    let url = escaped(&url);
    let mut entry = json!({
        "startedDateTime": iso_date(exchange.date), "time": timing.total(), "cache": {}, "_resourceType": request.type_name.to_lowercase(),
        "request": {
            "method": request.method, "url": url, "httpVersion": response.protocol, "cookies": [], "queryString": query,
            "headers": masker.headers(&request.headers), "headersSize": -1, "bodySize": sent.map_or(0, |body| body.size),
        },
        "response": {
            "status": response.status, "statusText": response.status_text, "httpVersion": response.protocol, "cookies": [],
            "redirectURL": escaped(Header::find(&headers, "location")), "headers": headers, "headersSize": -1, "bodySize": -1,
            "content": content(answer, exchange.mime_type()),
        },
        "timings": {
            "blocked": timing.queued, "dns": timing.dns, "connect": timing.connect, "ssl": timing.tls, "send": timing.send,
            "wait": timing.wait, "receive": timing.receive,
        },
    });
    if sent.is_some() {
        entry["request"]["postData"] = content(sent, Header::find(&request.headers, "content-type"));
    }
    if let Some(error) = &exchange.error {
        let words = Vec::from_iter([error].into_iter().chain(&exchange.cause).cloned()).join("; ");
        entry["response"]["_error"] = json!(masker.text(&words, bsk_dom::mask::Content::Received));
    }
    if exchange.is_socket() {
        let message = |own| {
            let own = masked_message(masker, own);
            json!({ "type": if own.is_sent { "send" } else { "receive" }, "time": (exchange.date + own.at_ms) as f64 / 1000.0, "opcode": 1, "data": own.text })
        };
        entry["_webSocketMessages"] = exchange.messages.iter().map(message).collect();
    }
    entry
}

/// The mask is no ASCII, which a URL must be.
fn escaped(url: &str) -> String {
    percent_encoding::utf8_percent_encode(url, percent_encoding::CONTROLS).to_string()
}

/// Gives what the caller should know of the file.
pub async fn send(call: &Call, tab: &Tab, masker: &Masker<'_>, exchanges: &[Exchange]) -> Result<Vec<String>> {
    let creator = json!({ "name": "BrowserSkill", "version": call.runtime.about.extension_version });
    let (mut text, mut lacking) = (format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#), 0);
    let mut exchanges =
        Vec::from_iter(exchanges.iter().filter(|own| own.request.url.starts_with("http") || own.is_socket()));
    exchanges.sort_by_key(|own| own.date);
    for (index, exchange) in exchanges.iter().enumerate() {
        let (sent, answer) =
            (bodies::sent(tab, masker, exchange).await?, bodies::answered(tab, masker, exchange).await?);
        lacking += sent.iter().chain(&answer).filter(|body| body.payload.is_err()).count();
        text += &format!(
            "{}\n{}",
            if index > 0 { "," } else { "" },
            entry(masker, exchange, sent.as_ref(), answer.as_ref())
        );
        if text.len() >= CHUNK_BYTES {
            call.send_bytes(std::mem::take(&mut text).as_bytes()).await?;
        }
    }
    call.send_bytes((text + "\n]}}\n").as_bytes()).await?;
    let lacks = (lacking > 0)
        .then(|| format!("it lacks {lacking} of their bodies, and a comment in the place of each says why"));
    Ok([format!("it has {}", count(exchanges.len(), "request"))].into_iter().chain(lacks).collect())
}
