//! The relay's whole state: browsers, their addresses, and calls in flight.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bsk_wire::{CHUNK_WINDOW, Fault, Frame, Header, PROTOCOL, Peer, PeerStatus, RelayStatus};
use tokio::{
    sync::{Notify, Semaphore, mpsc},
    time::{Instant, sleep_until, timeout_at},
};

use crate::{Config, recent::Recent};

/// How long a call waits for a browser that was connected a moment ago.
const RECONNECT_WAIT: Duration = Duration::from_secs(35);
/// How long after its start the relay may not yet have been noticed by every running browser.
const DISCOVERY: Duration = Duration::from_millis(1500);
const MAX_WAIT: Duration = Duration::from_secs(3600);
/// Connections that have not yet proved the secret.
const MAX_STRANGERS: usize = 64;
/// Codes that may be tried in a minute.
const MAX_CODE_ATTEMPTS: usize = 10;

/// A number for one connection of a browser.
pub type LinkId = u64;

struct Link {
    status: PeerStatus,
    pairing: Option<String>,
    outbox: mpsc::Sender<Frame>,
}

struct State {
    links: BTreeMap<LinkId, Link>,
    calls: HashMap<u64, (LinkId, mpsc::Sender<Frame>)>,
    recent: Recent,
    next_id: u64,
    callers: usize,
    last_active: Instant,
    stopping: bool,
    code_attempts: Vec<Instant>,
}

/// A call on its way. Dropping `replies`' sender tells the caller that the browser is gone.
pub struct Route {
    pub id: u64,
    pub browser: mpsc::Sender<Frame>,
    pub replies: mpsc::Receiver<Frame>,
}

pub struct Hub {
    pub config: Config,
    pub strangers: Semaphore,
    /// Counted apart, so that the network cannot crowd out this machine.
    pub far_strangers: Semaphore,
    started: Instant,
    state: Mutex<State>,
    changed: Notify,
}

