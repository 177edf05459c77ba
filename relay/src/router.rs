//! The daemon's whole state: browsers, their addresses, and calls in flight.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bsk_wire::{
    CHUNK_WINDOW, DaemonStatus, Fault, Frame, Header, Idleness, PROTOCOL, Peer, PeerStatus, pairing::Pairing,
};
use tokio::{
    sync::{Notify, Semaphore, mpsc},
    time::{Instant, timeout_at},
};

use crate::{pairings::Pairings, recent::Recent};

/// How long a call waits for a browser that was connected a moment ago.
const RECONNECT_WAIT: Duration = Duration::from_secs(35);
/// How long after its start the daemon may not yet have been noticed by every running browser.
const DISCOVERY: Duration = Duration::from_millis(2000);
/// The same for one that has to read its pairing anew.
const DISCOVERY_ELSEWHERE: Duration = Duration::from_secs(25);
const MAX_WAIT: Duration = Duration::from_secs(3600);
/// Connections that have not yet proved a secret.
const MAX_HANDSHAKES: usize = 64;
const MAX_CODES_PER_MINUTE: usize = 10;

pub struct Config {
    /// The unpacked extension's secret, and the port that browsers connect to.
    pub pairing: Pairing,
    pub pairings: Pairings,
    /// Where the daemon notes which browsers it has seen, for its successor.
    pub recent_file: PathBuf,
    /// A browser knew the daemon before it by another port.
    pub has_moved: bool,
    /// Told to browsers, which do the expiring.
    pub idleness: Idleness,
    pub daemon_idle: Option<Duration>,
}

/// A number for one connection of a browser.
pub type BrowserKey = u64;

pub struct Browser {
    pub status: PeerStatus,
    /// The id of its pairing, if that came from a code.
    pub pairing: Option<String>,
    pub outbox: mpsc::Sender<Frame>,
}

/// A call on its way. `replies` closes when the browser is gone.
pub struct Call {
    pub id: u64,
    pub browser: mpsc::Sender<Frame>,
    pub replies: mpsc::Receiver<Frame>,
}

#[derive(Default)]
struct State {
    browsers: BTreeMap<BrowserKey, Browser>,
    calls: HashMap<u64, (BrowserKey, mpsc::Sender<Frame>)>,
    recent: Recent,
    last_id: u64,
    callers: usize,
    last_busy: Option<Instant>,
    is_stopping: bool,
    code_attempts: Vec<Instant>,
}

pub struct Router {
    pub config: Config,
    pub local_handshakes: Semaphore,
    /// Counted apart, so that the network cannot crowd out this machine.
    pub remote_handshakes: Semaphore,
    started: Instant,
    state: Mutex<State>,
    changed: Notify,
}

impl Router {
    pub fn new(config: Config) -> Self {
        Router {
            state: Mutex::new(State { recent: Recent::load(config.recent_file.clone()), ..State::default() }),
            config,
            local_handshakes: Semaphore::new(MAX_HANDSHAKES),
            remote_handshakes: Semaphore::new(MAX_HANDSHAKES),
            started: Instant::now(),
            changed: Notify::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state, for a change that waiters must see. They can look only once the guard is dropped.
    fn change(&self) -> MutexGuard<'_, State> {
        let mut state = self.state();
        if state.is_busy() {
            state.last_busy = Some(Instant::now());
        }
        self.changed.notify_waiters();
        state
    }

    /// Waits until the time that `deadline` gives, and asks it again at every change. With none, it waits on.
    async fn wait_until(&self, deadline: impl Fn(&State) -> Option<Instant>) -> MutexGuard<'_, State> {
        loop {
            let changed = self.changed.notified();
            let deadline = {
                let state = self.state();
                match deadline(&state) {
                    Some(deadline) if deadline <= Instant::now() => return state,
                    later => later,
                }
            };
            match deadline {
                Some(deadline) => drop(timeout_at(deadline, changed).await),
                None => changed.await,
            }
        }
    }

    pub fn add_browser(&self, browser: Browser) -> BrowserKey {
        let mut state = self.change();
        // A restarted worker can be back before its old socket is seen to close.
        state.disconnect(&browser.status.peer.id);
        state.recent.saw(&browser.status.peer);
        let key = state.next_id();
        state.browsers.insert(key, browser);
        key
    }

    /// Notes a sign of life, with the browser's new announcement if it made one.
    pub fn refresh_browser(&self, key: BrowserKey, announced: Option<Peer>) {
        let State { browsers, recent, .. } = &mut *self.change();
        let Some(browser) = browsers.get_mut(&key) else { return };
        if let Some(peer) = announced {
            browser.status.peer = peer;
        }
        recent.saw(&browser.status.peer);
    }

    pub fn remove_browser(&self, key: BrowserKey) {
        let mut state = self.change();
        if let Some(browser) = state.remove(key) {
            state.recent.saw(&browser.status.peer);
        }
    }

    pub fn switch_off_browser(&self, key: BrowserKey) {
        let mut state = self.change();
        if let Some(browser) = state.remove(key) {
            state.recent.note_switched_off(&browser.status.peer.id);
        }
    }

    /// Disconnects a browser, and holds no calls for it.
    pub fn forget_browser(&self, id: &str) {
        let mut state = self.change();
        state.disconnect(id);
        state.recent.forget(id);
    }

    pub fn forget_revoked_browsers(&self) {
        let paired = self.config.pairings.paired().unwrap_or_default();
        let is_revoked = |id: &String| paired.iter().all(|entry| entry.id != *id);
        let revoked = |browser: &Browser| {
            browser.pairing.as_ref().is_some_and(is_revoked).then(|| browser.status.peer.id.clone())
        };
        let ids: Vec<_> = self.state().browsers.values().filter_map(revoked).collect();
        ids.iter().for_each(|id| self.forget_browser(id));
    }

