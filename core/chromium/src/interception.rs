//! Holding a tab's requests back, and parking those that wait for the person.
//!
//! Chrome sends a request that is merely paused as soon as the debugger leaves, as it does at Cancel on the debugging
//! bar. So a request is parked by letting it go to an address that fails inside the browser, and pausing that failure.
//! To release it, the failure is answered with a 307 to its real address, which keeps its method, body and cookies.

use std::{collections::BTreeMap, rc::Rc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{Result, capture::Connection};
use bsk_driver::{Held, Interception, PageEvent, Reply, Task, Token, page_changed};
use bsk_policy::{Carrier, Outgoing};
use futures_util::future::join_all;
use serde_json::json;

use crate::{
    cdp::{self, Channel, received},
    emulation::connection,
    network,
    target::{Message, Parked, Sender, Stage, Target, pack, unpack},
};

/// A shared worker's requests belong to no tab, so they could not be held. Pages do without one where there is none.
const NO_SHARED_WORKER: &str = "{ const own = Object.getOwnPropertyDescriptor(window, 'SharedWorker');
    const restore = () => Object.defineProperty(window, 'SharedWorker', own);
    if (own && delete window.SharedWorker) addEventListener('bsk-off', restore, { once: true }); }";
/// Only these can have a body.
const CHANGING_TYPES: [&str; 4] = ["Document", "XHR", "Fetch", "Ping"];
/// For a step that takes place inside the browser.
const STEP_MS: u64 = 3000;
/// For a request that is let go to reach the network.
const DROP_MS: u64 = 300;

received! {
    Paused {
        request_id: String, #[serde(default)] frame_id: String, request: Request, resource_type: String,
        network_id: Option<String>, redirected_request_id: Option<String>, response_status_code: Option<u16>,
        response_error_reason: Option<String>, #[serde(default)] response_headers: Vec<cdp::Header>
    }
    Request {
        url: String, method: String, #[serde(default)] headers: BTreeMap<String, String>,
        post_data: Option<String>, #[serde(default)] has_post_data: bool
    }
}

impl Request {
    fn header(&self, name: &str) -> String {
        self.headers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.clone())
            .unwrap_or_default()
    }
}

fn patterns(wanted: Interception, channel: &Channel) -> Vec<cdp::Pattern> {
    let pattern = |resource_type, request_stage| cdp::Pattern { resource_type, request_stage };
    let requests = match wanted {
        Interception { everything: true, .. } => vec![None],
        Interception { changes: true, .. } => CHANGING_TYPES.map(Some).into(),
        // A reload is the top frame's.
        Interception { requests: true, .. } if channel.is_none() => vec![Some("Document")],
        _ => Vec::new(),
    };
    let responses = wanted.responses.then(|| pattern(Some("Document"), "Response"));
    requests.into_iter().map(|kind| pattern(kind, "Request")).chain(responses).collect()
}

