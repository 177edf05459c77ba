//! `fetch`.

use std::cell::RefCell;

use bsk_api::{
    EffectState, Error, Reason, Result,
    network::{Body, DEFAULT_BODY_TOKENS, Fetch, Fetched, Header, is_token},
    report::ActionFlags,
    text::{self, MASK},
};
use bsk_dom::mask;
use bsk_driver::{
    DocumentId,
    probe::{ApiCall, ApiResponse, AwaitCall, BeginCall, EndDownload},
};
use bsk_policy::{Carrier, Outgoing, Ruling, sites::host_of, urls};
use url::Url;

use super::bodies::Kept;
use crate::{
    action::Action,
    commands::{
        Run,
        fetch::{MAX_CALL_BYTES, Sink, pass_blob},
    },
    page::{Tab, exchanges::Exchange},
    runtime::timings,
    session::{Call, routing::type_of},
};

/// A browser would drop these in silence.
const BROWSERS_OWN: [&str; 8] =
    ["cookie", "host", "origin", "referer", "content-length", "user-agent", "connection", "accept-encoding"];

fn given_header(line: &str) -> Result<Header> {
    if line.contains(MASK) {
        return Err(Error::invalid(
            format!("{MASK} only stands for a secret"),
            "leave the header out; the page's own is added",
        ));
    }
    let header = Header::parse(line)?;
    let refusal = |why, hint| Err(Error::invalid(format!("the header {} {why}", header.name), hint));
    match &*header.name {
        name if BROWSERS_OWN.contains(&name) || name.starts_with("sec-") => {
            refusal("is the browser's to set", "leave it out")
        }
        // The guard judges a request by its method.
        name if name.contains("method") => refusal("would change the method", "give --method instead"),
        _ => Ok(header),
    }
}

/// The page's calls to the origin of this address, the latest first.
fn calls_to(tab: &Tab, url: &str) -> Vec<Exchange> {
    let (page, site, mut all) = (urls::site(&tab.page.url()), urls::site(url), tab.page.exchanges.borrow().all());
    all.retain(|own| matches!(&*own.request.type_name, "Fetch" | "XHR") && own.hops.is_empty());
    all.retain(|own| urls::site(&own.request.url) == site && urls::site(&own.request.document_url) == page);
    all.reverse();
    all
}

fn request_of(asked: Fetch, tab: &Tab) -> Result<(ApiCall, Outgoing)> {
    let (page, method, typed) = (tab.page.url(), asked.method(), asked.url.trim());
    if host_of(&page).is_none() {
        return Err(Error::invalid("the tab is on no site", "go to the site first with `bsk navigate URL`"));
    }
    // As in an address bar, `api/users` is a path and `api.example.com/users` is not.
    let has_host =
        typed.split(['/', '?']).next().is_some_and(|first| first.trim_start_matches('.').contains(['.', ':']));
    let joined = Url::parse(&page).and_then(|page| page.join(typed)).ok().filter(|_| !has_host);
    let url = urls::destination(joined.as_ref().map_or(typed, Url::as_str))?;
    let body = asked.content.body;
    if !is_token(&method) || ["CONNECT", "TRACE", "TRACK"].contains(&&*method) {
        return Err(Error::invalid(
            format!("a page cannot send {}", text::quote(&text::clip(&method, 40))),
            "give a method such as POST",
        ));
    } else if body.is_some() && matches!(&*method, "GET" | "HEAD") {
        return Err(Error::invalid(format!("a {method} has no body"), "leave out --method, or the body"));
    } else if body.iter().chain([&asked.url]).any(|text| text.contains(MASK)) {
        return Err(Error::invalid(
            format!("{MASK} only stands for a secret, and is not its value"),
            "leave that field out, or use the page's own form",
        ));
    }
    let mut headers = asked.header.iter().map(|line| given_header(line)).collect::<Result<Vec<_>>>()?;
    let calls = calls_to(tab, &url);
    let is_login = |header: &&Header| {
        mask::is_credential(&header.name) && header.name != "cookie" && !header.name.starts_with("sec-")
    };
    // A call that was refused may have had a wrong token, perhaps one of the agent's.
    let accepted = calls.iter().filter(|own| own.status().is_some_and(|status| !matches!(status, 401 | 403 | 419)));
    let logins = accepted.flat_map(|own| &own.request.headers).filter(is_login).cloned();
    let is_form = |body: &str| body.split('&').all(|pair| pair.contains('=')) && !body.contains(char::is_whitespace);
    let usual_type = body.as_deref().map(|body| match type_of(body) {
        other if other.starts_with("text/plain") && is_form(body) => "application/x-www-form-urlencoded",
        other => other,
    });
    for header in logins.chain(usual_type.map(|own| Header { name: "content-type".into(), value: own.into() })) {
        headers.extend(headers.iter().all(|own| own.name != header.name).then_some(header));
    }
    let content_type = Header::find(&headers, "content-type").into();
    let outgoing = Outgoing {
        method: method.clone(),
        url: url.clone(),
        carrier: Carrier::Call,
        content_type,
        body: body.clone().or(Some(String::new())),
    };
    if outgoing.host().is_none() || (outgoing.is_foreign(&page) && calls.is_empty()) {
        let message =
            format!("{} is not the page's site, and the page has not called it", text::word(&urls::site(&url)));
        return Err(Error::invalid(message, "go there first with `bsk navigate URL`"));
    }
    let has_cookies =
        calls.first().is_none_or(|own| Header::find(own.response_headers(), "access-control-allow-origin") != "*");
    let headers = headers.into_iter().map(|Header { name, value }| (name, value)).collect();
    Ok((ApiCall { url, method, headers, body, has_cookies, limit: MAX_CALL_BYTES }, outgoing))
}

