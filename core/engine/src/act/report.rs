//! What an action changed, in about 400 tokens.

use std::rc::Rc;

use bsk_api::{
    EffectState, Result, Target,
    report::{Acted, Changes, Dialog, NewTab},
    see::ConsoleKind,
    text::{self, count, weight},
};

use super::{Action, Before};
use crate::{
    mask,
    observe::{Listeners, Survey, control::FOCUSED, diff::diff, lines::Line, outline::outline},
    page::{Happening, resend},
    sites::BLOCKED,
};

/// In quarters of a token.
const LINES_WEIGHT: usize = 1300;
const MAX_LINE_CHARS: usize = 300;
const MAX_OF_A_KIND: usize = 3;
const MAX_DIALOGS: usize = 6;
const LOOK_MS: u64 = 5000;

impl Action<'_> {
    pub fn dialogs(&self) -> Vec<Dialog> {
        let page = self.tab.page.borrow();
        let happenings = page.happenings.iter().filter(|_| self.before.borrow().is_some());
        let dialogs =
            happenings.filter_map(|each| if let Happening::Dialog(dialog) = each { Some(dialog) } else { None });
        let mut dialogs: Vec<_> =
            dialogs.map(|dialog| Dialog { message: self.tab.mask(&dialog.message), ..dialog.clone() }).collect();
        dialogs.split_off(dialogs.len().saturating_sub(MAX_DIALOGS))
    }

    pub async fn report<T>(&self, target: Option<&Target>, detail: T) -> Result<Acted<T>> {
        let (used_ref, used_selector) = match target {
            Some(Target::Ref(reference)) => (Some(*reference), None),
            other => (None, other.map(ToString::to_string)),
        };
        let before = self.begin();
        let changes = if self.flags.no_changes { None } else { Some(self.changes(&before).await) };
        Ok(Acted { tab_id: self.tab.id, used_ref, used_selector, detail, dialogs: self.dialogs(), changes })
    }

    async fn changes(&self, before: &Before) -> Changes {
        let mut changes = Changes::default();
        let is_observed = self.tab.page.borrow().memory.latest.is_some();
        let is_navigating = self.tab.page.borrow().frames.top().is_some_and(|top| top.is_navigating(self.tab.now()));
        match self.tab.check() {
            Err(_) => {}
            Ok(()) if is_navigating => {}
            Ok(()) if !is_observed => self.note("observe once, and actions show what changed in the page"),
            Ok(()) if self.compare(&mut changes, before).await.is_err() => {
                self.note("the page could not be read; observe it")
            }
            Ok(()) => {}
        }
        let page = self.tab.page.borrow();
        let is_new = page.frames.top().is_some_and(|top| top.documents != before.documents);
        changes.url = (is_new || page.url != before.url).then(|| mask::url(&page.url));
        for happening in &page.happenings {
            match happening {
                Happening::NewTab { tab, url } => {
                    changes.new_tabs.push(NewTab { tab_id: *tab, url: mask::url(&text::clip(url, 300)) })
                }
                Happening::Download(name) => changes.downloads.push(name.clone()),
                Happening::FileChooser { .. } => self.note("it opens a file chooser; use `bsk upload` on it"),
                Happening::ResendStopped => self.note(format!("the reload was stopped: {}", resend::refusal())),
                Happening::Dialog(_) | Happening::DragStarted(_) => {}
            }
        }
        let thrown = page.logs.console.after(before.console).filter(|(_, entry)| entry.kind == ConsoleKind::Exception);
        let failed = page
            .logs
            .document
            .problem()
            .filter(|_| is_new)
            .map(|problem| format!("the page failed to load: {problem}"));
        changes.errors = failed
            .into_iter()
            .chain(thrown.map(|(_, entry)| self.tab.mask(&entry.text)))
            .map(|error| text::clip(&error, 150).into())
            .collect();
        changes.errors.dedup();
        for (list, noun) in [(&mut changes.errors, "page error"), (&mut changes.downloads, "download")] {
            if list.len() > MAX_OF_A_KIND {
                self.note(format!("{} not shown", count(list.drain(MAX_OF_A_KIND..).len(), noun)));
            }
        }
        let dialogs = page.happenings.iter().filter(|each| matches!(each, Happening::Dialog(_))).count();
        if dialogs > MAX_DIALOGS {
            self.note(format!("only {MAX_DIALOGS} of its dialogs are shown"));
        }
        let is_pending = self.tab.call.scope.get().is_input && page.logs.awaits_answer_since(before.requests);
        changes.effect_state = is_pending.then_some(EffectState::Unknown);
        let stopped =
            page.logs.network.after(before.network).filter(|(_, entry)| entry.error_text.as_deref() == Some(BLOCKED));
        let urls = stopped.map(|(_, entry)| &entry.url).chain(changes.new_tabs.iter().map(|tab| &tab.url));
        let refusal = |url: &String| self.tab.engine.policy().check_site(self.tab.call.session().ok()?, url).err();
        urls.filter_map(refusal).take(MAX_OF_A_KIND).for_each(|refusal| self.note(refusal.message()));
        changes.notes = self.notes.take();
        changes.notes.dedup();
        changes
    }

    async fn compare(&self, changes: &mut Changes, before: &Before) -> Result<()> {
        let tab = self.tab.at_least(LOOK_MS).at_most(2 * LOOK_MS);
        let doc = tab
            .steadily(async || tab.survey(Survey { listeners: Listeners::First, ..Survey::default() }).await)
            .await?;
        let lines = Rc::new(outline(&doc, None, tab.page.borrow().memory.style));
        tab.bind(&doc).await?;

        let is_new = tab.page.borrow().frames.top().is_some_and(|top| top.documents != before.documents);
        let memory = &mut tab.page.borrow_mut().memory;
        let earlier = memory.latest.replace(lines.clone()).unwrap_or_default();
        let mut all = diff(&earlier, &lines);
        // That the old page is gone goes without saying.
        all.retain(|line| !(is_new && line.text.starts_with('-')));
        let shown = select(&all);
        changes.lines = shown.iter().map(|line| shorten(&line.text)).collect();
        if shown.len() < all.len() {
            self.note(format!("{} more; see `bsk observe --changes`", count(all.len() - shown.len(), "changed line")));
        } else if memory.seen.as_ref().is_some_and(|seen| Rc::ptr_eq(seen, &earlier)) {
            memory.seen = Some(lines.clone());
        }
        let focused = doc.docs().into_iter().filter_map(|doc| doc.root()).flat_map(|root| root.subtree());
        let focused = focused
            .filter(|node| node.has(crate::observe::facts::flag::FOCUSED) && node.control_role().is_some())
            .last();
        let is_told = changes.lines.iter().any(|line| line.contains(FOCUSED));
        if let Some(focused) = focused.filter(|node| self.moves_focus.get() && !is_told && node.is_shown()) {
            self.note(format!("the focus is on {}", focused.mention()));
        }
        Ok(())
    }
}

