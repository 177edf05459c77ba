//! From what is wanted and what is there, to the next thing to do.
//!
//! The caller saves the policy before each step. Every step can be taken twice, so a restart may come at any point.

use bsk_api::{Reason, Result, SessionId, TabId, WindowId, tab::Returned};

use super::Policy;
use crate::{
    Ending,
    browser::{Browser, Group, Shape, Tab},
    origin::Origin,
    tabs::{Held, Loan, Own, Stage, Terms},
    urls,
};

/// Chrome refuses to edit tabs while the person drags one, so a step gets several tries.
const MAX_FAILURES: u8 = 20;
const MAX_RECEIPTS: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Takes a tab into the Agent Window. It must not run unless the policy has been saved.
    Take {
        tab: TabId,
        window: WindowId,
    },
    /// Without an index, to the end.
    Move {
        tab: TabId,
        window: WindowId,
        index: Option<usize>,
    },
    /// Makes a window around a tab. Yields its id.
    OpenWindow {
        tab: TabId,
        shape: Shape,
    },
    /// Brings a closed tab back. Yields its new id.
    Reopen {
        tab: TabId,
        url: String,
    },
    Pin {
        tab: TabId,
    },
    /// Joins `group`, or makes one like it. Yields the group's id.
    Group {
        tab: TabId,
        window: WindowId,
        group: Group,
        exists: bool,
    },
    Close {
        tab: TabId,
    },
    /// Keeps the Agent Window open while `tab`, its last one, leaves. Yields the blank tab's id.
    AddBlank {
        tab: TabId,
        window: WindowId,
    },
}

impl Step {
    pub fn tab(&self) -> TabId {
        match *self {
            Step::Take { tab, .. }
            | Step::Move { tab, .. }
            | Step::OpenWindow { tab, .. }
            | Step::Reopen { tab, .. }
            | Step::Pin { tab }
            | Step::Group { tab, .. }
            | Step::Close { tab }
            | Step::AddBlank { tab, .. } => tab,
        }
    }
}

/// What one look at a held tab comes to.
enum Next {
    Rest,
    Do(Step),
    /// The session holds it no more. A loan leaves a receipt.
    Drop(Option<Result<Returned>>),
}

/// What the decision about one tab needs to know of the rest.
struct Scene<'a> {
    browser: &'a Browser,
    agent_window: WindowId,
    all_agent_windows: Vec<WindowId>,
    ending: bool,
    away: Vec<(TabId, Origin)>,
}

fn failure(reason: Reason, message: String) -> Next {
    Next::Drop(Some(Err(reason.error(message).hint("see `bsk tab list`"))))
}

impl Policy {
    /// Brings the records in line with `browser`, which must be newer than the last change to them.
    pub fn plan(&mut self, browser: &Browser) -> Option<Step> {
        let mut step = None;
        for id in self.saved.sessions.keys().copied().collect::<Vec<_>>() {
            if browser.window(self.saved.sessions[&id].window).is_none() {
                self.end(id, Ending::WindowClosed);
            }
        }
        for tab in self.sessions().flat_map(|session| session.tabs.keys()).copied().collect::<Vec<_>>() {
            self.find_reopened(tab, browser);
        }
        // A tab that is halfway home comes first, since others find their place by their neighbours. Loans come before
        // own tabs: they must be out before the window closes, and their end closes the tabs linked to them.
        let mut tabs = Vec::new();
        for session in self.sessions() {
            for (&tab, held) in &session.tabs {
                let is_out = browser.tab(tab).is_some_and(|tab| tab.window_id != session.window);
                let rank = held.loan().map_or(2, |loan| u8::from(loan.stage <= Stage::Lent || !is_out));
                tabs.push((rank, session.id, tab));
            }
        }
        tabs.sort_unstable();
        for (_, id, tab) in tabs {
            let next = self.plan_tab(id, tab, browser, step.is_none());
            step = step.or(next);
        }
        if let Some(Step::Reopen { tab, .. }) = step
            && let Some(loan) = self.held_mut(tab).and_then(Held::loan_mut)
        {
            loan.reopening_after = Some(browser.tabs().map(|tab| tab.id).fold(tab, TabId::max));
        }
        self.bury();
        step
    }

