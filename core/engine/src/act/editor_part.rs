//! Edits of one part of an editor, such as a paragraph or a line. The rest of its text must stay as it is.

use bsk_api::{Error, Reason, Target, act::Filled, text};
use serde::Deserialize;
use serde_json::json;

use super::{
    Action,
    aim::{Aimed, Purpose},
    fields::{Facts, Field},
};
use crate::{
    locate::{Attempt, Element, Obstacle, attempt, label},
    mask,
    tab::Tab,
};

const MAX_SELECTIONS: usize = 3;
const READ_BACK_MS: u64 = 500;
/// An editor that draws only the lines in view may draw others after an edit, so only this much is compared.
const NEAR_CHARS: usize = 40;

/// An editor's text before a part, in it and after it.
#[derive(Deserialize)]
pub struct Split {
    before: String,
    own: String,
    after: String,
}

/// Editors add and drop white space and invisible characters as they please.
fn compact(text: &str) -> Vec<char> {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}')).collect()
}

impl Split {
    /// What stands in the part's place in the editor's text, unless the text around it has changed.
    fn middle(&self, facts: &Facts) -> Option<String> {
        let [before, after, all] = [&self.before, &self.after, &facts.content].map(|text| compact(text));
        Some(String::from_iter(all.strip_prefix(&before[..])?.strip_suffix(&after[..])?))
    }

    fn surrounds(&self, wanted: &str, facts: &Facts) -> bool {
        let [before, wanted, after] = [&self.before, wanted, &self.after].map(compact);
        if !facts.undrawn.hides_content() {
            return self.middle(facts) == Some(String::from_iter(wanted));
        }
        let near = [&before[before.len().saturating_sub(NEAR_CHARS)..], &wanted, &after[..after.len().min(NEAR_CHARS)]];
        let (near, drawn) = (String::from_iter(near.concat()), String::from_iter(compact(&facts.content)));
        // A long value pushes its own start out of view.
        let end = String::from_iter(near.chars().skip(near.chars().count().saturating_sub(4 * NEAR_CHARS)));
        drawn.contains(&end)
    }
}

impl Tab<'_> {
    /// Refuses a target inside an editor that cannot be edited by itself, and names that editor.
    pub(super) async fn refuse_part(&self, target: &Target, editor: Element) -> Error {
        let editor = self.mention(&[editor]).await.ok().and_then(|mut one| one.pop()).unwrap_or("around it".into());
        let message = format!("{} is a part of the editor {editor}, and cannot be edited by itself", label(target));
        Reason::TargetNotFillable
            .error(message)
            .with("editor", editor)
            .hint("click the place and use `bsk type` without a target, or fill the editor to replace all its text")
    }
}

impl Action<'_> {
    /// Focuses the field's editor and puts the selection into `part`. `how` is `all`, `end` or `keep`.
    pub(super) async fn enter_part(
        &self,
        target: &Target,
        field: &Field,
        part: u32,
        how: &str,
    ) -> Attempt<(Aimed, Split)> {
        let (tab, editor) = (self.tab.at_least(super::aim::INPUT_MS), &field.element);
        attempt!(tab.reveal(&Element { handle: part, ..editor.clone() }, Some("nearest")).await);
        let aimed = attempt!(tab.aim(editor, Purpose::Keys, None).await);
        self.focus(editor, &aimed, None).await?;
        for _ in 0..MAX_SELECTIONS {
            if let Some(split) = tab.probe(&editor.world, "selectPart", json!([editor.handle, part, how])).await? {
                return Ok(Ok((aimed, split)));
            }
        }
        tab.disarm(&aimed).await;
        match tab.field_in(&editor.world, Some(part), &[]).await?.facts.connected {
            true => Err(tab.refuse_part(target, editor.clone()).await),
            false => Ok(Err(Obstacle::Deflected)),
        }
    }

    pub(super) async fn fill_part(
        &self,
        target: &Target,
        field: &Field,
        part: u32,
        (value, clears): (&str, bool),
    ) -> Attempt<Filled> {
        let (aimed, split) = attempt!(self.enter_part(target, field, part, if clears { "all" } else { "end" }).await);
        // In an empty part, Backspace would eat into the one before it.
        let deletes = clears && !split.own.trim().is_empty();
        attempt!(self.deliver(&aimed, async |tab| field.insert(tab, value, deletes).await).await);
        let wanted = if clears { value.into() } else { format!("{}{value}", split.own) };
        let is_right = |facts: &Facts| split.surrounds(&wanted, facts);
        let after = self.tab.verify(field, READ_BACK_MS, is_right).await?;
        let Some(after) = after.filter(|after| !is_right(&after.facts)) else {
            return Ok(Ok(Filled { value_length: wanted.chars().count(), actual_value: None }));
        };
        let (reason, message, hint) = match split.middle(&after.facts) {
            Some(middle) if compact(&middle) == compact(&split.own) => {
                (Reason::ValueRejected, "the editor rejected the value".to_string(), "observe the page for the reason")
            }
            Some(_) => {
                let shown =
                    after.facts.content.strip_prefix(&split.before).and_then(|rest| rest.strip_suffix(&split.after));
                let shown = shown.unwrap_or(&after.facts.content);
                let actual_value = Some(mask::value(&after.facts.clues, shown).into());
                return Ok(Ok(Filled { value_length: shown.chars().count(), actual_value }));
            }
            None => (
                Reason::EditUnconfirmed,
                format!(
                    "the editor's text around the target differs now: {}",
                    text::quote(&text::clip(&after.shown_value(), 200))
                ),
                "observe the editor; `bsk press Ctrl+Z` undoes the edit",
            ),
        };
        Err(reason.error(message).hint(hint))
    }
}
