//! A session's life: its start, its use, and the ways in which it ends.

use std::collections::BTreeMap;

use bsk_api::{Class, Code, Error, Reason, Result, SessionId, TabId, WindowId, session::DialogPolicy};
use serde::{Deserialize, Serialize};

use crate::{Policy, Verdict, tabs::Held};

const MAX_SESSIONS: usize = 32;
/// How many ended sessions are remembered, so that their agents can be told why.
const MAX_ENDED: usize = 64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Options {
    pub name: Option<String>,
    pub read_only: bool,
    pub dialogs: DialogPolicy,
    pub idle_ms: u64,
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
    pub curtain: Option<TabId>,
    /// What the person said about the sites that their rules ask about.
    #[serde(default)]
    pub(crate) answers: BTreeMap<String, bool>,
    /// Its tabs, the current one last.
    pub(crate) recency: Vec<TabId>,
    pub(crate) tabs: BTreeMap<TabId, Held>,
    #[serde(skip)]
    pub(crate) last_used: u64,
    #[serde(skip)]
    running: u32,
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

    /// The title and the site of each borrowed tab.
    pub fn loan_names(&self) -> impl Iterator<Item = (&str, String)> {
        self.tabs.values().filter_map(Held::loan).map(|loan| (loan.title.as_str(), crate::scope::site(&loan.url)))
    }

    pub(crate) fn expiry(&self) -> Option<u64> {
        (self.running == 0 && self.ending.is_none()).then(|| self.last_used.saturating_add(self.options.idle_ms))
    }
}

impl Policy {
    /// All sessions, those that are still returning their tabs included.
    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.saved.sessions.values()
    }

    /// Every id that this browser can say something about.
    pub fn known_sessions(&self) -> impl Iterator<Item = SessionId> {
        self.saved.sessions.keys().chain(self.saved.ended.iter().map(|(id, _)| id)).copied()
    }

    /// A session that takes commands.
    pub fn session(&self, id: SessionId) -> Result<&Session> {
        let ended = || self.saved.ended.iter().find(|(ended, _)| *ended == id).map(|(_, ending)| *ending);
        match self.saved.sessions.get(&id) {
            Some(session) => session.ending.map_or(Ok(session), |ending| Err(ending.error(id))),
            None => Err(ended().map_or_else(
                || Reason::SessionNotFound.error(format!("there is no session {id}")).hint("see `bsk session list`"),
                |ending| ending.error(id),
            )),
        }
    }

    pub(crate) fn session_mut(&mut self, id: SessionId) -> Result<&mut Session> {
        self.session(id)?;
        self.saved.sessions.get_mut(&id).ok_or_else(|| Ending::Stopped.error(id))
    }

    pub fn may_open_session(&self, options: &Options) -> Result<()> {
        if options.read_only && options.dialogs == DialogPolicy::Accept {
            let refusal = Reason::ReadOnly.error("a read-only session cannot accept dialogs");
            return Err(refusal.hint("leave out --read-only or --dialogs accept"));
        }
        if self.saved.sessions.len() < MAX_SESSIONS {
            return Ok(());
        }
        let message = format!("this browser has {MAX_SESSIONS} sessions, which is the limit");
        Err(Reason::TooManySessions.error(message).hint("stop one with `bsk session stop ID`"))
    }

    /// Records a session in the window that was just made for it. `id` must not be among the known ones.
    pub fn open_session(&mut self, now: u64, id: SessionId, window: WindowId, tab: TabId, options: Options) {
        let session = Session {
            id,
            window,
            options,
            created_at: now,
            ending: (!self.settings.connect).then_some(Ending::Disconnected),
            ref_ceiling: 1,
            curtain: None,
            answers: BTreeMap::new(),
            recency: vec![tab],
            tabs: BTreeMap::from([(tab, Held::own(Some(window), None))]),
            last_used: now,
            running: 0,
        };
        self.saved.sessions.insert(id, session);
    }

    /// Admits a command. Until [`Policy::finish`], the session is not idle.
    pub fn begin(&mut self, id: SessionId, class: Class) -> Result<()> {
        self.check_not_helped(id)?;
        let session = self.session_mut(id)?;
        if session.options.read_only && class == Class::Input {
            let message =
                format!("session {id} is read-only: it takes no input, script or upload, and accepts no dialog");
            return Err(Reason::ReadOnly.error(message).hint("start a session without --read-only"));
        }
        session.running += 1;
        Ok(())
    }

    pub fn finish(&mut self, now: u64, id: SessionId) {
        if let Some(session) = self.saved.sessions.get_mut(&id) {
            session.running = session.running.saturating_sub(1);
            session.last_used = now;
        }
    }

    pub fn raise_ref_ceiling(&mut self, id: SessionId, ceiling: u32) {
        if let Some(session) = self.saved.sessions.get_mut(&id) {
            session.ref_ceiling = session.ref_ceiling.max(ceiling);
        }
    }

    /// The person's Stop.
    pub fn abort(&mut self, now: u64, id: SessionId) {
        if self.session(id).is_ok() {
            self.cool_down(now);
        }
        self.end(id, Ending::Aborted);
    }

    /// Withdraws every grant at once. The plan then returns the loans and closes the session's own tabs.
    pub fn end(&mut self, id: SessionId, ending: Ending) {
        let Ok(session) = self.session_mut(id) else { return };
        session.ending = Some(ending);
        session.tabs.values_mut().for_each(Held::let_go);
        self.decide(|request| (request.session == id).then_some(Verdict::Withdrawn));
    }

    pub fn end_all(&mut self, ending: Ending) {
        for id in self.saved.sessions.keys().copied().collect::<Vec<_>>() {
            self.end(id, ending);
        }
    }

    pub(crate) fn expire_sessions(&mut self, now: u64) {
        let idle = self.sessions().filter(|session| session.expiry().is_some_and(|at| at <= now));
        for id in idle.map(|session| session.id).collect::<Vec<_>>() {
            self.end(id, Ending::Expired);
        }
    }

    /// Forgets ended sessions that have no tab left.
    pub(crate) fn bury(&mut self) {
        let ended = &mut self.saved.ended;
        self.saved.sessions.retain(|&id, session| {
            let over = session.ending.filter(|_| session.tabs.is_empty());
            ended.extend(over.map(|ending| (id, ending)));
            over.is_none()
        });
        ended.drain(..ended.len().saturating_sub(MAX_ENDED));
    }
}
