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

pub struct Capture {
    services: Rc<Services>,
    latest: Watched<Option<Rc<Shot>>>,
}

struct Shot {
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
        Capture { services, latest: Watched::default() }
    }

    pub fn start(&self, tab: TabId) -> Result<()> {
        if matches!(self.state(), Some(State::Running { .. })) {
            return Err(Error::invalid("a capture is running", "cancel it first"));
        }
        let (services, (transfer, outcome, preview)) = (self.services.clone(), Default::default());
        let shot = Rc::new(Shot { tab, progress: Progress::new(services.runtime.clone()), transfer, outcome, preview });
        shot.progress.start(timings::PERSONS_CAPTURE);
        self.latest.set(Some(shot.clone()));
        self.services.runtime.spawn(async move {
            let taken = take(&services, &shot).await;
            services.runtime.decide(|policy, _| policy.end_capture());
            shot.outcome.set(Some(taken.clone().map(|(picture, info)| (picture, info.title))));
            if let Ok((_, info)) = taken {
                let preview =
                    services.runtime.tabs.create("preview.html", info.window_id, Some(info.index + 1), true).await;
                shot.preview.set(preview.ok().map(|tab| tab.id));
            }
        });
        Ok(())
    }

    pub fn state(&self) -> Option<State> {
        let shot = self.latest.get()?;
        match &*shot.outcome.read() {
            None => Some(State::Running { percent: shot.transfer.percent.get() }),
            Some(Err(error)) if error.code() != Code::Cancelled => {
                Some(State::Failed { reason: error.reason_text().into(), message: error.to_string() })
            }
            Some(_) => None,
        }
    }

    /// Whether a capture is running, or its picture is being shown.
    pub fn is_in_use(&self) -> bool {
        self.latest.get().is_some_and(|shot| shot.outcome.read().is_none() || shot.preview.get().is_some())
    }

    /// With a tab, only a capture of that one.
    pub fn cancel(&self, tab: Option<TabId>) {
        self.latest.get().filter(|shot| tab.is_none_or(|tab| tab == shot.tab)).inspect(|shot| shot.progress.cancel());
    }

    pub fn on_tab_closed(&self, tab: TabId) {
        self.latest.write().take_if(|shot| shot.preview.get() == Some(tab));
    }

    pub fn read(&self, start: usize) -> Result<Piece> {
        let taken = self.latest.get().and_then(|shot| Some((shot.outcome.get()?.ok()?, shot)));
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
