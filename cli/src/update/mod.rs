//! `update`, the only command that touches the network. The old program stays until the new one has been seen to start.

mod release;
pub mod swap;

use std::{env, fs, path::Path, process::Stdio, time::Duration};

use bsk_api::{Reason, Result, text::count};
use semver::Version;
use serde_json::json;
use tempfile::TempPath;

use self::release::{Manifest, refusal};
use crate::{
    client::ask_status,
    daemon, extension,
    files::failed,
    home::Home,
    output::{self, Output},
    status::Browser,
};

const CURRENT: &str = env!("CARGO_PKG_VERSION");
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
    let unwritable = failed("write to", folder.display());
    let draft = tempfile::Builder::new().prefix(".bsk-").suffix(env::consts::EXE_SUFFIX).tempfile_in(folder);
    let mut draft = draft.map_err(&unwritable)?;
    manifest.fetch_program(draft.as_file_mut())?;
    let new = draft.into_temp_path();
    fs::metadata(program).and_then(|old| fs::set_permissions(&new, old.permissions())).map_err(unwritable)?;
    match run_program(&new, &["--version"]).await {
        Some(said) if said == format!("bsk {}", manifest.version) => Ok(new),
        _ => Err(refusal(
            Reason::BadProgram,
            format!("the downloaded program does not start here as bsk {}", manifest.version),
        )),
    }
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
    let Some(mut relay) = daemon::try_connect(home).await? else { return Ok(news) };
    let sessions: usize =
        ask_status(&mut relay, 1500).await?.peers.iter().map(|peer| Browser::new(peer).session_count).sum();
    drop(relay);
    Ok(match sessions {
        _ if !may_restart => format!("{news}; the daemon was left running"),
        1.. => format!(
            "{news}; the daemon was left running for {}, so run `bsk daemon restart` later",
            count(sessions, "session")
        ),
        0 if run_program(program, &["daemon", "restart"]).await.is_some() => {
            format!("{news}; the daemon was restarted")
        }
        0 => format!("{news}; the daemon did not restart, so see `bsk doctor`"),
    })
}

pub async fn run(options: Options) -> Result<Output> {
    let manifest = Manifest::fetch()?;
    let latest = &manifest.version;
    let report = |status: &str, message: String| {
        let json =
            json!({ "status": status, "current_version": CURRENT, "latest_version": latest, "message": message });
        Ok(Output::new(&json, message))
    };
    if Version::parse(CURRENT).is_ok_and(|current| current.cmp_precedence(latest).is_ge()) {
        return report("up_to_date", format!("bsk {CURRENT} is up to date"));
    }
    if options.check {
        let notes =
            manifest.release_url.as_deref().map(|url| format!(" ({})", bsk_api::text::word(url))).unwrap_or_default();
        return report("update_available", format!("bsk {latest} is available{notes}; run `bsk update`"));
    }
    let confirm =
        || dialoguer::Confirm::new().with_prompt(format!("Update bsk from {CURRENT} to {latest}?")).interact();
    if !(options.yes || output::can_ask() && confirm().unwrap_or(false)) {
        return report("cancelled", format!("nothing was changed; `bsk update --yes` installs {latest}"));
    }
    let (home, program) =
        (Home::find()?, env::current_exe().and_then(fs::canonicalize).map_err(failed("find", "the bsk program"))?);
    let new = prepare(&manifest, &program).await?;
    if !swap::replace(new, &program).map_err(failed("replace", program.display()))? {
        return report(
            "staged",
            format!("bsk {latest} is staged, and a later bsk puts it in place; then run `bsk daemon restart`"),
        );
    }
    let news = hand_over(&home, &program, !options.no_restart_daemon).await;
    report(
        "updated",
        format!("updated bsk to {latest}{}", news.unwrap_or_else(|error| format!("; {error}, so see `bsk doctor`"))),
    )
}
