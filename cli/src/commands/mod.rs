//! The command line, and the commands that `bsk` carries out itself. The others come from the catalog in `core/api`.

mod batch;
mod browser;
mod daemon;
mod doctor;
mod install_skill;
mod logs;
mod pair;
mod parse;
mod setup;
mod status;
mod update;
pub mod usage;

use bsk_api::{Error, Millis, Result};
use serde_json::json;

pub use self::parse::parse;
use crate::{
    client::{self, CATALOG, Client, Row},
    install::extension,
    mcp,
    output::{Output, Printer},
    platform::{Home, VERSION},
};

pub enum Invocation {
    Local(LocalCommand),
    InBrowser(client::Command),
}

#[derive(clap::Subcommand)]
pub enum LocalCommand {
    /// Run several commands in one process, and stop at the first failure
    Batch(batch::Options),
    /// Wait for a fixed time
    WaitMs {
        /// Such as 500ms or 2s
        duration: Millis,
    },
    /// Install the skill, load the extension and read a first page
    Setup(setup::Options),
    /// Check every link from here to the browser, and say how to mend a broken one
    Doctor,
    /// Teach an agent harness to use bsk
    InstallSkill(install_skill::Options),
    /// Replace this program with the latest release
    Update(update::Options),
    /// Print a code that pairs a remote browser or a store build of the extension
    Pair(pair::Options),
    /// Serve the browser commands as MCP tools, on standard input and output
    Mcp(mcp::Options),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Show the daemon, its browsers and their sessions
    Status,
    /// List the connected browsers
    Browsers,
    /// Start or close a browser with a profile of its own
    #[command(subcommand)]
    Browser(browser::Command),
    /// Unpack the extension for your own browser
    #[command(subcommand)]
    Extension(ExtensionCommand),
    /// Start or stop the daemon; it also starts by itself
    #[command(subcommand)]
    Daemon(daemon::Command),
    /// Show the daemon's log
    Logs(logs::Options),
    /// Print the JSON Schema of the browser commands
    Schema {
        /// Only this command
        command: Vec<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum ExtensionCommand {
    /// Unpack or refresh the extension, and print the folder to choose under "Load unpacked"
    Path,
}

impl Invocation {
    /// Whether another `bsk` has started this one, to outlive it.
    pub fn is_background_process(&self) -> bool {
        use LocalCommand::{Browser, Daemon};
        matches!(self, Invocation::Local(Daemon(daemon::Command::Serve(_)) | Browser(browser::Command::Supervise(_))))
    }

    pub async fn run(self, printer: Printer) -> Result<Output> {
        use LocalCommand::*;
        let client = || Home::find().map(|home| Client::new(home, printer));
        match self {
            Invocation::InBrowser(command) => client()?.run(command).await,
            Invocation::Local(command) => match command {
                Batch(options) => batch::run(client()?, options).await,
                WaitMs { duration } => client::pause(duration).await,
                Setup(options) => setup::run(client()?, options).await,
                Doctor => Ok(doctor::run(client()).await),
                InstallSkill(options) => install_skill::run(options),
                Update(options) => update::run(options).await,
                Pair(options) => pair::run(client()?, options).await,
                Mcp(options) => mcp::serve(Home::find()?, options).await.map(|()| Output::default()),
                Completions { shell } => Ok(parse::completions(shell)),
                Status => status::status(client()?).await,
                Browsers => status::browsers(client()?).await,
                Browser(command) => browser::run(client()?, command).await,
                Extension(ExtensionCommand::Path) => extension_path(&Home::find()?),
                Daemon(command) => daemon::run(&Home::find()?, command, printer).await,
                Logs(options) => logs::run(&Home::find()?, options, printer).await,
                Schema { command } => schema(&command.join(" ")),
            },
        }
    }
}

fn extension_path(home: &Home) -> Result<Output> {
    let folder = extension::unpack(home)?.display().to_string();
    Ok(Output::new(json!({ "path": folder, "version": VERSION }), folder))
}

fn schema(path: &str) -> Result<Output> {
    let schema = match Row::find(path) {
        Some(row) => (row.schema)(),
        None if path.is_empty() => {
            let commands: Vec<_> = CATALOG.iter().map(|row| (row.schema)()).collect();
            json!({ "protocol_version": bsk_wire::PROTOCOL, "commands": commands })
        }
        None => return Err(Error::invalid(format!("{path:?} is not a browser command"), "see `bsk --help`")),
    };
    Ok(Output::new(&schema, format!("{schema:#}")))
}
