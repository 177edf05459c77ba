//! A daemon in a temporary folder, on a clock that only the test moves.

use std::{io::Write, path::PathBuf, sync::mpsc, time::Duration};

use bsk_relay::{
    Config, Listeners,
    ipc::{self, Connection},
    loopback,
    pairings::Pairings,
};
use bsk_wire::{
    Fault, Frame, Header, Idleness, PROTOCOL, Peer,
    pairing::{EXTENSION_ID, Handshake, Key, Pairing, Role},
};
use futures_util::{SinkExt, StreamExt};
use tempfile::TempDir;
use tokio::{net::TcpStream, task::JoinHandle};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{self, Message, client::IntoClientRequest, http::header::ORIGIN},
};

pub const SECOND: Duration = Duration::from_secs(1);
pub const IDLE: Duration = Duration::from_secs(600);
const IDLENESS: Idleness = Idleness { session_idle_ms: 300_000, session_kept_ms: Some(3_600_000) };
pub const OTHER_EXTENSION: &str = "chrome-extension://aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

pub fn own_extension() -> String {
    format!("chrome-extension://{EXTENSION_ID}")
}

pub fn announcement(id: &str, addresses: &[&str], busy: bool) -> Header {
    let addresses = addresses.iter().map(ToString::to_string).collect();
    Header::Announce(Peer { id: id.into(), addresses, busy, details: ().into() })
}

pub struct Daemon {
    pub pairing: Pairing,
    pub task: JoinHandle<()>,
    folder: TempDir,
    _clock_hold: mpsc::Sender<()>,
}

