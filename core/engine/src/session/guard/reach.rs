//! The commands that reach past the page's controls, and what the guard asks of them: scripts, files and pictures.

use bsk_api::{Reason, Result, SessionId, TabId};

use crate::{
    page::{Happening, Tab, vault::secret_in_page},
    runtime::timings,
    session::{Call, Services},
};

impl Services {
    /// Fails unless the agent's own code may run as this site in this tab.
    pub fn check_scripting(&self, session: SessionId, tab: TabId, site: &str) -> Result<()> {
        let policy = self.runtime.policy();
        policy.check_change(session, site)?;
        if policy.session(session)?.loans().any(|loan| loan == tab) && policy.confirms(site) {
            let message = "the person confirms changes here, and a script would go on in their tab once it is returned";
            return Err(Reason::BorrowedTab
                .error(message)
                .hint("open the page in a tab of your own with `bsk tab create --url URL`"));
        }
        Ok(())
    }
}

impl Call {
    fn site_of(&self, tab: &Tab, frame: &str) -> String {
        self.services.pages.origin_of(&tab.page, frame).unwrap_or_else(|| tab.page.url())
    }

    /// Fails unless the session may change the site of this frame.
    pub fn permit_change(&self, tab: &Tab, frame: &str) -> Result<()> {
        self.runtime.policy().check_change(self.session()?, &self.site_of(tab, frame))
    }

    /// Once this succeeds, the agent's script may run in the tab's top document.
    pub async fn permit_script(&self, tab: &Tab, frame: &str) -> Result<()> {
        self.services.check_scripting(self.session()?, tab.id, &self.site_of(tab, frame))?;
        let pages = self.services.pages.with_linked(tab.id);
        if pages.iter().any(|page| page.notes.read().sealed) || tab.exposure().await?.is_held {
            return Err(secret_in_page(
                "no script runs in it",
                "send the form, and load another page with `bsk navigate URL`",
            ));
        }
        self.services.pages.mark_scripted(tab.id).await
    }

    /// Fails if a picture or a copy of the page would give away what the agent may not read.
    pub async fn permit_picture(&self, tab: &Tab) -> Result<()> {
        let frames = tab.page.frames.read().loaded();
        for frame in frames {
            let checked = self.runtime.policy().check_scope(self.session()?, &tab.knows(|page| page.origin(&frame)));
            checked.map_err(|refusal| {
                refusal
                    .reword(|why| format!("the page shows a frame of another site: {why}"))
                    .hint("`bsk reload` leaves the frame out")
            })?;
        }
        match tab.exposure().await?.is_shown {
            true => Err(secret_in_page(
                "it is not pictured while that shows",
                "hide it or send the form, or use `bsk observe`",
            )),
            false => Ok(()),
        }
    }

    /// A tab that an input has opened sets off before its requests can be judged. So this waits for how that went, and
    /// closes one that has left the scope.
    pub async fn permit_new_tabs(&self, tab: &Tab) -> Result<()> {
        let (runtime, session) = (&self.runtime, self.session()?);
        let opened =
            |happening: &Happening| if let Happening::NewTab { tab, .. } = happening { Some(*tab) } else { None };
        let opened = Vec::from_iter(tab.page.acting.read().happenings.iter().filter_map(opened));
        let mut outcome = Ok(());
        for id in opened.into_iter().filter(|_| runtime.policy().is_guarded(session)) {
            let has_set_off = |info: &bsk_policy::browser::Tab| info.pending_url.is_none();
            let Ok(info) = runtime.tab_when(id, runtime.now() + timings::REQUESTS, has_set_off).await else { continue };
            let checked = runtime.policy().check_scope(session, info.address());
            if let Err(refusal) = checked {
                let _ = runtime.decide(|policy, _| policy.close_tab(session, id));
                outcome = Err(refusal.reword(|why| format!("a new tab was stopped and closed: {why}")));
            }
        }
        outcome
    }
}
