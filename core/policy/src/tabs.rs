//! Which session holds which tab, and on what terms.

use bsk_api::{
    Error, Reason, Result, SessionId, TabId, WindowId,
    tab::{Borrowed, Returned, Scope},
};
use serde::{Deserialize, Serialize};

use crate::{Ask, Policy, Session, Verdict, browser::Tab, origin::Origin, sites};

const MAX_TABS: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Held {
    pub witness: Option<String>,
    pub terms: Terms,
    /// Failed attempts at its present step.
    #[serde(skip)]
    pub failures: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Terms {
    Own(Own),
    Loan(Box<Loan>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Own {
    /// Where it belongs. Found anywhere else, it has been taken by the person. Unknown at first for a page's new tab.
    pub window: Option<WindowId>,
    /// The tab that it has a script handle on.
    pub opener: Option<TabId>,
    pub closing: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Loan {
    pub stage: Stage,
    /// The origin that the person agreed to.
    pub site: String,
    /// Its latest URL, to reopen it by.
    pub url: String,
    pub title: String,
    pub origin: Option<Origin>,
    /// The person closed this very tab, so it is not reopened.
    pub dismissed: bool,
    /// It was reopened, in a window of Chrome's choosing.
    pub displaced: bool,
    /// While it is being reopened, the newest tab from before that.
    pub reopening_after: Option<TabId>,
}

/// In order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Agreed,
    Moving,
    Lent,
    Rehoming,
    Pinning,
    Placing,
    Grouping,
    /// Joining a group moves a tab, so it is placed once more.
    Settling,
    Home,
}

impl Held {
    pub fn own(window: Option<WindowId>, opener: Option<TabId>) -> Held {
        Held { witness: None, terms: Terms::Own(Own { window, opener, closing: false }), failures: 0 }
    }

    pub fn agreed(site: String) -> Held {
        let loan = Loan {
            stage: Stage::Agreed,
            site,
            url: String::new(),
            title: String::new(),
            origin: None,
            dismissed: false,
            displaced: false,
            reopening_after: None,
        };
        Held { witness: None, terms: Terms::Loan(Box::new(loan)), failures: 0 }
    }

    pub fn loan(&self) -> Option<&Loan> {
        if let Terms::Loan(loan) = &self.terms { Some(loan) } else { None }
    }

    pub fn loan_mut(&mut self) -> Option<&mut Loan> {
        if let Terms::Loan(loan) = &mut self.terms { Some(loan) } else { None }
    }

    pub fn is_usable(&self) -> bool {
        match &self.terms {
            Terms::Own(own) => !own.closing,
            Terms::Loan(loan) => loan.stage == Stage::Lent,
        }
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.terms, Terms::Own(Own { closing: true, .. }))
    }

    /// Marks an own tab for closing, and a borrowed one for its return.
    pub fn let_go(&mut self) {
        self.failures = 0;
        match &mut self.terms {
            Terms::Own(own) => own.closing = true,
            Terms::Loan(loan) => loan.stage = loan.stage.max(Stage::Rehoming),
        }
    }
}

impl Session {
    pub(crate) fn make_current(&mut self, tab: TabId) {
        self.recency.retain(|&other| other != tab && self.tabs.contains_key(&other));
        self.recency.push(tab);
    }

    /// Closes the own tabs that could still script `tab` through a chain of openers.
    pub(crate) fn cut_handles_on(&mut self, tab: TabId) {
        let linked = |held: &Held| matches!(held.terms, Terms::Own(Own { opener: Some(opener), .. }) if opener == tab);
        self.tabs.values_mut().filter(|held| linked(held)).for_each(Held::let_go);
    }

    pub(crate) fn drop_tab(&mut self, tab: TabId) {
        self.tabs.remove(&tab);
        // The last tab that is left is the agent's to work in.
        self.curtain.take_if(|curtain| *curtain == tab || self.tabs.len() == 1);
    }

    pub(crate) fn rename_tab(&mut self, old: TabId, new: TabId) {
        self.curtain = self.curtain.map(|curtain| if curtain == old { new } else { curtain });
        let Some(held) = self.tabs.remove(&old) else { return };
        self.tabs.insert(new, Held { witness: None, ..held });
        self.recency.iter_mut().filter(|tab| **tab == old).for_each(|tab| *tab = new);
        for held in self.tabs.values_mut() {
            if let Terms::Own(Own { opener: Some(opener), .. }) = &mut held.terms
                && *opener == old
            {
                *opener = new;
            }
        }
    }
}

pub(crate) fn out_of_scope(tab: TabId) -> Error {
    Reason::AgentWindowScope
        .error(format!("tab {tab} is not one of this session's tabs"))
        .hint(format!("see `bsk tab list`; ask for a tab of the person's with `bsk tab borrow {tab}`"))
}

impl Policy {
    pub fn holder(&self, tab: TabId) -> Option<&Session> {
        self.sessions().find(|session| session.tabs.contains_key(&tab))
    }

    pub(crate) fn held(&self, tab: TabId) -> Option<&Held> {
        self.sessions().find_map(|session| session.tabs.get(&tab))
    }

    pub(crate) fn holder_mut(&mut self, tab: TabId) -> Option<&mut Session> {
        self.saved.sessions.values_mut().find(|session| session.tabs.contains_key(&tab))
    }

    pub(crate) fn held_mut(&mut self, tab: TabId) -> Option<&mut Held> {
        self.holder_mut(tab)?.tabs.get_mut(&tab)
    }

    /// Whether the debugger and the mark belong on this tab. An own tab keeps them while it closes, so that a
    /// leave-page dialog can be answered.
    pub fn controls(&self, tab: TabId) -> bool {
        self.capture == Some(tab) || self.held(tab).is_some_and(|held| held.is_usable() || held.is_closing())
    }

    /// How a session's list shows a tab, if at all. `own_origin` is the extension's, whose pages are never listed.
    pub fn listing_scope(&self, id: SessionId, tab: &Tab, own_origin: &str) -> Option<Scope> {
        if self.has_rules() && sites::host_of(tab.address()).is_some_and(|host| self.hides(&host)) {
            return None;
        }
        match self.holder(tab.id) {
            Some(holder) => (holder.id == id && holder.curtain != Some(tab.id)).then_some(Scope::Agent),
            None => (!tab.incognito && !tab.address().starts_with(own_origin)).then_some(Scope::User),
        }
    }

    /// The tab that a command means.
    pub fn tab_for(&self, id: SessionId, asked: Option<TabId>) -> Result<TabId> {
        let session = self.session(id)?;
        let tab = asked.or(session.current_tab()).ok_or_else(|| {
            Reason::TabNotFound.error("the session has no tab").hint("open one with `bsk tab create`")
        })?;
        if session.tabs.get(&tab).is_some_and(Held::is_usable) { Ok(tab) } else { Err(out_of_scope(tab)) }
    }

    pub fn may_add_tab(&self, id: SessionId) -> Result<()> {
        if self.session(id)?.tabs.len() < MAX_TABS {
            return Ok(());
        }
        let message = format!("the session has {MAX_TABS} tabs, which is the limit");
        Err(Reason::TooManyTabs.error(message).hint("close one with `bsk tab close N`"))
    }

    /// Records a tab that was just made in the session's window. If the session has ended since, it is closed.
    pub fn add_tab(&mut self, id: SessionId, tab: TabId) -> bool {
        let Some(session) = self.saved.sessions.get_mut(&id) else { return false };
        let held = Held::own(Some(session.window), None);
        session.join(tab, held);
        true
    }

    pub fn add_curtain(&mut self, id: SessionId, tab: TabId) {
        self.add_tab(id, tab);
        self.saved.sessions.entry(id).and_modify(|session| session.curtain = Some(tab));
    }

    /// A page in `source` opened `tab` in answer to the agent. `linked` says whether it kept a handle on its opener.
    pub fn adopt(&mut self, source: TabId, tab: TabId, linked: bool) {
        if (self.is_helped(source) && !self.is_recorded(source)) || self.held(tab).is_some() {
            return;
        }
        let Some(session) = self.holder_mut(source) else { return };
        // A chain of openers leads to its root, and only the root can be a loan.
        let root = match &session.tabs[&source].terms {
            Terms::Own(own) => own.opener.unwrap_or(source),
            Terms::Loan(_) => source,
        };
        session.join(tab, Held::own(None, linked.then_some(root)));
    }

    /// Leaves an own tab to the person.
    pub fn release(&mut self, tab: TabId) {
        if let Some(session) = self.holder_mut(tab).filter(|session| session.tabs[&tab].loan().is_none()) {
            session.drop_tab(tab);
        }
    }

    pub fn select_tab(&mut self, id: SessionId, tab: TabId) -> Result<()> {
        self.tab_for(id, Some(tab))?;
        self.session_mut(id)?.make_current(tab);
        Ok(())
    }

    pub fn close_tab(&mut self, id: SessionId, tab: TabId) -> Result<()> {
        self.tab_for(id, Some(tab))?;
        match self.held_mut(tab) {
            Some(held) if held.loan().is_none() => held.let_go(),
            _ => {
                let refusal = Reason::BorrowedTab.error(format!("tab {tab} is the person's"));
                return Err(refusal.hint(format!("give it back with `bsk tab return {tab}`")));
            }
        }
        Ok(())
    }

    pub fn give_back(&mut self, id: SessionId, tab: TabId) -> Result<()> {
        let session = self.session_mut(id)?;
        let Some(held) = session.tabs.get_mut(&tab).filter(|held| held.loan().is_some()) else {
            let message = format!("this session has not borrowed tab {tab}");
            return Err(Reason::NotBorrowed.error(message).hint("`bsk tab list` marks its loans"));
        };
        held.let_go();
        Ok(())
    }

    /// Where a borrowed tab came from, once it has arrived.
    pub fn lent(&self, id: SessionId, tab: TabId) -> Option<Borrowed> {
        let session = self.saved.sessions.get(&id)?;
        let origin = session.tabs.get(&tab)?.loan().filter(|loan| loan.stage == Stage::Lent)?.origin.as_ref()?;
        let (original_window_id, original_index) = (origin.window, origin.index);
        Some(Borrowed { tab_id: tab, original_window_id, original_index, agent_window_id: session.window })
    }

    /// How the loan of `tab` ended, once it has.
    pub fn receipt(&self, tab: TabId) -> Option<Result<Returned>> {
        self.receipts.iter().find(|(ended, _)| *ended == tab).map(|(_, receipt)| receipt.clone())
    }

    pub fn tab_navigated(&mut self, tab: TabId, url: &str) {
        if let Some(loan) = self.held_mut(tab).and_then(Held::loan_mut) {
            loan.url = url.into();
        }
    }

    /// `on_purpose` means that the person closed this tab alone: not its window, and not the agent's script.
    pub fn tab_closed(&mut self, tab: TabId, on_purpose: bool) {
        if let Some(loan) = self.held_mut(tab).and_then(Held::loan_mut) {
            loan.dismissed = on_purpose;
        }
        self.decide(|request| (request.ask.tab() == Some(tab)).then_some(Verdict::TabClosed));
    }

    /// Chrome gives a tab a new id when it discards it.
    pub fn tab_replaced(&mut self, old: TabId, new: TabId) {
        if let Some(session) = self.holder_mut(old) {
            session.rename_tab(old, new);
        }
        self.origins_mut().for_each(|origin| origin.rename_tab(old, new));
        for request in self.requests.values_mut() {
            if let Ask::Borrow { tab, .. } | Ask::Help { tab, .. } | Ask::Record { tab, .. } = &mut request.ask
                && *tab == old
            {
                *tab = new;
            }
        }
    }

    pub(crate) fn origins_mut(&mut self) -> impl Iterator<Item = &mut Origin> {
        let tabs = self.saved.sessions.values_mut().flat_map(|session| session.tabs.values_mut());
        tabs.filter_map(|held| held.loan_mut()?.origin.as_mut())
    }
}

impl Session {
    fn join(&mut self, tab: TabId, mut held: Held) {
        if self.ending.is_some() {
            held.let_go();
        }
        self.tabs.insert(tab, held);
        self.recency.insert(0, tab);
    }
}
