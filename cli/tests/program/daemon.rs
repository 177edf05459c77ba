//! The real daemon.

use std::{
    collections::HashSet,
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    os::unix::fs::PermissionsExt,
};

use bsk_api::Reason;
use serde_json::{Value, json};

use crate::support::Home;

/// Makes a daemon that starts by itself take a free port.
fn use_free_port(home: &Home) {
    let file = format!("{}/pairing.json", home.text("extension path"));
    let mut pairing: Value = serde_json::from_str(&home.read(&file)).unwrap();
    pairing["port"] = json!(0);
    home.write(&file, pairing.to_string());
}

fn self_starting() -> Home {
    let home = Home::new().with("BSK_AUTO_START", "1");
    use_free_port(&home);
    home
}

#[test]
fn ten_racing_commands_start_one_daemon() {
    let home = self_starting();
    let racers = [(); 10].map(|()| home.start("status --json"));
    assert_eq!(HashSet::from(racers.map(|bsk| bsk.json()["pid"].take())).len(), 1);
    assert_eq!(home.text("logs").matches("is listening").count(), 1);
}

#[test]
fn a_daemon_that_starts_by_itself_holds_no_pipe_of_its_caller() {
    let home = self_starting();
    // The pipe is read to its end, which would come only with the daemon's.
    let said = home.start("status 2>&1 7>&1").text();
    assert!(said.starts_with(&format!("daemon {}", env!("CARGO_PKG_VERSION"))), "{said}");
    assert_eq!(home.json("daemon stop"), json!({ "stopped": true }));
}

#[test]
fn start_and_stop_say_what_they_found_and_none_starts_by_itself_if_that_is_forbidden() {
    let home = Home::new();
    assert_eq!(home.error("status").reason(), Reason::DaemonNotRunning);
    let (first, again) = (home.json("daemon start --port 0"), home.json("daemon start"));
    assert_eq!(json!([first["started"], again["started"], again["pid"]]), json!([true, false, first["pid"]]));
    assert_eq!(home.error("daemon start --port 1").next_step(), "run `bsk daemon restart --port 1`");
    assert_eq!(home.error("session start").reason(), Reason::NoBrowser);
    assert_ne!(home.json("daemon restart --port 0")["pid"], first["pid"]);
    assert_eq!([home.text("daemon stop"), home.text("daemon stop")], ["daemon stopped", "no daemon was running"]);
}

#[test]
fn its_files_are_private_and_the_secret_is_kept_out_of_its_home() {
    let home = Home::new();
    home.text("daemon start --port 0");
    let mode = |name| fs::metadata(home.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".bsk", ".bsk/daemon.sock", ".bsk/loopback.json"].map(mode), [0o700, 0o600, 0o600]);
    assert!(!home.text("extension path").starts_with(home.path(".bsk").to_str().unwrap()));
}

#[test]
fn it_recovers_from_a_kill_and_from_damaged_files() {
    let home = self_starting();
    let mut killed = home.start("daemon start --foreground");
    let listening = BufReader::new(killed.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(listening.contains("is listening"), "{listening}");
    killed.0.kill().unwrap();
    killed.0.wait().unwrap();
    use_free_port(&home);
    for name in ["recent.json", "daemon.lock", "loopback.json"] {
        home.write(&format!(".bsk/{name}"), b"\xff{");
    }
    assert_eq!(home.json("status")["browsers"], json!([]));
}

#[test]
fn a_busy_port_is_named() {
    let (home, holder) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = holder.local_addr().unwrap().port();
    let error = home.error(&format!("daemon start --port {port}"));
    assert_eq!((error.reason(), error.exit_code()), (Reason::PortInUse, 2));
    assert!(error.message().starts_with(&format!("cannot listen on port {port}: ")), "{error}");
}

#[test]
fn a_full_log_is_set_aside_and_logs_shows_the_last_lines() {
    let home = Home::new();
    home.write(".bsk/daemon.log", "old\n".repeat(300_000) + "last\n");
    assert_eq!(home.text("logs -n 2"), "old\nlast");
    home.text("daemon start --port 0");
    assert!(home.read(".bsk/daemon.log.1").ends_with("last\n"));
    assert_eq!(home.json("logs")["lines"].as_array().unwrap().len(), 1);
}

#[test]
fn doctor_finds_a_damaged_extension_and_its_fix_mends_it() {
    let home = Home::new();
    home.write(&format!("{}/worker.js", home.text("extension path")), "");
    let check = home.check("extension paired");
    assert!(check["status"] == "fail" && check["detail"].to_string().contains("worker.js"), "{check}");
    assert!(check["hint"].to_string().contains("`bsk extension path`"));
    home.text("extension path");
    assert_eq!(home.check("extension paired")["status"], "ok");
}
