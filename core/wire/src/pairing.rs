//! Both ends prove that they hold one secret, without showing it.

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::{Header, PROTOCOL};
pub use crate::{code::Code, frame::Key};

/// The id that the manifest's `key` gives the unpacked extension.
pub const EXTENSION_ID: &str = "kiehhknhjcjfmjipdiebkbomppilligi";

/// The file in the unpacked extension's folder that tells it where its daemon is.
pub const PAIRING_FILE: &str = "pairing.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub version: u32,
    pub port: u16,
    pub secret: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Role {
    Relay,
    Browser,
    /// A CLI that comes by loopback.
    Caller,
    /// Its "proof" is never sent. Both ends keep it as the secret that follows a code.
    Successor,
}

/// One handshake. The port is part of the proof, so a stranger on an old port cannot pass the handshake through to
/// the real daemon and sit in the middle.
pub struct Handshake<'a> {
    pub pairing: &'a Pairing,
    pub browser_nonce: &'a str,
    pub relay_nonce: &'a str,
}

impl Handshake<'_> {
    pub fn prove(&self, role: Role) -> String {
        hex::encode(self.mac(role).finalize().into_bytes())
    }

    pub fn verify(&self, role: Role, proof: &str) -> bool {
        hex::decode(proof).is_ok_and(|proof| self.mac(role).verify_slice(&proof).is_ok())
    }

    /// The daemon's answer to a hello.
    pub fn challenge(&self) -> Header {
        Header::Challenge { protocol: PROTOCOL, nonce: self.relay_nonce.into(), proof: self.prove(Role::Relay) }
    }

    pub fn is_proved_by(&self, role: Role, answer: &Header) -> bool {
        matches!(answer, Header::Proof { proof } if self.verify(role, proof))
    }

    fn mac(&self, role: Role) -> Hmac<Sha256> {
        let mut mac =
            Hmac::<Sha256>::new_from_slice(self.pairing.secret.as_bytes()).expect("HMAC takes any key length");
        let role = match role {
            Role::Relay => "bsk relay",
            Role::Browser => "bsk browser",
            Role::Caller => "bsk caller",
            Role::Successor => "bsk successor",
        };
        for part in [role, &self.pairing.port.to_string(), self.browser_nonce, self.relay_nonce] {
            mac.update(&(part.len() as u32).to_be_bytes());
            mac.update(part.as_bytes());
        }
        mac
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_holds_for_one_secret_role_port_and_pair_of_nonces() {
        let pairing = |secret: &str, port| Pairing { version: 1, port, secret: secret.into() };
        let (ours, other_secret, other_port) = (pairing("s", 1), pairing("t", 1), pairing("s", 2));
        let handshake = |pairing, browser_nonce, relay_nonce| Handshake { pairing, browser_nonce, relay_nonce };
        let proof = handshake(&ours, "ab", "c").prove(Role::Relay);

        assert!(handshake(&ours, "ab", "c").verify(Role::Relay, &proof));
        assert!(!handshake(&ours, "ab", "c").verify(Role::Browser, &proof));
        assert!(!handshake(&ours, "a", "bc").verify(Role::Relay, &proof));
        assert!(!handshake(&other_secret, "ab", "c").verify(Role::Relay, &proof));
        assert!(!handshake(&other_port, "ab", "c").verify(Role::Relay, &proof));
        assert!(!handshake(&ours, "ab", "c").verify(Role::Relay, ""));
    }
}
