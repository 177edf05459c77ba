//! From DevTools' events of the network to the driver's, and asking for bodies.

use std::{collections::BTreeMap, rc::Rc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Reason,
    network::{Header, Timing},
};
use bsk_driver::{
    Cause, LoadError, PageEvent, Reply, RequestEvent, Resource, Token,
    exchange::{self, BODY_BUFFER_BYTES, ExchangeEvent, MAX_BODY_BYTES, MAX_EAGER_BYTES},
    parse,
};
use serde_json::{Result, from_str};

use crate::{
    cdp::{self, Channel, Command, received},
    console::Place,
    errors::load_error,
    target::{Sender, Target, pack, unpack},
};

type Headers = BTreeMap<String, String>;

received! {
    Sent {
        request_id: String, request: Request, #[serde(default)] r#type: String, frame_id: Option<String>,
        redirect_response: Option<Response>, loader_id: Option<String>, #[serde(default)] redirect_has_extra_info: bool,
        #[serde(default, rename = "documentURL")] document_url: String, #[serde(default)] timestamp: f64,
        initiator: Option<Initiator>
    }
    Request { url: String, method: String, #[serde(default)] headers: Headers, #[serde(default)] has_post_data: bool, post_data: Option<String> }
    Initiator { r#type: String, url: Option<String>, line_number: Option<i64>, stack: Option<Stack> }
    Stack { call_frames: Vec<Place> }
    Received {
        request_id: String, response: Response, #[serde(default)] r#type: String, #[serde(default)] timestamp: f64,
        #[serde(default)] has_extra_info: bool
    }
    Response {
        status: u16, #[serde(default)] status_text: String, #[serde(default)] mime_type: String,
        #[serde(default)] protocol: String, #[serde(default)] headers: Headers, timing: Option<Marks>
    }
    Marks {
        request_time: f64, dns_start: f64, dns_end: f64, connect_start: f64, connect_end: f64, ssl_start: f64, ssl_end: f64,
        send_start: f64, send_end: f64, receive_headers_end: f64
    }
    Raw { request_id: String, headers: Headers, status_code: Option<u16> }
    Data { request_id: String, data_length: u64, data: Option<String> }
    Ended {
        request_id: String, #[serde(default)] timestamp: f64, error_text: Option<String>, error_message: Option<String>,
        blocked_reason: Option<String>, cors_error_status: Option<Cors>
    }
    Cors { cors_error: String, failed_parameter: String }
    Socket { request_id: String, url: String, initiator: Option<Initiator> }
    Handshake { request_id: String, request: Greeting }
    Greeting { headers: Headers }
    Framed { request_id: String, response: Frame }
    Frame { opcode: u8, payload_data: String }
    Pushed { request_id: String, event_name: String, data: String }
}

/// Durable bodies are kept outside the page. So they outlast it, and are there even if it never reads them.
pub fn enable() -> cdp::EnableNetwork {
    cdp::EnableNetwork {
        max_total_buffer_size: BODY_BUFFER_BYTES,
        max_resource_buffer_size: MAX_BODY_BYTES,
        max_post_data_size: MAX_EAGER_BYTES,
        enable_durable_messages: true,
    }
}

/// DevTools joins the values of one name with newlines.
fn listed(headers: Headers) -> Vec<Header> {
    let mut all = Vec::new();
    for (name, values) in headers.iter().filter(|(name, _)| !name.starts_with(':')) {
        all.extend(values.split('\n').map(|value| Header { name: name.to_ascii_lowercase(), value: value.into() }));
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

fn origins(initiator: Option<Initiator>) -> Vec<(String, String, i64)> {
    match initiator {
        Some(Initiator { stack: Some(stack), .. }) => {
            stack.call_frames.iter().map(Place::call).filter(|(_, url, _)| !url.is_empty()).take(5).collect()
        }
        Some(Initiator { r#type, url: Some(url), line_number, .. }) => {
            vec![(r#type, url, line_number.map_or(0, |line| line + 1))]
        }
        _ => Vec::new(),
    }
}

fn answer(target: &Target, id: &str, response: Response, seconds: f64, has_raw: bool) {
    let Response { status, status_text, mime_type, protocol, headers, timing: marks } = response;
    target.emit(PageEvent::Request(id.into(), RequestEvent::Answered { status, mime_type: mime_type.clone() }));
    // A phase that did not take place is -1 at both ends.
    let span = |start: f64, end: f64| (end - start.max(0.0)).max(0.0);
    let at = marks
        .as_ref()
        .map_or(seconds * 1000.0, |marks| marks.request_time * 1000.0 + marks.receive_headers_end.max(0.0));
    let timing = marks.map_or_else(Timing::default, |marks| Timing {
        dns: span(marks.dns_start, marks.dns_end),
        connect: span(marks.connect_start.max(marks.dns_end), marks.connect_end),
        tls: span(marks.ssl_start, marks.ssl_end),
        send: span(marks.send_start, marks.send_end),
        wait: span(marks.send_end, marks.receive_headers_end),
        ..Timing::default()
    });
    let response =
        exchange::Response { at, status, status_text, mime_type, protocol, headers: listed(headers), timing, has_raw };
    target.emit(PageEvent::Exchange(id.into(), ExchangeEvent::Answered(response.into())));
}

fn on_sent(target: &Target, channel: &Channel, sent: Sent) -> (String, ExchangeEvent) {
    let Sent { request_id: id, request, r#type: type_name, frame_id: frame, document_url, .. } = sent;
    if let Some(redirect) = sent.redirect_response {
        answer(target, &id, redirect, sent.timestamp, sent.redirect_has_extra_info);
    }
    let starts_worker = sent.loader_id.is_some_and(|id| id.is_empty());
    let resource = match type_name.as_str() {
        _ if starts_worker => Resource::Other,
        "Document" => Resource::Document,
        "XHR" | "Fetch" => Resource::Call,
        "Script" | "Stylesheet" => Resource::Code,
        _ => Resource::Other,
    };
    let Request { url, method, headers, has_post_data: has_body, post_data } = request;
    target.emit(PageEvent::Request(
        id.clone(),
        RequestEvent::Sent { method: method.clone(), url: url.clone(), resource, frame },
    ));
    let (token, at, headers, initiator) =
        (pack(&id, channel), sent.timestamp * 1000.0, listed(headers), origins(sent.initiator));
    let body = post_data.filter(|body| body.len() <= MAX_EAGER_BYTES as usize);
    let request = exchange::Request {
        token,
        at,
        method,
        url,
        type_name,
        document_url,
        starts_worker,
        headers,
        has_body,
        body,
        initiator,
    };
    (id, ExchangeEvent::Sent(request.into()))
}

/// Jupyter and others put a few bytes of their own before JSON.
fn binary_message(base64: &str) -> String {
    let bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
    let json = bytes.windows(2).position(|pair| pair == b"{\"").and_then(|start| str::from_utf8(&bytes[start..]).ok());
    match json {
        Some(json) => format!("({} bytes that end in) {json}", bytes.len()),
        None if bytes.is_empty() => "(a Blob, of which the browser tells nothing, or no bytes)".into(),
        None => format!("({} bytes that are no text)", bytes.len()),
    }
}

fn streamed(base64: &str) -> ExchangeEvent {
    ExchangeEvent::Streamed(BASE64_STANDARD.decode(base64).unwrap_or_default())
}

/// Chrome tells the messages of an `EventSource`, but not those of a stream that a page reads with `fetch`.
fn follow_stream(target: &Rc<Target>, channel: &Channel, id: String) {
    let (own, earlier) = (target.clone(), target.post(channel, cdp::StreamContent { request_id: id.clone() }));
    target.chrome.clock.spawn(Box::pin(async move {
        if let Some(cdp::Buffered { buffered_data }) = earlier.await.ok().and_then(|json| parse("a stream", &json).ok())
        {
            own.emit(PageEvent::Exchange(id, streamed(&buffered_data)));
        }
    }));
}

fn ending(end: Ended) -> (String, ExchangeEvent) {
    let cors =
        end.cors_error_status.map(|cors| format!("CORS: {} {}", cors.cors_error, cors.failed_parameter).trim().into());
    let cause = cors.or(end.blocked_reason.filter(|why| why != "other").map(|why| format!("blocked: {why}")));
    let error =
        end.error_text.map(load_error).or(end.error_message.map(|text| LoadError { cause: Cause::Other, text }));
    (end.request_id, ExchangeEvent::Ended { at: end.timestamp * 1000.0, error, cause })
}

pub fn handle(target: &Rc<Target>, channel: &Channel, method: &str, json: &str) -> Result<()> {
    let (id, event) = match method.trim_start_matches("Network.") {
        "requestWillBeSent" => on_sent(target, channel, from_str(json)?),
        "responseReceived" | "webSocketHandshakeResponseReceived" => {
            let got: Received = from_str(json)?;
            let is_stream = got.response.mime_type == "text/event-stream" && got.r#type != "EventSource";
            answer(target, &got.request_id, got.response, got.timestamp, got.has_extra_info);
            is_stream.then(|| follow_stream(target, channel, got.request_id));
            return Ok(());
        }
        "requestWillBeSentExtraInfo" | "responseReceivedExtraInfo" => match from_str(json)? {
            Raw { request_id, headers, status_code: Some(status) } => {
                (request_id, ExchangeEvent::RawResponse(status, listed(headers)))
            }
            Raw { request_id, headers, .. } => (request_id, ExchangeEvent::RawRequest(listed(headers))),
        },
        "dataReceived" => {
            let Data { request_id, data_length, data } = from_str(json)?;
            data.inspect(|data| target.emit(PageEvent::Exchange(request_id.clone(), streamed(data))));
            (request_id, ExchangeEvent::Received(data_length))
        }
        "loadingFinished" | "loadingFailed" => {
            let end: Ended = from_str(json)?;
            target.emit(PageEvent::Request(
                end.request_id.clone(),
                RequestEvent::Ended(end.error_text.clone().map(load_error)),
            ));
            ending(end)
        }
        "webSocketCreated" => {
            let Socket { request_id, url, initiator } = from_str(json)?;
            let (method, type_name, initiator) = ("GET".into(), "WebSocket".into(), origins(initiator));
            (
                request_id,
                ExchangeEvent::Sent(
                    exchange::Request { method, url, type_name, initiator, ..Default::default() }.into(),
                ),
            )
        }
        "webSocketWillSendHandshakeRequest" => from_str(json)
            .map(|own: Handshake| (own.request_id, ExchangeEvent::RawRequest(listed(own.request.headers))))?,
        name @ ("webSocketFrameSent" | "webSocketFrameReceived") => {
            let Framed { request_id, response: Frame { opcode, payload_data } } = from_str(json)?;
            let text = if opcode == 1 { payload_data } else { binary_message(&payload_data) };
            (request_id, ExchangeEvent::Message { is_sent: name.ends_with("Sent"), text })
        }
        "webSocketFrameError" | "webSocketClosed" => ending(from_str(json)?),
        "eventSourceMessageReceived" => {
            let Pushed { request_id, event_name, data } = from_str(json)?;
            let text = if event_name == "message" {
                format!("data: {data}")
            } else {
                format!("event: {event_name}\ndata: {data}")
            };
            (request_id, ExchangeEvent::Message { is_sent: false, text })
        }
        _ => return Ok(()),
    };
    target.emit(PageEvent::Exchange(id, event));
    Ok(())
}

/// A frame's process may have gone, and the tab's own channel knows the durable bodies of all.
pub fn body<C: Command<Reply = cdp::Body> + 'static>(
    sender: &Sender,
    request: &Token,
    ask: fn(String) -> C,
) -> Reply<Option<Vec<u8>>> {
    let (id, channel) = unpack(&request.0);
    sender.begin(async move |sender| {
        for channel in channel.map(Some).into_iter().chain([None]) {
            match sender.send(&channel, ask(id.clone())).await {
                Ok(cdp::Body { body, base64_encoded: true }) => return Ok(BASE64_STANDARD.decode(body).ok()),
                Ok(cdp::Body { body, .. }) => return Ok(Some(body.into_bytes())),
                Err(error) if matches!(error.reason(), Reason::BrowserError | Reason::PageChanged) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    })
}
