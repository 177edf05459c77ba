//! Taking the files that a click delivers: blobs that the page makes, responses, and links with `download`.

use std::collections::VecDeque;

use bsk_api::{Result, act::SavedFile, text};
use bsk_dom::mask;
use bsk_driver::{
    DocumentId, Held, NEVER, Reply,
    probe::{CaughtDownload, PageDownload},
};
use futures_util::{
    FutureExt,
    future::{Fuse, FusedFuture},
};

use crate::{
    action::Action,
    commands::fetch::{Sink, fetch, given_name, name_in, pass_blob, pass_response, saved_file},
    page::frames::Pending,
    runtime::timings,
};

/// The most of one click that are saved.
const MAX_FILES: usize = 100;

/// `is_navigation` is false for a link with `download`, and `is_ours` for a frame that has nothing to do with the click.
fn is_file(response: &Held, is_navigation: bool, is_ours: bool) -> bool {
    let is_page =
        response.header("content-type").to_ascii_lowercase().contains("html") || response.status != Some(Ok(200));
    let is_attachment = response.header("content-disposition").trim().to_ascii_lowercase().starts_with("attachment");
    !matches!(response.status, Some(Ok(300..400))) && (is_attachment || (is_ours && (!is_navigation || !is_page)))
}

/// Gives them in the order in which they come.
pub struct Deliveries<'a> {
    action: &'a Action<'a>,
    document: DocumentId,
    /// The page's word of its next download.
    caught: Fuse<Reply<Option<PageDownload>>>,
    /// The links with `download` whose responses have not come yet.
    asked: Vec<PageDownload>,
    /// Those that were not followed. They are fetched last.
    held_back: VecDeque<PageDownload>,
    /// No more are listened for.
    is_closed: bool,
}

pub enum Delivery {
    Blob(PageDownload),
    Link(PageDownload),
    /// With its name.
    Response(Box<Held>, String),
}

impl<'a> Deliveries<'a> {
    pub fn new(action: &'a Action<'a>, document: DocumentId) -> Self {
        Deliveries {
            action,
            document,
            caught: Fuse::terminated(),
            asked: Vec::new(),
            held_back: VecDeque::new(),
            is_closed: false,
        }
    }

    /// Gives none at `until`, or when something else has come of the click that the agent must see to.
    pub async fn next(&mut self, until: u64) -> Result<Option<Delivery>> {
        let (tab, mut listens) = (&self.action.tab, true);
        loop {
            if self.caught.is_terminated() && listens {
                self.caught = tab.ask(&self.document, CaughtDownload {}).fuse();
            }
            let until = if self.asked.is_empty() { until } else { NEVER };
            let is_other = || (tab.has_held_response() || (until == NEVER && tab.page.has_met_box())).then_some(None);
            let word = (&mut self.caught).map(|caught| Ok(Some(caught.ok().flatten())));
            match tab.race("a download to start", until, word, is_other).await? {
                Some(Some(Some(blob @ PageDownload { size: Some(_), .. }))) => return Ok(Some(Delivery::Blob(blob))),
                Some(Some(Some(link))) if link.is_held_back => self.held_back.push_back(link),
                Some(Some(Some(link))) => self.asked.push(link),
                // Its document has gone, and the next one may still lead to the file.
                Some(Some(None)) => listens = false,
                _ => {
                    let Some(response) = tab.take_held_response() else { return Ok(None) };
                    match self.name_of(&response).await {
                        Some(name) => return Ok(Some(Delivery::Response(response.into(), name))),
                        None => tab.let_through(&response),
                    }
                }
            }
        }
    }

    /// None if it is no file.
    async fn name_of(&mut self, response: &Held) -> Option<String> {
        let (tab, frames) = (&self.action.tab, &self.action.tab.page.frames);
        let is_ours = frames.read().lineage(&self.document.frame).contains(&response.frame);
        let is_navigation = frames.read().get(&response.frame).is_some_and(|own| own.pending == Some(Pending::Started));
        if !is_file(response, is_navigation && self.asked.is_empty(), is_ours) {
            return None;
        }
        // The response may have overtaken the page's word of the name.
        if !is_navigation && self.asked.is_empty() && is_ours {
            let word = tab.runtime().clock.within(timings::DOWNLOAD_NAME, &mut self.caught).await;
            self.asked.extend(word.and_then(Result::ok).flatten().filter(|word| word.size.is_none()));
        }
        let index = self.asked.iter().position(|link| link.url == response.request.url).unwrap_or(0);
        let asked = (index < self.asked.len()).then(|| self.asked.remove(index).name).filter(|name| !name.is_empty());
        Some(
            given_name(response.header("content-disposition"))
                .or(asked)
                .unwrap_or_else(|| name_in(&response.request.url)),
        )
    }

    pub async fn pass_on(&self, delivery: &Delivery) -> Result<SavedFile> {
        let (tab, sink) = (&self.action.tab, Sink::Caller(self.action.call));
        match delivery {
            Delivery::Blob(PageDownload { name, size, mime_type, .. }) => {
                Ok(saved_file(name, mime_type, pass_blob(tab, &self.document, size.unwrap_or(0), sink).await?))
            }
            Delivery::Link(PageDownload { name, url, .. }) => {
                let file = fetch(self.action.call, tab, &self.document, url, sink).await?;
                let has_own_name = name.is_empty() || file.file_name != text::clip_file_name(&name_in(url));
                Ok(if has_own_name { file } else { saved_file(name, &file.mime_type, file.byte_size) })
            }
            Delivery::Response(response, name) => {
                let size = pass_response(tab, response, sink).await;
                self.end(response);
                Ok(saved_file(name, response.header("content-type"), size?))
            }
        }
    }

    /// Until the navigation of a response has ended, the page answers nothing.
    fn end(&self, response: &Held) {
        let tab = &self.action.tab;
        tab.page.acting.write().taken.push(response.request.url.clone());
        drop(tab.send(|page| page.abort(&response.token, false)));
    }

    async fn further(&mut self) -> Option<Delivery> {
        let tab = &self.action.tab;
        if !self.is_closed {
            if let Ok(Some(delivery)) = self.next(tab.now() + timings::NEXT_DOWNLOAD).await {
                return Some(delivery);
            }
            self.is_closed = true;
            tab.undo().await;
        }
        self.held_back.pop_front().map(Delivery::Link)
    }

    /// A caller that does not take them, or a file that fails, leaves the rest to be named.
    pub async fn rest(&mut self, mut is_taken: bool) -> Vec<SavedFile> {
        let (action, mut saved) = (self.action, Vec::new());
        while let Some(delivery) = self.further().await {
            let name = text::quote(&match &delivery {
                Delivery::Link(PageDownload { url, .. }) => text::clip(&mask::url(url), 200).into(),
                Delivery::Blob(PageDownload { name, .. }) | Delivery::Response(_, name) => text::clip_file_name(name),
            });
            is_taken &= saved.len() + 1 < MAX_FILES;
            match if is_taken { self.pass_on(&delivery).await.map(Some) } else { Ok(None) } {
                Ok(Some(file)) => saved.push(file),
                Ok(None) => {
                    if let Delivery::Response(response, _) = &delivery {
                        self.end(response);
                    }
                    action.call.notify(format!("the click also delivered {name}, which was not saved"));
                }
                Err(error) => {
                    is_taken = false;
                    action.call.notify(format!("the click also delivered {name}, which was not saved: {error}"));
                }
            }
        }
        saved
    }
}
