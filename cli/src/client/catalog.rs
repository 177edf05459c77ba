//! The catalog, with each command's types behind plain functions.

use bsk_api::{Error, Reason, Result, Route, SessionRole, Spec};
use clap::{ArgMatches, Args, FromArgMatches};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Command, CommonFlags};

pub struct Row {
    pub spec: Spec,
    pub from_matches: fn(&ArgMatches) -> Result<Command, clap::Error>,
    /// Takes the parameters and the common flags as one object.
    pub from_json: fn(&Value) -> Result<Command>,
    pub schema: fn() -> Value,
    add_flags: fn(clap::Command) -> clap::Command,
}

macro_rules! rows {
    ($($path:literal $module:ident::$params:ident => $output:ty, $class:ident, $route:ident, $timeout:literal,
        $summary:literal, $examples:expr;)*) => {
        pub const CATALOG: &[Row] = &[$(Row::of::<bsk_api::$module::$params>()),*];
    };
}
bsk_api::commands!(rows);

impl Row {
    const fn of<C: bsk_api::Command<Output: JsonSchema> + Args + JsonSchema + Send + 'static>() -> Row {
        Row {
            spec: C::SPEC,
            from_matches: |matches| {
                Ok(Command::new(C::from_arg_matches(matches)?, CommonFlags::from_arg_matches(matches)?))
            },
            from_json: from_json::<C>,
            schema: schema::<C>,
            add_flags: C::augment_args,
        }
    }

    pub fn find(path: &str) -> Option<&'static Row> {
        CATALOG.iter().find(|row| row.spec.path == path)
    }

    /// Its flags and its help.
    pub fn definition(&self, name: &'static str) -> clap::Command {
        let Spec { route, timeout, summary, examples, session_role, .. } = self.spec;
        let examples = examples.iter().fold("Examples:".to_string(), |all, example| format!("{all}\n  bsk {example}"));
        let uses_session = self.spec.needs_session() || session_role == Some(SessionRole::Filters);
        CommonFlags::augment_args((self.add_flags)(clap::Command::new(name)))
            .about(summary)
            .after_help(examples)
            .mut_arg("session", |flag| flag.hide(!uses_session))
            .mut_arg("tab_id", |flag| flag.hide(!matches!(route, Route::Tab | Route::Dialog)))
            .mut_arg("timeout", |flag| flag.help(format!("[default: {timeout}]")))
    }
}

fn from_json<C: bsk_api::Command + Send + 'static>(json: &Value) -> Result<Command> {
    let bad = |why: String| Reason::Usage.error(why).hint(format!("see `bsk {} --help`", C::SPEC.path));
    let read = C::deserialize(json).and_then(|params| Ok((params, CommonFlags::deserialize(json)?)));
    let (mut params, flags) = read.map_err(|why| bad(why.to_string()))?;
    if params.stdin().is_some() {
        return Err(Error::invalid("`-` is no script", "give the script itself"));
    }
    params.missing().map_or_else(|| Ok(Command::new(params, flags)), |name| Err(bad(format!("missing field `{name}`"))))
}

fn schema<C: bsk_api::Command<Output: JsonSchema> + JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let Spec { path, class, timeout, summary, examples, .. } = C::SPEC;
    json!({
        "name": path, "description": summary, "effect": class, "default_timeout_ms": timeout.0, "examples": examples,
        "params": settings.clone().into_generator().into_root_schema_for::<C>(),
        "result": settings.for_serialize().into_generator().into_root_schema_for::<C::Output>(),
    })
}
