//! `browser launch` and `browser close`: a browser with a profile that `bsk` made, never the person's own.

mod find;
mod keep;

use std::{fs, path::PathBuf, time::Duration};

use bsk_api::{Error, Reason, Result};
use bsk_relay::ipc::Connection;
use bsk_wire::Header;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    client::{Client, interruptible},
    daemon, detach, extension,
    files::write_atomically,
    home::{Home, make_private, socket_at},
    output::Output,
};

const CONNECT_WAIT: Duration = Duration::from_secs(45);
const CLOSE_WAIT: Duration = Duration::from_secs(20);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start Chromium, Chrome or Edge with the extension, and return once it is connected
    Launch(Options),
    /// Close a launched browser
    Close {
        /// Only the browser with this profile [default: all]
        #[arg(long, value_name = "NAME", value_parser = profile_name)]
        profile: Option<String>,
    },
    /// The background process that owns a launched browser
    #[command(hide = true)]
    Keep(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// Show no window
    #[arg(long)]
    headless: bool,
    /// Which profile to use; each keeps its own logins
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = profile_name)]
    profile: String,
    /// Passed on to the browser
    #[arg(last = true, value_name = "CHROME_ARGS")]
    arguments: Vec<String>,
}

/// What is known of a profile's browser from its last launch.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    browser_id: String,
}

struct Profile {
    name: String,
    /// Holds the browser's own folder, its log, and its keeper's socket.
    folder: PathBuf,
}

fn profile_name(text: &str) -> Result<String, &'static str> {
    let is_plain =
        (1..=40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    is_plain.then(|| text.into()).ok_or("a profile's name has up to 40 letters, digits, - and _")
}

impl Profile {
    fn open(home: &Home, name: &str) -> Result<Profile> {
        Ok(Profile { name: name.into(), folder: home.data()?.join("profiles").join(name) })
    }

    fn socket(&self) -> Result<PathBuf> {
        socket_at(self.folder.join("keeper.sock"))
    }

    async fn keeper(&self) -> Result<Option<Connection>> {
        Ok(Connection::open(&self.socket()?).await.ok())
    }

    fn browser_id(&self) -> Option<String> {
        serde_json::from_slice::<Record>(&fs::read(self.folder.join("browser.json")).ok()?)
            .ok()
            .map(|record| record.browser_id)
    }

    /// Says whether it was running.
    async fn close(&self, home: &Home) -> Result<bool> {
        let Some(mut keeper) = self.keeper().await? else { return Ok(false) };
        let _ = keeper.send(Header::Shutdown).await;
        let stuck = |_| Reason::NoReply.error("the browser does not close").hint("close its windows by hand");
        timeout(CLOSE_WAIT, keeper.receive()).await.map(drop).map_err(stuck)?;
        if let (Some(mut relay), Some(peer)) = (daemon::try_connect(home).await?, self.browser_id()) {
            let _ = relay.send(Header::Forget { peer }).await;
            let _ = crate::client::ask_status(&mut relay, 0).await;
        }
        Ok(true)
    }

    fn failure(&self, what: &str) -> Error {
        let path = self.folder.join("browser.log");
        let log = fs::read(&path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default();
        let last: Vec<_> =
            log.lines().rev().filter(|line| !line.contains("dbus") && !line.trim().is_empty()).take(3).collect();
        let message = last
            .iter()
            .rev()
            .fold(format!("the browser {what}"), |all, line| format!("{all}\n  {}", bsk_api::text::clip(line, 200)));
        Reason::LaunchFailed
            .error(message)
            .hint(format!("without a display, pass --headless; its log is {}", path.display()))
    }
}

pub async fn run(home: Home, command: Command) -> Result<Output> {
    match command {
        Command::Launch(options) => launch(home, options).await,
        Command::Keep(options) => keep::keep(&home, &Profile::open(&home, &options.profile)?, &options).await,
        Command::Close { profile } => {
            let all = fs::read_dir(home.data()?.join("profiles"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name().to_string_lossy().into());
            let mut closed = Vec::new();
            for name in profile.map_or_else(|| all.collect(), |name| vec![name]) {
                if Profile::open(&home, &name)?.close(&home).await? {
                    closed.push(name);
                }
            }
            let text = if closed.is_empty() {
                "no launched browser was running".into()
            } else {
                format!("closed {}", closed.join(", "))
            };
            Ok(Output::new(&json!({ "closed": closed }), text))
        }
    }
}

async fn launch(home: Home, options: Options) -> Result<Output> {
    if options
        .arguments
        .iter()
        .any(|word| word.trim().trim_start_matches(['-', '/']).to_lowercase().starts_with("user-data-dir"))
    {
        return Err(Error::invalid(
            "--user-data-dir is refused: a launched browser never uses the person's profile",
            "use --profile NAME",
        ));
    }
    find::browser()?;
    let (profile, mut client) = (Profile::open(&home, &options.profile)?, Client::new(home.clone()));
    make_private(&profile.folder)?;
    let (was_running, known) = (profile.keeper().await?.is_some(), profile.browser_id());
    // Browsers that are about to find a new daemon must not be taken for this one.
    let others = client.status(if known.is_some() { 0 } else { 1500 }).await?.peers;
    if !was_running {
        extension::unpack(&home)?;
        let flags =
            ["browser", "keep", "--profile", &profile.name].into_iter().chain(options.headless.then_some("--headless"));
        detach::spawn(&home, flags.chain(["--"]).chain(options.arguments.iter().map(String::as_str)))?;
    }

    let deadline = Instant::now() + CONNECT_WAIT;
    let connected = async {
        loop {
            let peers = client.status(0).await?.peers;
            let is_new = |id: &String| others.iter().all(|other| other.peer.id != *id);
            let ids = || peers.iter().map(|status| &status.peer.id);
            let is_late = deadline - Instant::now() < CONNECT_WAIT - Duration::from_secs(5);
            if let Some(id) = ids()
                .find(|id| Some(*id) == known.as_ref())
                .or(ids().find(|id| is_new(id) && (known.is_none() || is_late)))
            {
                return Ok(id.clone());
            }
            if profile.keeper().await?.is_none() {
                return Err(profile.failure("ended before it connected"));
            }
            if Instant::now() > deadline {
                return Err(profile.failure("started, but its extension did not connect"));
            }
            sleep(Duration::from_millis(25)).await;
        }
    };
    let connected = interruptible(connected).await.flatten();
    if connected.is_err() && !was_running {
        profile.close(&home).await?;
    }
    let browser_id = connected?;
    write_atomically(
        &profile.folder.join("browser.json"),
        json!(Record { version: 1, browser_id: browser_id.clone() }).to_string().as_bytes(),
    )?;
    let text = format!(
        "browser {browser_id} {} (profile {})",
        if was_running { "was already running" } else { "is connected" },
        profile.name
    );
    let user_data_dir = profile.folder.join("data");
    Ok(Output::new(
        &json!({ "instance_id": browser_id, "profile": profile.name, "user_data_dir": user_data_dir.to_string_lossy(), "launched": !was_running }),
        text,
    ))
}
