//! One session: its options, its tabs, and the ways in which it ends.

use std::collections::{BTreeMap, BTreeSet};

use bsk_api::{Code, Error, Reason, SessionId, TabId, WindowId, session::DialogPolicy};
use serde::{Deserialize, Serialize};

use crate::{
    Scope,
    pause::{Pause, Resumed},
    tabs::{Held, Own, Terms},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Options {
    pub name: Option<String>,
    /// What it is for, in the agent's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub read_only: bool,
    /// Without one, only the person's rules limit it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    pub dialogs: DialogPolicy,
    pub idle_ms: u64,
    /// With this, an idle session only returns its loans, and it ends after so long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patience_ms: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub window: WindowId,
    pub options: Options,
    pub created_at: u64,
    pub ending: Option<Ending>,
    /// No ref at or above this has been given out. It is raised in blocks, so that it is seldom saved.
    pub ref_ceiling: u32,
    /// A blank tab of its own that the agent is not shown. The engine puts it in front of a tab for a moment.
    #[serde(rename = "curtain")]
    pub front_blank: Option<TabId>,
    /// What the person said about the sites that their rules ask about.
    #[serde(default)]
    pub(crate) answers: BTreeMap<String, bool>,
    /// The kinds of change that the person has allowed for all of it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) allowed_changes: BTreeSet<String>,
    /// Its tabs, the current one last.
    pub(crate) recency: Vec<TabId>,
    pub(crate) tabs: BTreeMap<TabId, Held>,
    #[serde(default, rename = "pause", skip_serializing_if = "Option::is_none")]
    pub(crate) idled: Option<Idled>,
    #[serde(default, rename = "persons_pause", skip_serializing_if = "Option::is_none")]
    pub(crate) pause: Option<Pause>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) resumed: Option<Resumed>,
    #[serde(skip)]
    pub(crate) last_used: u64,
    #[serde(skip)]
    pub(crate) running: u32,
}

/// What an idle session has given up.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Idled {
    /// Its loans, with their titles.
    pub returned: Vec<(TabId, String)>,
    /// One of them was its current tab.
    pub was_in_loan: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Stopped,
    Expired,
    /// The Stop button, or Cancel on Chrome's debugging bar.
    Aborted,
    WindowClosed,
    Disconnected,
    Reloaded,
}

impl Ending {
    pub fn error(self, id: SessionId) -> Error {
        let (reason, why) = match self {
            Ending::Stopped => (Reason::SessionNotFound, "it was stopped"),
            Ending::Expired => (Reason::SessionExpired, "it was idle for too long"),
            Ending::Reloaded => (Reason::SessionNotFound, "the extension was reloaded"),
            Ending::Aborted => (Reason::StoppedByUser, "the person stopped it"),
            Ending::WindowClosed => (Reason::AgentWindowClosed, "its Agent Window was closed"),
            Ending::Disconnected => (Reason::StoppedByUser, "the person turned the connection off"),
        };
        reason.error(format!("session {id} has ended: {why}")).hint(match reason.code() {
            Code::UserAborted => "ask the person before you start another session",
            _ => "start another with `bsk session start`",
        })
    }
}

impl Session {
    pub fn current_tab(&self) -> Option<TabId> {
        self.recency.iter().rev().copied().find(|tab| self.tabs.get(tab).is_some_and(Held::is_usable))
    }

    pub fn tab_ids(&self) -> impl Iterator<Item = TabId> {
        self.tabs.keys().copied()
    }

    pub fn loans(&self) -> impl Iterator<Item = TabId> {
        self.tabs.iter().filter(|(_, held)| held.loan().is_some()).map(|(tab, _)| *tab)
    }

    /// The other tabs that a chain of openers ties to this one. They may share its process, and script it.
    pub fn linked_tabs(&self, tab: TabId) -> Vec<TabId> {
        let root = |tab: TabId| match self.tabs.get(&tab).map(|held| &held.terms) {
            Some(Terms::Own(own)) => own.opener.unwrap_or(tab),
            _ => tab,
        };
        self.tab_ids().filter(|other| *other != tab && root(*other) == root(tab)).collect()
    }

    pub fn linked_own_tabs(&self, tab: TabId) -> Vec<TabId> {
        self.linked_tabs(tab).into_iter().filter(|other| self.tabs[other].loan().is_none()).collect()
    }

    /// The title and the site of each borrowed tab, and whether it is in place.
    pub fn loan_names(&self) -> impl Iterator<Item = (&str, String, bool)> {
        let loans = self.tabs.values().filter_map(Held::loan);
        loans.map(|loan| (loan.title.as_str(), crate::urls::site(&loan.url), loan.in_place))
    }

    /// What the agent has said that the session is for, or else one of its loans.
    pub fn reason(&self) -> Option<&str> {
        let of_loan = || self.tabs.values().find_map(|held| held.loan()?.reason.as_deref());
        self.options.reason.as_deref().or_else(of_loan)
    }

    pub fn is_idle(&self) -> bool {
        self.idled.is_some() && self.ending.is_none()
    }

    pub fn pause(&self) -> Option<Pause> {
        self.pause
    }

    /// Whether it is paused, or has been since its agent last heard.
    pub fn has_pause_untold(&self) -> bool {
        self.pause.is_some() || self.resumed.is_some()
    }

    pub fn untold_notes(&self) -> &[String] {
        self.resumed.as_ref().map_or(&[], |resumed| &resumed.notes)
    }

    /// It is paused, or the person has worked or spoken in a pause that its agent has not heard of.
    pub fn may_hold_persons_work(&self) -> bool {
        let has_worked = self.resumed.as_ref().is_some_and(|resumed| resumed.pause.is_hands_on());
        self.pause.is_some() || has_worked || !self.untold_notes().is_empty()
    }

    /// When it next goes idle or ends, if no command comes. Time stands still while the person has paused it.
    pub(crate) fn expiry(&self) -> Option<u64> {
        let ms = self.options.kept_ms.filter(|_| self.is_idle()).unwrap_or(self.options.idle_ms);
        (self.running == 0 && self.ending.is_none() && self.pause.is_none()).then(|| self.last_used.saturating_add(ms))
    }

    pub(crate) fn go_idle(&mut self) {
        let was_in_loan = self.loans().any(|loan| Some(loan) == self.current_tab());
        let titled = |(tab, held): (&TabId, &Held)| Some((*tab, held.loan()?.title.clone()));
        self.idled = Some(Idled { returned: self.tabs.iter().filter_map(titled).collect(), was_in_loan });
        self.tabs.values_mut().filter(|held| held.loan().is_some()).for_each(Held::let_go);
    }

    pub(crate) fn join(&mut self, tab: TabId, mut held: Held) {
        if self.ending.is_some() {
            held.let_go();
        }
        self.tabs.insert(tab, held);
        self.recency.insert(0, tab);
    }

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
        self.front_blank.take_if(|front_blank| *front_blank == tab || self.tabs.len() == 1);
    }

    pub(crate) fn rename_tab(&mut self, old: TabId, new: TabId) {
        self.front_blank = self.front_blank.map(|blank| if blank == old { new } else { blank });
        let Some(held) = self.tabs.remove(&old) else { return };
        self.tabs.insert(new, Held { target_id: None, ..held });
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
