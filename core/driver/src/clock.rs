//! Time, tasks and chance, and the one way in which a task waits.

use std::{
    future::{pending, poll_fn},
    pin::{Pin, pin},
    rc::Rc,
    task::Poll,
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

impl dyn Clock {
    /// Waits for `work`, unless `condition` gives an answer or the deadline passes first. The condition is evaluated
    /// again whenever a [`crate::Watched`] that it has read is written.
    pub async fn race<T>(
        &self,
        deadline: u64,
        work: impl Future<Output = T>,
        mut condition: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let (mut work, mut timer, mut waiter) = (pin!(work), None::<Task>, None);
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Some(done));
            }
            if let Some(answer) = watching(waiter.insert(Rc::new(context.waker().clone())), &mut condition) {
                return Poll::Ready(Some(answer));
            }
            // A timer may fire a little before the clock gets there, and is then set again.
            while let Some(left) = (deadline != NEVER).then(|| deadline.saturating_sub(self.now())) {
                if left == 0 {
                    return Poll::Ready(None);
                }
                if timer.get_or_insert_with(|| self.sleep(left)).as_mut().poll(context).is_pending() {
                    break;
                }
                timer = None;
            }
            Poll::Pending
        })
        .await
    }

    /// Says whether the condition came to hold in time.
    pub async fn until(&self, deadline: u64, mut holds: impl FnMut() -> bool) -> bool {
        self.race(deadline, pending(), || holds().then_some(())).await.is_some()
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
