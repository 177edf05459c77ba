//! `download`. The response is taken on its way into the tab, so it is never one of the person's own downloads, and
//! nothing lands in their download folder.

use bsk_api::{
    Reason, Result, Target,
    act::{self, Downloaded},
    report::Acted,
};
use bsk_driver::{
    BoxKind, BoxState, BrowserBox, DocumentId, NEVER,
    probe::{BeginDownload, EmbeddedAddress, EndDownload, Purpose},
};

use super::deliveries::Deliveries;
use crate::{
    action::{
        Action, act,
        resolve::{self, label},
    },
    commands::{
        Run,
        fetch::{Sink, address_in, fetch, own_address},
    },
    page::{Happening, Tab, survey::Element},
    runtime::timings,
    session::Call,
};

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

/// The address of the file, unless a click has to bring it.
async fn source(tab: &Tab, target: Option<&Target>) -> Result<Option<(DocumentId, String)>> {
    let Some(target) = target else { return Ok(Some((tab.top_document().await?, own_address(tab)?))) };
    if let Some(url) = address_in(target, tab) {
        return Ok(Some((tab.top_document().await?, url?)));
    }
    let Element { document, handle } = resolve::element(tab, target).await?;
    Ok(tab.ask(&document, EmbeddedAddress { handle }).await?.map(|url| (document, url)))
}

async fn by_click(action: &Action<'_>, target: &Target, takes_all: bool) -> Result<Downloaded> {
    let click = async |element: &Element, aimed| {
        intercept(&action.tab, &element.document).await?;
        action.plain_click(&aimed).await.map(|_| element.document.clone())
    };
    let mut deliveries = Deliveries::new(action, action.on(target, Purpose::Pointer, None, click).await?);
    let (tab, mut first) = (&action.tab, deliveries.next(NEVER).await?);
    // A page that has chosen a file, and has not begun to write, may be fetching its content.
    let is_picked = tab
        .page
        .acting
        .read()
        .happenings
        .contains(&Happening::Box(BrowserBox::of(BoxKind::SavePicker), BoxState::Opened));
    let is_fetching = || tab.page.requests.read().is_loading_since(action.begin().requests);
    let mut may_write = is_picked && !tab.page.requests.read().is_idle(tab.now());
    while first.is_none() && may_write && tab.progress.left() > 0 {
        may_write = is_fetching();
        first = deliveries.next(tab.now() + timings::FILE_WRITING).await?;
    }
    let Some(first) = first else {
        tab.review_boxes().await;
        tab.check_unblocked()?;
        if tab.progress.left() == 0 && is_fetching() {
            return Err(tab.progress.timed_out("a download to start"));
        }
        let why = if is_picked { ": the page asked where to save one, and then wrote nothing" } else { "" };
        let message = format!("{} was clicked, but no file came{why}", label(target));
        return Err(Reason::NoDownload.error(message).hint("observe the page; it may ask for something first"));
    };
    Ok(Downloaded { first: deliveries.pass_on(&first).await?, more: deliveries.rest(takes_all).await })
}

impl Run for act::Download {
    async fn run(self, call: &Call) -> Result<Acted<Downloaded>> {
        let target = self.action.on.optional()?;
        act(call, &self.action.flags, target.as_ref(), async |action| {
            match source(&action.tab, target.as_ref()).await? {
                Some((document, url)) => Ok(Downloaded {
                    first: fetch(call, &action.tab, &document, &url, Sink::Caller(call)).await?,
                    more: Vec::new(),
                }),
                None => by_click(action, &self.action.on.required()?, self.takes_all).await,
            }
        })
        .await
    }
}
