//! Telling the person's presses from the agent's. Both are trusted input, so whatever was not sent is the person's.

use std::collections::VecDeque;

use bsk_driver::{Input, Mouse, NEVER, Press};

use crate::runtime::timings;

const MAX_EXPECTED: usize = 64;

/// What has been sent and not seen yet, each with the time until which it may come.
#[derive(Default)]
pub struct Presses(VecDeque<(Press, u64)>);

impl Presses {
    pub fn expect(&mut self, events: &[Input]) {
        let press = |event: &Input| match event {
            Input::Mouse(Mouse::Press(..), ..) => Some(Press::Button),
            Input::KeyDown(stroke) => Some(Press::Key(stroke.code.clone())),
            _ => None,
        };
        self.0.extend(events.iter().filter_map(press).map(|press| (press, NEVER)));
        self.0.drain(..self.0.len().saturating_sub(MAX_EXPECTED));
    }

    /// The page has taken all input so far. Some of it makes no event, such as a key in a list of the browser's.
    pub fn acknowledge(&mut self, now: u64) {
        self.0.iter_mut().for_each(|(_, until)| *until = (*until).min(now + timings::PRESS_REPORT));
    }

    pub fn is_persons(&mut self, now: u64, seen: &Press) -> bool {
        self.0.retain(|(_, until)| now < *until);
        self.0.iter().position(|(press, _)| press == seen).and_then(|index| self.0.remove(index)).is_none()
    }
}
