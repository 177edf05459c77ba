//! The latest entries of a log, numbered from one.

use std::collections::VecDeque;

pub const MAX_ENTRIES: usize = 1000;

pub struct Log<T> {
    entries: VecDeque<(u64, T)>,
    pub last: u64,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Log { entries: VecDeque::new(), last: 0 }
    }
}

impl<T> Log<T> {
    pub fn push(&mut self, entry: impl FnOnce(u64) -> T) {
        self.last += 1;
        self.entries.push_back((self.last, entry(self.last)));
        if self.entries.len() > MAX_ENTRIES {
            self.entries.pop_front();
        }
    }

    pub fn after(&self, sequence: u64) -> impl Iterator<Item = &(u64, T)> {
        self.entries.iter().filter(move |(own, _)| *own > sequence)
    }
}
