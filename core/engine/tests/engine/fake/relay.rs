//! The other end of the engine's socket.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use bsk_driver::{Clock, Event, Socket, SocketEvent, Task};
use bsk_wire::{
    Frame, Header, Idleness, PROTOCOL,
    pairing::{Handshake, PAIRING_FILE, Pairing, Role},
};
use serde_json::json;

use super::{browser::Browser, clock::Lane};

pub const IDLE_MS: u64 = 300_000;

pub struct Relay {
    browser: Browser,
    pub is_down: Cell<bool>,
    /// It answers no ping.
    pub is_mute: Cell<bool>,
    /// What it proves. The extension's folder has "secret".
    pub secret: RefCell<String>,
    /// The version in the manifest on disk.
    pub build: Cell<u32>,
    /// Every frame from the engine, and when it came.
    pub heard: RefCell<Vec<(u64, Frame)>>,
    pub fetches: Cell<usize>,
    /// How long it has idle sessions kept, from the next connection on.
    pub kept_ms: Cell<Option<u64>>,
    /// Counts the sockets that were opened or closed, so that no frame goes to a later one.
    socket: Rc<Cell<u32>>,
    pub is_connected: Cell<bool>,
    lane: Lane,
}

impl Relay {
    pub fn new(browser: Browser) -> Relay {
        let (is_down, is_mute, heard, fetches, kept_ms, socket, is_connected, lane) = Default::default();
        let (secret, build) = (RefCell::new("secret".into()), Cell::new(1));
        Relay { browser, is_down, is_mute, secret, build, heard, fetches, kept_ms, socket, is_connected, lane }
    }

    pub fn emit(&self, event: SocketEvent) {
        let (browser, socket, own) = (self.browser.clone(), self.socket.clone(), self.socket.get());
        self.browser
            .clock
            .post(&self.lane, move || _ = (socket.get() == own).then(|| browser.emit(Event::Socket(event))));
    }

    pub fn say(&self, frame: impl Into<Frame>) {
        self.emit(SocketEvent::Message(frame.into().encode().unwrap()));
    }

    pub fn headers(&self) -> Vec<Header> {
        self.heard.borrow().iter().map(|(_, frame)| frame.header.clone()).collect()
    }
}

impl Socket for Relay {
    fn fetch(&self, _: &str, url: &str) -> Task<Option<String>> {
        self.fetches.update(|count| count + 1);
        let body = match url {
            PAIRING_FILE => Some(json!({ "version": 1, "port": 1, "secret": "secret" }).to_string()),
            "manifest.json" => Some(json!({ "version": self.build.get().to_string() }).to_string()),
            _ => (!self.is_down.get()).then(String::new),
        };
        Box::pin(async { body })
    }

    fn open(&self, _: &str) {
        self.close();
        self.emit(SocketEvent::Opened);
    }

    fn send(&self, bytes: &[u8]) {
        let frame = Frame::decode(bytes).unwrap();
        match &frame.header {
            Header::Hello { nonce, .. } => {
                let pairing = Pairing { version: 1, port: 1, secret: self.secret.borrow().clone() };
                let proof = Handshake { pairing: &pairing, browser_nonce: nonce, relay_nonce: "r" }.prove(Role::Relay);
                self.say(Header::Challenge { protocol: PROTOCOL, nonce: "r".into(), proof });
            }
            Header::Proof { .. } => self.say(Header::Welcome {
                relay_version: "0".into(),
                idleness: Idleness { session_idle_ms: IDLE_MS, session_kept_ms: self.kept_ms.get() },
            }),
            Header::Announce(_) => self.is_connected.set(true),
            Header::Ping if !self.is_mute.get() => self.say(Header::Ping),
            _ => {}
        }
        self.heard.borrow_mut().push((self.browser.clock.now(), frame));
    }

    fn close(&self) {
        self.socket.update(|count| count + 1);
        self.is_connected.set(false);
    }
}
