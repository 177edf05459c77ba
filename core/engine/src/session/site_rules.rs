//! Holding sessions to the person's site rules and to their scopes. The policy refuses commands; the browser's request rules stop requests.
//!
//! Those rules name tabs, and a tab that a page opens sends its first request before anybody knows its id. So for as long
//! as an agent's input lets a page open one, every new tab is held to the rules. A tab of the person's that is caught by
//! this is let through and loaded again.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use bsk_api::{Result, SessionId, TabId};
use bsk_driver::{Area, RequestRule, Senders};
use bsk_policy::{
    Sender,
    sites::{Rules, domains, host_of},
};
use futures_util::lock::Mutex;
use serde_json::value::RawValue;

use crate::{
    page::Pages,
    runtime::{Runtime, timings},
};

pub struct SiteRules {
    runtime: Rc<Runtime>,
    pages: Rc<Pages>,
    /// The browser's rules, when they are known.
    applied: Mutex<Option<Vec<RequestRule>>>,
    new_tabs: RefCell<NewTabs>,
    of_closed_tabs: RefCell<Vec<(TabId, RequestRule)>>,
}

#[derive(Default)]
struct NewTabs {
    /// For each session whose rules they are held to: how many of its inputs are running, and when the last one ended.
    sessions: BTreeMap<SessionId, (u32, u64)>,
    known: BTreeSet<TabId>,
    /// The hosts of the person's tabs. A tab that one of those opens is no agent's.
    persons_hosts: BTreeSet<String>,
    /// Those of the known that were found late, and whose first request may yet turn out to have been stopped.
    let_through: BTreeSet<TabId>,
    /// Tabs that a page of a session has opened.
    spawned: BTreeMap<TabId, SessionId>,
}

impl SiteRules {
    pub fn new(runtime: Rc<Runtime>, pages: Rc<Pages>) -> Rc<SiteRules> {
        let rules = Rc::new(SiteRules {
            runtime,
            pages,
            applied: Mutex::default(),
            new_tabs: RefCell::default(),
            of_closed_tabs: RefCell::default(),
        });
        let own = Rc::downgrade(&rules);
        let _ = rules.pages.enforcer.set(Box::new(move || {
            let own = own.upgrade();
            Box::pin(async move { if let Some(own) = own { own.enforce().await } else { Ok(()) } })
        }));
        rules
    }

    /// None stands for rules that cannot be read.
    fn set(&self, rules: Option<Rules>) {
        self.runtime.decide(|policy, _| policy.set_rules(rules));
        self.pages.follow_site_rules();
    }

    pub fn on_stored(&self, json: Option<&str>) {
        self.set(json.map_or(Some(Rules::default()), |json| serde_json::from_str(json).ok()));
    }

    pub async fn read(&self) {
        match self.runtime.load::<BTreeMap<String, Box<RawValue>>>(Area::Disk, &["rules"]).await {
            Ok(stored) => self.on_stored(stored.get("rules").map(|json| json.get())),
            Err(_) => self.set(None),
        }
    }

    pub async fn read_if_unreadable(&self) {
        if self.runtime.policy().rules().is_none() {
            self.read().await;
        }
    }

    pub async fn write(&self, rules: Rules) -> Result<()> {
        self.runtime.store(Area::Disk, "rules", &rules).await?;
        self.set(Some(rules));
        self.enforce().await
    }

    fn wanted(&self) -> Vec<RequestRule> {
        let (policy, new_tabs, mut all) = (self.runtime.policy(), self.new_tabs.borrow(), Vec::new());
        let mut add = |session, sender, senders: Senders| {
            let barriers = policy.barriers(session, sender).into_iter();
            all.extend(barriers.map(|barrier| RequestRule { barrier, senders: senders.clone() }));
        };
        let sender_of = |tab| self.pages.find(tab).map(|page| page.sender()).unwrap_or_default();
        let mut known = new_tabs.known.clone();
        for session in policy.sessions() {
            let mut groups: BTreeMap<Sender, Vec<TabId>> = BTreeMap::new();
            for tab in session.tab_ids().filter(|tab| policy.controls(*tab)) {
                known.insert(tab);
                // What a page sends as it closes is held, and would go out when the debugger leaves with the tab.
                let is_intercepted = sender_of(tab).is_intercepted && policy.tab_for(session.id, Some(tab)).is_ok();
                groups.entry(Sender { is_intercepted, ..sender_of(tab) }).or_default().push(tab);
            }
            groups.into_iter().for_each(|(sender, tabs)| add(session.id, sender, Senders::Tabs(tabs)));
        }
        for session in policy.sessions().filter(|session| new_tabs.sessions.contains_key(&session.id)) {
            let mut theirs = new_tabs.persons_hosts.clone();
            for page in self.pages.all() {
                for host in page.frames.read().all().filter_map(|frame| host_of(&frame.url)) {
                    domains(&host).for_each(|agents| _ = theirs.remove(agents));
                }
            }
            let sender =
                Sender { is_intercepted: false, is_steered: session.tab_ids().any(|tab| sender_of(tab).is_steered) };
            let (known, except_from) = (known.iter().copied().collect(), theirs.into_iter().collect());
            add(session.id, sender, Senders::NewTabs { known, except_from });
        }
        all.extend(self.of_closed_tabs.borrow().iter().map(|(_, rule)| rule.clone()));
        all
    }

