//! A tab's console and network logs, and its requests in flight.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
};

use bsk_api::{
    see::{ConsoleEntry, ConsoleKind, NetworkEntry, NetworkKind},
    text,
};
use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_ENTRIES: usize = 1000;
const MAX_TEXT_CHARS: usize = 8000;
const MAX_URL_CHARS: usize = 2000;
/// How long an address that the page called on its own is taken for background traffic.
const BACKGROUND_MS: u64 = 10_000;

#[derive(Default)]
pub struct Logs {
    pub console: Log<ConsoleEntry>,
    pub network: Log<NetworkEntry>,
    in_flight: HashMap<String, InFlight>,
    /// Chrome repeats a page's messages to each new attachment. Those from before this time are not for the agent.
    pub fresh_from: u64,
    /// Counts requests.
    pub started: u64,
    /// Addresses that the page called on its own: when last, and how often.
    background: HashMap<String, (u64, u32)>,
    /// How the top frame's latest document request went.
    pub document: DocumentOutcome,
    /// The method that a reload of the present page would use, where that is known.
    pub page_method: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct DocumentOutcome {
    method: Option<String>,
    pub status: Option<u16>,
    pub error: Option<String>,
}

impl DocumentOutcome {
    pub fn problem(&self) -> Option<String> {
        let status = self.status.filter(|status| *status >= 400).map(|status| format!("HTTP {status}"));
        status.or(self.error.clone().filter(|error| error != "net::ERR_ABORTED"))
    }
}

pub struct Log<T> {
    pub entries: VecDeque<(u64, T)>,
    pub last: u64,
}

struct InFlight {
    number: u64,
    method: String,
    url: String,
    kind: String,
    is_top_document: bool,
    is_awaited: bool,
    /// A call or a navigation that has had no response yet, and that may be changing something on the server.
    is_unanswered: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    request_id: String,
    request: Request,
    #[serde(rename = "type", default)]
    kind: String,
    frame_id: Option<String>,
    redirect_response: Option<Response>,
}

#[derive(Deserialize)]
struct Request {
    url: String,
    method: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    status: u16,
    mime_type: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(deserialize_with = "bsk_api::see::present")]
    pub value: Option<Box<RawValue>>,
    pub unserializable_value: Option<String>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    subtype: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Option<String>,
}

/// Where a message comes from. Lines and columns count from zero.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    url: Option<String>,
    pub line_number: Option<i64>,
    pub column_number: Option<i64>,
    function_name: String,
    stack_trace: Option<Stack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<Place>,
}

#[derive(Deserialize)]
pub struct Exception {
    text: String,
    exception: Option<RemoteObject>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Log { entries: VecDeque::new(), last: 0 }
    }
}

impl<T> Log<T> {
    fn push(&mut self, entry: impl FnOnce(u64) -> T) {
        self.last += 1;
        self.entries.push_back((self.last, entry(self.last)));
        if self.entries.len() > MAX_ENTRIES {
            self.entries.pop_front();
        }
    }

    pub fn after(&self, sequence: u64) -> impl Iterator<Item = &(u64, T)> {
        self.entries.iter().filter(move |(own, _)| *own > sequence)
    }
}

impl RemoteObject {
    /// As a console would show it.
    pub fn text(&self) -> String {
        if let (Some(preview), None | Some("array")) = (&self.preview, self.subtype.as_deref()) {
            let is_array = self.subtype.is_some();
            let show = |Property { name, value }: &Property| {
                let value = value.as_deref().unwrap_or("…");
                if is_array { value.into() } else { format!("{name}: {value}") }
            };
            let parts = preview.properties.iter().map(show).chain(preview.overflow.then(|| "…".into()));
            let inside = parts.collect::<Vec<_>>().join(", ");
            return if is_array { format!("[{inside}]") } else { format!("{{{inside}}}") };
        }
        let value =
            self.value.as_ref().map(|json| serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into()));
        value.or_else(|| self.description.clone()).unwrap_or_else(|| self.kind.clone())
    }
}

impl Exception {
    /// Without its stack.
    pub fn text(&self) -> String {
        let whole = self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text);
        text::clip(whole.split("\n    at ").next().unwrap_or_default(), MAX_TEXT_CHARS).into()
    }
}

