//! Makes `skill/reference.md` from the catalog.

use clap::Arg;

use super::check;
use crate::client::{CATALOG, Row};

const HEAD: &str = "# Command reference

Generated from the command catalog. `bsk COMMAND --help` says the same, and `bsk schema COMMAND` gives the JSON.

- Every command takes `--json` and `--timeout DURATION` (`500ms`, `30s`, `5m`). All but those that start a session take
  `--session ID` or `BSK_SESSION`, and those on a page take `--tab-id N`.
- TGT is a ref (`e3` for the control `@e3`, which PowerShell would drop), a CSS selector, `text=Save` or `role=button[name=\"Save\"]`. `--ref` and `--selector` also give it.
- Actions and navigations take `--no-changes`, which skips the report of changes, and `--dialog accept|dismiss`.
- `bsk batch 'COMMAND' 'COMMAND'` runs several in one process and stops at the first failure.

| Exit | Meaning |
|---|---|
| 0 | Done. A script that threw and a page that is still loading also exit with 0, and warn on stderr |
| 1 | Bad input, not found, refused, or no browser |
| 2 | Cancelled, denied or stopped by the person; a connection or file error |
| 3 | The browser failed, as on a network error |
| 4 | Timeout |
| 5 | The daemon or the extension is too old |
";
const SHARED: [&str; 8] = ["session", "tab_id", "timeout", "target", "reference", "selector", "no_changes", "dialog"];

fn flag(arg: &Arg) -> String {
    let words: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_string()).collect();
    let value = if words.is_empty() {
        arg.get_value_names().map_or(String::new(), |names| names[0].to_string())
    } else {
        words.join("|")
    };
    match arg.get_long() {
        Some(long) if arg.get_action().takes_values() => format!("--{long} {value}"),
        Some(long) => format!("--{long}"),
        None => value,
    }
}

fn section(row: &Row) -> String {
    let command = row.definition("");
    let positionals: String = command.get_positionals().map(|arg| format!(" {}", flag(arg))).collect();
    let is_own =
        |arg: &&Arg| !SHARED.contains(&arg.get_id().as_str()) || (arg.get_id() == "target" && !arg.is_positional());
    let line = |arg: &Arg| format!("- `{}`: {}\n", flag(arg), arg.get_help().unwrap_or_default());
    let flags: String =
        command.get_arguments().filter(is_own).map(line).filter(|line| !line.contains("Deprecated")).collect();
    let examples: Vec<_> = row.spec.examples.iter().map(|example| format!("`bsk {example}`")).collect();
    let gap = if flags.is_empty() { "" } else { "\n" };
    format!("\n## {}{positionals}\n\n{}: {}\n{gap}{flags}", row.spec.path, row.spec.summary, examples.join(", "))
}

#[test]
fn the_reference_is_fresh() {
    check("skill/reference.md", &CATALOG.iter().map(section).fold(HEAD.to_string(), |all, section| all + &section));
}
