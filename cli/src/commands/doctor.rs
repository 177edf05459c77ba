//! `doctor`: each link from the agent to the browser, with the fix for one that is broken.

use bsk_api::{Error, Reason, Result, text::count};
use bsk_wire::{DaemonStatus, PROTOCOL};
use itertools::Itertools;
use serde_json::json;

use crate::{
    client::{Browser, Client, browser_wait_ms, no_browser},
    install::{extension, skill, skill::State},
    output::Output,
    platform::{Home, VERSION, failed},
};

/// What was found, and then the fix.
enum Finding {
    Ok(String),
    Warn(String, String),
    Fail(String, String),
    NotApplicable(&'static str, Option<&'static str>),
}

const NO_DAEMON: Finding = Finding::NotApplicable("no daemon runs", None);

fn broken(error: &Error) -> Finding {
    Finding::Fail(error.message().into(), error.next_step().into())
}

pub async fn run(client: Result<Client>) -> Output {
    let home = client.as_ref().map(|client| client.home.clone()).map_err(Clone::clone);
    let mut findings = vec![("bsk home writable", writable(home.clone())), ("agent skill up to date", skills())];
    let daemon = async { client?.status(browser_wait_ms()?).await }.await;
    let browsers = daemon.as_ref().map_or(Vec::new(), |daemon| Browser::all(&daemon.peers));
    let (running, port) = match &daemon {
        Ok(DaemonStatus { pid, uptime_secs, port, .. }) => {
            (Finding::Ok(format!("pid {pid}, up {uptime_secs}s")), Finding::Ok(format!("the daemon holds port {port}")))
        }
        Err(error) => (broken(error), if error.reason() == Reason::PortInUse { broken(error) } else { NO_DAEMON }),
    };
    let no_home = Finding::NotApplicable("there is no home", None);
    findings.extend([
        ("daemon running", running),
        ("port available", port),
        ("extension paired", home.map_or(no_home, |home| pairing(&home, !browsers.is_empty()))),
        ("extension connected", daemon.as_ref().map_or(NO_DAEMON, |daemon| connection(daemon, &browsers))),
        ("versions match", daemon.map_or(NO_DAEMON, |daemon| versions(&daemon, &browsers))),
    ]);
    let has_failed = findings.iter().any(|(_, finding)| matches!(finding, Finding::Fail(..)));
    Output { exit_code: has_failed.into(), ..Output::list(findings.iter().map(describe), "") }
}

fn describe((name, finding): &(&str, Finding)) -> (serde_json::Value, String) {
    let (status, label, detail, hint) = match finding {
        Finding::Ok(detail) => ("ok", "OK", &**detail, None),
        Finding::Warn(detail, fix) => ("warn", "WARN", &**detail, Some(&**fix)),
        Finding::Fail(detail, fix) => ("fail", "FAIL", &**detail, Some(&**fix)),
        Finding::NotApplicable(why, fix) => ("na", "N/A", *why, *fix),
    };
    let fix = hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
    let json = json!({ "name": name, "ok": status != "fail", "status": status, "detail": detail, "hint": hint });
    (json, format!("{label:5}{name}: {detail}{fix}").replace('\n', "\n     "))
}

fn writable(home: Result<Home>) -> Finding {
    let probe = |Home { path }| tempfile::tempfile_in(&path).map_err(failed("write to", &path)).map(|_| path.clone());
    match home.and_then(probe) {
        Ok(path) => Finding::Ok(path.display().to_string()),
        Err(error) => broken(&error.hint("set BSK_HOME to a folder that you can write to")),
    }
}

fn skills() -> Finding {
    let (mut fine, mut causes, mut fixes) = (Vec::new(), Vec::new(), Vec::new());
    for (state, harness) in skill::sync() {
        let (id, path) = (harness.id, harness.skill_file().display().to_string());
        let mut stuck = |cause: &str| {
            let quoted =
                if cfg!(windows) { format!("\"{path}\"") } else { shlex::try_quote(&path).unwrap_or_default().into() };
            let install = format!("bsk install-skill --harness {id}");
            let keep = format!("keep it as custom with `{install} --source {quoted} --force`");
            causes.push(format!("{path} {cause}, so it is not updated"));
            fixes.push(format!("{keep}, or restore the managed skill with `{install} --force`"));
        };
        match state {
            Ok(State::Current | State::Missing) => fine.push(id.into()),
            Ok(State::Custom) => fine.push(format!("{id} (custom)")),
            Ok(State::Behind) => fine.push(format!("{id} (its update is put off, since another is at work)")),
            Ok(State::Edited) => stuck("has a local edit"),
            Ok(State::Foreign) => stuck("differs from the built-in skill, and has no baseline"),
            Ok(State::UnknownMarker) => stuck("has a marker that this bsk does not know"),
            Err(error) => stuck(&format!("could not be synced ({error})")),
        }
    }
    match (&fine[..], &causes[..]) {
        ([], []) => Finding::NotApplicable("no skill is installed", Some("run `bsk install-skill`")),
        (_, []) => Finding::Ok(fine.join(", ")),
        _ => Finding::Warn(causes.join("\n"), fixes.join("\n")),
    }
}

fn pairing(home: &Home, has_browser: bool) -> Finding {
    let by_code = home.pairings().and_then(|pairings| pairings.paired().map_err(failed("read", "the pairings")));
    match (extension::unpacked(home), by_code) {
        (_, Err(error)) if !has_browser => broken(&error),
        (Some(folder), _) => match extension::damaged_file(&folder) {
            None => Finding::Ok(format!("the unpacked extension is in {}", folder.display())),
            Some(name) => Finding::Fail(
                format!("{} is missing or has been changed", folder.join(name).display()),
                "run `bsk extension path`, then reload the extension in the browser".into(),
            ),
        },
        (None, Ok(paired)) if !paired.is_empty() => Finding::Ok(count(paired.len(), "browser") + " paired by code"),
        // In a sandbox, the host's data folder is out of sight.
        _ if has_browser => Finding::Ok("a browser has proved its secret".into()),
        _ => Finding::Fail(
            "no extension is unpacked or paired".into(),
            "run `bsk setup`; for a store build or a remote browser, `bsk pair`".into(),
        ),
    }
}

fn connection(daemon: &DaemonStatus, browsers: &[Browser]) -> Finding {
    if browsers.is_empty() {
        broken(&no_browser(daemon.is_switched_off))
    } else {
        Finding::Ok(browsers.iter().join("\n"))
    }
}

fn versions(daemon: &DaemonStatus, browsers: &[Browser]) -> Finding {
    let own = format!("bsk is {VERSION} (protocol {PROTOCOL})");
    let (mut others, mut fixes) = (Vec::new(), Vec::new());
    if daemon.version != VERSION || daemon.protocol != PROTOCOL {
        others.push(format!("the daemon is {} (protocol {})", daemon.version, daemon.protocol));
        fixes.push("run `bsk daemon restart`");
    }
    for Browser { instance_id, extension_version, protocol, .. } in browsers.iter().filter(|own| own.version_skew) {
        others.push(format!("the extension in {instance_id} is {extension_version} (protocol {protocol})"));
        fixes.push(
            "if the extension is older, run `bsk extension path` and reload it; if it is newer, run `bsk update`",
        );
    }
    if others.is_empty() {
        return Finding::Ok(own);
    }
    Finding::Warn(format!("{own}, but {}", others.join(", and ")), fixes.iter().dedup().join("; "))
}
