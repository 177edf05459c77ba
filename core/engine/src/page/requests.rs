//! A tab's requests: those in flight, and which of them an action should wait for.

use std::{collections::HashMap, ops::Range};

use bsk_api::text;
use bsk_driver::{Cause, LoadError, RequestEvent, Resource};

use super::log::{Log, MAX_ENTRIES};
use crate::runtime::timings;

const MAX_URL_CHARS: usize = 2000;

#[derive(Default)]
pub struct Requests {
    /// The URLs that a site rule has stopped.
    pub blocked: Log<String>,
    /// The calls that failed or got a status of 400 or more. Polls are left out.
    pub failures: Log<Failure>,
    /// The present document has loaded a script or a style sheet.
    pub has_loaded_code: bool,
    /// When a request that is worth waiting for last began or ended.
    busy_at: u64,
    /// Counts them. Each has the count before it as its number.
    pub started: u64,
    /// When the page last sent a message over a socket.
    pub message_sent_at: u64,
    /// How the top frame's latest document request went.
    pub document: Outcome,
    /// The method that a reload of the present page would use, where that is known.
    pub page_method: Option<String>,
    /// The number of the latest request that may have changed something, and whose answer will never be known.
    pub abandoned: Option<u64>,
    in_flight: HashMap<String, InFlight>,
    /// Addresses that the page called on its own: when last, and how often.
    background: HashMap<String, (u64, u32)>,
}

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    method: Option<String>,
    pub status: Option<u16>,
    pub error: Option<LoadError>,
}

pub struct Failure {
    pub number: u64,
    pub method: String,
    pub url: String,
    pub resource: Resource,
    /// Its status, or the error.
    pub outcome: Result<u16, String>,
}

struct InFlight {
    number: u64,
    sent_at: u64,
    answered_at: Option<u64>,
    method: String,
    url: String,
    resource: Resource,
    is_top_document: bool,
    is_awaited: bool,
    is_polling: bool,
    /// A call or a navigation that has had no response yet, and that may be changing something on the server.
    is_unanswered: bool,
    has_failed: bool,
}

impl InFlight {
    fn failure(&self, outcome: Result<u16, String>) -> Failure {
        let (method, url) = (self.method.clone(), self.url.clone());
        Failure { number: self.number, method, url, resource: self.resource, outcome }
    }

    fn open_change(&self) -> Option<u64> {
        (self.is_unanswered && self.method != "GET").then_some(self.number)
    }
}

impl Outcome {
    pub fn problem(&self) -> Option<String> {
        let status = self.status.filter(|status| *status >= 400).map(|status| format!("HTTP {status}"));
        status.or(self.error.clone().filter(|error| error.cause != Cause::Aborted).map(|error| error.text))
    }
}

impl Requests {
    /// `is_acting` says whether the agent is doing something in the page now.
    pub fn apply(&mut self, now: u64, id: String, event: RequestEvent, top_frame: &str, is_acting: bool) {
        match event {
            RequestEvent::Sent { method, url, resource, frame } => {
                let (url, is_call) = (text::clip(&url, MAX_URL_CHARS).into_owned(), resource == Resource::Call);
                let is_polling = is_call && self.is_polling(now, &method, &url, is_acting);
                let is_top_document = resource == Resource::Document && frame.as_deref() == Some(top_frame);
                if is_top_document {
                    self.document = Outcome { method: Some(method.clone()), ..Outcome::default() };
                }
                if self.in_flight.len() >= MAX_ENTRIES {
                    self.in_flight.retain(|_, request| request.number + MAX_ENTRIES as u64 / 2 >= self.started);
                }
                let is_awaited = !is_polling && resource != Resource::Other;
                let is_unanswered = (is_call || resource == Resource::Document) && (is_awaited || method != "GET");
                let number = self.started;
                self.in_flight.insert(
                    id,
                    InFlight {
                        number,
                        sent_at: now,
                        answered_at: None,
                        method,
                        url,
                        resource,
                        is_top_document,
                        is_awaited,
                        is_polling,
                        is_unanswered,
                        has_failed: false,
                    },
                );
                self.has_loaded_code |= resource == Resource::Code;
                self.busy_at = if is_awaited { now } else { self.busy_at };
                self.started += 1;
            }
            RequestEvent::Answered { status, mime_type } => {
                let Some(request) = self.in_flight.get_mut(&id) else { return };
                request.is_awaited &= mime_type != "text/event-stream";
                (request.is_unanswered, request.answered_at) = (false, Some(now));
                if request.is_top_document {
                    self.document.status = Some(status);
                }
                if status >= 400 && request.is_awaited && !request.is_top_document {
                    self.failures.push(|_| request.failure(Ok(status)));
                    request.has_failed = true;
                }
            }
            RequestEvent::Ended(error) => {
                let Some(request) = self.in_flight.remove(&id) else { return };
                self.busy_at = if request.is_awaited { now } else { self.busy_at };
                let Some(error) = error else { return };
                if error.cause == Cause::Aborted {
                    self.abandoned = self.abandoned.max(request.open_change());
                }
                if error.cause == Cause::Blocked {
                    self.blocked.push(|_| request.url.clone());
                }
                if request.is_awaited
                    && !request.is_top_document
                    && !request.has_failed
                    && matches!(error.cause, Cause::Other | Cause::Box(_))
                {
                    self.failures.push(|_| request.failure(Err(error.text.clone())));
                }
                if request.is_top_document {
                    self.document.error = Some(error);
                }
            }
        }
    }

