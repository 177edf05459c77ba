//! The connection to the daemon: finding it, and keeping it.

mod connection;

use std::rc::Rc;

use bsk_api::{Reason, Result};
use bsk_driver::{Area, NEVER, Socket, SocketEvent, Watched};
use bsk_policy::Ending;
use bsk_wire::{Idleness, PING_INTERVAL_MS, Version, pairing::PAIRING_FILE};
use serde::{Deserialize, Serialize};

use self::connection::Connection;
use super::{
    pairing::{Dial, Paired, refusal},
    screens::Capture,
};
use crate::{
    runtime::{Runtime, timings},
    session::Services,
};

pub struct Link {
    services: Rc<Services>,
    runtime: Rc<Runtime>,
    socket: Rc<dyn Socket>,
    capture: Rc<Capture>,
    connection: Watched<Option<Rc<Connection>>>,
    /// The pairing that the person has asked for in the popup. It is tried once.
    attempt: Watched<Attempt>,
    pub status: Watched<Status>,
    pub paired: Watched<Option<Paired>>,
}

#[derive(Default)]
enum Attempt {
    #[default]
    None,
    Waiting(Paired),
    Ended(Status),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Status {
    #[default]
    Searching,
    Off,
    Unpaired,
    /// Something holds the port that is not this extension's daemon.
    Stranger {
        port: u16,
    },
    Incompatible,
    /// The daemon that was paired by a code does not take this browser.
    Refused,
    TooManyAttempts,
    Connected {
        port: u16,
        relay_version: String,
        protocol: Version,
        #[serde(flatten)]
        idleness: Idleness,
    },
}

#[derive(Deserialize)]
struct Stored {
    relay: Option<Paired>,
}

#[derive(Deserialize)]
struct Manifest {
    version: String,
}

impl Link {
    pub async fn start(services: Rc<Services>, socket: Rc<dyn Socket>, capture: Rc<Capture>) -> Rc<Link> {
        let (runtime, (connection, attempt, status)) = (services.runtime.clone(), Default::default());
        let paired = Watched::new(runtime.load(Area::Disk, &["relay"]).await.ok().and_then(|Stored { relay }| relay));
        let link = Rc::new(Link { services, runtime, socket, capture, connection, attempt, status, paired });
        link.runtime.spawn(link.clone().stay_connected());
        link
    }

    pub fn on_socket(&self, event: SocketEvent) {
        if let Some(connection) = self.connection.get() {
            connection.inbox.write().push_back(event);
        }
    }

    pub async fn pair(&self, typed_address: &str, typed_code: &str) -> Result<()> {
        self.attempt.set(Attempt::Waiting(Paired::typed(typed_address, typed_code)?));
        self.runtime.wait(timings::PAIRING, || matches!(*self.attempt.read(), Attempt::Ended(_))).await;
        match std::mem::take(&mut *self.attempt.write()) {
            Attempt::Ended(Status::Connected { .. }) => Ok(()),
            Attempt::Ended(Status::TooManyAttempts) => Err(refusal(Reason::TooManyAttempts)),
            Attempt::Ended(Status::Refused | Status::Stranger { .. }) => Err(refusal(Reason::WrongCode)),
            _ => Err(refusal(Reason::Unreachable)),
        }
    }

    /// The sessions were given to the agents of the earlier daemon, so they end.
    pub async fn keep(&self, paired: Option<Paired>) -> Result<()> {
        self.runtime.store(Area::Disk, "relay", &paired).await?;
        self.paired.set(paired);
        self.runtime.decide(|policy, _| policy.end_all(Ending::Disconnected));
        Ok(())
    }

