//! The catalog, with each command's types behind plain functions.

use bsk_api::{Command, Error, Millis, Reason, Render, Result, Spec};
use clap::{ArgMatches, Args, FromArgMatches};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json, value::RawValue};

use crate::{
    files::Transfer,
    input::{read_file, read_stdin},
    output::Output,
};

pub struct Row {
    pub spec: Spec,
    pub augment: fn(clap::Command) -> clap::Command,
    /// Also takes whether a timeout was given.
    pub prepare: fn(&ArgMatches, bool) -> Result<Prepared>,
    pub render: fn(String) -> Result<Output>,
    pub schema: fn() -> Value,
}

/// A command that is ready to be sent: its input is read, and its files are open.
pub struct Prepared {
    pub params: Box<RawValue>,
    pub address: Option<String>,
    pub transfer: Transfer,
    pub deprecated: Option<&'static str>,
    pub timeout: Millis,
    /// The minor protocol versions of the daemon and the extension.
    pub needs: (u16, u16),
}

macro_rules! rows {
    ($($path:literal $module:ident::$params:ident => $output:ty, $class:ident, $route:ident, $timeout:literal,
        $summary:literal, $examples:expr;)*) => {
        pub const ROWS: &[Row] = &[$(row::<bsk_api::$module::$params>()),*];
    };
}
bsk_api::commands!(rows);

const fn row<C: Command<Output: JsonSchema> + Args + FromArgMatches + JsonSchema>() -> Row {
    Row { spec: C::SPEC, augment: C::augment_args, prepare: prepare::<C>, render: render::<C>, schema: schema_of::<C> }
}

fn prepare<C: Command + FromArgMatches>(matches: &ArgMatches, has_timeout: bool) -> Result<Prepared> {
    let mut params = C::from_arg_matches(matches).map_err(|error| crate::output::usage_error(&error))?;
    if let Some(slot) = params.stdin() {
        let text = read_stdin()?;
        *slot = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).into();
    }
    params.load(read_file)?;
    let transfer = Transfer::open(params.files())?;
    Ok(Prepared {
        params: serde_json::value::to_raw_value(&params)
            .map_err(|error| Error::invalid(error.to_string(), "check the arguments"))?,
        address: params.address(),
        transfer,
        deprecated: params.deprecated(),
        timeout: params.timeout().unwrap_or(C::SPEC.timeout),
        needs: params.needs(has_timeout),
    })
}

pub fn unreadable(error: serde_json::Error) -> Error {
    Reason::BadReply
        .error(format!("the extension's reply cannot be read: {error}"))
        .hint("compare the versions in `bsk status`")
}

/// The JSON is passed on as it came, so fields of a later extension are kept.
fn render<C: Command>(json: String) -> Result<Output> {
    let result: C::Output = serde_json::from_str(&json).map_err(unreadable)?;
    Ok(Output { text: result.text(C::SPEC.path), shortfall: result.shortfall(), json, ..Output::default() })
}

fn schema_of<C: Command<Output: JsonSchema> + JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let Spec { path, class, timeout, summary, examples, .. } = C::SPEC;
    json!({
        "name": path, "description": summary, "effect": class, "default_timeout_ms": timeout.0, "examples": examples,
        "params": settings.clone().into_generator().into_root_schema_for::<C>(),
        "result": settings.for_serialize().into_generator().into_root_schema_for::<C::Output>(),
    })
}

pub fn schema(path: &str) -> Result<Output> {
    let schema = match ROWS.iter().find(|row| row.spec.path == path) {
        Some(row) => (row.schema)(),
        None if path.is_empty() => {
            json!({ "protocol_version": bsk_wire::PROTOCOL, "commands": ROWS.iter().map(|row| (row.schema)()).collect::<Vec<_>>() })
        }
        None => return Err(Error::invalid(format!("{path:?} is not a browser command"), "see `bsk --help`")),
    };
    Ok(Output::new(&schema, format!("{schema:#}")))
}
