//! Taking a file out of the browser: a response on its way into the tab, a blob of the page's, or what is at an address.
//! Every request is the tab's own, so it has the person's login and obeys their site rules.

use std::{
    cell::{Cell, RefCell},
    future::ready,
    rc::Rc,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Error, Reason, Result, Target,
    act::{MAX_TRANSFER_BYTES, SavedFile, too_large},
    text,
};
use bsk_dom::mask;
use bsk_driver::{
    DocumentId, Held, NEVER, Token,
    exchange::MAX_BODY_BYTES,
    probe::{EndDownload, FetchFile, ReadDownload},
    refused,
};
use bsk_policy::urls;
use bsk_wire::CHUNK_BYTES;
use futures_util::FutureExt;
use url::Url;

use crate::{page::Tab, session::Call};

pub const MAX_PDF_BYTES: u64 = 64 << 20;
pub const MAX_CALL_BYTES: u64 = MAX_BODY_BYTES as u64;

/// Where a file's bytes go.
#[derive(Clone, Copy)]
pub enum Sink<'a> {
    Caller(&'a Call),
    /// The PDF reader, under this name.
    Pdf(&'a str),
    /// The body of a call, which is masked whole.
    Memory(&'a RefCell<Vec<u8>>),
}

pub fn saved_file(name: &str, mime_type: &str, byte_size: u64) -> SavedFile {
    let (file_name, mime_type) = (text::clip_file_name(name), text::clip(mime_type, 100).into());
    SavedFile { path: String::new(), file_name, byte_size, mime_type }
}

impl Sink<'_> {
    fn limit(self) -> u64 {
        match self {
            Sink::Caller(_) => MAX_TRANSFER_BYTES,
            Sink::Pdf(_) => MAX_PDF_BYTES,
            Sink::Memory(_) => MAX_CALL_BYTES,
        }
    }

    fn within_limit(self, size: u64) -> Result<u64> {
        match self {
            _ if size <= self.limit() => Ok(size),
            Sink::Caller(_) => Err(too_large()),
            Sink::Memory(_) => Err(Reason::FileTooLarge
                .error(format!("the response is over the limit of {} MiB", MAX_CALL_BYTES >> 20))
                .hint("ask the API for less at a time, or save a file with `bsk download URL`")),
            Sink::Pdf(_) => Err(Reason::FileTooLarge
                .error(format!("the PDF is over the limit of {} MiB for reading", MAX_PDF_BYTES >> 20))
                .hint("save it with `bsk download`, and read it with another tool")),
        }
    }

    async fn take(self, tab: &Tab, start: u64, bytes: &[u8]) -> Result<()> {
        let is_pdf = || bytes[..bytes.len().min(1024)].windows(5).any(|window| window == b"%PDF-");
        match self {
            Sink::Caller(call) => call.send_bytes(bytes).await.map(drop),
            Sink::Memory(all) => {
                all.borrow_mut().extend_from_slice(bytes);
                Ok(())
            }
            Sink::Pdf(_) if start == 0 && !is_pdf() => Err(not_pdf()),
            Sink::Pdf(file) => tab.runtime().pdf_reader.add(file, bytes).await,
        }
    }
}

pub fn not_pdf() -> Error {
    Reason::NotPdf
        .error("what the site sent is not a PDF")
        .hint("it may be a page, such as a login; `bsk navigate` there to see")
}

fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

/// The name in a `Content-Disposition` header.
pub fn given_name(header: &str) -> Option<String> {
    let parameter = |wanted: &str| {
        let value = &header[header.to_ascii_lowercase().find(wanted)? + wanted.len()..];
        value.strip_prefix('"').map_or(value.split(';').next(), |quoted| quoted.split('"').next())
    };
    parameter("filename*=").and_then(|value| value.rsplit('\'').next()).or(parameter("filename=")).map(unescape)
}

pub fn name_in(url: &str) -> String {
    url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).map(unescape).unwrap_or_default()
}

fn broken<T>(why: &str) -> Result<T> {
    Err(Reason::DownloadFailed.error(format!("the download failed: {why}")).retry("try again"))
}

/// Passes a stream on, and gives its size.
pub async fn pass_stream(tab: &Tab, stream: Token, sink: Sink<'_>) -> Result<u64> {
    let own = stream.clone();
    tab.on_end(move |page| page.close(&own));
    let read = || tab.send(|page| page.read(&stream, CHUNK_BYTES));
    let (mut size, mut next) = (0, read());
    loop {
        let (bytes, is_last) = next.await?;
        next = read();
        let start = size;
        size = sink.within_limit(start + bytes.len() as u64)?;
        if !bytes.is_empty() {
            sink.take(tab, start, &bytes).await?;
        }
        if is_last {
            return Ok(size);
        }
    }
}

pub async fn pass_response(tab: &Tab, response: &Held, sink: Sink<'_>) -> Result<u64> {
    let token = response.token.clone();
    tab.on_end(move |page| page.abort(&token, false));
    match &response.status {
        Some(Err(why)) => return broken(why),
        Some(Ok(status @ 400..)) => return broken(&format!("HTTP {status}")),
        _ => {}
    }
    if let Some(body) = &response.routed_body {
        return sink.take(tab, 0, body.as_bytes()).await.map(|()| body.len() as u64);
    }
    let length =
        response.header("content-length").parse().ok().filter(|_| response.header("content-encoding").is_empty());
    sink.within_limit(length.unwrap_or(0))?;
    let size = pass_stream(tab, tab.send(|page| page.take_body(&response.token)).await?, sink).await?;
    match length {
        Some(length) if length != size => broken(&format!("it ended after {size} of {length} bytes")),
        _ => Ok(size),
    }
}

