//! State that tasks wait on. A wait is woken by a change to what its condition has read, and by nothing else.

use std::{
    cell::{Ref, RefCell, RefMut},
    rc::{Rc, Weak},
    task::Waker,
};

thread_local! {
    /// The wait whose condition is being evaluated.
    static WAITER: RefCell<Weak<Waker>> = const { RefCell::new(Weak::new()) };
}

/// A `RefCell` that wakes the waits which have read it when it is written.
#[derive(Default)]
pub struct Watched<T> {
    value: RefCell<T>,
    waiters: RefCell<Vec<Weak<Waker>>>,
}

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        Watched { value: RefCell::new(value), waiters: RefCell::default() }
    }

    pub fn read(&self) -> Ref<'_, T> {
        let waiter = WAITER.with_borrow(Weak::clone);
        if waiter.strong_count() > 0 {
            let mut waiters = self.waiters.borrow_mut();
            waiters.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&waiter));
            waiters.push(waiter);
        }
        self.value.borrow()
    }

    pub fn write(&self) -> RefMut<'_, T> {
        debug_assert!(WAITER.with_borrow(Weak::strong_count) == 0, "conditions that write would wake each other");
        self.waiters.take().iter().filter_map(Weak::upgrade).for_each(|waiter| waiter.wake_by_ref());
        self.value.borrow_mut()
    }

    pub fn set(&self, value: T) {
        *self.write() = value;
    }

    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.read().clone()
    }
}

/// Evaluates a condition. For as long as `waiter` lives, it is woken when something that was read here is written.
pub(crate) fn watching<T>(waiter: &Rc<Waker>, condition: impl FnOnce() -> T) -> T {
    let outer = WAITER.replace(Rc::downgrade(waiter));
    let answer = condition();
    WAITER.set(outer);
    answer
}

#[cfg(test)]
mod tests {
    use std::{
        sync::{
            Arc,
            atomic::{AtomicUsize, Ordering::Relaxed},
        },
        task::Wake,
    };

    use super::*;

    struct Counter(AtomicUsize);

    impl Wake for Counter {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    #[test]
    fn a_wait_is_woken_once_by_what_it_has_read_and_only_while_it_lasts() {
        let (read, unread, wakes) = (Watched::new(0), Watched::new(0), Arc::new(Counter(0.into())));
        let waiter = Rc::new(Waker::from(wakes.clone()));
        watching(&waiter, || read.get() + read.get());
        unread.set(1);
        assert_eq!(wakes.0.load(Relaxed), 0);
        read.set(1);
        assert_eq!(wakes.0.load(Relaxed), 1);
        watching(&waiter, || read.get());
        drop(waiter);
        read.set(2);
        assert_eq!(wakes.0.load(Relaxed), 1);
    }
}
