//! Agents and the person act in any order, and the worker dies at any step.

mod model;

use std::collections::{BTreeMap, BTreeSet};

use bsk_api::{SessionId, TabId, session::DialogPolicy};
use bsk_policy::{Answer, Ending, LoanTerms, Options, Pause, Policy, Purpose, Run, Settings, Step, browser::Tab};
use proptest::prelude::*;

use crate::model::Chrome;

/// Numbers choose among whatever there is at the time.
#[derive(Debug, Clone)]
enum Event {
    Start,
    /// Whether it is in place.
    Borrow(usize, usize, bool),
    Answer(usize, bool),
    Return(usize, usize),
    CreateTab(usize),
    CloseTab(usize, usize),
    Stop(usize),
    AgentStops(usize),
    Pause(usize),
    Resume(usize),
    Offer(usize),
    Withdraw(usize),
    PersonTouches(usize),
    Wait(u64),
    Confirm(bool),
    Steps(usize),
    FailedStep,
    /// Whether the step that was planned has been taken.
    WorkerDies(bool),
    Reload,
    PersonClosesTab(usize),
    PersonClosesWindow(usize, bool),
    PersonDrags(usize, usize),
    PersonOpensTab(usize),
    BrowserRestarts,
}

#[derive(Default)]
struct World {
    chrome: Chrome,
    policy: Policy,
    settings: Settings,
    saved: String,
    now: u64,
    sessions: u8,
    consents: BTreeSet<(SessionId, TabId)>,
    /// The person's pages that they have not closed themselves. An agent's own tabs are blank.
    pages: BTreeSet<String>,
    /// Until when each offer holds.
    offers: BTreeMap<TabId, u64>,
    /// The sessions that the person has paused and not resumed.
    paused: BTreeSet<SessionId>,
    /// The own tabs of sessions that have ended in a pause, and in which the person may be working.
    inherited: BTreeSet<TabId>,
}

const OFFER_MS: u64 = 600_000;

fn pick<T>(all: impl IntoIterator<Item = T>, number: usize) -> Option<T> {
    let all: Vec<_> = all.into_iter().collect();
    let index = number.checked_rem(all.len())?;
    all.into_iter().nth(index)
}

impl World {
    fn new() -> World {
        let mut world = World::default();
        for tabs in ["pp-aab-", "-", "cc"] {
            let window = world.chrome.new_window();
            for kind in tabs.chars() {
                let (tab, title) = (world.open_page(window), kind.to_string());
                let group = world.chrome.browser.groups.iter().find(|group| group.title == title).map(|group| group.id);
                match kind {
                    '-' => None,
                    'p' => world.chrome.pin(tab),
                    _ => group
                        .or_else(|| Some(world.chrome.new_group(&title)))
                        .and_then(|group| world.chrome.group(tab, group)),
                };
            }
        }
        world
    }

    fn open_page(&mut self, window: i64) -> TabId {
        self.now += 1;
        let url = format!("https://{}.test/", self.now);
        self.pages.insert(url.clone());
        self.chrome.new_tab(window, &url)
    }

    fn session(&self, number: usize) -> Option<SessionId> {
        pick(self.policy.sessions().map(|session| session.id), number)
    }

    fn tab(&self, number: usize) -> Option<Tab> {
        pick(self.chrome.browser.tabs().cloned(), number)
    }

    fn window(&self, number: usize) -> Option<i64> {
        pick(self.chrome.browser.windows.iter().map(|window| window.id), number)
    }

    fn plan(&mut self) -> Option<Step> {
        let step = self.policy.plan(&self.chrome.browser);
        self.saved = self.policy.save();
        if let Some(Step::Close { tab }) = step {
            assert_eq!(self.chrome.browser.tab(tab).unwrap().url, "about:blank", "a tab of the person's is closed");
            assert!(!self.inherited.contains(&tab), "a tab that the person has taken over is closed");
        }
        assert!(
            step.as_ref().is_none_or(|step| matches!(step, Step::Reopen { .. }) || !self.stays(step.tab())),
            "{step:?}"
        );
        step
    }

