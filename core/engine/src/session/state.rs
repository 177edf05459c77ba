//! What each session keeps in the worker's memory.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use bsk_api::{Result, SessionId, TabId, help::Helped};
use bsk_dom::mask::Secrets;
use bsk_driver::{
    Area, Watched,
    probe::{Clipboard, FieldReport},
};

use futures_util::lock::Mutex;

use super::{guard::Guard, typed::Typed};
use crate::runtime::{Progress, Runtime};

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
    pub typed: RefCell<Typed>,
    pub guard: Watched<Guard>,
    /// Held while the person is asked about a change.
    pub confirming: Mutex<()>,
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

    pub fn remember_typed(&self, session: SessionId, value: &str) {
        if self.get(session).typed.borrow_mut().remember(value) {
            self.save_typed();
        }
    }

    pub fn forget_ended(&self) {
        let is_over = |id: &_, _: &mut _| self.runtime.policy().sessions().all(|session| session.id != *id);
        if self.all.borrow_mut().extract_if(is_over).count() > 0 {
            self.save_secrets();
            self.save_typed();
        }
    }

    fn save_typed(&self) {
        let all = self.all.borrow();
        let typed: HashMap<_, _> = all.iter().map(|(id, state)| (id, &state.typed)).collect();
        drop(self.runtime.store(Area::Memory, "typed", &typed));
    }

    /// They outlast the worker, as what was typed does, and are never on disk.
    fn save_secrets(&self) {
        let all = self.all.borrow();
        let secrets: HashMap<_, _> = all.iter().map(|(id, state)| (id, &state.secrets)).collect();
        drop(self.runtime.store(Area::Memory, "secrets", &secrets));
    }
}
