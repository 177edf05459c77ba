//! `select`, `check`, `focus` and `blur`. Each reads the field back before it claims success.

use bsk_api::{
    EffectState, Error, Reason, Result, Target,
    act::{self, Checked, Done, Selected},
    report::Acted,
    text,
};
use bsk_dom::facts::SelectOption;
use bsk_driver::{
    NEVER,
    probe::{self, Blur, Choose, Kind, Purpose, Selection},
};

use super::combobox;
use crate::{
    action::{
        Action, Obstacle, act,
        fields::{Field, Wanted},
        keyboard::focus,
        resolve::{self, label},
    },
    commands::Run,
    page::{Tab, survey::Element, unless_dialog},
    runtime::timings,
    session::Call,
};

const MAX_LISTED: usize = 40;
const SELECT: Wanted =
    Wanted { kinds: &[Kind::Select], purpose: Purpose::Keys, refusal: (Reason::TargetNotSelect, "a select") };
const TOGGLE: Wanted =
    Wanted { kinds: &[Kind::Toggle], purpose: Purpose::Pointer, refusal: (Reason::TargetNotCheckable, "a checkbox") };

/// The index of the option with this value, or else with this label.
fn pick(probe::Field { options, has_more_options, .. }: &probe::Field, wanted: &str) -> Result<usize> {
    let (label, short) = (text::squash(wanted), |label: &str| text::quote(&text::clip(label, 60)));
    let found = (options.iter().position(|option| option.value == wanted))
        .or_else(|| options.iter().position(|option| text::squash(&option.label) == label))
        .or_else(|| {
            options.iter().position(|option| text::squash(&option.label).to_lowercase() == label.to_lowercase())
        });
    let problem = match found {
        Some(index) if !options[index].disabled => return Ok(index),
        Some(_) => "is disabled",
        None if *has_more_options => "is not among the first 5,000, and no later one can be chosen",
        None => "does not exist",
    };
    let show = |option: &SelectOption| match option.value == option.label {
        true => short(&option.label),
        false => format!("{} ({})", short(&option.label), text::word(&text::clip(&option.value, 40))),
    };
    let listed = options.iter().filter(|option| !option.disabled).take(MAX_LISTED).map(show);
    let listed = Vec::from_iter(listed.chain((options.len() > MAX_LISTED).then(|| "…".into()))).join(", ");
    let message = format!("the option {} {problem}; there are: {listed}", short(wanted));
    Err(Reason::OptionNotFound.error(message).hint("give one of these labels or values"))
}

impl Run for act::Select {
    async fn run(self, call: &Call) -> Result<Acted<Selected>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let select = async |tab: &Tab, field: Field| {
                if field.facts.opens_list {
                    return Ok((field, None));
                }
                if self.value.len() != 1 && !field.facts.multiple {
                    return Err(
                        Error::invalid(format!("{} takes one option", label(&target)), "give --value once").into()
                    );
                }
                let aimed = action.aim(tab, &field.element, Purpose::Keys, None).await?;
                let chosen = self.value.iter().map(|wanted| pick(&field.facts, wanted)).collect::<Result<Vec<_>>>()?;
                focus(action, &field.element, Selection::Keep).await?;
                let choose = Choose { handle: field.element.handle, chosen: chosen.clone() };
                let send = async |tab: &Tab| unless_dialog(tab.ask(&field.element.document, choose).await).map(drop);
                action.deliver(&aimed, None, send).await.map(|_| (field, Some(chosen)))
            };
            let (field, chosen) = SELECT.on(action, &target, select).await?;
            let Some(chosen) = chosen else {
                return combobox::select(action, &target, field.element, &self.value).await;
            };
            let options = field.facts.options.iter().enumerate().filter(|(index, _)| chosen.contains(index));
            let (selected_values, selected_labels): (Vec<_>, _) =
                options.map(|(_, own)| (own.value.clone(), own.label.clone())).unzip();
            let is_right = |facts: &probe::Field| {
                facts.options.iter().filter(|own| own.selected).map(|own| &own.value).eq(&selected_values)
            };
            if field
                .verify_state(action, timings::SELECT_STATE, is_right)
                .await?
                .is_some_and(|after| !is_right(&after.facts))
            {
                return Err(Reason::ValueRejected
                    .error("the page changed the selection back")
                    .hint("observe the page"));
            }
            Ok(Selected { multiple: field.facts.multiple, selected_values, selected_labels })
        })
        .await
    }
}

