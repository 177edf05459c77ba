//! What goes to stdout and stderr, and the exit code.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use bsk_api::{EffectState, Error, Reason, Result, text::printable};
use clap::error::ErrorKind;
use serde::Serialize;

#[derive(Default)]
pub struct Output {
    pub json: String,
    pub text: String,
    /// Why the command, which exits with 0 by contract, did not do its job.
    pub shortfall: Option<String>,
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
    pub fn new(json: &impl Serialize, text: impl Into<String>) -> Output {
        Output { json: serde_json::to_string(json).unwrap_or_default(), text: text.into(), ..Output::default() }
    }
}

/// A reader that has gone is no error. A script's value stays exact in a pipe, but must not steer a terminal.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { printable(text) } else { text.into() };
    check_written(writeln!(stdout, "{text}").and_then(|()| stdout.flush()))
}

fn check_written(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(crate::files::failed("write", "standard output")),
    }
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

impl Printer {
    pub fn warn(&self, warning: &str) {
        if !self.quiet {
            complain(&format!("warning: {warning}"));
        }
    }

    pub fn detail(&self, detail: impl FnOnce() -> String) {
        if self.verbosity > 0 {
            complain(&detail());
        }
    }

    pub fn finish(&self, result: Result<Output>) -> ExitCode {
        let error = match result {
            Ok(output) => {
                let body = if self.json { &output.json } else { &output.text };
                let printed = if body.is_empty() { Ok(()) } else { print(body) };
                output.shortfall.iter().for_each(|shortfall| self.warn(shortfall));
                let Err(error) = printed else { return ExitCode::from(output.exit_code) };
                return Printer::default().finish(Err(error.effect(output.effect)));
            }
            Err(error) => error,
        };
        if !self.json || print(&serde_json::to_string(&error).unwrap_or_default()).is_err() {
            complain(&error.text());
        }
        ExitCode::from(error.exit_code())
    }
}

pub fn usage_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let paragraph = |start: &str| {
        text.split("\n\n").map(str::trim).find_map(|part| part.strip_prefix(start)).map(bsk_api::text::squash)
    };
    let usage = paragraph("Usage:").unwrap_or_default();
    let command: Vec<_> =
        usage.split(' ').skip(1).take_while(|word| word.starts_with(char::is_alphabetic)).chain(["--help"]).collect();
    let hint = paragraph("tip:").map(|tip| format!("{tip}; ")).unwrap_or_default()
        + &format!("see `bsk {}`", command.join(" "));
    Reason::Usage.error(paragraph("error:").unwrap_or("a command is missing".into())).hint(hint)
}

/// Help and the version are no errors.
pub fn usage(error: &clap::Error, json: bool) -> ExitCode {
    let is_bare = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand && !json;
    if error.use_stderr() && !is_bare {
        return Printer { json, ..Printer::default() }.finish(Err(usage_error(error)));
    }
    let printed = check_written(error.print());
    Printer::default().finish(printed.map(|()| Output { exit_code: u8::from(is_bare), ..Output::default() }))
}
