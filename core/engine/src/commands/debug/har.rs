//! The network log as HAR 1.2.

use std::borrow::Cow;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Result,
    network::{Header, Message, Timing},
    text::{count, iso_date},
};
use bsk_dom::mask;
use bsk_wire::CHUNK_BYTES;
use serde::Serialize;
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

/// The format's word for a size that is not known.
const UNKNOWN: i8 = -1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    started_date_time: String,
    time: f64,
    cache: Nothing,
    request: Request<'a>,
    response: Response<'a>,
    timings: Timings,
    #[serde(rename = "_resourceType")]
    resource_type: String,
    #[serde(rename = "_webSocketMessages", skip_serializing_if = "Vec::is_empty")]
    messages: Vec<SocketMessage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
}

#[derive(Serialize)]
struct Nothing {}

/// What a request and a response both have.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    http_version: &'a str,
    cookies: [Nothing; 0],
    headers: Vec<Header>,
    headers_size: i8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    method: &'a str,
    url: String,
    query_string: Vec<Header>,
    #[serde(flatten)]
    head: Head<'a>,
    body_size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    post_data: Option<Content<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    status: u16,
    status_text: &'a str,
    #[serde(rename = "redirectURL")]
    redirect_url: String,
    #[serde(flatten)]
    head: Head<'a>,
    body_size: i8,
    content: Content<'a>,
    #[serde(rename = "_error", skip_serializing_if = "String::is_empty")]
    error: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Content<'a> {
    size: u64,
    mime_type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
}

#[derive(Serialize)]
struct Timings {
    blocked: f64,
    dns: f64,
    connect: f64,
    ssl: f64,
    send: f64,
    wait: f64,
    receive: f64,
}

#[derive(Serialize)]
struct SocketMessage {
    r#type: &'static str,
    time: f64,
    opcode: u8,
    data: String,
}

fn content<'a>(body: Option<&'a Kept>, mime_type: &'a str) -> Content<'a> {
    let bare = Content { size: body.map_or(0, |body| body.size), mime_type, ..Content::default() };
    match body.map(|body| &body.payload) {
        Some(Ok(Payload::Text(text))) => Content { text: Some(text.into()), ..bare },
        Some(Ok(Payload::Bytes(bytes))) => {
            Content { text: Some(BASE64_STANDARD.encode(bytes).into()), encoding: Some("base64"), ..bare }
        }
        Some(Err(why)) => Content { comment: Some(format!("The body is missing: {why}")), ..bare },
        None => bare,
    }
}

fn entry<'a>(masker: &Masker, exchange: &'a Exchange, sent: Option<&'a Kept>, answer: Option<&'a Kept>) -> Entry<'a> {
    let (request, response, timing) = (&exchange.request, exchange.response.as_ref(), exchange.timing());
    let http_version = response.map_or("", |own| &own.protocol);
    let head = |headers| Head { http_version, cookies: [], headers: masker.headers(headers), headers_size: UNKNOWN };
    let (url, answer_head) = (masker.url(&request.url), head(exchange.response_headers()));
    let parsed = Url::parse(&url).ok();
    let query = parsed.iter().flat_map(Url::query_pairs);
    let error = Vec::from_iter(exchange.error.iter().chain(&exchange.cause).cloned()).join("; ");
    let message = |own| {
        let Message { is_sent, at_ms, text: data } = masked_message(masker, own);
        let time = (exchange.date + at_ms) as f64 / 1000.0;
        SocketMessage { r#type: if is_sent { "send" } else { "receive" }, time, opcode: 1, data }
    };
    let Timing { queued: blocked, dns, connect, tls: ssl, send, wait, receive } = timing;
    Entry {
        started_date_time: iso_date(exchange.date),
        time: timing.total(),
        cache: Nothing {},
        request: Request {
            method: &request.method,
            url: escaped(&url),
            query_string: query.map(|(name, value)| Header { name: name.into(), value: value.into() }).collect(),
            head: head(&request.headers),
            body_size: sent.map_or(0, |body| body.size),
            post_data: sent.map(|_| content(sent, Header::find(&request.headers, "content-type"))),
        },
        response: Response {
            status: response.map_or(0, |own| own.status),
            status_text: response.map_or("", |own| &own.status_text),
            redirect_url: escaped(Header::find(&answer_head.headers, "location")),
            head: answer_head,
            body_size: UNKNOWN,
            content: content(answer, exchange.mime_type()),
            error: masker.text(&error, mask::Content::Received),
        },
        timings: Timings { blocked, dns, connect, ssl, send, wait, receive },
        resource_type: request.type_name.to_lowercase(),
        messages: exchange.messages.iter().filter(|_| exchange.is_socket()).map(message).collect(),
        comment: (exchange.earlier_messages > 0).then(|| format!("Messages dropped: {}", exchange.earlier_messages)),
    }
}

/// The mask is no ASCII, which a URL must be.
fn escaped(url: &str) -> String {
    percent_encoding::utf8_percent_encode(url, percent_encoding::CONTROLS).to_string()
}

/// Gives what the caller should know of the file.
pub async fn send(call: &Call, tab: &Tab, masker: &Masker<'_>, exchanges: &[Exchange]) -> Result<Vec<String>> {
    let creator = format!(r#"{{"name":"BrowserSkill","version":"{}"}}"#, call.runtime.about.extension_version);
    let (mut text, mut lacking) = (format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#), 0);
    let mut exchanges =
        Vec::from_iter(exchanges.iter().filter(|own| own.request.url.starts_with("http") || own.is_socket()));
    exchanges.sort_by_key(|own| own.date);
    for (index, exchange) in exchanges.iter().enumerate() {
        let (sent, answer) =
            (bodies::sent(tab, masker, exchange).await?, bodies::answered(tab, masker, exchange).await?);
        lacking += sent.iter().chain(&answer).filter(|body| body.payload.is_err()).count();
        text += if index > 0 { ",\n" } else { "\n" };
        text += &serde_json::to_string(&entry(masker, exchange, sent.as_ref(), answer.as_ref())).unwrap_or_default();
        if text.len() >= CHUNK_BYTES {
            call.send_bytes(std::mem::take(&mut text).as_bytes()).await?;
        }
    }
    call.send_bytes((text + "\n]}}\n").as_bytes()).await?;
    let lacks = (lacking > 0)
        .then(|| format!("it lacks {lacking} of their bodies, and a comment in the place of each says why"));
    Ok([format!("it has {}", count(exchanges.len(), "request"))].into_iter().chain(lacks).collect())
}
