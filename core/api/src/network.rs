//! A tab's requests, and calling a site's API.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use crate::{
    EffectState, Error, Files, Local, Reason, Render, Result, TabId,
    see::{LogPage, Paging},
    text,
};

words! {
    pub enum NetworkKind { Response = "response", Failure = "failure" }
    pub enum Export { Body = "body", Har = "har" }
}

params! {
    pub struct Network {
        #[command(flatten)]
        pub paging: Paging,
        /// Only URLs with this text in them; * stands for any text
        #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
        pub url: Option<String>,
        /// Only these methods, such as POST,PUT
        #[arg(long)]
        pub method: Option<String>,
        /// Only these, such as 404, 4xx,5xx or failed
        #[arg(long)]
        pub status: Option<String>,
        /// Only these, such as fetch, document, script or websocket; fetch and xhr take in each other
        #[serde(rename = "type")]
        #[arg(long = "type", value_name = "TYPE")]
        pub kinds: Option<String>,
        /// Add what was sent and answered; without --url or --type, only for calls, forms and errors
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[arg(long)]
        pub bodies: bool,
        /// Give this entry whole: headers, timing, initiator, redirects, bodies and messages
        #[arg(long, value_name = "N")]
        pub id: Option<u64>,
        /// The most to print of bodies and messages [default: 3000]
        #[arg(long)]
        pub max_tokens: Option<u32>,
        /// Save the response body of --id in this file
        #[serde(default, skip_serializing)]
        #[arg(long, requires = "id")]
        pub out: Option<PathBuf>,
        /// Save all that match as HAR 1.2 [default: a new file in the temporary folder]
        #[serde(default, skip_serializing)]
        #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = NEW_FILE, conflicts_with_all = ["id", "out"])]
        pub har: Option<PathBuf>,
        /// Set by `bsk`, which then gets this as a file
        #[arg(skip)]
        pub export: Option<Export>,
    }

    pub struct Fetch {
        /// A path, or a URL of the page's site or of one that it calls
        pub url: String,
        /// [default: GET, or POST with a body]
        #[arg(long, short = 'X')]
        pub method: Option<String>,
        /// Such as 'Accept: text/csv'; may be repeated
        #[serde(default)]
        #[arg(long, short = 'H')]
        pub header: Vec<String>,
        #[command(flatten)]
        pub content: Content,
        /// The most to print [default: 3000]
        #[arg(long)]
        pub max_tokens: Option<u32>,
        /// Save the body in this file
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
        /// Set by `bsk`, which then gets the body as a file
        #[serde(default)]
        #[arg(skip)]
        pub saves: bool,
    }

    pub struct Content {
        /// The body; JSON gets its content type
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "body_file")]
        pub body: Option<String>,
        /// The body, from a text file
        #[serde(default, skip_serializing)]
        #[arg(long, value_name = "FILE")]
        pub body_file: Option<PathBuf>,
    }
}

pub const DEFAULT_BODY_TOKENS: u32 = 3000;
/// As the value of `--har`, it asks for a new file in the temporary folder.
pub const NEW_FILE: &str = "-";

impl Local for Network {
    fn missing(&self) -> Option<&'static str> {
        (self.out.is_some() && self.id.is_none()).then_some("id")
    }

    fn files(&mut self) -> Files<'_> {
        self.export = self.har.as_ref().map(|_| Export::Har).or(self.out.as_ref().map(|_| Export::Body));
        let out = self.har.as_deref().filter(|path| *path != Path::new(NEW_FILE)).or(self.out.as_deref());
        self.export.map_or(Files::None, |_| Files::Receive { out, extension: "har" })
    }
}

impl Content {
    pub fn load(&mut self, read: fn(&Path) -> Result<String>) -> Result<()> {
        self.body = self.body_file.as_deref().map(read).transpose()?.or(self.body.take());
        Ok(())
    }
}

impl Fetch {
    pub fn method(&self) -> String {
        let usual = if self.content.body.is_some() { "POST" } else { "GET" };
        self.method.as_deref().unwrap_or(usual).trim().to_ascii_uppercase()
    }

    pub fn is_read(&self) -> bool {
        matches!(&*self.method(), "GET" | "HEAD")
    }
}

impl Local for Fetch {
    fn load(&mut self, read: fn(&Path) -> Result<String>) -> Result<()> {
        self.content.load(read)
    }

    fn files(&mut self) -> Files<'_> {
        self.saves = self.out.is_some();
        if self.saves { Files::Receive { out: self.out.as_deref(), extension: "" } } else { Files::None }
    }
}

