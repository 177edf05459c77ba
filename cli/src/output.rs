//! What goes to stdout and stderr, and the exit code.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use bsk_api::{EffectState, Error, Reason, Result, text::printable};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::platform::failed;

#[derive(Default)]
pub struct Output {
    pub json: String,
    pub text: String,
    /// The text for a step of a batch, if that is shorter.
    pub brief: Option<String>,
    /// Why the command, which exits with 0 by contract, did not do its job.
    pub shortfall: Option<String>,
    /// For stderr, beside a text that must stay pure data.
    pub remark: Option<String>,
    /// What has happened to the session since its last command. It goes to stderr.
    pub notices: Vec<String>,
    /// The shortfall as an error, if it stops a batch.
    pub failure: Option<Error>,
    /// For a report that is printed whole although a part of it failed.
    pub exit_code: u8,
    /// What the command did to the page, for the error if this cannot be printed.
    pub effect: EffectState,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Printer {
    pub json: bool,
    pub quiet: bool,
    pub verbosity: u8,
}

impl Output {
    pub fn new(json: impl Serialize, text: impl Into<String>) -> Output {
        Output { json: serde_json::to_string(&json).unwrap_or_default(), text: text.into(), ..Output::default() }
    }

    /// A JSON array, and a line for each of its items.
    pub fn list(items: impl Iterator<Item = (Value, String)>, when_empty: &str) -> Output {
        let (items, texts): (Vec<_>, Vec<_>) = items.unzip();
        Output::new(items, if texts.is_empty() { when_empty.into() } else { texts.join("\n") })
    }

    /// What would go to stderr, for a reader who has none.
    pub fn aside(&self) -> Option<String> {
        let remark = self.remark.clone().filter(|_| self.shortfall.is_none());
        remark.into_iter().chain(self.warnings()).reduce(|all, line| all + "\n" + &line)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.shortfall.iter().map(|why| format!("warning: {why}")).chain(self.notes())
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.notices.iter().map(|notice| format!("note: {notice}"))
    }

    pub fn with_notices(mut self, notices: Vec<String>) -> Output {
        if !notices.is_empty()
            && let Some(fields) = self.json.strip_suffix('}')
        {
            let comma = if fields == "{" { "" } else { "," };
            self.json = format!(r#"{fields}{comma}"notices":{}}}"#, Value::from(&notices[..]));
        }
        Output { notices, ..self }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.json).map_err(unreadable)
    }
}

pub fn unreadable(error: serde_json::Error) -> Error {
    let message = format!("the extension's reply cannot be read: {error}");
    Reason::BadReply.error(message).hint("compare the versions in `bsk status`")
}

/// A reader that has gone is no error. A script's value stays exact in a pipe, but must not steer a terminal.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { printable(text) } else { text.into() };
    check_written(writeln!(stdout, "{text}").and_then(|()| stdout.flush()))
}

pub fn check_written(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(failed("write", "standard output")),
    }
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn print_to_stderr(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

impl Printer {
    pub const QUIET: Printer = Printer { json: false, quiet: true, verbosity: 0 };

    pub fn warn(&self, warning: &str) {
        if !self.quiet {
            print_to_stderr(&format!("warning: {warning}"));
        }
    }

    pub fn remark_on(&self, output: &Output) {
        output.shortfall.iter().for_each(|shortfall| self.warn(shortfall));
        // A notice is told only once and may be the person's own words, so `--quiet` does not drop it.
        let remarks = output.remark.clone().filter(|_| !self.quiet).into_iter().chain(output.notes());
        remarks.filter(|_| !self.json).for_each(|remark| print_to_stderr(&remark));
    }

    /// Writes a line for `-v`.
    pub fn verbose(&self, detail: impl FnOnce() -> String) {
        if self.verbosity > 0 {
            print_to_stderr(&detail());
        }
    }

    pub fn finish(&self, result: Result<Output>) -> ExitCode {
        let error = match result {
            Ok(output) => {
                let body = if self.json { &output.json } else { &output.text };
                let printed = if body.is_empty() { Ok(()) } else { print(body) };
                self.remark_on(&output);
                let Err(error) = printed else { return ExitCode::from(output.exit_code) };
                return Printer::default().finish(Err(error.effect(output.effect)));
            }
            Err(error) => error,
        };
        if !self.json || print(&serde_json::to_string(&error).unwrap_or_default()).is_err() {
            print_to_stderr(&error.text());
        }
        ExitCode::from(error.exit_code())
    }
}
