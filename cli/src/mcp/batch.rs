//! The tool that runs several commands in one call. Its steps are calls of the other tools, and keep to one session.

use bsk_api::{Error, Result, Route, text::quote};
use serde_json::{Value, json};

use super::{
    arguments::{Arguments, is_blank},
    guess,
    tools::Tool,
};
use crate::client::batch::{MAX_STEPS, Step};

pub const NAME: &str = "browser_batch";
pub const ABOUT: &str = "Run several commands of the observe, navigate and act tools, and get one report. It stops at a failure. \
A step is like {\"command\":\"fill\",\"target\":\"e2\",\"value\":\"Ada\"}.";

pub fn input_schema() -> Arguments {
    let properties =
        json!({ "steps": { "type": "array", "items": { "type": "object" } }, "session": { "type": "string" } });
    Arguments::from_iter([
        ("type".into(), json!("object")),
        ("properties".into(), properties),
        ("required".into(), json!(["steps"])),
    ])
}

fn step(tools: &[Tool], given: Value) -> Result<Step> {
    let hint = r#"give an object such as {"command":"click","target":"e3"}"#;
    let Value::Object(mut arguments) = given else { return Err(Error::invalid("it is no object", hint)) };
    let path = arguments.shift_remove("command").ok_or_else(|| Error::invalid("it has no `command`", hint))?;
    let signature = guess::find(tools.iter().flat_map(|tool| &tool.commands), &path);
    let signature = signature.ok_or_else(|| Error::invalid(format!("there is no command {path}"), "list the tools"))?;
    let spec = signature.row.spec;
    if !matches!(spec.route, Route::Tab | Route::Dialog) || spec.tool == bsk_api::Tool::Screenshot {
        return Err(Error::invalid(format!("{} cannot be a step", quote(spec.path)), "call it by itself"));
    }
    if arguments.shift_remove("session").is_some_and(|id| !is_blank(&id)) {
        return Err(Error::invalid("a step takes no `session`", "give it beside `steps`"));
    }
    signature.read(arguments).map(Step::InBrowser)
}

/// All are read before the first runs.
pub fn steps(tools: &[Tool], given: Option<Value>) -> Result<Vec<Step>> {
    let all = match given {
        Some(Value::Array(all)) if (1..=MAX_STEPS).contains(&all.len()) => all,
        _ => return Err(Error::invalid(format!("a batch has 1 to {MAX_STEPS} steps"), "give `steps` as an array")),
    };
    let read = |(number, given)| {
        step(tools, given).map_err(|error| error.reword(|why| format!("step {number}: {why}; no step ran")))
    };
    (1..).zip(all).map(read).collect()
}
