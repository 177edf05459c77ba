//! The person pauses a session, and only they resume it.

use bsk_api::{Reason, Result, SessionId, TabId};

use super::Policy;
use crate::{Milestone, Pause, Resumed, Session};

/// How many notes wait for an agent that does not come back.
const MAX_NOTES: usize = 10;

impl Policy {
    pub fn pause(&mut self, id: SessionId, pause: Pause) {
        let Ok(session) = self.session_mut(id) else { return };
        if session.pause < Some(pause) {
            session.pause = Some(pause);
            self.note(id, Milestone::Paused(pause));
        }
    }

    /// The person has pressed a key or a mouse button in a tab. Says whether that has paused a running session.
    pub fn tab_touched(&mut self, tab: TabId) -> bool {
        self.attend(tab);
        let is_expected = self.is_helped(tab) || self.pointing == Some(tab);
        let holder = self.holder(tab).filter(|_| self.controls(tab) && !is_expected);
        let Some((id, before)) = holder.map(|session| (session.id, session.pause)) else { return false };
        self.pause(id, Pause::Input);
        before.is_none() && self.check_not_paused(id).is_err()
    }

    pub fn resume(&mut self, now: u64, id: SessionId, note: String) {
        let Ok(session) = self.session_mut(id) else { return };
        let Some(pause) = session.pause.take() else { return };
        let resumed = session.resumed.get_or_insert(Resumed { pause, notes: Vec::new() });
        resumed.pause = resumed.pause.max(pause);
        resumed.notes.extend((!note.is_empty()).then_some(note));
        resumed.notes.drain(..resumed.notes.len().saturating_sub(MAX_NOTES));
        session.last_used = now;
        if pause != Pause::Pointing {
            self.note(id, Milestone::Resumed);
        }
    }

    /// Gives the pause that the agent has not heard of, once.
    pub fn take_resumed(&mut self, id: SessionId) -> Option<Resumed> {
        self.session_mut(id).ok()?.resumed.take()
    }

    pub fn check_not_paused(&self, id: SessionId) -> Result<()> {
        let Some(pause) = self.session(id).ok().and_then(Session::pause) else { return Ok(()) };
        let refusal = Reason::InterruptedByUser.error(format!("the person has {}", pause.deed()));
        Err(refusal.hint("run `bsk observe`, which waits until they resume it; do not start another session"))
    }

    /// Whether the person is at work in this tab's session, by the agent's wish or by their own.
    pub fn is_with_person(&self, tab: TabId) -> bool {
        self.is_helped(tab) || self.holder(tab).is_some_and(|session| session.pause().is_some())
    }

    /// Whether a new window may take the keyboard from the person.
    pub fn may_take_focus(&self) -> bool {
        !self.settings.keep_in_background
    }
}
