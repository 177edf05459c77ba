//! Getting a tab going again that a script, endless dialogs or a box of the browser's has made useless.

use bsk_api::{Code, Reason, Result, TabId, navigate::WaitUntil};
use bsk_driver::BoxKind;
use futures_util::future::join_all;

use super::trip::{Condition, Trip, Way};
use crate::{
    action::Action,
    page::Tab,
    runtime::timings::{self, Grace},
    session::Call,
};

async fn condition_within(tab: &Tab, patience: Grace) -> Condition {
    if tab.page.has_endless_dialogs(tab.now()) {
        return Condition::Stuck;
    } else if tab.is_navigating() {
        return Condition::Sound;
    }
    let pinged = match tab.attach().await {
        Ok(()) => tab.exactly(patience).send(|page| page.ping()).await,
        refused => refused,
    };
    match pinged {
        Err(error) if error.code() == Code::Timeout && !tab.is_detached() => Condition::Stuck,
        Err(error) if error.reason() == Reason::BrowserBox => Condition::ShowsWarning,
        _ => Condition::Sound,
    }
}

pub async fn condition_of(tab: &Tab) -> Condition {
    condition_within(tab, timings::STUCK).await
}

/// An extension cannot end a page's script, but it can throw the page away. Its process goes only with the last page in
/// it, so the session's own tabs that are stuck with it go too. Gives those.
pub async fn throw_away(call: &Call, stuck: &Tab) -> Result<Vec<TabId>> {
    let (runtime, mut others) = (&call.runtime, Vec::new());
    stuck.check_not_paused()?;
    for id in runtime.policy().session(call.session()?)?.linked_own_tabs(stuck.id) {
        others.extend(Tab::new(&call.services.pages, &call.progress, id, stuck.last_ref.clone()));
    }
    let conditions = join_all(others.iter().map(|other| condition_within(other, timings::STUCK_TOO))).await;
    let discard = async |old| {
        let new = runtime.tabs.discard(old).await?;
        runtime.decide(|policy, _| policy.tab_replaced(old, new));
        Result::Ok(new)
    };
    let mut thrown_away = Vec::new();
    for (other, _) in others.iter().zip(conditions).filter(|(_, condition)| *condition == Condition::Stuck) {
        thrown_away.extend(discard(other.id).await);
    }
    call.tab_id.set(Some(discard(stuck.id).await?));
    Ok(thrown_away)
}

/// A sign-in box for the page itself closes only when the tab leaves it.
pub async fn leave_sign_in(action: &Action<'_>) -> Result<()> {
    let go = async |way| Trip::new(action, way, WaitUntil::Load).go(Condition::Sound).await.map(drop);
    match go(Way::History(-1)).await {
        Err(error) if error.reason() == Reason::NoHistory => go(Way::To("about:blank")).await,
        other => other,
    }
}

/// Some boxes stay until the tab leaves their site. So it goes to a blank page, and back.
pub async fn close_box(action: &Action<'_>, wait_until: WaitUntil) -> Result<()> {
    let tab = &action.tab;
    tab.review_boxes().await;
    let stays =
        tab.page.boxes.read().blocker().is_some_and(|own| matches!(own.kind, BoxKind::AppLink | BoxKind::Unknown));
    if stays && !tab.page.has_met_box() && !tab.page.requests.read().is_answer_to_form() {
        Trip::new(action, Way::To("about:blank"), WaitUntil::Load).go(Condition::Sound).await?;
        Trip::new(action, Way::History(-1), wait_until).go(Condition::Sound).await?;
    }
    Ok(())
}
