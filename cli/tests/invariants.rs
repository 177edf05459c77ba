//! What each crate must not know.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const CORE: [&str; 7] = ["bsk-wire", "bsk-api", "bsk-policy", "bsk-dom", "bsk-driver", "bsk-chromium", "bsk-engine"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn assert_links_none(package: &str, forbidden: &[&str]) {
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(root()).args(["tree", "--locked", "--edges", "normal", "--prefix", "none", "--package", package]);
    let tree = String::from_utf8(tree.output().unwrap().stdout).unwrap();
    let linked: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(linked.contains(&"serde"), "no tree for {package}");
    assert_eq!(forbidden.iter().find(|name| linked.contains(name)), None, "{package} links it");
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn the_relay_knows_no_command() {
    assert_links_none("bsk-relay", &["bsk-api", "bsk-policy", "bsk-engine"]);
}

#[test]
fn the_cli_decides_nothing() {
    assert_links_none("bsk", &["bsk-policy", "bsk-engine"]);
}

#[test]
fn the_core_has_no_runtime_and_no_clock() {
    CORE.iter().for_each(|package| assert_links_none(package, &["tokio", "wasm-bindgen", "getrandom"]));
    for path in sources(&root().join("core")) {
        let source = fs::read_to_string(&path).unwrap();
        assert!(!source.contains("SystemTime") && !source.contains("Instant::"), "{}", path.display());
    }
}

/// Fails if a source file under these folders of the engine has one of these texts.
fn assert_engine_lacks(folders: &[&str], forbidden: &[&str]) {
    for path in folders.iter().flat_map(|folder| sources(&root().join("core/engine/src").join(folder))) {
        let source = fs::read_to_string(&path).unwrap();
        assert_eq!(forbidden.iter().find(|text| source.contains(*text)), None, "in {}", path.display());
    }
}

#[test]
fn the_engine_knows_no_browser() {
    assert_links_none("bsk-engine", &["bsk-chromium"]);
    let domains =
        ["DOM", "Emulation", "Fetch", "Input", "IO", "Network", "Page", "Runtime", "Target", "tabs", "storage"];
    let names = domains.map(|domain| format!("\"{domain}."));
    assert_engine_lacks(&[""], &names.each_ref().map(String::as_str));
    assert_engine_lacks(&[""], &["json!", "chrome.", "net::ERR_"]);
}

#[test]
fn no_command_does_what_is_the_persons_to_do() {
    assert_engine_lacks(&["commands", "action", "page"], &["settings.write(", "site_rules.write(", "policy.answer("]);
    assert_engine_lacks(
        &["commands", "action", "page", "session"],
        &["policy.resume(", "policy.offer(", "end_pointing("],
    );
}
