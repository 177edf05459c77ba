//! Recording a task that the person does, and replaying it.

use std::path::{Path, PathBuf};

use crate::{
    Files, Local, Render, Result, SessionId, address,
    text::{count, word},
    trace::Trace,
};

params! {
    pub struct Start {
        /// The browser's id or label, when several are connected
        #[arg(long, value_name = "ID-or-LABEL")]
        pub browser: Option<String>,
        /// The page to start on [default: about:blank]
        #[arg(long)]
        pub url: Option<String>,
        /// What the task is; the person is shown this
        #[arg(long)]
        pub purpose: Option<String>,
        /// Where to save the trace [default: trace.json]
        #[serde(default, skip_serializing)]
        #[arg(long, value_name = "FILE")]
        pub output: Option<PathBuf>,
    }

    pub struct Stop {
        /// The browser's id or label, when several are connected
        #[arg(long, value_name = "ID-or-LABEL")]
        pub browser: Option<String>,
    }

    pub struct Replay {
        /// A trace from `record start`
        #[serde(default, skip_serializing)]
        pub file: PathBuf,
        /// Replace the value of the field with this name, or of the step with this id; may be repeated
        #[serde(default, skip_serializing)]
        #[arg(long, value_name = "NAME=VALUE")]
        pub set: Vec<String>,
        /// Have the person give the value of this field, as `fill --secret` does; may be repeated
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[arg(long, value_name = "NAME")]
        pub secret: Vec<String>,
        /// The browser's id or label, when it makes its own session
        #[arg(long, value_name = "ID-or-LABEL")]
        pub browser: Option<String>,
        /// Filled in by `bsk` from the file
        #[arg(skip)]
        pub trace: Option<Trace>,
    }
}

impl Local for Start {
    fn address(&self) -> Option<String> {
        self.browser.as_deref().map(address::browser)
    }

    fn files(&mut self) -> Files<'_> {
        Files::SaveTrace(self.output.as_deref().unwrap_or(Path::new("trace.json")))
    }
}

impl Local for Stop {
    fn address(&self) -> Option<String> {
        self.browser.as_deref().map(address::browser)
    }

    fn files(&mut self) -> Files<'_> {
        Files::NameTrace
    }
}

impl Local for Replay {
    fn address(&self) -> Option<String> {
        self.browser.as_deref().map(address::browser)
    }

    fn load(&mut self, read: fn(&Path) -> Result<String>) -> Result<()> {
        self.trace.insert(Trace::parse(&read(&self.file)?)?).set(&self.set, &self.secret)
    }
}

data! {
    pub struct Recorded {
        /// The file that `record start` writes.
        #[serde(default)]
        pub output: String,
        pub trace: Trace,
        /// It ended before the person pressed Finish.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub unfinished: bool,
        /// Where the trace that was in `output` has been kept, when an unfinished one took its place.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub backup: Option<String>,
    }

    pub struct Replayed {
        pub steps: usize,
        pub final_url: String,
        /// Present when the session was given, and so is still open.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub session_id: Option<SessionId>,
    }
}

impl Render for Recorded {
    fn text(&self, _: &str) -> String {
        format!("recorded {} in {}", count(self.trace.steps.len(), "step"), word(&self.output))
    }

    fn shortfall(&self) -> Option<String> {
        let kept = |backup: &String| {
            format!("the recording was not finished, so the earlier trace is kept as {}", word(backup))
        };
        let empty = || "nothing was recorded, so no earlier trace is replaced".into();
        self.backup.as_ref().map(kept).or(self.trace.steps.is_empty().then(empty))
    }
}

impl Render for Replayed {
    fn text(&self, command: &str) -> String {
        format!("{command} ok steps={} url={}", self.steps, word(&self.final_url))
    }
}
