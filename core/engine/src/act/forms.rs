//! `select`, `check`, `focus` and `blur`. Each reads the field back before it claims success.

use bsk_api::{
    EffectState, Error, Modifiers, Reason, Result, Target,
    act::{self, Aimed as Params, Button, Checked, Done, Selected},
    report::Acted,
    text,
};
use serde_json::json;

use super::{
    Action, act,
    aim::Purpose,
    fields::{Choices, Facts, Field, Kind},
};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Element, Obstacle, attempt, label},
    observe::facts::SelectOption,
    tab::{Tab, unless_dialog},
};

/// How long a page may take to show a state that it sets itself.
const STATE_MS: u64 = 2000;

/// The index of the option with this value, or else with this label.
fn pick(Choices { options, cut }: &Choices, wanted: &str) -> Result<usize> {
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
        let problem = match found {
            Some(_) => "is disabled",
            None if *cut => "is not among the first 5,000, and no later one can be chosen",
            None => "does not exist",
        };
        let more = if options.len() > 40 { ", …" } else { "" };
        let message = format!(
            "the option {} {problem}; there are: {}{more}",
            text::quote(&text::clip(wanted, 60)),
            listed.join(", ")
        );
        Reason::OptionNotFound.error(message).hint("give one of these labels or values")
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
                    self.value.iter().map(|wanted| pick(&field.facts.choices, wanted)).collect::<Result<Vec<_>>>();
                if chosen.is_err() {
                    tab.disarm(&aimed).await;
                }
                let (chosen, Element { world, handle }) = (chosen?, &field.element);
                action.focus(&field.element, &aimed, None).await?;
                let choose =
                    async |tab: &Tab| unless_dialog(tab.poke(world, "choose", json!([handle, chosen])).await).map(drop);
                attempt!(action.deliver(&aimed, choose).await);
                let options =
                    field.facts.choices.options.iter().enumerate().filter(|(index, _)| chosen.contains(index));
                let wanted: (Vec<_>, Vec<_>) =
                    options.map(|(_, option)| (option.value.clone(), option.label.clone())).unzip();
                Ok(Ok((field, wanted)))
            };
            let (field, (selected_values, selected_labels)) =
                action.on_field(&target, &[Kind::Select], (Reason::TargetNotSelect, "a select"), select).await?;
            let is_right = |facts: &Facts| {
                facts
                    .choices
                    .options
                    .iter()
                    .filter(|option| option.selected)
                    .map(|option| &option.value)
                    .eq(&selected_values)
            };
            if action.verify_state(&field, 300, is_right).await?.is_some_and(|after| !is_right(&after.facts)) {
                return Err(Reason::ValueRejected
                    .error("the page changed the selection back")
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
        let has_waited = action.tab.await_earlier_toggle().await?;
        let toggled = action.toggle(&target, checked, has_waited).await;
        if toggled.is_err() && call.effect.get() != EffectState::None {
            let first = action.begin().requests;
            let mut page = action.tab.page.borrow_mut();
            page.unconfirmed_toggle =
                Some(first..page.logs.started).filter(|requests| page.logs.is_unanswered(requests.clone()));
        }
        toggled
    })
    .await
}

impl Tab<'_> {
    /// A second click would undo one whose request is still on its way. Says whether there was such a click.
    async fn await_earlier_toggle(&self) -> Result<bool> {
        let Some(requests) = self.page.borrow().unconfirmed_toggle.clone() else { return Ok(false) };
        if self.until(self.deadline, |page| (!page.logs.is_unanswered(requests.clone())).then_some(())).await?.is_none()
        {
            let late = self.call.timed_out("the server to answer an earlier check or uncheck; nothing was clicked now");
            return Err(late.retry("raise --timeout, or load the page again to see what the server holds"));
        }
        self.page.borrow_mut().unconfirmed_toggle = None;
        Ok(true)
    }
}

impl Action<'_> {
    /// With `may_change`, the page gets time to show the answer to an earlier click first.
    async fn toggle(&self, target: &Target, checked: bool, may_change: bool) -> Result<Checked> {
        let is_right = |facts: &Facts| facts.checked == Some(checked);
        let click = async |tab: &Tab, mut field: Field| {
            if may_change {
                let Some(settled) = tab.verify(&field, STATE_MS, is_right).await?.filter(|read| read.facts.connected)
                else {
                    return Ok(Err(Obstacle::Moving));
                };
                field = settled;
            }
            if is_right(&field.facts) {
                return Ok(Ok(None));
            }
            if !checked && field.facts.sort.ends_with("radio") {
                return Err(Error::invalid("a radio button cannot be unchecked", "check another one of its group"));
            }
            let aimed = attempt!(tab.aim(&field.element, Purpose::Pointer, None).await);
            Ok(self.click(&aimed, Button::Left, 1, Modifiers::default()).await?.map(|_| Some(field)))
        };
        // From the mixed state, a click may lead to the other one first.
        for _ in 0..2 {
            let Some(field) =
                self.on_field(target, &[Kind::Toggle], (Reason::TargetNotCheckable, "a checkbox"), click).await?
            else {
                return Ok(Checked { checked });
            };
            match self.verify_state(&field, STATE_MS, |facts| facts.checked != field.facts.checked).await? {
                Some(after) if !is_right(&after.facts) && after.facts.connected && field.facts.checked.is_none() => {}
                Some(after) if !is_right(&after.facts) && after.facts.connected => break,
                _ => return Ok(Checked { checked }),
            }
        }
        let message = format!("{} was clicked, but does not show the change", label(target));
        let hint = "observe the page for the reason; if the change is only late, a second click would undo it";
        Err(Reason::StateUnchanged.error(message).hint(hint))
    }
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
                Some(false) => {
                    Err(Reason::StateUnchanged.error("the page gave it the focus again").hint("focus another element"))
                }
                _ => Ok(Done {}),
            }
        })
        .await
    }
}