/// The lines that fit. What is there now matters more than what is gone, and what is on the screen most of all.
fn select(all: &[Line]) -> Vec<&Line> {
    let mut order: Vec<_> = (0..all.len()).collect();
    order.sort_by_key(|&index| (all[index].text.starts_with('-'), !all[index].on_screen));
    let mut left = LINES_WEIGHT;
    let fits =
        |index: &usize| left.checked_sub(weight(&shorten(&all[*index].text)) + 1).map(|rest| left = rest).is_some();
    let mut chosen: Vec<_> = order.into_iter().take_while(fits).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|index| &all[index]).collect()
}

/// Cuts a long line so that a quotation that was open is closed again.
fn shorten(line: &str) -> String {
    let Some((end, _)) = line.char_indices().nth(MAX_LINE_CHARS) else { return line.into() };
    let (mut kept, mut is_open) = (0, false);
    let mut characters = line[..end].char_indices();
    while let Some((at, c)) = characters.next() {
        is_open ^= c == '"';
        match c {
            '\\' => drop(characters.next()),
            // A ref that is cut short would name another node.
            _ if is_open || matches!(c, ' ' | '"') => kept = at + c.len_utf8(),
            _ => {}
        }
    }
    format!("{}…{}", &line[..kept], if is_open { "\"" } else { "" })
}
