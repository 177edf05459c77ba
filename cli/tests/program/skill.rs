//! Installing the skill, and keeping it up to date without losing an edit.

use std::{
    fs::{self, File},
    os::unix::fs::{MetadataExt, symlink},
};

use bsk_api::Reason;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::Home;

const SKILL: &str = include_str!("../../../skill/SKILL.md");
const FILE: &str = ".claude/skills/browser-skill/SKILL.md";
const MARKER: &str = ".claude/skills/browser-skill/.SKILL.md.bsk";
const REFERENCE: &str = ".claude/skills/browser-skill/reference.md";

/// As an earlier release would have left it.
fn install_old(home: &Home) {
    home.write(FILE, "old");
    home.write(
        MARKER,
        json!({ "version": 1, "kind": "managed", "sha256": hex::encode(Sha256::digest("old")) }).to_string(),
    );
}

fn check(home: &Home) -> Value {
    home.check("agent skill up to date")
}

fn statuses(home: &Home, flags: &str) -> Vec<String> {
    let results = home.json(&format!("install-skill {flags}"))["results"].take();
    let line = |result: &Value| format!("{} {}", result["harness"], result["status"]).replace('"', "");
    results.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn harnesses_are_detected_and_named_in_any_spelling() {
    let home = Home::new();
    assert_eq!(check(&home)["status"], "na");
    assert_eq!(home.error("install-skill --yes").reason(), Reason::NoHarness);
    for flags in ["", "-H cc -H nobody"] {
        assert_eq!(home.error(&format!("install-skill {flags}")).reason(), Reason::BadArgument);
    }
    assert_eq!(statuses(&home, "-H Claude_Code"), ["claude-code installed"]);
    assert!(home.read(FILE) == SKILL && home.read(REFERENCE).contains("\n## tab borrow"));

    home.write("bin/codex", "");
    let bin = home.path("bin");
    let home = home.with("KIMI_CODE_HOME", bin.to_str().unwrap());
    assert_eq!(statuses(&home, "--yes"), ["claude-code skipped", "codex installed", "kimi-code installed"]);
    let listed = home.json("install-skill --list");
    for (id, folder, is_there) in
        [("codex", ".agents", true), ("kimi-code", "bin", true), ("claude-code-internal", ".claude-internal", false)]
    {
        let row = json!({ "id": id, "skills_dir": home.path(folder).join("skills"), "detected": is_there, "installed": is_there });
        assert!(listed["harnesses"].as_array().unwrap().contains(&row), "{row}");
    }
}

#[test]
fn one_harness_that_fails_stops_no_other() {
    let home = Home::new();
    home.write(".cursor", "a file");
    let ended = home.start("install-skill --all --json").end();
    let report: Value = serde_json::from_str(&ended.out).unwrap();
    assert_eq!(json!([ended.code, report["success"], report["errors"][0]["harness"]]), json!([1, false, "cursor"]));
    let installed = report["results"].as_array().unwrap().iter().filter(|result| result["status"] == "installed");
    assert_eq!(installed.count(), 12);
}

#[test]
fn the_daemon_a_new_session_and_doctor_each_update_an_untouched_skill() {
    let home = Home::new();
    for command in ["session start", "doctor", "daemon start --port 0"] {
        install_old(&home);
        home.start(command).end();
        assert!(home.read(FILE) == SKILL, "{command}");
    }
}

#[test]
fn an_edit_an_old_file_and_an_unknown_marker_are_kept_and_doctor_gives_both_ways_out() {
    let home = Home::new();
    for cause in ["local edit", "no baseline", "does not know"] {
        for (way, expected) in [(1, "mine"), (3, SKILL)] {
            install_old(&home);
            home.write(FILE, "mine");
            match cause {
                "no baseline" => fs::remove_file(home.path(MARKER)).unwrap(),
                "does not know" => home.write(MARKER, r#"{"version":2,"kind":"custom"}"#),
                _ => {}
            }
            let found = check(&home);
            assert!(found["status"] == "warn" && found["ok"] == true && found["detail"].to_string().contains(cause));
            assert_eq!(home.read(FILE), "mine");
            home.text(found["hint"].as_str().unwrap().split('`').nth(way).unwrap().strip_prefix("bsk ").unwrap());
            assert!(check(&home)["status"] == "ok" && home.read(FILE) == expected, "{cause}");
        }
    }
}

#[test]
fn an_identical_file_is_adopted_as_it_is_and_a_source_is_custom_for_good() {
    let home = Home::new();
    home.write(FILE, SKILL);
    let inode = || fs::metadata(home.path(FILE)).unwrap().ino();
    let before = inode();
    assert_eq!(check(&home)["status"], "ok");
    assert!(inode() == before && home.read(MARKER).contains("managed"));

    home.text(&format!("install-skill -H cc --force --source {FILE}"));
    assert_eq!(home.error("install-skill -H cc --force --source absent.md").reason(), Reason::FileError);
    assert_eq!(check(&home)["detail"], "claude-code (custom)");
}

#[test]
fn an_update_keeps_an_edited_reference_and_is_put_off_while_another_is_at_work() {
    let home = Home::new();
    install_old(&home);
    home.write(REFERENCE, "my notes");
    let lock = File::create(home.path(MARKER).with_extension("lock")).unwrap();
    lock.lock().unwrap();
    assert!(check(&home)["detail"].to_string().contains("put off") && home.read(FILE) == "old");
    lock.unlock().unwrap();
    assert_eq!(check(&home)["detail"], "claude-code");
    assert!(home.read(FILE) == SKILL && home.read(REFERENCE) == "my notes");
}

#[test]
fn a_symlink_stays_one() {
    let home = Home::new();
    install_old(&home);
    home.write("dotfiles/browser.md", "mine");
    fs::remove_file(home.path(FILE)).unwrap();
    symlink(home.path("dotfiles/browser.md"), home.path(FILE)).unwrap();
    home.text("install-skill -H cc --force");
    assert!(home.path(FILE).is_symlink() && home.read("dotfiles/browser.md") == SKILL);
    assert_eq!(check(&home)["status"], "ok");
}