data! {
    pub struct Requests {
        #[serde(flatten)]
        pub page: LogPage<NetworkEntry>,
        /// Those that have had no answer yet, and so have no number.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub pending: Vec<String>,
        /// What is left out, and why.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub notes: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub path: Option<String>,
    }

    pub struct NetworkEntry {
        pub sequence: u64,
        pub kind: NetworkKind,
        pub method: String,
        pub url: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub status: Option<u16>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub mime_type: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub resource_type: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub error_text: Option<String>,
        /// Why the browser stopped it, such as a check of CORS.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cause: Option<String>,
        /// The route that answered, blocked or delayed it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub route: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub request_body: Option<Body>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub response_body: Option<Body>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub detail: Option<Detail>,
    }

    #[derive(Default)]
    pub struct Body {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub text: Option<String>,
        /// The size of the whole.
        pub byte_size: u64,
        pub truncated: bool,
        /// Why there is no text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub missing: Option<String>,
    }

    pub struct Detail {
        pub started_at_ms: u64,
        pub timing: Timing,
        /// What made the request, innermost first.
        pub initiator: Vec<String>,
        /// Every hop, if there is more than this one.
        pub redirects: Vec<String>,
        pub request_headers: Vec<Header>,
        pub response_headers: Vec<Header>,
        /// The latest of a WebSocket's or an event stream's.
        pub messages: Vec<Message>,
        /// So many earlier ones are not given.
        pub earlier_messages: u64,
    }

    #[derive(PartialEq)]
    pub struct Header {
        pub name: String,
        pub value: String,
    }

    /// In milliseconds. `connect` includes `tls`.
    #[derive(Copy, Default)]
    pub struct Timing {
        pub queued: f64,
        pub dns: f64,
        pub connect: f64,
        pub tls: f64,
        pub send: f64,
        pub wait: f64,
        pub receive: f64,
    }

    pub struct Message {
        pub is_sent: bool,
        /// Since the request began.
        pub at_ms: u64,
        pub text: String,
    }

    pub struct Fetched {
        pub tab_id: TabId,
        pub status: u16,
        /// After any redirect.
        pub url: String,
        pub headers: Vec<Header>,
        pub body: Body,
        /// Its number in the network log.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub sequence: Option<u64>,
        /// The route that it met.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub route: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub path: Option<String>,
    }
}

impl Header {
    /// Empty if there is none.
    pub fn find<'a>(headers: &'a [Header], name: &str) -> &'a str {
        headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map_or("", |header| &header.value)
    }

    /// Reads `Name: value`.
    pub fn parse(line: &str) -> Result<Header> {
        let is_sound = |(name, value): &(&str, &str)| {
            is_token(name) && value.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte))
        };
        let pair = line.split_once(':').map(|(name, value)| (name.trim(), value.trim())).filter(is_sound);
        pair.map(|(name, value)| Header { name: name.to_ascii_lowercase(), value: value.into() }).ok_or_else(|| {
            let message = format!("{} is no header", text::quote(&text::clip(line, 60)));
            Error::invalid(message, "write it in ASCII, like 'Accept: text/csv'")
        })
    }

    fn line(&self) -> String {
        one_line(&format!("{}: {}", self.name, self.value))
    }
}

