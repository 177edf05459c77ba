//! `bsk`: parses a command, has the relay carry it to the extension, and prints the result. It decides nothing.

mod args;
mod batch;
mod browser;
mod client;
mod daemon;
mod detach;
mod doctor;
mod extension;
mod files;
#[cfg(test)]
mod generated;
mod home;
mod input;
mod logs;
mod mcp;
mod output;
mod pair;
mod remote;
mod setup;
mod skill;
mod status;
mod table;
mod tools;
mod update;

use std::{env, process::ExitCode, time::Duration};

use bsk_api::{Millis, Result};
use serde_json::json;

use crate::{
    args::{Invocation, Local},
    client::Client,
    home::Home,
    output::{Output, Printer},
};

fn main() -> ExitCode {
    #[cfg(windows)]
    {
        detach::keep_pipes_to_itself();
        let _ = env::current_exe().and_then(|program| update::swap::take_staged(&program));
    }
    let arguments: Vec<_> = env::args_os().collect();
    let parsed = args::parse(&arguments);
    let (printer, invocation) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) => {
            return output::usage(
                &usage,
                arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json"),
            );
        }
    };
    if matches!(&invocation, Invocation::Local(local) if local.is_detached()) {
        detach::leave_caller();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(files::failed("start", "the runtime")).and_then(|runtime| {
        let result = runtime.block_on(run(invocation, &printer));
        // A read of standard input may still be waiting.
        runtime.shutdown_background();
        result
    });
    printer.finish(result)
}

async fn run(invocation: Invocation, printer: &Printer) -> Result<Output> {
    let local = match invocation {
        Invocation::Remote(row, matches) => {
            return remote::run(&mut Client::new(Home::find()?), printer, row, &matches, None).await;
        }
        Invocation::Local(local) => local,
    };
    match local {
        Local::Daemon(command) => daemon::run(&Home::find()?, command, printer).await,
        Local::Setup(options) => setup::run(&mut Client::new(Home::find()?), printer, options).await,
        Local::Doctor => doctor::run().await,
        Local::InstallSkill(options) => skill::install(options),
        Local::Update(options) => update::run(options).await,
        Local::Pair(options) => pair::run(Home::find()?, options).await,
        Local::Mcp(options) => mcp::run(Home::find()?, options).await,
        Local::Completions { shell } => {
            let script = args::completions(shell);
            Ok(Output::new(&json!({ "script": script }), script))
        }
        Local::Status => status::status(&mut Client::new(Home::find()?)).await,
        Local::Browsers => status::browsers(&mut Client::new(Home::find()?)).await,
        Local::Logs(options) => logs::show(&Home::find()?, options, printer).await,
        Local::Extension(extension::Command::Path) => extension::path(&Home::find()?),
        Local::Browser(command) => browser::run(Home::find()?, command).await,
        Local::Batch(options) => batch::run(&mut Client::new(Home::find()?), printer, options).await,
        Local::WaitMs { duration } => wait(duration).await,
        Local::Schema { command } => table::schema(&command.join(" ")),
    }
}

async fn wait(duration: Millis) -> Result<Output> {
    client::interruptible(tokio::time::sleep(Duration::from_millis(duration.0))).await?;
    Ok(Output::new(&json!({ "waited_ms": duration.0 }), format!("waited {duration}")))
}
