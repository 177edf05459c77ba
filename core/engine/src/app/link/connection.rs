//! One connection to a daemon: proving the secret, and passing frames on. A reply never goes to a later connection.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use bsk_api::{address, session::BrowserDetails};
use bsk_driver::{NEVER, Socket, SocketEvent, Watched};
use bsk_wire::{
    Fault, Frame, Header, Idleness, PING_INTERVAL_MS, PROTOCOL, Peer,
    pairing::{Handshake, Role},
};

use super::Status;
use crate::{
    app::{dispatch, pairing::Dial},
    runtime::{Transfer, timings},
    session::{Call, Services},
};

pub struct Connection {
    services: Rc<Services>,
    socket: Rc<dyn Socket>,
    pub inbox: Watched<VecDeque<SocketEvent>>,
    calls: Watched<HashMap<u64, Rc<Call>>>,
    is_closed: Watched<bool>,
    announced: RefCell<Option<Peer>>,
    was_called: Cell<bool>,
}

impl Connection {
    pub fn open(services: Rc<Services>, socket: Rc<dyn Socket>, dial: &Dial) -> Rc<Connection> {
        socket.open(dial.url.as_str());
        let (inbox, calls, is_closed, announced, was_called) = Default::default();
        Rc::new(Connection { services, socket, inbox, calls, is_closed, announced, was_called })
    }

    pub fn hang_up(&self) {
        self.socket.close();
        self.is_closed.set(true);
        self.calls.write().drain().for_each(|(_, call)| call.progress.cancel());
    }

    /// So that the daemon can tell agents why the browser has gone, and holds no calls for it.
    pub fn say_switched_off(&self) {
        self.send(Header::SwitchedOff);
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.read().is_empty()
    }

    /// Says whether the frame was within the size limit.
    fn send(&self, frame: impl Into<Frame>) -> bool {
        self.is_closed.get() || frame.into().encode().map(|bytes| self.socket.send(&bytes)).is_ok()
    }

    async fn next_event(&self, deadline: u64, is_over: impl Fn() -> bool) -> Option<SocketEvent> {
        self.services.runtime.clock.until(deadline, || is_over() || !self.inbox.read().is_empty()).await;
        if is_over() { Some(SocketEvent::Closed) } else { self.inbox.write().pop_front() }
    }

    /// Gives none if the other end is no daemon of ours. After a welcome, it also gives the secret that replaces a code.
    pub async fn shake_hands(
        &self,
        Dial { pairing, key, .. }: &Dial,
        is_code: bool,
    ) -> Option<(Status, Option<String>)> {
        let runtime = &self.services.runtime;
        let deadline = runtime.now() + timings::HANDSHAKE;
        let next_header = async || match self.next_event(deadline, || false).await? {
            SocketEvent::Message(bytes) => Frame::decode(&bytes).ok().map(|frame| frame.header),
            _ => None,
        };
        let SocketEvent::Opened = self.next_event(deadline, || false).await? else { return None };
        let browser_nonce = hex::encode(runtime.clock.random::<32>());
        self.send(Header::Hello { protocol: PROTOCOL, nonce: browser_nonce.clone(), key: key.clone() });
        let (protocol, relay_nonce, proof) = match next_header().await? {
            Header::Challenge { protocol, nonce, proof } if PROTOCOL.can_talk_to(protocol) => (protocol, nonce, proof),
            Header::Challenge { .. } | Header::Fault(Fault::BadFrame { .. }) => {
                return Some((Status::Incompatible, None));
            }
            Header::Fault(Fault::TooManyAttempts) if is_code => return Some((Status::TooManyAttempts, None)),
            _ => return None,
        };
        let handshake = Handshake { pairing, browser_nonce: &browser_nonce, relay_nonce: &relay_nonce };
        if !handshake.verify(Role::Relay, &proof) {
            return None;
        }
        self.send(Header::Proof { proof: handshake.prove(Role::Browser) });
        let Header::Welcome { relay_version, idleness } = next_header().await? else { return None };
        let status = Status::Connected { port: pairing.port, relay_version, protocol, idleness };
        Some((status, Some(handshake.prove(Role::Successor))))
    }

    /// Until the daemon goes silent or `is_over`. `when_idle` runs at each ping before which no call has come.
    pub async fn serve(self: &Rc<Self>, idleness: Idleness, is_over: impl Fn() -> bool, when_idle: impl Fn()) {
        let runtime = &self.services.runtime;
        self.announce();
        runtime.spawn(self.clone().keep_announcing());
        let (mut next_ping, mut heard) = (runtime.now() + PING_INTERVAL_MS, true);
        loop {
            match self.next_event(next_ping, &is_over).await {
                None if std::mem::take(&mut heard) => {
                    next_ping = runtime.now() + PING_INTERVAL_MS;
                    self.send(Header::Ping);
                    if !self.was_called.take() {
                        when_idle();
                    }
                }
                Some(SocketEvent::Message(bytes)) => {
                    heard = true;
                    match Frame::decode(&bytes) {
                        Ok(frame) => self.receive(frame, idleness),
                        Err(error) => log::warn!("ignored a frame: {error}"),
                    }
                }
                _ => return,
            }
        }
    }

    fn receive(self: &Rc<Self>, Frame { mut header, payload }: Frame, idleness: Idleness) {
        let Some(&mut id) = header.call_id() else { return };
        let call = self.calls.read().get(&id).cloned();
        self.was_called.set(true);
        match (header, call) {
            (Header::Call { .. }, None) => {
                let (own, sender) = (self.clone(), self.clone());
                let transfer = Transfer::new(id, move |frame| sender.send(frame));
                let call = Rc::new(Call::new(self.services.clone(), transfer, idleness));
                self.calls.write().insert(id, call.clone());
                self.services.runtime.spawn(async move {
                    // The caller's next command may name a session that this one has made.
                    dispatch::answer(&call, &payload, || own.announce()).await;
                    own.calls.write().remove(&id);
                });
            }
            (Header::Chunk { .. }, Some(call)) => call.transfer.take_chunk(&call.progress, payload),
            (Header::Cancel { .. }, Some(call)) => call.progress.cancel(),
            (Header::Ack { .. }, Some(call)) => call.transfer.take_ack(),
            _ => {}
        }
    }

    /// What the daemon should know of this browser, if it does not yet.
    fn news(&self) -> Option<Peer> {
        let (runtime, sessions) = (&self.services.runtime, self.services.listed_sessions());
        let (id, label) = (runtime.browser_id.borrow().clone(), runtime.policy().settings().label.clone());
        let names = [&id, &label].into_iter().filter(|name| !name.is_empty()).map(|name| address::browser(name));
        let addresses = names.chain(runtime.policy().known_sessions().map(address::session)).collect();
        let ((name, version), extension_version) = (runtime.about.browser(), runtime.about.extension_version.clone());
        let details = BrowserDetails {
            browser_name: name.into(),
            browser_version: version.into(),
            extension_version,
            label,
            sessions,
        };
        let peer =
            Peer { id, addresses, busy: !details.sessions.is_empty(), details: serde_json::to_value(details).ok()? };
        (self.announced.borrow().as_ref() != Some(&peer)).then_some(peer)
    }

    fn announce(&self) {
        if let Some(peer) = self.news() {
            self.announced.replace(Some(peer.clone()));
            self.send(Header::Announce(peer));
        }
    }

    async fn keep_announcing(self: Rc<Self>) {
        while !self.is_closed.get() {
            self.services.runtime.wait(NEVER, || self.is_closed.get() || self.news().is_some()).await;
            self.announce();
        }
    }
}