    /// A worker may end before it hears that a tab has been reopened, which must not happen twice. Tab ids only grow.
    fn find_reopened(&mut self, tab: TabId, browser: &Browser) -> Option<()> {
        let loan = self.held_mut(tab)?.loan_mut()?;
        let (newest, url) = (loan.reopening_after.take()?, loan.url.clone());
        let is_copy = |copy: &&Tab| copy.id > newest && copy.address() == url && self.holder(copy.id).is_none();
        let copy = browser.tabs().find(is_copy).filter(|_| browser.tab(tab).is_none())?;
        self.done(&Step::Reopen { tab, url }, Ok(copy.id));
        Some(())
    }

    fn plan_tab(&mut self, id: SessionId, tab: TabId, browser: &Browser, is_next: bool) -> Option<Step> {
        self.follow_home(tab, browser);
        let loans = self.sessions().flat_map(|session| &session.tabs);
        let away = loans.filter_map(|(other, held)| Some((*other, held.loan()?.origin.clone()?))).collect();
        let all_agent_windows = self.sessions().map(|session| session.window).collect();
        let session = self.saved.sessions.get_mut(&id)?;
        let scene =
            Scene { browser, agent_window: session.window, all_agent_windows, ending: session.ending.is_some(), away };

        let held = session.tabs.get_mut(&tab)?;
        let seen = browser.tab(tab);
        if let Some(target_id) = seen.and_then(|seen| seen.target_id.clone()) {
            held.target_id = Some(target_id);
        }
        let (was_usable, exhausted) = (held.is_usable(), held.failures >= MAX_FAILURES);
        let next = match &mut held.terms {
            Terms::Own(own) => scene.own(own, seen, exhausted),
            // A place is noted right before the move, or the moves in between would outdate it.
            Terms::Loan(loan) if loan.stage == Stage::Agreed && !is_next => Next::Rest,
            Terms::Loan(loan) => scene.loan(loan, tab, seen, exhausted),
        };
        let is_loan = held.loan().is_some();
        let is_leaving = held.loan().is_some_and(|loan| loan.stage > Stage::Lent) || matches!(next, Next::Drop(_));
        if held.is_usable() && !was_usable {
            session.make_current(tab);
        }
        if is_loan && is_leaving {
            session.cut_handles_on(tab);
        }
        match next {
            Next::Rest => None,
            Next::Do(step) => Some(step),
            Next::Drop(receipt) => {
                session.drop_tab(tab);
                self.forget_points_in(tab);
                self.receipts.extend(receipt.map(|receipt| (tab, receipt)));
                self.receipts.drain(..self.receipts.len().saturating_sub(MAX_RECEIPTS));
                None
            }
        }
    }

    /// Once a tab whose window is gone has come to another, its old neighbours follow it there.
    fn follow_home(&mut self, tab: TabId, browser: &Browser) -> Option<()> {
        let loan = self
            .held(tab)?
            .loan()
            .filter(|loan| loan.stage > Stage::Rehoming || (loan.stage == Stage::Rehoming && !loan.displaced))?;
        let (old, new) = (loan.origin.as_ref()?.window, browser.tab(tab)?.window_id);
        if browser.window(old).is_none() && self.sessions().all(|session| session.window != new) {
            for origin in self.origins_mut().filter(|origin| origin.window == old) {
                (origin.window, origin.fallback) = (new, true);
            }
        }
        Some(())
    }

