//! The process that owns a launched browser. Only a parent can end a process without trusting a stored pid, and
//! Google's Chrome keeps an extension only for as long as somebody holds the pipe that loaded it.

use std::{fs::File, path::Path, process::Stdio};

use bsk_api::{Error, Result};
use bsk_relay::ipc::Listener;
use bsk_wire::Header;
use tokio::process::Command;

use super::{Profile, find, process::BrowserProcess};
use crate::{
    install::extension,
    platform::{Home, background, failed, interruption, private_folder, try_lock, write_atomically},
};

const QUIET: [&str; 6] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // Without this, Edge on Windows may start itself again as another process.
    "--edge-skip-compat-layer-relaunch",
];

#[derive(clap::Args)]
pub struct Options {
    /// Show no window
    #[arg(long)]
    headless: bool,
    /// Which profile to use; each keeps its own logins
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = Profile::check_name)]
    pub profile: String,
    /// Passed on to the browser
    #[arg(last = true, value_name = "CHROME_ARGS")]
    pub arguments: Vec<String>,
}

impl Options {
    /// What hands these options to a background process.
    pub fn flags(&self) -> Vec<String> {
        let own = [Some(format!("--profile={}", self.profile)), self.headless.then(|| "--headless".into())];
        own.into_iter().flatten().chain(["--".into()]).chain(self.arguments.clone()).collect()
    }
}

fn command(program: &Path, profile: &Profile, extension: &Path, options: &Options) -> Result<Command> {
    let log = File::create(profile.log_file()).map_err(failed("write", profile.log_file()))?;
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).args(QUIET);
    command.arg(format!("--user-data-dir={}", profile.user_data_dir().display()));
    if options.headless {
        command.args(["--headless=new", "--screen-info={1440x1000}"]);
    }
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        // Chromium does not start as root with its sandbox.
        command.arg("--no-sandbox");
    }
    // Of several such flags, the browser would heed only the last.
    let (loads, others): (Vec<_>, Vec<_>) =
        options.arguments.iter().partition(|word| word.starts_with("--load-extension="));
    let more: String = loads.iter().map(|word| word.replacen("--load-extension=", ",", 1)).collect();
    command.arg(format!("--load-extension={}{more}", extension.display())).args(&others);
    if others.iter().all(|word| word.starts_with('-')) {
        command.arg("about:blank");
    }
    Ok(command)
}

/// An unpacked extension that reloads itself, as it does after an update, comes back only in developer mode.
fn allow_reloads(profile: &Profile) -> Result<()> {
    let folder = profile.user_data_dir().join("Default");
    if folder.exists() {
        return Ok(());
    }
    write_atomically(&private_folder(folder)?.join("Preferences"), r#"{"extensions":{"ui":{"developer_mode":true}}}"#)
}

/// Google's own builds ignore `--load-extension`. Gives the pipes, which must stay open.
#[cfg(unix)]
async fn load_through_pipe(
    command: &mut Command,
    program: &Path,
    extension: &Path,
) -> std::io::Result<Option<impl Sized + use<>>> {
    use std::io::{self, Write};

    use command_fds::{CommandFdExt, FdMapping};
    let version = String::from_utf8_lossy(&Command::new(program).arg("--version").output().await?.stdout).into_owned();
    if !version.starts_with("Google Chrome") || version.contains("for Testing") {
        return Ok(None);
    }
    let ((commands, mut to_browser), (from_browser, answers)) = (io::pipe()?, io::pipe()?);
    let mappings =
        [(commands.into(), 3), (answers.into(), 4)].map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
    command.args(["--remote-debugging-pipe", "--enable-unsafe-extension-debugging"]);
    command.fd_mappings(mappings.into()).map_err(io::Error::other)?;
    let params = serde_json::json!({ "path": extension.to_string_lossy() });
    let load = serde_json::json!({ "id": 1, "method": "Extensions.loadUnpacked", "params": params });
    write!(to_browser, "{load}\0")?;
    Ok(Some((to_browser, from_browser)))
}

pub async fn supervise(home: &Home, options: &Options) -> Result<()> {
    let profile = &Profile::named(home, &options.profile)?;
    let Some(lock) = try_lock(&profile.folder.join("keeper.lock"))? else {
        let message = format!("the profile {} is being launched already", profile.name);
        return Err(Error::invalid(message, "wait for that, or use another --profile"));
    };
    let (program, extension, socket) = (find::browser()?, extension::unpack(home)?, profile.socket()?);
    allow_reloads(profile)?;
    let mut command = command(&program, profile, &extension, options)?;
    #[cfg(unix)]
    let _pipes = load_through_pipe(&mut command, &program, &extension).await.map_err(failed("start", &program))?;
    let listener = Listener::bind(&socket).map_err(failed("listen on", &socket))?;
    let mut browser = BrowserProcess::start(&mut command, profile).map_err(failed("start", &program))?;
    background::report_ready();

    let asked_to_close = async {
        loop {
            if let Ok(mut caller) = listener.accept().await
                && caller.receive().await.is_ok_and(|frame| frame.header == Header::Shutdown)
            {
                return Some(caller);
            }
        }
    };
    let caller = tokio::select! {
        () = browser.ended() => None,
        () = interruption() => None,
        caller = asked_to_close => caller,
    };
    browser.end().await;
    // The caller takes the end of its connection to mean that the profile is free.
    drop((listener, lock, caller));
    Ok(())
}
