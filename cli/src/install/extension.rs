//! The extension that is built into this program, and its pairing with this home.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use bsk_api::Result;
use bsk_wire::pairing::{PAIRING_FILE, Pairing};
use itertools::Itertools;
use serde_json::json;

use crate::platform::{Home, failed, lock, private_folder, read_json, write_atomically};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension.rs"));
const MANIFEST: &str = "manifest.json";
const FIRST_PORT: u16 = 52800;

fn folder(home: &Home) -> Result<PathBuf> {
    private_folder(home.data()?.join("extension"))
}

/// This home's secret and port, which both ends read from the extension's folder. A missing or broken file is made
/// anew, and the extension follows it.
pub fn pairing(home: &Home, port: Option<u16>) -> Result<Pairing> {
    let (path, _lock) = (folder(home)?.join(PAIRING_FILE), lock(&home.data()?.join("pairing.lock"))?);
    let saved = read_json::<Pairing>(&path).filter(|saved| saved.secret.len() >= 32);
    let new = || bsk_relay::random_token().map(|secret| Pairing { version: 1, port: FIRST_PORT, secret });
    let mut pairing = saved.clone().map_or_else(new, Ok).map_err(failed("make", "a secret"))?;
    pairing.port = port.unwrap_or(pairing.port);
    if saved.as_ref() != Some(&pairing) {
        write_atomically(&path, json!(pairing).to_string())?;
    }
    Ok(pairing)
}

/// The extension's folder, if it has ever been unpacked.
pub fn unpacked(home: &Home) -> Option<PathBuf> {
    folder(home).ok().filter(|folder| folder.join(MANIFEST).exists())
}

/// A worker that restarts before the extension has reloaded needs the engine of its own build, so a few are kept.
fn drop_old_engines(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_old = |entry: &fs::DirEntry| {
        entry.path().extension().is_some_and(|ending| ending == "wasm")
            && FILES.iter().all(|(name, _)| entry.file_name() != *name)
    };
    let old = entries.filter(is_old).sorted_by_key(|entry| entry.metadata().and_then(|about| about.modified()).ok());
    old.rev().skip(2).for_each(|entry| drop(fs::remove_file(entry.path())));
}

pub fn unpack(home: &Home) -> Result<PathBuf> {
    let folder = folder(home)?;
    // The extension reloads when it sees another manifest, so that comes last.
    for (name, bytes) in FILES.iter().sorted_by_key(|(name, _)| *name == MANIFEST) {
        let path = folder.join(name);
        if !holds(&path, bytes) {
            private_folder(path.parent().unwrap_or(&folder))?;
            write_atomically(&path, bytes)?;
        }
    }
    drop_old_engines(&folder);
    pairing(home, None).map(|_| folder)
}

/// The manifest tells the build, so the daemon need not hold the whole extension in memory.
fn is_own_build(folder: &Path) -> bool {
    FILES.iter().any(|(name, bytes)| *name == MANIFEST && holds(&folder.join(name), bytes))
}

/// Unpacks over another build.
pub fn refresh(home: &Home) -> Result<()> {
    if unpacked(home).is_some_and(|folder| !is_own_build(&folder)) {
        unpack(home)?;
    }
    Ok(())
}

/// A file of this build that is missing or has been changed.
pub fn damaged_file(folder: &Path) -> Option<&'static str> {
    let (name, _) = FILES.iter().find(|(name, bytes)| !holds(&folder.join(name), bytes))?;
    is_own_build(folder).then_some(name)
}

/// Reads a piece at a time, since the daemon keeps whatever memory it has once used.
fn holds(path: &Path, bytes: &[u8]) -> bool {
    let Ok(mut file) = fs::File::open(path) else { return false };
    let mut piece = [0; 16 << 10];
    let is_same_size = file.metadata().is_ok_and(|about| about.len() == bytes.len() as u64);
    let mut pieces = bytes.chunks(piece.len());
    is_same_size && pieces.all(|own| file.read_exact(&mut piece[..own.len()]).is_ok() && piece.starts_with(own))
}