impl Logs {
    pub fn log(&mut self, kind: ConsoleKind, level: &str, text: &str, place: &Place) {
        let frames = place.stack_trace.as_ref().map_or(&[][..], |stack| &stack.call_frames);
        let place = frames.first().unwrap_or(place);
        let url = |place: &Place| {
            place.url.as_deref().filter(|url| !url.is_empty()).map(|url| text::clip(url, 300).into_owned())
        };
        let describe = |frame: &Place| {
            let (name, line) = (text::clip(&frame.function_name, 100), frame.line_number.unwrap_or(0) + 1);
            format!("{name} {}:{line}", url(frame).unwrap_or_default()).trim().to_string()
        };
        let clipped = text::clip(text, MAX_TEXT_CHARS);
        self.console.push(|sequence| ConsoleEntry {
            sequence,
            kind,
            level: level.into(),
            truncated: clipped != text,
            text: clipped.into(),
            url: url(place),
            line: place.line_number.map(|line| line + 1),
            column: place.column_number.map(|column| column + 1),
            stack_trace: frames.iter().take(20).map(describe).collect(),
        });
    }

    /// `acting` says whether the agent is doing something in the page now.
    pub fn request_sent(&mut self, now: u64, sent: Sent, top_frame: &str, acting: bool) {
        if let Some(redirect) = sent.redirect_response {
            self.responded(&sent.request_id, redirect);
        }
        if self.in_flight.len() >= MAX_ENTRIES {
            let oldest_kept = self.started.saturating_sub(MAX_ENTRIES as u64 / 2);
            self.in_flight.retain(|_, request| request.number > oldest_kept);
        }
        let Request { url, method } = sent.request;
        let url = text::clip(&url, MAX_URL_CHARS).into_owned();
        let is_call = matches!(sent.kind.as_str(), "XHR" | "Fetch");
        let address = format!("{method} {}", url.split('?').next().unwrap_or_default());
        self.background.retain(|_, (at, _)| now < *at + BACKGROUND_MS);
        // Once may be the page's first load of what an action then loads again. Twice is polling.
        let calls = self.background.get(&address).map_or(0, |(_, calls)| *calls);
        let is_polling = is_call && calls >= 2;
        if is_call && !acting && self.background.len() < MAX_ENTRIES {
            self.background.insert(address, (now, calls + 1));
        }
        let is_top_document = sent.kind == "Document" && sent.frame_id.as_deref() == Some(top_frame);
        if is_top_document {
            self.document = DocumentOutcome { method: Some(method.clone()), ..DocumentOutcome::default() };
        }
        let is_awaited = !is_polling && (is_call || matches!(sent.kind.as_str(), "Script" | "Stylesheet" | "Document"));
        self.started += 1;
        let is_unanswered = (is_call || sent.kind == "Document") && (is_awaited || method != "GET");
        let request =
            InFlight { number: self.started, method, url, kind: sent.kind, is_top_document, is_awaited, is_unanswered };
        self.in_flight.insert(sent.request_id, request);
    }

    pub fn responded(&mut self, id: &str, response: Response) {
        let Some(request) = self.in_flight.get_mut(id) else { return };
        request.is_awaited &= response.mime_type != "text/event-stream";
        request.is_unanswered = false;
        if request.is_top_document {
            self.document.status = Some(response.status);
        }
        let entry = |sequence| request.entry(sequence, NetworkKind::Response);
        self.network.push(|at| NetworkEntry {
            status: Some(response.status),
            mime_type: Some(response.mime_type),
            ..entry(at)
        });
    }

    pub fn finished(&mut self, id: &str, error: Option<String>) {
        let (Some(request), Some(error)) = (self.in_flight.remove(id), error) else { return };
        if request.is_top_document {
            self.document.error = Some(error.clone());
        }
        self.network.push(|at| NetworkEntry { error_text: Some(error), ..request.entry(at, NetworkKind::Failure) });
    }

    /// How many requests that began after the count stood at `started` are worth waiting for.
    pub fn awaited_since(&self, started: u64) -> usize {
        self.in_flight.values().filter(|request| request.is_awaited && request.number > started).count()
    }

    /// Whether a request that began while the count was in this range still waits for its response.
    pub fn is_unanswered(&self, started: Range<u64>) -> bool {
        self.in_flight.values().any(|request| request.is_unanswered && started.contains(&(request.number - 1)))
    }

    /// The same for the requests since `started` that are no background traffic.
    pub fn awaits_answer_since(&self, started: u64) -> bool {
        self.in_flight.values().any(|request| request.is_unanswered && request.is_awaited && request.number > started)
    }

    /// A new document has its own traffic.
    pub fn left_document(&mut self, without_request: bool) {
        if without_request {
            self.document = DocumentOutcome::default();
        }
        self.page_method = self.document.method.take();
        self.in_flight.retain(|_, request| request.is_top_document);
        self.background.clear();
    }
}

impl InFlight {
    fn entry(&self, sequence: u64, kind: NetworkKind) -> NetworkEntry {
        let (method, url, resource_type) = (self.method.clone(), self.url.clone(), Some(self.kind.clone()));
        NetworkEntry { sequence, kind, method, url, status: None, mime_type: None, resource_type, error_text: None }
    }
}