    /// Whether it is a loan in place that has never been closed.
    fn stays(&self, tab: TabId) -> bool {
        let is_agreed = self.consents.iter().any(|(_, agreed)| *agreed == tab);
        self.policy.is_in_place(tab) && is_agreed
    }

    /// The engine saves the policy before the person sees that they were obeyed.
    fn save(&mut self) {
        self.saved = self.policy.save();
    }

    /// Says whether there was one to take.
    fn step(&mut self) -> bool {
        let Some(step) = self.plan() else { return false };
        let outcome = self.chrome.carry_out(&step);
        self.policy.done(&step, outcome.ok_or(()));
        true
    }

    fn restart(&mut self, is_same_run: bool) {
        let run = if is_same_run { Run::Same } else { Run::Unknown(&self.chrome.browser) };
        self.policy = Policy::restore(self.now, &self.saved, run);
        self.policy.set_settings(self.now, self.settings.clone());
        self.saved = self.policy.save();
    }

    fn consent_to(&mut self, is_meant: impl Fn(u64) -> bool) {
        let open = self.policy.requests().filter(|(ticket, request)| is_meant(*ticket) && self.now < request.deadline);
        self.consents.extend(open.filter_map(|(_, request)| Some((request.session, request.ask.tab()?))));
    }

    fn apply(&mut self, event: &Event) -> Option<()> {
        let now = self.now;
        match *event {
            Event::Start => {
                self.sessions += 1;
                let (id, window) =
                    (SessionId::from_random([self.sessions % 26, self.sessions / 26, 0, 0]), self.chrome.new_window());
                let options = Options {
                    name: None,
                    reason: None,
                    read_only: false,
                    scope: None,
                    dialogs: DialogPolicy::Ask,
                    idle_ms: 300_000,
                    kept_ms: self.sessions.is_multiple_of(2).then_some(900_000),
                    patience_ms: None,
                };
                self.policy.open_session(now, id, window, self.chrome.new_tab(window, "about:blank"), options);
                self.saved = self.policy.save();
            }
            Event::Borrow(session, tab, in_place) => {
                let (session, tab) = (self.session(session)?, self.tab(tab).filter(|tab| tab.url != "about:blank")?);
                self.policy.ask_to_borrow(now, session, &tab, LoanTerms { in_place, reason: None }, 60_000).ok()?;
                let is_offered = self.offers.remove(&tab.id).is_some_and(|until| now < until);
                self.consents.extend((!self.settings.confirm_borrow || is_offered).then_some((session, tab.id)));
                self.save();
            }
            Event::Answer(request, yes) => {
                let ticket = pick(self.policy.requests(), request)?.0;
                self.consent_to(|own| yes && own == ticket);
                self.policy.answer(now, ticket, Answer { yes, ..Answer::default() });
            }
            Event::Return(session, loan) => {
                let session = self.session(session)?;
                let tab = pick(self.policy.session(session).ok()?.loans(), loan)?;
                self.policy.give_back(session, tab).ok()?;
            }
            Event::CreateTab(session) => {
                let session = self.policy.session(self.session(session)?).ok()?;
                let window = self.chrome.browser.window(session.window)?.id;
                self.policy.add_tab(session.id, self.chrome.new_tab(window, "about:blank"));
            }
            Event::CloseTab(session, tab) => self.policy.close_tab(self.session(session)?, self.tab(tab)?.id).ok()?,
            Event::Stop(session) => self.policy.abort(now, self.session(session)?),
            Event::AgentStops(session) => {
                let id = self.session(session)?;
                let is_own = |tab: &Tab| tab.url == "about:blank" && self.policy.tab_for(id, Some(tab.id)).is_ok();
                let own = self.chrome.browser.tabs().filter(|tab| is_own(tab) && self.paused.contains(&id));
                self.inherited.extend(Vec::from_iter(own.map(|tab| tab.id)));
                self.policy.end(id, Ending::Stopped);
                self.save();
            }
            Event::Pause(session) => {
                let id = self.session(session)?;
                self.policy.pause(id, Pause::Button);
                self.paused.extend(self.policy.session(id).map(|_| id));
                self.save();
            }
            Event::PersonTouches(tab) => {
                let tab = self.tab(tab)?.id;
                let holder = self.policy.holder(tab).map(|session| session.id);
                self.paused.extend(holder.filter(|id| self.policy.tab_for(*id, Some(tab)).is_ok()));
                self.policy.tab_touched(tab);
                self.save();
            }
            Event::Resume(session) => {
                let id = self.session(session)?;
                self.paused.remove(&id);
                self.policy.resume(now, id, String::new());
            }
            Event::Offer(tab) => {
                let tab = self.tab(tab)?;
                let asker = self.policy.requests().find(|(_, request)| request.ask.tab() == Some(tab.id));
                let asker = asker.map(|(_, request)| request.session);
                self.policy.offer(now, &tab, None).ok()?;
                match asker {
                    Some(session) => _ = self.consents.insert((session, tab.id)),
                    None => _ = self.offers.insert(tab.id, now + OFFER_MS),
                }
                self.save();
            }
            Event::Withdraw(offer) => {
                let tab = pick(self.offers.keys().copied(), offer)?;
                self.offers.remove(&tab);
                self.policy.withdraw_offer(tab);
                self.save();
            }
            Event::Wait(ms) => {
                self.now += ms;
                self.policy.tick(self.now);
            }
            Event::Confirm(on) => {
                self.consent_to(|_| !on);
                self.settings.confirm_borrow = on;
                self.policy.set_settings(now, self.settings.clone());
            }
            Event::Steps(count) => (0..count).try_for_each(|_| self.step().then_some(()))?,
            Event::FailedStep => self.plan().map(|step| self.policy.done(&step, Err(())))?,
            Event::WorkerDies(is_taken) => {
                if is_taken && let Some(step) = self.plan() {
                    self.chrome.carry_out(&step);
                }
                self.restart(true);
            }
            Event::Reload => self.restart(false),
            Event::PersonClosesTab(tab) => {
                let tab = self.tab(tab)?;
                self.pages.remove(&tab.url);
                self.chrome.close(tab.id);
                self.policy.tab_closed(tab.id, false, false);
            }
            Event::PersonClosesWindow(window, does_worker_die) => {
                for tab in self.chrome.browser.window(self.window(window)?)?.tabs.clone() {
                    // Only what was on loan in it is owed to them.
                    let holder = self.policy.holder(tab.id).filter(|holder| holder.window == tab.window_id);
                    if holder.is_none_or(|holder| self.policy.lent(holder.id, tab.id).is_none_or(|loan| loan.in_place))
                    {
                        self.pages.remove(&tab.url);
                    }
                    self.chrome.close(tab.id);
                    self.policy.tab_closed(tab.id, true, false);
                }
                while let Some(step) = self.plan() {
                    let outcome = self.chrome.carry_out(&step);
                    if does_worker_die && matches!(step, Step::Reopen { .. }) {
                        self.restart(true);
                    } else {
                        self.policy.done(&step, outcome.ok_or(()));
                    }
                }
            }
            Event::PersonDrags(tab, window) => {
                let _ = self.chrome.move_tab(self.tab(tab)?.id, self.window(window)?, None);
            }
            Event::PersonOpensTab(window) => drop(self.open_page(self.window(window)?)),
            Event::BrowserRestarts => {
                self.chrome.restart();
                self.inherited.clear();
                self.offers.clear();
                self.restart(false);
                assert_eq!(self.policy.sessions().count(), 0, "an id of an earlier run is trusted");
            }
        }
        Some(())
    }

