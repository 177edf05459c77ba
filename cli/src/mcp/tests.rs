use std::{fs, path::Path};

use bsk_api::{Reason, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    arguments::{Parameter, Signature},
    tools::Tool,
};
use crate::{
    client::{CATALOG, Client, Command, Row},
    output::Printer,
    platform::Home,
};

/// The request that would be sent.
fn request(mut command: Command, home: &Path) -> Value {
    command.flags.session = "abcd".parse().ok();
    let prepared = command.prepare(&Client::new(Home { path: home.into() }, Printer::QUIET)).unwrap();
    serde_json::from_slice(&prepared.payload).unwrap()
}

fn read(path: &str, arguments: Value) -> Result<Command> {
    Signature::of(Row::find(path).unwrap()).read(serde_json::from_value(arguments).unwrap())
}

/// A good value, as an argument and as a word of a command line.
fn sample(parameter: &Parameter, folder: &Path) -> (Value, String) {
    let schema = parameter.schema(true);
    let value = match (parameter.name.as_str(), schema["type"].as_str().unwrap()) {
        ("file" | "out" | "output" | "body_file", _) => json!(folder.join("trace.json")),
        ("set", _) => json!("1=b"),
        ("secret", _) => json!("a"),
        ("at" | "by", _) => json!("1,2"),
        ("ref", _) => json!("@e1"),
        ("modifiers", _) => json!("alt"),
        ("completion_criteria", _) => json!(r#"{"any":[]}"#),
        (_, "boolean") => json!(true),
        (_, "number") => json!(7),
        _ => schema["enum"].get(0).cloned().unwrap_or(json!("5s")),
    };
    let text = value.as_str().map_or(value.to_string(), Into::into);
    let word = match parameter.flag.get_long() {
        Some(long) if parameter.flag.get_action().takes_values() => format!("--{long}={text}"),
        Some(long) => format!("--{long}"),
        None => text,
    };
    (value, word)
}

#[test]
fn a_call_is_taken_or_refused_as_its_command_line_is_and_makes_the_same_request() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let step = json!({ "op": "fill", "id": 1, "target": { "tag": "input", "name": "a" }, "value": "a" });
    let trace = json!({ "entry": { "start_url": "a.test" }, "steps": [step] });
    fs::write(folder.join("trace.json"), trace.to_string()).unwrap();
    for row in CATALOG {
        let (signature, mut definition) = (Signature::of(row), row.definition("bsk"));
        let offered = signature.parameters.iter().filter(|parameter| parameter.name != "session");
        let (required, optional): (Vec<_>, Vec<_>) = offered.partition(|parameter| parameter.flag.is_required_set());
        let with_up_to_two = optional.into_iter().powerset().take_while(|more| more.len() <= 2);
        for given in with_up_to_two.map(|more| [required.clone(), more].concat()).chain([Vec::new()]) {
            let (values, words): (Vec<_>, Vec<_>) = given.iter().map(|parameter| sample(parameter, folder)).unzip();
            let call = signature.read(given.iter().map(|parameter| parameter.name.clone()).zip(values).collect());
            let matches = definition.try_get_matches_from_mut(["bsk".into()].iter().chain(&words));
            let line = matches.and_then(|matches| (row.from_matches)(&matches));
            // A download refuses a file that exists.
            let request =
                |command| (!words.iter().any(|word| word.starts_with("--out="))).then(|| request(command, folder));
            assert_eq!(call.map(request).ok(), line.map(request).ok(), "{} {words:?}", row.spec.path);
        }
    }
}

#[test]
fn values_of_a_neighbouring_type_are_taken() {
    let folder = tempfile::tempdir().unwrap();
    let request = |path, arguments| request(read(path, arguments).unwrap(), folder.path());
    let click = request("click", json!({ "target": ["--json"], "click_count": "2", "timeout": 500, "button": null }));
    assert_eq!(
        json!([click["params"]["target"], click["params"]["click_count"], click["timeout"]]),
        json!(["--json", 2, "500ms"])
    );
    assert_eq!(request("fill", json!({ "target": "a", "value": 12 }))["params"]["value"], "12");
    assert_eq!(request("select", json!({ "target": "a", "value": "x" }))["params"]["value"], json!(["x"]));
    let help = request("request-help", json!({ "prompt": "a", "completion_criteria": { "stable_for_ms": 5 } }));
    assert_eq!(help["params"]["completion_criteria"]["stable_for_ms"], 5);
}

#[test]
fn a_bad_argument_is_explained() {
    for (path, arguments, reason, cause) in [
        ("click", json!({ "click_count": "many" }), Reason::Usage, r#"click_count is "many""#),
        ("click", json!({ "click_count": 300 }), Reason::Usage, "300"),
        ("click", json!({ "button": "top" }), Reason::Usage, "`left`"),
        ("click", json!({ "target": ["a", "b"] }), Reason::Usage, r#"target is ["a","b"]"#),
        ("select", json!({ "value": [] }), Reason::Usage, "`value`"),
        ("click", json!({ "colour": "red" }), Reason::BadArgument, "colour"),
        ("observe", json!({ "changes": "yes" }), Reason::BadArgument, "changes"),
        // Standard input is the MCP connection, and a tool that only reads writes no file.
        ("evaluate", json!({ "expression": "-" }), Reason::BadArgument, "no script"),
        ("fill", json!({ "value_stdin": true }), Reason::BadArgument, "value_stdin"),
        ("get-html", json!({ "out": "a" }), Reason::BadArgument, "out"),
    ] {
        let error = read(path, arguments).err().expect(cause);
        assert!(
            error.reason() == reason && error.message().contains(cause) && !error.next_step().is_empty(),
            "{error:?}"
        );
    }
}

#[test]
fn every_command_is_in_one_tool() {
    assert_eq!(Tool::all().iter().map(|tool| tool.commands.len()).sum::<usize>(), CATALOG.len());
}
