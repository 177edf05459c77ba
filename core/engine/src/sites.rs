//! Holding sessions to the person's site rules. The policy refuses commands; Chrome's request rules stop the requests.
//!
//! Those rules name tabs, and a tab that a page opens sends its first request before anybody knows its id. So for as long
//! as an agent's input lets a page open one, a shield holds every new tab to the rules. A tab of the person's that it
//! catches is let through and loaded again.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use bsk_api::{Reason, Result, SessionId, TabId, navigate::WaitUntil, report::Answer};
use bsk_policy::{
    browser,
    sites::{Access, Rules, domains, host_of},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Engine,
    call::{Call, Scope},
    chrome::Ignored,
    page::{frames::Pending, resend::Guard},
    tab::Tab,
};

pub const BLOCKED: &str = "net::ERR_BLOCKED_BY_CLIENT";
const KINDS: [&str; 15] = [
    "main_frame",
    "sub_frame",
    "stylesheet",
    "script",
    "image",
    "font",
    "object",
    "xmlhttprequest",
    "ping",
    "csp_report",
    "media",
    "websocket",
    "webtransport",
    "webbundle",
    "other",
];
/// A little longer than Chrome lets a page open a tab after an input.
const SHIELD_MS: u64 = 6000;
const MAX_ASK_MS: u64 = 60_000;
/// How long it may take to learn which page opened a new tab.
const OPENER_MS: u64 = 100;
/// A redirect may lead to one site after another that has to be asked about.
const MAX_HOPS: usize = 3;

#[derive(Default)]
pub struct Fence {
    /// Chrome's rules, when they are known.
    applied: Option<Vec<Value>>,
    /// No rule has a higher id.
    last_id: usize,
    updates: u64,
    shield: Shield,
}

#[derive(Default)]
struct Shield {
    /// For each session that it is up for: how many of its inputs are running, and when the last one ended.
    sessions: BTreeMap<SessionId, (u32, u64)>,
    known_tabs: BTreeSet<TabId>,
    /// The hosts of the person's tabs. A tab that one of those opens is no agent's.
    persons_hosts: BTreeSet<String>,
    /// Tabs that a controlled page has opened.
    spawned: BTreeSet<TabId>,
}

/// A longer name has a higher priority, as it has in the policy.
fn request_rules(rules: &Rules, condition: &Value) -> Vec<Value> {
    let mut groups: BTreeMap<(usize, bool), Vec<&String>> = BTreeMap::new();
    groups.extend((rules.default != Access::Allow).then_some(((0, false), Vec::new())));
    for (site, access) in &rules.sites {
        groups.entry((domains(site).count(), *access == Access::Allow)).or_default().push(site);
    }
    let rule = |((depth, allows), sites): ((usize, bool), Vec<&String>)| {
        let mut condition = condition.clone();
        match sites.is_empty() {
            true => condition["regexFilter"] = json!("^(http|ws)s?:"),
            false => condition["requestDomains"] = json!(sites),
        }
        json!({ "priority": depth + 1, "action": { "type": if allows { "allow" } else { "block" } }, "condition": condition })
    };
    groups.into_iter().map(rule).collect()
}

impl Engine {
    /// Takes them as `storage.local` has them under `rules`.
    pub(crate) fn take_rules(&self, stored: Option<Value>) {
        let rules = stored.map_or(Some(Rules::default()), |stored| serde_json::from_value(stored).ok());
        self.decide(|policy, _| policy.set_rules(rules));
        for (tab, page) in self.pages.borrow().iter() {
            for channel in page.borrow().frames.channels() {
                let (method, params) = self.service_worker_setting();
                drop(self.cdp(*tab, &channel, method, params));
            }
        }
    }

    /// A service worker's requests belong to no tab, so under rules a page goes without its worker.
    pub(crate) fn service_worker_setting(&self) -> (&'static str, Value) {
        ("Network.setBypassServiceWorker", json!({ "bypass": self.policy().has_rules() }))
    }