async fn set_checked(call: &Call, params: act::Aimed, checked: bool) -> Result<Acted<Checked>> {
    let target = params.on.required()?;
    act(call, &params.flags, Some(&target), async |action| {
        let (page, has_waited) = (&action.tab.page, await_earlier_toggle(&action.tab).await?);
        let toggled = toggle(action, &target, checked, has_waited).await;
        if toggled.is_err() && call.progress.effect() != EffectState::None {
            let own = action.begin().requests..page.requests.read().started;
            page.acting.write().unconfirmed_toggle = page.requests.read().is_unanswered(&own).then_some(own);
        }
        toggled.map(|()| Checked { checked })
    })
    .await
}

/// A second click would undo one whose request is still on its way. Says whether there was such a click.
async fn await_earlier_toggle(tab: &Tab) -> Result<bool> {
    let Some(requests) = tab.page.acting.read().unconfirmed_toggle.clone() else { return Ok(false) };
    let what = "the server to answer an earlier check or uncheck";
    if !tab.until(what, NEVER, || !tab.page.requests.read().is_unanswered(&requests)).await? {
        let late = tab.progress.timed_out(&format!("{what}; nothing was clicked now"));
        return Err(late.retry("raise --timeout, or load the page again to see what the server holds"));
    }
    Ok(tab.page.acting.write().unconfirmed_toggle.take().is_some())
}

/// A toggle that the page has drawn anew, if its ref has moved to it. A selector might match another one now.
async fn find_again(
    action: &Action<'_>,
    target: &Target,
    is_right: impl Fn(&probe::Field) -> bool,
) -> Result<Option<Field>> {
    let (tab, Target::Ref(_)) = (action.tab.at_least(timings::ATTEMPT), target) else { return Ok(None) };
    let Ok(element) = resolve::locate(&tab, target).await else { return Ok(None) };
    let field = Field::of(&tab, &element, None, TOGGLE.kinds).await?;
    field.verify_state(action, timings::TOGGLE_STATE, is_right).await
}

/// With `may_change`, the page gets time to show the answer to an earlier click first.
async fn toggle(action: &Action<'_>, target: &Target, checked: bool, may_change: bool) -> Result<()> {
    let is_right = |facts: &probe::Field| facts.checked == Some(checked);
    let click = async |tab: &Tab, mut field: Field| {
        if may_change {
            action.stand_down();
            let settled = field.verify(tab, timings::TOGGLE_STATE, is_right).await?;
            field = settled.filter(|read| read.facts.connected).ok_or(Obstacle::Moving)?;
        }
        if is_right(&field.facts) {
            return Ok(None);
        }
        if !checked && field.facts.sort.ends_with("radio") {
            return Err(Error::invalid("a radio button cannot be unchecked", "check another one of its group").into());
        }
        action.plain_click(&action.aim(tab, &field.element, Purpose::Pointer, None).await?).await.map(|_| Some(field))
    };
    for _ in 0..2 {
        let Some(field) = TOGGLE.on(action, target, click).await? else { return Ok(()) };
        let after =
            field.verify_state(action, timings::TOGGLE_STATE, |facts| facts.checked != field.facts.checked).await?;
        let after = match after {
            Some(gone) if !gone.facts.connected => find_again(action, target, is_right).await?,
            other => other,
        };
        if after.is_none_or(|after| is_right(&after.facts) || !after.facts.connected) {
            return Ok(());
        }
        // From the mixed state, a click may lead to the other one first.
        if field.facts.checked.is_some() {
            break;
        }
    }
    let hint = "observe the page for the reason; if the change is only late, a second click would undo it";
    Err(Reason::StateUnchanged.error(format!("{} was clicked, but does not show the change", label(target))).hint(hint))
}

impl Run for act::Check {
    async fn run(self, call: &Call) -> Result<Acted<Checked>> {
        set_checked(call, self.action, true).await
    }
}

impl Run for act::Uncheck {
    async fn run(self, call: &Call) -> Result<Acted<Checked>> {
        set_checked(call, self.action, false).await
    }
}

impl Run for act::Focus {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let give_focus = async |element: &Element, aimed| {
                unless_dialog(focus(action, element, Selection::Keep).await)?;
                action.deliver(&aimed, None, async |_| Ok(())).await.map(|_| Done {})
            };
            action.on(&target, Purpose::Keys, None, give_focus).await
        })
        .await
    }
}

impl Run for act::Blur {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        let target = self.action.on.required()?;
        act(call, &self.action.flags, Some(&target), async |action| {
            let Element { document, handle } = resolve::element(&action.tab, &target).await?;
            action.begin_in(&document);
            action.tab.touch();
            match unless_dialog(action.tab.ask(&document, Blur { handle }).await)? {
                Some(false) => {
                    Err(Reason::StateUnchanged.error("the page gave it the focus again").hint("focus another element"))
                }
                _ => Ok(Done {}),
            }
        })
        .await
    }
}
