//! The frames of one call, and the files that travel in them.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
};

use bsk_api::{Reason, Result, capture};
use bsk_driver::Watched;
use bsk_wire::{CHUNK_BYTES, CHUNK_WINDOW, Frame, Header};

use super::Progress;

const MAX_KEPT_BYTES: usize = 64 << 20;

/// The default has no caller, as when the person captures a page.
#[derive(Default)]
pub struct Transfer {
    id: u64,
    /// It says whether the frame was within the size limit.
    caller: Option<Box<dyn Fn(Frame) -> bool>>,
    chunks: Watched<VecDeque<Vec<u8>>>,
    is_receiving: Cell<bool>,
    is_sending: Cell<bool>,
    unacknowledged: Watched<usize>,
    /// What would go to the caller, when there is none.
    pub kept: RefCell<Vec<u8>>,
    pub percent: Watched<u64>,
}

impl Transfer {
    pub fn new(id: u64, caller: impl Fn(Frame) -> bool + 'static) -> Transfer {
        Transfer { id, caller: Some(Box::new(caller)), ..Transfer::default() }
    }

    fn send(&self, header: Header, payload: Vec<u8>) -> bool {
        self.caller.as_ref().is_none_or(|caller| caller(Frame { header, payload }))
    }

    /// Says whether it was within the size limit.
    pub fn reply(&self, json: String) -> bool {
        self.send(Header::Reply { id: self.id }, json.into())
    }

    pub fn tell(&self, json: String) {
        self.send(Header::Progress { id: self.id }, json.into());
    }

    pub fn tell_share(&self, done: u64, total: u64) {
        self.percent.set(done * 100 / total.max(1));
        self.tell(serde_json::to_string(&capture::Progress { done, total, is_rows: false }).unwrap_or_default());
    }

    pub fn tell_rows(&self, done: u64, total: u64) {
        self.tell(serde_json::to_string(&capture::Progress { done, total, is_rows: true }).unwrap_or_default());
    }

    /// Appends to the file that the caller receives, at the pace at which it writes. Gives the size.
    pub async fn send_bytes(&self, progress: &Progress, bytes: &[u8]) -> Result<u64> {
        if self.caller.is_none() {
            if self.kept.borrow().len() + bytes.len() > MAX_KEPT_BYTES {
                return Err(Reason::PageTooLong.error("the picture is over the limit of 64 MiB"));
            }
            self.kept.borrow_mut().extend_from_slice(bytes);
        }
        for chunk in bytes.chunks(CHUNK_BYTES).filter(|_| self.caller.is_some()) {
            progress.check()?;
            progress.until("the caller to take the file", || self.unacknowledged.get() < CHUNK_WINDOW).await?;
            *self.unacknowledged.write() += 1;
            self.is_sending.set(true);
            self.send(Header::Chunk { id: self.id }, chunk.into());
        }
        Ok(bytes.len() as u64)
    }

    /// Whether a file is on its way, in either direction. It cannot be begun again.
    pub fn has_begun(&self) -> bool {
        self.is_receiving.get() || self.is_sending.get()
    }

    pub fn take_ack(&self) {
        self.unacknowledged.set(self.unacknowledged.get().saturating_sub(1));
    }

    /// A caller that sends more than its window is cancelled.
    pub fn take_chunk(&self, progress: &Progress, chunk: Vec<u8>) {
        let has_room = self.chunks.read().len() < CHUNK_WINDOW;
        if has_room { self.chunks.write().push_back(chunk) } else { progress.cancel() }
    }

    /// The next piece of the files that the caller sends.
    pub async fn next_chunk(&self, progress: &Progress) -> Result<Vec<u8>> {
        let acknowledge = || self.send(Header::Ack { id: self.id }, Vec::new());
        // The caller sends a chunk for each acknowledgement, so nothing comes before it is wanted.
        if !self.is_receiving.replace(true) {
            (0..CHUNK_WINDOW).for_each(|_| _ = acknowledge());
        }
        progress.until("the file's bytes", || !self.chunks.read().is_empty()).await?;
        acknowledge();
        Ok(self.chunks.write().pop_front().unwrap_or_default())
    }
}