    /// Takes a step's outcome: the id that it yielded, if it yields one, or that it failed.
    pub fn done(&mut self, step: &Step, outcome: Result<i64, ()>) {
        let tab = step.tab();
        let Some(held) = self.held_mut(tab) else { return };
        let Ok(made) = outcome else {
            held.failures = held.failures.saturating_add(1);
            return;
        };
        if let Some(loan) = held.loan_mut() {
            match (step, loan.stage) {
                (Step::Take { .. }, _) => return,
                (Step::Reopen { .. }, _) => (loan.displaced, loan.stage) = (true, Stage::Rehoming),
                (Step::AddBlank { .. }, _) => {}
                (_, stage) => loan.stage = stage.next(),
            }
        }
        held.failures = 0;
        match step {
            Step::Reopen { .. } => self.tab_replaced(tab, made),
            Step::AddBlank { .. } => {
                if let Some(id) = self.holder(tab).map(|session| session.id) {
                    self.add_tab(id, made);
                }
            }
            Step::Group { group: old, .. } => {
                let groups = self.origins_mut().filter_map(|origin| origin.group.as_mut());
                groups.filter(|group| group.id == old.id).for_each(|group| group.id = made);
            }
            _ => {}
        }
    }

    /// Whether some tab is on its way in or out.
    pub fn is_unsettled(&self, id: SessionId) -> bool {
        let is_moving = |held: &Held| !held.is_usable() || matches!(held.terms, Terms::Own(Own { window: None, .. }));
        self.saved
            .sessions
            .get(&id)
            .is_some_and(|session| session.ending.is_some() || session.tabs.values().any(is_moving))
    }
}

impl Stage {
    fn next(self) -> Stage {
        match self {
            Stage::Agreed => Stage::Moving,
            Stage::Moving => Stage::Lent,
            Stage::Lent => Stage::Rehoming,
            Stage::Rehoming => Stage::Pinning,
            Stage::Pinning => Stage::Placing,
            Stage::Placing => Stage::Grouping,
            Stage::Grouping => Stage::Settling,
            Stage::Settling | Stage::Home => Stage::Home,
        }
    }
}

