//! A launched browser's process, and the one that takes its place when it restarts itself, as after an update.

use std::{io, time::Duration};

use tokio::{
    process::{Child, Command},
    time::{sleep, timeout},
};

const GRACE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);

pub struct BrowserProcess {
    child: Child,
    /// A successor, or the browser behind a wrapper, stays in the process group, whose id no other process can get
    /// while it has a member.
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
    /// A running browser has this file in its profile, and Windows deletes it when the process ends.
    #[cfg(windows)]
    lock_file: std::path::PathBuf,
}

#[cfg(unix)]
impl BrowserProcess {
    pub fn start(command: &mut Command, _: &super::Profile) -> io::Result<BrowserProcess> {
        // A container may have nobody who collects the orphans that have ended, and those would still count as members.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let child = command.process_group(0).spawn()?;
        Ok(BrowserProcess { group: child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)), child })
    }

    async fn successor_ended(&mut self) {
        use rustix::process::{WaitOptions, test_kill_process_group, waitpgid};
        let has_members = |group| {
            while let Ok(Some(_)) = waitpgid(group, WaitOptions::NOHANG) {}
            test_kill_process_group(group).is_ok()
        };
        while self.group.is_some_and(has_members) {
            sleep(POLL).await;
        }
        self.group = None;
    }

    /// Its helper processes pay no heed to an interrupt.
    async fn signal(&mut self, is_forced: bool) {
        use rustix::process::{Signal, kill_process_group};
        self.group.map(|group| kill_process_group(group, if is_forced { Signal::KILL } else { Signal::INT }));
    }
}

#[cfg(windows)]
impl BrowserProcess {
    pub fn start(command: &mut Command, profile: &super::Profile) -> io::Result<BrowserProcess> {
        Ok(BrowserProcess { child: command.spawn()?, lock_file: profile.user_data_dir().join("lockfile") })
    }

    async fn successor_ended(&mut self) {
        sleep(40 * POLL).await;
        while self.lock_file.exists() {
            sleep(POLL).await;
        }
    }

    /// A successor is out of reach, since nothing ties it to this process.
    async fn signal(&mut self, is_forced: bool) {
        match self.child.id() {
            Some(_) if is_forced => drop(self.child.start_kill()),
            Some(id) => drop(Command::new("taskkill").args(["/PID", &id.to_string()]).output().await),
            None => {}
        }
    }
}

impl BrowserProcess {
    pub async fn ended(&mut self) {
        let _ = self.child.wait().await;
        self.successor_ended().await;
    }

    /// Asks first, so that the profile's logins are written out. Returns once it has ended.
    pub async fn end(&mut self) {
        self.signal(false).await;
        if timeout(GRACE, self.ended()).await.is_err() {
            self.signal(true).await;
            self.ended().await;
        }
    }
}