/// The wait begins anew once the person has allowed the request.
async fn await_response(call: &Call, tab: &Tab, document: &DocumentId) -> Result<Option<ApiResponse>> {
    let _waiting = call.progress.waiting("the server to answer");
    loop {
        match tab.ask(document, AwaitCall {}).await {
            Err(error) if error.reason() != Reason::Timeout => return Err(error),
            Err(_) if call.await_held().await? => {}
            Err(_) => return Err(call.progress.timed_out("the server to answer")),
            answered => return answered,
        }
    }
}

/// A page is not told why its call has failed. The log is.
async fn failure(call: &Call, tab: &Tab, url: &str, since: u64) -> Error {
    let _ = tab.at_most(timings::BRIEF).send(|page| page.ping()).await;
    let is_own = |own: &&Exchange| {
        own.sequence > Some(since) && own.hops.first().map_or(&own.request.url, |first| &first.2) == url
    };
    let all = tab.page.exchanges.borrow().all();
    let words = all
        .iter()
        .filter(is_own)
        .rfind(|own| own.error.is_some())
        .map(|own| own.error.iter().chain(&own.cause).cloned());
    let why = String::from_iter(words.into_iter().flatten().map(|word| format!(": {}", text::printable(&word))));
    let message =
        format!("the page got no answer that it may read{}", call.masker().text(&why, mask::Content::Received));
    Reason::FetchFailed.error(message).hint("see what was sent and answered with `bsk network --limit 3`")
}

impl Run for Fetch {
    async fn run(self, call: &Call) -> Result<Fetched> {
        let (tab, room, saves) =
            (call.tab().await?, 4 * self.max_tokens.unwrap_or(DEFAULT_BODY_TOKENS).min(1 << 21) as usize, self.saves);
        tab.check()?;
        let (request, outgoing) = request_of(self, &tab)?;
        call.subject.replace(Some(outgoing.url.clone()));
        call.permit_site(&outgoing.url).await?;
        if let Ruling::Refuse(why) = call.runtime.policy().judge(call.session()?, &[&tab.page.url()], &outgoing, true) {
            return Err(why);
        }
        let document = tab.in_one_document(async || tab.top_document().await).await?;
        call.note_deed(&tab, None).await;
        let action = Action::new(call, tab.clone(), &ActionFlags { no_changes: true, ..ActionFlags::default() });
        let (since, bytes) = (tab.page.exchanges.borrow().last, RefCell::default());
        let fetched = async {
            tab.check()?;
            action.begin();
            call.progress.set_effect(if outgoing.is_read() { EffectState::None } else { EffectState::Unknown });
            tab.ask_on_end(&document, EndDownload {});
            tab.ask(&document, BeginCall { request }).await?;
            let Some(response) = await_response(call, &tab, &document).await? else {
                return Err(failure(call, &tab, &outgoing.url, since).await);
            };
            call.progress.set_effect(if outgoing.is_read() { EffectState::None } else { EffectState::Committed });
            call.runtime.policy().check_site(call.session()?, &response.url)?;
            pass_blob(&tab, &document, response.size, Sink::Memory(&bytes)).await.map(|_| response)
        };
        tab.page.traffic.write().is_fetching = true;
        let fetched = fetched.await;
        tab.page.traffic.write().is_fetching = false;
        tab.undo().await;

        let (ApiResponse { status, url, headers, .. }, masker) = (fetched?, call.masker());
        let headers = masker.headers(&Vec::from_iter(headers.into_iter().map(|(name, value)| Header { name, value })));
        let kept = Kept::of(&masker, bytes.into_inner(), Header::find(&headers, "content-type"), false);
        let body = match &kept.payload {
            _ if !saves => kept.shown(room),
            Ok(payload) => Body { byte_size: call.send_bytes(payload.as_bytes()).await?, ..Body::default() },
            Err(why) => {
                return Err(Reason::NoBody
                    .error(format!("HTTP {status}, and its body is not saved: {why}"))
                    .hint("use `bsk download URL`"));
            }
        };
        let log = tab.page.exchanges.borrow().all();
        let entry = log.iter().find(|own| own.sequence > Some(since) && own.request.url == url && !own.is_redirect);
        let (sequence, route) = entry.map_or((None, None), |own| (own.sequence, own.route));
        Ok(Fetched { tab_id: tab.id, status, url: masker.url(&url), headers, body, sequence, route, path: None })
    }
}
