//! What an action changed in the page, told apart from what the page did by itself.

use std::rc::Rc;

use bsk_api::{
    Result, Shows,
    report::Changes,
    text::{self, squash},
};
use bsk_dom::{
    Doc, FOCUSED,
    diff::{How, diff},
    mask,
    report::{Cause, Report, earlier, messages, report},
    search::{focused_control, shown_texts},
};
use bsk_driver::probe::Changed;

use super::Action;
use crate::{
    page::{Tab, look::Look, survey::Survey},
    runtime::timings,
};

/// With more changes than this before an action, the page was still being drawn, and one report tells of it all.
const MAX_EARLIER: usize = 30;
const MAX_NOTICES: usize = 3;
const MAX_NOTICE_CHARS: usize = 200;

pub(super) fn notices_of(doc: &Doc) -> impl Iterator<Item = String> {
    doc.docs().into_iter().flat_map(|doc| &doc.facts.notices).map(|notice| squash(notice))
}

impl Action<'_> {
    /// Sets aside what has changed since the last look, so that it is not taken for this action's doing.
    pub(super) async fn look_before(&self) {
        let memory = &self.tab.page.memory;
        let (old, documents) = (memory.borrow().look.clone(), self.tab.page.frames.read().documents());
        let is_due = memory.borrow().is_stirred && !memory.borrow().is_deferred && !self.flags.no_changes;
        let Some(old) = old.filter(|old| is_due && old.documents == documents && !self.tab.is_navigating()) else {
            return;
        };
        let Ok((doc, look)) = Look::take(&self.tab.at_most(timings::PAGE_ANSWER), false).await else { return };
        let mut changes = diff(&old.lines, &look.lines);
        changes.retain(|change| change.how != How::Ticked);
        self.note_passed(&doc, Some(&old), notices_of(&doc).collect(), "shown earlier, and gone");
        if changes.len() > MAX_EARLIER {
            return self.note("some of this had changed before the action");
        }
        let memory = &mut *memory.borrow_mut();
        memory.earlier.extend(changes);
        memory.look = Some(Rc::new(look));
    }

    /// In place of a report, makes sure that the batch's next step finds the page as this one leaves it.
    pub(super) async fn defer(&self, follower: Shows, changes: &mut Changes) -> Result<()> {
        let (tab, before) = (&self.tab, self.begin());
        tab.page.memory.borrow_mut().is_deferred = true;
        if self.expects_reaction.get() && tab.page.acting.read().typing.is_some_and(|own| own.at >= before.at) {
            tab.await_debounce().await?;
        }
        let is_first = tab.page.frames.read().documents() != before.documents;
        if follower == Shows::Part && !tab.is_navigating() {
            tab.await_debounce().await?;
            let ((doc, look), old) = (Look::take(tab, is_first).await?, tab.page.memory.borrow().look.clone());
            let is_answer = !is_first || self.expects_reaction.get();
            let mut told = messages(old.as_ref().map_or(&[], |old| &old.lines), &look.lines, is_answer);
            self.note_passed(&doc, old.as_deref(), notices_of(&doc).collect(), "shown, and gone again");
            changes.lines = std::mem::take(&mut told.lines);
            tab.page.memory.borrow_mut().keep(look, told);
        } else if is_first && tab.may_draw_itself() && !tab.is_navigating() {
            tab.await_drawing(&Survey::default().take_whole(tab).await?).await?;
        }
        Ok(())
    }

    /// Fills in the lines, and what else the page shows of the action.
    pub(super) async fn look_after(&self, cause: Cause<'_>, changes: &mut Changes) -> Result<()> {
        let (tab, memory) = (self.tab.for_report(), &self.tab.page.memory);
        let old = memory.borrow().look.clone();
        let is_new = || old.as_ref().is_none_or(|old| old.documents != tab.page.frames.read().documents());
        if memory.borrow().is_deferred {
            tab.await_debounce().await?;
        }

        let tab = self.tab.for_report();
        let (doc, look, mut told) = loop {
            let is_first = tab.page.frames.read().documents() != self.begin().documents;
            let (doc, look) = Look::take(if is_first { &self.tab } else { &tab }, is_first).await?;
            let is_uncovered = memory.borrow().is_behind_unseen && !look.lines.iter().any(|line| line.is_blocked);
            let cause = Cause { is_new_document: is_new() || is_uncovered, ..cause };
            let before = old.as_ref().map_or(&[][..], |old| &old.lines);
            let mut told = report(if is_uncovered { &[] } else { before }, &look.lines, cause);
            told.notes.extend((is_uncovered && !is_new()).then(|| "the modal has closed".into()));

            let is_repainted = old.as_ref().is_some_and(|old| old.paints != look.paints);
            if is_repainted || notices_of(&doc).next().is_some() || !self.await_late_change(&tab, &told).await? {
                break (doc, look, told);
            }
        };
        self.note_passed(&doc, old.as_deref(), notices_of(&doc).collect(), "shown, and gone again");
        let paints = old.iter().filter(|_| !told.is_view).flat_map(|old| &old.paints);
        for (canvas, paint) in paints.filter(|own| !look.paints.contains(own) || own.1 == 0) {
            match look.paints.iter().find(|(own, _)| own == canvas) {
                Some((_, 0)) if *paint == 0 && Some(*canvas) == cause.target => {
                    self.note(format!("the canvas {canvas} cannot be read; see a screenshot"))
                }
                Some((_, now)) if now != paint => self.note(format!("the canvas {canvas} was repainted")),
                _ => {}
            }
        }
        let is_silent = told.lines.is_empty()
            && told.notes.is_empty()
            && self.notes.borrow().is_empty()
            && self.settling_notes.borrow().is_empty();
        if is_silent && old.as_ref().is_some_and(|old| old.styling != look.styling) {
            self.note("only styles changed");
        }
        let is_untold =
            self.moves_focus.get() && !told.is_view && !told.lines.iter().any(|line| line.contains(FOCUSED));
        if let Some(focused) = is_untold.then(|| focused_control(&doc)).flatten() {
            self.note(format!("the focus is on {}", focused.mention()));
        }

        let memory = &mut *memory.borrow_mut();
        // Of a view that has gone, only what it said may still matter.
        memory.earlier.retain(|change| !told.is_view || (change.how == How::Added && change.line.ref_count == 0));
        let mut before = earlier(std::mem::take(&mut memory.earlier));
        told.untold.append(&mut before.untold);
        self.notes
            .borrow_mut()
            .extend(before.notes.into_iter().map(|note| format!("earlier: {note}")).chain(told.notes.drain(..)));
        changes.lines = [before.lines, std::mem::take(&mut told.lines)].concat();
        memory.keep(look, told);
        Ok(())
    }

    /// A first reaction may be only a ripple, or the typed text itself. Says whether more came in time.
    async fn await_late_change(&self, tab: &Tab, told: &Report) -> Result<bool> {
        let typing = tab.page.acting.read().typing.filter(|typing| typing.at >= self.begin().at);
        let end = typing.map_or(self.input_ended_at.get() + timings::LATE_REACTION, |own| own.at + timings::DEBOUNCE);
        let is_answer = |line: &String| typing.is_none() || line.starts_with("- ") || line.contains(" option ");
        let is_quiet = !told.lines.iter().any(is_answer) && told.untold.is_empty() && !told.is_view;
        if !self.expects_reaction.get() || !is_quiet || tab.now() >= end || self.is_eventful() {
            return Ok(false);
        }
        let (requests, is_loading) =
            (&tab.page.requests, tab.page.requests.read().is_loading_since(self.begin().requests));
        let has_asked = || (!is_loading && requests.read().is_loading_since(self.begin().requests)).then_some(true);
        let changed = tab.ask_top(Changed { ms: end - tab.now(), only_reactions: false });
        if tab.race("a late reaction", end + timings::BRIEF, changed, has_asked).await.ok().flatten() != Some(true) {
            return Ok(false);
        }
        self.settle_again().await.map(|()| tab.check().is_ok() && !tab.is_navigating())
    }

    /// Names the toasts that the agent has not seen and cannot see any more.
    fn note_passed(&self, doc: &Doc, old: Option<&Look>, mut notices: Vec<String>, words: &str) {
        if notices.is_empty() {
            return;
        }
        let compact = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
        let shown = compact(&shown_texts(doc).concat());
        let was_seen = |notice: &str| old.is_some_and(|old| old.lines.iter().any(|line| line.text.contains(notice)));
        notices.retain(|notice| !shown.contains(&compact(notice)) && !was_seen(notice));
        notices.dedup();
        for notice in notices.iter().take(MAX_NOTICES) {
            self.note(format!("{words}: {}", text::quote(&text::clip(&mask::cards(notice), MAX_NOTICE_CHARS))));
        }
    }
}