    /// Keeps the rules of a tab that is about to close for a while, since its last requests may outlive it.
    pub fn outlast(self: &Rc<Self>, tab: TabId) {
        let is_its = |rule: &RequestRule| matches!(&rule.senders, Senders::Tabs(tabs) if tabs.contains(&tab));
        let own = self
            .wanted()
            .into_iter()
            .filter(is_its)
            .map(|rule| (tab, RequestRule { senders: Senders::Tabs(vec![tab]), ..rule }));
        let (own, rules) = (Vec::from_iter(own), self.clone());
        if own.is_empty() || self.of_closed_tabs.borrow().iter().any(|(closed, _)| *closed == tab) {
            return;
        }
        self.of_closed_tabs.borrow_mut().extend(own);
        self.runtime.spawn(async move {
            rules.runtime.clock.sleep(timings::LAST_REQUESTS).await;
            rules.of_closed_tabs.borrow_mut().retain(|(closed, _)| *closed != tab);
            let _ = rules.enforce().await;
        });
    }

    /// Once this succeeds, the browser stops every request that the rules forbid to the tabs that sessions hold now.
    pub async fn enforce(&self) -> Result<()> {
        let mut applied = self.applied.lock().await;
        let wanted = self.wanted();
        if applied.take().as_ref() != Some(&wanted) {
            self.runtime.extension.set_request_rules(wanted.clone()).await?;
        }
        *applied = Some(wanted);
        Ok(())
    }

    /// Holds new tabs to the session's rules until [`SiteRules::end_input`], and for a while after it.
    pub async fn begin_input(&self, session: SessionId) -> Result<()> {
        self.new_tabs.borrow_mut().sessions.entry(session).or_default().0 += 1;
        let mut tabs = self.runtime.tabs.all().await?;
        {
            let new_tabs = &mut *self.new_tabs.borrow_mut();
            new_tabs.spawned.retain(|spawned, _| tabs.iter().any(|tab| tab.id == *spawned));
            tabs.retain(|tab| {
                self.runtime.policy().holder(tab.id).is_none() && !new_tabs.spawned.contains_key(&tab.id)
            });
            new_tabs.let_through.retain(|own| tabs.iter().any(|tab| tab.id == *own));
            new_tabs.persons_hosts = tabs.iter().filter_map(|tab| host_of(tab.address())).collect();
            new_tabs.known = tabs.iter().map(|tab| tab.id).collect();
        }
        self.enforce().await
    }

    pub fn end_input(self: &Rc<Self>, session: SessionId) {
        let own = self.clone();
        self.new_tabs.borrow_mut().sessions.entry(session).and_modify(|held| *held = (held.0 - 1, own.runtime.now()));
        self.runtime.spawn(async move {
            own.runtime.wait(timings::NEW_TAB_RULES, || false).await;
            let is_recent = |ended: u64| own.runtime.now() < ended + timings::NEW_TAB_RULES;
            own.new_tabs.borrow_mut().sessions.retain(|_, (running, ended)| *running > 0 || is_recent(*ended));
            let _ = own.enforce().await;
        });
    }

    pub fn on_spawned(&self, tab: TabId, session: SessionId) {
        let new_tabs = &mut *self.new_tabs.borrow_mut();
        new_tabs.spawned.extend((!new_tabs.sessions.is_empty()).then_some((tab, session)));
    }

    /// The session that holds a tab, or whose page has just opened it.
    pub fn session_of(&self, tab: TabId) -> Option<SessionId> {
        let holder = self.runtime.policy().holder(tab).map(|session| session.id);
        holder.or_else(|| self.new_tabs.borrow().spawned.get(&tab).copied())
    }

    /// A tab has gone somewhere, or `was_stopped` on its way. If it is a new tab of the person's, it is let through.
    pub fn on_moved(self: &Rc<Self>, tab: TabId, was_stopped: bool) {
        let is_known =
            self.new_tabs.borrow().known.contains(&tab) && !self.new_tabs.borrow().let_through.contains(&tab);
        if self.new_tabs.borrow().sessions.is_empty() || is_known {
            return;
        }
        let own = self.clone();
        self.runtime.spawn(async move {
            own.runtime.clock.sleep(timings::OPENER).await;
            if own.session_of(tab).is_some() {
                return;
            }
            {
                let NewTabs { known, let_through, .. } = &mut *own.new_tabs.borrow_mut();
                match (known.insert(tab), was_stopped) {
                    (true, false) => _ = let_through.insert(tab),
                    (_, true) => _ = let_through.remove(&tab),
                    _ => {}
                }
            }
            if own.enforce().await.is_ok() && was_stopped {
                drop(own.runtime.tabs.reload(tab));
            }
        });
    }
}
