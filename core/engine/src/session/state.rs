//! What each session keeps in the worker's memory.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use bsk_api::{Result, SessionId, TabId, help::Helped, text};
use bsk_dom::mask::Secrets;
use bsk_driver::{
    Area, Watched,
    probe::{Clipboard, FieldReport},
};

use crate::runtime::{Progress, Runtime};

const MAX_TYPED: usize = 200;
const TYPED_CHARS: usize = 24;

pub struct States {
    runtime: Rc<Runtime>,
    all: RefCell<HashMap<SessionId, Rc<State>>>,
}

#[derive(Default)]
pub struct State {
    /// The commands that wait their turn, the running one first.
    pub queue: Watched<VecDeque<u64>>,
    pub last_turn: Cell<u64>,
    pub last_ref: Rc<Cell<u32>>,
    pub clipboard: RefCell<Clipboard>,
    pub secrets: RefCell<Secrets>,
    pub help: Watched<Option<Help>>,
    /// The starts of the latest values that the agent has typed.
    typed: RefCell<VecDeque<String>>,
}

impl State {
    pub fn remember_typed(&self, value: &str) {
        let (typed, start) =
            (&mut *self.typed.borrow_mut(), text::squash(value).chars().take(TYPED_CHARS).collect::<String>());
        typed.extend(start.chars().nth(1).map(|_| start.clone()));
        typed.drain(..typed.len().saturating_sub(MAX_TYPED));
    }

    /// A control may be named after what was typed, as a new item of a list is.
    pub fn without_typed(&self, name: &str) -> String {
        let blank = |name: String, value: &String| match name.find(value) {
            // Of a long value only the start is known, so all that follows may belong to it.
            Some(at) if value.chars().count() == TYPED_CHARS => format!("{}…", &name[..at]),
            _ => name.replace(value, "…"),
        };
        self.typed.borrow().iter().rev().fold(name.into(), blank)
    }
}

/// A request for help, until the agent has heard how it ended. It outlasts the commands that wait for it.
pub struct Help {
    pub prompt: String,
    pub tab: TabId,
    /// Cancelling this withdraws it.
    pub progress: Progress,
    pub ended: Option<Result<Helped>>,
}

impl States {
    pub fn new(runtime: Rc<Runtime>) -> States {
        States { runtime, all: RefCell::default() }
    }

    pub fn get(&self, session: SessionId) -> Rc<State> {
        self.all.borrow_mut().entry(session).or_default().clone()
    }

    pub fn find(&self, session: SessionId) -> Option<Rc<State>> {
        self.all.borrow().get(&session).cloned()
    }

    pub fn learn_secrets(&self, session: SessionId, fields: &[FieldReport]) {
        let state = self.get(session);
        if fields.iter().filter(|(clues, name, value)| state.secrets.borrow_mut().learn(clues, name, value)).count() > 0
        {
            self.save_secrets();
        }
    }

    pub fn forget_ended(&self) {
        let is_over = |id: &_, _: &mut _| self.runtime.policy().sessions().all(|session| session.id != *id);
        if self.all.borrow_mut().extract_if(is_over).count() > 0 {
            self.save_secrets();
        }
    }

    /// They outlast the worker, and are never on disk.
    fn save_secrets(&self) {
        let all = self.all.borrow();
        let secrets: HashMap<_, _> = all.iter().map(|(id, state)| (id, &state.secrets)).collect();
        drop(self.runtime.store(Area::Memory, "secrets", &secrets));
    }
}
