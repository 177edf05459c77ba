//! A tab's network log. Bodies of responses stay in the browser until they are asked for.

use std::collections::{HashMap, VecDeque};

use bsk_api::{
    network::{Header, Message, Timing},
    text,
};
use bsk_driver::{
    Cause,
    exchange::{ExchangeEvent, Request, Response},
};

pub const MAX_REQUESTS: usize = 1000;
pub const MAX_BYTES: usize = 16 << 20;
const MAX_MESSAGES: usize = 200;
const MAX_MESSAGE_CHARS: usize = 16_000;
const MAX_URL_CHARS: usize = 8000;
const MAX_DATA_URL_CHARS: usize = 48;

#[derive(Default)]
pub struct Exchanges {
    chains: HashMap<String, Chain>,
    /// The number of the latest entry.
    pub last: u64,
    /// How many entries have made room for later ones, and the highest of their numbers.
    pub dropped: (u64, u64),
    bytes: usize,
    events: u64,
}

/// A request and its redirects, which the browser gives one id.
#[derive(Default)]
struct Chain {
    hops: Vec<Exchange>,
    raw_requests: Vec<Vec<Header>>,
    raw_responses: Vec<(u16, Vec<Header>)>,
    /// By the address of the hop.
    routes: Vec<(String, u32)>,
    /// The start of an event stream's next message.
    unfinished: Vec<u8>,
    touched: u64,
    bytes: usize,
}

/// One request and its answer.
#[derive(Clone, Default)]
pub struct Exchange {
    /// It gets one when it is answered or has failed.
    pub sequence: Option<u64>,
    pub date: u64,
    pub request: Request,
    pub response: Option<Response>,
    /// The status and headers of a response that the browser has kept from the page.
    pub withheld: Option<(u16, Vec<Header>)>,
    pub ended_at: Option<f64>,
    pub error: Option<String>,
    pub cause: Option<String>,
    pub route: Option<u32>,
    /// Of the response's body.
    pub size: u64,
    pub messages: VecDeque<Message>,
    pub earlier_messages: u64,
    /// The number, status and address of every hop, if it is one of several.
    pub hops: Vec<(Option<u64>, Option<u16>, String)>,
    pub is_redirect: bool,
}

impl Exchange {
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|own| own.status).or(self.withheld.as_ref().map(|own| own.0))
    }

    pub fn response_headers(&self) -> &[Header] {
        self.response
            .as_ref()
            .map(|own| &own.headers[..])
            .or(self.withheld.as_ref().map(|own| &own.1[..]))
            .unwrap_or_default()
    }

    pub fn mime_type(&self) -> &str {
        self.response.as_ref().map_or("", |own| &own.mime_type)
    }

    pub fn is_socket(&self) -> bool {
        self.request.url.starts_with("ws")
    }

    pub fn timing(&self) -> Timing {
        let since = |start: f64, end: Option<f64>| end.map_or(0.0, |end| (end - start).max(0.0));
        match &self.response {
            _ if self.is_socket() => Timing::default(),
            Some(Response { at, timing, .. }) => {
                let queued = since(self.request.at + timing.total(), Some(*at));
                Timing { queued, receive: since(*at, self.ended_at), ..*timing }
            }
            None => Timing { wait: since(self.request.at, self.ended_at), ..Timing::default() },
        }
    }

    /// The page's own change is sent through a redirect to itself once the person has allowed it.
    fn is_release_of(&self, next: &Request) -> bool {
        self.request.url == next.url && self.response.as_ref().is_some_and(|own| own.status == 307 && !own.has_raw)
    }
}

fn weigh(headers: &[Header]) -> usize {
    headers.iter().map(|header| header.name.len() + header.value.len()).sum()
}