    fn check(&self) {
        let urls: Vec<_> = self.chrome.browser.tabs().map(|tab| &tab.url).filter(|url| *url != "about:blank").collect();
        assert_eq!(urls.len(), urls.iter().collect::<BTreeSet<_>>().len(), "a tab was reopened twice");
        let held: Vec<_> = self.policy.sessions().flat_map(|session| session.tab_ids()).collect();
        assert_eq!(held.len(), held.iter().collect::<BTreeSet<_>>().len(), "a tab has two owners");
        for session in self.policy.sessions() {
            for tab in self.chrome.browser.tabs().filter(|tab| tab.url != "about:blank") {
                let is_granted = self.policy.tab_for(session.id, Some(tab.id)).is_ok();
                assert!(!is_granted || self.consents.contains(&(session.id, tab.id)), "a loan without consent");
            }
            for tab in session.tab_ids().filter(|_| self.paused.contains(&session.id)) {
                let granted = self.policy.grant(session.id, tab, "about:blank", Purpose::Work);
                assert!(granted.is_err(), "a paused session may work");
            }
        }
    }

    fn play(events: &[Event]) -> World {
        let mut world = World::new();
        for event in [Event::Start].iter().chain(events) {
            world.apply(event);
            world.check();
        }
        world
            .policy
            .sessions()
            .map(|session| session.id)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|id| world.policy.end(id, Ending::Stopped));
        assert!((0..500).any(|_| !world.step()), "the plan never ends");
        assert_eq!(world.policy.sessions().count(), 0, "a loan never ends");
        let open: BTreeSet<_> = world.chrome.browser.tabs().map(|tab| tab.url.clone()).collect();
        assert_eq!(world.pages.difference(&open).next(), None, "a tab of the person's is lost");
        world
    }
}

