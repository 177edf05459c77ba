//! `fill`. It reads the field back before it claims success.

use bsk_api::{
    Error, Reason, Result, Target,
    act::{self, Filled},
    report::Acted,
    text,
};
use serde_json::json;

use super::{
    Action, act,
    aim::{Aimed, Ending, INPUT_MS, Purpose, Reached},
    fields::{Facts, Field, Kind, TEXT_KINDS},
    keyboard::ClipboardOutcome,
};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Attempt, Element, attempt},
    mask,
    tab::{Tab, unless_dialog},
};

const MAX_VALUE_BYTES: usize = 1 << 20;
/// The fields that take any text as it is.
const PLAIN_TYPES: [&str; 7] = ["text", "search", "url", "tel", "email", "password", "textarea"];

enum Entered {
    /// The field as it was, and as it is now if that came with the input's end.
    Whole(Box<(Field, Option<Facts>)>),
    Part(Filled),
}

impl Field {
    /// The value as this field can take it, or an error before anything is touched.
    async fn suit(&self, tab: &Tab<'_>, value: &str) -> Result<String> {
        let sort = self.facts.sort.as_str();
        if self.facts.kind != Kind::Picker && sort != "number" {
            return Ok(if self.facts.kind == Kind::Line { value.replace('\n', " ") } else { value.into() });
        }
        let (value, world) = (value.trim(), &self.element.world);
        let taken: String = tab.probe(world, "tryValue", json!([self.element.handle, value])).await?;
        let (is_taken, form) = match sort {
            "color" => (taken.eq_ignore_ascii_case(value) || taken != "#000000", "#rrggbb"),
            "range" => (value.parse::<f64>().is_ok_and(f64::is_finite), "a number"),
            _ => {
                let forms = [
                    ("date", "YYYY-MM-DD"),
                    ("time", "HH:MM"),
                    ("datetime-local", "YYYY-MM-DDTHH:MM"),
                    ("month", "YYYY-MM"),
                    ("week", "YYYY-Www"),
                ];
                (
                    value.is_empty() || !taken.is_empty(),
                    forms.iter().find(|(own, _)| *own == sort).map_or("a number", |(_, form)| form),
                )
            }
        };
        if is_taken {
            return Ok(value.into());
        }
        let shown = text::quote(&text::clip(&mask::value(&self.facts.clues, value), 60));
        Err(Reason::ValueRejected.error(format!("a {sort} input does not take {shown}")).hint(format!("give {form}")))
    }

    async fn enter(&self, tab: &Tab<'_>, value: &str, clears: bool) -> Result<()> {
        let Element { world, handle } = &self.element;
        let kind = self.facts.kind;
        if kind == Kind::Picker {
            return unless_dialog(tab.poke(world, "setValue", json!([handle, value])).await).map(drop);
        }
        // An editor's model may hold more than its DOM does, and only its own shortcuts reach all of that.
        if matches!(kind, Kind::Editor | Kind::Surface) {
            let end = if tab.engine.about.is_mac() { "Meta+ArrowDown" } else { "Ctrl+End" };
            tab.strike_chord(if clears { "Mod+A" } else { end }).await?;
            tab.poke(world, "nextFrame", json!([])).await?;
        }
        self.insert(tab, value, clears).await
    }

    /// Puts text in the place of the selection. With `deletes`, an empty text removes what is selected.
    pub(super) async fn insert(&self, tab: &Tab<'_>, value: &str, deletes: bool) -> Result<()> {
        let (world, kind) = (&self.element.world, self.facts.kind);
        // Typed text would be indented, and its brackets closed. Pasted text is taken as it is.
        let is_pasted = !value.is_empty() && (kind == Kind::Surface || (kind == Kind::Editor && value.contains('\n')));
        if is_pasted
            && tab
                .probe::<ClipboardOutcome>(world, "clipboardEvent", json!(["paste", { "text/plain": value }]))
                .await?
                .handled
        {
            return Ok(());
        }
        match value {
            "" if deletes => tab.strike_chord("Backspace").await,
            "" => Ok(()),
            _ => tab.insert_text(value).await,
        }
    }
}

