//! A barrier has stopped one of a session's tabs. The tab says why, and what should only have waited goes on.

use std::rc::Rc;

use bsk_api::{Reason, SessionId, TabId};
use bsk_driver::{Block, NEVER};
use bsk_policy::{Ticket, sites::host_of};

use super::Services;
use crate::runtime::{Progress, timings};

impl Services {
    pub fn on_tab_blocked(self: &Rc<Self>, tab: TabId, url: String) {
        let (own, Some((session, host))) = (self.clone(), self.site_rules.session_of(tab).zip(host_of(&url))) else {
            return self.site_rules.on_moved(tab, true);
        };
        if self.runtime.policy().is_guarded(session) && self.may_go_on(session, &url) {
            let pending = self.pending(session);
            return self.runtime.spawn(async move {
                own.send_again(session, tab, url).await;
                drop(pending);
            });
        }
        let ticket = self.runtime.decide(|policy, now| policy.ask_to_pass(now, tab, &host, timings::SITE_PROMPT));
        self.runtime.spawn(async move {
            if let Some(ticket) = ticket {
                own.pages.explain_block(tab, &host, Block::Asking).await;
                own.ask_to_pass(session, tab, ticket).await;
            }
            let checked = own.runtime.policy().check_site(session, &url);
            let why = match checked.map_err(|refusal| refusal.reason()) {
                _ if ticket.is_some() && own.may_go_on(session, &url) => return own.go_on(tab, &url).await,
                // Another extension has stopped it.
                Ok(()) => return,
                Err(Reason::OutOfScope) => Block::Scope,
                Err(Reason::SiteDenied) => Block::Denied,
                Err(Reason::SiteNotApproved) => Block::Unapproved,
                Err(_) => Block::Rule,
            };
            own.pages.explain_block(tab, &host, why).await;
        });
    }

    fn may_go_on(&self, session: SessionId, url: &str) -> bool {
        let policy = self.runtime.policy();
        policy.check_rules(session, url).is_ok()
            && (policy.is_guard_lifted(session) || policy.check_scope(session, url).is_ok())
    }

    /// A new tab's form is stopped because it cannot be judged yet, and the person's because the guard was not lifted
    /// yet. Either is sent again, once.
    async fn send_again(&self, session: SessionId, tab: TabId, url: String) {
        let runtime = &self.runtime;
        if !runtime.wait(timings::WINDOW_ARRIVAL, || runtime.policy().controls(tab)).await {
            return;
        }
        let page = self.pages.get(tab);
        let is_ready = || page.is_intercepted.get() || runtime.policy().is_guard_lifted(session);
        if !runtime.wait(timings::REQUESTS, is_ready).await
            || page.traffic.write().retried.replace(url.clone()).as_ref() == Some(&url)
        {
            return;
        }
        let judged = page.traffic.read().judgements;
        self.go_on(tab, &url).await;
        runtime.wait(timings::NAVIGATION_VERDICT, || page.traffic.read().judgements > judged).await;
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
