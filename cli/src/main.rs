//! `bsk`: parses a command, has the daemon carry it to the extension, and prints the result. It decides nothing.
//!
//! Each module uses only those after it: `commands`, `mcp`, `launcher`, `client`, `daemon`, `install`, `output`,
//! `platform`.

mod client;
mod commands;
mod daemon;
#[cfg(test)]
mod generated;
mod install;
mod launcher;
mod mcp;
mod output;
mod platform;

use std::{env, process::ExitCode};

use crate::platform::{background, failed};

fn main() -> ExitCode {
    #[cfg(windows)]
    {
        background::stop_handing_down_pipes();
        let _ = env::current_exe().and_then(|program| install::swap::take_staged(&program));
    }
    let arguments: Vec<_> = env::args_os().collect();
    let (printer, invocation) = match commands::parse(&arguments) {
        Ok(parsed) => parsed,
        Err(usage) => return commands::usage::report(&usage, &arguments),
    };
    if invocation.is_background_process() {
        background::leave_caller();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(failed("start", "the runtime")).and_then(|runtime| {
        let result = runtime.block_on(invocation.run(printer));
        // A read of standard input may still be waiting.
        runtime.shutdown_background();
        result
    });
    printer.finish(result)
}
