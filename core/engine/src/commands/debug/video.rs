//! `video start` and `video stop`.

use bsk_api::{
    Error, Reason, Result,
    video::{Saved, Start, Started, Stop},
};
use bsk_driver::probe::NextFrame;

use super::mp4::Joiner;
use crate::{commands::Run, page::video::Gap, runtime::timings, session::Call};

fn words(gap: &Gap) -> String {
    match gap {
        Gap::Person => "the time in which the person had the tab or had paused the session",
        Gap::Closed => "the time around a secret of the person's or a closed site",
        Gap::Lost => "some seconds in which the browser broke the recording off",
        Gap::Full => "its end, since it reached the limit of 512 MiB or the disk is full",
    }
    .into()
}

impl Run for Start {
    async fn run(self, call: &Call) -> Result<Started> {
        let (pages, session, tab) = (&call.services.pages, call.session()?, call.tab().await?);
        tab.check()?;
        if pages.video(session).is_some() {
            return Err(Error::invalid("the session is being recorded already", "save that with `bsk video stop`"));
        }
        tab.in_one_document(async || call.permit_picture(&tab).await).await?;
        pages.film(session, &tab).await.map(|()| Started { tab_id: tab.id })
    }
}

impl Run for Stop {
    async fn run(self, call: &Call) -> Result<Saved> {
        let (pages, session) = (&call.services.pages, call.session()?);
        let none = |why: &str| Reason::NoVideo.error(why).hint("start one with `bsk video start`");
        if pages.video(session).ok_or_else(|| none("the session is not being recorded"))?.tab().is_some() {
            // What the page shows now is to be the last picture.
            if let Ok(tab) = call.unattached_tab().await {
                let _ = tab.at_most(timings::BRIEF).ask_top(NextFrame {}).await;
            }
            call.runtime.clock.sleep(timings::VIDEO_END).await;
        }
        pages.end_take(session, None).await;
        let _ = call.vet_video(true).await;
        let (video, mut joiner, mut byte_size) = (pages.video(session).unwrap_or_default(), Joiner::default(), 0);
        for index in 0..video.pieces {
            let piece = call.runtime.spool.get(&session.to_string(), index).await?;
            piece.is_empty().then(|| joiner.begin_take());
            byte_size += call.send_bytes(&joiner.push(&piece)).await?;
        }
        pages.delete_videos(|id| id == session);
        let gaps = Vec::from_iter(video.gaps.iter().map(words));
        match (byte_size, gaps.first()) {
            (0, Some(gap)) => Err(none(&format!("the video has no picture: it lacks {gap}"))),
            (0, None) => Err(none("the video has no picture, since the browser drew none")),
            _ => Ok(Saved { path: String::new(), byte_size, duration_ms: joiner.duration_ms(), gaps }),
        }
    }
}
