//! Parsing a command line: the catalog's commands, and the local ones.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command, FromArgMatches, Subcommand, error::ErrorKind};

use super::{Invocation, LocalCommand};
use crate::{
    client::{CATALOG, Row},
    output::{Output, Printer},
};

const GROUPS: [(&str, &str); 8] = [
    ("record", "Record a task that the person does, for replay"),
    ("session", "Start, list and stop sessions"),
    ("tab", "List, open, select, close, borrow and return tabs"),
    ("window", "Change the Agent Window"),
    ("dialog", "Answer a page's confirm, prompt or leave-page dialog"),
    ("route", "Answer, block or delay a session's requests"),
    ("video", "Record the session's tab as an MP4"),
    ("page-tool", "List and call the tools that a page offers (WebMCP)"),
];

/// With these commands of the catalog, and no local one.
fn command_with<'a>(rows: impl Iterator<Item = &'a Row>) -> Command {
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
        .arg(
            global("verbose", "Say on stderr what the command waited for, and how long it took")
                .short('v')
                .action(ArgAction::Count),
        );
    for row in rows {
        let build = |name| row.definition(name);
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
    root
}

fn command() -> Command {
    LocalCommand::augment_subcommands(command_with(CATALOG.iter()))
}

/// With only the commands that these words may mean.
fn command_named_in(words: &[OsString]) -> Command {
    let is_named = |row: &&Row| row.spec.path.split(' ').all(|name| words.iter().any(|word| word == name));
    let root = command_with(CATALOG.iter().filter(is_named));
    let may_be_local = words.iter().filter_map(|word| word.to_str()).any(LocalCommand::has_subcommand);
    if may_be_local { LocalCommand::augment_subcommands(root) } else { root }
}

pub fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "bsk", &mut script);
    let script = String::from_utf8_lossy(&script);
    Output::new(serde_json::json!({ "script": script }), script)
}

pub fn parse(arguments: &[OsString]) -> Result<(Printer, Invocation), clap::Error> {
    // Building every command takes as long as running one, so that is left to help and errors.
    let matches = match command_named_in(arguments).try_get_matches_from(arguments) {
        Err(error) if error.kind() != ErrorKind::DisplayVersion => command().try_get_matches_from(arguments),
        matches => matches,
    }?;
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
    let invocation = match Row::find(&path.join(" ")) {
        Some(row) => Invocation::InBrowser((row.from_matches)(leaf)?),
        None => Invocation::Local(LocalCommand::from_arg_matches(&matches)?),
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
        command().debug_assert();
        CATALOG.iter().flat_map(|row| row.spec.examples).for_each(|example| check(&format!("bsk {example}")));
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
