//! One command in flight: its deadline, its cancellation, whether it has touched the page, and its files.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use bsk_api::{EffectState, Error, Millis, Reason, Result, SessionId, TabId, capture::Progress};
use bsk_wire::{CHUNK_BYTES, CHUNK_WINDOW, Frame, Header};

use crate::{Engine, mask::Secrets};

const MAX_KEPT_BYTES: usize = 64 << 20;
const CLOSING_MS: u64 = 700;

pub struct Call {
    pub engine: Rc<Engine>,
    id: u64,
    /// The connection that it came by. None for the person's own capture.
    generation: Option<u32>,
    pub scope: Cell<Scope>,
    /// The session that the request names, even for a command that does not run in one.
    pub named_session: Cell<Option<SessionId>>,
    pub effect: Cell<EffectState>,
    cancelled: Cell<bool>,
    chunks: RefCell<VecDeque<Vec<u8>>>,
    is_receiving: Cell<bool>,
    unacknowledged: Cell<usize>,
    /// What would go to the caller, when there is none.
    pub kept: RefCell<Kept>,
    /// See [`Call::secrets`].
    pub own_secrets: RefCell<Option<Rc<RefCell<Secrets>>>>,
}

#[derive(Default)]
pub struct Kept {
    pub bytes: Vec<u8>,
    pub percent: u64,
}

/// What the request said.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scope {
    pub session: Option<SessionId>,
    pub tab: Option<TabId>,
    /// It sends input, files or scripts.
    pub is_input: bool,
    pub timeout_ms: u64,
    pub deadline: u64,
}

impl Call {
    pub fn from_relay(engine: Rc<Engine>, id: u64) -> Call {
        let generation = Some(engine.link.borrow().generation);
        Call {
            engine,
            id,
            generation,
            scope: Cell::default(),
            named_session: Cell::default(),
            effect: Cell::default(),
            cancelled: Cell::new(false),
            chunks: RefCell::default(),
            is_receiving: Cell::new(false),
            unacknowledged: Cell::new(0),
            kept: RefCell::default(),
            own_secrets: RefCell::default(),
        }
    }

    pub fn from_person(engine: Rc<Engine>, tab: TabId, timeout_ms: u64) -> Call {
        let scope =
            Scope { session: None, tab: Some(tab), is_input: false, timeout_ms, deadline: engine.now() + timeout_ms };
        Call { generation: None, scope: Cell::new(scope), ..Call::from_relay(engine, 0) }
    }

    /// The tab that the person asked to capture, if that is what this is.
    pub fn persons_tab(&self) -> Option<TabId> {
        self.scope.get().tab.filter(|_| self.generation.is_none())
    }

    pub fn key(&self) -> u64 {
        u64::from(self.generation.unwrap_or(0)) << 40 | self.id
    }

    pub fn session(&self) -> Result<SessionId> {
        let missing = || Error::invalid("this command needs a session", "pass --session ID, or set BSK_SESSION");
        self.scope.get().session.ok_or_else(missing)
    }

    pub fn deadline(&self) -> u64 {
        self.scope.get().deadline
    }

    pub fn cancel(&self) {
        self.cancelled.set(true);
        self.engine.notify();
    }

    pub fn timed_out(&self, waiting_for: &str) -> Error {
        let message = format!("timed out after {} waiting for {waiting_for}", Millis(self.scope.get().timeout_ms));
        Reason::Timeout.error(message).retry("observe the page, or raise --timeout")
    }

    /// Fails once the caller has given up or the session has ended.
    pub fn check(&self) -> Result<()> {
        if let Some(session) = self.scope.get().session {
            self.engine.policy().session(session)?;
        }
        if self.cancelled.get() {
            return Err(Reason::Interrupted.error("the command was cancelled").retry("run it again when ready"));
        }
        Ok(())
    }

    /// The error for a tab or a window that the browser no longer has. If the session ends with it, that is the news.
    pub async fn lost(&self, error: Error) -> Error {
        self.engine.until(self.engine.now() + CLOSING_MS, || self.check().err()).await.unwrap_or(error)
    }

    pub async fn until<T>(&self, waiting_for: &str, mut check: impl FnMut() -> Option<T>) -> Result<T> {
        let answer = self.engine.until(self.deadline(), || check().map(Ok).or_else(|| self.check().err().map(Err)));
        answer.await.unwrap_or_else(|| Err(self.timed_out(waiting_for)))
    }

    /// Says whether the frame was within the size limit.
    fn send(&self, header: Header, payload: Vec<u8>) -> bool {
        Some(self.engine.link.borrow().generation) != self.generation || self.engine.send(Frame { header, payload })
    }

    pub fn reply(&self, payload: Vec<u8>) -> bool {
        self.send(Header::Reply { id: self.id }, payload)
    }

    pub fn progress(&self, progress: &Progress) {
        self.kept.borrow_mut().percent = progress.done * 100 / progress.total.max(1);
        self.engine.notify();
        self.send(Header::Progress { id: self.id }, serde_json::to_vec(progress).unwrap_or_default());
    }

    /// Appends to the file that the caller receives, at the pace at which it writes.
    pub async fn send_bytes(&self, bytes: &[u8]) -> Result<()> {
        if self.generation.is_none() {
            let kept = &mut self.kept.borrow_mut().bytes;
            if kept.len() + bytes.len() > MAX_KEPT_BYTES {
                return Err(Reason::PageTooLong.error("the picture is over the limit of 64 MiB"));
            }
            kept.extend_from_slice(bytes);
            return Ok(());
        }
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.check()?;
            self.until("the caller to take the file", || (self.unacknowledged.get() < CHUNK_WINDOW).then_some(()))
                .await?;
            self.unacknowledged.update(|count| count + 1);
            self.send(Header::Chunk { id: self.id }, chunk.into());
        }
        Ok(())
    }

    pub fn take_ack(&self) {
        self.unacknowledged.update(|count| count.saturating_sub(1));
        self.engine.notify();
    }

    pub fn take_chunk(&self, chunk: Vec<u8>) {
        if self.chunks.borrow().len() >= CHUNK_WINDOW {
            return self.cancel();
        }
        self.chunks.borrow_mut().push_back(chunk);
        self.engine.notify();
    }

    /// The next piece of the files that the caller sends.
    pub async fn next_chunk(&self) -> Result<Vec<u8>> {
        // The caller sends a chunk for each acknowledgement, so nothing comes before it is wanted.
        if !self.is_receiving.replace(true) {
            (0..CHUNK_WINDOW).for_each(|_| _ = self.send(Header::Ack { id: self.id }, Vec::new()));
        }
        let chunk = self.until("the file's bytes", || self.chunks.borrow_mut().pop_front()).await?;
        self.send(Header::Ack { id: self.id }, Vec::new());
        Ok(chunk)
    }
}
