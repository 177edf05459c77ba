//! `download`. The response is taken on its way into the tab, so it is never one of the person's own downloads, and
//! nothing lands in their download folder.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Modifiers, Reason, Result,
    act::{self, Button, Downloaded, MAX_TRANSFER_BYTES, too_large},
    report::Acted,
    text,
};
use bsk_wire::CHUNK_BYTES;
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::{Action, act, aim::Purpose};
use crate::{
    call::Call,
    chrome::failed,
    dispatch::Run,
    locate::{Element, attempt, label},
    page::frames::{Channel, World},
    probe,
    tab::Tab,
};

const SAME_TAB: &str = include_str!("../../page/same-tab.js");
/// How long the page may do nothing at all before the click is taken to have started no download.
const IDLE_MS: u64 = 10_000;
const NAME_MS: u64 = 2000;

/// A response that is held back.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    #[serde(skip)]
    channel: Channel,
    request_id: String,
    frame_id: String,
    request: Request,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Debug, Clone, Deserialize)]
struct Request {
    url: String,
}

#[derive(Debug, Clone, Deserialize)]
struct Header {
    name: String,
    value: String,
}

/// A download that the page asked for by script or by a link's `download` attribute.
#[derive(Deserialize)]
struct Asked {
    name: String,
    /// Present when the page made the file itself.
    size: Option<u64>,
}

impl Paused {
    pub fn parse(channel: Channel, json: &str) -> serde_json::Result<Paused> {
        serde_json::from_str(json).map(|paused| Paused { channel, ..paused })
    }

    fn header(&self, name: &str) -> &str {
        self.response_headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name))
            .map_or("", |header| &header.value)
    }

    /// `is_navigation` is false for a link with `download`, and `is_ours` for a frame that has nothing to do with the click.
    fn is_file(&self, is_navigation: bool, is_ours: bool) -> bool {
        let is_page =
            self.header("content-type").to_ascii_lowercase().contains("html") || self.response_status_code != Some(200);
        let is_redirect = self.response_status_code.is_some_and(|status| (300..400).contains(&status));
        let is_attachment = self.header("content-disposition").trim().to_ascii_lowercase().starts_with("attachment");
        !is_redirect && (is_attachment || (is_ours && (!is_navigation || !is_page)))
    }

    fn given_name(&self) -> Option<String> {
        let parameter = |wanted: &str| {
            let header = self.header("content-disposition");
            let value = &header[header.to_ascii_lowercase().find(wanted)? + wanted.len()..];
            value.strip_prefix('"').map_or(value.split(';').next(), |quoted| quoted.split('"').next())
        };
        parameter("filename*=").and_then(|value| value.rsplit('\'').next()).or(parameter("filename=")).map(unescape)
    }
}

fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(base64).map_err(|error| failed("the file's bytes", &error.to_string()))
}

impl Tab<'_> {
    /// Passes a DevTools stream on to the caller, and gives its size.
    pub async fn pass_stream(&self, channel: &Channel, handle: &str) -> Result<u64> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Piece {
            #[serde(default)]
            base64_encoded: bool,
            data: String,
            eof: bool,
        }
        self.on_end(channel, "IO.close", json!({ "handle": handle }));
        let read = || self.send_to::<Piece>(channel, "IO.read", json!({ "handle": handle, "size": CHUNK_BYTES }));
        let (mut size, mut next) = (0, read());
        loop {
            let piece = next.await?;
            next = read();
            let bytes = if piece.base64_encoded { decode(&piece.data)? } else { piece.data.into_bytes() };
            size += bytes.len() as u64;
            if size > MAX_TRANSFER_BYTES {
                return Err(too_large());
            }
            self.call.send_bytes(&bytes).await?;
            if piece.eof {
                return Ok(size);
            }
        }
    }

    async fn pass_response(&self, paused: &Paused) -> Result<u64> {
        #[derive(Deserialize)]
        struct Taken {
            stream: String,
        }
        let (channel, id) = (&paused.channel, &paused.request_id);
        self.on_end(channel, "Fetch.failRequest", json!({ "requestId": id, "errorReason": "Aborted" }));
        let broken =
            |why: String| Reason::DownloadFailed.error(format!("the download failed: {why}")).retry("try again");
        if let Some(why) = paused
            .response_error_reason
            .clone()
            .or(paused.response_status_code.filter(|status| *status >= 400).map(|status| format!("HTTP {status}")))
        {
            return Err(broken(why));
        }
        let length = paused
            .header("content-length")
            .parse::<u64>()
            .ok()
            .filter(|_| paused.header("content-encoding").is_empty());
        if length > Some(MAX_TRANSFER_BYTES) {
            return Err(too_large());
        }
        let Taken { stream } =
            self.send_to(channel, "Fetch.takeResponseBodyAsStream", json!({ "requestId": id })).await?;
        let size = self.pass_stream(channel, &stream).await?;
        length
            .filter(|length| *length != size)
            .map_or(Ok(size), |length| Err(broken(format!("it ended after {size} of {length} bytes"))))
    }

    async fn pass_blob(&self, world: &World, size: u64) -> Result<u64> {
        if size > MAX_TRANSFER_BYTES {
            return Err(too_large());
        }
        for start in (0..size).step_by(CHUNK_BYTES) {
            let base64: String = self.probe(world, "readDownload", json!([start, CHUNK_BYTES])).await?;
            self.call.send_bytes(&decode(&base64)?).await?;
        }
        Ok(size)
    }

    /// From here until the action ends, responses are held back and new tabs are not opened.
    async fn intercept(&self, world: &World) -> Result<()> {
        self.page.borrow_mut().paused = Some(Vec::new());
        let channels = self.page.borrow().frames.channels();
        for channel in channels {
            self.on_end(&channel, "Fetch.disable", json!({}));
            drop(self.send_raw(
                &channel,
                "Fetch.enable",
                json!({ "patterns": [{ "resourceType": "Document", "requestStage": "Response" }] }),
            ));
        }
        let ms = self.deadline.saturating_sub(self.now());
        self.on_end(&world.channel, "Runtime.evaluate", probe::invocation(world, "endDownload", &json!([])));
        self.poke(world, "beginDownload", json!([ms])).await?;
        let page_world = self.page_world(&world.frame).await?;
        let script = |expression: String| json!({ "expression": expression, "uniqueContextId": page_world.unique_id });
        self.on_end(&world.channel, "Runtime.evaluate", script("window.open.restore?.()".into()));
        self.send_raw(&world.channel, "Runtime.evaluate", script(SAME_TAB.replace("MILLISECONDS", &ms.to_string())))
            .await
            .map(drop)
    }
}

