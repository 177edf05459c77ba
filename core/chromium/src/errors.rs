//! Chrome says why it refuses only in words. Every one of them that we act on is in this file.

use bsk_api::{Error, Reason, text};
use bsk_driver::{BoxKind, Cause, LoadError, no_tab, page_changed, refused, warning_page};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    /// The answer to any call from a worker that Chrome is stopping. It says nothing about what was asked.
    WorkerStopping,
    NoTab,
    NoWindow,
    AlreadyAttached,
    NotAttached,
    /// One frame of another extension bars the debugger from the whole tab.
    ForeignFrame,
    /// The tab shows a warning of Chrome's, or else a policy has turned the developer tools off.
    Unattachable,
    Policy,
    DocumentGone,
    ScriptTerminated,
    UnknownMethod,
    UnknownTimezone,
    UnknownLocale,
    /// A time zone or a locale holds for a whole process, which another tab may share.
    OverrideTaken,
}

/// The first that matches counts.
const SIGNS: [(&str, Refusal); 21] = [
    ("No SW", Refusal::WorkerStopping),
    ("No tab with", Refusal::NoTab),
    ("No window with", Refusal::NoWindow),
    ("already attached", Refusal::AlreadyAttached),
    ("Debugger is not attached", Refusal::NotAttached),
    ("different extension", Refusal::ForeignFrame),
    ("Cannot attach to this target", Refusal::Unattachable),
    ("restricted by policy", Refusal::Policy),
    ("context with specified id", Refusal::DocumentGone),
    ("uniqueContextId not found", Refusal::DocumentGone),
    ("context was destroyed", Refusal::DocumentGone),
    ("navigated or closed", Refusal::DocumentGone),
    ("Detached while handling", Refusal::DocumentGone),
    ("not attached", Refusal::DocumentGone),
    ("Not attached", Refusal::DocumentGone),
    ("Session with given id not found", Refusal::DocumentGone),
    ("was terminated", Refusal::ScriptTerminated),
    ("wasn't found", Refusal::UnknownMethod),
    ("Invalid timezone", Refusal::UnknownTimezone),
    ("Invalid locale", Refusal::UnknownLocale),
    ("override is already in effect", Refusal::OverrideTaken),
];

impl Refusal {
    pub fn of(words: &str) -> Option<Refusal> {
        let refusal = SIGNS.iter().find(|(sign, _)| words.contains(sign))?;
        (refusal.1 != Refusal::WorkerStopping || refusal.0 == words).then_some(refusal.1)
    }

    pub fn in_answer<T>(answer: &Result<T, String>) -> Option<Refusal> {
        Refusal::of(answer.as_ref().err()?)
    }
}

/// The error for a call of the extension API. The person may close a tab or a window at any moment.
pub fn from_api(api: &str, words: &str) -> Error {
    match (Refusal::of(words), id_in(words)) {
        (Some(Refusal::NoTab), Some(tab)) => no_tab(tab),
        (Some(Refusal::NoWindow), Some(window)) => {
            Reason::WindowNotFound.error(format!("window {window} was closed")).hint("see `bsk tab list`")
        }
        _ => refused(api, words),
    }
}

/// The error for a DevTools command.
pub fn from_devtools(method: &str, words: &str) -> Error {
    #[derive(Deserialize)]
    struct Detail {
        message: String,
    }
    match Refusal::of(words) {
        Some(Refusal::NoTab) => from_api(method, words),
        Some(Refusal::DocumentGone | Refusal::NotAttached) => page_changed(),
        Some(Refusal::ScriptTerminated) => Reason::Timeout.error("the script ran out of time"),
        Some(Refusal::UnknownMethod) => Reason::BrowserTooOld
            .error(format!("this browser is too old for that: it lacks {method}"))
            .hint("tell the person, who can update it; a picture is taken with `bsk screenshot`"),
        Some(Refusal::UnknownTimezone) => {
            Error::invalid("there is no such time zone", "give one such as Asia/Tokyo or UTC")
        }
        Some(Refusal::UnknownLocale) => Error::invalid("there is no such locale", "give one such as de-DE"),
        Some(Refusal::OverrideTaken) => Error::invalid(
            "another tab of this site poses with its own time zone or locale, and they share that",
            "run `bsk emulate --off` in that tab",
        ),
        Some(Refusal::Unattachable) => warning_page(),
        Some(Refusal::Policy) => barred_by_policy(words),
        Some(Refusal::ForeignFrame) => Reason::ForeignFrame
            .error("a frame of another extension bars the debugger from this page")
            .retry("observe the page, then try again"),
        _ => refused(method, &serde_json::from_str(words).map_or(words.into(), |Detail { message }| message)),
    }
}

pub fn barred_by_policy(words: &str) -> Error {
    let message = format!("a policy of this browser's administrator bars the debugger ({})", text::quote(words));
    Reason::DebuggerBarred.error(message).hint(
        "no page will work here; tell the person, who finds the policy at chrome://policy and can ask their administrator",
    )
}

fn id_in(words: &str) -> Option<i64> {
    words.trim_end_matches('.').rsplit(' ').next()?.parse().ok()
}

pub fn load_error(text: String) -> LoadError {
    let cause = match text.as_str() {
        "net::ERR_ABORTED" => Cause::Aborted,
        "net::ERR_BLOCKED_BY_CLIENT" => Cause::Blocked,
        "net::ERR_CACHE_MISS" => Cause::NotCached,
        "net::ERR_INVALID_AUTH_CREDENTIALS" => Cause::Box(BoxKind::SignIn),
        other if other.starts_with("net::ERR_CERT") => Cause::Box(BoxKind::Warning),
        _ => Cause::Other,
    };
    LoadError { cause, text }
}
