//! Launching a browser with a profile that `bsk` made, never the person's own.

mod find;
mod process;
mod profile;
mod supervisor;

use std::time::Duration;

use bsk_api::{Error, Result};
use tokio::time::{Instant, sleep};

pub use self::{
    profile::Profile,
    supervisor::{Options, supervise},
};
use crate::{
    client::Client,
    install::extension,
    platform::{background, interruptible, private_folder},
};

const CONNECT_WAIT: Duration = Duration::from_secs(45);
/// After this, a new browser is taken for the profile's although it has another id than last time.
const SAME_ID_WAIT: Duration = Duration::from_secs(5);

/// Gives the browser's id once it is connected, and whether it was running already.
pub async fn launch(client: &mut Client, profile: &Profile, options: &Options) -> Result<(String, bool)> {
    let name_of = |flag: &String| flag.trim().trim_start_matches(['-', '/']).to_lowercase();
    if options.arguments.iter().any(|flag| name_of(flag).starts_with("user-data-dir")) {
        let message = "--user-data-dir is refused: a launched browser never uses the person's profile";
        return Err(Error::invalid(message, "use --profile NAME"));
    }
    find::check_launchable(&find::browser()?)?;
    private_folder(&profile.folder)?;
    let was_running = profile.supervisor().await?.is_some();
    // Browsers that are about to find a new daemon must not be taken for this one.
    let others = browser_ids(client, if profile.browser_id().is_some() { 0 } else { 1500 }).await?;
    if !was_running {
        extension::unpack(&client.home)?;
        background::spawn(&client.home, ["browser", "keep"], &options.flags())?;
    }
    let connected = interruptible(connection(client, profile, &others)).await.flatten();
    if connected.is_err() && !was_running {
        profile.close(&client.home).await?;
    }
    connected.and_then(|id| profile.save_browser_id(&id).map(|()| (id, was_running)))
}

async fn browser_ids(client: &mut Client, wait_ms: u64) -> Result<Vec<String>> {
    Ok(client.status(wait_ms).await?.peers.into_iter().map(|status| status.peer.id).collect())
}

/// Waits for the profile's browser among those that connect, and gives its id.
async fn connection(client: &mut Client, profile: &Profile, others: &[String]) -> Result<String> {
    let (started, known) = (Instant::now(), profile.browser_id());
    loop {
        let ids = browser_ids(client, 0).await?;
        let takes_new = known.is_none() || started.elapsed() > SAME_ID_WAIT;
        let new = ids.iter().find(|id| takes_new && !others.contains(id));
        if let Some(id) = known.as_ref().filter(|id| ids.contains(id)).or(new) {
            return Ok(id.clone());
        }
        if profile.supervisor().await?.is_none() {
            return Err(profile.launch_failure("ended before it connected"));
        }
        if started.elapsed() > CONNECT_WAIT {
            return Err(profile.launch_failure("started, but its extension did not connect"));
        }
        sleep(Duration::from_millis(25)).await;
    }
}
