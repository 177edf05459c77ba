//! The command line: the catalog's commands, and those that need no browser.

use std::ffi::OsString;

use bsk_api::{Millis, Route, SessionId, Spec, TabId};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand, value_parser};

use crate::{
    batch, browser, daemon, extension, logs, mcp,
    output::Printer,
    pair, setup, skill,
    table::{ROWS, Row},
    update,
};

const GROUPS: [(&str, &str); 5] = [
    ("record", "Record a task that the person does, for replay"),
    ("session", "Start, list and stop sessions"),
    ("tab", "List, open, select, close, borrow and return tabs"),
    ("window", "Change the Agent Window"),
    ("dialog", "Answer a page's confirm, prompt or leave-page dialog"),
];

#[derive(Subcommand)]
pub enum Local {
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
    InstallSkill(skill::Options),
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
    Extension(extension::Command),
    /// Start or stop the relay; it also starts by itself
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

pub enum Invocation {
    Local(Local),
    Remote(&'static Row, ArgMatches),
}

impl Local {
    /// Whether this is a background process that another `bsk` has started.
    pub fn is_detached(&self) -> bool {
        matches!(self, Local::Daemon(daemon::Command::Serve(_)) | Local::Browser(browser::Command::Keep(_)))
    }
}

pub fn session_arg() -> Arg {
    Arg::new("session")
        .long("session")
        .value_name("ID")
        .value_parser(value_parser!(SessionId))
        .help("The session [default: $BSK_SESSION]")
}

pub fn leaf(name: &'static str, row: &Row) -> Command {
    let Spec { route, timeout, summary, examples, path, .. } = row.spec;
    let examples = examples.iter().fold("Examples:".to_string(), |all, example| format!("{all}\n  bsk {example}"));
    let command = (row.augment)(Command::new(name)).about(summary).after_help(examples);
    let tab = Arg::new("tab_id")
        .long("tab-id")
        .value_name("N")
        .value_parser(value_parser!(TabId))
        .help("The tab [default: the session's current one]");
    let timeout = Arg::new("timeout")
        .long("timeout")
        .value_name("DURATION")
        .value_parser(value_parser!(Millis))
        .help(format!("[default: {timeout}]"));
    // All take all three, so that a caller can pass them without knowing which command uses which.
    let takes_session =
        !matches!(route, Route::Browser | Route::EveryBrowser) || matches!(path, "session stop" | "activity");
    command.args([session_arg().hide(!takes_session), tab.hide(!matches!(route, Route::Tab | Route::Dialog)), timeout])
}

/// Building every command would take as long as running one, so only those that `is_named` get their flags.
fn command(is_named: impl Fn(&str) -> bool) -> Command {
    let global = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).global(true).action(ArgAction::SetTrue).help(help).display_order(900)
    };
    let mut root = Command::new("bsk")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help("Start with: bsk open URL")
        .arg_required_else_help(true)
        .subcommand_required(true)
        .arg(global("json", "Print the result or the error as JSON"))
        .arg(global("quiet", "Print no warnings and no progress"))
        .arg(global("verbose", "Say more on stderr; may be repeated").short('v').action(ArgAction::Count));
    for row in ROWS {
        let build = |name| if is_named(name) { leaf(name, row) } else { Command::new(name).about(row.spec.summary) };
        root = match row.spec.path.split_once(' ') {
            None => root.subcommand(build(row.spec.path)),
            Some((group, name)) if root.find_subcommand(group).is_some() => {
                root.mut_subcommand(group, |group| group.subcommand(build(name)))
            }
            Some((group, name)) => {
                let about = GROUPS.iter().find(|(own, _)| *own == group).map_or("", |(_, about)| about);
                root.subcommand(Command::new(group).about(about).subcommand_required(true).subcommand(build(name)))
            }
        };
    }
    Local::augment_subcommands(root)
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(|_| true), "bsk", &mut script);
    String::from_utf8_lossy(&script).into()
}

pub fn parse(arguments: &[OsString]) -> Result<(Printer, Invocation), clap::Error> {
    let matches = command(|name| arguments.iter().any(|word| word == name)).try_get_matches_from(arguments)?;
    let printer = Printer {
        json: matches.get_flag("json"),
        quiet: matches.get_flag("quiet"),
        verbosity: matches.get_count("verbose"),
    };
    let (mut path, mut leaf) = (Vec::new(), &matches);
    while let Some((name, inner)) = leaf.subcommand() {
        path.push(name);
        leaf = inner;
    }
    let invocation = match ROWS.iter().find(|row| row.spec.path == path.join(" ")) {
        Some(row) => Invocation::Remote(row, leaf.clone()),
        None => Invocation::Local(Local::from_arg_matches(&matches)?),
    };
    Ok((printer, invocation))
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use super::*;

    fn check(line: &str) {
        let words: Vec<OsString> =
            shlex::split(line).unwrap_or_else(|| panic!("{line}")).into_iter().map(Into::into).collect();
        if let Some(error) = parse(&words).err().filter(clap::Error::use_stderr) {
            panic!("{line}\n{error}");
        }
    }

    #[test]
    fn the_flags_are_consistent_and_every_example_parses() {
        command(|_| true).debug_assert();
        ROWS.iter().flat_map(|row| row.spec.examples).for_each(|example| check(&format!("bsk {example}")));
    }

    #[test]
    fn every_command_line_in_the_docs_parses() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let files =
            ["", "docs", "skill", "dsh-plugin"].into_iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
        let pages = files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        let text: String = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
        let lines: Vec<_> =
            text.split("```sh").skip(1).flat_map(|block| block.split("```").next().unwrap().lines()).collect();
        let commands: Vec<_> =
            lines.iter().filter_map(|line| line.trim().split(" | ").find(|part| part.starts_with("bsk "))).collect();
        assert!(commands.len() > 20);
        commands.into_iter().for_each(check);
    }
}