/// A frame in another process would otherwise run before its requests are held.
pub fn auto_attach(wanted: Interception) -> Message {
    let kinds: &[_] = if wanted.changes { &["iframe", "worker", "service_worker"] } else { &["iframe"] };
    let filter = Some(kinds.iter().map(|kind| cdp::TargetFilter { r#type: kind }).collect());
    cdp::AutoAttach { auto_attach: true, wait_for_debugger_on_start: wanted.changes, flatten: Some(true), filter }
        .into()
}

/// What takes a channel from one interception to another.
pub fn changes(before: Interception, wanted: Interception, channel: &Channel) -> impl Iterator<Item = Message> + use<> {
    let fetch = match patterns(wanted, channel) {
        same if same == patterns(before, channel) => None,
        none if none.is_empty() => Some(cdp::DisableFetch {}.into()),
        patterns => Some(cdp::EnableFetch { patterns }.into()),
    };
    let bypass = wanted.skips_service_workers;
    let bypass = (bypass != before.skips_service_workers).then(|| cdp::BypassServiceWorker { bypass }.into());
    let script = cdp::AddScript { source: NO_SHARED_WORKER.into(), run_immediately: true };
    let script = (wanted.bars_shared_workers && !before.bars_shared_workers).then(|| script.into());
    [fetch, bypass, script].into_iter().flatten()
}

pub fn apply(target: &Target, wanted: Interception) {
    let before = std::mem::replace(&mut target.state.write().interception, wanted);
    for channel in target.state.read().channels() {
        let attaching = (before.changes != wanted.changes).then(|| auto_attach(wanted));
        changes(before, wanted, &channel).chain(attaching).for_each(|message| drop(target.post(&channel, message)));
    }
}

/// Chrome answers once the page's requests take the new way.
pub fn await_effect(target: &Target) -> Task<bool> {
    save_channels(target);
    let state = target.state.read();
    let enable = |channel| target.post(&channel, cdp::EnableFetch { patterns: patterns(state.interception, &channel) });
    let answers = join_all(state.channels().into_iter().map(enable));
    // A frame may have gone meanwhile.
    Box::pin(async { answers.await.first().is_some_and(Result::is_ok) })
}

/// A page's own workers send through the page. A service worker sends by itself.
pub fn on_worker(target: &Target, channel: Channel, is_service_worker: bool) {
    if is_service_worker {
        let patterns = patterns(Interception { changes: true, ..Default::default() }, &channel);
        drop(target.post(&channel, cdp::EnableFetch { patterns }));
        target.state.write().service_workers.push(channel.clone());
        save_channels(target);
    }
    drop(target.post(&channel, cdp::RunIfWaiting {}));
}

pub fn on_paused(target: &Rc<Target>, channel: &Channel, paused: Paused) {
    let Paused { request_id, request, .. } = paused;
    let advance = |id: &str, from, to| {
        let mut state = target.state.write();
        let own =
            state.parked.get_mut(id).filter(|own| own.stage == from && (to != Stage::Sent || own.url == request.url));
        own.map(|own| own.stage = to).is_some()
    };
    let status = paused.response_error_reason.map(Err).or(paused.response_status_code.map(Ok));
    if status.is_some() && advance(&request_id, Stage::Failing, Stage::Parked) {
        return;
    }
    if status.is_none() && paused.redirected_request_id.is_some_and(|id| advance(&id, Stage::Released, Stage::Sent)) {
        return drop(target.post(channel, cdp::ContinueRequest { request_id, ..Default::default() }));
    }
    let carrier = match paused.resource_type.as_str() {
        "Document" => Carrier::Navigation,
        "XHR" | "Fetch" | "EventSource" => Carrier::Call,
        "Ping" => Carrier::Beacon,
        _ => Carrier::Asset,
    };
    let (content_type, origin) = (request.header("content-type"), request.header("origin"));
    let asks_for =
        Some((request.header("access-control-request-method"), request.header("access-control-request-headers")));
    let asks_for = asks_for.filter(|(method, _)| request.method == "OPTIONS" && !method.is_empty());
    let body = request.post_data.or((!request.has_post_data).then(String::new));
    let is_from_service_worker = target.state.read().service_workers.contains(channel);
    target.emit(PageEvent::Held(Box::new(Held {
        token: pack(&request_id, channel),
        id: paused.network_id,
        frame: paused.frame_id,
        origin,
        is_from_service_worker,
        request: Outgoing { method: request.method, url: request.url, carrier, content_type, body },
        status,
        headers: paused.response_headers,
        asks_for,
        routed_body: None,
    })));
}

async fn reaches(target: &Target, id: &str, stage: Stage) -> bool {
    let (clock, own) = (&target.chrome.clock, || target.state.read().parked.get(id).map(|own| own.stage));
    clock.until(clock.now() + STEP_MS, || own().is_none_or(|own| own == stage)).await;
    own() == Some(stage)
}

pub fn park(sender: &Sender, held: &Held) -> Reply {
    let ((request_id, channel), url) = (unpack(&held.token.0), held.request.url.clone());
    // With any other host or port, the request would lose its origin.
    let dead_end = Some(format!("blob:{url}"));
    sender
        .target
        .state
        .write()
        .parked
        .insert(request_id.clone(), Parked { url, channel: channel.clone(), stage: Stage::Failing });
    let sent = cdp::ContinueRequest { request_id: request_id.clone(), url: dead_end, intercept_response: Some(true) };
    let (sent, target) = (sender.tell(&channel, sent), sender.target.clone());
    Box::pin(async move {
        sent.await?;
        if reaches(&target, &request_id, Stage::Parked).await { Ok(()) } else { Err(page_changed()) }
    })
}

pub fn release(sender: &Sender, held: &Held) -> Task<bool> {
    let ((request_id, channel), target) = (unpack(&held.token.0), sender.target.clone());
    target.state.write().parked.entry(request_id.clone()).and_modify(|own| own.stage = Stage::Released);
    let headers = [
        ("Location", &*held.request.url),
        ("Access-Control-Allow-Origin", &held.origin),
        ("Access-Control-Allow-Credentials", "true"),
    ];
    let response_headers = headers.map(|(name, value)| cdp::Header { name: name.into(), value: value.into() }).into();
    // Without a body, Chrome would go on with the failure.
    let redirect = cdp::FulfillRequest {
        request_id: request_id.clone(),
        response_code: 307,
        response_headers,
        body: String::new(),
    };
    let sent = sender.tell(&channel, redirect);
    Box::pin(async move {
        let is_sent = sent.await.is_ok() && reaches(&target, &request_id, Stage::Sent).await;
        target.state.write().parked.remove(&request_id);
        is_sent
    })
}

/// Left to the detachment, a parked form would end on an error page.
pub fn abort_parked(target: &Target) {
    for (request_id, Parked { channel, .. }) in std::mem::take(&mut target.state.write().parked) {
        drop(target.post(&channel, cdp::FailRequest { request_id, error_reason: "Aborted" }));
    }
}

fn channels_key(target: &Target) -> String {
    format!("channels-{}", target.tab)
}

/// Chrome would not tell a new worker of the channels that are open.
pub fn save_channels(target: &Target) {
    let state = target.state.read();
    if state.interception.changes {
        let channels = [state.channels(), state.service_workers.clone()].concat();
        drop(target.chrome.tell("storage.session.set", json!([{ channels_key(target): channels }])));
    }
}

pub fn forget_channels(target: &Target) {
    drop(target.chrome.tell("storage.session.remove", json!([channels_key(target)])));
}

/// Nobody knows the ids of the requests that an earlier worker has left paused. So they are let go with the tab offline.
pub async fn drop_leftovers(target: Rc<Target>) {
    let (chrome, key) = (&target.chrome, channels_key(&target));
    let saved: Result<BTreeMap<String, Vec<Channel>>> = chrome.call("storage.session.get", json!([key])).await;
    let channels = saved.ok().and_then(|mut all| all.remove(&key)).unwrap_or(vec![None]);
    // The browser does its part at once, even if a stuck page holds the answer back.
    let tell = async |message: Message| {
        let sent = join_all(channels.iter().map(|channel| target.post(channel, message.clone())));
        chrome.clock.within(DROP_MS, sent).await.is_none_or(|answers| answers.iter().any(Result::is_ok))
    };
    tell(network::enable().into()).await;
    if tell(connection(Connection::Offline).into()).await {
        // A form would end on an error page.
        tell(cdp::StopLoading {}.into()).await;
        tell(cdp::DisableFetch {}.into()).await;
        chrome.clock.sleep(DROP_MS).await;
        tell(connection(Connection::Normal).into()).await;
        // Until the next attachment nobody would start a new frame or worker, which may be the person's too.
        tell(cdp::AutoAttach::default().into()).await;
    }
}

pub fn answer(sender: &Sender, held: &Token, response_code: u16, headers: &[cdp::Header], body: &str) -> Reply {
    let (request_id, channel) = unpack(&held.0);
    sender.target.state.write().parked.remove(&request_id);
    let (response_headers, body) = (headers.into(), BASE64_STANDARD.encode(body));
    sender.tell(&channel, cdp::FulfillRequest { request_id, response_code, response_headers, body })
}

pub fn abort(sender: &Sender, held: &Token, shows_error_page: bool) -> Reply {
    let (request_id, channel) = unpack(&held.0);
    sender.target.state.write().parked.remove(&request_id);
    let error_reason = if shows_error_page { "Failed" } else { "Aborted" };
    sender.tell(&channel, cdp::FailRequest { request_id, error_reason })
}