    /// One call by the page itself may be its first load of what an action then loads again. Two are polling.
    fn is_polling(&mut self, now: u64, method: &str, url: &str, is_acting: bool) -> bool {
        let address = format!("{method} {}", url.split('?').next().unwrap_or_default());
        self.background.retain(|_, (at, _)| now < *at + timings::BACKGROUND);
        let calls = self.background.get(&address).map_or(0, |(_, calls)| *calls);
        if !is_acting && self.background.len() < MAX_ENTRIES {
            self.background.insert(address, (now, calls + 1));
        }
        calls >= 2
    }

    /// Whether a request from this number on is still running, and is worth waiting for.
    pub fn is_loading_since(&self, first: u64) -> bool {
        self.in_flight.values().any(|request| request.is_awaited && request.number >= first)
    }

    /// For how long none has been running that is worth waiting for. One that stays open for long is a stream.
    pub fn quiet_for(&self, now: u64) -> u64 {
        let is_running = |request: &InFlight| request.is_awaited && now < request.sent_at + timings::BACKGROUND;
        if self.in_flight.values().any(is_running) { 0 } else { now.saturating_sub(self.busy_at) }
    }

    /// Whether the network is idle, streams and polls apart.
    pub fn is_idle(&self, now: u64) -> bool {
        let is_running = |request: &InFlight| match request.answered_at {
            Some(at) => request.is_awaited && now < at + timings::STREAM,
            None => request.is_awaited || now < request.sent_at + timings::STREAM && !request.is_polling,
        };
        !self.in_flight.values().any(is_running) && now >= self.busy_at + timings::NETWORK_IDLE
    }

    /// Whether a request with one of these numbers still waits for its response.
    pub fn is_unanswered(&self, numbers: &Range<u64>) -> bool {
        self.in_flight.values().any(|request| request.is_unanswered && numbers.contains(&request.number))
    }

    /// The same for the requests from this number on that are no background traffic.
    pub fn awaits_answer_since(&self, first: u64) -> bool {
        self.in_flight.values().any(|request| request.is_unanswered && request.is_awaited && request.number >= first)
    }

    pub fn is_answer_to_form(&self) -> bool {
        self.page_method.as_ref().is_some_and(|method| method != "GET")
    }

    /// The debugger has been off the page, so the end of a navigation's request may never be told.
    pub fn stop_awaiting_documents(&mut self) {
        let documents = self.in_flight.values_mut().filter(|request| request.resource == Resource::Document);
        documents.for_each(|request| (request.is_awaited, request.is_unanswered) = (false, false));
    }

    /// Nothing more will be heard of those in flight.
    pub fn abandon(&mut self) {
        self.abandoned = self.in_flight.values().filter_map(InFlight::open_change).chain(self.abandoned).max();
        self.leave_document(true);
    }

    /// A new document has its own traffic.
    pub fn leave_document(&mut self, without_request: bool) {
        if without_request {
            self.document = Outcome::default();
        }
        self.page_method = self.document.method.take();
        self.in_flight.retain(|_, request| request.is_top_document);
        self.background.clear();
        self.has_loaded_code = false;
    }
}
