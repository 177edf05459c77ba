//! What a request has sent and been answered, for the network log. Nothing waits on these events.

use bsk_api::network::{Header, Timing};

use super::{LoadError, Token};

/// The browser keeps so much of a tab's latest response bodies, and hands out none that is larger than the next.
pub const BODY_BUFFER_BYTES: u32 = 32 << 20;
pub const MAX_BODY_BYTES: u32 = 8 << 20;
/// A request's body up to this size comes with its event.
pub const MAX_EAGER_BYTES: u32 = 64 << 10;

/// Times are in milliseconds of a clock of the browser's. The names of headers are in lower case.
#[derive(Debug)]
pub enum ExchangeEvent {
    /// A redirect is an answer, and then the same request again.
    Sent(Box<Request>),
    Answered(Box<Response>),
    /// The headers as they crossed the network, cookies included. These two may come before or after all the others.
    RawRequest(Vec<Header>),
    RawResponse(u16, Vec<Header>),
    /// So many more bytes of the body have come.
    Received(u64),
    /// A piece of an event stream that the page reads by itself.
    Streamed(Vec<u8>),
    Message {
        is_sent: bool,
        text: String,
    },
    Ended {
        at: f64,
        error: Option<LoadError>,
        cause: Option<String>,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// For asking for its bodies.
    pub token: Token,
    pub at: f64,
    pub method: String,
    pub url: String,
    /// The browser's word for its kind.
    pub type_name: String,
    /// The document that it is for. Empty if that is not known.
    pub document_url: String,
    /// A worker's script. Its answer may be told to the worker alone.
    pub starts_worker: bool,
    pub headers: Vec<Header>,
    pub has_body: bool,
    pub body: Option<String>,
    /// What made it, innermost first: a name, an address and a line.
    pub initiator: Vec<(String, String, i64)>,
}

#[derive(Debug, Clone, Default)]
pub struct Response {
    pub at: f64,
    pub status: u16,
    pub status_text: String,
    pub mime_type: String,
    pub protocol: String,
    pub headers: Vec<Header>,
    /// Up to `wait`, and without `queued`.
    pub timing: Timing,
    /// It has crossed the network, so its raw headers are told.
    pub has_raw: bool,
}
