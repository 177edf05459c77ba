//! `fill --secret`. The value goes from the person to the page, and the agent only names it.

use std::future::pending;

use bsk_api::{
    Error, Millis, Reason, Result, Target,
    act::Filled,
    report::{Acted, ActionFlags},
    text,
};
use bsk_dom::mask;
use bsk_driver::{
    Input,
    probe::{Kind, Purpose, SealField, Selection},
};
use bsk_policy::{Ask, Verdict, sites::host_of};

use super::fill::{TEXT, verify};
use crate::{
    action::{Action, Ending, act, fields::Field, keyboard::focus, resolve::label},
    page::{Tab, vault::Slot},
    session::Call,
};

const MAX_NAME_CHARS: usize = 60;
/// A longer one would not be masked.
const MAX_SECRET_BYTES: usize = 1024;

/// What a secret for this field is bound to. It fails if the field is no place for one.
fn slot_of(call: &Call, tab: &Tab, target: &Target, Field { element, facts }: &Field, name: &str) -> Result<Slot> {
    let origin = tab.knows(|page| page.origin(&element.document.frame));
    let (why, hint) = match () {
        () if facts.kind != Kind::Line || !mask::names_secret(&facts.clues) => (
            format!("{} is no field for a password, a code or a card's number", label(target)),
            "give such a field; fill any other with --value",
        ),
        () if host_of(&origin).is_none() => {
            (format!("{} is in a frame of no site", label(target)), "ask the person with `bsk request-help`")
        }
        () if call.services.pages.with_linked(tab.id).iter().any(|page| page.notes.read().scripted) => (
            "you have run a script that can reach this page, and so could read the secret".into(),
            "open the page anew with `bsk tab create --url URL`",
        ),
        () => return Ok(Slot { origin, name: name.to_lowercase(), is_password: facts.sort == "password" }),
    };
    Err(Reason::SecretUnsafe.error(why).hint(hint))
}

async fn value_for(call: &Call, tab: &Tab, slot: &Slot) -> Result<String> {
    let (pages, session, wait_ms) = (&call.services.pages, call.session()?, call.progress.timeout_ms());
    if let Some(kept) = pages.vault.read().value(slot) {
        return Ok(kept);
    }
    call.services.settings.read().await;
    let elsewhere = pages.vault.read().elsewhere(slot).map(|origin| bsk_policy::sites::for_people(&origin));
    let field = call.control.borrow().clone().unwrap_or_default();
    let ask = Ask::Secret { tab: tab.id, site: slot.origin.clone(), name: slot.name.clone(), field, elsewhere };
    let ticket = call.runtime.decide(|policy, now| policy.ask_for_help(now, session, ask, wait_ms))?;
    let not_given = |why: String| {
        Reason::SecretNotGiven.error(why).hint("tell the person that the sign-in remains; never ask them for the value")
    };
    match call.services.prompts.ask(&call.progress, ticket, &[], pending()).await? {
        Verdict::Given { secret, is_kept } if (1..=MAX_SECRET_BYTES).contains(&secret.len()) => {
            pages.change_vault(|vault| vault.add(slot.clone(), secret.clone(), (!is_kept).then_some(session)));
            call.progress.start(wait_ms);
            call.notify("the person has given the secret".into());
            Ok(secret)
        }
        Verdict::Given { .. } => {
            Err(not_given(format!("the person's value is empty, or longer than {MAX_SECRET_BYTES} bytes")))
        }
        Verdict::Denied => Err(not_given("the person declined to give it".into())),
        Verdict::Disabled => Err(Reason::HelpDisabled
            .error("the person has turned requests for help off, so they are not asked for a secret")
            .hint("tell them that the sign-in remains")),
        _ => Err(not_given(format!("nobody answered in {}", Millis(wait_ms)))),
    }
}

pub async fn fill(call: &Call, flags: &ActionFlags, target: &Target, name: &str) -> Result<Acted<Filled>> {
    let name = text::printable(&text::squash(name)).to_string();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(Error::invalid(
            format!("a secret's name has 1 to {MAX_NAME_CHARS} characters"),
            "say what it is, such as password",
        ));
    }
    act(call, flags, Some(target), async |action: &Action| {
        let find = async |tab: &Tab, field: Field| {
            action.aim(tab, &field.element, Purpose::Keys, None).await?;
            Ok(slot_of(call, tab, target, &field, &name)?)
        };
        let slot = TEXT.on(action, target, find).await?;
        let value = value_for(call, &action.tab, &slot).await?;
        // The page may have changed while the person was asked.
        let enter = async |tab: &Tab, field: Field| {
            if slot_of(call, tab, target, &field, &name)? != slot {
                return Err(Reason::SecretUnsafe
                    .error("the page has changed since the person was asked")
                    .hint("observe it")
                    .into());
            }
            let aimed = action.aim(tab, &field.element, Purpose::Keys, None).await?;
            field.remember_if_secret(action, &value)?;
            tab.update_notes(|notes| (notes.sealed, notes.ever_sealed) = (true, true));
            tab.ask(&field.element.document, SealField { handle: field.element.handle }).await?;
            focus(action, &field.element, Selection::All).await?;
            let ending = Some(Ending { events: 1, read_back: Some(field.element.handle) });
            let landing =
                action.deliver(&aimed, ending, async |tab| tab.input([Input::Text(value.clone())]).await).await?;
            Ok((field, landing.field))
        };
        let (field, read) = TEXT.on(action, target, enter).await?;
        action.has_typed(false);
        verify(action, &field, read, &value, true).await
    })
    .await
}
