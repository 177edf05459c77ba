//! A command line that cannot be parsed, as an error like any other.

use std::{ffi::OsString, process::ExitCode};

use bsk_api::{Error, Reason, text::squash};
use clap::error::ErrorKind;
use itertools::Itertools;

use crate::output::{Output, Printer, check_written};

pub fn error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let paragraph = |start| text.split("\n\n").find_map(|part| part.trim().strip_prefix(start)).map(squash);
    let usage = paragraph("Usage:").unwrap_or_default();
    let command = usage.split(' ').skip(1).take_while(|word| word.starts_with(char::is_alphabetic));
    let tip = paragraph("tip:").map(|tip| format!("{tip}; ")).unwrap_or_default();
    let message = paragraph("error:").unwrap_or("a command is missing".into());
    Reason::Usage.error(message).hint(format!("{tip}see `bsk {}`", command.chain(["--help"]).join(" ")))
}

/// Help and the version are no errors.
pub fn report(usage: &clap::Error, arguments: &[OsString]) -> ExitCode {
    let json = arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let is_bare = usage.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand && !json;
    if usage.use_stderr() && !is_bare {
        return Printer { json, ..Printer::default() }.finish(Err(error(usage)));
    }
    let printed = check_written(usage.print());
    Printer::default().finish(printed.map(|()| Output { exit_code: u8::from(is_bare), ..Output::default() }))
}
