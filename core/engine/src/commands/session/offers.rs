//! Telling an agent what the person offers it, and what they point at.

use bsk_api::{TabId, tab::PointedAt, text};
use bsk_dom::mask;
use bsk_driver::probe::HoldPointed;
use bsk_policy::Offer;

use crate::{
    action::resolve::mention_one,
    page::{Tab, survey::Element},
    runtime::timings,
    session::Call,
};

async fn find_pointed(tab: &Tab, id: u64) -> Option<String> {
    tab.attach().await.ok()?;
    tab.top_frame().await.ok()?;
    let frames = tab.page.frames.read().loaded();
    for frame in frames {
        let Ok(document) = tab.document(&frame).await else { continue };
        if let Ok(Some(handle)) = tab.ask(&document, HoldPointed { id }).await {
            return mention_one(tab, Element { document, handle }).await;
        }
    }
    None
}

/// The elements get their refs if the session has the tab.
pub(super) async fn points_of(call: &Call, id: TabId, offer: &Offer) -> Vec<PointedAt> {
    let (tab, mut all) =
        (Tab::new(&call.services.pages, &call.progress, id, call.state().last_ref.clone()), Vec::new());
    for point in &offer.points {
        let element = match &tab {
            Ok(tab) => find_pointed(&tab.exactly(timings::GLANCE), point.id).await,
            Err(_) => None,
        };
        all.push(PointedAt { element, note: Some(point.note.clone()).filter(|note| !note.is_empty()) });
    }
    all
}

/// Tells of each offer once.
pub async fn tell_offers(call: &Call) {
    let Ok(session) = call.session() else { return };
    let is_due = |policy: &bsk_policy::Policy| {
        policy.untold_offers(session).next().is_some() && policy.session(session).is_ok_and(|own| own.pause().is_none())
    };
    if !is_due(&call.runtime.policy()) {
        return;
    }
    for (tab, offer) in call.runtime.decide(|policy, _| policy.take_offers(session)) {
        if offer.lends {
            let (title, site) = (text::quote(&text::clip(&mask::url(&mask::cards(&offer.title)), 60)), &offer.site);
            call.notify(format!(
                "the person offers tab {tab} {title} on {site}; `bsk tab borrow {tab}` takes it without a prompt"
            ));
        }
        for point in points_of(call, tab, &offer).await {
            call.notify(format!("in tab {tab}: {}", point.text(!offer.lends)));
        }
    }
}
