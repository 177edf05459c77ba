//! Keys, and the keyboard focus.

use bsk_api::{Reason, Result, act::Position};
use bsk_driver::{
    DocumentId, Input, Stroke,
    probe::{Focus, Focused, Purpose, Selection},
};

use super::{Action, Aimed, Attempt, resolve::Halt};
use crate::page::{Tab, survey::Element, unless_dialog};

fn presses(stroke: &Stroke) -> impl Iterator<Item = Input> + use<> {
    stroke.keys().into_iter().map(Input::KeyDown)
}

fn releases(stroke: &Stroke) -> impl Iterator<Item = Input> + use<> {
    stroke.keys().into_iter().rev().map(Input::KeyUp)
}

pub async fn strike(tab: &Tab, stroke: &Stroke) -> Result<()> {
    tab.input(presses(stroke).chain(releases(stroke))).await
}

/// Strikes the chord of this system.
pub async fn strike_chord(tab: &Tab, usual: &str, on_mac: &str) -> Result<()> {
    strike(tab, &Stroke::parse(if tab.runtime().about.is_mac() { on_mac } else { usual }, Default::default())?).await
}

/// Presses a stroke, does `meanwhile`, and releases it however that ends.
pub async fn hold(tab: &Tab, stroke: &Stroke, meanwhile: impl Future<Output = Result<()>>) -> Result<()> {
    tab.check()?;
    tab.release_on_end(releases(stroke));
    tab.input(presses(stroke)).await?;
    tab.touch();
    let done = unless_dialog(meanwhile.await);
    tab.undo().await;
    done.map(drop)
}

/// Gives the focus to an element that keys can reach.
pub async fn focus(action: &Action<'_>, element: &Element, selection: Selection) -> Result<()> {
    action.begin();
    let tab = action.tab.at_least(crate::runtime::timings::INPUT);
    let ahead = action.aims.borrow_mut().focused.take();
    let focused = match ahead {
        Some(focused) => focused,
        None => tab.ask(&element.document, Focus { handle: element.handle, selection }).await?,
    };
    match focused {
        Focused::Has => Ok(()),
        Focused::Lost => {
            tab.touch();
            let lost = Reason::FocusLost.error("the target took the focus, and the page moved it away");
            Err(lost.hint("observe where the focus is now"))
        }
        Focused::Refused => Err(Reason::TargetNotFocusable
            .error("the target does not take the keyboard focus")
            .hint("click it, or choose a control")),
    }
}

pub async fn aim_and_focus(action: &Action<'_>, tab: &Tab, element: &Element, selection: Selection) -> Attempt<Aimed> {
    let aimed = action.aim(tab, element, Purpose::Keys, None).await?;
    focus(action, element, selection).await?;
    Ok(aimed)
}

/// Sends keys to whatever has the focus.
pub async fn deliver_to_focus(
    action: &Action<'_>,
    send: impl AsyncFnOnce(&Tab, &DocumentId) -> Result<()>,
) -> Result<()> {
    let tab = &action.tab;
    let aim = async || action.aim_at_document(tab, tab.focused_document().await?, Position::default()).await;
    let aimed = tab.in_one_document(aim).await?;
    action
        .deliver(&aimed, None, async |tab| send(tab, &aimed.documents[0]).await)
        .await
        .map(drop)
        .map_err(Halt::into_error)
}
