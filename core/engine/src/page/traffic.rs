//! Which of a page's changes the agent has caused, and which the page sends by itself.
//!
//! This decides only whether the person is asked and the agent's command fails. A change that is put down to the page is
//! stopped all the same.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use bsk_policy::Outgoing;

use crate::runtime::timings;

const MAX_KNOWN: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// Input to this document.
    Input,
    /// The loading of the document that the running command has led to.
    Arrival,
    Page,
}

#[derive(Default)]
pub struct Traffic {
    /// When the present document last got the agent's input.
    input_at: Option<u64>,
    /// The kinds of change that it has sent by itself: what the latest carried, and how often in a row.
    own: HashMap<String, (u64, u32)>,
    /// The requests that the page has announced and that have not been judged yet, and those that have.
    announced: VecDeque<String>,
    judged: VecDeque<String>,
    pub judgements: u64,
    /// The engine is fetching a file at an address of the agent's, which may redirect anywhere.
    pub is_fetching: bool,
    /// The address of the stopped request that was last sent again.
    pub retried: Option<String>,
    /// The address of the page that opened the tab, and so made that request.
    pub opener: String,
}

/// A heartbeat differs from the last only in its clock, its counters and its ids.
fn digest(request: &Outgoing) -> u64 {
    let words = request.body.as_deref().unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '-');
    let steady = Vec::from_iter(words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())));
    BuildHasherDefault::<DefaultHasher>::default().hash_one(steady)
}

fn push(latest: &mut VecDeque<String>, id: &str) {
    latest.push_back(id.into());
    latest.drain(..latest.len().saturating_sub(MAX_KNOWN));
}

impl Traffic {
    pub fn on_input(&mut self, now: u64) {
        self.input_at = Some(now);
    }

    pub fn leave_document(&mut self) {
        (self.input_at, self.own, self.announced) = Default::default();
    }

    /// The page's word of a request and the browser's come in either order.
    pub fn on_announced(&mut self, id: &str) {
        if !self.judged.iter().any(|own| own == id) {
            push(&mut self.announced, id);
        }
    }

    pub fn on_ended(&mut self, id: &str) {
        self.announced.retain(|own| own != id);
    }

    pub fn on_judged(&mut self, id: &str) {
        self.on_ended(id);
        push(&mut self.judged, id);
        self.judgements += 1;
    }

    pub fn expects_request(&self) -> bool {
        !self.announced.is_empty()
    }

    pub fn stop_expecting(&mut self) {
        self.announced.clear();
    }

    /// `is_recent` says that a command is at work in the page or has just been, and `is_led` that a running command
    /// answers for the documents that it leads to.
    pub fn cause_of(&mut self, now: u64, request: &Outgoing, is_recent: bool, is_led: bool) -> Cause {
        let (kind, digest) = (request.kind(), digest(request));
        let (latest, repeats) = self.own.get(&kind).copied().unwrap_or_default();
        let is_habit = match self.input_at {
            Some(at) if now < at + timings::DIRECT_REQUEST => latest == digest && repeats >= 2,
            // A PUT stores the same thing anew, such as a layout. A POST with other words may do anything.
            _ => repeats >= 1 && (latest == digest || request.method == "PUT"),
        };
        match self.input_at {
            _ if is_habit => {}
            Some(_) if is_recent => return Cause::Input,
            None if is_led => return Cause::Arrival,
            _ => {}
        }
        if self.own.len() < MAX_KNOWN || repeats > 0 {
            self.own.insert(kind, (digest, if latest == digest { repeats.saturating_add(1) } else { 1 }));
        }
        Cause::Page
    }
}
