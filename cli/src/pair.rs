//! `pair`: codes for a browser on another machine, or for a store build of the extension.

use std::time::Duration;

use bsk_api::{Error, Millis, Reason, Result, activity::timestamp, text};
use bsk_relay::pairings::{Entry, Pairings};
use bsk_wire::Header;
use serde_json::json;

use crate::{
    client::{Client, ask_status},
    daemon,
    files::failed,
    home::Home,
    output::Output,
};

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

/// It is in the data folder, so an agent that has only `BSK_HOME` cannot pair anything.
pub fn book(home: &Home) -> Result<Pairings> {
    Ok(Pairings(home.data()?.join("pairings.json")))
}

pub async fn run(home: Home, options: Options) -> Result<Output> {
    let (book, unusable) = (book(&home)?, failed("use", "the pairings"));
    match options.command {
        None if !(1..=3_600_000).contains(&options.expires.0) => {
            Err(Error::invalid("a code holds for at most an hour", "give --expires 1h or less"))
        }
        None => {
            let address = format!("ws://127.0.0.1:{}", Client::new(home).status(0).await?.port);
            let code = book.new_code(Duration::from_millis(options.expires.0)).map_err(unusable)?;
            let text = format!(
                "{code}\nEnter this code under Relay in the extension's popup. It works once, within {}.\nOn this machine the address is {address}; from another, give the wss:// address of this one.",
                options.expires
            );
            Ok(Output::new(&json!({ "code": code, "expires_in_ms": options.expires.0, "address": address }), text))
        }
        Some(Command::List) => {
            let describe = |Entry { id, browser, at_ms, .. }: Entry| {
                let at = timestamp(at_ms);
                let line = format!("{id} browser={} paired={at}", text::word(&browser));
                (json!({ "id": id, "browser_instance_id": browser, "paired_at_ms": at_ms }), line)
            };
            let (entries, lines): (Vec<_>, Vec<_>) = book.paired().map_err(unusable)?.into_iter().map(describe).unzip();
            Ok(Output::new(
                &entries,
                if lines.is_empty() { "no browser is paired by a code".into() } else { lines.join("\n") },
            ))
        }
        Some(Command::Revoke { id, .. }) => {
            let revoked = book.revoke(id.as_deref()).map_err(unusable)?;
            if let Some(id) = id.filter(|_| revoked.is_empty()) {
                let message = format!("there is no pairing {}", text::quote(&id));
                return Err(Reason::PairingNotFound.error(message).hint("see `bsk pair list`"));
            }
            if let Some(mut relay) = daemon::try_connect(&home).await? {
                let _ = relay.send(Header::Revoked).await;
                ask_status(&mut relay, 0).await?;
            }
            let text = format!("revoked {}", if revoked.is_empty() { "nothing".into() } else { revoked.join(" ") });
            Ok(Output::new(&json!({ "revoked": revoked }), text))
        }
    }
}
