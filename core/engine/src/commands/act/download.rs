//! `download`. The response is taken on its way into the tab, so it is never one of the person's own downloads, and
//! nothing lands in their download folder.

use bsk_api::{
    Reason, Result, Target,
    act::{self, Downloaded},
    report::Acted,
    text,
};
use bsk_driver::{
    DocumentId, Held,
    probe::{BeginDownload, CaughtDownload, EmbeddedAddress, EndDownload, PageDownload, Purpose},
};
use futures_util::FutureExt;

use crate::{
    action::{
        Action, act,
        resolve::{self, label},
    },
    commands::{
        Run,
        fetch::{Fetched, Sink, address_in, fetch, given_name, name_in, own_address, pass_blob, pass_response},
    },
    page::{Tab, frames::Pending, survey::Element},
    runtime::timings,
    session::Call,
};

/// `is_navigation` is false for a link with `download`, and `is_ours` for a frame that has nothing to do with the click.
fn is_file(response: &Held, is_navigation: bool, is_ours: bool) -> bool {
    let is_page =
        response.header("content-type").to_ascii_lowercase().contains("html") || response.status != Some(Ok(200));
    let is_attachment = response.header("content-disposition").trim().to_ascii_lowercase().starts_with("attachment");
    !matches!(response.status, Some(Ok(300..400))) && (is_attachment || (is_ours && (!is_navigation || !is_page)))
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

/// Waits for the file that the click started, and passes it on.
async fn take_file(action: &Action<'_>, document: &DocumentId) -> Result<Option<Fetched>> {
    let (tab, page, first, what) = (&action.tab, &action.tab.page, action.begin().requests, "a download to start");
    let mut caught = tab.ask(document, CaughtDownload {}).map(|caught| caught.ok().flatten()).fuse();
    let (mut asked_name, mut requests) = (None, first);
    loop {
        let is_held = || tab.has_held_response().then_some(None);
        match tab.race(what, tab.now() + timings::DOWNLOAD_IDLE, (&mut caught).map(Ok), is_held).await? {
            Some(Some(PageDownload { name, size: Some(size) })) => {
                return Ok(Some(Fetched {
                    name,
                    size: pass_blob(tab, document, size, Sink::Caller(action.call)).await?,
                }));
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
        let given = given_name(response.header("content-disposition"));
        // The response may have overtaken the page's word of the name.
        if !is_navigation && asked_name.is_none() && given.is_none() {
            asked_name =
                tab.runtime().clock.within(timings::DOWNLOAD_NAME, caught).await.flatten().map(|asked| asked.name);
        }
        let name = given.or(asked_name.filter(|name| !name.is_empty())).unwrap_or_else(|| name_in(&response.url));
        return Ok(Some(Fetched { name, size: pass_response(tab, &response, Sink::Caller(action.call)).await? }));
    }
}

/// The address of the file, unless a click has to bring it.
async fn source(tab: &Tab, target: Option<&Target>) -> Result<Option<(DocumentId, String)>> {
    let Some(target) = target else { return Ok(Some((tab.top_document().await?, own_address(tab)?))) };
    if let Some(url) = address_in(target, tab) {
        return Ok(Some((tab.top_document().await?, url?)));
    }
    let Element { document, handle } = resolve::element(tab, target).await?;
    Ok(tab.ask(&document, EmbeddedAddress { handle }).await?.map(|url| (document, url)))
}

async fn by_click(action: &Action<'_>, target: &Target) -> Result<Fetched> {
    let click = async |element: &Element, aimed| {
        intercept(&action.tab, &element.document).await?;
        action.plain_click(&aimed).await.map(|_| element.document.clone())
    };
    let document = action.on(target, Purpose::Pointer, None, click).await?;
    take_file(action, &document).await?.ok_or_else(|| {
        let message = format!("{} was clicked, but no file came", label(target));
        Reason::NoDownload.error(message).hint("observe the page; it may ask for something first")
    })
}

impl Run for act::Download {
    async fn run(self, call: &Call) -> Result<Acted<Downloaded>> {
        let target = self.action.on.optional()?;
        act(call, &self.action.flags, target.as_ref(), async |action| {
            let Fetched { name, size } = match source(&action.tab, target.as_ref()).await? {
                Some((document, url)) => fetch(call, &action.tab, &document, &url, Sink::Caller(call)).await?,
                None => by_click(action, &self.action.on.required()?).await?,
            };
            Ok(Downloaded { path: String::new(), file_name: text::clip(&name, 200).into(), byte_size: size })
        })
        .await
    }
}
