//! Virtual time. When no task can go on, the clock jumps to the next timer.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    mem,
};

use bsk_driver::{Clock, Task};
use futures_channel::oneshot;
use futures_executor::{LocalPool, LocalSpawner};
use futures_util::task::LocalSpawnExt;

const START: u64 = 1 << 32;

type Timers = BTreeMap<(u64, u64), Box<dyn FnOnce()>>;

pub struct VirtualClock {
    now: Cell<u64>,
    /// The date minus the time. A test may move it, as a person or a time server does.
    pub date_offset: Cell<u64>,
    pub dice: RefCell<fastrand::Rng>,
    /// The longest that a reply may take beyond its usual millisecond.
    pub jitter: Cell<u64>,
    timers: RefCell<Timers>,
    last_timer: Cell<u64>,
    pool: RefCell<LocalPool>,
    spawner: RefCell<LocalSpawner>,
}

/// Messages that keep their order, however long each takes.
#[derive(Default)]
pub struct Lane(Cell<u64>);

impl VirtualClock {
    pub fn new(seed: u64) -> VirtualClock {
        let (pool, dice) = (LocalPool::new(), fastrand::Rng::with_seed(seed).into());
        let ((jitter, timers, last_timer), date_offset) = (Default::default(), 1_790_000_000_000.into());
        let spawner = pool.spawner().into();
        VirtualClock { now: START.into(), date_offset, dice, jitter, timers, last_timer, spawner, pool: pool.into() }
    }

    pub fn after(&self, ms: u64, work: impl FnOnce() + 'static) {
        self.last_timer.update(|last| last + 1);
        self.timers.borrow_mut().insert((self.now() + ms, self.last_timer.get()), Box::new(work));
    }

    pub fn post(&self, Lane(last): &Lane, work: impl FnOnce() + 'static) {
        last.set(last.get().max(self.now() + 1 + self.dice.borrow_mut().u64(..=self.jitter.get())));
        self.after(last.get() - self.now(), work);
    }

    /// Says whether it came to hold within `ms`.
    pub fn run_until(&self, ms: u64, holds: impl Fn() -> bool) -> bool {
        let end = self.now() + ms;
        loop {
            self.pool.borrow_mut().run_until_stalled();
            if holds() {
                return true;
            }
            let next = self
                .timers
                .borrow_mut()
                .first_entry()
                .filter(|next| next.key().0 <= end)
                .map(|next| next.remove_entry());
            let Some(((at, _), work)) = next else { break };
            self.now.set(at);
            work();
        }
        self.now.set(end);
        false
    }

    /// As when a worker is stopped, no task gets to clean up.
    pub fn stop_tasks(&self) {
        mem::forget(self.pool.take());
        self.spawner.replace(self.pool.borrow().spawner());
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> u64 {
        self.now.get()
    }

    fn date(&self) -> u64 {
        self.now() + self.date_offset.get()
    }

    fn sleep(&self, ms: u64) -> Task {
        let (fire, fired) = oneshot::channel::<()>();
        self.after(ms, || drop(fire));
        Box::pin(async { _ = fired.await })
    }

    fn spawn(&self, task: Task) {
        self.spawner.borrow().spawn_local(task).unwrap();
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        self.dice.borrow_mut().fill(bytes);
    }
}
