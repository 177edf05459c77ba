//! Committed files that are made from the catalog.

mod reference;
mod tools;

use std::{env, fs, path::Path};

/// Fails if the file is stale. Under `./x gen` it writes the file.
fn check(path: &str, content: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if env::var_os("BSK_GENERATE").is_some() {
        fs::write(&file, content).unwrap();
    }
    assert!(fs::read_to_string(file).is_ok_and(|there| there == content), "{path} is stale; run ./x gen");
}
