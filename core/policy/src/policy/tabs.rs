//! Which session holds which tab.

use bsk_api::{
    Error, Reason, Result, SessionId, TabId,
    tab::{Borrowed, Returned, Scope},
};

use super::Policy;
use crate::{
    Ask, Milestone, Session, Verdict,
    browser::Tab,
    origin::Origin,
    sites,
    tabs::{Held, Stage, Terms},
    urls,
};

const MAX_TABS: usize = 100;

pub(super) fn not_own(tab: TabId) -> Error {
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
            Some(holder) => (holder.id == id && holder.front_blank != Some(tab.id)).then_some(Scope::Agent),
            None => (!tab.incognito && !tab.address().starts_with(own_origin)).then_some(Scope::User),
        }
    }

    /// Whether a session's scope keeps it from hearing of a tab of the person's. One that they offer is meant to be seen.
    pub fn is_beyond(&self, id: SessionId, tab: &Tab) -> bool {
        let is_outside = |scope: &crate::Scope| sites::host_of(tab.address()).is_none_or(|host| !scope.reads(&host));
        self.scope(id).is_some_and(is_outside) && self.holder(tab.id).is_none() && self.offer_for(id, tab.id).is_none()
    }

    /// The tab that a command means.
    pub fn tab_for(&self, id: SessionId, asked: Option<TabId>) -> Result<TabId> {
        let session = self.session(id)?;
        let tab = asked.or(session.current_tab()).ok_or_else(|| {
            Reason::TabNotFound.error("the session has no tab").hint("open one with `bsk tab create`")
        })?;
        if session.tabs.get(&tab).is_some_and(Held::is_usable) { Ok(tab) } else { Err(not_own(tab)) }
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

    pub fn add_front_blank(&mut self, id: SessionId, tab: TabId) {
        self.add_tab(id, tab);
        self.saved.sessions.entry(id).and_modify(|session| session.front_blank = Some(tab));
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
        self.check_not_paused(id)?;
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
        let loan = session.tabs.get(&tab)?.loan().filter(|loan| loan.stage == Stage::Lent)?;
        let (origin, in_place) = (loan.origin.as_ref()?, loan.in_place);
        let (original_window_id, original_index, agent_window_id) = (origin.window, origin.index, session.window);
        Some(Borrowed { tab_id: tab, original_window_id, original_index, agent_window_id, in_place, page: None })
    }

    pub fn is_in_place(&self, tab: TabId) -> bool {
        self.held(tab).and_then(Held::loan).is_some_and(|loan| loan.in_place)
    }

    /// Whether an agent's command may put this tab in front of the others in its window.
    pub fn may_show(&self, tab: TabId) -> bool {
        !self.is_in_place(tab) && self.holder(tab).is_some_and(|session| session.pause().is_none())
    }

    /// How the loan of `tab` ended, once it has.
    pub fn receipt(&self, tab: TabId) -> Option<Result<Returned>> {
        self.receipts.iter().find(|(ended, _)| *ended == tab).map(|(_, receipt)| receipt.clone())
    }

    pub fn tab_navigated(&mut self, tab: TabId, url: &str) {
        if let Some(loan) = self.held_mut(tab).and_then(Held::loan_mut) {
            loan.url = url.into();
        }
        self.end_offers(Milestone::OfferWithdrawn, |own, offer| own == tab && offer.site != urls::site(url));
    }

    /// A loan is reopened unless the person meant to close it: the tab alone, or the window of theirs that it was in.
    pub fn tab_closed(&mut self, tab: TabId, with_its_window: bool, may_be_agents_doing: bool) {
        if let Some(loan) = self.held_mut(tab).and_then(Held::loan_mut) {
            loan.dismissed = if with_its_window { loan.in_place } else { !may_be_agents_doing };
        }
        self.withdraw_offer(tab);
        self.decide(|request| (request.ask.tab() == Some(tab)).then_some(Verdict::TabClosed));
    }

    /// Chrome gives a tab a new id when it discards it.
    pub fn tab_replaced(&mut self, old: TabId, new: TabId) {
        if let Some(session) = self.holder_mut(old) {
            session.rename_tab(old, new);
        }
        self.origins_mut().for_each(|origin| origin.rename_tab(old, new));
        let offer = self.saved.offers.remove(&old);
        self.saved.offers.extend(offer.map(|offer| (new, offer)));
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
