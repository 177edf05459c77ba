//! Edits of one part of an editor, such as a paragraph or a line. The rest of its text must stay as it is.

use bsk_api::{Reason, Result, Target, act::Filled, text};
use bsk_dom::mask;
use bsk_driver::{
    ClipboardUse, Input,
    probe::{self, Align, ClipboardEvent, Handle, InsertLines, Kind, SelectPart, Selection, Split},
};

use crate::{
    action::{
        Action, Aimed, Attempt, Obstacle,
        fields::{Field, refuse_part},
        keyboard::{aim_and_focus, strike_chord},
        reveal,
    },
    page::{Tab, survey::Element},
    runtime::timings,
};

const MAX_SELECTIONS: usize = 3;
const MAX_TYPED_LINES: usize = 50;
/// An editor that draws only the lines in view may draw others after an edit, so only this much is compared.
const NEAR_CHARS: usize = 40;

/// Editors add and drop white space and invisible characters as they please.
fn compact(text: &str) -> Vec<char> {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}')).collect()
}

/// What stands in the part's place in the editor's text, unless the text around it has changed.
fn middle(split: &Split, facts: &probe::Field) -> Option<Vec<char>> {
    let [before, after, all] = [&split.before, &split.after, &facts.content].map(|text| compact(text));
    Some(all.strip_prefix(&before[..])?.strip_suffix(&after[..])?.into())
}

fn surrounds(split: &Split, wanted: &str, facts: &probe::Field) -> bool {
    let [before, wanted, after] = [&split.before, wanted, &split.after].map(compact);
    if !facts.undrawn.hides_content() {
        return middle(split, facts) == Some(wanted);
    }
    let near =
        [&before[before.len().saturating_sub(NEAR_CHARS)..], &wanted, &after[..after.len().min(NEAR_CHARS)]].concat();
    // A long value pushes its own start out of view.
    let end = String::from_iter(&near[near.len().saturating_sub(4 * NEAR_CHARS)..]);
    String::from_iter(compact(&facts.content)).contains(&end)
}

/// Puts text in the place of the selection. With `deletes`, an empty text removes what is selected.
pub async fn insert(tab: &Tab, field: &Field, value: &str, deletes: bool) -> Result<()> {
    // Typed text would be indented, and its brackets closed. Pasted text is taken as it is.
    let is_pasted = field.facts.kind == Kind::Surface || (field.facts.kind == Kind::Editor && value.contains('\n'));
    let paste = || ClipboardEvent { how: ClipboardUse::Paste, content: [("text/plain".into(), value.into())].into() };
    match value {
        "" if deletes => strike_chord(tab, "Backspace", "Backspace").await,
        "" => Ok(()),
        _ if is_pasted && tab.ask(&field.element.document, paste()).await?.handled => Ok(()),
        // The browser lays the field out anew for each line that is typed, which takes minutes for thousands.
        _ if field.facts.kind != Kind::Surface && value.lines().nth(MAX_TYPED_LINES).is_some() => {
            tab.touch();
            let lines = InsertLines { handle: field.element.handle, text: value.into() };
            tab.input([Input::Text(tab.ask(&field.element.document, lines).await?)]).await
        }
        _ => tab.input([Input::Text(value.into())]).await,
    }
}

/// Focuses the field's editor and puts the selection into `part`.
pub async fn enter(
    action: &Action<'_>,
    target: &Target,
    field: &Field,
    part: Handle,
    selection: Selection,
) -> Attempt<(Aimed, Split)> {
    let (tab, editor) = (action.tab.at_least(timings::INPUT), &field.element);
    reveal(&tab, &Element { handle: part, ..editor.clone() }, Some(Align::Nearest)).await?;
    let aimed = aim_and_focus(action, &tab, editor, Selection::Keep).await?;
    for _ in 0..MAX_SELECTIONS {
        if let Some(split) = tab.ask(&editor.document, SelectPart { editor: editor.handle, part, selection }).await? {
            return Ok((aimed, split));
        }
    }
    match Field::read(&tab, &editor.document, Some(part), &[]).await?.facts.connected {
        true => Err(refuse_part(&tab, target, editor.clone()).await.into()),
        false => Err(Obstacle::Deflected.into()),
    }
}

pub async fn fill(
    action: &Action<'_>,
    target: &Target,
    field: &Field,
    part: Handle,
    (value, clears): (&str, bool),
) -> Attempt<Filled> {
    let (aimed, split) =
        enter(action, target, field, part, if clears { Selection::All } else { Selection::End }).await?;
    // In an empty part, Backspace would eat into the one before it.
    let deletes = clears && !split.own.trim().is_empty();
    action.deliver(&aimed, None, async |tab| insert(tab, field, value, deletes).await).await?;
    let wanted = if clears { value.into() } else { format!("{}{value}", split.own) };
    let is_right = |facts: &probe::Field| surrounds(&split, &wanted, facts);
    let after = field.verify(&action.tab, timings::EDITOR_STATE, is_right).await?;
    let Some(after) = after.filter(|after| !is_right(&after.facts)) else {
        return Ok(Filled { value_length: wanted.chars().count(), actual_value: None });
    };
    let all = &after.facts.content;
    match middle(&split, &after.facts) {
        Some(middle) if middle == compact(&split.own) => Err(Reason::ValueRejected
            .error("the editor rejected the value")
            .hint("observe the page for the reason")
            .into()),
        Some(_) => {
            let shown = all.strip_prefix(&split.before).and_then(|rest| rest.strip_suffix(&split.after)).unwrap_or(all);
            Ok(Filled {
                value_length: shown.chars().count(),
                actual_value: Some(mask::value(&after.facts.clues, shown).into()),
            })
        }
        None => {
            let shown = text::quote(&text::clip(&after.shown_value(), 200));
            let error =
                Reason::EditUnconfirmed.error(format!("the editor's text around the target differs now: {shown}"));
            Err(error.hint("observe the editor; `bsk press Ctrl+Z` undoes the edit").into())
        }
    }
}
