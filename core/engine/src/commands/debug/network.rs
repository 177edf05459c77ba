//! `network`.

use bsk_api::{
    Millis, Reason, Result,
    network::{DEFAULT_BODY_TOKENS, Detail, Export, Message, Network, NetworkEntry, NetworkKind, Requests},
    see::{LogPage, Paging},
    text::{self, count},
};
use bsk_dom::mask::Content;

use super::{
    bodies::{self, fair_share},
    filter::Filter,
    har,
};
use crate::{
    commands::{Run, see::logs::caught_up},
    page::{
        Tab,
        exchanges::{Exchange, MAX_BYTES, MAX_REQUESTS},
    },
    session::{Call, masker::Masker},
};

const MAX_PENDING: usize = 10;
/// Of the words before a message.
const MESSAGE_WEIGHT: usize = 16;

fn entry(masker: &Masker, exchange: &Exchange, max_chars: usize) -> NetworkEntry {
    NetworkEntry {
        sequence: exchange.sequence.unwrap_or(0),
        kind: if exchange.error.is_some() { NetworkKind::Failure } else { NetworkKind::Response },
        method: exchange.request.method.clone(),
        url: text::clip(&masker.url(&exchange.request.url), max_chars).into(),
        status: exchange.status(),
        mime_type: exchange.response.as_ref().map(|own| own.mime_type.clone()),
        resource_type: Some(exchange.request.type_name.clone()),
        error_text: exchange.error.as_deref().map(|error| masker.text(error, Content::Received)),
        cause: exchange.cause.as_deref().map(|cause| masker.text(cause, Content::Received)),
        route: exchange.route,
        request_body: None,
        response_body: None,
        detail: None,
    }
}

pub fn masked_message(masker: &Masker, message: &Message) -> Message {
    let content = if message.is_sent { Content::Sent } else { Content::Received };
    Message { text: masker.text(&message.text, content), ..*message }
}

/// With as many of the latest messages as there is `room` for.
fn detail(masker: &Masker, exchange: &Exchange, mut room: usize) -> Detail {
    let (most, mut messages) =
        ((room / exchange.messages.len().clamp(1, 10)).saturating_sub(2 * MESSAGE_WEIGHT), Vec::new());
    for mut message in exchange.messages.iter().rev().map(|message| masked_message(masker, message)) {
        let kept = text::within_weight(&message.text, most);
        message.text = if kept.len() < message.text.len() { format!("{kept}…") } else { message.text };
        let Some(left) = room.checked_sub(text::weight(&message.text) + MESSAGE_WEIGHT) else { break };
        room = left;
        messages.insert(0, message);
    }
    let call =
        |(name, url, line): &(String, String, i64)| format!("{name} {}:{line}", masker.url(url)).trim().to_string();
    let hop = |(sequence, status, url): &(Option<u64>, Option<u16>, String)| {
        let parts = [sequence.map(|own| format!("#{own}")), status.map(|own| own.to_string())];
        Vec::from_iter(parts.into_iter().flatten().filter(|_| masker.is_open(url)).chain([masker.url(url)])).join(" ")
    };
    Detail {
        started_at_ms: exchange.date,
        timing: exchange.timing(),
        initiator: exchange.request.initiator.iter().map(call).collect(),
        redirects: exchange.hops.iter().map(hop).collect(),
        request_headers: masker.headers(&exchange.request.headers),
        response_headers: masker.headers(exchange.response_headers()),
        earlier_messages: exchange.earlier_messages + (exchange.messages.len() - messages.len()) as u64,
        messages,
    }
}

/// Pages, scripts and pictures that have loaded would use up the budget.
fn is_telling(exchange: &Exchange) -> bool {
    let is_call = matches!(&*exchange.request.type_name, "Fetch" | "XHR");
    is_call
        || exchange.request.method != "GET"
        || (exchange.request.type_name == "Document" && exchange.status() >= Some(400))
}

async fn add_bodies(
    tab: &Tab,
    masker: &Masker<'_>,
    wanted: Vec<(&mut NetworkEntry, &Exchange)>,
    room: usize,
) -> Result<bool> {
    let mut all = Vec::new();
    for (_, exchange) in &wanted {
        let is_listed = !exchange.messages.is_empty() && wanted[0].0.detail.is_some();
        let answer = if is_listed { None } else { bodies::answered(tab, masker, exchange).await? };
        all.push([bodies::sent(tab, masker, exchange).await?, answer]);
    }
    let (share, mut is_cut) = (fair_share(all.iter().flatten().flatten(), room), false);
    for ((entry, _), pair) in wanted.into_iter().zip(all) {
        let shown = pair.map(|body| body.map(|body| body.shown(share)));
        is_cut |= shown.iter().flatten().any(|body| body.truncated);
        [entry.request_body, entry.response_body] = shown;
    }
    Ok(is_cut)
}

