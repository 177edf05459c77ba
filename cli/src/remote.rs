//! Runs one of the catalog's commands in the browser.

use std::{env, ffi::OsString, fs, time::Duration};

use bsk_api::{
    Class, EffectState, Error, Millis, Reason, Request, Result, Route, SessionId, TabId, address, record::Recorded,
};
use bsk_wire::{PROTOCOL, Version};
use clap::ArgMatches;
use serde_json::{Value, json};

use crate::{
    args::{self, Invocation},
    client::{Call, Client, browser_wait_ms},
    files::{Transfer, write_atomically},
    output::{self, Output, Printer},
    skill,
    table::{Prepared, Row, unreadable},
};

/// What a batch passes to those of its steps that do not say otherwise.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    pub session: Option<SessionId>,
    pub tab_id: Option<TabId>,
    pub timeout: Option<Millis>,
}

fn session_from_environment() -> Result<Option<SessionId>> {
    let text = env::var("BSK_SESSION").ok().filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(|why| Error::invalid(format!("BSK_SESSION is {text:?}"), why))).transpose()
}

/// Runs a command line as one step of another command.
pub async fn run_words(client: &mut Client, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Output> {
    let arguments: Vec<_> = ["bsk".into()].into_iter().chain(words.into_iter().map(Into::into)).collect();
    match args::parse(&arguments).map_err(|error| output::usage_error(&error))?.1 {
        Invocation::Remote(row, matches) => {
            run(client, &Printer { quiet: true, ..Printer::default() }, row, &matches, None).await
        }
        Invocation::Local(_) => Err(Error::invalid("that is not a browser command", "see `bsk --help`")),
    }
}

pub async fn run(
    client: &mut Client,
    printer: &Printer,
    row: &Row,
    matches: &ArgMatches,
    defaults: Option<Defaults>,
) -> Result<Output> {
    let (spec, defaults, started) = (row.spec, defaults.unwrap_or_default(), std::time::Instant::now());
    let timeout = matches.get_one("timeout").copied().or(defaults.timeout);
    let Prepared { mut params, mut address, mut transfer, deprecated, timeout: usual, needs } =
        (row.prepare)(matches, timeout.is_some())?;
    let is_overriding =
        matches!(spec.path, "request-help" | "session start" | "open") && env::var_os("BSK_REQUEST_HELP").is_some();
    for name in deprecated.into_iter().chain(is_overriding.then_some("BSK_REQUEST_HELP")) {
        printer
            .warn(&format!("{name} is deprecated and overrides nothing: the switches in the extension's popup decide"));
    }

    if matches!(spec.path, "session start" | "open") {
        skill::sync();
    }
    let is_stop_of_default = spec.path == "session stop" && address.is_none() && !matches.get_flag("all");
    let mut session = matches.get_one("session").copied().filter(|_| spec.path == "activity");
    if is_stop_of_default || !matches!(spec.route, Route::Browser | Route::EveryBrowser) {
        session = matches
            .get_one("session")
            .copied()
            .or(defaults.session)
            .map_or_else(session_from_environment, |given| Ok(Some(given)))?;
        let missing = || {
            Error::invalid(
                "no session is named",
                "pass --session ID or set BSK_SESSION; `bsk open URL` or `bsk session start` starts one",
            )
        };
        if session.is_some() || spec.route != Route::AnySession {
            address = Some(address::session(session.ok_or_else(missing)?));
        }
    }
    if is_stop_of_default {
        params = serde_json::value::to_raw_value(&json!({ "id": session })).map_err(unreadable)?;
    }
    if needs != (0, 0) {
        check_versions(client, spec.path, address.as_deref(), needs).await?;
    }
    let request = Request {
        method: spec.path.into(),
        session,
        tab_id: matches.get_one("tab_id").copied().or(defaults.tab_id),
        timeout,
        params,
    };
    let (payload, class) = (serde_json::to_vec(&request).map_err(unreadable)?, request.class(spec));

    let addresses = match address {
        None if spec.route == Route::EveryBrowser => client
            .status(browser_wait_ms()?)
            .await?
            .peers
            .iter()
            .map(|status| Some(address::browser(&status.peer.id)))
            .collect(),
        address => vec![address],
    };
    // No path crosses the wire, so `record stop` learns the trace's from this note.
    let note = client.home.path.join("recording.json");
    if let Transfer::SaveTrace(file) = &transfer {
        let _ = write_atomically(
            &note,
            json!({ "version": 1, "output": file.path.to_string_lossy() }).to_string().as_bytes(),
        );
    }
    let mut results = Vec::new();
    for to in addresses {
        let effect = if class == Class::Read { EffectState::None } else { EffectState::Unknown };
        let timeout = Duration::from_millis(timeout.unwrap_or(usual).0);
        results.push(
            client
                .call(Call {
                    to,
                    payload: payload.clone(),
                    timeout,
                    effect,
                    transfer: &mut transfer,
                    shows_progress: !printer.quiet,
                })
                .await?,
        );
    }
    printer.detail(|| format!("{} took {:.1?}", spec.path, started.elapsed()));
    let json = match <[String; 1]>::try_from(results) {
        Ok([only]) => only,
        Err(results) => join(spec.path, &results)?,
    };
    if spec.path == "record stop" {
        let noted =
            fs::read(note).ok().and_then(|note| serde_json::from_slice::<Value>(&note).ok()).unwrap_or_default();
        let mut result: Recorded = serde_json::from_str(&json).map_err(unreadable)?;
        result.output = noted["output"].as_str().unwrap_or_default().into();
        return (row.render)(json!(result).to_string());
    }
    let effect = if class == Class::Input { EffectState::Committed } else { EffectState::None };
    Ok(Output { effect, ..transfer.finish(json, row.render)? })
}

/// The results of several browsers, or of none, as one: lists are put end to end.
fn join(path: &str, results: &[String]) -> Result<String> {
    fn append(all: &mut Value, more: Value) {
        match (all, more) {
            (Value::Array(all), Value::Array(more)) => all.extend(more),
            (Value::Object(all), Value::Object(more)) => {
                more.into_iter().for_each(|(key, more)| append(all.entry(key).or_insert(json!([])), more))
            }
            _ => {}
        }
    }
    let mut all = if path == "session stop" { json!(bsk_api::session::Stopped::default()) } else { json!([]) };
    for result in results {
        append(&mut all, serde_json::from_str(result).map_err(unreadable)?);
    }
    Ok(all.to_string())
}

/// A peer of an earlier minor version would ignore what it does not know, so the call is not sent to it.
async fn check_versions(
    client: &mut Client,
    path: &str,
    address: Option<&str>,
    (daemon, extension): (u16, u16),
) -> Result<()> {
    let status = client.status(0).await?;
    let holder =
        status.peers.iter().find(|status| status.peer.addresses.iter().any(|own| Some(own.as_str()) == address));
    let parts = [
        ("daemon", Some(status.protocol), daemon, "run `bsk daemon restart`"),
        (
            "extension",
            holder.map(|holder| holder.protocol),
            extension,
            "run `bsk extension path`, then reload the extension in the browser",
        ),
    ];
    for (part, speaks, minor, hint) in parts {
        let needed = Version { minor, ..PROTOCOL };
        if let Some(speaks) = speaks.filter(|speaks| *speaks < needed) {
            let message = format!("this use of `{path}` needs protocol {needed}, and the {part} speaks {speaks}");
            return Err(Reason::VersionTooOld.error(message).hint(hint));
        }
    }
    Ok(())
}
