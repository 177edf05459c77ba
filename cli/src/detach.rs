//! Starting `bsk` in the background, tied to nothing of the caller's.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use bsk_api::{Error, Reason, Result};

use crate::{files::failed, home::Home};

const READY: &str = "ready";

/// Runs `bsk` with these arguments, and returns once it has called [`report_ready`], or with its error.
pub fn spawn(home: &Home, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
    let mut command = Command::new(std::env::current_exe().map_err(failed("find", "the bsk program"))?);
    command.arg("--json").args(arguments.into_iter().map(Into::into)).env("BSK_HOME", &home.path);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = start(&mut command).map_err(failed("start", "bsk in the background"))?;
    let line = child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok()).unwrap_or_default();
    if line == READY {
        return Ok(());
    }
    let _ = child.wait();
    Err(serde_json::from_str::<Error>(&line)
        .unwrap_or_else(|_| Reason::StartFailed.error("the background process ended at once").hint("see `bsk logs`")))
}

pub fn report_ready() {
    let _ = crate::output::print(READY);
}

#[cfg(unix)]
fn start(command: &mut Command) -> std::io::Result<std::process::Child> {
    command.spawn()
}

/// Leaves the caller's session, and closes whatever else it handed down: a pipe that is held open makes its reader wait.
/// This must come before the process opens anything of its own.
#[cfg(unix)]
pub fn leave_caller() {
    let _ = rustix::process::setsid();
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let listed: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // The listing's own descriptor is among them, and is closed already.
    for descriptor in
        listed.into_iter().filter(|&number| number > 2 && std::fs::metadata(format!("/dev/fd/{number}")).is_ok())
    {
        // SAFETY: it is open, and nothing in this process owns it.
        #[allow(unsafe_code)]
        unsafe {
            rustix::io::close(descriptor);
        }
    }
}

/// Windows hands every inheritable handle down, so even a child's child, such as the daemon after an update, would
/// hold the caller's pipes.
#[cfg(windows)]
pub fn keep_pipes_to_itself() {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    for handle in
        [std::io::stdin().as_raw_handle(), std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()]
    {
        // SAFETY: the call only changes a flag of a handle, and fails for one that is not valid.
        #[allow(unsafe_code)]
        unsafe {
            SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
        }
    }
}

#[cfg(windows)]
fn start(command: &mut Command) -> std::io::Result<std::process::Child> {
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::System::Threading::{
        CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS,
    };
    let detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    // A job may forbid leaving it.
    command
        .creation_flags(detached | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
        .or_else(|_| command.creation_flags(detached).spawn())
}

#[cfg(windows)]
pub fn leave_caller() {}
