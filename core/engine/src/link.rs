//! The connection to the relay: finding it, proving the secret, and passing frames on.

use std::{
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use bsk_api::{address, session::BrowserDetails};
use bsk_wire::{
    Fault, Frame, Header, PING_INTERVAL_MS, PROTOCOL, Peer, Version,
    pairing::{Handshake, Role},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Engine, SocketEvent,
    call::Call,
    engine::NEVER,
    pairing::{Attempt, Dial, Paired},
};

/// A relay that has just gone is likely to come back soon, perhaps on another port.
const EAGER_MS: u64 = 10_000;
const EAGER_PAUSE_MS: u64 = 400;
const IDLE_PAUSE_MS: u64 = 900;
/// Reading the pairing file costs twice as much as trying the port, so an idle search does that only once in this many.
const IDLE_TRIES: usize = 4;
const REFUSED_PAUSE_MS: u64 = 1500;
const REMOTE_PAUSE_MS: u64 = 3000;
const HANDSHAKE_MS: u64 = 5000;

#[derive(Default)]
pub(crate) struct Link {
    pub status: Status,
    /// Counts connections, so that a reply never goes to a later relay than the one that asked.
    pub generation: u32,
    pub attempt: Attempt,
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
    /// The relay that was paired by a code does not take this browser.
    Refused,
    TooManyAttempts,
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
        let (mut last_sign_of_life, mut eager_until) = (0, self.now() + EAGER_MS);
        loop {
            if !self.policy().settings().connect {
                self.set_status(Status::Off);
                self.until(NEVER, || self.policy().settings().connect.then_some(())).await;
            }
            let asked =
                if let Attempt::Waiting(code) = &self.link.borrow().attempt { Some(code.clone()) } else { None };
            let dial = match &asked {
                Some(code) => self.dial_for(code, true),
                None => self.usual_dial().await,
            };
            let mut status = match &dial {
                Some(dial) => self.connect(dial, asked.as_ref()).await,
                None => Status::Unpaired,
            };
            if asked.is_some() {
                self.link.borrow_mut().attempt = Attempt::Ended(status.clone());
            }
            if matches!(status, Status::Connected { .. }) {
                self.set_status(std::mem::take(&mut status));
                self.announce();
                self.serve().await;
                eager_until = self.now() + EAGER_MS;
            }
            self.hang_up();
            let is_searching = status == Status::Searching;
            self.set_status(if asked.is_some() { Status::Searching } else { status });
            // Chrome ends a worker that only fetches, and its alarm would take up to 30 s to notice a new relay.
            if self.now().abs_diff(last_sign_of_life) >= PING_INTERVAL_MS {
                last_sign_of_life = self.now();
                self.fire("runtime.getPlatformInfo", json!([]));
                self.reload_if_replaced().await;
            }
            match dial {
                Some(dial) if !dial.is_local() => self.rest(REMOTE_PAUSE_MS).await,
                Some(dial) if is_searching && self.now() >= eager_until => self.search_idly(&dial).await,
                _ => self.rest(if is_searching { EAGER_PAUSE_MS } else { REFUSED_PAUSE_MS }).await,
            }
        }
    }

    async fn search_idly(&self, dial: &Dial) {
        for tries in 1..=IDLE_TRIES {
            self.rest(IDLE_PAUSE_MS).await;
            if tries == IDLE_TRIES || self.has_new_orders() || self.is_listening(dial).await {
                return;
            }
        }
    }

    async fn rest(&self, ms: u64) {
        self.until(self.now() + ms, || self.has_new_orders().then_some(())).await;
    }

    fn is_asked_to_pair(&self) -> bool {
        matches!(self.link.borrow().attempt, Attempt::Waiting(_))
    }

    /// The person has entered a code, or switched the connection off.
    fn has_new_orders(&self) -> bool {
        self.is_asked_to_pair() || !self.policy().settings().connect
    }

    /// Chrome backs off after failed WebSockets, but not after failed fetches.
    async fn is_listening(&self, dial: &Dial) -> bool {
        let probe = self.host.fetch("HEAD", &dial.url.as_str().replacen("ws", "http", 1));
        self.within(HANDSHAKE_MS, probe).await.flatten().is_some()
    }

    fn set_status(&self, status: Status) {
        self.link.borrow_mut().status = status;
        self.notify();
    }

    fn hang_up(&self) {
        self.host.close_socket();
        let mut link = self.link.borrow_mut();
        (link.generation, link.announced) = (link.generation + 1, None);
        link.calls.drain().for_each(|(_, call)| call.cancel());
    }

    /// A file of the extension's folder, as it is on disk now.
    pub(crate) async fn own_file(&self, name: &str) -> Option<String> {
        self.within(HANDSHAKE_MS, self.host.fetch("GET", name)).await.flatten()
    }

    /// `bsk` has unpacked another build over this one. A reload ends sessions, so it waits until there is none.
    async fn reload_if_replaced(&self) {
        let is_idle =
            || self.policy().sessions().next().is_none() && self.link.borrow().calls.is_empty() && !self.has_shot();
        if !is_idle() {
            return;
        }
        let on_disk = self.own_file("manifest.json").await.and_then(|json| serde_json::from_str::<Value>(&json).ok());
        let running = self.chrome::<Value>("runtime.getManifest", json!([])).await.ok();
        if on_disk.zip(running).is_some_and(|(new, old)| new["version"] != old["version"]) && is_idle() {
            self.fire("runtime.reload", json!([]));
            self.host.sleep(HANDSHAKE_MS).await;
        }
    }

    /// `code` is what the person has just entered. It is kept if the relay takes it.
    async fn connect(&self, dial: &Dial, code: Option<&Paired>) -> Status {
        if !self.is_listening(dial).await {
            return Status::Searching;
        }
        self.reload_if_replaced().await;
        self.link.borrow_mut().inbox.clear();
        self.host.open_socket(dial.url.as_str());
        let unknown = if dial.key.is_some() { Status::Refused } else { Status::Stranger { port: dial.pairing.port } };
        self.shake_hands(dial, code).await.unwrap_or(unknown)
    }

    async fn shake_hands(&self, Dial { pairing, key, .. }: &Dial, code: Option<&Paired>) -> Option<Status> {
        let deadline = self.now() + HANDSHAKE_MS;
        let next_event = async || self.until(deadline, || self.link.borrow_mut().inbox.pop_front()).await;
        let next_header = async || match next_event().await? {
            SocketEvent::Message(bytes) => Frame::decode(&bytes).ok().map(|frame| frame.header),
            _ => None,
        };
        let SocketEvent::Opened = next_event().await? else { return None };
        let browser_nonce = hex::encode(self.random::<32>());
        self.send(Header::Hello { protocol: PROTOCOL, nonce: browser_nonce.clone(), key: key.clone() });
        let (protocol, relay_nonce, proof) = match next_header().await? {
            Header::Challenge { protocol, nonce, proof } if PROTOCOL.can_talk_to(protocol) => (protocol, nonce, proof),
            Header::Challenge { .. } | Header::Fault(Fault::BadFrame { .. }) => return Some(Status::Incompatible),
            Header::Fault(Fault::TooManyAttempts) if code.is_some() => return Some(Status::TooManyAttempts),
            _ => return None,
        };
        let handshake = Handshake { pairing, browser_nonce: &browser_nonce, relay_nonce: &relay_nonce };
        if !handshake.verify(Role::Relay, &proof) {
            return None;
        }
        self.send(Header::Proof { proof: handshake.prove(Role::Browser) });
        let Header::Welcome { relay_version, session_idle_ms } = next_header().await? else { return None };
        if let Some(mut paired) = code.cloned() {
            paired.secret = handshake.prove(Role::Successor);
            self.keep_relay(Some(paired)).await.ok()?;
        }
        Some(Status::Connected { port: pairing.port, relay_version, protocol, session_idle_ms })
    }

    async fn serve(self: &Rc<Self>) {
        let relay = self.store.borrow().relay.clone();
        let (mut next_ping, mut heard, mut was_called) = (self.now() + PING_INTERVAL_MS, true, false);
        loop {
            let event = self.until(next_ping, || {
                // Turning the connection off ends the sessions. Their commands get to say so first.
                let is_off = !self.policy().settings().connect && self.link.borrow().calls.is_empty();
                let is_over = is_off || self.is_asked_to_pair() || self.store.borrow().relay != relay;
                if is_over { Some(SocketEvent::Closed) } else { self.link.borrow_mut().inbox.pop_front() }
            });
            match event.await {
                None if heard => {
                    (next_ping, heard) = (self.now() + PING_INTERVAL_MS, false);
                    self.send(Header::Ping);
                    if !std::mem::take(&mut was_called) {
                        self.spawn(async |engine| engine.reload_if_replaced().await);
                    }
                }
                Some(SocketEvent::Message(bytes)) => {
                    heard = true;
                    match Frame::decode(&bytes) {
                        Ok(frame) => {
                            was_called |= frame.header != Header::Ping;
                            self.receive(frame);
                        }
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
