//! Keeping typed values out of the activity log. A control may be named after one, as a new item of a list is.

use std::collections::VecDeque;

use bsk_api::text;
use serde::{Deserialize, Serialize};

const MAX_VALUES: usize = 200;
const KNOWN_CHARS: usize = 24;

/// The starts of the latest values that an agent has typed, in lower case.
#[derive(Default, Serialize, Deserialize)]
pub struct Typed(VecDeque<String>);

/// One character for each, so that places in it are places in the text.
fn folded(words: &str) -> Vec<char> {
    words.chars().map(|each| each.to_lowercase().next().unwrap_or(each)).collect()
}

impl Typed {
    /// Says whether it was new. A single character is in every name, and gives nothing away.
    pub fn remember(&mut self, value: &str) -> bool {
        let start = String::from_iter(value.trim_start().chars().take(4 * KNOWN_CHARS));
        let start = String::from_iter(folded(&text::squash(&start)).into_iter().take(KNOWN_CHARS));
        let is_new = start.chars().nth(1).is_some() && !self.0.contains(&start);
        self.0.extend(is_new.then_some(start));
        self.0.drain(..self.0.len().saturating_sub(MAX_VALUES));
        is_new
    }

    pub fn leave_out_of(&self, name: &str) -> String {
        let letters = folded(name);
        let mut is_typed = vec![false; letters.len()];
        for value in self.0.iter().map(|value| Vec::from_iter(value.chars())) {
            for at in (0..letters.len()).filter(|at| letters[*at..].starts_with(&value)) {
                // Of a long value only the start is known, so all that follows may belong to it.
                let end = if value.len() == KNOWN_CHARS { letters.len() } else { at + value.len() };
                is_typed[at..end].fill(true);
            }
        }
        let shown = |(at, letter): (usize, char)| match is_typed[at] {
            false => Some(letter),
            true => (at == 0 || !is_typed[at - 1]).then_some('…'),
        };
        name.chars().enumerate().filter_map(shown).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_what_was_typed_in_any_case_and_all_of_a_long_value() {
        let mut typed = Typed::default();
        for value in ["hiv  Ärzte", "a", "", "Dear Ada, the results have come, and they are bad"] {
            typed.remember(value);
        }
        assert_eq!(typed.leave_out_of("Search HIV ÄRZTE again"), "Search … again");
        assert_eq!(typed.leave_out_of("Open Dear Ada, the results have come, and"), "Open …");
    }
}
