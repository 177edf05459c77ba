//! What the caller's side must know of a result.

use serde_json::{Value, json};

use crate::Error;

/// How a result tells what the page has come to.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shows {
    /// By all that has changed since the agent last saw it.
    Changes,
    /// By the part that was asked for, which may lack a message that an earlier step brought.
    Part,
}

/// The text form of a result.
pub trait Render {
    fn text(&self, command: &str) -> String;

    const SHOWS: Option<Shows> = None;

    /// The text for a step of a batch, if that is shorter.
    fn brief(&self, _command: &str) -> Option<String> {
        None
    }

    /// Set when the command exits with 0 by contract but did not do its job. It goes to stderr.
    fn shortfall(&self) -> Option<String> {
        None
    }

    /// What is worth knowing of a result whose text must stay pure data. It goes to stderr.
    fn remark(&self) -> Option<String> {
        None
    }

    /// The shortfall as an error, where later commands must not build on it. It stops a batch.
    fn failure(&self) -> Option<Error> {
        None
    }

    /// The result of a command that goes to every browser, when there is none. Each browser's lists are appended to it.
    fn empty() -> Value
    where
        Self: Sized,
    {
        json!([])
    }
}
