//! Fields: `fill`, `select`, `check`, `focus` and `blur`. Each reads the field back before it claims success.

use bsk_api::{
    Code, Error, Modifiers, Result, Target,
    act::{self, Aimed as Params, Button, Checked, Done, Filled, Selected},
    report::Acted,
    text,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Action, act,
    aim::{INPUT_MS, Purpose},
    keyboard::ClipboardOutcome,
};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Attempt, Element, attempt, label},
    mask,
    observe::facts::SelectOption,
    page::frames::World,
    tab::{DIALOG_PENDING, PAGE_CHANGED, Tab, unless_dialog},
};

pub const TEXT_KINDS: &[Kind] = &[Kind::Line, Kind::Lines, Kind::Picker, Kind::Editor, Kind::Surface];
const MAX_VALUE_BYTES: usize = 1 << 20;
/// How long a page may take to show a state that it sets itself.
const STATE_MS: u64 = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Line,
    Lines,
    /// A date, time, range or colour input.
    Picker,
    Editor,
    /// An editor that draws its own text and takes input through a hidden field.
    Surface,
    Select,
    Toggle,
    File,
    Other,
}

#[derive(Deserialize)]
pub struct Facts {
    handle: u32,
    pub kind: Kind,
    /// An input's type, or else the role or the tag.
    #[serde(rename = "type")]
    sort: String,
    connected: bool,
    pub focused: bool,
    pub value: String,
    clues: String,
    pub disabled: bool,
    readonly: bool,
    /// It may answer typing with suggestions.
    pub suggests: bool,
    checked: Option<bool>,
    pub multiple: bool,
    options: Vec<SelectOption>,
}

pub struct Field {
    pub element: Element,
    pub facts: Facts,
}

impl Tab<'_> {
    /// The field of one of these kinds that an element stands for, or the element itself if there is none.
    pub(super) async fn field(&self, element: &Element, kinds: &[Kind]) -> Result<Field> {
        self.field_in(&element.world, Some(element.handle), kinds).await
    }

    pub(super) async fn field_in(&self, world: &World, handle: Option<u32>, kinds: &[Kind]) -> Result<Field> {
        let facts: Facts = self.probe(world, "field", json!([handle, kinds])).await?;
        Ok(Field { element: Element { world: world.clone(), handle: facts.handle }, facts })
    }

    pub(super) async fn read_back(&self, field: &Field) -> Result<Field> {
        let facts = self.probe(&field.element.world, "readBack", json!([field.element.handle])).await?;
        Ok(Field { element: field.element.clone(), facts })
    }

    /// Reads a field until `is_right`, for a moment. Gives none if the input led on to a dialog or another page.
    async fn verify(
        &self,
        field: &Field,
        patience_ms: u64,
        is_right: impl Fn(&Facts) -> bool,
    ) -> Result<Option<Field>> {
        let (tab, end) = (self.at_least(INPUT_MS), self.now() + patience_ms);
        loop {
            let read = async { tab.read_back(field).await.map(Some) };
            let is_leaving = || {
                tab.page
                    .borrow()
                    .frames
                    .top()
                    .is_some_and(|top| top.pending_until() == Some(u64::MAX))
                    .then_some(Ok(None))
            };
            match tab.engine.race(tab.deadline + 1, read, is_leaving).await.unwrap_or(Ok(None)) {
                Err(error) if matches!(error.reason(), PAGE_CHANGED | DIALOG_PENDING) => return Ok(None),
                Ok(Some(read)) if read.facts.connected && !is_right(&read.facts) && tab.now() < end => {
                    tab.next_change(30).await?
                }
                other => return other,
            }
        }
    }
}

impl Field {
    pub fn check_writable(&self, name: &str) -> Result<()> {
        if self.facts.readonly {
            let refusal = Code::InvalidParams.because("target_not_fillable", format!("{name} is read-only"));
            return Err(refusal.hint("if the page sets it, as a date picker does, click it"));
        }
        Ok(())
    }

    fn wrong_kind(&self, target: &Target, reason: &str, wanted: &str) -> Error {
        let hint = match self.facts.kind {
            Kind::Select => "use `bsk select`",
            Kind::Toggle => "use `bsk check` or `bsk uncheck`",
            Kind::File => "use `bsk upload`",
            Kind::Other => "click it, and observe what opens",
            _ => "use `bsk fill`",
        };
        Code::InvalidParams
            .because(reason, format!("{} is not {wanted} (it is: {})", label(target), text::word(&self.facts.sort)))
            .hint(hint)
    }

