//! Makes `dsh-plugin/src/tools.json`: the MCP tools, and how the plugin turns a call into a command line.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::check;
use crate::mcp::{
    arguments::{Parameter, Signature},
    tools::{GUIDE, Tool},
};

/// It ends in `=` if it takes a value. A positional's is empty.
fn spelling(parameter: &Parameter) -> String {
    let joint = if parameter.takes_value() { "=" } else { "" };
    parameter.flag.get_long().map(|long| format!("--{long}{joint}")).unwrap_or_default()
}

fn command(Signature { row, parameters }: &Signature) -> (&str, Value) {
    let flags = Map::from_iter(parameters.iter().map(|parameter| (parameter.name.clone(), spelling(parameter).into())));
    (row.spec.path, json!({ "needs_session": row.spec.needs_session(), "flags": flags }))
}

fn tool(tool: Tool) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description(),
        "read_only": tool.is_read_only(),
        "destructive": tool.is_destructive(),
        "input_schema": tool.input_schema(),
        "commands": BTreeMap::from_iter(tool.commands.iter().map(command)),
        "default": tool.commands[0].row.spec.path,
    })
}

#[test]
fn the_plugin_has_the_present_tools() {
    check("dsh-plugin/src/tools.json", &format!("{:#}\n", json!({ "guide": GUIDE, "tools": Tool::all().map(tool) })));
}