    pub(crate) async fn read_rules(&self) {
        match self.chrome::<Value>("storage.local.get", json!(["rules"])).await {
            Ok(stored) => self.take_rules(stored.get("rules").cloned()),
            Err(_) => self.decide(|policy, _| policy.set_rules(None)),
        }
    }

    pub(crate) async fn write_rules(&self, rules: &Rules) -> Result<()> {
        self.chrome::<Ignored>("storage.local.set", json!([{ "rules": rules }])).await?;
        self.take_rules(Some(json!(rules)));
        self.enforce_rules().await
    }

    fn wanted_rules(&self) -> Vec<Value> {
        let (policy, shield, mut all) = (self.policy(), &self.fence.borrow().shield, Vec::new());
        if !policy.has_rules() {
            return all;
        }
        let mut known = shield.known_tabs.clone();
        for session in policy.sessions() {
            let tabs: Vec<_> = session.tab_ids().filter(|tab| policy.controls(*tab)).collect();
            if !tabs.is_empty() {
                all.extend(request_rules(
                    &policy.rules_for(session.id),
                    &json!({ "tabIds": tabs, "resourceTypes": KINDS }),
                ));
            }
            known.extend(tabs);
        }
        if let Some(rules) = shield.sessions.keys().map(|id| policy.rules_for(*id)).reduce(|all, next| all.and(&next)) {
            let pages = self.pages.borrow();
            let urls = pages
                .values()
                .flat_map(|page| page.borrow().frames.all().map(|(_, frame)| frame.url.clone()).collect::<Vec<_>>());
            let agents: Vec<_> = urls.filter_map(|url| host_of(&url)).collect();
            let is_theirs_alone =
                |host: &&String| !agents.iter().flat_map(|agents| domains(agents)).any(|domain| domain == *host);
            let theirs: Vec<_> = shield.persons_hosts.iter().filter(is_theirs_alone).collect();
            let condition =
                json!({ "excludedTabIds": known, "excludedInitiatorDomains": theirs, "resourceTypes": KINDS });
            all.extend(request_rules(&rules, &condition));
        }
        (1..).zip(&mut all).for_each(|(id, rule)| rule["id"] = json!(id));
        all
    }

    /// Once this succeeds, Chrome stops every request that the rules forbid to the tabs that sessions hold now.
    pub(crate) async fn enforce_rules(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Rule {
            id: usize,
        }
        if self.fence.borrow().updates == 0 {
            // An earlier worker's rules are still in force.
            let earlier: Vec<Rule> = self.chrome("declarativeNetRequest.getSessionRules", json!([])).await?;
            let fence = &mut self.fence.borrow_mut();
            fence.last_id = earlier.iter().map(|rule| rule.id).fold(fence.last_id, usize::max);
        }
        let wanted = self.wanted_rules();
        let (update, old) = {
            let fence = &mut self.fence.borrow_mut();
            if fence.applied.as_ref() == Some(&wanted) {
                return Ok(());
            }
            (fence.applied, fence.updates, fence.last_id) = (None, fence.updates + 1, fence.last_id.max(wanted.len()));
            (fence.updates, Vec::from_iter(1..=fence.last_id))
        };
        let change = json!([{ "removeRuleIds": old, "addRules": wanted }]);
        self.chrome::<Ignored>("declarativeNetRequest.updateSessionRules", change).await?;
        let fence = &mut self.fence.borrow_mut();
        fence.applied = (fence.updates == update).then_some(wanted).or(fence.applied.take());
        Ok(())
    }

    /// Until [`Engine::lower_shield`], and for a while after it.
    pub(crate) async fn raise_shield(&self, session: SessionId) -> Result<()> {
        self.fence.borrow_mut().shield.sessions.entry(session).or_default().0 += 1;
        let tabs: Vec<browser::Tab> = self.chrome("tabs.query", json!([{}])).await?;
        {
            let (policy, shield) = (self.policy(), &mut self.fence.borrow_mut().shield);
            shield.spawned.retain(|spawned| tabs.iter().any(|tab| tab.id == *spawned));
            let theirs: Vec<_> = tabs
                .iter()
                .filter(|tab| policy.holder(tab.id).is_none() && !shield.spawned.contains(&tab.id))
                .collect();
            shield.persons_hosts = theirs.iter().filter_map(|tab| host_of(tab.address())).collect();
            // Chrome counts requests that belong to no tab under -1.
            shield.known_tabs = theirs.iter().map(|tab| tab.id).chain([-1]).collect();
        }
        self.enforce_rules().await
    }

