//! `update`, the only command that touches the network. The old program stays until the new one has been seen to start.

use std::{env, fs, path::Path, process::Stdio, time::Duration};

use bsk_api::{
    Reason, Result,
    text::{count, word},
};
use semver::Version;
use serde_json::json;
use tempfile::TempPath;

use crate::{
    client::Browser,
    daemon::Connection,
    install::{
        extension,
        release::{Manifest, refusal},
        swap,
    },
    output::{self, Output},
    platform::{Home, VERSION, failed},
};

const RUN_WAIT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Options {
    /// Only say whether there is a later release
    #[arg(long)]
    check: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Leave a running daemon alone, as one with flags of its own needs
    #[arg(long)]
    no_restart_daemon: bool,
}

/// Gives what the program printed, if it succeeded.
async fn run_program(program: &Path, arguments: &[&str]) -> Option<String> {
    let output = tokio::process::Command::new(program).args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(RUN_WAIT, output).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The new program, beside the old one.
async fn prepare(manifest: &Manifest, program: &Path) -> Result<TempPath> {
    let folder = program.parent().unwrap_or(program);
    let unwritable = failed("write to", folder);
    let draft = tempfile::Builder::new().prefix(".bsk-").suffix(env::consts::EXE_SUFFIX).tempfile_in(folder);
    let mut draft = draft.map_err(&unwritable)?;
    manifest.fetch_program(draft.as_file_mut())?;
    let new = draft.into_temp_path();
    fs::metadata(program).and_then(|old| fs::set_permissions(&new, old.permissions())).map_err(unwritable)?;
    let expected = format!("bsk {}", manifest.version);
    if run_program(&new, &["--version"]).await.as_ref() != Some(&expected) {
        return Err(refusal(Reason::BadProgram, format!("the downloaded program does not start here as {expected}")));
    }
    Ok(new)
}

/// Has the new program refresh the extension and the daemon. Says what became of them.
async fn hand_over(home: &Home, program: &Path, may_restart: bool) -> Result<String> {
    let mut news = String::new();
    if extension::unpacked(home).is_some() {
        news += match run_program(program, &["extension", "path"]).await {
            Some(_) => "; the extension reloads when it is idle",
            None => "; the extension was not refreshed, so run `bsk extension path`",
        };
    }
    let Some(mut daemon) = Connection::open(home).await? else { return Ok(news) };
    let sessions = Browser::all(&daemon.status(1500).await?.peers).iter().map(|browser| browser.session_count).sum();
    drop(daemon);
    let fate = match sessions {
        _ if !may_restart => "was left running",
        1.. => &format!("was left running for {}, so run `bsk daemon restart` later", count(sessions, "session")),
        0 if run_program(program, &["daemon", "restart"]).await.is_some() => "was restarted",
        0 => "did not restart, so see `bsk doctor`",
    };
    Ok(format!("{news}; the daemon {fate}"))
}

pub async fn run(options: Options) -> Result<Output> {
    let manifest = Manifest::fetch()?;
    let latest = &manifest.version;
    let report = |status: &str, message: String| {
        let json =
            json!({ "status": status, "current_version": VERSION, "latest_version": latest, "message": message });
        Ok(Output::new(json, message))
    };
    if Version::parse(VERSION).is_ok_and(|current| current.cmp_precedence(latest).is_ge()) {
        return report("up_to_date", format!("bsk {VERSION} is up to date"));
    }
    if options.check {
        let notes = manifest.release_url.as_deref().map(|url| format!(" ({})", word(url))).unwrap_or_default();
        return report("update_available", format!("bsk {latest} is available{notes}; run `bsk update`"));
    }
    let confirm =
        || dialoguer::Confirm::new().with_prompt(format!("Update bsk from {VERSION} to {latest}?")).interact();
    if !(options.yes || output::can_ask() && confirm().unwrap_or(false)) {
        return report("cancelled", format!("nothing was changed; `bsk update --yes` installs {latest}"));
    }
    let home = Home::find()?;
    let program = env::current_exe().and_then(fs::canonicalize).map_err(failed("find", "the bsk program"))?;
    if !swap::replace(prepare(&manifest, &program).await?, &program).map_err(failed("replace", &program))? {
        let next = "a later bsk puts it in place; then run `bsk daemon restart`";
        return report("staged", format!("bsk {latest} is staged, and {next}"));
    }
    let news = hand_over(&home, &program, !options.no_restart_daemon).await;
    let news = news.unwrap_or_else(|error| format!("; {error}, so see `bsk doctor`"));
    report("updated", format!("updated bsk to {latest}{news}"))
}
