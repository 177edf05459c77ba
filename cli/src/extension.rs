//! The extension that is built into this program, and its pairing with this home.

use std::{fs, path::PathBuf};

use bsk_api::Result;
use bsk_wire::pairing::{PAIRING_FILE, Pairing};
use serde_json::json;

use crate::{
    files::{failed, write_atomically},
    home::{Home, make_private},
    output::Output,
};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension.rs"));
const FIRST_PORT: u16 = 52800;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Unpack or refresh the extension, and print the folder to choose under "Load unpacked"
    Path,
}

fn folder(home: &Home) -> Result<PathBuf> {
    let folder = home.data()?.join("extension");
    make_private(&folder).map(|()| folder)
}

/// This home's secret and port, which both ends read from the extension's folder. A missing or broken file is made
/// anew, and the extension follows it.
pub fn pairing(home: &Home, port: Option<u16>) -> Result<Pairing> {
    let (path, lock) = (folder(home)?.join(PAIRING_FILE), home.data()?.join("pairing.lock"));
    let _lock =
        fs::File::create(&lock).and_then(|file| file.lock().map(|()| file)).map_err(failed("lock", lock.display()))?;
    let saved = fs::read(&path)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Pairing>(&bytes).ok())
        .filter(|saved| saved.secret.len() >= 32);
    let mut pairing = match &saved {
        Some(saved) => saved.clone(),
        None => Pairing {
            version: 1,
            port: FIRST_PORT,
            secret: bsk_relay::random_token().map_err(failed("make", "a secret"))?,
        },
    };
    pairing.port = port.unwrap_or(pairing.port);
    if saved.as_ref() != Some(&pairing) {
        write_atomically(&path, json!(pairing).to_string().as_bytes())?;
    }
    Ok(pairing)
}

pub fn unpack(home: &Home) -> Result<PathBuf> {
    let folder = folder(home)?;
    for (name, bytes) in FILES {
        let path = folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(bytes) {
            make_private(path.parent().unwrap_or(&folder))?;
            write_atomically(&path, bytes)?;
        }
    }
    pairing(home, None).map(|_| folder)
}

pub fn path(home: &Home) -> Result<Output> {
    let folder = unpack(home)?.to_string_lossy().into_owned();
    Ok(Output::new(&json!({ "path": folder, "version": env!("CARGO_PKG_VERSION") }), folder))
}