    async fn stay_connected(self: Rc<Self>) {
        let (runtime, mut next_sign_of_life) = (&self.runtime, 0);
        let mut eager_until = runtime.now() + timings::EAGER_SEARCH;
        loop {
            if self.is_off() {
                self.status.set(Status::Off);
                runtime.wait(NEVER, || !self.is_off()).await;
            }
            let (code, browser) = (self.entered_code(), runtime.browser_id.borrow().clone());
            let dial = match code.clone().or(self.paired.get()) {
                Some(paired) => paired.dial(browser, code.is_some()),
                None => self.own_file(PAIRING_FILE).await.and_then(|json| Dial::from_file(&json)),
            };
            let mut status = match &dial {
                Some(dial) => self.connect(dial, code.clone()).await,
                None => Status::Unpaired,
            };
            if code.is_some() {
                self.attempt.set(Attempt::Ended(status.clone()));
            }
            if let (Status::Connected { idleness, .. }, Some(connection)) = (status.clone(), self.connection.get()) {
                self.status.set(std::mem::take(&mut status));
                self.serve(&connection, idleness).await;
                eager_until = runtime.now() + timings::EAGER_SEARCH;
            }
            self.connection.write().take().inspect(|connection| connection.hang_up());
            let is_searching = status == Status::Searching;
            self.status.set(if code.is_some() { Status::Searching } else { status });
            let is_idle = is_searching && runtime.now() >= eager_until;
            if runtime.now() >= next_sign_of_life {
                next_sign_of_life = runtime.now() + PING_INTERVAL_MS;
                runtime.extension.keep_awake();
                if !is_idle || self.paired.read().is_some() {
                    self.restart_if_replaced().await;
                }
            }
            match dial {
                Some(dial) if !dial.is_local() => _ = self.rest(timings::REMOTE_PAUSE).await,
                Some(dial) if is_idle => self.search_idly(&dial, next_sign_of_life).await,
                _ => _ = self.rest(if is_searching { timings::EAGER_PAUSE } else { timings::REFUSED_PAUSE }).await,
            }
        }
    }

    /// Says whether the person cut it short, by entering a code or by switching the connection off.
    async fn rest(&self, ms: u64) -> bool {
        self.runtime.wait(ms, || self.entered_code().is_some() || self.is_off()).await
    }

    /// Tries only the port, since reading the pairing file costs twice as much.
    async fn search_idly(&self, dial: &Dial, until: u64) {
        while !self.rest(timings::IDLE_PAUSE).await && self.runtime.now() < until && !self.is_listening(dial).await {}
    }

    fn is_off(&self) -> bool {
        !self.runtime.policy().settings().connect
    }

    fn entered_code(&self) -> Option<Paired> {
        if let Attempt::Waiting(code) = &*self.attempt.read() { Some(code.clone()) } else { None }
    }

    /// A browser backs off after failed WebSockets, but not after failed fetches.
    async fn is_listening(&self, dial: &Dial) -> bool {
        let asked = self.socket.fetch("HEAD", &dial.url.as_str().replacen("ws", "http", 1));
        self.runtime.clock.within(timings::HANDSHAKE, asked).await.flatten().is_some()
    }

    /// A file of the extension's folder, as it is on disk now.
    async fn own_file(&self, name: &str) -> Option<String> {
        self.runtime.clock.within(timings::HANDSHAKE, self.socket.fetch("GET", name)).await.flatten()
    }

    /// `bsk` has unpacked another build over this one. A restart ends sessions, so it waits until there is none.
    async fn restart_if_replaced(&self) {
        let is_called = || self.connection.get().is_some_and(|connection| connection.has_calls());
        let is_idle = || self.runtime.policy().sessions().next().is_none() && !is_called() && !self.capture.is_in_use();
        if !is_idle() {
            return;
        }
        let on_disk =
            self.own_file("manifest.json").await.and_then(|json| serde_json::from_str::<Manifest>(&json).ok());
        let running = self.runtime.extension.build().await.ok();
        if on_disk.zip(running).is_some_and(|(new, old)| new.version != old) && is_idle() {
            self.runtime.extension.restart();
            self.runtime.clock.sleep(timings::HANDSHAKE).await;
        }
    }

    /// `code` is what the person has just entered. It is kept if the daemon takes it.
    async fn connect(&self, dial: &Dial, code: Option<Paired>) -> Status {
        if !self.is_listening(dial).await {
            return Status::Searching;
        }
        self.restart_if_replaced().await;
        let connection = Connection::open(self.services.clone(), self.socket.clone(), dial);
        self.connection.set(Some(connection.clone()));
        let unknown = if dial.key.is_some() { Status::Refused } else { Status::Stranger { port: dial.pairing.port } };
        match (connection.shake_hands(dial, code.is_some()).await, code) {
            (Some((status, Some(secret))), Some(mut paired)) => {
                paired.secret = secret;
                self.keep(Some(paired)).await.map_or(unknown, |()| status)
            }
            (shaken, _) => shaken.map_or(unknown, |(status, _)| status),
        }
    }

    async fn serve(self: &Rc<Self>, connection: &Rc<Connection>, idleness: Idleness) {
        let paired = self.paired.get();
        // Turning the connection off ends the sessions. Their commands get to say so first.
        let is_over = || {
            (self.is_off() && !connection.has_calls()) || self.entered_code().is_some() || *self.paired.read() != paired
        };
        let when_idle = || {
            let link = self.clone();
            self.runtime.spawn(async move { link.restart_if_replaced().await });
        };
        connection.serve(idleness, is_over, when_idle).await;
        if self.is_off() {
            connection.say_switched_off();
        }
    }
}
