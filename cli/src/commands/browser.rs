//! `browser launch` and `browser close`.

use bsk_api::Result;
use serde_json::json;

use crate::{
    client::Client,
    launcher::{self, Options, Profile},
    output::Output,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start Chromium, Chrome or Edge with the extension, and return once it is connected
    Launch(Options),
    /// Close a launched browser
    Close {
        /// Only the browser with this profile [default: all]
        #[arg(long, value_name = "NAME", value_parser = Profile::check_name)]
        profile: Option<String>,
    },
    /// The background process that owns a launched browser
    #[command(name = "keep", hide = true)]
    Supervise(Options),
}

pub async fn run(mut client: Client, command: Command) -> Result<Output> {
    let home = &client.home.clone();
    match command {
        Command::Launch(options) => {
            let profile = Profile::named(home, &options.profile)?;
            let (id, was_running) = launcher::launch(&mut client, &profile, &options).await?;
            let (name, folder) = (&profile.name, profile.user_data_dir().display().to_string());
            let json = json!({ "instance_id": id, "profile": name, "user_data_dir": folder, "launched": !was_running });
            let state = if was_running { "was already running" } else { "is connected" };
            Ok(Output::new(json, format!("browser {id} {state} (profile {name})")))
        }
        Command::Close { profile } => {
            let mut closed = Vec::new();
            for profile in profile.map_or_else(|| Profile::all(home), |name| Ok(vec![Profile::named(home, &name)?]))? {
                closed.extend(profile.close(home).await?.then_some(profile.name));
            }
            let text = format!("closed {}", closed.join(", "));
            let text = if closed.is_empty() { "no launched browser was running" } else { &text };
            Ok(Output::new(json!({ "closed": closed }), text))
        }
        Command::Supervise(options) => launcher::supervise(home, &options).await.map(|()| Output::default()),
    }
}
