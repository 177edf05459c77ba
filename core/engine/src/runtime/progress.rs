//! One command's deadline, its cancellation, whether it has touched the page, and what it has waited for.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    rc::Rc,
};

use bsk_api::{Code, EffectState, Error, Millis, Reason, Result, SessionId, Wait};
use bsk_driver::Watched;

use super::{
    Runtime,
    timings::{self, Grace},
};

const MAX_WAITS: usize = 12;

/// A handle on a command's progress. Copies differ only in how much of its time they may use.
#[derive(Clone)]
pub struct Progress {
    pub runtime: Rc<Runtime>,
    shared: Rc<Shared>,
    /// In place of the command's deadline.
    limit: Option<u64>,
    /// Why the limit is later than that.
    overtime: Option<&'static str>,
}

#[derive(Default)]
struct Shared {
    session: Cell<Option<SessionId>>,
    timeout_ms: Cell<u64>,
    deadline: Cell<u64>,
    patience: Cell<Option<u64>>,
    is_cancelled: Watched<bool>,
    failure: Watched<Option<Error>>,
    is_renewed: Cell<bool>,
    effect: Cell<EffectState>,
    waits: RefCell<Vec<Wait>>,
    is_waiting: Cell<bool>,
}

/// Its lifetime goes into the wait log.
pub struct Waiting {
    progress: Progress,
    what: String,
    since: u64,
}

impl Progress {
    pub fn new(runtime: Rc<Runtime>) -> Progress {
        Progress { runtime, shared: Rc::default(), limit: None, overtime: None }
    }

    /// Starts the clock. It starts again only for a replay's next step, and after the person has answered or
    /// ended a pause.
    pub fn start(&self, timeout_ms: u64) {
        self.shared.timeout_ms.set(timeout_ms);
        self.shared.deadline.set(self.now() + timeout_ms);
    }

    /// Starts the clock again from outside the command.
    pub fn renew(&self) {
        self.start(self.timeout_ms());
        self.shared.is_renewed.set(true);
    }

    /// Says whether that has happened since this was last asked.
    pub fn take_renewal(&self) -> bool {
        self.shared.is_renewed.take()
    }

    pub fn is_same(&self, other: &Progress) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }

    pub fn session(&self) -> Result<SessionId> {
        let missing = || Error::invalid("this command needs a session", "pass --session ID, or set BSK_SESSION");
        self.shared.session.get().ok_or_else(missing)
    }

    pub fn set_session(&self, session: Option<SessionId>) {
        self.shared.session.set(session);
    }

    pub fn now(&self) -> u64 {
        self.runtime.now()
    }

    pub fn timeout_ms(&self) -> u64 {
        self.shared.timeout_ms.get()
    }

    /// After how long a wait for a page at rest ends, if that is before the deadline.
    pub fn patience(&self) -> Option<u64> {
        self.shared.patience.get()
    }

    pub fn set_patience(&self, ms: Option<u64>) {
        self.shared.patience.set(ms);
    }

    pub fn deadline(&self) -> u64 {
        self.limit.unwrap_or(self.shared.deadline.get())
    }

    pub fn left(&self) -> u64 {
        self.deadline().saturating_sub(self.now())
    }

    pub fn at_most(&self, ms: u64) -> Progress {
        Progress { limit: Some(self.deadline().min(self.now() + ms)), ..self.clone() }
    }

    /// For what must be finished once it is begun.
    pub fn at_least(&self, grace: Grace) -> Progress {
        match self.left() < grace.ms {
            true => Progress { limit: Some(self.now() + grace.ms), overtime: Some(grace.to), ..self.clone() },
            false => self.clone(),
        }
    }

    pub fn effect(&self) -> EffectState {
        self.shared.effect.get()
    }

    /// Gives the earlier one.
    pub fn set_effect(&self, effect: EffectState) -> EffectState {
        self.shared.effect.replace(effect)
    }

    /// Cancelling is cooperative, since a dropped future would leave a key held.
    pub fn cancel(&self) {
        self.shared.is_cancelled.set(true);
    }

    /// Ends the command's waits with an error. The first one counts.
    pub fn fail(&self, error: Error) {
        self.shared.failure.write().get_or_insert(error);
    }

    pub fn failure(&self) -> Option<Error> {
        self.shared.failure.get()
    }

    /// Fails once the caller has given up, the session has ended or the guard has refused a request of the command's.
    pub fn check(&self) -> Result<()> {
        if let Some(session) = self.shared.session.get() {
            self.runtime.policy().session(session)?;
        }
        match self.shared.is_cancelled.get() {
            true => Err(Reason::Interrupted.error("the command was cancelled").retry("run it again when ready")),
            false => self.failure().map_or(Ok(()), Err),
        }
    }

    /// Logs the time until the result is dropped. Time inside another wait belongs to that one.
    pub fn waiting(&self, what: &str) -> Option<Waiting> {
        let is_outermost = !self.shared.is_waiting.replace(true);
        is_outermost.then(|| Waiting { progress: self.clone(), what: what.into(), since: self.now() })
    }

    /// Fails at the deadline, or when [`Progress::check`] does.
    pub async fn until(&self, what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
        let _waiting = self.waiting(what);
        let outcome = || if holds() { Some(Ok(())) } else { self.check().err().map(Err) };
        self.runtime.clock.race(self.deadline(), pending(), outcome).await.unwrap_or_else(|| Err(self.timed_out(what)))
    }

    /// The error for a tab or a window that the browser no longer has. If the session ends with it, that is the news.
    pub async fn lost(&self, error: Error) -> Error {
        self.runtime.wait(timings::CLOSING, || self.check().is_err()).await;
        self.check().err().unwrap_or(error)
    }

    pub fn timed_out(&self, what: &str) -> Error {
        let message = format!("timed out after {} waiting for {what}", Millis(self.timeout_ms()));
        Reason::Timeout.error(message).retry("observe the page, or raise --timeout")
    }

    pub fn waits(&self) -> Vec<Wait> {
        self.shared.waits.borrow().clone()
    }

    /// Adds what only the end of the command knows: its effect, and where its time went if it ran out.
    pub fn complete(&self, mut error: Error) -> Error {
        if error.effect_state() == EffectState::None {
            error = error.effect(self.effect());
        }
        let has_run_out = error.code() == Code::Timeout || self.left() == 0;
        if has_run_out && !self.waits().is_empty() { error.with("waited", self.waits()) } else { error }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let (shared, now, what) = (&self.progress.shared, self.progress.now(), &self.what);
        let late = self.progress.overtime.map(|to| format!("{what} (past the timeout, to {to})"));
        let split = if late.is_some() { shared.deadline.get().clamp(self.since, now) } else { now };
        let waits = &mut *shared.waits.borrow_mut();
        for (what, ms) in [(what.clone(), split - self.since), (late.unwrap_or_default(), now - split)] {
            let what = if waits.len() < MAX_WAITS || waits.iter().any(|wait| wait.what == what) {
                what
            } else {
                "the rest".into()
            };
            match waits.iter_mut().find(|wait| wait.what == what) {
                Some(wait) => wait.ms += ms,
                None => waits.extend((ms > 0).then_some(Wait { what, ms })),
            }
        }
        shared.is_waiting.set(false);
    }
}
