//! Which browsers were connected a moment ago. Calls wait longer for those: a stopped worker takes up to 30 s to be
//! woken. The list is kept in a file so that it outlasts a killed relay. Losing it costs only that patience.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use bsk_wire::Peer;
use serde::{Deserialize, Serialize};

const REMEMBER_MS: u64 = 60_000;

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

#[derive(Serialize, Deserialize)]
struct Sighting {
    at_ms: u64,
    addresses: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    peers: BTreeMap<String, Sighting>,
}

pub struct Recent {
    path: PathBuf,
    file: File,
}

impl Recent {
    pub fn load(path: PathBuf) -> Self {
        let file = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Recent { path, file: file.unwrap_or(File { version: 1, peers: BTreeMap::new() }) }
    }

    pub fn saw(&mut self, peer: &Peer) {
        self.file.peers.insert(peer.id.clone(), Sighting { at_ms: now_ms(), addresses: peer.addresses.clone() });
        self.save();
    }

    pub fn forget(&mut self, id: &str) {
        self.file.peers.remove(id);
        self.save();
    }

    /// The ids of recent browsers that answered for `address`, or of all recent ones.
    pub fn holders<'a>(&'a self, address: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        let holds =
            move |seen: &Sighting| address.is_none_or(|address| seen.addresses.iter().any(|own| own == address));
        self.file.peers.iter().filter(move |(_, seen)| is_fresh(seen) && holds(seen)).map(|(id, _)| id.as_str())
    }

    fn save(&mut self) {
        self.file.peers.retain(|_, seen| is_fresh(seen));
        if let Err(error) = fs::write(&self.path, serde_json::to_vec(&self.file).unwrap_or_default()) {
            tracing::warn!("cannot write {}: {error}", self.path.display());
        }
    }
}

fn is_fresh(seen: &Sighting) -> bool {
    now_ms().abs_diff(seen.at_ms) < REMEMBER_MS
}
