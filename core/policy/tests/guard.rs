//! An agent asks for anything, the person answers anyhow, and the worker dies. No request passes that they have not allowed.

use std::collections::{BTreeMap, BTreeSet};

use bsk_api::{SessionId, session::DialogPolicy};
use bsk_policy::{
    Answer, Ask, Carrier, Change, Options, Outgoing, Pause, Policy, Ruling, Run, Scope, Sender, Settings,
    barrier::Stops,
    sites::{Access, Rules},
};
use proptest::{prelude::*, sample::select};

const SITES: [&str; 3] = ["a.com", "b.com", "c.co.uk"];
const PATHS: [&str; 2] = ["/pay", "/delete"];
const WAIT_MS: u64 = 60_000;

/// A site, and whether it is to be changed.
type Right = (&'static str, bool);

#[derive(Debug, Clone)]
enum Event {
    Start(Option<Right>),
    Allow(usize, Right),
    Hold(usize, &'static str, &'static str),
    Help(usize),
    Answer { yes: bool, lasts: bool },
    Touch(usize),
    Pause(usize),
    Resume(usize),
    Rule(&'static str, Access),
    Guarded(bool),
    Wait(u64),
    WorkerDies,
}

/// What the person knows of a session.
#[derive(Default)]
struct Known {
    tab: i64,
    /// None without a scope.
    rights: Option<BTreeSet<Right>>,
    such: BTreeSet<String>,
    /// They have their hands on it, or were asked for help while nothing guarded it.
    is_theirs: bool,
}

#[derive(Default)]
struct World {
    policy: Policy,
    settings: Settings,
    rules: Rules,
    now: u64,
    sessions: BTreeMap<SessionId, Known>,
    /// Those that were ever remembered.
    remembered: BTreeSet<Right>,
}

fn scope_of((site, writes): Right) -> Scope {
    if writes { Scope::typed(&[], &[site.into()]) } else { Scope::typed(&[site.into()], &[]) }.unwrap()
}

fn rights_in(scope: &Scope) -> impl Iterator<Item = Right> {
    SITES.into_iter().filter(|site| scope.reads(site)).map(|site| (site, scope.writes(site)))
}

fn request(method: &str, site: &str, path: &str) -> Outgoing {
    let (method, url) = (method.into(), format!("https://app.{site}{path}"));
    Outgoing { method, url, carrier: Carrier::Navigation, ..Default::default() }
}

impl World {
    fn session(&mut self, number: usize) -> Option<(SessionId, &mut Known)> {
        let index = number.checked_rem(self.sessions.len())?;
        self.sessions.iter_mut().nth(index).map(|(id, known)| (*id, known))
    }

    fn ask_for(&mut self, id: SessionId, right: Right) -> Option<()> {
        let is_remembered =
            self.settings.guarded && self.remembered.iter().any(|own| own.0 == right.0 && own.1 >= right.1);
        self.sessions.get_mut(&id)?.rights.as_mut()?.extend(is_remembered.then_some(right));
        self.policy.ask_for_scope(self.now, id, scope_of(right), "Why".into(), WAIT_MS).ok().map(drop)
    }

    fn start(&mut self, right: Option<Right>) -> Option<()> {
        let (name, reason, scope, dialogs) = (None, Some("Why".into()), right.map(scope_of), DialogPolicy::Ask);
        let options = Options {
            name,
            reason,
            scope,
            read_only: false,
            dialogs,
            idle_ms: u64::MAX,
            kept_ms: None,
            patience_ms: None,
        };
        self.policy.may_open_session(&options).ok()?;
        let number = self.sessions.len() as u8;
        let (id, tab) = (SessionId::from_random([number % 26, number / 26, 0, 0]), i64::from(number));
        self.policy.open_session(self.now, id, tab, tab, options);
        let rights = if self.settings.guarded { Some(BTreeSet::new()) } else { right.map(|right| [right].into()) };
        self.sessions.insert(id, Known { tab, rights, ..Known::default() });
        self.ask_for(id, right?)
    }

    fn answer(&mut self, yes: bool, lasts: bool) -> Option<()> {
        let (ticket, asked) = self.policy.requests().next().map(|(ticket, asked)| (ticket, asked.clone()))?;
        let known = self.sessions.get_mut(&asked.session)?;
        match &asked.ask {
            Ask::Scope { scope, .. } if yes => {
                known.rights.as_mut()?.extend(rights_in(scope));
                self.remembered.extend(rights_in(scope).filter(|_| lasts));
            }
            Ask::Change(change) if yes && lasts => _ = known.such.insert(change.such.clone()),
            _ => {}
        }
        self.settings.remembered_scopes.extend(self.policy.answer(
            self.now,
            ticket,
            Answer { yes, lasts, note: String::new() },
        ));
        Some(())
    }

    fn apply(&mut self, event: &Event) -> Option<()> {
        let now = self.now;
        match *event {
            Event::Start(right) => self.start(right)?,
            Event::Allow(session, right) => {
                self.session(session).map(|(id, _)| id).and_then(|id| self.ask_for(id, right))?
            }
            Event::Hold(session, site, path) => {
                let (id, tab) = self.session(session).map(|(id, known)| (id, known.tab))?;
                let change = Change { tab, such: request("POST", site, path).kind(), ..Change::default() };
                self.policy.ask_to_change(now, id, change, WAIT_MS).ok()?;
            }
            Event::Help(session) => {
                let (id, tab) = self.session(session).map(|(id, known)| (id, known.tab))?;
                let ask = Ask::Help { tab, title: None, prompt: String::new(), scripted: false, is_guarded: false };
                self.policy.ask_for_help(now, id, ask, WAIT_MS).ok()?;
                let was_guarded = self.policy.is_guarded(id);
                let (_, known) = self.session(session)?;
                known.is_theirs |= !was_guarded;
            }
            Event::Answer { yes, lasts } => self.answer(yes, lasts)?,
            Event::Touch(session) => {
                let (_, known) = self.session(session)?;
                known.is_theirs = true;
                let tab = known.tab;
                self.policy.tab_touched(tab);
            }
            Event::Pause(session) => {
                self.session(session).map(|(id, _)| id).map(|id| self.policy.pause(id, Pause::Button))?
            }
            Event::Resume(session) => {
                self.session(session).map(|(id, _)| id).map(|id| self.policy.resume(now, id, String::new()))?
            }
            Event::Rule(site, access) => self.rules.set(site.into(), Some(access)),
            Event::Guarded(is_on) => self.settings.guarded = is_on,
            Event::Wait(ms) => self.now += ms,
            Event::WorkerDies => self.policy = Policy::restore(now, &self.policy.save(), Run::Same),
        }
        Some(())
    }

    fn settle(&mut self) {
        self.policy.set_settings(self.now, self.settings.clone());
        self.policy.set_rules(Some(self.rules.clone()));
        self.sessions.values_mut().for_each(|known| known.is_theirs &= self.policy.is_with_person(known.tab));
    }

    fn check(&self) {
        for (id, known) in self.sessions.iter().filter(|(_, known)| !known.is_theirs) {
            let barriers = self.policy.barriers(*id, Sender::default());
            for (site, path) in SITES.into_iter().flat_map(|site| PATHS.map(|path| (site, path))) {
                let may = |writes| {
                    known.rights.as_ref().is_none_or(|all| all.iter().any(|own| own.0 == site && own.1 >= writes))
                };
                let (access, visit, change) =
                    (self.rules.decide(site).1, request("GET", site, path), request("POST", site, path));
                let passes = |request| self.policy.judge(*id, &["https://page.test/"], request, false) == Ruling::Pass;
                let is_stopped = |stops| {
                    let mut own = barriers.iter().filter(|own| [stops, Stops::Everything].contains(&own.stops));
                    own.any(|own| own.to.has(site) && own.from.has("page.test"))
                };
                assert!(may(false) || (!passes(&visit) && is_stopped(Stops::Navigations)), "{site} can be reached");
                assert!(may(false) || self.policy.check_site(*id, &visit.url).is_err(), "{site} can be read");
                let is_free = may(true) && !access.limits_changes();
                let is_allowed = may(true) && access == Access::Confirm && known.such.contains(&change.kind());
                assert!(is_free || is_stopped(Stops::Changes), "{site} can be changed unseen");
                assert!(is_free || is_allowed || !passes(&change), "{site}{path} can be changed");
                assert!(
                    known.rights.is_some() || access != Access::Allow || passes(&change),
                    "{site} is closed for no reason"
                );
            }
        }
    }
}

fn any_event() -> impl Strategy<Value = Event> {
    let (session, site) = (|| 0..4usize, || select(&SITES[..]));
    let right = move || (site(), any::<bool>());
    let access = select(&[Access::Allow, Access::Confirm, Access::Confirm, Access::Read, Access::Block][..]);
    prop_oneof![
        2 => prop::option::weighted(0.7, right()).prop_map(Event::Start),
        4 => (session(), right()).prop_map(|(session, right)| Event::Allow(session, right)),
        4 => (session(), site(), select(&PATHS[..])).prop_map(|(session, site, path)| Event::Hold(session, site, path)),
        2 => session().prop_map(Event::Help),
        6 => (prop::bool::weighted(0.7), any::<bool>()).prop_map(|(yes, lasts)| Event::Answer { yes, lasts }),
        1 => session().prop_map(Event::Touch),
        1 => session().prop_map(Event::Pause),
        2 => session().prop_map(Event::Resume),
        3 => (site(), access).prop_map(|(site, access)| Event::Rule(site, access)),
        1 => any::<bool>().prop_map(Event::Guarded),
        3 => (0..90_000u64).prop_map(Event::Wait),
        1 => Just(Event::WorkerDies),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_the_person_widens_a_scope_or_lets_a_change_out(events in prop::collection::vec(any_event(), 0..50)) {
        let mut world = World::default();
        for event in &events {
            world.apply(event);
            world.settle();
            world.check();
        }
    }
}
