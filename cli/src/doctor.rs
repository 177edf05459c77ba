//! `doctor`: each link from the agent to the browser, with the fix for one that is broken.

use bsk_api::{Reason, Result, text::count};
use bsk_wire::{DaemonStatus, PROTOCOL};
use serde::Serialize;

use crate::{
    client::{Client, browser_wait_ms},
    extension,
    files::failed,
    home::Home,
    output::Output,
    skill::{self, Installed, State},
    status::Browser,
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warn,
    Fail,
    Na,
}

/// A status, what was found, and the fix.
type Finding = (Status, String, String);

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    status: Status,
    detail: String,
    hint: Option<String>,
}

fn good(detail: impl Into<String>) -> Finding {
    (Status::Ok, detail.into(), String::new())
}

fn moot(why: &str) -> Finding {
    (Status::Na, why.into(), String::new())
}

fn broken(error: &bsk_api::Error) -> Finding {
    (Status::Fail, error.message().into(), error.next_step().into())
}

fn writable(home: &Result<Home>) -> Finding {
    let probe = |home: &Home| tempfile::tempfile_in(&home.path).map_err(failed("write to", home.path.display()));
    match home.as_ref().map_err(Clone::clone).and_then(|home| probe(home).map(|_| home)) {
        Ok(home) => good(home.path.to_string_lossy()),
        Err(error) => broken(&error.hint("set BSK_HOME to a folder that you can write to")),
    }
}

fn skills() -> Finding {
    let installed = skill::sync();
    let (mut fine, mut causes, mut fixes) = (Vec::new(), Vec::new(), Vec::new());
    for Installed { harness, path, state } in &installed {
        let cause = match state {
            Ok(State::Current | State::Missing) => Ok(""),
            Ok(State::Custom) => Ok(" (custom)"),
            Ok(State::Behind) => Ok(" (its update is put off, since another is at work)"),
            Ok(State::Edited) => Err("has a local edit".into()),
            Ok(State::Foreign) => Err("differs from the built-in skill, and has no baseline".into()),
            Ok(State::UnknownMarker) => Err("has a marker that this bsk does not know".into()),
            Err(error) => Err(format!("could not be synced ({error})")),
        };
        match cause {
            Ok(remark) => fine.push(format!("{harness}{remark}")),
            Err::<_, String>(cause) => {
                let (path, install) = (path.to_string_lossy(), format!("bsk install-skill --harness {harness}"));
                let quoted = if cfg!(windows) {
                    format!("\"{path}\"")
                } else {
                    shlex::try_quote(&path).unwrap_or_default().into()
                };
                causes.push(format!("{path} {cause}, so it is not updated"));
                fixes.push(format!(
                    "keep it as custom with `{install} --source {quoted} --force`, or restore the managed skill with `{install} --force`"
                ));
            }
        }
    }
    match (installed.is_empty(), causes.is_empty()) {
        (true, _) => (Status::Na, "no skill is installed".into(), "run `bsk install-skill`".into()),
        (_, true) => good(fine.join(", ")),
        _ => (Status::Warn, causes.join("\n"), fixes.join("\n")),
    }
}

fn port(relay: &Result<DaemonStatus>) -> Finding {
    match relay {
        Ok(relay) => good(format!("the daemon holds port {}", relay.port)),
        Err(error) if error.reason() == Reason::PortInUse => broken(error),
        Err(_) => moot("no daemon runs"),
    }
}

fn pairing(home: &Home, has_browser: bool) -> Finding {
    let by_code = crate::pair::book(home).and_then(|book| book.paired().map_err(failed("read", "the pairings")));
    match (extension::unpacked(home), by_code) {
        (_, Err(error)) if !has_browser => broken(&error),
        (Some(folder), _) => match extension::damaged_file(&folder) {
            None => good(format!("the unpacked extension is in {}", folder.display())),
            Some(name) => (
                Status::Fail,
                format!("{} is missing or has been changed", folder.join(name).display()),
                "run `bsk extension path`, then reload the extension in the browser".into(),
            ),
        },
        (None, Ok(paired)) if !paired.is_empty() => good(format!("{} paired by code", count(paired.len(), "browser"))),
        // In a sandbox, the host's data folder is out of sight.
        _ if has_browser => good("a browser has proved its secret"),
        _ => (
            Status::Fail,
            "no extension is unpacked or paired".into(),
            "run `bsk setup`; for a store build or a remote browser, `bsk pair`".into(),
        ),
    }
}

fn connection(browsers: &[Browser]) -> Finding {
    if browsers.is_empty() {
        let fix = "open the browser and see that the connection is on in the extension's popup; `bsk setup` shows how to load it";
        return (Status::Fail, "no browser is connected".into(), fix.into());
    }
    good(browsers.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
}

fn versions(relay: &DaemonStatus, browsers: &[Browser]) -> Finding {
    let own = format!("bsk is {} (protocol {PROTOCOL})", env!("CARGO_PKG_VERSION"));
    let (mut others, mut fixes) = (Vec::new(), Vec::new());
    if relay.version != env!("CARGO_PKG_VERSION") || relay.protocol != PROTOCOL {
        others.push(format!("the daemon is {} (protocol {})", relay.version, relay.protocol));
        fixes.push("run `bsk daemon restart`");
    }
    others.extend(browsers.iter().filter_map(Browser::skew));
    if others.len() > fixes.len() {
        fixes.push(
            "if the extension is older, run `bsk extension path` and reload it; if it is newer, run `bsk update`",
        );
    }
    if others.is_empty() {
        good(own)
    } else {
        (Status::Warn, format!("{own}, but {}", others.join(", and ")), fixes.join("; "))
    }
}

pub async fn run() -> Result<Output> {
    let home = Home::find();
    let mut findings = vec![("bsk home writable", writable(&home)), ("agent skill up to date", skills())];
    let relay = async { Client::new(home.clone()?).status(browser_wait_ms()?).await }.await;
    let browsers: Vec<_> = relay.iter().flat_map(|relay| &relay.peers).map(Browser::new).collect();
    let with_daemon = |check: &dyn Fn(&DaemonStatus) -> Finding| relay.as_ref().map_or(moot("no daemon runs"), check);
    findings.extend([
        (
            "daemon running",
            relay.as_ref().map_or_else(broken, |relay| good(format!("pid {}, up {}s", relay.pid, relay.uptime_secs))),
        ),
        ("port available", port(&relay)),
        (
            "extension paired",
            home.as_ref().map_or(moot("there is no home"), |home| pairing(home, !browsers.is_empty())),
        ),
        ("extension connected", with_daemon(&|_| connection(&browsers))),
        ("versions match", with_daemon(&|relay| versions(relay, &browsers))),
    ]);
    let check = |(name, (status, detail, hint)): (_, Finding)| Check {
        name,
        ok: status != Status::Fail,
        status,
        detail,
        hint: Some(hint).filter(|hint| !hint.is_empty()),
    };
    let checks: Vec<_> = findings.into_iter().map(check).collect();
    let line = |check: &Check| {
        let status = ["OK", "WARN", "FAIL", "N/A"][check.status as usize];
        let hint = check.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
        format!("{status:5}{}: {}{hint}", check.name, check.detail).replace('\n', "\n     ")
    };
    let text = checks.iter().map(line).collect::<Vec<_>>().join("\n");
    Ok(Output { exit_code: u8::from(checks.iter().any(|check| !check.ok)), ..Output::new(&checks, text) })
}