impl Chain {
    fn add_message(&mut self, date: u64, is_sent: bool, text: &str) {
        let Some(hop) = self.hops.last_mut() else { return };
        let text = text::clip(text, MAX_MESSAGE_CHARS).into_owned();
        self.bytes += text.len();
        hop.messages.push_back(Message { is_sent, at_ms: date.saturating_sub(hop.date), text });
        if let Some(first) = (hop.messages.len() > MAX_MESSAGES).then(|| hop.messages.pop_front()).flatten() {
            (self.bytes, hop.earlier_messages) = (self.bytes - first.text.len(), hop.earlier_messages + 1);
        }
    }

    /// An empty line ends a message.
    fn add_stream(&mut self, date: u64, bytes: Vec<u8>) {
        for byte in bytes.into_iter().filter(|byte| *byte != b'\r') {
            match (byte, self.unfinished.last()) {
                (b'\n', Some(b'\n')) => {
                    let message = std::mem::take(&mut self.unfinished);
                    self.add_message(date, false, String::from_utf8_lossy(&message).trim());
                }
                _ => {
                    self.unfinished.truncate(4 * MAX_MESSAGE_CHARS + 4);
                    self.unfinished.push(byte);
                }
            }
        }
    }

    fn apply(&mut self, date: u64, event: ExchangeEvent) {
        match (event, self.hops.last_mut()) {
            (ExchangeEvent::Sent(request), _) => {
                let most = if request.url.starts_with("data:") { MAX_DATA_URL_CHARS } else { MAX_URL_CHARS };
                let mut request = Request { url: text::clip(&request.url, most).into(), ..*request };
                request.document_url = text::clip(&request.document_url, MAX_URL_CHARS).into();
                self.bytes +=
                    request.url.len() + weigh(&request.headers) + request.body.as_ref().map_or(0, String::len);
                self.hops.pop_if(|last| last.is_release_of(&request));
                self.hops.push(Exchange { date, request, ..Exchange::default() });
            }
            (ExchangeEvent::RawRequest(headers), _) => {
                self.bytes += weigh(&headers);
                self.raw_requests.push(headers);
            }
            (ExchangeEvent::RawResponse(status, headers), _) => {
                self.bytes += weigh(&headers);
                self.raw_responses.push((status, headers));
            }
            (ExchangeEvent::Streamed(bytes), _) => self.add_stream(date, bytes),
            (ExchangeEvent::Message { is_sent, text }, _) => self.add_message(date, is_sent, &text),
            (_, None) => {}
            (ExchangeEvent::Answered(response), Some(hop)) => {
                self.bytes += weigh(&response.headers);
                (hop.response, hop.error, hop.cause) = (Some(*response), None, None);
            }
            (ExchangeEvent::Received(size), Some(hop)) => hop.size += size,
            (ExchangeEvent::Ended { at, error, cause }, Some(hop)) => {
                // The browser also calls a response aborted that the page has not read, or that became a download.
                let error = error.filter(|error| error.cause != Cause::Aborted || hop.response.is_none());
                hop.ended_at = Some(at);
                if let Some(error) = error {
                    (hop.error, hop.cause) = (Some(error.text), cause);
                }
            }
        }
    }

    /// With the raw headers in the place of those that the page knows.
    fn exchanges(&self) -> impl Iterator<Item = Exchange> {
        let outline = |hop: &Exchange| (hop.sequence, hop.status(), hop.request.url.clone());
        let mut raws = 0;
        self.hops.iter().enumerate().map(move |(index, hop)| {
            let (mut whole, is_redirect) = (hop.clone(), index + 1 < self.hops.len());
            if !is_redirect || hop.response.as_ref().is_some_and(|own| own.has_raw) {
                self.raw_requests.get(raws).inspect(|raw| whole.request.headers.clone_from(raw));
                match (&mut whole.response, self.raw_responses.get(raws).cloned()) {
                    (Some(own), Some((status, raw))) if own.status == status => own.headers = raw,
                    (None, raw) => whole.withheld = raw,
                    _ => {}
                }
                raws += 1;
            }
            let route = self.routes.iter().find(|(url, _)| *url == hop.request.url).map(|(_, id)| *id);
            let hops = self.hops.iter().filter(|_| self.hops.len() > 1).map(outline).collect();
            Exchange { route, hops, is_redirect, ..whole }
        })
    }
}

