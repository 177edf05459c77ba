//! `--expect`: the text by which the caller knows that an action has worked.

use bsk_api::{
    EffectState, Error, Reason, Result,
    report::Acted,
    text::{clip, quote, squash},
};
use bsk_dom::search::shown_texts;

use super::Action;
use crate::{
    page::{survey::Survey, unless_dialog},
    runtime::timings,
};

fn has(text: &str, wanted: &str) -> bool {
    squash(text).to_lowercase().contains(&squash(wanted).to_lowercase())
}

impl Action<'_> {
    /// Says whether the text has shown, on the page, in a toast that has gone again, or in a dialog.
    pub(super) async fn await_text(&self, wanted: &str) -> Result<bool> {
        let (tab, since) = (&self.tab, self.tab.now());
        let old =
            tab.page.memory.borrow().look.clone().filter(|old| old.documents == tab.page.frames.read().documents());
        if old.is_some_and(|old| old.lines.iter().any(|line| has(&line.text, wanted))) {
            self.note("the expected text was on the page before the action too");
        }
        loop {
            if self.dialogs().iter().any(|dialog| has(&dialog.message, wanted)) {
                return Ok(true);
            }
            let Some(doc) = unless_dialog(Survey::default().take_whole(&tab.at_least(timings::LAST_LOOK)).await)?
            else {
                return Ok(false);
            };
            let notices = doc.docs().into_iter().flat_map(|doc| doc.facts.notices.clone());
            if shown_texts(&doc).into_iter().chain(notices).any(|text| has(&text, wanted)) {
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
