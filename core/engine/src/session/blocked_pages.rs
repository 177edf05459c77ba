//! A site rule has stopped one of a session's tabs. The tab says why, and a sign-in of the person's can go on.

use std::rc::Rc;

use bsk_api::{Reason, SessionId, TabId};
use bsk_driver::{Block, NEVER};
use bsk_policy::{Ticket, sites::host_of};

use super::Services;
use crate::runtime::{Progress, timings};

impl Services {
    pub fn on_tab_blocked(self: &Rc<Self>, tab: TabId, url: String) {
        let holder = self.runtime.policy().holder(tab).map(|session| session.id);
        let (own, Some((session, host))) = (self.clone(), holder.zip(host_of(&url))) else {
            return self.site_rules.on_blocked(tab);
        };
        let ticket = self.runtime.decide(|policy, now| policy.ask_to_pass(now, tab, &host, timings::SITE_PROMPT));
        self.runtime.spawn(async move {
            if let Some(ticket) = ticket {
                own.pages.explain_block(tab, &host, Block::Asking).await;
                own.ask_to_pass(session, tab, ticket).await;
            }
            let checked = own.runtime.policy().check_site(session, &url);
            let why = match checked.map_err(|refusal| refusal.reason()) {
                Ok(()) if ticket.is_some() => return own.go_on(tab, &url).await,
                // Another extension has stopped it.
                Ok(()) => return,
                Err(Reason::SiteDenied) => Block::Denied,
                Err(Reason::SiteNotApproved) => Block::Unapproved,
                Err(_) => Block::Rule,
            };
            own.pages.explain_block(tab, &host, why).await;
        });
    }

    async fn ask_to_pass(&self, session: SessionId, tab: TabId, ticket: Ticket) {
        let (runtime, progress) = (&self.runtime, Progress::new(self.runtime.clone()));
        progress.start(timings::SITE_PROMPT);
        progress.set_session(Some(session));
        let has_left = async { _ = runtime.wait(NEVER, || !runtime.policy().is_with_person(tab)).await };
        let _ = self.prompts.ask(&progress, ticket, &[], has_left).await;
    }

    async fn go_on(&self, tab: TabId, url: &str) {
        let is_still_there = self.runtime.tabs.get(tab).await.is_ok_and(|info| host_of(&info.url) == host_of(url));
        if is_still_there && self.site_rules.enforce().await.is_ok() {
            self.pages.load_blocked(tab).await;
        }
    }
}
