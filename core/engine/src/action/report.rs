//! What an action changed, in about 400 tokens.

use std::rc::Rc;

use bsk_api::{
    EffectState, Result, Target,
    report::{Acted, Changes, Dialog, NewTab},
    see::ConsoleKind,
    text::{self, count},
};
use bsk_dom::{
    FOCUSED,
    diff::{abridge, diff},
    mask,
    outline::outline,
    search::focused_control,
};

use super::{Action, Before};
use crate::{
    page::{
        Happening,
        interception::resend_refusal,
        survey::{Listeners, Survey, bind},
    },
    runtime::timings,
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
            _ => None,
        };
        let mut dialogs: Vec<_> = acting.happenings.iter().filter_map(shown).collect();
        if dialogs.len() > MAX_DIALOGS {
            self.note(format!("only {MAX_DIALOGS} of its dialogs are shown"));
        }
        dialogs.split_off(dialogs.len().saturating_sub(MAX_DIALOGS))
    }

    pub async fn report<T>(&self, target: Option<&Target>, detail: T) -> Acted<T> {
        let (used_ref, used_selector) = match target {
            Some(Target::Ref(reference)) => (Some(*reference), None),
            other => (None, other.map(ToString::to_string)),
        };
        let before = self.begin();
        let mut changes = if self.flags.no_changes { None } else { Some(self.changes(&before).await) };
        let dialogs = self.dialogs();
        if let Some(changes) = &mut changes {
            changes.notes = self.notes.take();
            changes.notes.dedup();
        }
        Acted { tab_id: self.tab.id, used_ref, used_selector, detail, dialogs, changes }
    }

    async fn changes(&self, before: &Before) -> Changes {
        let (page, mut changes) = (&self.tab.page, Changes::default());
        let is_observed = page.memory.borrow().latest.is_some();
        match self.tab.check().is_ok() && !self.tab.is_navigating() {
            false => {}
            true if !is_observed => self.note("observe once, and actions show what changed in the page"),
            true => match self.changed_lines(before).await {
                Ok(lines) => changes.lines = lines,
                Err(_) => self.note("the page could not be read; observe it"),
            },
        }
        // A closed tab has no documents at all.
        let (requests, is_new) =
            (page.requests.read(), ![0, before.documents].contains(&page.frames.read().documents()));
        changes.url = (is_new || page.url() != before.url).then(|| mask::url(&page.url()));
        for happening in &page.acting.read().happenings {
            match happening {
                Happening::NewTab { tab, url } => {
                    changes.new_tabs.push(NewTab { tab_id: *tab, url: mask::url(&text::clip(url, 300)) })
                }
                Happening::Download(name) => changes.downloads.push(name.clone()),
                Happening::FileChooser { .. } => self.note("it opens a file chooser; use `bsk upload` on it"),
                Happening::ResendStopped => self.note(format!("the reload was stopped: {}", resend_refusal())),
                Happening::Dialog(_) | Happening::DragStarted(_) => {}
            }
        }
        let console = page.console.borrow();
        let thrown = console.after(before.console).filter(|(_, entry)| entry.kind == ConsoleKind::Exception);
        let failed =
            requests.document.problem().filter(|_| is_new).map(|why| format!("the page failed to load: {why}"));
        let errors = failed.into_iter().chain(thrown.map(|(_, entry)| self.call.mask_message(&entry.text)));
        changes.errors = errors.map(|error| text::clip(&error, 150).into()).collect();
        changes.errors.dedup();
        for (list, noun) in [(&mut changes.errors, "page error"), (&mut changes.downloads, "download")] {
            if list.len() > MAX_OF_A_KIND {
                self.note(format!("{} not shown", count(list.drain(MAX_OF_A_KIND..).len(), noun)));
            }
        }
        let is_pending = self.call.is_input.get() && requests.awaits_answer_since(before.requests);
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

    async fn changed_lines(&self, before: &Before) -> Result<Vec<String>> {
        let tab = self.tab.at_least(timings::REPORT).at_most(2 * timings::REPORT.ms);
        let doc = Survey { listeners: Listeners::First, ..Survey::default() }.take_whole(&tab).await?;
        let lines = Rc::new(outline(&doc, None, tab.page.memory.borrow().style));
        bind(&tab, &doc).await?;

        let memory = &mut *tab.page.memory.borrow_mut();
        let earlier = memory.latest.replace(lines.clone()).unwrap_or_default();
        let mut all = diff(&earlier, &lines);
        // That the old page is gone goes without saying.
        all.retain(|line| tab.page.frames.read().documents() == before.documents || !line.text.starts_with('-'));
        let shown = abridge(&all);
        if shown.len() < all.len() {
            self.note(format!("{} more; see `bsk observe --changes`", count(all.len() - shown.len(), "changed line")));
        } else if memory.seen.as_ref().is_some_and(|seen| Rc::ptr_eq(seen, &earlier)) {
            memory.seen = Some(lines);
        }
        let is_untold = self.moves_focus.get() && !shown.iter().any(|line| line.contains(FOCUSED));
        if let Some(focused) = is_untold.then(|| focused_control(&doc)).flatten() {
            self.note(format!("the focus is on {}", focused.mention()));
        }
        Ok(shown)
    }
}