    pub fn shown_value(&self) -> String {
        mask::value(&self.facts.clues, &self.facts.value).into()
    }

    pub fn rejection(&self) -> Error {
        let message = format!(
            "the page rejected the value; the field holds {}",
            text::quote(&text::clip(&self.shown_value(), 200))
        );
        Code::InvalidParams.because("value_rejected", message).hint("observe the field for the format that it wants")
    }

    pub fn remember_if_secret(&self, tab: &Tab, value: &str) {
        if let (true, Ok(session)) = (value.len() >= 4 && mask::names_secret(&self.facts.clues), tab.call.session()) {
            tab.engine.desk(session, |desk| desk.secrets.push(value.into()));
        }
    }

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
        Err(Code::InvalidParams
            .because("value_rejected", format!("a {sort} input does not take {shown}"))
            .hint(format!("give {form}")))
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
            "" if clears => tab.strike_chord("Backspace").await,
            "" => Ok(()),
            _ => tab.insert_text(value).await,
        }
    }
}

impl Action<'_> {
    /// Waits for the target's field, of one of these kinds.
    async fn on_field<T>(
        &self,
        target: &Target,
        kinds: &[Kind],
        wrong: (&str, &str),
        then: impl AsyncFn(&Tab, Field) -> Attempt<T>,
    ) -> Result<T> {
        let attempt = async |tab: &Tab| {
            let field = tab.field(&attempt!(tab.locate(target).await), kinds).await?;
            field.check_writable(&label(target))?;
            if !kinds.contains(&field.facts.kind) {
                return Err(field.wrong_kind(target, wrong.0, wrong.1));
            }
            then(tab, field).await
        };
        self.tab.persist(target, attempt).await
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
        act(call, &self.action.flags, Some(&target), async |action| {
            let fill = async |tab: &Tab, field: Field| {
                let suited = field.suit(tab, &value).await?;
                let aimed = attempt!(tab.aim(&field.element, Purpose::Keys, None).await);
                field.remember_if_secret(tab, &value);
                action.focus(&field.element, &aimed, Some(if self.no_clear { "end" } else { "all" })).await?;
                Ok(action
                    .deliver(&aimed, async |tab| field.enter(tab, &suited, !self.no_clear).await)
                    .await?
                    .map(|_| field))
            };
            let field = action.on_field(&target, TEXT_KINDS, ("target_not_fillable", "a text field"), fill).await?;
            action.expects_reaction.set(field.facts.suggests);

            let (kind, before) = (field.facts.kind, &field.facts.value);
            let wanted = if self.no_clear && kind != Kind::Picker { format!("{before}{value}") } else { value.clone() };
            let is_editor = matches!(kind, Kind::Editor | Kind::Surface);
            let is_right = |facts: &Facts| {
                let (held, all) = (text::squash(&facts.value), text::squash(&wanted));
                // An editor draws only the lines in view.
                facts.value == wanted
                    || (is_editor
                        && (held == all || (wanted.lines().count() > 5 && !held.is_empty() && all.ends_with(&held))))
            };
            let after = action.tab.verify(&field, if is_editor { 500 } else { 0 }, is_right).await?;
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

/// The index of the option with this value, or else with this label.
fn pick(options: &[SelectOption], wanted: &str) -> Result<usize> {
    let label = text::squash(wanted);
    let tests: [&dyn Fn(&SelectOption) -> bool; 3] =
        [&|option| option.value == wanted, &|option| text::squash(&option.label) == label, &|option| {
            text::squash(&option.label).to_lowercase() == label.to_lowercase()
        }];
    let found = tests.iter().find_map(|test| options.iter().position(test));
    found.filter(|&index| !options[index].disabled).ok_or_else(|| {
        let show = |option: &SelectOption| match option.value == option.label {
            true => text::quote(&text::clip(&option.label, 60)),
            false => format!(
                "{} ({})",
                text::quote(&text::clip(&option.label, 60)),
                text::word(&text::clip(&option.value, 40))
            ),
        };
        let listed: Vec<_> = options.iter().filter(|option| !option.disabled).take(40).map(show).collect();
        let problem = if found.is_some() { "is disabled" } else { "does not exist" };
        let more = if options.len() > 40 { ", …" } else { "" };
        let message = format!(
            "the option {} {problem}; there are: {}{more}",
            text::quote(&text::clip(wanted, 60)),
            listed.join(", ")
        );
        Code::InvalidParams.because("option_not_found", message).hint("give one of these labels or values")
    })
}

impl Run for act::Select {
    async fn run(self, call: &Call) -> Result<Acted<Selected>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let select = async |tab: &Tab, field: Field| {
                if self.value.len() != 1 && !field.facts.multiple {
                    return Err(Error::invalid(format!("{} takes one option", label(&target)), "give --value once"));
                }
                let aimed = attempt!(tab.aim(&field.element, Purpose::Keys, None).await);
                let chosen =
                    self.value.iter().map(|wanted| pick(&field.facts.options, wanted)).collect::<Result<Vec<_>>>();
                if chosen.is_err() {
                    tab.disarm(&aimed).await;
                }
                let (chosen, Element { world, handle }) = (chosen?, &field.element);
                action.focus(&field.element, &aimed, None).await?;
                let choose =
                    async |tab: &Tab| unless_dialog(tab.poke(world, "choose", json!([handle, chosen])).await).map(drop);
                attempt!(action.deliver(&aimed, choose).await);
                let options = field.facts.options.iter().enumerate().filter(|(index, _)| chosen.contains(index));
                let wanted: (Vec<_>, Vec<_>) =
                    options.map(|(_, option)| (option.value.clone(), option.label.clone())).unzip();
                Ok(Ok((field, wanted)))
            };
            let (field, (selected_values, selected_labels)) =
                action.on_field(&target, &[Kind::Select], ("target_not_select", "a select"), select).await?;
            let is_right = |facts: &Facts| {
                facts.options.iter().filter(|option| option.selected).map(|option| &option.value).eq(&selected_values)
            };
            if action.tab.verify(&field, 300, is_right).await?.is_some_and(|after| !is_right(&after.facts)) {
                return Err(Code::InvalidParams
                    .because("value_rejected", "the page changed the selection back")
                    .hint("observe the page"));
            }
            Ok(Selected { multiple: field.facts.multiple, selected_values, selected_labels })
        })
        .await
    }
}