impl Exchanges {
    /// The events of one request come in any order, so whichever is first makes its entry.
    fn change(&mut self, id: String, change: impl FnOnce(&mut Chain)) {
        let chain = self.chains.entry(id).or_default();
        self.events += 1;
        self.bytes -= chain.bytes;
        change(chain);
        (self.bytes, chain.touched) = (self.bytes + chain.bytes, self.events);
        let is_over = |hop: &&mut Exchange| hop.response.is_some() || hop.error.is_some();
        if let Some(hop) = chain.hops.last_mut().filter(is_over).filter(|hop| hop.sequence.is_none()) {
            self.last += 1;
            hop.sequence = Some(self.last);
        }
        // Room is made for many at a time.
        if self.chains.len() > MAX_REQUESTS + MAX_REQUESTS / 10 || self.bytes > MAX_BYTES {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) {
        let mut ids = Vec::from_iter(self.chains.iter().map(|(id, chain)| (chain.touched, id.clone())));
        ids.sort();
        for (_, id) in ids {
            let is_full = self.chains.len() > MAX_REQUESTS || self.bytes > MAX_BYTES - MAX_BYTES / 10;
            let Some(chain) = is_full.then(|| self.chains.remove(&id)).flatten() else { break };
            self.bytes -= chain.bytes;
            for sequence in chain.hops.iter().filter_map(|hop| hop.sequence) {
                self.dropped = (self.dropped.0 + 1, self.dropped.1.max(sequence));
            }
        }
    }

    /// `page` is the address of the tab.
    pub fn apply(&mut self, date: u64, page: &str, id: String, mut event: ExchangeEvent) {
        if let ExchangeEvent::Sent(request) = &mut event
            && request.document_url.is_empty()
        {
            request.document_url = page.into();
        }
        self.change(id, |chain| chain.apply(date, event));
    }

    pub fn note_route(&mut self, id: String, url: &str, route: u32) {
        self.change(id, |chain| chain.routes.push((url.into(), route)));
    }

    /// Nothing more may be heard of those that have no answer yet, or of the documents' own too.
    pub fn abandon(&mut self, with_documents: bool, why: &str) {
        let is_open =
            |hop: &Exchange| hop.sequence.is_none() && (with_documents || hop.request.url != hop.request.document_url);
        let is_lost = |hop: &Exchange| is_open(hop) && !hop.request.starts_worker;
        let open = self.chains.iter().filter(|(_, chain)| chain.hops.last().is_some_and(is_lost));
        let mut ids = Vec::from_iter(open.map(|(id, chain)| (chain.touched, id.clone())));
        ids.sort();
        let give_up = |hop: &mut Exchange| (hop.error, hop.cause) = (Some("unanswered".into()), Some(why.into()));
        ids.into_iter().for_each(|(_, id)| self.change(id, |chain| _ = chain.hops.last_mut().map(give_up)));
    }

    /// By their numbers, and then those that have none yet.
    pub fn all(&self) -> Vec<Exchange> {
        let mut all = Vec::from_iter(self.chains.values().flat_map(Chain::exchanges));
        all.sort_by_key(|own| (own.sequence.unwrap_or(u64::MAX), own.date));
        all
    }

    /// Those of requests and of responses, the latest first.
    pub fn headers(&self) -> impl Iterator<Item = &Header> {
        let mut chains = Vec::from_iter(self.chains.values());
        chains.sort_by_key(|chain| std::cmp::Reverse(chain.touched));
        chains.into_iter().flat_map(|chain| {
            let known = chain.hops.iter().flat_map(|hop| hop.request.headers.iter().chain(hop.response_headers()));
            known.chain(chain.raw_requests.iter().flatten()).chain(chain.raw_responses.iter().flat_map(|(_, raw)| raw))
        })
    }
}

#[cfg(test)]
mod tests {
    use bsk_driver::LoadError;

