//! Which command a model means, where it has not used the listed name or the listed tool.

use bsk_api::{Class, Error, Result};
use itertools::Itertools;
use serde_json::Value;

use super::{arguments::Signature, tools::Tool};

/// Words of other browser tools, and the commands that they stand for.
const SYNONYMS: [(&str, &str); 7] = [
    ("goto", "navigate"),
    ("open", "navigate"),
    ("scroll", "wheel"),
    ("close", "session stop"),
    ("new", "tab create"),
    ("switch", "tab select"),
    ("eval", "evaluate"),
];

fn words(name: &str) -> Vec<String> {
    name.split([' ', '-', '_', '.']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// By its name in any spelling, then by its last word, then by a synonym.
pub fn find<'a>(commands: impl Iterator<Item = &'a Signature> + Clone, asked: &Value) -> Option<&'a Signature> {
    let asked = words(asked.as_str()?);
    let by = |is_it: &dyn Fn(&str) -> bool| commands.clone().find(|command| is_it(command.row.spec.path));
    by(&|path| words(path) == asked)
        .or_else(|| by(&|path| words(path)[1..] == asked && !asked.is_empty()))
        .or_else(|| by(&|path| SYNONYMS.iter().any(|(word, meant)| asked == [*word] && *meant == path)))
}

/// Clients ask for leave by the tool. So a tool stands in only for one that looks or moves about, and never does more
/// than it says that it does.
fn stands_in(tool: &Tool, command: &Signature) -> bool {
    use bsk_api::Tool::*;
    let spec = command.row.spec;
    matches!(spec.tool, Observe | Screenshot | Navigate) && (spec.class == Class::Read || !tool.is_read_only())
}

pub fn command<'a>(tools: &'a [Tool], tool: &'a Tool, asked: Option<Value>) -> Result<&'a Signature> {
    let Some(asked) = asked else { return Ok(&tool.commands[0]) };
    let elsewhere = find(tools.iter().flat_map(|other| &other.commands), &asked);
    find(tool.commands.iter(), &asked).or(elsewhere.filter(|command| stands_in(tool, command))).ok_or_else(|| {
        let owner = |path| tools.iter().find(|other| other.paths().contains(&path)).map(|other| (other.name, path));
        let hint = match elsewhere.and_then(|command| owner(command.row.spec.path)) {
            Some((name, path)) => format!("call {name} with the command `{path}`"),
            None => format!("use one of: {}", tool.paths().iter().sorted().join(", ")),
        };
        Error::invalid(format!("{} has no command {asked}", tool.name), hint)
    })
}
