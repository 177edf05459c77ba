//! `daemon start`, `restart` and `stop`.

use bsk_api::{Error, Result};
use bsk_wire::DaemonStatus;
use serde_json::json;

use crate::{
    daemon::{self, Connection, Options},
    output::{Output, Printer},
    platform::Home,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon, unless it is running
    Start(Options),
    /// Stop the daemon and start it again; sessions are kept
    Restart(Options),
    /// Stop the daemon; sessions are kept
    Stop,
    /// The background process itself
    #[command(hide = true)]
    Serve(Options),
}

pub async fn run(home: &Home, command: Command, printer: Printer) -> Result<Output> {
    if let Command::Restart(_) = command {
        daemon::stop(home).await?;
    }
    match command {
        Command::Start(options) | Command::Restart(options) if !options.foreground => {
            start(home, options, printer).await
        }
        Command::Start(options) | Command::Restart(options) | Command::Serve(options) => {
            daemon::serve(home, options, printer).await.map(|()| Output::default())
        }
        Command::Stop => {
            let stopped = daemon::stop(home).await?;
            let text = if stopped { "daemon stopped" } else { "no daemon was running" };
            Ok(Output::new(json!({ "stopped": stopped }), text))
        }
    }
}

async fn start(home: &Home, options: Options, printer: Printer) -> Result<Output> {
    let was_running = Connection::open(home).await?.is_some();
    if was_running && options.listen.is_some() {
        return Err(Error::invalid("the daemon is already running", "run `bsk daemon restart` with these flags"));
    }
    let mut daemon = daemon::connect_or_start(home, &options.flags(printer.verbosity)).await?;
    let DaemonStatus { pid, port, .. } = daemon.status(0).await?;
    if let Some(wanted) = options.port.filter(|&wanted| wanted != 0 && wanted != port) {
        let message = format!("the daemon is already running on port {port}");
        return Err(Error::invalid(message, format!("run `bsk daemon restart --port {wanted}`")));
    }
    let text = format!("daemon {}, pid {pid}, port {port}", if was_running { "already running" } else { "started" });
    Ok(Output::new(json!({ "started": !was_running, "pid": pid, "ws_port": port }), text))
}
