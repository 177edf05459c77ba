//! `--expect`: the text by which the caller knows that an action has worked.

use bsk_api::{
    EffectState, Error, Reason, Result,
    report::Acted,
    text::{clip, quote, squash},
};
use bsk_dom::search::{has_words, shown_texts};

use super::{Action, changes::notices_of};
use crate::{
    page::{survey::Survey, unless_dialog},
    runtime::timings,
    session::pauses,
};

fn has(text: &str, wanted: &str) -> bool {
    has_words(&squash(text), &squash(wanted).to_lowercase())
}

impl Action<'_> {
    /// A text that is there already proves nothing, and the report must say so.
    pub(super) async fn check_expected_before(&self) {
        let Some(wanted) = &self.flags.expect else { return };
        let doc = Survey::for_text().take(&self.tab.at_most(timings::PAGE_ANSWER)).await;
        self.was_expected_there.set(doc.is_ok_and(|doc| shown_texts(&doc).iter().any(|text| has(text, wanted))));
    }

    /// Says whether the text has shown, on the page, in a toast that has gone again, or in a dialog.
    pub(super) async fn await_text(&self, wanted: &str) -> Result<bool> {
        loop {
            match self.watch_for_text(wanted).await {
                Err(error) if error.reason() == Reason::InterruptedByUser => pauses::await_resume(self.call).await?,
                shown => return shown,
            }
            self.note("the person paused the session after the action, so some of this may be their doing");
        }
    }

    async fn watch_for_text(&self, wanted: &str) -> Result<bool> {
        let (tab, since) = (&self.tab, self.tab.now());
        loop {
            if self.dialogs().iter().any(|dialog| has(&dialog.message, wanted)) {
                return Ok(true);
            }
            let Some(doc) = unless_dialog(Survey::for_text().take_whole(&tab.at_least(timings::LAST_LOOK)).await)?
            else {
                return Ok(false);
            };
            if notices_of(&doc).any(|text| has(&text, wanted)) {
                return Ok(true);
            }
            if shown_texts(&doc).iter().any(|text| has(text, wanted)) {
                if self.was_expected_there.get() && tab.page.frames.read().documents() == self.begin().documents {
                    self.note("the expected text was on the page before the action too");
                }
                return Ok(true);
            }
            if tab.progress.left() == 0 || tab.is_hopeless(since).await {
                return Ok(false);
            }
            tab.next_change(&format!("the text {}", quote(&clip(wanted, 60))), timings::SLOW_POLL).await?;
        }
    }
}

/// The error carries the report, since that usually says what happened instead.
pub fn unmet<T>(wanted: &str, acted: &Acted<T>) -> Error {
    let head = format!("the action was done, but the text {} did not appear", quote(&clip(wanted, 200)));
    Reason::TextNotShown
        .error([head].into_iter().chain(acted.report_lines()).collect::<Vec<_>>().join("\n"))
        .effect(EffectState::Committed)
        .with("changes", &acted.changes)
        .hint("do not repeat it blindly; go on from what the page shows")
}