impl Action<'_> {
    async fn put(&self, field: Field, aimed: &Aimed, value: &str, clears: bool) -> Attempt<Entered> {
        let is_one_event = matches!(field.facts.kind, Kind::Line | Kind::Lines) && !value.is_empty();
        let ending = is_one_event.then_some(Ending { events: 1, read_back: Some(field.element.handle) });
        let outcome =
            attempt!(self.deliver_until(aimed, ending, async |tab| field.enter(tab, value, clears).await).await);
        Ok(Ok(Entered::Whole(Box::new((field, outcome.field)))))
    }

    async fn fill(&self, target: &Target, value: &str, clears: bool) -> Result<Entered> {
        let selection = if clears { "all" } else { "end" };
        let filling = json!({ "kinds": [Kind::Line, Kind::Lines], "types": PLAIN_TYPES, "selection": selection });
        self.begin();
        match self.tab.at_least(INPUT_MS).reach_at_once(target, Purpose::Keys, None, filling).await {
            Ok(Some(Reached { element, aimed, field: Some(facts) })) => {
                let field = Field { element, facts };
                field.remember_if_secret(&self.tab, value);
                let suited = field.suit(&self.tab, value).await?;
                if let Ok(filled) = self.put(field, &aimed, &suited, clears).await? {
                    return Ok(filled);
                }
            }
            Err(error) if error.reason() != Reason::PageChanged => return Err(error),
            _ => self.withdraw(),
        }
        let fill = async |tab: &Tab, field: Field| {
            if let Some(part) = field.facts.part {
                return Ok(self.fill_part(target, &field, part, (value, clears)).await?.map(Entered::Part));
            }
            let suited = field.suit(tab, value).await?;
            let aimed = attempt!(tab.aim(&field.element, Purpose::Keys, None).await);
            field.remember_if_secret(tab, value);
            self.focus(&field.element, &aimed, Some(selection)).await?;
            self.put(field, &aimed, &suited, clears).await
        };
        self.on_field(target, TEXT_KINDS, (Reason::TargetNotFillable, "a text field"), fill).await
    }
}

impl Run for act::Fill {
    async fn run(self, call: &Call) -> Result<Acted<Filled>> {
        let target = self.action.on.required()?;
        let Some(value) =
            self.value.filter(|value| value.len() <= MAX_VALUE_BYTES).map(|value| value.replace("\r\n", "\n"))
        else {
            return Err(Error::invalid("`fill` needs a value of at most 1 MiB", "give --value or --value-stdin"));
        };
        mask::refuse_as_value(&value)?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let (field, read) = match action.fill(&target, &value, !self.no_clear).await? {
                Entered::Whole(whole) => *whole,
                Entered::Part(filled) => return Ok(filled),
            };
            action.expects_reaction.set(field.facts.suggests);

            let (kind, before) = (field.facts.kind, &field.facts.value);
            let adds_to_undrawn = self.no_clear && field.facts.undrawn.hides_content();
            if adds_to_undrawn {
                action.note("the editor draws only some of its text, so the length is that of what was added");
            }
            let wanted = if self.no_clear && kind != Kind::Picker && !adds_to_undrawn {
                format!("{before}{value}")
            } else {
                value.clone()
            };
            let is_editor = matches!(kind, Kind::Editor | Kind::Surface);
            let is_right = |facts: &Facts| {
                let (held, all) = (text::squash(&facts.value), text::squash(&wanted));
                // An editor draws only the lines in view.
                facts.value == wanted
                    || (adds_to_undrawn && facts.value != *before && held.ends_with(&all))
                    || (is_editor
                        && (held == all || (wanted.lines().count() > 5 && !held.is_empty() && all.ends_with(&held))))
            };
            let after = match read {
                Some(facts) if is_right(&facts) => None,
                _ => action.tab.verify(&field, if is_editor { 500 } else { 0 }, is_right).await?,
            };
            let Some(after) = after.filter(|after| !is_right(&after.facts)) else {
                return Ok(Filled { value_length: wanted.chars().count(), actual_value: None });
            };
            let letters = |text: &str| {
                text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
            };
            let (held, asked) = (letters(&after.facts.value), letters(&wanted));
            // The same value again, which the page formats or cuts as it did before, is no rejection.
            let is_related = !held.is_empty()
                && !self.no_clear
                && (asked.starts_with(&held) || (!asked.is_empty() && held.contains(&asked)));
            let is_refused = (after.facts.value == *before && !is_related && field.facts.sort != "range")
                || after.facts.value.trim().is_empty();
            if is_refused && !(wanted.trim().is_empty() && held.is_empty()) {
                return Err(after.rejection());
            }
            Ok(Filled { value_length: after.facts.value.chars().count(), actual_value: Some(after.shown_value()) })
        })
        .await
    }
}