/// Whether HTTP takes it as a method or a header's name.
pub fn is_token(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

fn one_line(text: &str) -> String {
    text::printable(text).replace('\n', "\\n")
}

impl Timing {
    pub fn total(&self) -> f64 {
        self.queued + self.dns + self.connect + self.send + self.wait + self.receive
    }

    fn line(&self) -> String {
        let Timing { queued, dns, connect, tls, send, wait, receive } = *self;
        let names = ["queued", "dns", "connect", "tls", "send", "wait", "receive"];
        let parts = names.iter().zip([queued, dns, connect, tls, send, wait, receive]).filter(|(_, ms)| *ms >= 0.5);
        parts.fold(format!("{:.0}ms", self.total()), |out, (name, ms)| format!("{out} {name}={ms:.0}"))
    }
}

impl Body {
    /// A bar before each further line keeps it from passing for an entry.
    fn push_to(&self, out: &mut String, label: &str) {
        let lines = Vec::from_iter(self.text.iter().flat_map(|text| text.trim_end().lines()).map(text::printable));
        let _ = write!(out, "\n  {label}: {}", lines.join("\n  | "));
        match &self.missing {
            Some(why) => _ = write!(out, "({why})"),
            None if self.truncated => _ = write!(out, " (cut; it has {} bytes)", self.byte_size),
            None => {}
        }
    }
}

impl NetworkEntry {
    fn text(&self) -> String {
        // The page gets a response that later breaks off, and none that the browser withholds.
        let (outcome, sequel) = match (self.status, &self.error_text, &self.mime_type) {
            (Some(status), error, Some(_)) => (status.to_string(), error.clone()),
            (status, error, _) => {
                (error.clone().unwrap_or_default(), status.map(|own| format!("the server answered {own}")))
            }
        };
        let kind = self.resource_type.as_deref().unwrap_or("other").to_lowercase();
        let (method, url) = (text::word(&self.method), text::word(&self.url));
        let mut out = format!("#{} {} {method} {url} {kind}", self.sequence, text::word(&outcome));
        let notes = sequel.into_iter().chain(self.cause.clone()).chain(self.route.map(|id| format!("by route {id}")));
        out.extend(notes.reduce(|all, note| all + "; " + &note).map(|all| format!("\n  ({})", one_line(&all))));
        let list = |out: &mut String, label: &str, lines: Vec<String>| {
            out.extend((!lines.is_empty()).then(|| format!("\n  {label}:\n    {}", lines.join("\n    "))))
        };
        let plain = |lines: &[String]| lines.iter().map(|line| one_line(line)).collect();
        if let Some(detail) = &self.detail {
            if detail.timing.total() > 0.0 {
                let _ = write!(out, "\n  timing: {}", detail.timing.line());
            }
            list(&mut out, "initiator", plain(&detail.initiator));
            list(&mut out, "redirects", plain(&detail.redirects));
            list(&mut out, "request headers", detail.request_headers.iter().map(Header::line).collect());
            list(&mut out, "response headers", detail.response_headers.iter().map(Header::line).collect());
            let earlier = (detail.earlier_messages > 0).then(|| format!("({} earlier)", detail.earlier_messages));
            let line = |Message { is_sent, at_ms, text }: &Message| {
                format!("{at_ms}ms {} {}", if *is_sent { "sent" } else { "received" }, one_line(text))
            };
            list(&mut out, "messages", earlier.into_iter().chain(detail.messages.iter().map(line)).collect());
        }
        self.request_body.iter().for_each(|body| body.push_to(&mut out, "request"));
        self.response_body.iter().for_each(|body| body.push_to(&mut out, "response"));
        out
    }
}

impl Render for Requests {
    fn text(&self, _: &str) -> String {
        let listed = self.path.clone().unwrap_or_else(|| self.page.list(NetworkEntry::text));
        let pending = self.pending.iter().map(|request| format!("\npending: {request}"));
        listed + &String::from_iter(pending.chain(self.notes.iter().map(|note| format!("\n({note})"))))
    }
}

impl Render for Fetched {
    fn text(&self, command: &str) -> String {
        let Fetched { status, url, headers, body, path, .. } = self;
        let mime_type = Header::find(headers, "content-type").split(';').next().unwrap_or_default();
        let (url, mime_type) = (text::word(url), text::word(mime_type));
        let mut out = format!("{command} status={status} url={url} type={mime_type} bytes={}", body.byte_size);
        out.extend(path.iter().map(|path| format!(" path={}", text::word(path))));
        out.extend(self.route.map(|route| format!("\n(by route {route}; see `bsk route list`)")));
        // The others seldom decide what to do next.
        let tells = |header: &&Header| {
            ["link", "retry-after", "x-total", "x-next"].iter().any(|own| header.name.starts_with(own))
        };
        out.extend(headers.iter().filter(tells).map(|header| format!("\n{}", header.line())));
        out.extend(
            body.text
                .iter()
                .filter(|text| !text.is_empty())
                .map(|text| format!("\n{}", text::printable(&text.replace("\r\n", "\n")))),
        );
        out
    }

    fn shortfall(&self) -> Option<String> {
        let refused = (self.status >= 400).then(|| format!("the server answered HTTP {}", self.status));
        let cut = self.body.truncated.then(|| "the body is cut".to_string()).or(self.body.missing.clone());
        let saving = self.sequence.map(|id| format!("; `bsk network --id {id} --out FILE` saves it"));
        let cut = cut.map(|why| why + &saving.unwrap_or_default());
        refused.into_iter().chain(cut).reduce(|first, second| format!("{first}, and {second}"))
    }

    fn failure(&self) -> Option<Error> {
        let error = Reason::HttpError.error(format!("the server answered HTTP {}", self.status));
        (self.status >= 400)
            .then(|| error.effect(EffectState::Unknown).hint("read its answer, and correct the request"))
    }
}