async fn send_body(call: &Call, tab: &Tab, masker: &Masker<'_>, exchange: &Exchange) -> Result<()> {
    let payload = bodies::answered(tab, masker, exchange).await?.map_or(Err("it has none".into()), |kept| kept.payload);
    let lacking = |why| Reason::NoBody.error(format!("the response's body cannot be saved: {why}"));
    let payload =
        payload.map_err(|why| lacking(why).hint("if asking the server again does no harm, use `bsk download URL`"))?;
    call.send_bytes(payload.as_bytes()).await.map(drop)
}

/// Without `--since`, the latest entries. With it, the next ones, so that paging misses none.
fn page_of<'a>(matches: &'a [Exchange], paging: &Paging, since: Option<u64>) -> &'a [Exchange] {
    let limit = paging.limit().min(matches.len());
    if since.is_some() { &matches[..limit] } else { &matches[matches.len() - limit..] }
}

fn unknown(id: u64, dropped_through: u64) -> bsk_api::Error {
    let why = if id <= dropped_through { ", and the log has dropped its earliest" } else { "" };
    Reason::RequestNotFound
        .error(format!("this tab has no request {id} that may be shown{why}"))
        .hint("see `bsk network`")
}

impl Run for Network {
    async fn run(self, call: &Call) -> Result<Requests> {
        let (filter, tab) = (Filter::of(&self)?, caught_up(call).await?);
        let (masker, max_chars) = (call.masker(), self.paging.max_text_chars());
        let (mut all, last, (dropped, dropped_through)) = {
            let log = tab.page.exchanges.borrow();
            (log.all(), log.last, log.dropped)
        };
        let since = self.paging.since.filter(|since| *since <= last);
        all.retain(|own| own.sequence.is_none() || own.sequence > since);
        let closed = all.extract_if(.., |own| !masker.shows(own)).count();
        let is_wanted = |own: &mut Exchange| match self.id {
            Some(id) => own.sequence == Some(id),
            None => filter.takes(own, || masker.url(&own.request.url)),
        };
        let mut matches = Vec::from_iter(all.extract_if(.., is_wanted));
        let mut pending = matches.split_off(matches.partition_point(|own| own.sequence.is_some()));
        pending.retain(|own| !own.request.starts_worker);

        let has_dropped = self.id.is_none() && dropped_through > since.unwrap_or(0);
        let unanswered = all.iter().filter(|own| own.error.is_some() && filter.misses_failures()).count();
        let mut notes = Vec::from_iter(
            [
                has_dropped.then(|| {
                    format!(
                        "{} dropped; the log keeps the latest {MAX_REQUESTS}, in {} MiB",
                        count(dropped as usize, "earlier request"),
                        MAX_BYTES >> 20
                    )
                }),
                (closed > 0).then(|| {
                    format!("{} left out, of sites that the rules or the scope close", count(closed, "request"))
                }),
                (unanswered > 0).then(|| {
                    format!("{} failed in the browser; see --status failed", count(unanswered, "other request"))
                }),
            ]
            .into_iter()
            .flatten()
            .filter(|_| self.id.is_none()),
        );

        let taken = match (self.id, self.export, &matches[..]) {
            (Some(id), _, []) => return Err(unknown(id, dropped_through)),
            (_, Some(Export::Har), _) => {
                notes.extend(har::send(call, &tab, &masker, &matches).await?);
                &[]
            }
            (_, Some(Export::Body), [only]) => send_body(call, &tab, &masker, only).await.map(|()| &[])?,
            _ => page_of(&matches, &self.paging, since),
        };
        let room = 4 * self.max_tokens.unwrap_or(DEFAULT_BODY_TOKENS).min(1 << 21) as usize;
        let whole = |own| NetworkEntry {
            detail: self.id.map(|_| detail(&masker, own, room)),
            ..entry(&masker, own, self.id.map_or(max_chars, |_| usize::MAX))
        };
        let mut entries = Vec::from_iter(taken.iter().map(whole));
        let has_bodies =
            |own: &Exchange| self.id.is_some() || (self.bodies && (filter.is_specific() || is_telling(own)));
        if add_bodies(&tab, &masker, entries.iter_mut().zip(taken).filter(|(_, own)| has_bodies(own)).collect(), room)
            .await?
        {
            notes.push("for more, raise --max-tokens, or save a response with --id N --out FILE".into());
        }
        let line = |own: &Exchange| {
            let waited = Millis(call.runtime.clock.date().saturating_sub(own.date));
            format!(
                "{} {} for {waited}",
                text::word(&own.request.method),
                text::word(&text::clip(&masker.url(&own.request.url), max_chars))
            )
        };
        notes
            .extend((pending.len() > MAX_PENDING).then(|| format!("{} more are pending", pending.len() - MAX_PENDING)));
        let is_partial = self.export.is_none() && taken.len() < matches.len();
        let next_since =
            taken.last().and_then(|own| own.sequence).filter(|_| is_partial && since.is_some()).unwrap_or(last);
        let page = LogPage { tab_id: tab.id, entries, next_since, truncated: is_partial || has_dropped };
        Ok(Requests { page, pending: pending.iter().take(MAX_PENDING).map(line).collect(), notes, path: None })
    }
}
