//! `download`. The response is taken on its way into the tab, so it is never one of the person's own downloads, and
//! nothing lands in their download folder.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Reason, Result,
    act::{self, Downloaded, MAX_TRANSFER_BYTES, too_large},
    report::Acted,
    text,
};
use bsk_driver::{
    DocumentId, Held, Token,
    probe::{BeginDownload, CaughtDownload, EndDownload, PageDownload, Purpose, ReadDownload},
    refused,
};
use bsk_wire::CHUNK_BYTES;
use futures_util::FutureExt;

use crate::{
    action::{Action, act, resolve::label},
    commands::Run,
    page::{Tab, frames::Pending, survey::Element},
    runtime::timings,
    session::Call,
};

fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

/// `is_navigation` is false for a link with `download`, and `is_ours` for a frame that has nothing to do with the click.
fn is_file(response: &Held, is_navigation: bool, is_ours: bool) -> bool {
    let is_page =
        response.header("content-type").to_ascii_lowercase().contains("html") || response.status != Some(Ok(200));
    let is_attachment = response.header("content-disposition").trim().to_ascii_lowercase().starts_with("attachment");
    !matches!(response.status, Some(Ok(300..400))) && (is_attachment || (is_ours && (!is_navigation || !is_page)))
}

fn given_name(response: &Held) -> Option<String> {
    let parameter = |wanted: &str| {
        let header = response.header("content-disposition");
        let value = &header[header.to_ascii_lowercase().find(wanted)? + wanted.len()..];
        value.strip_prefix('"').map_or(value.split(';').next(), |quoted| quoted.split('"').next())
    };
    parameter("filename*=").and_then(|value| value.rsplit('\'').next()).or(parameter("filename=")).map(unescape)
}

fn within_limit(size: u64) -> Result<u64> {
    if size > MAX_TRANSFER_BYTES { Err(too_large()) } else { Ok(size) }
}

/// Passes a stream on to the caller, and gives its size.
pub async fn pass_stream(call: &Call, tab: &Tab, stream: Token) -> Result<u64> {
    let own = stream.clone();
    tab.on_end(move |page| page.close(&own));
    let read = || tab.send(|page| page.read(&stream, CHUNK_BYTES));
    let (mut size, mut next) = (0, read());
    loop {
        let (bytes, is_last) = next.await?;
        next = read();
        size = within_limit(size + bytes.len() as u64)?;
        call.send_bytes(&bytes).await?;
        if is_last {
            return Ok(size);
        }
    }
}

async fn pass_response(Action { call, tab, .. }: &Action<'_>, response: &Held) -> Result<u64> {
    let token = response.token.clone();
    tab.on_end(move |page| page.abort(&token, false));
    let broken =
        |why: &str| Err(Reason::DownloadFailed.error(format!("the download failed: {why}")).retry("try again"));
    match &response.status {
        Some(Err(why)) => return broken(why),
        Some(Ok(status @ 400..)) => return broken(&format!("HTTP {status}")),
        _ => {}
    }
    let length =
        response.header("content-length").parse().ok().filter(|_| response.header("content-encoding").is_empty());
    within_limit(length.unwrap_or(0))?;
    let size = pass_stream(call, tab, tab.send(|page| page.take_body(&response.token)).await?).await?;
    match length {
        Some(length) if length != size => broken(&format!("it ended after {size} of {length} bytes")),
        _ => Ok(size),
    }
}

async fn pass_blob(Action { call, tab, .. }: &Action<'_>, document: &DocumentId, size: u64) -> Result<u64> {
    for start in (0..within_limit(size)?).step_by(CHUNK_BYTES) {
        let bytes = BASE64_STANDARD.decode(tab.ask(document, ReadDownload { start, length: CHUNK_BYTES }).await?);
        call.send_bytes(&bytes.map_err(|error| refused("the file's bytes", &error.to_string()))?).await?;
    }
    Ok(size)
}

/// From here until the action ends, responses are held back and new tabs are not opened.
async fn intercept(tab: &Tab, document: &DocumentId) -> Result<()> {
    let ms = tab.progress.left().max(1);
    tab.hold_responses();
    tab.ask_on_end(document, EndDownload {});
    tab.ask(document, BeginDownload { ms }).await?;
    let context = tab.script_context(&document.frame).await?;
    let kept = tab.send(|page| page.keep_in_tab(&context, ms));
    tab.on_end(move |page| page.keep_in_tab(&context, 0));
    kept.await
}

/// Waits for the file that the click started, and passes it on. Gives its name and size.
async fn take_file(action: &Action<'_>, document: &DocumentId) -> Result<Option<(String, u64)>> {
    let (tab, page, first, what) = (&action.tab, &action.tab.page, action.begin().requests, "a download to start");
    let mut caught = tab.ask(document, CaughtDownload {}).map(|caught| caught.ok().flatten()).fuse();
    let (mut asked_name, mut requests) = (None, first);
    loop {
        let is_held = || tab.has_held_response().then_some(None);
        match tab.race(what, tab.now() + timings::DOWNLOAD_IDLE, (&mut caught).map(Ok), is_held).await? {
            Some(Some(PageDownload { name, size: Some(size) })) => {
                return Ok(Some((name, pass_blob(action, document, size).await?)));
            }
            Some(asked) => asked_name = asked.map(|asked| asked.name).or(asked_name),
            None if tab.progress.left() == 0 => return Err(tab.progress.timed_out(what)),
            None => {
                let is_idle = std::mem::replace(&mut requests, page.requests.read().started) == requests;
                if is_idle && !page.requests.read().is_loading_since(first) && asked_name.is_none() {
                    return Ok(None);
                }
            }
        }
        let Some(response) = tab.take_held_response() else { continue };
        let is_ours = page.frames.read().lineage(&document.frame).contains(&response.frame);
        let is_navigation =
            page.frames.read().get(&response.frame).is_some_and(|own| own.pending == Some(Pending::Started));
        if !is_file(&response, is_navigation && asked_name.is_none(), is_ours) {
            drop(tab.send(|page| page.resume(&response.token)));
            continue;
        }
        // The response may have overtaken the page's word of the name.
        if !is_navigation && asked_name.is_none() && given_name(&response).is_none() {
            asked_name =
                tab.runtime().clock.within(timings::DOWNLOAD_NAME, caught).await.flatten().map(|asked| asked.name);
        }
        let from_url = || response.url.split(['?', '#']).next()?.rsplit('/').next().map(unescape);
        let name = given_name(&response).or(asked_name.filter(|name| !name.is_empty())).or_else(from_url);
        return Ok(Some((name.unwrap_or_default(), pass_response(action, &response).await?)));
    }
}

impl Run for act::Download {
    async fn run(self, call: &Call) -> Result<Acted<Downloaded>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let click = async |element: &Element, aimed| {
                intercept(&action.tab, &element.document).await?;
                action.plain_click(&aimed).await.map(|_| element.document.clone())
            };
            let document = action.on(&target, Purpose::Pointer, None, click).await?;
            let (name, byte_size) = take_file(action, &document).await?.ok_or_else(|| {
                let message = format!("{} was clicked, but no file came", label(&target));
                Reason::NoDownload.error(message).hint("observe the page; it may ask for something first")
            })?;
            Ok(Downloaded { path: String::new(), file_name: text::clip(&name, 200).into(), byte_size })
        })
        .await
    }
}
