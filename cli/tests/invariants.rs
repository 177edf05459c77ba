//! What each crate must not know.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const CORE: [&str; 4] = ["bsk-wire", "bsk-api", "bsk-policy", "bsk-engine"];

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

#[test]
fn commands_reach_a_tab_only_through_a_grant() {
    for folder in ["commands", "act", "observe", "capture"] {
        for path in sources(&root().join("core/engine/src").join(folder)) {
            let source = fs::read_to_string(&path).unwrap();
            for way_round in [".cdp(", "host.call(", "debugger.sendCommand", "write_settings", "policy.answer("] {
                assert!(!source.contains(way_round), "{} has {way_round}", path.display());
            }
        }
    }
}
