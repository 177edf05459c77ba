//! Which relay this browser dials: the one named in the extension's folder, or one that the person paired it with.

use bsk_api::{Reason, Result};
use bsk_policy::Ending;
use bsk_wire::pairing::{self, Key, PAIRING_FILE, Pairing};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::{Host, Url};

use crate::{Engine, chrome::Ignored, link::Status};

const DEFAULT_ADDRESS: &str = "ws://127.0.0.1:52800";
const PAIRING_MS: u64 = 20_000;

/// A relay that was paired by a code, as `storage.local` has it under `relay`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Paired {
    version: u32,
    pub address: String,
    id: String,
    pub secret: String,
}

/// Where to connect, and with what.
pub struct Dial {
    pub url: Url,
    pub pairing: Pairing,
    pub key: Option<Key>,
}

/// The pairing that the person has asked for in the popup. The link tries it once.
#[derive(Default)]
pub enum Attempt {
    #[default]
    None,
    Waiting(Paired),
    Ended(Status),
}

/// The popup has words for each reason.
fn refusal(reason: Reason) -> bsk_api::Error {
    reason.error(reason.to_string())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    }
}

/// Reads an address as people paste it. Nothing travels in the clear beyond this machine.
fn address(typed: &str) -> Result<Url> {
    let typed = Some(typed.trim()).filter(|typed| !typed.is_empty()).unwrap_or(DEFAULT_ADDRESS);
    let (scheme, rest) = typed.split_once("://").unwrap_or(("", typed));
    let parse = |scheme| Url::parse(&format!("{scheme}://{rest}")).map_err(|_| refusal(Reason::BadAddress));
    let plain = parse("ws")?;
    match scheme.to_lowercase().as_str() {
        _ if plain.fragment().is_some() || plain.authority().contains('@') => Err(refusal(Reason::BadAddress)),
        "" | "ws" | "http" if is_loopback(&plain) => Ok(plain),
        "" | "wss" | "https" => parse("wss"),
        "ws" | "http" => Err(refusal(Reason::PlainAddress)),
        _ => Err(refusal(Reason::BadAddress)),
    }
}

impl Dial {
    pub fn is_local(&self) -> bool {
        is_loopback(&self.url)
    }
}

impl Engine {
    pub(crate) fn dial_for(&self, paired: &Paired, is_code: bool) -> Option<Dial> {
        let url = address(&paired.address).ok()?;
        let (port, browser) = (url.port_or_known_default()?, self.store.borrow().browser_id.clone());
        let key = Some(Key { id: paired.id.clone(), is_code, port, browser });
        Some(Dial { url, pairing: Pairing { version: 1, port, secret: paired.secret.clone() }, key })
    }

    pub(crate) async fn usual_dial(&self) -> Option<Dial> {
        let paired = self.store.borrow().relay.clone();
        if let Some(paired) = paired {
            return self.dial_for(&paired, false);
        }
        let pairing: Pairing = serde_json::from_str(&self.own_file(PAIRING_FILE).await?).ok()?;
        Some(Dial { url: address(&format!("127.0.0.1:{}", pairing.port)).ok()?, pairing, key: None })
    }

    pub(crate) async fn pair(&self, typed_address: &str, typed_code: &str) -> Result<()> {
        let address = address(typed_address)?.into();
        let code: pairing::Code = typed_code.parse().map_err(|()| refusal(Reason::BadCode))?;
        self.link.borrow_mut().attempt =
            Attempt::Waiting(Paired { version: 1, address, id: code.id(), secret: code.secret() });
        self.notify();
        self.until(self.now() + PAIRING_MS, || matches!(self.link.borrow().attempt, Attempt::Ended(_)).then_some(()))
            .await;
        match std::mem::take(&mut self.link.borrow_mut().attempt) {
            Attempt::Ended(Status::Connected { .. }) => Ok(()),
            Attempt::Ended(Status::TooManyAttempts) => Err(refusal(Reason::TooManyAttempts)),
            Attempt::Ended(Status::Refused | Status::Stranger { .. }) => Err(refusal(Reason::WrongCode)),
            _ => Err(refusal(Reason::Unreachable)),
        }
    }

    /// The sessions were given to the agents of the earlier relay, so they end.
    pub(crate) async fn keep_relay(&self, relay: Option<Paired>) -> Result<()> {
        self.chrome::<Ignored>("storage.local.set", json!([{ "relay": relay }])).await?;
        self.store.borrow_mut().relay = relay;
        self.decide(|policy, _| policy.end_all(Ending::Disconnected));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_dialled_in_the_clear() {
        for (typed, expected) in [
            ("", "ws://127.0.0.1:52800/"),
            ("localhost:9", "ws://localhost:9/"),
            ("ws://[::1]:9", "ws://[::1]:9/"),
            (" Relay.Example:8443 ", "wss://relay.example:8443/"),
            ("HTTPS://example.com/bsk", "wss://example.com/bsk"),
            ("ws://example.com", "plain_address"),
            ("ws://127.0.0.1.example.com", "plain_address"),
            ("ws://localhost@example.com", "bad_address"),
            ("ftp://localhost", "bad_address"),
        ] {
            assert_eq!(address(typed).map_or_else(|error| error.reason_text().into(), String::from), expected);
        }
    }
}