impl Hub {
    pub fn new(config: Config) -> Self {
        let started = Instant::now();
        let state = State {
            links: BTreeMap::new(),
            calls: HashMap::new(),
            recent: Recent::load(config.recent_file.clone()),
            next_id: 0,
            callers: 0,
            last_active: started,
            stopping: false,
            code_attempts: Vec::new(),
        };
        Hub {
            config,
            strangers: Semaphore::new(MAX_STRANGERS),
            far_strangers: Semaphore::new(MAX_STRANGERS),
            started,
            state: Mutex::new(state),
            changed: Notify::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        if state.is_busy() {
            state.last_active = Instant::now();
        }
        let result = change(&mut state);
        self.changed.notify_waiters();
        result
    }

    /// Re-examines the state at every change until `check` gives an answer. It may name a time to look again.
    async fn watch<T>(&self, mut check: impl FnMut(&mut State) -> Result<T, Instant>) -> T {
        loop {
            let changed = self.changed.notified();
            let checked = check(&mut self.state());
            match checked {
                Ok(answer) => return answer,
                Err(again) => drop(timeout_at(again, changed).await),
            }
        }
    }

    pub fn join(&self, status: PeerStatus, pairing: Option<String>, outbox: mpsc::Sender<Frame>) -> LinkId {
        self.change(|state| {
            // A restarted worker can be back before its old socket is seen to close.
            let old = state.links.iter().find(|(_, link)| link.status.peer.id == status.peer.id).map(|(id, _)| *id);
            if let Some(old) = old {
                state.remove(old);
            }
            state.recent.saw(&status.peer);
            state.next_id += 1;
            state.links.insert(state.next_id, Link { status, pairing, outbox });
            state.next_id
        })
    }

    /// Notes a sign of life, with the browser's new announcement if it made one.
    pub fn refresh(&self, link: LinkId, peer: Option<Peer>) {
        self.change(|state| {
            let Some(link) = state.links.get_mut(&link) else { return };
            if let Some(peer) = peer {
                link.status.peer = peer;
            }
            state.recent.saw(&link.status.peer);
        });
    }

    pub fn leave(&self, link: LinkId) {
        self.change(|state| {
            if let Some(link) = state.remove(link) {
                state.recent.saw(&link.status.peer);
            }
        });
    }

    pub fn forget(&self, peer: &str) {
        self.change(|state| {
            let link = state.links.iter().find(|(_, link)| link.status.peer.id == peer).map(|(id, _)| *id);
            link.and_then(|link| state.remove(link));
            state.recent.forget(peer);
        });
    }

    /// Ends the connections whose pairings are no longer in the book.
    pub fn cut_revoked(&self) {
        let paired = self.config.book.paired().unwrap_or_default();
        let is_revoked =
            |link: &&Link| link.pairing.as_ref().is_some_and(|id| paired.iter().all(|entry| entry.id != *id));
        let peers: Vec<_> =
            self.state().links.values().filter(is_revoked).map(|link| link.status.peer.id.clone()).collect();
        peers.iter().for_each(|peer| self.forget(peer));
    }

    pub fn may_try_code(&self) -> bool {
        let attempts = &mut self.state().code_attempts;
        attempts.retain(|at| at.elapsed() < Duration::from_secs(60));
        (attempts.len() < MAX_CODE_ATTEMPTS).then(|| attempts.push(Instant::now())).is_some()
    }

    pub fn caller_came(&self) {
        self.change(|state| state.callers += 1);
    }

    pub fn caller_left(&self) {
        self.change(|state| state.callers -= 1);
    }

    pub fn stop(&self) {
        self.change(|state| state.stopping = true);
    }

    /// Finds the browser for a call, waiting while one may still come.
    pub async fn route(&self, to: Option<&str>, wait: Duration) -> Result<Route, Fault> {
        let asked = Instant::now();
        let discovered = self.started + DISCOVERY.min(wait);
        self.watch(|state| {
            let now = Instant::now();
            let holds = |link: &Link| to.is_none_or(|to| link.status.peer.addresses.iter().any(|own| own == to));
            let holders: Vec<_> = state.links.iter().filter(|(_, link)| holds(link)).collect();
            let expected = state.expects(to);
            let give_up = match holders[..] {
                // The first of two browsers to find a new relay is not "the only one".
                [_] if to.is_none() && expected && now < discovered => return Err(discovered),
                [(&link, Link { outbox, .. })] => {
                    let browser = outbox.clone();
                    let (sender, replies) = mpsc::channel(4 * CHUNK_WINDOW);
                    state.next_id += 1;
                    state.calls.insert(state.next_id, (link, sender));
                    return Ok(Ok(Route { id: state.next_id, browser, replies }));
                }
                [] if expected && !wait.is_zero() => asked + wait.clamp(RECONNECT_WAIT, MAX_WAIT),
                [] if state.links.is_empty() => asked + wait.min(MAX_WAIT),
                [] => discovered,
                _ => {
                    let peers = holders.iter().map(|(_, link)| link.status.clone()).collect();
                    return Ok(Err(Fault::Ambiguous { peers }));
                }
            };
            if now < give_up {
                return Err(give_up);
            }
            Ok(Err(if state.links.is_empty() || expected { Fault::NoPeer } else { Fault::UnknownAddress }))
        })
        .await
    }

    pub fn end_call(&self, id: u64) {
        self.state().calls.remove(&id);
    }

    /// Hands a browser's frame to the caller. One that has stopped reading loses its call, not the browser its link.
    pub fn deliver(&self, from: LinkId, id: u64, frame: Frame) {
        let mut state = self.state();
        let Some((_, caller)) = state.calls.get(&id).filter(|(link, _)| *link == from) else { return };
        if matches!(frame.header, Header::Progress { .. }) && caller.capacity() <= 2 * CHUNK_WINDOW {
            return;
        }
        if caller.try_send(frame).is_err() {
            state.calls.remove(&id);
        }
    }

    /// Reports once the browsers that can be expected within `wait` are there.
    pub async fn status(&self, wait: Duration) -> RelayStatus {
        let asked = Instant::now();
        self.watch(|state| {
            let until = match (state.links.is_empty(), state.expects(None)) {
                (true, true) => asked + wait.min(MAX_WAIT),
                (false, false) => asked,
                _ => self.started + DISCOVERY.min(wait),
            };
            if Instant::now() < until {
                return Err(until);
            }
            Ok(RelayStatus {
                version: env!("CARGO_PKG_VERSION").into(),
                protocol: PROTOCOL,
                pid: std::process::id(),
                uptime_secs: self.started.elapsed().as_secs(),
                port: self.config.pairing.port,
                peers: state.links.values().map(|link| link.status.clone()).collect(),
            })
        })
        .await
    }

    /// Resolves, with the reason, when the relay should exit.
    pub async fn finished(&self) -> &'static str {
        loop {
            let changed = self.changed.notified();
            let idle_at = {
                let state = self.state();
                if state.stopping {
                    return "asked to stop";
                }
                self.config
                    .daemon_idle
                    .and_then(|idle| state.last_active.checked_add(idle))
                    .filter(|_| !state.is_busy())
            };
            match idle_at {
                Some(at) => tokio::select! {
                    () = sleep_until(at) => return "idle",
                    () = changed => {}
                },
                None => changed.await,
            }
        }
    }
}

impl State {
    fn is_busy(&self) -> bool {
        self.callers > 0 || self.links.values().any(|link| link.status.peer.busy)
    }

    /// Whether a browser that held `address` a moment ago is away.
    fn expects(&self, address: Option<&str>) -> bool {
        self.recent.holders(address).any(|id| self.links.values().all(|link| link.status.peer.id != id))
    }

    fn remove(&mut self, link: LinkId) -> Option<Link> {
        self.calls.retain(|_, (owner, _)| *owner != link);
        self.links.remove(&link)
    }
}
