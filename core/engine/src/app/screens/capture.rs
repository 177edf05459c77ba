//! The long screenshot that the person starts in the popup. It needs no daemon and no session.

use std::rc::Rc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Code, Error, Reason, Result, TabId,
    capture::{Extent, Picture},
};
use bsk_driver::Watched;
use bsk_policy::browser;
use serde::Serialize;

use crate::{
    commands::capture::capture_long,
    page::Tab,
    runtime::{Progress, Transfer, timings},
    session::Services,
};

const PIECE_BYTES: usize = 2 << 20;
/// Each may take 64 MiB.
const MAX_KEPT: usize = 5;

pub struct Capture {
    services: Rc<Services>,
    /// The latest, last, and those before it that are still being shown.
    shots: Watched<Vec<Rc<Shot>>>,
}

struct Shot {
    number: u64,
    /// A failure is told only on this page.
    url: String,
    tab: TabId,
    progress: Progress,
    transfer: Transfer,
    /// With the page's title.
    outcome: Watched<Option<Result<(Picture, String)>>>,
    /// The picture is kept for as long as this tab shows it.
    preview: Watched<Option<TabId>>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    Running { percent: u64 },
    Failed { reason: String, message: String },
}

#[derive(Serialize)]
pub struct Piece {
    base64: String,
    size: usize,
    width: u32,
    height: u32,
    title: String,
}

impl Capture {
    pub fn new(services: Rc<Services>) -> Capture {
        Capture { services, shots: Watched::default() }
    }

    fn latest(&self) -> Option<Rc<Shot>> {
        self.shots.read().last().cloned()
    }

    pub async fn start(&self, tab: TabId) -> Result<()> {
        let url = self.services.runtime.tabs.get(tab).await?.url;
        if self.latest().is_some_and(|shot| shot.outcome.read().is_none()) {
            return Err(Error::invalid("a capture is running", "cancel it first"));
        }
        let (services, (transfer, outcome, preview)) = (self.services.clone(), Default::default());
        let (number, progress) = (services.runtime.clock.date(), Progress::new(services.runtime.clone()));
        let shot = Rc::new(Shot { number, url, tab, progress, transfer, outcome, preview });
        shot.progress.start(timings::PERSONS_CAPTURE);
        let shown = self.shots.get().into_iter().filter(|earlier| earlier.preview.get().is_some());
        let mut shots = Vec::from_iter(shown.chain([shot.clone()]));
        self.shots.set(shots.split_off(shots.len().saturating_sub(MAX_KEPT)));
        self.services.runtime.spawn(async move {
            let taken = take(&services, &shot).await;
            services.runtime.decide(|policy, _| policy.end_capture());
            shot.outcome.set(Some(taken.clone().map(|(picture, info)| (picture, info.title))));
            if let Ok((_, info)) = taken {
                let page = format!("preview.html#{number}");
                let preview = services.runtime.tabs.create(&page, info.window_id, Some(info.index + 1), true).await;
                shot.preview.set(preview.ok().map(|tab| tab.id));
            }
        });
        Ok(())
    }

    /// As the popup shows it over the page with this URL.
    pub fn state(&self, url: &str) -> Option<State> {
        let shot = self.latest()?;
        match &*shot.outcome.read() {
            None => Some(State::Running { percent: shot.transfer.percent.get() }),
            Some(Err(error)) if error.code() != Code::Cancelled && shot.url == url => {
                Some(State::Failed { reason: error.reason_text().into(), message: error.to_string() })
            }
            Some(_) => None,
        }
    }

    /// Whether a capture is running, or its picture is being shown.
    pub fn is_in_use(&self) -> bool {
        self.shots.read().iter().any(|shot| shot.outcome.read().is_none() || shot.preview.get().is_some())
    }

    /// With a tab, only a capture of that one.
    pub fn cancel(&self, tab: Option<TabId>) {
        self.latest().filter(|shot| tab.is_none_or(|tab| tab == shot.tab)).inspect(|shot| shot.progress.cancel());
    }

    pub fn on_tab_closed(&self, tab: TabId) {
        self.shots.write().retain(|shot| shot.preview.get() != Some(tab));
    }

    pub fn read(&self, number: u64, start: usize) -> Result<Piece> {
        let shot = self.shots.get().into_iter().find(|shot| shot.number == number);
        let taken = shot.and_then(|shot| Some((shot.outcome.get()?.ok()?, shot)));
        let ((Picture { width, height, head, .. }, title), shot) =
            taken.ok_or_else(|| Reason::NoCapture.error("there is no picture"))?;
        let bytes = &mut *shot.transfer.kept.borrow_mut();
        bytes.iter_mut().zip(head).for_each(|(byte, real)| *byte = real);
        let piece = bytes.get(start..).and_then(|rest| rest.chunks(PIECE_BYTES).next()).unwrap_or_default();
        Ok(Piece { base64: BASE64_STANDARD.encode(piece), size: bytes.len(), width, height, title })
    }
}

async fn take(Services { runtime, pages, .. }: &Services, shot: &Shot) -> Result<(Picture, browser::Tab)> {
    let info = runtime.tabs.get(shot.tab).await?;
    runtime.decide(|policy, _| policy.begin_capture(shot.tab))?;
    let tab = Tab::new(pages, &shot.progress, shot.tab, Rc::default())?;
    tab.attach().await?;
    Ok((capture_long(&tab, &shot.transfer, None, Extent::Follow).await?, info))
}
