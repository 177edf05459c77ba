use std::{
    fs,
    io::{Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use bsk_api::Error;
use bsk_wire::{DaemonStatus, Frame, Header, PROTOCOL, Peer, PeerStatus, Version};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Also the working folder of its commands.
pub struct Home {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Home {
    /// No daemon starts by itself in it, so nothing takes the default port.
    pub fn new() -> Home {
        let variables = [("BSK_AUTO_START", "0"), ("BSK_BROWSER_WAIT_MS", "0"), ("BSK_SESSION", "abcd")];
        Home {
            folder: tempfile::tempdir().unwrap(),
            variables: variables.map(|(name, value)| (name, value.into())).into(),
        }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Home {
        self.variables.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The arguments are read by a shell.
    pub fn start(&self, arguments: &str) -> Running {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!(r#"exec "$0" {arguments}"#), env!("CARGO_BIN_EXE_bsk")]).current_dir(self.path(""));
        shell.env_clear().env("HOME", self.path("")).env("PATH", self.path("bin")).envs(self.variables.clone());
        Running(shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    pub fn text(&self, arguments: &str) -> String {
        self.start(arguments).text()
    }

    pub fn json(&self, arguments: &str) -> Value {
        self.start(&format!("--json {arguments}")).json()
    }

    pub fn error(&self, arguments: &str) -> Error {
        self.start(&format!("--json {arguments}")).error()
    }

    /// One of `doctor`'s checks.
    pub fn check(&self, name: &str) -> Value {
        let checks: Vec<Value> = serde_json::from_str(&self.start("doctor --json").end().out).unwrap();
        checks.into_iter().find(|check| check["name"] == name).unwrap()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if self.path(".bsk/daemon.lock").exists() {
            self.start("daemon stop").end();
        }
    }
}

pub struct Running(pub Child);

#[derive(Debug, PartialEq)]
pub struct Ended {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Running {
    pub fn input(mut self, bytes: impl AsRef<[u8]>) -> Running {
        self.0.stdin.take().unwrap().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn end(self) -> Ended {
        let output = self.0.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap().trim_end().into());
        Ended { code: output.status.code().unwrap(), out, err }
    }

    pub fn text(self) -> String {
        let ended = self.end();
        assert_eq!(ended.code, 0, "{ended:?}");
        ended.out
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    pub fn error(self) -> Error {
        let ended = self.end();
        let error: Error = serde_json::from_str(&ended.out).unwrap_or_else(|_| panic!("{ended:?}"));
        assert_eq!(ended.code, i32::from(error.exit_code()));
        error
    }
}

/// Listens on the home's socket and answers for its status. Every other frame is the test's to answer.
pub struct FakeDaemon(mpsc::Receiver<(Frame, UnixStream)>);

pub struct Call {
    pub to: Option<String>,
    pub request: Value,
    pub stream: UnixStream,
}

impl FakeDaemon {
    /// With one browser, which holds the session `abcd`.
    pub fn start(home: &Home) -> FakeDaemon {
        FakeDaemon::with_browsers(home, &["one"], PROTOCOL)
    }

    pub fn with_browsers(home: &Home, ids: &[&str], protocol: Version) -> FakeDaemon {
        let peer = |id: &&str| Peer {
            id: id.to_string(),
            addresses: vec!["session:abcd".into()],
            busy: false,
            details: json!({}),
        };
        let peers = ids.iter().map(|id| PeerStatus { peer: peer(id), protocol, connected_at_ms: 0 }).collect();
        let status = DaemonStatus {
            version: String::new(),
            protocol: PROTOCOL,
            pid: 0,
            uptime_secs: 0,
            port: 0,
            peers,
            is_switched_off: false,
        };
        fs::create_dir_all(home.path(".bsk")).unwrap();
        let (listener, (sender, frames)) =
            (UnixListener::bind(home.path(".bsk/daemon.sock")).unwrap(), mpsc::channel());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (sender, status) = (sender.clone(), status.clone());
                thread::spawn(move || {
                    while let Some(frame) = read_frame(&mut stream) {
                        match frame.header {
                            Header::Status { .. } => write_frame(&stream, Header::Report(status.clone()).into()),
                            _ => drop(sender.send((frame, stream.try_clone().unwrap()))),
                        }
                    }
                });
            }
        });
        FakeDaemon(frames)
    }

    fn next(&self) -> (Frame, UnixStream) {
        self.0.recv_timeout(Duration::from_secs(30)).expect("bsk sent nothing")
    }

    pub fn frame(&self) -> Frame {
        self.next().0
    }

    pub fn call(&self, method: &str) -> Call {
        let (Frame { header: Header::Call { to, .. }, payload }, stream) = self.next() else { panic!("not a call") };
        let request: Value = serde_json::from_slice(&payload).unwrap();
        assert_eq!(request["method"], method);
        Call { to, request, stream }
    }
}

impl Call {
    pub fn send(&self, header: Header, payload: impl Into<Vec<u8>>) {
        write_frame(&self.stream, Frame { header, payload: payload.into() });
    }

    pub fn reply(self, result: Value) -> Call {
        self.send(Header::Reply { id: 1 }, json!({ "ok": result }).to_string());
        self
    }

    pub fn fail(self, error: Error) {
        self.send(Header::Reply { id: 1 }, json!({ "error": error }).to_string());
    }
}

fn read_frame(stream: &mut UnixStream) -> Option<Frame> {
    let mut length = [0; 4];
    stream.read_exact(&mut length).ok()?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut bytes).ok()?;
    Frame::decode(&bytes).ok()
}

fn write_frame(mut stream: &UnixStream, frame: Frame) {
    let bytes = frame.encode().unwrap();
    stream.write_all(&[&(bytes.len() as u32).to_be_bytes(), &bytes[..]].concat()).unwrap();
}

/// The result of `session start`, and an entry of `session list`.
pub fn session(id: &str) -> Value {
    let interaction = json!({ "borrow_confirmation": "always", "request_help": "enabled" });
    json!({ "session_id": id, "browser_instance_id": "one", "agent_window_id": 1, "interaction": interaction, "created_at_ms": 0 })
}

pub fn stopped(id: &str) -> Value {
    json!({ "stopped": [id], "failed": [], "returned_tab_ids": [], "return_failures": [] })
}

/// The result of an action that has nothing of its own to report, such as `focus`.
pub fn done() -> Value {
    json!({ "tab_id": 1 })
}
