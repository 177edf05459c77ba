//! Which browsers were connected a moment ago. Calls wait longer for those: a stopped worker takes up to 30 s to be
//! woken. The list is kept in a file so that it outlasts a killed daemon. If the file is lost, calls only wait less.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use bsk_wire::Peer;
use serde::{Deserialize, Serialize};

use crate::system::now_ms;

const REMEMBER_MS: u64 = 60_000;

#[derive(Serialize, Deserialize)]
struct Sighting {
    at_ms: u64,
    addresses: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Recent {
    version: u32,
    peers: BTreeMap<String, Sighting>,
    /// The browsers whose last word was that the person turned the connection off.
    #[serde(default)]
    switched_off: BTreeSet<String>,
    #[serde(skip)]
    path: PathBuf,
}

impl Recent {
    pub fn load(path: PathBuf) -> Self {
        let saved = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Recent { version: 1, path, ..saved.unwrap_or_default() }
    }

    pub fn saw(&mut self, peer: &Peer) {
        self.switched_off.remove(&peer.id);
        self.peers.insert(peer.id.clone(), Sighting { at_ms: now_ms(), addresses: peer.addresses.clone() });
        self.save();
    }

    pub fn forget(&mut self, id: &str) {
        self.peers.remove(id);
        self.save();
    }

    pub fn note_switched_off(&mut self, id: &str) {
        self.switched_off.insert(id.into());
        self.forget(id);
    }

    pub fn has_switched_off(&self) -> bool {
        !self.switched_off.is_empty()
    }

    /// The ids of recent browsers that answered for `address`, or of all recent ones.
    pub fn holders<'a>(&'a self, address: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        let holds =
            move |seen: &Sighting| address.is_none_or(|address| seen.addresses.iter().any(|own| own == address));
        self.peers.iter().filter(move |(_, seen)| is_fresh(seen) && holds(seen)).map(|(id, _)| id.as_str())
    }

    fn save(&mut self) {
        self.peers.retain(|_, seen| is_fresh(seen));
        if let Err(error) = fs::write(&self.path, serde_json::to_vec(self).unwrap_or_default()) {
            tracing::warn!("cannot write {}: {error}", self.path.display());
        }
    }
}

fn is_fresh(seen: &Sighting) -> bool {
    now_ms().abs_diff(seen.at_ms) < REMEMBER_MS
}
