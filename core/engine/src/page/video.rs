//! A session's video while it is recorded.
//!
//! The browser's recording ends with the attachment. So a video is a series of takes, and what the browser has made of each
//! is moved to the spool every few seconds. An empty piece starts a take.

use std::{collections::BTreeSet, rc::Rc};

use bsk_api::{Result, SessionId, TabId};
use bsk_driver::{Area, Token};
use bsk_policy::Purpose;
use bsk_wire::CHUNK_BYTES;
use serde::{Deserialize, Serialize};

use super::{Pages, Tab, attach::Attachment};
use crate::runtime::timings;

const MAX_BYTES: u64 = 512 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Video {
    pub pieces: u32,
    /// So many were there when the page was last seen to show nothing that the agent may not see.
    pub vetted: u32,
    bytes: u64,
    /// The tab and the stream of the running take.
    take: Option<(TabId, String)>,
    pub gaps: BTreeSet<Gap>,
}

/// Why a part is missing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    Person,
    Closed,
    Lost,
    Full,
}

impl Video {
    pub fn tab(&self) -> Option<TabId> {
        self.take.as_ref().map(|(tab, _)| *tab)
    }
}

impl Pages {
    pub fn video(&self, session: SessionId) -> Option<Video> {
        self.videos.read().get(&session).cloned()
    }

    pub fn is_filming(&self) -> bool {
        self.videos.read().values().any(|video| video.take.is_some())
    }

    fn save_videos(&self) {
        drop(self.runtime.store(Area::Memory, "videos", &*self.videos.read()));
    }

    pub fn change_video(&self, session: SessionId, change: impl FnOnce(&mut Video)) {
        self.videos.write().get_mut(&session).map(change);
        self.save_videos();
    }

    /// Why this tab may not be filmed now, if it may not.
    fn gap_in(&self, session: SessionId, tab: TabId) -> Option<Gap> {
        let (policy, Some(page)) = (self.runtime.policy(), self.find(tab)) else { return Some(Gap::Lost) };
        match () {
            () if self.videos.read().get(&session).is_some_and(|video| video.gaps.contains(&Gap::Full)) => {
                Some(Gap::Full)
            }
            () if policy.is_with_person(tab) || policy.check_not_paused(session).is_err() => Some(Gap::Person),
            () if page.attachment.get() != Attachment::Attached => Some(Gap::Lost),
            () if page.notes.read().sealed || policy.grant(session, tab, &page.url(), Purpose::Work).is_err() => {
                Some(Gap::Closed)
            }
            () => None,
        }
    }

    /// Films this tab from now on, unless it may not be filmed. A session without a video gets one.
    pub async fn film(self: &Rc<Self>, session: SessionId, tab: &Tab) -> Result<()> {
        if self.video(session).and_then(|video| video.tab()) == Some(tab.id) {
            return Ok(());
        }
        self.end_take(session, None).await;
        let _turn = self.filming.lock().await;
        let gap = self.gap_in(session, tab.id);
        let stream = if gap.is_none() { Some(tab.send(|page| page.start_video()).await?) } else { None };
        self.videos.write().entry(session).or_default().gaps.extend(gap);
        if let Some(Token(stream)) = stream {
            self.change_video(session, |video| video.take = Some((tab.id, stream)));
            self.add_piece(session, &[]).await;
            self.watch_take(session);
        }
        Ok(())
    }

    pub fn watch_take(self: &Rc<Self>, session: SessionId) {
        let (pages, Some(take)) = (self.clone(), self.video(session).and_then(|video| video.take)) else { return };
        self.runtime.replan.set(true);
        self.runtime.spawn(async move {
            let is_running =
                || pages.videos.read().get(&session).is_some_and(|video| video.take.as_ref() == Some(&take));
            while is_running() {
                pages
                    .runtime
                    .wait(timings::VIDEO_PIECE, || !is_running() || pages.gap_in(session, take.0).is_some())
                    .await;
                match pages.gap_in(session, take.0) {
                    _ if !is_running() => {}
                    Some(gap) => pages.end_take(session, Some(gap)).await,
                    None => pages.catch_up(session).await,
                }
            }
        });
    }

    async fn add_piece(&self, session: SessionId, bytes: &[u8]) {
        let Some(Video { pieces, .. }) = self.video(session) else { return };
        let is_kept = self.runtime.spool.put(&session.to_string(), pieces, bytes).await.is_ok();
        self.change_video(session, |video| {
            (video.pieces, video.bytes) = (pieces + u32::from(is_kept), video.bytes + bytes.len() as u64);
            video.gaps.extend((!is_kept || video.bytes > MAX_BYTES).then_some(Gap::Full));
        });
    }

    /// Says whether the browser still has the take.
    async fn move_pieces(&self, session: SessionId, driver: &dyn bsk_driver::Page, stream: &Token) -> bool {
        loop {
            match self.runtime.clock.within(timings::VIDEO_ANSWER, driver.read(stream, CHUNK_BYTES)).await {
                Some(Ok((bytes, _))) if !bytes.is_empty() => self.add_piece(session, &bytes).await,
                other => return other.is_some_and(|read| read.is_ok()),
            }
        }
    }

    async fn catch_up(&self, session: SessionId) {
        let turn = self.filming.lock().await;
        let Some((tab, stream)) = self.video(session).and_then(|video| video.take) else { return };
        if !self.move_pieces(session, &*self.ungranted(&self.get(tab)), &Token(stream)).await {
            drop(turn);
            self.end_take(session, Some(Gap::Lost)).await;
        }
    }

    pub async fn end_take(&self, session: SessionId, gap: Option<Gap>) {
        let _turn = self.filming.lock().await;
        let Some((tab, stream)) = self.video(session).and_then(|video| video.take) else { return };
        let mut is_whole = false;
        if let Some(driver) = self.find(tab).map(|page| self.ungranted(&page)) {
            self.runtime.clock.within(timings::VIDEO_ANSWER, driver.stop_video()).await;
            is_whole = self.move_pieces(session, &*driver, &Token(stream.clone())).await;
            drop(driver.close(&Token(stream)));
        }
        self.change_video(session, |video| {
            video.take = None;
            video.gaps.extend(gap.or((!is_whole).then_some(Gap::Lost)));
        });
        self.runtime.replan.set(true);
    }

    /// Before the driver lets go of a tab.
    pub async fn end_take_in(&self, tab: TabId) {
        let filming = self.videos.read().iter().find(|(_, video)| video.tab() == Some(tab)).map(|(id, _)| *id);
        if let Some(session) = filming {
            self.end_take(session, self.gap_in(session, tab).filter(|gap| *gap == Gap::Person)).await;
        }
    }

    /// Deletes those that this says are over, and whatever else is in the spool.
    pub fn delete_videos(&self, is_over: impl Fn(SessionId) -> bool) {
        self.videos.write().retain(|id, _| !is_over(*id));
        self.save_videos();
        drop(self.runtime.spool.keep_only(self.videos.read().keys().map(ToString::to_string).collect()));
    }

    pub fn delete_ended_videos(&self) {
        let has_ended = |id: SessionId| self.runtime.policy().sessions().all(|own| own.id != id);
        if self.videos.read().keys().copied().any(has_ended) {
            self.delete_videos(has_ended);
        }
    }
}
