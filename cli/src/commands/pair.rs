//! `pair`: codes for a browser on another machine, or for a store build of the extension.

use std::time::Duration;

use bsk_api::{Error, Millis, Reason, Result, activity::timestamp, text};
use bsk_relay::pairings::Entry;
use bsk_wire::Header;
use serde_json::json;

use crate::{client::Client, daemon, output::Output, platform::failed};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    /// How long the code holds, up to 1h
    #[arg(long, default_value = "10m", value_name = "DURATION")]
    expires: Millis,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the browsers that were paired by a code
    List,
    /// End a pairing, and cut its connection
    Revoke {
        /// The pairing's id or its browser's, from `pair list`
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every pairing, and every code that has not been used
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

pub async fn run(mut client: Client, Options { expires, command }: Options) -> Result<Output> {
    let (pairings, unusable) = (client.home.pairings()?, failed("use", "the pairings"));
    match command {
        None if !(1..=3_600_000).contains(&expires.0) => {
            Err(Error::invalid("a code holds for at most an hour", "give --expires 1h or less"))
        }
        None => {
            let address = format!("ws://127.0.0.1:{}", client.status(0).await?.port);
            let code = pairings.new_code(Duration::from_millis(expires.0)).map_err(unusable)?;
            let text = format!(
                "{code}\nEnter this code under Relay in the extension's popup. It works once, within {expires}.\n\
                 On this machine the address is {address}; from another, give the wss:// address of this one."
            );
            Ok(Output::new(json!({ "code": code, "expires_in_ms": expires.0, "address": address }), text))
        }
        Some(Command::List) => {
            let describe = |Entry { id, browser, at_ms, .. }: Entry| {
                let line = format!("{id} browser={} paired={}", text::word(&browser), timestamp(at_ms));
                (json!({ "id": id, "browser_instance_id": browser, "paired_at_ms": at_ms }), line)
            };
            let paired = pairings.paired().map_err(unusable)?;
            Ok(Output::list(paired.into_iter().map(describe), "no browser is paired by a code"))
        }
        Some(Command::Revoke { id, .. }) => {
            let revoked = pairings.revoke(id.as_deref()).map_err(unusable)?;
            if let Some(id) = id.filter(|_| revoked.is_empty()) {
                let message = format!("there is no pairing {}", text::quote(&id));
                return Err(Reason::PairingNotFound.error(message).hint("see `bsk pair list`"));
            }
            daemon::tell(&client.home, Header::Revoked).await?;
            let text = format!("revoked {}", if revoked.is_empty() { "nothing".into() } else { revoked.join(" ") });
            Ok(Output::new(json!({ "revoked": revoked }), text))
        }
    }
}
