//! A command's parameters as a tool offers them, and reading a call's arguments into a command.

use std::path::Path;

use bsk_api::{
    Class, Error, Reason, Result, Route,
    network::NEW_FILE,
    text::{clip, quote},
};
use clap::{Arg, ArgAction};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::client::{Command, Row};

/// Flags for watchers, deprecated ones, standard input, and other spellings. `fit` is always on. `next` would let a tool that says it only
/// reads press any button.
const LEFT_OUT: [&str; 7] = ["fit", "next", "peek", "unattended", "no_confirm", "value_stdin", "offline"];
/// Each is explained in one tool, the first that has it.
const EXPLAINED: [(&str, &str); 8] = [
    ("near", "a text in the target's row or field"),
    ("expect", "a text to wait for afterwards"),
    ("by", "X,Y"),
    ("target", "e3, CSS, text=Save or role=button[name=\"Save\"]"),
    ("timeout", "such as 5s"),
    ("at", "X,Y"),
    ("key", "such as Enter or Ctrl+A"),
    ("completion_criteria", "JSON: {\"any\":[{\"url_contains\":\"/home\"}]}"),
];

pub type Arguments = Map<String, Value>;

pub fn is_blank(given: &Value) -> bool {
    given.is_null() || given == ""
}

/// Some models fill in every parameter of a tool, with these where they have nothing to say.
pub fn means_nothing(given: &Value) -> bool {
    is_blank(given) || given == false || given == 0 || given.as_array().is_some_and(|all| all.iter().all(is_blank))
}

pub struct Signature {
    pub row: &'static Row,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    /// As the command's JSON has it.
    pub name: String,
    pub flag: Arg,
    kind: Kind,
    conflicts: Vec<String>,
    /// An empty `value` clears a field or chooses the empty option, and an empty `text` answers a prompt.
    takes_empty: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// False is the same as leaving it out.
    Switch,
    /// A switch for a flag that takes a path. The file is then a new temporary one.
    NewFile,
    /// A text, which a model may give as the value that it is the JSON of.
    Json,
    Boolean,
    Number,
    Object,
    Text,
    Texts,
}

impl Signature {
    pub fn of(row: &'static Row) -> Signature {
        // A tool that says it only reads must not write over a file.
        Signature::with_out(row, row.spec.class != Class::Read)
    }