impl Action<'_> {
    /// Waits for the file that the click started, and passes it on. Gives its name and size.
    async fn take_file(&self, world: &World) -> Result<Option<(String, u64)>> {
        let tab = &self.tab;
        let mut asked = std::pin::pin!(tab.probe::<Option<Asked>>(world, "caughtDownload", json!([])).fuse());
        let (mut asked_name, mut requests) = (None, self.begin().requests);
        loop {
            let held = || {
                let paused = tab.page.borrow_mut().paused.as_mut().and_then(Vec::pop);
                paused.map(|paused| Ok(Err(paused))).or_else(|| tab.check().err().map(Err))
            };
            let next = tab.engine.race(
                tab.deadline.min(tab.now() + IDLE_MS),
                asked.as_mut().map(|asked| Ok(Ok(asked.ok().flatten()))),
                held,
            );
            match next.await.transpose()? {
                Some(Ok(Some(Asked { name, size: Some(size) }))) => {
                    return Ok(Some((name, tab.pass_blob(world, size).await?)));
                }
                Some(Ok(asked)) => asked_name = asked.map(|asked| asked.name),
                Some(Err(paused)) => {
                    let frames = tab.page.borrow().frames.lineage(&world.frame);
                    let is_navigation = tab
                        .page
                        .borrow()
                        .frames
                        .get(&paused.frame_id)
                        .is_some_and(|frame| frame.pending_until() == Some(u64::MAX));
                    if paused.is_file(is_navigation && asked_name.is_none(), frames.contains(&paused.frame_id)) {
                        // The response may have overtaken the page's word of the name.
                        if !is_navigation && asked_name.is_none() && paused.given_name().is_none() {
                            let late = tab.engine.within(NAME_MS, asked.as_mut()).await;
                            asked_name = late.and_then(Result::ok).flatten().map(|asked| asked.name);
                        }
                        let from_url = || paused.request.url.split(['?', '#']).next()?.rsplit('/').next().map(unescape);
                        let name = paused.given_name().or(asked_name.filter(|name| !name.is_empty())).or_else(from_url);
                        return Ok(Some((name.unwrap_or_default(), tab.pass_response(&paused).await?)));
                    }
                    drop(tab.send_raw(
                        &paused.channel,
                        "Fetch.continueRequest",
                        json!({ "requestId": paused.request_id }),
                    ));
                }
                None if tab.now() >= tab.deadline => return Err(tab.call.timed_out("a download to start")),
                None => {
                    let logs = &tab.page.borrow().logs;
                    let is_idle = logs.awaited_since(self.begin().requests) == 0 && logs.started == requests;
                    if is_idle && asked_name.is_none() {
                        return Ok(None);
                    }
                    requests = logs.started;
                }
            }
        }
    }
}

impl Run for act::Download {
    async fn run(self, call: &Call) -> Result<Acted<Downloaded>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let click = async |element: &Element, aimed| {
                action.tab.intercept(&element.world).await?;
                attempt!(action.click(&aimed, Button::Left, 1, Modifiers::default()).await);
                Ok(Ok(element.world.clone()))
            };
            let taken =
                async { action.take_file(&action.on(&target, Purpose::Pointer, None, click).await?).await }.await;
            action.tab.page.borrow_mut().paused = None;
            let Some((name, byte_size)) = taken? else {
                let message = format!("{} was clicked, but no file came", label(&target));
                return Err(Reason::NoDownload.error(message).hint("observe the page; it may ask for something first"));
            };
            Ok(Downloaded { path: String::new(), file_name: text::clip(&name, 200).into(), byte_size })
        })
        .await
    }
}