impl Scene<'_> {
    fn own(&self, own: &mut Own, tab: Option<&Tab>, exhausted: bool) -> Next {
        let Some(tab) = tab else { return Next::Drop(None) };
        // A popup's new tab lands in whichever window the person used last.
        let is_astray = tab.window_id != self.agent_window
            && self.browser.window(tab.window_id).is_some_and(|window| window.is_normal() && window.tabs.len() > 1);
        if own.window.is_none() && is_astray && !own.closing && !exhausted {
            return Next::Do(Step::Take { tab: tab.id, window: self.agent_window });
        }
        if *own.window.get_or_insert(tab.window_id) != tab.window_id || (own.closing && exhausted) {
            Next::Drop(None)
        } else if own.closing {
            self.leave(tab, Step::Close { tab: tab.id }, exhausted)
        } else {
            Next::Rest
        }
    }

    /// A step that takes `tab` out of its window, unless the Agent Window would close with it.
    fn leave(&self, tab: &Tab, step: Step, exhausted: bool) -> Next {
        let is_last = self.browser.window(self.agent_window).is_some_and(|window| window.tabs.len() == 1);
        if is_last && tab.window_id == self.agent_window && !self.ending && !exhausted {
            return Next::Do(Step::AddBlank { tab: tab.id, window: self.agent_window });
        }
        Next::Do(step)
    }

    fn loan(&self, loan: &mut Loan, id: TabId, tab: Option<&Tab>, exhausted: bool) -> Next {
        if loan.stage > Stage::Lent && loan.origin.is_none() {
            return failure(Reason::BorrowWithdrawn, format!("the loan of tab {id} ended before it began"));
        }
        let Some((tab, window)) = tab.and_then(|tab| Some((tab, self.browser.window(tab.window_id)?))) else {
            let was_here = (Stage::Moving..=Stage::Rehoming).contains(&loan.stage);
            if was_here && !loan.dismissed && !exhausted {
                loan.stage = Stage::Rehoming;
                return Next::Do(Step::Reopen { tab: id, url: loan.url.clone() });
            }
            return failure(Reason::TabClosed, format!("tab {id} was closed"));
        };
        if !loan.displaced {
            (loan.url, loan.title) = (tab.address().into(), tab.title.clone());
        }
        let is_here = window.id == self.agent_window;
        // Once the person has dragged it into the Agent Window, it is a loan like any other.
        if loan.in_place && is_here {
            (loan.in_place, loan.dismissed) = (false, false);
        }
        let stays = loan.in_place && !loan.displaced;
        match (loan.stage, &loan.origin) {
            (Stage::Moving, Some(_)) if is_here => {
                loan.stage = Stage::Lent;
                Next::Rest
            }
            (Stage::Agreed | Stage::Moving, _) if urls::site(tab.address()) != loan.site => {
                failure(Reason::TabChanged, format!("tab {id} went to another site while the person was asked"))
            }
            (Stage::Agreed | Stage::Moving, _) if exhausted => {
                failure(Reason::MoveFailed, format!("Chrome would not move tab {id}"))
            }
            (Stage::Agreed | Stage::Moving, _) | (_, None) => {
                loan.origin = Some(Origin::of(tab, window, self.browser, &self.away));
                loan.stage = if is_here || stays { Stage::Lent } else { Stage::Moving };
                if is_here || stays { Next::Rest } else { Next::Do(Step::Take { tab: id, window: self.agent_window }) }
            }
            (Stage::Lent, _) if is_here || stays => Next::Rest,
            (_, Some(origin)) if stays => Next::Drop(Some(Ok(Returned { fallback: false, ..receipt(tab, origin) }))),
            // The person dragged it out, so it is where they want it.
            (Stage::Lent, Some(origin)) => Next::Drop(Some(Ok(receipt(tab, origin)))),
            (_, Some(origin)) => self.homeward(&mut loan.stage, origin, tab, loan.displaced, exhausted),
        }
    }

    fn homeward(&self, stage: &mut Stage, origin: &Origin, tab: &Tab, displaced: bool, exhausted: bool) -> Next {
        let (id, window_id) = (tab.id, tab.window_id);
        let Some(window) = self.browser.window(window_id) else { return Next::Rest };
        if *stage == Stage::Rehoming {
            let must_move = window_id != origin.window && (displaced || self.all_agent_windows.contains(&window_id));
            if must_move && exhausted {
                return failure(
                    Reason::MoveFailed,
                    format!("Chrome would not move tab {id}; it stays in window {window_id}"),
                );
            } else if must_move {
                return self.leave(tab, self.way_home(origin, id), exhausted);
            }
            *stage = Stage::Pinning;
        }
        while window.is_normal() && !exhausted && *stage < Stage::Home {
            let index = origin.index_for(tab, window);
            match (*stage, &origin.group) {
                (Stage::Pinning, _) if origin.pinned && !tab.pinned => return Next::Do(Step::Pin { tab: id }),
                (Stage::Placing | Stage::Settling, _) if index != tab.index => {
                    return Next::Do(Step::Move { tab: id, window: window_id, index: Some(index) });
                }
                (Stage::Grouping, Some(group)) if tab.group() != Some(group.id) => {
                    let exists = window.tabs.iter().any(|other| other.group() == Some(group.id));
                    return Next::Do(Step::Group { tab: id, window: window_id, group: group.clone(), exists });
                }
                _ => *stage = stage.next(),
            }
        }
        Next::Drop(Some(Ok(receipt(tab, origin))))
    }

    /// Its own window; a new one if its leaving closed that; or else another of the person's.
    fn way_home(&self, origin: &Origin, tab: TabId) -> Step {
        let mut theirs: Vec<_> = self.browser.windows.iter().filter(|window| window.is_normal()).collect();
        theirs.retain(|window| !self.all_agent_windows.contains(&window.id));
        let closed_by_us = self.away.iter().any(|(_, other)| other.window == origin.window && other.was_last);
        let other = || theirs.iter().max_by_key(|window| window.focused).filter(|_| !closed_by_us);
        match theirs.iter().find(|window| window.id == origin.window).or_else(other) {
            Some(window) => Step::Move { tab, window: window.id, index: None },
            None => Step::OpenWindow { tab, shape: origin.shape.clone() },
        }
    }
}

fn receipt(tab: &Tab, origin: &Origin) -> Returned {
    Returned {
        tab_id: tab.id,
        returned_to_window_id: tab.window_id,
        returned_to_index: tab.index,
        fallback: origin.fallback || tab.window_id != origin.window,
    }
}