/// Passes on the blob that the probe holds.
pub async fn pass_blob(tab: &Tab, document: &DocumentId, size: u64, sink: Sink<'_>) -> Result<u64> {
    for start in (0..sink.within_limit(size)?).step_by(CHUNK_BYTES) {
        let bytes = BASE64_STANDARD.decode(tab.ask(document, ReadDownload { start, length: CHUNK_BYTES }).await?);
        sink.take(tab, start, &bytes.map_err(|error| refused("the file's bytes", &error.to_string()))?).await?;
    }
    Ok(size)
}

/// The whole address that a target is, if it is one.
pub fn address_in(target: &Target, tab: &Tab) -> Option<Result<String>> {
    let typed = target.address()?;
    let page = Url::parse(&tab.page.url()).ok().filter(|_| typed.starts_with(['/', '.']));
    let whole = page.and_then(|page| page.join(typed).ok());
    Some(urls::destination(whole.as_ref().map_or(typed, Url::as_str)))
}

/// The address of the tab's own document.
pub fn own_address(tab: &Tab) -> Result<String> {
    match tab.page.url() {
        _ if tab.page.requests.read().is_answer_to_form() => Err(Reason::FormResubmission
            .error("this document is the answer to a form, and fetching it would send the form again")
            .hint("go back, and run `bsk download` on the form's button")),
        url if url.starts_with("about:") => Err(Error::invalid("the tab shows no document", "give a target or a URL")),
        url => Ok(url),
    }
}

/// Fetches an address for a document. The page stays as it is.
pub async fn fetch(call: &Call, tab: &Tab, document: &DocumentId, url: &str, sink: Sink<'_>) -> Result<SavedFile> {
    let is_pages_own = url.starts_with("blob:") || url.starts_with("data:");
    if !is_pages_own {
        call.permit_site(&urls::destination(url)?).await?;
    }
    let fetched = async {
        tab.ask_on_end(document, EndDownload {});
        let _waiting = tab.progress.waiting("the file");
        let Some(file) = tab.ask(document, FetchFile { url: url.into(), limit: sink.limit() }).await? else {
            return if is_pages_own {
                broken("the page has let go of the file")
            } else {
                by_navigation(call, tab, url, sink).await
            };
        };
        if file.status >= 400 {
            return broken(&format!("HTTP {}", file.status));
        }
        let name = given_name(&file.disposition)
            .unwrap_or_else(|| if is_pages_own { String::new() } else { name_in(&file.url) });
        Ok(saved_file(&name, &file.mime_type, pass_blob(tab, document, file.size, sink).await?))
    };
    tab.page.traffic.write().is_fetching = true;
    let fetched = fetched.await;
    tab.page.traffic.write().is_fetching = false;
    tab.undo().await;
    fetched.map_err(|error| match error.reason() {
        Reason::DownloadFailed | Reason::NotPdf => {
            error.reword(|words| format!("{}: {words}", text::word(&text::clip(&mask::url(url), 200))))
        }
        _ => error,
    })
}

/// A page cannot read what another site sends. So the tab sets off for it, and the response is taken before it arrives.
async fn by_navigation(call: &Call, tab: &Tab, url: &str, sink: Sink<'_>) -> Result<SavedFile> {
    tab.hold_responses_from_network();
    // Once responses are no longer held, one that comes late would take the page's place.
    let is_on_its_way = Rc::new(Cell::new(true));
    let is_late = is_on_its_way.clone();
    tab.on_end(move |page| if is_late.get() { page.stop_loading() } else { Box::pin(ready(Ok(()))) });
    let mut refusal = tab.send(|page| page.navigate(url)).fuse();
    loop {
        let is_held = || tab.has_held_response().then_some(None);
        let ended = tab.race("the file", NEVER, (&mut refusal).map(|error| error.map(Some)), is_held).await?;
        if let Some(error) = ended.ok_or_else(|| tab.progress.timed_out("the file"))? {
            call.permit_page(tab).await?;
            return broken(&error.map_or("the tab has gone there instead".into(), |error| error.text));
        }
        let Some(response) = tab.take_held_response() else { continue };
        let is_ours = response.frame == tab.page.frames.read().top_id;
        if is_ours && !matches!(response.status, Some(Ok(300..400))) {
            is_on_its_way.set(false);
            let name =
                given_name(response.header("content-disposition")).unwrap_or_else(|| name_in(&response.request.url));
            return Ok(saved_file(&name, response.header("content-type"), pass_response(tab, &response, sink).await?));
        }
        // A redirect to a site that is closed would end on the browser's error page, in place of the tab's page.
        let next = Url::parse(&response.request.url).and_then(|from| from.join(response.header("location")));
        if let Some(next) = next.ok().filter(|_| is_ours)
            && let Err(error) = call.permit_site(next.as_str()).await
        {
            drop(tab.send(|page| page.abort(&response.token, false)));
            return Err(error);
        }
        tab.let_through(&response);
    }
}
