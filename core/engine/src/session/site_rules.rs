//! Holding sessions to the person's site rules. The policy refuses commands; the browser's request rules stop requests.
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
use bsk_policy::sites::{Access, Rules, domains, host_of};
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
}

#[derive(Default)]
struct NewTabs {
    /// For each session whose rules they are held to: how many of its inputs are running, and when the last one ended.
    sessions: BTreeMap<SessionId, (u32, u64)>,
    known: BTreeSet<TabId>,
    /// The hosts of the person's tabs. A tab that one of those opens is no agent's.
    persons_hosts: BTreeSet<String>,
    /// Tabs that a controlled page has opened.
    spawned: BTreeSet<TabId>,
}

/// A longer name has a higher priority, as it has in the policy.
fn request_rules(rules: &Rules, senders: Senders) -> impl Iterator<Item = RequestRule> + use<> {
    let mut groups: BTreeMap<(usize, bool), Vec<String>> = BTreeMap::new();
    groups.extend((rules.default != Access::Allow).then_some(((0, false), Vec::new())));
    for (site, access) in &rules.sites {
        groups.entry((domains(site).count(), *access == Access::Allow)).or_default().push(site.clone());
    }
    let rule =
        move |((depth, allows), sites)| RequestRule { priority: depth + 1, allows, sites, senders: senders.clone() };
    groups.into_iter().map(rule)
}

impl SiteRules {
    pub fn new(runtime: Rc<Runtime>, pages: Rc<Pages>) -> SiteRules {
        SiteRules { runtime, pages, applied: Mutex::default(), new_tabs: RefCell::default() }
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
        let mut known = new_tabs.known.clone();
        for session in policy.sessions() {
            let tabs: Vec<_> = session.tab_ids().filter(|tab| policy.controls(*tab)).collect();
            known.extend(&tabs);
            if policy.has_rules() && !tabs.is_empty() {
                all.extend(request_rules(&policy.rules_for(session.id), Senders::Tabs(tabs)));
            }
        }
        let strictest = new_tabs.sessions.keys().map(|id| policy.rules_for(*id)).reduce(|all, next| all.and(&next));
        if let Some(rules) = strictest.filter(|_| policy.has_rules()) {
            let mut theirs = new_tabs.persons_hosts.clone();
            for page in self.pages.all() {
                for host in page.frames.read().all().filter_map(|frame| host_of(&frame.url)) {
                    domains(&host).for_each(|agents| _ = theirs.remove(agents));
                }
            }
            let (known, except_from) = (known.into_iter().collect(), theirs.into_iter().collect());
            all.extend(request_rules(&rules, Senders::NewTabs { known, except_from }));
        }
        all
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
            new_tabs.spawned.retain(|spawned| tabs.iter().any(|tab| tab.id == *spawned));
            tabs.retain(|tab| self.runtime.policy().holder(tab.id).is_none() && !new_tabs.spawned.contains(&tab.id));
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

    pub fn on_spawned(&self, tab: TabId) {
        let new_tabs = &mut *self.new_tabs.borrow_mut();
        new_tabs.spawned.extend((!new_tabs.sessions.is_empty()).then_some(tab));
    }

    /// A tab's top document was stopped. If it is a new tab of the person's, that is undone.
    pub fn on_blocked(self: &Rc<Self>, tab: TabId) {
        if self.new_tabs.borrow().sessions.is_empty() || self.new_tabs.borrow().known.contains(&tab) {
            return;
        }
        let own = self.clone();
        self.runtime.spawn(async move {
            own.runtime.clock.sleep(timings::OPENER).await;
            if own.runtime.policy().holder(tab).is_none() && !own.new_tabs.borrow().spawned.contains(&tab) {
                own.new_tabs.borrow_mut().known.insert(tab);
                if own.enforce().await.is_ok() {
                    drop(own.runtime.tabs.reload(tab));
                }
            }
        });
    }
}