async fn toggle(call: &Call, params: Params, checked: bool) -> Result<Acted<Checked>> {
    let target = params.on.required()?;
    act(call, &params.flags, Some(&target), async |action| {
        let is_right = |facts: &Facts| facts.checked == Some(checked);
        let click = async |tab: &Tab, field: Field| {
            if is_right(&field.facts) {
                return Ok(Ok(None));
            }
            if !checked && field.facts.sort.ends_with("radio") {
                return Err(Error::invalid("a radio button cannot be unchecked", "check another one of its group"));
            }
            let aimed = attempt!(tab.aim(&field.element, Purpose::Pointer, None).await);
            Ok(action.click(&aimed, Button::Left, 1, Modifiers::default()).await?.map(|_| Some(field)))
        };
        // From the mixed state, a click may lead to the other one first.
        for _ in 0..2 {
            let Some(field) =
                action.on_field(&target, &[Kind::Toggle], ("target_not_checkable", "a checkbox"), click).await?
            else {
                return Ok(Checked { checked });
            };
            match action.tab.verify(&field, STATE_MS, |facts| facts.checked != field.facts.checked).await? {
                Some(after) if !is_right(&after.facts) && after.facts.connected && field.facts.checked.is_none() => {}
                Some(after) if !is_right(&after.facts) && after.facts.connected => break,
                _ => return Ok(Checked { checked }),
            }
        }
        let message =
            format!("{} was clicked, but is still {}checked", label(&target), if checked { "un" } else { "" });
        Err(Code::InvalidParams.because("state_unchanged", message).hint("observe the page for the reason"))
    })
    .await
}

impl Run for act::Check {
    async fn run(self, call: &Call) -> Result<Acted<Checked>> {
        toggle(call, self.action, true).await
    }
}

impl Run for act::Uncheck {
    async fn run(self, call: &Call) -> Result<Acted<Checked>> {
        toggle(call, self.action, false).await
    }
}

impl Run for act::Focus {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let focus = async |element: &Element, aimed| {
                unless_dialog(action.focus(element, &aimed, None).await)?;
                Ok(action.deliver(&aimed, async |_| Ok(())).await?.map(|_| Done {}))
            };
            action.on(&target, Purpose::Keys, None, focus).await
        })
        .await
    }
}

impl Run for act::Blur {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let Element { world, handle } = action.tab.element(&target).await?;
            action.begin();
            drop(action.tab.poke(&world, "beginAction", json!([])));
            action.tab.touch();
            match unless_dialog(action.tab.probe(&world, "blur", json!([handle])).await)? {
                Some(false) => Err(Code::InvalidParams
                    .because("state_unchanged", "the page gave it the focus again")
                    .hint("focus another element")),
                _ => Ok(Done {}),
            }
        })
        .await
    }
}
