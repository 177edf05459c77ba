//! The codes that `bsk pair` has given out, and the browsers that have used one. Both the CLI and the daemon change this
//! file, under a lock.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::Duration,
};

use bsk_wire::pairing::{Code, Key};
use serde::{Deserialize, Serialize};

use crate::system::{now_ms, random, write_private};

const MAX_ENTRIES: usize = 100;

pub struct Pairings(pub PathBuf);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub(crate) secret: String,
    /// When a code expires, or when a browser was paired.
    pub at_ms: u64,
    /// The extension's origin. A code that has not been used has none.
    pub(crate) origin: Option<String>,
    /// The browser dialled the daemon's own port, so its proofs hold for no other.
    pub(crate) direct: bool,
    pub browser: String,
}

#[derive(Serialize, Deserialize)]
struct Content {
    version: u32,
    entries: Vec<Entry>,
}

impl Entry {
    pub(crate) fn admits(&self, origin: &str) -> bool {
        self.origin.as_ref().map_or(origin.starts_with("chrome-extension://"), |own| own == origin)
    }

    pub(crate) fn is(&self, key: &Key) -> bool {
        self.id == key.id && self.origin.is_none() == key.is_code
    }
}

impl Pairings {
    /// Without the codes that have expired. A file that cannot be read is an error, and is never written over.
    pub(crate) fn entries(&self) -> io::Result<Vec<Entry>> {
        let bytes = match fs::read(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?,
        };
        let content = serde_json::from_slice::<Content>(&bytes).ok().filter(|content| content.version == 1);
        let damaged = || {
            io::Error::other(format!("{} is damaged or of a later version; remove it and pair again", self.0.display()))
        };
        let mut entries = content.ok_or_else(damaged)?.entries;
        entries.retain(|entry| entry.origin.is_some() || now_ms() < entry.at_ms);
        Ok(entries)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Entry>) -> io::Result<T>) -> io::Result<T> {
        let lock = File::create(self.0.with_extension("lock"))?;
        lock.lock()?;
        let mut entries = self.entries()?;
        let result = change(&mut entries)?;
        write_private(&self.0, &Content { version: 1, entries }).map(|()| result)
    }

    pub fn paired(&self) -> io::Result<Vec<Entry>> {
        Ok(self.entries()?.into_iter().filter(|entry| entry.origin.is_some()).collect())
    }

    pub fn new_code(&self, life: Duration) -> io::Result<String> {
        let (code, at_ms) = (Code::from_random(random()?), now_ms() + life.as_millis() as u64);
        self.change(|entries| {
            if entries.len() >= MAX_ENTRIES {
                return Err(io::Error::other(format!(
                    "there are {MAX_ENTRIES} pairings and codes, which is the limit"
                )));
            }
            entries.push(Entry { id: code.id(), secret: code.secret(), at_ms, ..Entry::default() });
            Ok(code.to_string())
        })
    }

    /// Turns a code into a pairing. Of two browsers that race with one code, the second gets an error.
    pub(crate) fn redeem(&self, paired: Entry) -> io::Result<()> {
        self.change(|entries| {
            let code = entries.iter().position(|entry| entry.id == paired.id && entry.origin.is_none());
            entries.remove(code.ok_or_else(|| io::Error::other("the code has been used"))?);
            entries.retain(|entry| entry.origin != paired.origin || entry.browser != paired.browser);
            entries.push(paired);
            Ok(())
        })
    }

    /// Takes a pairing's id or its browser's, or none for all. Gives the ids that were removed.
    pub fn revoke(&self, name: Option<&str>) -> io::Result<Vec<String>> {
        let is_meant = |entry: &mut Entry| name.is_none_or(|name| name == entry.id || name == entry.browser);
        self.change(|entries| Ok(entries.extract_if(.., is_meant).map(|entry| entry.id).collect()))
    }
}
