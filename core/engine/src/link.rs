//! The connection to the relay: finding it, proving the secret, and passing frames on.

use std::{
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use bsk_api::{address, session::BrowserDetails};
use bsk_wire::{
    Fault, Frame, Header, PING_INTERVAL_MS, PROTOCOL, Peer, Version,
    pairing::{Handshake, PAIRING_FILE, Pairing, Role},
};
use serde::Serialize;
use serde_json::json;

use crate::{Engine, SocketEvent, call::Call, engine::NEVER};

const PROBE_INTERVAL_MS: u64 = 600;
const REFUSED_PAUSE_MS: u64 = 1500;
const HANDSHAKE_MS: u64 = 5000;

#[derive(Default)]
pub(crate) struct Link {
    pub status: Status,
    /// Counts connections, so that a reply never goes to a later relay than the one that asked.
    pub generation: u32,
    calls: HashMap<u64, Rc<Call>>,
    inbox: VecDeque<SocketEvent>,
    announced: Option<Peer>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Searching,
    Off,
    Unpaired,
    /// Something holds the port that is not this extension's relay.
    Stranger {
        port: u16,
    },
    Incompatible,
    Connected {
        port: u16,
        relay_version: String,
        protocol: Version,
        session_idle_ms: u64,
    },
}

impl Engine {
    pub fn on_socket(&self, event: SocketEvent) {
        self.link.borrow_mut().inbox.push_back(event);
        self.notify();
    }

    pub(crate) async fn stay_connected(self: &Rc<Self>) {
        let mut last_sign_of_life = 0;
        loop {
            if !self.policy().settings().connect {
                self.set_status(Status::Off);
                self.until(NEVER, || self.policy().settings().connect.then_some(())).await;
            }
            let status = self.connect_once().await;
            let pause = if matches!(status, Status::Searching) { PROBE_INTERVAL_MS } else { REFUSED_PAUSE_MS };
            self.set_status(status);
            // Chrome ends a worker that only fetches, and its alarm would take up to 30 s to notice a new relay.
            if self.now().abs_diff(last_sign_of_life) >= PING_INTERVAL_MS {
                last_sign_of_life = self.now();
                self.fire("runtime.getPlatformInfo", json!([]));
            }
            self.host.sleep(pause).await;
        }
    }

    fn set_status(&self, status: Status) {
        if self.link.borrow().status != status {
            self.link.borrow_mut().status = status;
            self.notify();
        }
    }

    /// Serves one connection, if there is a relay, and says how things stand after it.
    async fn connect_once(self: &Rc<Self>) -> Status {
        let file = self.within(HANDSHAKE_MS, self.host.fetch("GET", PAIRING_FILE)).await.flatten();
        let Some(pairing) = file.and_then(|file| serde_json::from_str::<Pairing>(&file).ok()) else {
            return Status::Unpaired;
        };
        // Chrome backs off after failed WebSockets, but not after failed fetches.
        let probe = self.host.fetch("HEAD", &format!("http://127.0.0.1:{}/", pairing.port));
        if self.within(HANDSHAKE_MS, probe).await.flatten().is_none() {
            return Status::Searching;
        }
        self.link.borrow_mut().inbox.clear();
        self.host.open_socket(&format!("ws://127.0.0.1:{}/", pairing.port));
        let mut status = self.shake_hands(&pairing).await.unwrap_or(Status::Stranger { port: pairing.port });
        if matches!(status, Status::Connected { .. }) {
            self.set_status(std::mem::take(&mut status));
            self.announce();
            self.serve().await;
        }
        self.host.close_socket();
        let mut link = self.link.borrow_mut();
        (link.generation, link.announced) = (link.generation + 1, None);
        link.calls.drain().for_each(|(_, call)| call.cancel());
        status
    }

    async fn shake_hands(&self, pairing: &Pairing) -> Option<Status> {
        let deadline = self.now() + HANDSHAKE_MS;
        let next_event = async || self.until(deadline, || self.link.borrow_mut().inbox.pop_front()).await;
        let next_header = async || match next_event().await? {
            SocketEvent::Message(bytes) => Frame::decode(&bytes).ok().map(|frame| frame.header),
            _ => None,
        };
        let SocketEvent::Opened = next_event().await? else { return None };
        let browser_nonce = hex::encode(self.random::<32>());
        self.send(Header::Hello { protocol: PROTOCOL, nonce: browser_nonce.clone() });
        let (protocol, relay_nonce, proof) = match next_header().await? {
            Header::Challenge { protocol, nonce, proof } if PROTOCOL.can_talk_to(protocol) => (protocol, nonce, proof),
            Header::Challenge { .. } | Header::Fault(Fault::BadFrame { .. }) => return Some(Status::Incompatible),
            _ => return None,
        };
        let handshake = Handshake { pairing, browser_nonce: &browser_nonce, relay_nonce: &relay_nonce };
        if !handshake.verify(Role::Relay, &proof) {
            return None;
        }
        self.send(Header::Proof { proof: handshake.prove(Role::Browser) });
        let Header::Welcome { relay_version, session_idle_ms } = next_header().await? else { return None };
        Some(Status::Connected { port: pairing.port, relay_version, protocol, session_idle_ms })
    }

    async fn serve(self: &Rc<Self>) {
        let (mut next_ping, mut heard) = (self.now() + PING_INTERVAL_MS, true);
        loop {
            let event = self.until(next_ping, || {
                let mut link = self.link.borrow_mut();
                // Turning the connection off ends the sessions. Their commands get to say so first.
                let is_over = !self.policy().settings().connect && link.calls.is_empty();
                if is_over { Some(SocketEvent::Closed) } else { link.inbox.pop_front() }
            });
            match event.await {
                None if heard => {
                    (next_ping, heard) = (self.now() + PING_INTERVAL_MS, false);
                    self.send(Header::Ping);
                }
                Some(SocketEvent::Message(bytes)) => {
                    heard = true;
                    match Frame::decode(&bytes) {
                        Ok(frame) => self.receive(frame),
                        Err(error) => tracing::warn!("ignored a frame: {error}"),
                    }
                }
                _ => return,
            }
        }
    }

    fn receive(self: &Rc<Self>, mut frame: Frame) {
        let Some(&mut id) = frame.header.call_id() else { return };
        let call = self.link.borrow().calls.get(&id).cloned();
        match (frame.header, call) {
            (Header::Call { .. }, None) => {
                let call = Rc::new(Call::from_relay(self.clone(), id));
                self.link.borrow_mut().calls.insert(id, call.clone());
                self.spawn(async move |engine| {
                    call.answer(&frame.payload).await;
                    engine.link.borrow_mut().calls.retain(|_, other| !Rc::ptr_eq(other, &call));
                    engine.notify();
                });
            }
            (Header::Cancel { .. }, Some(call)) => call.cancel(),
            (Header::Chunk { .. }, Some(call)) => call.take_chunk(frame.payload),
            (Header::Ack { .. }, Some(call)) => call.take_ack(),
            _ => {}
        }
    }

    /// Says whether the frame was within the size limit.
    pub(crate) fn send(&self, frame: impl Into<Frame>) -> bool {
        frame.into().encode().map(|bytes| self.host.send(&bytes)).is_ok()
    }

    /// Tells the relay which addresses this browser answers for, if that has changed.
    pub(crate) fn announce(&self) {
        if !matches!(self.link.borrow().status, Status::Connected { .. }) {
            return;
        }
        let policy = self.policy();
        let id = self.store.borrow().browser_id.clone();
        let label = policy.settings().label.clone();
        let names = [&id, &label].into_iter().filter(|name| !name.is_empty()).map(|name| address::browser(name));
        let addresses = names.chain(policy.known_sessions().map(address::session)).collect();
        let (name, version) = self.about.browser();
        let details = BrowserDetails {
            browser_name: name.into(),
            browser_version: version.into(),
            extension_version: self.about.extension_version.clone(),
            label,
            sessions: self.listed_sessions(),
        };
        let peer = Peer { id, addresses, busy: !details.sessions.is_empty(), details: json!(details) };
        if self.link.borrow_mut().announced.replace(peer.clone()).as_ref() != Some(&peer) {
            self.send(Header::Announce(peer));
        }
    }
}
