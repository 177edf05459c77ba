//! Starting `bsk` in the background, tied to nothing of the caller's.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use bsk_api::{Error, Reason, Result};

use super::{Home, failed};

const READY: &str = "ready";

/// Runs this subcommand of `bsk`, and returns once it has called [`report_ready`], or with its error.
pub fn spawn(home: &Home, subcommand: [&str; 2], flags: &[String]) -> Result<()> {
    let mut command = Command::new(std::env::current_exe().map_err(failed("find", "the bsk program"))?);
    command.arg("--json").args(subcommand).args(flags).env("BSK_HOME", &home.path);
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
    let _ = writeln!(io::stdout(), "{READY}");
}

fn start(command: &mut Command) -> io::Result<Child> {
    #[cfg(windows)]
    {
        use std::os::windows::process::CommandExt;

        use windows_sys::Win32::System::Threading::*;
        let detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
        if let Ok(child) = command.creation_flags(detached | CREATE_BREAKAWAY_FROM_JOB).spawn() {
            return Ok(child);
        }
        // A job may forbid leaving it.
        command.creation_flags(detached);
    }
    command.spawn()
}

/// Leaves the caller's session, and closes whatever else it handed down: a pipe that is held open makes its reader wait.
/// This must come before the process opens anything of its own.
#[cfg_attr(unix, expect(unsafe_code))]
pub fn leave_caller() {
    #[cfg(unix)]
    {
        let _ = rustix::process::setsid();
        let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        let listed: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        // The listing's own descriptor is among them, and is closed already.
        let is_inherited = |number: &i32| *number > 2 && std::fs::metadata(format!("/dev/fd/{number}")).is_ok();
        // SAFETY: each is open, and nothing in this process owns it.
        listed.into_iter().filter(is_inherited).for_each(|descriptor| unsafe { rustix::io::close(descriptor) });
    }
}

/// Windows hands every inheritable handle down, so even a child's child, such as the daemon after an update, would
/// hold the caller's pipes.
#[cfg(windows)]
#[expect(unsafe_code)]
pub fn stop_handing_down_pipes() {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only changes a flag of a handle, and fails for one that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