    use super::{ExchangeEvent::*, *};

    fn sent(url: &str) -> ExchangeEvent {
        Sent(Request { url: url.into(), ..Request::default() }.into())
    }

    fn answered(status: u16, has_raw: bool) -> ExchangeEvent {
        Answered(Response { status, has_raw, ..Response::default() }.into())
    }

    fn failed(cause: Cause) -> ExchangeEvent {
        Ended { at: 1.0, error: Some(LoadError { cause, text: "failed".into() }), cause: None }
    }

    fn raw(value: &str) -> Vec<Header> {
        vec![Header { name: "raw".into(), value: value.into() }]
    }

    fn after(events: impl IntoIterator<Item = ExchangeEvent>) -> Vec<Exchange> {
        let mut log = Exchanges::default();
        events.into_iter().for_each(|event| log.apply(0, "page", "1".into(), event));
        log.all()
    }

    #[test]
    fn a_request_is_one_entry_however_it_ends() {
        for (cause, error) in [(Cause::Aborted, None), (Cause::Other, Some("failed"))] {
            let [only] = &after([sent("a"), answered(200, true), failed(cause)])[..] else { panic!() };
            assert_eq!((only.sequence, only.status(), only.error.as_deref()), (Some(1), Some(200), error));
        }
        assert_eq!(after([sent("a"), answered(307, false), sent("a"), answered(201, true)]).len(), 1);
    }

    #[test]
    fn raw_headers_find_their_hop_in_any_order() {
        let hops =
            || [sent("a"), answered(301, false), sent("b"), answered(302, true), sent("c"), failed(Cause::Other)];
        let raws =
            || [RawRequest(raw("b")), RawResponse(302, raw("B")), RawRequest(raw("c")), RawResponse(403, raw("C"))];
        for all in [after(hops().into_iter().chain(raws())), after(raws().into_iter().chain(hops()))] {
            let values = |own: &Exchange| {
                [&own.request.headers, own.response_headers()].map(|all| Header::find(all, "raw")).concat()
            };
            assert_eq!(Vec::from_iter(all.iter().map(values)), ["", "bB", "cC"]);
            assert_eq!((all[2].status(), all[2].hops.len(), all[1].is_redirect), (Some(403), 3, true));
        }
    }

    #[test]
    fn a_stream_is_cut_into_messages_and_only_the_latest_are_kept() {
        let stream = String::from_iter((0..250).map(|number| format!("data: é{number}\r\n\r\n")));
        let pieces = stream.as_bytes().chunks(7).map(|piece| Streamed(piece.into()));
        let only = &after([sent("a"), answered(200, true)].into_iter().chain(pieces))[0];
        assert_eq!((only.earlier_messages, only.messages.len(), &*only.messages[0].text), (50, 200, "data: é50"));
    }

    #[test]
    fn the_log_stays_within_its_limits_counts_what_it_drops_and_keeps_a_busy_socket() {
        for header_bytes in [0, 100_000] {
            let mut log = Exchanges::default();
            for number in 0..3000 {
                let events = [sent("a"), RawRequest(raw(&"x".repeat(header_bytes))), answered(200, true)];
                events.into_iter().for_each(|event| log.apply(0, "page", number.to_string(), event));
                log.apply(0, "page", "0".into(), ExchangeEvent::Message { is_sent: true, text: "ping".into() });
                assert!(log.chains.len() <= 1100 && log.bytes <= MAX_BYTES);
            }
            let all = log.all();
            assert_eq!((all.len() as u64 + log.dropped.0, all[0].sequence), (3000, Some(1)));
            assert_eq!(all[1].sequence, Some(log.dropped.1 + 1));
        }
    }
}
