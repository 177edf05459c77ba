//! The attachment, and what lasts as long as it does.

use bsk_api::{Reason, Result};
use bsk_driver::{Handover, Held, Presence};

use super::Tab;
use crate::page::{Notes, attach::Attachment, interception::Reloading};

impl Tab {
    pub fn is_detached(&self) -> bool {
        self.page.attachment.get() == Attachment::Detached
    }

    pub async fn attach(&self) -> Result<()> {
        if self.page.attachment.get() == Attachment::Attached {
            return Ok(());
        }
        // The URL is checked as soon as the attaching has found it out.
        self.grant("about:blank")?;
        let _waiting = self.progress.waiting("the browser to hand over the tab");
        match self.pages.attach(self.id).await {
            Err(error) if error.reason() == Reason::TabNotFound => Err(self.progress.lost(error).await),
            other => other,
        }
    }

    pub async fn detach(&self) {
        self.pages.detach(&self.page).await;
    }

    pub async fn revive(&self, may_resend: bool) -> Result<()> {
        self.pages.revive(&self.page, may_resend, self.progress.deadline()).await
    }

    pub fn update_notes(&self, change: impl FnOnce(&mut Notes)) {
        change(&mut self.page.notes.write());
        self.pages.save_notes();
    }

    /// Holds the tab's next document request, and stops it if it would send a form.
    pub fn guard_reload(&self, is_on: bool) {
        self.pages.intercept(&self.page, |interceptor| interceptor.reload = is_on.then_some(Reloading::LivePage));
    }

    /// Until [`Tab::undo`].
    pub fn hold_responses(&self) {
        self.pages.intercept(&self.page, |interceptor| _ = interceptor.responses.get_or_insert_default());
    }

    /// The same, and no service worker answers in the network's place, since its answer could not be held.
    pub fn hold_responses_from_network(&self) {
        self.page.interceptor.write().needs_network = true;
        self.hold_responses();
    }

    pub fn has_held_response(&self) -> bool {
        self.page.interceptor.read().responses.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn take_held_response(&self) -> Option<Held> {
        self.page.interceptor.write().responses.as_mut().filter(|held| !held.is_empty()).map(|held| held.remove(0))
    }

    pub fn let_through(&self, response: &Held) {
        drop(self.send(|page| match (&response.routed_body, &response.status) {
            (Some(body), Some(Ok(status))) => page.answer(&response.token, *status, &response.headers, body),
            _ => page.resume(&response.token),
        }));
    }

    /// Nothing that the person does in the tab is seen until [`Tab::take_back`].
    pub async fn hand_over(&self) {
        self.detach().await;
        self.pages.driver.hand_over(self.id, Handover::Help).await;
    }

    pub async fn take_back(&self) {
        self.page.fresh_from.set(self.runtime().clock.date());
        self.pages.driver.clear_highlights(self.id).await;
        if self.runtime().policy().controls(self.id) {
            let _ = self.pages.attach(self.id).await;
        }
    }

    /// Looks into a tab that has been handed over. Gives its URL, and what each frame has.
    pub async fn look_for(&self, selectors: Vec<String>, texts: Vec<String>) -> Option<(String, Vec<Presence>)> {
        let url = self.runtime().tabs.get(self.id).await.ok()?.url;
        self.grant(&url).and(self.check_not_paused()).ok()?;
        match selectors.is_empty() && texts.is_empty() {
            true => Some((url, Vec::new())),
            false => Some((url, self.pages.driver.look_for(self.id, selectors, texts).await?)),
        }
    }
}
