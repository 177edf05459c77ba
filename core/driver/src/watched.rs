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
