//! Which daemon this browser dials: the one named in the extension's folder, or one that the person paired it with.

use bsk_api::{Reason, Result};
use bsk_wire::pairing::{self, Key, Pairing};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

const DEFAULT_ADDRESS: &str = "ws://127.0.0.1:52800";

/// A daemon that was paired by a code, as it is stored under `relay`.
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

/// The screens have words for each reason.
pub fn refusal(reason: Reason) -> bsk_api::Error {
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

impl Paired {
    /// From what the person has entered in the popup.
    pub fn typed(typed_address: &str, typed_code: &str) -> Result<Paired> {
        let address = address(typed_address)?.into();
        let code: pairing::Code = typed_code.parse().map_err(|()| refusal(Reason::BadCode))?;
        Ok(Paired { version: 1, address, id: code.id(), secret: code.secret() })
    }

    /// `is_code` is for the first time, before the code has been traded for a lasting secret.
    pub fn dial(&self, browser: String, is_code: bool) -> Option<Dial> {
        let url = address(&self.address).ok()?;
        let port = url.port_or_known_default()?;
        let key = Some(Key { id: self.id.clone(), is_code, port, browser });
        Some(Dial { url, pairing: Pairing { version: 1, port, secret: self.secret.clone() }, key })
    }
}

impl Dial {
    /// Takes the pairing file that `bsk` writes into the extension's folder.
    pub fn from_file(json: &str) -> Option<Dial> {
        let pairing: Pairing = serde_json::from_str(json).ok()?;
        Some(Dial { url: address(&format!("127.0.0.1:{}", pairing.port)).ok()?, pairing, key: None })
    }

    pub fn is_local(&self) -> bool {
        is_loopback(&self.url)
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
