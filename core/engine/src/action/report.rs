//! An action's report: its dialogs, where it led, what went wrong, and what it changed.

use std::cell::LazyCell;

use bsk_api::{
    EffectState, Reason, Result, Shows, Target,
    report::{Acted, Changes, Dialog, NewTab},
    see::ConsoleKind,
    text::{self, count},
};
use bsk_dom::{mask, report::Cause};
use bsk_driver::{BoxKind, BrowserBox, LoadError};

use super::{Action, Before, expect, settling::SCROLLED};
use crate::{
    page::{Happening, News, interception::resend_refusal, look::Memory, requests::Failure, unless_dialog},
    session::masker::Masker,
};

const MAX_OF_A_KIND: usize = 3;
const MAX_DIALOGS: usize = 6;

impl Action<'_> {
    /// The latest few that it opened.
    pub fn dialogs(&self) -> Vec<Dialog> {
        let acting = self.tab.page.acting.read();
        let shown = |happening: &Happening| match happening {
            Happening::Dialog(dialog) => {
                Some(Dialog { message: self.call.mask_message(&dialog.message), ..dialog.clone() })
            }
            Happening::FileChooser { .. } => Some(BrowserBox::of(BoxKind::OpenPicker).as_dialog(false)),
            _ => None,
        };
        let mut dialogs: Vec<_> = acting.happenings.iter().filter_map(shown).collect();
        if self.tab.page.requests.read().document.error.as_ref().is_some_and(LoadError::shows_warning) {
            dialogs.push(BrowserBox::of(BoxKind::Warning).as_dialog(true));
        }
        if dialogs.len() > MAX_DIALOGS {
            self.note(format!("only {MAX_DIALOGS} of its dialogs are shown"));
        }
        dialogs.split_off(dialogs.len().saturating_sub(MAX_DIALOGS))
    }

    pub async fn report<T>(&self, target: Option<&Target>, detail: T) -> Result<Acted<T>> {
        let Acted { tab_id, used_ref, used_selector, dialogs, changes, .. } = self.plain_report(target).await?;
        Ok(Acted { tab_id, used_ref, used_selector, detail, dialogs, changes })
    }

    async fn plain_report(&self, target: Option<&Target>) -> Result<Acted<()>> {
        let (used_ref, used_selector) = match target {
            Some(Target::Ref(reference)) => (Some(*reference), None),
            other => (None, other.map(ToString::to_string)),
        };
        let before = self.begin();
        self.tab.end_verifying();
        let missed = match &self.flags.expect {
            Some(wanted) => (!self.await_text(wanted).await?).then_some(wanted),
            None => None,
        };
        let follower = self.call.followed_by.get().filter(|_| missed.is_none());
        let expected = self.flags.expect.as_deref().filter(|_| missed.is_none());
        let cause = Cause { target: used_ref, expected, ..Cause::default() };
        self.tab.review_boxes().await;
        let mut changes = if self.flags.no_changes { None } else { Some(self.changes(&before, cause, follower).await) };
        let mut dialogs = self.dialogs();
        // Without a report, the news comes as notices.
        if let Some(changes) = &mut changes {
            let News { boxes, downloads, notes } = self.tab.page.take_news();
            dialogs.extend(boxes);
            (changes.downloads, changes.notes) =
                (downloads, [notes, self.settling_notes.take(), self.notes.take()].concat());
            changes.notes.dedup();
        }
        changes.take_if(|changes| follower.is_some() && *changes == Changes::default());
        let acted = Acted { tab_id: self.tab.id, used_ref, used_selector, detail: (), dialogs, changes };
        missed.map(|wanted| expect::unmet(wanted, &acted)).map_or(Ok(acted), Err)
    }

    async fn changes(&self, before: &Before, cause: Cause<'_>, follower: Option<Shows>) -> Changes {
        let (page, mut changes) = (&self.tab.page, Changes::default());
        // The last step of a batch says where all of them have led.
        let is_elsewhere =
            |memory: &Memory| memory.is_deferred && memory.look.as_ref().is_none_or(|old| old.url != page.url());
        let is_elsewhere = is_elsewhere(&page.memory.borrow());
        self.settling_notes.borrow_mut().retain(|note| follower.is_none() || !note.starts_with(SCROLLED));
        if let Some(follower) = follower {
            let _ = self.defer(follower, &mut changes).await;
        } else if self.tab.check_not_paused().is_err() {
            self.note("the person has paused the session since, so the page was not read");
        } else if self.tab.check().is_ok() && !self.tab.is_navigating() {
            match unless_dialog(self.look_after(cause, &mut changes).await) {
                Ok(looked) => self.has_reported.set(looked.is_some()),
                Err(error) if error.reason() == Reason::BrowserBox => {}
                Err(_) => self.note("the page could not be read; observe it"),
            }
        }
        // A closed tab has no documents at all.
        let (requests, is_new) =
            (page.requests.read(), ![0, before.documents].contains(&page.frames.read().documents()));
        changes.url = (follower.is_none() && (is_new || is_elsewhere || page.url() != before.url))
            .then(|| mask::url(&page.url()));
        for happening in &page.acting.read().happenings {
            match happening {
                Happening::NewTab { tab, url } => {
                    changes.new_tabs.push(NewTab { tab_id: *tab, url: mask::url(&text::clip(url, 300)) })
                }
                Happening::ResendStopped => self.note(format!("the reload was stopped: {}", resend_refusal())),
                _ => {}
            }
        }
        let console = page.console.borrow();
        let thrown = console.after(before.console).filter(|(_, entry)| entry.kind == ConsoleKind::Exception);
        let failed =
            requests.document.problem().filter(|_| is_new).map(|why| format!("the page failed to load: {why}"));
        let masker = LazyCell::new(|| self.call.masker());
        let thrown =
            thrown.map(|(_, entry)| masker.text(&self.call.mask_message(&entry.text), mask::Content::Received));
        let errors = failed.into_iter().chain(thrown);
        changes.errors = errors.map(|error| text::clip(&error, 150).into()).collect();
        changes.errors.dedup();
        let failures = requests.failures.after(before.failures).map(|(_, failure)| failure);
        // A new page's missing fonts and scripts are not the action's doing.
        let is_own = |failure: &&Failure| failure.number >= before.requests && (!is_new || failure.method != "GET");
        changes.failed_requests = failures.filter(is_own).map(|own| describe_failure(own, &masker)).collect();
        changes.failed_requests.dedup();
        let Changes { errors, failed_requests, .. } = &mut changes;
        for (list, noun) in [(errors, "page error"), (failed_requests, "failed request")] {
            if list.len() > MAX_OF_A_KIND {
                self.note(format!("{} not shown", count(list.drain(MAX_OF_A_KIND..).len(), noun)));
            }
        }
        let is_abandoned = self.tab.is_detached() && requests.abandoned >= Some(before.requests);
        let is_pending = self.call.is_input.get() && (is_abandoned || requests.awaits_answer_since(before.requests));
        changes.effect_state = is_pending.then_some(EffectState::Unknown);
        let urls = requests
            .blocked
            .after(before.blocked)
            .map(|(_, url)| url)
            .chain(changes.new_tabs.iter().map(|tab| &tab.url));
        let refusal = |url: &String| self.call.runtime.policy().check_site(self.call.session().ok()?, url).err();
        urls.filter_map(refusal).take(MAX_OF_A_KIND).for_each(|refusal| self.note(refusal.message()));
        changes
    }
}

fn describe_failure(Failure { method, url, outcome, .. }: &Failure, masker: &Masker) -> String {
    let outcome = outcome.as_ref().map_or_else(String::clone, u16::to_string);
    format!("{} {} {}", text::word(&outcome), text::word(method), text::word(&text::clip(&masker.url(url), 150)))
}
