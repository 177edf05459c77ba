//! Time, tasks and chance, and the one way in which a task waits.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    rc::Rc,
    task::{Context, Poll, Waker},
};

use crate::watched::watching;

pub type Task<T = ()> = Pin<Box<dyn Future<Output = T>>>;
pub type Reply<T = ()> = Task<bsk_api::Result<T>>;

/// A deadline that does not come.
pub const NEVER: u64 = u64::MAX;

pub trait Clock {
    /// Milliseconds that only ever go forward. Every deadline is in these.
    fn now(&self) -> u64;
    /// Milliseconds since the Unix epoch, for what is stored or shown.
    fn date(&self) -> u64;
    /// Dropping the task clears its timer.
    fn sleep(&self, ms: u64) -> Task;
    fn spawn(&self, task: Task);
    fn fill_random(&self, bytes: &mut [u8]);
}

/// What all waits have in common.
struct Wait<'a> {
    clock: &'a dyn Clock,
    deadline: u64,
    timer: Option<Task>,
    waiter: Option<Rc<Waker>>,
}

impl<'a> Wait<'a> {
    fn new(clock: &'a dyn Clock, deadline: u64) -> Self {
        Wait { clock, deadline, timer: None, waiter: None }
    }

    /// Says whether it holds, once it does or the deadline has passed.
    fn poll(&mut self, context: &mut Context, holds: &mut dyn FnMut() -> bool) -> Poll<bool> {
        if watching(self.waiter.insert(Rc::new(context.waker().clone())), holds) {
            return Poll::Ready(true);
        }
        // A timer may fire a little before the clock gets there, and is then set again.
        while let Some(left) = (self.deadline != NEVER).then(|| self.deadline.saturating_sub(self.clock.now())) {
            if left == 0 {
                return Poll::Ready(false);
            }
            if self.timer.get_or_insert_with(|| self.clock.sleep(left)).as_mut().poll(context).is_pending() {
                break;
            }
            self.timer = None;
        }
        Poll::Pending
    }
}

impl dyn Clock {
    /// Waits for `work`, unless `condition` gives an answer or the deadline passes first. The condition is evaluated
    /// again whenever a [`crate::Watched`] that it has read is written.
    pub async fn race<T>(
        &self,
        deadline: u64,
        work: impl Future<Output = T>,
        mut condition: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let (mut work, mut wait) = (pin!(work), Wait::new(self, deadline));
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Some(done));
            }
            let mut answer = None;
            let mut has_answer = || {
                answer = condition();
                answer.is_some()
            };
            wait.poll(context, &mut has_answer).map(|_| answer)
        })
        .await
    }

    /// Says whether the condition came to hold in time.
    pub fn until(&self, deadline: u64, mut holds: impl FnMut() -> bool) -> impl Future<Output = bool> {
        let mut wait = Wait::new(self, deadline);
        poll_fn(move |context| wait.poll(context, &mut holds))
    }

    pub async fn within<T>(&self, ms: u64, work: impl Future<Output = T>) -> Option<T> {
        self.race(self.now() + ms, work, || None).await
    }

    pub fn random<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill_random(&mut bytes);
        bytes
    }
}
