use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::ChildStdout,
};

use bsk_api::Reason;
use bsk_wire::Header;
use serde_json::{Value, json};

use crate::support::{FakeDaemon, Home, Running, done, session, stopped};

struct Mcp {
    bsk: Running,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Mcp {
    fn start(home: &Home, flags: &str) -> Mcp {
        let mut bsk = home.start(&format!("mcp {flags}"));
        let mut mcp = Mcp { lines: BufReader::new(bsk.0.stdout.take().unwrap()).lines(), bsk, last_id: 0 };
        let client = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        mcp.send(json!({ "id": 0, "method": "initialize", "params": params }));
        mcp.receive();
        mcp.send(json!({ "method": "notifications/initialized" }));
        mcp
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.bsk.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) {
        self.last_id += 1;
        let params =
            json!({ "name": format!("browser_{tool}"), "arguments": arguments, "_meta": { "progressToken": "t" } });
        self.send(json!({ "id": self.last_id, "method": "tools/call", "params": params }));
    }

    /// The text of the result, or the reason of the error.
    fn outcome(&mut self) -> String {
        let result = &self.receive()["result"];
        result["structuredContent"]["data"]["reason"].as_str().or(result["content"][0]["text"].as_str()).unwrap().into()
    }

    /// With a session `mine` of its own.
    fn with_session(home: &Home, daemon: &FakeDaemon) -> Mcp {
        let mut mcp = Mcp::start(home, "");
        mcp.call("session", json!({ "command": "session start" }));
        daemon.call("session start").reply(session("mine"));
        assert_eq!(mcp.outcome(), "mine");
        mcp
    }

    /// Goes away, and sees these sessions stopped.
    fn leave(mut self, daemon: &FakeDaemon, ids: &[&str]) {
        drop(self.bsk.0.stdin.take());
        for id in ids {
            assert_eq!(daemon.call("session stop").reply(stopped(id)).request["params"]["id"], *id);
        }
        self.bsk.text();
    }
}

#[test]
fn sessions_start_with_the_servers_flags_and_end_with_the_client() {
    let home = Home::new();
    let (daemon, mut mcp) = (FakeDaemon::start(&home), Mcp::start(&home, "--browser Work --no-focus"));
    let started_as = |id| {
        let call = daemon.call("session start").reply(session(id));
        json!([call.to, call.request["params"]["name"], call.request["params"]["no_focus"]])
    };
    mcp.call("act", json!({ "command": "focus", "target": "a" }));
    assert_eq!(started_as("aaaa"), json!(["browser:work", "test", true]));
    assert_eq!(daemon.call("focus").reply(done()).request["session"], "aaaa");
    assert_eq!(mcp.outcome(), "focus ok tab=1");
    mcp.call("session", json!({ "command": "session start", "name": "own", "no_focus": false }));
    assert_eq!(started_as("bbbb"), json!(["browser:work", "own", true]));
    mcp.outcome();
    mcp.leave(&daemon, &["aaaa", "bbbb"]);
}

#[test]
fn it_neither_reaches_nor_lists_the_sessions_of_others() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let mut mcp = Mcp::with_session(&home, &daemon);
    mcp.call("observe", json!({ "command": "observe", "session": "abcd" }));
    assert_eq!(mcp.outcome(), "session_not_found");
    for given in [json!(null), json!("mine")] {
        mcp.call("session", json!({ "command": "session list", "session": given }));
        daemon.call("session list").reply(json!([session("abcd"), session("mine")]));
        assert_eq!(mcp.outcome(), "mine browser=one window=1");
    }
    mcp.call("session", json!({ "command": "session stop", "all": true }));
    assert_eq!(daemon.call("session stop").reply(stopped("mine")).to.unwrap(), "session:mine");
    assert_eq!(mcp.outcome(), "stopped mine");
    mcp.leave(&daemon, &[]);
}

#[test]
fn an_expired_session_is_replaced_but_one_that_the_person_stopped_is_not() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let mut mcp = Mcp::with_session(&home, &daemon);
    for reason in [Reason::StoppedByUser, Reason::SessionExpired] {
        mcp.call("observe", json!({ "command": "observe" }));
        daemon.call("observe").fail(reason.error(""));
        assert_eq!(mcp.outcome(), reason.to_string());
    }
    mcp.call("observe", json!({ "command": "observe" }));
    daemon.call("session start").fail(Reason::TooManySessions.error(""));
    assert_eq!(mcp.outcome(), "too_many_sessions");
    mcp.leave(&daemon, &[]);
}

#[test]
fn progress_is_passed_to_the_client_and_its_cancellation_to_the_browser() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let mut mcp = Mcp::with_session(&home, &daemon);
    mcp.call("observe", json!({ "command": "observe" }));
    let call = daemon.call("observe");
    call.send(Header::Progress { id: 1 }, "of a later version");
    call.send(Header::Progress { id: 1 }, r#"{"done":1,"total":4}"#);
    assert_eq!(mcp.receive()["params"], json!({ "progressToken": "t", "progress": 1.0, "total": 4.0 }));
    mcp.send(json!({ "method": "notifications/cancelled", "params": { "requestId": mcp.last_id } }));
    assert_eq!(daemon.frame().header, Header::Cancel { id: 1 });
    call.fail(Reason::Interrupted.error(""));
    mcp.leave(&daemon, &["mine"]);
}
