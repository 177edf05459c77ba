//! What the popup and the side panel show of the agents' work: sessions, waiting requests and offers.

use bsk_api::{SessionId, TabId, activity::Entry};
use bsk_policy::{
    Ask, Pause, Policy, Request, Scope, Session, Ticket,
    sites::{for_people, host_of},
};
use serde::Serialize;

use crate::session::Services;

views! {
    Work { sessions: Vec<SessionLine>, requests: Vec<Prompt>, offers: Vec<OfferLine> }
    SessionLine {
        id: SessionId, name: Option<String>, reason: Option<String>, site: Option<String>, tab: Option<TabId>,
        tabs: Vec<TabId>, loans: Vec<Loan>, asking: bool, read_only: bool, idle: bool, pause: Option<Pause>, scripted: bool,
        routes: usize, video: bool, scope: Option<Sites>, steps: Vec<Entry>
    }
    Sites { read: Vec<String>, write: Vec<String> }
    Loan { title: String, site: String, in_place: bool }
    Prompt {
        ticket: Ticket, ask: Ask, site: Option<String>, sites: Option<Sites>, session: SessionId, name: Option<String>,
        deadline: u64
    }
    OfferLine { tab: TabId, title: String, site: String, lends: bool, notes: Vec<String>, deadline: u64 }
}

/// An entry with its site as people write it.
pub fn readable(entry: Entry) -> Entry {
    Entry { site: entry.site.as_deref().map(for_people), ..entry }
}

impl Sites {
    pub fn of(scope: &Scope) -> Sites {
        let name = |site: &String| for_people(site);
        Sites { read: scope.read_only().map(name).collect(), write: scope.written().map(name).collect() }
    }
}

impl Work {
    /// With the latest so many `steps` of each session.
    pub fn of(services: &Services, steps: usize) -> Work {
        let policy = &*services.runtime.policy();
        let sessions = policy.sessions().filter(|session| session.ending.is_none());
        let offer = |(tab, offer): (_, &bsk_policy::Offer)| OfferLine {
            tab,
            title: offer.title.clone(),
            site: for_people(&offer.site),
            lends: offer.lends,
            notes: offer.points.iter().map(|point| point.note.clone()).collect(),
            deadline: offer.deadline,
        };
        Work {
            sessions: sessions.map(|session| SessionLine::of(services, session, steps)).collect(),
            requests: policy.requests().map(|request| Prompt::of(policy, request)).collect(),
            offers: policy.offers().map(offer).collect(),
        }
    }
}

impl SessionLine {
    fn of(services: &Services, session: &Session, steps: usize) -> SessionLine {
        let (tab, steps) = (session.current_tab(), services.activity.latest(session.id, steps));
        let page = tab.and_then(|tab| services.pages.find(tab));
        let url = page.as_ref().map(|page| page.url()).unwrap_or_default();
        // A new worker knows no address before the next command.
        let site = if url.is_empty() { steps.iter().find_map(|step| step.site.clone()) } else { host_of(&url) };
        let loan = |(title, site, in_place): (&str, String, _)| Loan {
            title: title.into(),
            site: for_people(&site),
            in_place,
        };
        SessionLine {
            id: session.id,
            name: session.options.name.clone(),
            reason: session.reason().map(Into::into),
            site: site.as_deref().map(for_people),
            tab,
            tabs: session.tab_ids().filter(|tab| session.front_blank != Some(*tab)).collect(),
            loans: session.loan_names().map(loan).collect(),
            asking: services.runtime.policy().requests().any(|(_, request)| request.session == session.id),
            read_only: session.options.read_only,
            scope: session.options.scope.as_ref().map(Sites::of),
            idle: session.is_idle(),
            pause: session.pause(),
            scripted: page.is_some_and(|page| page.notes.read().scripted),
            routes: services.pages.route_count(session.id),
            video: services.pages.video(session.id).is_some(),
            steps: steps.into_iter().map(readable).collect(),
        }
    }
}

impl Prompt {
    pub fn of(policy: &Policy, (ticket, Request { session, ask, deadline }): (Ticket, &Request)) -> Prompt {
        let site = match ask {
            Ask::Borrow { site, .. } | Ask::Site { site, .. } | Ask::Secret { site, .. } => Some(for_people(site)),
            Ask::Change(change) => Some(for_people(&change.site)),
            _ => None,
        };
        Prompt {
            ticket,
            ask: ask.clone(),
            site,
            sites: if let Ask::Scope { scope, .. } = ask { Some(Sites::of(scope)) } else { None },
            session: *session,
            name: policy.name_of(*session),
            deadline: *deadline,
        }
    }
}