    pub fn may_try_code(&self) -> bool {
        let attempts = &mut self.state().code_attempts;
        attempts.retain(|at| at.elapsed() < Duration::from_secs(60));
        (attempts.len() < MAX_CODES_PER_MINUTE).then(|| attempts.push(Instant::now())).is_some()
    }

    pub fn add_caller(&self) {
        self.change().callers += 1;
    }

    pub fn remove_caller(&self) {
        self.change().callers -= 1;
    }

    pub fn stop(&self) {
        self.change().is_stopping = true;
    }

    fn first_browser_due(&self, asked: Instant, wait: Duration) -> Instant {
        let due = asked + wait.min(MAX_WAIT);
        if self.config.has_moved && !wait.is_zero() { due.max(self.started + DISCOVERY_ELSEWHERE) } else { due }
    }

    /// Finds the browser for a call, waiting while one may still come.
    pub async fn start_call(&self, to: Option<&str>, wait: Duration, limit: Duration) -> Result<Call, Fault> {
        let (asked, discovered) = (Instant::now(), self.started + DISCOVERY.min(wait));
        let deadline = |state: &State| match state.holders(to).len() {
            0 if state.expects(to) && !wait.is_zero() => asked + wait.clamp(RECONNECT_WAIT, MAX_WAIT),
            0 if state.browsers.is_empty() => self.first_browser_due(asked, wait),
            0 => discovered,
            // The first of two browsers to find a new daemon is not "the only one".
            1 if to.is_none() && state.expects(to) => discovered,
            _ => asked,
        };
        let mut state = self.wait_until(|state| Some(deadline(state).min(asked + limit.min(MAX_WAIT)))).await;
        match state.holders(to)[..] {
            [] if state.browsers.is_empty() || state.expects(to) => {
                Err(Fault::NoPeer { is_switched_off: !state.expects(to) && state.recent.has_switched_off() })
            }
            [] => Err(Fault::UnknownAddress),
            [key] => {
                let (id, (sender, replies)) = (state.next_id(), mpsc::channel(4 * CHUNK_WINDOW));
                state.calls.insert(id, (key, sender));
                Ok(Call { id, browser: state.browsers[&key].outbox.clone(), replies })
            }
            ref keys => {
                Err(Fault::Ambiguous { peers: keys.iter().map(|key| state.browsers[key].status.clone()).collect() })
            }
        }
    }

    pub fn end_call(&self, id: u64) {
        self.state().calls.remove(&id);
    }

    /// Hands a browser's frame to the caller. A caller that has stopped reading loses its call, and holds up no other.
    pub fn deliver(&self, from: BrowserKey, id: u64, frame: Frame) {
        let mut state = self.state();
        let Some((_, caller)) = state.calls.get(&id).filter(|(browser, _)| *browser == from) else { return };
        let is_expendable = matches!(frame.header, Header::Progress { .. }) && caller.capacity() <= 2 * CHUNK_WINDOW;
        if !is_expendable && caller.try_send(frame).is_err() {
            state.calls.remove(&id);
        }
    }

    /// Reports once the browsers that can be expected within `wait` are there.
    pub async fn status(&self, wait: Duration) -> DaemonStatus {
        let asked = Instant::now();
        let deadline = |state: &State| match (state.browsers.is_empty(), state.expects(None)) {
            (true, is_expected) if is_expected || self.config.has_moved => self.first_browser_due(asked, wait),
            (false, false) => asked,
            _ => self.started + DISCOVERY.min(wait),
        };
        let state = self.wait_until(|state| Some(deadline(state))).await;
        DaemonStatus {
            version: env!("CARGO_PKG_VERSION").into(),
            protocol: PROTOCOL,
            pid: std::process::id(),
            uptime_secs: self.started.elapsed().as_secs(),
            port: self.config.pairing.port,
            peers: state.browsers.values().map(|browser| browser.status.clone()).collect(),
            is_switched_off: state.recent.has_switched_off(),
        }
    }

    /// Resolves, with the reason, when the daemon should exit.
    pub async fn finished(&self) -> &'static str {
        let deadline = |state: &State| match state {
            State { is_stopping: true, .. } => Some(self.started),
            _ if state.is_busy() => None,
            _ => state.last_busy.unwrap_or(self.started).checked_add(self.config.daemon_idle?),
        };
        if self.wait_until(deadline).await.is_stopping { "asked to stop" } else { "idle" }
    }
}

impl State {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn is_busy(&self) -> bool {
        self.callers > 0 || self.browsers.values().any(|browser| browser.status.peer.busy)
    }

    /// The browsers that answer for `address`, or all of them.
    fn holders(&self, address: Option<&str>) -> Vec<BrowserKey> {
        let holds = |peer: &Peer| address.is_none_or(|address| peer.addresses.iter().any(|own| own == address));
        self.browsers.iter().filter(|(_, browser)| holds(&browser.status.peer)).map(|(key, _)| *key).collect()
    }

    fn key_of(&self, id: &str) -> Option<BrowserKey> {
        self.browsers.iter().find(|(_, browser)| browser.status.peer.id == id).map(|(key, _)| *key)
    }

    /// Whether a browser that held `address` a moment ago is away.
    fn expects(&self, address: Option<&str>) -> bool {
        self.recent.holders(address).any(|id| self.key_of(id).is_none())
    }

    fn disconnect(&mut self, id: &str) {
        self.key_of(id).and_then(|key| self.remove(key));
    }

    fn remove(&mut self, key: BrowserKey) -> Option<Browser> {
        self.calls.retain(|_, (browser, _)| *browser != key);
        self.browsers.remove(&key)
    }
}
