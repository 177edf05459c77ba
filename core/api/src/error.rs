use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Code, Reason};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const LOOK_FIRST: &str = "it may have worked, so see what it did with `bsk observe` before your next step";

impl Reason {
    pub fn error(self, message: impl Into<String>) -> Error {
        let (code, message, hint) = (self.code(), message.into(), String::new());
        let data = Data { reason: self.to_string(), effect_state: EffectState::None, more: Map::new() };
        Error(Box::new(Body { code, message, hint, exit_code: code.exit_code(), data, invites_repeat: false }))
    }
}

/// Whether a failed command touched the page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EffectState {
    #[default]
    None,
    Committed,
    Unknown,
}

/// One thing that a command waited for, and how long in all. An error has these under `data.waited`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    #[serde(rename = "for")]
    pub what: String,
    pub ms: u64,
}

impl Wait {
    pub fn line(waits: &[Wait]) -> String {
        let parts = waits.iter().map(|wait| format!("{}ms for {}", wait.ms, crate::text::printable(&wait.what)));
        format!("waited: {}", Vec::from_iter(parts).join("; "))
    }
}

/// What has happened to a session between two commands. It comes as a progress frame, and JSON has it under `notices`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub notice: String,
}

/// Boxed, since nearly every function returns one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Body>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Body {
    code: Code,
    message: String,
    hint: String,
    exit_code: u8,
    data: Data,
    #[serde(skip)]
    invites_repeat: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Data {
    reason: String,
    effect_state: EffectState,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Error {
    /// A value that the caller gave and that cannot be used.
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Error {
        Reason::BadArgument.error(message).hint(hint)
    }

    /// Sets the next step.
    pub fn hint(mut self, hint: impl Into<String>) -> Error {
        (self.0.hint, self.0.invites_repeat) = (hint.into(), false);
        self
    }

    /// Sets a next step that repeats the command. It is withdrawn if the command turns out to have touched the page.
    pub fn retry(mut self, hint: impl Into<String>) -> Error {
        (self.0.hint, self.0.invites_repeat) = (hint.into(), true);
        let state = self.effect_state();
        self.effect(state)
    }

    pub fn effect(mut self, state: EffectState) -> Error {
        self.0.data.effect_state = state;
        if self.0.invites_repeat && state != EffectState::None { self.hint(LOOK_FIRST) } else { self }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Error {
        self.0.data.more.insert(key.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Reports the reason under another code than its usual one.
    pub fn under(mut self, code: Code) -> Error {
        (self.0.code, self.0.exit_code) = (code, code.exit_code());
        self
    }

    pub fn reword(mut self, message: impl FnOnce(&str) -> String) -> Error {
        self.0.message = message(&self.0.message);
        self
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn exit_code(&self) -> u8 {
        self.0.exit_code
    }

    pub fn reason(&self) -> Reason {
        self.reason_text().parse().unwrap_or(Reason::Unknown)
    }

    /// The reason as it was sent, which a later version's may be known by.
    pub fn reason_text(&self) -> &str {
        &self.0.data.reason
    }

    pub fn effect_state(&self) -> EffectState {
        self.0.data.effect_state
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn detail(&self, key: &str) -> Option<&Value> {
        self.0.data.more.get(key)
    }

    pub fn next_step(&self) -> &str {
        &self.0.hint
    }

    /// The form for a terminal.
    pub fn text(&self) -> String {
        let touched = match self.effect_state() {
            EffectState::None => "",
            EffectState::Committed => "\neffect: the page was touched",
            EffectState::Unknown => "\neffect: unknown; observe before you repeat this",
        };
        let hint = if self.0.hint.is_empty() { String::new() } else { format!("\nhint: {}", self.0.hint) };
        let waited = self.detail("waited").and_then(|waits| Vec::deserialize(waits).ok());
        let waited = waited.map(|waits| format!("\n{}", Wait::line(&waits))).unwrap_or_default();
        let notices = self.detail("notices").and_then(|all| Vec::<String>::deserialize(all).ok()).unwrap_or_default();
        let notices = String::from_iter(notices.iter().map(|notice| format!("\nnote: {notice}")));
        format!("error: {}{touched}{waited}{notices}{hint}", self.0.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_is_advised_only_while_the_page_is_untouched() {
        let error = || Reason::Interrupted.error("cancelled");
        assert_eq!(error().retry("again").effect(EffectState::None).next_step(), "again");
        for state in [EffectState::Committed, EffectState::Unknown] {
            assert_eq!(error().retry("again").effect(state).next_step(), LOOK_FIRST);
            assert_eq!(error().effect(state).retry("again").next_step(), LOOK_FIRST);
            assert_eq!(error().retry("again").hint("other").effect(state).next_step(), "other");
        }
    }
}
