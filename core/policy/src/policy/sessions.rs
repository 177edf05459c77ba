//! A session's life: its start, its use and its end.

use std::collections::BTreeMap;

use bsk_api::{Class, Reason, Result, SessionId, TabId, WindowId, session::DialogPolicy};

use super::Policy;
use crate::{Ending, Idled, Milestone, Options, Pause, Scope, Session, Verdict, tabs::Held};

const MAX_SESSIONS: usize = 32;
/// How many ended sessions are remembered, so that their agents can be told why.
const MAX_ENDED: usize = 64;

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

    pub fn name_of(&self, id: SessionId) -> Option<String> {
        self.saved.sessions.get(&id)?.options.name.clone()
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
        if self.settings.guarded && (options.scope.is_none() || options.reason.is_none()) {
            let message = "the person has turned guarded mode on, so a session must state its purpose and its sites";
            let hint = "start it with `bsk open URL --reason WHY --sites a.com,b.com`, and --write for those that it must change";
            return Err(Reason::ScopeRequired.error(message).hint(hint));
        }
        if self.saved.sessions.len() < MAX_SESSIONS {
            return Ok(());
        }
        let message = format!("this browser has {MAX_SESSIONS} sessions, which is the limit");
        Err(Reason::TooManySessions.error(message).hint("stop one with `bsk session stop ID`"))
    }

    /// Records a session in the window that was just made for it. `id` must not be among the known ones.
    ///
    /// In guarded mode its scope is empty until [`Policy::ask_for_scope`] has been answered.
    pub fn open_session(&mut self, now: u64, id: SessionId, window: WindowId, tab: TabId, mut options: Options) {
        if self.settings.guarded {
            options.scope = Some(Scope::default());
        }
        let session = Session {
            id,
            window,
            options,
            created_at: now,
            ending: (!self.settings.connect).then_some(Ending::Disconnected),
            ref_ceiling: 1,
            front_blank: None,
            answers: BTreeMap::new(),
            allowed_changes: Default::default(),
            recency: vec![tab],
            tabs: BTreeMap::from([(tab, Held::own(Some(window), None))]),
            idled: None,
            pause: None,
            resumed: None,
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
    ///
    /// The person may be working in the tabs of a session that they have paused, so those are left to them.
    pub fn end(&mut self, id: SessionId, ending: Ending) {
        let Ok(session) = self.session_mut(id) else { return };
        let is_left_open = match ending {
            Ending::Aborted => session.pause.is_some_and(Pause::is_hands_on),
            _ => session.may_hold_persons_work(),
        };
        (session.pause, session.resumed) = (None, None);
        if is_left_open {
            let blank = session.front_blank;
            session.tabs.retain(|tab, held| held.loan().is_some() || held.is_closing() || Some(*tab) == blank);
        }
        session.ending = Some(ending);
        session.tabs.values_mut().for_each(Held::let_go);
        self.decide(|request| (request.session == id).then_some(Verdict::Withdrawn));
        self.note(id, Milestone::Ended(ending));
    }

    pub fn end_all(&mut self, ending: Ending) {
        for id in self.saved.sessions.keys().copied().collect::<Vec<_>>() {
            self.end(id, ending);
        }
        self.end_offers(Milestone::OfferWithdrawn, |_, _| true);
    }

    /// Gives what the session gave up, if it was idle.
    pub fn wake(&mut self, id: SessionId) -> Option<Idled> {
        self.session_mut(id).ok()?.idled.take()
    }

    /// The machine has slept for so long, and no agent could have sent a command meanwhile.
    pub fn discount_sleep(&mut self, now: u64, ms: u64) {
        self.saved.sessions.values_mut().for_each(|session| session.last_used = now.min(session.last_used + ms));
    }

    pub(crate) fn expire_sessions(&mut self, now: u64) {
        let due = self.sessions().filter(|session| session.expiry().is_some_and(|at| at <= now));
        for id in Vec::from_iter(due.map(|session| session.id)) {
            match self.session_mut(id) {
                Ok(session) if session.options.kept_ms.is_some() && !session.is_idle() => {
                    session.go_idle();
                    self.note(id, Milestone::Idled);
                }
                _ => self.end(id, Ending::Expired),
            }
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