impl Daemon {
    pub async fn start() -> Daemon {
        // Tokio skips to the next timer whenever it is idle, even with bytes on their way, but not while a blocking
        // task runs. That task also ends a test which hangs.
        tokio::time::pause();
        let (hold, released) = mpsc::channel::<()>();
        let test = std::thread::current();
        tokio::task::spawn_blocking(move || {
            if released.recv_timeout(60 * SECOND) == Err(mpsc::RecvTimeoutError::Timeout) {
                let _ = writeln!(std::io::stderr(), "{} hangs", test.name().unwrap_or_default());
                std::process::exit(1);
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let (pairing, task) = serve(&folder, false).await;
        Daemon { pairing, task, folder, _clock_hold: hold }
    }

    /// Ends it without warning, and starts another in the same folder.
    pub async fn restart(&mut self) {
        self.restart_as(false).await;
    }

    pub async fn restart_as(&mut self, has_moved: bool) {
        self.task.abort();
        let _ = (&mut self.task).await;
        (self.pairing, self.task) = serve(&self.folder, has_moved).await;
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn pairings(&self) -> Pairings {
        Pairings(self.file("pairings.json"))
    }

    /// A caller that the daemon has accepted.
    pub async fn caller(&self) -> Caller {
        let mut caller = Caller(Connection::open(&socket(&self.folder)).await.unwrap());
        caller.browsers().await;
        caller
    }

    /// The ids of the connected browsers. Everything runs on one thread, so by the time of the answer the daemon has
    /// also read whatever was sent to it before.
    pub async fn browsers(&self) -> Vec<String> {
        self.caller().await.browsers().await
    }

    /// Lets the daemon read what has been sent, moves the clock, and lets it act on that.
    pub async fn pass(&self, time: Duration) {
        self.browsers().await;
        tokio::time::advance(time).await;
        self.browsers().await;
    }

    pub async fn dial(&self, origin: &str) -> tungstenite::Result<Browser> {
        let stream = TcpStream::connect(("127.0.0.1", self.pairing.port)).await?;
        stream.set_nodelay(true)?;
        let mut request = "ws://127.0.0.1/".into_client_request()?;
        request
            .headers_mut()
            .extend(Some(origin).filter(|text| !text.is_empty()).map(|text| (ORIGIN, text.parse().unwrap())));
        Ok(Browser(tokio_tungstenite::client_async(request, stream).await?.0))
    }

    /// The unpacked extension, connected and announced.
    pub async fn browser(&self, id: &str, addresses: &[&str]) -> Browser {
        let mut browser = self.dial(&own_extension()).await.unwrap();
        browser.prove(&self.pairing, None).await.unwrap();
        browser.announce(id, addresses, false).await;
        browser
    }

    /// A call to the only browser, with the id that the browser knows it by.
    pub async fn call(&self, browser: &mut Browser) -> (Caller, u64) {
        let mut caller = self.caller().await;
        caller.call(None, 0).await;
        (caller, browser.called().await)
    }
}

fn socket(folder: &TempDir) -> PathBuf {
    let name = folder.path().file_name().unwrap().display();
    if cfg!(windows) { format!(r"\\.\pipe\bsk{name}").into() } else { folder.path().join("daemon.sock") }
}

async fn serve(folder: &TempDir, has_moved: bool) -> (Pairing, JoinHandle<()>) {
    let (port, browsers) = bsk_relay::bind(0).await.unwrap();
    let pairing = Pairing { version: 1, port, secret: "the secret".into() };
    let config = Config {
        pairing: pairing.clone(),
        pairings: Pairings(folder.path().join("pairings.json")),
        recent_file: folder.path().join("recent.json"),
        has_moved,
        idleness: IDLENESS,
        daemon_idle: Some(IDLE),
    };
    let callers = ipc::Listener::bind(&socket(folder)).unwrap();
    let sandboxed_callers = loopback::Listener::bind(&folder.path().join("loopback.json")).await.unwrap();
    let listeners = Listeners { callers, sandboxed_callers, browsers, remote_browsers: None };
    (pairing, tokio::spawn(bsk_relay::serve(config, listeners)))
}

pub struct Caller(pub Connection);

impl Caller {
    /// The id that every caller gives its call.
    pub const ID: u64 = 1000;

    pub async fn send(&mut self, frame: impl Into<Frame>) {
        self.0.send(frame).await.unwrap();
    }

    pub async fn receive(&mut self) -> Frame {
        self.0.receive().await.unwrap()
    }

    pub async fn call(&mut self, to: Option<&str>, wait_ms: u64) {
        self.send(Header::Call { id: Self::ID, to: to.map(Into::into), wait_ms, limit_ms: None }).await;
    }

    pub async fn fault(&mut self) -> Fault {
        match self.receive().await.header {
            Header::Fault(fault) => fault,
            other => panic!("{other:?}"),
        }
    }

    pub async fn browsers(&mut self) -> Vec<String> {
        self.send(Header::Status { wait_ms: 0 }).await;
        self.report().await
    }

    pub async fn report(&mut self) -> Vec<String> {
        match self.receive().await.header {
            Header::Report(status) => status.peers.into_iter().map(|status| status.peer.id).collect(),
            other => panic!("{other:?}"),
        }
    }
}

pub struct Browser(pub WebSocketStream<TcpStream>);

impl Browser {
    pub async fn send(&mut self, frame: impl Into<Frame>) {
        self.0.send(Message::binary(frame.into().encode().unwrap())).await.unwrap();
    }

    /// None once the daemon has closed the connection.
    pub async fn receive(&mut self) -> Option<Frame> {
        let message = self.0.next().await?.ok().filter(Message::is_binary)?;
        Some(Frame::decode(&message.into_data()).unwrap())
    }

    pub async fn called(&mut self) -> u64 {
        match self.receive().await.unwrap().header {
            Header::Call { id, .. } => id,
            other => panic!("{other:?}"),
        }
    }

    /// Shakes hands. Gives the secret that would follow a code, or the daemon's fault if it named one.
    pub async fn prove(&mut self, pairing: &Pairing, key: Option<Key>) -> Result<String, Option<Fault>> {
        self.send(Header::Hello { protocol: PROTOCOL, nonce: "nonce".into(), key }).await;
        let (nonce, proof) = match self.receive().await.unwrap().header {
            Header::Challenge { nonce, proof, .. } => (nonce, proof),
            Header::Fault(fault) => return Err(Some(fault)),
            other => panic!("{other:?}"),
        };
        let handshake = Handshake { pairing, browser_nonce: "nonce", relay_nonce: &nonce };
        self.send(Header::Proof { proof: handshake.prove(Role::Browser) }).await;
        let welcome = self.receive().await.ok_or(None)?.header;
        assert!(matches!(welcome, Header::Welcome { idleness: IDLENESS, .. }), "{welcome:?}");
        assert!(handshake.verify(Role::Relay, &proof));
        Ok(handshake.prove(Role::Successor))
    }

    pub async fn announce(&mut self, id: &str, addresses: &[&str], busy: bool) {
        self.send(announcement(id, addresses, busy)).await;
        self.ping().await;
    }

    /// Shows that the daemon has read all that this browser sent, and has sent it nothing else.
    pub async fn ping(&mut self) {
        self.send(Header::Ping).await;
        assert_eq!(self.receive().await, Some(Header::Ping.into()));
    }

    /// Returns once the daemon has let go of the connection.
    pub async fn leave(mut self) {
        self.0.close(None).await.unwrap();
        while self.0.next().await.is_some_and(|message| message.is_ok()) {}
    }
}
