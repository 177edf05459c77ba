//! `fill`. It reads the field back before it claims success.

use bsk_api::{
    Error, Reason, Result,
    act::{self, Filled},
    report::Acted,
    text,
};
use bsk_dom::mask;
use bsk_driver::probe::{self, Kind, NextFrame, Purpose, Selection, SetValue, TryValue};

use super::{
    editor_part::{self, insert},
    secret, slider,
};
use crate::{
    action::{
        Action, Ending, act,
        fields::{Field, TEXT_KINDS, Wanted},
        keyboard::{aim_and_focus, focus, strike_chord},
    },
    commands::Run,
    page::{Tab, unless_dialog},
    runtime::timings,
    session::Call,
};

const MAX_VALUE_BYTES: usize = 1 << 20;
pub const TEXT: Wanted =
    Wanted { kinds: TEXT_KINDS, purpose: Purpose::Keys, refusal: (Reason::TargetNotFillable, "a text field") };

enum Entered {
    /// The field as it was, and as it is now if that came with the input's end.
    Whole(Box<(Field, Option<probe::Field>)>),
    /// It has been verified too.
    Done(Filled),
}

fn is_editor(field: &Field) -> bool {
    matches!(field.facts.kind, Kind::Editor | Kind::Surface)
}

/// The value as this field can take it, or an error before anything is touched.
async fn suit(tab: &Tab, Field { element, facts }: &Field, value: &str) -> Result<String> {
    if facts.kind != Kind::Picker && facts.sort != "number" {
        return Ok(if facts.kind == Kind::Line { value.replace('\n', " ") } else { value.into() });
    }
    let value = value.trim();
    let taken = tab.ask(&element.document, TryValue { handle: element.handle, value: value.into() }).await?;
    let is_kept = value.is_empty() || !taken.is_empty();
    let (is_taken, form) = match facts.sort.as_str() {
        "color" => (taken.eq_ignore_ascii_case(value) || taken != "#000000", "#rrggbb"),
        "range" => (value.parse::<f64>().is_ok_and(f64::is_finite), "a number"),
        "date" => (is_kept, "YYYY-MM-DD"),
        "time" => (is_kept, "HH:MM"),
        "datetime-local" => (is_kept, "YYYY-MM-DDTHH:MM"),
        "month" => (is_kept, "YYYY-MM"),
        "week" => (is_kept, "YYYY-Www"),
        _ => (is_kept, "a number"),
    };
    if is_taken {
        return Ok(value.into());
    }
    let shown = text::quote(&text::clip(&mask::value(&facts.clues, value), 60));
    Err(Reason::ValueRejected
        .error(format!("a {} input does not take {shown}", facts.sort))
        .hint(format!("give {form}")))
}

async fn enter(tab: &Tab, field: &Field, value: String, clears: bool) -> Result<()> {
    let (document, handle) = (&field.element.document, field.element.handle);
    if field.facts.kind == Kind::Picker {
        return unless_dialog(tab.ask(document, SetValue { handle, value }).await).map(drop);
    }
    // An editor's model may hold more than its DOM does, and only its own shortcuts reach all of that.
    if is_editor(field) {
        let (usual, on_mac) = if clears { ("Ctrl+A", "Meta+A") } else { ("Ctrl+End", "Meta+ArrowDown") };
        strike_chord(tab, usual, on_mac).await?;
        tab.ask(document, NextFrame {}).await?;
    }
    insert(tab, field, &value, clears).await
}