    pub(crate) fn lower_shield(self: &Rc<Self>, session: SessionId) {
        self.fence.borrow_mut().shield.sessions.entry(session).and_modify(|held| *held = (held.0 - 1, self.now()));
        self.spawn(async |engine| {
            engine.host.sleep(SHIELD_MS + 10).await;
            engine
                .fence
                .borrow_mut()
                .shield
                .sessions
                .retain(|_, (running, ended)| *running > 0 || engine.now() < *ended + SHIELD_MS);
            let _ = engine.enforce_rules().await;
        });
    }

    pub(crate) fn note_spawned(&self, tab: TabId) {
        let shield = &mut self.fence.borrow_mut().shield;
        shield.spawned.extend((!shield.sessions.is_empty()).then_some(tab));
    }

    /// A tab's top document was stopped. If the shield did that to a tab of the person's, it is undone.
    pub(crate) fn on_blocked(self: &Rc<Self>, tab: TabId) {
        let is_caught = |shield: &Shield| !shield.sessions.is_empty() && !shield.known_tabs.contains(&tab);
        if !is_caught(&self.fence.borrow().shield) {
            return;
        }
        self.spawn(async move |engine| {
            engine.host.sleep(OPENER_MS).await;
            if engine.policy().holder(tab).is_none() && !engine.fence.borrow().shield.spawned.contains(&tab) {
                engine.fence.borrow_mut().shield.known_tabs.insert(tab);
                if engine.enforce_rules().await.is_ok() {
                    engine.fire("tabs.reload", json!([tab]));
                }
            }
        });
    }
}

impl Call {
    /// Fails unless the session may use this URL's site. It asks the person where their rules say so.
    pub async fn clear(&self, url: &str) -> Result<()> {
        let (engine, session, scope) = (&self.engine, self.session()?, self.scope.get());
        let refusal = engine.policy().check_site(session, url).err();
        if let Some(host) =
            refusal.filter(|refusal| refusal.reason() == Reason::SiteNotApproved).and_then(|_| host_of(url))
        {
            let ticket = engine
                .decide(|policy, now| policy.ask_for_site(now, session, &host, scope.timeout_ms.min(MAX_ASK_MS)))?;
            self.prompt(ticket, None, std::future::pending()).await?;
            self.scope.set(Scope { deadline: engine.now() + scope.timeout_ms, ..scope });
        }
        engine.enforce_rules().await?;
        engine.policy().check_site(session, url)
    }
}

impl Tab<'_> {
    /// Fails if the tab has come to a site that the session may not use. If the person now allows it, the page that was
    /// stopped is loaded. Says whether it was.
    pub async fn clear_site(&self) -> Result<bool> {
        let Ok(session) = self.call.session() else { return Ok(false) };
        let mut is_loaded = false;
        for _ in 0..MAX_HOPS {
            if self.engine.policy().check_site(session, &self.url()).is_ok() {
                return Ok(is_loaded);
            }
            self.call.clear(&self.url()).await?;
            if self.page.borrow().logs.document.error.as_deref() == Some(BLOCKED) {
                let (tab, top) =
                    (self.at_least(self.call.scope.get().timeout_ms), self.page.borrow().frames.top.clone());
                tab.page.borrow_mut().frames.entry(&top).asked(tab.now(), Pending::Requested);
                // A form that was stopped has not been sent yet, unless it is one from the tab's history.
                if tab.page.borrow().is_from_history && tab.page.borrow().dialog_answer != Some(Answer::Accept) {
                    tab.engine.guard_reload(tab.id, Guard::LivePage);
                }
                tab.tell("Page.reload", json!({})).await?;
                is_loaded = tab.reach(WaitUntil::Load).await.is_ok();
            }
        }
        self.engine.policy().check_site(session, &self.url()).map(|()| is_loaded)
    }
}
