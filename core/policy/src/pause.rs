//! The person's pause of a session, and what the agent is owed after it.

use serde::{Deserialize, Serialize};

/// How a pause began. A later cause takes the place of an earlier one in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    /// They are pointing at something in one of its tabs. This pause ends with that.
    Pointing,
    Button,
    /// They have pressed a key or a mouse button in one of its tabs.
    Input,
    TakeOver,
}

/// A pause that has ended, until the agent has heard of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resumed {
    pub pause: Pause,
    pub notes: Vec<String>,
}

impl Pause {
    /// Whether the session's tabs may hold work of the person's.
    pub fn is_hands_on(self) -> bool {
        self >= Pause::Input
    }

    /// What the agent is told that the person has done.
    pub fn deed(self) -> &'static str {
        match self {
            Pause::Pointing => "paused the session to point at something",
            Pause::Button => "paused the session",
            Pause::Input => "paused the session by using its tab",
            Pause::TakeOver => "taken over the session",
        }
    }
}