/// Judges what the field holds after the input. `read` is that, if it is known already.
pub async fn verify(
    action: &Action<'_>,
    field: &Field,
    read: Option<probe::Field>,
    value: &str,
    clears: bool,
) -> Result<Filled> {
    let (before, adds_to_undrawn) = (&field.facts.value, !clears && field.facts.undrawn.hides_content());
    if adds_to_undrawn {
        action.note("the editor draws only some of its text, so the length is that of what was added");
    }
    let is_appended = !clears && field.facts.kind != Kind::Picker && !adds_to_undrawn;
    let wanted = if is_appended { format!("{before}{value}") } else { value.into() };
    let is_right = |facts: &probe::Field| {
        let (held, all) = (text::squash(&facts.value), text::squash(&wanted));
        // An editor draws only the lines in view.
        let is_its_end = wanted.lines().count() > 5 && !held.is_empty() && all.ends_with(&held);
        facts.value == wanted
            || (adds_to_undrawn && facts.value != *before && held.ends_with(&all))
            || (is_editor(field) && (held == all || is_its_end))
    };
    let after = match read {
        Some(facts) if is_right(&facts) => None,
        _ => field.verify(&action.tab, if is_editor(field) { timings::EDITOR_STATE } else { 0 }, is_right).await?,
    };
    let Some(after) = after.filter(|after| !is_right(&after.facts)) else {
        return Ok(Filled { value_length: wanted.chars().count(), actual_value: None });
    };
    let letters =
        |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
    let (held, asked) = (letters(&after.facts.value), letters(&wanted));
    // The same value again, which the page formats or cuts as it did before, is no rejection.
    let is_related =
        !held.is_empty() && clears && (asked.starts_with(&held) || (!asked.is_empty() && held.contains(&asked)));
    let is_unchanged = after.facts.value == *before && !is_related && field.facts.sort != "range";
    if (is_unchanged || after.facts.value.trim().is_empty()) && !(wanted.trim().is_empty() && held.is_empty()) {
        return Err(after.rejection());
    }
    Ok(Filled { value_length: after.facts.value.chars().count(), actual_value: Some(after.shown_value()) })
}

impl Run for act::Fill {
    async fn run(self, call: &Call) -> Result<Acted<Filled>> {
        let (target, clears) = (self.action.on.required()?, !self.no_clear);
        if let Some(name) = &self.secret {
            return secret::fill(call, &self.action.flags, &target, name).await;
        }
        let missing = || Error::invalid("`fill` needs a value of at most 1 MiB", "give --value or --value-stdin");
        let value =
            self.value.filter(|value| value.len() <= MAX_VALUE_BYTES).ok_or_else(missing)?.replace("\r\n", "\n");
        mask::refuse_as_value(&value)?;
        call.services.states.remember_typed(call.session()?, &value);
        act(call, &self.action.flags, Some(&target), async |action| {
            let selection = if clears { Selection::All } else { Selection::End };
            action.focus_when_found(selection);
            let fill = async |tab: &Tab, field: Field| {
                if let Some(part) = field.facts.part {
                    return editor_part::fill(action, &target, &field, part, (&value, clears)).await.map(Entered::Done);
                }
                if field.facts.kind == Kind::Slider {
                    let (goal, mut reached) = (slider::goal(&field.facts, &value)?, 0.0);
                    let aimed = aim_and_focus(action, tab, &field.element, Selection::Keep).await?;
                    let slide = async |tab: &Tab| slider::slide(tab, &field, goal).await.map(|place| reached = place);
                    action.deliver(&aimed, None, slide).await?;
                    return Ok(Entered::Done(slider::outcome(&field, goal, reached)?));
                }
                let suited = suit(tab, &field, &value).await?;
                let aimed = action.aim(tab, &field.element, Purpose::Keys, None).await?;
                field.remember_if_secret(action, &value)?;
                focus(action, &field.element, selection).await?;
                let is_one_event = matches!(field.facts.kind, Kind::Line | Kind::Lines) && !suited.is_empty();
                let ending = is_one_event.then_some(Ending { events: 1, read_back: Some(field.element.handle) });
                let landing =
                    action.deliver(&aimed, ending, async |tab| enter(tab, &field, suited, clears).await).await?;
                Ok(Entered::Whole(Box::new((field, landing.field))))
            };
            let (field, read) = match TEXT.on(action, &target, fill).await? {
                Entered::Whole(whole) => *whole,
                Entered::Done(filled) => return Ok(filled),
            };
            action.has_typed(field.facts.suggests);
            verify(action, &field, read, &value, clears).await
        })
        .await
    }
}