fn agents_and_faults() -> impl Strategy<Value = Event> {
    let two = || (0..50usize, 0..50usize);
    prop_oneof![
        2 => Just(Event::Start),
        10 => (two(), prop::bool::weighted(0.3)).prop_map(|((session, tab), in_place)| Event::Borrow(session, tab, in_place)),
        1 => (0..5usize).prop_map(Event::AgentStops),
        1 => (0..5usize).prop_map(Event::Pause),
        2 => (0..50usize).prop_map(Event::PersonTouches),
        2 => (0..5usize).prop_map(Event::Resume),
        4 => (0..50usize).prop_map(Event::Offer),
        1 => (0..5usize).prop_map(Event::Withdraw),
        8 => (0..5usize, prop::bool::weighted(0.9)).prop_map(|(request, yes)| Event::Answer(request, yes)),
        3 => two().prop_map(|(session, loan)| Event::Return(session, loan)),
        1 => (0..5usize).prop_map(Event::CreateTab),
        3 => two().prop_map(|(session, tab)| Event::CloseTab(session, tab)),
        1 => (0..5usize).prop_map(Event::Stop),
        2 => (0..120_000u64).prop_map(Event::Wait),
        2 => any::<bool>().prop_map(Event::Confirm),
        10 => (1..5usize).prop_map(Event::Steps),
        1 => Just(Event::FailedStep),
        4 => any::<bool>().prop_map(Event::WorkerDies),
        1 => Just(Event::Reload),
    ]
}

fn anything() -> impl Strategy<Value = Event> {
    prop_oneof![
        40 => agents_and_faults(),
        1 => (0..50usize).prop_map(Event::PersonClosesTab),
        2 => (0..50usize, any::<bool>()).prop_map(|(window, dies)| Event::PersonClosesWindow(window, dies)),
        3 => (0..50usize, 0..50usize).prop_map(|(tab, window)| Event::PersonDrags(tab, window)),
        2 => (0..50usize).prop_map(Event::PersonOpensTab),
        1 => Just(Event::BrowserRestarts),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        max_shrink_iters: 50_000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_loan_without_consent_no_work_in_a_pause_no_lost_tab_and_every_loan_ends(events in prop::collection::vec(anything(), 0..80)) {
        World::play(&events);
    }

    #[test]
    fn every_tab_ends_where_it_began(events in prop::collection::vec(agents_and_faults(), 0..80)) {
        prop_assert_eq!(World::play(&events).chrome.layout(), World::new().chrome.layout());
    }
}