    pub fn with_out(row: &'static Row, has_out: bool) -> Signature {
        let (definition, schema) = (row.definition(""), (row.schema)());
        let has_target = definition.get_arguments().any(|flag| flag.get_id() == "target");
        let is_offered = |flag: &&Arg| match flag.get_id().as_str() {
            "reference" | "selector" => !has_target,
            "out" => has_out,
            "format" => row.spec.path != "screenshot",
            // Elsewhere it is another spelling of `session`.
            "id" => row.spec.path == "network",
            id => !flag.is_hide_set() && !LEFT_OUT.contains(&id),
        };
        let name_of = |flag: &Arg| flag.get_long().unwrap_or(flag.get_id().as_str()).replace('-', "_");
        let parameter = |flag: &Arg| {
            let name = name_of(flag);
            let declared = &schema["params"]["properties"][&name]["type"];
            let kind = match (flag.get_action(), declared.get(0).unwrap_or(declared).as_str()) {
                (ArgAction::Append, _) => Kind::Texts,
                (ArgAction::SetTrue, _) => Kind::Switch,
                _ if name == "har" => Kind::NewFile,
                _ if matches!(&*name, "body" | "input") => Kind::Json,
                (_, Some("boolean")) => Kind::Boolean,
                (_, Some("integer" | "number")) => Kind::Number,
                (_, Some("object")) => Kind::Object,
                _ if name == "tab_id" => Kind::Number,
                _ => Kind::Text,
            };
            let conflicts = definition.get_arg_conflicts_with(flag).into_iter().map(name_of).collect();
            let takes_empty = name == "value" || (name == "text" && row.spec.route == Route::Dialog);
            Parameter { name, flag: flag.clone(), kind, conflicts, takes_empty }
        };
        Signature { row, parameters: definition.get_arguments().filter(is_offered).map(parameter).collect() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    /// It takes and refuses what the command line would.
    pub fn read(&self, arguments: Arguments) -> Result<Command> {
        let path = self.row.spec.path;
        let mut values = Map::from_iter((path == "screenshot").then(|| ("fit".into(), true.into())));
        for (name, given) in arguments {
            match self.parameters.iter().find(|parameter| parameter.name == name) {
                Some(parameter) => values.extend(parameter.read(&given)?.map(|value| (name, value))),
                None if means_nothing(&given) => {}
                None => {
                    let hint = format!("it takes: {}", self.names().sorted().join(", "));
                    return Err(Error::invalid(format!("{path} takes no {}", quote(&name)), hint));
                }
            }
        }
        for Parameter { name, flag, conflicts, .. } in &self.parameters {
            let why = match conflicts.iter().find(|other| values.contains_key(*other)) {
                Some(other) if values.contains_key(name) => format!("`{name}` cannot be used with `{other}`"),
                _ if flag.is_required_set() && !values.contains_key(name) => format!("missing field `{name}`"),
                _ => continue,
            };
            return Err(Reason::Usage.error(why).hint(format!("see `bsk {path} --help`")));
        }
        if let Some(out) = values.get("out").and_then(Value::as_str).filter(|_| self.row.spec.class == Class::Read) {
            check_new_data_file(Path::new(out))?;
        }
        (self.row.from_json)(&values.into())
    }
}

/// Clients run a tool that only reads without asking, so it may make nothing but a new file of data.
fn check_new_data_file(path: &Path) -> Result<()> {
    let name = quote(&path.to_string_lossy());
    if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case("csv") || own.eq_ignore_ascii_case("json")) {
        return Err(Error::invalid(format!("{name} is no .csv or .json file"), "give `out` one of these endings"));
    }
    match path.symlink_metadata() {
        Ok(_) => Err(Reason::FileExists.error(format!("{name} exists")).hint("give `out` a new name")),
        Err(_) => Ok(()),
    }
}

impl Parameter {
    #[cfg(test)]
    pub fn takes_value(&self) -> bool {
        !matches!(self.kind, Kind::Switch | Kind::NewFile)
    }

    pub fn schema(&self, is_explained: bool) -> Value {
        let words: Vec<_> = self.flag.get_possible_values().iter().map(|word| word.get_name().to_string()).collect();
        let mut schema = match self.kind {
            Kind::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Kind::Switch | Kind::NewFile | Kind::Boolean => json!({ "type": "boolean" }),
            Kind::Number => json!({ "type": "number" }),
            Kind::Text if !words.is_empty() => json!({ "type": "string", "enum": words }),
            Kind::Text | Kind::Json | Kind::Object => json!({ "type": "string" }),
        };
        if let Some((_, about)) = EXPLAINED.iter().find(|(name, _)| is_explained && *name == self.name) {
            schema["description"] = json!(about);
        }
        schema
    }

    /// Models quote numbers, unquote texts, and mix up a value and a list of one, so each is taken for the other.
    fn read(&self, given: &Value) -> Result<Option<Value>> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let message = || format!("{} is {}", self.name, clip(&given.to_string(), 200));
        let read = match (self.kind, given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice)) {
            (Kind::Json, _) if !is_blank(given) => text(given).into(),
            (_, [] | [Value::Null]) | (Kind::Switch | Kind::NewFile, [Value::Bool(false)]) => return Ok(None),
            (_, [only]) if only == "" && !self.takes_empty => return Ok(None),
            (Kind::Switch, [Value::Bool(true)]) => Value::Bool(true),
            (Kind::NewFile, [Value::Bool(true)]) => NEW_FILE.into(),
            (Kind::Switch | Kind::NewFile, _) => return Err(Error::invalid(message(), "give true or false")),
            (Kind::Texts, values) => values.iter().map(text).collect(),
            (Kind::Text, [value]) => text(value).into(),
            (_, [value]) => serde_json::from_str(&text(value)).unwrap_or_default(),
            _ => Value::Null,
        };
        let unfit = || Reason::Usage.error(message()).hint("give one value of the type that the tool declares");
        if read.is_null() { Err(unfit()) } else { Ok(Some(read)) }
    }
}
