//! What has happened in a page that the agent must hear of: in an action's report, or else as a notice.

use bsk_api::{
    report::{Dialog, download_line},
    text::{self, count},
};
use bsk_dom::mask;
use bsk_driver::{BoxKind, BoxState, BrowserBox};

use super::{Happening, Page};

#[derive(Default)]
pub struct News {
    pub boxes: Vec<Dialog>,
    pub downloads: Vec<String>,
    pub notes: Vec<String>,
}

impl News {
    pub fn into_lines(self) -> impl Iterator<Item = String> {
        let boxes = self.boxes.into_iter().map(|each| each.text());
        boxes.chain(self.downloads.into_iter().map(|name| download_line(&name))).chain(self.notes)
    }
}

impl Page {
    /// A box that was announced counts only if it is open now.
    pub fn take_news(&self) -> News {
        let (untold, open, mut news) =
            (std::mem::take(&mut self.acting.write().untold), self.boxes.read().open(), News::default());
        let was_prevented = |own: &BrowserBox| untold.contains(&Happening::Box(own.clone(), BoxState::Prevented));
        for happening in &untold {
            match happening {
                Happening::Box(own, BoxState::Opened) if open.contains(own) => news.boxes.push(own.as_dialog(true)),
                Happening::Box(own, BoxState::Prevented) if !open.contains(own) => {
                    news.boxes.push(own.as_dialog(false))
                }
                Happening::Box(own @ BrowserBox { kind: BoxKind::AppLink, detail }, _) if !was_prevented(own) => {
                    news.notes.push(format!("the browser may have handed {} to another program", text::quote(detail)));
                }
                Happening::Copied(length) => news.notes.push(format!(
                    "the page copied {} to the session's clipboard; `bsk press Ctrl+V` pastes that",
                    count(*length, "character")
                )),
                Happening::Download(name) => news.downloads.push(name.clone()),
                Happening::NoPage(url) => news.notes.push(format!(
                    "a new tab for {} showed no page; if that is a file, it is in the person's Downloads folder",
                    text::word(&text::clip(&mask::url(url), 200))
                )),
                _ => {}
            }
        }
        news
    }
}
