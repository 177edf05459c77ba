//! Keeping a session's video on its current tab, and free of what the agent may not see.

use bsk_api::{Reason, Result};

use super::Call;
use crate::{page::video::Gap, runtime::timings};

impl Call {
    /// Around each command. A video that cannot go on does not fail the command, and says so when it is saved.
    pub async fn follow_video(&self) {
        let pages = &self.services.pages;
        let Some(session) = self.session().ok().filter(|id| pages.videos.read().contains_key(id)) else { return };
        let followed = async {
            let tab = self.unattached_tab().await?.exactly(timings::GLANCE);
            tab.attach().await?;
            self.vet_video(false).await?;
            pages.film(session, &tab).await
        };
        let _ = followed.await;
    }

    /// If the tab may not be pictured, drops all that was filmed since it last might. In doubt, only the `is_last` look does.
    pub async fn vet_video(&self, is_last: bool) -> Result<()> {
        let (pages, session) = (&self.services.pages, self.session()?);
        let pieces = pages.video(session).map_or(0, |video| video.pieces);
        let tab = self.unattached_tab().await?.exactly(timings::GLANCE);
        let permitted = tab.in_one_document(async || self.permit_picture(&tab).await).await;
        match &permitted {
            Ok(()) => pages.change_video(session, |video| video.vetted = pieces),
            Err(error) if is_last || matches!(error.reason(), Reason::SecretInPage | Reason::OutOfScope) => {
                pages.end_take(session, None).await;
                pages.change_video(session, |video| {
                    video.pieces = video.vetted;
                    video.gaps.insert(Gap::Closed);
                });
            }
            Err(_) => {}
        }
        permitted
    }
}
